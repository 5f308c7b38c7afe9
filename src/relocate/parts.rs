//! Tells whether a path in a file is used by code, or only appears in a comment, a message, a
//! checksum list or generated data.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::{paths, text};

pub type Pattern = LazyLock<Regex>;

/// Defines a regex that is compiled on first use.
///
/// In a regex that searches whole files, write `(?-u:\b)` instead of `\b`. On non-ASCII text, the
/// default, Unicode-aware `\b` makes the regex crate use its slowest engine.
macro_rules! pattern {
    ($($piece:literal)+) => {
        std::sync::LazyLock::new(|| regex::Regex::new(concat!($($piece),+)).expect("a valid pattern"))
    };
}
pub(super) use pattern;

/// A family of languages that share the same syntax for comments and strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Shell scripts, and also build and CI files. A path in these files needs no quotes.
    Shell,
    Batch,
    /// Python and other languages with `#` comments, where a path is always in quotes.
    Script,
    /// Languages with `//` and `/* */` comments, such as JavaScript and Go.
    Braces,
    Dashes,
    Markup,
    Json,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        match &*ending(path) {
            "py" | "pyi" | "rb" | "gemspec" | "rake" | "pl" | "r" | "jl" | "ex" | "exs"
            | "toml" | "bzl" | "bazel" => Self::Script,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "go" | "rs" | "java"
            | "kt" | "kts" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "fs" | "swift" | "php"
            | "dart" | "scala" | "groovy" | "gradle" | "zig" | "vue" | "svelte" | "astro"
            | "css" => Self::Braces,
            "lua" | "sql" | "hs" => Self::Dashes,
            "html" | "htm" | "xml" | "csproj" | "props" | "targets" | "nuspec" => Self::Markup,
            "json" | "jsonc" | "json5" => Self::Json,
            "bat" | "cmd" => Self::Batch,
            _ => Self::Shell,
        }
    }

    /// Returns a regex that matches every string literal and comment in this language.
    /// [`is_comment_token`] tells which of the two a match is.
    fn tokens(self) -> &'static Regex {
        static SHELL: Pattern =
            pattern!(r#"(?m)<#[\s\S]*?#>|(?:^|[ \t])@?#.*|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"#);
        static BATCH: Pattern = pattern!(r"(?m)^[ \t]*@?(?:rem |REM |Rem |::).*");
        static SCRIPT: Pattern = pattern!(
            r#"(?m)^[ \t]*r?(?:"""[\s\S]*?"""|'''[\s\S]*?''')|^=begin[\s\S]*?^=end|#.*"#
            r#"|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#
        );
        // Match `//go:embed` separately. It looks like a comment, but is a Go directive that reads
        // files.
        static BRACES: Pattern = pattern!(
            r#"//go:embed.*|//.*|/\*[\s\S]*?\*/|\\.|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`"#
        );
        static DASHES: Pattern = pattern!(r#"--\[\[[\s\S]*?\]\]|--.*|"[^"\n]*"|'[^'\n]*'"#);
        static MARKUP: Pattern = pattern!(r"<!--[\s\S]*?-->");
        match self {
            Self::Shell => &SHELL,
            Self::Batch => &BATCH,
            Self::Script => &SCRIPT,
            Self::Braces | Self::Json => &BRACES,
            Self::Dashes => &DASHES,
            Self::Markup => &MARKUP,
        }
    }
}

/// Matches a shell command that reads, copies or runs files, such as `cp` or `cat`.
pub static FILE_COMMAND: Pattern = pattern!(
    r#"(?:^|[\s"'`(;|&@])(?:cp|mv|ln|ls|cat|cd|rsync|scp|tar|zip|grep|sed|awk|cpy|cpx|ncp|copyfiles|xcopy|robocopy|COPY|ADD"#
    r#"|Copy-Item|Get-ChildItem|Get-Content|wildcard|markdownlint\S*|prettier|bash|sh|node|python3?|npx)\s"#
    r#"|\bfind\s+\S*[/$]|\bclaude\s+-"#
);

/// The positions of the comments and string literals in a program's source.
pub struct Parts<'a> {
    source: &'a str,
    pub language: Language,
    comments: Vec<Range<usize>>,
    strings: Vec<Range<usize>>,
}

impl<'a> Parts<'a> {
    pub fn new(path: &Path, source: &'a str) -> Self {
        let first_line =
            source.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
        let language = match Language::of(path) {
            Language::Shell if first_line.contains("node") => Language::Braces,
            Language::Shell if first_line.contains("python") => Language::Script,
            language => language,
        };
        let (mut comments, mut strings) = (vec![], vec![]);
        for token in language.tokens().find_iter(source) {
            let list = if is_comment_token(language, source, token) {
                &mut comments
            } else {
                &mut strings
            };
            list.push(token.range());
        }
        Self { source, language, comments, strings }
    }

    pub fn is_comment(&self, offset: usize) -> bool {
        around(&self.comments, offset).is_some()
    }

    /// Whether the program may really use the path at `offset`. A path in a comment, a message or a
    /// checksum list is not used.
    pub fn is_code(&self, offset: usize) -> bool {
        !self.is_comment(offset) && !self.is_message(offset) && !is_checksummed(self.source, offset)
    }

