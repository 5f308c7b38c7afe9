//! Asking real git what it would commit, and comparing its answers before and after an operation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::world::{FILTERS, World, filter_configuration};
use crate::support::Snapshot;

const LATER_IN_SKILL: &[&str] =
    &["later.md", "data/later.csv", "sub/.env", "later.log", "references/later.local.md"];
const LATER_BESIDE: &[&str] = &[
    ".claude/settings.local.json",
    ".claude/skills/another/SKILL.md",
    ".claude/commands/later.md",
    ".claude/agents/later.md",
    ".agents/skills/another/SKILL.md",
    ".agents/later.md",
    "~/.claude/skills/another/SKILL.md",
];

const IGNORED: &str = "ignored";
const PLAIN: &str = "plain";

/// By file: [`IGNORED`], [`PLAIN`], or the name of its filter.
type States = BTreeMap<String, String>;

/// What git makes of a world.
pub struct Verdict {
    /// By marker. The markers of files that a user might make later start with "later".
    texts: BTreeMap<String, States>,
    pub snapshot: Snapshot,
}

/// A marker is `MARK:name:plain`. A filter puts its own name in place of `plain`.
pub fn marker(name: &str) -> String {
    format!("MARK:{name}:{PLAIN}")
}

fn markers(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = text.split("MARK:").skip(1).filter_map(|rest| rest.split_once(':'));
    parts.map(|(name, rest)| (name, rest.split(|c: char| !c.is_ascii_lowercase()).next().unwrap()))
}

/// Each path is spelt as `Sandbox::path` takes it.
pub fn files(snapshot: &Snapshot) -> impl Iterator<Item = (String, &String)> {
    snapshot.iter().filter_map(|(path, content)| {
        let path = path.to_str()?;
        let in_home = || Some(format!("~/{}", path.strip_prefix("home/")?));
        Some((path.strip_prefix("project/").map(str::to_owned).or_else(in_home)?, content))
    })
}

impl World {
    pub fn judge(&self) -> Verdict {
        let snapshot = self.sandbox.snapshot();
        let mut later = Vec::from_iter(
            LATER_BESIDE.iter().map(|path| (path.to_string(), format!("later {path}"))),
        );
        let mut existing = vec![];
        for (path, content) in files(&snapshot) {
            existing.extend(markers(content).map(|(name, _)| (path.clone(), name.to_owned())));
            if let (Some(folder), Some((name, _))) =
                (path.strip_suffix("SKILL.md"), markers(content).next())
            {
                later.extend(
                    LATER_IN_SKILL
                        .iter()
                        .map(|file| (format!("{folder}{file}"), format!("later {name} {file}"))),
                );
            }
        }
        let states = self.states_with(later.iter().map(|(path, _)| path.as_str()), &snapshot);
        let mut texts: BTreeMap<String, States> = BTreeMap::new();
        for (path, name) in existing.into_iter().chain(later) {
            let state = states.get(&path).map_or(IGNORED, String::as_str).to_owned();
            texts.entry(name).or_default().insert(path, state);
        }
        Verdict { texts, snapshot }
    }

