//! Lint rules for what agents other than Claude Code reject, ignore or read differently.

use super::prelude::*;
use crate::agents::{Agent, Arguments, ManualSetting, Naming, Requirement, standard};
use crate::base::program;
use crate::syntax::body;
use crate::syntax::body::PlaceholderKind;
use crate::view::switches;

define_rules! {
    checks: [Folder(check_file), Folder(check_place)];

    /// Error. Unsafe fix: edits the SKILL.md to meet the other agent's requirements, as
    /// `skill share` does. A few requirements, such as an ASCII name, have no fix.
    ///
    /// The skill lacks something that another agent requires, such as a `name` or strictly valid
    /// YAML. That agent does not load the skill. The "Agents" page of this tool's documentation
    /// lists what each agent requires.
    AgentRejects = "agent-rejects", Error, Agents;

    /// Warning.
    ///
    /// The skill is not in any folder that the agent given with `--agent` loads skills from. That
    /// agent therefore never finds the skill. `skill share` creates a symlink in the agent's folder
    /// that points to the skill.
    AgentCannotSee = "agent-cannot-see", Warning, Agents;

    /// Warning.
    ///
    /// The skill sets a frontmatter key that another agent ignores, such as `disallowed-tools`. A
    /// restriction that works in Claude Code then has no effect in that agent.
    ///
    /// Some agents ignore `disable-model-invocation`, and have their own setting that makes a skill
    /// manual-only. For example, Codex has one in `agents/openai.yaml`. If the skill also has the
    /// agent's own setting, `disable-model-invocation` is not reported.
    AgentIgnores = "agent-ignores", Warning, Agents;

    /// Warning. Unsafe fix: if the other agent does not replace a placeholder such as `$ARGUMENTS`,
    /// the fix adds a line that tells the model what the placeholder means.
    ///
    /// Another agent reads the SKILL.md differently from Claude Code. The skill may then do
    /// something else in that agent. For example, the agent may not expand arguments, shell
    /// injections (!`command`) or `${CLAUDE_SKILL_DIR}`. The agent may also count arguments from 1
    /// instead of 0, or give the skill a different name.
    AgentDiffers = "agent-differs", Warning, Agents;
}

/// Checks the SKILL.md itself against each agent's requirements. Whether the agent can find the
/// skill is checked by `check_place`.
pub fn check_file(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for agent in checked_file
        .options
        .agents
        .iter()
        .filter(|agent| **agent != Agent::CLAUDE && checked_file.target.has_folder)
    {
        let readers: Vec<Agent> = is_for_claude(checked_file)
            .then_some(Agent::CLAUDE)
            .into_iter()
            .chain([*agent])
            .collect();
        let portable = || {
            crate::template::portable::portable(
                checked_file.text,
                checked_file.target.name,
                &readers,
            )
            .ok()
            .filter(|fixed| fixed != checked_file.text)
        };
        let fix = || {
            portable().map(|fixed| {
                Fix::rewrite(checked_file.text, &fixed).changing(format!(
                    "the SKILL.md is adapted to {agent}, as `{} share` does",
                    program::name()
                ))
            })
        };
        for (need, key, cause) in
            agent.facts().needs.iter().filter_map(|need| {
                unmet(checked_file, *need).map(|(key, cause)| (need, key, cause))
            })
        {
            let finding = checked_file.at_value(
                Rule::AgentRejects,
                key,
                format!("{agent} does not load this skill: {cause}"),
            );
            findings.push(match need {
                Requirement::NoByteOrderMark => finding.fix(Fix::reencode()),
                Requirement::AsciiName | Requirement::ShortDescription | Requirement::RealFile => {
                    finding
                }
                _ => finding.fix(fix()),
            });
        }
        findings.extend(ignored_keys(checked_file, *agent));
        if crate::template::portable::with_notes(checked_file.text, &readers)
            .is_ok_and(|noted| noted != checked_file.text)
        {
            let finding = checked_file.finding(
                Rule::AgentDiffers,
                format!("{agent} does not expand this skill's arguments, !`command` injections or variables"),
            );
            findings.push(
                finding
                    .help(program::hint(
                        "`skill share` adds a line that tells the model what that syntax means",
                    ))
                    .fix(fix()),
            );
        }
        findings.extend(differences(checked_file, *agent));
    }
}

