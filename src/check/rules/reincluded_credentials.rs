use super::prelude::*;
use crate::base::secrets;

define_rules! {
    checks: [Folder(check)];

    /// Warning.
    ///
    /// A `.gitignore` in the skill has an exception for credentials, such as `!/**/.env` or `!*.pem`. It cancels the
    /// repository's own ignore rule, so git commits those files. `skill move`, `share --copy` and `migrate` wrote such lines
    /// in version 0.2.0.
    ReincludedCredentials = "reincluded-credentials", Warning, Safety, is_universal, has_one_cause;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in page.text_files().filter(|(file, _)| file.path.ends_with(".gitignore")) {
        for (start, line) in text::lines(source) {
            let Some(pattern) =
                line.trim_end().strip_prefix('!').filter(|pattern| is_for_credentials(pattern))
            else {
                continue;
            };
            // `skill move` overrules such an exception by repeating the rule below it.
            if source[start..].lines().any(|later| {
                later.trim_end().ends_with(pattern.trim_start_matches(['/', '*']))
                    && !later.starts_with(['!', '#'])
            }) && !pattern.ends_with('*')
            {
                continue;
            }
            let finding = Finding::new(
                Rule::ReincludedCredentials,
                format!("this lets git commit `{pattern}`"),
            );
            let finding = finding.at(&file.path, source, start..start + line.len());
            let finding =
                finding.note("it cancels the repository's own ignore rule for those files");
            findings.push(finding.help(
                "delete this line, and see with `git ls-files` whether such a file was committed",
            ));
        }
    }
}

/// Tries a few names that the pattern matches.
fn is_for_credentials(pattern: &str) -> bool {
    let is_folder = pattern.ends_with('/');
    let pattern = pattern.trim_matches('/');
    // A folder is judged by a data file in it, and a key by its name alone, since there is no content to look at.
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
