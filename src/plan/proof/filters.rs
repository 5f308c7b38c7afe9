//! Text reaches git through the filter that it went through before.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Differences, Sides, with_lines};
use crate::base::diagnostic::Diagnostic;
use crate::files::git::Filters;
use crate::files::{Node, pattern};
use crate::plan::{Hold, HoldKind};

type AddedLine = (Option<usize>, String);

/// A folder takes along the filters of the files that it may come to hold.
pub fn follow_folders(sides: &Sides) -> Differences {
    let (mut found, mut added) = (Differences::default(), BTreeMap::<PathBuf, Vec<_>>::new());
    for it in sides.moved_folders() {
        let [source, target] = [&it.real, &it.to].map(|path| sides.before.repository_of(path, &sides.plan.root.folder));
        let old = Filters::new(sides.before.tree, source).rules_inside(&it.real);
        let new = Filters::new(sides.before.tree, target.clone()).rules_inside(&it.to);
        let rules = pattern::restoring(&old, &new, &None);
        let planned = Filters::new(sides.after.tree, target.clone()).rules_inside(&it.to);
        let warning = Diagnostic::warning("git would pass its files through another filter").file(&it.from);
        let hold = (it.from.clone(), Hold::new(HoldKind::GitStatus, warning));
        // Nothing in the work tree is stronger than `info/attributes`.
        if new.iter().any(|rule| rule.place.is_none() && !rule.is_among(&old)) {
            found.holds.push(hold);
        } else if !rules.iter().all(|rule| rule.is_among(&planned)) {
            found.unless_repaired.push(hold);
            let folders = old.iter().chain(&new).filter_map(|rule| Some(&rule.place.as_ref()?.0));
            let folder = deepest(folders, &it.to, &target.top);
            added.entry(folder.join(".gitattributes")).or_default().extend(rules.iter().map(|rule| {
                let attribute = rule.effect.as_ref().map_or("!filter".into(), |name| format!("filter={name}"));
                line(&format!("{}/{}", pattern::literal(&it.to, folder), rule.pattern), &attribute)
            }));
        }
    }
    with_repairs(sides, found, &added)
}

pub fn compare(sides: &Sides) -> Differences {
    let (mut found, mut added) = (Differences::default(), BTreeMap::<PathBuf, Vec<_>>::new());
    let (mut before, mut after) = (HashMap::default(), HashMap::default());
    for it in sides.carried.iter().filter(|it| matches!(sides.plan.planned(&it.to), Some(Node::File { .. }))) {
        let [source, target] = [&it.real, &it.to].map(|path| sides.before.repository_of(path, &sides.plan.root.folder));
        if !sides.is_at_hand(&it.real, &target.top) {
            continue;
        }
        let old = before
            .entry(source.top.clone())
            .or_insert_with(|| Filters::new(sides.before.tree, source.clone()))
            .of(&it.real);
        let new = after
            .entry(target.top.clone())
            .or_insert_with(|| Filters::new(sides.after.tree, target.clone()))
            .of(&it.to);
        let [old_name, new_name] = [&old, &new].map(|filter| filter.as_ref().and_then(|it| it.name.as_deref()));
        // Another repository has its own configuration, in which the filter's name may mean nothing.
        let is_lost = old_name.is_some() && source.top != target.top;
        if old_name == new_name && !is_lost {
            continue;
        }
        let cause = match old_name {
            Some(name) => format!("git would commit its text without the filter `{name}`"),
            None => format!("git would start to pass it through the filter `{}`", new_name.unwrap_or_default()),
        };
        let hold = Hold::new(HoldKind::GitStatus, Diagnostic::warning(cause).file(&it.from));
        let help = "give its new place the same attributes, and run the command again";
        found.unless_repaired.push((it.from.clone(), if old_name.is_some() { hold.by_hand(help) } else { hold }));
        if !is_lost {
            let folder = deepest(old.iter().chain(&new).map(|it| &it.folder), &it.to, &target.top);
            let attributes = old.as_ref().filter(|it| it.name.is_some()).map_or("!filter", |it| &it.attributes);
            let line = line(&pattern::literal(&it.to, folder), attributes);
            added.entry(folder.join(".gitattributes")).or_default().push(line);
        }
    }
    with_repairs(sides, found, &added)
}

/// Of the `folders` above `path`, the one whose attributes win.
fn deepest<'a>(folders: impl Iterator<Item = &'a PathBuf>, path: &Path, top: &'a PathBuf) -> &'a PathBuf {
    let above = folders.filter(|folder| path.starts_with(folder)).chain([top]);
    above.max_by_key(|folder| folder.as_os_str().len()).unwrap_or(top)
}

fn line(pattern: &str, attributes: &str) -> AddedLine {
    (None, format!("/{} {attributes}", pattern.replace("\\ ", " ").replace(' ', "[[:space:]]")))
}

fn with_repairs(sides: &Sides, mut found: Differences, added: &BTreeMap<PathBuf, Vec<AddedLine>>) -> Differences {
    let editable = added.iter().filter(|(path, _)| sides.may_edit(path));
    found.repairs.extend(editable.filter_map(|(path, lines)| with_lines(sides, path, lines)));
    found
}
