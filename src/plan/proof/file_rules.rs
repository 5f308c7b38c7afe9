//! Checks that permission rules for a file still apply after the file moves.
//!
//! A deny or ask rule for `Read`, `Edit`, `Write` or `Bash` may contain a path. When the file at
//! that path moves, this check adds a rule for the new path to the same settings file. For example,
//! when `commands/deploy.md` becomes a skill:
//!
//! ```text
//! existing deny rule   Edit(.claude/commands/deploy.md)
//! added deny rule      Edit(.claude/skills/deploy/SKILL.md)
//! ```
//!
//! If the settings file may not be edited, the move is held instead.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::name_rules::{Loss, SettingsRepair};
use super::{Differences, MovedFile, Sides};
use crate::base::{paths, text};
use crate::files::{Node, pattern};
use crate::syntax::quote;
use crate::view::permissions::{CommandRules, FileRules, PathMove};
use crate::view::settings::{Effect, Setting};

/// A permission rule that must be added. The rule's pattern is the path `place` followed by the
/// text `rest`, such as `.claude/skills/deploy` followed by `/**`.
struct Missing<'a> {
    source: &'a Path,
    earlier: &'a Setting,
    list: usize,
    place: PathBuf,
    rest: String,
}

pub fn compare(sides: &Sides) -> Differences {
    let mut found = Differences::default();
    let mut files: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    let home = sides.before.home.clone().filter(|_| !sides.plan.root.is_confined);
    let moves_text = !sides.carried.is_empty() || !sides.plan.intent.merged.is_empty();
    for start in sides.starts().into_iter().chain(home).filter(|_| moves_text) {
        for file in sides.settings_paths(&start) {
            files.entry(file).or_default().push(start.clone());
        }
    }
    for ((path, scope), starts) in files {
        let Some([before, after]) = sides.settings(&path, scope) else { continue };
        let mut repair = SettingsRepair::new(sides, &before, &after, &mut found);
        for (tool, effect) in FileRules::TOOLS
            .into_iter()
            .flat_map(|tool| [(tool, Effect::Deny), (tool, Effect::Ask)])
        {
            let mut added = HashSet::default();
            for start in &starts {
                let [earlier, later] = [&before, &after]
                    .map(|settings| FileRules::new(sides.before, settings, start, tool, effect));
                if earlier.rules.is_empty() {
                    break;
                }
                let mut missing = for_folders(sides, &earlier, &later);
                // New rules for a folder usually cover the files in that folder too. Add the folder
                // rules first; this check then runs again, and finds any files that are still
                // uncovered.
                if missing.is_empty() || !sides.may_edit_settings(&after) {
                    missing.extend(for_files(sides, &earlier, &later));
                }
                for Missing { source, earlier: old, list, place, rest } in missing {
                    let (lead, list) = &earlier.lists[list];
                    let is_below = place.starts_with(&list.base);
                    let (lead, base) = if is_below {
                        (*lead, &*list.base)
                    } else {
                        ("//", place.ancestors().last().unwrap_or(&place))
                    };
                    let lead = if lead == "./" && !old.text.contains("(./") { "" } else { lead };
                    let rule = format!("{tool}({lead}{}{rest})", pattern::literal(&place, base));
                    if repair.needs(source, &old.span, &quote::json(&rule), Loss::Refused)
                        && is_below
                        && added.insert(rule.clone())
                    {
                        repair.add_rule(effect, None, &rule);
                    }
                }
            }
        }
        if let Some(start) = starts.first() {
            add_command_rules(sides, start, &mut repair);
        }
        repair.finish();
    }
    found
}

/// For each `Bash(…)` deny or ask rule that contains the path of a moved script, adds the same rule
/// with the script's new path.
fn add_command_rules(sides: &Sides, start: &Path, repair: &mut SettingsRepair) {
    let rules = CommandRules { project: start, home: sides.before.home.as_deref() };
    let moves = LazyCell::new(|| path_moves(sides));
    for effect in [Effect::Deny, Effect::Ask] {
        let later = Vec::from_iter(repair.after.rules_with(effect).map(|rule| &*rule.text));
        let mut added = HashSet::default();
        for earlier in
            repair.before.rules_with(effect).filter(|rule| rule.text.starts_with("Bash("))
        {
            for (source, rule) in rules.missing(&earlier.text, &later, &moves) {
                if repair.needs(&source, &earlier.span, &quote::json(&rule), Loss::Refused)
                    && added.insert(rule.clone())
                {
                    repair.add_rule(effect, Some(earlier), &rule);
                }
            }
        }
    }
}

fn path_moves(sides: &Sides) -> Vec<PathMove> {
    let origins = &sides.plan.intent.origins;
    let mut moves = Vec::<PathMove>::new();
    for MovedFile { from, to, .. } in sides.carried.iter().filter(|carried| carried.leaves) {
        // `sides.carried` lists each moved folder directly before the files inside it. So if this
        // file's parent folder also moves, that folder is the entry most recently pushed to
        // `moves`.
        match moves.last_mut().filter(|_| origins.contains_key(paths::parent(to))) {
            Some(folder) => folder.files.push(paths::relative(to, &folder.to)),
            None => {
                let changes_scope = sides.plan.intent.leaves_scope(&from.join("SKILL.md"));
                moves.push(PathMove {
                    from: from.clone(),
                    to: to.clone(),
                    files: vec![],
                    changes_scope,
                });
            }
        }
    }
    moves
}

