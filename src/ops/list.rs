//! Gathers the data for `skill list`: the skills and commands that an agent loads in the current
//! folder, and which one runs when several have the same slash name.

use std::path::PathBuf;

use crate::agents::{Agent, ManualSetting, claude};
use crate::base::diagnostic::Diagnostic;
use crate::base::parallel;
use crate::skill::level::Level;
use crate::view::invocation::Invocation;
use crate::view::listing::Listing;
use crate::view::names::{Claim, Names};
use crate::view::settings::Settings;
use crate::view::{Kind, ScopeKind, View, Workspace, switches};

pub struct Row {
    pub agent: Agent,
    /// The slash name that Claude Code's `/` menu shows.
    pub name: String,
    /// Every slash name that runs this skill or command.
    pub answers_to: Vec<String>,
    pub kind: Kind,
    pub scope: ScopeKind,
    pub path: PathBuf,
    /// The skill's level: 1 is SKILL.md alone, 2 adds `references/`, and 3 adds `scripts/`. `None`
    /// for a command that is a single file with no folder.
    pub level: Option<Level>,
    pub user_can_invoke: bool,
    pub model_can_invoke: bool,
    /// Whether the skill's `paths:` key keeps the skill inactive until a matching file is touched.
    pub is_dormant: bool,
    /// The estimated number of tokens that one invocation sends to the model.
    pub tokens: usize,
    pub hides: Vec<Rival>,
    pub hidden_by: Vec<Rival>,
    /// The reasons why the agent refuses to load the skill. Empty if the skill loads.
    pub rejections: Vec<String>,
    /// Whether the skill listing gives the model this skill's description.
    pub is_described: bool,
    /// Whether the description is dropped from the skill listing because the listing is full.
    pub is_dropped: bool,
}

impl Row {
    /// Merges `other` into this row. Both rows describe the same file, which Claude Code loads
    /// twice, for example from the project and from a plugin.
    fn absorb(&mut self, other: Self) {
        if !other.answers_to.is_empty() {
            self.user_can_invoke |= other.user_can_invoke;
            self.model_can_invoke |= other.model_can_invoke;
        }
        self.is_described |= other.is_described;
        self.is_dropped |= other.is_dropped;
        self.answers_to.extend(other.answers_to);
        self.hides.extend(other.hides);
        self.hidden_by.extend(other.hidden_by);
    }
}

/// Another skill, command or built-in that has the same slash name.
pub struct Rival {
    pub name: String,
    /// The kind of rival in words, such as "personal skill" or "built-in command".
    pub what: String,
    pub path: Option<PathBuf>,
}

pub struct Roster {
    pub rows: Vec<Row>,
    /// Claude Code's skill listing. `None` if Claude Code is not among the requested agents.
    pub listing: Option<Listing>,
    /// Warnings about files that Claude Code cannot use, and about descriptions that are dropped
    /// from the skill listing.
    pub warnings: Vec<Diagnostic>,
}

/// Lists the skills and commands that each of `agents` loads. `model` overrides the model in Claude
/// Code's settings.
pub fn run(
    workspace: &Workspace,
    agents: &[Agent],
    only_personal: bool,
    model: Option<&str>,
) -> Roster {
    let mut roster = Roster { rows: vec![], listing: None, warnings: vec![] };
    for agent in agents {
        if *agent != Agent::CLAUDE {
            roster.rows.extend(rows_of(workspace, *agent));
            continue;
        }
        let (view, settings) = (View::loaded(workspace), workspace.settings_from(&workspace.start));
        let listing = Listing::of(&view, &settings, model);
        roster.rows.extend(rows(&view, &settings, &listing));
        roster.warnings.extend(view.problems().into_iter().chain(listing.warning(&view)));
        roster.listing = Some(listing);
    }
    roster.rows.retain(|row| !only_personal || row.scope == ScopeKind::Personal);
    roster
}

