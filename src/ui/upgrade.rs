//! The output of `skill upgrade`, and the rows of its menus.

use std::path::PathBuf;

use dialoguer::console::{Alignment, pad_str, truncate_str};

use super::{Shell, Tense};
use crate::agents::standard::ADVISED_LINES;
use crate::base::diagnostic::{Diagnostic, count};
use crate::ops::new::skeleton::EXAMPLE;
use crate::ops::upgrade::{
    MOST_FILES, Offer, Pin, Split, UpgradeOptions, UpgradeReport, shareable,
};
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::view::runs::Run;
use crate::view::{Entry, Workspace};

/// Describes an available upgrade. The text fits in 80 columns, even after a checkbox or a flag.
pub fn label(offer: &Offer) -> String {
    match offer {
        Offer::Split { sections, lines } => {
            format!("move {} ({lines} lines) to references/", count(*sections, "long section"))
        }
        Offer::Fit { lines } => format!("shorten SKILL.md from {lines} to {ADVISED_LINES} lines"),
        Offer::Sections(missing) if missing.len() <= 2 => format!("add {}", titles(missing)),
        Offer::Sections(missing) => format!("add the {} missing standard sections", missing.len()),
        Offer::Level(Level::Three) => "go to level 3: add a script and permission to run it".into(),
        Offer::Level(_) => "go to level 2: add an example".into(),
    }
}

/// Returns the usage error for when no flag says which upgrade to make, and the user cannot be
/// asked. The error lists the flags of the available upgrades.
pub fn no_action(target: &Entry, offers: &[Offer]) -> Diagnostic {
    let error = Diagnostic::error(format!("say how to upgrade `/{}`", target.known_name()));
    let error = offers.iter().fold(error, |error, offer| {
        let mut options = UpgradeOptions::default();
        offer.accept(&mut options);
        let flag = options
            .max_lines
            .map_or_else(|| options.flags().concat(), |most| format!("--max-lines {most}"));
        error.help(format!("`{flag}` to {}", label(offer)))
    });
    error.help("`--list-runs`, `--example FILE`, `--reference FILE` or `--script FILE` to use your own material")
}

pub fn show_changes(shell: &Shell, report: &UpgradeReport, tense: Tense) {
    let UpgradeReport { split, before, after, .. } = report;
    let moves = split.moved.iter().map(|section| {
        format!(
            "{}\"{}\" ({}) -> {}",
            if section.is_part { "a part of " } else { "" },
            section.title,
            count(section.lines, "line"),
            shell.show(&section.file)
        )
    });
    shell.statuses(tense.verb("Moved", "Move"), moves);
    let kept = split
        .kept
        .iter()
        .map(|section| format!("\"{}\" ({} lines): {}", section.title, section.lines, section.pin));
    shell.statuses(tense.verb("Kept", "Keep"), kept);
    if !report.sections.is_empty() {
        shell.status(tense.verb("Added", "Add"), titles(&report.sections));
    }
    let is_rewritten = |file: &&PathBuf| {
        report.copies.contains(file) || split.moved.iter().any(|section| section.file == **file)
    };
    let removed = report.removed.iter().filter(|file| !is_rewritten(file));
    shell.statuses(
        tense.verb("Removed", "Remove"),
        removed
            .map(|file| format!("{}, a placeholder file that was never edited", shell.show(file))),
    );
    shell.statuses(
        tense.verb("Created", "Create"),
        report.copies.iter().chain(&report.skeletons).map(|file| shell.show(file)),
    );
    let relinked = split
        .relinked
        .iter()
        .map(|(file, links)| format!("{} ({})", shell.show(file), count(*links, "link")));
    shell.statuses(tense.verb("Updated", "Update"), relinked);
    if !split.moved.is_empty() {
        shell.status(
            tense.verb("Updated", "Update"),
            format!(
                "{} ({} -> {} lines)",
                shell.show(&report.prompt_file),
                before.lines,
                after.lines
            ),
        );
        shell.status("Estimated", tokens(report));
    } else if after.lines > before.lines {
        let lines = count(after.lines - before.lines, "new line");
        shell.status(
            tense.verb("Updated", "Update"),
            format!("{} ({lines})", shell.show(&report.prompt_file)),
        );
    } else if report.is_edited {
        shell.status(tense.verb("Updated", "Update"), shell.show(&report.prompt_file));
    }
    shell.statuses(tense.verb("Allowed", "Allow"), report.rules.iter().cloned());
}

