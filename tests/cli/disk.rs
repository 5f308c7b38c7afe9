//! Writing and undoing around git's own moves, and on files that have more than content.

use crate::support::{Run, Sandbox};

const DEPLOY: (&str, &str) = (".claude/commands/deploy.md", "Deploy.\n");

fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut git = sandbox.program("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.org"]).args(line.split(' '));
    Run::of(git).ok().stdout
}

fn committed(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    ["init -q", "add -A", "commit -qm work"].iter().for_each(|line| _ = git(&sandbox, line));
    sandbox
}

#[cfg(debug_assertions)]
#[test]
fn at_no_step_would_git_add_a_private_file() {
    let files = [
        (".gitignore", "*.local.md\n.env\n"),
        (".env", "HUSH"),
        (".claude/commands/mine.local.md", "HUSH"),
    ];
    for line in ["migrate", "undo"] {
        let killed = (1..).take_while(|step| {
            let sandbox = committed(&files);
            if line == "undo" {
                sandbox.skill("migrate").ok();
            }
            let mut command = sandbox.command(&[line]);
            command.env("SKILL_FAULT", format!("kill:{step}"));
            let was_killed = Run::of(command).code == 137;
            let added = git(&sandbox, "ls-files --others --exclude-standard");
            assert_eq!(added, "", "{line}, step {step}");
            sandbox.skill("undo");
            assert!(
                [files[0].1, &format!("{}/.claude/skills/mine.local/\n", files[0].1)]
                    .contains(&&*sandbox.read(".gitignore"))
            );
            assert_ne!(
                sandbox.has(files[2].0),
                sandbox.has(".claude/skills/mine.local/SKILL.md"),
                "{line}, step {step}"
            );
            was_killed
        });
        assert!(killed.count() > 15);
    }
}

#[test]
fn the_history_outlasts_a_stash() {
    for stash in ["stash -uq", "stash -q"] {
        let sandbox = committed(&[DEPLOY]);
        let before = sandbox.snapshot();
        sandbox.skill("migrate").ok();
        git(&sandbox, stash);
        sandbox.skill("undo").says("stays in the undo history");
        git(&sandbox, "stash pop -q");
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before, "{stash}");
    }
}

#[test]
fn an_operation_that_git_reverted_can_be_forgotten() {
    let sandbox = committed(&[DEPLOY]);
    sandbox.skill("migrate").ok();
    git(&sandbox, "stash -uq");
    sandbox.skill("undo").exits(1).says("`skill undo --forget`");
    sandbox.skill("undo --forget").ok();
    sandbox.skill("undo").exits(1).says("nothing to undo");
    assert_eq!(sandbox.read(DEPLOY.0), DEPLOY.1);
}

#[test]
fn converted_line_endings_are_no_edit() {
    for (text, convert) in [("A\nB\n", "\r\n"), ("A\r\nB\r\n", "\n"), ("A\r\nB\n", "\r\n")] {
        let sandbox = Sandbox::with(&[(DEPLOY.0, text)]);
        sandbox.skill("migrate").ok();
        let page = ".claude/skills/deploy/SKILL.md";
        sandbox.write(page, sandbox.read(page).replace('\r', "").replace('\n', convert));
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.read(DEPLOY.0), text);
    }
}

#[test]
fn extended_attributes_move_along_and_come_back() {
    let sandbox = Sandbox::with(&[DEPLOY, ("CLAUDE.md", DEPLOY.0)]);
    let tag = |path| xattr::get(sandbox.path(path), "user.tag").unwrap();
    let tagged = [DEPLOY.0, "CLAUDE.md", ".claude/commands"];
    if tagged.iter().any(|path| xattr::set(sandbox.path(path), "user.tag", b"x").is_err()) {
        return;
    }
    sandbox.skill("migrate").ok();
    assert_eq!(
        [".claude/skills/deploy/SKILL.md", "CLAUDE.md"].map(tag),
        [Some(b"x".to_vec()), Some(b"x".to_vec())]
    );
    sandbox.skill("undo").ok();
    assert!(tagged.into_iter().all(|path| tag(path).is_some()));
}

#[test]
fn hard_links_do_not_drift_apart() {
    let sandbox =
        Sandbox::with(&[DEPLOY, (".claude/commands/shared.md", "S"), ("CLAUDE.md", DEPLOY.0)]);
    for (file, link) in [("CLAUDE.md", "~/notes.md"), (".claude/commands/shared.md", "~/shared.md")]
    {
        std::fs::hard_link(sandbox.path(file), sandbox.path(link)).unwrap();
    }
    sandbox.skill("migrate").exits(1).says("--> CLAUDE.md").says("has other hard links");
    assert_eq!(sandbox.read("CLAUDE.md"), DEPLOY.0);
    assert!(sandbox.has(".claude/skills/deploy") && sandbox.has(".claude/commands/shared.md"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_document_whose_path_is_not_utf8_is_left_and_named() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::with(&[DEPLOY]);
    std::fs::write(sandbox.project.join(std::ffi::OsStr::from_bytes(b"caf\xe9.md")), DEPLOY.0)
        .unwrap();
    sandbox.skill("migrate").ok().says("has a path that is not UTF-8").says("1 migrated");
}

#[test]
fn a_skill_outside_the_repository_is_copied_in_or_not_shared() {
    let sandbox = Sandbox::with(&[("~/.claude/skills/standup/SKILL.md", "S")]);
    sandbox
        .skill("share ../home/.claude/skills/standup --agent claude")
        .exits(1)
        .says("add `--copy`");
    sandbox.skill("share ../home/.claude/skills/standup --agent claude --copy").ok();
    assert!(
        !sandbox.path(".claude/skills/standup").is_symlink()
            && sandbox.has(".claude/skills/standup/SKILL.md")
    );
}
