//! `$1` and its kin, which the client replaces wherever they stand.

use super::prelude::*;
use crate::syntax::body;
use crate::syntax::body::{Placeholder, PlaceholderKind};

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: renumbers the arguments.
    ///
    /// The skill uses `$1` but not `$0`. Arguments count from zero, in commands too, so `$1` is the second. Older documentation
    /// said otherwise. A `$1` that stands only in code counts where the skill has an `argument-hint`. There is no fix if any
    /// `$N` in the file may or may not be an argument.
    OneBasedArgument = "one-based-argument", Warning, Body, has_one_cause;

    /// Warning. Unsafe fix: escapes it.
    ///
    /// A `$1` that belongs to awk, SQL, a shell function or a price will be replaced by an argument. Fences and quotes do not
    /// protect it; `\$1` does. A number that the arguments are unlikely to reach, as in `$20`, is not reported, nor is what
    /// Claude Code leaves alone: `$1,200`, `$1.50` and a plain `awk '{print $1}'`. There is no fix if any `$N` in the file may
    /// or may not be an argument.
    ReplacedDollar = "replaced-dollar", Warning, Body, has_one_cause;
}

/// Keeps the work for each file bounded.
const MAX_DOLLARS: usize = 2000;
/// Languages in which `$1` is the code's own, and no skill's argument.
const OWN_DOLLARS: &str = "sql pgsql postgresql awk perl nginx js javascript ts typescript tsx go ruby swift php rust \
                           python py java kotlin csharp jsx regex sed apache powershell lua elixir";
/// In the same piece of code, in lower case.
const SQL_WORDS: [&str; 5] = ["select ", "where ", "values (", "values(", "insert into"];
/// `sed` is not among them, since it writes `\1`.
const PATTERN_WORDS: [&str; 4] = ["regex", ".replace(", "perl ", "rewrite "];
/// In the same fence: only a script reads its parameters so.
const SCRIPT_MARKS: [&str; 9] =
    ["\n#!", "$#", "$@", "${1", "${2", "\nshift", " shift\n", "case \"$1\"", "local "];
const BEFORE_A_PRICE: &str =
    "cost costs price budget pay fee charge spend worth over under is nearest";
const AFTER_A_PRICE: [&str; 8] =
    [" per ", " a month", " a year", " each", " total", " USD", " million", " billion"];
/// What a price is for, as in `$1/month`.
const UNITS: &str = "mo month yr year hr hour min minute sec day week user seat request req call image token tokens mtok \
                     gb tb mb m k million unit lead click page 月 年 天 次";

