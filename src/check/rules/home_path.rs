use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::prelude::*;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// A path leads into one person's home folder, and works for nobody else. Outside SKILL.md and the scripts that it calls, it is
    /// mostly sample output, and is advice.
    HomePath = "home-path", Warning, Safety, is_universal;
}

const HOMES: [&str; 3] = ["/Users/", "/home/", ":\\Users\\"];
/// Folder names that stand for anyone.
const ANYONE: &str = "user users username you  me name example foo john jane alice bob dev developer \
                      runner node app ubuntu vscode linuxbrew shared public claude test someone jdoe johndoe agent admin xxx sandbox jovyan";

static HOME_STARTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| text::finder(HOMES));

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    check_text(
        page.target.path,
        page.text,
        &|at| {
            page.is_example(at)
                || page.code().fence_at(at).is_some_and(|it| ["", "text"].contains(&it.language))
        },
        findings,
    );
}

fn check_files(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, text) in page.text_files() {
        check_text(
            &file.path,
            text,
            &|_| {
                !file.name.starts_with("scripts/")
                    || !page.text.contains(paths::file_name(&file.path))
            },
            findings,
        );
    }
}

fn check_text(
    path: &Path,
    source: &str,
    is_sample: &dyn Fn(usize) -> bool,
    findings: &mut Vec<Finding>,
) {
    let at = |rule, span, message: String| Finding::new(rule, message).at(path, source, span);
    let homes = HOME_STARTS.iter().flat_map(|starts| starts.find_iter(source));
    let homes = homes.filter_map(|start| home(source, start.range())).take(MAX_FINDINGS);
    findings.extend(homes.map(|span| {
        let before = source[text::line_near(source, span.start).start..span.start].trim_start();
        let is_comment_or_test =
            before.starts_with('#') || before.contains("test -") || before.contains("[ -");
        let is_harmless = is_sample(span.start) || is_comment_or_test;
        let finding =
            at(Rule::HomePath, span, "this path exists only on its author's machine".into());
        finding
            .advice_if(is_harmless)
            .help("start it from `~`, the project or `${CLAUDE_SKILL_DIR}`")
    }));
}

fn home(source: &str, start: Range<usize>) -> Option<Range<usize>> {
    let end = text::run_end(source, start.end, |c| c.is_alphanumeric() || "._-".contains(c));
    let user = source[start.end..end].to_lowercase();
    let is_rooted = source[start.clone()].starts_with(':')
        || !source[..start.start].ends_with(|c: char| c.is_alphanumeric() || "./*}".contains(c));
    let is_placeholder =
        user.starts_with("your") || user.contains("user") || user.ends_with("name");
    let is_someone = !is_placeholder
        && user.len() > 1
        && user.starts_with(char::is_alphabetic)
        && !ANYONE.split(' ').any(|anyone| anyone == user);
    (is_rooted && is_someone && source[end..].starts_with(['/', '\\'])).then_some(start.start..end)
}
