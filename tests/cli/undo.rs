use serde_json::{Value, json};
use snapbox::str;

use crate::support::Sandbox;

const JOURNAL: &str = ".claude/.skill-journal";

#[test]
fn with_no_history_there_is_nothing_to_undo() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    sandbox.skill("undo").exits(1).stderr_is("error: there is nothing to undo\n");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn operations_are_undone_one_by_one_and_leave_no_trace() {
    let sandbox = Sandbox::new();
    let mut states = vec![];
    for line in ["new a --level 3", "rename a b", "new c"] {
        states.push(sandbox.snapshot());
        sandbox.skill(line).ok();
        sandbox.skill("migrate").ok();
    }
    sandbox.skill("undo --list").ok().stdout_is(str![[r#"
just now            1 file  new c
just now           8 files  rename a b
just now           4 files  new a

"#]]);
    sandbox.skill("undo --dry-run").ok().stderr_is(str![[r#"
      Remove .claude/skills/c/SKILL.md
    Finished `new c` would be undone; nothing was written

"#]]);
    while let Some(state) = states.pop() {
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), state);
    }
    assert!(!sandbox.has(".claude"));
}

#[test]
fn later_work_is_named_and_never_destroyed() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A"),
        (".claude/commands/b.md", "B"),
        (".claude/commands/c.md", "C"),
    ]);
    sandbox.skill("migrate").ok();
    sandbox.write(".claude/skills/a/SKILL.md", "Edited");
    sandbox.write(".claude/skills/b/notes.md", "Added");
    sandbox.write(".claude/commands/c.md", "Another");
    let edited = sandbox.snapshot();
    sandbox.skill("undo").exits(1).stderr_is(str![[r#"
error: cannot undo `migrate`: 3 files changed after that operation
  = note: `.claude/commands/c.md` was added
  = note: `.claude/skills/a/SKILL.md` was edited
  = note: `.claude/skills/b/notes.md` was added
  = help: nothing was changed; to undo, first revert the listed edits and move the added files away

"#]]);
    assert_eq!(sandbox.snapshot(), edited);
}

#[test]
fn a_neighbour_that_was_added_later_is_no_obstacle() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", "A")]);
    sandbox.skill("migrate").ok();
    sandbox.write(".claude/skills/mine/SKILL.md", "Mine");
    sandbox.skill("undo").ok();
    assert!(
        sandbox.has(".claude/commands/a.md")
            && sandbox.has(".claude/skills/mine")
            && !sandbox.has(".claude/skills/a")
    );
}

#[test]
fn history_is_bounded() {
    let sandbox = Sandbox::new();
    (0..22).for_each(|number| _ = sandbox.skill(&format!("new s{number}")).ok());
    let listed = sandbox.skill("undo --list").stdout;
    assert_eq!(listed.lines().count(), 20);
    assert!(listed.ends_with("new s2\n"), "{listed}");
}

#[cfg(unix)]
#[test]
fn modes_survive_and_the_journal_is_private_untracked_and_no_skill() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox =
        Sandbox::with(&[(".claude/commands/a.md", "A"), ("README.md", ".claude/commands/a.md")]);
    let set_mode = |path, mode| {
        std::fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode)).unwrap()
    };
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    set_mode(".claude/commands/a.md", 0o400);
    set_mode(".claude/commands", 0o750);
    set_mode("README.md", 0o444);
    let before = sandbox.snapshot();
    for line in ["migrate", "migrate --dry-run"] {
        sandbox.skill(line).exits(1).says("a file that must be edited is read-only");
    }
    assert_eq!(sandbox.snapshot(), before);

    set_mode("README.md", 0o777);
    let before = sandbox.snapshot();
    sandbox.skill("migrate").ok();
    assert_eq!(
        [".claude/skills/a/SKILL.md", ".claude/skills/a", "README.md", JOURNAL]
            .map(|it| mode(&sandbox.path(it))),
        [0o400, 0o750, 0o777, 0o700]
    );
    assert_eq!(sandbox.read(&format!("{JOURNAL}/.gitignore")), "*\n");
    for path in skill_scaffold::files::Tree::DISK.descendants(&sandbox.path(JOURNAL)).unwrap() {
        assert!(
            mode(&path) & 0o077 == 0 && path.extension().is_none_or(|it| it != "md"),
            "{path:?}"
        );
    }
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

/// An entry in format version 1, as it could arrive in a clone: it says that `path` was deleted, and held "old".
fn plant(sandbox: &Sandbox, folder: &str, path: &str, edit: impl Fn(&mut Value)) {
    let old = json!({"kind": "file", "size": 3, "blake3": blake3::hash(b"old").to_string(), "mode": 0o644});
    let changes = json!([{"path": path, "before": old, "after": {"kind": "absent"}}]);
    let mut manifest =
        json!({"version": 1, "seal": "1-1", "time": 0, "summary": "migrate", "changes": changes});
    edit(&mut manifest);
    sandbox.write(&format!("{JOURNAL}/{folder}/manifest.json"), manifest.to_string());
    sandbox.write(&format!("{JOURNAL}/{folder}/before"), "old");
}

#[test]
fn a_journal_from_elsewhere_opens_but_is_applied_only_on_request() {
    let sandbox = Sandbox::new();
    plant(&sandbox, "1.done", "docs/a.md", |_| {});
    sandbox.skill("undo").exits(1).stderr_is(str![[r#"
error: the undo history's entry for `migrate` was not created in this folder
 --> .claude/.skill-journal
  = note: a cloned or copied undo history is not trusted, because undoing its entries could make any change to your files
  = help: review the changes with `skill undo --trust --diff`; to accept them, run `skill undo --trust`

"#]]);
    assert!(sandbox.skill("undo --diff").ok().stdout.contains("+old") && !sandbox.has("docs"));
    sandbox.skill("undo --trust").ok();
    assert_eq!(sandbox.read("docs/a.md"), "old");
}

#[test]
fn an_unfinished_operation_from_elsewhere_changes_nothing() {
    for state in ["staging", "swapping", "committed"] {
        let sandbox = Sandbox::with(&[("keep.md", "old")]);
        let created = |it: &mut Value| it["changes"][0] = json!({"path": "keep.md", "before": {"kind": "absent"}, "after": it["changes"][0]["before"]});
        plant(&sandbox, &format!("1.{state}"), "keep.md", created);
        sandbox.skill("new a").ok().says("ignored an unfinished operation");
        assert_eq!(sandbox.read("keep.md"), "old");
    }
}

#[cfg(unix)]
#[test]
fn even_a_trusted_journal_cannot_write_outside_the_project_or_into_git() {
    let outside = |sandbox: &Sandbox| sandbox.home.join("x").display().to_string();
    for path in [
        "../home/x",
        "absolute",
        ".git/hooks/x",
        "a/../.GIT/x",
        "sub/.git/x",
        "out/x",
        "git/x",
        ".claude/.skill-journal/x",
        "",
    ] {
        let sandbox = Sandbox::new();
        sandbox.link("out", "../home");
        sandbox.link("git", ".git");
        plant(&sandbox, "1.done", &path.replace("absolute", &outside(&sandbox)), |_| {});
        let before = sandbox.snapshot();
        assert_ne!(sandbox.skill("undo --trust").code, 0, "{path}");
        assert_eq!(sandbox.snapshot(), before, "{path}");
        assert_eq!(sandbox.path(".git").read_dir().unwrap().count(), 0, "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_journal_cannot_make_a_link_and_then_write_through_it() {
    let sandbox = Sandbox::new();
    plant(&sandbox, "1.done", "out/x", |manifest| {
        let link = json!({"path": "out", "before": {"kind": "link", "target": "../home"}, "after": {"kind": "absent"}});
        manifest["changes"].as_array_mut().unwrap().insert(0, link);
    });
    sandbox.skill("undo --trust").exits(2).says("outside the folders that `skill` may change");
    assert!(!sandbox.has("~/x"));
}

#[cfg(unix)]
#[test]
fn a_journal_behind_a_link_is_not_written_to() {
    for (link, target) in
        [(JOURNAL, "../../home"), (".claude/.skill-journal/lock", "../../../home/lock")]
    {
        let sandbox = Sandbox::new();
        sandbox.link(link, target);
        let before = sandbox.snapshot();
        sandbox.skill("new a").exits(1).says("its path contains a symlink");
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_newer_or_damaged_journal_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    plant(&sandbox, "1.done", "a.md", |manifest| manifest["version"] = 4.into());
    sandbox.skill("undo --trust").exits(2).says("format version 4, which needs a newer `skill`");
    plant(&sandbox, "1.done", "a.md", |manifest| {
        manifest["changes"][0]["before"]["size"] = 2.into()
    });
    sandbox.skill("undo --trust").exits(2).says("the entry is damaged");
    assert!(!sandbox.has("a.md"));
}
