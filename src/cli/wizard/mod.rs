//! The interactive wizard of `skill new`. The wizard asks a few questions, then previews SKILL.md
//! and lets the user change any answer.

pub mod extract;
mod topic;

pub use topic::script_language;

use self::topic::{WhichQuestions, WizardTopic};
use super::new::NewArgs;
use super::session::Session;
use crate::agents::Agent;
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::ops::new::{Draft, NewSkill};
use crate::template::{MINIMAL, Template, TemplateSource};
use crate::ui::{self, prompt};

/// The terminal rows to keep free below the preview: for the menu, its question and the cursor.
const MENU_ROWS: usize = 9;

/// What to do about the SKILL.md sections that the first questions do not cover.
#[derive(Clone, Copy)]
enum OtherSections {
    Ask,
    Leave,
    Drop,
}

const OTHER_SECTIONS_MENU: [(OtherSections, &str); 3] = [
    (OtherSections::Ask, "Fill them in: four short questions"),
    (OtherSections::Leave, "Leave TODOs, to fill in later"),
    (OtherSections::Drop, "Leave them out: a minimal skill, with only the steps"),
];

/// Whether the user asked to see the templates, or the wizard is deciding whether to offer them.
#[derive(Clone, Copy, PartialEq)]
enum TemplateMenu {
    Requested,
    IfRelevant,
}

