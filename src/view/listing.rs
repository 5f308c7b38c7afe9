//! The skill listing that Claude Code shows the model, and which descriptions fit in its size
//! budget.

use std::path::PathBuf;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthStr;

use super::invocation::{Invocation, Listed};
use super::model::{BUDGET_VARIABLE, Model, SHARE_KEY, SettingReader};
use super::names::Names;
use super::settings::Settings;
use super::{Entry, Kind, ScopeKind, View};
use crate::agents::claude::{self, ModelFacts};
use crate::base::diagnostic::{Diagnostic, a_few, count};

/// Characters that look like `<`. In a plugin's description, Claude Code escapes them like `<`.
const LIKE_LESS_THAN: &str = "˂ᐸ‹≪≮≺\u{2329}❬❮❰⟨⟪⦑⦓⧼\u{3008}︽︿﹤＜";

/// The skill listing. Sizes are in terminal columns, as Claude Code counts them, so a Chinese
/// character counts as two.
pub struct Listing {
    /// Each entry's line, keyed by the entry's index in `View::entries`.
    lines: HashMap<usize, ListingLine>,
    /// The indexes of the entries whose descriptions do not fit in the budget, in listing order.
    pub dropped: Vec<usize>,
    /// The size that the listing would have if no description were dropped.
    pub needed: usize,
    /// How much of `needed` is taken by Claude Code's built-in skills.
    pub own: usize,
    pub budget: Budget,
}

pub struct ListingLine {
    /// The start of the line, before the description: `- name` or `- name (alias)`.
    head: String,
    description: Option<String>,
    pub is_dropped: bool,
    /// The smallest budget that fits this description and all earlier descriptions. Set only when
    /// the listing is over its budget.
    fits_in: usize,
}

pub struct Budget {
    pub characters: usize,
    /// The name of the model that the budget is for. `None` for Claude Code's default model.
    pub model: Option<String>,
    /// Each setting that affected the budget, with the file that sets it. The file is `None` for an
    /// environment variable.
    pub settings: Vec<(&'static str, Option<PathBuf>)>,
    description: usize,
    facts: ModelFacts,
    has_bundled_skills: bool,
}

impl Budget {
    /// Computes the budget from `settings`. If the user passed a `model`, it overrides the model in
    /// the settings.
    fn new(settings: &[Settings], model: Option<&str>) -> Self {
        let mut reader = SettingReader::new(settings);
        let Model { name: model, facts } = reader.model(model);
        let positive = |text: String| text.parse::<usize>().ok().filter(|number| *number > 0);
        let characters = reader.text(BUDGET_VARIABLE).and_then(positive).unwrap_or_else(|| {
            let share = reader
                .text(SHARE_KEY)
                .and_then(|share| share.parse().ok())
                .unwrap_or(claude::LISTING_SHARE);
            ((facts.window_characters as f64 * share) as usize).max(1)
        });
        let description = reader
            .text("skillListingMaxDescChars")
            .and_then(positive)
            .unwrap_or(claude::LISTED_DESCRIPTION);
        let has_bundled_skills = !reader.is_on("disableBundledSkills")
            && !reader.is_on("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS");
        Self { characters, model, settings: reader.used, description, facts, has_bundled_skills }
    }

    /// Whether [`BUDGET_VARIABLE`] sets the budget directly, in which case [`SHARE_KEY`] has no
    /// effect.
    pub fn is_fixed(&self) -> bool {
        self.settings.iter().any(|(key, _)| *key == BUDGET_VARIABLE)
    }

    /// The value of [`SHARE_KEY`] that gives a budget of at least `characters`. One character is
    /// added, because Claude Code rounds the budget down.
    fn share_for(&self, characters: usize) -> f64 {
        ((characters + 1) * 1000).div_ceil(self.facts.window_characters) as f64 / 1000.0
    }
}

impl ListingLine {
    pub fn is_described(&self) -> bool {
        self.description.is_some() && !self.is_dropped
    }

