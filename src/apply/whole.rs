//! Folders that come or go with all that they hold. One rename then takes the place of one for each file.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use foldhash::HashMap;

use super::checkpoint::step;
use super::slot::Slot;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Change, Node, Tree};
use crate::plan::Plan;

/// The folders of a scope that agents search for pages.
const PROMPT_FOLDERS: [&str; 2] = ["commands", "skills"];

/// Whether the folder at `path` is staged, or set aside, as a whole.
pub fn moves_whole(plan: &Plan, path: &Path, change: &Change) -> bool {
    let is_page_folder = |name: &std::ffi::OsStr| PROMPT_FOLDERS.iter().any(|it| name == *it);
    // Its files keep their names while it waits beside its place, so no agent may be searching there.
    let may_wait = || {
        let (parent, scopes) = (paths::parent(path), &plan.intent.surroundings.scopes);
        let mut searched =
            scopes.iter().flat_map(|it| it.command_paths.iter().chain(&it.skill_paths));
        let is_scope = parent.ends_with(".claude")
            || !plan.root.is_confined && parent == plan.root.folder
            || scopes.iter().any(|it| it.folder.as_os_str() == parent.as_os_str());
        is_scope
            && plan.planned(parent).is_none()
            && !paths::relative(parent, &plan.root.folder).iter().any(is_page_folder)
            && !searched.any(|it| paths::below(parent, it).is_some())
    };
    if !(platform::RENAMES_FULL_FOLDERS
        && path.file_name().is_some_and(is_page_folder)
        && may_wait())
    {
        return false;
    }
    let inside = || plan.changes.within(path);
    match (&change.before, &change.after) {
        (Node::Absent, Node::Folder { .. }) => true,
        // A file that cannot be deleted must stop the run before the commit, as a rename of its own does.
        (Node::Folder { .. }, Node::Absent) => parallel::try_for_each(inside(), |(path, _)| {
            platform::is_surely_removable(path).then_some(()).ok_or(())
        })
        .is_ok(),
        _ => false,
    }
}

/// Sets aside the folder that `tree` starts with, and makes sure that it held just what the plan expects.
pub fn set_aside(tree: &[(&Slot, &Change)]) -> Result<()> {
    let Some((top, _)) = tree.first() else { return Ok(()) };
    let renamed = step("move this out of its folder", &top.path, || {
        match platform::rename_new(&top.path, &top.old) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => Ok(false),
            other => other.map(|()| true),
        }
    })?;
    if !renamed {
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

/// An overlay file system cannot rename a folder that came with the image, so its files go into a new one.
fn set_aside_in_parts(tree: &[(&Slot, &Change)]) -> Result<()> {
    let (folders, mut files): (Vec<_>, Vec<_>) =
        tree.iter().copied().partition(|(slot, _)| slot.before.is_folder());
    for (slot, _) in &folders {
        let mode = Tree::DISK.mode(&slot.path).unwrap_or(0o700);
        step("write in this folder", &slot.path, || platform::create_folder(&slot.old, mode))?;
    }
    files.sort_by_key(|(slot, _)| slot.is_guard());
    for (slot, _) in files {
        step("move this out of its folder", &slot.path, || {
            platform::rename_new(&slot.path, &slot.old)
        })?;
    }
    folders
        .iter()
        .rev()
        .try_for_each(|(slot, _)| step("remove", &slot.path, || fs::remove_dir(&slot.path)))
}
