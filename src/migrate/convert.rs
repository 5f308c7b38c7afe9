//! One command's text becomes a SKILL.md that the client reads in the same way.

use crate::syntax::strict::{self, Editor};

pub struct Converted {
    pub text: String,
    /// Keys that did nothing in the command and would in a skill. They are now comments.
    pub dormant: Vec<&'static str>,
}

/// `name` is what `name:` must say. `fallback` is the client's description of a command with no text at all.
/// `None` if the result would not read back as it should.
pub fn convert(source: &str, name: &str, is_renamed: bool, fallback: &str) -> Option<Converted> {
    let strict = strict::strict(source)?;
    let mut editor = Editor::new(&strict);
    let mut dormant = vec![];
    let declared = editor.frontmatter.text("name");
    let has_other_name = editor.frontmatter.get("name").is_some() && declared.as_deref() != Some(name);
    if has_other_name && !is_renamed && editor.comment_out("name") {
        dormant.push("name");
    }
    editor.set("name", name);

    match editor.frontmatter.get("description").map(|value| (value.scalar(), editor.frontmatter.text("description"))) {
        Some((Some(typed), Some(_))) => editor.set("description", &typed),
        unusable => {
            // A list or a map was never shown, but the author wrote it.
            if matches!(unusable, Some((None, _))) {
                editor.comment_out("description");
            }
            let derived = editor.frontmatter.description(&strict);
            editor.set("description", derived.as_deref().unwrap_or(fallback));
        }
    }
    if let Some(hint) = editor.frontmatter.get("argument-hint").map(ToString::to_string) {
        editor.set("argument-hint", &hint);
    }
    if editor.frontmatter.get("paths").is_some() && editor.comment_out("paths") {
        dormant.push("paths");
    }
    Some(Converted { text: editor.finish()?, dormant })
}
