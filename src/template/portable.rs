//! Adapts a SKILL.md so that other agents can load it, without changing how Claude Code reads it.

use crate::agents;
use crate::agents::{Agent, Arguments, Requirement, standard};
use crate::base::diagnostic::Diagnostic;
use crate::base::program;
use crate::skill::editor;
use crate::skill::editor::Editor;
use crate::skill::language::ProseLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::yaml::Value;
use crate::syntax::{body, repair};
use crate::template::builtin;

/// Returns the SKILL.md text `source` adapted for `agents`. The frontmatter becomes strict YAML,
/// and [`with_notes`] appends any notes. `folder` is the name of the skill's folder.
pub fn portable(page: &str, folder: &str, agents: &[Agent]) -> Result<String, Box<Diagnostic>> {
    if agents::is_claude_alone(agents) {
        return Ok(page.to_owned());
    }
    let unreadable = || {
        Diagnostic::error("its frontmatter cannot be made strict")
            .help(program::hint("`skill check` says what is wrong"))
    };
    let is_whole = repair::damage(page, &Frontmatter::parse(page)).is_none();
    let page = editor::strict(page).filter(|_| is_whole).ok_or_else(unreadable)?;
    let page = editor::with_plain_booleans(&page)?;

    let mut editor = Editor::new(&page);
    let name = editor.frontmatter.text("name").unwrap_or_else(|| folder.to_owned());
    editor.set("name", &name);
    let typed = editor
        .frontmatter
        .get("description")
        .and_then(Value::scalar)
        .filter(|it| !it.trim().is_empty());
    let mut description =
        typed.or_else(|| editor.frontmatter.description(&page)).unwrap_or_else(|| name.clone());
    // Merge `when_to_use` into the description, because only Claude Code reads that key. Claude
    // Code itself shows the two as "description - when_to_use", so its listing does not change.
    let joined = editor
        .frontmatter
        .text("when_to_use")
        .map(|when| format!("{} - {when}", description.trim()));
    if let Some(joined) =
        joined.filter(|joined| joined.encode_utf16().count() <= standard::DESCRIPTION)
    {
        editor.remove("when_to_use");
        description = joined;
    }
    editor.set("description", &description);
    if let Some(hint) = editor.frontmatter.get("argument-hint").map(ToString::to_string) {
        editor.set("argument-hint", &hint);
    }
    for agent in agents {
        let needs = |need| agent.facts().needs.contains(&need);
        if needs(Requirement::AsciiName) && !name.is_ascii() {
            return Err(Diagnostic::error(format!(
                "{agent} takes only ASCII names, and this is `{name}`"
            ))
            .help("give it another name")
            .into());
        }
        if needs(Requirement::ShortDescription)
            && description.encode_utf16().count() > standard::DESCRIPTION
        {
            let message = format!(
                "{agent} takes no description of over {} characters",
                standard::DESCRIPTION
            );
            return Err(Diagnostic::error(message).help("shorten it").into());
        }
    }
    with_notes(&editor.finish().ok_or_else(unreadable)?, agents)
}

/// Appends a note to the SKILL.md text `source` for each Claude Code feature that one of `agents`
/// does not expand, such as `$ARGUMENTS`. The note tells the model how to handle the literal text.
pub fn with_notes(page: &str, agents: &[Agent]) -> Result<String, Box<Diagnostic>> {
    let frontmatter = Frontmatter::parse(page);
    let mut placeholders =
        body::placeholders(page, frontmatter.body_start, &frontmatter.arguments());
    // If none of the agents expands `$1`, then a `$1` in the text is probably an awk column or a
    // price, and needs no note.
    if agents.iter().all(|agent| agent.facts().arguments == Arguments::AsTyped) {
        placeholders.retain(|it| !matches!(it.kind, body::PlaceholderKind::Short(_)));
    }
    let is_numbered = |it: &body::Placeholder| {
        matches!(it.kind, body::PlaceholderKind::All | body::PlaceholderKind::Short(_))
    };
    let others =
        || agents.iter().filter(|agent| **agent != Agent::CLAUDE).map(|agent| agent.facts());
    let notes = [
        (
            "folder",
            others().next().is_some() && page[frontmatter.body_start..].contains(body::SKILL_DIR),
        ),
        (
            "arguments",
            placeholders.iter().any(|it| {
                others().any(|facts| facts.arguments == Arguments::AsTyped || !is_numbered(it))
            }),
        ),
        (
            "injections",
            others().any(|facts| !facts.injects)
                && !body::injections(page, frontmatter.body_start).is_empty(),
        ),
    ];
    let (language, mut page) = (ProseLanguage::of_prompt_file(page), page.to_owned());
    for (name, _) in notes.into_iter().filter(|(_, is_needed)| *is_needed) {
        let template = format!("portable/{name}.md");
        let note = builtin::render(language, &template, &serde_json::Value::Null);
        let note = note.map_err(|_| {
            Diagnostic::error(format!("the template `portable/{name}.md` is broken"))
        })?;
        // Look for the note in every language, since the skill may have been translated after the
        // note was added.
        let has_note = |other| {
            builtin::line(other, &template, &serde_json::Value::Null)
                .is_ok_and(|it| page.contains(&it))
        };
        if !ProseLanguage::all().any(has_note) {
            page = editor::with_closing_note(&page, note.trim_end());
        }
    }
    Ok(page)
}
