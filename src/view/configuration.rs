//! Reads `skill-check.json`, which turns off lint rules and excludes paths from checking.

use std::path::{Path, PathBuf};

use super::settings::Setting;
use super::{Scope, ScopeKind, Workspace};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::{PatternList, Tree, Unreadable};
use crate::syntax::json;

/// This file is in the `.claude` folder of a project or plugin, or in the personal scope's folder.
const FILE: &str = "skill-check.json";
const VERSION: &str = "1";
const KEYS: [&str; 3] = ["version", "allow", "exclude"];

/// All the `skill-check.json` files that apply to a set of scopes.
#[derive(Default)]
pub struct Configuration {
    pub files: Vec<ConfigurationFile>,
}

pub struct ConfigurationFile {
    pub path: PathBuf,
    pub source: String,
    /// The configuration applies to every file under this folder.
    pub base: PathBuf,
    /// The codes of the lint rules that are turned off.
    pub allow: Vec<Setting>,
    exclude: PatternList,
}

impl Configuration {
    /// Reads the `skill-check.json` of each of `scopes`, and of each project that contains the
    /// current folder.
    pub fn read<'s>(
        workspace: &Workspace,
        scopes: impl IntoIterator<Item = &'s Scope>,
    ) -> Result<Self> {
        let place = |scope: &Scope| match scope.kind {
            ScopeKind::Personal => (scope.folder.join(FILE), scope.base.clone()),
            _ => (scope.base.join(".claude").join(FILE), scope.base.clone()),
        };
        let projects = workspace.folder_scopes_from(&workspace.start);
        let mut places = Vec::from_iter(
            projects.iter().filter(|scope| scope.kind == ScopeKind::Project).map(place),
        );
        places.extend(scopes.into_iter().map(place));
        places.sort();
        places.dedup();
        let mut configuration = Self::default();
        // Read the outer files first. An excluded folder may contain an invalid `skill-check.json`,
        // which must be skipped and not reported.
        places.sort_by_key(|(_, base)| base.as_os_str().len());
        for (path, base) in places {
            if !configuration.excludes(&path) {
                configuration.files.extend(ConfigurationFile::read(workspace.tree, path, base)?);
            }
        }
        Ok(configuration)
    }

    pub fn excludes(&self, file: &Path) -> bool {
        self.files.iter().any(|own| {
            !own.exclude.patterns.is_empty() && own.exclude.excluding(file, false).is_some()
        })
    }
}

impl ConfigurationFile {
    fn read(tree: Tree, path: PathBuf, base: PathBuf) -> Result<Option<Self>> {
        let source = match tree.text(&path, limits::PROMPT_BYTES) {
            Ok(file) => file.text,
            Err(Unreadable::Missing) => return Ok(None),
            Err(cause) => return Err(cause.refusal(&path)),
        };
        let invalid = |span, message: &str| {
            Error::failed(Diagnostic::error(message).at(&path, &source, span))
        };
        let root =
            json::parse(&source).map_err(|span| invalid(span, "the file is not valid JSON"))?;
        if let Some(version) = json::property(&root, "version")
            .filter(|version| source[json::span(&version.value)] != *VERSION)
        {
            return Err(invalid(
                json::span(version),
                "the file's format version needs a newer release of `skill`",
            ));
        }
        if let Some(other) =
            root.properties.iter().find(|property| !KEYS.contains(&property.name.as_str()))
        {
            return Err(invalid(
                json::span(other),
                "the only valid keys are `version`, `allow` and `exclude`",
            ));
        }
        let mut exclude = PatternList::new(paths::parent(paths::parent(&path)), false);
        for pattern in json::strings(&root, "exclude") {
            exclude.add_lines(
                pattern.value.trim_start_matches("./").as_bytes(),
                exclude.patterns.len(),
            );
        }
        let codes = json::strings(&root, "allow").into_iter();
        let allow = codes
            .map(|code| Setting { text: code.value.to_string(), span: json::span(code) })
            .collect();
        drop(root);
        Ok(Some(Self { path, source, base, allow, exclude }))
    }
}
