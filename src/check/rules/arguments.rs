//! Lint rules for `$0`, `$1` and so on. Claude Code replaces these placeholders with the skill's
//! arguments, even inside code blocks.

use super::prelude::*;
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

/// The maximum number of `$N` placeholders that are examined in one file, so that a huge file stays
/// fast to check.
const MAX_DOLLARS: usize = 2000;
/// Code block languages that have their own `$1` syntax. In such a block, `$1` is probably not a
/// skill argument.
const OWN_DOLLARS: &str = "sql pgsql postgresql awk perl nginx js javascript ts typescript tsx go ruby swift php rust \
                           python py java kotlin csharp jsx regex sed apache powershell lua elixir";
/// Code block languages whose code the model is likely to run. A block with no language counts.
const SHELLS: [&str; 3] = ["", "bash", "sh"];
/// Words that mark code as SQL, where `$1` is a query parameter. They are compared in lower case.
const SQL_WORDS: [&str; 5] = ["select ", "where ", "values (", "values(", "insert into"];
/// Words that suggest a regex replacement, where `$1` is a back-reference. `sed` is not listed,
/// because sed writes back-references as `\1`.
const PATTERN_WORDS: [&str; 4] = ["regex", ".replace(", "perl ", "rewrite "];
/// Text that marks a code block as a whole shell script, where `$1` is the script's own parameter.
const SCRIPT_MARKS: [&str; 8] = ["\n#!", "$#", "$@", "${1", "${2", "\nshift", " shift\n", "local "];
const BEFORE_A_PRICE: &str =
    "cost costs price budget pay fee charge spend worth over under is nearest per";
/// Words of an `argument-hint` that stand for a value without spaces.
const SINGLE_WORDS: [&str; 8] =
    ["path", "file", "url", "branch", "number", "-id", "version", "name"];
const MONEY_WORDS: [&str; 9] = [
    "dollar",
    "dollars",
    "revenue",
    "spend",
    "spent",
    "discount",
    "discounting",
    "profit",
    "worth",
];
const AFTER_A_PRICE: [&str; 8] =
    [" per ", " a month", " a year", " each", " total", " USD", " million", " billion"];
/// Units that can follow a price after a slash, such as `month` in `$1/month`.
const UNITS: &str = "mo month yr year hr hour min minute sec day week user seat request req call image token tokens mtok \
                     gb tb mb m k million unit lead click page 月 年 天 次";

