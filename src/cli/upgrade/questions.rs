//! What `skill upgrade` asks in a terminal.

use crate::base::error::{Error, Result};
use crate::cli::session::{Session, WriteArgs};
use crate::ops::upgrade::{self, OnRefusal, UpgradeOptions};
use crate::ui::{self, prompt};
use crate::view::{Entry, Workspace};

/// The only one of `skills`, or the one that the user picks.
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

/// Fills in `options` with the upgrade that the user picks among those that apply.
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
        session.shell.status("Checked", "it has scripts, all six sections, and nothing to split");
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

/// The positions of the headings whose sections the user lets move. `None` if there is nothing to choose from.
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
    let ticked = prompt::select_many("Move to references/ (Space ticks, Enter goes on)", &items)?;
    Ok(Some(ticked.into_iter().map(|position| choices[position].0).collect()))
}
