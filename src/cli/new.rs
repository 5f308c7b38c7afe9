use super::session::{Session, WriteArgs};
use super::{AgentArgs, Outcome, wizard};
use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::check::{
    Rule, {self},
};
use crate::files::Tree;
use crate::ops::new::{
    NewSkill, Options, {self},
};
use crate::syntax::frontmatter::Frontmatter;
use crate::template;
use crate::view::{Scope, View};

/// Create a skill, with a wizard or from flags
#[derive(clap::Args)]
#[command(after_help = "\
In a terminal it asks for whatever the flags leave open. With --yes or no terminal it asks nothing.

Examples:
  skill new triage                         Answer a few questions
  skill new triage --yes                   A Level 1 skill, with TODOs
  skill new fix-bug --template fix-bug     A complete skill
  skill new report --level 3 --lang node   With references/ and a script
  skill new ship --invoke user --arg env --step 'Deploy to $env.'")]
pub struct Args {
    /// The skill's folder and slash name: lower-case letters, digits and hyphens
    pub name: Option<String>,

    /// Start from a template: a name that `skill templates` lists, or a folder such as ./mine
    #[arg(short, long, value_name = "NAME|DIR")]
    #[arg(conflicts_with_all = ["invoke", "level", "lang", "arguments", "steps", "allow", "disallow", "fork", "paths"])]
    pub template: Option<String>,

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
    pub options: Options,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, mut args: Args) -> Result<Outcome> {
    let Session { workspace, shell, .. } = session;
    let (write, asks) = (args.write, session.asks(args.write));
    args.options.check().map_err(|reason| Error::failed(Diagnostic::error(reason)))?;
    if args.template.is_none() && !args.settings.is_empty() {
        return Err(Error::failed(Diagnostic::error(
            "`--set` answers a template's question, so it needs `--template`",
        )));
    }
    let mut template = args.template.as_ref().map(|typed| template::find(workspace, typed)).transpose()?;
    if asks {
        let scope = workspace.scope(args.global)?;
        let home = workspace.home_for(scope, &args.agents.agents());
        let view = View::here(workspace, scope);
        // A name that will be refused is refused before the questions, not after them.
        if let Some(name) = &args.name {
            check_name(session, scope, &view, name, &args)?;
        }
        wizard::ask(session, &view, &home, &mut args, &mut template)?;
    }
    let Some(name) = &args.name else {
        return Err(Error::failed(Diagnostic::error("the skill needs a name").help("run `skill new NAME`")));
    };
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let agents = args.agents.agents();
    let home = workspace.home_for(scope, &agents);
    let view = View::here(workspace, scope);
    check_name(session, scope, &view, name, &args)?;
    let mut skill = match &template {
        Some(it) => it.plan(workspace, &home, name, &args.options, &it.manifest.all_answers(&args.settings)?)?,
        None => new::plan(workspace, &home, name, &args.options)?,
    };
    let shared = skill.share(workspace, scope, &agents, args.agents.copy, args.force)?;
    shell.report_folded(&view.forced_name_warning(&home, name));

    let confirms = asks && write.writes();
    let is_accepted = !confirms || wizard::confirm(session, &skill)?;
    if is_accepted {
        let is_first = home.is_for_claude && !Tree::DISK.exists(&scope.skills());
        session.carry_out(&skill.plan, write)?;
        if !confirms {
            shell.statuses(write.verb("Created", "Create"), skill.files.iter().map(|file| workspace.show(file)));
        }
        super::share::show(session, &shared, args.agents.copy, write);
        shell.report_folded(&check::notes_for_agents(scope, &skill.plan, &Tree::DISK.real(&skill.files[0]), &agents));
        session.note_findings(scope, &skill.plan, &[Rule::HidesBuiltin]);
        session.finish(scope, &skill.plan, write, &format!("/{name} at level {}", skill.level));
        if write.writes() {
            say_what_is_next(session, name, &skill, agents[0], is_first);
        }
    } else {
        shell.status("Cancelled", "nothing was written");
    }
    if asks {
        shell.status("Same as", command(session, scope, name, &args, &["--yes"]));
    }
    Ok(if is_accepted { Outcome::Done } else { Outcome::NeedsUser })
}

fn check_name(session: &Session, scope: &Scope, view: &View, name: &str, args: &Args) -> Result<()> {
    let home = session.workspace.home_for(scope, &args.agents.agents());
    let Some(objection) = view.objection(&home, name, None).filter(|it| !(args.force && it.only_hides())) else {
        return Ok(());
    };
    let instead = command(session, scope, &view.free_name(&home, name, "skill"), args, &args.write.flags());
    let mut diagnostic = objection.diagnostic().help(format!("for a free name, run `{instead}`"));

    diagnostic.helps.extend(objection.only_hides().then(|| "to let one hide the other, add `--force`".into()));
    Err(Error::refused(diagnostic))
}

/// The command line that makes this skill under `name`.
fn command(session: &Session, scope: &Scope, name: &str, args: &Args, more: &[&str]) -> String {
    let mut flags: Vec<String> = args.template.iter().flat_map(|it| ["--template".into(), it.clone()]).collect();
    flags.extend(args.settings.iter().flat_map(|(key, value)| ["--set".into(), format!("{key}={value}")]));
    flags.extend(args.options.flags());
    flags.extend(args.agents.flags());
    let words = ["new", name].into_iter().chain(flags.iter().map(String::as_str));
    let words: Vec<&str> = words.chain(args.force.then_some("--force")).chain(more.iter().copied()).collect();
    session.workspace.command(scope, &words)
}

fn say_what_is_next(session: &Session, name: &str, skill: &NewSkill, agent: Agent, is_first: bool) {
    let frontmatter = Frontmatter::parse(&skill.page);
    let trial = match frontmatter.user_can_invoke() {
        false => format!("ask {agent} for work that needs it"),
        true if agent == Agent::Claude => format!("type /{name} in {agent}"),
        true => format!("try it in {agent}"),
    };
    let first = if skill.page.contains("TODO") { "fill in each TODO, then " } else { "" };
    session.shell.status("Next", format!("{first}{trial}"));
    if frontmatter.get("paths").is_some() {
        session
            .shell
            .report(&Diagnostic::info("Claude Code offers it only once a file that matches `paths` is touched"));
    }
    if is_first {
        session.shell.report(&Diagnostic::info("if Claude Code is already running, type /reload-skills there first"));
    }
}
