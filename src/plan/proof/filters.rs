//! Text reaches git through the filter that it went through before.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::{Differences, Sides, with_lines};
use crate::base::diagnostic::Diagnostic;
use crate::files::git::Filters;
use crate::files::{Node, pattern};
use crate::plan::{Hold, HoldKind};

pub fn compare(sides: &Sides) -> Differences {
    let (mut found, mut added) = (Differences::default(), BTreeMap::<PathBuf, Vec<_>>::new());
    let (mut before, mut after) = (HashMap::new(), HashMap::new());
    for it in sides.carried.iter().filter(|it| matches!(sides.plan.planned(&it.to), Some(Node::File { .. }))) {
        let [source, target] = [&it.real, &it.to].map(|path| sides.before.repository_of(path, &sides.plan.root.folder));
        if !source.top.starts_with(&target.top) {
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
        if old_name == new_name {
            continue;
        }
        let cause = match old_name {
            Some(name) => format!("git would commit its text without the filter `{name}`"),
            None => format!("git would start to pass it through the filter `{}`", new_name.unwrap_or_default()),
        };
        let hold = Hold::new(HoldKind::GitStatus, Diagnostic::warning(cause).file(&it.from));
        let help = "give its new place the same attributes, and run the command again";
        found.unless_repaired.push((it.from.clone(), if old_name.is_some() { hold.by_hand(help) } else { hold }));

        // The deepest file of attributes wins.
        let folders = old.iter().chain(&new).map(|it| &it.folder).filter(|folder| it.to.starts_with(folder));
        let folder = folders.chain([&target.top]).max_by_key(|folder| folder.as_os_str().len()).unwrap_or(&target.top);
        let attributes = old.as_ref().filter(|it| it.name.is_some()).map_or("!filter", |it| &it.attributes);
        let line = format!("/{} {attributes}", pattern::literal(&it.to, folder).replace(' ', "[[:space:]]"));
        added.entry(folder.join(".gitattributes")).or_default().push((None, line));
    }
    found.repairs.extend(
        added
            .iter()
            .filter(|(path, _)| sides.may_edit(path))
            .filter_map(|(path, lines)| with_lines(sides, path, lines)),
    );
    found
}
