//! Builds the text that Claude Code sends to the model when a user types `/name arguments`. Shell
//! injections and `@file` includes are left unexpanded.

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

/// Expands the prompt of `entry`. `typed` is everything that the user typed after the name.
/// `${CLAUDE_SESSION_ID}` is left unexpanded, because there is no session.
pub fn expand(
    workspace: &Workspace,
    settings: &[Settings],
    entry: &Entry,
    prompt_file: &PromptFile,
    typed: &str,
) -> String {
    let (source, is_space) = (prompt_file.text(), |c: char| c.is_whitespace() || c == '\u{feff}');
    let body = match &prompt_file.frontmatter.block {
        Some(block) => source[block.end + "---".len()..].trim_start_matches(is_space),
        None => source,
    };
    let mut text =
        with_arguments(body, typed.trim_matches(is_space), &prompt_file.frontmatter.arguments());
    if prompt_file.frontmatter.block.is_none() && prompt_file.file.saved_as.has_mark() {
        text.insert(0, '\u{feff}');
    }
    for (name, value) in variables(workspace, settings, entry, prompt_file) {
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
    prompt_file: &PromptFile,
) -> Vec<(&'static str, String)> {
    let effort = SettingReader::new(settings).effort(
        prompt_file.frontmatter.text("model").as_deref(),
        prompt_file.frontmatter.text("effort"),
    );
    let mut variables = vec![("PROJECT_DIR", paths::slashed(&workspace.start)), ("EFFORT", effort)];
    variables.extend(entry.has_folder.then(|| ("SKILL_DIR", paths::slashed(entry.folder()))));
    if let (ScopeKind::Plugin, Some(name)) = (entry.scope.kind, &entry.scope.namespace) {
        // Plugins are installed in `MARKETPLACE/NAME/VERSION`, so the marketplace's name is the
        // name of the folder two levels up.
        let origin = entry.scope.base.ancestors().nth(2).filter(|_| entry.scope.is_read_only);
        let id = format!("{name}-{}", origin.map_or("inline", paths::file_name));
        let data = workspace
            .personal
            .as_ref()
            .map(|personal| paths::join(&personal.folder, "plugins/data").join(id));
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
            && lead.is_some_and(|lead| lead.chars().next_back().is_none_or(char::is_whitespace));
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

/// Escapes `!` in an argument, so that the argument cannot start a shell injection (``!`command`
/// ``).
fn defused(value: &str) -> String {
    static LEADING_MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|\s)!").expect("the pattern is valid"));
    LEADING_MARK.replace_all(&value.replace("`!", "` !").replace("!`", "! `"), r"$1\!").into_owned()
}

/// Splits typed arguments at whitespace, as Claude Code does. A quote groups words only if it is
/// closed. A backslash escapes only a space.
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
                .extend(part.iter().skip(1).flatten().map(|group| group.as_str())),
        }
    }
    words.into_iter().chain(word).collect()
}

/// Joins `arguments` into the text that a user would type after `/name`, quoting where needed.
pub fn typed(arguments: &[String]) -> String {
    let quoted = |word: &String| match word.contains('"') {
        _ if !word.is_empty() && !word.contains([' ', '\t', '\n']) => word.clone(),
        true => format!("'{word}'"),
        false => format!("\"{word}\""),
    };
    arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
