//! Finds the available templates, and looks up a template by name.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{MANIFEST, Template, files, mistake};
use crate::base::diagnostic::{Diagnostic, Severity, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{paths, program, text};
use crate::files::Tree;
use crate::skill::language::{ProseLanguage, TEMPLATES};
use crate::skill::name;
use crate::view::{ScopeKind, Workspace};

/// The folder for the user's own templates, inside a project's `.claude` or `~/.claude`.
pub const FOLDER: &str = "skill-templates";

/// The `--template` value for a SKILL.md with only frontmatter and steps. That file is generated
/// from command-line flags, so there is no template folder with this name.
pub const MINIMAL: &str = "minimal";

/// Where a template comes from, highest precedence first. `Starter` means a template that is built
/// into this program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TemplateSource {
    Project,
    Personal,
    Starter,
}

/// A template that has been found, but whose files have not been read yet.
pub struct ListedTemplate {
    pub name: String,
    pub origin: TemplateSource,
    /// The template's folder. For a built-in template, this is a path among the embedded files.
    pub folder: PathBuf,
    /// Whether a template with higher precedence has the same name, and so overrides this one.
    pub is_hidden: bool,
}

impl ListedTemplate {
    /// Reads and parses the template. A built-in template uses its translation into `language`, and
    /// falls back to English for each file that is not translated.
    fn open(&self, tree: Tree, language: ProseLanguage) -> Result<Template> {
        match TEMPLATES.get_dir(&self.folder).filter(|_| self.origin == TemplateSource::Starter) {
            Some(starter) => {
                let mut files = files::embedded(starter);
                let translated =
                    TEMPLATES.get_dir(format!("{}/starters/{}", language.tag(), self.name));
                files.extend(translated.into_iter().flat_map(files::embedded));
                Template::parse(&self.folder, files)
            }
            None => open_folder(tree, &self.folder),
        }
    }
}

/// Lists all the available templates, highest precedence first. Among nested projects, the project
/// nearest to the working folder comes first.
fn all(workspace: &Workspace) -> Vec<ListedTemplate> {
    let mut folders = vec![];
    for scope in workspace.folder_scopes_from(&workspace.start) {
        let origin = match scope.kind {
            ScopeKind::Project => TemplateSource::Project,
            ScopeKind::Personal => TemplateSource::Personal,
            _ => continue,
        };
        let mut kept = workspace.tree.children(&scope.folder.join(FOLDER));
        kept.retain(|folder| {
            workspace.tree.is_folder(folder) && !paths::file_name(folder).starts_with('.')
        });
        folders.extend(kept.into_iter().map(|folder| (origin, folder)));
    }
    let starters = TEMPLATES.get_dir(format!("{}/starters", ProseLanguage::default().tag()));
    let starters = starters.into_iter().flat_map(|starters| starters.dirs());
    folders.extend(starters.map(|starter| (TemplateSource::Starter, starter.path().to_owned())));
    folders.sort_by_key(|(origin, _)| *origin);

    let mut found: Vec<ListedTemplate> = vec![];
    for (origin, folder) in folders {
        let name = paths::file_name(&folder).to_owned();
        let is_hidden =
            found.iter().any(|stronger| text::folded(&stronger.name) == text::folded(&name));
        found.push(ListedTemplate { name, origin, folder, is_hidden });
    }
    found
}

/// Opens all the available templates. Returns the valid templates, and a warning for each broken
/// one.
pub fn open_all(workspace: &Workspace) -> (Vec<(ListedTemplate, Template)>, Vec<Diagnostic>) {
    let (mut templates, mut warnings) = (vec![], vec![]);
    for found in all(workspace) {
        match found.open(workspace.tree, ProseLanguage::default()) {
            Ok(template) => templates.push((found, template)),
            Err(Error::Refused(mistake) | Error::Failed(mistake)) => {
                let warning = Diagnostic { severity: Severity::Warning, ..*mistake };
                warnings.push(warning.note(format!(
                    "the template `{}` is not listed because of this problem",
                    found.name
                )));
            }
            Err(_) => {}
        }
    }
    (templates, warnings)
}

/// Whether the `--template` value `typed` selects the built-in [`MINIMAL`] layout. False if the
/// user has their own template with that name.
pub fn is_minimal(workspace: &Workspace, typed: &str) -> bool {
    text::folded(typed) == MINIMAL
        && all(workspace).iter().all(|found| text::folded(&found.name) != MINIMAL)
}

/// Opens the template for the `--template` value `typed`. A value such as `./mine` is a path to a
/// template folder. Any other value is looked up by name in [`all`].
pub fn find(workspace: &Workspace, typed: &str, language: ProseLanguage) -> Result<Template> {
    let folder = paths::normalize(&workspace.start.join(typed));
    if typed.contains(std::path::is_separator) || [".", ".."].contains(&typed) {
        return open_folder(workspace.tree, &folder);
    }
    let all = all(workspace);
    if let Some(found) = all.iter().find(|found| text::folded(&found.name) == text::folded(typed)) {
        return found.open(workspace.tree, language);
    }
    let similar = name::similar(
        typed,
        all.iter()
            .filter(|listed| !listed.is_hidden)
            .map(|listed| listed.name.as_str())
            .chain([MINIMAL]),
    );
    let help = match similar.as_slice() {
        _ if workspace.tree.exists(&folder.join(MANIFEST)) => {
            format!("to use the folder `{typed}` as the template, write `./{typed}`")
        }
        [] => program::hint("run `skill templates` to list the templates"),
        names => format!("did you mean {}?", quoted_list(names)),
    };
    Err(Error::refused(Diagnostic::error(format!("there is no template `{typed}`")).help(help)))
}

fn open_folder(tree: Tree, folder: &Path) -> Result<Template> {
    // Check that `template.json` exists before reading any other file. If the user gave the wrong
    // folder, this avoids reading everything in it.
    match (tree.is_folder(folder), tree.is_occupied(&folder.join(MANIFEST))) {
        (false, _) => Err(mistake("the template's folder does not exist", folder)),
        (_, false) => {
            Err(mistake(format!("this folder is not a template: it has no `{MANIFEST}`"), folder))
        }
        _ => Template::parse(folder, files::read(tree, folder)?),
    }
}
