//! Who wins a slash name. This is the only place that knows the order.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;

use super::{Entry, Kind, Scope, ScopeKind};
use crate::agents::claude;
use crate::agents::claude::Builtin;
use crate::skill::name;

/// The names that one command or skill asks for.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The name that its path gives it.
    pub name: String,
    /// The names that its `name:` gives it, which are weaker than a real name.
    pub aliases: Vec<String>,
    rank: Rank,
}

/// The smaller wins. The fields are in the order in which they count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A skill with `paths` is not there until a matching file is touched.
    is_dormant: bool,
    is_plugin: bool,
    /// A skill beats a command, except in a plugin.
    is_weaker_kind: bool,
    scope: ScopeKind,
    nearness: Reverse<usize>,
}

impl Rank {
    /// Whether it is in a project above the folder `start`.
    fn is_above(self, start: &Path) -> bool {
        self.scope == ScopeKind::Project && self.nearness.0 < start.components().count()
    }

    /// Against an alias, kind does not count.
    fn outranks_scope(self, other: Self) -> bool {
        (self.scope, self.nearness) < (other.scope, other.nearness)
    }
}

impl Claim {
    /// `declared` is the page's `name:`.
    pub fn new(scope: &Scope, kind: Kind, path_name: &str, declared: Option<&str>) -> Self {
        let is_plugin = scope.kind == ScopeKind::Plugin;
        let name = scope.slash_name(path_name);
        let mut aliases = match declared.filter(|declared| name::can_be_alias(declared)) {
            Some(declared) if is_plugin => plugin_aliases(scope, kind, path_name, declared),
            Some(declared) if kind == Kind::Skill => vec![declared.to_owned()],
            _ => vec![],
        };
        // A built-in's own name beats any alias. A built-in's alias beats only a plugin's.
        let yields = |alias| {
            claude::builtin(alias).is_some_and(|it| is_plugin || !matches!(it, Builtin::AliasOf(_)))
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

    /// `None` for an entry that the client does not load.
    pub fn of(entry: &Entry) -> Option<Self> {
        let declared = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        let mut claim = Self::new(&entry.scope, entry.kind, &entry.name, declared.as_deref());
        claim.rank.is_dormant = entry.is_dormant();
        (entry.loads() && entry.scope.is_for_claude).then_some(claim)
    }

    /// Like [`Self::of`], but an entry that does not load still has the name of its path.
    pub fn of_any(entry: &Entry) -> Self {
        Self::of(entry).unwrap_or_else(|| Self::new(&entry.scope, entry.kind, &entry.name, None))
    }

    /// The alias by which menus and the skill listing know it. A plugin's name without its prefix works, and is not shown.
    /// `position` is the claim's in `names`.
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

/// In a plugin `name:` is live in commands too, and a name without a colon also works without the prefix.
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
    /// Whether `paths` keeps it out of the menu until a matching file is touched.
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

/// Every slash name that some claims ask for, with those who ask, strongest first.
#[derive(Debug)]
pub struct Names(HashMap<String, Vec<usize>>);

impl Names {
    /// The names for a client that starts in the folder `start`. The numbers in the result are positions in `claims`.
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

    /// Likewise, for claims that come with their numbers.
    pub fn among(mut ordered: Vec<(usize, &Claim)>, start: &Path) -> Self {
        ordered.sort_by_key(|(index, claim)| (claim.rank, *index));
        // In a project above the start, whatever asks for a name that a stronger scope's skill declares is dropped whole.
        let mut declared: HashMap<&String, Rank> = HashMap::default();
        let mut dropped = vec![];
        ordered.retain(|(index, claim)| {
            let is_lost =
                |name: &&String| declared.get(name).is_some_and(|it| it.outranks_scope(claim.rank));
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
                .flat_map(|(index, claim)| claim.aliases.iter().map(|it| (*index, it)));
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
