//! The lint rule for plugins that Claude Code refuses to load at all.

use super::prelude::*;
use crate::base::limits;

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A plugin's manifest, `plugin.json`, has a fault that makes Claude Code reject the whole
    /// plugin. None of the plugin's skills or commands load.
    ///
    /// The manifest must be valid JSON, and must have a `name` without spaces. The `agents` key
    /// must list files, not folders. Every path in the manifest must start with `./` and stay
    /// inside the plugin.
    ///
    /// The plugin's entry in `marketplace.json` can also conflict with the manifest. If the plugin
    /// has a manifest and the entry has `"strict": false`, the entry must not list components such
    /// as `skills` or `commands`.
    BrokenPlugin = "broken-plugin", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    for flaw in targets.scopes.iter().flat_map(|scope| &scope.layout.flaws) {
        let finding = Finding::new(
            Rule::BrokenPlugin,
            format!("this plugin does not load at all: {}", flaw.cause),
        )
        .help("fix the plugin, then check again: until it loads, some findings may be missing");
        findings.push(match targets.view.workspace.tree.text(&flaw.file, limits::FILE_BYTES) {
            Ok(file) if flaw.span.end > 0 => finding.at(&flaw.file, &file.text, flaw.span.clone()),
            _ => finding.file(&flaw.file),
        });
    }
}
