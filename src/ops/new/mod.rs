//! Plans a new skill, and holds what `upgrade` shares with that: the templates, and what each level adds.
//!
//! A new skill is rendered at Level 1 and then grown, so it is the same as one that was upgraded.

mod extract;
mod grow;

pub mod options;
pub mod skeleton;

use std::path::{Path, PathBuf};

pub use grow::{Growth, OwnFiles, Placement, SkeletonRemover};
pub use options::SkillOptions;
pub use skeleton::ScriptLanguage;

use self::extract::Extract;
use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{paths, platform};
use crate::files::Node;
use crate::ops::share;
use crate::ops::share::Shared;
use crate::plan::{Plan, Proved};
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::template::Template;
use crate::template::portable::portable;
use crate::view::needs::Site;
use crate::view::{Scope, ScopeKind, View, Workspace};

/// The skill that a user asks for.
pub struct NewRequest<'a> {
    pub name: &'a str,
    /// They have passed [`SkillOptions::check`].
    pub options: &'a SkillOptions,
    pub template: Option<&'a Template>,
    /// The answers to the template's questions.
    pub settings: &'a [(String, String)],
    /// `FILE` or `FILE#HEADING`, whose text becomes the body.
    pub from: Option<&'a str>,
    /// Whether to write prompts for `skill test --live`.
    pub evals: bool,
    pub agents: Vec<Agent>,
    pub copy: bool,
    pub force: bool,
    /// The flags that ask for all this again.
    pub flags: Vec<String>,
}

pub struct NewSkill {
    pub plan: Proved,
    /// What a user types after the slash, which in a plugin starts with the plugin's name.
    pub slash_name: String,
    /// The text of SKILL.md.
    pub page: String,
    /// Every file, SKILL.md first.
    pub files: Vec<PathBuf>,
    /// The file that a section has left.
    pub shortened: Option<PathBuf>,
    pub level: Level,
    pub shared: Shared,
    /// Who loses a name that is forced, and who may miss text that was taken from a file.
    pub notes: Vec<Diagnostic>,
    /// A running Claude Code does not watch a `skills` folder that was missing when it started.
    pub needs_reload: bool,
}

impl NewRequest<'_> {
    /// The command line that makes this skill under `name`.
    pub fn command(&self, workspace: &Workspace, scope: &Scope, name: &str) -> String {
        let words: Vec<&str> = ["new", name].into_iter().chain(self.flags.iter().map(String::as_str)).collect();
        workspace.command(scope, &words)
    }

    pub fn check_name(&self, view: &View, scope: &Scope) -> Result<()> {
        let home = view.workspace.home_for(scope, &self.agents);
        let Some(objection) = view.objection(&home, self.name, None).filter(|it| !(self.force && it.only_hides()))
        else {
            return Ok(());
        };
        let instead = self.command(view.workspace, scope, &view.free_name(&home, self.name, "skill"));
        let mut diagnostic = objection.diagnostic().help(format!("for a free name, run `{instead}`"));
        diagnostic.helps.extend(objection.only_hides().then(|| "to let one hide the other, add `--force`".into()));
        Err(Error::refused(diagnostic))
    }

    /// Plans every file but the page at `path`. Gives the page's text, and the other files.
    fn plan_files(
        &self,
        plan: &mut Plan,
        path: &Path,
        slash_name: &str,
        extract: Option<&Extract>,
    ) -> Result<(String, Vec<PathBuf>)> {
        let Self { name, options, .. } = self;
        let Some(template) = self.template else {
            let growth = Growth {
                slash_name,
                placement: &Placement::default(),
                from: Level::One,
                to: options.level(),
                lang: options.lang.unwrap_or_default(),
                language: options
                    .language
                    .or(extract.map(|it| PageLanguage::of_text(&it.body)))
                    .unwrap_or(options.language(name)),
            };
            let page = match extract {
                Some(extract) => {
                    let description = options.description.clone().or(extract.description.clone());
                    extract.under(&SkillOptions { description, ..(*options).clone() }.page(name)?)
                }
                None => options.page(name)?,
            };
            let grown = growth.plan(plan, path, &page, &OwnFiles::default())?;
            return Ok((grown.page, grown.files));
        };
        let answers = template.manifest.all_answers(self.settings)?;
        let (page, files) = template.fill(paths::parent(path), &options.keys(name), &answers)?;
        let files = files.into_iter().map(|(file, node)| plan.create(&file, node).map(|()| file));
        Ok((page, files.collect::<Result<_>>()?))
    }
}

pub fn plan(workspace: &Workspace, scope: &Scope, request: &NewRequest) -> Result<NewSkill> {
    let NewRequest { name, agents, .. } = request;
    let (view, home) = (View::here(workspace, scope), workspace.home_for(scope, agents));
    request.check_name(&view, scope)?;
    let folder = home.skills().join(name);
    let (mut plan, path) = (Plan::new(workspace.root(&home), format!("new {name}")), folder.join("SKILL.md"));
    let site = Site::of_prompt(workspace, &home.clone().into(), &path, Some(&folder));
    let extract =
        request.from.map(|it| Extract::plan(workspace, &mut plan, it, &site, &home.slash_name(name))).transpose()?;
    let (page, mut files) = request.plan_files(&mut plan, &path, &home.slash_name(name), extract.as_ref())?;
    if request.evals {
        files.push(folder.join("evals/triggers.json"));
        plan.create(&folder.join("evals/triggers.json"), Node::text(request.options.evals()))?;
    }
    let page = portable(&page, name, agents).map_err(Error::Refused)?;
    match &extract {
        // Text that was private stays so.
        Some(Extract { source, mode, .. }) => plan.create_from(
            source,
            &path,
            Node::File { bytes: page.clone().into(), mode: (mode | 0o600) & platform::default_mode(false) },
        )?,
        None => plan.create(&path, Node::text(&page))?,
    }
    let mut shared = Shared::default();
    if !crate::agents::is_claude_alone(agents) {
        if let Some(refusal) = share::refusal(workspace, scope, &folder, &page, agents).filter(|_| !request.force) {
            return Err(Error::refused(refusal.help("to let its model start the skill, add `--force`")));
        }
        shared = share::reach(&mut plan, workspace, scope, &folder, &page, agents, request.copy)?;
    }
    let mut notes = Vec::from_iter(view.forced_name_warning(&home, name));
    notes.extend(extract.iter().flat_map(|it| it.notes(workspace, scope, request, &path)));
    Ok(NewSkill {
        slash_name: home.slash_name(name),
        files: [vec![path], files].concat(),
        shortened: extract.filter(|it| it.has_moved).map(|it| it.source),
        level: Level::of(plan.tree(), &folder),
        notes,
        needs_reload: home.is_for_claude && home.kind != ScopeKind::Plugin && !workspace.tree.exists(&home.skills()),
        plan: plan.prove_whole(workspace, &format!("create `/{name}`"), Some(request.force))?,
        page,
        shared,
    })
}
