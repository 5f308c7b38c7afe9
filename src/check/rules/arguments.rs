//! `$1` and its kin, which the client replaces wherever they stand.

use super::prelude::*;
use crate::syntax::body;
use crate::syntax::body::{Placeholder, PlaceholderKind};

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: renumbers the arguments.
    ///
    /// The page uses `$1` but not `$0`. Arguments count from zero, in commands too, so `$1` is the second. Older documentation
    /// said otherwise. A `$1` that stands only in code counts where the page has an `argument-hint`.
    OneBasedArgument = "one-based-argument", Warning, Body, has_one_cause;

    /// Warning. Unsafe fix: escapes it.
    ///
    /// A `$1` that belongs to awk, SQL, a shell function or a price will be replaced by an argument. Fences and quotes do not
    /// protect it; `\$1` does. A number that the arguments are unlikely to reach, as in `$20`, is not reported, nor is what
    /// the client leaves alone: `$1,200`, `$1.50` and a plain `awk '{print $1}'`. A price in a page that takes no arguments is
    /// advice.
    ReplacedDollar = "replaced-dollar", Warning, Body, has_one_cause;
}

/// Languages in which `$1` is the code's own, and no skill's argument.
const OWN_DOLLARS: &str = "sql pgsql postgresql awk perl nginx js javascript ts typescript tsx go ruby swift php rust \
                           python py java kotlin csharp jsx regex sed apache powershell lua elixir";
/// In the same piece of code, in lower case.
const SQL_WORDS: [&str; 5] = ["select ", "where ", "values (", "values(", "insert into"];
/// `sed` is not among them, since it writes `\1`.
const PATTERN_WORDS: [&str; 4] = ["regex", ".replace(", "perl ", "rewrite "];
/// In the same fence: only a script reads its parameters so.
const SCRIPT_MARKS: [&str; 9] = ["\n#!", "$#", "$@", "${1", "${2", "\nshift", " shift\n", "case \"$1\"", "local "];
const PRICE: &str = "the price";
const BEFORE_A_PRICE: &str = "cost costs price budget pay fee charge spend worth";
const AFTER_A_PRICE: [&str; 9] = [" per ", " a month", " a year", " each", " total", "/mo", "/year", "/hour", " USD"];

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let all = body::replaced(page.text, page.frontmatter.body_start, &page.frontmatter.arguments());
    let (own, arguments): (Vec<&Placeholder>, Vec<&Placeholder>) =
        all.iter().take(2000).partition(|it| owner(page, it).is_some());
    let index = |it: &Placeholder| match it.kind {
        PlaceholderKind::Short(index) | PlaceholderKind::Indexed(index) => Some(index),
        _ => None,
    };
    let has_hint = page.frontmatter.get("argument-hint").is_some();
    let reach = if has_hint || arguments.iter().any(|it| it.kind == PlaceholderKind::All) { 9 } else { 2 };
    let is_harmless = |it: &Placeholder| !has_hint && arguments.is_empty() && owner(page, it) == Some(PRICE);
    if let Some(first) = own.iter().filter(|it| index(it) <= Some(reach)).min_by_key(|it| is_harmless(it)) {
        let typed = &page.text[first.span.clone()];
        let fix = Fix::edits(own.iter().map(|it| (it.span.start..it.span.start, "\\".to_owned())).collect());
        let message = format!("an argument will replace {} `{typed}`", owner(page, first).unwrap_or_default());
        let finding =
            page.at(Rule::ReplacedDollar, first.span.clone(), message).note("code fences and quotes do not protect it");
        let help = format!("write `\\{typed}`{}", if own.len() > 1 { ", and likewise the others" } else { "" });
        let fix = fix.changing(format!("`{typed}` stays as it is typed"));
        findings.push(finding.help(help).fix(fix).advice_if(is_harmless(first)));
    }

    // In a block of code, or beside other code in backticks, it may be the code's own.
    let is_plain = |it: &Placeholder| {
        page.is_injected(it.span.start)
            || it.kind != PlaceholderKind::Short(index(it).unwrap_or_default())
            || page.code().around(page.text, it.span.start).is_none_or(|code| code == it.span && has_hint)
    };
    let takes_first = arguments.iter().any(|it| index(it) == Some(0) || it.kind == PlaceholderKind::Named);
    let is_meant =
        |it: &&&Placeholder| index(it) == Some(1) && !page.is_example(it.span.start) && (has_hint || is_plain(it));
    if let Some(second) = arguments.iter().find(is_meant).filter(|_| !takes_first) {
        // A number past a gap is something else.
        let last = (1..).take_while(|number| arguments.iter().any(|it| index(it) == Some(*number))).count();
        let renumbered = arguments.iter().filter(|it| index(it) <= Some(last)).filter_map(|it| {
            let (typed, index) = (&page.text[it.span.clone()], index(it)?);
            Some((it.span.clone(), typed.replace(&index.to_string(), &(index - 1).to_string())))
        });
        // Renumbering some and not others would mix them up, so one that may be no argument leaves all to the author.
        let is_sure = |it: &&Placeholder| {
            let is_shell =
                page.code().fence_at(it.span.start).is_none_or(|it| ["", "bash", "sh"].contains(&it.language));
            is_plain(it) || has_hint && is_shell && !page.line(it.span.start).contains('=')
        };
        let are_sure = arguments.iter().filter(|it| index(it) <= Some(last)).all(is_sure);
        let fix = are_sure
            .then(|| Fix::edits(renumbered.collect()).changing("each numbered argument becomes the one before it"));
        let message =
            format!("`{}` is the second argument, and nothing takes the first", &page.text[second.span.clone()]);
        findings.push(page.at(Rule::OneBasedArgument, second.span.clone(), message).help("the first is `$0`").fix(fix));
    }
}

