//! What the user should know about a migration, though it holds nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::candidate::{Candidate, Form};
use super::inputs::MigrationInputs;
use super::{Item, MigrateOptions, Outcome, import};
use crate::agents;
use crate::agents::{Agent, claude};
use crate::base::diagnostic::{Diagnostic, Severity, a_few, count, quoted_list};
use crate::base::{limits, paths};
use crate::skill::{PromptFile, description};
use crate::view::needs::INSTRUCTION_FILES;
use crate::view::{Kind, Scope, ScopeKind, Workspace};

/// Notes on one command that migrates. They point into its new page.
pub fn about(inputs: &MigrationInputs, candidate: &Candidate) -> Vec<Diagnostic> {
    let (entry, page, mut notes) = (candidate.entry, candidate.page(), vec![]);
    let name = entry.scope.slash_name(&candidate.name);
    if let Some(ownership) = entry.ownership(inputs.workspace) {
        let message =
            format!("`/{name}` {}, and the skill will not get its updates", ownership.describe());
        notes.push(Diagnostic::warning(message).code("owned").file(&page));
    }
    let gains_name =
        entry.frontmatter().is_none_or(|frontmatter| frontmatter.get("name").is_none())
            && !name.contains(':');
    if entry.scope.kind == ScopeKind::Project && gains_name && inputs.is_published(entry) {
        let note = Diagnostic::info(format!(
            "a plugin publishes `/{name}`, whose `name:` lets its users leave out the prefix"
        ));
        notes.push(note.code("bare-name").file(&page).help("if they should not, delete `name:`"));
    }
    if let Form::PromptFile { dormant, switched_on, .. } = &candidate.form {
        for key in dormant {
            let effect = if *key == "name" {
                "add a slash name"
            } else {
                "hide it until a matching file is touched"
            };
            let note =
                Diagnostic::info(format!("`{key}:` in `/{name}` is now a comment")).file(&page);
            let code = if *key == "name" { "dormant-name" } else { "dormant-paths" };
            notes.push(
                note.code(code)
                    .note(format!("it did nothing in a command; in a skill it would {effect}")),
            );
        }
        if let Some(keys) = switched_on {
            let effect = if keys.is_empty() { "nothing".into() } else { quoted_list(keys) };

            notes.push(
                Diagnostic::warning(format!("repairing `/{name}` switches on {effect}"))
                    .code("switched-on")
                    .file(&page),
            );
        }
    }
    if let Form::Imported { remarks, .. } = &candidate.form {
        notes.extend(remarks.iter().map(|(code, remark)| match *code {
            "runs-unasked" => Diagnostic::warning(format!("`/{name}` {remark}")).file(&page),
            _ => Diagnostic::info(format!("`/{name}` {remark}")).code(code).file(&page),
        }));
    }
    if entry.page.as_ref().is_ok_and(|page| page.file.saved_as.is_utf16())
        && matches!(candidate.form, Form::PromptFile { .. })
    {
        let keys: Vec<_> = claude::KEYS
            .iter()
            .filter(|key| entry.frontmatter().is_some_and(|it| it.get(key).is_some()))
            .collect();
        let warning = Diagnostic::warning(format!(
            "`/{name}` was UTF-16, which Claude Code cannot read; it is now UTF-8"
        ));
        let effect = (!keys.is_empty()).then(|| format!("that switches on {}", quoted_list(keys)));
        notes.push(effect.into_iter().fold(warning.file(&page), Diagnostic::note));
    }
    notes
}

pub fn has_weak_description(candidate: &Candidate) -> bool {
    let is_weak = |page: &Arc<PromptFile>| description::is_weak(page.text(), &page.frontmatter);
    matches!(candidate.form, Form::PromptFile { .. })
        && candidate.entry.page.as_ref().is_ok_and(is_weak)
}

/// The files of `notes` that are worth a look: first what may be broken, then the documents that people start from.
pub fn to_review(workspace: &Workspace, notes: &[Diagnostic]) -> Vec<PathBuf> {
    let rank = |note: &Diagnostic| {
        let path = note.path.as_ref()?;
        let depth = workspace.inner_path(path).components().count();
        let is_document = crate::base::paths::is_prose(path);
        let is_read_first = depth == 1
            || INSTRUCTION_FILES.contains(&paths::file_name(path))
            || path.ends_with("SKILL.md");
        let urgency = match note.code {
            Some("folder-mention") if !is_document => 2,
            Some("folder-mention") if is_read_first => 3,
            Some("folder-mention") => return None,
            _ if note.severity > Severity::Note => 0,
            _ => 1,
        };
        Some((urgency, depth, path.clone()))
    };
    let (ranked, mut seen) =
        (notes.iter().filter_map(rank).collect::<BTreeSet<_>>(), BTreeSet::new());
    ranked.into_iter().map(|(.., path)| path).filter(|path| seen.insert(path.clone())).collect()
}

