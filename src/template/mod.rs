//! Skill templates: the starters that are built in, and the folders that teams keep in the same format.
//!
//! A template may come from anyone, so it is data: it runs nothing, and names no path outside its own folder.

mod answers;
pub mod builtin;
mod catalog;
mod files;
mod manifest;
mod page;
pub mod portable;
mod render;
mod tags;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use answers::{Answer, Answers};
pub use catalog::{Found, Origin, all, find};
pub use manifest::{Kind, Manifest, Question};

use self::files::Files;
use self::render::Stencil;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, platform, text};
use crate::files::{Node, TextFile};
use crate::ops::new::{NewSkill, Options};
use crate::plan::Plan;
use crate::skill::level::Level;
use crate::syntax::frontmatter::Frontmatter;
use crate::view::{Scope, Workspace};

const MANIFEST: &str = "template.json";
const PAGE: &str = "SKILL.md";
/// Ends the name of a file that is filled in. Any other file is copied.
const SUFFIX: &str = ".hbs";

/// A template in which no mistake was found.
pub struct Template {
    pub manifest: Manifest,
    page: Stencil,
    /// The other files, each under the path that it has in a skill.
    others: Vec<(String, Content)>,
}

enum Content {
    Copied(Vec<u8>),
    Filled(Stencil),
}

impl Template {
    /// `folder` is only shown: `files` has all that is read.
    fn parse(folder: &Path, mut files: Files) -> Result<Self> {
        let mut take = |name: &str| {
            let bytes = files.remove(name);
            let bytes = bytes.ok_or_else(|| mistake(format!("a template needs a file `{name}`"), folder))?;
            decode(&folder.join(name), &bytes)
        };
        let (manifest_text, page_name) = (take(MANIFEST)?, format!("{PAGE}{SUFFIX}"));
        let manifest_path = folder.join(MANIFEST);
        let manifest = Manifest::parse(&manifest_path, &manifest_text)?;
        let page = Stencil::parse(folder, &page_name, take(&page_name)?, &manifest.questions)?;

        let (mut others, mut taken) = (vec![], BTreeSet::new());
        for (name, bytes) in files {
            let (path, target) = (folder.join(&name), name.strip_suffix(SUFFIX).unwrap_or(&name));
            if let Some(reason) = files::objection(target) {
                return Err(mistake(reason, &path));
            }
            if !taken.insert(text::folded(target)) {
                return Err(mistake(format!("another file of the template also becomes `{target}`"), &path));
            }
            let content = match name.ends_with(SUFFIX) {
                true => Content::Filled(Stencil::parse(folder, &name, decode(&path, &bytes)?, &manifest.questions)?),
                // A carriage return in the first line would become part of the interpreter's name.
                false if manifest.is_executable(target) => {
                    Content::Copied(decode(&path, &bytes).map_or(bytes, String::into_bytes))
                }
                false => Content::Copied(bytes),
            };
            others.push((target.to_owned(), content));
        }
        if let Some(missing) = manifest.executable.iter().find(|it| !others.iter().any(|(name, _)| name == *it)) {
            let error = Diagnostic::error(format!("the template makes no file `{missing}`"))
                .at(manifest_path, &manifest_text, manifest::span_of(&manifest_text, missing))
                .help("give its path within the new skill, without `.hbs`");
            return Err(Error::refused(error));
        }
        Ok(Self { manifest, page, others })
    }

    pub fn level(&self) -> Level {
        level_of(self.others.iter().map(|(name, _)| name.as_str()))
    }

    /// `name` has passed [`Naming::check`](crate::ops::new::Naming::check), and `answers` has every answer.
    pub fn plan(
        &self,
        workspace: &Workspace,
        scope: &Scope,
        name: &str,
        options: &Options,
        answers: &Answers,
    ) -> Result<NewSkill> {
        let mut data = serde_json::json!(answers);
        data["name"] = name.into();
        // What must be escaped in the body depends on the arguments that the frontmatter declares.
        let arguments = Frontmatter::parse(&self.page.render(&data, &[])?).arguments();
        let page = page::finish(&self.page, self.page.render(&data, &arguments)?, name, options)?;

        let folder = scope.skills().join(name);
        let mut plan = Plan::new(workspace.root(scope), format!("new {name}"));
        plan.create(&folder.join(PAGE), Node::text(&page))?;
        let (mut written, mut size) = (vec![PAGE], page.len());
        for (target, content) in &self.others {
            let bytes = match content {
                Content::Copied(bytes) => bytes.clone(),
                Content::Filled(stencil) => match stencil.render(&data, &[])? {
                    text if text.trim().is_empty() => continue,
                    text => text.into_bytes(),
                },
            };
            size += bytes.len();
            if size as u64 > limits::TEMPLATE_BYTES {
                return Err(mistake(format!("the skill would be over {} bytes", limits::TEMPLATE_BYTES), &folder));
            }
            let mode = platform::default_mode(self.manifest.is_executable(target));
            plan.create(&folder.join(target), Node::File { bytes, mode })?;
            written.push(target);
        }
        let files: Vec<PathBuf> = written.iter().map(|target| folder.join(target)).collect();
        Ok(NewSkill { plan, page, files, level: level_of(written[1..].iter().copied()) })
    }
}

/// The level of a skill that has these files beside its page.
fn level_of<'a>(paths: impl Iterator<Item = &'a str>) -> Level {
    let level = |path: &str| match path.split_once('/') {
        Some(("scripts", _)) => Level::Three,
        Some(("references" | "reference" | "examples", _)) => Level::Two,
        _ => Level::One,
    };
    paths.map(level).max().unwrap_or(Level::One)
}

/// The text of a file, however it was saved, with LF line endings.
fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    Ok(TextFile::decode(bytes, 0).map_err(|cause| cause.refusal(path))?.text.replace("\r\n", "\n"))
}

fn mistake(message: impl Into<String>, path: &Path) -> Error {
    Error::refused(Diagnostic::error(message).file(path))
}
