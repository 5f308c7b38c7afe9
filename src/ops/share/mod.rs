//! Plans `skill share`, which lets several agents load one skill. The skill keeps one real folder,
//! and other agents get symlinks or copies. A manual-only skill also gets each agent's own
//! manual-only setting.

pub mod manual_only;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::agents;
use crate::agents::{Agent, ManualSetting};
use crate::base::diagnostic::{Diagnostic, a_few};
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::Node;
use crate::plan::{Plan, Proved};
use crate::syntax::body;
use crate::syntax::body::PlaceholderKind;
use crate::syntax::frontmatter::Frontmatter;
use crate::template::portable::portable;
use crate::view::copies::{self, CopyState};
use crate::view::{Entry, Scope, ScopeKind, Workspace};

/// The changes that [`reach`] added to the plan.
#[derive(Clone, Debug, Default)]
pub struct Shared {
    pub symlinks: Vec<PathBuf>,
    /// The copies of the skill that are created or updated, and existing identical folders that are
    /// tracked as copies from now on.
    pub copies: Vec<PathBuf>,
    /// The files that are edited or created, each with a short summary of the change.
    pub updated: BTreeMap<PathBuf, EditSummary>,
}

impl FromIterator<Self> for Shared {
    fn from_iter<Parts: IntoIterator<Item = Self>>(parts: Parts) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.symlinks.extend(part.symlinks);
            all.updated.extend(part.updated);
            all.copies.extend(part.copies);
        }
        all
    }
}

/// Returns an error if the skill is manual-only, but sharing would let an agent with no manual-only
/// setting load the skill. `skill_md` is the text of the SKILL.md in `folder`.
pub fn refusal(
    workspace: &Workspace,
    scope: &Scope,
    folder: &Path,
    skill_md: &str,
    agents: &[Agent],
) -> Option<Diagnostic> {
    // Do not refuse because of an agent that would load the skill even without sharing, such as one
    // that reads `.claude/skills` directly.
    let reads_it_anyway = |agent: &Agent| match workspace.tree.exists(folder) {
        true => workspace.agent_reaches(scope, *agent, folder),
        false => {
            folder.starts_with(&scope.folder)
                && workspace.agent_scopes(scope, *agent).contains(scope)
        }
    };
    let is_new = |agent: &Agent| agents.contains(agent) || !reads_it_anyway(agent);
    let readers = workspace.readers(scope, folder, agents);
    let agent = readers
        .into_iter()
        .find(|agent| agent.facts().manual_only == ManualSetting::None && is_new(agent))?;
    let diagnostic = Diagnostic::error(format!(
        "the skill has `disable-model-invocation: true`, but {agent} has no such setting, so its \
         model could start the skill"
    ))
    .code("no-manual-switch");
    let why = (!agents.contains(&agent)).then(|| {
        format!(
            "{agent} is in use here and reads the folder that the skill is shared in, so {agent} \
             would load the skill too"
        )
    });
    (!Frontmatter::parse(skill_md).model_can_invoke())
        .then(|| why.into_iter().fold(diagnostic, Diagnostic::note))
}

/// Plans everything that `agents` need to load the skill in `folder`: symlinks, copies and
/// manual-only settings. The skill may be on disk or only in the plan. `skill_md` is the text of
/// its SKILL.md.
pub fn reach(
    plan: &mut Plan,
    workspace: &Workspace,
    scope: &Scope,
    folder: &Path,
    skill_md: &str,
    agents: &[Agent],
    copy: bool,
) -> Result<Shared> {
    let (folder, mut shared) = (&workspace.tree.real(folder), Shared::default());
    let frontmatter = Frontmatter::parse(skill_md);
    for agent in workspace
        .readers(scope, folder, agents)
        .into_iter()
        .filter(|_| !frontmatter.model_can_invoke())
    {
        let name = frontmatter.text("name").unwrap_or_else(|| paths::file_name(folder).to_owned());
        let edited_file = match agent.facts().manual_only {
            ManualSetting::PolicyFile => manual_only::set_policy(plan, folder)?,
            ManualSetting::Permission => manual_only::set_permission(
                plan,
                &workspace.agent_settings(scope, agent).unwrap_or_default(),
                &name,
            )?,
            ManualSetting::Triggers => manual_only::set_user_trigger(plan, folder)?,
            ManualSetting::Key | ManualSetting::None => None,
        };
        shared
            .updated
            .extend(edited_file.map(|path| (path, format!("manual only in {agent}").into())));
    }

    let copies = existing_copies(workspace, scope, folder, agents)?;
    let has_copy = |agent: &Agent| {
        workspace.places_for(scope, *agent, folder).iter().any(|place| copies.contains(place))
    };
    let lacking = Vec::from_iter(agents.iter().copied().filter(|agent| !has_copy(agent)));
    for place in &copies {
        let changes = plan.changes.within(place).count();
        plan.sync_copy(workspace, folder, place)?;
        shared.copies.extend((plan.changes.within(place).count() > changes).then(|| place.clone()));
    }
    for place in workspace.missing_places(scope, folder, &lacking) {
        let skips_symlink = |agent: &Agent| {
            !agent.facts().follows_symlinks
                && workspace.places_for(scope, *agent, folder).contains(&place)
        };
        let is_copy = copy || lacking.iter().any(skips_symlink);
        if is_copy && workspace.tree.is_symlink(&place) && workspace.tree.real(&place) == *folder {
            plan.remove(&place, plan.current(&place)?)?;
        } else if workspace.tree.is_occupied(&place) {
            let diagnostic =
                Diagnostic::error("a different file or folder already has the skill's name, and will not be overwritten")
                    .file(place);
            return Err(Error::refused(
                diagnostic.help("rename the skill, or rename or remove what is at this path"),
            ));
        }
        if is_copy {
            plan.sync_copy(workspace, folder, &place)?;
            shared.copies.push(place);
        } else {
            let symlink = Node::Symlink(paths::relative(folder, paths::parent(&place)));
            plan.create_mirror(&folder.join("SKILL.md"), &place, symlink)?;
            shared.symlinks.push(place);
        }
    }
    Ok(shared)
}

