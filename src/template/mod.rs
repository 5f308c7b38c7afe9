//! Skill templates: the built-in starters, and the templates that users write in the same format.
//!
//! Templates are untrusted, because anyone may have written them. A template therefore cannot run
//! code, or refer to a path outside its own folder.

mod answers;
pub mod builtin;
mod catalog;
mod files;
mod manifest;
pub mod portable;
mod render;
mod skill_md;
mod tags;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use answers::{Answer, Answers};
pub use catalog::{FOLDER, ListedTemplate, MINIMAL, TemplateSource, find, is_minimal, open_all};
pub use manifest::{Question, QuestionKind, TemplateManifest};

use self::files::TemplateContents;
use self::render::TemplateFile;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, platform, text};
use crate::files::{Node, TextFile};
use crate::skill::level::Level;
use crate::syntax::frontmatter::Frontmatter;

const MANIFEST: &str = "template.json";
const SKILL_MD: &str = "SKILL.md";
/// The suffix of template files whose `{{…}}` tags are filled in. Other files are copied as they
/// are.
const SUFFIX: &str = ".hbs";

/// A template that has been parsed and validated.
pub struct Template {
    pub manifest: TemplateManifest,
    skill_md: TemplateFile,
    /// The files other than SKILL.md, each with its path relative to the new skill's folder.
    others: Vec<(String, Content)>,
}

enum Content {
    Copied(Vec<u8>),
    Filled(TemplateFile),
}

impl Template {
    /// Parses and validates a template from its `files`. `folder` is used only in error messages.
    fn parse(folder: &Path, mut files: TemplateContents) -> Result<Self> {
        let mut take = |name: &str| {
            let bytes = files.remove(name);
            let bytes = bytes
                .ok_or_else(|| mistake(format!("a template needs a file `{name}`"), folder))?;
            decode(&folder.join(name), &bytes)
        };
        let (manifest_text, skill_md_name) = (take(MANIFEST)?, format!("{SKILL_MD}{SUFFIX}"));
        let manifest_path = folder.join(MANIFEST);
        let manifest = TemplateManifest::parse(&manifest_path, &manifest_text)?;
        let skill_md = TemplateFile::parse(
            folder,
            &skill_md_name,
            take(&skill_md_name)?,
            &manifest.questions,
        )?;

        let (mut others, mut taken) = (vec![], BTreeSet::new());
        for (name, bytes) in files {
            let (path, target) = (folder.join(&name), name.strip_suffix(SUFFIX).unwrap_or(&name));
            if let Some(reason) = files::objection(target) {
                return Err(mistake(reason, &path));
            }
            if !taken.insert(text::folded(target)) {
                return Err(mistake(
                    format!("two files of the template would both create `{target}`"),
                    &path,
                ));
            }
            let content = match name.ends_with(SUFFIX) {
                true => Content::Filled(TemplateFile::parse(
                    folder,
                    &name,
                    decode(&path, &bytes)?,
                    &manifest.questions,
                )?),
                // Convert a script's CRLF line endings to LF. Otherwise the CR in the `#!` line
                // would become part of the interpreter's name.
                false if manifest.is_executable(target) => {
                    Content::Copied(decode(&path, &bytes).map_or(bytes, String::into_bytes))
                }
                false => Content::Copied(bytes),
            };
            others.push((target.to_owned(), content));
        }
        if let Some(missing) = manifest
            .executable
            .iter()
            .find(|wanted| !others.iter().any(|(name, _)| name == *wanted))
        {
            let error = Diagnostic::error(format!(
                "`executable` lists `{missing}`, but the template creates no such file"
            ))
            .at(manifest_path, &manifest_text, manifest::span_of(&manifest_text, missing))
            .help(
                "in `executable`, write the file's path relative to the new skill's folder, \
                 without `.hbs`",
            );
            return Err(Error::refused(error));
        }
        Ok(Self { manifest, skill_md, others })
    }

    pub fn level(&self) -> Level {
        Level::of_files(self.others.iter().map(|(name, _)| name.as_str()))
    }

    /// Renders the template for a new skill in `folder`. Returns the text of the SKILL.md, and the
    /// other files. `keys` are (key, value) pairs to set in the frontmatter.
    pub fn fill(
        &self,
        folder: &Path,
        keys: &[(&str, &str)],
        answers: &Answers,
    ) -> Result<(String, Vec<(PathBuf, Node)>)> {
        let mut data = serde_json::json!(answers);
        data["name"] = crate::base::paths::file_name(folder).into();
        // Render SKILL.md twice. If its frontmatter declares an argument `file`, Claude Code would
        // expand any `$file` in the user's answers. The first pass finds the declared names, and
        // the second pass escapes them in the answers.
        let arguments = Frontmatter::parse(&self.skill_md.render(&data, &[])?).arguments();
        let skill_md =
            skill_md::finish(&self.skill_md, self.skill_md.render(&data, &arguments)?, keys)?;

        let (mut files, mut size) = (vec![], skill_md.len());
        for (target, content) in &self.others {
            let bytes = match content {
                Content::Copied(bytes) => bytes.clone(),
                Content::Filled(file) => match file.render(&data, &[])? {
                    text if text.trim().is_empty() => continue,
                    text => text.into_bytes(),
                },
            };
            size += bytes.len();
            if size as u64 > limits::TEMPLATE_BYTES {
                return Err(mistake(
                    format!(
                        "the skill made from this template would be over the limit of {} bytes",
                        limits::TEMPLATE_BYTES
                    ),
                    folder,
                ));
            }
            let mode = platform::default_mode(self.manifest.is_executable(target));
            files.push((paths::join(folder, target), Node::File { bytes: bytes.into(), mode }));
        }
        Ok((skill_md, files))
    }
}

/// Decodes a template file from UTF-8 or UTF-16, and converts its line endings to LF.
fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    Ok(TextFile::decode(bytes, 0).map_err(|cause| cause.refusal(path))?.text.replace("\r\n", "\n"))
}

fn mistake(message: impl Into<String>, path: &Path) -> Error {
    Error::refused(Diagnostic::error(message).file(path))
}
