//! Plans `skill upgrade`, which raises a skill's level or restructures its SKILL.md. A command is
//! first migrated to a skill, in the same plan.

mod candidates;
mod choose;
mod content;
mod cut;
mod definitions;
mod edit;
mod fences;
mod file_list;
mod file_name;
mod fit;
mod fixed_text;
mod flaws;
mod floor;
mod headings;
mod import;
mod movable;
mod need;
mod offer;
mod pin;
mod pointer;
mod role;
mod run_example;
mod sample;
mod scripts;
mod sets;
mod settings;
mod split;
mod turns;
mod unfit;

use std::path::{Path, PathBuf};

pub use fit::MOST_FILES;
pub use floor::Floor;
pub use movable::Kept;
pub use offer::{Offer, candidates, offers};
pub use pin::Pin;
pub use run_example::{RunExample, shareable};
pub use settings::TriggerSettings;
pub use split::{MovedSection, Split};

use self::edit::SkillEdit;
use crate::agents::claude;
use crate::base::diagnostic::{Diagnostic, Severity, a_few};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::ops::migrate::{Migration, Outcome};
use crate::ops::new::options::Invoke;
use crate::ops::new::skeleton::EXAMPLE;
use crate::ops::new::{Placement, ScriptLanguage};
use crate::ops::{migrate, share};
use crate::plan::Fate;
use crate::plan::{Plan, Proved};
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::syntax::frontmatter::Frontmatter;
use crate::view::permissions;
use crate::view::{Entry, Inventory, Kind, Workspace};

#[derive(Clone, Default)]
pub struct UpgradeOptions {
    pub level: Option<Level>,
    pub lang: ScriptLanguage,
    /// The language of the added text. `None` uses the language of the skill.
    pub language: Option<ProseLanguage>,
    pub examples: Vec<PathBuf>,
    pub runs: Vec<RunExample>,
    pub references: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    pub placement: Placement,
    pub settings: TriggerSettings,
    /// Whether to move long reference sections into `references/`.
    pub split: bool,
    /// Keep moving sections out until SKILL.md has at most this many lines.
    pub max_lines: Option<usize>,
    /// The headings of sections to move into `references/`.
    pub headings: Vec<String>,
    /// The headings of sections that must stay in SKILL.md.
    pub keep: Vec<String>,
    /// The indexes of the headings that the user ticked in the wizard. If set, only those sections
    /// move.
    pub ticked: Option<Vec<usize>>,
    /// Whether to add any missing standard sections, such as Overview and Verification.
    pub sections: bool,
}

pub struct Upgrade {
    pub origin: Upgraded,
    /// One report for each target. `None` if the target was skipped, or is a command that could not
    /// be migrated.
    pub reports: Vec<Option<UpgradeReport>>,
    pub warnings: Vec<Diagnostic>,
}

/// The upgrade's single plan. If any target was a command, the plan is part of a migration.
pub enum Upgraded {
    Skill(Box<Proved>),
    Command(Box<Migration>),
}

pub struct UpgradeReport {
    pub prompt_file: PathBuf,
    pub before: Size,
    pub after: Size,
    /// The skill's level after the upgrade.
    pub level: Level,
    pub level_before: Level,
    pub split: Split,
    /// If SKILL.md is still longer than `max_lines`, the counts of the lines that could not move.
    pub overflow: Option<Floor>,
    pub sections: Vec<Section>,
    pub copies: Vec<PathBuf>,
    pub skeletons: Vec<PathBuf>,
    /// The skeleton (placeholder) files that were removed, because the user's own files replace
    /// them.
    pub removed: Vec<PathBuf>,
    /// The permission rules that were added to `allowed-tools`.
    pub rules: Vec<String>,
    /// Whether SKILL.md changes.
    pub is_edited: bool,
    /// Whether SKILL.md gains a `TODO` for its author to fill in.
    pub has_new_todo: bool,
}

/// The size of a SKILL.md.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub lines: usize,
    /// The estimated tokens in the body, which is the part that an invocation sends to the model.
    pub tokens: usize,
}