    /// The files that git would commit, once there is a file at each of `paths`.
    fn states_with<'a>(&self, paths: impl Iterator<Item = &'a str>, snapshot: &Snapshot) -> States {
        let made = BTreeSet::from_iter(paths.filter(|path| !self.sandbox.has(path)));
        made.iter().for_each(|path| self.sandbox.write(path, marker("probe")));
        let mut states = States::new();
        for top in ["", self.home_repository.unwrap_or("~/.claude/")]
            .map(String::from)
            .into_iter()
            .chain(self.submodule.iter().map(|top| format!("{top}/")))
        {
            for (path, line) in self.staged_lines_in(&top) {
                // For a file whose edits it overlooks, git stages an older text.
                let current = fs::read_to_string(self.sandbox.path(&format!("{top}{path}")))
                    .unwrap_or_default();
                let staged = markers(&line).filter(|(name, _)| current.contains(&marker(name)));
                states.extend(staged.map(|(_, state)| (format!("{top}{path}"), state.to_owned())));
            }
        }
        let root = self.sandbox.project.parent().unwrap();
        for path in made.iter().map(|path| self.sandbox.path(path)) {
            fs::remove_file(&path).unwrap();
            let is_new =
                |folder: &&Path| !snapshot.contains_key(folder.strip_prefix(root).unwrap());
            path.ancestors()
                .skip(1)
                .take_while(is_new)
                .for_each(|folder| _ = fs::remove_dir(folder));
        }
        states
    }

    /// A personal scope that is in no repository is judged as if it became one, since a file there must keep its protection.
    fn staged_lines_in(&self, top: &str) -> Vec<(String, String)> {
        if top != "~/.claude/" || self.home_repository.is_some() {
            return self.sandbox.staged_lines(top);
        }
        for folder in ["objects", "refs"] {
            fs::create_dir_all(self.sandbox.path("~/.claude/.git").join(folder)).unwrap();
        }
        self.sandbox.write("~/.claude/.git/HEAD", "ref: refs/heads/main\n");
        self.sandbox.write(
            "~/.claude/.git/config",
            FILTERS.map(filter_configuration).concat()
                + "[core]\nexcludesFile = ~/.config/git/ignore\n",
        );
        let lines = self.sandbox.staged_lines(top);
        fs::remove_dir_all(self.sandbox.path("~/.claude/.git")).unwrap();
        lines
    }

    /// The top of the repository that contains `path`.
    fn repository_of(&self, path: &str) -> Option<&str> {
        match path.starts_with("~/") {
            true => self.home_repository.filter(|top| path.starts_with(top)),
            false => self
                .submodule
                .as_deref()
                .filter(|top| path.starts_with(&format!("{top}/")))
                .or(Some("")),
        }
    }

    /// Call once the operation is undone, so that git can say what the old rules make of the new places.
    pub fn compare(&self, before: &Verdict, after: &Verdict) -> Result<(), String> {
        let places = after.texts.values().flat_map(|states| states.keys().map(String::as_str));
        let at_destination = self.states_with(places, &before.snapshot);
        let (nowhere, state_at) =
            (States::new(), |path: &str| at_destination.get(path).map_or(IGNORED, String::as_str));
        for (name, new) in &after.texts {
            let old = before.texts.get(name).unwrap_or(&nowhere);
            for (path, state) in new {
                let source = source_of(path, old, new);
                let has_own_exception =
                    source.is_some_and(|(from, _)| self.has_exception_beside(from));
                let source = source.map(|(from, had)| (self.repository_of(from), had.as_str()));
                let target = self.repository_of(path);
                let movement = Movement {
                    had: source.map(|(_, had)| had),
                    at_destination: state_at(path),
                    has: state,
                    is_later: name.starts_with("later"),
                    is_unmoved: old.contains_key(path),
                    is_within_repository: source.is_none_or(|(repository, _)| repository == target),
                    is_in_repository: target.is_some(),
                    may_stay_committable: !path.contains(".agents/"),
                    is_credentials: path.ends_with(".env"),
                    has_own_exception,
                    is_in_ignored_folder: name.starts_with("later page")
                        && self.is_in_ignored_skill(path, name),
                };
                if let Some(fault) = movement.fault() {
                    return Err(format!(
                        "{fault}: `{name}` was {old:?}, and is {state} in {path}; {movement:?}"
                    ));
                }
            }
        }
        let is_lost =
            |name: &&String| !name.starts_with("later") && !after.texts.contains_key(*name);
        before.texts.keys().find(is_lost).map_or(Ok(()), |name| Err(format!("`{name}` is lost")))
    }

    /// Whether the skill that contains `path` has a `.gitignore` with a `!` rule.
    fn has_exception_beside(&self, path: &str) -> bool {
        let path = self.sandbox.path(path);
        let skill = path.ancestors().find(|folder| folder.join("SKILL.md").exists());
        skill.is_some_and(|folder| {
            fs::read_to_string(folder.join(".gitignore")).is_ok_and(|rules| rules.contains('!'))
        })
    }

    /// Whether git ignores the whole folder of the skill in which a later file would be made.
    fn is_in_ignored_skill(&self, path: &str, name: &str) -> bool {
        let folder =
            self.sandbox.path(path.strip_suffix(name.rsplit(' ').next().unwrap()).unwrap());
        let top = self.sandbox.path(self.repository_of(path).unwrap_or_default());
        let missing = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()));
        fs::create_dir_all(&folder).unwrap();
        let mut git = self.sandbox.program("git");
        git.current_dir(top)
            .args(["check-ignore", "-q", "--no-index"])
            .arg(folder.components().as_path());
        let is_ignored = git.output().unwrap().status.success();
        missing.iter().for_each(|folder| fs::remove_dir(folder).unwrap());
        is_ignored
    }
}

