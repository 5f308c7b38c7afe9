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
/// and a note is appended for each Claude Code feature that an agent lacks (see [`with_notes`]).
/// `folder` is the name of the skill's folder.
pub fn portable(source: &str, folder: &str, agents: &[Agent]) -> Result<String, Box<Diagnostic>> {
    if agents::is_claude_alone(agents) {
        return Ok(source.to_owned());
    }
    let unreadable = || {
        Diagnostic::error(
            "the skill's frontmatter cannot be converted to the strict YAML that other agents need",
        )
        .help(program::hint("run `skill check` to see what is wrong"))
    };
    let is_whole = repair::damage(source, &Frontmatter::parse(source)).is_none();
    let source = editor::strict(source).filter(|_| is_whole).ok_or_else(unreadable)?;
    let source = editor::with_plain_booleans(&source)?;

    let mut editor = Editor::new(&source);
    let name = editor.frontmatter.text("name").unwrap_or_else(|| folder.to_owned());
    editor.set("name", &name);
    let typed = editor
        .frontmatter
        .get("description")
        .and_then(Value::scalar)
        .filter(|text| !text.trim().is_empty());
    let mut description =
        typed.or_else(|| editor.frontmatter.description(&source)).unwrap_or_else(|| name.clone());
    // Other agents do not read `when_to_use`, so append its text to the description. Claude Code
    // already shows the model "description - when_to_use", so joining them in that form changes
    // nothing for Claude Code.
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
                "{agent} accepts only ASCII names, but the skill is named `{name}`"
            ))
            .help("give the skill an ASCII name")
            .into());
        }
        if needs(Requirement::ShortDescription)
            && description.encode_utf16().count() > standard::DESCRIPTION
        {
            let message = format!(
                "{agent} does not accept a description of over {} characters",
                standard::DESCRIPTION
            );
            return Err(Diagnostic::error(message).help("shorten the description").into());
        }
    }
    with_notes(&editor.finish().ok_or_else(unreadable)?, agents)
}

/// Appends a note to the SKILL.md text `source` for each Claude Code feature that one of `agents`
/// does not expand, such as `$ARGUMENTS`. The note tells the model how to handle the literal text.
pub fn with_notes(source: &str, agents: &[Agent]) -> Result<String, Box<Diagnostic>> {
    let frontmatter = Frontmatter::parse(source);
    let mut placeholders =
        body::placeholders(source, frontmatter.body_start, &frontmatter.arguments());
    // If none of the agents expands `$1`, then a `$1` in the text is probably an awk column or a
    // price, and not an argument. Do not add the note that explains arguments because of it.
    if agents.iter().all(|agent| agent.facts().arguments == Arguments::AsTyped) {
        placeholders
            .retain(|placeholder| !matches!(placeholder.kind, body::PlaceholderKind::Short(_)));
    }
    let is_numbered = |placeholder: &body::Placeholder| {
        matches!(placeholder.kind, body::PlaceholderKind::All | body::PlaceholderKind::Short(_))
    };
    let others =
        || agents.iter().filter(|agent| **agent != Agent::CLAUDE).map(|agent| agent.facts());
    let notes = [
        (
            "folder",
            others().next().is_some() && source[frontmatter.body_start..].contains(body::SKILL_DIR),
        ),
        (
            "arguments",
            placeholders.iter().any(|placeholder| {
                others()
                    .any(|facts| facts.arguments == Arguments::AsTyped || !is_numbered(placeholder))
            }),
        ),
        (
            "injections",
            others().any(|facts| !facts.injects)
                && !body::injections(source, frontmatter.body_start).is_empty(),
        ),
    ];
    let (language, mut source) = (ProseLanguage::of_prompt_file(source), source.to_owned());
    for (name, _) in notes.into_iter().filter(|(_, is_needed)| *is_needed) {
        let template = format!("portable/{name}.md");
        let note = builtin::render(language, &template, &serde_json::Value::Null);
        let note = note.map_err(|_| {
            Diagnostic::error(format!("the template `portable/{name}.md` is broken"))
        })?;
        // Do not add the note twice. Look for an existing copy in every language, because the
        // skill's text may have been translated after the note was added.
        let has_note = |other| {
            builtin::line(other, &template, &serde_json::Value::Null)
                .is_ok_and(|line| source.contains(&line))
        };
        if !ProseLanguage::all().any(has_note) {
            source = editor::with_closing_note(&source, note.trim_end());
        }
    }
    Ok(source)
}
