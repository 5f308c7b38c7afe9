use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: replaces the placeholder with Claude Code's equivalent.
    ///
    /// The skill or command uses another tool's placeholder, such as `{baseDir}` or `{{args}}`.
    /// Claude Code does not expand the placeholder, so the model or the shell gets the literal
    /// text.
    ///
    /// The finding is an error if the placeholder is in a shell injection (!`command`), because the
    /// command fails. Elsewhere the finding is a warning, because the model may guess what was
    /// meant. The finding is only advice for a path such as `{baseDir}/notes.md` that is not part
    /// of a shell command. The model can find such a file, because Claude Code tells the model
    /// where the skill's folder is.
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

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if !file.target.scope.is_for_claude || file.find("{").next().is_none() {
        return;
    }
    for (typed, right) in PLACEHOLDERS {
        let is_used = |at: &usize| {
            let (before, after) = (&file.text[..*at], &file.text[at + typed.len()..]);
            let is_own_file = || {
                let path = &after[..text::run_end(after, 0, |c| {
                    c.is_ascii_alphanumeric() || "/._-".contains(c)
                })];
                path.len() > 1
                    && file.folder().is_some_and(|folder| {
                        file.tree.exists(&folder.join(path.trim_matches(['/', '.'])))
                    })
            };
            !before.ends_with(['{', '$'])
                && !file.is_example(*at)
                && if right == SKILL_DIR {
                    is_own_file()
                } else {
                    file.is_injected(*at) || file.code().around(file.text, *at).is_none()
                }
        };
        let uses: Vec<usize> = file.find(typed).take(200).filter(is_used).collect();
        let is_only_mentioned = |at: usize| {
            let is_alone =
                |code: std::ops::Range<usize>| !file.text[code].contains(char::is_whitespace);
            right == SKILL_DIR
                && !file.is_injected(at)
                && file.code().around(file.text, at).is_none_or(is_alone)
        };
        let Some(&at) =
            uses.iter().min_by_key(|at| (!file.is_injected(**at), is_only_mentioned(**at)))
        else {
            continue;
        };
        // If the file has the placeholder alone in backticks, the file is probably explaining the
        // placeholder rather than using it.
        if file.find(&format!("`{typed}`")).next().is_some() && !file.is_injected(at) {
            continue;
        }
        // The fix edits only the body. Offer no fix if a rule in `allowed-tools` also contains the
        // placeholder, because that rule would no longer match the edited command. Also never put
        // `$ARGUMENTS` into a shell injection (!`command`), because the shell would run what the
        // user types.
        let is_fixable = !file.grants.iter().any(|grant| grant.contains(typed))
            && (right == SKILL_DIR || !file.is_injected(at));
        let fix =
            Fix::edits(uses.iter().map(|at| (*at..at + typed.len(), right.to_owned())).collect());
        let fix =
            is_fixable.then(|| fix.changing(format!("Claude Code starts to expand `{right}`")));
        let finding = file.at(
            Rule::ForeignPlaceholder,
            at..at + typed.len(),
            format!("Claude Code does not expand `{typed}`"),
        );
        let finding =
            finding.help(format!("write `{right}`")).fix(fix).certain_if(file.is_injected(at));
        findings.push(finding.advice_if(is_only_mentioned(at)));
    }
}
