//! The questions that the wizard can ask. Each question is prefilled with the current answer, so
//! the same code asks for a first answer and changes an earlier answer.

use std::sync::LazyLock;

use clap::ValueEnum;
use dialoguer::console;
use regex::Regex;

use super::choose;
use crate::agents::claude;
use crate::base::error::Result;
use crate::cli::new::NewArgs;
use crate::cli::session::Session;
use crate::ops::new::options::{
    Checked, Excuse, Invoke, check_arguments, check_listing, check_rules, flag_value,
};
use crate::ops::new::{ScriptLanguage, SkillOptions};
use crate::skill::description;
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::template::{Answer, QuestionKind, Template};
use crate::ui::{Shell, prompt};
use crate::view::View;

const INVOKERS: [(Invoke, &str); 3] = [
    (Invoke::Both, "You or the model"),
    (Invoke::User, "Only you: for side effects, such as a deploy"),
    (Invoke::Model, "Only the model: for background knowledge"),
];

const LEVELS: [(Level, &str); 3] = [
    (Level::One, "1  SKILL.md alone: start here, and upgrade when you need to"),
    (Level::Two, "2  also an example and a style guide: when the output's format matters"),
    (Level::Three, "3  also a script: for computation, an API or batch work"),
];

/// The maximum number of columns of an answer to show in a menu row. Dialoguer draws a row wrongly
/// if it wraps.
const SUMMARY_WIDTH: usize = 56;

static LIST_MARKER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(\d+[.)] |\d+、|[-*] )").ok());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WizardTopic {
    Name,
    What,
    When,
    Steps,
    NotFor,
    Excuses,
    RedFlags,
    Checks,
    Language,
    Questions,
    Invoke,
    Level,
    Arguments,
    Scope,
    Allow,
    Disallow,
    Fork,
    Paths,
    Model,
    Effort,
}

impl WizardTopic {
    /// The topics for the SKILL.md sections that the `minimal` template leaves out.
    pub const SECTIONS: [Self; 4] = [Self::NotFor, Self::Excuses, Self::RedFlags, Self::Checks];
    pub const OF_SKILL_MD: [Self; 9] = [
        Self::Name,
        Self::What,
        Self::When,
        Self::Steps,
        Self::NotFor,
        Self::Excuses,
        Self::RedFlags,
        Self::Checks,
        Self::Language,
    ];
    pub const OF_TEMPLATE: [Self; 7] = [
        Self::Name,
        Self::Questions,
        Self::What,
        Self::When,
        Self::Language,
        Self::Scope,
        Self::Invoke,
    ];
    pub const SETTINGS: [Self; 10] = [
        Self::Invoke,
        Self::Level,
        Self::Arguments,
        Self::Scope,
        Self::Allow,
        Self::Disallow,
        Self::Fork,
        Self::Paths,
        Self::Model,
        Self::Effort,
    ];

    /// Returns the topic's label and its current answer. The answer is empty if none was given yet.
    fn state(self, args: &NewArgs) -> (&'static str, String) {
        let options = &args.options;
        let text = |answer: &Option<String>| answer.clone().unwrap_or_default();
        let yes_or_empty = |is_on: bool| if is_on { "yes" } else { "" }.to_owned();
        match self {
            Self::Name => ("Name", text(&args.name)),
            Self::What => ("What it does", text(&options.description)),
            Self::When => ("When to use it", text(&options.when)),
            Self::Steps => ("Steps", options.steps.join("; ")),
            Self::NotFor => ("Not for", options.not_for.join("; ")),
            Self::Excuses => (
                "Excuses",
                options.excuses.iter().map(Excuse::typed).collect::<Vec<_>>().join("; "),
            ),
            Self::RedFlags => ("Red flags", options.red_flags.join("; ")),
            Self::Checks => ("Checks", options.checks.join("; ")),
            Self::Language => ("Language", options.language(&text(&args.name)).name().into()),
            Self::Questions => (
                "Template answers",
                args.settings
                    .iter()
                    .map(|(_, value)| value.as_str())
                    .collect::<Vec<_>>()
                    .join("; "),
            ),
            Self::Invoke => ("Who invokes it", flag_value(options.invoke.unwrap_or(Invoke::Both))),
            Self::Level => ("Level", options.level().to_string()),
            Self::Arguments => ("Arguments", options.arguments.join(" ")),
            Self::Scope => ("In all projects", yes_or_empty(args.global)),
            Self::Allow => ("Allowed tools", options.allow.join(", ")),
            Self::Disallow => ("Forbidden tools", options.disallow.join(", ")),
            Self::Fork => ("In a subagent", yes_or_empty(options.fork)),
            Self::Paths => ("Only for files", options.paths.join(" ")),
            Self::Model => ("Model", text(&options.model)),
            Self::Effort => ("Effort", text(&options.effort)),
        }
    }

