//! What other agents reject, ignore or read differently.

use super::prelude::*;
use crate::agents::{Agent, Arguments, ManualSetting, Naming, Requirement, standard};
use crate::base::program;
use crate::syntax::body;
use crate::syntax::body::PlaceholderKind;
use crate::view::switches;

define_rules! {
    checks: [Folder(check_file), Folder(check_place)];

    /// Error. Unsafe fix, for most causes: makes the page fit, as `skill share` does.
    ///
    /// The agent does not load the skill, because it lacks something that this agent requires, such as a `name` or strict YAML.
    /// The book's table of agents lists what each requires.
    AgentRejects = "agent-rejects", Error, Agents;

    /// Warning.
    ///
    /// The skill lies in no folder that the agent reads. `skill share` links it into one.
    AgentCannotSee = "agent-cannot-see", Warning, Agents;

    /// Warning.
    ///
    /// The agent ignores a key that matters, such as `disallowed-tools`. That includes `disable-model-invocation`, unless the
    /// agent's own switch is set.
    AgentIgnores = "agent-ignores", Warning, Agents;

    /// Warning. Unsafe fix, for what stays as typed: adds a line that tells the model what to do.
    ///
    /// The agent reads the page differently. It may leave arguments, injections and `${CLAUDE_SKILL_DIR}` as they are typed, count
    /// arguments from 1, or call the skill by another name.
    AgentDiffers = "agent-differs", Warning, Agents;
}

/// The findings that need nothing but the page.
pub fn check_file(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for agent in page
        .options
        .agents
        .iter()
        .filter(|agent| **agent != Agent::CLAUDE && page.target.has_folder)
    {
        let readers: Vec<Agent> =
            is_for_claude(page).then_some(Agent::CLAUDE).into_iter().chain([*agent]).collect();
        let portable = || {
            crate::template::portable::portable(page.text, page.target.name, &readers)
                .ok()
                .filter(|fixed| fixed != page.text)
        };
        let fix = || {
            portable().map(|fixed| {
                Fix::rewrite(page.text, &fixed).changing(format!(
                    "it is made fit for {agent}, as by `{} share`",
                    program::name()
                ))
            })
        };
        for (need, key, cause) in agent
            .facts()
            .needs
            .iter()
            .filter_map(|need| unmet(page, *need).map(|(key, cause)| (need, key, cause)))
        {
            let finding = page.at_value(
                Rule::AgentRejects,
                key,
                format!("{agent} does not load this: {cause}"),
            );
            findings.push(match need {
                Requirement::NoByteOrderMark => finding.fix(Fix::reencode()),
                Requirement::AsciiName | Requirement::ShortDescription | Requirement::RealFile => {
                    finding
                }
                _ => finding.fix(fix()),
            });
        }
        let own_keys = Agent::CLAUDE.facts().honours.iter().map(String::as_str);
        let ignored = Vec::from_iter(
            own_keys.filter(|key| page.frontmatter.get(key).is_some() && !agent.honours(key)),
        );
        if let Some(first) = ignored.first() {
            findings.push(page.at_value(
                Rule::AgentIgnores,
                first,
                format!("{agent} ignores {}", quoted_list(&ignored)),
            ));
        }
        if crate::template::portable::with_notes(page.text, &readers)
            .is_ok_and(|noted| noted != page.text)
        {
            let finding = page.finding(
                Rule::AgentDiffers,
                format!(
                    "{agent} leaves this page's arguments, commands or paths as they are typed"
                ),
            );
            findings.push(
                finding
                    .help(program::hint(
                        "`skill share` adds a line that tells the model what to do",
                    ))
                    .fix(fix()),
            );
        }
        findings.extend(differences(page, *agent));
    }
}

fn is_for_claude(page: &CheckedFile) -> bool {
    page.options.agents.contains(&Agent::CLAUDE) || page.target.scope.is_for_claude
}

pub fn rejections(page: &CheckedFile, agent: Agent) -> Vec<String> {
    agent.facts().needs.iter().filter_map(|need| Some(unmet(page, *need)?.1)).collect()
}

