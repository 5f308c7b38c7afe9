//! Converts a command's text into a SKILL.md that Claude Code reads in the same way.

use std::borrow::Cow;

use super::candidate::{Candidate, Form};
use super::inputs::MigrationInputs;
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::limits;
use crate::files::TextFile;
use crate::plan::{Hold, HoldKind};
use crate::skill::editor::Editor;
use crate::skill::{PromptFile, editor};
use crate::syntax::{body, repair};

impl Candidate<'_> {
    /// Makes the text of this command's SKILL.md. If the skill would behave differently from the
    /// command, holds the command (leaves it unmigrated).
    pub fn convert(&mut self, inputs: &MigrationInputs, file: &PromptFile, may_repair: bool) {
        let (path, source) = (&self.entry.path, file.text());
        let damage = repair::damage(source, &file.frontmatter);
        let repaired = damage.as_ref().and_then(|_| repair::repair(source));
        let switched_on = repaired
            .as_deref()
            .map(|repaired| repair::switched_on(&file.frontmatter, repaired, &["name", "paths"]));
        let is_renamed = self.name != self.entry.name
            && file.frontmatter.text("name").as_ref() == Some(&self.entry.name);
        let fallback = self.entry.blank_description();
        // Claude Code does not offer the model a plugin command that has no description. Adding a
        // description would let the model start the skill, so add none, unless a frontmatter repair
        // is already turning keys on.
        let fallback = (!self.entry.is_undescribed_in_plugin()
            || switched_on.as_ref().is_some_and(|keys| !keys.is_empty()))
        .then_some(fallback);
        let repaired = repaired.map(|text| PromptFile::new(TextFile::utf8(text, 0)));
        let converted = convert(
            repaired.as_ref().unwrap_or(file),
            self.declared.as_deref(),
            is_renamed,
            fallback,
        );
        self.is_already_done = self.was_copied(inputs);

        if let Some(damage) = damage.filter(|_| !(may_repair && repaired.is_some())) {
            let (kind, cause) = match damage.past_limit {
                true => (
                    HoldKind::PastLimit,
                    "the command's frontmatter is too large or too complex to read",
                ),
                false => (
                    HoldKind::BrokenFrontmatter,
                    "Claude Code cannot read the command's frontmatter",
                ),
            };
            let hold = Hold::new(kind, Diagnostic::warning(cause).at(path, source, damage.span))
                .note(damage.cause);
            return self.hold(match switched_on {
                Some(keys) if keys.is_empty() => hold,
                Some(keys) => {
                    hold.note(format!("fixing the frontmatter turns on {}", quoted_list(keys)))
                }
                None => hold.by_hand("fix the frontmatter by hand, and migrate again"),
            });
        }
        let Some(Converted { text, dormant }) = converted else {
            let hold = self.because(
                HoldKind::UnusualFrontmatter,
                "the command's frontmatter is laid out so that editing one key could change \
                 another",
            );
            return self.hold(hold.by_hand(
                "write the frontmatter with one `key: value` on each line, and migrate again",
            ));
        };
        if text.len() as u64 > limits::PROMPT_BYTES {
            self.hold_too_large();
        }
        if let Some(at) = memchr::memmem::find(source.as_bytes(), body::SKILL_DIR.as_bytes())
            .filter(|_| !self.entry.has_folder)
        {
            let cause = format!(
                "`{}` is plain text in a command, but would expand to a path in a skill",
                body::SKILL_DIR
            );
            let diagnostic =
                Diagnostic::warning(cause).at(path, source, at..at + body::SKILL_DIR.len());
            self.hold(Hold::new(HoldKind::SkillDir, diagnostic));
        }
        self.form = Form::PromptFile { text, dormant, switched_on };
    }

    /// Converts `file`, which is the current or an earlier version of this command, into the text
    /// of a SKILL.md.
    pub fn converted_text(&self, file: &PromptFile) -> Option<String> {
        let fallback =
            (!self.entry.is_undescribed_in_plugin()).then(|| self.entry.blank_description());
        convert(file, self.declared.as_deref(), false, fallback).map(|converted| converted.text)
    }
}

struct Converted {
    text: String,
    /// Keys that had no effect in the command but would have one in a skill. These keys are
    /// commented out in `text`.
    dormant: Vec<&'static str>,
}

/// Rewrites a command's frontmatter for a SKILL.md. Returns `None` if the edited frontmatter would
/// not parse to the intended values.
///
/// `name` is the value to give `name:`. `fallback` is the description that Claude Code shows for an
/// empty command. If `fallback` is `None`, no description is added.
fn convert(
    file: &PromptFile,
    name: Option<&str>,
    is_renamed: bool,
    fallback: Option<&str>,
) -> Option<Converted> {
    let strict = editor::strict_of(file.text(), &file.frontmatter)?;
    let mut editor = match &strict {
        Cow::Borrowed(unchanged) => Editor::of(unchanged, Cow::Borrowed(&file.frontmatter)),
        Cow::Owned(edited) => Editor::new(edited),
    };
    let mut dormant = vec![];
    let declared = editor.frontmatter.text("name");
    let has_other_name = editor.frontmatter.get("name").is_some() && declared.as_deref() != name;
    if has_other_name && !is_renamed && editor.comment_out("name") {
        dormant.push("name");
    }
    match name {
        Some(name) => editor.set("name", name),
        None if is_renamed => editor.remove("name"),
        None => {}
    }

    match editor
        .frontmatter
        .get("description")
        .map(|value| (value.scalar(), editor.frontmatter.text("description")))
    {
        Some((Some(typed), Some(_))) => editor.set("description", &typed),
        unusable => {
            // Claude Code ignores a description that is a list or a map. Keep the author's text as
            // a comment.
            if matches!(unusable, Some((None, _))) {
                editor.comment_out("description");
            }
            let derived = editor.frontmatter.description(&strict);
            if let Some(fallback) = fallback {
                editor.set("description", derived.as_deref().unwrap_or(fallback));
            }
        }
    }
    if let Some(hint) = editor.frontmatter.get("argument-hint").map(ToString::to_string) {
        editor.set("argument-hint", &hint);
    }
    if editor.frontmatter.get("paths").is_some() && editor.comment_out("paths") {
        dormant.push("paths");
    }
    let gains_no_key = file.frontmatter.block.is_none() && name.is_none() && fallback.is_none();
    Some(Converted {
        text: if gains_no_key { file.text().to_owned() } else { editor.finish()? },
        dormant,
    })
}
