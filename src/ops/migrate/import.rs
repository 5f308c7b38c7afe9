//! The parts of a migration that apply only to `--from`, which imports another agent's commands.
//! The text is converted, the source files are kept, and the new skills may be shared between
//! agents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::candidate::{Candidate, Form};
use super::formats::skill_md::Conversion;
use super::formats::{MadeFrom, Prompt, SourceFile, Trigger, skill_md};
use super::inputs::MigrationInputs;
use super::{MigrateOptions, formats};
use crate::agents::{Agent, ManualSetting, claude};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::check;
use crate::ops::share;
use crate::plan::{Hold, HoldKind, Plan, Remedy};
use crate::skill::PromptFile;
use crate::view::owners::Ownership;
use crate::view::{Entry, Inventory, Kind, Scope, ScopeKind, Stray, View, Workspace};

pub const ALWAYS_ON: &str = "always on";

/// Another agent's files. They are added to the [`View`] as if they were commands, so that the
/// usual migration can handle them, although Claude Code does not load them.
#[derive(Default)]
pub struct Import {
    /// The scopes of the imported entries. The new skills go in each scope's `skills` folder.
    pub targets: Vec<Scope>,
    /// For each scope in `targets`, keyed by its folder, the project or personal scope that its
    /// files are imported from.
    origins: HashMap<PathBuf, Origin>,
    /// The repository's other projects, which are skipped without `--workspace`, each with its
    /// number of files to import.
    pub elsewhere: Vec<(Scope, usize)>,
    /// Each file's parsed prompt or parse error, keyed by the file's index in the view.
    prompts: HashMap<usize, Result<Prompt, String>>,
    /// The files that must not become skills, keyed by index in the view, each with the reason.
    pub staying: HashMap<usize, &'static str>,
}

struct Origin {
    scope: Scope,
    /// The skills that earlier imports made, keyed by the path of their source file.
    earlier: HashMap<String, Vec<(MadeFrom, PathBuf)>>,
    base: PathBuf,
}

impl Import {
    /// Finds the files of the agent `origin`, and adds them to `view` as command entries.
    pub fn read(
        workspace: &Workspace,
        scope: &Scope,
        origin: Agent,
        options: &MigrateOptions,
        inventory: &Inventory,
        view: &mut View,
    ) -> Result<Self> {
        if scope.kind != ScopeKind::Personal && !formats::has_project_files(origin) {
            let diagnostic =
                Diagnostic::error(format!("{origin} keeps prompts only in the home folder"));
            return Err(Error::refused(diagnostic.help("add `--global`")));
        }
        let places = [&inventory.files[..], &inventory.links].concat();
        let mut projects = formats::projects(origin, &places);
        projects.retain(|_| scope.kind != ScopeKind::Personal);
        // Import from the nearest folder, at or above the current one, that has the other agent's
        // files. That may be a subfolder of Claude Code's project, because the other agent does not
        // need a `.claude` folder.
        let nearest = projects
            .iter()
            .rfind(|project| workspace.start.starts_with(project))
            .filter(|project| project.starts_with(&scope.base));
        let current = nearest.map_or_else(|| scope.clone(), |project| Scope::project(project));
        let others =
            projects.into_iter().filter(|project| *project != current.base).map(Scope::project);
        let mut import = Self::default();
        import.add(&current, origin, &options.agents, view)?;
        for other in others {
            match options.workspace {
                true => import.add(&other, origin, &options.agents, view)?,
                false => import
                    .elsewhere
                    .push((other.clone(), count_new(workspace, &other, view, origin))),
            }
        }
        import.elsewhere.retain(|(_, files)| *files > 0);
        Ok(import)
    }

    fn add(
        &mut self,
        scope: &Scope,
        origin: Agent,
        agents: &[Agent],
        view: &mut View,
    ) -> Result<()> {
        let workspace = view.workspace;
        let found = formats::find(origin, workspace, scope)?;
        let base = formats::base(workspace, scope).to_owned();
        let target = Scope {
            command_paths: found.places,
            is_for_claude: false,
            ..workspace.home_for(scope, agents)
        };

        let (earlier, shared) = (earlier(view, scope), Arc::new(target.clone()));
        let commands =
            if agents.contains(&Agent::CLAUDE) { real_commands(view) } else { HashSet::default() };

        for source in found.sources {
            self.staying.extend(
                why_it_stays(workspace, &source, &commands)
                    .map(|reason| (view.entries.len(), reason)),
            );
            let SourceFile { path, name, file, prompt } = source;
            self.prompts.insert(view.entries.len(), prompt);
            let (kind, scope) = (Kind::Command, shared.clone());
            view.entries.push(Entry {
                kind,
                scope,
                name,
                path,
                has_folder: false,
                link: None,
                symlink_target: None,
                same_file_as: None,
                prompt_file: file,
            });
        }
        view.strays.extend(found.strays.into_iter().map(|path| Stray { path, problem: None }));

        self.origins.insert(target.folder.clone(), Origin { scope: scope.clone(), earlier, base });
        self.targets.push(target);
        Ok(())
    }