/// Finds the copies of the skill in `folder` that should be kept in sync: copies that `skill share`
/// made and nobody has edited, and identical copies that were made by hand in a folder that
/// `agents` read.
fn existing_copies(
    workspace: &Workspace,
    scope: &Scope,
    folder: &Path,
    agents: &[Agent],
) -> Result<BTreeSet<PathBuf>> {
    let (tree, root, mut found) = (workspace.tree, workspace.root(scope), BTreeSet::new());
    let places =
        Vec::from_iter(agents.iter().flat_map(|agent| workspace.places_for(scope, *agent, folder)));
    for copy in workspace.copies_of(scope, folder) {
        let is_wanted = places.contains(&copy.folder);
        if copy.is_unedited(workspace) {
            found.insert(copy.folder);
        } else if is_wanted && copy.state(workspace) == CopyState::SourceIgnored {
            let diagnostic = Diagnostic::error(
                "cannot update this copy of the skill: the original is git-ignored but the copy \
                 is not, so git could commit private text",
            );
            return Err(Error::refused(
                diagnostic.file(copy.folder).help("have git ignore the copy too, or delete it"),
            ));
        } else if is_wanted {
            let diagnostic = Diagnostic::error(
                "this copy of the skill was edited, so it will not be overwritten",
            )
            .file(copy.folder);
            let help = format!(
                "move the copy's edits to `{}`, delete the copy, and run the command again",
                workspace.show(folder)
            );
            return Err(Error::refused(diagnostic.help(help)));
        }
    }
    let is_identical = |place: &PathBuf| {
        let is_other_skill =
            place != folder && !tree.is_symlink(place) && tree.is_file(&place.join("SKILL.md"));
        is_other_skill && !root.forbids(place) && {
            let local = copies::local_files(workspace, [folder, place]);
            copies::contents(tree, place, &local) == copies::contents(tree, folder, &local)
        }
    };
    found.extend(places.into_iter().filter(is_identical));
    Ok(found)
}

/// Returns an error if Claude Code would misread a `$1` in a skill written for other agents. There
/// `$1` is plain text or the first argument, but in Claude Code it is the second argument.
fn misread_by_claude(path: &Path, skill_md: &str) -> Option<Diagnostic> {
    let found = body::placeholders(skill_md, Frontmatter::parse(skill_md).body_start, &[]);
    if found.iter().any(|placeholder| placeholder.kind == PlaceholderKind::Short(0)) {
        return None;
    }
    let span = found
        .into_iter()
        .find(|placeholder| matches!(placeholder.kind, PlaceholderKind::Short(_)))?
        .span;
    let message = format!(
        "Claude Code would replace `{}` with an argument; it counts from 0, so `$1` is the \
         second argument",
        &skill_md[span.clone()]
    );
    let diagnostic = Diagnostic::error(message).at(path, skill_md, span);
    Some(diagnostic.help(
        "write `$ARGUMENTS` for the arguments, or put a `\\` before the `$` for plain text; to \
         share the skill anyway, add `--force`",
    ))
}

/// Sets the manual-only setting of each other agent that loads the skill in `folder`. Returns a
/// warning for each agent that has no such setting.
pub fn keep_manual(
    plan: &mut Plan,
    workspace: &Workspace,
    scope: &Scope,
    folder: &Path,
) -> Result<Vec<Diagnostic>> {
    let (real, mut agents) = (workspace.tree.real(folder), workspace.agents_in_use(scope));
    agents.extend(Some(Agent::CODEX).filter(|codex| !agents.contains(codex)));
    agents.retain(|agent| workspace.agent_reaches(scope, *agent, &real));
    let skill_md = plan
        .tree()
        .text(&real.join("SKILL.md"), limits::PROMPT_BYTES)
        .map_err(|cause| cause.refusal(&real))?;
    reach(plan, workspace, scope, &real, &skill_md.text, &agents, false)?;
    let lacking = agents.iter().filter(|agent| agent.facts().manual_only == ManualSetting::None);
    Ok(lacking
        .map(|agent| {
            Diagnostic::warning(format!(
                "{agent} has no setting like `disable-model-invocation`, so its model can start \
                 the skill by itself"
            ))
            .file(folder)
        })
        .collect())
}

