//! Facts about the Agent Skills standard, and about uploads to claude.ai and the API.

pub const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// In characters.
pub const DESCRIPTION: usize = 1024;
pub const COMPATIBILITY: usize = 500;

pub const UPLOAD_BYTES: u64 = 30_000_000;

/// Whether a file, given by its path in the skill, is junk or may hold secrets.
pub fn is_left_out_of_package(path: &str) -> bool {
    const NAMES: [&str; 15] = [
        ".git",
        ".gitignore",
        ".hg",
        ".svn",
        "node_modules",
        "__pycache__",
        ".venv",
        "venv",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".ds_store",
        "thumbs.db",
        ".idea",
        ".envrc",
    ];
    path.to_ascii_lowercase().split('/').any(|name| {
        let is_environment =
            name.strip_prefix(".env.").is_some_and(|it| !["example", "sample", "template"].contains(&it))
                || name.ends_with(".env");
        NAMES.contains(&name)
            || is_environment
            || name.starts_with("._")
            || [".pyc", ".swp", ".orig", "~"].iter().any(|it| name.ends_with(it))
    })
}
