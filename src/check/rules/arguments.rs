//! `$1` and its kin, which the client replaces wherever they stand.

use super::prelude::*;
use crate::syntax::body;
use crate::syntax::body::{Placeholder, PlaceholderKind};

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: renumbers the arguments.
    ///
    /// The page uses `$1` but not `$0`. Arguments count from zero, in commands too, so `$1` is the second. Older documentation
    /// said otherwise.
    OneBasedArgument = "one-based-argument", Warning, Body;

    /// Warning. Unsafe fix: escapes it.
    ///
    /// A `$1` that belongs to awk, SQL, a shell function or a price will be replaced by an argument. Fences and quotes do not
    /// protect it; `\$1` does.
    ReplacedDollar = "replaced-dollar", Warning, Body;
}

/// Languages in which `$1` is the code's own, and no skill's argument.
const OWN_DOLLARS: &str = "sql pgsql postgresql awk perl nginx js javascript ts typescript tsx go ruby swift php rust";
const BEFORE_A_PRICE: &str = "cost costs price budget pay fee charge spend worth";
const AFTER_A_PRICE: [&str; 9] = [" per ", " a month", " a year", " each", " total", "/mo", "/year", "/hour", " USD"];

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let all = body::placeholders(page.text, page.frontmatter.body_start, &page.frontmatter.arguments());
    let (own, arguments): (Vec<&Placeholder>, Vec<&Placeholder>) =
        all.iter().take(2000).partition(|it| owner(page, it).is_some());
    let mut lines = HashSet::new();
    for first in own.iter().filter(|it| lines.insert(page.line(it.span.start).as_ptr())).take(MAX_FINDINGS) {
        let (typed, line) = (&page.text[first.span.clone()], page.line(first.span.start).as_ptr());
        let on_line = own.iter().filter(|it| page.line(it.span.start).as_ptr() == line);
        let fix = Fix::edits(on_line.map(|it| (it.span.start..it.span.start, "\\".to_owned())).collect());
        let message = format!("an argument will replace {} `{typed}`", owner(page, first).unwrap_or_default());
        let finding =
            page.at(Rule::ReplacedDollar, first.span.clone(), message).note("code fences and quotes do not protect it");
        findings.push(
            finding.help(format!("write `\\{typed}`")).fix(fix.changing(format!("`{typed}` stays as it is typed"))),
        );
    }

    let index = |it: &Placeholder| match it.kind {
        PlaceholderKind::Short(index) | PlaceholderKind::Indexed(index) => Some(index),
        _ => None,
    };
    let takes_first = arguments.iter().any(|it| index(it) == Some(0) || it.kind == PlaceholderKind::Named);
    let is_meant = |it: &&&Placeholder| index(it) == Some(1) && !page.is_example(it.span.start);
    if let Some(second) = arguments.iter().find(is_meant).filter(|_| !takes_first) {
        // A number past a gap is something else.
        let last = (1..).take_while(|number| arguments.iter().any(|it| index(it) == Some(*number))).count();
        let renumbered = arguments.iter().filter(|it| index(it) <= Some(last)).filter_map(|it| {
            let (typed, index) = (&page.text[it.span.clone()], index(it)?);
            Some((it.span.clone(), typed.replace(&index.to_string(), &(index - 1).to_string())))
        });
        let fix = Fix::edits(renumbered.collect()).changing("each numbered argument becomes the one before it");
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
    let fence = page.code.fence_at(at);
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
        || after.strip_prefix([',', '-', '/']).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
            && !after.starts_with('/');
    if is_in_awk {
        Some("awk's")
    } else if fence.is_some_and(|it| {
        OWN_DOLLARS.split(' ').any(|own| own == it.language) || above.contains("\n#!") || is_in_function
    }) || before.contains("dirname") && number == 0 && page.frontmatter.get("argument-hint").is_none()
    {
        Some("this code's own")
    } else if before.contains("placeholder") && page.code.around(page.text, at).is_some() {
        Some("the placeholder")
    } else if is_price && fence.is_none() {
        Some("the price")
    } else {
        None
    }
}
