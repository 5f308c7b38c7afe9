//! The `# Made from ...` comment in an imported SKILL.md. A later migration uses the comment to
//! recognise the skill's source file, even after the skill is edited.

use std::fmt;
use std::path::Path;

use super::skill_md::one_line;
use crate::base::paths;
use crate::skill::PromptFile;

#[derive(Clone, Debug, PartialEq)]
pub struct MadeFrom {
    /// The source file's path, relative to the project's folder or the home folder.
    pub source: String,
    /// A short hash of the source file's text. Line endings do not affect the hash.
    version: String,
}

const START: &str = "# Made from ";

impl MadeFrom {
    pub fn of(source: &Path, text: &str, base: &Path) -> Self {
        let version = blake3::hash(text.replace('\r', "").as_bytes()).to_hex()[..8].to_owned();
        Self { source: Self::source_of(source, base), version }
    }

    pub fn source_of(path: &Path, base: &Path) -> String {
        one_line(&paths::slashed(&paths::relative(path, base)))
    }

    pub fn found_in(skill_md: &PromptFile) -> Option<Self> {
        let frontmatter = &skill_md.text()[skill_md.frontmatter.block.clone()?];
        let rest = frontmatter.lines().rev().find_map(|line| line.strip_prefix(START))?;
        let (source, version) = rest.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
        Some(Self { source: source.into(), version: version.into() })
    }
}

impl fmt::Display for MadeFrom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{START}{} ({})", self.source, self.version)
    }
}
