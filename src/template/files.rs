//! Reads a template's files, from a folder on the disk or from the files embedded in the binary.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, DirEntry};

use super::{SKILL_MD, mistake};
use crate::base::error::Result;
use crate::base::limits::{TEMPLATE_BYTES, TEMPLATE_FILES};
use crate::base::paths;
use crate::files::Tree;
use crate::skill::name;

/// The content of each file in a template, indexed by its path relative to the template's folder.
pub type TemplateContents = BTreeMap<String, Vec<u8>>;

/// Files and folders that tools create automatically. They are skipped when a template is read.
const TOOL_FILES: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "__pycache__"];

pub fn read(tree: Tree, folder: &Path) -> Result<TemplateContents> {
    let (mut files, mut size) = (TemplateContents::new(), 0);
    for path in tree.descendants(folder)? {
        let within = paths::relative(&path, folder);
        if is_tool_file(&within) {
            continue;
        }
        if tree.is_symlink(&path) {
            return Err(mistake(
                "a template cannot contain a symlink: replace the symlink with a copy of the file",
                &path,
            ));
        }
        if within.to_str().is_none() {
            return Err(mistake("this file's name is not UTF-8", &path));
        }
        if tree.is_folder(&path) {
            continue;
        }
        let (bytes, _) = tree.read(&path, TEMPLATE_BYTES).map_err(|cause| cause.refusal(&path))?;
        size += bytes.len() as u64;
        files.insert(paths::slashed(&within), bytes);
        if size > TEMPLATE_BYTES || files.len() > TEMPLATE_FILES {
            return Err(mistake(
                format!(
                    "this template is too large: it has over {TEMPLATE_FILES} files or {TEMPLATE_BYTES} bytes"
                ),
                folder,
            ));
        }
    }
    Ok(files)
}

pub fn embedded(top: &Dir) -> TemplateContents {
    let (mut files, mut pending) = (TemplateContents::new(), Vec::from_iter(top.entries()));
    while let Some(entry) = pending.pop() {
        let within = paths::relative(entry.path(), top.path());
        match entry {
            _ if is_tool_file(&within) => {}
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => {
                _ = files.insert(paths::slashed(&within), file.contents().to_vec())
            }
        }
    }
    files
}

/// Returns the reason why a template may not create the supporting file `target`, if there is one.
/// `target` is relative to the new skill's folder.
pub fn objection(target: &str) -> Option<String> {
    let is_unportable = |part: &str| {
        part.is_empty()
            || part.ends_with(['.', ' '])
            || part.contains(|c: char| c.is_control() || r#"\:*?"<>|"#.contains(c))
            || name::is_windows_device(part)
    };
    if target.contains("{{") {
        Some("a template's `{{…}}` tags are not filled in inside file names: give the file a fixed name".into())
    } else if target.split('/').any(is_unportable) {
        Some(format!("`{target}` is not a valid file name on every operating system"))
    } else if target.split('/').any(|part| part.eq_ignore_ascii_case(SKILL_MD)) {
        Some(
            "an agent could load this file as a skill, because it is named SKILL.md: rename or \
             remove the file; the new skill's SKILL.md comes from `SKILL.md.hbs` in the template's \
             top folder"
                .into(),
        )
    } else {
        None
    }
}

fn is_tool_file(path: &Path) -> bool {
    path.iter().any(|part| TOOL_FILES.iter().any(|name| part == *name))
}