fn is_folder(sides: &Sides, carried: &MovedFile) -> bool {
    carried.is_folder
        || matches!(sides.plan.planned(&carried.to), Some(Node::Symlink(_)))
            && sides.before.tree.is_folder(&carried.from)
}

/// Returns the permission rules to add for the new paths of moved folders. One is added for every
/// old rule that matched the folder itself, or that could match a file created in the folder later.
fn for_folders<'a>(
    sides: &'a Sides,
    earlier: &'a FileRules,
    later: &FileRules,
) -> Vec<Missing<'a>> {
    let mut missing = vec![];
    let outermost = sides.carried.iter().filter(|carried| {
        is_folder(sides, carried)
            && !sides.plan.intent.origins.contains_key(paths::parent(&carried.to))
    });
    for MovedFile { from, real, to, .. } in
        outermost.filter(|carried| later.matching(&carried.to, true).is_none())
    {
        let mut add = |earlier, list, rest| {
            missing.push(Missing { source: from, earlier, list, place: to.clone(), rest })
        };
        if let Some((rule, list, _)) =
            [from, real].into_iter().find_map(|path| earlier.matching(path, true))
        {
            add(rule, list, "/**".into());
            continue;
        }
        let present = later.lists.iter().flat_map(|(_, list)| list.within(to));
        let mut present: BTreeSet<String> =
            present.filter(|(pattern, _)| !pattern.is_negative()).map(|(_, rest)| rest).collect();
        for (index, (_, list)) in earlier.lists.iter().enumerate() {
            for (pattern, rest) in list
                .within(real)
                .into_iter()
                .filter(|(pattern, rest)| !pattern.is_negative() && !rest.is_empty())
            {
                if present.insert(rest.clone()) {
                    add(earlier.rules[pattern.number - 1], index, format!("/{rest}"));
                }
            }
        }
    }
    missing
}

/// Returns the permission rules to add, so that each moved file is as restricted at its new path as
/// at its old path.
fn for_files<'a>(sides: &'a Sides, earlier: &'a FileRules, later: &FileRules) -> Vec<Missing<'a>> {
    // Group the missing rules, so that a group can later be replaced with one pattern. The key is
    // the outermost path that the old rule matched, and the destination `skills` folder.
    let mut groups: BTreeMap<(&Path, &Path), Vec<Missing>> = BTreeMap::new();
    let files = sides
        .carried
        .iter()
        .filter(|carried| !is_folder(sides, carried))
        .map(|carried| (&carried.from, &carried.real, &carried.to));
    for (from, real, to) in
        files.chain(sides.plan.intent.merged.iter().map(|(from, to)| (from, from, to)))
    {
        let Some((rule, list, guarded)) =
            [from, real].into_iter().find_map(|path| earlier.matching(path, false))
        else {
            continue;
        };
        // Claude Code also applies rules to a symlink's target, so a symlink needs no new rule if a
        // rule matches its target.
        let is_target_covered = || {
            let tree = sides.after.tree;
            let target = tree.real(to).join(if tree.is_folder(to) { "SKILL.md" } else { "" });
            later.matching(&target, false).is_some()
        };
        let is_symlink = matches!(sides.plan.planned(to), Some(Node::Symlink(_)));
        if later.matching(to, false).is_none() && !(is_symlink && is_target_covered()) {
            let missing = Missing {
                source: from,
                earlier: rule,
                list,
                place: to.clone(),
                rest: String::new(),
            };
            groups.entry((guarded, paths::parent(paths::parent(to)))).or_default().push(missing);
        }
    }
    let mut neighbours = HashMap::default();
    for ((_, skills), group) in &mut groups {
        if group.len() < 2 || !group.iter().all(|missing| missing.place.ends_with("SKILL.md")) {
            continue;
        }
        let neighbours = neighbours.entry(*skills).or_insert_with(|| {
            let children = sides.after.tree.children(skills);
            BTreeSet::from_iter(children.iter().map(|child| text::folded(paths::file_name(child))))
        });
        let Some(rest) = one_pattern_for(group, neighbours) else { continue };
        for missing in group {
            missing.place = skills.to_path_buf();
            missing.rest = rest.clone();
        }
    }
    groups.into_values().flatten().collect()
}

/// Returns one pattern that matches all the skills in `group` and no other skills, so that one rule
/// for a folder of commands does not turn into many rules. `neighbours` lists every name in the
/// `skills` folder.
///
/// For example, `git-commit` and `git-push` give `/git-*/**`, unless a skill such as `git-log`
/// exists outside the group.
fn one_pattern_for(group: &[Missing], neighbours: &BTreeSet<String>) -> Option<String> {
    let names: Vec<String> = group
        .iter()
        .map(|missing| text::folded(paths::file_name(paths::parent(&missing.place))))
        .collect();
    let ends = names[0].rmatch_indices('-').map(|(at, _)| at + 1).chain([0]);
    let prefix = ends
        .map(|end| &names[0][..end])
        .find(|prefix| names.iter().all(|name| name.starts_with(prefix)))?;
    let matched =
        neighbours.range(prefix.to_owned()..).take_while(|name| name.starts_with(prefix)).count();
    let rest = if prefix.is_empty() {
        "/**".into()
    } else {
        format!("/{}*/**", pattern::literal(Path::new(prefix), Path::new("")))
    };
    (matched == names.len()).then_some(rest)
}
