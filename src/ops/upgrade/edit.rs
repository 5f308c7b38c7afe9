//! Applies all the requested upgrades to one skill, in order, because later upgrades build on
//! earlier ones.

use std::path::{Path, PathBuf};

use super::import::Imports;
use super::split::{self, Surroundings};
use super::{Floor, Size, UpgradeOptions, UpgradeReport, refusal, sample};
use crate::agents::Agent;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::TextFile;
use crate::ops::new::skeleton::{EXAMPLE, STYLE_GUIDE};
use crate::ops::new::{Growth, SkeletonRemover, SkillOptions};
use crate::plan::Plan;
use crate::skill::editor;
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::template::portable;

pub struct SkillEdit<'a> {
    /// The path of SKILL.md.
    pub path: &'a Path,
    pub slash_name: &'a str,
    pub level: Level,
    pub options: &'a UpgradeOptions,
    /// The project's files, which may contain Markdown links to sections of SKILL.md.
    pub project_files: &'a [PathBuf],
    /// Whether other agents load the skill too.
    pub is_shared: bool,
    /// Whether the model may read the files in `references/`.
    pub can_read_references: bool,
}

impl SkillEdit<'_> {
    /// Plans the upgrades. The split moves sections out to `references/`, but later upgrades add
    /// text, which can push SKILL.md back over `--max-lines`. In that case, the split is retried
    /// with a lower line limit.
    pub fn plan(&self, plan: &mut Plan) -> Result<UpgradeReport> {
        let Some(most) = self.options.max_lines else { return self.plan_within(plan, None) };
        let trial = SkillEdit { project_files: &[], ..*self };
        let mut room = most;
        for attempt in 0.. {
            let report = trial.plan_within(&mut plan.clone(), Some(room))?;
            let excess = report.after.lines.saturating_sub(most);
            if excess == 0 {
                break;
            }
            if report.split.is_out_of_reach || room == 0 {
                // No lower limit helps, so let the split judge its gain against the real one.
                room = most;
                break;
            }
            room = room.saturating_sub(excess << attempt);
        }
        self.plan_within(plan, Some(room))
    }

    /// Plans the upgrades, splitting SKILL.md down to `room` lines if given. The split comes first,
    /// so that an error's line numbers match the author's file. The lines that point to new files
    /// are added last, so that they can go in a newly added Process section.
    fn plan_within(&self, plan: &mut Plan, room: Option<usize>) -> Result<UpgradeReport> {
        let Self { path, options, slash_name, .. } = *self;
        let (file, folder) = (read(plan, path)?, paths::parent(path));
        let language = options.language_for(&file.text);
        let mut imports = Imports::read(plan.tree(), folder, options)?;
        let may_move_sample =
            options.level.is_some() && !options.brings_material() && self.can_read_references;
        let has_sample = may_move_sample
            && sample::find(&split::sectioned(plan, path, &file.text, options)?).is_some();
        let SkeletonRemover { skill_md: text, removed, rules, .. } =
            self.remove_skeletons(plan, &file.text, &imports, has_sample)?;
        imports.add_runs(plan.tree(), folder, &options.runs);

        let moves_sample = has_sample
            && (self.level == Level::One || removed.contains(&paths::join(folder, EXAMPLE)));
        let coming = [&imports.own.examples[..], &imports.own.references].concat();
        let surroundings =
            Surroundings { coming: &coming, project_files: self.project_files, room, moves_sample };
        let (skill_md, split) =
            split::plan(plan, path, &TextFile { text, ..file.clone() }, options, &surroundings)?;
        let (skill_md, sections) = if options.sections {
            add_sections(path, &skill_md, language)?
        } else {
            (skill_md, vec![])
        };
        let skill_md = options.settings.apply(path, &skill_md, language)?;
        let copies = imports.plan(plan)?;
        let sample_file = split.moved.iter().find(|section| section.file.ends_with(EXAMPLE));
        imports.own.examples.extend(
            sample_file.filter(|_| options.placement.step.is_some()).map(|_| EXAMPLE.to_owned()),
        );
        let from = if split.moved.is_empty() { self.level } else { self.level.max(Level::Two) };
        let (to, placement) = (options.level.unwrap_or(from), &options.placement);
        let growth = Growth { slash_name, from, to, lang: options.lang, language, placement };
        let mut grown = growth.plan(plan, path, &skill_md, &imports.own)?;
        if self.is_shared && !grown.rules.is_empty() {
            grown.skill_md = portable::with_notes(&grown.skill_md, &Vec::from_iter(Agent::all()))
                .map_err(Error::Refused)?;
        }
        if file.saved_as.encode(&grown.skill_md).len() as u64 > limits::PROMPT_BYTES {
            let message = format!(
                "SKILL.md would be larger than {} bytes, so Claude Code would not load it",
                limits::PROMPT_BYTES
            );
            return Err(refusal(path, &message, "shorten SKILL.md, and run the command again"));
        }
        if grown.skill_md != file.text {
            plan.replace(path, file.node(), file.node_with(&grown.skill_md))?;
        }

        let is_over = options.max_lines.is_some_and(|most| grown.skill_md.lines().count() > most);
        let overflow =
            is_over.then(|| split::sectioned(plan, path, &grown.skill_md, options)).transpose()?;
        Ok(UpgradeReport {
            overflow: overflow.zip(options.max_lines).map(|(skill, most)| Floor::of(&skill, most)),
            prompt_file: path.to_owned(),
            before: Size::of(&file.text),
            after: Size::of(&grown.skill_md),
            level_before: self.level,
            level: Level::of(plan.tree(), folder).max(self.level),
            has_new_todo: grown.skill_md.matches("TODO").count()
                > file.text.matches("TODO").count(),
            split,
            sections,
            copies,
            skeletons: grown.files,
            removed,
            rules: [rules, grown.rules].concat(),
            is_edited: grown.skill_md != file.text,
        })
    }

    /// Removes the unedited skeleton (placeholder) files that the user's own examples, references
    /// or scripts replace.
    fn remove_skeletons<'p>(
        &'p self,
        plan: &'p mut Plan,
        skill_md: &str,
        imports: &Imports,
        has_sample: bool,
    ) -> Result<SkeletonRemover<'p>> {
        let (own, folder) = (&imports.own, paths::parent(self.path));
        let has_example = has_sample || !own.examples.is_empty() || !self.options.runs.is_empty();
        let has_style_guide =
            own.references.iter().any(|file| file.to_lowercase().contains("style"));
        let mut remover = SkeletonRemover {
            plan,
            path: self.path,
            slash_name: self.slash_name,
            skill_md: skill_md.into(),
            removed: vec![],
            rules: vec![],
        };
        for (file, is_replaced) in [(EXAMPLE, has_example), (STYLE_GUIDE, has_style_guide)] {
            if is_replaced && !imports.points_at(folder, file) {
                remover.remove(file)?;
            }
        }
        if let Some((script, interpreter)) =
            own.scripts.iter().find(|(script, _)| !imports.points_at(folder, script))
        {
            remover.replace_script(script, interpreter)?;
        }
        // With `--step` or `--when`, new lines that point to these files are written later, so
        // remove the old ones.
        let scripts = own.scripts.iter().map(|(script, _)| script);
        for file in own
            .examples
            .iter()
            .chain(&own.references)
            .chain(scripts)
            .filter(|_| self.options.placement.is_given())
        {
            remover.remove_pointers(file);
        }
        Ok(remover)
    }
}

