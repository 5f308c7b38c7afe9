//! The list of skills that the model is shown.

use super::invocation::{Invocation, Listed};
use super::names::Claim;
use super::{Entry, View};
use crate::agents::claude;

/// The characters that the model's listing takes for a client that starts here.
pub fn listed(view: &View) -> usize {
    let (names, settings) = (view.names(), view.workspace.settings_from(&view.workspace.start));
    let characters = |(index, entry): (usize, &Entry)| {
        let claim = Claim::of(entry)?;
        Some(listed_characters(entry, &claim, Invocation::of(entry, &claim, &settings).listing, |name| {
            names.winner(name) == Some(index)
        }))
    };
    view.entries.iter().enumerate().filter_map(characters).sum()
}

/// The length of `- name (alias): description - when to use`, with its line end.
pub fn listed_characters(entry: &Entry, claim: &Claim, listing: Listed, wins: impl Fn(&str) -> bool) -> usize {
    if listing == Listed::Not || !wins(&claim.name) {
        return 0;
    }
    let text = entry.page.as_ref().map(|page| {
        let parts = [page.frontmatter.description(page.text()), page.frontmatter.text("when_to_use")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" - ")
    });
    let alias = claim.aliases.first().filter(|it| wins(it)).map(|it| format!(" ({it})")).unwrap_or_default();
    if listing == Listed::ByName {
        return format!("- {}{alias}\n", claim.name).chars().count();
    }
    format!("- {}{alias}: \n", claim.name).chars().count()
        + text.unwrap_or_default().chars().count().min(claude::LISTED_DESCRIPTION)
}
