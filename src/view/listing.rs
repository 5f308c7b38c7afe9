//! The list of skills that the model is shown.

use super::names::Claim;
use super::{Entry, View};
use crate::agents::claude;

/// The characters that the model's listing takes for a client that starts here.
pub fn listed(view: &View) -> usize {
    let names = view.names();
    let characters = |(index, entry): (usize, &Entry)| {
        Some(listed_characters(entry, &Claim::of(entry)?, |name| names.winner(name) == Some(index)))
    };
    view.entries.iter().enumerate().filter_map(characters).sum()
}

/// The length of `- name (alias): description - when to use`, with its line end.
pub fn listed_characters(entry: &Entry, claim: &Claim, wins: impl Fn(&str) -> bool) -> usize {
    let is_offered = entry.frontmatter().is_none_or(|it| it.model_can_invoke()) && !entry.is_undescribed_in_plugin();
    if !is_offered || entry.is_dormant() || !wins(&claim.name) {
        return 0;
    }
    let text = entry.page.as_ref().map(|page| {
        let parts = [page.frontmatter.description(page.text()), page.frontmatter.text("when_to_use")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" - ")
    });
    let alias = claim.aliases.first().filter(|it| wins(it)).map(|it| format!(" ({it})")).unwrap_or_default();
    format!("- {}{alias}: \n", claim.name).chars().count()
        + text.unwrap_or_default().chars().count().min(claude::LISTED_DESCRIPTION)
}
