//! The list of skills that the model is shown, and which descriptions fit in it.

use std::path::PathBuf;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthStr;

use super::invocation::{Invocation, Listed};
use super::model::{BUDGET_VARIABLE, Model, SHARE_KEY, SettingReader};
use super::settings::Settings;
use super::{Entry, Kind, ScopeKind, View};
use crate::agents::claude::{self, ModelFacts};
use crate::base::diagnostic::{Diagnostic, a_few, count};

/// In a plugin's description, Claude Code escapes these as it does `<`.
const LIKE_LESS_THAN: &str = "˂ᐸ‹≪≮≺\u{2329}❬❮❰⟨⟪⦑⦓⧼\u{3008}︽︿﹤＜";

/// Sizes are in columns, as the client counts them: a Chinese character takes two.
pub struct Listing {
    /// By position in the view.
    lines: HashMap<usize, ListingLine>,
    /// The positions whose descriptions do not fit, in the listing's order.
    pub dropped: Vec<usize>,
    /// What it would take with every description.
    pub needed: usize,
    /// The part of that which is the client's own skills.
    pub own: usize,
    pub budget: Budget,
}

pub struct ListingLine {
    /// `- name (alias)`
    head: String,
    description: Option<String>,
    pub is_dropped: bool,
    /// In a listing that is over its budget: the budget in which this description and all before it fit.
    fits_in: usize,
}

pub struct Budget {
    pub characters: usize,
    /// `None` for the client's default model.
    pub model: Option<String>,
    /// Each setting that it rests on, with its file. One from the environment has none.
    pub settings: Vec<(&'static str, Option<PathBuf>)>,
    description: usize,
    facts: ModelFacts,
    has_bundled_skills: bool,
}

impl Budget {
    /// `model` is the user's word for it, which beats any setting.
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

    /// Whether a variable gives the number of characters, so that [`SHARE_KEY`] has no effect.
    pub fn is_fixed(&self) -> bool {
        self.settings.iter().any(|(key, _)| *key == BUDGET_VARIABLE)
    }

    /// One character more is asked for, since Claude Code rounds the product down.
    fn share_for(&self, characters: usize) -> f64 {
        ((characters + 1) * 1000).div_ceil(self.facts.window_characters) as f64 / 1000.0
    }
}

impl ListingLine {
    pub fn is_described(&self) -> bool {
        self.description.is_some() && !self.is_dropped
    }

