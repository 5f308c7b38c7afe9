//! Lint rules for two skills or commands that have the same name.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::prelude::*;
use crate::syntax::code::Code;
use crate::view::names::Names;
use crate::view::{Entry, Kind, View, Workspace, migrated};

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// Two skills or commands in different scopes (such as personal and project) have the same
    /// name, so one overrides the other. The finding is on the overridden one, which does not run
    /// when you type the name. A common case is a personal skill that overrides a project's skill.
    /// The project's skill then still works on other people's computers.
    Hidden = "hidden", Warning, Names;

    /// Error.
    ///
    /// A command and a skill in the same scope have the same name, so typing the name runs only one
    /// of them. In a plugin, the command overrides the skill. Everywhere else, the skill overrides
    /// the command.
    ///
    /// If only the overriding file has `disable-model-invocation: true`, the model runs the
    /// overridden file instead. The same name then runs one file when you type it, and another when
    /// the model invokes it.
    ///
    /// Two harmless cases are not reported. In the first, the command and the skill have the same
    /// body and settings, as they do after `skill migrate --keep`. In the second, one file is a
    /// short wrapper that tells the model to read the other file. The finding is only advice if the
    /// overridden file has no text of its own except examples, and no setting of its own.
    DuplicateName = "duplicate-name", Error, Names;
}

