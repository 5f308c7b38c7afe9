use super::prelude::*;
use crate::base::secrets;

define_rules! {
    checks: [Folder(check)];

    /// Warning.
    ///
    /// A `.gitignore` in the skill re-includes credentials files, with a line such as `!/**/.env`
    /// or `!*.pem`. That line overrides the repository's own ignore rules, so git can commit the
    /// credentials. In version 0.2.0 of this tool, `skill move`, `skill share --copy` and
    /// `skill migrate` wrote such lines.
    ReincludedCredentials = "reincluded-credentials", Warning, Safety, is_universal, has_one_cause;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in
        checked_file.text_files().filter(|(file, _)| file.path.ends_with(".gitignore"))
    {
        for (start, line) in text::lines(source) {
            let Some(pattern) =
                line.trim_end().strip_prefix('!').filter(|pattern| is_for_credentials(pattern))
            else {
                continue;
            };
            // Skip a `!` line if a later line ignores the same files again. `skill move` adds such
            // lines to cancel a `!` line.
            if source[start..].lines().any(|later| {
                later.trim_end().ends_with(pattern.trim_start_matches(['/', '*']))
                    && !later.starts_with(['!', '#'])
            }) && !pattern.ends_with('*')
            {
                continue;
            }
            let finding = Finding::new(
                Rule::ReincludedCredentials,
                format!("this line lets git commit `{pattern}`"),
            );
            let finding = finding.at(&file.path, source, start..start + line.len());
            let finding =
                finding.note("the line overrides the repository's own ignore rule for those files");
            findings.push(finding.help(
                "delete this line, and check with `git ls-files` whether such a file was committed",
            ));
        }
    }
}

/// Whether a `.gitignore` pattern matches credentials files. This is tested on a few sample names
/// that the pattern would match.
fn is_for_credentials(pattern: &str) -> bool {
    let is_folder = pattern.ends_with('/');
    let pattern = pattern.trim_matches('/');
    // A pattern has no file content to inspect, so judge by name alone. The path counts if it is a
    // credentials file's name, if it is a folder in which `login.json` would be a credentials file,
    // or if it ends in `.pem` or `.key`.
    let is_credentials = |path: String| {
        secrets::has_credentials_name(&path) && !(is_folder && path.ends_with(".env"))
            || secrets::has_credentials_name(&format!("{path}/login.json"))
            || [".pem", ".key"].iter().any(|ending| path.ends_with(ending))
    };
    let last_name = pattern.rsplit('/').next().unwrap_or_default();
    let is_catch_all = !is_folder && !pattern.trim_start_matches("**/").contains('/');
    ["", "local"].iter().any(|filler| is_credentials(pattern.replace('*', filler)))
        || is_catch_all && [".env", "id_rsa"].iter().any(|name| shell::matches(last_name, name))
}
