//! Groups holds (reasons why commands were left unmigrated) by their cause, and builds the command
//! lines that resolve them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashSet;

use super::inputs::MigrationInputs;
use super::{Item, MigrateOptions, Migration, Outcome};
use crate::base::text;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::skill::name;
use crate::view::{Entry, Scope, ScopeKind, Workspace};

/// The commands that are left unmigrated for the same kind of reason, so that the user can decide
/// on them together.
pub struct Cause {
    pub kind: HoldKind,
    /// The unmigrated commands, as indexes into the migration's items.
    pub items: Vec<usize>,
    /// The other files that keep these commands from migrating, such as a script that refers to a
    /// command's path.
    pub files: BTreeSet<PathBuf>,
    /// A hint with the command line that lets these commands migrate, if there is one.
    pub help: Option<String>,
}

impl Item {
    pub fn holds(&self) -> &[Hold] {
        if let Outcome::Held(holds) = &self.outcome { holds } else { &[] }
    }

    pub fn hold(&self, kind: HoldKind) -> Option<&Hold> {
        self.holds().iter().find(|hold| hold.kind == kind)
    }

    /// Whether every problem that keeps this item from migrating can be fixed with a flag, so that
    /// nothing must be fixed by hand.
    pub fn can_be_resolved(&self) -> bool {
        self.holds().iter().all(|hold| !hold.remedies.is_empty())
    }
}

pub fn causes(
    workspace: &Workspace,
    scope: &Scope,
    options: &MigrateOptions,
    migration: &Migration,
) -> Vec<Cause> {
    let mut by_kind: BTreeMap<HoldKind, Vec<usize>> = BTreeMap::new();
    for (index, item) in migration.items.iter().enumerate() {
        item.holds().iter().for_each(|hold| by_kind.entry(hold.kind).or_default().push(index));
    }
    let cause = |(kind, items): (HoldKind, Vec<usize>)| {
        let held: Vec<&Item> = items.iter().map(|index| &migration.items[*index]).collect();
        let files = held.iter().filter_map(|item| {
            item.hold(kind)?.diagnostic.path.clone().filter(|path| *path != item.path)
        });
        let help = help_for_cause(workspace, scope, options, kind, &held);
        Cause { kind, files: files.collect(), items, help }
    };
    by_kind.into_iter().map(cause).collect()
}

/// A hint with one command line that lets the `held` (unmigrated) items migrate, by fixing the
/// problem `kind` and any other problems they have. `None` if no flag can fix the problem, or if
/// the user already passed those flags.
fn help_for_cause(
    workspace: &Workspace,
    scope: &Scope,
    options: &MigrateOptions,
    kind: HoldKind,
    held: &[&Item],
) -> Option<String> {
    let resolvable = || held.iter().copied().filter(|item| item.can_be_resolved());
    let holds = || resolvable().flat_map(Item::holds);
    let other_kinds: BTreeSet<HoldKind> =
        holds().map(|hold| hold.kind).filter(|other| *other != kind).collect();
    let needs_force = !options.force && holds().any(Hold::needs_force);
    let is_accepted = options.accepted.contains(&kind) && other_kinds.is_subset(&options.accepted);
    if is_accepted && !needs_force {
        return None;
    }
    let (remedy, purpose) =
        resolvable().find_map(|item| item.hold(kind)?.remedies.first().copied())?;
    let arguments = match remedy {
        Remedy::Merge => MigrateOptions { merge: true, ..options.clone() }.arguments(other_kinds),
        _ => MigrateOptions { force: options.force || needs_force, ..options.clone() }
            .arguments([kind].into_iter().chain(other_kinds)),
    };
    let words = Vec::from_iter(["migrate"].into_iter().chain(arguments.iter().map(String::as_str)));
    let purpose = remedy.for_many().unwrap_or(purpose);
    let mut help = format!("to {purpose}, run `{}`", workspace.command(scope, &words));
    let is_nested = |item: &&Item| {
        item.entry.is_some() && item.name.as_ref().is_some_and(|name| name.contains(':'))
    };
    if kind == HoldKind::ListingShrinks && !options.portable && held.iter().any(is_nested) {
        help += "; or add `--portable`: a migrated `/git:push` is listed under two names, \
            `git:push` and `git-push`, and `--portable` keeps only `git-push`";
    }
    Some(help)
}

