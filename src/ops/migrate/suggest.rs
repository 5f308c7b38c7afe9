//! The command line that settles a hold.

use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use super::{Choice, Hold, Options};
use crate::view::Entry;

/// A name as an argument, where it must not look like a flag.
fn typed(entry: &Entry) -> String {
    if entry.name.starts_with('-') { format!("/{}", entry.name) } else { entry.name.clone() }
}

fn is_shared(code: Option<&str>) -> bool {
    matches!(code, Some("linked-skills" | "no-manual-switch"))
}

/// The commands that wait only for leave that each of them needs.
pub fn peers(candidates: &[Candidate]) -> Vec<String> {
    let waits = |it: &&Candidate| matches!(&it.holds[..], [only] if is_shared(only.diagnostic.code));
    candidates.iter().filter(waits).map(|it| typed(it.entry)).collect()
}

/// Gives each choice the command that makes it. That settles the other holds too, so that it works when pasted.
pub fn add_commands(inputs: &MigrationInputs, options: &Options, entry: &Entry, holds: &mut [Hold], peers: &[String]) {
    let (all, name) = (holds.to_vec(), typed(entry));
    for hold in holds {
        for (choice, purpose) in &hold.choices {
            let mut choices: Vec<Choice> = vec![choice.clone()];
            choices.extend(options.choices(entry).into_iter().filter(|made| !made.is_same_kind(choice)));
            for other in &all {
                if !other.choices.iter().any(|(offered, _)| choices.iter().any(|it| it.is_same_kind(offered))) {
                    choices.extend(other.choices.first().map(|(first, _)| first.clone()));
                }
            }
            // A link or an agent is every command's reason, and one run settles them all.
            let names = match hold.diagnostic.code {
                Some("linked-folder") if choices.len() == 1 && options.names.is_empty() => &[],
                code if is_shared(code) && choices.len() == 1 && peers.contains(&name) => peers,
                _ => std::slice::from_ref(&name),
            };
            let flags: Vec<String> =
                choices.iter().flat_map(|choice| choice.flags(&name)).chain(options.route()).collect();
            let words = ["migrate"].into_iter().chain(names.iter().chain(&flags).map(String::as_str));
            let words: Vec<&str> = words.chain(options.portable.then_some("--portable")).collect();
            hold.diagnostic
                .helps
                .push(format!("to {purpose}, run `{}`", inputs.workspace.command(&entry.scope, &words)));
        }
    }
}