/// A choice in the menu below the preview.
#[derive(Clone, Copy)]
enum ReviewAction {
    Write,
    ShowAll,
    Change(&'static [WizardTopic]),
    Template,
    Evals,
    Cancel,
}

/// Asks for anything that the flags did not specify. `template` is the `--template`, if given.
pub fn ask(session: &Session, args: &mut NewArgs, template: Option<Template>) -> Result<()> {
    // Reject an invalid `--set` value before asking the first question.
    template
        .iter()
        .try_for_each(|template| template.manifest.read_answers(&args.settings).map(drop))?;
    session.shell.status(
        "New",
        "skill; answer in English, 中文 or 日本語, and SKILL.md will use that language",
    );
    session.shell.status(
        "Keys",
        format!("Enter skips a question, {} opens your editor, Ctrl-C cancels", prompt::TO_EDITOR),
    );
    WizardTopic::Name.ask_if_open(session, args)?;
    ask_agents(session, args)?;
    if args.from.is_some() {
        return [WizardTopic::What, WizardTopic::When]
            .iter()
            .try_for_each(|topic| topic.ask_if_open(session, args));
    }
    if args.template.is_none() && args.options.flag_against_template().is_none() {
        choose_template(session, args, TemplateMenu::IfRelevant)?;
    }
    if let Some(template) = args.open_template(session.workspace)? {
        topic::ask_questions(&template, &mut args.settings, WhichQuestions::Unanswered)?;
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
    let choices = &OTHER_SECTIONS_MENU
        [..OTHER_SECTIONS_MENU.len() - usize::from(args.options.section_flag().is_some())];
    match choose("Other sections (when not to use it, excuses, red flags, checks)", choices, 0)? {
        OtherSections::Ask => {
            WizardTopic::SECTIONS.iter().try_for_each(|topic| topic.ask_if_open(session, args))?
        }
        OtherSections::Leave => {}
        OtherSections::Drop => args.template = Some(MINIMAL.into()),
    }
    Ok(())
}

/// Previews the skill that `plan` builds from the answers, and lets the user change the answers.
/// Repeats until the user accepts the skill or cancels. Returns `None` on cancel.
pub fn review(
    session: &Session,
    args: &mut NewArgs,
    mut plan: impl FnMut(&mut NewArgs) -> Result<NewSkill>,
) -> Result<Option<NewSkill>> {
    loop {
        // If these answers cannot make a skill, for example because the name is taken, show the
        // error and stay in the menu, so the answers are not lost.
        let skill = match plan(args) {
            Ok(skill) => Some(skill),
            Err(Error::Refused(refusal)) => {
                session.shell.report(&refusal);
                None
            }
            Err(error) => return Err(error),
        };
        let preview = skill.as_ref().map(|skill| show_preview(session, &skill.draft));
        let actions = review_menu(args, preview);
        let question = if skill.is_some() { "Write this skill" } else { "What next" };
        let mut action = choose(question, &actions, 0)?;
        while let (ReviewAction::ShowAll, Some(skill)) = (action, &skill) {
            session.shell.print(&format!("\n{}\n", skill.draft.prompt_file));
            action = choose(question, &actions, 0)?;
        }
        match action {
            ReviewAction::ShowAll => {}
            ReviewAction::Write => return Ok(skill),
            ReviewAction::Cancel => return Ok(None),
            ReviewAction::Evals => args.evals = true,
            ReviewAction::Change(topics) => {
                let mut choices: Vec<_> =
                    topics.iter().map(|topic| (Some(*topic), topic.summary(args))).collect();
                choices.push((None, "Back to the preview".into()));
                choose("Change", &choices, 0)?.map(|topic| topic.ask(session, args)).transpose()?;
            }
            ReviewAction::Template => {
                choose_template(session, args, TemplateMenu::Requested)?;
                WizardTopic::Questions.ask(session, args)?;
            }
        }
    }
}

/// How much of SKILL.md fitted in the terminal.
#[derive(Clone, Copy, PartialEq)]
enum Preview {
    Whole,
    Truncated,
}

/// Prints the start of SKILL.md, and lists the files that would be created.
fn show_preview(session: &Session, draft: &Draft) -> Preview {
    let is_whole =
        ui::new::preview(&session.shell, &draft.prompt_file, draft.files.len() + MENU_ROWS);
    session.shell.statuses("Create", draft.files.iter().map(|file| session.workspace.show(file)));
    if is_whole { Preview::Whole } else { Preview::Truncated }
}

/// Returns the menu rows below the preview. `preview` is `None` if the skill could not be planned.
fn review_menu(args: &NewArgs, preview: Option<Preview>) -> Vec<(ReviewAction, String)> {
    let mut rows = vec![];
    let mut add = |action, label: &str| rows.push((action, label.to_owned()));
    if preview.is_some() {
        add(ReviewAction::Write, "Yes, write it");
    }
    if args.template.is_some() && !args.options.is_minimal {
        add(ReviewAction::Change(&WizardTopic::OF_TEMPLATE), "Change an answer");
    } else {
        let topics: &[_] = if args.from.is_some() {
            &[WizardTopic::Name, WizardTopic::What, WizardTopic::When]
        } else {
            &WizardTopic::OF_SKILL_MD
        };
        add(ReviewAction::Change(topics), "Change an answer");
        add(
            ReviewAction::Change(&WizardTopic::SETTINGS),
            "More options: who invokes it, level, arguments, tools, scope",
        );
    }
    if args.options.flag_against_template().is_none() && args.from.is_none() {
        add(ReviewAction::Template, "Start from a template");
    }
    if args.options.when.is_some() && !args.evals {
        add(
            ReviewAction::Evals,
            &program::hint("Create sample requests for `skill test --live`, based on your answers"),
        );
    }
    if preview == Some(Preview::Truncated) {
        add(ReviewAction::ShowAll, "Show all of SKILL.md");
    }
    add(ReviewAction::Cancel, "Cancel");
    rows
}

/// Asks which template to start from. The question is skipped unless the user asked for it, a
/// template has the same name as the new skill, or the user or project has custom templates.
fn choose_template(session: &Session, args: &mut NewArgs, menu: TemplateMenu) -> Result<()> {
    let (mut templates, warnings) = crate::template::open_all(session.workspace);
    session.shell.report_folded(&warnings);
    templates.retain(|(found, _)| !found.is_hidden);
    let namesake = templates.iter().position(|(found, _)| Some(&found.name) == args.name.as_ref());
    if menu == TemplateMenu::Requested
        || namesake.is_some()
        || templates.iter().any(|(found, _)| found.origin != TemplateSource::Starter)
    {
        let label = |name: &str, description: &str| format!("{name:<15} {description}");
        let mut choices = vec![(None, label("blank", "Your own steps, from a few questions"))];
        choices.extend(templates.iter().map(|(found, template)| {
            (Some(&found.name), label(&found.name, &template.manifest.description))
        }));
        args.template =
            choose("Start from", &choices, namesake.map_or(0, |index| index + 1))?.cloned();
        args.settings.clear();
    }
    Ok(())
}

/// Asks which agents the skill is for, but only if agents other than Claude Code are in use here.
fn ask_agents(session: &Session, args: &mut NewArgs) -> Result<()> {
    let mut agents = session.workspace.agents_in_use(session.workspace.scope(args.global)?);
    agents.retain(|agent| *agent != Agent::CLAUDE);
    if args.agents.chosen.given.is_empty() && !agents.is_empty() {
        agents.insert(0, Agent::CLAUDE);
        let items: Vec<_> =
            agents.iter().map(|agent| (agent.to_string(), *agent == Agent::CLAUDE)).collect();
        let ticked = prompt::select_many("For which agents (Space ticks, Enter confirms)", &items)?;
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
