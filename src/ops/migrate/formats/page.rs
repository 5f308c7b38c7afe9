//! A prompt as a SKILL.md.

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

/// Where a prompt comes from, and who will read the page.
pub struct Conversion<'a> {
    pub tree: Tree<'a>,
    pub name: &'a str,
    pub agents: &'a [Agent],
    pub source: &'a Path,
    pub page: &'a Path,
    pub mark: &'a MadeFrom,
    /// The project's folder, or the home folder.
    pub project: &'a Path,
}

pub struct ConvertedPrompt {
    pub text: String,
    pub losses: Vec<Loss>,
    /// As in [`Prompt::remarks`].
    pub remarks: Vec<(&'static str, String)>,
}

/// Even in a comment, three dashes would end the frontmatter.
pub(super) fn one_line(text: &str) -> String {
    if text.contains("---") || text.contains(quote::needs_escape) {
        quote::yaml_quoted(text)
    } else {
        text.into()
    }
}

pub fn write(prompt: &Prompt, conversion: &Conversion) -> ConvertedPrompt {
    let mut prompt = prompt.clone();
    // Where values have names, the hint must give their order.
    let old_hint = prompt.take_text("argument-hint");
    let hint = hint(&prompt).or(old_hint.clone());
    let replaced = old_hint.filter(|old| Some(old) != hint.as_ref());
    pass_on_the_rest(&mut prompt, conversion);
    if let Some(agent) = conversion.agents.iter().find(|agent| !agent.honours("disallowed-tools"))
        && !prompt.disallowed.is_empty()
    {
        let cause = format!(
            "it may not both edit files and run commands, and {agent} cannot keep a skill from that"
        );
        prompt.losses.push(Loss::new(HoldKind::LostRestriction, "tools:", cause));
    }
    let body = Body::write(&prompt, conversion);
    // The list of tools has its own remark or hold, and stays as a comment for the reader.
    let keys = quoted_list(
        prompt.keys.iter().filter(|(key, _)| key != "tools").map(|(key, _)| format!("{key}:")),
    );
    prompt.keys.extend(replaced.map(|old| ("argument-hint".into(), Value::Text(old))));
    let frontmatter =
        frontmatter(&prompt, hint, &body, conversion).replace('\n', text::newline(&body.text));

    if prompt.inputs().next().is_some() && body.arguments.len() > 1 {
        prompt
            .remarks
            .push(("by-position", "takes its values in order; quote one that has spaces".into()));
    }
    let Prompt { mut losses, mut remarks, .. } = prompt;
    losses.extend(body.losses);
    if !keys.is_empty() {
        remarks.push(("no-equivalent", format!("keeps {keys} only as a comment")));
    }
    if prompt.confirms_commands && !body.grants.is_empty() {
        remarks.push((
            "runs-unasked",
            format!("runs its commands without asking, by {}", quoted_list(body.grants)),
        ));
    }
    if body.is_defused {
        remarks.push((
            "defused",
            "has text that a skill would run or expand; a `\\` or a space keeps it text".into(),
        ));
    }
    ConvertedPrompt { text: frontmatter + &body.text, losses, remarks }
}

/// A skill's last argument is one word, so the model is given the others too.
fn pass_on_the_rest(prompt: &mut Prompt, conversion: &Conversion) {
    let Some(last) = prompt.positions().max().filter(|_| prompt.last_takes_rest) else { return };
    if body::numbering(conversion.agents) == Some(Arguments::OneBased) {
        return;
    }
    if prompt
        .body
        .iter()
        .any(|it| matches!(it, Piece::Shell(command) if command.contains(&Piece::Position(last))))
    {
        let cause = format!(
            "`${last}` hands a command all the remaining arguments, and in a skill it would hand it one"
        );
        prompt.losses.push(Loss::new(HoldKind::LostPlaceholder, &format!("${last}"), cause));
    }
    let ending = prompt
        .body
        .iter()
        .rev()
        .find_map(|it| if let Piece::Text(text) = it { Some(text) } else { None });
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
        format!("gains a last line, since `${last}` took all the rest"),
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
        items.iter().map(|it| format!("\n  - {}", quote::yaml(it))).collect::<String>()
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

/// The author's description, or else the first line. The model sees it unexpanded, so it holds no placeholder.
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
        found.name("name").map_or("…", |it| it.as_str()).to_owned()
    });
    let text =
        if text.ends_with('…') { text.trim_end_matches(['…', ' ', ':', '：']) } else { &text };
    (!text.is_empty()).then(|| text.to_owned())
}

/// Each named value in order, with what its author said of it.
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
        hint.map_or(format!("[{name}]"), |it| format!("[{name}: {it}]"))
    };
    (!inputs.is_empty()).then(|| inputs.iter().map(show).collect::<Vec<_>>().join(" "))
}
