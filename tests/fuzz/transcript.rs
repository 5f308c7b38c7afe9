#![no_main]

use std::fs;
use std::sync::LazyLock;

use skill_scaffold::files::Tree;
use skill_scaffold::view::{View, Workspace, runs};
use tempfile::TempDir;

/// Transcripts are streamed from the disk, so they cannot be in an in-memory tree.
static ROOT: LazyLock<TempDir> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap();
    for folder in ["p/.git", "p/.claude/commands"] {
        fs::create_dir_all(root.path().join(folder)).unwrap();
    }
    fs::write(root.path().join("p/.claude/commands/a.md"), "Go.").unwrap();
    root
});

libfuzzer_sys::fuzz_target!(|rows: &str| {
    let (project, home) = (ROOT.path().join("p"), ROOT.path().join("home"));
    let name = project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = home.join(".claude/projects").join(name);
    fs::create_dir_all(&folder).unwrap();
    // Each line is tried as it is, and as the text of a row that starts or answers a run.
    let row = |role: &str, text: &str| {
        let message =
            format!(r#"{{"role":"{role}","content":[{{"type":"text","text":{text:?}}}]}}"#);
        format!("{{\"type\":\"{role}\",\"cwd\":{project:?},\"message\":{message}}}\n")
    };
    let start = row("user", &format!("<command-name>/a</command-name><command-args>{rows}"));
    fs::write(folder.join("1.jsonl"), format!("{start}{rows}\n{}", row("assistant", rows)))
        .unwrap();
    let workspace = Workspace::new(Tree::DISK, project, Some(home), None);
    let view = View::loaded(&workspace);
    _ = runs::newest(&view, &view.entries[0], 20);
});
