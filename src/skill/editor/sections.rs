//! Adds the standard sections (Overview, Process and so on) that a SKILL.md lacks. Existing lines
//! are never changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::skill::section;
use crate::skill::section::Section;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{BlockKind, Outline};
use crate::syntax::splice::Splices;

/// The places in a SKILL.md where sections can be inserted. Each offset is the start of a line, or
/// the end of the file.
struct Layout {
    /// The heading level that the file's sections use, such as 2 for `##`.
    depth: usize,
    /// The offset of the body's introductory paragraph, if any. Inserting an "Overview" heading
    /// above that paragraph turns it into the Overview section.
    opener: Option<usize>,
    /// The offset at which to insert the first three standard sections: "Overview", "When to Use"
    /// and "Process".
    top: usize,
    /// Whether the skill's steps start at `top` with no heading above them. If so, inserting a
    /// "Process" heading there turns them into the Process section.
    has_loose_steps: bool,
}

/// A standard section that the SKILL.md already has.
struct Existing {
    section: Section,
    span: Range<usize>,
}

/// Where to insert a missing section.
struct Placement {
    offset: usize,
    /// Whether the section's text is already at `offset`, so that only its heading is inserted.
    needs_only_heading: bool,
}

/// Adds the missing standard sections to the SKILL.md text `source`. Returns the new text and the
/// sections that were added.
///
/// The sections are copied from `model`, a SKILL.md that has exactly the six standard sections.
/// `path` is used only in error messages.
pub fn add_sections(path: &Path, source: &str, model: &str) -> Result<(String, Vec<Section>)> {
    let refusal = |message: &str, help: &str| {
        Error::refused(Diagnostic::error(message).file(path).help(help))
    };
    let frontmatter = Frontmatter::parse(source);
    let outline = Outline::parse(source, frontmatter.body_start);
    let missing = section::missing(&outline);
    let layout = Layout::of(source, &frontmatter, &outline, &missing);
    let peers =
        outline.headings.iter().enumerate().filter(|(_, heading)| heading.depth == layout.depth);
    let present: Vec<_> = peers
        .filter_map(|(index, heading)| {
            Some(Existing {
                section: Section::of(&heading.title)?,
                span: outline.section(source, index),
            })
        })
        .collect();

    let model_outline = Outline::parse(model, Frontmatter::parse(model).body_start);
    let mut additions: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut insert_at = 0;
    for &section in &missing {
        let Placement { offset, needs_only_heading } =
            layout.place(section, &present, source.len());
        let wording = &model[model_outline.section(model, section as usize)];
        let wording = if needs_only_heading { "" } else { &wording[text::next_line(wording, 0)..] };
        insert_at = offset.max(insert_at);
        let title = &model_outline.headings[section as usize].title;
        let addition = format!("{} {title}\n{wording}", "#".repeat(layout.depth));
        additions.entry(insert_at).or_default().push(addition.trim_end().to_owned());
    }

    if additions.contains_key(&source.len()) && outline.ends_open(source) {
        let message = "the last code block or comment in the SKILL.md is never closed, so the new sections would end up inside it";
        return Err(refusal(message, "close the code block or comment, and run the command again"));
    }
    let mut splices = Splices::default();
    for (offset, parts) in additions {
        let gap = &source[text::run_start(source, offset, char::is_whitespace)..offset];
        let lead =
            if gap.len() == offset { 0 } else { 2_usize.saturating_sub(gap.matches('\n').count()) };
        let trail = if offset == source.len() { "\n" } else { "\n\n" };
        let addition = format!("{}{}{trail}", "\n".repeat(lead), parts.join("\n\n"));
        splices.insert(offset, addition.replace('\n', text::newline_at(source, offset)));
    }
    let edited = splices.apply(source);
    // If the file has an opening `---` but no closing one, Claude Code would mistake the `---` in a
    // newly added table for the end of the frontmatter.
    if frontmatter.block.is_none() && Frontmatter::parse(&edited).block.is_some() {
        return Err(refusal(
            "the frontmatter has no closing `---`",
            "add a `---` line after the frontmatter, and run the command again",
        ));
    }
    Ok((edited, missing))
}

impl Layout {
    /// Chooses where to insert the missing `section`, so that the standard sections stay in their
    /// usual order. `end` is the length of the file.
    fn place(&self, section: Section, present: &[Existing], end: usize) -> Placement {
        if section == Section::Overview {
            let offset = self.opener.unwrap_or(self.top);
            return Placement { offset, needs_only_heading: self.opener.is_some() };
        }
        if section <= Section::Process && self.has_loose_steps {
            return Placement { offset: self.top, needs_only_heading: section == Section::Process };
        }
        let earlier = present.iter().filter(|existing| existing.section < section);
        let offset = if section <= Section::Process {
            let previous = earlier.min_by_key(|existing| Reverse(existing.section));
            previous.map_or(self.top, |previous| previous.span.end)
        } else {
            let previous = earlier.max_by_key(|existing| existing.span.end);
            let search_from = previous.map_or(0, |previous| previous.span.end);
            let next = present
                .iter()
                .find(|existing| existing.section > section && existing.span.start >= search_from);
            match (next, previous) {
                (Some(next), _) => next.span.start,
                (None, Some(previous)) if previous.section > Section::Process => previous.span.end,
                _ => end,
            }
        };
        Placement { offset, needs_only_heading: false }
    }

    fn of(source: &str, frontmatter: &Frontmatter, outline: &Outline, missing: &[Section]) -> Self {
        let line_start = |offset| text::line_at(source, offset).start;
        let (title, headings) = outline.headings.split_at(usize::from(section::has_title(outline)));
        let depths = headings.iter().map(|heading| heading.depth);
        let depth = depths.clone().next().filter(|first| *first <= 2).or(depths.min()).unwrap_or(2);
        let end = source.len();
        // With no `description`, Claude Code uses the body's first line as the description. In that
        // case, insert no heading above that line, because the heading would become the
        // description.
        let first_line = text::run_end(source, frontmatter.body_start, char::is_whitespace);
        let is_free =
            |offset: &usize| frontmatter.text("description").is_some() || *offset > first_line;
        let mut starts = headings
            .iter()
            .filter(|heading| heading.depth <= depth)
            .map(|heading| heading.line_start(source));

        let lead = title.first().map_or(frontmatter.body_start, |heading| heading.span.end)
            ..starts.clone().next().unwrap_or(end);
        let blocks = outline.blocks_in(&lead);
        let has_list = outline.lists.iter().flatten().any(|item| lead.contains(&item.span.start));
        let is_process = missing.contains(&Section::Process) && (headings.is_empty() || has_list);
        let opener = blocks.first().filter(|block| {
            let leads_on = source[block.span.clone()].ends_with([':', '：']);
            block.kind == BlockKind::Paragraph && !leads_on && !(is_process && blocks.len() == 1)
        });
        let rest = blocks.iter().skip(usize::from(opener.is_some()));
        let steps =
            rest.map(|block| line_start(block.span.start)).find(is_free).filter(|_| is_process);
        Self {
            depth,
            opener: opener.map(|block| line_start(block.span.start)).filter(is_free),
            top: steps.or_else(|| starts.find(is_free)).unwrap_or(end),
            has_loose_steps: steps.is_some(),
        }
    }
}
