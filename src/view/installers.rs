//! Which skills an installer owns. It overwrites them at its next update.

use std::path::{Path, PathBuf};

use super::Entry;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::Tree;
use crate::skill::Page;
use crate::syntax::json;
use crate::syntax::yaml::{self, Value};

pub struct Installation {
    pub installer: &'static str,
    /// Where it was installed from.
    pub source: String,
    /// The file that says so.
    pub record: PathBuf,
}

impl Installation {
    /// That of the skill which holds the file at `path`.
    pub fn of(tree: Tree, path: &Path) -> Option<Self> {
        let folder = paths::folders_above(path).find(|it| paths::parent(it).ends_with("skills"))?;
        // The project or the home, above `.claude/skills`. A `skills` folder elsewhere is published, and not installed.
        let base = folder.ancestors().nth(2).filter(|it| paths::file_name(it).starts_with('.')).map(paths::parent)?;
        let read = |record: &str, installer, source: &dyn Fn(&str) -> Option<String>| {
            let record = paths::join(base, record);
            Some(Self { installer, source: source(&tree.text(&record, limits::FILE_BYTES).ok()?.text)?, record })
        };
        let in_skills_lock = |text: &str| {
            let root = json::parse(text).ok()?;
            Some(
                json::string(json::object(json::object(&root, "skills")?, paths::file_name(folder))?, "source")?
                    .to_owned(),
            )
        };
        let in_apm_lock = |text: &str| {
            let document = yaml::parse(text).ok()?;
            let Value::List(dependencies) = document.value.get("dependencies")? else { return None };
            let is_ours = |file: &Value| file.as_text().is_some_and(|it| base.join(it).starts_with(folder));
            let deploys =
                |it: &&Value| matches!(it.get("deployed_files"), Some(Value::List(files)) if files.iter().any(is_ours));
            dependencies.iter().find(deploys)?.get("repo_url")?.scalar()
        };
        let in_page = || {
            let record = folder.join("SKILL.md");
            let page = Page::new(tree.text(&record, limits::PAGE_BYTES).ok()?);
            Some(Self {
                installer: "gh skill",
                source: page.frontmatter.get("metadata")?.get("github-repo")?.scalar()?,
                record,
            })
        };
        let locks =
            ["skills-lock.json", ".agents/.skill-lock.json"].iter().find_map(|it| read(it, "skills", &in_skills_lock));
        let apm = || ["apm.lock.yaml", ".apm/apm.lock.yaml"].iter().find_map(|it| read(it, "apm", &in_apm_lock));
        locks.or_else(apm).or_else(in_page)
    }
}

impl Entry {
    /// Refuses to change a skill that an installer owns, unless that is forced.
    pub fn check_owned(&self, tree: Tree, force: bool) -> Result<()> {
        let places = [self.real_path(), &self.path].into_iter().filter(|_| !force && self.has_folder);
        let Some(Installation { installer, source, record }) =
            places.into_iter().find_map(|it| Installation::of(tree, it))
        else {
            return Ok(());
        };
        let message = format!(
            "`/{}` was installed from `{source}`, and `{installer}` would revert this at its next update",
            self.known_name()
        );
        Err(Error::refused(Diagnostic::error(message).file(record).help("change it at its source, or add `--force`")))
    }
}

/// Why an edit in passing to the file at `path` would be lost, as the end of a sentence that starts with the file.
pub fn why_uneditable(tree: Tree, path: &Path) -> Option<String> {
    let installed = || Installation::of(tree, path).map(|it| format!("was installed from `{}`", it.source));
    tree.why_irreplaceable(path).map(str::to_owned).or_else(installed)
}
