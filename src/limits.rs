//! Every bound on input and history. The book's limits page states the same numbers.

/// Claude Code does not load a larger command or SKILL.md.
pub const PAGE_BYTES: u64 = 1_000_000;
/// Any other file that is searched, edited or moved.
pub const FILE_BYTES: u64 = 16_000_000;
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
/// Operations that `skill undo` can revert.
pub const HISTORY: usize = 20;
/// The earlier contents of all the files that one operation changes.
pub const PLAN_BYTES: u64 = 100_000_000;
