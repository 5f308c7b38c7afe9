//! Writes an imported prompt as a SKILL.md.

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::body;
use super::body::Body;
use super::mark::MadeFrom;
use super::prompt::{Loss, Piece, Prompt, Trigger};
use crate::agents::{Agent, Arguments};
use crate::base::diagnostic::quoted_list;
use crate::base::text;
use crate::ops::migrate::Tree;
use crate::plan::HoldKind;
use crate::syntax::frontmatter::derived_description;
use crate::syntax::quote;
use crate::syntax::yaml::Value;

/// The context for converting one prompt: its source file, the SKILL.md to write, and the agents
/// that will load the skill.
pub struct Conversion<'a> {
    pub tree: Tree<'a>,
    pub name: &'a str,
    pub agents: &'a [Agent],
    pub source: &'a Path,
    pub skill_md: &'a Path,
    pub mark: &'a MadeFrom,
    /// The project's folder, or the home folder for a personal prompt.
    pub project: &'a Path,
}

pub struct ConvertedPrompt {
    pub text: String,
    pub losses: Vec<Loss>,
    /// Harmless differences from the source, in the same form as [`Prompt::remarks`].
    pub remarks: Vec<(&'static str, String)>,
}

/// Makes `text` safe for a one-line frontmatter comment, by quoting it if needed. A `---` would end
/// the frontmatter even inside a comment.
pub(super) fn one_line(text: &str) -> String {
    if text.contains("---") || text.contains(quote::needs_escape) {
        quote::yaml_quoted(text)
    } else {
        text.into()
    }
}

pub fn write(prompt: &Prompt, conversion: &Conversion) -> ConvertedPrompt {
    let mut prompt = prompt.clone();
    // A skill takes arguments by position, so users must know their order. If the prompt has named
    // arguments, replace its `argument-hint` with one that lists them in order.
    let old_hint = prompt.take_text("argument-hint");
    let hint = hint(&prompt).or(old_hint.clone());
    let replaced = old_hint.filter(|old| Some(old) != hint.as_ref());
    pass_on_the_rest(&mut prompt, conversion);
    if let Some(agent) = conversion.agents.iter().find(|agent| !agent.honours("disallowed-tools"))
        && !prompt.disallowed.is_empty()
    {
        let cause = format!(
            "the prompt restricts editing files or running commands, but {agent} cannot enforce that restriction on a skill"
        );
        prompt.losses.push(Loss::new(HoldKind::LostRestriction, "tools:", cause));
    }
    let body = Body::write(&prompt, conversion);
    // List the frontmatter keys that skills have no equivalent for, to tell the user. Leave out
    // `tools:`, which is reported separately. The key is still kept as a comment in the SKILL.md.
    let keys = quoted_list(
        prompt.keys.iter().filter(|(key, _)| key != "tools").map(|(key, _)| format!("{key}:")),
    );
    prompt.keys.extend(replaced.map(|old| ("argument-hint".into(), Value::Text(old))));
    let frontmatter =
        frontmatter(&prompt, hint, &body, conversion).replace('\n', text::newline(&body.text));

    if prompt.inputs().next().is_some() && body.arguments.len() > 1 {
        prompt.remarks.push((
            "by-position",
            "takes its arguments by position, not by name; put quotes around an argument that \
             has spaces"
                .into(),
        ));
    }
    let Prompt { mut losses, mut remarks, .. } = prompt;
    losses.extend(body.losses);
    if !keys.is_empty() {
        remarks.push((
            "no-equivalent",
            format!("keeps {keys} only as a comment in its frontmatter, because skills have no equivalent key"),
        ));
    }
    if prompt.confirms_commands && !body.grants.is_empty() {
        remarks.push((
            "runs-unasked",
            format!(
                "runs its shell commands without asking (the original prompt asked first), \
                 because its `allowed-tools` has {}",
                quoted_list(body.grants)
            ),
        ));
    }
    if body.is_defused {
        remarks.push((
            "defused",
            "has plain text that a skill would mistake for a placeholder, a shell injection or an \
             `@path` include; a `\\` or a space was added to prevent that"
                .into(),
        ));
    }
    ConvertedPrompt { text: frontmatter + &body.text, losses, remarks }
}

/// Handles formats in which the highest `$N` takes all remaining arguments. In a skill `$N` is one
/// word, so a last line is added that gives the model all the arguments.
fn pass_on_the_rest(prompt: &mut Prompt, conversion: &Conversion) {
    let Some(last) = prompt.positions().max().filter(|_| prompt.last_takes_rest) else { return };
    if body::numbering(conversion.agents) == Some(Arguments::OneBased) {
        return;
    }
    if prompt.body.iter().any(
        |piece| matches!(piece, Piece::Shell(command) if command.contains(&Piece::Position(last))),
    ) {
        let cause = format!(
            "in the prompt, `${last}` passes all the remaining arguments to a shell command; in \
             a skill it would pass only one"
        );
        prompt.losses.push(Loss::new(HoldKind::LostPlaceholder, &format!("${last}"), cause));
    }
    let ending = prompt
        .body
        .iter()
        .rev()
        .find_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let ending = ending.map_or("", String::as_str);
    let gap = text::newline(ending).repeat(if ending.ends_with('\n') { 1 } else { 2 });
    let line = format!(
        "{gap}Any arguments after the first {last} belong to the last of those. All of them, as typed: "
    );
    prompt.body.extend([
        Piece::Text(line),
        Piece::AllArguments,
        Piece::Text(text::newline(ending).into()),
    ]);
    prompt.remarks.push((
        "remaining-arguments",
        format!(
            "has an added last line that shows the model all the arguments: `${last}` meant all \
             the remaining arguments in the original prompt, but means only one in a skill"
        ),
    ));
}

fn frontmatter(
    prompt: &Prompt,
    hint: Option<String>,
    body: &Body,
    conversion: &Conversion,
) -> String {
    let mut block = String::from("---\n");
    let mut set = |key: &str, value: &str| _ = writeln!(block, "{key}:{value}");
    let scalar = |text: &str| format!(" {}", quote::yaml(text));
    let list = |items: &[String]| {
        items.iter().map(|item| format!("\n  - {}", quote::yaml(item))).collect::<String>()
    };

    set("name", &scalar(conversion.name));
    let description = description(prompt);
    set("description", &scalar(description.as_deref().unwrap_or(conversion.name)));
    if let Some(hint) = hint {
        set("argument-hint", &scalar(&hint));
    }
    if !body.arguments.is_empty() && body::numbering(conversion.agents).is_none() {
        set("arguments", &list(&body.arguments));
    }
    match &prompt.start {
        Trigger::Model(patterns) => {
            set("user-invocable", " false");
            if !patterns.is_empty() {
                set("paths", &list(patterns));
            }
        }
        _ => set("disable-model-invocation", " true"),
    }
    if prompt.is_forked {
        set("context", " fork");
    }
    if !body.grants.is_empty() {
        set("allowed-tools", &list(&body.grants));
    }
    if !prompt.disallowed.is_empty()
        && conversion.agents.iter().any(|agent| agent.honours("disallowed-tools"))
    {
        set("disallowed-tools", &scalar(&prompt.disallowed.join(", ")));
    }
    for (key, value) in &prompt.keys {
        _ = writeln!(block, "# {}: {}", one_line(key), one_line(&value.to_string()));
    }
    format!("{block}{}\n---\n", conversion.mark)
}

/// The author's description, or else the body's first line. Placeholders are removed, because they
/// are not expanded in a description.
fn description(prompt: &Prompt) -> Option<String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        super::prompt::pattern(
            r"\$\{input:(?<name>[^:}]+)[^}]*\}|\{\{args\}\}|\$ARGUMENTS|\$\{[a-z][a-zA-Z]*\}|[!@]\{[^}]*\}",
        )
    });
    let first_line = || {
        let words = prompt.body.iter().map(|piece| match piece {
            Piece::Text(text) | Piece::Input { name: text, .. } => text.as_str(),
            _ => "…",
        });
        derived_description(
            words.collect::<String>().lines().find(|line| line.contains(char::is_alphanumeric))?,
        )
    };
    let text = prompt.description.clone().or_else(first_line)?;
    let text = PLACEHOLDER.replace_all(&text, |found: &regex::Captures| {
        found.name("name").map_or("…", |name| name.as_str()).to_owned()
    });
    let text =
        if text.ends_with('…') { text.trim_end_matches(['…', ' ', ':', '：']) } else { &text };
    (!text.is_empty()).then(|| text.to_owned())
}

/// Builds the `argument-hint`: each named argument in order, with the author's hint for that
/// argument, as in `[file: the file to review] [tone]`.
fn hint(prompt: &Prompt) -> Option<String> {
    let mut inputs: Vec<(&str, Option<&str>)> = vec![];
    for (name, hint) in prompt.inputs() {
        match inputs
            .iter_mut()
            .find(|(known, _)| body::argument_name(known) == body::argument_name(name))
        {
            Some((_, known)) => *known = known.or(hint),
            None => inputs.push((name, hint)),
        }
    }
    let show = |(name, hint): &(&str, Option<&str>)| {
        hint.map_or(format!("[{name}]"), |hint| format!("[{name}: {hint}]"))
    };
    (!inputs.is_empty()).then(|| inputs.iter().map(show).collect::<Vec<_>>().join(" "))
}
