//! Adds the standard sections (Overview, Process and so on) that a SKILL.md lacks. Existing lines
//! are never changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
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
    /// The offset of an opening paragraph that can serve as the Overview once it has that heading.
    opener: Option<usize>,
    /// The offset at which to insert the sections that come first, up to and including Process.
    top: usize,
    /// Whether the text at `top` is the skill's steps, which only need a Process heading above
    /// them.
    has_loose_steps: bool,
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
    let layout = Layout::of(source, &frontmatter, &outline, missing.contains(&Section::Process));
    let peers =
        outline.headings.iter().enumerate().filter(|(_, heading)| heading.depth == layout.depth);
    let present: Vec<_> = peers
        .filter_map(|(index, it)| Some((Section::of(&it.title)?, outline.section(source, index))))
        .collect();

    let model_outline = Outline::parse(model, Frontmatter::parse(model).body_start);
    let mut additions: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut floor = 0;
    for &section in &missing {
        let before = present.iter().filter(|it| it.0 < section);
        let (offset, is_written) = match section {
            Section::Overview => (layout.opener.unwrap_or(layout.top), layout.opener.is_some()),
            _ if section <= Section::Process && layout.has_loose_steps => {
                (layout.top, section == Section::Process)
            }
            _ if section <= Section::Process => {
                (before.min_by_key(|it| Reverse(it.0)).map_or(layout.top, |it| it.1.end), false)
            }
            _ => {
                let last = before.max_by_key(|it| it.1.end);
                let next = present
                    .iter()
                    .find(|it| it.0 > section && last.is_none_or(|last| it.1.start >= last.1.end));
                let after_peer = last.filter(|it| it.0 > Section::Process).map(|it| it.1.end);
                (next.map(|it| it.1.start).or(after_peer).unwrap_or(source.len()), false)
            }
        };
        let wording = &model[model_outline.section(model, section as usize)];
        let wording = if is_written { "" } else { &wording[text::next_line(wording, 0)..] };
        floor = offset.max(floor);
        let title = &model_outline.headings[section as usize].title;
        let addition = format!("{} {title}\n{wording}", "#".repeat(layout.depth));
        additions.entry(floor).or_default().push(addition.trim_end().to_owned());
    }

    if additions.contains_key(&source.len()) && outline.ends_open(source) {
        let message =
            "the page's last fence or comment is never closed, and would swallow the new sections";
        return Err(refusal(message, "close it, and run this again"));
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
    let page = splices.apply(source);
    // If the file has an opening `---` but no closing one, Claude Code would mistake the `---` in a
    // newly added table for the end of the frontmatter.
    if frontmatter.block.is_none() && Frontmatter::parse(&page).block.is_some() {
        return Err(refusal(
            "the frontmatter has no closing `---`",
            "add that line, and run this again",
        ));
    }
    Ok((page, missing))
}

impl Layout {
    fn of(source: &str, frontmatter: &Frontmatter, outline: &Outline, lacks_process: bool) -> Self {
        let line_start = |offset| text::line_at(source, offset).start;
        let (title, headings) = outline.headings.split_at(usize::from(section::has_title(outline)));
        let depths = headings.iter().map(|heading| heading.depth);
        let depth = depths.clone().next().filter(|first| *first <= 2).or(depths.min()).unwrap_or(2);
        let end = source.len();
        // With no `description`, Claude Code uses the body's first line as the description. In that
        // case, no heading may be inserted above that line.
        let first_line = text::run_end(source, frontmatter.body_start, char::is_whitespace);
        let is_free =
            |offset: &usize| frontmatter.text("description").is_some() || *offset > first_line;
        let mut starts =
            headings.iter().filter(|it| it.depth <= depth).map(|it| it.line_start(source));

        let lead = title.first().map_or(frontmatter.body_start, |it| it.span.end)
            ..starts.clone().next().unwrap_or(end);
        let blocks = outline.blocks_in(&lead);
        let has_list = outline.lists.iter().flatten().any(|item| lead.contains(&item.span.start));
        let is_process = lacks_process && (headings.is_empty() || has_list);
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