/// Builds one row for each file that Claude Code loads, sorted by name. Among rows with the same
/// name, the one that Claude Code runs comes first.
fn rows(view: &View, settings: &[Settings], listing: &Listing) -> Vec<Row> {
    let (mut rows, mut by_file) = (Vec::<Row>::new(), foldhash::HashMap::default());
    let names = view.names();
    let loaded = parallel::flat_map(view.entries.iter().enumerate(), |(index, entry)| {
        let claim = view.claim(index)?;
        let line = listing.line(index);
        let (is_described, is_dropped) = (
            line.is_some_and(|line| line.is_described()),
            line.is_some_and(|line| line.is_dropped),
        );
        Some((entry, Row { is_described, is_dropped, ..row(view, names, index, claim, settings) }))
    });
    for (entry, row) in loaded {
        // Rows with the same path are merged below. Commands written inline in a plugin manifest
        // all have the manifest's path, so add their names to the key to keep them separate.
        let inline_name = (!entry.scope.layout.inline_commands.is_empty()
            && entry.path.extension().is_some_and(|extension| extension == "json"))
        .then_some(&entry.name);
        let position =
            *by_file.entry((entry.real_path().as_os_str(), inline_name)).or_insert(rows.len());
        match rows.get_mut(position) {
            Some(first) => first.absorb(row),
            None => rows.push(row),
        }
    }
    rows.sort_by_cached_key(|row| (row.name.to_lowercase(), row.answers_to.is_empty(), row.scope));
    rows
}

/// Builds one row for each project or personal skill that `agent` finds. `agent` is any agent
/// except Claude Code.
fn rows_of(workspace: &Workspace, agent: Agent) -> Vec<Row> {
    let (mut rows, mut seen) = (vec![], foldhash::HashSet::default());
    for scope in [&workspace.project, &workspace.personal].into_iter().flatten() {
        let view = View::of(workspace, &workspace.agent_scopes_in_depth(scope, agent));
        let no_names = Names::resolve(&[], &scope.base);
        for (index, entry) in view.entries.iter().enumerate().filter(|(_, entry)| {
            entry.kind == Kind::Skill && seen.insert(entry.real_path().to_owned())
        }) {
            let name = agent.skill_name(
                &entry.name,
                entry.frontmatter().and_then(|frontmatter| frontmatter.text("name")).as_deref(),
            );
            let base = row(
                &view,
                &no_names,
                index,
                &Claim::new(&entry.scope, Kind::Skill, &name, None),
                &[],
            );
            let model_can_invoke = match agent.facts().manual_only {
                ManualSetting::Key => base.model_can_invoke,
                ManualSetting::PolicyFile => !switches::has_policy(workspace.tree, entry.folder()),
                ManualSetting::Permission => !switches::has_permission(
                    workspace.tree,
                    &workspace.agent_settings(scope, agent).unwrap_or_default(),
                    &name,
                ),
                ManualSetting::Triggers => !entry
                    .prompt_file
                    .as_ref()
                    .is_ok_and(|file| switches::has_user_trigger(file.text())),
                ManualSetting::None => true,
            };
            let rejections = crate::check::rejections(workspace, entry, agent);
            let answers_to = rejections.is_empty().then_some(name).into_iter().collect();
            rows.push(Row {
                agent,
                is_described: model_can_invoke && rejections.is_empty(),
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

pub(super) fn row(
    view: &View,
    names: &Names,
    index: usize,
    claim: &Claim,
    settings: &[Settings],
) -> Row {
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
                let is_rival =
                    |other: &&usize| name.starts_with(&view.entries[**other].scope.slash_name(""));
                hides.extend(losers.iter().filter(is_rival).map(rival));
                hides.extend(claude::builtin(name).map(|builtin| Rival {
                    name: name.clone(),
                    what: builtin.kind().into(),
                    path: None,
                }));
            }
            // A plugin's skill counts as overridden only if `/plugin:name` runs something else. If
            // just the short `/name` does, the skill can still be run by its full name.
            Some((winner, _)) if name.starts_with(&entry.scope.slash_name("")) => {
                hidden_by.push(rival(winner))
            }
            _ => {}
        }
    }
    let invocation = Invocation::of(entry, claim, settings);
    let name = claim.shown_alias(&entry.scope, names, index).unwrap_or(&claim.name).clone();
    Row {
        agent: Agent::CLAUDE,
        is_described: false,
        is_dropped: false,
        name,
        answers_to,
        kind: entry.kind,
        scope: entry.scope.kind,
        path: entry.path.clone(),
        level: entry.has_folder.then(|| {
            let children = view.workspace.children(entry.folder()).unwrap_or_default();
            Level::among(view.workspace.tree, entry.folder(), children.iter().map(|(path, _)| path))
        }),
        user_can_invoke: invocation.by_user,
        model_can_invoke: invocation.by_model,
        is_dormant: entry.is_dormant(),
        tokens: entry.prompt_file.as_ref().map_or(0, |file| claude::estimated_tokens(file.body())),
        hides,
        hidden_by,
        rejections: vec![],
    }
}
