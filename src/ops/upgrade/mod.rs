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
mod settings;
mod split;

use std::path::{Path, PathBuf};

pub use fit::Floor;
pub use movable::{Kept, Pin};
pub use offer::{Offer, candidates, offers};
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
    /// That of the added text, if not the skill's own.
    pub language: Option<ProseLanguage>,
    pub examples: Vec<PathBuf>,
    pub runs: Vec<RunExample>,
    pub references: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    pub placement: Placement,
    pub settings: TriggerSettings,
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
    /// One for each target. `None` where its command is held, or it is skipped.
    pub reports: Vec<Option<UpgradeReport>>,
    pub warnings: Vec<Diagnostic>,
}

/// What was upgraded, with the one plan that does it all.
pub enum Upgraded {
    Skill(Box<Proved>),
    Command(Box<Migration>),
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
    pub fn language_for(&self, page: &str) -> ProseLanguage {
        self.language.unwrap_or_else(|| ProseLanguage::of_prompt_file(page))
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
    fn of(page: &str) -> Self {
        let body = &page[Frontmatter::parse(page).body_start..];
        Self { lines: page.lines().count(), tokens: claude::estimated_tokens(body) }
    }
}

/// What to do if one of several skills cannot be upgraded.
#[derive(Clone, Copy, PartialEq)]
pub enum OnRefusal {
    Stop,
    Skip,
}

/// Upgrades all `targets` in one plan. They are in one repository, or all personal.
pub fn plan(
    workspace: &Workspace,
    targets: &[(Entry, UpgradeOptions)],
    on_refusal: OnRefusal,
) -> Result<Upgrade> {
    let (scope, options) = (&*targets[0].0.scope, &targets[0].1);
    let names = a_few(targets.iter().map(|(target, _)| target.known_name()));
    let what =
        if targets.len() == 1 { format!("upgrade `/{names}`") } else { "upgrade them".into() };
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
        // A refusal can come after a part of the change is planned, so a skill that may be skipped is tried on its own first.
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
        // The SKILL.md that a refusal points at was never written.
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

/// `None` for a command that is held.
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

/// Upgrades one skill, and looks after what surrounds it: permission rules, and other agents.
struct Planner<'a> {
    workspace: &'a Workspace<'a>,
    target: &'a Entry,
    /// That of its SKILL.md, which a command gets in the same plan.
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
                "let the model read the skill's `references/`, or keep it in one file",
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
