//! Prints a plan as a diff in git's format, which `git apply` accepts.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use foldhash::HashSet;
use similar::TextDiff;

use super::Shell;
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, secrets};
use crate::files::Node;
use crate::plan::{Plan, Privacy};
use crate::view::Workspace;

pub fn print(shell: &Shell, workspace: &Workspace, plan: &Plan) {
    let was_removed = |path: &Path| plan.planned(path) == Some(&Node::Absent);
    let origins = plan.intent.origins.values().map(|origin| origin.as_path());
    let moved: HashSet<&Path> = origins.filter(|origin| was_removed(origin)).collect();
    let private_files = plan.private_files(workspace);
    let mut renamed = HashSet::default();
    let mut is_masked = false;
    let name = |path: &Path| paths::slashed(&paths::relative(path, &plan.root.folder));
    for (path, change) in plan.changes.iter().filter(|(path, _)| !moved.contains(path.as_path())) {
        let origin = plan
            .intent
            .origins
            .get(path)
            .filter(|origin| was_removed(origin) && renamed.insert(*origin));
        let old_path = origin.unwrap_or(path);
        let before = &plan.changes.get(old_path).unwrap_or(change).before;
        let (old, new) = (Side::of(before), Side::of(&change.after));
        let (old_name, new_name) = (name(old_path), name(path));
        let mut diff = |old_name: &str, new_name: &str, old, new| {
            file_diff(
                [old_name, new_name],
                old,
                new,
                private_files.get(path.as_path()).copied(),
                &mut is_masked,
            )
        };
        let text = match (old, new) {
            (None, None) => continue,
            // A git diff cannot turn a file into a symlink, or the reverse. Write such a change as
            // a deletion followed by an addition.
            (Some(old), Some(new)) if old.is_symlink() != new.is_symlink() => {
                diff(&old_name, &old_name, Some(old), None)
                    + &diff(&new_name, &new_name, None, Some(new))
            }
            (old, new) => diff(&old_name, &new_name, old, new),
        };
        shell.print_styled(&text);
    }
    if is_masked {
        let message = "this diff leaves out secrets or git-ignored text, so it cannot be used with \
            `git apply`";
        shell.report(&Diagnostic::warning(message));
    }
}

/// A file or symlink on one side of a diff: before the change or after it.
struct Side {
    bytes: Vec<u8>,
    mode: &'static str,
}

impl Side {
    fn of(node: &Node) -> Option<Self> {
        match node {
            Node::File { bytes, mode } => Some(Self {
                bytes: bytes.to_vec(),
                mode: if mode & 0o100 == 0 { "100644" } else { "100755" },
            }),
            Node::Symlink(target) => {
                Some(Self { bytes: paths::slashed(target).into(), mode: "120000" })
            }
            Node::Absent | Node::Folder { .. } => None,
        }
    }

    fn is_symlink(&self) -> bool {
        self.mode == "120000"
    }
}

fn file_diff(
    [old_name, new_name]: [&str; 2],
    old: Option<Side>,
    new: Option<Side>,
    privacy: Option<Privacy>,
    is_masked: &mut bool,
) -> String {
    let mut header = format!("diff --git {} {}\n", quoted("a/", old_name), quoted("b/", new_name));
    _ = match (&old, &new) {
        (None, Some(new)) => writeln!(header, "new file mode {}", new.mode),
        (Some(old), None) => writeln!(header, "deleted file mode {}", old.mode),
        (Some(old), Some(new)) if old.mode != new.mode => {
            writeln!(header, "old mode {}\nnew mode {}", old.mode, new.mode)
        }
        _ => Ok(()),
    };
    if old_name != new_name {
        _ = writeln!(
            header,
            "rename from {}\nrename to {}",
            quoted("", old_name),
            quoted("", new_name)
        );
    }
    let label = |side: &Option<Side>, prefix, name| {
        side.as_ref().map_or("/dev/null".into(), |_| quoted(prefix, name))
    };
    let (old_label, new_label) = (label(&old, "a/", old_name), label(&new, "b/", new_name));
    let old = old.map(|side| side.bytes).unwrap_or_default();
    let new = new.map(|side| side.bytes).unwrap_or_default();
    let mut hunks = String::new();
    match (std::str::from_utf8(&old), std::str::from_utf8(&new)) {
        _ if old == new => {}
        _ if privacy.is_some() => {
            let kind =
                if privacy == Some(Privacy::Credentials) { "credentials" } else { "git-ignored" };
            // This file's content is private, so the diff leaves it out. The "Files ... differ"
            // line makes `git apply` reject the incomplete patch. Without that line, git would
            // create an empty file.
            _ = writeln!(
                header,
                "Files {old_label} and {new_label} differ\nThe content of this {kind} file is not shown"
            );
            *is_masked = true;
        }
        (Ok(old), Ok(new)) => {
            _ = writeln!(header, "--- {old_label}\n+++ {new_label}");
            hunks = unified(paths::file_name(Path::new(new_name)), old, new, is_masked);
        }
        _ => _ = writeln!(header, "Binary files {old_label} and {new_label} differ"),
    }
    let bold = Style::new().bold();
    header.lines().map(|line| format!("{bold}{line}{bold:#}\n")).collect::<String>() + &hunks
}

/// Formats a file name for a diff header. Git needs quotes around a name that contains spaces or
/// escaped characters.
fn quoted(prefix: &str, name: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        c if super::is_unsafe(c) || c == '\t' => {
            c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
        }
        c => c.to_string(),
    };
    let escaped: String = name.chars().map(escape).collect();
    if escaped == name && !name.contains(' ') {
        format!("{prefix}{name}")
    } else {
        format!("\"{prefix}{escaped}\"")
    }
}

/// Returns the hunks of a unified diff from `old` to `new`. The real lines are compared, but
/// secrets are masked in the output. Sets `is_masked` if a printed line contained a secret.
fn unified(file_name: &str, old: &str, new: &str, is_masked: &mut bool) -> String {
    let shown = [old, new].map(|text| secrets::masked_in_file(file_name, text));
    let [old_shown, new_shown] =
        [0, 1].map(|side| shown[side].split_inclusive('\n').collect::<Vec<_>>());
    let (old, new): (Vec<&str>, Vec<&str>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut out = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        let cyan = AnsiColor::Cyan.on_default();
        _ = writeln!(out, "{cyan}{}{cyan:#}", hunk.header());
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                similar::ChangeTag::Insert => AnsiColor::Green.on_default(),
                similar::ChangeTag::Delete => AnsiColor::Red.on_default(),
                similar::ChangeTag::Equal => Style::new(),
            };
            let line = change
                .old_index()
                .map(|at| old_shown[at])
                .or(change.new_index().map(|at| new_shown[at]))
                .unwrap_or_default();
            *is_masked |= line != change.value();
            let content =
                line.strip_suffix("\r\n").or_else(|| line.strip_suffix('\n')).unwrap_or(line);
            let ending = if content.len() < line.len() {
                &line[content.len()..]
            } else {
                "\n\\ No newline at end of file\n"
            };
            // Print a byte-order mark unescaped. The mark is harmless in a terminal, and the patch
            // would not apply without it.
            let (mark, content) =
                content.split_at(if content.starts_with('\u{feff}') { 3 } else { 0 });
            _ = write!(
                out,
                "{style}{}{mark}{}{style:#}{ending}",
                change.tag(),
                super::spelt_out(content)
            );
        }
    }
    out
}
