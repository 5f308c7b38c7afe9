//! A command or a SKILL.md, read and parsed.

use crate::files::TextFile;
use crate::syntax::frontmatter::Frontmatter;

#[derive(Debug)]
pub struct Page {
    pub file: TextFile,
    pub frontmatter: Frontmatter,
}

impl Page {
    pub fn new(file: TextFile) -> Self {
        Self { frontmatter: Frontmatter::parse(&file.text), file }
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn body(&self) -> &str {
        &self.text()[self.frontmatter.body_start..]
    }
}