fn ignored_keys(checked_file: &CheckedFile, agent: Agent) -> Option<Finding> {
    let claude_keys = Agent::CLAUDE.facts().honours.iter().map(String::as_str);
    let is_ignored =
        |key: &&str| checked_file.frontmatter.get(key).is_some() && !agent.honours(key);
    let ignored = Vec::from_iter(claude_keys.filter(is_ignored));
    let first = ignored.first()?;
    let message = format!("{agent} ignores {}", quoted_list(&ignored));
    Some(checked_file.at_value(Rule::AgentIgnores, first, message))
}

fn is_for_claude(checked_file: &CheckedFile) -> bool {
    checked_file.options.agents.contains(&Agent::CLAUDE) || checked_file.target.scope.is_for_claude
}

pub fn rejections(checked_file: &CheckedFile, agent: Agent) -> Vec<String> {
    agent.facts().needs.iter().filter_map(|need| Some(unmet(checked_file, *need)?.1)).collect()
}

/// If the skill does not meet the requirement, returns the frontmatter key at fault and the reason.
/// The key is empty if no single key is at fault.
fn unmet(checked_file: &CheckedFile, need: Requirement) -> Option<(&'static str, String)> {
    let frontmatter = &checked_file.frontmatter;
    let units = || frontmatter.text("description").unwrap_or_default().encode_utf16().count();
    let is_not = |key: &&str, right: fn(&Value) -> bool| {
        frontmatter.get(key).is_some_and(|value| !right(value))
    };
    Some(match need {
        Requirement::Name if frontmatter.get("name").is_none() => {
            ("name", "it has no `name`".into())
        }
        Requirement::NameAsText if is_not(&"name", |value| value.as_text().is_some()) => {
            ("name", "`name` must be a string, so put it in quotes".into())
        }
        Requirement::AsciiName
            if !frontmatter
                .text("name")
                .as_deref()
                .unwrap_or(checked_file.target.name)
                .is_ascii() =>
        {
            ("name", "its name is not ASCII".into())
        }
        Requirement::Description if frontmatter.text("description").is_none() => {
            ("description", "it has no `description`".into())
        }
        Requirement::ShortDescription if units() > standard::DESCRIPTION => (
            "description",
            format!("its description has over {} characters", standard::DESCRIPTION),
        ),
        Requirement::StrictYaml
            if matches!(frontmatter.reading, Reading::SecondTry(_))
                || checked_file.damage.is_some() =>
        {
            ("", "its frontmatter is not valid YAML".into())
        }
        Requirement::PlainValues if is_not(&"argument-hint", |value| value.as_text().is_some()) => {
            ("argument-hint", "`argument-hint` must be a string, so put it in quotes".into())
        }
        Requirement::PlainValues => {
            let key = ["disable-model-invocation", "user-invocable"]
                .into_iter()
                .find(|key| is_not(key, |value| matches!(value, Value::Bool(_))))?;
            (key, format!("`{key}` must be `true` or `false`"))
        }
        Requirement::NoByteOrderMark if checked_file.file.saved_as.has_mark() => {
            ("", "it starts with a byte-order mark".into())
        }
        Requirement::RealFile if checked_file.tree.is_symlink(checked_file.target.path) => {
            ("", "SKILL.md is a symlink; symlink the skill's whole folder instead".into())
        }
        _ => return None,
    })
}