/// If SKILL.md is still longer than `--max-lines`, explains which lines could not be moved out. If
/// SKILL.md is still long after `--split` without `--max-lines`, suggests `--max-lines`.
pub fn show_length(shell: &Shell, options: &UpgradeOptions, report: &UpgradeReport) {
    let lines = report.after.lines;
    if let Some((floor, most)) = report.overflow.as_ref().zip(options.max_lines) {
        let parts = [
            (floor.frontmatter, "of frontmatter"),
            (floor.rules, "of rules that the model must always see"),
            (floor.every_use, "that every use of the skill needs"),
            (floor.steps, "in steps that are too short or too important to move"),
            (
                floor.body_only,
                "with arguments, !`command` injections or variables that only work in SKILL.md",
            ),
            (
                floor.generated_or_kept,
                "in sections that are generated, or that you chose to keep in SKILL.md",
            ),
        ];
        let rest = lines.saturating_sub(parts.iter().map(|(number, _)| number).sum());
        let parts = parts
            .into_iter()
            .chain([(rest, "of headings, links to other files, and other sections")]);
        let warning = Diagnostic::warning(format!(
            "SKILL.md still has {lines} lines, {} over the limit of {most}",
            lines - most
        ));
        let mut warning = parts
            .filter(|(number, _)| *number > 0)
            .fold(warning.file(&report.prompt_file), |warning, (number, what)| {
                warning.note(format!("{} {what}", count(number, "line")))
            });
        if floor.could_move >= lines - most {
            warning = warning
                .note(format!("the sections that can move would need over {MOST_FILES} files"));
        } else if floor.could_move > 0 {
            warning = warning.note(format!(
                "the sections that can move would save only {}",
                count(floor.could_move, "line")
            ));
        }
        warning = warning.help("shorten those parts, or raise `--max-lines`");
        if floor.has_long_references {
            warning = warning.help("to move the long reference sections anyway, use `--split` in place of `--max-lines`");
        }
        let suggestions =
            floor.suggestions.iter().map(|(title, lines)| format!("\"{title}\" ({lines} lines)"));
        if !floor.suggestions.is_empty() {
            warning = warning.help(format!(
                "if the model needs one of these sections only sometimes, add `--section HEADING` \
                 to move it: {}",
                Vec::from_iter(suggestions).join(", ")
            ));
        }
        shell.report(&warning);
    } else if options.split && options.max_lines.is_none() && lines > ADVISED_LINES {
        shell.status(
            "Long",
            format!(
                "SKILL.md still has {lines} lines; `--max-lines {ADVISED_LINES}` would also move \
                 the details of steps to references/"
            ),
        );
    }
}

pub fn outcome(target: &Entry, options: &UpgradeOptions, report: &UpgradeReport) -> String {
    let (name, level) = (target.known_name(), &report.level_before);
    if report.level > *level {
        format!("/{name} from level {level} to {}", report.level)
    } else if report.is_edited || !report.copies.is_empty() {
        format!("/{name} upgraded")
    } else if options.level.is_some() {
        format!("/{name} is already at level {level}")
    } else if report.overflow.is_some() {
        format!("/{name} is unchanged, because no safe split makes it fit")
    } else if options.chooses_sections() {
        format!("/{name} has nothing to split")
    } else {
        format!("/{name} already has the requested upgrade")
    }
}

pub fn show_next(shell: &Shell, report: &UpgradeReport, list_runs: &str) {
    if report.skeletons.iter().any(|file| file.ends_with(EXAMPLE)) {
        shell.status(
            "Next",
            format!(
                "fill in each TODO, or take the example from a past use of the skill: `{list_runs}`"
            ),
        );
    } else if !report.skeletons.is_empty() {
        shell.status("Next", "fill in each TODO, in the script and in SKILL.md");
    } else if report.has_new_todo {
        shell.status("Next", "fill in each TODO in SKILL.md");
    }
}

/// Describes the token cost before and after a split. Files that a step tells the model to read are
/// counted separately: the model reads them in most uses, so their cost is delayed, not saved.
fn tokens(report: &UpgradeReport) -> String {
    let sum = |is_at_step: bool| {
        let sections = report
            .split
            .moved
            .iter()
            .filter(|section| section.topic.is_read_at_a_step() == is_at_step);
        sections.map(|section| section.tokens).sum::<usize>()
    };
    let later = [(sum(true), "read when a step says to"), (sum(false), "read only if needed")]
        .into_iter()
        .filter(|(tokens, _)| *tokens > 0);
    let always =
        format!("{} -> {} tokens read on every use", report.before.tokens, report.after.tokens);
    later.fold(always, |sentence, (tokens, when)| format!("{sentence}, {tokens} {when}"))
}

/// Returns the checkbox rows for choosing which sections to move to `references/`. Each row is the
/// heading's index, the label, and whether the box starts ticked.
pub fn section_choices(split: &Split) -> Vec<(usize, String, bool)> {
    let label = |title: &str, lines: usize, remark: &str| {
        format!("{} {lines:>4} lines, {remark}", pad_str(title, 36, Alignment::Left, Some("...")))
    };
    let moving = split.moved.iter().map(|section| {
        let when = if section.topic.is_read_at_a_step() {
            "read when a step says to"
        } else {
            "read only if needed"
        };
        (section.index, label(&section.title, section.lines, when), true)
    });
    let staying = split.kept.iter().filter(|section| section.pin == Pin::NotReference);
    let staying = staying.map(|section| {
        (section.index, label(&section.title, section.lines, &section.pin.to_string()), false)
    });
    let mut choices = Vec::from_iter(moving.chain(staying));
    choices.sort_by_key(|(index, ..)| *index);
    choices
}

/// Summarises a past use of the skill: the date, the user's request and the model's answer. The
/// request and the answer are cut short, so that the row fits in 80 columns.
pub fn run_summary(workspace: &Workspace, run: &Run) -> [String; 3] {
    let first_line = |text: &str| {
        let shared = shareable(workspace, text);
        truncate_str(
            shared.lines().find(|line| !line.trim().is_empty()).unwrap_or_default(),
            30,
            "...",
        )
        .into_owned()
    };
    [
        run.time.chars().take("2027-01-31".len()).collect(),
        first_line(&run.request),
        first_line(&run.outcome.answer),
    ]
}

pub fn show_runs(shell: &Shell, workspace: &Workspace, runs: &[Run]) {
    let header = ["RUN", "DATE", "REQUEST", "RESULT"].map(String::from).to_vec();
    let row = |(number, run): (usize, &Run)| {
        [number.to_string()].into_iter().chain(run_summary(workspace, run)).collect()
    };
    shell.print_table(&Vec::from_iter([header].into_iter().chain((1..).zip(runs).map(row))));
}

fn titles(sections: &[Section]) -> String {
    sections.iter().map(|section| section.title()).collect::<Vec<_>>().join(", ")
}
