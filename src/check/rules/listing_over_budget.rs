use super::prelude::*;
use crate::view::View;
use crate::view::listing::Listing;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// The model's listing has no room for some descriptions, so those skills rarely fire. Its budget depends on the model
    /// and the settings; `skill list` shows it. Only what a client that starts here loads is counted.
    ListingOverBudget = "listing-over-budget", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let workspace = targets.view.workspace;
    let loaded = workspace.loaded_scopes();
    let Some(scope) = targets.scopes.iter().find(|it| loaded.contains(it) && targets.is_wanted(&it.folder, false))
    else {
        return;
    };
    // The checked view also holds what loads only elsewhere, such as each plugin of a marketplace. Where it does not, it
    // need not be read again.
    let is_same = targets.scopes.iter().all(|it| !it.is_for_claude || loaded.contains(it))
        && loaded.iter().all(|it| it.layout.inline_commands.is_empty());
    let read_again = (!is_same).then(|| View::loaded(workspace));
    let view = read_again.as_ref().unwrap_or(&targets.view);
    if let Some(warning) = Listing::of(view, &workspace.settings_from(&workspace.start), None).warning(view) {
        let finding = Finding::new(Rule::ListingOverBudget, warning.message).file(&scope.folder);
        findings.push(warning.notes.into_iter().fold(finding, Finding::note).help(warning.helps.concat()));
    }
}
