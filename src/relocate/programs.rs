//! Finds programs that read a whole folder of commands, and would miss the migrated commands.
//!
//! The search finds the word `commands` in a program, and the `expression` module works out the
//! path that ends there. Patterns in the surrounding code then suggest whether the program reads
//! from that path. For example:
//!
//! ```text
//! cp .claude/commands/*.md dist/          reads the folder, so its commands are not migrated
//! mkdir -p "$TARGET/.claude/commands"     writes to another project, and blocks nothing
//! echo "see .claude/commands"             only prints the path, and blocks nothing
//! ```

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Mover;
use super::document::Document;
use super::expression::{PathExpression, Variables};
use super::parts::{self, FILE_COMMAND, Language, Parts, Pattern, pattern};
use super::path_lists::{PathList, matches};
use crate::base::{paths, text};
use crate::view::ScopeKind;

static HOME: Pattern = pattern!(r"^~|home|userprofile|expanduser|claude_config");
/// Matches variable names such as `target` or `tmp`, which suggest a folder that the program is
/// given or creates, and not a folder of this repository.
static ELSEWHERE: Pattern =
    pattern!(r"target|dest|dst|dist\b|dist_|\bout|te?mp(?:[^l]|$)|working|global|user|sandbox");
static CURRENT: Pattern = pattern!(r"cwd|current_?dir|getwd");
/// Matches code that gets the program's own folder, such as `__dirname` or `__file__`.
static HERE: Pattern = pattern!(
    r"dirname|__file__|__dir__|import\.meta|script_?(?:root|dir)|manifest_dir|bash_source|~dp0|toplevel"
);
static OWN: Pattern = pattern!(r"repo|source|src|package|pkg|plugin|^\W*root(?:_?dir)?\W*$");
static READS: Pattern = pattern!(
    r"[rR]ead_?[dD]ir|[rR]eadFile|read_te|read_to|[gG]lob|listdir|scandir|iterdir|[wW]alk|[cC]opy|(?-u:\b)cp(?:Sync|_r)?\("
    r"|include_(?:dir|str)|go:embed|Get(?:Files|Dir)|Enumerate|Files\.list|listFiles|Dir[.\[]|opendir|DirFS|(?-u:\b)open\("
    r"|(?-u:\b)from[ (]['\x22]\.claude|package.data|data_files|force-include|(?-u:\b)folder = "
    r"|File\.ls|lfs\.dir|contentsOfDirectory|listSync|directory_iterator|list\.files|<directory>|(?-u:\b)Include=\x22"
);
static WRITES: Pattern =
    pattern!(r"[mM]k[dD]ir|makedirs|ensureDir|create_dir|[wW]rite_?(?:[fF]ile|text)|New-Item");

/// A value that is computed on first use. In most programs the word `commands` turns out not to be
/// a path, and then the cost of parsing the program is saved.
type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;

/// A program's source, parsed just enough to guess what the program does with a path.
pub struct Program<'a> {
    mover: &'a Mover<'a>,
    path: &'a Path,
    source: &'a str,
    parts: Lazy<'a, Parts<'a>>,
    variables: Lazy<'a, Variables<'a>>,
    /// The variables that appear in code that lists, copies or opens files.
    read: Lazy<'a, HashSet<&'a str>>,
    is_test: bool,
}

impl<'a> Program<'a> {
    pub fn new(mover: &'a Mover<'a>, document: &'a Document) -> Self {
        static SUBJECT: Pattern = pattern!(r"\(\s*&?(?:this\.|self\.)?(\w+)|(\w+)\.|\{(\w+)\}/");
        let (path, source) = (&*document.path, &*document.file.text);
        let read: Lazy<_> = LazyCell::new(Box::new(move || {
            let lines = source.lines().filter(|line| line.len() < 300 && READS.is_match(line));
            let subjects = lines.flat_map(|line| SUBJECT.captures_iter(line));
            subjects
                .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
                .collect()
        }));
        let parts: Lazy<_> = LazyCell::new(Box::new(move || Parts::new(path, source)));
        let variables: Lazy<_> = LazyCell::new(Box::new(move || Variables::new(source)));
        let is_test = parts::is_test(&paths::relative(path, &mover.root));
        Self { mover, path, source, parts, variables, read, is_test }
    }

