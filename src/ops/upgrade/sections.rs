//! Adding those of the six sections that a page lacks. Lines are only ever added.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::refusal;
use crate::base::error::Result;
use crate::base::text;
use crate::ops::new;
use crate::skill::section::{
    Section, {self},
};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{BlockKind, Outline};
use crate::syntax::splice::Splices;

/// Where a page has room for sections. Each offset starts a line, or ends the page.
struct Layout {
    /// That of the page's sections.
    depth: usize,
    /// An opening paragraph that only lacks the heading Overview.
    opener: Option<usize>,
    /// Where the first sections go.
    top: usize,
    /// Whether the text at `top` only lacks the heading Process.
    has_loose_steps: bool,
}

/// `source`, which is the page at `path`, with the sections that it lacked, and which those were.
pub fn add(path: &Path, source: &str) -> Result<(String, Vec<Section>)> {
    let frontmatter = Frontmatter::parse(source);
    let outline = Outline::parse(source, frontmatter.body_start);
    let missing = section::missing(&outline);
    let layout = Layout::of(source, &frontmatter, &outline, missing.contains(&Section::Process));
    let peers = outline.headings.iter().enumerate().filter(|(_, heading)| heading.depth == layout.depth);
    let present: Vec<_> =
        peers.filter_map(|(index, it)| Some((Section::of(&it.title)?, outline.section(source, index)))).collect();

    // The wording is that of a new skill.
    let mut data = json!(new::Options::default());
    data["name"] = "".into();
    let model = crate::template::builtin::render("skill/SKILL.md", &data)?;
    let model_outline = Outline::parse(&model, Frontmatter::parse(&model).body_start);
    let mut additions: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut floor = 0;
    for &section in &missing {
        let before = present.iter().filter(|it| it.0 < section);
        let (offset, is_written) = match section {
            Section::Overview => (layout.opener.unwrap_or(layout.top), layout.opener.is_some()),
            _ if section <= Section::Process && layout.has_loose_steps => (layout.top, section == Section::Process),
            _ if section <= Section::Process => {
                (before.min_by_key(|it| Reverse(it.0)).map_or(layout.top, |it| it.1.end), false)
            }
            _ => {
                let last = before.max_by_key(|it| it.1.end);
                let next = present.iter().find(|it| it.0 > section && last.is_none_or(|last| it.1.start >= last.1.end));
                let after_peer = last.filter(|it| it.0 > Section::Process).map(|it| it.1.end);
                (next.map(|it| it.1.start).or(after_peer).unwrap_or(source.len()), false)
            }
        };
        let wording = &model[model_outline.section(&model, section as usize)];
        let wording = if is_written { "" } else { &wording[text::next_line(wording, 0)..] };
        floor = offset.max(floor);
        let addition = format!("{} {}\n{wording}", "#".repeat(layout.depth), section.title());
        additions.entry(floor).or_default().push(addition.trim_end().to_owned());
    }

    if additions.contains_key(&source.len()) && outline.ends_open(source) {
        let message = "the page's last fence or comment is never closed, and would swallow the new sections";
        return Err(refusal(path, message, "close it, and run this again"));
    }
    let mut splices = Splices::default();
    for (offset, parts) in additions {
        let gap = &source[text::run_start(source, offset, char::is_whitespace)..offset];
        let lead = if gap.len() == offset { 0 } else { 2_usize.saturating_sub(gap.matches('\n').count()) };
        let trail = if offset == source.len() { "\n" } else { "\n\n" };
        let addition = format!("{}{}{trail}", "\n".repeat(lead), parts.join("\n\n"));
        splices.insert(offset, addition.replace('\n', text::newline_at(source, offset)));
    }
    let page = splices.apply(source);
    // The client would take the dashes of a new table for the closing ones.
    if frontmatter.block.is_none() && Frontmatter::parse(&page).block.is_some() {
        return Err(refusal(path, "the frontmatter has no closing `---`", "add that line, and run this again"));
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
        // With no `description`, the first line of the body stands in for one, and so must stay first.
        let first_line = text::run_end(source, frontmatter.body_start, char::is_whitespace);
        let is_free = |offset: &usize| frontmatter.text("description").is_some() || *offset > first_line;
        let mut starts = headings.iter().filter(|it| it.depth <= depth).map(|it| it.line_start(source));

        let lead = title.first().map_or(frontmatter.body_start, |it| it.span.end)..starts.clone().next().unwrap_or(end);
        let blocks = outline.blocks_in(&lead);
        let has_list = outline.lists.iter().flatten().any(|item| lead.contains(&item.span.start));
        let is_process = lacks_process && (headings.is_empty() || has_list);
        let opener = blocks.first().filter(|block| {
            let leads_on = source[block.span.clone()].ends_with([':', '：']);
            block.kind == BlockKind::Paragraph && !leads_on && !(is_process && blocks.len() == 1)
        });
        let rest = blocks.iter().skip(usize::from(opener.is_some()));
        let steps = rest.map(|block| line_start(block.span.start)).find(is_free).filter(|_| is_process);
        Self {
            depth,
            opener: opener.map(|block| line_start(block.span.start)).filter(is_free),
            top: steps.or_else(|| starts.find(is_free)).unwrap_or(end),
            has_loose_steps: steps.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The headings, and the author's own lines, which are in lower case.
    fn skeleton(source: &str) -> String {
        let (page, _) = add(Path::new(""), source).unwrap();
        assert_eq!(add(Path::new(""), &page).unwrap(), (page.clone(), vec![]));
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
}
