//! Copilot's prompt files.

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

/// Something that a prompt may be able to do.
struct Ability {
    /// Copilot's tools and tool sets that give it.
    given_by: &'static [&'static str],
    /// Claude Code's tools for it.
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
/// Without it, a subagent could do what the prompt may not.
const DELEGATING: Ability = Ability { given_by: &["agent", "runSubagent"], tools: &["Agent"] };

pub fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    // A title such as "Review the code" cannot be typed after a slash.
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
            "says in words what only the editor filled in, such as the selection".into(),
        ));
    }
    Ok(prompt)
}

/// Reads `tools:`, which lists all that a prompt may use, and `agent:`, which older files spell `mode:`.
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
    // `runCommands/terminalSelection` is one tool of a set, and only reads.
    let has = |ability: &Ability| {
        let mut names =
            listed.iter().filter_map(|tool| tool.trim_end_matches("/*").rsplit('/').next());
        names.any(|name| ability.given_by.contains(&name))
    };
    if has(&EDITING) && has(&RUNNING) {
        let remark = "could already edit files and run commands; now the tools that it did not list are available too";
        return prompt.remarks.push(("more-tools", remark.into()));
    }
    let lacking =
        [EDITING, RUNNING, BROWSING, DELEGATING].into_iter().filter(|ability| !has(ability));
    prompt.disallowed =
        lacking.flat_map(|ability| ability.tools).map(|tool| (*tool).to_owned()).collect();
}

/// What a model can act on in the place of `#tool:x` or `${selection}`.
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
    // Inside a path or a command, plain words would run into the text around them.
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