    /// Whether the program may use the file whose path is at `offset`. Most paths in tests are
    /// made-up examples, so in a test file the path counts only if it starts from the test's own
    /// folder or the test reads it.
    pub fn uses_file(&self, offset: usize) -> bool {
        let is_real = || {
            let readings = self.variables.readings(offset);
            !starts_at(&readings, &ELSEWHERE) && (starts_at(&readings, &HERE) || self.reads(offset))
        };
        self.parts.is_code(offset) && (!self.is_test || is_real())
    }

    /// Returns the command folders, and their subfolders, that the program reads. Each folder comes
    /// with the byte range of the first code that reads it.
    pub fn used_folders(
        &self,
        folders: &CommandFolders,
        lists: &PathList,
    ) -> HashMap<PathBuf, Range<usize>> {
        let (mut used, mut seen) = (HashMap::default(), HashSet::default());
        for span in self.mover.mentions.folder_names_in(self.source) {
            let after = &self.source[span.end..text::floor_boundary(self.source, span.end + 200)];
            let Some(inner) = inner_folder(after) else { continue };
            // Skip a match inside a longer identifier, such as `run_commands`, which is not a path.
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_in_passing =
                self.source[..span.start].ends_with(is_word) || after.starts_with(is_word);
            if is_in_passing || lists.contains(span.start) || !self.parts.is_code(span.start) {
                continue;
            }
            let mut readings = self.variables.readings(span.end);
            if readings[0].names.last().is_none_or(|name| *name != self.source[span.clone()]) {
                continue;
            }
            if self.loops_over_a_plugins_folders(span.start) {
                readings[0].start = "plugin".into();
            } else if !self.is_input(&readings, &span) {
                continue;
            }
            if seen.insert((readings.clone(), inner.clone())) {
                for folder in self.resolve(&readings, folders) {
                    used.entry(paths::join(&folder, &inner)).or_insert_with(|| span.clone());
                }
            }
        }
        used
    }

    /// Whether the line loops over a plugin's standard folders, as in
    /// `for folder in ["agents", "commands"]`.
    fn loops_over_a_plugins_folders(&self, offset: usize) -> bool {
        static LOOP: Pattern = pattern!(r"\bfor\b.*(?:[dD]ir|[fF]older)\w* (?:in|of) [^/]*$");
        let (before, after) = parts::sides(self.source, offset);
        !self.is_test
            && LOOP.is_match(before)
            && (before.contains("agents") || after.contains("agents"))
    }

    /// Whether the program reads the path at `offset`, either directly or through a variable that
    /// the path is assigned to.
    fn reads(&self, offset: usize) -> bool {
        static ASSIGNED: Pattern = pattern!(r"(\w+)(?:: ?\w+)?\s*:?=[^=]*$");
        let (before, after) = parts::sides(self.source, offset);
        // Also look at the previous lines, because a call such as `readdir(` may put each argument
        // on its own line.
        let line_start = offset - before.len();
        let earlier = self.source
            [text::floor_boundary(self.source, line_start.saturating_sub(100))..line_start]
            .rsplit([';', ')', '{', '}'])
            .next()
            .filter(|code| code.contains('('));
        [before, after].iter().any(|code| READS.is_match(code))
            || earlier.is_some_and(|code| READS.is_match(code))
            || FILE_COMMAND.is_match(before)
            || ASSIGNED.captures(before).is_some_and(|groups| self.read.contains(&groups[1]))
    }