/// What a `$N` is meant as.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Argument,
    /// It stands in code, and nothing says whether it is the code's own.
    ProbablyArgument,
    /// With the words for whose it is.
    Other(&'static str),
    /// In a skill that takes arguments, it could be one of them too.
    ProbablyOther(&'static str),
}

/// The two fixes are one decision for the file: every `$N` is renumbered or escaped, or none is.
fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let has_hint = page.frontmatter.get("argument-hint").is_some();
    let all = body::replaced(page.text, page.frontmatter.body_start, &page.frontmatter.arguments());
    let dollars = Vec::from_iter(
        all.iter().take(MAX_DOLLARS).map(|dollar| (dollar, meaning(page, dollar, has_hint))),
    );
    let is_argument =
        |meaning: Meaning| matches!(meaning, Meaning::Argument | Meaning::ProbablyArgument);
    let (arguments, others): (Vec<_>, Vec<_>) =
        dollars.iter().copied().partition(|(_, meaning)| is_argument(*meaning));
    let takes_numbered = has_hint || arguments.iter().any(|(dollar, _)| index(dollar).is_some());
    let is_unclear = |(_, meaning): &(_, Meaning)| match meaning {
        Meaning::ProbablyArgument => true,
        Meaning::ProbablyOther(_) => takes_numbered,
        Meaning::Argument | Meaning::Other(_) => false,
    };
    // A number past a gap is something else.
    let has_index =
        |number: usize| arguments.iter().any(|(dollar, _)| index(dollar) == Some(number));
    let last = (1..).take_while(|number| has_index(*number)).count();
    let is_clear = all.len() <= MAX_DOLLARS && !dollars.iter().any(is_unclear);

    let reach =
        if has_hint || arguments.iter().any(|(dollar, _)| dollar.kind == PlaceholderKind::All) {
            9
        } else {
            2
        };
    // `$2+` is as likely to mean the rest of the arguments.
    let is_reported = |(dollar, meaning): &&(&Placeholder, Meaning)| {
        index(dollar) <= Some(reach)
            && !(takes_numbered && *meaning == Meaning::ProbablyOther("the price"))
    };
    if let Some((first, Meaning::Other(whose) | Meaning::ProbablyOther(whose))) =
        others.iter().find(is_reported)
    {
        let typed = &page.text[first.span.clone()];
        let escapes = others
            .iter()
            .map(|(dollar, _)| (dollar.span.start..dollar.span.start, "\\".to_owned()));
        let fix = is_clear.then(|| {
            Fix::edits(escapes.collect()).changing(format!("`{typed}` stays as it is typed"))
        });
        let finding = page.at(
            Rule::ReplacedDollar,
            first.span.clone(),
            format!("an argument will replace {whose} `{typed}`"),
        );
        let help = format!(
            "write `\\{typed}`{}",
            if others.len() > 1 { ", and likewise the others" } else { "" }
        );
        let is_in_usage = |dollar: &Placeholder| {
            page.line(dollar.span.start).to_lowercase().contains("usage: $0")
        };
        // Without a hint, a skill that uses `$ARGUMENTS` takes any number of words.
        let hinted = match page.frontmatter.get("argument-hint") {
            Some(hint) => hint.to_string().split_whitespace().count() + 1,
            None => {
                if reach == 2 {
                    2
                } else {
                    usize::MAX
                }
            }
        };
        let is_harmless =
            others.iter().filter(is_reported).all(|(dollar, meaning)| match meaning {
                Meaning::ProbablyOther("the placeholder") => true,
                // Few requests have a third word, unless the skill asks for one.
                Meaning::Other("the price") | Meaning::ProbablyOther("the price") => {
                    index(dollar) >= Some(hinted.max(2))
                }
                _ => is_in_usage(dollar),
            });
        findings.push(
            finding
                .note("code fences and quotes do not protect it")
                .help(help)
                .fix(fix)
                .advice_if(is_harmless),
        );
    }

    let takes_first =
        has_index(0) || arguments.iter().any(|(dollar, _)| dollar.kind == PlaceholderKind::Named);
    let is_second = |(dollar, meaning): &&(&Placeholder, Meaning)| {
        index(dollar) == Some(1)
            && !page.is_example(dollar.span.start)
            && (has_hint || *meaning == Meaning::Argument)
    };
    if let Some((second, _)) = arguments.iter().find(is_second).filter(|_| !takes_first) {
        let renumbered = arguments.iter().filter_map(|(dollar, _)| {
            let (typed, index) = (&page.text[dollar.span.clone()], index(dollar)?);
            Some((dollar.span.clone(), typed.replace(&index.to_string(), &(index - 1).to_string())))
        });
        let has_no_gap = arguments.iter().all(|(dollar, _)| index(dollar) <= Some(last));
        // The hint says how many arguments there are. Without one, `$ARGUMENTS` may be the only way that they are used.
        let is_expected = match page.frontmatter.get("argument-hint") {
            Some(hint) => last <= hint.to_string().split_whitespace().count(),
            None => arguments.iter().all(|(dollar, _)| dollar.kind != PlaceholderKind::All),
        };
        let fix = (is_clear && has_no_gap && is_expected).then(|| {
            Fix::edits(renumbered.collect())
                .changing("each numbered argument becomes the one before it")
        });
        let message = format!(
            "`{}` is the second argument, and nothing takes the first",
            &page.text[second.span.clone()]
        );
        findings.push(
            page.at(Rule::OneBasedArgument, second.span.clone(), message)
                .help("the first is `$0`")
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

fn meaning(page: &CheckedFile, dollar: &Placeholder, has_hint: bool) -> Meaning {
    let start = dollar.span.start;
    other_meaning(page, dollar).unwrap_or_else(|| {
        let is_plain = page.is_injected(start)
            || !matches!(dollar.kind, PlaceholderKind::Short(_))
            || page
                .code()
                .around(page.text, start)
                .is_none_or(|code| code == dollar.span && has_hint);
        let is_in_shell = page
            .code()
            .fence_at(start)
            .is_none_or(|fence| ["", "bash", "sh"].contains(&fence.language));
        if is_plain || has_hint && is_in_shell && !page.line(start).contains('=') {
            Meaning::Argument
        } else {
            Meaning::ProbablyArgument
        }
    })
}

/// `None` if nothing suggests that it is no argument.
fn other_meaning(page: &CheckedFile, placeholder: &Placeholder) -> Option<Meaning> {
    let PlaceholderKind::Short(number) = placeholder.kind else { return None };
    let at = placeholder.span.start;
    let line = text::line_near(page.text, at);
    let (before, after) = (
        &page.text[line.start..at],
        &page.text[placeholder.span.end..line.end.max(placeholder.span.end)],
    );
    let fence = page.code().fence_at(at);
    // What a fence has shown so far, as far as it can matter.
    let above = fence.map_or(before, |fence| {
        &page.text
            [text::floor_boundary(page.text, at.saturating_sub(3000)).max(fence.span.start)..at]
    });
    let is_in_awk =
        above.rsplit_once("awk").is_some_and(|(_, program)| program.matches('\'').count() == 1);
    let is_in_function = above
        .rsplit_once("() {")
        .is_some_and(|(_, inside)| !inside.contains("\n}") && !inside.contains("; }"));
    let last_word =
        before.trim_end_matches([' ', ':']).rsplit(' ').next().unwrap_or_default().to_lowercase();
    let unit = after
        .strip_prefix('/')
        .map(|rest| rest[..text::run_end(rest, 0, char::is_alphanumeric)].to_lowercase());
    let is_price = AFTER_A_PRICE.iter().any(|words| after.starts_with(words))
        || unit.is_some_and(|unit| {
            unit.starts_with(|c: char| c.is_ascii_digit())
                || UNITS.split(' ').any(|known| known == unit)
        })
        || is_in_a_pair_of_prices(before, number, after)
        || before.ends_with('~')
        || fence.is_none_or(|fence| fence.language.is_empty())
            && has_amount(before, after)
            && before.contains(['|', '│'])
        || number >= 10;
    let may_be_price = BEFORE_A_PRICE.split(' ').any(|word| word == last_word)
        || after.starts_with('+')
        || number > 0 && has_amount(before, after)
        || [" fee", " budget", " limit", " credit"].iter().any(|word| after.starts_with(word))
        || after.strip_prefix(['-', '–']).is_some_and(|rest| {
            rest.trim_start_matches('$').starts_with(|c: char| c.is_ascii_digit())
        });
    let lower = page.text[line].to_lowercase();
    let code = page.code().around(page.text, at).filter(|_| !page.is_injected(at));
    let code = code.map(|span| page.text[span].to_lowercase()).unwrap_or_default();
    let is_in_script = fence.is_some_and(|fence| {
        let below = &page.text[at..text::floor_boundary(page.text, fence.span.end.min(at + 3000))];
        SCRIPT_MARKS.iter().any(|mark| above.contains(mark) || below.contains(mark))
    });
    let is_in_path = before.ends_with('/') || after.starts_with('/');
    let is_sql = !is_in_path
        && SQL_WORDS
            .iter()
            .any(|word| code.contains(word) || before.contains(&word.to_uppercase()));
    // A back-reference follows its group, or stands in the quoted replacement of a pattern that is elsewhere.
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
    Some(match () {
        // SQL does not quote its parameters.
        _ if is_sql && before.ends_with(['"', '\'']) => Meaning::ProbablyArgument,
        _ if is_sql => Meaning::Other("the SQL parameter"),
        _ if is_in_awk => Meaning::Other("awk's"),
        _ if is_back_reference => Meaning::Other("the back-reference"),
        _ if fence.is_some() && is_in_function => Meaning::Other("this code's own"),
        _ if is_own_language || is_in_script || is_in_inner_shell => {
            Meaning::ProbablyOther("this code's own")
        }
        _ if before.contains("dirname")
            && number == 0
            && page.frontmatter.get("argument-hint").is_none() =>
        {
            Meaning::Other("this code's own")
        }
        _ if before.contains("placeholder") && page.code().around(page.text, at).is_some() => {
            Meaning::ProbablyOther("the placeholder")
        }
        _ if is_price && !page.is_injected(at) => Meaning::Other("the price"),
        _ if may_be_price && !page.is_injected(at) => Meaning::ProbablyOther("the price"),
        _ => return None,
    })
}

/// Whether the rest of the line has what can only be money, such as `$10` or `$0.01`.
fn has_amount(before: &str, after: &str) -> bool {
    let is_amount = |rest: &str| match rest.as_bytes() {
        [first, b'.', third, ..] => first.is_ascii_digit() && third.is_ascii_digit(),
        [first, second, ..] => first.is_ascii_digit() && second.is_ascii_digit(),
        _ => false,
    };
    [before, after].iter().any(|part| part.split('$').skip(1).any(is_amount))
}

/// As in `$1/$5`. Two arguments in a path, as in `$1/$2`, have numbers that follow each other.
fn is_in_a_pair_of_prices(before: &str, number: usize, after: &str) -> bool {
    let next = after
        .strip_prefix("/$")
        .map(|rest| &rest[..text::run_end(rest, 0, |c| c.is_ascii_digit())]);
    let previous = before.strip_suffix('/').and_then(|rest| Some(rest.rsplit_once('$')?.1));
    let mut partners =
        next.into_iter().chain(previous).filter_map(|digits| digits.parse::<usize>().ok());
    partners.any(|partner| partner.abs_diff(number) > 2)
}