fn check(targets: &CheckTargets, options: &CheckOptions, findings: &mut Vec<Finding>) {
    let View { workspace, entries, .. } = &targets.view;
    // Group the skill and command names by scope and by project, to avoid comparing every pair. A
    // repository may contain thousands of projects, but a name can conflict only with names in the
    // same project, in its parent folders, or outside any project.
    let (mut by_scope, mut by_project) =
        (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
    for (index, entry) in entries.iter().enumerate() {
        let Some(claim) = targets.view.claim(index) else { continue };
        by_scope.entry(Arc::as_ptr(&entry.scope)).or_default().push((index, claim));
        let project =
            (entry.scope.kind == ScopeKind::Project).then(|| entry.scope.base.as_os_str());
        by_project.entry(project).or_default().push((index, claim));
    }
    let mut duplicates = vec![];
    for own in by_scope.into_values() {
        let scope = &*entries[own[0].0].scope;
        if !targets.checks(scope) {
            continue;
        }
        let from_there =
            (scope.kind == ScopeKind::Project && scope.base != workspace.start).then(|| {
                let projects =
                    scope.base.ancestors().map(|folder| Some(folder.as_os_str())).chain([None]);
                Names::among(
                    projects
                        .filter_map(|project| by_project.get(&project))
                        .flatten()
                        .copied()
                        .collect(),
                    &scope.base,
                )
            });
        let (names, prefix) =
            (from_there.as_ref().unwrap_or_else(|| targets.view.names()), scope.slash_name(""));
        for (index, name) in
            own.iter().flat_map(|(index, claim)| claim.names().map(move |name| (index, name)))
        {
            let Some((first, others)) = names.claimants(name).split_first() else { continue };
            let (winner, loser) = (&entries[*first], &entries[*index]);
            // The after-edit hook checks only the edited file. If that file now overrides another
            // skill or command with the same name, report the overridden one too.
            let is_cause =
                || options.is_unasked && *winner.scope == *scope && targets.is_checked(winner);
            let has_lost = name.starts_with(&prefix) && others.contains(index);
            // Two folders that contain plugins with the same name do not conflict, because a user
            // installs only one of them.
            let is_twin = scope.kind == ScopeKind::Plugin
                && winner.scope.namespace == scope.namespace
                && winner.scope.base != scope.base;
            if has_lost
                && !is_twin
                && (targets.is_checked(loser) || is_cause())
                && !is_copy(loser, winner)
                && !delegates(loser, winner)
            {
                let [command, skill] =
                    if loser.kind == Kind::Command { [loser, winner] } else { [winner, loser] };
                if command.scope == skill.scope
                    && command.kind != skill.kind
                    && !options.is_unasked
                    && !migrated::are_far_apart(body_of(command), body_of(skill))
                {
                    duplicates.push((findings.len(), (command, skill.path.clone())));
                }
                findings.push(lost(&targets.view, name, loser, winner).file(&loser.path));
            }
        }
    }
    suggest_merges(workspace, duplicates, findings);
}

/// Suggests `migrate --merge` where a command was migrated to the skill that it now duplicates.
/// Each duplicate is the index of its finding, the command, and the skill's path.
fn suggest_merges(
    workspace: &Workspace,
    duplicates: Vec<(usize, (&Entry, PathBuf))>,
    findings: &mut [Finding],
) {
    let (positions, pairs): (Vec<_>, Vec<_>) = duplicates.into_iter().unzip();
    let bases = migrated::bases(workspace, &pairs);
    for (position, (command, _)) in positions
        .into_iter()
        .zip(pairs)
        .filter(|(_, (command, _))| bases.contains_key(&command.path))
    {
        let merge =
            workspace.command(&command.scope, &["migrate", &command.slash_name(), "--merge"]);
        findings[position]
            .diagnostic
            .helps
            .insert(0, format!("to merge the command's changes into the skill, run `{merge}`"));
    }
}

fn lost(view: &View, name: &str, loser: &Entry, winner: &Entry) -> Finding {
    let rival = format!("the {} `{}`", winner.describe(), view.workspace.show(&winner.path));
    if loser.slash_name() != name {
        Finding::new(
            Rule::IneffectiveName,
            format!("`name:` has no effect here, because typing `/{name}` runs {rival}"),
        )
        .help("change or remove `name:`")
        .advice_if(loser.scope.kind == ScopeKind::Plugin && loser.scope == winner.scope)
    } else if loser.scope == winner.scope && is_left_to_the_model(loser, winner) {
        let message =
            format!("typing `/{name}` runs {rival}, but the model still runs this {}", loser.kind);
        Finding::new(Rule::DuplicateName, message)
            .help("rename one of the two, or delete the one whose text you do not need")
    } else if loser.scope == winner.scope {
        // Name the plugin, because the file may also belong to another plugin, and run from there.
        let declared = loser.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        let problem = match &loser.scope.namespace {
            // A user can still type the skill's `name:`, but the Skill tool does not know that name.
            Some(_)
                if loser.kind == Kind::Skill && declared.is_some_and(|own| own != loser.name) =>
            {
                "the model cannot invoke this skill".into()
            }
            Some(plugin) => format!("the plugin `{plugin}` never runs this {}", loser.kind),
            None => format!("this {} never runs", loser.kind),
        };
        let help = match calls_by_name(winner, loser) {
            true => {
                "the command calls the skill, but that call runs the command again; rename one of the two"
            }
            false => "rename one of the two, or delete the one whose text you do not need",
        };
        Finding::new(Rule::DuplicateName, format!("{problem}: `/{name}` runs {rival}"))
            .help(help)
            .advice_if(repeats_instructions(loser, winner) && !loses_settings(loser, winner))
    } else {
        let free = view.free_name(&loser.scope, &loser.name, "old");
        let rename = view.workspace.command(&loser.scope, &["rename", &loser.name, &free]);
        Finding::new(Rule::Hidden, format!("`/{name}` runs {rival}, not this {}", loser.kind))
            .help(format!("to be able to use both, run `{rename}`"))
    }
}

/// Whether the model runs `loser` although `winner` has the name. That happens when only `winner`
/// has `disable-model-invocation`, because the model skips it.
fn is_left_to_the_model(loser: &Entry, winner: &Entry) -> bool {
    let is_manual = |entry: &Entry| {
        entry.frontmatter().is_some_and(|frontmatter| !frontmatter.model_can_invoke())
    };
    is_manual(winner) && !is_manual(loser)
}

/// Whether one of the two entries is a short wrapper that refers to the other's file. Plugins that
/// support several agents often have such wrappers.
fn delegates(a: &Entry, b: &Entry) -> bool {
    const WRAPPER_LINES: usize = 40;
    let wraps = |wrapper: &Entry, other: &Entry| {
        let way = paths::slashed(&paths::relative(&other.path, &other.scope.folder));
        let [body, other_body] = [wrapper, other].map(body_of);
        let lines = Vec::from_iter(body.lines().filter(|line| !line.trim().is_empty()));
        // A file that repeats half of its lines from the other is a diverged copy, even if it
        // mentions the other's path.
        let repeated = lines.iter().filter(|line| other_body.contains(**line));
        body.contains(&way) && lines.len() <= WRAPPER_LINES && repeated.count() * 2 < lines.len()
    };
    a.scope == b.scope && a.kind != b.kind && (wraps(a, b) || wraps(b, a))
}

/// Whether two entries are the same, as after `migrate --keep` or through a symlink, so that it does
/// not matter which one runs. They must have the same body, and `a` (the overridden one) must have no
/// setting that `b` lacks.
fn is_copy(a: &Entry, b: &Entry) -> bool {
    let words = |entry: &Entry| {
        let prompt_file = entry.prompt_file.as_ref().ok()?;
        let (body, mut splices) =
            (prompt_file.body().trim(), crate::syntax::splice::Splices::default());
        links::links(body).into_iter().for_each(|link| _ = splices.replace(link.span, ""));
        Some(splices.apply(body))
    };
    a.scope == b.scope
        && a.name == b.name
        && !loses_settings(a, b)
        && words(a).is_some_and(|text| Some(text) == words(b))
}

/// Whether `winner` is a command that tells the model to use the skill `loser`.
fn calls_by_name(winner: &Entry, loser: &Entry) -> bool {
    let body = body_of(winner).replace(['`', '*'], "");
    let calls = [format!("{} skill", loser.name), format!("skill {}", loser.name)];
    winner.kind == Kind::Command && calls.iter().any(|call| body.contains(call))
}

/// The body of the entry's file, or "" if the file cannot be read.
fn body_of(entry: &Entry) -> &str {
    entry.prompt_file.as_ref().map_or("", |file| file.body())
}

/// Whether `winner` has every line of `loser`, apart from headings and sections of examples.
fn repeats_instructions(loser: &Entry, winner: &Entry) -> bool {
    let [body, other_body] = [loser, winner].map(body_of);
    let (code, others) = (Code::find(body, 0), HashSet::from_iter(other_body.lines()));
    let mut is_example = false;
    text::lines(body).all(|(offset, line)| {
        let is_heading = line.starts_with('#') && code.fence_at(offset).is_none();
        if is_heading {
            is_example = line.to_lowercase().contains("example");
        }
        is_heading || is_example || line.trim().is_empty() || others.contains(line)
    })
}

/// Whether `loser` has a setting that changes how it runs, and `winner` lacks that setting.
fn loses_settings(loser: &Entry, winner: &Entry) -> bool {
    const KEYS: [&str; 6] = [
        "allowed-tools",
        "disallowed-tools",
        "disable-model-invocation",
        "model",
        "context",
        "hooks",
    ];
    let has = |entry: &Entry, key: &str| {
        entry.frontmatter().is_some_and(|frontmatter| frontmatter.get(key).is_some())
    };
    KEYS.iter().any(|key| has(loser, key) && !has(winner, key))
        || is_left_to_the_model(loser, winner)
}
