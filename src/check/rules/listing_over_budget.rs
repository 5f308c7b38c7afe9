use super::prelude::*;
use crate::view::listing::Listing;
use crate::view::{Scope, View};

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
    let Some(scope) = targets
        .scopes
        .iter()
        .find(|it| loaded.contains(it) && targets.is_wanted(&it.folder, false))
    else {
        return;
    };
    let settings = workspace.settings_from(&workspace.start);
    let warning = |view: &View| Listing::of(view, &settings, None).warning(view);
    let is_separate = |scope: &Scope| scope.layout.entry.is_some() && !scope.is_read_only;
    let (plugins, others): (Vec<Scope>, Vec<Scope>) = loaded.iter().cloned().partition(is_separate);
    // The checked view also contains what loads only elsewhere. Where it does not, it need not be read again.
    let is_same = targets.scopes.iter().all(|scope| !scope.is_for_claude || loaded.contains(scope))
        && loaded.iter().all(|scope| scope.layout.inline_commands.is_empty());
    let warning = match plugins.len() {
        0 | 1 if is_same => warning(&targets.view),
        0 | 1 => warning(&View::loaded(workspace)),
        // The entries of a marketplace are installed one by one, though they share a folder.
        _ => plugins.iter().find_map(|plugin| {
            warning(&View::loading(
                workspace,
                &[&others[..], std::slice::from_ref(plugin)].concat(),
            ))
        }),
    };
    findings.extend(warning.map(|warning| {
        let finding = Finding::new(Rule::ListingOverBudget, warning.message).file(&scope.folder);
        warning.notes.into_iter().fold(finding, Finding::note).help(warning.helps.concat())
    }));
}
