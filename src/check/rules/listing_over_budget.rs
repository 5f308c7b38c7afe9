use super::prelude::*;
use crate::view::listing::Listing;
use crate::view::{Scope, View};

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// The descriptions of all skills together do not fit in the skill listing, which tells the
    /// model what skills exist. Claude Code leaves out some descriptions, and the model rarely
    /// triggers a skill whose description is left out.
    ///
    /// The listing's size limit depends on the model and on Claude Code's settings. `skill list`
    /// shows the limit. This rule counts only the skills that Claude Code would load if you started
    /// it in the current folder.
    ListingOverBudget = "listing-over-budget", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let workspace = targets.view.workspace;
    let loaded = workspace.loaded_scopes();
    let is_checked =
        |scope: &&Scope| loaded.contains(scope) && targets.is_wanted(&scope.folder, false);
    let checked = || targets.scopes.iter().filter(is_checked);
    let Some(scope) = checked().next() else { return };
    let settings = workspace.settings_from(&workspace.start);
    let warning = |view: &View| Listing::of(view, &settings, None).warning(view);
    let is_separate = |scope: &Scope| scope.layout.entry.is_some() && !scope.is_read_only;
    let (plugins, others): (Vec<Scope>, Vec<Scope>) = loaded.iter().cloned().partition(is_separate);
    // `targets.view` may include skills that do not load in the current folder. If all of its
    // skills do load here, reuse that view instead of reading all the skills again.
    let is_same = targets.scopes.iter().all(|scope| !scope.is_for_claude || loaded.contains(scope))
        && loaded.iter().all(|scope| scope.layout.inline_commands.is_empty());
    let warning = match plugins.len() {
        0 | 1 if is_same => warning(&targets.view),
        0 | 1 => warning(&View::loaded(workspace)),
        // A marketplace's plugins are installed separately, even if they share a folder. A user may
        // have only one of them, so measure the skill listing with one plugin at a time.
        _ => plugins.iter().find_map(|plugin| {
            warning(&View::loading(
                workspace,
                &[&others[..], std::slice::from_ref(plugin)].concat(),
            ))
        }),
    };
    // If the project has no skills of its own, a plugin has filled the listing.
    let has_entries =
        |scope: &&Scope| targets.view.entries.iter().any(|entry| *entry.scope == **scope);
    findings.extend(warning.map(|warning| {
        let scope = checked().find(has_entries).unwrap_or(scope);
        let place = if scope.kind == ScopeKind::Plugin {
            scope.listing_file()
        } else {
            scope.folder.clone()
        };
        let finding = Finding::new(Rule::ListingOverBudget, warning.message).file(&place);
        warning.notes.into_iter().fold(finding, Finding::note).help(warning.helps.concat())
    }));
}
