//! Every bound on input and history. The book's limits page states the same numbers.

/// Claude Code does not load a larger command or SKILL.md.
pub const PROMPT_BYTES: u64 = 1_000_000;
/// Any other file that is searched, edited or moved.
pub const FILE_BYTES: u64 = 32_000_000;
/// Claude Code's `.claude.json`, which lists the user's projects.
pub const STATE_BYTES: u64 = 500_000_000;
/// The YAML between a page's `---` lines.
pub const FRONTMATTER_BYTES: usize = 64_000;
/// Values in one frontmatter, with its aliases expanded.
pub const YAML_VALUES: usize = 20_000;
/// Nested lists and maps in frontmatter.
pub const YAML_DEPTH: usize = 32;
/// Folders below `commands/`, or within one skill.
pub const FOLDER_DEPTH: usize = 32;
/// Files and folders in one `commands/` tree or one skill.
pub const TREE_ENTRIES: usize = 100_000;
/// The files of one template.
pub const TEMPLATE_FILES: usize = 1_000;
/// All the files of one template, and of the skill that it makes.
pub const TEMPLATE_BYTES: u64 = 16_000_000;
/// The questions of one template.
pub const TEMPLATE_QUESTIONS: usize = 100;
/// Tags in one file of a template.
pub const TEMPLATE_TAGS: usize = 1_000;
/// Conditions within conditions, in a template.
pub const TEMPLATE_NESTING: usize = 16;
/// A text that answers a template's question.
pub const ANSWER_CHARACTERS: usize = 1_024;
/// Paths in one file of a skill that are resolved.
pub const NEEDS: usize = 20_000;
/// Operations that `skill undo` can revert.
pub const HISTORY: usize = 20;
/// The earlier contents of all the files that one operation changes.
pub const PLAN_BYTES: u64 = 100_000_000;

/// Uses of named values, in one of another agent's prompts.
pub const NAMED_VALUES: usize = 500;
/// One row of a transcript. A longer one is skipped.
pub const TRANSCRIPT_ROW_BYTES: u64 = 8_000_000;
/// The past runs that `--list-runs` shows.
pub const RUNS: usize = 20;
/// The text that a past run gives to an example.
pub const EXAMPLE_BYTES: usize = 20_000;
