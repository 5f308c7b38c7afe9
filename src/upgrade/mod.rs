//! Plans taking a skill to a higher level. A command is migrated first, in the same plan.

mod target;

use std::path::{Path, PathBuf};

pub use target::{Target, Targets};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits;
use crate::migrate::{self, Fate, Migration};
use crate::model::level::Level;
use crate::plan::{Node, Plan};
use crate::scaffold::{Growth, Language};
use crate::workspace::Workspace;
use crate::workspace::file::TextFile;

pub struct Options {
    pub level: Level,
    pub language: Language,
}

pub struct Upgrade {
    pub origin: Origin,
    /// `None` where the skill is already at the level, or its command is held.
    pub added: Option<Added>,
}

/// What was upgraded, with the one plan that does it all.
pub enum Origin {
    Skill(Plan),
    Command(Migration),
}

pub struct Added {
    pub page: PathBuf,
    /// Lines that the page gains.
    pub lines: usize,
    pub files: Vec<PathBuf>,
    /// The new rule in `allowed-tools`.
    pub rule: Option<String>,
}

impl Upgrade {
    pub fn plan(&self) -> &Plan {
        match &self.origin {
            Origin::Skill(plan) | Origin::Command(Migration { plan, .. }) => plan,
        }
    }
}

pub fn plan(workspace: &Workspace, target: &Target, options: &Options) -> Result<Upgrade> {
    let summary = format!("upgrade {} --level {}", target.name, options.level);
    let growth = Growth { from: target.level, to: options.level, language: options.language };
    if !target.is_command {
        let mut plan = Plan::new(workspace.root(&target.scope), summary);
        let added = grow(&mut plan, &target.path, growth)?;
        return Ok(Upgrade { origin: Origin::Skill(plan), added });
    }
    let only_this = migrate::Options { names: vec![target.name.clone()], ..Default::default() };
    let mut migration = migrate::plan(workspace, &target.scope, &only_this)?;
    migration.plan.summary = summary;
    let page = migration.items.iter().find_map(|item| match &item.fate {
        Fate::Migrated { skill, .. } | Fate::AlreadyDone { skill } => Some(skill.join("SKILL.md")),
        Fate::Held(_) | Fate::Stays(_) => None,
    });
    let added = page.map(|page| grow(&mut migration.plan, &page, growth)).transpose();
    // The page that a refusal points at was never written.
    let added =
        added.map_err(|error| error.note(format!("`/{}` is still a command; nothing was changed", target.name)))?;
    Ok(Upgrade { origin: Origin::Command(migration), added: added.flatten() })
}

fn grow(plan: &mut Plan, path: &Path, growth: Growth) -> Result<Option<Added>> {
    if growth.from >= growth.to {
        return Ok(None);
    }
    let file = read(plan, path)?;
    let grown = growth.plan(plan, path, &file.text)?;
    if file.saved_as.encode(&grown.page).len() as u64 > limits::PAGE_BYTES {
        let message = format!("SKILL.md would be larger than {} bytes, and not load", limits::PAGE_BYTES);
        return Err(refusal(path, &message, "shorten it, and run this again"));
    }
    plan.replace(path, file.node(), file.node_with(&grown.page))?;
    let lines = grown.page.lines().count() - file.text.lines().count();
    Ok(Some(Added { page: path.to_owned(), lines, files: grown.files, rule: grown.rule }))
}

/// The page at `path`, as `plan` leaves it.
fn read(plan: &Plan, path: &Path) -> Result<TextFile> {
    let file = match plan.planned(path) {
        Some(Node::File { bytes, mode }) => TextFile::decode(bytes, *mode),
        None if !path.is_symlink() => TextFile::read(path, limits::PAGE_BYTES),
        _ => {
            let message = "SKILL.md is a link, and the new files would not be beside the page that it leads to";
            return Err(refusal(path, message, "replace the link with a copy, or link the skill's whole folder"));
        }
    };
    match file.map_err(|cause| cause.refusal(path))? {
        file if file.saved_as.is_utf16() => Err(refusal(
            path,
            "SKILL.md is UTF-16, which Claude Code cannot read",
            "save it as UTF-8, and run this again",
        )),
        file => Ok(file),
    }
}

fn refusal(path: &Path, message: &str, help: &str) -> Error {
    Error::refused(Diagnostic::error(message).file(path).help(help))
}
