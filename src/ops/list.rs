//! What Claude Code would load from here, and who has which name.

use std::path::PathBuf;

use crate::agents::{Agent, Switch, claude};
use crate::base::diagnostic::Diagnostic;
use crate::skill::level::Level;
use crate::view::listing::listed_characters;
use crate::view::names::{Claim, Names};
use crate::view::{Kind, ScopeKind, View, Workspace, switches};

pub struct Row {
    pub agent: Agent,
    /// The slash name that the menu shows.
    pub name: String,
    /// Every slash name that runs it.
    pub answers_to: Vec<String>,
    pub kind: Kind,
    pub scope: ScopeKind,
    pub path: PathBuf,
    /// `None` for a command that is one file.
    pub level: Option<Level>,
    pub user_can_invoke: bool,
    pub model_can_invoke: bool,
    /// `paths` keeps it away until a matching file is touched.
    pub is_dormant: bool,
    /// An estimate of what one use sends.
    pub tokens: usize,
    pub hides: Vec<Rival>,
    pub hidden_by: Vec<Rival>,
    /// Why the agent does not load it.
    pub rejections: Vec<String>,
    /// Characters that it takes in the model's listing.
    pub listed: usize,
}

/// Something else that asks for the same slash name.
pub struct Rival {
    pub name: String,
    /// "personal skill", "built-in command".
    pub what: String,
    pub path: Option<PathBuf>,
}

/// The rows of each of `agents`, and a warning for each file that Claude Code cannot use.
pub fn run(workspace: &Workspace, agents: &[Agent], only_personal: bool) -> (Vec<Row>, Vec<Diagnostic>) {
    let view = agents.contains(&Agent::Claude).then(|| View::of(workspace, &workspace.loaded_scopes()));
    let rows = agents.iter().flat_map(|agent| match &view {
        Some(view) if *agent == Agent::Claude => rows(view),
        _ => rows_of(workspace, *agent),
    });
    let rows = rows.filter(|row| !only_personal || row.scope == ScopeKind::Personal).collect();
    (rows, view.iter().flat_map(View::problems).collect())
}

/// One row for each entry that loads, in order of name, and strongest first.
fn rows(view: &View) -> Vec<Row> {
    let names = view.names();
    let entries = view.entries.iter().enumerate();
    let mut rows: Vec<Row> =
        entries.filter_map(|(index, entry)| Some(row(view, names, index, &Claim::of(entry)?))).collect();
    rows.sort_by_cached_key(|row| (row.name.to_lowercase(), row.answers_to.is_empty(), row.scope));
    rows
}

/// One row for each skill that `agent`, which is not Claude Code, finds in the project and the personal scope.
fn rows_of(workspace: &Workspace, agent: Agent) -> Vec<Row> {
    let (mut rows, mut seen) = (vec![], std::collections::HashSet::new());
    for scope in [&workspace.project, &workspace.personal].into_iter().flatten() {
        let view = View::of(workspace, &workspace.agent_scopes(scope, agent));
        let none = Names::resolve(&[], &scope.base);
        for (index, entry) in view
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| it.kind == Kind::Skill && seen.insert(it.real_path().to_owned()))
        {
            let name = agent.skill_name(&entry.name, entry.frontmatter().and_then(|it| it.text("name")).as_deref());
            let base = row(&view, &none, index, &Claim::new(&entry.scope, Kind::Skill, &name, None));
            let model_can_invoke = match agent.facts().manual_only {
                Switch::Key => base.model_can_invoke,
                Switch::PolicyFile => !switches::has_policy(workspace.tree, entry.folder()),
                Switch::Permission => {
                    !switches::has_permission(workspace.tree, &workspace.opencode_settings(scope), &name)
                }
                Switch::None => true,
            };
            let rejections = crate::check::rejections(workspace, entry, agent);
            let answers_to = rejections.is_empty().then_some(name).into_iter().collect();
            rows.push(Row {
                agent,
                answers_to,
                model_can_invoke,
                user_can_invoke: true,
                is_dormant: false,
                rejections,
                ..base
            });
        }
    }
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    rows
}

fn row(view: &View, names: &Names, index: usize, claim: &Claim) -> Row {
    let entry = &view.entries[index];
    let (mut answers_to, mut hides, mut hidden_by) = (vec![], vec![], vec![]);
    for name in claim.names() {
        let rival = |other: &usize| {
            let other = &view.entries[*other];
            Rival { name: name.clone(), what: other.describe(), path: Some(other.path.clone()) }
        };
        match names.claimants(name).split_first() {
            Some((winner, losers)) if *winner == index => {
                answers_to.push(name.clone());
                let is_rival = |other: &&usize| name.starts_with(&view.entries[**other].scope.slash_name(""));
                hides.extend(losers.iter().filter(is_rival).map(rival));
                hides.extend(claude::builtin(name).map(|it| Rival {
                    name: name.clone(),
                    what: it.kind().into(),
                    path: None,
                }));
            }
            // A plugin's name without its prefix is only a convenience.
            Some((winner, _)) if name.starts_with(&entry.scope.slash_name("")) => hidden_by.push(rival(winner)),
            _ => {}
        }
    }
    let frontmatter = entry.frontmatter();
    let name = claim.aliases.first().filter(|alias| answers_to.contains(alias)).unwrap_or(&claim.name).clone();
    Row {
        agent: Agent::Claude,
        listed: listed_characters(entry, claim, |name| names.winner(name) == Some(index)),
        name,
        answers_to,
        kind: entry.kind,
        scope: entry.scope.kind,
        path: entry.path.clone(),
        level: entry.has_folder.then(|| entry.level(view.workspace.tree)),
        user_can_invoke: frontmatter.is_none_or(|it| it.user_can_invoke()),
        model_can_invoke: frontmatter.is_none_or(|it| it.model_can_invoke()),
        is_dormant: entry.is_dormant(),
        tokens: entry.page.as_ref().map_or(0, |page| claude::estimated_tokens(page.body())),
        hides,
        hidden_by,
        rejections: vec![],
    }
}
