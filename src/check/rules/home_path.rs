use std::ops::Range;

use memchr::memmem;

use super::prelude::*;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// A path points into one person's home folder, such as `/Users/maria/`. The path does not work
    /// for anyone else.
    ///
    /// The finding is a warning if the SKILL.md or command file uses the path in a command, or if
    /// the path leads to a file that the repository has too. In a script that the SKILL.md mentions,
    /// only the second case is a warning. Any other home path is only advice, because it is usually
    /// sample output, or a setting of a skill that only its author uses. The same goes for a path
    /// in an example, a comment or a code block with no language, and for a path that the text calls optional.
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

/// The most parts of a path that are looked up in the repository.
const MOST_PARTS: usize = 8;

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let is_needed = |home: &Range<usize>| {
        let at = home.start;
        let fence = checked_file.code().fence_at(at);
        let is_sample = checked_file.is_example(at)
            || is_under_example_heading(checked_file, at)
            || fence.is_some_and(|fence| NOT_RUN_HERE.contains(&fence.language));
        let code = checked_file.code().around(checked_file.text, at);
        let is_command = fence.is_some()
            || code.is_some_and(|code| checked_file.text[code.start..at].contains(' '))
            || checked_file.is_injected(at)
            || at < checked_file.frontmatter.body_start;
        !is_sample && (is_command || is_shipped(checked_file, &checked_file.text[home.end..]))
    };
    check_text(checked_file.target.path, checked_file.text, &is_needed, findings);
}

fn is_under_example_heading(checked_file: &CheckedFile, at: usize) -> bool {
    let heading = checked_file.text[..at].rfind("\n##").map(|start| checked_file.line(start + 1));
    heading.is_some_and(|heading| heading.to_lowercase().contains("example"))
}

fn check_files(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, text) in checked_file.text_files() {
        let is_needed = |home: &Range<usize>| {
            file.name.starts_with("scripts/")
                && checked_file.text.contains(paths::file_name(&file.path))
                && is_shipped(checked_file, &text[home.end..])
        };
        check_text(&file.path, text, &is_needed, findings);
    }
}

/// Whether the path at the start of `rest` ends in two or more parts that exist in a folder above
/// the skill. The path then leads into the author's own checkout, of which every user has a copy.
fn is_shipped(checked_file: &CheckedFile, rest: &str) -> bool {
    let path = &rest[..text::run_end(rest, 0, |c| c.is_alphanumeric() || "/._-".contains(c))];
    let path = path.trim_end_matches(['/', '.']);
    let ends = path.rmatch_indices('/').skip(1).take(MOST_PARTS).map(|(at, _)| &path[at + 1..]);
    let workspace = checked_file.context.workspace;
    let top = workspace.repository.as_ref().unwrap_or(&checked_file.target.scope.base);
    let mut folders =
        paths::folders_above(checked_file.target.path).take_while(|folder| folder.starts_with(top));
    folders.any(|folder| ends.clone().any(|end| checked_file.tree.exists(&folder.join(end))))
}

/// Reports the home paths in `source`. `is_needed` says whether the skill fails without a path.
fn check_text(
    path: &Path,
    source: &str,
    is_needed: &dyn Fn(&Range<usize>) -> bool,
    findings: &mut Vec<Finding>,
) {
    let at = |rule, span, message: String| Finding::new(rule, message).at(path, source, span);
    let starts = HOMES.iter().flat_map(|start| {
        memmem::find_iter(source.as_bytes(), start).map(|at| at..at + start.len())
    });
    let mut starts = Vec::from_iter(starts);
    starts.sort_by_key(|start| start.start);
    let homes = starts.into_iter().filter_map(|start| home(source, start)).take(MAX_FINDINGS);
    findings.extend(homes.map(|span| {
        let before = source[text::line_near(source, span.start).start..span.start].trim_start();
        let is_comment_or_test =
            before.starts_with('#') || before.contains("test -") || before.contains("[ -");
        let line = &source[text::line_near(source, span.start)];
        let is_fallback = before.contains("||")
            || before.ends_with(":-")
            || HEDGES.iter().any(|hedge| line.contains(hedge));
        let is_harmless = is_comment_or_test || is_fallback || !is_needed(&span);
        let finding =
            at(Rule::HomePath, span, "this path exists only on its author's machine".into());
        finding
            .advice_if(is_harmless)
            .help("start the path from `~`, `${CLAUDE_SKILL_DIR}`, `${CLAUDE_PLUGIN_ROOT}` or the project")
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
