use super::prelude::*;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// A skill's folder or a command's file has a name that Windows refuses, such as `a:b` or `aux`. It loads elsewhere, but the
    /// repository cannot be checked out there.
    WindowsName = "windows-name", Warning, Names, is_universal;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let is_refused = |part: &&str| {
        part.contains(['<', '>', ':', '"', '|', '?', '*', '\\'])
            || part.ends_with(['.', ' '])
            || name::is_windows_device(part)
    };
    for target in targets.list().iter().filter(|it| it.scope.kind != ScopeKind::Personal) {
        let inside = paths::below(target.path, &target.scope.folder).unwrap_or(Path::new(""));
        if let Some(part) = inside.iter().filter_map(|it| it.to_str()).find(is_refused) {
            let finding = Finding::new(
                Rule::WindowsName,
                format!("Windows cannot check out a repository that holds `{part}`"),
            );
            findings.push(
                finding
                    .file(target.path)
                    .help("rename it; a skill's `name:` can keep a slash name with a colon"),
            );
        }
    }
}
