//! What differs when the commands are another agent's: they are rewritten, they stay, and the skills may be shared.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::candidate::{Candidate, Form};
use super::formats::page::Conversion;
use super::formats::{MadeFrom, Prompt, SourceFile, Trigger, page};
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

/// The files of another agent, as entries that claim no name yet.
#[derive(Default)]
pub struct Import {
    /// The scopes of those entries, whose `skills` is where the new skills go.
    pub targets: Vec<Scope>,
    /// The project or the personal scope of each target, by the target's folder.
    origins: HashMap<PathBuf, Origin>,
    /// The repository's projects that are left out, each with how many files it has.
    pub elsewhere: Vec<(Scope, usize)>,
    /// By position in the view.
    prompts: HashMap<usize, Result<Prompt, String>>,
    /// Those that are not to become skills, each with why.
    pub staying: HashMap<usize, &'static str>,
}

struct Origin {
    scope: Scope,
    /// The skills that earlier runs made, by their source.
    earlier: HashMap<String, Vec<(MadeFrom, PathBuf)>>,
    base: PathBuf,
}

impl Import {
    /// Adds the files to `view`.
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
        // An agent reads the folder that it is started in, which need not have a `.claude`.
        let nearest = projects
            .iter()
            .rfind(|it| workspace.start.starts_with(it))
            .filter(|it| it.starts_with(&scope.base));
        let current = nearest.map_or_else(|| scope.clone(), |it| Scope::project(it));
        let others = projects.into_iter().filter(|it| *it != current.base).map(Scope::project);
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
            let SourceFile { path, name, page, prompt } = source;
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
                page,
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

    /// Gives `candidate` its page, and a hold for each thing that would change.
    pub fn convert(
        &self,
        candidate: &mut Candidate,
        inputs: &MigrationInputs,
        options: &MigrateOptions,
        source: &PromptFile,
    ) {
        let (path, agents, origin) =
            (&candidate.entry.path, &options.agents, self.origin(candidate));
        let prompt = match &self.prompts[&candidate.index] {
            Ok(prompt) => prompt,
            Err(cause) => {
                return candidate.hold(
                    candidate
                        .because(HoldKind::Unreadable, cause)
                        .by_hand("fix it, and run the command again"),
                );
            }
        };
        let mark = MadeFrom::of(path, source.text(), &origin.base);
        if let Some(earlier) = origin.earlier.get(&mark.source) {
            candidate.skill.clone_from(&earlier[0].1);
            return self.meet_earlier(candidate, inputs.workspace, agents, earlier, &mark);
        }
        let root = inputs.workspace.root(&self.origin(candidate).scope);
        if root.is_confined && root.forbids(&inputs.workspace.tree.real(path)) {
            let hold = candidate
                .because(HoldKind::LinkedFile, "it is behind a link that leads out of the project");
            candidate.hold(hold.without(Remedy::Keep));
        }
        let (name, page) = (&candidate.name, &candidate.page());
        let written = page::write(
            prompt,
            &Conversion {
                tree: inputs.workspace.tree,
                name,
                agents,
                source: path,
                page,
                mark: &mark,
                project: &origin.base,
            },
        );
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
        // Only the first of a kind is shown, and finding its place reads the source.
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
        let bystanders = inputs
            .workspace
            .readers(&origin.scope, &candidate.skill, agents)
            .into_iter()
            .skip(agents.len());
        let mut unbound =
            bystanders.filter(|agent| agent.facts().manual_only == ManualSetting::None);
        if let Some(agent) = unbound.next().filter(|_| prompt.start == Trigger::Person) {
            let remark = format!(
                "also loads in {agent}, which has no manual-only setting, so its model can start it"
            );
            remarks.push(("no-manual-switch", remark));
        }
        candidate.form = Form::Imported { text, remarks };
    }

    fn meet_earlier(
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
            ("and it has changed since", "to make it anew, delete that skill".to_owned())
        } else if !missing.is_empty() {
            (
                "for other agents",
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
        candidate.hold(
            candidate
                .because(HoldKind::MadeEarlier, format!("`{shown}` was made from it, {cause}"))
                .by_hand(help),
        );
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
            let cause = format!("`{}` has its name", workspace.show(&place));
            candidate.hold(candidate.because(HoldKind::FolderTaken, cause));
        }
        if let Some(builtin) =
            claude::builtin(&candidate.name).filter(|_| agents.contains(&Agent::CLAUDE))
        {
            candidate.hold(
                candidate
                    .because(HoldKind::HidesBuiltIn, format!("as a skill it would hide {builtin}")),
            );
        }
    }

    /// Plans the links and the manual-only switches for the skill of `candidate`.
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
        updated.extend(shared.symlinks.into_iter().map(|place| (place, "a link".into())));
        updated.extend(
            shared.copies.into_iter().map(|place| (place, "a copy".into())).chain(shared.updated),
        );
        let findings = check::notes_for_agents(
            &candidate.entry.scope,
            plan,
            &candidate.page(),
            &options.agents,
        );
        let about_it = |it: Diagnostic| it.code("read-differently").file(candidate.page());
        Ok(findings.into_iter().map(about_it).collect())
    }
}

/// How many of the files of `origin` a run for Claude Code would look at for the first time.
pub fn count_new(workspace: &Workspace, scope: &Scope, view: &View, origin: Agent) -> usize {
    let sources = formats::find(origin, workspace, scope).unwrap_or_default().sources;
    if sources.is_empty() {
        return 0;
    }
    let (commands, earlier, base) =
        (real_commands(view), earlier(view, scope), formats::base(workspace, scope));
    let is_new = |it: &&SourceFile| !earlier.contains_key(&MadeFrom::source_of(&it.path, base));
    let is_users = |source: &&SourceFile| Ownership::of(workspace, &source.path).is_none();
    sources
        .iter()
        .filter(|it| why_it_stays(workspace, it, &commands).is_none())
        .filter(is_new)
        .filter(is_users)
        .count()
}

fn real_commands(view: &View) -> HashSet<PathBuf> {
    view.entries
        .iter()
        .filter(|entry| entry.kind == Kind::Command)
        .map(|it| it.real_path().to_owned())
        .collect()
}

/// One folder of commands often serves several agents, through links.
fn why_it_stays(
    workspace: &Workspace,
    source: &SourceFile,
    commands: &HashSet<PathBuf>,
) -> Option<&'static str> {
    match &source.prompt {
        Ok(Prompt { start: Trigger::Always, .. }) => Some(ALWAYS_ON),
        _ => commands
            .contains(&workspace.tree.real(&source.path))
            .then_some("Claude Code's command too"),
    }
}

/// The real folder of each skill in or beside `scope` that was made from another agent's file, by that file.
fn earlier(view: &View, scope: &Scope) -> HashMap<String, Vec<(MadeFrom, PathBuf)>> {
    let is_beside = |it: &&Entry| {
        it.scope.kind == scope.kind
            && (scope.kind == ScopeKind::Personal || it.scope.base == scope.base)
    };
    let mut earlier: HashMap<_, Vec<_>> = HashMap::default();
    for skill in view.entries.iter().filter(is_beside) {
        if let Some(mark) = skill.page.as_ref().ok().and_then(|page| MadeFrom::found_in(page)) {
            earlier
                .entry(mark.source.clone())
                .or_default()
                .push((mark, view.workspace.tree.real(skill.folder())));
        }
    }
    earlier
}
