use super::prelude::*;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// A skill's folder or a command's file has a name that Windows does not allow, such as `a:b`
    /// or `aux`. The skill works on other systems, but git cannot check out the repository on
    /// Windows.
    WindowsName = "windows-name", Warning, Names, is_universal;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let is_refused = |part: &&str| {
        part.contains(['<', '>', ':', '"', '|', '?', '*', '\\'])
            || part.ends_with(['.', ' '])
            || name::is_windows_device(part)
    };
    for target in targets.list().iter().filter(|target| target.scope.kind != ScopeKind::Personal) {
        let inside = paths::below(target.path, &target.scope.folder).unwrap_or(Path::new(""));
        if let Some(part) = inside.iter().filter_map(|part| part.to_str()).find(is_refused) {
            let finding = Finding::new(
                Rule::WindowsName,
                format!("Windows cannot check out a repository that contains `{part}`"),
            );
            findings.push(finding.file(target.path).help(
                "rename the file or folder; to keep a colon in a skill's name, put the name in its `name:` key",
            ));
        }
    }
}
