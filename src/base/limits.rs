//! All the limits on input sizes and on the undo history. The book's chapter on limits lists the
//! same numbers.

/// The maximum size of a command file or SKILL.md. Claude Code does not load a larger one.
pub const PROMPT_BYTES: u64 = 1_000_000;
/// The maximum size of a file that we search, edit or move, other than a command file or SKILL.md.
pub const FILE_BYTES: u64 = 32_000_000;
/// The maximum size of Claude Code's `.claude.json`, which lists the user's projects.
pub const STATE_BYTES: u64 = 500_000_000;
/// The maximum size of the frontmatter: the YAML between the two `---` lines.
pub const FRONTMATTER_BYTES: usize = 64_000;
/// The maximum number of YAML values in a file's frontmatter, after aliases are expanded.
pub const YAML_VALUES: usize = 20_000;
/// The maximum nesting depth of lists and maps in frontmatter.
pub const YAML_DEPTH: usize = 32;
/// The maximum depth of subfolders below `commands/`, or inside one skill.
pub const FOLDER_DEPTH: usize = 32;
/// The maximum number of files and folders below `commands/`, or inside one skill.
pub const TREE_ENTRIES: usize = 100_000;
/// The maximum number of files in one template.
pub const TEMPLATE_FILES: usize = 1_000;
/// The maximum total size of a template's files, and of the skill that is made from them.
pub const TEMPLATE_BYTES: u64 = 16_000_000;
/// The maximum number of questions that one template may ask.
pub const TEMPLATE_QUESTIONS: usize = 100;
/// The maximum number of `{{…}}` tags in one file of a template.
pub const TEMPLATE_TAGS: usize = 1_000;
/// The maximum nesting depth of `{{#if}}` and `{{#unless}}` blocks in a template.
pub const TEMPLATE_NESTING: usize = 16;
/// The maximum length of a text answer to a template's question.
pub const ANSWER_CHARACTERS: usize = 1_024;
/// The maximum number of references to paths, or to other skills, that we check in one file of a
/// skill. Any further references are skipped.
pub const NEEDS: usize = 20_000;
/// How many past operations are kept for `skill undo`.
pub const HISTORY: usize = 20;
/// The maximum total size of the old file contents that one operation saves for undo.
pub const PLAN_BYTES: u64 = 100_000_000;

/// The maximum number of named placeholders in one prompt file that is imported from another agent.
pub const NAMED_VALUES: usize = 500;
/// The maximum size of one line of a Claude Code transcript. A longer line is skipped.
pub const TRANSCRIPT_ROW_BYTES: u64 = 8_000_000;
/// The maximum number of a skill's past invocations that `--list-runs` shows. They are found in
/// Claude Code's transcripts.
pub const RUNS: usize = 20;
/// The maximum size of an example that is copied into a skill from the transcript of an earlier
/// conversation that used the skill.
pub const EXAMPLE_BYTES: usize = 20_000;
