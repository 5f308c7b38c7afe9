//! Copies of a skill stay in step with it.

use crate::support::{Sandbox, page};

const SKILL: &str = ".claude/skills/tidy/SKILL.md";
const COPY: &str = ".kiro/skills/tidy/SKILL.md";

fn shared() -> Sandbox {
    let sandbox = Sandbox::with(&[
        (SKILL, &page("name: tidy\ndescription: Tidies. Use when asked.", "Read [a](notes/a.md).")),
        (".claude/skills/tidy/notes/a.md", "A\n"),
        (".claude/skills/tidy/local.cfg", "mine\n"),
        (".gitignore", "local.cfg\n"),
    ]);
    sandbox.skill("share tidy --agent kiro").ok().says("Copied .kiro/skills/tidy");
    sandbox
}

fn append(sandbox: &Sandbox, file: &str, line: &str) {
    sandbox.write(file, sandbox.read(file) + line);
}

#[test]
fn a_stale_copy_is_refreshed_in_any_clone() {
    for refresh in ["check --fix", "share tidy --agent kiro"] {
        let sandbox = shared();
        assert!(!sandbox.read(".kiro/skills/tidy/.skill-copy.json").contains("local.cfg"));
        // Another clone converts line endings, and has other git-ignored files.
        sandbox.write(COPY, sandbox.read(COPY).replace('\n', "\r\n"));
        sandbox.write(".kiro/skills/tidy/local.cfg", "theirs\n");
        sandbox.skill("check --strict").ok();
        append(&sandbox, SKILL, "New.\n");
        sandbox.write(".claude/skills/tidy/b.md", "B\n");
        sandbox.skill("check --strict").exits(1).says("stale-copy");
        sandbox.skill(refresh).ok();
        assert_eq!(sandbox.read(COPY), sandbox.read(SKILL));
        assert_eq!(sandbox.read(".kiro/skills/tidy/local.cfg"), "theirs\n");
        assert!(sandbox.has(".kiro/skills/tidy/b.md"));
        sandbox.skill("check --strict").ok();
    }
}

#[test]
fn every_command_keeps_a_copy_in_step_and_undo_restores_it() {
    for (line, source, copy) in [
        ("upgrade tidy --level 2", SKILL, Some(COPY)),
        ("rename tidy mop", ".claude/skills/mop/SKILL.md", Some(".kiro/skills/mop/SKILL.md")),
        (
            "move tidy --to personal",
            "~/.claude/skills/tidy/SKILL.md",
            Some("~/.kiro/skills/tidy/SKILL.md"),
        ),
        ("remove tidy --force", SKILL, None),
    ] {
        let sandbox = shared();
        let before = sandbox.snapshot();
        sandbox.skill(line).ok();
        assert_eq!(sandbox.has(".kiro/skills/tidy"), copy == Some(COPY), "{line}");
        if let Some(copy) = copy {
            assert_eq!(sandbox.read(copy), sandbox.read(source), "{line}");
            let check = if copy.starts_with('~') { "check --global" } else { "check" };
            assert!(!sandbox.skill(check).stderr.contains("-copy]"), "{line}");
        }
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before, "{line}");
    }
}

#[test]
fn no_command_overwrites_an_edited_copy() {
    for line in
        ["check --fix", "share tidy --agent kiro", "upgrade tidy --level 2", "remove tidy --force"]
    {
        let sandbox = shared();
        append(&sandbox, COPY, "Mine.\n");
        let edited = sandbox.read(COPY);
        sandbox.skill(line);
        assert_eq!(sandbox.read(COPY), edited, "{line}");
        sandbox.skill("check").says("edited-copy");
    }
}

#[test]
fn only_share_adopts_a_copy_that_was_made_by_hand() {
    let text = page("name: tidy\ndescription: Tidies. Use when asked.", "Do it.");
    let sandbox = Sandbox::with(&[(SKILL, &text), (COPY, &text)]);
    sandbox.skill("upgrade tidy --level 2").ok();
    assert_eq!(sandbox.read(COPY), text);
    sandbox.skill("share tidy --agent kiro").exits(1).says("will not be overwritten");
    sandbox.skill("undo").ok();
    sandbox.skill("share tidy --agent kiro").ok();
    sandbox.skill("upgrade tidy --level 2").ok();
    assert_eq!(sandbox.read(COPY), sandbox.read(SKILL));
}

#[test]
fn a_record_cannot_bring_in_files_from_outside_the_repository() {
    let sandbox = shared();
    sandbox.write("~/.claude/skills/tidy/SKILL.md", "Private.\n");
    let outside = serde_json::json!(sandbox.path("~/.claude/skills/tidy")).to_string();
    let record = ".kiro/skills/tidy/.skill-copy.json";
    sandbox
        .write(record, sandbox.read(record).replace("\"../../../.claude/skills/tidy\"", &outside));
    sandbox.skill("check --fix");
    assert!(!sandbox.read(COPY).contains("Private."));
}

#[test]
fn a_copy_keeps_its_own_git_ignored_files_wherever_it_goes() {
    for (line, copy) in [
        ("rename tidy mop", ".kiro/skills/mop"),
        ("move tidy --to personal", "~/.kiro/skills/tidy"),
        ("move tidy --to kit", ".kiro/skills/tidy"),
    ] {
        let sandbox = shared();
        sandbox.write(".gitignore", "/.claude/skills/tidy/local.cfg\n/.kiro/skills/tidy/*.cfg\n");
        for name in ["local.cfg", "more.cfg"] {
            sandbox.write(&format!(".kiro/skills/tidy/{name}"), "the copy's\n");
        }
        sandbox.skill(line).ok();
        for name in ["local.cfg", "more.cfg"] {
            assert_eq!(sandbox.read(&format!("{copy}/{name}")), "the copy's\n", "{line}");
        }
    }
}

#[test]
fn a_skill_that_became_git_ignored_does_not_reach_its_shared_copy() {
    let sandbox = shared();
    sandbox.write(".gitignore", "/.claude/skills/tidy/\n");
    append(&sandbox, SKILL, "Private.\n");
    for line in ["check --fix", "share tidy --agent kiro", "upgrade --all --level 2"] {
        sandbox.skill(line);
        assert!(!sandbox.read(COPY).contains("Private."), "{line}");
    }
}
