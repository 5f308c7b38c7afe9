//! Reads which files and skills a tool's lock file or manifest lists.

use std::path::Path;

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::base::limits;
use crate::files::Tree;

/// The JSON keys under which lock files list paths or names, either as an array or as the keys of
/// an object.
const LISTS: [&str; 4] = ["files", "hashes", "skills", "paths"];
const APM_LISTS: [&str; 2] = ["deployed_files:", "local_deployed_files:"];

/// Maps each path or name in a lock file to where it was installed from, if the lock file says.
#[derive(Default)]
pub struct Record(pub HashMap<String, Option<String>>);

impl Record {
    pub fn read(tree: Tree, path: &Path) -> Self {
        let files = if tree.is_folder(path) { tree.children(path) } else { vec![path.to_owned()] };
        let mut record = Self::default();
        for file in files.iter().filter_map(|file| tree.text(file, limits::FILE_BYTES).ok()) {
            match serde_json::from_str(&file.text) {
                Ok(root) => record.add_json(&root),
                Err(_) => record.add_apm_lock(&file.text),
            }
        }
        record
    }

    fn add(&mut self, listed: &str, source: Option<&str>) {
        let path = listed.replace('\\', "/");
        self.0.insert(
            path.trim_start_matches("./").trim_end_matches('/').to_owned(),
            source.map(Into::into),
        );
    }

    fn add_json(&mut self, root: &Json) {
        // Older versions of Trellis store the paths as top-level keys.
        root.as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| key.contains(['/', '\\']))
            .for_each(|(key, _)| self.add(key, None));
        for list in LISTS.map(|key| &root[key]) {
            list.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| self.add(key, value["source"].as_str()));
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(Json::as_str)
                .for_each(|item| self.add(item, None));
        }
    }

    /// Reads apm's YAML lock file line by line. The file can be far larger than the size limit of
    /// our YAML parser, which is meant for frontmatter.
    fn add_apm_lock(&mut self, source: &str) {
        let (mut repository, mut is_in_list) = (None, false);
        for line in source.lines().map(str::trim) {
            let entry = line.trim_start_matches("- ");
            if let Some(url) = entry.strip_prefix("repo_url:") {
                (repository, is_in_list) = (Some(url.trim_matches([' ', '"', '\''])), false);
            } else if let Some(rest) = APM_LISTS.iter().find_map(|key| entry.strip_prefix(key)) {
                is_in_list = true;
                repository = repository.filter(|_| !entry.starts_with("local_"));
                rest.split(',').for_each(|item| {
                    self.add(item.trim_matches([' ', '[', ']', '"', '\'']), repository)
                });
            } else if is_in_list && line.starts_with("- ") && !entry.contains(": ") {
                self.add(entry.trim_matches(['"', '\'']), repository);
            } else {
                is_in_list = false;
            }
        }
        // The lock file may list only a skill's files, so also add the folder of each listed
        // SKILL.md.
        let skill_folders = self.0.iter().filter_map(|(path, source)| {
            Some((path.strip_suffix("/SKILL.md")?.to_owned(), source.clone()))
        });
        self.0.extend(Vec::from_iter(skill_folders));
    }
}
