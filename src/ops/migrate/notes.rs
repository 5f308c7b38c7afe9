//! Notes and warnings that the user should see after a migration. None of them stops a command from
//! migrating.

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

/// The notes about one migrated command. Each note gives the path of the new SKILL.md.
pub fn about(inputs: &MigrationInputs, candidate: &Candidate) -> Vec<Diagnostic> {
    let (entry, skill_md, mut notes) = (candidate.entry, candidate.skill_md(), vec![]);
    let name = entry.scope.slash_name(&candidate.name);
    if let Some(ownership) = entry.ownership(inputs.workspace) {
        let message = format!(
            "the command `/{name}` {}; when that tool updates the command, the new skill will \
             not be updated",
            ownership.describe()
        );
        notes.push(Diagnostic::warning(message).code("owned").file(&skill_md));
    }
    let gains_name =
        entry.frontmatter().is_none_or(|frontmatter| frontmatter.get("name").is_none())
            && !name.contains(':');
    if entry.scope.kind == ScopeKind::Project && gains_name && inputs.is_published(entry) {
        let note = Diagnostic::info(format!(
            "`/{name}` is also part of a plugin; its SKILL.md gained a `name:`, so the plugin's \
             users can run it without the `plugin-name:` prefix"
        ));
        notes.push(
            note.code("bare-name").file(&skill_md).help("to require the prefix, delete `name:`"),
        );
    }
    if let Form::PromptFile { dormant, switched_on, .. } = &candidate.form {
        for key in dormant {
            let effect = if *key == "name" {
                "give the skill a second slash name"
            } else {
                "keep the skill inactive until Claude works on a file that matches `paths:`"
            };
            let note = Diagnostic::info(format!(
                "`{key}:` was commented out in the frontmatter of `/{name}`"
            ))
            .file(&skill_md);
            let code = if *key == "name" { "dormant-name" } else { "dormant-paths" };
            notes.push(
                note.code(code).note(format!(
                    "the key had no effect in a command; in a skill it would {effect}"
                )),
            );
        }
        if let Some(keys) = switched_on {
            let effect = if keys.is_empty() { "nothing".into() } else { quoted_list(keys) };

            notes.push(
                Diagnostic::warning(format!(
                    "repairing the frontmatter of `/{name}` turns on {effect}"
                ))
                .code("switched-on")
                .file(&skill_md),
            );
        }
    }
    if let Form::Imported { remarks, .. } = &candidate.form {
        notes.extend(remarks.iter().map(|(code, remark)| match *code {
            "runs-unasked" => Diagnostic::warning(format!("`/{name}` {remark}")).file(&skill_md),
            _ => Diagnostic::info(format!("`/{name}` {remark}")).code(code).file(&skill_md),
        }));
    }
    if entry.prompt_file.as_ref().is_ok_and(|file| file.file.saved_as.is_utf16())
        && matches!(candidate.form, Form::PromptFile { .. })
    {
        let keys: Vec<_> = claude::KEYS
            .iter()
            .filter(|key| {
                entry.frontmatter().is_some_and(|frontmatter| frontmatter.get(key).is_some())
            })
            .collect();
        let warning = Diagnostic::warning(format!(
            "the command file of `/{name}` was UTF-16, which Claude Code cannot read; the new \
             SKILL.md is UTF-8"
        ));
        let effect = (!keys.is_empty()).then(|| {
            format!(
                "now that Claude Code can read the file, these frontmatter keys take effect: {}",
                quoted_list(keys)
            )
        });
        notes.push(effect.into_iter().fold(warning.file(&skill_md), Diagnostic::note));
    }
    notes
}

pub fn has_weak_description(candidate: &Candidate) -> bool {
    let is_weak = |file: &Arc<PromptFile>| description::is_weak(file.text(), &file.frontmatter);
    matches!(candidate.form, Form::PromptFile { .. })
        && candidate.entry.prompt_file.as_ref().is_ok_and(is_weak)
}

