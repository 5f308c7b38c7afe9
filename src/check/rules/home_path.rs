use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::prelude::*;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// A path points into one person's home folder, such as `/Users/maria/`. The path does not work
    /// for anyone else.
    ///
    /// The finding is a warning if the path is in the SKILL.md or command file, or in a script that
    /// the SKILL.md mentions. The finding is only advice if the path is in an example, in a comment
    /// or in any other file of the skill. In those places, a home path is usually just sample
    /// output. The same goes for a path in a Dockerfile or a systemd unit, and for a path that the
    /// text calls optional.
    HomePath = "home-path", Warning, Safety, is_universal;
}

const HOMES: [&str; 3] = ["/Users/", "/home/", ":\\Users\\"];
/// User names that are placeholders or common service accounts. A path such as `/home/user/` is not
/// reported.
const ANYONE: &str = "user users username you  me name example foo john jane alice bob dev developer \
                      runner node app ubuntu vscode linuxbrew shared public claude test someone jdoe johndoe agent admin xxx sandbox jovyan";

/// Languages of code blocks that show output, or that set up a container or a server.
const NOT_RUN_HERE: [&str; 6] = ["", "text", "dockerfile", "docker", "ini", "systemd"];
/// Words which show that the text allows for a machine without the path.
const HEDGES: [&str; 4] = ["it exists", "if present", "if available", "equivalent"];

static HOME_STARTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| text::finder(HOMES));

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    check_text(
        checked_file.target.path,
        checked_file.text,
        &|at| {
            checked_file.is_example(at)
                || is_under_example_heading(checked_file, at)
                || checked_file
                    .code()
                    .fence_at(at)
                    .is_some_and(|fence| NOT_RUN_HERE.contains(&fence.language))
        },
        findings,
    );
}

fn is_under_example_heading(checked_file: &CheckedFile, at: usize) -> bool {
    let heading = checked_file.text[..at].rfind("\n##").map(|start| checked_file.line(start + 1));
    heading.is_some_and(|heading| heading.to_lowercase().contains("example"))
}

fn check_files(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, text) in checked_file.text_files() {
        check_text(
            &file.path,
            text,
            &|_| {
                !file.name.starts_with("scripts/")
                    || !checked_file.text.contains(paths::file_name(&file.path))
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
        let line = &source[text::line_near(source, span.start)];
        let is_fallback = before.contains("||")
            || before.ends_with(":-")
            || HEDGES.iter().any(|hedge| line.contains(hedge));
        let is_harmless = is_sample(span.start) || is_comment_or_test || is_fallback;
        let finding =
            at(Rule::HomePath, span, "this path exists only on its author's machine".into());
        finding
            .advice_if(is_harmless)
            .help("start the path from `~`, the project's folder or `${CLAUDE_SKILL_DIR}`")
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
