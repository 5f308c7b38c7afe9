//! Adapts the author's SKILL.md to the Agent Skills standard, for the copy that goes into the
//! package.

use crate::agents::{Agent, standard};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::program;
use crate::skill::editor::Editor;
use crate::skill::{PromptFile, name};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::tools;
use crate::syntax::yaml::{self, Value};
use crate::template::portable;

pub struct PackedSkillMd {
    pub name: String,
    pub text: String,
    /// The changes that were made. Each is a phrase that completes "in the zip's SKILL.md,".
    pub changes: Vec<String>,
}

/// Frontmatter keys that restrict a skill. claude.ai does not support these keys, so an uploaded
/// skill would lose the restriction.
const RESTRICTIONS: [&str; 3] = ["disallowed-tools", "disallowedTools", "hooks"];

/// Adapts `skill_md` for upload. `folder` is the name of the skill's folder. Refuses if the skill
/// would lose a restriction, or part of its description.
pub fn adapt(skill_md: &PromptFile, folder: &str) -> Result<PackedSkillMd, Box<Diagnostic>> {
    let own = &skill_md.frontmatter;
    check_restrictions(own)?;
    let name = name::standardized(folder);
    if let Some(problem) = standard::upload_name_problem(&name) {
        return Err(Diagnostic::error(problem)
            .help(program::hint("give the skill another name with `skill rename`"))
            .into());
    }
    // Reuse the conversion for Codex, which appends lines that tell the model how to handle
    // placeholders and shell injections (!`command`) itself. claude.ai needs the same lines,
    // because it does not expand those either.
    let text = portable::portable(skill_md.text(), folder, &[Agent::CODEX])?;
    let mut editor = Editor::new(&text);
    let description = editor.frontmatter.text("description").unwrap_or_default();
    let is_too_long = editor.frontmatter.text("when_to_use").is_some()
        || description.chars().count() > standard::DESCRIPTION;
    let compatibility = own.get("compatibility").map(one_line).filter(|text| !text.is_empty());
    if is_too_long
        || compatibility.as_ref().is_some_and(|text| text.chars().count() > standard::COMPATIBILITY)
    {
        let (description, compatibility) = (standard::DESCRIPTION, standard::COMPATIBILITY);
        let message = format!(
            "claude.ai allows at most {description} characters for the description and `when_to_use` together, and {compatibility} for `compatibility`"
        );
        return Err(Diagnostic::error(message).help("shorten the text that is too long").into());
    }

    let mut changes = vec![];
    changes.extend(
        (own.text("name").as_ref() != Some(&name)).then(|| format!("`name` is set to `{name}`")),
    );
    changes.extend(own.text("description").is_none().then(|| {
        "`description` was missing, so it is set to the first line of the skill's body".into()
    }));
    changes.extend(
        own.text("when_to_use").map(|_| "`when_to_use` is added to the description".into()),
    );
    editor.set("name", &name);
    if description.contains(['<', '>']) {
        editor.set("description", &description.replace('<', "‹").replace('>', "›"));
        changes.push("the description has `‹` and `›` in place of `<` and `>`".into());
    }
    if own.get("compatibility").is_some_and(|value| value.as_text().is_none()) {
        match &compatibility {
            Some(text) => editor.set("compatibility", text),
            None => editor.remove("compatibility"),
        }
        changes.push("`compatibility` is converted to a single string".into());
    }
    // The standard's validator rejects a YAML list in brackets, so write the rules as one string.
    if let Some(list @ Value::List(_)) = editor.frontmatter.get("allowed-tools").cloned() {
        editor.set("allowed-tools", &tools::rules(&list).join(" "));
    }
    let others = unsupported_keys(&editor.frontmatter, &text);
    others.iter().for_each(|key| _ = editor.comment_out(key));
    changes.extend((!others.is_empty()).then(|| {
        format!(
            "the frontmatter keys that claude.ai does not support are commented out: {}",
            quoted_list(&others)
        )
    }));
    let body = &text[editor.frontmatter.body_start..];
    changes.extend((body.trim() != skill_md.body().trim()).then(|| {
        "only Claude Code expands placeholders and shell injections, so an added last \
         line tells the model what they mean"
            .into()
    }));
    let text = editor.finish().ok_or_else(|| {
        Diagnostic::error("the skill's frontmatter cannot be edited safely")
            .help("write one `key: value` on each line")
    })?;
    Ok(PackedSkillMd { name, text, changes })
}

/// The frontmatter keys of the SKILL.md `text` that the standard's validator would reject.
fn unsupported_keys(frontmatter: &Frontmatter, text: &str) -> Vec<String> {
    let has_shorthand = |field: &&yaml::Field| {
        field.key == "metadata"
            && yaml::parse(&text[field.lines(text)])
                .is_ok_and(|document| document.first_shorthand.is_some())
    };
    let others = frontmatter
        .fields
        .iter()
        .filter(|field| !standard::KEYS.contains(&&*field.key) || has_shorthand(field));
    others.map(|field| field.key.clone()).collect()
}

/// Refuses a skill that has a restriction which claude.ai would ignore.
fn check_restrictions(own: &Frontmatter) -> Result<(), Box<Diagnostic>> {
    let restriction = RESTRICTIONS.into_iter().find(|key| own.get(key).is_some());
    if let Some(key) =
        restriction.or((!own.model_can_invoke()).then_some("disable-model-invocation"))
    {
        let diagnostic = Diagnostic::error(format!(
            "claude.ai does not support `{key}`, so the uploaded skill would lose that restriction"
        ));
        return Err(diagnostic
            .help("if the skill is safe without the restriction, remove that key")
            .into());
    }
    Ok(())
}

fn one_line(value: &Value) -> String {
    match value {
        Value::List(items) => Vec::from_iter(items.iter().map(one_line)).join(", "),
        Value::Map(entries) => {
            Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}: {}", one_line(value))))
                .join("; ")
        }
        other => other.scalar().unwrap_or_default(),
    }
}