/// Picks the files in `notes` that the user should review, most urgent first. Files that the
/// migration may have broken are at the top. Prominent documents that merely mention the commands
/// folder, such as a README, are at the bottom.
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
    let ranked: BTreeSet<_> = notes.iter().filter_map(rank).collect();
    let mut seen = BTreeSet::new();
    ranked.into_iter().map(|(.., path)| path).filter(|path| seen.insert(path.clone())).collect()
}

/// A note that suggests deleting a command whose skill already exists. There is no note if the
/// command is a symlink, or is being kept on purpose.
pub fn about_leftover(candidate: &Candidate) -> Option<Diagnostic> {
    let note = Diagnostic::info(format!(
        "the command `/{}` was already migrated: a skill with the same text exists",
        candidate.entry.slash_name()
    ));
    let wins = (candidate.entry.scope.kind == ScopeKind::Plugin).then_some(
        "in a plugin the command overrides the skill, so the skill's frontmatter has no effect until the command is deleted",
    );
    let note = wins.into_iter().fold(note, Diagnostic::note);
    let note = note
        .code("kept-source")
        .file(&candidate.entry.path)
        .help("delete the command file once nothing else needs it");
    (!candidate.relocation.keeps_source && candidate.entry.link.is_none()).then_some(note)
}

/// A note about commands in the repository's other projects and plugins. Some of those commands are
/// templates for other people, so they migrate only on request.
pub fn about_others(
    inputs: &MigrationInputs,
    scope: &Scope,
    options: &MigrateOptions,
) -> Vec<Diagnostic> {
    let mut others: BTreeMap<_, (&Scope, usize)> = BTreeMap::new();
    let is_migrating = |path: &std::path::Path| {
        inputs
            .targets
            .iter()
            .flat_map(|target| &target.command_paths)
            .any(|folder| path.starts_with(folder))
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
            .flat_map(|import| &import.elsewhere)
            .map(|(scope, files)| (scope, *files))
            .collect(),
        None => others.into_values().collect(),
    };
    let message = match &others[..] {
        [] => return vec![],
        [(only, commands)] => format!(
            "the {} in `{}` has {} that could migrate too",
            only.kind,
            inputs.workspace.show(&only.base),
            count(*commands, "command")
        ),
        _ => format!(
            "{} other projects and plugins have {} that could migrate too",
            others.len(),
            count(others.iter().map(|(_, commands)| commands).sum(), "command")
        ),
    };
    let mut note = Diagnostic::info(message).code("other-scope");
    if others.len() > 1 {
        note = note.note(a_few(others.iter().map(|(other, _)| inputs.workspace.show(&other.base))));
    }
    let flags = options.lasting_flags();
    let words = Vec::from_iter(
        ["migrate", "--workspace"].into_iter().chain(flags.iter().map(String::as_str)),
    );
    vec![note.help(format!(
        "to migrate all, run `{}`; to migrate one project or plugin, use `-C DIR`",
        inputs.workspace.command(scope, &words)
    ))]
}

/// Notes about other agents' files: where the text of an always-on rule belongs, whether rulesync
/// would delete the new skills, and which agents have files that could be imported.
pub fn about_formats(
    inputs: &MigrationInputs,
    scope: &Scope,
    options: &MigrateOptions,
    items: &[Item],
) -> Vec<Diagnostic> {
    let mut notes = vec![];
    if items.iter().any(|item| matches!(item.outcome, Outcome::Stays(import::ALWAYS_ON))) {
        let file = if agents::is_claude_alone(&options.agents) { "CLAUDE.md" } else { "AGENTS.md" };
        let note = Diagnostic::info(
            "an always-on rule, which its agent loads in every conversation, cannot become a \
             skill: skills load only on demand",
        );
        notes.push(note.code("always-on").help(format!("the rule's text belongs in `{file}`")));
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
            "`rulesync generate` would delete the new skills: this project configures it to \
             delete every skill that is not in `.rulesync`",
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
