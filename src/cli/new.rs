use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus, wizard};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::check::Rule;
use crate::ops::new;
use crate::ops::new::{NewRequest, NewSkill, SkillOptions};
use crate::template::Template;
use crate::view::{Scope, View, Workspace};
use crate::{check, template, ui};

/// The wizard ends by printing the equivalent `skill new` command. If the command is longer than
/// this many characters (about five terminal rows), it is printed only with `-v` or after a cancel.
const SHORT_COMMAND: usize = 385;

/// Create a skill, with a wizard or from flags
#[derive(clap::Args)]
#[command(after_help = "\
In a terminal, a wizard asks for anything that the flags do not specify. With --yes or without a terminal, no questions are asked.

Examples:
  skill new triage                         Answer a few questions
  skill new triage --yes                   Only a SKILL.md, with TODOs
  skill new tidy --template minimal        Only frontmatter and steps
  skill new fix-bug --template fix-bug     A complete skill, from a template
  skill new report --level 3 --lang node   With references/ and a script
  skill new ship --invoke user --arg env --step 'Deploy to $env.'")]
pub struct NewArgs {
    /// The name of the skill's folder and slash command: lower-case letters, digits and hyphens
    pub name: Option<String>,

    /// Start from a template: `minimal`, a name that `skill templates` lists, or a folder such as
    /// ./mine
    #[arg(short, long, value_name = "NAME|DIR")]
    pub template: Option<String>,

    /// Take the skill's body from a file, or from one section of the file. A section of CLAUDE.md
    /// or AGENTS.md is moved, not copied
    #[arg(long, value_name = "FILE[#HEADING]")]
    #[arg(conflicts_with_all = ["template", "steps", "not_for", "excuses", "red_flags", "checks"])]
    pub from: Option<String>,

    /// Also turn --when and --not-for into sample requests for `skill test --live`, saved in
    /// evals/triggers.json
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

    /// Proceed even if the new skill overrides another skill or command, or if only you should
    /// invoke it but a target agent cannot enforce that
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub options: SkillOptions,

    #[command(flatten)]
    write: WriteArgs,
}

impl NewArgs {
    /// Loads the template given with `--template`, in the language that the user's answers are in.
    /// Returns `None` without `--template`, and for `minimal`, which needs no template files.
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
                "`--template` cannot be used with `{flag}`: the template sets that part of the skill"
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

    /// Builds the request for the `new` operation. The request includes the flags that would repeat
    /// this invocation of `skill new`, for use in suggested commands. `extra_flags` are appended to
    /// those flags.
    fn request<'a>(
        &'a self,
        template: Option<&'a Template>,
        extra_flags: &[&str],
    ) -> Result<NewRequest<'a>> {
        let name = self.name.as_ref().ok_or_else(|| {
            Error::usage("the skill needs a name").help(program::hint("run `skill new NAME`"))
        })?;
        let mut flags: Vec<String> =
            self.template.iter().flat_map(|name| ["--template".into(), name.clone()]).collect();
        flags.extend(
            self.settings
                .iter()
                .flat_map(|(key, value)| ["--set".into(), format!("{key}={value}")]),
        );
        flags.extend(
            self.from
                .iter()
                .flat_map(|source| ["--from".into(), source.clone()])
                .chain(self.evals.then(|| "--evals".into())),
        );
        flags.extend([self.options.flags(), self.agents.flags()].concat());
        flags.extend(
            self.force.then_some("--force").iter().chain(extra_flags).map(ToString::to_string),
        );
        let Self { options, settings, .. } = self;
        let agents = self.agents.chosen.sorted();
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
    let write = args.write;
    let asks = session.asks(write);
    args.options.check().map_err(Error::usage)?;
    let template = args.open_template(workspace)?;
    if asks {
        let scope = workspace.scope(args.global)?;
        let view = View::here(workspace, scope);
        // Check the name first, so that the user does not answer every question and then get an
        // error.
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
    let scope = workspace.scope(args.global)?;
    let request = args.request(None, &["--yes"])?;
    let is_accepted = accepted.is_some();
    if let Some(skill) = accepted {
        session.carry_out(&skill.plan, write)?;
        // The wizard's preview has already listed the files.
        if !confirms {
            let files = skill.draft.files.iter().map(|file| workspace.show(file));
            shell.statuses(write.verb("Created", "Create"), files);
        }
        report(session, scope, &skill, write);
    } else {
        shell.status("Cancelled", "nothing was written");
    }
    if asks {
        let command = request.command(workspace, scope, request.name);
        // After a cancel, always print the equivalent `skill new` command, however long: it is the
        // only record of the user's answers.
        if !is_accepted
            || shell.is_verbose()
            || dialoguer::console::measure_text_width(&command) <= SHORT_COMMAND
        {
            shell.status_unbroken("Same as", &command);
        }
    }
    Ok(if is_accepted { ExitStatus::Done } else { ExitStatus::NeedsUser })
}

/// Prints the other files that were changed for the new skill, the lint findings, and next steps.
fn report(session: &Session, scope: &Scope, skill: &NewSkill, write: WriteArgs) {
    let Session { workspace, shell, .. } = session;
    let draft = &skill.draft;
    if let Some((file, prohibitions)) = &skill.shortened {
        shell.status(write.verb("Updated", "Update"), format!("{} (1 section)", shell.show(file)));
        ui::extract::show_prohibitions(shell, *prohibitions, write.tense());
    }
    ui::share::show(shell, &draft.shared, write.tense());
    let path = workspace.tree.real(&draft.files[0]);
    shell.report_folded(&check::notes_for_agents(scope, &skill.plan, &path, &draft.agents));
    session.note_findings(scope, &skill.plan, &[Rule::HidesBuiltin]);
    let outcome = format!("/{} at level {}", draft.slash_name, skill.level);
    session.finish(scope, &skill.plan, write, &outcome);
    if write.writes() {
        ui::new::show_next(shell, skill);
    }
}
