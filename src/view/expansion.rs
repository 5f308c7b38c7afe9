//! The text that Claude Code sends the model for `/name arguments`. Injections and `@file` stay as they are written.

use std::sync::LazyLock;

use regex::Regex;

use super::model::SettingReader;
use super::plugin_options::PluginOption;
use super::settings::Settings;
use super::{Entry, ScopeKind, Workspace};
use crate::base::paths;
use crate::skill::PromptFile;
use crate::syntax::body::{self, PlaceholderKind};
use crate::syntax::splice::Splices;

/// `typed` is all that follows the name. `${CLAUDE_SESSION_ID}` stays, since no session has begun.
pub fn expand(
    workspace: &Workspace,
    settings: &[Settings],
    entry: &Entry,
    page: &PromptFile,
    typed: &str,
) -> String {
    let (source, is_space) = (page.text(), |c: char| c.is_whitespace() || c == '\u{feff}');
    let body = match &page.frontmatter.block {
        Some(block) => source[block.end + "---".len()..].trim_start_matches(is_space),
        None => source,
    };
    let mut text =
        with_arguments(body, typed.trim_matches(is_space), &page.frontmatter.arguments());
    if page.frontmatter.block.is_none() && page.file.saved_as.has_mark() {
        text.insert(0, '\u{feff}');
    }
    for (name, value) in variables(workspace, settings, entry, page) {
        text = text.replace(&format!("${{CLAUDE_{name}}}"), &value);
    }
    if entry.scope.kind == ScopeKind::Plugin && text.contains("${user_config.") {
        for option in PluginOption::all(workspace, settings, &entry.scope) {
            text = text.replace(&format!("${{user_config.{}}}", option.name), &option.text());
        }
    }
    if entry.has_folder {
        format!("Base directory for this skill: {}\n\n{text}", entry.folder().display())
    } else {
        text
    }
}

fn variables(
    workspace: &Workspace,
    settings: &[Settings],
    entry: &Entry,
    page: &PromptFile,
) -> Vec<(&'static str, String)> {
    let effort = SettingReader::new(settings)
        .effort(page.frontmatter.text("model").as_deref(), page.frontmatter.text("effort"));
    let mut variables = vec![("PROJECT_DIR", paths::slashed(&workspace.start)), ("EFFORT", effort)];
    variables.extend(entry.has_folder.then(|| ("SKILL_DIR", paths::slashed(entry.folder()))));
    if let (ScopeKind::Plugin, Some(name)) = (entry.scope.kind, &entry.scope.namespace) {
        // An installed plugin lies in `MARKETPLACE/NAME/VERSION`.
        let origin = entry.scope.base.ancestors().nth(2).filter(|_| entry.scope.is_read_only);
        let id = format!("{name}-{}", origin.map_or("inline", paths::file_name));
        let data =
            workspace.personal.as_ref().map(|it| paths::join(&it.folder, "plugins/data").join(id));
        variables.push(("PLUGIN_ROOT", paths::slashed(&entry.scope.base)));
        variables.extend(data.map(|data| ("PLUGIN_DATA", paths::slashed(&data))));
    }
    variables
}

fn with_arguments(body: &str, typed: &str, declared: &[String]) -> String {
    let (words, mut splices, mut is_taken) = (words(typed), Splices::default(), false);
    for placeholder in body::replaced(body, 0, declared) {
        let value = match placeholder.kind {
            PlaceholderKind::All => typed,
            PlaceholderKind::Short(index) | PlaceholderKind::Indexed(index) => {
                let Some(word) = words.get(index) else { continue };
                word
            }
            PlaceholderKind::Named => {
                let position =
                    declared.iter().position(|name| *name == body[placeholder.span.clone()][1..]);
                position.and_then(|index| words.get(index)).map_or("", String::as_str)
            }
        };
        let lead = body[..placeholder.span.start].strip_suffix('!');
        let would_inject = value.starts_with('`')
            && lead.is_some_and(|it| it.chars().next_back().is_none_or(char::is_whitespace));
        is_taken |=
            splices.replace(placeholder.span, " ".repeat(would_inject.into()) + &defused(value));
    }
    body::escapes(body, 0, declared).for_each(|at| _ = splices.replace(at..at + 1, ""));
    let text = splices.apply(body);
    if is_taken || typed.is_empty() {
        text
    } else {
        format!("{text}\n\nARGUMENTS: {}", defused(typed))
    }
}

/// An argument in a form that cannot start an injection.
fn defused(value: &str) -> String {
    static LEADING_MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|\s)!").expect("the pattern is valid"));
    LEADING_MARK.replace_all(&value.replace("`!", "` !").replace("!`", "! `"), r"$1\!").into_owned()
}

/// Split at spaces. A quote counts only if it is closed, and a backslash only before a space.
fn words(typed: &str) -> Vec<String> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"((?:\\.|[^"\\])*)"|'([^']*)'|\\( )|([ \t\r\n]+)|(.)"#)
            .expect("the pattern is valid")
    });
    let (mut words, mut word) = (vec![], None::<String>);
    for part in PART.captures_iter(typed) {
        match part.get(4) {
            Some(_) => words.extend(word.take()),
            None => word
                .get_or_insert_default()
                .extend(part.iter().skip(1).flatten().map(|it| it.as_str())),
        }
    }
    words.into_iter().chain(word).collect()
}

/// What a user types after the name to pass `arguments`.
pub fn typed(arguments: &[String]) -> String {
    let quoted = |word: &String| match word.contains('"') {
        _ if !word.is_empty() && !word.contains([' ', '\t', '\n']) => word.clone(),
        true => format!("'{word}'"),
        false => format!("\"{word}\""),
    };
    arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
