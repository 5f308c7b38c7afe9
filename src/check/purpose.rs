//! What a page is for. Only one that is meant to load where it lies can have an error.

use std::path::Path;

use super::{Finding, Rule};
use crate::base::diagnostic::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    #[default]
    InUse,
    /// It is copied to other projects, and may be changed on the way.
    Example,
    /// A fixture, a draft, a form or someone else's copy. It may be wrong on purpose.
    SetAside,
}

const EXAMPLES: &str =
    "example examples sample samples template templates demo demos starter starters boilerplate";
const SET_ASIDE: &str = "test tests testdata test-data test_data fixture fixtures mocks snapshots evals draft drafts wip \
                         in-progress archive archived deprecated disabled backup backups vendor third_party third-party";

impl Purpose {
    /// What the folders of a relative path say of all that lies in them.
    pub fn of_folders(path: &Path) -> Self {
        let of_name = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy().to_lowercase();
            let is_in =
                |names: &str| names.split(' ').any(|it| it == name.trim_matches(['_', '.']));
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

    /// Lowers a finding to what it can be here, and takes its fix away. A secret is one wherever it lies.
    pub fn soften(self, finding: &mut Finding) {
        let (severity, note) = match (self, finding.diagnostic.severity) {
            (Self::InUse, _) => return,
            _ if finding.rule == Rule::Secret => return,
            (Self::Example, Severity::Error) => {
                (Severity::Warning, "this is an error where the page is put to use")
            }
            _ => (Severity::Note, "this page does not seem meant to load here"),
        };
        (finding.diagnostic.severity, finding.fix) = (severity, None);
        finding.diagnostic.notes.push(note.into());
    }
}
