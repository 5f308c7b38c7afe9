//! Selects the skills for commands that accept several names or `--all`.

use foldhash::HashSet;

use super::session::Session;
use crate::base::diagnostic::{Diagnostic, a_few, count};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::view::configuration::Configuration;
use crate::view::copies::SkillCopy;
use crate::view::{Entry, Kind, Scope, ScopeKind, View};

/// Returns the skills that `--all` selects: every skill in `scope` and in the repository's plugins.
/// Skips skills that the configuration excludes, and skills that another tool manages.
pub fn all(session: &Session, view: &View, scope: &Scope) -> Result<Vec<Entry>> {
    let workspace = session.workspace;
    let plugins =
        if scope.kind == ScopeKind::Personal { vec![] } else { workspace.plugins_in_repository() };
    let mut skills = Vec::from_iter(
        view.within_reach(scope).into_iter().cloned().chain(View::of(workspace, &plugins).entries),
    );
    let configuration = Configuration::read(workspace, plugins.iter().chain([scope]))?;
    let root = workspace.root(scope);
    skills.retain(|skill| {
        skill.kind == Kind::Skill
            && !configuration.excludes(&skill.path)
            && !root.forbids(skill.real_path())
            && SkillCopy::at(workspace.tree, skill.folder()).is_none()
    });
    let (managed, editable): (Vec<_>, Vec<_>) =
        distinct(skills).into_iter().partition(|skill| skill.ownership(workspace).is_some());
    if !managed.is_empty() {
        let names = a_few(managed.iter().map(|skill| format!("/{}", skill.known_name())));
        session.shell.status(
            "Skipped",
            format!("{} that another tool manages: {names}", count(managed.len(), "skill")),
        );
    }
    if editable.is_empty() && managed.is_empty() {
        return Err(Error::refused(
            Diagnostic::error("there is no skill here")
                .help(program::hint("create one with `skill new`")),
        ));
    }
    Ok(editable)
}

/// Removes duplicates: entries whose paths lead to the same file once symlinks are resolved.
pub fn distinct(mut entries: Vec<Entry>) -> Vec<Entry> {
    let mut seen = HashSet::default();
    entries.retain(|entry| seen.insert(entry.real_path().to_owned()));
    entries
}
