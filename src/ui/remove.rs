//! The output of `skill remove`.

use super::Shell;
use crate::base::diagnostic::{Diagnostic, count};
use crate::ops::remove::Removal;

/// The maximum number of git-ignored files that the warning lists without `-v`.
const NAMED_FILES: usize = 10;

pub fn git_ignored(shell: &Shell, removal: &Removal) -> Diagnostic {
    let files = &removal.git_ignored;
    let message = format!(
        "removing `/{}` deletes {}, which git cannot restore",
        removal.name,
        count(files.len(), "git-ignored file")
    );
    let shown = if shell.is_verbose() { files.len() } else { files.len().min(NAMED_FILES) };
    let more =
        (shown < files.len()).then(|| format!("{} more; `-v` lists them", files.len() - shown));
    let notes = files[..shown].iter().map(|file| shell.show(file)).chain(more);
    notes.fold(Diagnostic::warning(message), Diagnostic::note)
}
