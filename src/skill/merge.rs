//! A three-way merge of two versions of a SKILL.md. The frontmatter is merged key by key, and the
//! body line by line.

use std::ops::Range;

use similar::TextMerge;

use crate::base::text;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::splice::Splices;

/// A merge conflict: each side's version of the lines that both sides changed.
pub struct Conflict {
    pub ours: String,
    pub theirs: String,
}

/// Applies to `ours` the changes made between `base` and `theirs`, or returns the conflicts. The
/// result keeps the line endings of `ours`.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Vec<Conflict>> {
    let newline = text::newline(ours);
    let sides = [base, ours, theirs].map(|source| source.replace("\r\n", "\n"));
    let [base, own, theirs] =
        sides.each_ref().map(|source| Side { source, frontmatter: Frontmatter::parse(source) });
    let (mut edits, mut conflicts) = (Splices::default(), vec![]);
    merge_keys([&base, &own, &theirs], &mut edits, &mut conflicts);

    let bodies = [&base, &own, &theirs].map(|side| format!("{}\n", &side.source[side.body()]));
    let merged = TextMerge::from_lines(&bodies[0], &bodies[1], &bodies[2]);
    let lines = |body: &str, range: Range<usize>| {
        String::from_iter(body.split_inclusive('\n').skip(range.start).take(range.len()))
    };
    conflicts.extend(merged.conflicts().map(|region| Conflict {
        ours: lines(&bodies[1], region.ours_range()),
        theirs: lines(&bodies[2], region.theirs_range()),
    }));
    if !conflicts.is_empty() {
        return Err(conflicts);
    }
    edits.replace(own.body(), merged.to_string().trim_end_matches('\n'));
    let source = edits.apply(own.source);
    Ok(if source == own.source { ours.to_owned() } else { source.replace('\n', newline) })
}

struct Side<'a> {
    source: &'a str,
    frontmatter: Frontmatter,
}

impl Side<'_> {
    /// Returns the range of the body without its leading and trailing blank lines, so that a
    /// difference in those lines does not count as a change.
    fn body(&self) -> Range<usize> {
        text::span_of(self.source, self.source[self.frontmatter.body_start..].trim_matches('\n'))
    }

    fn lines_of(&self, key: &str) -> Option<Range<usize>> {
        self.frontmatter.field(key).map(|field| field.lines(self.source))
    }

    fn text_of(&self, key: &str) -> &str {
        self.lines_of(key).map_or("", |lines| &self.source[lines])
    }
}

fn merge_keys(
    [base, ours, theirs]: [&Side; 3],
    edits: &mut Splices,
    conflicts: &mut Vec<Conflict>,
) {
    let removed = base
        .frontmatter
        .fields
        .iter()
        .filter(|field| theirs.frontmatter.field(&field.key).is_none());
    let mut new_keys = String::new();
    for key in theirs.frontmatter.fields.iter().chain(removed).map(|field| &*field.key) {
        let [in_base, in_ours, in_theirs] =
            [base, ours, theirs].map(|side| side.frontmatter.get(key));
        // A description that just repeats the first line of the body is the same as Claude Code's
        // default, so nothing is lost by replacing it. If one side has such a description, take the
        // other side's without reporting a conflict.
        let is_derived = |side: &Side| {
            key == "description" && super::description::is_derived(side.source, &side.frontmatter)
        };
        if in_theirs == in_base || in_theirs == in_ours || in_ours != in_base && is_derived(theirs)
        {
            continue;
        }
        if in_ours != in_base && !is_derived(ours) {
            conflicts.push(Conflict {
                ours: ours.text_of(key).into(),
                theirs: theirs.text_of(key).into(),
            });
        } else if let Some(lines) = ours.lines_of(key) {
            edits.replace(lines, theirs.text_of(key));
        } else {
            new_keys += theirs.text_of(key);
        }
    }
    match &ours.frontmatter.block {
        _ if new_keys.is_empty() => {}
        Some(block) => _ = edits.insert(block.end, new_keys),
        None => _ = edits.insert(0, format!("---\n{new_keys}---\n\n")),
    }
}
