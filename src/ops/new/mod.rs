//! Plans `skill new`. Also contains the code that `skill upgrade` shares: the templates, and what
//! each level adds.
//!
//! A new skill is rendered at Level 1 and then raised to the requested level. The result is
//! therefore the same as from `skill new` followed by `skill upgrade`.

mod grow;

pub mod from;
pub mod options;
pub mod skeleton;
pub mod source;

use std::path::{Path, PathBuf};

pub use grow::{Growth, OwnFiles, Placement, SkeletonRemover};
pub use options::SkillOptions;
pub use skeleton::ScriptLanguage;

use self::source::Excerpt;
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{paths, platform};
use crate::files::Node;
use crate::ops::share;
use crate::ops::share::Shared;
use crate::plan::{Plan, Proved};
use crate::skill::description;
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::template::Template;
use crate::template::portable::portable;
use crate::view::needs::Site;
use crate::view::{Scope, ScopeKind, View, Workspace};

/// The user's request for a new skill.
#[derive(Clone)]
pub struct NewRequest<'a> {
    pub name: &'a str,
    /// The skill's options, which must already have passed [`SkillOptions::check`].
    pub options: &'a SkillOptions,
    pub template: Option<&'a Template>,
    /// The user's answers to the template's questions.
    pub settings: &'a [(String, String)],
    /// The `--from` value, `FILE` or `FILE#HEADING`. The text that it refers to becomes the skill's
    /// body.
    pub from: Option<&'a str>,
    /// Whether to write prompts for `skill test --live`.
    pub evals: bool,
    /// The agents that the skill is for. If empty, the skill is for Claude Code, and, if `from`
    /// moves text out of a file such as `AGENTS.md`, for each agent that reads that file.
    pub agents: Vec<Agent>,
    pub copy: bool,
    pub force: bool,
    /// The command-line flags that reproduce this request, for use in hints.
    pub flags: Vec<String>,
}

/// A new skill that has been added to a plan.
pub struct Draft {
    /// The name that a user types after the `/`. In a plugin, the name starts with the plugin's
    /// prefix.
    pub slash_name: String,
    /// The text of SKILL.md.
    pub prompt_file: String,
    /// The paths of all the skill's files, with SKILL.md first.
    pub files: Vec<PathBuf>,
    pub agents: Vec<Agent>,
    pub shared: Shared,
    /// Notes for the user: which skill or command the new skill overrides under `--force`, and
    /// which flags the user may have forgotten, judging by the skill's steps.
    pub notes: Vec<Diagnostic>,
}

pub struct NewSkill {
    pub plan: Proved,
    pub draft: Draft,
    /// The instruction file that a section was moved out of, and the number of prohibitions, such
    /// as "Never push to main", that were left in that file.
    pub shortened: Option<(PathBuf, usize)>,
    pub level: Level,
    /// Whether Claude Code must reload to see the skill. A running Claude Code does not watch a
    /// `skills` folder that did not exist at startup.
    pub needs_reload: bool,
}

impl<'a> NewRequest<'a> {
    pub fn new(name: &'a str, options: &'a SkillOptions) -> Self {
        let (agents, flags) = (vec![], vec![]);
        Self {
            name,
            options,
            template: None,
            settings: &[],
            from: None,
            evals: false,
            agents,
            copy: false,
            force: false,
            flags,
        }
    }

    /// The `skill new` command line that repeats this request with the skill named `name`.
    pub fn command(&self, workspace: &Workspace, scope: &Scope, name: &str) -> String {
        let words: Vec<&str> =
            ["new", name].into_iter().chain(self.flags.iter().map(String::as_str)).collect();
        workspace.command(scope, &words)
    }

    pub fn check_name(&self, view: &View, scope: &Scope) -> Result<()> {
        let home = view.workspace.home_for(scope, &self.agents);
        let Some(objection) = view
            .objection(&home, self.name, None)
            .filter(|objection| !(self.force && objection.only_overrides()))
        else {
            return Ok(());
        };
        let instead =
            self.command(view.workspace, scope, &view.free_name(&home, self.name, "skill"));
        let mut diagnostic =
            objection.diagnostic().help(format!("to use an available name, run `{instead}`"));
        diagnostic.helps.extend(objection.only_overrides().then(|| {
            "to use the name anyway, add `--force`; where two skills or commands share a name, \
             one overrides the other"
                .into()
        }));
        Err(Error::refused(diagnostic))
    }

