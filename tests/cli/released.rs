//! What earlier releases left in users' projects is still read whole.
//!
//! Each sample in `fixtures/released-VERSION` lists a project as that release left it, so never regenerate one.
//! Samples are JSON because a checkout keeps neither empty folders nor exact modes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::Sandbox;

#[derive(serde::Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum SampleEntry {
    Folder { path: String, mode: String },
    File { path: String, mode: String, text: String },
    Link { path: String, target: String },
}

fn sample(name: &str) -> Sandbox {
    sample_of("0.1.0", name)
}

fn sample_of(version: &str, name: &str) -> Sandbox {
    let file = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("tests/cli/fixtures/released-{version}/{name}.json"));
    let entries: Vec<SampleEntry> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let sandbox = Sandbox::new();
    let set_mode = |path: &str, octal: &str| {
        let permissions = fs::Permissions::from_mode(u32::from_str_radix(octal, 8).unwrap());
        fs::set_permissions(sandbox.path(path), permissions).unwrap();
    };
    for entry in &entries {
        match entry {
            SampleEntry::Folder { path, mode } => {
                fs::create_dir(sandbox.path(path)).unwrap();
                set_mode(path, mode);
            }
            SampleEntry::File { path, mode, text } => {
                sandbox.write(path, text);
                set_mode(path, mode);
            }
            SampleEntry::Link { path, target } => sandbox.link(path, target),
        }
    }
    sandbox
}

/// The migration moved an executable command and a linked one, and edited a file that named the first.
#[test]
fn a_migration_is_undone_exactly() {
    let sandbox = sample("migrated");
    let history = sandbox.skill("undo --list").ok().stdout;
    assert!(history.contains("migrate"), "{history}");
    sandbox.skill("undo --trust").ok();
    assert_eq!(sandbox.snapshot(), sample("before-migration").snapshot());
}

/// The same migration, killed with its old files set aside and only one new file in place.
#[test]
fn an_interrupted_migration_is_rolled_back_exactly() {
    let sandbox = sample("interrupted");
    sandbox.skill("undo --trust").ok().says("rolled back");
    assert_eq!(sandbox.snapshot(), sample("before-migration").snapshot());
}

#[test]
fn an_import_is_known_to_be_done_until_its_source_changes() {
    let sandbox = sample("imported");
    let before = sandbox.snapshot();
    sandbox.skill("migrate --from cursor").ok().says("1 migrated earlier");
    assert_eq!(sandbox.snapshot(), before);
    sandbox.write(".cursor/commands/ship.md", "Changed.\n");
    sandbox.skill("migrate --from cursor").exits(1).says("the file has changed since");
}

#[test]
fn a_kept_source_is_not_migrated_twice() {
    let sandbox = sample("kept-source");
    let before = sandbox.snapshot();
    sandbox.skill("migrate --keep").ok().says("1 migrated earlier");
    sandbox.skill("migrate --check").ok();
    assert_eq!(sandbox.snapshot(), before);
}

/// Users write `skill-check.json` by hand. 0.1.0 accepted this one.
#[test]
fn a_silenced_rule_stays_silent() {
    let sandbox = sample("silenced-rule");
    let is_reported =
        || sandbox.skill("check --advice --format json").ok().stdout.contains("unrestricted-bash");
    assert!(!is_reported());
    fs::remove_file(sandbox.path(".claude/skill-check.json")).unwrap();
    assert!(is_reported());
}

/// 0.2.0 renamed `commands` and `skills` as whole folders. The interrupted run was killed with the
/// old files set aside, `skills` in place, and `CLAUDE.md` still missing.
#[test]
fn a_whole_folder_migration_is_undone_exactly_also_if_it_was_interrupted() {
    for (name, outcome) in [("migrated", "is undone"), ("interrupted", "rolled back")] {
        let sandbox = sample_of("0.2.0", name);
        sandbox.skill("undo --trust").ok().says(outcome);
        assert_eq!(sandbox.snapshot(), sample_of("0.2.0", "before-migration").snapshot());
    }
}

#[test]
fn a_move_between_scopes_is_undone_exactly() {
    let sandbox = sample_of("0.2.0", "moved");
    // Only an entry that was written in this very folder may change the personal scope, so give
    // the sample the seal that it would have had here.
    let entry = ".claude/.skill-journal/1.done";
    let seal = skill_scaffold::base::platform::seal(&sandbox.path(&format!("{entry}/before")));
    let file = format!("{entry}/manifest.json");
    let mut manifest: serde_json::Value = sandbox.read(&file).parse().unwrap();
    manifest["seal"] = seal.unwrap().into();
    sandbox.write(&file, manifest.to_string());
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), sample_of("0.2.0", "before-move").snapshot());
}
