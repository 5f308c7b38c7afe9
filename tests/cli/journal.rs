//! The tree ends wholly as before or wholly as after, whatever happens on the way.
//!
//! `SKILL_FAULT` stops the binary at a chosen step. It exists only in builds with debug assertions.
#![cfg(all(unix, debug_assertions))]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::support::{Run, Sandbox, Snapshot, page};

/// Whether `commands` and `skills` go and come as whole folders, or stay while their files do.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Folders {
    Whole,
    Staying,
}

const BOTH: [Folders; 2] = [Folders::Whole, Folders::Staying];

/// A migration here makes, moves, edits and removes files, folders and a link.
fn project(folders: Folders) -> Sandbox {
    let sandbox = Sandbox::with(&[
        (".claude/commands/git/commit.md", &page("description: Commit", "Commit.")),
        ("README.md", "See .claude/commands/git/commit.md\r\n"),
        ("prompt.md", "Linked."),
    ]);
    sandbox.link(".claude/commands/linked.md", "../../prompt.md");
    if folders == Folders::Staying {
        sandbox.write(".claude/commands/notes.txt", "No command.");
        sandbox.write(".claude/skills/other/SKILL.md", page("description: Other", "Other."));
    }
    sandbox
}

fn states(folders: Folders) -> (Snapshot, Snapshot) {
    let sandbox = project(folders);
    let before = sandbox.snapshot();
    sandbox.skill("migrate").ok();
    (before, sandbox.snapshot())
}

fn with_fault(sandbox: &Sandbox, line: &str, fault: &str, step: usize) -> Run {
    let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
    command.env("SKILL_FAULT", format!("{fault}:{step}"));
    Run::of(command)
}

/// A command that writes, and so recovers, but that is then refused and changes nothing itself.
const RECOVER: &str = "rename missing other";

/// Calls `attempt` for step 1, 2, … until it says that the run got past its last step.
fn at_every_step(mut attempt: impl FnMut(usize) -> bool) {
    let steps = (1..).take_while(|step| attempt(*step)).count();
    assert!(steps > 15, "only {steps} steps were reached");
}

/// The history must agree with the tree: undo leads back from `after`, and has nothing to do in `before`.
#[track_caller]
fn assert_whole(sandbox: &Sandbox, (before, after): &(Snapshot, Snapshot), step: usize) {
    let is_after = sandbox.snapshot() == *after;
    sandbox.skill("undo").exits(i32::from(!is_after));
    assert_eq!(sandbox.snapshot(), *before, "step {step}");
}

#[test]
fn a_kill_at_any_step_of_an_apply_or_an_undo_is_recovered_by_the_next_run() {
    for folders in BOTH {
        let states = states(folders);
        for line in ["migrate", "undo"] {
            at_every_step(|step| {
                let sandbox = project(folders);
                if line == "undo" {
                    sandbox.skill("migrate").ok();
                }
                let was_killed = with_fault(&sandbox, line, "kill", step).code == 137;
                let is_torn = ![&states.0, &states.1].contains(&&sandbox.snapshot());
                if is_torn {
                    sandbox.skill("list").ok().says("a recovery is pending");
                }
                let recovery = sandbox.skill(RECOVER);
                assert!(
                    !is_torn || recovery.stderr.contains("recovered from an interrupted"),
                    "{}",
                    recovery.stderr
                );
                assert_whole(&sandbox, &states, step);
                was_killed
            });
        }
    }
}

#[test]
fn a_failure_or_ctrl_c_at_any_step_rolls_back_at_once() {
    for folders in BOTH {
        let states = states(folders);
        for (line, start) in [("migrate", &states.0), ("undo", &states.1)] {
            for (fault, code) in [("fail", 2), ("interrupt", 130)] {
                at_every_step(|step| {
                    let sandbox = project(folders);
                    if line == "undo" {
                        sandbox.skill("migrate").ok();
                    }
                    let run = with_fault(&sandbox, line, fault, step);
                    if run.stderr.contains("all the changes were made") {
                        sandbox.skill(RECOVER);
                    } else if run.code != 0 {
                        assert_eq!(
                            (run.code, &sandbox.snapshot()),
                            (code, start),
                            "{line} {fault}:{step}\n{}",
                            run.stderr
                        );
                    }
                    assert_whole(&sandbox, &states, step);
                    run.code != 0
                });
            }
        }
    }
}

