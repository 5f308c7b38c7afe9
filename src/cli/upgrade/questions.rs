//! The questions that `skill upgrade` asks in a terminal.

use crate::base::error::{Error, Result};
use crate::cli::session::{Session, WriteArgs};
use crate::ops::upgrade::{self, OnRefusal, UpgradeOptions};
use crate::ui::{self, prompt};
use crate::view::{Entry, Workspace};

/// Asks the user to pick one of `skills`. If there is only one skill, returns it without asking.
pub fn skill(session: &Session, mut skills: Vec<Entry>) -> Result<Entry> {
    let label = |skill: &Entry| {
        format!("/{} (level {})", skill.known_name(), skill.level(session.workspace.tree))
    };
    let index = if skills.len() == 1 {
        0
    } else {
        prompt::select("Skill", &Vec::from_iter(skills.iter().map(label)), 0)?
    };
    Ok(skills.swap_remove(index))
}

/// Asks the user to pick one of the upgrades available for `target`, and stores it in `options`.
pub fn upgrade(
    session: &Session,
    target: &Entry,
    options: &mut UpgradeOptions,
    write: WriteArgs,
) -> Result<()> {
    let offers = upgrade::offers(session.workspace, target)?;
    if !session.asks(write) {
        return Err(Error::failed(ui::upgrade::no_action(target, &offers)));
    }
    if offers.is_empty() {
        session.shell.status(
            "Checked",
            "the skill already has scripts and all six standard sections, and has nothing to split",
        );
        return Ok(());
    }
    let labels =
        Vec::from_iter(offers.iter().map(ui::upgrade::label).chain(["leave it as it is".into()]));
    if let Some(offer) =
        offers.get(prompt::select(&format!("Upgrade /{}", target.known_name()), &labels, 0)?)
    {
        offer.accept(options);
    }
    Ok(())
}

/// Asks which sections to move to `references/`, and returns the indexes of their headings. Returns
/// `None` if no section can be moved.
pub fn sections(
    workspace: &Workspace,
    target: &Entry,
    options: &UpgradeOptions,
) -> Result<Option<Vec<usize>>> {
    let proposal = upgrade::plan(workspace, &[(target.clone(), options.clone())], OnRefusal::Stop)?
        .reports
        .remove(0);
    let choices =
        proposal.map(|report| ui::upgrade::section_choices(&report.split)).unwrap_or_default();
    if choices.is_empty() {
        return Ok(None);
    }
    let items = Vec::from_iter(choices.iter().map(|(_, label, is_ticked)| (label, *is_ticked)));
    let ticked = prompt::select_many("Move to references/ (Space ticks, Enter confirms)", &items)?;
    Ok(Some(ticked.into_iter().map(|position| choices[position].0).collect()))
}
