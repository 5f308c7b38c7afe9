//! Each thing that the wizard can ask. A question starts from the present answer, so it also serves to change one.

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
    (Level::Two, "2  also an example and a style guide: when the format matters"),
    (Level::Three, "3  also a script: for computation, an API or batch work"),
];

/// The columns for an answer in a menu, which misdraws a row that wraps.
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
    /// Those that a minimal page lacks.
    pub const SECTIONS: [Self; 4] = [Self::NotFor, Self::Excuses, Self::RedFlags, Self::Checks];
    pub const OF_PAGE: [Self; 9] = [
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

    /// Its label, and its present answer, which is empty while it is open.
    fn state(self, args: &NewArgs) -> (&'static str, String) {
        let (options, text) =
            (&args.options, |answer: &Option<String>| answer.clone().unwrap_or_default());
        let switch = |is_on: bool| if is_on { "yes" } else { "" }.to_owned();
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
                "Its questions",
                args.settings.iter().map(|it| &*it.1).collect::<Vec<_>>().join("; "),
            ),
            Self::Invoke => ("Who invokes it", flag_value(options.invoke.unwrap_or(Invoke::Both))),
            Self::Level => ("Level", options.level().to_string()),
            Self::Arguments => ("Arguments", options.arguments.join(" ")),
            Self::Scope => ("In all projects", switch(args.global)),
            Self::Allow => ("Allowed tools", options.allow.join(", ")),
            Self::Disallow => ("Forbidden tools", options.disallow.join(", ")),
            Self::Fork => ("In a subagent", switch(options.fork)),
            Self::Paths => ("Only for files", options.paths.join(" ")),
            Self::Model => ("Model", text(&options.model)),
            Self::Effort => ("Effort", text(&options.effort)),
        }
    }

    pub fn answer(self, args: &NewArgs) -> String {
        self.state(args).1
    }

    /// Its row in a menu.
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
        let (options, any) = (&mut args.options, |_: &str| Ok(()));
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
                explain("similar requests that this skill should leave alone");
                options.not_for = list("Not for", &options.not_for, any)?;
            }
            Self::Excuses => {
                explain("why the model might cut a corner, then = and your answer");
                session
                    .shell
                    .status("Such as", "It is a small change = Small changes break things too");
                let typed: Vec<_> = options.excuses.iter().map(Excuse::typed).collect();
                let typed = list("Excuse", &typed, |it| Excuse::parse(it).map(drop))?;
                options.excuses = typed.iter().flat_map(|it| Excuse::parse(it)).collect();
            }
            Self::RedFlags => {
                explain("what must never happen while it runs");
                options.red_flags = list("Red flag", &options.red_flags, any)?;
            }
            Self::Checks => {
                explain("what proves that the result is right");
                options.checks = list("Check", &options.checks, any)?;
            }
            Self::Language => {
                let choices: Vec<_> = ProseLanguage::all().map(|it| (it, it.name())).collect();
                let present = options.language(args.name.as_deref().unwrap_or_default());
                options.language = Some(change(label, &choices, present)?);
            }
            Self::Questions => {
                if let Some(template) = args.open_template(session.workspace)? {
                    ask_questions(&template, &mut args.settings, true)?;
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
            Self::Arguments => {
                let names = |answer: &str| words(&answer.replace([',', '，'], " "));
                let answer = prompt::text("Arguments (such as: issue branch)", &now, |it| {
                    check_arguments(&names(it))
                })?;
                options.arguments = names(&answer);
            }
            Self::Scope
                if session.workspace.project.is_none() || session.workspace.personal.is_none() => {}
            Self::Scope => {
                args.global = change(
                    "Who is it for",
                    &[(false, "This project"), (true, "Me, in all my projects")],
                    args.global,
                )?
            }
            Self::Allow => {
                options.allow = Vec::from_iter(optional(
                    "Tools that need no prompt (such as: Bash(git diff *))",
                    &now,
                    check_rules,
                )?)
            }
            Self::Disallow => {
                options.disallow = Vec::from_iter(optional(
                    "Tools to forbid (such as: Edit Write)",
                    &now,
                    check_rules,
                )?)
            }
            Self::Fork => {
                options.fork = prompt::confirm(
                    "Run in a subagent, which does not see the conversation?",
                    options.fork,
                )?
            }
            Self::Paths => {
                options.paths =
                    words(&prompt::text("Only for these files (such as: src/**/*.rs)", &now, any)?)
            }
            Self::Model => options.model = optional("Model (such as: haiku)", &now, any)?,
            Self::Effort => {
                let efforts = [(None, "as the user has set it")]
                    .into_iter()
                    .chain(claude::EFFORTS.map(|it| (Some(it), it)));
                options.effort =
                    change(label, &efforts.collect::<Vec<_>>(), options.effort.as_deref())?
                        .map(str::to_owned);
            }
        }
        // An answer for one of the other sections brings them all back.
        if args.options.is_minimal && args.options.section_flag().is_some() {
            args.template = None;
        }
        Ok(())
    }
}

