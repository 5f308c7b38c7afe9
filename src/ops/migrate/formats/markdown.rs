//! The generic reader for other agents' Markdown prompts: frontmatter, then a body. Each agent's
//! [`Format`] lists the placeholders that the body may use.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::prompt::{self, Loss, Piece, Prompt};
use crate::agents::{Format, Placeholder};
use crate::plan::HoldKind;

/// Matches argument placeholders. Prices such as `$100` and `$1.50` have their own alternatives,
/// which capture nothing, so that their start is not mistaken for `$1`.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    prompt::pattern(
        r"\$ARGUMENTS|\$@|\{\{args\}\}|\$\{(?:[0-9]+|@|ARGUMENTS):[^}]*\}|\$[0-9]{2,}|\$[0-9]\.[0-9]|\$([1-9])",
    )
});
static INJECTION: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"!`([^`]+)`"));

pub fn read(format: &Format, source: &str) -> Result<Prompt, String> {
    let (prompt, body) = Prompt::markdown(source)?;
    with_body(format, prompt, body)
}

/// Parses `body` into pieces and adds them to `prompt`, which already has the file's frontmatter
/// keys.
pub fn with_body(format: &Format, mut prompt: Prompt, body: &str) -> Result<Prompt, String> {
    if let Some(unrestricted) = &format.unrestricted_agents {
        prompt.check_agent("agent", &Vec::from_iter(unrestricted.iter().map(String::as_str)));
    }
    let fork = format.fork_key.as_ref().and_then(|key| prompt.take(key));
    prompt.is_forked = fork.and_then(|value| value.as_boolean()) == Some(true);

    let highest =
        ARGUMENT.captures_iter(body).filter_map(|found| position(&found)).max().unwrap_or(1);
    let mut reader = BodyReader { format, highest, losses: vec![] };
    prompt.body =
        if reader.has(Placeholder::BracedInjection) || reader.has(Placeholder::BracedMention) {
            reader.with_braces(body)?
        } else {
            reader.with_injections(body)
        };
    if reader.has(Placeholder::Turbo) && body.contains("// turbo") {
        prompt.remarks.push((
            "turbo",
            "has steps marked `// turbo`, which the original agent ran without asking; in a \
             skill, those steps need permission like any other"
                .into(),
        ));
    }
    prompt.has_mentions = reader.has(Placeholder::Mention);
    prompt.confirms_commands = reader.has(Placeholder::BracedInjection);
    prompt.last_takes_rest = format.last_takes_rest;
    prompt.losses.extend(reader.losses);
    Ok(prompt)
}

fn position(found: &Captures) -> Option<usize> {
    found.get(1)?.as_str().parse().ok()
}

struct BodyReader<'a> {
    format: &'a Format,
    /// The highest N of any `$N` placeholder in the body.
    highest: usize,
    losses: Vec<Loss>,
}

impl BodyReader<'_> {
    fn has(&self, placeholder: Placeholder) -> bool {
        self.format.placeholders.contains(&placeholder)
    }

    fn with_arguments(&mut self, text: &str) -> Vec<Piece> {
        prompt::pieces(text, &ARGUMENT, |found| match (&found[0], position(found)) {
            ("$ARGUMENTS", _) if self.has(Placeholder::Arguments) => Piece::AllArguments,
            ("$@", _) if self.has(Placeholder::DollarAt) => Piece::AllArguments,
            ("{{args}}", _) if self.has(Placeholder::BracedArguments) => Piece::AllArguments,
            // In some formats the highest `$N` takes all remaining arguments. If `$1` is the only
            // position used, `$1` then means all the arguments.
            (_, Some(_)) if self.format.last_takes_rest && self.highest == 1 => Piece::AllArguments,
            (_, Some(position)) if self.has(Placeholder::Position) => Piece::Position(position),
            (typed, _) => {
                if typed.starts_with("${") && self.has(Placeholder::ShellExpansion) {
                    let cause = format!(
                        "skills do not support the placeholder `{typed}`, so it would reach the model as literal text"
                    );
                    self.losses.push(Loss::new(HoldKind::LostPlaceholder, typed, cause));
                }
                Piece::Text(typed.into())
            }
        })
    }

    fn with_injections(&mut self, body: &str) -> Vec<Piece> {
        let (mut pieces, mut from) = (vec![], 0);
        let injects = self.has(Placeholder::Injection);
        for found in INJECTION.captures_iter(body).filter(|_| injects) {
            pieces.extend(self.with_arguments(&body[from..found.get_match().start()]));
            pieces.push(Piece::Shell(self.with_arguments(&found[1])));
            from = found.get_match().end();
        }
        pieces.extend(self.with_arguments(&body[from..]));
        pieces
    }

    /// Parses a body that uses `!{command}` and `@{file}`. The braces may be nested.
    fn with_braces(&mut self, body: &str) -> Result<Vec<Piece>, String> {
        const ARGUMENTS: &str = "{{args}}";
        let (mut pieces, mut rest) = (vec![], body);
        while let Some((brace, _)) =
            rest.match_indices('{').find(|(at, _)| rest[..*at].ends_with(['!', '@']))
        {
            let (before, opener) = (&rest[..brace - 1], &rest[brace - 1..=brace]);
            let length = closing_brace(&rest[brace..])
                .ok_or_else(|| format!("a `{opener}` in the prompt is never closed"))?;
            let inner = rest[brace + 1..brace + length].trim();
            pieces.extend(self.with_arguments(before));
            if opener == "@{" {
                pieces.push(Piece::File(inner.into()));
                if inner.contains(ARGUMENTS) {
                    self.losses.push(Loss::new(
                        HoldKind::LostPlaceholder,
                        inner,
                        "the prompt uses `{{args}}` in the path of an included file, where a skill would not replace it with the arguments",
                    ));
                }
            } else if !inner.is_empty() {
                if inner.contains(ARGUMENTS) {
                    let cause = "the original agent escapes `{{args}}` in a shell command, but a skill would pass the arguments to the shell unescaped";
                    self.losses.push(Loss::new(HoldKind::UnescapedArguments, inner, cause));
                }
                pieces.push(Piece::Shell(
                    self.with_arguments(&inner.replace(ARGUMENTS, &format!("'{ARGUMENTS}'"))),
                ));
            }
            rest = &rest[brace + length + 1..];
        }
        pieces.extend(self.with_arguments(rest));
        Ok(pieces)
    }
}

/// The byte offset of the `}` that closes the `{` at the start of `text`.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}
