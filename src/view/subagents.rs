//! The subagents that a scope defines.

use std::path::PathBuf;
use std::sync::Arc;

use super::manifest::MANIFEST;
use super::{Scope, ScopeKind, Workspace};
use crate::base::{limits, paths};
use crate::files::FileKind;
use crate::skill::PromptFile;
use crate::syntax::json;

pub struct Subagent {
    /// The subagent's name, without a plugin's prefix.
    pub name: String,
    pub path: PathBuf,
    pub prompt_file: Arc<PromptFile>,
}

/// The subagents of `scope`: the Markdown files at any depth in its `agents` folder, and the files
/// that a plugin's manifest lists.
pub fn subagents(workspace: &Workspace, scope: &Scope) -> Vec<Subagent> {
    let (tree, is_plugin) = (workspace.tree, scope.kind == ScopeKind::Plugin);
    let (mut files, mut folders) = (vec![], vec![scope.folder.join("agents")]);
    while let Some(folder) = folders.pop().filter(|_| files.len() < limits::TREE_ENTRIES) {
        for (path, kind) in tree.try_children(&folder).unwrap_or_default() {
            if kind == FileKind::Folder { folders.push(path) } else { files.push(path) }
        }
    }
    if is_plugin
        && let Ok(manifest) = tree.text(&scope.base.join(MANIFEST), limits::FILE_BYTES)
        && let Ok(root) = json::parse(&manifest.text)
    {
        files.extend(
            json::strings(&root, "agents")
                .iter()
                .map(|path| paths::normalize(&scope.base.join(&*path.value))),
        );
    }
    files.sort();
    files.dedup();
    let read = |path: PathBuf| {
        let stem = paths::file_name(&path).strip_suffix(".md")?;
        let prompt_file = workspace.prompt_file(&path).ok()?;
        let name =
            prompt_file.frontmatter.text("name").or_else(|| is_plugin.then(|| stem.to_owned()))?;
        Some(Subagent { name, path, prompt_file })
    };
    files.into_iter().filter_map(read).collect()
}
