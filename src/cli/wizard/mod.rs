//! The course of `skill new` in a terminal: a few questions, then the page, with a way back to every answer.

pub mod extract;
mod topic;

pub use topic::script_language;

use self::topic::WizardTopic;
use super::new::NewArgs;
use super::session::Session;
use crate::agents::Agent;
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::ops::new::{Draft, NewSkill};
use crate::template::{MINIMAL, Template, TemplateSource};
use crate::ui::{self, prompt};

/// The rows of the menu under the preview, with its question and the cursor.
const MENU_ROWS: usize = 9;

#[derive(Clone, Copy)]
enum Rest {
    Ask,
    Leave,
    Drop,
}

const RESTS: [(Rest, &str); 3] = [
    (Rest::Ask, "Finish them: four short questions"),
    (Rest::Leave, "Leave TODOs, to fill in later"),
    (Rest::Drop, "Leave them out: a minimal skill, with only the steps"),
];

#[derive(Clone, Copy)]
enum Verdict {
    Write,
    ShowAll,
    Change(&'static [WizardTopic]),
    Template,
    Evals,
    Cancel,
}

/// Asks what the flags left open. `template` is the one that they name.
pub fn ask(session: &Session, args: &mut NewArgs, template: Option<Template>) -> Result<()> {
    // A wrong `--set` is refused before the first question.
    template
        .iter()
        .try_for_each(|template| template.manifest.read_answers(&args.settings).map(drop))?;
    session.shell.status("New", "skill; answer in English or 中文, and the page follows");
    session.shell.status(
        "Keys",
        format!(
            "Enter skips, {} opens your editor, Ctrl-C leaves nothing behind",
            prompt::TO_EDITOR
        ),
    );
    WizardTopic::Name.ask_if_open(session, args)?;
    ask_agents(session, args)?;
    if args.from.is_some() {
        return [WizardTopic::What, WizardTopic::When]
            .iter()
            .try_for_each(|topic| topic.ask_if_open(session, args));
    }
    if args.template.is_none() && args.options.flag_against_template().is_none() {
        choose_template(session, args, false)?;
    }
    if let Some(template) = args.open_template(session.workspace)? {
        topic::ask_questions(&template, &mut args.settings, false)?;
        return WizardTopic::Scope.ask_if_open(session, args);
    }
    for topic in [WizardTopic::What, WizardTopic::When, WizardTopic::Steps] {
        topic.ask_if_open(session, args)?;
    }
    topic::follow_up_steps(&mut args.options)?;
    if args.options.is_minimal
        || WizardTopic::SECTIONS.iter().all(|topic| !topic.answer(args).is_empty())
    {
        return Ok(());
    }
    let rests = &RESTS[..RESTS.len() - usize::from(args.options.section_flag().is_some())];
    match choose("Limits, excuses, red flags and checks", rests, 0)? {
        Rest::Ask => {
            WizardTopic::SECTIONS.iter().try_for_each(|topic| topic.ask_if_open(session, args))?
        }
        Rest::Leave => {}
        Rest::Drop => args.template = Some(MINIMAL.into()),
    }
    Ok(())
}

/// Shows the skill that `plan` makes of the answers, until the user accepts it or cancels.
pub fn review(
    session: &Session,
    args: &mut NewArgs,
    mut plan: impl FnMut(&mut NewArgs) -> Result<NewSkill>,
) -> Result<Option<NewSkill>> {
    loop {
        // A refusal must not cost the user the answers.
        let skill = match plan(args) {
            Ok(skill) => Some(skill),
            Err(Error::Refused(refusal)) => {
                session.shell.report(&refusal);
                None
            }
            Err(error) => return Err(error),
        };
        let add_prompts = program::hint("Add prompts from your answers, for `skill test --live`");
        let (mut verdicts, mut rest) = (vec![], None);
        if let Some(skill) = &skill {
            let Draft { page, files, .. } = &skill.draft;
            let is_whole = ui::new::preview(&session.shell, page, files.len() + MENU_ROWS);
            session.shell.statuses("Create", files.iter().map(|file| session.workspace.show(file)));
            verdicts.push((Verdict::Write, "Yes, write it"));
            rest = (!is_whole).then_some((Verdict::ShowAll, "Show all of SKILL.md"));
        }
        if args.template.is_some() && !args.options.is_minimal {
            verdicts.push((Verdict::Change(&WizardTopic::OF_TEMPLATE), "Change an answer"));
        } else {
            let topics: &[_] = if args.from.is_some() {
                &[WizardTopic::Name, WizardTopic::What, WizardTopic::When]
            } else {
                &WizardTopic::OF_PAGE
            };
            verdicts.push((Verdict::Change(topics), "Change an answer"));
            verdicts.push((
                Verdict::Change(&WizardTopic::SETTINGS),
                "More options: who invokes it, level, arguments, tools, scope",
            ));
        }
        if args.options.flag_against_template().is_none() && args.from.is_none() {
            verdicts.push((Verdict::Template, "Start from a template"));
        }
        if args.options.when.is_some() && !args.evals {
            verdicts.push((Verdict::Evals, &add_prompts));
        }
        verdicts.extend(rest);
        verdicts.push((Verdict::Cancel, "Cancel"));
        let question = if skill.is_some() { "Write this skill" } else { "What next" };
        let mut verdict = choose(question, &verdicts, 0)?;
        while let (Verdict::ShowAll, Some(skill)) = (verdict, &skill) {
            session.shell.print(&format!("\n{}\n", skill.draft.page));
            verdict = choose(question, &verdicts, 0)?;
        }
        match verdict {
            Verdict::ShowAll => {}
            Verdict::Write => return Ok(skill),
            Verdict::Cancel => return Ok(None),
            Verdict::Evals => args.evals = true,
            Verdict::Change(topics) => {
                let mut choices: Vec<_> =
                    topics.iter().map(|topic| (Some(*topic), topic.summary(args))).collect();
                choices.push((None, "Back to the page".into()));
                choose("Change", &choices, 0)?.map(|topic| topic.ask(session, args)).transpose()?;
            }
            Verdict::Template => {
                choose_template(session, args, true)?;
                WizardTopic::Questions.ask(session, args)?;
            }
        }
    }
}

/// Unless the user asks, templates are offered only where one has the skill's name, or is the user's own.
fn choose_template(session: &Session, args: &mut NewArgs, is_asked_for: bool) -> Result<()> {
    let (mut templates, warnings) = crate::template::open_all(session.workspace);
    session.shell.report_folded(&warnings);
    templates.retain(|(found, _)| !found.is_hidden);
    let namesake = templates.iter().position(|(found, _)| Some(&found.name) == args.name.as_ref());
    if is_asked_for
        || namesake.is_some()
        || templates.iter().any(|(found, _)| found.origin != TemplateSource::Starter)
    {
        let label = |name: &str, description: &str| format!("{name:<15} {description}");
        let mut choices = vec![(None, label("blank", "Your own steps, from a few questions"))];
        choices.extend(
            templates.iter().map(|(found, it)| {
                (Some(&found.name), label(&found.name, &it.manifest.description))
            }),
        );
        args.template = choose("Start from", &choices, namesake.map_or(0, |it| it + 1))?.cloned();
        args.settings.clear();
    }
    Ok(())
}

/// Asks only where the repository shows that other agents are in use.
fn ask_agents(session: &Session, args: &mut NewArgs) -> Result<()> {
    let mut agents = session.workspace.agents_in_use(session.workspace.scope(args.global)?);
    agents.retain(|agent| *agent != Agent::CLAUDE);
    if args.agents.chosen.given.is_empty() && !agents.is_empty() {
        agents.insert(0, Agent::CLAUDE);
        let items: Vec<_> =
            agents.iter().map(|agent| (agent.to_string(), *agent == Agent::CLAUDE)).collect();
        let ticked = prompt::select_many("For which agents (Space ticks, Enter goes on)", &items)?;
        args.agents.chosen.given = if ticked == [0] {
            vec![]
        } else {
            ticked.into_iter().map(|index| agents[index]).collect()
        };
    }
    Ok(())
}

fn choose<T: Copy>(question: &str, choices: &[(T, impl AsRef<str>)], default: usize) -> Result<T> {
    let labels: Vec<&str> = choices.iter().map(|(_, label)| label.as_ref()).collect();
    Ok(choices[prompt::select(question, &labels, default)?].0)
}