    /// The whole line as the model sees it: the name, then the description unless that was dropped.
    pub fn text(&self) -> String {
        self.description
            .iter()
            .filter(|_| !self.is_dropped)
            .fold(self.head.clone(), |head, description| head + ": " + description)
    }
}

/// The space that Claude Code's built-in skills take in the listing.
#[derive(Default)]
struct BuiltInSizes {
    /// The size with every description.
    total: usize,
    /// The size of the names, and of the descriptions that Claude Code never drops.
    kept: usize,
}

impl BuiltInSizes {
    fn of(names: &Names, settings: &[Settings], budget: &Budget) -> Self {
        let is_on = |name: &str| {
            settings
                .iter()
                .find_map(|file| file.override_for(name))
                .is_none_or(|(_, value)| value == "on")
        };
        let is_bundled = |name: &str| budget.has_bundled_skills || name == claude::ALWAYS_BUNDLED;
        let listed = claude::OWN_LISTING
            .iter()
            .filter(|(name, ..)| names.winner(name).is_none() && is_on(name) && is_bundled(name));
        let mut sizes = Self::default();
        for (name, length, can_drop) in listed {
            let extra =
                if *name == "security-review" { budget.facts.longer_own_listing } else { 0 };
            let head = "- \n".len() + name.len();
            let description = ": ".len() + budget.description.min(length + extra);
            sizes.total += head + description;
            sizes.kept += head + if *can_drop { 0 } else { description };
        }
        sizes
    }
}

impl Listing {
    /// Builds the listing for Claude Code started in the current folder. Assumes no usage history;
    /// with a history, Claude Code favours the descriptions of the most-used skills.
    pub fn of(view: &View, settings: &[Settings], model: Option<&str>) -> Self {
        let budget = Budget::new(settings, model);
        let mut lines = Self::full_lines(view, settings, &budget);
        let BuiltInSizes { total: own, kept } = BuiltInSizes::of(view.names(), settings, &budget);

        let description_size = |line: &ListingLine| {
            line.description.as_ref().map_or(0, |text| ": ".len() + text.width())
        };
        let heads: usize = lines.iter().map(|(_, line)| line.head.width() + 1).sum();
        // Subtract 1 because the last line has no newline.
        let needed =
            (own + heads + lines.iter().map(|(_, line)| description_size(line)).sum::<usize>())
                .saturating_sub(1);
        let mut dropped = vec![];
        if needed > budget.characters {
            let mut room = (budget.characters + 1).saturating_sub(kept + heads);
            lines.sort_by_cached_key(|(index, _)| order(&view.entries[*index]));
            let mut fits_in = kept + heads - 1;
            for (index, line) in &mut lines {
                fits_in += description_size(line);
                line.fits_in = fits_in;
                match room.checked_sub(description_size(line)) {
                    Some(left) => room = left,
                    None => {
                        line.is_dropped = true;
                        dropped.push(*index);
                    }
                }
            }
        }
        Self { lines: lines.into_iter().collect(), dropped, needed, own, budget }
    }

    /// The line of each listed entry, with the entry's index, before any description is dropped.
    fn full_lines(
        view: &View,
        settings: &[Settings],
        budget: &Budget,
    ) -> Vec<(usize, ListingLine)> {
        let names = view.names();
        let listed_as = |index: usize| {
            let listed = Invocation::of(&view.entries[index], view.claim(index)?, settings).listing;
            (listed != Listed::Not).then_some((index, listed))
        };
        let line = |(index, entry): (usize, &Entry)| {
            let claim = view.claim(index)?;
            // When several skills share a name, the listing shows the highest-precedence skill that
            // is not hidden from the model, even if the name runs a hidden skill.
            let first_listed =
                names.claimants(&claim.name).iter().find_map(|claimant| listed_as(*claimant));
            let (_, listed) = first_listed.filter(|(claimant, _)| *claimant == index)?;
            let is_described = listed == Listed::Described;
            let head = match claim.shown_alias(&entry.scope, names, index) {
                Some(alias) if is_described => format!("- {} ({alias})", claim.name),
                _ => format!("- {}", claim.name),
            };
            let description = is_described.then(|| description(entry, budget.description));
            Some((index, ListingLine { head, description, is_dropped: false, fits_in: 0 }))
        };
        view.entries.iter().enumerate().filter_map(line).collect()
    }

    /// The line of the entry at `index`. `None` if the entry is not in the listing.
    pub fn line(&self, index: usize) -> Option<&ListingLine> {
        self.lines.get(&index)
    }

    /// The value of [`SHARE_KEY`] that makes room for the dropped description of the entry at
    /// `index`, and for all earlier descriptions.
    pub fn share_to_describe(&self, index: usize) -> f64 {
        self.budget.share_for(self.lines.get(&index).map_or(self.needed, |line| line.fits_in))
    }

