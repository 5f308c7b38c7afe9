//! Reports held commands: those that are left unmigrated until the user decides what to do.
//! Commands that are held for the same cause share one warning and, in a terminal, one question.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{Shell, prompt};
use crate::agents::claude;
use crate::base::diagnostic::{Diagnostic, a_few, count};
use crate::base::error::Result;
use crate::ops::migrate::{Cause, Item, MigrateOptions, Migration};
use crate::plan::{Hold, HoldKind, OfferedRemedy, Remedy};
use crate::skill::name;

type Held<'a> = (&'a Item, &'a Hold);

pub fn held<'a>(migration: &'a Migration, cause: &Cause) -> Vec<Held<'a>> {
    let items = cause.items.iter().map(|index| &migration.items[*index]);
    items.filter_map(|item| Some((item, item.hold(cause.kind)?))).collect()
}

pub fn label(shell: &Shell, item: &Item) -> String {
    item.name.as_ref().map_or_else(|| shell.show(&item.path), |name| format!("/{name}"))
}

/// Returns one warning for each reason why commands are held (left unmigrated). With `-v`, each of
/// those warnings is preceded by a separate warning for every command that it covers.
pub fn warnings(shell: &Shell, migration: &Migration) -> Vec<Diagnostic> {
    let mut warnings = vec![];
    for cause in &migration.causes {
        let held = held(migration, cause);
        if shell.is_verbose() && held.len() > 1 {
            warnings.extend(held.iter().map(|command| warning(shell, cause, &[*command])));
        }
        warnings.push(warning(shell, cause, &held));
    }
    warnings
}

fn warning(shell: &Shell, cause: &Cause, held: &[Held]) -> Diagnostic {
    let (item, Hold { diagnostic: first, remedies, .. }) = held[0];
    if held.len() == 1 {
        let message = format!("held `{}`: {}", label(shell, item), first.message);
        return Diagnostic { message, ..first.clone() };
    }
    let mut notes = vec![a_few(held.iter().map(|(item, _)| label(shell, item)))];
    let others = cause
        .files
        .iter()
        .filter(|path| Some(*path) != first.path.as_ref())
        .map(|path| shell.show(path));
    let other_files = a_few(others);
    if !other_files.is_empty() {
        notes.push(format!("see also {other_files}"));
    }
    let is_on_every_hold =
        |note: &&String| held.iter().all(|(_, hold)| hold.diagnostic.notes.contains(note));
    notes.extend(first.notes.iter().filter(is_on_every_hold).cloned());
    let helps = match &cause.help {
        Some(help) => vec![help.clone()],
        None => {
            let by_hand = first.helps.iter().filter(|_| remedies.is_empty()).cloned();
            by_hand.chain(["add `-v` to see the details for each command".into()]).collect()
        }
    };
    let message = format!("held {} {}", count(held.len(), "command"), cause.kind.cause());
    Diagnostic { message, notes, helps, ..first.clone() }
}

/// Asks the user what to do with held (not yet migrated) commands. Remembers the answered
/// questions, so that no question is asked twice.
#[derive(Default)]
pub struct Questions {
    answered: HashSet<(PathBuf, HoldKind, String)>,
}

impl Questions {
    /// Asks about the next group of held commands for which the user has a choice. Returns true if
    /// the answer changed `options`. The caller must then plan the migration again.
    pub fn ask(
        &mut self,
        shell: &Shell,
        migration: &Migration,
        options: &mut MigrateOptions,
    ) -> Result<bool> {
        for cause in &migration.causes {
            let mut held = held(migration, cause);
            let key = |(item, hold): &Held| {
                (item.path.clone(), hold.kind, hold.diagnostic.message.clone())
            };
            held.retain(|command| {
                command.0.can_be_resolved() && self.answered.insert(key(command))
            });
            if held.is_empty() {
                continue;
            }
            shell.report_coded(&Diagnostic { helps: vec![], ..warning(shell, cause, &held) });
            let Some(remedy) = choose(shell, &held)? else {
                // The user chose not to migrate these commands, so skip any other questions about
                // them.
                self.answered.extend(
                    held.iter()
                        .flat_map(|(item, _)| item.holds().iter().map(|hold| key(&(item, hold)))),
                );
                continue;
            };
            let new_name = (remedy == Remedy::Rename && held.len() == 1)
                .then(|| ask_name(held[0].0))
                .transpose()?;
            for (item, hold) in held.into_iter().filter(|(_, hold)| hold.offers(remedy)) {
                options.choose(item, hold.kind, remedy, new_name.clone());
            }
            return Ok(true);
        }
        Ok(false)
    }
}

fn choose(shell: &Shell, held: &[Held]) -> Result<Option<Remedy>> {
    let (item, hold) = held[0];
    let is_one = held.len() == 1;
    let choice = |(remedy, purpose): &OfferedRemedy| {
        let purpose = remedy.for_many().filter(|_| !is_one).unwrap_or(purpose);
        if is_one && *remedy == Remedy::Rename {
            format!("Rename it, to {purpose}")
        } else {
            purpose[..1].to_uppercase() + &purpose[1..]
        }
    };
    let leave = if is_one { "Leave it as it is" } else { "Leave them as they are" };
    let choices: Vec<String> = hold.remedies.iter().map(choice).chain([leave.to_owned()]).collect();
    // Just pressing Enter must never change what a slash command does. So preselect the first
    // remedy only if it keeps the behaviour, and otherwise preselect "Leave it as it is".
    let is_harmless = matches!(hold.remedies[0].0, Remedy::Keep | Remedy::Merge)
        || hold.kind == HoldKind::HiddenBySkill;
    let subject = if is_one { label(shell, item) } else { count(held.len(), "command") };
    let chosen = prompt::select(
        &format!("What to do with {subject}"),
        &choices,
        if is_harmless { 0 } else { hold.remedies.len() },
    )?;
    Ok(hold.remedies.get(chosen).map(|(remedy, _)| *remedy))
}

fn ask_name(item: &Item) -> Result<String> {
    let refusal = |new: &str| {
        name::refusal(new).or_else(|| Some(format!("would override {}", claude::builtin(new)?)))
    };
    let check = |new: &str| refusal(new).map_or(Ok(()), |reason| Err(format!("`{new}` {reason}")));
    prompt::text("New name", item.free_name.as_deref().unwrap_or_default(), check)
}