    /// Adds all the skill's files to `plan`, except the SKILL.md at `path`. Returns the text of
    /// SKILL.md, and the paths of the other files.
    fn plan_files(
        &self,
        plan: &mut Plan,
        path: &Path,
        slash_name: &str,
        excerpt: Option<&Excerpt>,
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
                    .or(excerpt.map(|excerpt| ProseLanguage::of_text(&excerpt.body)))
                    .unwrap_or(options.language(name)),
            };
            let skill_md = match excerpt {
                Some(excerpt) => {
                    let description = options.description.clone().or(excerpt.description.clone());
                    excerpt
                        .under(&SkillOptions { description, ..(*options).clone() }.skill_md(name)?)
                }
                None => options.skill_md(name)?,
            };
            let grown = growth.plan(plan, path, &skill_md, &OwnFiles::default())?;
            return Ok((grown.skill_md, grown.files));
        };
        let answers = template.manifest.all_answers(self.settings)?;
        let (skill_md, files) =
            template.fill(paths::parent(path), &options.keys(name), &answers)?;
        let files = files.into_iter().map(|(file, node)| plan.create(&file, node).map(|()| file));
        let skill_md = options.with_invoke(skill_md);
        Ok((skill_md, files.collect::<Result<_>>()?))
    }

    /// Adds the skill to `plan`. The files go in the scope `home`. `scope` is the scope that the
    /// user chose, project or personal. `home` differs from it when the skill goes in a plugin, or
    /// in another agent's skills folder.
    pub fn add_to(
        &self,
        plan: &mut Plan,
        view: &View,
        scope: &Scope,
        home: &Scope,
        excerpt: Option<&Excerpt>,
    ) -> Result<Draft> {
        let (Self { name, agents, .. }, workspace) = (self, view.workspace);
        let (folder, slash_name) = (home.skills().join(name), home.slash_name(name));
        let path = folder.join("SKILL.md");
        let (skill_md, mut files) = self.plan_files(plan, &path, &slash_name, excerpt)?;
        if self.evals {
            files.push(folder.join("evals/triggers.json"));
            plan.create(&folder.join("evals/triggers.json"), Node::text(self.options.evals()))?;
        }
        let skill_md = portable(&skill_md, name, agents).map_err(Error::Refused)?;
        match excerpt {
            // Keep the source's protection: if the source was git-ignored or readable only by its
            // owner, the SKILL.md is too.
            Some(Excerpt { source, mode, .. }) => {
                let mode = (mode | 0o600) & platform::default_mode(false);
                plan.create_from(
                    source,
                    &path,
                    Node::File { bytes: skill_md.clone().into(), mode },
                )?;
            }
            None => plan.create(&path, Node::text(&skill_md))?,
        }
        let mut shared = Shared::default();
        if !crate::agents::is_claude_alone(agents) {
            if let Some(refusal) =
                share::refusal(workspace, scope, &folder, &skill_md, agents).filter(|_| !self.force)
            {
                return Err(Error::refused(
                    refusal
                        .help("to let that agent's model start the skill by itself, add `--force`"),
                ));
            }
            shared = share::reach(plan, workspace, scope, &folder, &skill_md, agents, self.copy)?;
        }
        let mut notes = Vec::from_iter(view.forced_name_warning(home, name));
        notes.extend(self.flags_to_add(excerpt, &slash_name));
        Ok(Draft {
            slash_name,
            prompt_file: skill_md,
            files: [vec![path], files].concat(),
            agents: agents.clone(),
            shared,
            notes,
        })
    }

    /// Notes about flags that the skill's steps seem to need: `--arg` for an undeclared `$name`,
    /// and `--invoke user` for steps with side effects.
    fn flags_to_add(&self, excerpt: Option<&Excerpt>, slash_name: &str) -> Vec<Diagnostic> {
        let mut notes = vec![];
        let undeclared = self.options.undeclared_arguments();
        if !undeclared.is_empty() {
            let used = quoted_list(undeclared.iter().map(|name| format!("${name}")));
            let flags =
                Vec::from_iter(undeclared.iter().map(|name| format!("--arg {name}"))).join(" ");
            let note = Diagnostic::info(format!(
                "the steps use {used}, but the skill declares no such argument"
            ));
            notes.push(note.help(format!("to let the user supply the value, add `{flags}`")));
        }
        let steps =
            excerpt.map_or_else(|| self.options.steps.join("\n"), |excerpt| excerpt.body.clone());
        if let Some(effect) =
            description::side_effect(&steps).filter(|_| self.options.invoke.is_none())
        {
            let note = Diagnostic::info(format!(
                "the skill's steps mention `{effect}`, which suggests side effects, but the \
                 model can start `/{slash_name}` by itself"
            ));
            notes.push(
                note.code("side-effects")
                    .help("to let only the user start the skill, add `--invoke user`"),
            );
        }
        notes
    }
}

pub fn plan(workspace: &Workspace, scope: &Scope, request: &NewRequest) -> Result<NewSkill> {
    let (name, mut request) = (request.name, request.clone());
    let (view, home) = (View::here(workspace, scope), workspace.home_for(scope, &request.agents));
    request.check_name(&view, scope)?;
    let folder = home.skills().join(name);
    let mut plan = Plan::new(workspace.root(&home), format!("new {name}"));
    let site =
        Site::of_prompt(workspace, &home.clone().into(), &folder.join("SKILL.md"), Some(&folder));
    let taken = request
        .from
        .map(|typed| from::take(workspace, &mut plan, typed, &site, &request))
        .transpose()?;
    let moved = taken.as_ref().filter(|taken| taken.has_moved).map(|taken| &taken.excerpt);
    if request.agents.is_empty() {
        let readers =
            moved.map(|excerpt| from::readers_of(workspace, &home, &excerpt.source, name));
        request.agents = readers.unwrap_or(vec![Agent::CLAUDE]);
    }
    let draft = request.add_to(
        &mut plan,
        &view,
        scope,
        &home,
        taken.as_ref().map(|taken| &taken.excerpt),
    )?;
    Ok(NewSkill {
        draft,
        shortened: moved.map(|excerpt| (excerpt.source.clone(), excerpt.prohibitions)),
        level: Level::of(plan.tree(), &folder),
        needs_reload: home.is_for_claude
            && home.kind != ScopeKind::Plugin
            && !workspace.tree.exists(&home.skills()),
        plan: plan.prove_whole(workspace, &format!("create `/{name}`"), Some(request.force))?,
    })
}