    fn origin(&self, candidate: &Candidate) -> &Origin {
        &self.origins[&candidate.entry.scope.folder]
    }

    /// Makes the text of the SKILL.md for `candidate`. If the skill would behave differently from
    /// its source file, holds the file (leaves it unmigrated).
    pub fn convert(
        &self,
        candidate: &mut Candidate,
        inputs: &MigrationInputs,
        options: &MigrateOptions,
        source: &PromptFile,
    ) {
        let path = &candidate.entry.path;
        let agents = &options.agents;
        let origin = self.origin(candidate);
        let prompt = match &self.prompts[&candidate.index] {
            Ok(prompt) => prompt,
            Err(cause) => {
                return candidate.hold(
                    candidate
                        .because(HoldKind::Unreadable, cause)
                        .by_hand("fix the file, and migrate again"),
                );
            }
        };
        let mark = MadeFrom::of(path, source.text(), &origin.base);
        if let Some(earlier) = origin.earlier.get(&mark.source) {
            candidate.skill.clone_from(&earlier[0].1);
            return self.compare_with_earlier_import(
                candidate,
                inputs.workspace,
                agents,
                earlier,
                &mark,
            );
        }
        let root = inputs.workspace.root(&self.origin(candidate).scope);
        if root.is_confined && root.forbids(&inputs.workspace.tree.real(path)) {
            let hold = candidate.because(
                HoldKind::LinkedFile,
                "the file is reached through a symlink that points outside the project",
            );
            candidate.hold(hold.without(Remedy::Keep));
        }
        let conversion = Conversion {
            tree: inputs.workspace.tree,
            name: &candidate.name,
            agents,
            source: path,
            skill_md: &candidate.skill_md(),
            mark: &mark,
            project: &origin.base,
        };
        let written = skill_md::write(prompt, &conversion);
        let text = match crate::template::portable::portable(
            &written.text,
            paths::file_name(&candidate.skill),
            agents,
        ) {
            Ok(text) if text.len() as u64 <= limits::PROMPT_BYTES => text,
            Ok(_) => return candidate.hold_too_large(),
            Err(refusal) => {
                return candidate.hold(Hold::new(HoldKind::RefusedByAgent, refusal.file(path)));
            }
        };
        // Report only the first change in behaviour of each kind. Later ones would not be shown,
        // and finding each one's position in the source text is slow.
        let mut kinds = HashSet::default();
        for loss in written.losses.into_iter().filter(|loss| kinds.insert(loss.kind)) {
            let diagnostic = Diagnostic::warning(loss.cause).file(path);
            let diagnostic =
                match source.text().find(&loss.typed).filter(|_| !loss.typed.is_empty()) {
                    Some(at) => diagnostic.at(path, source.text(), at..at + loss.typed.len()),
                    None => diagnostic,
                };
            candidate.hold(Hold::new(loss.kind, diagnostic));
        }
        self.check_readers(candidate, inputs, agents, &text);
        let mut remarks = written.remarks;
        if prompt.start == Trigger::Person {
            remarks.extend(manual_only_remark(inputs.workspace, &origin.scope, candidate, agents));
        }
        candidate.form = Form::Imported { text, remarks };
    }

    fn compare_with_earlier_import(
        &self,
        candidate: &mut Candidate,
        workspace: &Workspace,
        agents: &[Agent],
        earlier: &[(MadeFrom, PathBuf)],
        now: &MadeFrom,
    ) {
        let (shown, folder) =
            (workspace.show(&candidate.skill), paths::file_name(&candidate.skill));
        let missing = agents.iter().filter(|agent| {
            !earlier.iter().any(|(_, skill)| {
                workspace.agent_reaches(&self.origin(candidate).scope, **agent, skill)
            })
        });
        let missing = missing.map(|agent| agent.flag()).collect::<Vec<_>>().join(",");
        let (cause, help) = if earlier.iter().all(|(mark, _)| mark != now) {
            (
                format!(
                    "the skill `{shown}` was made from this file, and the file has changed since"
                ),
                "to import the file again, delete that skill first".to_owned(),
            )
        } else if !missing.is_empty() {
            (
                format!(
                    "the skill `{shown}` was already made from this file, but some of the requested agents cannot load it"
                ),
                format!(
                    "run `{}`",
                    workspace.command(
                        &self.origin(candidate).scope,
                        &["share", folder, "--agent", &missing]
                    )
                ),
            )
        } else {
            return candidate.is_already_done = true;
        };
        candidate.hold(candidate.because(HoldKind::MadeEarlier, cause).by_hand(help));
    }

    fn check_readers(
        &self,
        candidate: &mut Candidate,
        inputs: &MigrationInputs,
        agents: &[Agent],
        text: &str,
    ) {
        let (workspace, entry) = (inputs.workspace, candidate.entry);
        if let Some(refusal) =
            share::refusal(workspace, &self.origin(candidate).scope, &candidate.skill, text, agents)
        {
            candidate.hold(Hold::new(HoldKind::NoManualSetting, refusal.file(&entry.path)));
        }
        let mut places = agents.iter().flat_map(|agent| {
            workspace.places_for(&self.origin(candidate).scope, *agent, &candidate.skill)
        });
        if let Some(place) =
            places.find(|place| *place != candidate.skill && workspace.tree.is_occupied(place))
        {
            let cause = format!("`{}` already has the new skill's name", workspace.show(&place));
            candidate.hold(candidate.because(HoldKind::FolderTaken, cause));
        }
        if let Some(builtin) =
            claude::builtin(&candidate.name).filter(|_| agents.contains(&Agent::CLAUDE))
        {
            candidate.hold(candidate.because(
                HoldKind::HidesBuiltIn,
                format!("the new skill would override {builtin}"),
            ));
        }
    }

