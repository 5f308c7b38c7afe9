//! Facts about the Agent Skills standard, and about uploads to claude.ai and the API.

use std::path::Path;

use crate::base::paths;

pub const KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// The maximum length of `description`, in characters.
pub const DESCRIPTION: usize = 1024;
pub const COMPATIBILITY: usize = 500;
/// The maximum number of lines that the standard recommends for a SKILL.md.
pub const ADVISED_LINES: usize = 500;

pub const UPLOAD_BYTES: u64 = 30_000_000;
/// The maximum number of files in an uploaded skill. The limit is taken from users' reports of
/// rejected uploads.
pub const UPLOAD_FILES: usize = 200;

/// Returns the reason why a skill called `name` cannot be uploaded, if there is one.
pub fn upload_name_problem(name: &str) -> Option<String> {
    let word = ["claude", "anthropic"].into_iter().find(|word| name.contains(word));
    let forbidden = word.map(|word| format!("an uploaded skill's name may not contain `{word}`"));
    (!name.is_ascii()).then(|| "an uploaded skill's name must be ASCII".into()).or(forbidden)
}

/// Returns the reason to leave a file out of a skill's package, or `None` to include the file.
/// `path` is relative to the skill's folder.
pub fn why_left_out(path: &str) -> Option<&'static str> {
    let is_clutter = |name: &str| {
        [".git", ".gitignore", ".gitattributes", ".hg", ".svn", ".idea"].contains(&name)
            || [".swp", ".orig", "~"].iter().any(|ending| name.ends_with(ending))
    };
    if paths::is_cache(Path::new(path)) || path.split('/').any(is_clutter) {
        Some("junk")
    } else if path.split('/').any(|name| name == ".claude-plugin") {
        Some("a plugin manifest, which is not allowed in an upload")
    } else {
        (path.split('/').next() == Some("evals")).then_some("evaluations")
    }
}

/// Returns the reason why a skill cannot be uploaded because of its files, if there is one. `files`
/// gives the relative path and the size of every file except the main SKILL.md.
pub fn upload_files_problem<'a>(files: impl Iterator<Item = (&'a str, u64)>) -> Option<String> {
    let (mut number, mut bytes) = (1, 0);
    for (path, size) in files {
        if path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) {
            return Some(format!(
                "an upload may have only one SKILL.md, but `{path}` is a second one"
            ));
        }
        (number, bytes) = (number + 1, bytes + size);
    }
    let too_many = (number > UPLOAD_FILES).then(|| {
        format!("the skill has {number} files, but an upload may have at most {UPLOAD_FILES}")
    });
    too_many.or((bytes >= UPLOAD_BYTES).then(|| {
        format!("the skill has {bytes} bytes, but an upload must be under {UPLOAD_BYTES} bytes")
    }))
}