    pub fn answer(self, args: &NewArgs) -> String {
        self.state(args).1
    }

    /// Returns the topic's row in the "Change" menu: the label, then the start of the answer.
    pub fn summary(self, args: &NewArgs) -> String {
        let (label, answer) = self.state(args);
        format!(
            "{label:<16} {}",
            console::truncate_str(&words(&answer).join(" "), SUMMARY_WIDTH, "...")
        )
    }

    pub fn ask_if_open(self, session: &Session, args: &mut NewArgs) -> Result<()> {
        if self.answer(args).is_empty() { self.ask(session, args) } else { Ok(()) }
    }

    pub fn ask(self, session: &Session, args: &mut NewArgs) -> Result<()> {
        let (label, now) = self.state(args);
        let options = &mut args.options;
        let any = |_: &str| Ok(());
        let explain = |text: &str| session.shell.status(label, text);
        match self {
            Self::Name => args.name = Some(ask_name(session, args, &now)?),
            Self::What => {
                options.description = ask_what(&session.shell, &now, options.when.as_deref())?
            }
            Self::When => {
                options.when = ask_when(&session.shell, &now, options.description.as_deref())?
            }
            Self::Steps => options.steps = list("Step", &options.steps, any)?,
            Self::NotFor => {
                explain("similar requests that this skill should not be used for");
                options.not_for = list("Not for", &options.not_for, any)?;
            }
            Self::Excuses => {
                explain(
                    "type an excuse that the model might give for skipping a step, then `=`, then your reply",
                );
                options.excuses = ask_excuses(&session.shell, &options.excuses)?;
            }
            Self::RedFlags => {
                explain("what must never happen while the skill runs");
                options.red_flags = list("Red flag", &options.red_flags, any)?;
            }
            Self::Checks => {
                explain("what the model should check, to prove that its result is right");
                options.checks = list("Check", &options.checks, any)?;
            }
            Self::Language => {
                let choices: Vec<_> =
                    ProseLanguage::all().map(|language| (language, language.name())).collect();
                let current = options.language(args.name.as_deref().unwrap_or_default());
                options.language = Some(change(label, &choices, current)?);
            }
            Self::Questions => {
                if let Some(template) = args.open_template(session.workspace)? {
                    ask_questions(&template, &mut args.settings, WhichQuestions::All)?;
                }
            }
            Self::Invoke => {
                options.invoke =
                    Some(change(label, &INVOKERS, options.invoke.unwrap_or(Invoke::Both))?)
            }
            Self::Level => {
                options.level = Some(change(label, &LEVELS, options.level())?);
                options.lang =
                    (options.level() == Level::Three).then(script_language).transpose()?;
            }
            Self::Arguments => options.arguments = ask_arguments(&now)?,
            Self::Scope
                if session.workspace.project.is_none() || session.workspace.personal.is_none() => {}
            Self::Scope => {
                let choices = [(false, "This project"), (true, "Me, in all my projects")];
                args.global = change("Who is it for", &choices, args.global)?;
            }
            Self::Allow => {
                let question = "Tools to allow without asking (such as: Bash(git diff *))";
                options.allow = Vec::from_iter(optional(question, &now, check_rules)?);
            }
            Self::Disallow => {
                let question = "Tools to forbid (such as: Edit Write)";
                options.disallow = Vec::from_iter(optional(question, &now, check_rules)?);
            }
            Self::Fork => {
                let question = "Run in a subagent, which does not see the conversation?";
                options.fork = prompt::confirm(question, options.fork)?;
            }
            Self::Paths => {
                options.paths = words(&prompt::text(
                    "Offer the skill only for these files (such as: src/**/*.rs)",
                    &now,
                    any,
                )?)
            }
            Self::Model => options.model = optional("Model (such as: haiku)", &now, any)?,
            Self::Effort => options.effort = ask_effort(label, options.effort.as_deref())?,
        }
        // The user filled in a section that the `minimal` template leaves out, so switch back to
        // the full SKILL.md with all its sections.
        if args.options.is_minimal && args.options.section_flag().is_some() {
            args.template = None;
        }
        Ok(())
    }
}

