#![no_main]

use std::fs;
use std::sync::LazyLock;

use skill_scaffold::files::Tree;
use skill_scaffold::view::Workspace;
use skill_scaffold::view::owners::Ownership;
use tempfile::TempDir;

static PROJECT: LazyLock<TempDir> = LazyLock::new(|| {
    let project = tempfile::tempdir().unwrap();
    for folder in [".git", ".claude/skills/a"] {
        fs::create_dir_all(project.path().join(folder)).unwrap();
    }
    project
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let skill = ".claude/skills/a/SKILL.md";
    for file in [skill, "skills-lock.json", "apm.lock.yaml"] {
        fs::write(PROJECT.path().join(file), text).unwrap();
    }
    let workspace = Workspace::new(Tree::DISK, PROJECT.path().into(), None, None);
    _ = Ownership::of(&workspace, &PROJECT.path().join(skill));
});
