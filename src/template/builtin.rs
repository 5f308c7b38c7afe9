//! Rendering the files under `templates/`.

use handlebars::{Handlebars, handlebars_helper};
use serde_json::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::skill::language::{ProseLanguage, TEMPLATES};
use crate::syntax::{prose, quote};

// Text, or a list of texts, as a YAML value on one line.
handlebars_helper!(yaml: |value: Json| match value {
    Value::String(text) => quote::yaml(text).into_owned(),
    Value::Array(items) => format!("[{}]", items.iter().filter_map(Value::as_str).map(flow_item).collect::<Vec<_>>().join(", ")),
    other => other.to_string(),
});
// Text for the body, in which the client expands nothing.
handlebars_helper!(literal: |text: str, arguments: Vec<String>| prose::literal(text, &arguments));
// The same, for a cell of a table.
handlebars_helper!(cell: |text: str, arguments: Vec<String>| prose::literal(text, &arguments).replace('|', r"\|"));
// The item at `index` of a numbered list.
handlebars_helper!(step: |index: u64, text: str| {
    let number = format!("{}. ", index + 1);
    let lines: Vec<&str> = text.trim().lines().collect();
    format!("{number}{}", lines.join(&format!("\n{}", " ".repeat(number.len()))))
});
// The names of arguments, as the menu shows them.
handlebars_helper!(hint: |names: Vec<String>| format!("[{}]", names.join("] [")));

/// Inside brackets, commas and braces end a value too.
fn flow_item(text: &str) -> String {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_word { quote::yaml(text).into_owned() } else { quote::yaml_quoted(text) }
}

/// Renders `templates/{language}/{name}.hbs`, or the English one where the language has none.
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
    let source = source.ok_or_else(|| failure("there is no such text file".into()))?;
    // Compiling it takes longer than most templates do.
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

/// Renders a template that is one line, less its line ending.
pub fn line(language: ProseLanguage, name: &str, data: &Value) -> Result<String> {
    Ok(render(language, name, data)?.trim_end().to_owned())
}