fn ask_excuses(shell: &Shell, earlier: &[Excuse]) -> Result<Vec<Excuse>> {
    shell.status("Such as", "It is a small change = Small changes break things too");
    let earlier: Vec<_> = earlier.iter().map(Excuse::typed).collect();
    let answers = list("Excuse", &earlier, |answer| Excuse::parse(answer).map(drop))?;
    Ok(answers.iter().flat_map(|answer| Excuse::parse(answer)).collect())
}

fn ask_arguments(typed: &str) -> Result<Vec<String>> {
    let names = |answer: &str| words(&answer.replace([',', '，'], " "));
    let question = "Argument names (such as: issue branch)";
    Ok(names(&prompt::text(question, typed, |answer| check_arguments(&names(answer)))?))
}

fn ask_effort(question: &str, current: Option<&str>) -> Result<Option<String>> {
    let mut choices = vec![(None, "the session's effort level")];
    choices.extend(claude::EFFORTS.map(|effort| (Some(effort), effort)));
    Ok(change(question, &choices, current)?.map(str::to_owned))
}

pub fn ask_what(shell: &Shell, typed: &str, when: Option<&str>) -> Result<Option<String>> {
    shell.status("Hint", "the model picks skills by this description, so put the key words first");
    shell.status("Such as", "Tags a release and writes its changelog");
    optional("What it does", typed, |answer| check_listing(answer, when.unwrap_or_default()))
}

pub fn ask_when(shell: &Shell, typed: &str, description: Option<&str>) -> Result<Option<String>> {
    shell.status("Hint", "use the words that a user would type");
    shell.status("Such as", "Use when asked to ship, release or cut a version");
    optional("When to use it", typed, |answer| {
        check_listing(description.unwrap_or_default(), answer)
    })
}

/// Asks follow-up questions about the steps: whether an undeclared `$name` is an argument, and who
/// may invoke the skill if a step has a side effect such as a deploy.
pub fn follow_up_steps(options: &mut SkillOptions) -> Result<()> {
    for name in options.undeclared_arguments() {
        if prompt::confirm(
            &format!("A step uses `${name}`. Make `${name}` an argument of the skill?"),
            true,
        )? {
            options.arguments.push(name);
        }
    }
    ask_invoke_if_risky(options, &options.steps.join("\n"))
}

pub fn ask_invoke_if_risky(options: &mut SkillOptions, steps: &str) -> Result<()> {
    if let Some(effect) = description::side_effect(steps).filter(|_| options.invoke.is_none()) {
        options.invoke = Some(change(
            &format!("A step says `{effect}`, which has side effects. Who may invoke the skill"),
            &INVOKERS[..2],
            Invoke::User,
        )?);
    }
    Ok(())
}

fn ask_name(session: &Session, args: &NewArgs, typed: &str) -> Result<String> {
    let scope = session.workspace.scope(args.global)?;
    let view = View::here(session.workspace, scope);
    let home = session.workspace.home_for(scope, &args.agents.agents());
    prompt::text("Name", typed, |name| {
        match view
            .objection(&home, name, None)
            .filter(|objection| !(args.force && objection.only_overrides()))
        {
            Some(_) if name.is_empty() => Err("a skill needs a name, such as `fix-bug`".into()),
            Some(objection) => {
                Err(format!("{}; try `{}`", objection.reason, view.free_name(&home, name, "skill")))
            }
            None => Ok(()),
        }
    })
}

/// Which of a template's questions to ask.
#[derive(Clone, Copy, PartialEq)]
pub enum WhichQuestions {
    All,
    Unanswered,
}