/// What the author meant by a `$N`: a skill argument, or something else such as a price.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Argument,
    /// The `$N` is inside code, and nothing shows whether it belongs to that code or is a skill
    /// argument.
    ProbablyArgument,
    /// The `$N` is not a skill argument. The string says what it is instead, such as "the price",
    /// and is inserted into the finding's message.
    Other(&'static str),
    /// Like `Other`, but less sure: if the skill takes numbered arguments, the `$N` could be one.
    ProbablyOther(&'static str),
}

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
    let (arguments, others): (Vec<_>, Vec<_>) =
        all.iter().take(MAX_DOLLARS).map(|dollar| (dollar, meaning(file, dollar))).partition(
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

fn meaning(file: &CheckedFile, dollar: &Placeholder) -> Meaning {
    let start = dollar.span.start;
    other_meaning(file, dollar).unwrap_or_else(|| {
        let is_plain = file.is_injected(start)
            || !matches!(dollar.kind, PlaceholderKind::Short(_))
            || file
                .code()
                .around(file.text, start)
                .is_none_or(|code| code == dollar.span && has_hint(file));
        let is_in_shell =
            file.code().fence_at(start).is_none_or(|fence| SHELLS.contains(&fence.language));
        if is_plain || has_hint(file) && is_in_shell && !file.line(start).contains('=') {
            Meaning::Argument
        } else {
            Meaning::ProbablyArgument
        }
    })
}

/// Returns what the placeholder means if its surroundings suggest something other than a skill
/// argument, such as SQL or a price. Otherwise returns `None`.
fn other_meaning(file: &CheckedFile, placeholder: &Placeholder) -> Option<Meaning> {
    let PlaceholderKind::Short(number) = placeholder.kind else { return None };
    let at = placeholder.span.start;
    let line = text::line_near(file.text, at);
    let (before, after) = (
        &file.text[line.start..at],
        &file.text[placeholder.span.end..line.end.max(placeholder.span.end)],
    );
    let fence = file.code().fence_at(at);
    // The text before the placeholder: up to 3,000 bytes of its code block, or else the start of
    // its line.
    let above = fence.map_or(before, |fence| {
        &file.text
            [text::floor_boundary(file.text, at.saturating_sub(3000)).max(fence.span.start)..at]
    });
    let is_in_awk =
        above.rsplit_once("awk").is_some_and(|(_, program)| program.matches('\'').count() % 2 == 1);
    // A spreadsheet cell such as `$B$1`.
    let is_cell = before.rsplit_once('$').is_some_and(|(_, column)| {
        (1..=2).contains(&column.len()) && column.bytes().all(|letter| letter.is_ascii_uppercase())
    });
    let is_in_function = above
        .rsplit_once("() {")
        .is_some_and(|(_, inside)| !inside.contains("\n}") && !inside.contains("; }"));
    let is_price = is_price(before, number, after)
        || fence.is_none_or(|fence| fence.language.is_empty())
            && has_amount(before, after)
            && before.contains(['|', '│']);
    let may_be_price = may_be_price(before, number, after);
    let lower = file.text[line].to_lowercase();
    let code = file.code().around(file.text, at).filter(|_| !file.is_injected(at));
    let code = code.map(|span| file.text[span].to_lowercase()).unwrap_or_default();
    let is_in_script = fence.is_some_and(|fence| {
        let below = &file.text[at..text::floor_boundary(file.text, fence.span.end.min(at + 3000))];
        // With an `argument-hint`, `case "$1"` more likely branches on the skill's own argument.
        let branch = (!has_hint(file)).then_some("case \"$1\"");
        let mut marks = SCRIPT_MARKS.into_iter().chain(branch);
        marks.any(|mark| above.contains(mark) || below.contains(mark))
    });
    let is_in_path = before.ends_with('/') || after.starts_with('/');
    let is_sql = !is_in_path
        && SQL_WORDS
            .iter()
            .any(|word| code.contains(word) || before.contains(&word.to_uppercase()));
    // A regex back-reference comes after a `(group)` on the same line, or is inside a quoted
    // replacement string.
    let may_refer_back = before.contains(')')
        || before.contains('(') && before.contains(['"', '\''])
        || !is_in_path && before.trim_start().starts_with(['"', '\'']);
    let starts_a_word = |(at, word): (usize, &str)| {
        word.starts_with('.') || !code[..at].ends_with(char::is_alphabetic)
    };
    let is_back_reference =
        ["back-ref", "backref", "capture group"].iter().any(|word| lower.contains(word))
            || may_refer_back
                && PATTERN_WORDS.iter().any(|word| code.match_indices(word).any(starts_a_word));
    let is_in_inner_shell =
        before.rsplit_once("sh -c ").is_some_and(|(_, script)| script.starts_with(['"', '\'']));
    let is_own_language =
        fence.is_some_and(|fence| OWN_DOLLARS.split(' ').any(|own| own == fence.language));
    // A line such as "$1  Output folder", below "The script has two parameters:".
    let describes_a_script = before.trim_matches([' ', '-', '*', '`', '#']).is_empty()
        && !has_hint(file)
        && file.text[text::floor_boundary(file.text, at.saturating_sub(300))..at]
            .lines()
            .any(introduces_script_parameters);
    // The text tells the model to fill the placeholder in, as in "Replace `$1` with the colour".
    let nearby = text::floor_boundary(file.text, at.saturating_sub(1000))
        ..text::floor_boundary(file.text, file.text.len().min(at + 1000));
    let is_blank = !file.is_injected(at) && file.text[nearby].contains("Replace `$1` with");
    // In "Sum the revenue of $1" the `$1` is an argument, but in "$1 today is worth more" a price.
    let is_about_money = !has_hint(file)
        && !file.is_injected(at)
        && lower.split(|c: char| !c.is_alphabetic()).any(|word| MONEY_WORDS.contains(&word));
    Some(match () {
        // SQL parameters are never quoted, so `'$1'` in SQL is probably a skill argument.
        _ if is_sql && before.ends_with(['"', '\'']) => Meaning::ProbablyArgument,
        _ if is_sql => Meaning::Other("the SQL parameter"),
        _ if describes_a_script => Meaning::ProbablyOther("the script's parameter"),
        _ if is_in_awk => Meaning::Other("awk's"),
        _ if is_cell => Meaning::Other("the cell reference's"),
        _ if is_back_reference => Meaning::Other("the back-reference"),
        _ if fence.is_some() && is_in_function => Meaning::Other("this code's own"),
        _ if is_own_language || is_in_script || is_in_inner_shell => {
            Meaning::ProbablyOther("this code's own")
        }
        _ if before.contains("dirname")
            && number == 0
            && file.frontmatter.get("argument-hint").is_none() =>
        {
            Meaning::Other("this code's own")
        }
        _ if ["プレースホルダ", "占位符"].iter().any(|word| before.contains(word))
            || before.contains("placeholder") && file.code().around(file.text, at).is_some() =>
        {
            Meaning::ProbablyOther("the placeholder")
        }
        _ if is_blank => Meaning::ProbablyOther("the blank"),
        _ if is_price && !file.is_injected(at) => Meaning::Other("the price"),
        _ if may_be_price && !file.is_injected(at) => Meaning::ProbablyOther("the price"),
        _ if is_about_money => Meaning::ProbablyArgument,
        _ => return None,
    })
}

fn introduces_script_parameters(line: &str) -> bool {
    let line = line.to_lowercase();
    line.trim_end_matches([' ', '*']).ends_with(':')
        && ["script", "command line", "command-line", ".sh"].iter().any(|word| line.contains(word))
        && ["parameter", "argument"].iter().any(|word| line.contains(word))
}

/// Whether `$number` is clearly a price, judging by the text before and after it on its line.
fn is_price(before: &str, number: usize, after: &str) -> bool {
    let unit = after
        .strip_prefix('/')
        .map(|rest| rest[..text::run_end(rest, 0, char::is_alphanumeric)].to_lowercase());
    AFTER_A_PRICE.iter().any(|words| after.starts_with(words))
        || unit.is_some_and(|unit| {
            unit.starts_with(|c: char| c.is_ascii_digit())
                || UNITS.split(' ').any(|known| known == unit)
        })
        || is_in_a_pair_of_prices(before, number, after)
        || before.ends_with('~')
        || number >= 10
}

/// Like [`is_price`], for weaker signs such as the word "cost" before the placeholder.
fn may_be_price(before: &str, number: usize, after: &str) -> bool {
    let last_word =
        before.trim_end_matches([' ', ':']).rsplit(' ').next().unwrap_or_default().to_lowercase();
    BEFORE_A_PRICE.split(' ').any(|word| word == last_word)
        || after.starts_with('+')
        || number > 0 && has_amount(before, after)
        || [" fee", " budget", " limit", " credit"].iter().any(|word| after.starts_with(word))
        || after.strip_prefix(['-', '–']).is_some_and(|rest| {
            rest.trim_start_matches('$').starts_with(|c: char| c.is_ascii_digit())
        })
}

/// Whether the text before or after the placeholder contains an obvious amount of money, such as
/// `$10` or `$0.01`.
fn has_amount(before: &str, after: &str) -> bool {
    let is_amount = |rest: &str| match rest.as_bytes() {
        [first, b'.', third, ..] => first.is_ascii_digit() && third.is_ascii_digit(),
        [first, second, ..] => first.is_ascii_digit() && second.is_ascii_digit(),
        _ => false,
    };
    [before, after].iter().any(|part| part.split('$').skip(1).any(is_amount))
}

/// Whether the placeholder is one of two prices, as in `$1/$5`. Numbers that are close together, as
/// in `$1/$2`, are taken for two arguments in a path.
fn is_in_a_pair_of_prices(before: &str, number: usize, after: &str) -> bool {
    let next = after
        .strip_prefix("/$")
        .map(|rest| &rest[..text::run_end(rest, 0, |c| c.is_ascii_digit())]);
    let previous = before.strip_suffix('/').and_then(|rest| Some(rest.rsplit_once('$')?.1));
    let mut partners =
        next.into_iter().chain(previous).filter_map(|digits| digits.parse::<usize>().ok());
    partners.any(|partner| partner.abs_diff(number) > 2)
}
