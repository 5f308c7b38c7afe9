use super::prelude::*;
use crate::base::{limits, secrets};
use crate::check::checked_file::SkillFile;
use crate::view::GitIgnored;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// A file in the skill contains what looks like a key, a token or a password, or git would
    /// commit a credentials file such as `.env`. Everyone who gets the skill gets the secret too,
    /// and the model may read it.
    ///
    /// The finding never prints the secret. Placeholders and sample passwords are not reported.
    ///
    /// `skill package` leaves credentials files and other files with a secret out of the zip, and
    /// packs the rest. But if the secret is in SKILL.md, or in a file that SKILL.md refers to,
    /// `skill package` stops and writes no zip. Credentials files and git-ignored files never make
    /// it stop: they are left out of the zip, even if SKILL.md refers to them.
    Secret = "secret", Warning, Safety, is_universal;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    check_text(checked_file.target.path, "SKILL.md", checked_file.text, findings);
}

fn check_files(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for file in checked_file.files() {
        match &file.content {
            Some(content) if secrets::is_credentials_file(&file.name, content.text.as_bytes()) => {
                check_credentials_file(checked_file, file, findings);
            }
            Some(content) => check_text(&file.path, &file.name, &content.text, findings),
            // The file was not read as text: it is large, binary or in an unknown encoding. Read a
            // binary file only if it is small enough to be a key file.
            None => {
                let is_binary = checked_file.tree.is_file(&file.path)
                    && checked_file.tree.looks_binary(&file.path);
                let limit = if is_binary { secrets::KEY_BYTES as u64 } else { limits::FILE_BYTES };
                let (bytes, _) = checked_file.tree.read(&file.path, limit).unwrap_or_default();
                if secrets::is_credentials_file(&file.name, &bytes) {
                    check_credentials_file(checked_file, file, findings);
                } else if !is_binary {
                    check_text(&file.path, &file.name, &String::from_utf8_lossy(&bytes), findings);
                }
            }
        }
    }
}

/// Reports a credentials file such as `.env` only if git would commit it. A git-ignored credentials
/// file is the right place for a secret.
fn check_credentials_file(
    checked_file: &CheckedFile,
    file: &SkillFile,
    findings: &mut Vec<Finding>,
) {
    let workspace = checked_file.context.workspace;
    let is_shared = checked_file.target.scope.kind != ScopeKind::Personal
        || workspace.repository_of(&file.path).exists();
    if is_shared && !GitIgnored::new(workspace).contains(&file.path) {
        let finding =
            Finding::new(Rule::Secret, "git would commit this credentials file").file(&file.path);
        findings.push(
            finding.help("add the file to `.gitignore`; if it was ever pushed, revoke its secrets"),
        );
    }
}

fn check_text(path: &Path, name: &str, source: &str, findings: &mut Vec<Finding>) {
    for secret in secrets::find_in_file(name, source).into_iter().take(MAX_FINDINGS) {
        let finding = Finding::new(Rule::Secret, format!("this looks like {}", secret.description));
        let finding = finding
            .at(path, source, secret.span)
            .note("a skill's files are shared with other people, and sent to the model");
        findings.push(
            finding.help("revoke the secret, and read the new one from an environment variable"),
        );
    }
}
