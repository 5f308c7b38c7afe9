//! Finishes a SKILL.md that was rendered from a template: validates its frontmatter, and sets the
//! keys that the user gave as command-line flags.

use super::render::TemplateFile;
use crate::base::error::Result;
use crate::base::text;
use crate::skill::editor::Editor;
use crate::syntax::frontmatter::{Frontmatter, Reading};
use crate::syntax::repair;

pub fn finish(file: &TemplateFile, skill_md: String, keys: &[(&str, &str)]) -> Result<String> {
    let frontmatter = Frontmatter::parse(&skill_md);
    let flaw = match (repair::damage(&skill_md, &frontmatter), &frontmatter.reading) {
        (Some(damage), _) => Some((damage.span.start, damage.cause)),
        (_, Reading::SecondTry(flaw)) => {
            Some((flaw.offset, format!("{}; quote the value", flaw.cause)))
        }
        (_, Reading::Absent) => Some((0, "the file must start with `---`".into())),
        _ => None,
    };
    if let Some((offset, cause)) = flaw {
        let line = origin(&file.source, &skill_md[text::line_at(&skill_md, offset)]);
        return Err(file.error_at(line, format!("the frontmatter is not valid: {cause}")));
    }

    let mut editor = Editor::new(&skill_md);
    for &(key, value) in keys {
        if frontmatter.get(key).and_then(|current| current.as_text()) != Some(value) {
            editor.set(key, value);
        }
    }
    editor.finish().ok_or_else(|| {
        file.error_at(0..3, "could not write the skill's name and your command-line options into this template's frontmatter".into())
    })
}

/// Guesses which line of the template `source` produced the rendered `line`, for an error message.
/// Picks the first line that shares the longest prefix with `line`.
fn origin(source: &str, line: &str) -> std::ops::Range<usize> {
    let shared = |other: &str| {
        other.bytes().zip(line.bytes()).take_while(|(left, right)| left == right).count()
    };
    let best = text::lines(source).min_by_key(|(_, other)| std::cmp::Reverse(shared(other)));
    text::line_at(source, best.map_or(0, |(start, _)| start))
}
