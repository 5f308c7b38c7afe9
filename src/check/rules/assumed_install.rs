use super::prelude::*;

define_rules! {
    checks: [Folder(check)];

    /// Error.
    ///
    /// A project's or a plugin's skill names its own file as `~/.claude/skills/NAME/…`, where it is not. An injection then fails.
    /// Elsewhere the model may work it out, so that is a warning.
    AssumedInstall = "assumed-install", Error, Files;
}

const SKILLS: &str = "/.claude/skills/";

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let Some(folder) = page.folder().filter(|_| !page.target.is_loose) else { return };
    if page.target.scope.kind == ScopeKind::Personal || !page.target.scope.is_for_claude {
        return;
    }
    let own_file = |at: usize| {
        let home = ["~", "$HOME", "${HOME}"].into_iter().find(|it| page.text[..at].ends_with(it))?;
        let rest = page.text[at + SKILLS.len()..].strip_prefix(page.target.name)?.strip_prefix('/')?;
        let file =
            rest[..text::run_end(rest, 0, |c| c.is_ascii_alphanumeric() || "/._-".contains(c))].trim_end_matches('.');
        let span = at - home.len()..at + SKILLS.len() + page.target.name.len();
        (!page.is_example(at) && page.tree.is_file(&folder.join(file))).then_some(span)
    };
    // The first that is injected, or else the first.
    if let Some(span) = page.find(SKILLS).take(200).filter_map(own_file).min_by_key(|it| !page.is_injected(it.start)) {
        let is_injected = page.is_injected(span.start);
        let finding = page.at(Rule::AssumedInstall, span, "this skill is not in the home folder");
        findings.push(finding.help(format!("write `{SKILL_DIR}`, in `allowed-tools` too")).certain_if(is_injected));
    }
}