#[test]
fn a_kill_or_a_failure_at_any_step_of_a_recovery_is_recovered_too() {
    for folders in BOTH {
        let states = states(folders);
        let state_after = |step| {
            let sandbox = project(folders);
            with_fault(&sandbox, "migrate", "kill", step);
            ["swapping", "committed"]
                .map(|state| sandbox.has(&format!(".claude/.skill-journal/1.{state}")))
        };
        let first_committed = (1..).find(|step| state_after(*step)[1]).unwrap();
        // Just before the commit there is the most to roll back, and just after it the most to finish.
        for crash in [first_committed - 4, first_committed - 1, first_committed] {
            assert!(state_after(crash).contains(&true));
            for (fault, code) in [("kill", 137), ("fail", 2)] {
                let stopped = (1..).take_while(|step| {
                    let sandbox = project(folders);
                    with_fault(&sandbox, "migrate", "kill", crash).exits(137);
                    let was_stopped = with_fault(&sandbox, RECOVER, fault, *step).code == code;
                    sandbox.skill(RECOVER).exits(1);
                    assert_whole(&sandbox, &states, *step);
                    was_stopped
                });
                assert!(stopped.count() > 3);
            }
        }
    }
}

#[test]
fn recovery_keeps_a_file_that_was_edited_after_the_kill() {
    for folders in BOTH {
        let sandbox = (1..)
            .map(|step| (project(folders), step))
            .find(|(sandbox, step)| {
                with_fault(sandbox, "migrate", "kill", *step);
                sandbox.has("README.md") && sandbox.read("README.md").contains("skills")
            })
            .unwrap()
            .0;
        sandbox.write("README.md", "Later work");
        sandbox
            .skill("undo")
            .ok()
            .says("rolled back")
            .says("kept this file, because it was edited");
        assert_eq!(sandbox.read("README.md"), "Later work");
        assert_eq!(sandbox.read("README.md.orig1"), "See .claude/commands/git/commit.md\r\n");
    }
}

