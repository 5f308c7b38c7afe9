use std::cell::LazyCell;

use foldhash::HashMap;

use super::prelude::*;
use crate::syntax::tools;
use crate::view::Entry;
use crate::view::subagents::subagents;

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A subagent's `skills` names a skill that is manual or does not exist, so the subagent starts without it. A missing one is
    /// a warning, since it may be installed elsewhere.
    DeadPreload = "dead-preload", Error, Names;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let by_name = LazyCell::new(|| {
        let mut by_name = HashMap::<String, Vec<&Entry>>::default();
        for entry in targets.view.entries.iter().filter(|it| it.scope.is_for_claude) {
            let declared = entry.frontmatter().and_then(|it| it.text("name"));
            for name in [entry.name.clone(), entry.slash_name()].into_iter().chain(declared) {
                by_name.entry(name).or_default().push(entry);
            }
        }
        by_name
    });
    for scope in targets.scopes.iter().filter(|it| it.is_for_claude && it.layout.flaws.is_empty()) {
        for agent in subagents(targets.view.workspace, scope)
            .iter()
            .filter(|it| targets.is_wanted(&it.path, false))
        {
            let frontmatter = &agent.page.frontmatter;
            let Some((field, value)) = frontmatter.field("skills").zip(frontmatter.get("skills"))
            else {
                continue;
            };
            let (mut manual, mut missing) = (vec![], vec![]);
            for name in tools::rules(value).into_iter().take(MAX_FINDINGS) {
                let is_foreign = name
                    .split_once(':')
                    .is_some_and(|(it, _)| scope.namespace.as_deref() != Some(it));
                match by_name.get(&name) {
                    Some(all)
                        if all.iter().all(|it| {
                            it.frontmatter().is_some_and(|it| !it.model_can_invoke())
                        }) =>
                    {
                        manual.push(name)
                    }
                    None if !is_foreign && claude::builtin(&name).is_none() => missing.push(name),
                    _ => {}
                }
            }
            for (names, is_manual) in
                [(manual, true), (missing, false)].into_iter().filter(|(it, _)| !it.is_empty())
            {
                let (cause, help) = match is_manual {
                    true => (
                        "only a user may invoke",
                        "remove `disable-model-invocation` from the skill",
                    ),
                    false => ("there is no skill", "add the skill, or fix the name"),
                };
                let message = format!(
                    "this subagent starts without a skill: {cause} {}",
                    quoted_list(names.iter().map(String::as_str))
                );
                let finding = Finding::new(Rule::DeadPreload, message).at(
                    &agent.path,
                    agent.page.text(),
                    field.value_span.clone(),
                );
                findings.push(finding.help(help).certain_if(is_manual));
            }
        }
    }
}
