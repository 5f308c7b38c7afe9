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
    /// A subagent's `skills` list has a skill that is manual-only or does not exist. Claude Code
    /// cannot preload that skill, so the subagent starts without the skill's instructions.
    ///
    /// The finding is an error if the listed skill is manual-only
    /// (`disable-model-invocation: true`). It is a warning if the skill was not found, because the
    /// skill may be installed elsewhere.
    DeadPreload = "dead-preload", Error, Names;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let by_name = LazyCell::new(|| {
        let mut by_name = HashMap::<String, Vec<&Entry>>::default();
        for entry in targets.view.entries.iter().filter(|entry| entry.scope.is_for_claude) {
            let declared = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
            for name in [entry.name.clone(), entry.slash_name()].into_iter().chain(declared) {
                by_name.entry(name).or_default().push(entry);
            }
        }
        by_name
    });
    for scope in
        targets.scopes.iter().filter(|scope| scope.is_for_claude && scope.layout.flaws.is_empty())
    {
        for agent in subagents(targets.view.workspace, scope)
            .iter()
            .filter(|agent| targets.is_wanted(&agent.path, false))
        {
            let frontmatter = &agent.prompt_file.frontmatter;
            let Some((field, value)) = frontmatter.field("skills").zip(frontmatter.get("skills"))
            else {
                continue;
            };
            let (mut manual, mut missing) = (vec![], vec![]);
            for name in tools::rules(value).into_iter().take(MAX_FINDINGS) {
                let is_foreign = name
                    .split_once(':')
                    .is_some_and(|(plugin, _)| scope.namespace.as_deref() != Some(plugin));
                match by_name.get(&name) {
                    Some(all)
                        if all.iter().all(|entry| {
                            entry
                                .frontmatter()
                                .is_some_and(|frontmatter| !frontmatter.model_can_invoke())
                        }) =>
                    {
                        manual.push(name)
                    }
                    None if !is_foreign && claude::builtin(&name).is_none() => missing.push(name),
                    _ => {}
                }
            }
            for (names, is_manual) in [(manual, true), (missing, false)]
                .into_iter()
                .filter(|(names, _)| !names.is_empty())
            {
                let (kind, help) = match is_manual {
                    true => ("manual-only", "remove `disable-model-invocation` from the skill"),
                    false => ("unknown", "add the skill, or fix the name"),
                };
                let message = format!(
                    "this subagent cannot preload the {kind} {} {}",
                    if names.len() == 1 { "skill" } else { "skills" },
                    quoted_list(names.iter().map(String::as_str))
                );
                let finding = Finding::new(Rule::DeadPreload, message).at(
                    &agent.path,
                    agent.prompt_file.text(),
                    field.value_span.clone(),
                );
                findings.push(finding.help(help).certain_if(is_manual));
            }
        }
    }
}