    /// Plans the symlinks or copies that let each agent load the skill of `candidate`, and the
    /// settings that keep the skill manual-only.
    pub fn share(
        &self,
        candidate: &Candidate,
        workspace: &Workspace,
        options: &MigrateOptions,
        plan: &mut Plan,
        updated: &mut BTreeMap<PathBuf, EditSummary>,
    ) -> Result<Vec<Diagnostic>> {
        let (Form::Imported { text, .. }, skill) = (&candidate.form, &candidate.skill) else {
            return Ok(vec![]);
        };

        let shared = share::reach(
            plan,
            workspace,
            &self.origin(candidate).scope,
            skill,
            text,
            &options.agents,
            options.copy,
        )?;
        updated.extend(shared.symlinks.into_iter().map(|place| (place, "a symlink".into())));
        updated.extend(
            shared.copies.into_iter().map(|place| (place, "a copy".into())).chain(shared.updated),
        );
        let findings = check::notes_for_agents(
            &candidate.entry.scope,
            plan,
            &candidate.skill_md(),
            &options.agents,
        );
        let about_skill =
            |note: Diagnostic| note.code("read-differently").file(candidate.skill_md());
        Ok(findings.into_iter().map(about_skill).collect())
    }
}

/// Returns a remark if an agent other than `agents` also loads the new skill, and cannot stop its
/// model from triggering the skill.
fn manual_only_remark(
    workspace: &Workspace,
    scope: &Scope,
    candidate: &Candidate,
    agents: &[Agent],
) -> Option<(&'static str, String)> {
    let readers = workspace.readers(scope, &candidate.skill, agents);
    let mut other_readers = readers.into_iter().skip(agents.len());
    let agent = other_readers.find(|agent| agent.facts().manual_only == ManualSetting::None)?;
    let remark = format!(
        "also loads in {agent}, whose model can start the skill by itself, because {agent} has \
         no setting to prevent that"
    );
    Some(("no-manual-switch", remark))
}

/// Counts the files of the agent `origin` that could be imported into Claude Code, and have not
/// been imported yet.
pub fn count_new(workspace: &Workspace, scope: &Scope, view: &View, origin: Agent) -> usize {
    let sources = formats::find(origin, workspace, scope).unwrap_or_default().sources;
    if sources.is_empty() {
        return 0;
    }
    let (commands, earlier, base) =
        (real_commands(view), earlier(view, scope), formats::base(workspace, scope));
    let is_new =
        |source: &&SourceFile| !earlier.contains_key(&MadeFrom::source_of(&source.path, base));
    let is_users = |source: &&SourceFile| Ownership::of(workspace, &source.path).is_none();
    sources
        .iter()
        .filter(|source| why_it_stays(workspace, source, &commands).is_none())
        .filter(is_new)
        .filter(is_users)
        .count()
}

fn real_commands(view: &View) -> HashSet<PathBuf> {
    view.entries
        .iter()
        .filter(|entry| entry.kind == Kind::Command)
        .map(|entry| entry.real_path().to_owned())
        .collect()
}

/// The reason not to import `source`, if there is one. Either the file is an always-on rule, or
/// Claude Code already loads it as one of `commands`, through a symlink.
fn why_it_stays(
    workspace: &Workspace,
    source: &SourceFile,
    commands: &HashSet<PathBuf>,
) -> Option<&'static str> {
    match &source.prompt {
        Ok(Prompt { start: Trigger::Always, .. }) => Some(ALWAYS_ON),
        _ => commands
            .contains(&workspace.tree.real(&source.path))
            .then_some("already a Claude Code command, through a symlink"),
    }
}

/// Finds the skills that earlier imports made in the same project or personal scope as `scope`.
/// Maps each source file's path to the skills made from it, each as its `# Made from` comment and
/// its real folder.
fn earlier(view: &View, scope: &Scope) -> HashMap<String, Vec<(MadeFrom, PathBuf)>> {
    let is_beside = |entry: &&Entry| {
        entry.scope.kind == scope.kind
            && (scope.kind == ScopeKind::Personal || entry.scope.base == scope.base)
    };
    let mut earlier: HashMap<_, Vec<_>> = HashMap::default();
    for skill in view.entries.iter().filter(is_beside) {
        if let Some(mark) =
            skill.prompt_file.as_ref().ok().and_then(|file| MadeFrom::found_in(file))
        {
            earlier
                .entry(mark.source.clone())
                .or_default()
                .push((mark, view.workspace.tree.real(skill.folder())));
        }
    }
    earlier
}
