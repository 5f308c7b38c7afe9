//! Plans growing and restructuring a skill. A command is migrated first, in the same plan.

mod fit;
mod import;
mod movable;
mod offer;

mod split;

use std::path::{Path, PathBuf};

pub use fit::Floor;
pub use movable::{Kept, Pin};
pub use offer::{Offer, candidates, offers};
pub use split::{MovedSection, Split};

use self::import::Imports;
use self::movable::SectionedPage;
use self::split::Surroundings;
use crate::agents::{Agent, claude};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::TextFile;
use crate::ops::migrate;
use crate::ops::migrate::{Migration, Outcome};
use crate::ops::new::{Growth, ScriptLanguage, SkillOptions};
use crate::plan::{Plan, Proved};
use crate::skill::editor;
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::syntax::frontmatter::Frontmatter;
use crate::view::{Entry, Inventory, Kind, Workspace};

#[derive(Default)]
pub struct UpgradeOptions {
    pub level: Option<Level>,
    pub lang: ScriptLanguage,
    /// That of the added text, if not the page's own.
    pub language: Option<PageLanguage>,
    pub examples: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    /// Move the long reference sections.
    pub split: bool,
    /// Go on moving text until the page has no more lines than this.
    pub max_lines: Option<usize>,
    /// Move the sections with these headings.
    pub headings: Vec<String>,
    /// Add those of the six sections that are missing.
    pub sections: bool,
}

pub struct Upgrade {
    pub origin: Upgraded,
    /// `None` where the command is held.
    pub report: Option<UpgradeReport>,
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
    pub samples: Vec<PathBuf>,
    /// The new rules in `allowed-tools`.
    pub rules: Vec<String>,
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
    fn language_for(&self, page: &str) -> PageLanguage {
        self.language.unwrap_or_else(|| PageLanguage::of_page(page))
    }