impl UpgradeOptions {
    /// The language for text that is added to `skill_md`.
    pub fn language_for(&self, skill_md: &str) -> ProseLanguage {
        self.language.unwrap_or_else(|| ProseLanguage::of_prompt_file(skill_md))
    }

    pub fn splits(&self) -> bool {
        self.chooses_sections() || !self.headings.is_empty()
    }

    /// Whether the upgrade picks sections to move, beyond those that the user named.
    pub fn chooses_sections(&self) -> bool {
        self.split || self.max_lines.is_some()
    }

    /// Whether the user passed any example, past run or reference to put in `references/`.
    pub fn brings_material(&self) -> bool {
        !self.examples.is_empty() || !self.runs.is_empty() || !self.references.is_empty()
    }

    /// The command-line flags for these upgrades, without their file and heading values.
    pub fn flags(&self) -> Vec<String> {
        let others = [
            ("--example", !self.examples.is_empty()),
            ("--from-run", !self.runs.is_empty()),
            ("--reference", !self.references.is_empty()),
            ("--script", !self.scripts.is_empty()),
            ("--split", self.split),
            ("--max-lines", self.max_lines.is_some()),
            ("--section", !self.headings.is_empty()),
            ("--sections", self.sections),
        ];
        let others =
            others.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag.to_owned());
        self.level
            .map(|level| format!("--level {level}"))
            .into_iter()
            .chain(others)
            .chain(self.settings.flags().map(String::from))
            .collect()
    }
}

impl Upgrade {
    pub fn plan(&self) -> &Proved {
        match &self.origin {
            Upgraded::Skill(plan) => plan,
            Upgraded::Command(migration) => &migration.plan,
        }
    }
}

impl Size {
    fn of(skill_md: &str) -> Self {
        let body = &skill_md[Frontmatter::parse(skill_md).body_start..];
        Self { lines: skill_md.lines().count(), tokens: claude::estimated_tokens(body) }
    }
}

/// What to do if one of several skills cannot be upgraded.
#[derive(Clone, Copy, PartialEq)]
pub enum OnRefusal {
    Stop,
    Skip,
}

/// Plans upgrading all `targets` in one plan. The targets must all be in one repository, or all be
/// personal.
pub fn plan(
    workspace: &Workspace,
    targets: &[(Entry, UpgradeOptions)],
    on_refusal: OnRefusal,
) -> Result<Upgrade> {
    let (scope, options) = (&*targets[0].0.scope, &targets[0].1);
    let names = a_few(targets.iter().map(|(target, _)| target.known_name()));
    let what = if targets.len() == 1 {
        format!("upgrade `/{names}`")
    } else {
        "upgrade the skills".into()
    };
    let may_move_text = options.splits() || options.level.is_some();
    let project_files =
        if may_move_text { Inventory::take(workspace, scope).files } else { vec![] };

    let commands = targets.iter().filter(|(target, _)| target.kind == Kind::Command);
    let only_these = migrate::MigrateOptions {
        names: commands.map(|(command, _)| command.known_name()).collect(),
        ..Default::default()
    };
    let mut migration = (!only_these.names.is_empty())
        .then(|| migrate::plan(workspace, scope, &only_these))
        .transpose()?;
    let mut plan = migration.as_ref().map_or_else(
        || Plan::new(workspace.root(scope), ""),
        |migration| Plan::clone(&migration.plan),
    );
    plan.summary = format!("upgrade {names} {}", options.flags().join(" "));

    let (mut reports, mut warnings) = (vec![], vec![]);
    for (target, options) in targets {
        let Some(path) = skill_file(target, migration.as_ref()) else {
            reports.push(None);
            continue;
        };
        let planner =
            Planner { workspace, target, path: &path, options, project_files: &project_files };
        // If skills that cannot be upgraded are to be skipped, try each one on a throwaway plan
        // first. An upgrade can fail midway, which would leave half of that skill's changes in the
        // real plan.
        let trial = (on_refusal == OnRefusal::Skip)
            .then(|| planner.plan(&mut Plan::new(workspace.root(scope), ""), &mut vec![]));
        if let Some(Err(Error::Refused(cause))) = trial {
            let message = format!("skipped `/{}`: {}", target.known_name(), cause.message);
            warnings.push(
                Diagnostic { message, severity: Severity::Warning, ..*cause }.code("skipped"),
            );
            reports.push(None);
            continue;
        }
        // If the target is a command, an error gives the path of the SKILL.md that the migration
        // would have created. That file does not exist, so add a note that the target is still a
        // command.
        let as_command = |error: Error| match target.kind {
            Kind::Command => error.note(format!(
                "`/{}` is still a command; nothing was changed",
                target.known_name()
            )),
            Kind::Skill => error,
        };
        reports.push(Some(planner.plan(&mut plan, &mut warnings).map_err(as_command)?));
    }
    let plan = plan.prove_whole(workspace, &what, None)?;
    let origin = match migration.take() {
        Some(migration) => Upgraded::Command(Box::new(Migration { plan, ..migration })),
        None => Upgraded::Skill(Box::new(plan)),
    };
    Ok(Upgrade { origin, reports, warnings })
}

