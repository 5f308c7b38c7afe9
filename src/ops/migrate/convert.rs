//! One command's text becomes a SKILL.md that the client reads in the same way.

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
    /// Gives it its page, and a hold for each thing that would change.
    pub fn convert(&mut self, inputs: &MigrationInputs, page: &PromptFile, may_repair: bool) {
        let (path, source) = (&self.entry.path, page.text());
        let damage = repair::damage(source, &page.frontmatter);
        let repaired = damage.as_ref().and_then(|_| repair::repair(source));
        let switched_on = repaired
            .as_deref()
            .map(|repaired| repair::switched_on(&page.frontmatter, repaired, &["name", "paths"]));
        let is_renamed = self.name != self.entry.name
            && page.frontmatter.text("name").as_ref() == Some(&self.entry.name);
        let fallback = self.entry.blank_description();
        // With a description, a plugin would start to offer it to the model.
        let fallback = (!self.entry.is_undescribed_in_plugin()
            || switched_on.as_ref().is_some_and(|it| !it.is_empty()))
        .then_some(fallback);
        let repaired = repaired.map(|text| PromptFile::new(TextFile::utf8(text, 0)));
        let converted = convert(
            repaired.as_ref().unwrap_or(page),
            self.declared.as_deref(),
            is_renamed,
            fallback,
        );
        self.is_already_done = self.was_copied(inputs);

        if let Some(damage) = damage.filter(|_| !(may_repair && repaired.is_some())) {
            let (kind, cause) = match damage.past_limit {
                true => (HoldKind::PastLimit, "its frontmatter is past a limit"),
                false => (HoldKind::BrokenFrontmatter, "Claude Code cannot read its frontmatter"),
            };
            let hold = Hold::new(kind, Diagnostic::warning(cause).at(path, source, damage.span))
                .note(damage.cause);
            return self.hold(match switched_on {
                Some(keys) if keys.is_empty() => hold,
                Some(keys) => hold.note(format!("fixing it switches on {}", quoted_list(keys))),
                None => hold.by_hand("fix it by hand, and run the command again"),
            });
        }
        let Some(Converted { text, dormant }) = converted else {
            let hold = self.because(
                HoldKind::UnusualFrontmatter,
                "its frontmatter cannot be edited without changing it",
            );
            return self.hold(
                hold.by_hand("write it as one `key: value` a line, and run the command again"),
            );
        };
        if text.len() as u64 > limits::PROMPT_BYTES {
            self.hold_too_large();
        }
        if let Some(at) = memchr::memmem::find(source.as_bytes(), body::SKILL_DIR.as_bytes())
            .filter(|_| !self.entry.has_folder)
        {
            let cause = format!(
                "`{}` stays as typed in a command, and would expand in a skill",
                body::SKILL_DIR
            );
            let diagnostic =
                Diagnostic::warning(cause).at(path, source, at..at + body::SKILL_DIR.len());
            self.hold(Hold::new(HoldKind::SkillDir, diagnostic));
        }
        self.form = Form::PromptFile { text, dormant, switched_on };
    }

    /// The SKILL.md for another version of the command.
    pub fn converted_text(&self, page: &PromptFile) -> Option<String> {
        let fallback =
            (!self.entry.is_undescribed_in_plugin()).then(|| self.entry.blank_description());
        convert(page, self.declared.as_deref(), false, fallback).map(|converted| converted.text)
    }
}

struct Converted {
    text: String,
    /// Keys that did nothing in the command and would in a skill. They are now comments.
    dormant: Vec<&'static str>,
}

/// `name` is what `name:` must say. `fallback` is the client's description of a command with no text at all;
/// without one, the page gains no description.
/// `None` if the result would not read back as it should.
fn convert(
    page: &PromptFile,
    name: Option<&str>,
    is_renamed: bool,
    fallback: Option<&str>,
) -> Option<Converted> {
    let strict = editor::strict_of(page.text(), &page.frontmatter)?;
    let mut editor = match &strict {
        Cow::Borrowed(unchanged) => Editor::of(unchanged, Cow::Borrowed(&page.frontmatter)),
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
            // A list or a map was never shown, but the author wrote it.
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
    let gains_no_key = page.frontmatter.block.is_none() && name.is_none() && fallback.is_none();
    Some(Converted {
        text: if gains_no_key { page.text().to_owned() } else { editor.finish()? },
        dormant,
    })
}