/// Whose `$N` this is, if it is not meant as an argument.
fn owner(page: &CheckedPage, placeholder: &Placeholder) -> Option<&'static str> {
    let PlaceholderKind::Short(number) = placeholder.kind else { return None };
    let at = placeholder.span.start;
    let line = text::line_near(page.text, at);
    let (before, after) =
        (&page.text[line.start..at], &page.text[placeholder.span.end..line.end.max(placeholder.span.end)]);
    let fence = page.code().fence_at(at);
    // What a fence has shown so far, as far as it can matter.
    let above = fence.map_or(before, |fence| {
        &page.text[text::floor_boundary(page.text, at.saturating_sub(3000)).max(fence.span.start)..at]
    });
    let is_in_awk = above.rsplit_once("awk").is_some_and(|(_, program)| program.matches('\'').count() == 1);
    let is_in_function = above.rsplit_once("() {").is_some_and(|(_, inside)| !inside.contains("\n}"));
    let last_word = before.trim_end_matches([' ', ':']).rsplit(' ').next().unwrap_or_default().to_lowercase();
    let is_price = BEFORE_A_PRICE.split(' ').any(|word| word == last_word)
        || AFTER_A_PRICE.iter().any(|words| after.starts_with(words))
        || after.starts_with(['k', 'K', 'M'])
        || number >= 10
        || after.starts_with('+')
        || after
            .strip_prefix(['-', '–'])
            .is_some_and(|it| it.trim_start_matches('$').starts_with(|c: char| c.is_ascii_digit()));
    let lower = page.text[line].to_lowercase();
    let code = page.code().around(page.text, at).filter(|_| !page.is_injected(at));
    let code = code.map(|span| page.text[span].to_lowercase()).unwrap_or_default();
    let is_in_script = fence.is_some_and(|fence| {
        let below = &page.text[at..text::floor_boundary(page.text, fence.span.end.min(at + 3000))];
        SCRIPT_MARKS.iter().any(|mark| above.contains(mark) || below.contains(mark))
    });
    let is_in_path = before.ends_with('/') || after.starts_with('/');
    let is_sql =
        !is_in_path && SQL_WORDS.iter().any(|word| code.contains(word) || before.contains(&word.to_uppercase()));
    // A back-reference follows its group, or stands in the quoted replacement of a pattern that is elsewhere.
    let may_refer_back = before.contains(')')
        || before.contains('(') && before.contains(['"', '\''])
        || !is_in_path && before.trim_start().starts_with(['"', '\'']);
    let starts_a_word = |(at, word): (usize, &str)| word.starts_with('.') || !code[..at].ends_with(char::is_alphabetic);
    let is_back_reference = ["back-ref", "backref", "capture group"].iter().any(|word| lower.contains(word))
        || may_refer_back && PATTERN_WORDS.iter().any(|word| code.match_indices(word).any(starts_a_word));
    if is_sql {
        Some("the SQL parameter")
    } else if is_in_awk {
        Some("awk's")
    } else if is_back_reference {
        Some("the back-reference")
    } else if fence
        .is_some_and(|it| OWN_DOLLARS.split(' ').any(|own| own == it.language) || is_in_script || is_in_function)
        || before.contains("dirname") && number == 0 && page.frontmatter.get("argument-hint").is_none()
    {
        Some("this code's own")
    } else if before.contains("placeholder") && page.code().around(page.text, at).is_some() {
        Some("the placeholder")
    } else if is_price && !page.is_injected(at) {
        Some(PRICE)
    } else {
        None
    }
}
