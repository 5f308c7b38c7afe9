//! Tells real skills from examples and test fixtures. Problems in examples and fixtures are
//! reported with a lower severity, because those skills are not meant to load from where they are.

use std::path::Path;

use super::{Finding, Rule};
use crate::base::diagnostic::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    #[default]
    InUse,
    /// An example or template. People copy it to other projects, and may change it first.
    Example,
    /// A test fixture, a draft, a file with unfilled template fields, or vendored code. It may be
    /// wrong on purpose.
    SetAside,
    /// A Markdown file without frontmatter that lies beside the skills. Claude Code never loads it.
    Note,
}

const EXAMPLES: &str =
    "example examples sample samples template templates demo demos starter starters boilerplate";
const SET_ASIDE: &str = "test tests testdata test-data test_data fixture fixtures mocks snapshots eval evals draft drafts wip \
                         in-progress archive archived deprecated disabled backup backups vendor third_party third-party";

impl Purpose {
    /// Guesses the purpose of the files below a relative path from its folder names, such as
    /// `examples` or `tests`.
    pub fn of_folders(path: &Path) -> Self {
        let of_name = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy().to_lowercase();
            let is_in =
                |names: &str| names.split(' ').any(|known| known == name.trim_matches(['_', '.']));
            if is_in(SET_ASIDE) || name.ends_with("fixtures") {
                Self::SetAside
            } else if is_in(EXAMPLES) {
                Self::Example
            } else {
                Self::InUse
            }
        };
        path.iter().map(of_name).max().unwrap_or_default()
    }

    /// Lowers the severity of a finding in an example or a fixture, and removes its fix. A `secret`
    /// finding is never lowered, because a secret leaks from any folder.
    pub fn soften(self, finding: &mut Finding) {
        let (severity, note) = match (self, finding.diagnostic.severity) {
            (Self::InUse, _) => return,
            _ if finding.rule == Rule::Secret => return,
            (Self::Note, _) => {
                (Severity::Note, "this is only advice because the file is not loaded as a skill")
            }
            (Self::Example, Severity::Error) => (
                Severity::Warning,
                "this is only a warning because the file seems to be an example; in a real skill, it would be an error",
            ),
            _ => (
                Severity::Note,
                "this is only advice because the file seems to be an example, a draft or a test \
                 fixture",
            ),
        };
        (finding.diagnostic.severity, finding.fix) = (severity, None);
        finding.diagnostic.notes.push(note.into());
    }
}
