//! Reads Copilot's prompt files.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::prompt::{self, Piece, Prompt};
use crate::skill::name;
use crate::syntax::yaml::Value;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    prompt::pattern(concat!(
        r"\$\{input:(?<input>[^:}\n]+)(?::(?<hint>[^}\n]*))?\}",
        r"|(?<project>\$\{workspaceFolder\})",
        r"|(?-u:\B)#file:(?<file>[^\s`)，。；、）]*[\w/])",
        r"|\$\{(?<variable>selection|selectedText|lineNumber|workspaceFolderBasename",
        r"|(?:relativeF|f)ile(?:Basename|Dirname|BasenameNoExtension|Extname)?)\}",
        r"|(?-u:\B)#(?:tool:(?<tool>[\w./-]*\w)|(?<selection>selection\b))",
    ))
});

/// A kind of action that a prompt's `tools:` list can allow, such as editing files.
struct Ability {
    /// The Copilot tools and tool sets that give this ability.
    given_by: &'static [&'static str],
    /// The Claude Code tools that give the same ability.
    tools: &'static [&'static str],
}

const EDITING: Ability = Ability {
    given_by: &["edit", "editFiles", "createFile", "createOrEditFile"],
    tools: &["Edit", "Write", "NotebookEdit"],
};
const RUNNING: Ability = Ability {
    given_by: &[
        "execute",
        "runCommands",
        "runInTerminal",
        "terminalCommand",
        "runTasks",
        "createAndRunTask",
        "shell",
    ],
    tools: &["Bash", "PowerShell", "Monitor"],
};
const BROWSING: Ability =
    Ability { given_by: &["web", "fetch", "websearch"], tools: &["WebFetch", "WebSearch"] };
/// The ability to start subagents. It is restricted too, because otherwise a restricted skill could
/// have a subagent use the forbidden tools.
const DELEGATING: Ability = Ability { given_by: &["agent", "runSubagent"], tools: &["Agent"] };

pub fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    // Use `name:` only if it can be typed as a slash name. A title such as "Review the code"
    // cannot.
    if prompt.get("name").is_some_and(|name| name::can_be_alias(&name.to_string())) {
        prompt.name = prompt.take_text("name");
    }
    restrict(&mut prompt);
    let mut uses_editor = false;
    prompt.body = prompt::pieces(body, &PLACEHOLDER, |found| {
        let part = |name| found.name(name).map(|part| part.as_str().trim().to_owned());
        if let Some(name) = part("input") {
            Piece::Input { name, hint: part("hint").filter(|hint| !hint.is_empty()) }
        } else if let Some(path) = part("file") {
            Piece::NearFile(path)
        } else if part("project").is_some() {
            Piece::ProjectFolder
        } else {
            uses_editor = true;
            Piece::Text(in_words(body, found))
        }
    });
    if uses_editor {
        prompt.remarks.push((
            "in-words",
            "used Copilot's editor variables, such as `${selection}`; skills have no such \
             variables, so each was replaced with a description in words"
                .into(),
        ));
    }
    Ok(prompt)
}

/// Turns the prompt's tool limits into a list of disallowed Claude Code tools. The limits come from
/// `tools:`, which lists every allowed tool, and from `agent:` (`mode:` in older files).
fn restrict(prompt: &mut Prompt) {
    let mode = ["agent", "mode"].iter().find_map(|key| prompt.get(key)).map(Value::to_string);
    let listed = match (prompt.get("tools"), mode.as_deref()) {
        (Some(Value::List(tools)), _) => Some(tools.iter().map(Value::to_string).collect()),
        (Some(tools), _) => Some(super::cursor::patterns(&tools.to_string())),
        (None, Some("ask")) => Some(vec!["fetch".to_owned()]),
        (None, Some("edit")) => Some(vec!["edit".to_owned()]),
        (None, _) => None,
    };
    for key in ["agent", "mode"] {
        prompt.check_agent(key, &["agent", "ask", "edit"]);
    }
    prompt.keys.retain(|(key, value)| {
        !["agent", "mode"].contains(&&**key) || value.to_string() != "agent"
    });
    let Some(listed) = listed.filter(|listed| listed.iter().all(|tool| tool != "*")) else {
        return;
    };
    // Compare only the part of each tool name after the last `/`. `runCommands/terminalSelection`
    // is a single read-only tool, so it must not count as the whole `runCommands` set.
    let has = |ability: &Ability| {
        let mut names =
            listed.iter().filter_map(|tool| tool.trim_end_matches("/*").rsplit('/').next());
        names.any(|name| ability.given_by.contains(&name))
    };
    if has(&EDITING) && has(&RUNNING) {
        let remark = "is no longer limited to the tools in its `tools:` list; that list already allowed editing files and running commands";
        return prompt.remarks.push(("more-tools", remark.into()));
    }
    let lacking =
        [EDITING, RUNNING, BROWSING, DELEGATING].into_iter().filter(|ability| !has(ability));
    prompt.disallowed =
        lacking.flat_map(|ability| ability.tools).map(|tool| (*tool).to_owned()).collect();
}

/// Replaces a Copilot variable with words that a model can act on. For example, `#tool:search`
/// becomes "the search tool".
fn in_words(body: &str, found: &Captures) -> String {
    let (before, after) = (&body[..found.get_match().start()], &body[found.get_match().end()..]);
    let is_in_code = before.ends_with('`') || after.starts_with('`');
    let has_article = ["the ", "The ", "your "].iter().any(|article| before.ends_with(article));
    if let Some(tool) = found.name("tool").and_then(|tool| tool.as_str().rsplit('/').next()) {
        let (article, noun) = (
            if has_article { "" } else { "the " },
            if after.starts_with(" tool") { "" } else { " tool" },
        );
        return if is_in_code { tool.to_owned() } else { format!("{article}{tool}{noun}") };
    }
    let words = match found.name("variable").map_or("selection", |variable| variable.as_str()) {
        "selection" | "selectedText" => "text that the user selected or pasted",
        "lineNumber" => "line that the user is on",
        "workspaceFolderBasename" => "name of the project's folder",
        variable if variable.ends_with("Dirname") => "folder of the user's current file",
        variable if variable.ends_with("NoExtension") => {
            "name of the user's current file, without its extension"
        }
        variable if variable.ends_with("Basename") => "name of the user's current file",
        variable if variable.ends_with("Extname") => "extension of the user's current file",
        _ => "file that the user has open or names",
    };
    // Inside code or a path, put the words in `<...>` to separate them from the text around them.
    let is_joined = before.ends_with(['/', '-', '_', '.', '='])
        || after
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_ascii_alphanumeric() || "/-_".contains(c));
    match (is_in_code || is_joined, has_article) {
        (true, _) => format!("<{words}>"),
        (false, true) => words.to_owned(),
        (false, false) => format!("the {words}"),
    }
}
