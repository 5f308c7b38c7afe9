//! Decides which skill or command a slash name runs when several have the name. The precedence
//! rules are defined only here.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;

use super::{Entry, Kind, Scope, ScopeKind};
use crate::agents::claude;
use crate::agents::claude::Builtin;
use crate::skill::name;

/// The slash names that one command or skill asks for (its "claim"). If another entry with higher
/// precedence asks for the same name, that name runs the other entry.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The name that comes from the file's path, including a plugin's prefix.
    pub name: String,
    /// Extra names that come from `name:` in the frontmatter. An alias loses to another entry's
    /// path-derived name.
    pub aliases: Vec<String>,
    rank: Rank,
}

/// The precedence of a skill or command when names clash: the smaller rank wins. Fields are
/// compared from top to bottom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A skill with `paths:` is dormant: it stays inactive until a matching file is touched.
    is_dormant: bool,
    is_plugin: bool,
    /// A skill wins over a command, except in a plugin, where the command wins.
    is_weaker_kind: bool,
    scope: ScopeKind,
    nearness: Reverse<usize>,
}

impl Rank {
    /// Whether the skill or command comes from a project in a parent folder of `start`.
    fn is_above(self, start: &Path) -> bool {
        self.scope == ScopeKind::Project && self.nearness.0 < start.components().count()
    }

    /// Whether `self` beats `other` by scope, and then by which project is nearer to the start
    /// folder. This ignores whether each is a skill or a command, as Claude Code does when a name
    /// clashes with an alias.
    fn outranks_scope(self, other: Self) -> bool {
        (self.scope, self.nearness) < (other.scope, other.nearness)
    }
}

impl Claim {
    /// `path_name` is the name that comes from the file's path. `declared` is the `name:` in the
    /// frontmatter.
    pub fn new(scope: &Scope, kind: Kind, path_name: &str, declared: Option<&str>) -> Self {
        let is_plugin = scope.kind == ScopeKind::Plugin;
        let name = scope.slash_name(path_name);
        let mut aliases = match declared.filter(|declared| name::can_be_alias(declared)) {
            Some(declared) if is_plugin => plugin_aliases(scope, kind, path_name, declared),
            Some(declared) if kind == Kind::Skill => vec![declared.to_owned()],
            _ => vec![],
        };
        // Drop the aliases that lose to a built-in command. A built-in's main name wins over any
        // alias. A built-in's alias wins only over a plugin's alias.
        let yields = |alias| {
            claude::builtin(alias)
                .is_some_and(|builtin| is_plugin || !matches!(builtin, Builtin::AliasOf(_)))
        };
        aliases =
            aliases.iter().filter(|alias| **alias != name && !yields(alias)).cloned().collect();
        let rank = Rank {
            is_dormant: false,
            is_plugin,
            is_weaker_kind: (kind == Kind::Command) != is_plugin,
            scope: scope.kind,
            nearness: Reverse(scope.base.components().count()),
        };
        Self { name, aliases, rank }
    }

    /// The slash names and precedence of `entry`, or `None` if Claude Code does not load the entry.
    pub fn of(entry: &Entry) -> Option<Self> {
        let declared = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        let mut claim = Self::new(&entry.scope, entry.kind, &entry.name, declared.as_deref());
        claim.rank.is_dormant = entry.is_dormant();
        (entry.loads() && entry.scope.is_for_claude).then_some(claim)
    }

    /// Like [`Self::of`], but an entry that does not load still gets its path-derived name, without
    /// aliases.
    pub fn of_any(entry: &Entry) -> Self {
        Self::of(entry).unwrap_or_else(|| Self::new(&entry.scope, entry.kind, &entry.name, None))
    }

    /// The alias that the `/` menu and the skill listing show. A plugin's alias without the
    /// plugin's prefix also works, but is never shown. `position` is this claim's index in `names`.
    pub fn shown_alias(&self, scope: &Scope, names: &Names, position: usize) -> Option<&String> {
        self.aliases.first().filter(|alias| {
            alias.starts_with(&scope.slash_name("")) && names.winner(alias) == Some(position)
        })
    }

