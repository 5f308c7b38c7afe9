//! Checks that a plan does not push descriptions out of the skill listing.
//!
//! The skill listing is the list of names and descriptions that Claude Code shows the model. The
//! listing has a size budget, and descriptions that do not fit are dropped. For example, migrating
//! 40 commands may leave the model seeing only the name of `/deploy`. If the user agrees, this
//! check raises `skillListingBudgetFraction` just enough for the lost descriptions to fit.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::names::Loaded;
use super::{Repair, Sides};
use crate::base::diagnostic::{Diagnostic, a_few, count};
use crate::files::Node;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::syntax::json;
use crate::view::ScopeKind;
use crate::view::listing::Listing;
use crate::view::model::{BUDGET_VARIABLE, SHARE_KEY};
use crate::view::settings::Settings;

/// Reports that a plan would push descriptions out of one skill listing.
pub struct ListingLoss {
    pub warning: Diagnostic,
    /// The settings edit that raises the budget enough to keep the descriptions. `None` if no
    /// editable settings file controls the budget.
    pub repair: Option<Repair>,
}

/// Compares the skill listing before and after the plan, for Claude Code started in the folder
/// `start`. If `start` is `None`, compares the listing of a single plugin.
pub fn compare(loaded: &Loaded, start: Option<&Path>) -> Option<ListingLoss> {
    let (sides, folder) = (loaded.sides, start.unwrap_or(&loaded.sides.before.start));
    if sides.plan.intent.is_undo() || sides.plan.intent.surroundings.other_projects.contains(folder)
    {
        return None;
    }
    let settings = sides.after.settings_from(folder);
    let after = Some(Listing::of(&loaded.after, &settings, None))
        .filter(|listing| !listing.dropped.is_empty())?;
    let before = Listing::of(&loaded.before, &sides.before.settings_from(folder), None);
    let unseen = loaded.before.entries.iter().enumerate();
    let unseen =
        unseen.filter(|(index, _)| !before.line(*index).is_some_and(|line| line.is_described()));
    let unseen: HashSet<&Path> = unseen.map(|(_, entry)| entry.real_path()).collect();
    let is_lost = |index: &usize| !unseen.contains(loaded.text_of(&loaded.after.entries[*index]));
    let lost = Vec::from_iter(after.dropped.iter().copied().filter(is_lost));

    let share = after.share_to_describe(*lost.last()?);
    let names =
        a_few(lost.iter().map(|index| format!("/{}", loaded.after.entries[*index].known_name())));
    let warning = Diagnostic::warning(format!(
        "the skill listing that Claude Code shows the model would have no room for {}",
        count(lost.len(), "description")
    ))
    .code("listing-shrinks")
    .note(format!("the model would see only the name of {names}"));
    let repair = start
        .filter(|_| !after.budget.is_fixed())
        .and_then(|start| raise_budget(sides, start, &settings, share));
    let setting = match after.budget.is_fixed() {
        true => format!("`{BUDGET_VARIABLE}` set to {}", after.needed),
        false => format!("`\"{SHARE_KEY}\": {share}` in the settings"),
    };
    Some(ListingLoss {
        warning: warning
            .note(format!("with {setting}, all the descriptions would fit in the skill listing")),
        repair,
    })
}

impl ListingLoss {
    pub fn hold(&self) -> Hold {
        let hold = Hold::new(HoldKind::ListingShrinks, self.warning.clone());
        match self.repair {
            Some(_) => Hold {
                remedies: vec![(
                    Remedy::Force,
                    "raise the skill listing's size limit in the settings",
                )],
                ..hold
            },
            None => hold,
        }
    }
}

/// Returns an edit that sets `skillListingBudgetFraction`, the skill listing's size limit, to
/// `share`. The edit goes into the settings file that sets the budget now, or else the scope's
/// `settings.json`.
fn raise_budget(sides: &Sides, start: &Path, settings: &[Settings], share: f64) -> Option<Repair> {
    let (kind, own): (_, PathBuf) = match sides.plan.root.is_confined {
        true => (ScopeKind::Project, start.join(".claude").join("settings.json")),
        false => (ScopeKind::Personal, sides.plan.root.folder.join("settings.json")),
    };
    let is_weaker =
        |settings: &Settings| kind == ScopeKind::Project && settings.scope == ScopeKind::Personal;
    let deciding = settings
        .iter()
        .find(|settings| settings.scalar(SHARE_KEY).is_some() && !is_weaker(settings));
    let Some(file) = deciding.or_else(|| settings.iter().find(|settings| settings.path == own))
    else {
        let node = Node::text(format!("{{\n  \"{SHARE_KEY}\": {share}\n}}\n"));
        return (!sides.after.tree.is_occupied(&own)).then_some(Repair {
            path: own,
            node,
            edits: (1, "setting"),
        });
    };
    let text = json::with_property(file.text(), SHARE_KEY, &share.to_string())
        .filter(|_| sides.may_edit_settings(file))?;
    Some(Repair {
        path: sides.after.tree.real(&file.path),
        node: file.node_with(&text),
        edits: (1, "setting"),
    })
}
