use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus, Format, wizard};
use crate::base::diagnostic::count;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::check::Rule;
use crate::ops::extract::{self, Choice, ExtractRequest, Survey, SurveyedSection, choice};
use crate::ops::new::options::Invoke;
use crate::skill::content::ContentKind;
use crate::ui;
use crate::view::{Scope, View};

/// Move procedures out of CLAUDE.md, into skills that load only when needed
#[derive(clap::Args)]
#[command(after_help = "\
Choose the sections to move with --section, or tick them in a terminal. With neither, this command \
only lists the sections.

Examples:
  skill extract --dry-run              List the sections and their token counts
  skill extract --section release      Move the section headed \"release\"
  skill extract --section ship=release --invoke user")]
pub struct ExtractArgs {
    /// The file to move sections out of [default: CLAUDE.md, its imports and .claude/rules]
    file: Option<PathBuf>,

    /// The section to move, by its heading or a unique part of the heading; repeat for more. NAME
    /// names the new skill, and sections with the same NAME become one skill
    #[arg(long = "section", value_name = "[NAME=]HEADING", allow_hyphen_values = true)]
    sections: Vec<String>,

    /// What the skill does [default: taken from the section's text]
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, requires = "sections")]
    description: Option<String>,

    /// When to use the skill, in the words that a user would type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "sections")]
    when: Option<String>,

    /// Who may invoke the skills [default: both]
    #[arg(long, value_name = "WHO")]
    invoke: Option<Invoke>,

    #[command(flatten)]
    agents: AgentArgs,

    /// Work on your personal CLAUDE.md and skills
    #[arg(short, long)]
    global: bool,

    /// Proceed even if the new skill overrides another skill or command, or if only you should
    /// invoke it but a target agent cannot enforce that
    #[arg(long)]
    force: bool,

    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: ExtractArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    let file = args.file.as_ref().map(|file| paths::normalize(&workspace.start.join(file)));
    let is_personal = file
        .as_ref()
        .zip(workspace.personal.as_ref())
        .is_some_and(|(file, own)| file.starts_with(&own.folder));
    let scope = workspace.scope(args.global || is_personal)?;
    let asks = session.asks(write) && write.writes() && args.format == Format::Human;
    if asks || !args.sections.is_empty() {
        session.prepare(scope, write)?;
    }
    let survey = Survey::read(workspace, scope, file.as_deref())?;
    shell.report_folded(&survey.warnings);

    let view = View::here(workspace, scope);
    let mut choices = choice::choose(&view, scope, &survey, &args.sections)?;
    if choices.is_empty() {
        let sections = survey.sections();
        if !asks || sections.is_empty() {
            return Ok(show_survey(session, scope, &survey, &sections, &args));
        }
        choices = choice::named(
            &view,
            scope,
            &survey,
            wizard::extract::tick_sections(session, &survey, &sections)?,
        )?;
    }
    if choices.is_empty() {
        shell.status("Finished", "no section was ticked, so nothing was written");
        return Ok(ExitStatus::Done);
    }
    apply_flags(&args, &mut choices)?;
    if asks {
        wizard::extract::describe(session, &view, scope, &survey, &mut choices)?;
    }

    let agents = &args.agents.chosen.given;
    let request =
        ExtractRequest { choices: &choices, agents, copy: args.agents.copy, force: args.force };
    let extraction = extract::plan(workspace, scope, &survey, &request)?;
    session.carry_out(&extraction.plan, write)?;
    ui::extract::show(shell, &extraction, write.tense());
    shell.report_folded(extraction.skills.iter().flat_map(|skill| &skill.notes));
    session.note_findings(scope, &extraction.plan, &[Rule::HidesBuiltin, Rule::SideEffects]);
    session.finish(scope, &extraction.plan, write, &count(choices.len(), "skill"));
    if args.format == Format::Json {
        ui::extract::print_json(shell, &extraction);
    }
    Ok(ExitStatus::Done)
}

fn apply_flags(args: &ExtractArgs, choices: &mut [Choice]) -> Result<()> {
    if choices.len() > 1 && (args.description.is_some() || args.when.is_some()) {
        return Err(Error::usage(
            "`--description` and `--when` describe one skill, but these sections would become several skills",
        ));
    }
    for Choice { options, .. } in choices {
        (options.description, options.when, options.invoke) =
            (args.description.clone(), args.when.clone(), args.invoke);
        options.check().map_err(Error::usage)?;
    }
    Ok(())
}

fn show_survey(
    session: &Session,
    scope: &Scope,
    survey: &Survey,
    sections: &[SurveyedSection],
    args: &ExtractArgs,
) -> ExitStatus {
    let Session { workspace, shell, .. } = session;
    match args.format {
        Format::Human => ui::extract::print_survey(shell, survey, sections),
        Format::Json => ui::extract::print_survey_json(shell, survey, sections),
    }
    let procedures =
        Vec::from_iter(sections.iter().filter(|section| section.kind == ContentKind::Procedure));
    let tokens: usize = procedures.iter().map(|section| section.tokens).sum();
    let outcome = match procedures.len() {
        _ if survey.files.is_empty() => "there is no CLAUDE.md, AGENTS.md or rule file here".into(),
        0 => format!(
            "about {} tokens load in every conversation; no section is a procedure that could \
             become a skill",
            survey.tokens()
        ),
        found => format!(
            "about {} tokens load in every conversation, {tokens} of them in {}",
            survey.tokens(),
            count(found, "procedure")
        ),
    };
    shell.status("Finished", outcome);
    if let Some(largest) = procedures.iter().max_by_key(|section| section.tokens) {
        let file = args.file.as_ref().map(|file| paths::slashed(file));
        let section = choice::spelling(survey, largest.id);
        let words = ["extract"].into_iter().chain(file.as_deref()).chain(["--section", &section]);
        shell.status_unbroken("Next", &workspace.command(scope, &Vec::from_iter(words)));
    }
    ExitStatus::Done
}
