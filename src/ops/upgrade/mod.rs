//! Plans growing and restructuring a skill. A command is migrated first, in the same plan.

mod cut;
mod edit;
mod fit;
mod fixed_text;
mod headings;
mod import;
mod movable;
mod offer;
mod run_example;
mod sample;
mod split;

use std::path::{Path, PathBuf};

pub use fit::Floor;
pub use movable::{Kept, Pin};
pub use offer::{Offer, candidates, offers};
pub use run_example::{RunExample, shareable};
pub use split::{MovedSection, Split};

use self::edit::SkillEdit;
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::ops::migrate;
use crate::ops::migrate::{Migration, Outcome};
use crate::ops::new::skeleton::EXAMPLE;
use crate::ops::new::{Placement, ScriptLanguage};
use crate::plan::{Plan, Proved};
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::syntax::frontmatter::Frontmatter;
use crate::view::permissions;
use crate::view::{Entry, Inventory, Kind, Workspace};

#[derive(Clone, Default)]
pub struct UpgradeOptions {
    pub level: Option<Level>,
    pub lang: ScriptLanguage,
    /// That of the added text, if not the skill's own.
    pub language: Option<PageLanguage>,
    pub examples: Vec<PathBuf>,
    pub runs: Vec<RunExample>,
    pub references: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    pub placement: Placement,
    /// Move the long reference sections.
    pub split: bool,
    /// Go on moving text until SKILL.md has no more lines than this.
    pub max_lines: Option<usize>,
    /// Move the sections with these headings.
    pub headings: Vec<String>,
    /// Leave the sections with these headings where they are.
    pub keep: Vec<String>,
    /// The positions of the headings that the user has ticked in a list. Only those sections move.
    pub ticked: Option<Vec<usize>>,
    /// Add those of the six sections that are missing.
    pub sections: bool,
}

pub struct Upgrade {
    pub origin: Upgraded,
    /// `None` where the command is held.
    pub report: Option<UpgradeReport>,
    pub warnings: Vec<Diagnostic>,
}

/// What was upgraded, with the one plan that does it all.
pub enum Upgraded {
    Skill(Proved),
    Command(Migration),
}

pub struct UpgradeReport {
    pub page: PathBuf,
    pub before: Size,
    pub after: Size,
    /// The level that the skill ends at.
    pub level: Level,
    pub level_before: Level,
    pub split: Split,
    /// What is left of a page that is still over `max_lines`.
    pub overflow: Option<Floor>,
    pub sections: Vec<Section>,
    pub copies: Vec<PathBuf>,
    pub skeletons: Vec<PathBuf>,
    /// The skeletons that real material replaces.
    pub removed: Vec<PathBuf>,
    /// The new rules in `allowed-tools`.
    pub rules: Vec<String>,
    /// Whether SKILL.md changes.
    pub is_edited: bool,
    /// Whether the page gains something for its author to fill in.
    pub has_new_todo: bool,
}

/// The size of a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub lines: usize,
    /// An estimate for the body, which is what an invocation sends.
    pub tokens: usize,
}

impl UpgradeOptions {
    /// The language of what is added to `page`.
    pub fn language_for(&self, page: &str) -> PageLanguage {
        self.language.unwrap_or_else(|| PageLanguage::of_page(page))
    }

    pub fn splits(&self) -> bool {
        self.split || !self.headings.is_empty()
    }

    /// Whether the user has named something to put in `references/`.
    pub fn brings_material(&self) -> bool {
        !self.examples.is_empty() || !self.runs.is_empty() || !self.references.is_empty()
    }

    /// The flags that ask for these upgrades, without their files and headings.
    pub fn flags(&self) -> Vec<String> {
        let others = [
            ("--example", !self.examples.is_empty()),
            ("--from-run", !self.runs.is_empty()),
            ("--reference", !self.references.is_empty()),
            ("--script", !self.scripts.is_empty()),
            ("--split", self.split),
            ("--section", !self.headings.is_empty()),
            ("--sections", self.sections),
        ];
        let others = others.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
        self.level.map(|level| format!("--level {level}")).into_iter().chain(others).collect()
    }
}

impl Upgrade {
    pub fn plan(&self) -> &Proved {
        match &self.origin {
            Upgraded::Skill(plan) | Upgraded::Command(Migration { plan, .. }) => plan,
        }
    }
}

impl Size {
    fn of(page: &str) -> Self {
        let body = &page[Frontmatter::parse(page).body_start..];
        Self { lines: page.lines().count(), tokens: claude::estimated_tokens(body) }
    }
}

pub fn plan(workspace: &Workspace, target: &Entry, options: &UpgradeOptions) -> Result<Upgrade> {
    let summary = format!("upgrade {} {}", target.known_name(), options.flags().join(" "));
    let what = format!("upgrade `/{}`", target.known_name());
    let may_move_text = options.splits() || options.level.is_some();
    let project_files = if may_move_text { Inventory::take(workspace, &target.scope).files } else { vec![] };
    let mut warnings = vec![];
    let mut edit = |plan: &mut Plan, path: &Path| {
        let folder = paths::parent(path);
        let obstacle = |file: &Path| permissions::why_unreadable(workspace, target, file);
        let general = obstacle(&paths::join(folder, EXAMPLE));
        let report = SkillEdit {
            path,
            slash_name: &target.known_name(),
            level: target.level(workspace.tree),
            options,
            project_files: &project_files,
            is_shared: target.kind == Kind::Skill && workspace.is_shared(&target.scope, folder),
            can_read_references: general.is_none(),
        }
        .plan(plan)?;
        if let Some(cause) = report.split.moved.iter().find_map(|section| obstacle(&section.file)) {
            let message = format!("the skill cannot be split: {cause} keeps the model from reading the new files");
            return Err(refusal(
                &target.path,
                &message,
                "let the model read the skill's `references/`, or keep it in one file",
            ));
        }
        let adds_references =
            options.brings_material() || report.level_before == Level::One && !report.skeletons.is_empty();
        let warning =
            |cause| Diagnostic::warning(format!("{cause} keeps the model from reading `references/`")).file(path);
        warnings.extend(general.filter(|_| adds_references).map(warning));
        Ok(report)
    };
    if target.kind == Kind::Skill {
        let mut plan = Plan::new(workspace.root(&target.scope), summary);
        let report = Some(edit(&mut plan, &target.path)?);
        return Ok(Upgrade { origin: Upgraded::Skill(plan.prove_whole(workspace, &what, None)?), report, warnings });
    }
    let only_this = migrate::MigrateOptions { names: vec![target.known_name().clone()], ..Default::default() };
    let migration = migrate::plan(workspace, &target.scope, &only_this)?;
    let mut plan = migration.plan.into_plan();
    plan.summary = summary;
    let page = migration.items.iter().find_map(|item| match &item.outcome {
        Outcome::Migrated { skill, .. } | Outcome::AlreadyDone { skill } => Some(skill.join("SKILL.md")),
        Outcome::Held(_) | Outcome::Stays(_) => None,
    });
    // The SKILL.md that a refusal points at was never written.
    let is_unchanged =
        |error: Error| error.note(format!("`/{}` is still a command; nothing was changed", target.known_name()));
    let report = page.map(|page| edit(&mut plan, &page)).transpose().map_err(is_unchanged)?;
    let plan = plan.prove_whole(workspace, &what, None)?;
    Ok(Upgrade { origin: Upgraded::Command(Migration { plan, ..migration }), report, warnings })
}

fn refusal(path: &Path, message: &str, help: &str) -> Error {
    Error::refused(Diagnostic::error(message).file(path).help(help))
}
