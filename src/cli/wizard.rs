//! The questions of `skill new`. They only fill in what the flags left open.

use clap::ValueEnum;

use super::new::NewArgs;
use super::session::Session;
use crate::agents::{Agent, claude};
use crate::base::error::Result;
use crate::ops::new::options::{Checked, Invoke, check_arguments, check_listing, check_rules};
use crate::ops::new::{Language, NewSkill, SkillOptions, options};
use crate::skill::level::Level;
use crate::syntax::frontmatter::Frontmatter;
use crate::template::{Answer, Question, QuestionKind, Template};
use crate::ui::prompt;
use crate::view::{Scope, View};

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

pub fn ask(
    session: &Session,
    view: &View,
    home: &Scope,
    args: &mut NewArgs,
    template: &mut Option<Template>,
) -> Result<()> {
    // A wrong `--set` is refused before the first question.
    template.iter().try_for_each(|template| template.manifest.read_answers(&args.settings).map(drop))?;
    session.shell.status("New", "skill; Enter skips a question, and Ctrl-C leaves nothing behind");
    if args.name.is_none() {
        let check = |name: &str| match view.objection(home, name, None).filter(|it| !(args.force && it.only_hides())) {
            Some(_) if name.is_empty() => Err("a skill needs a name, such as `fix-bug`".into()),
            Some(objection) => Err(format!("{}; try `{}`", objection.reason, view.free_name(home, name, "skill"))),
            None => Ok(()),
        };
        args.name = Some(prompt::text("Name", None, check)?);
    }
    ask_agents(session, args)?;
    if template.is_none() && !args.options.rules_out_template() {
        (args.template, *template) = choose_template(session, args.name.as_deref())?.unzip();
    }
    if let Some(template) = template {
        ask_questions(template, &mut args.settings)?;
        return ask_scope(session, args);
    }
    ask_basics(&mut args.options)?;
    if prompt::confirm("More options (scope, tools, subagent, paths, model)?", false)? {
        ask_scope(session, args)?;
        ask_more(&mut args.options)?;
    }
    Ok(())
}

/// `None` for a blank skill, which is the default unless a template has the skill's name.
fn choose_template(session: &Session, name: Option<&str>) -> Result<Option<(String, Template)>> {
    let (mut templates, warnings) = crate::template::open_all(session.workspace);
    session.shell.report_folded(&warnings);
    templates.retain(|(found, _)| !found.is_hidden);
    let label = |name: &str, description: &str| format!("{name:<15} {description}");
    let mut labels = vec![label("blank", "Your own steps, from a few questions")];
    labels.extend(templates.iter().map(|(found, template)| label(&found.name, &template.manifest.description)));
    let default = templates.iter().position(|(found, _)| Some(found.name.as_str()) == name).map_or(0, |it| it + 1);
    let chosen = prompt::select("Start from", &labels, default)?.checked_sub(1);
    Ok(chosen.map(|index| templates.swap_remove(index)).map(|(found, template)| (found.name, template)))
}

/// Adds to `settings` each answer that is not the default.
fn ask_questions(template: &Template, settings: &mut Vec<(String, String)>) -> Result<()> {
    for question in &template.manifest.questions {
        if settings.iter().all(|(key, _)| *key != question.key) {
            let answer = ask_question(question)?;
            if question.default.as_ref() != Some(&answer) {
                settings.push((question.key.clone(), answer.to_string()));
            }
        }
    }
    Ok(())
}

fn ask_question(question: &Question) -> Result<Answer> {
    let Question { prompt, choices, default, .. } = question;
    let offered = default.as_ref().map(Answer::to_string).filter(|text| !text.is_empty());
    Ok(match question.kind {
        QuestionKind::Text => {
            Answer::Text(prompt::text(prompt, offered.as_deref(), |typed| question.read(typed).map(drop))?)
        }
        QuestionKind::Choice => {
            let default = choices.iter().position(|choice| Some(choice) == offered.as_ref()).unwrap_or(0);
            Answer::Text(choices[prompt::select(prompt, choices, default)?].clone())
        }
        QuestionKind::YesNo => Answer::Switch(prompt::confirm(prompt, *default == Some(Answer::Switch(true)))?),
    })
}