/// Suggests a new name for each item that could migrate under a different name. Each suggested name
/// is unused, and is offered to only one item.
pub fn offer_names(inputs: &MigrationInputs, items: &mut [Item]) {
    let mut offered = HashSet::default();
    for item in items {
        let hold = item.holds().iter().find(|hold| hold.offers(Remedy::Rename));
        let Some((entry, hold)) = item.entry.map(|index| &inputs.view.entries[index]).zip(hold)
        else {
            continue;
        };
        let suffix = match hold.kind {
            HoldKind::HiddenBySkill | HoldKind::FolderTaken | HoldKind::NameDeclared => "old",
            HoldKind::WinnerChanges if entry.scope.kind == ScopeKind::Personal => "personal",
            HoldKind::WinnerChanges if inputs.import.is_none() => "project",
            _ => "skill",
        };
        let own_folder = text::folded(&name::folder_for(&entry.name));
        let free = name::suggestion(&entry.name, suffix, |suggested| {
            suggested == own_folder
                || offered.contains(&(&entry.scope.folder, suggested.to_owned()))
                || inputs.view.objection(&entry.scope, suggested, None).is_some()
        });
        offered.insert((&entry.scope.folder, free.clone()));
        item.free_name = Some(free);
    }
}

/// Adds hints to each unmigrated command's warnings, one for each possible fix. A hint gives the
/// command line that applies the fix to that one command.
pub fn add_commands(inputs: &MigrationInputs, options: &MigrateOptions, items: &mut [Item]) {
    for item in items {
        let Outcome::Held(holds) = &mut item.outcome else { continue };
        let all = holds.clone();
        for hold in holds {
            if options.accepted.contains(&hold.kind) {
                hold.diagnostic.notes.push(format!(
                    "`--accept {}` does not resolve this hold, because there is no safe \
                     automatic fix for this command",
                    hold.kind.code()
                ));
            }
            let Some(entry) = item.entry.map(|index| &inputs.view.entries[index]) else { continue };
            for (remedy, purpose) in &hold.remedies {
                let arguments = arguments(
                    options,
                    entry,
                    item.free_name.as_deref(),
                    *remedy,
                    all.iter().filter(|other| other.kind != hold.kind),
                );
                let words = Vec::from_iter(
                    ["migrate"].into_iter().chain(arguments.iter().map(String::as_str)),
                );
                let command = inputs.workspace.command(&entry.scope, &words);
                hold.diagnostic.helps.push(format!("to {purpose}, run `{command}`"));
            }
        }
    }
}

/// The command-line arguments that apply `remedy` to `entry`. They also fix the command's other
/// problems, `holds`, so that the suggested command line works when pasted.
fn arguments<'h>(
    options: &MigrateOptions,
    entry: &Entry,
    free_name: Option<&str>,
    remedy: Remedy,
    holds: impl Iterator<Item = &'h Hold>,
) -> Vec<String> {
    let mut remedies = vec![remedy];
    remedies.extend(options.chosen(entry).into_iter().filter(|chosen| *chosen != remedy));
    for hold in holds {
        // Add this problem's recommended fix, unless a fix that is already chosen solves it too.
        // `--force` does not count as such a fix, because it only overrides the problem.
        if !remedies.iter().any(|chosen| hold.offers(*chosen) && *chosen != Remedy::Force) {
            remedies.extend(
                hold.remedies
                    .first()
                    .map(|(first, _)| *first)
                    .filter(|first| !remedies.contains(first)),
            );
        }
    }
    // Write a name that starts with `-` as `/-name`, so that it is not parsed as a flag.
    let name =
        if entry.name.starts_with('-') { format!("/{}", entry.name) } else { entry.name.clone() };
    let new_name = options
        .new_name(entry)
        .filter(|_| remedy != Remedy::Rename)
        .or(free_name)
        .unwrap_or_default();
    let flags = remedies.iter().flat_map(|remedy| match remedy {
        Remedy::Rename => vec!["--rename".into(), format!("{name}={new_name}")],
        Remedy::Merge => vec!["--merge".into()],
        Remedy::Repair => vec!["--repair".into()],
        Remedy::Keep => vec!["--keep".into()],
        Remedy::Force => vec!["--force".into()],
    });
    [name.clone()].into_iter().chain(flags).chain(options.lasting_flags()).collect()
}