/// Adds the standard sections that `source` lacks, with the same text as in a new skill.
fn add_sections(
    path: &Path,
    source: &str,
    language: ProseLanguage,
) -> Result<(String, Vec<Section>)> {
    editor::add_sections(
        path,
        source,
        &SkillOptions { language: Some(language), ..SkillOptions::default() }.skill_md("")?,
    )
}

/// Reads the SKILL.md at `path`, including any changes already in `plan`.
fn read(plan: &Plan, path: &Path) -> Result<TextFile> {
    if plan.tree().is_symlink(path) {
        let message = "cannot upgrade the skill: SKILL.md is a symlink, and new files would be created beside the symlink instead of beside the real file";
        return Err(refusal(
            path,
            message,
            "replace the symlink with a copy, or symlink the skill's whole folder",
        ));
    }
    match plan.tree().text(path, limits::PROMPT_BYTES).map_err(|cause| cause.refusal(path))? {
        file if file.saved_as.is_utf16() => Err(refusal(
            path,
            "SKILL.md is UTF-16, which Claude Code cannot read",
            "save SKILL.md as UTF-8, and run the command again",
        )),
        file => Ok(file),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::files::{Node, Root, Tree};
    use crate::syntax::frontmatter::Frontmatter;

    /// Adds the missing sections to `source`, and returns only the headings and the author's own
    /// lines. The tests write the author's lines in lower case.
    fn skeleton(source: &str) -> String {
        let (skill_md, _) = add_sections(Path::new(""), source, ProseLanguage::default()).unwrap();
        assert_eq!(
            add_sections(Path::new(""), &skill_md, ProseLanguage::default()).unwrap(),
            (skill_md.clone(), vec![])
        );
        let is_shown = |line: &&str| {
            line.starts_with('#') || !line.is_empty() && line.to_lowercase() == **line
        };
        let lines = skill_md[Frontmatter::parse(&skill_md).body_start..].lines().filter(is_shown);
        lines.filter(|line| !line.starts_with('|')).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn sections_go_in_order_around_what_is_there() {
        let last = "## Common Rationalizations|## Red Flags|## Verification";
        for (source, expected) in [
            ("", "## Overview|## When to Use|## Process|LAST"),
            ("# t\n\nintro\n\n1. a\n", "# t|## Overview|intro|## When to Use|## Process|1. a|LAST"),
            (
                "## purpose\n## triggers\n## notes\n",
                "## purpose|## triggers|## Process|## notes|LAST",
            ),
            ("first\n\n1. a", "first|## Overview|## When to Use|## Process|1. a|LAST"),
            ("---\ndescription: d\n---\ngo\n", "## Overview|## When to Use|## Process|go|LAST"),
            (
                "## context\nc\n## steps\ns\n",
                "## context|c|## Overview|## When to Use|## steps|s|LAST",
            ),
            (
                "# t\n## step 1\n## step 2",
                "# t|## Overview|## When to Use|## step 1|## step 2|LAST",
            ),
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
            "```", "```sh", "<!--", "> q", "text\r", "[a]: https://a.test", "[a] [^n]", "[^n]: [a]", "$0", "NEVER x", "- Do not:", "### Rules", "<b>", "</b>",
        ][..]), 0..14), max_lines in prop::option::of(1..60usize)) {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Tree::DISK.real(scratch.path());
            let (path, source) = (folder.join("SKILL.md"), lines.join("\n").replace("ROWS", &"row\n".repeat(51)));
            let mut plan = Plan::new(Root { journal: folder.join("journal"), folder, is_confined: true, personal: vec![], personal_journal: None, reaches_personal: false, tree: Tree::DISK }, "");
            plan.create(&path, Node::text(&source)).unwrap();
            let options = UpgradeOptions { split: true, max_lines, sections: add_sections(&path, &source, ProseLanguage::default()).is_ok(), ..UpgradeOptions::default() };
            let [first, second] = [(); 2].map(|()| {
                let edit = SkillEdit { path: &path, slash_name: "a", level: Level::One, options: &options, project_files: &[], is_shared: false, can_read_references: true };
                edit.plan(&mut plan).unwrap();
                plan.changes.keys().filter_map(|path| Some(read(&plan, path).ok()?.text)).collect::<Vec<_>>().join("\n")
            });
            let count = |text: &str, line: &str| text.lines().filter(|other| other.trim_end() == line.trim_end()).count();
            prop_assert!(source.lines().all(|line| line.is_empty() || count(&first, line) >= count(&source, line)), "{first:?}");
            prop_assert!(first == second || max_lines.is_some() && options.sections, "{first:?} {second:?}");
        }
    }
}
