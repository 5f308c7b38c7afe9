use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus, wizard};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::check::Rule;
use crate::ops::new;
use crate::ops::new::{NewRequest, SkillOptions};
use crate::template::Template;
use crate::view::{View, Workspace};
use crate::{check, template, ui};

/// A longer closing command takes over five rows of a terminal, and is printed only with `-v`.
const SHORT_COMMAND: usize = 385;

/// Create a skill, with a wizard or from flags
#[derive(clap::Args)]
#[command(after_help = "\
In a terminal it asks for whatever the flags leave open. With --yes or no terminal it asks nothing.

Examples:
  skill new triage                         Answer a few questions
  skill new triage --yes                   A Level 1 skill, with TODOs
  skill new tidy --template minimal        Only frontmatter and steps
  skill new fix-bug --template fix-bug     A complete skill
  skill new report --level 3 --lang node   With references/ and a script
  skill new ship --invoke user --arg env --step 'Deploy to $env.'")]
pub struct NewArgs {
    /// The skill's folder and slash name: lower-case letters, digits and hyphens
    pub name: Option<String>,

    /// Start from a template: `minimal`, a name that `skill templates` lists, or a folder such as ./mine
    #[arg(short, long, value_name = "NAME|DIR")]
    pub template: Option<String>,

    /// Take the body from a file, or one section of it. A section of CLAUDE.md or AGENTS.md moves
    #[arg(long, value_name = "FILE[#HEADING]")]
    #[arg(conflicts_with_all = ["template", "steps", "not_for", "excuses", "red_flags", "checks"])]
    pub from: Option<String>,

    /// Also write evals/triggers.json from --when and --not-for, for `skill test --live`
    #[arg(long, requires = "when")]
    pub evals: bool,

    /// Answer one of the template's questions; repeat for more
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = super::pair)]
    pub settings: Vec<(String, String)>,

    #[command(flatten)]
    pub agents: AgentArgs,

    /// Create a personal skill, for all your projects
    #[arg(short, long)]
    pub global: bool,

    /// Accept a name that hides another, or an agent that cannot keep a skill manual-only
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub options: SkillOptions,

    #[command(flatten)]
    write: WriteArgs,
}

impl NewArgs {
    /// Opens the template that is named, in the language of the answers. A minimal page needs none.
    pub fn open_template(&mut self, workspace: &Workspace) -> Result<Option<Template>> {
        let options = &mut self.options;
        options.is_minimal =
            self.template.as_ref().is_some_and(|typed| template::is_minimal(workspace, typed));
        let typed = self.template.as_ref().filter(|_| !options.is_minimal);
        let refused = if options.is_minimal {
            options.section_flag()
        } else {
            typed.and(options.flag_against_template())
        };
        if let Some(flag) = refused {
            return Err(Error::usage(format!(
                "`--template` cannot be used with `{flag}`: the template decides that"
            )));
        }
        if typed.is_none() && !self.settings.is_empty() {
            return Err(Error::usage(
                "`--set` answers a template's question, so it needs `--template`",
            ));
        }
        let language = options.language(self.name.as_deref().unwrap_or_default());
        typed.map(|typed| template::find(workspace, typed, language)).transpose()
    }

    /// `more` are further flags for the command line that repeats the request.
    fn request<'a>(
        &'a self,
        template: Option<&'a Template>,
        more: &[&str],
    ) -> Result<NewRequest<'a>> {
        let name = self.name.as_ref().ok_or_else(|| {
            Error::usage("the skill needs a name").help(program::hint("run `skill new NAME`"))
        })?;
        let mut flags: Vec<String> =
            self.template.iter().flat_map(|it| ["--template".into(), it.clone()]).collect();
        flags.extend(
            self.settings
                .iter()
                .flat_map(|(key, value)| ["--set".into(), format!("{key}={value}")]),
        );
        flags.extend(
            self.from
                .iter()
                .flat_map(|it| ["--from".into(), it.clone()])
                .chain(self.evals.then(|| "--evals".into())),
        );
        flags.extend([self.options.flags(), self.agents.flags()].concat());
        flags.extend(self.force.then_some("--force").iter().chain(more).map(ToString::to_string));
        let (Self { options, settings, .. }, agents) = (self, self.agents.chosen.sorted());
        Ok(NewRequest {
            name,
            options,
            template,
            settings,
            from: self.from.as_deref(),
            evals: self.evals,
            agents,
            copy: self.agents.copy,
            force: self.force,
            flags,
        })
    }
}

pub fn run(session: &Session, mut args: NewArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let (write, asks) = (args.write, session.asks(args.write));
    args.options.check().map_err(Error::usage)?;
    let template = args.open_template(workspace)?;
    if asks {
        let scope = workspace.scope(args.global)?;
        let view = View::here(workspace, scope);
        // A name that will be refused is refused before the questions, not after them.
        if let Ok(request) = args.request(None, &write.flags()) {
            request.check_name(&view, scope)?;
        }
        wizard::ask(session, &mut args, template)?;
    }
    let confirms = asks && write.writes();
    let mut prepared = vec![];
    let mut plan = |args: &mut NewArgs| {
        let template = args.open_template(workspace)?;
        let request = args.request(template.as_ref(), &write.flags())?;
        let scope = workspace.scope(args.global)?;
        if !prepared.contains(&args.global) {
            session.prepare(scope, write)?;
            prepared.push(args.global);
        }
        let skill = new::plan(workspace, scope, &request)?;
        shell.report_folded(&skill.draft.notes);
        Ok(skill)
    };
    let accepted =
        if confirms { wizard::review(session, &mut args, plan)? } else { Some(plan(&mut args)?) };
    let (scope, request) = (workspace.scope(args.global)?, args.request(None, &["--yes"])?);
    let is_accepted = accepted.is_some();
    if let Some(skill) = accepted {
        let draft = &skill.draft;
        session.carry_out(&skill.plan, write)?;
        if !confirms {
            shell.statuses(
                write.verb("Created", "Create"),
                draft.files.iter().map(|file| workspace.show(file)),
            );
        }
        if let Some((file, prohibitions)) = &skill.shortened {
            shell.status(
                write.verb("Updated", "Update"),
                format!("{} (1 section)", shell.show(file)),
            );
            ui::extract::show_prohibitions(shell, *prohibitions, write.tense());
        }
        ui::share::show(shell, &draft.shared, write.tense());
        let path = workspace.tree.real(&draft.files[0]);
        shell.report_folded(&check::notes_for_agents(scope, &skill.plan, &path, &draft.agents));
        session.note_findings(scope, &skill.plan, &[Rule::HidesBuiltin]);
        session.finish(
            scope,
            &skill.plan,
            write,
            &format!("/{} at level {}", draft.slash_name, skill.level),
        );
        if write.writes() {
            ui::new::show_next(shell, &skill);
        }
    } else {
        shell.status("Cancelled", "nothing was written");
    }
    if asks {
        let command = request.command(workspace, scope, request.name);
        // After a cancel, the command is all that is left of the answers.
        if !is_accepted
            || shell.is_verbose()
            || dialoguer::console::measure_text_width(&command) <= SHORT_COMMAND
        {
            shell.status_unbroken("Same as", &command);
        }
    }
    Ok(if is_accepted { ExitStatus::Done } else { ExitStatus::NeedsUser })
}