    /// Whether the path at `offset` is part of a message for people: either the line prints the
    /// text, or the string reads like a sentence.
    fn is_message(&self, offset: usize) -> bool {
        static PRINTS: Pattern = pattern!(
            r"(?:^|[\s@(;{])(?:(?:echo|printf|puts|Write-(?:Host|Output|Warning|Error)|print_\w+|log_\w+)\s"
            r"|(?:console\.\w+|e?print\w*!?|log(?:ger|ging)?\.\w+|fmt\.Print\w*|click\.echo)\()[^(;|&]*$"
            r"|^\s*(?:- )?(?:name|description):"
        );
        static GOES_ON: Pattern = pattern!(r"^[^;&]*(?:\|[^|]|\s>>?\s*[^&\s])");
        static WORDS: Pattern = pattern!(
            r"(?:^|\W)[A-Za-z]{2,}:? \w{2,}[ :]|\w{2,}:? `?\S*[/\\]|[/\\]\S* [a-z]{2,} \w"
        );
        let (before, after) = sides(self.source, offset);
        if PRINTS.is_match(before) && !GOES_ON.is_match(after) {
            return true;
        }
        let Some(string) = around(&self.strings, offset) else { return false };
        // A JSON string this long is an embedded document and not a path.
        if self.language == Language::Json && string.len() > 1000 {
            return true;
        }
        let before = &before[before.len().saturating_sub(offset - string.start)..];
        let near = format!("{before}{}", &after[..after.len().min(string.end - offset)]);
        // A string with several words may be a command line instead of a sentence. Commands are
        // normally recognized by their first word, such as `cp`. A script in `package.json` can
        // start with any tool's name, so every short JSON string counts as a command too.
        let is_run =
            || FILE_COMMAND.is_match(&near) || near.starts_with("//go:") || near.contains("$(");
        let is_script = || {
            self.language == Language::Json && near.split(' ').count() < 6 || near.contains(" -")
        };
        WORDS.is_match(&near) && !is_run() && !is_script()
    }
}