/// Asks only where the repository shows that other agents are in use.
fn ask_agents(session: &Session, args: &mut NewArgs) -> Result<()> {
    let mut agents = session.workspace.agents_in_use(session.workspace.scope(args.global)?);
    agents.retain(|agent| *agent != Agent::Claude);
    if args.agents.chosen.given.is_empty() && !agents.is_empty() {
        agents.insert(0, Agent::Claude);
        let items: Vec<_> = agents.iter().map(|agent| (agent.to_string(), *agent == Agent::Claude)).collect();
        let ticked = prompt::select_many("For which agents (Space ticks, Enter goes on)", &items)?;
        args.agents.chosen.given =
            if ticked == [0] { vec![] } else { ticked.into_iter().map(|index| agents[index]).collect() };
    }
    Ok(())
}

fn ask_scope(session: &Session, args: &mut NewArgs) -> Result<()> {
    if !args.global && session.workspace.project.is_some() && session.workspace.personal.is_some() {
        args.global = choose("Who is it for", &[(false, "This project"), (true, "Me, in all my projects")])?;
    }
    Ok(())
}

fn ask_basics(options: &mut SkillOptions) -> Result<()> {
    if options.description.is_none() {
        let when = options.when.as_deref().unwrap_or_default();
        options.description = optional("What it does", |answer| check_listing(answer, when))?;
    }
    if options.when.is_none() {
        let description = options.description.as_deref().unwrap_or_default();
        options.when = optional("When to use it", |answer| check_listing(description, answer))?;
    }
    if options.invoke.is_none() {
        options.invoke = Some(choose("Who invokes it", &INVOKERS)?);
    }
    if options.level.is_none() && options.lang.is_none() {
        options.level = Some(choose("Level", &LEVELS)?);
    }
    if options.level() == Level::Three && options.lang.is_none() {
        options.lang = Some(language()?);
    }
    if options.arguments.is_empty() {
        let names = |answer: &str| words(&answer.replace([',', '，'], " "));
        let answer = prompt::text("Arguments (such as: issue branch)", None, |it| check_arguments(&names(it)))?;
        options.arguments = names(&answer);
    }
    if options.steps.is_empty() {
        let question = |number| format!("Step {number}{}", if number > 1 { " (Enter ends the list)" } else { "" });
        while let Some(step) = optional(&question(options.steps.len() + 1), |_| Ok(()))? {
            options.steps.push(step);
        }
    }
    Ok(())
}

fn ask_more(options: &mut SkillOptions) -> Result<()> {
    if options.allow.is_empty() {
        options.allow.extend(optional("Tools that need no prompt (such as: Bash(git diff *))", check_rules)?);
    }
    if options.disallow.is_empty() {
        options.disallow.extend(optional("Tools to forbid (such as: Edit Write)", check_rules)?);
    }
    if !options.fork {
        options.fork = prompt::confirm("Run in a subagent, which does not see the conversation?", false)?;
    }
    if options.paths.is_empty() {
        options.paths = words(&prompt::text("Only for these files (such as: src/**/*.rs)", None, |_| Ok(()))?);
    }
    if options.model.is_none() {
        options.model = optional("Model (such as: haiku)", |_| Ok(()))?;
    }
    if options.effort.is_none() {
        let efforts = [(None, "as the user has set it")].into_iter().chain(claude::EFFORTS.map(|it| (Some(it), it)));
        options.effort = choose("Effort", &efforts.collect::<Vec<_>>())?.map(str::to_owned);
    }
    Ok(())
}

pub fn language() -> Result<Language> {
    let choices: Vec<_> = Language::value_variants().iter().map(|it| (*it, options::flag_value(*it))).collect();
    choose("Script language", &choices)
}

/// Shows the settings that the answers came to, and the files, and asks whether to write them.
pub fn confirm(session: &Session, skill: &NewSkill) -> Result<bool> {
    session.shell.print(&format!("\n{}\n", &skill.page[..Frontmatter::parse(&skill.page).body_start]));
    session.shell.statuses("Create", skill.files.iter().map(|file| session.workspace.show(file)));
    prompt::confirm("Write this skill?", true)
}

fn optional(question: &str, check: impl Fn(&str) -> Checked) -> Result<Option<String>> {
    Ok(Some(prompt::text(question, None, check)?).filter(|answer| !answer.is_empty()))
}

/// The first choice is the default.
fn choose<T: Copy>(question: &str, choices: &[(T, impl AsRef<str>)]) -> Result<T> {
    let labels: Vec<&str> = choices.iter().map(|(_, label)| label.as_ref()).collect();
    Ok(choices[prompt::select(question, &labels, 0)?].0)
}

fn words(answer: &str) -> Vec<String> {
    answer.split_whitespace().map(str::to_owned).collect()
}