    /// A help message on how to make every description fit in the budget.
    pub fn remedy(&self) -> String {
        let characters = &self.budget.characters;
        let raise = match self.budget.is_fixed() {
            true => format!("raise `{BUDGET_VARIABLE}` to {}", self.needed),
            false => format!(
                "set `\"{SHARE_KEY}\": {}` in the settings",
                self.budget.share_for(self.needed)
            ),
        };
        let excess = count(self.needed.saturating_sub(*characters), "character");
        format!(
            "shorten the descriptions by {excess} in total, set `disable-model-invocation: true` \
             on skills that only users invoke, or {raise}"
        )
    }

    /// A warning that lists the skills whose descriptions are dropped. `None` if all descriptions
    /// fit.
    pub fn warning(&self, view: &View) -> Option<Diagnostic> {
        let names = a_few(
            self.dropped.iter().map(|index| format!("/{}", view.entries[*index].slash_name())),
        );
        let message = format!(
            "the skill listing has no room for {}",
            count(self.dropped.len(), "description")
        );
        let sizes = format!(
            "the listing (the list of skills that the model sees) needs {} characters, but its \
             limit is {}",
            self.needed, self.budget.characters
        );
        let warning = Diagnostic::warning(message)
            .note(format!("the model sees only the name of {names}"))
            .note(sizes);
        (!self.dropped.is_empty()).then(|| warning.help(self.remedy()))
    }
}

/// The text that the listing shows for `entry`: `description - when_to_use` on one line, truncated
/// to `limit` UTF-16 units.
fn description(entry: &Entry, limit: usize) -> String {
    let Ok(file) = &entry.prompt_file else { return String::new() };
    let first = entry
        .manifest_description()
        .map(str::to_owned)
        .or_else(|| file.frontmatter.description(file.text()))
        .unwrap_or_else(|| entry.blank_description().into());
    let when = file
        .frontmatter
        .get("when_to_use")
        .and_then(|value| value.scalar())
        .filter(|text| !text.is_empty());
    let text = when.iter().fold(first, |text, when| text + " - " + when);
    // Claude Code cleans and escapes the text before truncating, so escapes count toward the limit.
    let mut text = with_spaces_for_unprintable(&text);
    if entry.scope.kind == ScopeKind::Plugin && !text.is_ascii() {
        text = text
            .replace(['«', '《'], "“")
            .replace(['»', '》'], "”")
            .replace(|c| LIKE_LESS_THAN.contains(c), "<");
    }
    let text = text.replace('<', "&lt;").replace('>', "&gt;");
    if text.len() <= limit || text.encode_utf16().count() <= limit {
        return text;
    }
    String::from_utf16_lossy(&text.encode_utf16().take(limit - 1).collect::<Vec<_>>()) + "…"
}

/// Replaces each sequence of newlines, tabs and invisible characters with one space. Ordinary
/// spaces are kept.
fn with_spaces_for_unprintable(source: &str) -> String {
    let is_unprintable = |c: char| {
        c.is_control()
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
            || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..)
    };
    let (mut cleaned, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(start) = rest.find(is_unprintable) {
        cleaned.extend([&rest[..start], " "]);
        rest = rest[start..].trim_start_matches(is_unprintable);
    }
    cleaned + rest
}

/// The sort key for the listing: skills by scope, then all commands, then plugins. Within each
/// group, names are sorted alphabetically.
fn order(entry: &Entry) -> impl Ord + use<> {
    let scope = (entry.scope.kind, std::cmp::Reverse(entry.scope.base.as_os_str().len()));
    let group = match (entry.scope.kind, entry.kind) {
        (ScopeKind::Plugin, Kind::Command) => (2, None),
        (ScopeKind::Plugin, Kind::Skill) => (3, None),
        (_, Kind::Skill) => (0, Some(scope)),
        (_, Kind::Command) => (1, None),
    };
    let name = entry.slash_name();
    let weight = |c: char| {
        if c.is_alphanumeric() { c as usize } else { " _-,;:!?.".find(c).unwrap_or(c as usize) }
    };
    let letters = name.nfd().filter(|c| !unicode_normalization::char::is_combining_mark(*c));
    let weights: Vec<usize> = letters.flat_map(char::to_lowercase).map(weight).collect();
    // A plugin's skills are ordered by the position of their folder in the plugin's manifest.
    let in_plugin =
        (entry.scope.kind == ScopeKind::Plugin && entry.kind == Kind::Skill).then(|| {
            (
                entry.scope.namespace.clone(),
                entry.scope.skill_paths.iter().position(|folder| entry.path.starts_with(folder)),
            )
        });
    (group, in_plugin, weights, std::cmp::Reverse(name))
}
