use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: writes Claude Code's own.
    ///
    /// The page has another tool's placeholder, such as `{baseDir}` or `{{args}}`, which Claude Code sends as it is typed. An
    /// injection then fails. Elsewhere the model may work it out, so that is a warning. It is advice where the
    /// page only names a file, in no command, since the model is told the skill's folder.
    ForeignPlaceholder = "foreign-placeholder", Error, Body;
}

const PLACEHOLDERS: [(&str, &str); 6] = [
    ("{{baseDir}}", SKILL_DIR),
    ("${baseDir}", SKILL_DIR),
    ("{baseDir}", SKILL_DIR),
    ("{skillDir}", SKILL_DIR),
    ("{{args}}", "$ARGUMENTS"),
    ("{{ARGUMENTS}}", "$ARGUMENTS"),
];

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if !page.target.scope.is_for_claude || page.find("{").next().is_none() {
        return;
    }
    for (typed, right) in PLACEHOLDERS {
        let is_used = |at: &usize| {
            let (before, after) = (&page.text[..*at], &page.text[at + typed.len()..]);
            let is_own_file = || {
                let path = &after[..text::run_end(after, 0, |c| {
                    c.is_ascii_alphanumeric() || "/._-".contains(c)
                })];
                path.len() > 1
                    && page
                        .folder()
                        .is_some_and(|it| page.tree.exists(&it.join(path.trim_matches(['/', '.']))))
            };
            !before.ends_with(['{', '$'])
                && !page.is_example(*at)
                && if right == SKILL_DIR {
                    is_own_file()
                } else {
                    page.is_injected(*at) || page.code().around(page.text, *at).is_none()
                }
        };
        let uses: Vec<usize> = page.find(typed).take(200).filter(is_used).collect();
        let is_only_named = |at: usize| {
            let is_alone =
                |code: std::ops::Range<usize>| !page.text[code].contains(char::is_whitespace);
            right == SKILL_DIR
                && !page.is_injected(at)
                && page.code().around(page.text, at).is_none_or(is_alone)
        };
        let Some(&at) = uses.iter().min_by_key(|at| (!page.is_injected(**at), is_only_named(**at)))
        else {
            continue;
        };
        // A page that has it alone in backticks explains it.
        if page.find(&format!("`{typed}`")).next().is_some() && !page.is_injected(at) {
            continue;
        }
        // A grant for the old text would stop matching, and an argument in an injection runs.
        let is_fixable = !page.grants.iter().any(|it| it.contains(typed))
            && (right == SKILL_DIR || !page.is_injected(at));
        let fix =
            Fix::edits(uses.iter().map(|at| (*at..at + typed.len(), right.to_owned())).collect());
        let fix = is_fixable.then(|| fix.changing(format!("`{right}` starts to expand")));
        let finding = page.at(
            Rule::ForeignPlaceholder,
            at..at + typed.len(),
            format!("Claude Code does not expand `{typed}`"),
        );
        let finding =
            finding.help(format!("write `{right}`")).fix(fix).certain_if(page.is_injected(at));
        findings.push(finding.advice_if(is_only_named(at)));
    }
}
