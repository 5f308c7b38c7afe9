//! What `skill upgrade` offers and reports.

use super::Shell;
use crate::agents::standard::ADVISED_LINES;
use crate::base::diagnostic::{Diagnostic, count};
use crate::ops::upgrade::{Offer, UpgradeOptions, UpgradeReport};
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::view::Entry;

/// Fits a line of 80 columns, behind a tick box or a flag.
pub fn label(offer: &Offer) -> String {
    match offer {
        Offer::Split { sections, lines } => {
            format!("move {} ({lines} lines) to references/", count(*sections, "long section"))
        }
        Offer::Sections(missing) if missing.len() <= 2 => format!("add {}", titles(missing)),
        Offer::Sections(missing) => format!("add the {} missing sections", missing.len()),
        Offer::Level(Level::Three) => "go to level 3: samples, with a script and its grant".into(),
        Offer::Level(_) => "go to level 2: a sample example and style guide".into(),
    }
}

/// The usage error for a run that names no upgrade, and cannot ask for one.
pub fn no_action(target: &Entry, offers: &[Offer]) -> Diagnostic {
    let error = Diagnostic::error(format!("say how to upgrade `/{}`", target.known_name()));
    let error = offers.iter().fold(error, |error, offer| {
        let mut options = UpgradeOptions::default();
        offer.accept(&mut options);
        error.help(format!("`{}` to {}", options.flags().concat(), label(offer)))
    });
    error.help("`--example FILE` or `--script FILE` to bring in your own")
}

pub fn show_changes(shell: &Shell, report: &UpgradeReport, is_written: bool) {
    let verb = |done, would| if is_written { done } else { would };
    let UpgradeReport { split, before, after, .. } = report;
    let moves = split
        .moved
        .iter()
        .map(|it| format!("\"{}\" ({}) -> {}", it.title, count(it.lines, "line"), shell.show(&it.file)));
    shell.statuses(verb("Moved", "Move"), moves);
    let kept = split.kept.iter().map(|it| format!("\"{}\" ({} lines): {}", it.title, it.lines, it.pin));
    shell.statuses(verb("Kept", "Keep"), kept);
    if !report.sections.is_empty() {
        shell.status(verb("Added", "Add"), titles(&report.sections));
    }
    shell.statuses(verb("Created", "Create"), report.copies.iter().chain(&report.samples).map(|it| shell.show(it)));
    let relinked =
        split.relinked.iter().map(|(file, links)| format!("{} ({})", shell.show(file), count(*links, "link")));
    shell.statuses(verb("Updated", "Update"), relinked);
    if !split.moved.is_empty() {
        shell.status(
            verb("Updated", "Update"),
            format!("{} ({} -> {} lines)", shell.show(&report.page), before.lines, after.lines),
        );
        shell.status("Estimated", format!("{} -> {} tokens for each invocation", before.tokens, after.tokens));
    } else if after.lines > before.lines {
        let lines = count(after.lines - before.lines, "new line");
        shell.status(verb("Updated", "Update"), format!("{} ({lines})", shell.show(&report.page)));
    }
    shell.statuses(verb("Allowed", "Allow"), report.rules.iter().cloned());
}

/// Says what keeps a page from fitting, or how to shorten one that a split leaves long.
pub fn show_length(shell: &Shell, options: &UpgradeOptions, report: &UpgradeReport) {
    let lines = report.after.lines;
    if let Some((floor, most)) = report.overflow.as_ref().zip(options.max_lines) {
        let parts = [
            (floor.frontmatter, "of frontmatter"),
            (floor.headings + floor.pointers, "of headings and pointers"),
            (floor.body_only, "with arguments, commands or variables that only work in SKILL.md"),
        ];
        let rest = lines.saturating_sub(parts.iter().map(|it| it.0).sum());
        let parts =
            parts.into_iter().chain([(rest, "blank, under no heading, or in sections too short or unsafe to move")]);
        let warning = Diagnostic::warning(format!("the page still has {lines} lines, {} over {most}", lines - most));
        let warning = parts.filter(|it| it.0 > 0).fold(warning.file(&report.page), |warning, (number, what)| {
            warning.note(format!("{} {what}", count(number, "line")))
        });
        shell.report(&warning.help("join short sections, put a heading over loose text, or raise `--max-lines`"));
    } else if options.split && options.max_lines.is_none() && lines > ADVISED_LINES {
        shell.status(
            "Long",
            format!("{lines} lines remain; `--max-lines {ADVISED_LINES}` moves the detail of steps too"),
        );
    }
}

pub fn outcome(target: &Entry, options: &UpgradeOptions, report: &UpgradeReport) -> String {
    let (name, level) = (target.known_name(), &report.level_before);
    if report.level > *level {
        format!("/{name} from level {level} to {}", report.level)
    } else if report.before != report.after || !report.copies.is_empty() || !report.split.moved.is_empty() {
        format!("/{name} upgraded")
    } else if options.level.is_some() {
        format!("/{name} is already at level {level}")
    } else if options.split {
        format!("/{name} has nothing to split")
    } else {
        format!("/{name} already has that")
    }
}

pub fn show_next(shell: &Shell, report: &UpgradeReport) {
    if !report.samples.is_empty() {
        shell.status("Next", "replace the samples with your own; each is marked TODO");
    } else if report.has_new_todo {
        shell.status("Next", "fill in each TODO in SKILL.md");
    }
}

fn titles(sections: &[Section]) -> String {
    sections.iter().map(|section| section.title()).collect::<Vec<_>>().join(", ")
}
