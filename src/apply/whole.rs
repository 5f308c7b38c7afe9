//! Creating or removing a whole `commands` or `skills` folder with one rename, instead of one
//! rename for each file in it. That saves about a fifth of the time of migrating 1,000 commands.

use std::fs;
use std::path::Path;

use foldhash::HashMap;

use super::checkpoint::step;
use super::overlay::{self, Rename};
use super::slot::Slot;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Change, Node, Tree};
use crate::plan::Plan;

/// The folders of a scope in which agents look for command files and skills.
const PROMPT_FOLDERS: [&str; 2] = ["commands", "skills"];

/// Whether the folder at `path` can be created or removed, with all its contents, by one rename.
pub fn moves_whole(plan: &Plan, path: &Path, change: &Change) -> bool {
    let is_prompt_folder =
        |name: &std::ffi::OsStr| PROMPT_FOLDERS.iter().any(|folder| name == *folder);
    // Files that move with their folder keep their real names, such as `SKILL.md`, in the temporary
    // folder. An agent would load them if the temporary folder were inside a folder that the agent
    // searches, so rule that out.
    let may_wait = || {
        let (parent, scopes) = (paths::parent(path), &plan.intent.surroundings.scopes);
        let mut searched =
            scopes.iter().flat_map(|scope| scope.command_paths.iter().chain(&scope.skill_paths));
        let is_scope = parent.ends_with(".claude")
            || !plan.root.is_confined && parent == plan.root.folder
            || scopes.iter().any(|scope| scope.folder.as_os_str() == parent.as_os_str());
        is_scope
            && plan.planned(parent).is_none()
            && !paths::relative(parent, &plan.root.folder).iter().any(is_prompt_folder)
            && !searched.any(|folder| paths::below(parent, folder).is_some())
    };
    if !(platform::RENAMES_FULL_FOLDERS
        && path.file_name().is_some_and(is_prompt_folder)
        && may_wait())
    {
        return false;
    }
    let inside = || plan.changes.within(path);
    match (&change.before, &change.after) {
        (Node::Absent, Node::Folder { .. }) => true,
        // A folder can be renamed even if one of its files cannot be deleted, and the error would
        // then come too late for a rollback. Move such a folder file by file, so that the error
        // comes before the operation is committed.
        (Node::Folder { .. }, Node::Absent) => parallel::try_for_each(inside(), |(path, _)| {
            platform::is_surely_removable(path).then_some(()).ok_or(())
        })
        .is_ok(),
        _ => false,
    }
}

/// Renames a folder into the temporary folder, and checks that it contains just what the plan
/// expects. `tree` is the folder's slot, followed by the slots inside it.
pub fn set_aside(tree: &[(&Slot, &Change)]) -> Result<()> {
    let Some((top, _)) = tree.first() else { return Ok(()) };
    let rename = step("move this file or folder to a temporary backup", &top.path, || {
        overlay::rename_folder(&top.path, &top.old)
    })?;
    if rename == Rename::Refused {
        set_aside_in_parts(tree)?;
    }
    let mut children: HashMap<_, usize> = HashMap::default();
    tree.iter().for_each(|(slot, _)| {
        *children.entry(paths::parent(&slot.path).as_os_str()).or_default() += 1
    });
    parallel::try_for_each(tree, |(slot, change)| {
        slot.check_aside(&change.before, children.get(slot.path.as_os_str()).copied().unwrap_or(0))
    })
}

/// Sets aside a folder that cannot be renamed (see [`overlay`]). Creates a new folder, and moves the
/// files into it one by one.
fn set_aside_in_parts(tree: &[(&Slot, &Change)]) -> Result<()> {
    let (folders, mut files): (Vec<_>, Vec<_>) =
        tree.iter().copied().partition(|(slot, _)| slot.before.is_folder());
    for (slot, _) in &folders {
        let mode = Tree::DISK.mode(&slot.path).unwrap_or(0o700);
        step("write in this folder", &slot.path, || platform::create_folder(&slot.old, mode))?;
    }
    files.sort_by_key(|(slot, _)| slot.is_guard());
    for (slot, _) in files {
        step("move this file or folder to a temporary backup", &slot.path, || {
            platform::rename_new(&slot.path, &slot.old)
        })?;
    }
    folders
        .iter()
        .rev()
        .try_for_each(|(slot, _)| step("remove", &slot.path, || fs::remove_dir(&slot.path)))
}
