use super::prelude::*;
use crate::agents::claude::LISTING_BUDGET;
use crate::view::Scope;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// All names and descriptions together have more than 8,000 characters. Claude Code gives its listing 1% of the context
    /// window, or else that many, and drops descriptions past it. Those skills then rarely fire.
    ListingOverBudget = "listing-over-budget", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let is_loaded = |it: &Scope| it.kind == ScopeKind::Personal || targets.view.workspace.start.starts_with(&it.base);
    let Some(scope) = targets.scopes.iter().find(|it| is_loaded(it) && targets.is_wanted(&it.folder, false)) else {
        return;
    };
    let listed = crate::view::listing::listed(&targets.view);
    if listed > LISTING_BUDGET {
        let message = format!("the model's listing has {listed} characters, and its budget is {LISTING_BUDGET}");
        let finding = Finding::new(Rule::ListingOverBudget, message)
            .file(&scope.folder)
            .note("past the budget, descriptions are dropped");
        findings.push(finding.help("shorten some, or set `disable-model-invocation: true` where only people invoke"));
    }
}
