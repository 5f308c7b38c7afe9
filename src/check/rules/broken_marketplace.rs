use std::collections::BTreeSet;

use super::prelude::*;
use crate::base::{limits, paths};
use crate::files::Tree;
use crate::syntax::json;
use crate::view::manifest::{self, MARKETPLACE};

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A `marketplace.json` is not valid JSON, or the `source` of one of its plugins is a folder
    /// that does not exist. With invalid JSON, users cannot add the marketplace. With a missing
    /// folder, they cannot install that plugin.
    BrokenMarketplace = "broken-marketplace", Error, Loading;
}

fn check(targets: &CheckTargets, options: &CheckOptions, findings: &mut Vec<Finding>) {
    let workspace = targets.view.workspace;
    let bases = targets
        .scopes
        .iter()
        .filter(|scope| scope.kind != ScopeKind::Personal)
        .map(|scope| paths::join(&scope.base, MARKETPLACE));
    let listing =
        targets.scopes.iter().filter_map(|scope| Some(scope.layout.entry.as_ref()?.0.clone()));
    let here = (!options.global).then(|| paths::join(&workspace.start, MARKETPLACE));
    let files: BTreeSet<_> = bases.chain(listing).chain(here).collect();
    for file in files.iter().filter(|file| targets.is_wanted(file, false)) {
        if let Ok(content) = workspace.tree.text(file, limits::FILE_BYTES) {
            check_file(workspace.tree, file, &content.text, findings);
        }
    }
}

fn check_file(tree: Tree, file: &Path, source: &str, findings: &mut Vec<Finding>) {
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(source).is_ok();
    let Some(root) = json::parse(source).ok().filter(|_| is_json) else {
        let finding = Finding::new(
            Rule::BrokenMarketplace,
            "this marketplace cannot be added: the file is not a valid JSON object",
        );
        return findings.push(
            finding
                .file(file)
                .help("look for comments and trailing commas, which JSON does not allow"),
        );
    };
    let absent = manifest::declarations(file, &root)
        .into_iter()
        .filter(|(_, base)| base.as_ref().is_some_and(|folder| !tree.exists(folder)));
    for typed in absent.flat_map(|(entry, _)| json::strings(entry, "source")).take(MAX_FINDINGS) {
        let message =
            format!("this plugin cannot be installed: there is no folder `{}`", typed.value);
        findings.push(
            Finding::new(Rule::BrokenMarketplace, message)
                .at(file, source, json::span(typed))
                .help("fix the path, or remove the entry"),
        );
    }
}
