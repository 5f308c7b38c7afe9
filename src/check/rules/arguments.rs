//! Lint rules for `$0`, `$1` and so on. Claude Code replaces these placeholders with the skill's
//! arguments, even inside code blocks.

use super::prelude::*;
use crate::skill::dollars::{self, MAX_DOLLARS, Meaning, SHELLS};
use crate::syntax::body;
use crate::syntax::body::{Placeholder, PlaceholderKind};

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: renumbers the arguments.
    ///
    /// The skill uses `$1` but not `$0`. Claude Code counts arguments from zero, in skills and in
    /// commands, although older documentation said otherwise. So `$1` is the second argument, and
    /// the first argument is never used.
    ///
    /// In a code block or inline code, `$1` may belong to the code. Such a `$1` is reported only if
    /// the skill has an `argument-hint`. No fix is offered if the file has a `$1`, `$2` or similar
    /// that could be either an argument or something else, such as a shell parameter.
    OneBasedArgument = "one-based-argument", Warning, Body, has_one_cause;

    /// Warning. Unsafe fix: escapes the `$` with a backslash.
    ///
    /// The body has a `$1`, `$2` or similar that is meant as a price, or as part of awk, SQL or
    /// shell code. Claude Code replaces the `$1` with one of the skill's arguments, so the model
    /// reads the wrong code or price. Code fences and quotes do not prevent the replacement. Write
    /// `\$1` instead.
    ///
    /// A high number such as `$20` is not reported, because users rarely pass so many arguments.
    /// Claude Code does not replace `$1,200`, `$1.50` or the `$1` in a simple awk program such as
    /// `awk '{print $1}'`, so those are not reported either. No fix is offered if the file has a
    /// `$1`, `$2` or similar that could be either an argument or something else.
    ///
    /// The finding is only advice in a code comment. If the skill takes no arguments, the finding is
    /// a warning only for a price, for a shell injection (!`command`), and for awk code or a
    /// back-reference in a shell command.
    ReplacedDollar = "replaced-dollar", Warning, Body, has_one_cause;
}

/// Words of an `argument-hint` that stand for a value without spaces.
const SINGLE_WORDS: [&str; 8] =
    ["path", "file", "url", "branch", "number", "-id", "version", "name"];
type Dollar<'a> = (&'a Placeholder, Meaning);

/// The `$` placeholders of one file, sorted by what the author meant.
struct Dollars<'a> {
    /// The placeholders that are meant as skill arguments.
    arguments: Vec<Dollar<'a>>,
    /// The placeholders that are meant as something else, such as prices.
    others: Vec<Dollar<'a>>,
    /// Whether the skill has an `argument-hint` or uses a numbered argument.
    takes_numbered: bool,
    /// Whether the meaning of every placeholder is clear. If not, `one-based-argument` and
    /// `replaced-dollar` offer no fix, because fixing only some placeholders would leave the file
    /// inconsistent.
    is_clear: bool,
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let all = body::replaced(file.text, file.frontmatter.body_start, &file.frontmatter.arguments());
    let meaning = |dollar: &Placeholder| {
        let surroundings = dollars::Surroundings {
            text: file.text,
            code: file.code(),
            has_hint: has_hint(file),
            is_injected: file.is_injected(dollar.span.start),
        };
        dollars::meaning(&surroundings, dollar)
    };
    let (arguments, others): (Vec<_>, Vec<_>) =
        all.iter().take(MAX_DOLLARS).map(|dollar| (dollar, meaning(dollar))).partition(
            |(_, meaning)| matches!(meaning, Meaning::Argument | Meaning::ProbablyArgument),
        );
    let takes_numbered =
        has_hint(file) || arguments.iter().any(|(dollar, _)| index(dollar).is_some());
    let is_unclear = |(_, meaning): &Dollar| match meaning {
        Meaning::ProbablyArgument => true,
        Meaning::ProbablyOther(_) => takes_numbered,
        Meaning::Argument | Meaning::Other(_) => false,
    };
    let is_clear = all.len() <= MAX_DOLLARS && !arguments.iter().chain(&others).any(is_unclear);
    let dollars = Dollars { arguments, others, takes_numbered, is_clear };
    check_replaced(file, &dollars, findings);
    check_one_based(file, &dollars, findings);
}

