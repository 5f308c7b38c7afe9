//! Plugins that the client refuses whole.

use super::prelude::*;
use crate::base::limits;

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// Nothing of a plugin loads. Its manifest is not JSON, has no `name`, lists a folder in `agents`, or has a path that does
    /// not start with `./` or leads out of the plugin; or a marketplace's entry with `"strict": false` lists components beside it.
    BrokenPlugin = "broken-plugin", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    for flaw in targets.scopes.iter().flat_map(|scope| &scope.layout.flaws) {
        let finding = Finding::new(
            Rule::BrokenPlugin,
            format!("nothing of this plugin loads: {}", flaw.cause),
        )
        .help("fix that, and run the check again for its skills");
        findings.push(match targets.view.workspace.tree.text(&flaw.file, limits::FILE_BYTES) {
            Ok(file) if flaw.span.end > 0 => finding.at(&flaw.file, &file.text, flaw.span.clone()),
            _ => finding.file(&flaw.file),
        });
    }
}
