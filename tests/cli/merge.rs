//! `skill migrate --merge`: a command has changed since its skill was made.

use crate::support::{Run, Sandbox};

const COMMAND: &str = ".claude/commands/git/ship.md";
const SKILL: &str = ".claude/skills/git-ship/SKILL.md";

fn project() -> Sandbox {
    let steps = String::from_iter((0..12).map(|number| format!("Step {number}.\n")));
    let sandbox = Sandbox::repository(&[
        (COMMAND, &format!("{steps}See [it](../../../README.md).\n")),
        ("README.md", ""),
    ]);
    sandbox.commit();
    sandbox
}

fn edit(sandbox: &Sandbox, file: &str, step: usize, text: &str) {
    sandbox.write(file, sandbox.read(file).replace(&format!("Step {step}."), text));
}

fn git(sandbox: &Sandbox, line: &str) -> Run {
    let mut git = sandbox.program("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(line.split(' '));
    Run::of(git)
}

#[test]
fn a_branch_that_forked_before_mains_last_edit_reverts_nothing() {
    for is_committed in [false, true] {
        let sandbox = project();
        git(&sandbox, "checkout -q -b team").ok();
        edit(&sandbox, COMMAND, 8, "From the branch.");
        sandbox
            .write(COMMAND, format!("---\nargument-hint: <tag>\n---\n{}", sandbox.read(COMMAND)));
        sandbox.commit();
        git(&sandbox, "checkout -q -").ok();
        edit(&sandbox, COMMAND, 2, "Before the migration.");
        sandbox.commit();
        sandbox.skill("migrate").ok();
        edit(&sandbox, SKILL, 5, "After the migration.");
        // So much new text keeps git from taking the skill for the renamed command.
        sandbox.write(SKILL, sandbox.read(SKILL) + &"One more line.\n".repeat(40));
        git(&sandbox, "add -A").ok();
        git(&sandbox, "commit -q -m migrate").ok();
        git(&sandbox, "merge -q team").exits(1);
        if is_committed {
            sandbox.commit();
        }
        let before = sandbox.snapshot();
        sandbox.skill("migrate").exits(1).says("skill migrate git:ship --merge");
        sandbox.skill("migrate --merge").ok().says("(merged)");
        let skill = sandbox.read(SKILL);
        for part in [
            "From the branch.",
            "Before the migration.",
            "After the migration.",
            "<tag>",
            "name: git:ship",
        ] {
            assert!(skill.contains(part), "{part}: {skill}");
        }
        assert!(!sandbox.has(COMMAND));
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_kept_source_merges_again_and_again() {
    let sandbox = project();
    sandbox.skill("migrate --keep").ok();
    edit(&sandbox, SKILL, 2, "In the skill.");
    sandbox.commit();
    sandbox.skill("migrate --check").ok();
    for (old, new) in [("Step 8.", "First."), ("First.", "Second."), ("Second.", "Step 8.")] {
        sandbox.write(COMMAND, sandbox.read(COMMAND).replace(old, new));
        sandbox.skill("migrate --merge --keep").ok().says("merged, source kept");
        let skill = sandbox.read(SKILL);
        assert!(
            skill.contains(new) && !skill.contains(old) && skill.contains("In the skill."),
            "{skill}"
        );
        sandbox.commit();
    }
}

#[test]
fn the_journal_is_the_base_where_git_has_none() {
    for flag in ["", " --keep"] {
        let (command, skill) = (".claude/commands/ship.md", ".claude/skills/ship/SKILL.md");
        let sandbox = Sandbox::with(&[(command, "One.\r\n\r\nTwo.\r\n\r\nThree.\r\n")]);
        sandbox.skill(&format!("migrate{flag}")).ok();
        sandbox.skill("upgrade ship --description Ships").ok();
        sandbox.write(command, "One.\n\nTwo.\n\nFour.\n");
        sandbox.skill("check").exits(1).says("skill migrate ship --merge");
        sandbox.skill("migrate --merge").ok();
        assert_eq!(
            sandbox.read(skill),
            "---\r\nname: ship\r\ndescription: Ships\r\n---\r\n\r\nOne.\r\n\r\nTwo.\r\n\r\nFour.\r\n"
        );
    }
}

#[test]
fn a_conflict_is_shown_and_an_unrelated_skill_is_not_offered() {
    let sandbox = project();
    sandbox.skill("migrate --keep").ok();
    sandbox.commit();
    edit(&sandbox, SKILL, 5, "Ours.");
    edit(&sandbox, COMMAND, 5, "Theirs.");
    let before = sandbox.snapshot();
    sandbox
        .skill("migrate --merge")
        .exits(1)
        .says("the skill has: Ours.")
        .says("the command has: Theirs.");
    assert_eq!(sandbox.snapshot(), before);

    let sandbox = project();
    sandbox.write(SKILL, "Something else.\n");
    sandbox.commit();
    edit(&sandbox, COMMAND, 5, "Theirs.");
    assert!(!sandbox.skill("migrate").exits(1).stderr.contains("--merge"));
}

#[test]
fn check_offers_the_merge_however_much_either_side_has_grown() {
    let (command, skill) = (".claude/commands/ship.md", ".claude/skills/ship/SKILL.md");
    for (grown, edited) in [(command, skill), (skill, command)] {
        let steps = String::from_iter((0..12).map(|number| format!("Step {number}.\n")));
        let sandbox = Sandbox::repository(&[(command, &steps)]);
        sandbox.skill("migrate --keep").ok();
        sandbox.commit();
        sandbox.write(grown, sandbox.read(grown) + &"More.\n".repeat(40));
        edit(&sandbox, edited, 2, "Changed.");
        sandbox.skill("check").exits(1).says("skill migrate ship --merge");
    }
}