/// Whether a match from [`Language::tokens`] is a comment or docstring, as opposed to a string
/// literal. Regex capture groups could tell the two apart, but are many times slower.
fn is_comment_token(language: Language, source: &str, token: regex::Match) -> bool {
    let text = token.as_str();
    let is_docstring = || {
        let starts_line = token.start() == 0 || source[..token.start()].ends_with('\n');
        language == Language::Script
            && starts_line
            && (text.starts_with(r#"""""#) || text.starts_with("'''"))
    };
    !(text.starts_with(['"', '\'', '`', '\\']) || text.starts_with("//go:embed")) || is_docstring()
}

fn around(spans: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    spans
        .get(spans.partition_point(|span| span.end <= offset))
        .filter(|span| span.contains(&offset))
}

fn ending(path: &Path) -> String {
    paths::file_name(path)
        .rsplit_once('.')
        .map_or_else(String::new, |(_, ending)| ending.to_ascii_lowercase())
}

/// Returns the text of the line before and after `offset`, up to 300 bytes each way.
pub fn sides(source: &str, offset: usize) -> (&str, &str) {
    let before = &source[text::floor_boundary(source, offset.saturating_sub(300))..offset];
    let after = &source[offset..text::floor_boundary(source, offset + 300)];
    (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default())
}

/// Whether the file is a log or a patch, judging by its extension. Such a file describes the past,
/// so its paths are not updated.
pub fn is_log(path: &Path) -> bool {
    ["log", "jsonl", "ndjson", "patch", "diff", "har", "cast"].contains(&&*ending(path))
}

/// Whether the file is generated data that no program runs, such as a lock file or a report. `path`
/// is relative to the repository root.
pub fn is_record(path: &Path, source: &str) -> bool {
    static NAME: Pattern = pattern!(
        r"(?:^|[/._-])(?:lock|logs?|history|catalog(?:ue)?s?|reports?|results?|cache|checksums?|hashes|sessions?"
        r"|archived?|metrics|coverage|baseline|snapshots?|generated|tasks/tasks|search-index)[/._-]"
    );
    static MARK: Pattern =
        pattern!(r#"@generated|DO NOT EDIT|"(?:_?generated\w*|timestamp)"\s*:|[Aa]uto-?generated"#);
    /// A data file larger than this is assumed to be generated.
    const HAND_WRITTEN_BYTES: usize = 100_000;
    /// A data file that is a single line longer than this is assumed to be generated.
    const HAND_WRITTEN_LINE_BYTES: usize = 2000;
    match &*ending(path) {
        "lock" | "csv" | "tsv" | "sum" | "sha256" | "sha512" | "md5" | "snap" | "map" | "svg"
        | "sarif" | "html" => true,
        "json" | "yaml" | "yml" | "xml"
            if !path.starts_with(".github") && !path.ends_with("package.json") =>
        {
            source.len() > HAND_WRITTEN_BYTES
                || source.len() > HAND_WRITTEN_LINE_BYTES && !source.trim_end().contains('\n')
                || NAME.is_match(&paths::slashed(path).to_ascii_lowercase())
                || MARK.is_match(&source[..text::floor_boundary(source, 300)])
        }
        _ => false,
    }
}

/// Whether the file is a shell script or a build file. In such a file, any path that is not just
/// printed is assumed to be used.
pub fn is_shell_script(path: &Path) -> bool {
    paths::file_name(path).starts_with("Dockerfile")
        || ["", "sh", "bash", "zsh", "fish", "ps1", "psm1", "bat", "cmd", "mk", "cmake", "nix"]
            .contains(&&*ending(path))
}

pub fn is_test(path: &Path) -> bool {
    static NAME: Pattern =
        pattern!(r"(?:^|[/._-])(?:tests?|specs?|fixtures?|testdata|e2e)[/._-]|Tests?\.");
    NAME.is_match(&paths::slashed(path))
}

/// Whether the path at `offset` is listed next to a checksum. Updating only the path would be
/// wrong, because the move may also change the file's content and checksum.
pub fn is_checksummed(source: &str, offset: usize) -> bool {
    static BEFORE: Pattern =
        pattern!(r#"\b[0-9a-fA-F]{32,}["']?(?:[ \t*|`]+|,\s*"?\w+"?:\s*"?)[\w./\\-]*$"#);
    static AFTER: Pattern = pattern!(
        r#"^[\w./\\-]+["'`)]?[\s:=,|{]+(?:"?\w+"?:\s*\d+,?\s*)?(?:"?\w+"?:\s*)?["'`]?"#
        r#"(?:(?:\w+[:-])?[0-9a-fA-F]{32,}\b|sha\d+-[\w+/]{27})"#
    );
    let before = &source[text::floor_boundary(source, offset.saturating_sub(200))..offset];
    let after = &source[offset..text::floor_boundary(source, offset + 300)];
    // The regexes are slow, so first check for a word that is long enough to be a checksum. Most
    // text has no such word.
    let has_digest = |text: &str| {
        text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).any(|word| word.len() >= 32)
    };
    has_digest(before) && BEFORE.is_match(before)
        || (has_digest(after) || after.contains("sha")) && AFTER.is_match(after)
}

/// Whether the path at `offset` in a document is part of a shell command that creates, copies or
/// removes the file, such as `cp deploy.md .claude/commands/deploy.md`. The command relies on the
/// file's name and folder, so replacing only the path would break the command.
pub fn is_in_file_operation(source: &str, offset: usize) -> bool {
    const OPERATIONS: &str = "ln cp mv rm curl wget mkdir touch tee rsync scp copy xcopy mklink COPY Copy-Item \
                              Move-Item New-Item Invoke-WebRequest iwr";
    let before = &source[text::floor_boundary(source, offset.saturating_sub(400))..offset];
    let is_continued = |end: usize| before[..end].trim_end_matches('\r').ends_with('\\');
    let start = before
        .rmatch_indices(['\n', '`'])
        .find(|(at, delimiter)| *delimiter == "`" || !is_continued(*at));
    let (outside, line) = before.split_at(start.map_or(0, |(at, _)| at + 1));
    let is_operation = |command: &str| {
        let is_lead = |word: &&str| ["$", ">", "-", "*", "sudo", "git", "RUN"].contains(word);
        let mut words = command.split_whitespace().skip_while(is_lead);
        match words.next() {
            Some("install") => words.next().is_some_and(|flag| flag.starts_with('-')),
            Some("cat" | "echo" | "printf") => {
                command.rsplit_once('>').is_some_and(|(earlier, file)| {
                    !earlier.trim().is_empty() && !file.trim_start().contains(' ')
                })
            }
            word => OPERATIONS.split(' ').any(|operation| Some(operation) == word),
        }
    };
    // Shell injections (!`command`) do not count. Claude Code really runs them, so their paths must
    // be updated.
    !outside.ends_with("!`") && line.split([';', '|', '&']).any(is_operation)
}

/// Whether the path at `offset` is inside a `Read`, `Edit` or `Write` permission rule, such as
/// `"Edit(.claude/commands/**)"`. `plan::proof` updates such rules later. It cannot update a whole
/// folder's path in a `Bash` rule, so this returns false for those.
pub fn is_in_permission_rule(source: &str, offset: usize) -> bool {
    static RULE: Pattern = pattern!(r#""(?:Read|Edit|Write)\([^"()]*$"#);
    RULE.is_match(sides(source, offset).0)
}

/// Handles a Markdown link whose label is its own path, as in `[commands/a.md](../commands/a.md)`.
/// Given the path's byte range in the label, returns the range of the same path in the link's
/// target.
pub fn repeated_in_link(source: &str, label: &Range<usize>) -> Option<Range<usize>> {
    let after = sides(source, label.end).1;
    let target = after.trim_start_matches('`').strip_prefix("](")?;
    let start = label.end + after.len() - target.len();
    let path = target.split([')', '#', ' ']).next().filter(|path| !path.contains("//"))?;
    let lead = path.strip_suffix(&source[label.clone()])?;
    Some(start + lead.len()..start + path.len())
}
