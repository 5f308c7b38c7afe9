//! Reads the commands and skills that a plugin declares in `plugin.json`, or in its entry in
//! `marketplace.json`.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use jsonc_parser::ast::{Object, StringLit};

use crate::base::{limits, paths};
use crate::files::Tree;
use crate::syntax::json;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The manifest keys whose values are paths inside the plugin.
const COMPONENTS: [&str; 7] =
    ["commands", "skills", "agents", "hooks", "outputStyles", "mcpServers", "lspServers"];

/// A plugin's `plugin.json`, or its entry in `marketplace.json`. Paths are kept as they are written
/// in the file.
#[derive(Clone, Debug, Default)]
pub(super) struct Declaration {
    pub file: PathBuf,
    pub name: String,
    pub commands: Option<Vec<DeclaredCommand>>,
    /// The (name, description) of each command that has a description in the `commands` object.
    pub descriptions: Vec<(String, String)>,
    pub skills: Option<Vec<String>>,
    /// True for a marketplace entry that has `"strict": false` and lists components. Claude Code
    /// refuses such a plugin if the plugin also has a manifest.
    pub stands_alone: bool,
    pub flaw: Option<PluginFlaw>,
}

#[derive(Clone, Debug)]
pub(super) enum DeclaredCommand {
    Path(String),
    Named { name: String, source: String },
    Inline { name: String, content: String },
}

/// An error that makes Claude Code refuse to load the whole plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginFlaw {
    pub file: PathBuf,
    pub span: Range<usize>,
    pub cause: String,
}

/// The plugin entries of one `marketplace.json`.
#[derive(Default)]
pub(super) struct Marketplace {
    pub by_source: HashMap<PathBuf, Vec<Declaration>>,
    /// The entries whose plugin is downloaded, and is not in a local folder.
    pub remote: Vec<Declaration>,
}

/// The JSON objects that declare a plugin in the manifest or marketplace file at `path`. Each
/// object comes with the plugin's folder, or `None` for a remote plugin.
pub fn declarations<'a, 'b>(
    path: &Path,
    root: &'b Object<'a>,
) -> Vec<(&'b Object<'a>, Option<PathBuf>)> {
    let folder = paths::parent(paths::parent(path));
    if !path.ends_with(MARKETPLACE) {
        return vec![(root, Some(folder.into()))];
    }
    let prefix = json::object(root, "metadata")
        .and_then(|metadata| json::string(metadata, "pluginRoot"))
        .unwrap_or_default();
    let base = |source: &str| {
        paths::normalize(
            &folder.join(if source.starts_with('.') { "" } else { prefix }).join(source),
        )
    };
    let entries = json::property(root, "plugins").and_then(|plugins| plugins.value.as_array());
    let entries =
        entries.into_iter().flat_map(|array| &array.elements).filter_map(|entry| entry.as_object());
    entries.map(|entry| (entry, json::string(entry, "source").map(base))).collect()
}

impl Declaration {
    /// Reads the manifest of the plugin in the folder `base`. `None` if there is no manifest.
    pub fn manifest(tree: Tree, base: &Path) -> Option<Self> {
        let file = Some(paths::join(base, MANIFEST)).filter(|file| tree.is_file(file))?;
        let text = tree.text(&file, limits::FILE_BYTES).map(|file| file.text).unwrap_or_default();
        let parsed = json::parse(&text);
        let mut manifest =
            parsed.as_ref().map(|object| Self::of(&file, object)).unwrap_or_default();
        let flaw =
            |span, cause: &str| Some(PluginFlaw { file: file.clone(), span, cause: cause.into() });
        if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text) {
            let line: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at =
                crate::base::text::floor_boundary(&text, line + error.column().saturating_sub(1));
            manifest.flaw = flaw(at..at, "its manifest is not valid JSON");
        } else if manifest.name.is_empty() || manifest.name.contains(' ') {
            manifest.flaw = flaw(0..0, "its manifest needs a `name` without spaces");
        } else if let Some((span, cause)) =
            parsed.as_ref().ok().and_then(|object| bad_path(base, object))
        {
            manifest.flaw = flaw(span, &cause);
        }
        if manifest.name.is_empty() {
            manifest.name = paths::file_name(base).into();
        }
        Some(Self { file, ..manifest })
    }

    fn of(file: &Path, object: &Object) -> Self {
        let listed = |key| {
            let strings =
                json::strings(object, key).into_iter().map(|string| string.value.to_string());
            json::property(object, key).map(|_| strings.collect::<Vec<_>>())
        };
        let named = |property: &jsonc_parser::ast::ObjectProp| {
            let (name, command) = (property.name.as_str().to_owned(), property.value.as_object()?);
            Some(match json::string(command, "source") {
                Some(source) => DeclaredCommand::Named { name, source: source.into() },
                None => DeclaredCommand::Inline {
                    name,
                    content: json::string(command, "content")?.into(),
                },
            })
        };
        let commands = match json::object(object, "commands") {
            Some(commands) => Some(commands.properties.iter().filter_map(named).collect()),
            None => listed("commands")
                .map(|paths| paths.into_iter().map(DeclaredCommand::Path).collect()),
        };
        let described = |property: &jsonc_parser::ast::ObjectProp| {
            Some((
                property.name.as_str().into(),
                json::string(property.value.as_object()?, "description")?.into(),
            ))
        };
        let descriptions = json::object(object, "commands")
            .into_iter()
            .flat_map(|commands| &commands.properties)
            .filter_map(described)
            .collect();
        let is_strict = json::property(object, "strict")
            .and_then(|strict| strict.value.as_boolean_lit())
            .is_none_or(|literal| literal.value);
        Self {
            file: file.into(),
            name: json::string(object, "name").unwrap_or_default().into(),
            commands,
            descriptions,
            skills: listed("skills"),
            stands_alone: !is_strict
                && COMPONENTS[..5].iter().any(|key| json::property(object, key).is_some()),
            flaw: None,
        }
    }
}