/// A migration that has planned, checked and begun, and waits for a line on its stdin.
fn paused(sandbox: &Sandbox) -> Child {
    let mut command = sandbox.command(&["migrate"]);
    let child = command
        .env("SKILL_FAULT", "pause:3")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !sandbox.has(".claude/.skill-journal/1.staging") {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child
}

fn resume(mut child: Child) -> (Option<i32>, String) {
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_file_that_changes_after_planning_stops_the_run_and_survives() {
    for folders in BOTH {
        for path in [
            "README.md",
            ".claude/commands/git/commit.md",
            ".claude/commands/git/new.md",
            ".claude/skills/git-commit/SKILL.md",
        ] {
            let (sandbox, expected) = (project(folders), project(folders));
            let child = paused(&sandbox);
            sandbox.write(path, "Later work");
            expected.write(path, "Later work");
            let (code, stderr) = resume(child);
            assert_eq!(code, Some(2), "{stderr}");
            assert!(stderr.contains("nothing was changed"), "{stderr}");
            assert_eq!(sandbox.snapshot(), expected.snapshot(), "{path}");
        }
    }
}

#[test]
fn a_second_run_waits_for_the_first() {
    let sandbox = project(Folders::Whole);
    let first = paused(&sandbox);
    assert!(
        !sandbox.skill("list").ok().stderr.contains("recovery"),
        "a run at work is not a crashed one"
    );
    let mut second =
        sandbox.command(&["migrate"]).stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "    Blocking waiting for another `skill` process to finish");
    assert_eq!(resume(first).0, Some(0));
    assert_eq!(lines.next().unwrap(), "    Finished no commands to migrate");
    assert!(second.wait().unwrap().success());
    assert_eq!(sandbox.snapshot(), states(Folders::Whole).1);
}

#[test]
fn a_real_signal_rolls_back() {
    let sandbox = project(Folders::Whole);
    let child = paused(&sandbox);
    let mut signal = sandbox.program("sh");
    signal.args(["-c", &format!("kill -INT {}; sleep 1", child.id())]);
    Run::of(signal).ok();
    assert_eq!(
        resume(child),
        (
            Some(130),
            "warning: the operation was interrupted, and rolled back: nothing was changed\n".into()
        )
    );
    assert_eq!(sandbox.snapshot(), states(Folders::Whole).0);
}

#[test]
fn a_crash_that_arrives_in_a_copy_is_recovered_only_on_request() {
    let (crashed, copy) = (Sandbox::with(&[(".claude/commands/a.md", "A")]), Sandbox::new());
    let before = crashed.snapshot();
    with_fault(&crashed, "migrate", "kill", 8).exits(137);
    fs_extra::dir::copy(crashed.path(".claude"), &copy.project, &Default::default()).unwrap();
    let torn = copy.snapshot();
    assert_ne!(torn, before);
    copy.skill(RECOVER).says("ignored an unfinished operation in the undo history");
    assert_eq!(copy.snapshot(), torn);
    copy.skill("undo --trust").ok().says("rolled back");
    assert_eq!(copy.snapshot(), before);
}

#[test]
fn recovery_needs_no_temporary_file_and_minds_none_that_was_put_back() {
    for folders in BOTH {
        let states = states(folders);
        at_every_step(|step| {
            let sandbox = project(folders);
            let was_killed = with_fault(&sandbox, "migrate", "kill", step).code == 137;
            if sandbox.has(".claude/.skill-journal/1.swapping") {
                if step % 2 == 0 {
                    let mut clean = sandbox.program("sh");
                    clean.args([
                        "-c",
                        "rm -rf .skill-???????? .claude/.skill-???????? .claude/*/.skill-????????",
                    ]);
                    Run::of(clean).ok();
                } else {
                    sandbox.write("README.md", project(folders).read("README.md"));
                }
                assert!(
                    sandbox
                        .skill("undo --dry-run")
                        .ok()
                        .stderr
                        .ends_with("would be finished or rolled back; nothing was written\n")
                );
                sandbox.skill("undo").ok().stderr_is(
                    "warning: recovered from an interrupted `migrate`: it was rolled back\n",
                );
                assert_eq!(sandbox.snapshot(), states.0, "step {step}");
            }
            was_killed
        });
    }
}

#[test]
fn a_run_that_was_overtaken_plans_again() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", "A")]);
    let mut first = sandbox.command(&["new", "b"]);
    let first = first
        .env("SKILL_FAULT", "pause:1")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let is_locked = || {
        std::fs::File::open(sandbox.path(".claude/.skill-journal/lock"))
            .is_ok_and(|it| it.try_lock_shared().is_err())
    };
    while !is_locked() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let mut second = sandbox
        .command(&["rename", "a", "b"])
        .stdin(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("Blocking"));
    assert_eq!(resume(first).0, Some(0));
    assert!(lines.next().unwrap().starts_with("error: `b` already exists"));
    assert_eq!(second.wait().unwrap().code(), Some(1));
}

/// Past a few dozen files the steps run on several threads.
#[test]
fn a_large_apply_that_is_stopped_leaves_the_tree_whole() {
    let sandbox = Sandbox::new();
    (0..100).for_each(|number| {
        sandbox.write(&format!(".claude/commands/g{}/c{number}.md", number % 3), "Go")
    });
    let before = sandbox.snapshot();
    for fault in ["fail", "kill", "interrupt"]
        .iter()
        .flat_map(|how| [50, 150, 208].map(|at| format!("{how}:{at}")))
    {
        let mut command = sandbox.command(&["migrate"]);
        command.env("SKILL_FAULT", &fault);
        assert_ne!(Run::of(command).code, 0, "{fault}");
        sandbox.skill("undo");
        assert_eq!(sandbox.snapshot(), before, "{fault}");
    }
}

#[test]
fn a_folder_that_was_made_again_after_the_kill_gets_its_files_back() {
    at_every_step(|step| {
        let (sandbox, expected) = (project(Folders::Whole), project(Folders::Whole));
        let was_killed = with_fault(&sandbox, "migrate", "kill", step).code == 137;
        if sandbox.has(".claude/.skill-journal/1.swapping") {
            for path in [".claude/commands/git/later.md", ".claude/skills/later/SKILL.md"] {
                [&sandbox, &expected].iter().for_each(|it| it.write(path, "Later work"));
            }
            sandbox.skill("undo").ok().says("rolled back");
            assert_eq!(sandbox.snapshot(), expected.snapshot(), "step {step}");
        }
        was_killed
    });
}