/// The options of `skill share`.
pub struct ShareRequest<'a> {
    pub agents: &'a [Agent],
    pub copy: bool,
    pub force: bool,
}

/// Plans sharing all the skills in `targets`, in a single plan.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    targets: &[Entry],
    request: &ShareRequest,
) -> Result<(Proved, Shared)> {
    let names = a_few(
        targets
            .iter()
            .map(|target| paths::file_name(&workspace.tree.real(target.folder())).to_owned()),
    );
    let (mut plan, mut all) = (Plan::new(workspace.root(scope), format!("share {names}")), vec![]);
    for target in targets {
        let add_skill_name = |error: Error| {
            if targets.len() > 1 {
                error.note(format!(
                    "this error is about `/{}`; nothing was changed",
                    target.known_name()
                ))
            } else {
                error
            }
        };
        all.push(add_skill(&mut plan, workspace, scope, target, request).map_err(add_skill_name)?);
    }
    Ok((
        plan.prove_whole(workspace, "share the skill", Some(request.force))?,
        all.into_iter().collect(),
    ))
}

fn add_skill(
    plan: &mut Plan,
    workspace: &Workspace,
    scope: &Scope,
    target: &Entry,
    request: &ShareRequest,
) -> Result<Shared> {
    let ShareRequest { agents, copy, force } = *request;
    check_location(workspace, scope, target, request)?;
    let folder = workspace.tree.real(target.folder());
    let path = folder.join("SKILL.md");
    if workspace.tree.is_symlink(&path) {
        let diagnostic = Diagnostic::error(
            "cannot share the skill: its SKILL.md is a symlink; Codex does not load such a file, \
             and this tool does not edit one",
        )
        .file(path);
        return Err(Error::refused(
            diagnostic.help("replace the symlink with the file that it points to"),
        ));
    }
    let file =
        workspace.tree.text(&path, limits::PROMPT_BYTES).map_err(|cause| cause.refusal(&path))?;
    let is_claudes = workspace.agent_reaches(scope, Agent::CLAUDE, &folder);
    let readers: Vec<Agent> =
        agents.iter().copied().chain(is_claudes.then_some(Agent::CLAUDE)).collect();
    let is_new_to_claude = agents.contains(&Agent::CLAUDE) && !is_claudes;
    if is_new_to_claude
        && !force
        && let Some(refusal) = misread_by_claude(&path, &file.text)
    {
        return Err(Error::refused(refusal));
    }
    let skill_md = portable(&file.text, paths::file_name(&folder), &readers)
        .map_err(|refusal| Error::refused(refusal.file(&path)))?;
    if let Some(refusal) = refusal(workspace, scope, &folder, &skill_md, agents).filter(|_| !force)
    {
        return Err(Error::refused(
            refusal
                .file(&path)
                .help("to let that agent's model start the skill by itself, add `--force`"),
        ));
    }
    let after = if agents::is_claude_alone(agents) {
        file.node()
    } else {
        Node::File { bytes: skill_md.clone().into(), mode: file.mode }
    };
    let is_edited = after != file.node();
    if is_edited {
        target.check_owned(workspace, force)?;
        plan.replace(&path, file.node(), after)?;
    }
    let mut shared = reach(plan, workspace, scope, &folder, &skill_md, agents, copy)?;
    shared.updated.extend(is_edited.then(|| (path, "adapted for other agents".into())));
    Ok(shared)
}

/// Refuses a skill that belongs to a parent project, or that would need a symlink to outside the
/// repository.
fn check_location(
    workspace: &Workspace,
    scope: &Scope,
    target: &Entry,
    request: &ShareRequest,
) -> Result<()> {
    let ShareRequest { agents, copy, .. } = *request;
    if target.scope.kind == ScopeKind::Project && target.scope.base != scope.base {
        let help =
            format!("run the command with `-C {}`", workspace.shell_word(&target.scope.base));
        return Err(Error::refused(
            Diagnostic::error(format!(
                "`/{}` belongs to a project in a parent folder",
                target.known_name()
            ))
            .help(help),
        ));
    }
    let folder = workspace.tree.real(target.folder());
    let root = workspace.root(scope);
    if root.is_confined
        && !folder.starts_with(&root.folder)
        && !copy
        && agents.iter().any(|agent| agent.facts().follows_symlinks)
        && !workspace.missing_places(scope, &folder, agents).is_empty()
    {
        let diagnostic = Diagnostic::error(
            "the skill is outside the repository, so a symlink to it would be broken for everyone else",
        );
        return Err(Error::refused(
            diagnostic
                .file(&folder)
                .help("to put a copy in the repository, add `--copy`")
                .help("to share a personal skill among your own agents, add `--global`"),
        ));
    }
    Ok(())
}
