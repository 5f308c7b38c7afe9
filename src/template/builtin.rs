//! Renders the built-in Handlebars templates, which are embedded from the `templates/` folder.

use handlebars::{Handlebars, handlebars_helper};
use serde_json::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::skill::language::{ProseLanguage, TEMPLATES};
use crate::syntax::{prose, quote};

// The `yaml` helper formats a string, or a list of strings, as a one-line YAML value.
handlebars_helper!(yaml: |value: Json| match value {
    Value::String(text) => quote::yaml(text).into_owned(),
    Value::Array(items) => format!("[{}]", items.iter().filter_map(Value::as_str).map(flow_item).collect::<Vec<_>>().join(", ")),
    other => other.to_string(),
});
// Templates call this helper `prose`. It escapes text for a skill's body, so that Claude Code
// expands nothing in that text.
handlebars_helper!(literal: |text: str, arguments: Vec<String>| prose::literal(text, &arguments));
// The `cell` helper escapes text like `prose`, and also escapes `|` for use in a table cell.
handlebars_helper!(cell: |text: str, arguments: Vec<String>| prose::literal(text, &arguments).replace('|', r"\|"));
// The `step` helper formats `text` as a numbered list item. `index` counts from 0.
handlebars_helper!(step: |index: u64, text: str| {
    let number = format!("{}. ", index + 1);
    let lines: Vec<&str> = text.trim().lines().collect();
    format!("{number}{}", lines.join(&format!("\n{}", " ".repeat(number.len()))))
});
// The `hint` helper formats argument names for `argument-hint`, as in `[file] [branch]`.
handlebars_helper!(hint: |names: Vec<String>| format!("[{}]", names.join("] [")));

/// Quotes `text` as an item of a YAML `[a, b]` list. Anything but a single word gets quotes,
/// because a comma or a brace would end an unquoted item.
fn flow_item(text: &str) -> String {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_word { quote::yaml(text).into_owned() } else { quote::yaml_quoted(text) }
}

/// Renders `templates/{language}/{name}.hbs`. Falls back to the English template if the language
/// has no such file.
pub fn render(language: ProseLanguage, name: &str, data: &Value) -> Result<String> {
    let failure = |cause: String| {
        Error::failed(Diagnostic::error(format!("the template `{name}` is broken: {cause}")))
    };
    let file =
        |language: ProseLanguage| TEMPLATES.get_file(format!("{}/{name}.hbs", language.tag()));
    let source = file(language)
        .or_else(|| file(ProseLanguage::default()))
        .and_then(|file| file.contents_utf8());
    let mut engine = Handlebars::new();
    engine.set_strict_mode(true);
    engine.register_escape_fn(handlebars::no_escape);
    engine.register_helper("yaml", Box::new(yaml));
    engine.register_helper("prose", Box::new(literal));
    engine.register_helper("step", Box::new(step));
    engine.register_helper("hint", Box::new(hint));
    engine.register_helper("cell", Box::new(cell));
    let source = source.ok_or_else(|| {
        failure("its file is missing from this build of the program, or is not UTF-8".into())
    })?;
    // Register the `frontmatter` partial only if the template uses it, because compiling the
    // partial is slow.
    if source.contains("{{> frontmatter}}") {
        let partial = TEMPLATES
            .get_file("frontmatter.hbs")
            .and_then(|file| file.contents_utf8())
            .unwrap_or_default();
        engine
            .register_partial("frontmatter", partial)
            .map_err(|error| failure(error.to_string()))?;
    }
    engine.render_template(source, data).map_err(|error| failure(error.to_string()))
}

/// Renders a one-line template, and removes its trailing line ending.
pub fn line(language: ProseLanguage, name: &str, data: &Value) -> Result<String> {
    Ok(render(language, name, data)?.trim_end().to_owned())
}