/// The path of the target's SKILL.md after any migration. `None` for a command that is not
/// migrated.
fn skill_file(target: &Entry, migration: Option<&Migration>) -> Option<PathBuf> {
    if target.kind == Kind::Skill {
        return Some(target.path.clone());
    }
    match &migration?.items.iter().find(|item| item.path == target.path)?.outcome {
        Outcome::Migrated { skill, .. } | Outcome::AlreadyDone { skill } => {
            Some(skill.join("SKILL.md"))
        }
        Outcome::Held(_) | Outcome::Stays(_) | Outcome::Owned(_) => None,
    }
}

/// Upgrades one skill. Also checks that permission rules let the model read the new files, and
/// updates other agents' manual-only settings.
struct Planner<'a> {
    workspace: &'a Workspace<'a>,
    target: &'a Entry,
    /// The path of the skill's SKILL.md. For a command, the migration creates this file in the same
    /// plan.
    path: &'a Path,
    options: &'a UpgradeOptions,
    project_files: &'a [PathBuf],
}

impl Planner<'_> {
    fn plan(&self, plan: &mut Plan, warnings: &mut Vec<Diagnostic>) -> Result<UpgradeReport> {
        let Self { workspace, target, path, options, project_files } = *self;
        let folder = paths::parent(path);
        let obstacle = |file: &Path| permissions::why_unreadable(workspace, target, file);
        let general = obstacle(&paths::join(folder, EXAMPLE));
        let is_shared = target.kind == Kind::Skill && workspace.is_shared(&target.scope, folder);
        let (slash_name, level) = (&target.known_name(), target.level(workspace.tree));
        let edit = SkillEdit {
            path,
            slash_name,
            level,
            options,
            project_files,
            is_shared,
            can_read_references: general.is_none(),
        };
        let report = edit.plan(plan)?;
        if let Some(cause) = report.split.moved.iter().find_map(|section| obstacle(&section.file)) {
            let message = format!(
                "the skill cannot be split: {cause} keeps the model from reading the new files"
            );
            return Err(refusal(
                &target.path,
                &message,
                "let the model read the skill's `references/`, or keep the skill in one file",
            ));
        }
        let adds_references =
            options.brings_material() || level == Level::One && !report.skeletons.is_empty();
        let warning = |cause| {
            Diagnostic::warning(format!("{cause} keeps the model from reading `references/`"))
                .file(path)
        };
        warnings.extend(general.filter(|_| adds_references).map(warning));
        if options.settings.invoke.is_some() {
            plan.intent.expect(Fate::Repaired, [target.path.clone()]);
        }
        if options.settings.invoke == Some(Invoke::User) && is_shared {
            warnings.extend(share::keep_manual(plan, workspace, &target.scope, folder)?);
        }
        Ok(report)
    }
}

fn refusal(path: &Path, message: &str, help: &str) -> Error {
    Error::refused(Diagnostic::error(message).file(path).help(help))
}
