//! Small examples of how to use the mover. All the files are in memory.

use std::path::Path;

use foldhash::HashMap;

use super::{Mover, Relocation, relinked};
use crate::files::Tree;
use crate::plan::{HoldKind, Plan};
use crate::view::names::Claim;
use crate::view::{Inventory, View, Workspace};

const SKILL: &str = "---\ndescription: Deploys the app.\n---\nDeploy.\n";

/// Renames the skill `deploy` to `ship`, in a project that has one other file. Returns that file's
/// new text, or the kind of hold that blocks the rename.
fn after_rename(path: &str, text: &str) -> Result<String, HoldKind> {
    let tree = Tree::in_memory(&[("/app/.claude/skills/deploy/SKILL.md", SKILL), (path, text)]);
    let workspace = Workspace::new(tree, "/app".into(), None, None);
    let scope = workspace.project.as_ref().unwrap();
    let inventory = Inventory::take(&workspace, scope);
    let view = View::around(&workspace, scope, &inventory.scopes);

    let (skill, skills) = (&view.entries[0], Path::new("/app/.claude/skills"));
    let relocations = [Relocation {
        entry: Some(0),
        scope: skill.scope.clone(),
        new_scope: None,
        source_folder: skills.into(),
        moves: vec![
            (skills.join("deploy"), skills.join("ship")),
            (skills.join("deploy/SKILL.md"), skills.join("ship/SKILL.md")),
        ],
        keeps_source: false,
        changes_kind: false,
        before: Claim::new(scope, skill.kind, "deploy", None),
        after: Claim::new(scope, skill.kind, "ship", None),
        renames: vec![("deploy".into(), "ship".into())],
    }];

    let mover = Mover::new(&view, scope, &inventory, &relocations);
    if let Some((_, hold)) = mover.holds().first() {
        return Err(hold.kind);
    }
    let mut plan = Plan::new(workspace.root(scope), "rename deploy ship");
    mover.plan(&mut plan, &[true], HashMap::default()).unwrap();
    Ok(plan.tree().text(Path::new(path), 1000).unwrap().text)
}

#[test]
fn links_and_paths_to_the_skill_are_updated() {
    let readme = "See [this](.claude/skills/deploy/SKILL.md) in `.claude/skills/deploy`.";
    assert_eq!(
        after_rename("/app/README.md", readme).unwrap(),
        "See [this](.claude/skills/ship/SKILL.md) in `.claude/skills/ship`."
    );
}

#[test]
fn a_slash_name_is_updated_but_a_route_or_a_path_is_not() {
    let readme = "Run /deploy first\nPOST /deploy\nsrc/deploy/main.rs\n";
    assert_eq!(
        after_rename("/app/README.md", readme).unwrap(),
        "Run /ship first\nPOST /deploy\nsrc/deploy/main.rs\n"
    );
}

#[test]
fn a_script_that_uses_the_old_path_holds_the_rename() {
    let script = "cat .claude/skills/deploy/SKILL.md\n";
    assert_eq!(after_rename("/app/release.sh", script), Err(HoldKind::NamedByProgram));
}

#[test]
fn text_that_moves_to_a_subfolder_keeps_its_links_working() {
    let tree = Tree::in_memory(&[("/app/run.sh", "")]);
    let text = "Use [the script](run.sh).";
    let (from, to) = (Path::new("/app/SKILL.md"), Path::new("/app/references/usage.md"));

    let edits = relinked(tree, text, from, to, Path::new("/app"));
    assert_eq!(edits.apply(text), "Use [the script](../run.sh).");
}