#[test]
fn a_whole_folder_that_was_set_aside_is_not_emptied_through_a_link() {
    let sandbox = (1..)
        .map(|step| (project(Folders::Whole), step))
        .find(|(sandbox, step)| {
            with_fault(sandbox, "migrate", "kill", *step);
            sandbox.has(".claude/.skill-journal/1.committed")
        })
        .unwrap()
        .0;
    let mut relink = sandbox.program("sh");
    relink.args([
        "-c",
        r#"old=$(echo .claude/.skill-*/.git/0.old/git); mv "$old" kept; ln -s "$PWD/kept" "$old""#,
    ]);
    Run::of(relink).ok();
    sandbox.skill("undo").exits(1).says("a folder has become a symlink");
    assert!(sandbox.has("kept/commit.md"));
}

#[test]
fn a_folder_that_is_replaced_just_before_the_swap_is_left_as_it_was_found() {
    for change in ["ln -s ../../other $0", "ln -s ../../moved $0", "echo File > $0"] {
        let (sandbox, expected) = (project(Folders::Whole), project(Folders::Whole));
        let child = paused(&sandbox);
        for sandbox in [&sandbox, &expected] {
            let mut shell = sandbox.program("sh");
            shell.args([
                "-c",
                &format!("mkdir other; mv $0 moved; {change}"),
                ".claude/commands/git",
            ]);
            Run::of(shell).ok();
        }
        let (code, stderr) = resume(child);
        assert!(code == Some(2) && stderr.contains("nothing was changed"), "{stderr}");
        assert_eq!(sandbox.snapshot(), expected.snapshot(), "{change}");
    }
}

#[test]
fn a_file_that_is_written_into_a_folder_that_was_set_aside_comes_out_again() {
    at_every_step(|step| {
        let sandbox = project(Folders::Whole);
        let mut shell = sandbox.program("sh");
        let script = r#"top=$PWD; cd .claude/commands/git; "$0" -C "$top" migrate; code=$?; echo Note > new.txt; exit $code"#;
        shell
            .args(["-c", script, env!("CARGO_BIN_EXE_skill")])
            .env("SKILL_FAULT", format!("kill:{step}"));
        let run = Run::of(shell);
        sandbox.write(
            ".claude/commands/git/commit.md",
            project(Folders::Whole).read(".claude/commands/git/commit.md"),
        );
        sandbox.skill(RECOVER).exits(1);
        assert_eq!(
            sandbox.has(".claude/commands/git/new.txt"),
            !run.stderr.contains("new.txt"),
            "step {step}"
        );
        assert!(
            sandbox.snapshot().keys().all(|path| !path.to_string_lossy().contains(".skill-")),
            "step {step}"
        );
        run.code == 137
    });
}

#[test]
fn no_waiting_page_loads_at_any_step() {
    at_every_step(|step| {
        let sandbox = Sandbox::with(&[
            (".claude-plugin/plugin.json", r#"{"name": "p", "commands": ["./prompts"]}"#),
            ("prompts/a.md", &page("description: A", "A")),
            ("prompts/commands/b.md", &page("description: B", "B")),
        ]);
        let was_killed = with_fault(&sandbox, "migrate p:commands:b", "kill", step).code == 137;
        assert!(!sandbox.skill("list").stdout.contains(".skill-"), "step {step}");
        was_killed
    });
}

#[test]
fn a_killed_move_is_recovered_from_either_scope() {
    for (from, to) in [("~/", "project"), ("", "personal")] {
        for recover in [RECOVER, "rename missing other --global"] {
            at_every_step(|step| {
                let sandbox =
                    Sandbox::with(&[(&format!("{from}.claude/skills/api/SKILL.md"), "Call it.")]);
                let has_ended =
                    with_fault(&sandbox, &format!("move api --to {to}"), "kill", step).code == 0;
                sandbox.skill_in(if recover == RECOVER { "." } else { "~/" }, recover).exits(1);
                let places = ["~/", ""]
                    .map(|scope| sandbox.has(&format!("{scope}.claude/skills/api/SKILL.md")));
                let has_litter = sandbox
                    .snapshot()
                    .keys()
                    .any(|path| path.to_string_lossy().contains(".skill-"));
                assert!(
                    places[0] != places[1] && !has_litter,
                    "step {step}: {:?}",
                    sandbox.snapshot()
                );
                !has_ended
            });
        }
    }
}