fn has_hint(file: &CheckedFile) -> bool {
    file.frontmatter.get("argument-hint").is_some()
}

fn check_replaced(file: &CheckedFile, dollars: &Dollars, findings: &mut Vec<Finding>) {
    let &Dollars { ref arguments, ref others, takes_numbered, is_clear } = dollars;
    let takes_arguments =
        has_hint(file) || arguments.iter().any(|(dollar, _)| dollar.kind == PlaceholderKind::All);
    let highest_reported = if takes_arguments { 9 } else { 2 };
    // In a skill that takes numbered arguments, do not report a `$N` that only might be a price,
    // because it could be one of those arguments. For example, `$2+` may mean "argument 2 and the
    // rest".
    let is_reported = |(dollar, meaning): &&(&Placeholder, Meaning)| {
        index(dollar) <= Some(highest_reported)
            && !(takes_numbered && *meaning == Meaning::ProbablyOther("the price"))
    };
    if let Some((first, Meaning::Other(whose) | Meaning::ProbablyOther(whose))) =
        others.iter().filter(is_reported).min_by_key(|(dollar, _)| index(dollar))
    {
        let typed = &file.text[first.span.clone()];
        let escapes = others
            .iter()
            .map(|(dollar, _)| (dollar.span.start..dollar.span.start, "\\".to_owned()));
        let fix = is_clear.then(|| {
            Fix::edits(escapes.collect())
                .changing(format!("`{typed}` is no longer replaced by an argument"))
        });
        let finding = file.at(
            Rule::ReplacedDollar,
            first.span.clone(),
            format!("Claude Code will replace {whose} `{typed}` with an argument"),
        );
        let help = format!(
            "write `\\{typed}`{}",
            if others.len() > 1 { ", and escape the other `$N` in the same way" } else { "" }
        );
        let is_futile = |dollar: &Placeholder| {
            let line = file.line(dollar.span.start);
            // Outside a script, `$0` cannot locate the plugin, so escaping it would not help.
            line.to_lowercase().contains("usage: $0") || line.contains("CLAUDE_PLUGIN_ROOT:-")
        };
        // Claude Code replaces `$N` only if the user passes that many arguments. Estimate the
        // lowest N that users will not reach. There is no such N if the skill uses `$ARGUMENTS`
        // without an `argument-hint`, because it may get any number of arguments.
        let first_unlikely = match file.frontmatter.get("argument-hint") {
            Some(hint) => {
                // A word of the hint such as `<message>` stands for several arguments, but a flag, a
                // choice such as `on|off` or a word such as `<path>` is exactly one.
                let hint = hint.to_string().to_lowercase().replace(" | ", "|");
                let is_one = |word: &str| {
                    word.trim_start_matches(['[', '"']).starts_with('-')
                        || word.contains('|')
                        || SINGLE_WORDS.iter().any(|single| word.contains(single))
                            && !word.contains("...")
                };
                hint.split_whitespace().count() + usize::from(!hint.split_whitespace().all(is_one))
            }
            None if takes_arguments => usize::MAX,
            None => 2,
        };
        // Code in a skill that takes no arguments is usually there to teach, and not to be run. A
        // comment is never run.
        let is_only_read = |dollar: &Placeholder, meaning: Meaning| {
            let at = dollar.span.start;
            let fence = file.code().fence_at(at);
            let is_comment = fence.is_some() && file.line(at).trim_start().starts_with("# ");
            // The model copies such a command as it is, and a changed one still runs, wrongly.
            let is_copied = matches!(meaning, Meaning::Other("awk's" | "the back-reference"))
                && fence.is_none_or(|fence| SHELLS.contains(&fence.language));
            (is_comment || !takes_arguments && !is_copied) && !file.is_injected(at)
        };
        let is_harmless =
            others.iter().filter(is_reported).all(|(dollar, meaning)| match meaning {
                Meaning::ProbablyOther("the placeholder") => true,
                // A price such as `$2` is replaced only if the user passes a third argument. That
                // is rare, unless `argument-hint` asks for so many.
                Meaning::Other("the price") | Meaning::ProbablyOther("the price") => {
                    index(dollar) >= Some(first_unlikely.max(2))
                }
                _ if has_hint(file) && index(dollar) >= Some(first_unlikely) => true,
                _ => is_futile(dollar) || is_only_read(dollar, *meaning),
            });
        let consequence = match arguments.is_empty() {
            true => {
                "Claude Code then leaves out the `ARGUMENTS:` line, so the model loses the other arguments"
            }
            false => "Claude Code replaces `$N` even inside code fences and quotes",
        };
        findings.push(finding.note(consequence).help(help).fix(fix).advice_if(is_harmless));
    }
}