/// Finds the first invalid path in `manifest`, and returns its span and the reason. One invalid
/// path makes Claude Code refuse the whole manifest.
fn bad_path(base: &Path, manifest: &Object) -> Option<(Range<usize>, String)> {
    let judge = |key: &str, path: &StringLit| {
        let cause = match &*path.value {
            typed if key == "mcpServers" && typed.contains("://") => return None,
            typed if !paths::normalize(&base.join(typed)).starts_with(base) => {
                "points outside the plugin"
            }
            typed if !(typed.starts_with("./") || key == "skills" && typed == ".") => {
                "does not start with `./`"
            }
            typed if key == "agents" && !typed.ends_with(".md") => "is not a Markdown file",
            _ => return None,
        };
        Some((json::span(path), format!("a path in `{key}` {cause}")))
    };
    COMPONENTS.into_iter().find_map(|key| {
        let value = &json::property(manifest, key)?.value;
        let is_list = value.as_string_lit().is_some() || value.as_array().is_some();
        if ["skills", "agents"].contains(&key) && !is_list {
            return Some((
                json::span(value),
                format!("`{key}` is neither a path nor a list of paths"),
            ));
        }
        json::strings(manifest, key).into_iter().find_map(|path| judge(key, path))
    })
}

impl Marketplace {
    /// Reads `.claude-plugin/marketplace.json` in `folder`. `None` if the file cannot be read.
    pub fn read(tree: Tree, folder: &Path) -> Option<Arc<Self>> {
        thread_local! {
            /// A cache of the last parsed marketplace (path, text, result), because each of its
            /// plugins reads the same file in turn.
            static LAST: RefCell<(PathBuf, String, Arc<Marketplace>)> = RefCell::default();
        }
        let file = paths::join(folder, MARKETPLACE);
        let text = tree.text(&file, limits::FILE_BYTES).ok()?.text;
        LAST.with_borrow_mut(|last| {
            if (&last.0, &last.1) != (&file, &text) {
                let marketplace = Arc::new(Self::parse(&file, &text));
                *last = (file, text, marketplace);
            }
            Some(last.2.clone())
        })
    }

    fn parse(file: &Path, text: &str) -> Self {
        let (mut marketplace, root) = (Self::default(), json::parse(text));
        for (entry, base) in root.iter().flat_map(|root| declarations(file, root)) {
            let entries = match base {
                Some(base) => marketplace.by_source.entry(base).or_default(),
                None => &mut marketplace.remote,
            };
            entries
                .extend(Some(Declaration::of(file, entry)).filter(|entry| !entry.name.is_empty()));
        }
        marketplace
    }

    /// The entry called `name`, with the plugin's folder, or `None` as the folder of a remote
    /// plugin.
    pub fn entry(&self, name: &str) -> Option<(&Declaration, Option<&Path>)> {
        let local = self
            .by_source
            .iter()
            .flat_map(|(base, all)| all.iter().map(move |entry| (entry, Some(&**base))));
        local
            .chain(self.remote.iter().map(|entry| (entry, None)))
            .find(|(entry, _)| entry.name == name)
    }
}
