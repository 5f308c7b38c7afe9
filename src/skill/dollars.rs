//! Guesses what the author meant by a `$1` or similar in a skill's body: one of the skill's
//! arguments, or something else, such as a price or an SQL parameter.

use crate::base::text;
use crate::syntax::body::{Placeholder, PlaceholderKind};
use crate::syntax::code::Code;

/// The maximum number of `$N` placeholders that are examined in one file, so that a huge file stays
/// fast to read.
pub const MAX_DOLLARS: usize = 2000;
/// Code block languages that have their own `$1` syntax. In such a block, `$1` is probably not a
/// skill argument.
const OWN_DOLLARS: &str = "sql pgsql postgresql awk perl nginx js javascript ts typescript tsx go ruby swift php rust \
                           python py java kotlin csharp jsx regex sed apache powershell lua elixir";
/// Code block languages whose code the model is likely to run. A block with no language counts.
pub const SHELLS: [&str; 3] = ["", "bash", "sh"];
/// Words that mark code as SQL, where `$1` is a query parameter. They are compared in lower case.
const SQL_WORDS: [&str; 5] = ["select ", "where ", "values (", "values(", "insert into"];
/// Words that suggest a regex replacement, where `$1` is a back-reference. `sed` is not listed,
/// because sed writes back-references as `\1`.
const PATTERN_WORDS: [&str; 4] = ["regex", ".replace(", "perl ", "rewrite "];
/// Text that marks a code block as a whole shell script, where `$1` is the script's own parameter.
const SCRIPT_MARKS: [&str; 8] = ["\n#!", "$#", "$@", "${1", "${2", "\nshift", " shift\n", "local "];
const BEFORE_A_PRICE: &str =
    "cost costs price budget pay fee charge spend worth over under is nearest per";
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
pub enum Meaning {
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

/// What is known about the file around a `$N`.
pub struct Surroundings<'a> {
    pub text: &'a str,
    pub code: &'a Code<'a>,
    /// Whether the frontmatter has an `argument-hint`.
    pub has_hint: bool,
    /// Whether the `$N` is inside a shell injection (!`command`).
    pub is_injected: bool,
}

pub fn meaning(file: &Surroundings, dollar: &Placeholder) -> Meaning {
    let start = dollar.span.start;
    other_meaning(file, dollar).unwrap_or_else(|| {
        let is_plain = file.is_injected
            || !matches!(dollar.kind, PlaceholderKind::Short(_))
            || file
                .code
                .around(file.text, start)
                .is_none_or(|code| code == dollar.span && file.has_hint);
        let is_in_shell =
            file.code.fence_at(start).is_none_or(|fence| SHELLS.contains(&fence.language));
        let is_assigned = file.text[text::line_near(file.text, start)].contains('=');
        if is_plain || file.has_hint && is_in_shell && !is_assigned {
            Meaning::Argument
        } else {
            Meaning::ProbablyArgument
        }
    })
}

/// Returns what the placeholder means if its surroundings suggest something other than a skill
/// argument, such as SQL or a price. Otherwise returns `None`.
fn other_meaning(file: &Surroundings, placeholder: &Placeholder) -> Option<Meaning> {
    let PlaceholderKind::Short(number) = placeholder.kind else { return None };
    let at = placeholder.span.start;
    let line = text::line_near(file.text, at);
    let (before, after) = (
        &file.text[line.start..at],
        &file.text[placeholder.span.end..line.end.max(placeholder.span.end)],
    );
    let fence = file.code.fence_at(at);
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
    let code = file.code.around(file.text, at).filter(|_| !file.is_injected);
    let code = code.map(|span| file.text[span].to_lowercase()).unwrap_or_default();
    let is_in_script = fence.is_some_and(|fence| {
        let below = &file.text[at..text::floor_boundary(file.text, fence.span.end.min(at + 3000))];
        // With an `argument-hint`, `case "$1"` more likely branches on the skill's own argument.
        let branch = (!file.has_hint).then_some("case \"$1\"");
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
        && !file.has_hint
        && file.text[text::floor_boundary(file.text, at.saturating_sub(300))..at]
            .lines()
            .any(introduces_script_parameters);
    // The text tells the model to fill the placeholder in, as in "Replace `$1` with the colour".
    let nearby = text::floor_boundary(file.text, at.saturating_sub(1000))
        ..text::floor_boundary(file.text, file.text.len().min(at + 1000));
    let is_blank = !file.is_injected && file.text[nearby].contains("Replace `$1` with");
    // In "Sum the revenue of $1" the `$1` is an argument, but in "$1 today is worth more" a price.
    let is_about_money = !file.has_hint
        && !file.is_injected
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
        _ if before.contains("dirname") && number == 0 && !file.has_hint => {
            Meaning::Other("this code's own")
        }
        _ if ["プレースホルダ", "占位符"].iter().any(|word| before.contains(word))
            || before.contains("placeholder") && file.code.around(file.text, at).is_some() =>
        {
            Meaning::ProbablyOther("the placeholder")
        }
        _ if is_blank => Meaning::ProbablyOther("the blank"),
        _ if is_price && !file.is_injected => Meaning::Other("the price"),
        _ if may_be_price && !file.is_injected => Meaning::ProbablyOther("the price"),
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
