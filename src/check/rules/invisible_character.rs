use super::prelude::*;
use crate::syntax::body;
use crate::syntax::splice::Splices;

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: removes the characters.
    ///
    /// The file contains invisible Unicode characters: zero-width, direction-changing or tag
    /// characters. The model reads them but a human reviewer does not see them, so they can carry
    /// hidden instructions. A zero-width space between `!` and a backtick is not reported, because
    /// it keeps a shell injection from running. No fix is offered if removing the characters would make a
    /// command run.
    InvisibleCharacter = "invisible-character", Warning, Safety, is_universal;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let source = file.text;
    // In UTF-8, every invisible character that this rule reports starts with one of these three
    // bytes.
    let starts = memchr::memchr3_iter(0xE2, 0xEF, 0xF3, source.as_bytes())
        .filter_map(|at| Some((at, source[at..].chars().next()?)));
    // The emoji flags of England, Scotland and Wales are a black flag followed by tag characters.
    // Do not report those tags.
    let is_flag = |at: usize| {
        source[text::floor_boundary(source, at.saturating_sub(28))..at].contains('\u{1f3f4}')
    };
    // Removing the character from between `!` and a backtick would make Claude Code run the command.
    let is_escape = |at: usize, c: char| {
        c == '\u{200b}'
            && source[..at].ends_with('!')
            && source[at + c.len_utf8()..].starts_with('`')
    };
    let found: Vec<_> = starts
        .filter(|(at, c)| text::is_invisible(*c) && !is_flag(*at) && !is_escape(*at, *c))
        .map(|(at, c)| at..at + c.len_utf8())
        .collect();
    if let Some(first) = found.first() {
        let finding = file.at(
            Rule::InvisibleCharacter,
            first.clone(),
            format!(
                "this file has {}",
                crate::base::diagnostic::count(found.len(), "invisible character")
            ),
        );
        let mut removals = Splices::default();
        found.iter().for_each(|span| _ = removals.replace(span.clone(), ""));
        let arms_an_injection =
            body::injections(&removals.apply(source), 0).len() > body::injections(source, 0).len();
        let fix = (!arms_an_injection).then(|| {
            Fix::edits(found.into_iter().map(|span| (span, String::new())).collect())
                .changing("the model no longer reads the invisible characters")
        });
        findings.push(
            finding
                .note("the model reads these characters, but a reviewer does not see them")
                .help(match arms_an_injection {
                    true => {
                        "check the !`command` text first: without the invisible characters, it runs"
                    }
                    false => "remove the invisible characters",
                })
                .fix(fix),
        );
    }
}