fn check_one_based(file: &CheckedFile, dollars: &Dollars, findings: &mut Vec<Finding>) {
    let &Dollars { ref arguments, is_clear, .. } = dollars;
    let has_index =
        |number: usize| arguments.iter().any(|(dollar, _)| index(dollar) == Some(number));
    // Count how many consecutive numbers the skill uses: `$1`, `$2`, and so on. A number after a
    // gap, such as a lone `$5`, is probably not an argument.
    let last = (1..).take_while(|number| has_index(*number)).count();
    let takes_first =
        has_index(0) || arguments.iter().any(|(dollar, _)| dollar.kind == PlaceholderKind::Named);
    let is_second = |(dollar, meaning): &&(&Placeholder, Meaning)| {
        index(dollar) == Some(1)
            && !file.is_example(dollar.span.start)
            && (has_hint(file) || *meaning == Meaning::Argument)
    };
    if let Some((second, _)) = arguments.iter().find(is_second).filter(|_| !takes_first) {
        let renumbered = arguments.iter().filter_map(|(dollar, _)| {
            let (typed, index) = (&file.text[dollar.span.clone()], index(dollar)?);
            Some((dollar.span.clone(), typed.replace(&index.to_string(), &(index - 1).to_string())))
        });
        let has_no_gap = arguments.iter().all(|(dollar, _)| index(dollar) <= Some(last));
        // Renumber only if `argument-hint` lists enough arguments. Without a hint, do not renumber
        // if the skill also uses `$ARGUMENTS`, because the skill then already gets its arguments,
        // and `$1` may mean something else.
        let is_expected = match file.frontmatter.get("argument-hint") {
            Some(hint) => last <= hint.to_string().split_whitespace().count(),
            None => arguments.iter().all(|(dollar, _)| dollar.kind != PlaceholderKind::All),
        };
        let fix = (is_clear && has_no_gap && is_expected).then(|| {
            Fix::edits(renumbered.collect())
                .changing("`$1` becomes `$0`, `$2` becomes `$1`, and so on")
        });
        let takes_all = arguments.iter().any(|(dollar, _)| dollar.kind == PlaceholderKind::All);
        let message = format!(
            "`{}` is the second argument, {}",
            &file.text[second.span.clone()],
            if takes_all { "not the first" } else { "and the first argument is never used" }
        );
        findings.push(
            file.at(Rule::OneBasedArgument, second.span.clone(), message)
                .help(if last > 1 {
                    "the first argument is `$0`, so subtract one from each number"
                } else {
                    "the first argument is `$0`"
                })
                .fix(fix),
        );
    }
}

fn index(dollar: &Placeholder) -> Option<usize> {
    match dollar.kind {
        PlaceholderKind::Short(index) | PlaceholderKind::Indexed(index) => Some(index),
        _ => None,
    }
}
