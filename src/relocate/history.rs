//! Recognizes text that describes the past or shows sample data, such as old plans and pasted
//! command output. When a file moves, its old path is left unchanged in such text, because the path
//! was correct when the text was written.

use std::path::Path;

use super::parts::{self, Pattern, pattern};
use crate::agents::is_agent_folder;
use crate::base::{paths, text};
use crate::syntax::code::Fence;
use crate::view::needs::INSTRUCTION_FILES;

/// Whether a document is a record of past work (such as `docs/2026-03-01-notes.md`) or sample data,
/// judging by its path. `path` is relative to the repository root.
pub fn is_record(path: &Path) -> bool {
    static FOLDER: Pattern = pattern!(
        r"(?:^|/)[._]?(?:[a-z]+[-_])?(?:history|archived?|archives|done|completed|closed|sessions?|logs?|journals?|reports?|retros?"
        r"|retrospectives?|post-?mortems?|adrs?|decisions|plans?|planning|prps|specs|rfcs|proposals|thoughts|research|reviews"
        r"|handoffs?|audits?|brainstorms?|changes|changesets?|releases|release-notes|stories|tickets|issues|backlog|blog|posts"
        r"|fixtures?|testdata|test-data|samples?|sample-data|snapshots?|golden|evals?)_*/"
    );
    static NAME: Pattern = pattern!(
        r"(?:19|20)\d\d-?[01]\d-?[0-3]\d|(?:^|/)(?:history|release[-_]notes|releases|news)\."
    );
    let slashed = paths::slashed(path).to_lowercase();
    // Agents load the files in these folders, so such a file is never a record of past work,
    // whatever its subfolder is called. For example, `commands/plans/a.md` is a command and not an
    // old plan.
    let is_live = |folder: &str| ["commands", "skills", "agents", "rules"].contains(&folder);
    let first_live = slashed.split('/').position(is_live);
    let outer = first_live.map_or(&*slashed, |position| {
        &slashed[..slashed.split('/').take(position).map(|part| part.len() + 1).sum()]
    });
    let is_test_data =
        ["fixture", "testdata", "sample", "snapshot"].iter().any(|word| outer.contains(word));
    let is_agents = first_live.is_some() && outer.split('/').any(is_agent_folder);
    let is_for_agents = is_agents
        || first_live.is_some() && !FOLDER.is_match(outer)
        || INSTRUCTION_FILES.contains(&paths::file_name(path));
    (is_test_data || !is_for_agents) && (FOLDER.is_match(outer) || NAME.is_match(outer))
}

/// Whether the line at `offset`, inside the code block `fence`, is pasted output from a command
/// such as `git status`.
pub fn is_quoted_output(source: &str, fence: &Fence, offset: usize) -> bool {
    static PRINTED: Pattern = pattern!(
        r"^\s*(?:(?:modified|deleted|new file|renamed):|[MADR?]{1,2}\s+\S+$|(?:create|delete) mode|diff --git|(?:---|\+\+\+) [ab]/"
        r"|[-dl][rwx-]{9}|(?:[eE]rror|[wW]arning|ERROR|WARN\w*|FAIL\w*)\b|[✓✔✗✘])|\.md\s+\|\s+\d+|\.md:\d+:"
    );
    let line = source[text::line_near(source, offset)].trim_end();
    let above = &source
        [fence.span.start.max(text::floor_boundary(source, offset.saturating_sub(4000)))..offset];
    let is_in_session = above.contains("\n$ ")
        && !line.trim_start().starts_with(['$', '#'])
        && !parts::is_in_file_operation(source, offset);
    ["diff", "patch", "output", "log"].contains(&fence.language)
        || is_in_session
        || PRINTED.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_told_by_their_place() {
        for path in [
            "plans/history/a.md",
            "docs/2026-03-01-notes.md",
            ".claude/plans/a.md",
            "tests/fixtures/.claude/commands/a.md",
        ] {
            assert!(is_record(Path::new(path)), "{path}");
        }
        for path in [
            "README.md",
            "docs/guide.md",
            ".claude/commands/plans/a.md",
            "kit/skills/research/SKILL.md",
            "plans/CLAUDE.md",
        ] {
            assert!(!is_record(Path::new(path)), "{path}");
        }
    }
}
