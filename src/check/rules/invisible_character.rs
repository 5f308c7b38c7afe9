use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning. Unsafe fix: removes them.
    ///
    /// The page has zero-width, direction-changing or tag characters. The model reads them, and a reviewer does not see them.
    InvisibleCharacter = "invisible-character", Warning, Safety, is_universal;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let source = page.text;
    // Every such character starts with one of these bytes.
    let starts = memchr::memchr3_iter(0xE2, 0xEF, 0xF3, source.as_bytes())
        .filter_map(|at| Some((at, source[at..].chars().next()?)));
    // The flags of England, Scotland and Wales are spelt with tag characters.
    let is_flag = |at: usize| {
        source[text::floor_boundary(source, at.saturating_sub(28))..at].contains('\u{1f3f4}')
    };
    let found: Vec<_> = starts
        .filter(|(at, c)| text::is_invisible(*c) && !is_flag(*at))
        .map(|(at, c)| at..at + c.len_utf8())
        .collect();
    if let Some(first) = found.first() {
        let finding = page.at(
            Rule::InvisibleCharacter,
            first.clone(),
            format!(
                "this page has {}",
                crate::base::diagnostic::count(found.len(), "invisible character")
            ),
        );
        let fix = Fix::edits(found.into_iter().map(|span| (span, String::new())).collect())
            .changing("the model no longer reads them");
        findings.push(
            finding
                .note("the model reads what a reviewer does not see")
                .help("remove them")
                .fix(fix),
        );
    }
}