    pub fn is_in_plugin(&self) -> bool {
        self.rank.is_plugin
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}

/// The aliases that `name:` gives a plugin's entry. In a plugin, `name:` applies to commands as
/// well as skills. A name without a colon also works without the plugin's prefix.
fn plugin_aliases(scope: &Scope, kind: Kind, path_name: &str, declared: &str) -> Vec<String> {
    if declared.starts_with(&scope.slash_name("")) {
        return vec![declared.to_owned()];
    }
    let prefixed = match path_name.rsplit_once(':') {
        Some((namespace, _)) if kind == Kind::Command => format!("{namespace}:{declared}"),
        _ => declared.to_owned(),
    };
    [scope.slash_name(&prefixed)]
        .into_iter()
        .chain((!declared.contains(':')).then(|| declared.to_owned()))
        .collect()
}

impl Entry {
    /// Whether this skill has `paths:`, which keeps the skill out of the `/` menu until a matching
    /// file is touched.
    pub fn is_dormant(&self) -> bool {
        use crate::syntax::yaml::Value;
        let limits = |pattern: &str| !["", "**"].contains(&pattern.trim());
        let is_limited = match self.frontmatter().and_then(|frontmatter| frontmatter.get("paths")) {
            Some(Value::Text(patterns)) => patterns.split(',').any(limits),
            Some(Value::List(patterns)) => patterns.iter().filter_map(Value::as_text).any(limits),
            _ => false,
        };
        is_limited && self.kind == Kind::Skill && self.scope.kind != ScopeKind::Plugin
    }
}

/// Maps each slash name to the indexes of the entries that have that name, winner first.
#[derive(Debug)]
pub struct Names(HashMap<String, Vec<usize>>);

impl Names {
    /// Decides which entry each slash name runs, for Claude Code started in the folder `start`. The
    /// numbers in the result are indexes into `claims`.
    pub fn resolve(claims: &[Option<Claim>], start: &Path) -> Self {
        Self::among(
            claims
                .iter()
                .enumerate()
                .filter_map(|(index, claim)| Some((index, claim.as_ref()?)))
                .collect(),
            start,
        )
    }

    /// Decides which skill or command each slash name runs, for Claude Code started in the folder
    /// `start`. Each pair in `ordered` is the index of one skill or command, and its slash names
    /// and precedence. The result uses those indexes, so the caller can pass just some entries.
    pub fn among(mut ordered: Vec<(usize, &Claim)>, start: &Path) -> Self {
        ordered.sort_by_key(|(index, claim)| (claim.rank, *index));
        // Claude Code drops an entry of a parent project entirely, if any of the entry's names is
        // the `name:` of a skill in a scope with higher precedence.
        let mut declared: HashMap<&String, Rank> = HashMap::default();
        let mut dropped = vec![];
        ordered.retain(|(index, claim)| {
            let is_lost = |name: &&String| {
                declared.get(name).is_some_and(|rank| rank.outranks_scope(claim.rank))
            };
            let lost = claim.names().find(is_lost).filter(|_| claim.rank.is_above(start));
            match lost {
                Some(name) => dropped.push((*index, name)),
                None => claim
                    .aliases
                    .iter()
                    .for_each(|alias| _ = declared.entry(alias).or_insert(claim.rank)),
            }
            lost.is_none()
        });
        let mut claimants: HashMap<String, Vec<usize>> = HashMap::default();
        for same_state in ordered.chunk_by(|(_, a), (_, b)| a.rank.is_dormant == b.rank.is_dormant)
        {
            let real = same_state.iter().map(|(index, claim)| (*index, &claim.name));
            let aliases = same_state
                .iter()
                .flat_map(|(index, claim)| claim.aliases.iter().map(|alias| (*index, alias)));
            real.chain(aliases)
                .for_each(|(index, name)| claimants.entry(name.clone()).or_default().push(index));
        }
        dropped
            .into_iter()
            .for_each(|(index, name)| claimants.entry(name.clone()).or_default().push(index));
        Self(claimants)
    }

    pub fn winner(&self, name: &str) -> Option<usize> {
        self.claimants(name).first().copied()
    }

    pub fn claimants(&self, name: &str) -> &[usize] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[usize])> {
        self.0.iter().map(|(name, claimants)| (name.as_str(), claimants.as_slice()))
    }
}