/// The key that fails `need`, and how.
fn unmet(page: &CheckedFile, need: Requirement) -> Option<(&'static str, String)> {
    let frontmatter = &page.frontmatter;
    let units = || frontmatter.text("description").unwrap_or_default().encode_utf16().count();
    let is_not = |key: &&str, right: fn(&Value) -> bool| {
        frontmatter.get(key).is_some_and(|value| !right(value))
    };
    Some(match need {
        Requirement::Name if frontmatter.get("name").is_none() => {
            ("name", "it has no `name`".into())
        }
        Requirement::NameAsText if is_not(&"name", |it| it.as_text().is_some()) => {
            ("name", "`name` must be quoted, to be text".into())
        }
        Requirement::AsciiName
            if !frontmatter.text("name").as_deref().unwrap_or(page.target.name).is_ascii() =>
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
            if matches!(frontmatter.reading, Reading::SecondTry(_)) || page.damage.is_some() =>
        {
            ("", "its frontmatter is not valid YAML".into())
        }
        Requirement::PlainValues if is_not(&"argument-hint", |it| it.as_text().is_some()) => {
            ("argument-hint", "the hint must be quoted, to be text".into())
        }
        Requirement::PlainValues => {
            let key = ["disable-model-invocation", "user-invocable"]
                .into_iter()
                .find(|key| is_not(key, |it| matches!(it, Value::Bool(_))))?;
            (key, format!("`{key}` must be `true` or `false`"))
        }
        Requirement::NoByteOrderMark if page.file.saved_as.has_mark() => {
            ("", "it starts with a byte-order mark".into())
        }
        Requirement::RealFile if page.tree.is_symlink(page.target.path) => {
            ("", "SKILL.md is a link; link the whole folder".into())
        }
        _ => return None,
    })
}

fn differences(page: &CheckedFile, agent: Agent) -> Vec<Finding> {
    let mut findings = vec![];
    let placeholders = body::placeholders(page.text, page.frontmatter.body_start, &[]);
    if let Some(first) = placeholders.iter().find(|it| matches!(it.kind, PlaceholderKind::Short(_)))
        && agent.facts().arguments == Arguments::OneBased
        && is_for_claude(page)
    {
        let finding = page.at(
            Rule::AgentDiffers,
            first.span.clone(),
            format!("{agent} counts arguments from 1, and Claude Code from 0"),
        );
        findings.push(finding.help("use `$ARGUMENTS`"));
    }
    let declared = page
        .frontmatter
        .text("name")
        .filter(|declared| declared != page.target.name || name::nonstandard(declared).is_some());
    let effect = declared.and_then(|declared| match agent.facts().naming {
        Naming::DeclaredWithoutColon if declared.contains(':') => {
            Some(format!("{agent} calls this `{}`", declared.replace(':', "-")))
        }
        Naming::Folder if declared != page.target.name => {
            Some(format!("{agent} calls this `{}`, after its folder", page.target.name))
        }
        Naming::DeclaredAndFolder => {
            Some(format!("{agent} in VS Code needs a standard name that equals the folder"))
        }
        _ => None,
    });
    findings.extend(effect.map(|effect| page.at_value(Rule::AgentDiffers, "name", effect)));
    findings
}

/// The findings that depend on where the skill lies, and on the files around it.
fn check_place(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let Some(folder) = page.folder().filter(|_| page.is_skill()) else { return };
    let (workspace, scope) = (page.context.workspace, page.context.scope);
    let is_installed = !page.target.is_loose
        && page.target.scope.kind == scope.kind
        && scope.kind != ScopeKind::Plugin;
    for agent in &page.options.agents {
        let share =
            || workspace.command(scope, &["share", page.target.name, "--agent", &agent.flag()]);
        let has_own = || {
            workspace
                .agent_scopes(scope, *agent)
                .iter()
                .any(|it| page.tree.exists(&it.skills().join(page.target.name).join("SKILL.md")))
        };
        if is_installed
            && (*agent != Agent::CLAUDE || !page.target.scope.is_for_claude)
            && !has_own()
        {
            let finding =
                page.finding(Rule::AgentCannotSee, format!("{agent} does not look in this folder"));
            findings.push(finding.help(format!("run `{}`", share())));
        }
        let name = page.frontmatter.text("name").unwrap_or_else(|| page.target.name.to_owned());
        let help = match agent.facts().manual_only {
            _ if page.frontmatter.model_can_invoke() => continue,
            ManualSetting::PolicyFile if !switches::has_policy(page.tree, folder) => {
                format!("`{}` sets its own switch", share())
            }
            ManualSetting::Permission
                if !switches::has_permission(
                    page.tree,
                    &workspace.agent_settings(scope, *agent).unwrap_or_default(),
                    &name,
                ) =>
            {
                format!("`{}` sets its own switch", share())
            }
            ManualSetting::Triggers if !switches::has_user_trigger(page.text) => {
                format!("`{}` sets its own switch", share())
            }
            ManualSetting::None => "it has no such switch".into(),
            _ => continue,
        };
        let message =
            format!("{agent} ignores `disable-model-invocation`, so its model can start this");
        findings.push(
            page.at_value(Rule::AgentIgnores, "disable-model-invocation", message).help(help),
        );
    }
}
