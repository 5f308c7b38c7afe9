//! Copilot's prompt files.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::{Loss, Piece, Prompt};
use super::{Format, prompt};
use crate::agents::Agent;
use crate::plan::HoldKind;
use crate::skill::name;

pub(super) const FORMATS: &[Format] = &[Format {
    agent: Agent::Copilot,
    project: &[".github/prompts"],
    personal: &[],
    ending: ".prompt.md",
    nests: false,
    read,
}];

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    prompt::pattern(concat!(
        r"\$\{input:(?<input>[^:}\n]+)(?::(?<hint>[^}\n]*))?\}",
        r"|(?<project>\$\{workspaceFolder\})",
        r"|(?-u:\B)#file:(?<file>[^\s`)，。；、）]*[\w/])",
        r"|\$\{(?:selection|selectedText|lineNumber|(?:relativeF|f)ile(?:Basename|Dirname|BasenameNoExtension|Extname)?|workspaceFolderBasename)\}",
        r"|(?-u:\B)#(?:tool:[\w./-]*\w|selection\b)",
    ))
});

fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    // A title such as "Review the code" cannot be typed after a slash.
    if prompt.get("name").is_some_and(|it| name::can_be_alias(&it.to_string())) {
        prompt.name = prompt.take_text("name");
    }
    if prompt.get("tools").is_some() {
        let cause = "`tools:` limits what it may use, and a skill has no such list";
        prompt.losses.push(Loss::new(HoldKind::LostRestriction, "tools:", cause));
    }
    // `mode` is the older spelling.
    ["agent", "mode"].into_iter().for_each(|key| prompt.check_agent(key, &["agent"]));
    prompt.body = prompt::pieces(body, &PLACEHOLDER, |found| {
        let (typed, part) = (&found[0], |name| found.name(name).map(|it| it.as_str().trim().to_owned()));
        if let Some(name) = part("input") {
            Piece::Input { name, hint: part("hint").filter(|hint| !hint.is_empty()) }
        } else if let Some(path) = part("file") {
            Piece::NearFile(path)
        } else if part("project").is_some() {
            Piece::ProjectFolder
        } else {
            let cause = format!("only the editor knows `{typed}`, which would stay as typed");
            prompt.losses.push(Loss::new(HoldKind::LostPlaceholder, typed, cause));
            Piece::Text(typed.into())
        }
    });
    Ok(prompt)
}
