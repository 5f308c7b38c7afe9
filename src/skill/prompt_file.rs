//! `PromptFile`: a SKILL.md or a command file, with its frontmatter parsed.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use regex::Regex;

use crate::base::text;
use crate::files::{Node, TextFile};
use crate::syntax::frontmatter::Frontmatter;

#[derive(Debug)]
pub struct PromptFile {
    pub file: TextFile,
    pub frontmatter: Frontmatter,
}

impl PromptFile {
    pub fn new(file: TextFile) -> Self {
        Self { frontmatter: Frontmatter::parse(&file.text), file }
    }

    /// Returns the file as a [`Node`], with the same bytes as on the disk. The node shares this
    /// file's text where possible, to save memory in a plan with many files.
    pub fn node(self: &Arc<Self>) -> Node {
        match self.file.saved_as.has_mark() {
            true => self.file.node(),
            false => Node::File {
                bytes: Bytes::from_owner(SharedText(self.clone())),
                mode: self.file.mode,
            },
        }
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn body(&self) -> &str {
        &self.text()[self.frontmatter.body_start..]
    }
}

struct SharedText(Arc<PromptFile>);

impl AsRef<[u8]> for SharedText {
    fn as_ref(&self) -> &[u8] {
        self.0.text().as_bytes()
    }
}

/// Matches frontmatter with an unfilled template placeholder, such as `name: {{name}}`. For keys
/// other than `name`, the placeholder must be the whole value.
static TEMPLATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let placeholder = r"(\{\{.*\}\}|<%.*%>|\{%.*%\}|__[A-Z_]+__)";
    let in_name = format!(r"name:.*({placeholder}|\$\{{\w+\}}|<[\w -]+>|\{{\w+\}})");
    let whole = format!(r#"(description|allowed-tools|model): *["']?{placeholder}["']? *\r?$"#);
    Regex::new(&format!("(?m-u)^({in_name}|{whole})").replace('.', "(?u:.)"))
        .expect("the pattern is valid")
});

impl PromptFile {
    /// Drops the body to save memory, except for its first line. Claude Code uses that line as the
    /// description if the frontmatter has none.
    pub fn without_body(mut self) -> Self {
        let first_word =
            text::run_end(self.text(), self.frontmatter.body_start, char::is_whitespace);
        self.file.text = self.text()[..text::next_line(self.text(), first_word)].to_owned();
        self
    }

    /// Whether the file is a template for another tool to fill in, as with `name: {{name}}`. Such a
    /// file is not meant to be loaded as a skill.
    pub fn is_template(&self) -> bool {
        let block = &self.text()[..self.frontmatter.body_start];
        // The regex is slow to compile, and few files have anything that looks like a placeholder.
        let may_be_one = |at: usize| match block.as_bytes()[at..] {
            [b'{', b'{' | b'%', ..] | [b'<', b'%', ..] | [b'_', b'_', b'A'..=b'Z' | b'_', ..] => {
                true
            }
            [b'_', ..] => false,
            _ => block[text::line_near(block, at)].starts_with("name:"),
        };
        memchr::memchr3_iter(b'{', b'<', b'_', block.as_bytes()).any(may_be_one)
            && TEMPLATE_KEY.is_match(block)
    }
}
