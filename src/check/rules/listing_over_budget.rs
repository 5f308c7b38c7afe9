use super::prelude::*;
use crate::view::Scope;
use crate::view::listing::Listing;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// The model's listing has no room for some descriptions, so those skills rarely fire. Its budget depends on the model
    /// and the settings; `skill list` shows it.
    ListingOverBudget = "listing-over-budget", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let is_loaded = |it: &Scope| it.kind == ScopeKind::Personal || targets.view.workspace.start.starts_with(&it.base);
    let Some(scope) = targets.scopes.iter().find(|it| is_loaded(it) && targets.is_wanted(&it.folder, false)) else {
        return;
    };
    let (view, workspace) = (&targets.view, targets.view.workspace);
    if let Some(warning) = Listing::of(view, &workspace.settings_from(&workspace.start), None).warning(view) {
        let finding = Finding::new(Rule::ListingOverBudget, warning.message).file(&scope.folder);
        findings.push(warning.notes.into_iter().fold(finding, Finding::note).help(warning.helps.concat()));
    }
}
