//! Where templates are kept, and which one a name means.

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

/// Beside `skills`, in a project's `.claude` and in the personal one.
pub const FOLDER: &str = "skill-templates";

/// What `--template` calls a page of frontmatter and steps. It is made from flags, so it is no starter.
pub const MINIMAL: &str = "minimal";

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TemplateSource {
    Project,
    Personal,
    Starter,
}

/// A template that has not been read yet.
pub struct ListedTemplate {
    pub name: String,
    pub origin: TemplateSource,
    /// A starter's is within the binary.
    pub folder: PathBuf,
    /// Whether a stronger template has the same name.
    pub is_hidden: bool,
}

impl ListedTemplate {
    /// A starter is in `language`, as far as that has its files.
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

/// Every template that has a name here, strongest first. Among projects the nearest is the strongest.
fn all(workspace: &Workspace) -> Vec<ListedTemplate> {
    let mut folders = vec![];
    for scope in workspace.folder_scopes_from(&workspace.start) {
        let origin = match scope.kind {
            ScopeKind::Project => TemplateSource::Project,
            ScopeKind::Personal => TemplateSource::Personal,
            _ => continue,
        };
        let mut kept = workspace.tree.children(&scope.folder.join(FOLDER));
        kept.retain(|it| workspace.tree.is_folder(it) && !paths::file_name(it).starts_with('.'));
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

/// The templates that can be used, and a warning for each of the others.
pub fn open_all(workspace: &Workspace) -> (Vec<(ListedTemplate, Template)>, Vec<Diagnostic>) {
    let (mut templates, mut warnings) = (vec![], vec![]);
    for found in all(workspace) {
        match found.open(workspace.tree, ProseLanguage::default()) {
            Ok(template) => templates.push((found, template)),
            Err(Error::Refused(mistake) | Error::Failed(mistake)) => {
                let warning = Diagnostic { severity: Severity::Warning, ..*mistake };
                warnings.push(warning.note(format!("the template `{}` is left out", found.name)));
            }
            Err(_) => {}
        }
    }
    (templates, warnings)
}

/// Whether `typed` asks for the page that has only steps. A user's own template of that name comes first.
pub fn is_minimal(workspace: &Workspace, typed: &str) -> bool {
    text::folded(typed) == MINIMAL
        && all(workspace).iter().all(|found| text::folded(&found.name) != MINIMAL)
}

/// Opens the template that `--template` names: a folder if it is written as a path, and else one of [`all`].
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
        all.iter().filter(|it| !it.is_hidden).map(|it| it.name.as_str()).chain([MINIMAL]),
    );
    let help = match similar.as_slice() {
        _ if workspace.tree.exists(&folder.join(MANIFEST)) => {
            format!("for the folder of that name, write `./{typed}`")
        }
        [] => program::hint("`skill templates` lists them"),
        names => format!("did you mean {}?", quoted_list(names)),
    };
    Err(Error::refused(Diagnostic::error(format!("there is no template `{typed}`")).help(help)))
}

fn open_folder(tree: Tree, folder: &Path) -> Result<Template> {
    // Asked first, so that a folder named by mistake is not read through.
    match (tree.is_folder(folder), tree.is_occupied(&folder.join(MANIFEST))) {
        (false, _) => Err(mistake("there is no such folder", folder)),
        (_, false) => {
            Err(mistake(format!("this folder is not a template: it has no `{MANIFEST}`"), folder))
        }
        _ => Template::parse(folder, files::read(tree, folder)?),
    }
}