    /// Whether the program reads files from the path at `span`. Returns false if the path is where
    /// the program writes, or if the text is just a word and not a path.
    fn is_input(&self, readings: &[PathExpression], span: &Range<usize>) -> bool {
        static COPIES: Pattern = pattern!(
            r"\b(?:cp|mv|rsync|COPY|Copy-Item)\s+(?:-\S+\s+)*[^-\s;&|]\S*\s+(?:-Destination\s+)?[^\s;&|]*$"
        );
        static SOURCE_KEY: Pattern = pattern!(r#"\b(?:source|src)["']?: *["'][^"']*$"#);
        static MOUNT_POINT: Pattern = pattern!(r"^[\w/-]*:/");
        static IS_LAST: Pattern = pattern!(r"^\S*\s*(?:$|[;&|#]|2>)");
        static FIRST_ARGUMENT: Pattern = pattern!(
            r#"(?:(?:[dD]ir\w*!?|[gG]lob\w*|[wW]alk|[cC]opy\w*|cpSync|Path)\(["']"#
            r#"|(?:^\s*|[:;&|"@]\s*)(?:cp|rsync|ls|find|tar|zip|COPY|ADD|Copy-Item)\s+(?:\S+\s+){0,3}|go:embed )$"#
        );
        let (before, after) =
            (parts::sides(self.source, span.start).0, parts::sides(self.source, span.end).1);
        let is_word = readings[0].start.is_empty()
            && readings[0].names.len() == 1
            && !before.ends_with(['/', '\\']);
        if is_word && !after.starts_with(['/', '\\']) {
            return !self.is_test && FIRST_ARGUMENT.is_match(before);
        }
        let statement = before.rsplit([';', '&']).next().unwrap_or_default();
        if WRITES.is_match(statement)
            || after.contains(".mkdir(")
            || COPIES.is_match(before) && IS_LAST.is_match(after)
        {
            return false;
        }
        // Code under `src` or `lib` is usually shipped to users and run in their projects. A path
        // from its working directory therefore means a user's `commands` folder, and not this
        // repository's.
        let is_product = || {
            paths::relative(self.path, &self.mover.root)
                .iter()
                .any(|folder| folder == "src" || folder == "lib")
        };
        if starts_at(readings, &ELSEWHERE) || starts_at(readings, &CURRENT) && is_product() {
            return false;
        }
        let is_shell = matches!(self.parts.language, Language::Shell | Language::Batch);
        let is_data = self
            .path
            .extension()
            .is_some_and(|extension| extension == "yml" || extension == "yaml");
        if self.is_test {
            return starts_at(readings, &HERE)
                || is_shell && readings[0].start.is_empty() && self.reads(span.start);
        }
        let is_step = is_data
            && (before.contains("run:") || before.contains("path:") || before.contains(" in "));
        let is_script =
            self.path.ends_with("package.json") || self.path.ends_with("pyproject.toml");
        let is_mounted =
            is_data && before.trim_start().starts_with("- ") && MOUNT_POINT.is_match(after);
        parts::is_shell_script(self.path)
            || is_mounted
            || SOURCE_KEY.is_match(before)
            || is_step
            || is_script
            || self.parts.language != Language::Json && after.starts_with("/*")
            || starts_at(readings, &HERE)
            || starts_at(readings, &OWN)
            || self.reads(span.start)
    }

    /// Returns the command folders that a path in the program may refer to. `readings` are versions
    /// of that one path, each with one more variable replaced by its value.
    fn resolve(&self, readings: &[PathExpression], folders: &CommandFolders) -> Vec<PathBuf> {
        let (tree, written) = (self.mover.workspace.tree, &readings[0]);
        let known =
            |folder: PathBuf| Vec::from_iter(folders.all.contains(&*folder).then_some(folder));
        if let Some(reading) = readings.iter().find(|reading| HOME.is_match(&reading.start)) {
            let home = self.mover.workspace.home.as_ref();
            return home
                .map_or(vec![], |home| known(tree.real(&home.join(reading.names.join("/")))));
        }
        let bases = || {
            paths::folders_above(self.path).take_while(|base| base.starts_with(&self.mover.root))
        };
        let mut ways: Vec<String> =
            readings.iter().rev().map(|reading| reading.names.join("/")).collect();
        let is_in_variable = written.names.len() == 1 || written.names[0] == "*";
        let is_plugins = is_in_variable && written.start.contains("plugin");
        if is_in_variable && written.start.contains("claude") && !is_plugins {
            ways.push(format!(".claude/{}", written.names.join("/")));
            ways.retain(|way| way.contains('/'));
        }
        // Resolve each candidate path from the program's own folder, and then from each parent
        // folder. The first folder that exists is the one the program means, even if it is not a
        // command folder.
        for way in &ways {
            for folder in bases().map(|base| paths::normalize(&base.join(way))) {
                if way.contains('*') {
                    let glob = paths::slashed(&paths::relative(&folder, &self.mover.root));
                    let inside =
                        |path: &Path| paths::slashed(&paths::relative(path, &self.mover.root));
                    let found = folders.all.iter().filter(|path| matches(&glob, &inside(path)));
                    let found: Vec<_> = found.map(|path| path.to_path_buf()).collect();
                    // `examples/*/.claude/commands` refers only to projects inside `examples`. If
                    // that folder exists, we know where the pattern points. So do not try the
                    // pattern from other base folders, even if it matched nothing here.
                    let is_conclusive = way.split_once("/*").is_some_and(|(fixed, _)| {
                        way.ends_with("*/.claude/commands")
                            && !fixed.ends_with("..")
                            && folder
                                .ancestors()
                                .find(|parent| !paths::slashed(parent).contains('*'))
                                .is_some_and(|parent| tree.is_folder(parent))
                    });
                    if !found.is_empty() || is_conclusive {
                        return found;
                    }
                } else if tree.is_folder(&folder)
                    && (!is_plugins || way.contains('/') || self.is_in_plugin(&folder))
                {
                    return known(folder);
                }
            }
        }
        // A literal path such as `python/.claude/commands` may be relative to a folder that we
        // cannot work out. Match any command folder whose path ends the same way.
        if written.start.is_empty() && written.names.len() > 2 {
            let end = written.names.join("/");
            return folders
                .all
                .iter()
                .filter(|folder| folder.ends_with(&end))
                .map(|folder| folder.to_path_buf())
                .collect();
        }
        // A script that is outside every plugin and uses a path like `plugin_dir/commands` is
        // assumed to run on each plugin in the repository.
        let is_shared = is_plugins
            && !bases().any(|base| base != self.mover.root && is_plugin(self.mover, base));
        folders.of_plugins.iter().filter(|_| is_shared).map(|folder| folder.to_path_buf()).collect()
    }

    fn is_in_plugin(&self, folder: &Path) -> bool {
        is_plugin(self.mover, paths::parent(folder))
    }
}

fn is_plugin(mover: &Mover, folder: &Path) -> bool {
    mover.workspace.tree.exists(&folder.join(crate::view::manifest::MANIFEST))
}

/// The `commands` folders from which commands are being migrated to skills.
pub struct CommandFolders<'a> {
    pub all: BTreeSet<&'a Path>,
    of_plugins: BTreeSet<&'a Path>,
}