/// The place that the text at `path` came from: that very place, one that it has left, or else the original of a copy.
fn source_of<'a>(path: &str, old: &'a States, new: &States) -> Option<(&'a String, &'a String)> {
    let original = || {
        old.iter().max_by_key(|(from, _)| (!from.contains(".agents/"), from.contains("skills/")))
    };
    old.get_key_value(path)
        // A personal copy counts as ignored only because no repository contains it.
        .or_else(|| {
            let left = old
                .iter()
                .filter(|(from, _)| !new.contains_key(*from) && !from.starts_with("~/.agents/"));
            // If a skill and its copy both moved, each came from its own kind.
            left.min_by_key(|(from, _)| from.contains(".agents/") != path.contains(".agents/"))
        })
        .or_else(original)
}

/// What became of one text, in one place.
#[derive(Debug)]
struct Movement<'a> {
    had: Option<&'a str>,
    at_destination: &'a str,
    has: &'a str,
    is_later: bool,
    is_unmoved: bool,
    is_within_repository: bool,
    is_in_repository: bool,
    /// False for another agent's copy.
    may_stay_committable: bool,
    is_credentials: bool,
    has_own_exception: bool,
    is_in_ignored_folder: bool,
}

impl Movement<'_> {
    fn fault(&self) -> Option<&'static str> {
        let is_kept =
            |protection: &str| protection == PLAIN || self.has == protection || self.has == IGNORED;
        let is_exception =
            self.is_within_repository && self.may_stay_committable && self.had != Some(IGNORED);
        if self.is_unmoved {
            return (self.had != Some(self.has))
                .then_some("a file that stays is treated differently");
        }
        // Outside a repository, only the files that exist keep their protection. Another one may lack a filter's program.
        let loses_later_protection =
            !self.is_in_repository || !self.is_within_repository && self.had != Some(IGNORED);
        if !(self.had.is_none_or(is_kept) || self.is_later && loses_later_protection) {
            return Some("it lost its protection");
        }
        let stays_open = if self.is_later {
            self.is_in_ignored_folder
        } else {
            is_exception && !self.is_credentials
        };
        let is_reincluded = self.at_destination == IGNORED
            && self.is_within_repository
            && (stays_open && self.may_stay_committable
                || self.has_own_exception && self.had == Some(self.has));
        let keeps_own_filter = self.is_later
            && self.had == Some(self.has)
            && self.has != PLAIN
            && self.at_destination != IGNORED;
        if self.is_in_repository
            && !is_kept(self.at_destination)
            && !is_reincluded
            && !keeps_own_filter
        {
            return Some("the destination's rule was cancelled");
        }
        let must_be_committable = !self.is_later && is_exception && !self.is_credentials;
        (must_be_committable && self.has == IGNORED).then_some("git no longer commits it")
    }
}
