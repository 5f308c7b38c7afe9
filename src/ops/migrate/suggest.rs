//! Holds by their cause, and the command lines that settle them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashSet;

use super::inputs::MigrationInputs;
use super::{Item, MigrateOptions, Migration, Outcome};
use crate::base::text;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::skill::name;
use crate::view::{Entry, Scope, ScopeKind, Workspace};

/// One decision: the commands that are held under one code.
pub struct Cause {
    pub kind: HoldKind,
    /// Positions among the migration's items.
    pub items: Vec<usize>,
    /// The files, other than the commands, that hold them.
    pub files: BTreeSet<PathBuf>,
    /// How to go on.
    pub help: Option<String>,
}

impl Item {
    pub fn holds(&self) -> &[Hold] {
        if let Outcome::Held(holds) = &self.outcome { holds } else { &[] }
    }

    pub fn hold(&self, kind: HoldKind) -> Option<&Hold> {
        self.holds().iter().find(|hold| hold.kind == kind)
    }

    /// Whether choices can settle every hold.
    pub fn can_be_settled(&self) -> bool {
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
        let held = || items.iter().map(|index| &migration.items[*index]);
        let files = held().filter_map(|it| {
            it.hold(kind)?.diagnostic.path.clone().filter(|path| *path != it.path)
        });
        let open = || held().filter(|item| item.can_be_settled());
        let others: BTreeSet<HoldKind> =
            open().flat_map(Item::holds).map(|it| it.kind).filter(|it| *it != kind).collect();
        let needs_force = !options.force && open().flat_map(Item::holds).any(Hold::needs_force);
        let is_new =
            needs_force || others.iter().chain([&kind]).any(|it| !options.accepted.contains(it));
        let remedy =
            open().find_map(|item| item.hold(kind)?.remedies.first().copied()).filter(|_| is_new);
        let help = remedy.map(|(remedy, purpose)| {
            let arguments = match remedy {
                Remedy::Merge => MigrateOptions { merge: true, ..options.clone() }.arguments(others),
                _ => MigrateOptions { force: options.force || needs_force, ..options.clone() }
                    .arguments([kind].into_iter().chain(others)),
            };
            let words = Vec::from_iter(["migrate"].into_iter().chain(arguments.iter().map(String::as_str)));
            let help =
                format!("to {}, run `{}`", remedy.for_many().unwrap_or(purpose), workspace.command(scope, &words));
            let is_nested =
                |item: &Item| item.entry.is_some() && item.name.as_ref().is_some_and(|name| name.contains(':'));
            match kind == HoldKind::ListingShrinks && !options.portable && held().any(is_nested) {
                true => format!("{help}; or add `--portable`, which lists each nested command under one name only"),
                false => help,
            }
        });
        Cause { kind, files: files.collect(), items, help }
    };
    by_kind.into_iter().map(cause).collect()
}

/// Gives each item whose hold another name would settle a name that is free, and that no other item is offered.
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
        let free = name::suggestion(&entry.name, suffix, |it| {
            it == own_folder
                || offered.contains(&(&entry.scope.folder, it.to_owned()))
                || inputs.view.objection(&entry.scope, it, None).is_some()
        });
        offered.insert((&entry.scope.folder, free.clone()));
        item.free_name = Some(free);
    }
}

/// Gives each remedy the command that applies it to its one item.
pub fn add_commands(inputs: &MigrationInputs, options: &MigrateOptions, items: &mut [Item]) {
    for item in items {
        let Outcome::Held(holds) = &mut item.outcome else { continue };
        let all = holds.clone();
        for hold in holds {
            if options.accepted.contains(&hold.kind) {
                hold.diagnostic
                    .notes
                    .push(format!("`--accept {}` has no safe remedy here", hold.kind.code()));
            }
            let Some(entry) = item.entry.map(|index| &inputs.view.entries[index]) else { continue };
            for (remedy, purpose) in &hold.remedies {
                let arguments = arguments(
                    options,
                    entry,
                    item.free_name.as_deref(),
                    *remedy,
                    all.iter().filter(|it| it.kind != hold.kind),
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

/// Those that apply `remedy` and settle the other `holds` too, so that the command works when it is pasted.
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
        // `--force` takes the last resort too, which is not what a suggestion for another hold may do.
        if !remedies.iter().any(|it| hold.offers(*it) && *it != Remedy::Force) {
            remedies.extend(
                hold.remedies.first().map(|(first, _)| *first).filter(|it| !remedies.contains(it)),
            );
        }
    }
    // A name must not look like a flag.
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