/// A source whose skill is there already, and that no link explains.
pub fn about_leftover(candidate: &Candidate) -> Option<Diagnostic> {
    let note = Diagnostic::info(format!(
        "`/{}` has a skill with the same text already",
        candidate.entry.slash_name()
    ));
    let wins = (candidate.entry.scope.kind == ScopeKind::Plugin).then_some(
        "in a plugin the command wins, so the skill's frontmatter counts only once it is gone",
    );
    let note = wins.into_iter().fold(note, Diagnostic::note);
    let note = note
        .code("kept-source")
        .file(&candidate.entry.path)
        .help("once nothing else needs this file, delete it");
    (!candidate.relocation.keeps_source && candidate.entry.link.is_none()).then_some(note)
}

/// The repository's other commands. Some are templates for other people, so they migrate only on request.
pub fn about_others(
    inputs: &MigrationInputs,
    scope: &Scope,
    options: &MigrateOptions,
) -> Vec<Diagnostic> {
    let mut others: BTreeMap<_, (&Scope, usize)> = BTreeMap::new();
    let is_migrating = |path: &std::path::Path| {
        inputs.targets.iter().flat_map(|it| &it.command_paths).any(|it| path.starts_with(it))
    };
    for entry in
        inputs.view.entries.iter().filter(|entry| entry.kind == Kind::Command && options.is_plain())
    {
        if entry.scope.kind >= ScopeKind::Project
            && !is_migrating(&entry.path)
            && !inputs.configuration.excludes(&entry.path)
            && entry.ownership(inputs.workspace).is_none()
            && inputs.targets[0].kind != ScopeKind::Personal
        {
            others.entry((&entry.scope.base, entry.scope.kind)).or_insert((&entry.scope, 0)).1 += 1;
        }
    }
    let others: Vec<_> = match options.from {
        Some(_) => inputs
            .import
            .iter()
            .flat_map(|it| &it.elsewhere)
            .map(|(scope, files)| (scope, *files))
            .collect(),
        None => others.into_values().collect(),
    };
    let message = match &others[..] {
        [] => return vec![],
        [(only, commands)] => format!(
            "the {} in `{}` has {} too",
            only.kind,
            inputs.workspace.show(&only.base),
            count(*commands, "command")
        ),
        _ => format!(
            "{} other projects and plugins have {} too",
            others.len(),
            count(others.iter().map(|it| it.1).sum(), "command")
        ),
    };
    let mut note = Diagnostic::info(message).code("other-scope");
    if others.len() > 1 {
        note = note.note(a_few(others.iter().map(|(it, _)| inputs.workspace.show(&it.base))));
    }
    let flags = options.lasting_flags();
    let words = Vec::from_iter(
        ["migrate", "--workspace"].into_iter().chain(flags.iter().map(String::as_str)),
    );
    vec![note.help(format!(
        "to migrate all, run `{}`; `-C DIR` picks one",
        inputs.workspace.command(scope, &words)
    ))]
}

/// Where always-on rules belong, and in a plain run which other agents have files that could migrate.
pub fn about_formats(
    inputs: &MigrationInputs,
    scope: &Scope,
    options: &MigrateOptions,
    items: &[Item],
) -> Vec<Diagnostic> {
    let mut notes = vec![];
    if items.iter().any(|item| matches!(item.outcome, Outcome::Stays(import::ALWAYS_ON))) {
        let file = if agents::is_claude_alone(&options.agents) { "CLAUDE.md" } else { "AGENTS.md" };
        let note =
            Diagnostic::info("a rule that is always on is no skill, since a skill loads on demand");
        notes.push(note.code("always-on").help(format!("its text belongs in `{file}`")));
    }
    let rulesync = ["rulesync.jsonc", "rulesync.json"].map(|name| scope.base.join(name));
    let deletes = |file: &&PathBuf| {
        let source = inputs
            .workspace
            .tree
            .text(file, limits::PROMPT_BYTES)
            .map(|file| file.text)
            .unwrap_or_default();
        source.replace(' ', "").contains("\"delete\":true")
            && (source.contains("\"skills\"") || source.contains("\"*\""))
    };
    if let Some(file) = rulesync.iter().find(deletes) {
        let warning = Diagnostic::warning(
            "`rulesync generate` deletes each skill that has no source in `.rulesync`",
        );
        notes.push(warning.code("owned").file(file).help("copy your skills to `.rulesync/skills`"));
    }
    for origin in super::formats::agents().filter(|_| options.is_plain()) {
        if import::count_new(inputs.workspace, scope, &inputs.view, origin) == 0 {
            continue;
        }
        let from = MigrateOptions {
            from: Some(origin),
            agents: vec![Agent::CLAUDE],
            ..MigrateOptions::default()
        };
        let files =
            super::plan(inputs.workspace, scope, &from).map_or(0, |trial| trial.migrated().count());
        if files > 0 {
            let (agent, files) = (origin, count(files, "file"));
            let command = inputs.workspace.command(
                scope,
                &[&["migrate", "--from", &agent.flag()], &options.preview[..]].concat(),
            );
            let note = Diagnostic::info(format!("{agent} has {files} here that could migrate too"));
            notes.push(note.code("other-format").help(format!("run `{command}`")));
        }
    }
    notes
}
