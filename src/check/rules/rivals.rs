//! Names that two pages claim.

use super::prelude::*;
use crate::view::{Entry, View};

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// Another scope has the same name, and wins it. This is often so on one person's machine only.
    Hidden = "hidden", Warning, Names;

    /// Error.
    ///
    /// A command and a skill in one scope have one name, so one of them never runs. The skill wins, except in a plugin. Two with
    /// the same text and settings, as `migrate --keep` leaves them, are not reported.
    DuplicateName = "duplicate-name", Error, Names;
}

fn check(targets: &CheckTargets, options: &CheckOptions, findings: &mut Vec<Finding>) {
    let View { workspace, entries, .. } = &targets.view;
    for scope in &targets.scopes {
        let start = if scope.kind == ScopeKind::Project { &scope.base } else { &workspace.start };
        let elsewhere = (*start != workspace.start).then(|| targets.view.names_from(start));
        let names = elsewhere.as_ref().unwrap_or_else(|| targets.view.names());
        for (name, claimants) in
            names.iter().filter(|(name, it)| it.len() > 1 && name.starts_with(&scope.slash_name("")))
        {
            let winner = &entries[claimants[0]];
            let losers = claimants[1..].iter().map(|index| &entries[*index]);
            // An edit is told of the page that it has put out of use.
            let is_cause = options.is_unasked && *winner.scope == *scope && targets.is_checked(winner);
            let is_told = |loser: &Entry| *loser.scope == *scope && (is_cause || targets.is_checked(loser));
            for loser in losers.filter(|it| is_told(it) && !is_copy(it, winner)) {
                let rival = format!("the {} `{}`", winner.describe(), workspace.show(&winner.path));
                let rename = || {
                    workspace
                        .command(scope, &["rename", &loser.name, &targets.view.free_name(scope, &loser.name, "old")])
                };
                let finding = if loser.slash_name() != name {
                    Finding::new(Rule::IneffectiveName, format!("`name:` asks for `/{name}`, but that runs {rival}"))
                        .help("change or remove `name:`")
                } else if loser.scope == winner.scope {
                    Finding::new(Rule::DuplicateName, format!("this {} never runs: `/{name}` runs {rival}", loser.kind))
                        .help("delete or rename one of them")
                } else {
                    Finding::new(Rule::Hidden, format!("`/{name}` runs {rival}, not this"))
                        .help(format!("to have both, run `{}`", rename()))
                };
                findings.push(finding.file(&loser.path));
            }
        }
    }
}

/// `migrate --keep` leaves a command beside a skill with its text, and it does not matter which of them runs, unless
/// `a`, which loses, has a setting that `b` lacks.
fn is_copy(a: &Entry, b: &Entry) -> bool {
    let words = |entry: &Entry| {
        let page = entry.page.as_ref().ok()?;
        let (body, mut splices) = (page.body().trim(), crate::syntax::splice::Splices::default());
        links::links(body).into_iter().for_each(|link| _ = splices.replace(link.span, ""));
        Some(splices.apply(body))
    };
    let has_own_setting = |key: &&str| {
        let [lost, kept] = [a, b].map(|it| it.frontmatter().and_then(|it| it.get(key)));
        lost.is_some() && kept.is_none()
    };
    let loses_settings = ["allowed-tools", "disallowed-tools", "disable-model-invocation", "model", "context", "hooks"]
        .iter()
        .any(has_own_setting);
    a.scope == b.scope && a.kind != b.kind && !loses_settings && words(a).is_some_and(|text| Some(text) == words(b))
}