    /// The flags that ask for these upgrades, without their files and headings.
    pub fn flags(&self) -> Vec<String> {
        let others = [
            ("--example", !self.examples.is_empty()),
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
    let splits = options.split || !options.headings.is_empty();
    let files = if splits { Inventory::take(workspace, &target.scope).files } else { vec![] };
    if target.kind == Kind::Skill {
        let mut plan = Plan::new(workspace.root(&target.scope), summary);
        let folder = paths::parent(&target.path);
        let is_shared = workspace.is_shared(&target.scope, folder);
        let report = edit_skill(&mut plan, &target.path, target.level(workspace.tree), options, &files, is_shared)?;
        return Ok(Upgrade {
            origin: Upgraded::Skill(plan.prove_whole(workspace, &what, None)?),
            report: Some(report),
        });
    }
    let only_this = migrate::MigrateOptions { names: vec![target.known_name().clone()], ..Default::default() };
    let migration = migrate::plan(workspace, &target.scope, &only_this)?;
    let mut plan = migration.plan.into_plan();
    plan.summary = summary;
    let page = migration.items.iter().find_map(|item| match &item.outcome {
        Outcome::Migrated { skill, .. } | Outcome::AlreadyDone { skill } => Some(skill.join("SKILL.md")),
        Outcome::Held(_) | Outcome::Stays(_) => None,
    });
    let report =
        page.map(|page| edit_skill(&mut plan, &page, target.level(workspace.tree), options, &files, false)).transpose();
    // The page that a refusal points at was never written.
    let report = report
        .map_err(|error| error.note(format!("`/{}` is still a command; nothing was changed", target.known_name())))?;
    let plan = plan.prove_whole(workspace, &what, None)?;
    Ok(Upgrade { origin: Upgraded::Command(Migration { plan, ..migration }), report })
}

/// What is added after the split takes lines too, so a page that ends up too long is split again with less room.
fn edit_skill(
    plan: &mut Plan,
    path: &Path,
    from: Level,
    options: &UpgradeOptions,
    project_files: &[PathBuf],
    is_shared: bool,
) -> Result<UpgradeReport> {
    let mut room = options.max_lines;
    if let Some(most) = options.max_lines {
        let lines = |room| edit_once(&mut plan.clone(), path, from, options, (&[], Some(room)), is_shared);
        let mut tried = most;
        for attempt in 1.. {
            let excess = lines(tried)?.after.lines.saturating_sub(most);
            if excess == 0 || tried == 0 {
                break;
            }
            tried = tried.saturating_sub(excess << (attempt - 1));
        }
        room = Some(tried);
    }
    edit_once(plan, path, from, options, (project_files, room), is_shared)
}

/// Splits first, so that a refusal points at the author's own lines, and adds pointers last, so that they find a Process.
fn edit_once(
    plan: &mut Plan,
    path: &Path,
    from: Level,
    options: &UpgradeOptions,
    (project_files, room): (&[PathBuf], Option<usize>),
    is_shared: bool,
) -> Result<UpgradeReport> {
    let file = read(plan, path)?;
    let language = options.language_for(&file.text);
    let imports = Imports::read(plan.tree(), paths::parent(path), options)?;
    let (page, split) =
        split::plan(plan, path, &file, options, &Surroundings { coming: &imports.own.examples, project_files, room })?;
    let (page, sections) = if options.sections { add_sections(path, &page, language)? } else { (page, vec![]) };
    let copies = imports.plan(plan)?;
    let growth = Growth { from, to: options.level.unwrap_or(from), lang: options.lang, language };
    let mut grown = growth.plan(plan, path, &page, &imports.own)?;
    if is_shared && !grown.rules.is_empty() {
        grown.page = crate::template::portable::with_notes(&grown.page, &Agent::ALL).map_err(Error::Refused)?;
    }
    if file.saved_as.encode(&grown.page).len() as u64 > limits::PAGE_BYTES {
        let message = format!("SKILL.md would be larger than {} bytes, and not load", limits::PAGE_BYTES);
        return Err(refusal(path, &message, "shorten it, and run this again"));
    }
    if grown.page != file.text {
        plan.replace(path, file.node(), file.node_with(&grown.page))?;
    }

    let is_over = options.max_lines.is_some_and(|most| grown.page.lines().count() > most);
    Ok(UpgradeReport {
        overflow: is_over.then(|| Floor::of(&SectionedPage::parse(plan.root.tree, &grown.page, &plan.root.folder))),
        page: path.to_owned(),
        before: Size::of(&file.text),
        after: Size::of(&grown.page),
        level_before: from,
        level: Level::of(plan.tree(), paths::parent(path)).max(from),
        has_new_todo: grown.page.matches("TODO").count() > file.text.matches("TODO").count(),
        split,
        sections,
        copies,
        samples: grown.files,
        rules: grown.rules,
    })
}

/// The added sections have the wording of a new skill.
fn add_sections(path: &Path, source: &str, language: PageLanguage) -> Result<(String, Vec<Section>)> {
    editor::add_sections(path, source, &SkillOptions { language: Some(language), ..SkillOptions::default() }.page("")?)
}

/// The page at `path`, as `plan` leaves it.
fn read(plan: &Plan, path: &Path) -> Result<TextFile> {
    if plan.tree().is_link(path) {
        let message = "SKILL.md is a link, and the new files would not be beside the page that it leads to";
        return Err(refusal(path, message, "replace the link with a copy, or link the skill's whole folder"));
    }
    match plan.tree().text(path, limits::PAGE_BYTES).map_err(|cause| cause.refusal(path))? {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::files::{Node, Root, Tree};

    /// The headings, and the author's own lines, which are in lower case.
    fn skeleton(source: &str) -> String {
        let (page, _) = add_sections(Path::new(""), source, PageLanguage::default()).unwrap();
        assert_eq!(add_sections(Path::new(""), &page, PageLanguage::default()).unwrap(), (page.clone(), vec![]));
        let is_shown = |line: &&str| line.starts_with('#') || !line.is_empty() && line.to_lowercase() == **line;
        let lines = page[Frontmatter::parse(&page).body_start..].lines().filter(is_shown);
        lines.filter(|line| !line.starts_with('|')).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn sections_go_in_order_around_what_is_there() {
        let last = "## Common Rationalizations|## Red Flags|## Verification";
        for (source, expected) in [
            ("", "## Overview|## When to Use|## Process|LAST"),
            ("# t\n\nintro\n\n1. a\n", "# t|## Overview|intro|## When to Use|## Process|1. a|LAST"),
            ("## purpose\n## triggers\n## notes\n", "## purpose|## triggers|## Process|## notes|LAST"),
            ("first\n\n1. a", "first|## Overview|## When to Use|## Process|1. a|LAST"),
            ("---\ndescription: d\n---\ngo\n", "## Overview|## When to Use|## Process|go|LAST"),
            ("## context\nc\n## steps\ns\n", "## context|c|## Overview|## When to Use|## steps|s|LAST"),
            ("# t\n## step 1\n## step 2", "# t|## Overview|## When to Use|## step 1|## step 2|LAST"),
            (
                "# t\n### 概述\n### 步骤\n### 红线\n### notes\n",
                "# t|### 概述|### When to Use|### 步骤|### Common Rationalizations|### 红线|### Verification|### notes",
            ),
        ] {
            assert_eq!(skeleton(source), expected.replace("LAST", last), "{source}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 256, failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_line_is_lost_and_a_second_run_changes_nothing(lines in prop::collection::vec(prop::sample::select(&[
            "", "---", "# 标题", "## Reference", "### Examples", "## Notes", "## Steps", "### 验证", "ROWS", "ROWS", "1. 一",
            "```", "```sh", "<!--", "> q", "text\r", "[a]: https://a.test", "[a] [^n]", "[^n]: [a]", "$0", "<b>", "</b>",
        ][..]), 0..14), max_lines in prop::option::of(1..60usize)) {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Tree::DISK.real(scratch.path());
            let (path, source) = (folder.join("SKILL.md"), lines.join("\n").replace("ROWS", &"row\n".repeat(51)));
            let mut plan = Plan::new(Root { journal: folder.join("journal"), folder, is_confined: true, personal: vec![], personal_journal: None, reaches_personal: false, tree: Tree::DISK }, "");
            plan.create(&path, Node::text(&source)).unwrap();
            let options = UpgradeOptions { split: true, max_lines, sections: add_sections(&path, &source, PageLanguage::default()).is_ok(), ..UpgradeOptions::default() };
            let [first, second] = [(); 2].map(|()| {
                edit_skill(&mut plan, &path, Level::One, &options, &[], false).unwrap();
                plan.changes.keys().filter_map(|it| Some(read(&plan, it).ok()?.text)).collect::<Vec<_>>().join("\n")
            });
            let count = |text: &str, line: &str| text.lines().filter(|it| it.trim_end() == line.trim_end()).count();
            prop_assert!(source.lines().all(|it| it.is_empty() || count(&first, it) >= count(&source, it)), "{first:?}");
            prop_assert!(first == second || max_lines.is_some() && options.sections, "{first:?} {second:?}");
        }
    }
}