    /// As the model sees it.
    pub fn text(&self) -> String {
        self.description
            .iter()
            .filter(|_| !self.is_dropped)
            .fold(self.head.clone(), |head, it| head + ": " + it)
    }
}

impl Listing {
    /// For a client that starts here, with no history of use: that would favour the skills that are used most.
    pub fn of(view: &View, settings: &[Settings], model: Option<&str>) -> Self {
        let (names, budget) = (view.names(), Budget::new(settings, model));
        let listed_as = |index: usize| {
            let listed = Invocation::of(&view.entries[index], view.claim(index)?, settings).listing;
            (listed != Listed::Not).then_some((index, listed))
        };
        let line = |(index, entry): (usize, &Entry)| {
            let claim = view.claim(index)?;
            // An overridden skill is listed if the model may not see the one that overrides it.
            let first_listed =
                names.claimants(&claim.name).iter().find_map(|claimant| listed_as(*claimant));
            let (_, listed) = first_listed.filter(|(claimant, _)| *claimant == index)?;
            let alias = claim
                .shown_alias(&entry.scope, names, index)
                .filter(|_| listed == Listed::Described);
            let head = alias
                .iter()
                .fold(format!("- {}", claim.name), |head, alias| format!("{head} ({alias})"));
            let description =
                (listed == Listed::Described).then(|| description(entry, budget.description));
            Some((index, ListingLine { head, description, is_dropped: false, fits_in: 0 }))
        };
        let mut lines: Vec<_> = view.entries.iter().enumerate().filter_map(line).collect();
        let is_on = |name: &str| {
            settings.iter().find_map(|it| it.override_for(name)).is_none_or(|(_, it)| it == "on")
        };
        let is_bundled = |name: &str| budget.has_bundled_skills || name == claude::ALWAYS_BUNDLED;
        let own = claude::OWN_LISTING
            .iter()
            .filter(|(name, ..)| names.winner(name).is_none() && is_on(name) && is_bundled(name));
        let own = own.map(|(name, length, can_drop)| {
            let length = length
                + if *name == "security-review" { budget.facts.longer_own_listing } else { 0 };
            ("- \n".len() + name.len(), ": ".len() + budget.description.min(length), can_drop)
        });
        let kept: usize =
            own.clone().map(|(head, rest, can_drop)| head + if *can_drop { 0 } else { rest }).sum();
        let own: usize = own.map(|(head, rest, _)| head + rest).sum();

        let rest =
            |line: &ListingLine| line.description.as_ref().map_or(0, |it| ": ".len() + it.width());
        let heads: usize = lines.iter().map(|(_, line)| line.head.width() + 1).sum();
        // The last line has no line end.
        let needed = (own + heads + lines.iter().map(|(_, line)| rest(line)).sum::<usize>())
            .saturating_sub(1);
        let mut dropped = vec![];
        if needed > budget.characters {
            let mut room = (budget.characters + 1).saturating_sub(kept + heads);
            lines.sort_by_cached_key(|(index, _)| order(&view.entries[*index]));
            let mut fits_in = kept + heads - 1;
            for (index, line) in &mut lines {
                fits_in += rest(line);
                line.fits_in = fits_in;
                match room.checked_sub(rest(line)) {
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

    /// `None` for an entry that the model is not told of.
    pub fn line(&self, index: usize) -> Option<&ListingLine> {
        self.lines.get(&index)
    }

    /// The value of [`SHARE_KEY`] at which the dropped entry at `index`, and all before it, are described.
    pub fn share_to_describe(&self, index: usize) -> f64 {
        self.budget.share_for(self.lines.get(&index).map_or(self.needed, |line| line.fits_in))
    }

    /// What would bring every description back.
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
            "cut {excess} of descriptions, set `disable-model-invocation: true` where only people invoke, or {raise}"
        )
    }

    /// Names the skills that lose their descriptions, if any do.
    pub fn warning(&self, view: &View) -> Option<Diagnostic> {
        let names = a_few(
            self.dropped.iter().map(|index| format!("/{}", view.entries[*index].slash_name())),
        );
        let message = format!(
            "the model's listing has no room for {}",
            count(self.dropped.len(), "description")
        );
        let sizes = format!(
            "it needs {} characters, and its budget is {}",
            self.needed, self.budget.characters
        );
        let warning = Diagnostic::warning(message)
            .note(format!("the model sees only the name of {names}"))
            .note(sizes);
        (!self.dropped.is_empty()).then(|| warning.help(self.remedy()))
    }
}

/// `description - when_to_use` on one line, cut to `limit` UTF-16 units.
fn description(entry: &Entry, limit: usize) -> String {
    let Ok(page) = &entry.page else { return String::new() };
    let first = entry
        .manifest_description()
        .map(str::to_owned)
        .or_else(|| page.frontmatter.description(page.text()))
        .unwrap_or_else(|| entry.blank_description().into());
    let when =
        page.frontmatter.get("when_to_use").and_then(|it| it.scalar()).filter(|it| !it.is_empty());
    let text = when.iter().fold(first, |text, when| text + " - " + when);
    // Claude Code cleans and escapes the text before it cuts it.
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

/// Each run of line ends, tabs and invisible characters becomes one space. Ordinary spaces stay.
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

/// Skills by scope, then all commands together, then plugins. Names are in a dictionary's order.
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
    // A plugin's skills come in the order of the folders that its manifest lists.
    let in_plugin =
        (entry.scope.kind == ScopeKind::Plugin && entry.kind == Kind::Skill).then(|| {
            (
                entry.scope.namespace.clone(),
                entry.scope.skill_paths.iter().position(|folder| entry.path.starts_with(folder)),
            )
        });
    (group, in_plugin, weights, std::cmp::Reverse(name))
}