pub fn ask_what(shell: &Shell, typed: &str, when: Option<&str>) -> Result<Option<String>> {
    shell.status("Hint", "the model picks skills by this, so put the key words first");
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

/// Asks about what the steps say: a `$name` that is not declared, and a side effect.
pub fn follow_up_steps(options: &mut SkillOptions) -> Result<()> {
    for name in options.undeclared_arguments() {
        if prompt::confirm(&format!("A step uses `${name}`. Take it as an argument?"), true)? {
            options.arguments.push(name);
        }
    }
    ask_invoke_if_risky(options, &options.steps.join("\n"))
}

pub fn ask_invoke_if_risky(options: &mut SkillOptions, steps: &str) -> Result<()> {
    if let Some(effect) = description::side_effect(steps).filter(|_| options.invoke.is_none()) {
        options.invoke = Some(change(
            &format!("A step says `{effect}`. Who may invoke the skill"),
            &INVOKERS[..2],
            Invoke::User,
        )?);
    }
    Ok(())
}

fn ask_name(session: &Session, args: &NewArgs, typed: &str) -> Result<String> {
    let scope = session.workspace.scope(args.global)?;
    let (view, home) = (
        View::here(session.workspace, scope),
        session.workspace.home_for(scope, &args.agents.agents()),
    );
    prompt::text("Name", typed, |name| {
        match view.objection(&home, name, None).filter(|it| !(args.force && it.only_overrides())) {
            Some(_) if name.is_empty() => Err("a skill needs a name, such as `fix-bug`".into()),
            Some(objection) => {
                Err(format!("{}; try `{}`", objection.reason, view.free_name(&home, name, "skill")))
            }
            None => Ok(()),
        }
    })
}

/// Puts in `settings` each answer that is not the default. Those that are there are asked only if `again`.
pub fn ask_questions(
    template: &Template,
    settings: &mut Vec<(String, String)>,
    again: bool,
) -> Result<()> {
    for question in &template.manifest.questions {
        let given = settings
            .iter()
            .find(|it| it.0 == question.key)
            .and_then(|it| question.read(&it.1).ok());
        if given.is_some() && !again {
            continue;
        }
        let (present, label) = (given.or_else(|| question.default.clone()), &question.prompt);
        let typed = present.as_ref().map(Answer::to_string).unwrap_or_default();
        let answer = match question.kind {
            QuestionKind::Text => {
                Answer::Text(prompt::text(label, &typed, |it| question.read(it).map(drop))?)
            }
            QuestionKind::Choice => {
                let choices: Vec<_> = question.choices.iter().map(|it| (it, it)).collect();
                Answer::Text(change(label, &choices, &typed)?.clone())
            }
            QuestionKind::YesNo => {
                Answer::Switch(prompt::confirm(label, present == Some(Answer::Switch(true)))?)
            }
        };
        settings.retain(|it| it.0 != question.key);
        if question.default.as_ref() != Some(&answer) {
            settings.push((question.key.clone(), answer.to_string()));
        }
    }
    Ok(())
}

pub fn script_language() -> Result<ScriptLanguage> {
    let choices: Vec<_> =
        ScriptLanguage::value_variants().iter().map(|it| (*it, flag_value(*it))).collect();
    choose("Script language", &choices, 0)
}

/// Goes through the `earlier` items, of which an emptied one is dropped, then asks for more until Enter.
fn list(noun: &str, earlier: &[String], check: impl Fn(&str) -> Checked) -> Result<Vec<String>> {
    let (mut answers, mut earlier) = (vec![], earlier.iter());
    loop {
        let typed = earlier.next();
        let hint =
            if typed.is_none() && !answers.is_empty() { " (Enter ends the list)" } else { "" };
        let question = format!("{noun} {}{hint}", answers.len() + 1);
        let shown = typed.map(|it| it.replace('\n', "\n  ")).unwrap_or_default();
        let answer = prompt::text(&question, &shown, |answer| {
            items(answer).iter().try_for_each(|it| check(it))
        })?;
        if answer.is_empty() && typed.is_none() {
            return Ok(answers);
        }
        answers.extend(items(&answer));
    }
}

/// The items of a list that was pasted or written in the editor: each line that is not indented starts one.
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
                let marker =
                    LIST_MARKER.as_ref().and_then(|it| it.find(line)).map_or(0, |it| it.end());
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

/// Offers `choices`, starting at the `present` one.
fn change<T: Copy + PartialEq>(
    question: &str,
    choices: &[(T, impl AsRef<str>)],
    present: T,
) -> Result<T> {
    choose(question, choices, choices.iter().position(|it| it.0 == present).unwrap_or(0))
}

fn words(answer: &str) -> Vec<String> {
    answer.split_whitespace().map(str::to_owned).collect()
}
