//! Names that run something else, or nothing.

use crate::agents::claude;
use crate::check::page::Inspection;
use crate::check::subjects::Subjects;
use crate::check::{Finding, Rule};
use crate::skill::name;
use crate::syntax::links;
use crate::view::names::Claim;
use crate::view::{Entry, Kind, ScopeKind, Workspace};

pub fn check(workspace: &Workspace, page: &Inspection, findings: &mut Vec<Finding>) {
    let (subject, declared) = (page.subject, page.frontmatter.text("name"));
    let claim = Claim::new(subject.scope, subject.kind, subject.name, declared.as_deref());
    let hidden = claim.names().filter_map(|name| Some((name, claude::builtin(name)?)));
    for (name, builtin) in hidden.filter(|_| !subject.is_loose && subject.scope.is_for_claude) {
        let rename = workspace.command(subject.scope, &["rename", name, &name::suggestion(name, "custom", |_| false)]);
        let finding = page.finding(Rule::HidesBuiltin, format!("`/{name}` hides {builtin}"));
        findings.push(finding.help(format!("to have both, run `{rename}`")));
    }
    let Some(declared) = declared.filter(|it| it != subject.name && subject.scope.slash_name(it) != claim.name) else {
        return;
    };
    let why = match subject.kind {
        _ if !claim.aliases.is_empty() => return,
        // A title such as "Fix Issue" for `fix-issue`, or `commit` for `git:commit`, promises no other name.
        _ if name::standardized(subject.name).ends_with(&name::standardized(&declared)) => return,
        Kind::Command if subject.scope.kind != ScopeKind::Plugin => "in a command `name:` is ignored",
        _ if claude::builtin(&declared).is_some() => "a built-in has that name",
        _ => "a slash name cannot have spaces, `<`, `>` or invisible characters",
    };
    let message = format!("`/{declared}` will not work; this is `/{}`", claim.name);
    findings.push(page.at_value(Rule::IneffectiveName, "name", message).note(why));
}

pub fn check_rivals(workspace: &Workspace, found: &Subjects, findings: &mut Vec<Finding>) {
    let entries = &found.view.entries;
    for scope in found.scopes() {
        let start = if scope.kind == ScopeKind::Project { &scope.base } else { &workspace.start };
        let names = found.view.names_from(start);
        for (name, claimants) in
            names.iter().filter(|(name, it)| it.len() > 1 && name.starts_with(&scope.slash_name("")))
        {
            let winner = &entries[claimants[0]];
            let losers = claimants[1..].iter().map(|index| &entries[*index]);
            for loser in losers.filter(|it| *it.scope == *scope && found.is_checked(it) && !is_copy(it, winner)) {
                let rival = format!("the {} `{}`", winner.describe(), workspace.show(&winner.path));
                let rename = workspace.command(
                    scope,
                    &["rename", &loser.name, &name::suggestion(&loser.name, "old", |it| names.winner(it).is_some())],
                );
                let finding = if loser.slash_name() != name {
                    Finding::new(Rule::IneffectiveName, format!("`name:` asks for `/{name}`, but that runs {rival}"))
                        .help("change or remove `name:`")
                } else if loser.scope == winner.scope {
                    Finding::new(Rule::DuplicateName, format!("this {} never runs: `/{name}` runs {rival}", loser.kind))
                        .help("delete or rename one of them")
                } else {
                    Finding::new(Rule::Hidden, format!("`/{name}` runs {rival}, not this"))
                        .help(format!("to have both, run `{rename}`"))
                };
                findings.push(finding.file(&loser.path));
            }
        }
    }
}

/// `migrate --keep` leaves a command beside a skill with its text, and it does not matter which of them runs.
fn is_copy(a: &Entry, b: &Entry) -> bool {
    let words = |entry: &Entry| {
        let page = entry.page.as_ref().ok()?;
        let (body, mut splices) =
            (page.text()[page.frontmatter.body_start..].trim(), crate::syntax::splice::Splices::default());
        links::links(body).into_iter().for_each(|link| _ = splices.replace(link.span, ""));
        Some(splices.apply(body))
    };
    a.scope == b.scope && a.kind != b.kind && words(a).is_some_and(|text| Some(text) == words(b))
}