/// Asks the template's questions, and stores each answer that differs from its default in
/// `settings`. `which` says whether to ask again the questions that `settings` already answers.
pub fn ask_questions(
    template: &Template,
    settings: &mut Vec<(String, String)>,
    which: WhichQuestions,
) -> Result<()> {
    for question in &template.manifest.questions {
        let given = settings
            .iter()
            .find(|(key, _)| *key == question.key)
            .and_then(|(_, value)| question.read(value).ok());
        if given.is_some() && which == WhichQuestions::Unanswered {
            continue;
        }
        let current = given.or_else(|| question.default.clone());
        let label = &question.prompt;
        let typed = current.as_ref().map(Answer::to_string).unwrap_or_default();
        let answer = match question.kind {
            QuestionKind::Text => {
                Answer::Text(prompt::text(label, &typed, |answer| question.read(answer).map(drop))?)
            }
            QuestionKind::Choice => {
                let choices: Vec<_> =
                    question.choices.iter().map(|choice| (choice, choice)).collect();
                Answer::Text(change(label, &choices, &typed)?.clone())
            }
            QuestionKind::YesNo => {
                Answer::YesNo(prompt::confirm(label, current == Some(Answer::YesNo(true)))?)
            }
        };
        settings.retain(|(key, _)| *key != question.key);
        if question.default.as_ref() != Some(&answer) {
            settings.push((question.key.clone(), answer.to_string()));
        }
    }
    Ok(())
}

pub fn script_language() -> Result<ScriptLanguage> {
    let choices: Vec<_> = ScriptLanguage::value_variants()
        .iter()
        .map(|language| (*language, flag_value(*language)))
        .collect();
    choose("Script language", &choices, 0)
}

/// Asks for a list, one item at a time. First offers each of the `earlier` items for editing;
/// clearing an item removes it. Then asks for new items until the user enters an empty line.
fn list(noun: &str, earlier: &[String], check: impl Fn(&str) -> Checked) -> Result<Vec<String>> {
    let (mut answers, mut earlier) = (vec![], earlier.iter());
    loop {
        let typed = earlier.next();
        let hint =
            if typed.is_none() && !answers.is_empty() { " (Enter ends the list)" } else { "" };
        let question = format!("{noun} {}{hint}", answers.len() + 1);
        let shown = typed.map(|item| item.replace('\n', "\n  ")).unwrap_or_default();
        let answer = prompt::text(&question, &shown, |answer| {
            items(answer).iter().try_for_each(|item| check(item))
        })?;
        if answer.is_empty() && typed.is_none() {
            return Ok(answers);
        }
        answers.extend(items(&answer));
    }
}

/// Splits an answer that was pasted or written in the editor into list items. Each unindented line
/// starts a new item, and a marker such as `1. ` or `- ` is removed.
fn items(answer: &str) -> Vec<String> {
    let (mut items, mut indent): (Vec<String>, _) = (vec![], None);
    for line in answer.lines() {
        let depth = line.len() - line.trim_start_matches([' ', '\t']).len();
        match items.last_mut() {
            Some(item) if line.trim().is_empty() => item.push('\n'),
            Some(item) if depth > 0 => {
                item.extend(["\n", &line[depth.min(*indent.get_or_insert(depth))..]])
            }
            _ => {
                let marker = LIST_MARKER
                    .as_ref()
                    .and_then(|regex| regex.find(line))
                    .map_or(0, |marker| marker.end());
                items.push(line[marker..].to_owned());
                indent = None;
            }
        }
    }
    items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

fn optional(
    question: &str,
    typed: &str,
    check: impl Fn(&str) -> Checked,
) -> Result<Option<String>> {
    Ok(Some(prompt::text(question, typed, check)?).filter(|answer| !answer.is_empty()))
}

/// Shows a menu of `choices`, with the `current` value preselected.
fn change<T: Copy + PartialEq>(
    question: &str,
    choices: &[(T, impl AsRef<str>)],
    current: T,
) -> Result<T> {
    choose(question, choices, choices.iter().position(|(value, _)| *value == current).unwrap_or(0))
}

fn words(answer: &str) -> Vec<String> {
    answer.split_whitespace().map(str::to_owned).collect()
}
