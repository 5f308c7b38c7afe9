//! The output of commands that share a skill with other agents.

use super::{Shell, Tense};
use crate::agents::Agent;
use crate::base::diagnostic::listed;
use crate::ops::share::Shared;
use crate::plan::Plan;
use crate::view::Entry;

pub fn show(shell: &Shell, shared: &Shared, tense: Tense) {
    let verb = |done, would| tense.verb(done, would);
    shell.statuses(verb("Linked", "Link"), shared.symlinks.iter().map(|place| shell.show(place)));
    shell.statuses(verb("Copied", "Copy"), shared.copies.iter().map(|place| shell.show(place)));
    shell.updates(verb("Updated", "Update"), &shared.updated);
}

pub fn outcome(targets: &[Entry], agents: &[Agent], plan: &Plan) -> String {
    let already = if plan.is_empty() { " already" } else { "" };
    let subject = match targets {
        [only] => format!("/{} is", only.known_name()),
        _ => format!("{} skills are", targets.len()),
    };
    format!("{subject}{already} available to {}", listed(agents.iter().map(ToString::to_string)))
}
