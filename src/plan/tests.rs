//! Small examples of how to build a plan and run its safety checks (`prove`). All the files are in
//! memory.

use std::path::{Path, PathBuf};

use super::{Fate, HoldKind, Plan, Proved};
use crate::files::{Node, Tree};
use crate::view::Workspace;

const SKILL: &str = "---\ndescription: Deploys the app.\n---\nDeploy.\n";
const DEPLOY: &str = "/app/.claude/skills/deploy/SKILL.md";
const SHIP: &str = "/app/.claude/skills/ship/SKILL.md";

/// Returns a workspace for a project in `/app`, and an empty plan for that project.
fn project(files: &[(&str, &str)]) -> (Workspace<'static>, Plan) {
    let workspace = Workspace::new(Tree::in_memory(files), "/app".into(), None, None);
    let plan = Plan::new(workspace.root(workspace.project.as_ref().unwrap()), "example");
    (workspace, plan)
}

fn move_file(plan: &mut Plan, from: &str, to: &str) {
    let content = plan.current(Path::new(from)).unwrap();
    plan.remove(Path::new(from), content.clone()).unwrap();
    plan.create_from(Path::new(from), Path::new(to), content).unwrap();
}

/// Runs the safety checks on a plan that renames the skill `deploy` to `ship`, in a project with
/// one other file.
fn prove_rename(other_file: (&str, &str)) -> Proved {
    let (workspace, mut plan) = project(&[(DEPLOY, SKILL), other_file]);
    move_file(&mut plan, DEPLOY, SHIP);
    plan.intent.expect(Fate::Renamed, [PathBuf::from(DEPLOY)]);
    plan.prove_whole(&workspace, "rename", None).unwrap()
}

fn planned_text(plan: &Plan, path: &str) -> String {
    plan.tree().text(Path::new(path), 1000).unwrap().text
}

#[test]
fn a_planned_file_exists_only_in_the_plans_tree() {
    let (workspace, mut plan) = project(&[(DEPLOY, SKILL)]);
    plan.create(Path::new(SHIP), Node::text(SKILL)).unwrap();

    assert!(plan.tree().is_file(Path::new(SHIP)));
    assert!(!workspace.tree.exists(Path::new(SHIP)));
}

#[test]
fn a_plan_refuses_to_overwrite_a_file_or_to_leave_the_project() {
    let (_, mut plan) = project(&[(DEPLOY, SKILL)]);

    assert!(plan.create(Path::new(DEPLOY), Node::text("new")).is_err());
    assert!(plan.create(Path::new("/elsewhere/notes.md"), Node::text("new")).is_err());
}

#[test]
fn the_proof_holds_a_rename_that_the_intent_does_not_declare() {
    let (workspace, mut plan) = project(&[(DEPLOY, SKILL)]);
    move_file(&mut plan, DEPLOY, SHIP);

    let holds = plan.prove(&workspace, |_, _| false).unwrap().unwrap_err();
    assert_eq!(holds[0].1.kind, HoldKind::WinnerChanges);
}

#[test]
fn the_proof_updates_a_deny_rule_for_the_new_name() {
    let settings = "/app/.claude/settings.json";
    let proved = prove_rename((settings, r#"{"permissions": {"deny": ["Skill(deploy)"]}}"#));

    assert_eq!(planned_text(&proved, settings), r#"{"permissions": {"deny": ["Skill(ship)"]}}"#);
}

#[test]
fn the_proof_keeps_a_git_ignored_skill_ignored() {
    let proved = prove_rename(("/app/.gitignore", "/.claude/skills/deploy/\n"));

    assert_eq!(
        planned_text(&proved, "/app/.gitignore"),
        "/.claude/skills/deploy/\n/.claude/skills/ship/\n"
    );
}

#[test]
fn the_proof_reincludes_only_the_skill_that_a_committed_command_becomes() {
    let command = "/app/.claude/commands/deploy.md";
    let rules = ".claude/*\n!.claude/commands/\n";
    let (workspace, mut plan) = project(&[(command, SKILL), ("/app/.gitignore", rules)]);
    move_file(&mut plan, command, DEPLOY);

    let proved = plan.prove_whole(&workspace, "migrate", None).unwrap();
    assert_eq!(
        planned_text(&proved, "/app/.gitignore"),
        format!("{rules}!/.claude/skills/\n/.claude/skills/*\n!/.claude/skills/deploy/\n")
    );
}
