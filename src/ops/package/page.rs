//! The packed page: the author's, adapted to the Agent Skills standard.

use crate::agents::{Agent, standard};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::program;
use crate::skill::editor::Editor;
use crate::skill::{PromptFile, name};
use crate::syntax::tools;
use crate::syntax::yaml::{self, Value};
use crate::template::portable;

pub struct PackedPage {
    pub name: String,
    pub text: String,
    /// Each completes "in the packed page, ".
    pub changes: Vec<String>,
}

/// Keys that forbid something. An upload has no such keys, so without them the skill could do more.
const RESTRICTIONS: [&str; 3] = ["disallowed-tools", "disallowedTools", "hooks"];

/// `folder` is the name of the skill's. Refuses where the skill would become unsafe, or lose a part of its description.
pub fn adapt(page: &PromptFile, folder: &str) -> Result<PackedPage, Box<Diagnostic>> {
    let own = &page.frontmatter;
    let restriction = RESTRICTIONS.into_iter().find(|key| own.get(key).is_some());
    if let Some(key) =
        restriction.or((!own.model_can_invoke()).then_some("disable-model-invocation"))
    {
        let diagnostic = Diagnostic::error(format!(
            "an upload has no `{key}`, and without it the skill could do more"
        ));
        return Err(diagnostic.help("if the skill is safe without it, remove that key").into());
    }
    let name = name::standardized(folder);
    if let Some(problem) = standard::upload_name_problem(&name) {
        return Err(Diagnostic::error(problem)
            .help(program::hint("give it another name with `skill rename`"))
            .into());
    }
    // Like claude.ai, Codex expands and runs nothing, so the same closing lines serve.
    let text = portable::portable(page.text(), folder, &[Agent::CODEX])?;
    let mut editor = Editor::new(&text);
    let description = editor.frontmatter.text("description").unwrap_or_default();
    let is_too_long = editor.frontmatter.text("when_to_use").is_some()
        || description.chars().count() > standard::DESCRIPTION;
    let compatibility = own.get("compatibility").map(one_line).filter(|text| !text.is_empty());
    if is_too_long
        || compatibility.as_ref().is_some_and(|it| it.chars().count() > standard::COMPATIBILITY)
    {
        let (description, compatibility) = (standard::DESCRIPTION, standard::COMPATIBILITY);
        let message = format!(
            "an upload takes {description} characters of what it does and when, and {compatibility} of `compatibility`"
        );
        return Err(Diagnostic::error(message).help("shorten it").into());
    }

    let mut changes = vec![];
    changes
        .extend((own.text("name").as_ref() != Some(&name)).then(|| format!("`name` is `{name}`")));
    changes.extend(
        own.text("description").is_none().then(|| "the first line is the description".into()),
    );
    changes.extend(own.text("when_to_use").map(|_| "`when_to_use` joins the description".into()));
    editor.set("name", &name);
    if description.contains(['<', '>']) {
        editor.set("description", &description.replace('<', "‹").replace('>', "›"));
        changes.push("the description has `‹` and `›` for `<` and `>`".into());
    }
    if own.get("compatibility").is_some_and(|value| value.as_text().is_none()) {
        match &compatibility {
            Some(text) => editor.set("compatibility", text),
            None => editor.remove("compatibility"),
        }
        changes.push("`compatibility` is one string".into());
    }
    // The standard's validator takes no brackets.
    if let Some(list @ Value::List(_)) = editor.frontmatter.get("allowed-tools").cloned() {
        editor.set("allowed-tools", &tools::rules(&list).join(" "));
    }
    let has_shorthand = |field: &&yaml::Field| {
        field.key == "metadata"
            && yaml::parse(&text[field.lines(&text)]).is_ok_and(|it| it.first_shorthand.is_some())
    };
    let others = editor
        .frontmatter
        .fields
        .iter()
        .filter(|it| !standard::KEYS.contains(&&*it.key) || has_shorthand(it));
    let others: Vec<String> = others.map(|field| field.key.clone()).collect();
    others.iter().for_each(|key| _ = editor.comment_out(key));
    changes
        .extend((!others.is_empty()).then(|| format!("{} became a comment", quoted_list(&others))));
    let body = &text[editor.frontmatter.body_start..];
    changes.extend(
        (body.trim() != page.body().trim())
            .then(|| "a closing line tells the model what the client would have expanded".into()),
    );
    let text = editor.finish().ok_or_else(|| {
        Diagnostic::error("its frontmatter cannot be edited").help("write one `key: value` a line")
    })?;
    Ok(PackedPage { name, text, changes })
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
