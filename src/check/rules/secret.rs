use super::prelude::*;
use crate::base::{limits, secrets};
use crate::check::page::SkillFile;
use crate::view::GitIgnored;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// A file of the skill contains what looks like a key, a token or a password, or git would commit a credentials file such
    /// as `.env`. No finding ever shows the secret. Placeholders and the sample passwords of examples do not count.
    ///
    /// `skill package` leaves such a file out, and refuses the skill if the secret is in SKILL.md or in a file that SKILL.md
    /// refers to.
    Secret = "secret", Warning, Safety, is_universal;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    check_text(page.target.path, "SKILL.md", page.text, findings);
}

fn check_files(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for file in page.files() {
        match &file.content {
            Some(content) if secrets::is_credentials_file(&file.name, content.text.as_bytes()) => {
                check_credentials_file(page, file, findings);
            }
            Some(content) => check_text(&file.path, &file.name, &content.text, findings),
            // It is large, in an unknown encoding, or binary. Only a small binary file can be a key.
            None => {
                let is_binary = page.tree.is_file(&file.path) && page.tree.looks_binary(&file.path);
                let limit = if is_binary { secrets::KEY_BYTES as u64 } else { limits::FILE_BYTES };
                let (bytes, _) = page.tree.read(&file.path, limit).unwrap_or_default();
                if secrets::is_credentials_file(&file.name, &bytes) {
                    check_credentials_file(page, file, findings);
                } else if !is_binary {
                    check_text(&file.path, &file.name, &String::from_utf8_lossy(&bytes), findings);
                }
            }
        }
    }
}

/// A credentials file is the right place for a secret, as long as nothing shares it.
fn check_credentials_file(page: &CheckedFile, file: &SkillFile, findings: &mut Vec<Finding>) {
    let workspace = page.context.workspace;
    let is_shared = page.target.scope.kind != ScopeKind::Personal
        || workspace.repository_of(&file.path).exists();
    if is_shared && !GitIgnored::new(workspace).contains(&file.path) {
        let finding =
            Finding::new(Rule::Secret, "git would commit this credentials file").file(&file.path);
        findings.push(
            finding.help("have git ignore it; if it was ever pushed, revoke what it contains"),
        );
    }
}

fn check_text(path: &Path, name: &str, source: &str, findings: &mut Vec<Finding>) {
    for secret in secrets::find_in_file(name, source).into_iter().take(MAX_FINDINGS) {
        let finding = Finding::new(Rule::Secret, format!("this looks like {}", secret.description));
        let finding =
            finding.at(path, source, secret.span).note("a skill is shared, and sent to the model");
        findings.push(finding.help("revoke it, and read it from the environment"));
    }
}