fn differences(checked_file: &CheckedFile, agent: Agent) -> Vec<Finding> {
    let mut findings = vec![];
    let placeholders =
        body::placeholders(checked_file.text, checked_file.frontmatter.body_start, &[]);
    if let Some(first) = placeholders
        .iter()
        .find(|placeholder| matches!(placeholder.kind, PlaceholderKind::Short(_)))
        && agent.facts().arguments == Arguments::OneBased
        && is_for_claude(checked_file)
    {
        let finding = checked_file.at(
            Rule::AgentDiffers,
            first.span.clone(),
            format!("{agent} counts arguments from 1, and Claude Code from 0"),
        );
        findings.push(finding.help("use `$ARGUMENTS`"));
    }
    let declared = checked_file.frontmatter.text("name").filter(|declared| {
        declared != checked_file.target.name || name::nonstandard(declared).is_some()
    });
    let effect = declared.and_then(|declared| match agent.facts().naming {
        Naming::DeclaredWithoutColon if declared.contains(':') => {
            Some(format!("{agent} calls this skill `{}`", declared.replace(':', "-")))
        }
        Naming::Folder if declared != checked_file.target.name => Some(format!(
            "{agent} ignores `name:` and calls this skill `{}`, after its folder",
            checked_file.target.name
        )),
        Naming::DeclaredAndFolder => Some(format!(
            "{agent} in VS Code needs `name` to follow the Agent Skills standard and equal the \
             folder's name"
        )),
        _ => None,
    });
    findings.extend(effect.map(|effect| checked_file.at_value(Rule::AgentDiffers, "name", effect)));
    findings
}

/// Checks that each agent finds the skill, and that a manual-only skill is manual-only in that
/// agent too.
fn check_place(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let Some(folder) = checked_file.folder().filter(|_| checked_file.is_skill()) else { return };
    let (workspace, scope) = (checked_file.context.workspace, checked_file.context.scope);
    let is_installed = !checked_file.target.is_loose
        && checked_file.target.scope.kind == scope.kind
        && scope.kind != ScopeKind::Plugin;
    for agent in &checked_file.options.agents {
        let share = || {
            workspace.command(scope, &["share", checked_file.target.name, "--agent", &agent.flag()])
        };
        let has_own = || {
            workspace.agent_scopes(scope, *agent).iter().any(|agent_scope| {
                checked_file
                    .tree
                    .exists(&agent_scope.skills().join(checked_file.target.name).join("SKILL.md"))
            })
        };
        if is_installed
            && (*agent != Agent::CLAUDE || !checked_file.target.scope.is_for_claude)
            && !has_own()
        {
            let finding = checked_file.finding(
                Rule::AgentCannotSee,
                format!("{agent} does not look for skills in this folder"),
            );
            findings.push(finding.help(format!("run `{}`", share())));
        }
        let name = checked_file
            .frontmatter
            .text("name")
            .unwrap_or_else(|| checked_file.target.name.to_owned());
        let help = match agent.facts().manual_only {
            _ if checked_file.frontmatter.model_can_invoke() => continue,
            ManualSetting::PolicyFile if !switches::has_policy(checked_file.tree, folder) => {
                format!("`{}` makes the skill manual-only in {agent} too", share())
            }
            ManualSetting::Permission
                if !switches::has_permission(
                    checked_file.tree,
                    &workspace.agent_settings(scope, *agent).unwrap_or_default(),
                    &name,
                ) =>
            {
                format!("`{}` makes the skill manual-only in {agent} too", share())
            }
            ManualSetting::Triggers if !switches::has_user_trigger(checked_file.text) => {
                format!("`{}` makes the skill manual-only in {agent} too", share())
            }
            ManualSetting::None => format!("{agent} has no setting for manual-only skills"),
            _ => continue,
        };
        let message =
            format!("{agent} ignores `disable-model-invocation`, so its model can run this skill");
        findings.push(
            checked_file
                .at_value(Rule::AgentIgnores, "disable-model-invocation", message)
                .help(help),
        );
    }
}