impl<'a> CommandFolders<'a> {
    pub fn new(mover: &Mover<'a>) -> Self {
        let leaving = || {
            mover
                .relocations
                .iter()
                .filter(|relocation| relocation.changes_kind && !relocation.keeps_source)
        };
        let of_plugins = leaving().filter(|relocation| relocation.scope.kind == ScopeKind::Plugin);
        Self {
            all: leaving().map(|relocation| &*relocation.source_folder).collect(),
            of_plugins: of_plugins.map(|relocation| &*relocation.source_folder).collect(),
        }
    }
}

fn starts_at(readings: &[PathExpression], start: &Pattern) -> bool {
    readings.iter().any(|reading| start.is_match(&reading.start))
}

/// Returns the literal subfolder that follows a folder's name: for `commands/git/*.md`, `after` is
/// `/git/*.md` and the result is `git`. Returns `None` if the name is part of a longer word, or if
/// the path is to a single file or to files that are not Markdown.
fn inner_folder(after: &str) -> Option<PathBuf> {
    static NEXT_PIECE: Pattern = pattern!(
        r#"^["']\s*[,/]\s*(?:["'][\w.-]+\.md["']|[^;()\n]*\.(?:toml|json|[jt]s|py)["'`])"#
    );
    if after.starts_with(|c: char| c.is_alphanumeric() || "_-.(".contains(c))
        || NEXT_PIECE.is_match(after)
    {
        return None;
    }
    let typed =
        &after[..text::run_end(after, 0, |c| c.is_alphanumeric() || "/\\._-*${}%".contains(c))];
    let ending = typed.rsplit_once("*.").map(|(_, ending)| ending);
    if ending.is_some_and(|ending| !ending.starts_with("md") && !ending.starts_with(['{', '*'])) {
        return None;
    }
    let names = typed.split(['/', '\\']).filter(|name| !["", "."].contains(name));
    Some(names.take_while(|name| !name.contains(['*', '$', '{', '}', '%'])).collect())
}
