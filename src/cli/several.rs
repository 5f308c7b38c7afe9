//! Which skills a command is about, where it takes several names or `--all`.

use foldhash::HashSet;

use super::session::Session;
use crate::base::diagnostic::{Diagnostic, a_few, count};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::view::configuration::Configuration;
use crate::view::{Entry, Kind, Scope, ScopeKind, View};

/// Every skill of `scope` and of the repository's plugins, but for those that are excluded or that another tool owns.
pub fn all(session: &Session, view: &View, scope: &Scope) -> Result<Vec<Entry>> {
    let workspace = session.workspace;
    let plugins =
        if scope.kind == ScopeKind::Personal { vec![] } else { workspace.plugins_in_repository() };
    let mut skills = Vec::from_iter(
        view.within_reach(scope).into_iter().cloned().chain(View::of(workspace, &plugins).entries),
    );
    let (configuration, root) =
        (Configuration::read(workspace, plugins.iter().chain([scope]))?, workspace.root(scope));
    skills.retain(|skill| {
        skill.kind == Kind::Skill
            && !configuration.excludes(&skill.path)
            && !root.forbids(skill.real_path())
    });
    let (owned, own): (Vec<_>, Vec<_>) =
        distinct(skills).into_iter().partition(|skill| skill.ownership(workspace).is_some());
    if !owned.is_empty() {
        let names = a_few(owned.iter().map(|skill| format!("/{}", skill.known_name())));
        session.shell.status(
            "Skipped",
            format!("{} that another tool writes: {names}", count(owned.len(), "skill")),
        );
    }
    if own.is_empty() && owned.is_empty() {
        return Err(Error::refused(
            Diagnostic::error("there is no skill here")
                .help(program::hint("create one with `skill new`")),
        ));
    }
    Ok(own)
}

/// One entry for each file.
pub fn distinct(mut entries: Vec<Entry>) -> Vec<Entry> {
    let mut seen = HashSet::default();
    entries.retain(|entry| seen.insert(entry.real_path().to_owned()));
    entries
}
