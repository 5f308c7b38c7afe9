//! Plans `skill extract`, which moves sections of always-loaded instruction files, such as
//! `CLAUDE.md`, into skills.

pub mod choice;
mod survey;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use self::choice::Choice;
pub use self::survey::{Survey, SurveyedSection};
use super::new::from::{self, SectionId};
use super::new::options::Invoke;
use super::new::source::{Excerpt, Transfer};
use super::new::{Draft, NewRequest};
use crate::agents::{Agent, claude};
use crate::base::diagnostic::{Diagnostic, a_few};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::plan::{Plan, Proved};
use crate::syntax::frontmatter::Frontmatter;
use crate::view::needs::Site;
use crate::view::{GitIgnored, Scope, View, Workspace};

pub struct ExtractRequest<'a> {
    pub choices: &'a [Choice],
    /// The agents that the new skills are for. If empty, each skill is for the agents that read the
    /// file that its sections come from.
    pub agents: &'a [Agent],
    pub copy: bool,
    pub force: bool,
}

pub struct Extraction {
    pub plan: Proved,
    /// The new skills, in the same order as the request's choices.
    pub skills: Vec<Draft>,
    /// Each instruction file that loses sections, with the number of sections moved out.
    pub shortened: BTreeMap<PathBuf, usize>,
    /// The number of prohibitions, such as "Never push to main", that stay in the instruction files
    /// so that they are always loaded.
    pub prohibitions: usize,
    pub tokens_before: usize,
    /// The estimated tokens that every conversation loads after the change, including the new
    /// skills' entries in the skill listing.
    pub tokens_after: usize,
}

/// Plans the extraction. The new skills go to `scope` itself, never into a plugin. A plugin's
/// skills are sent to its users, but the `CLAUDE.md` in a plugin's repository is written for its
/// developers.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    survey: &Survey,
    request: &ExtractRequest,
) -> Result<Extraction> {
    let choices = request.choices;
    let view = View::here(workspace, scope);
    let names = a_few(choices.iter().map(|choice| choice.name.clone()));
    let mut plan = Plan::new(workspace.root(scope), format!("extract {names}"));
    let site_of = |choice: &Choice| {
        let folder = scope.skills().join(&choice.name);
        Site::of_prompt(workspace, &scope.clone().into(), &folder.join("SKILL.md"), Some(&folder))
    };
    let sites = Vec::from_iter(choices.iter().map(site_of));
    for choice in choices {
        check_name(&view, scope, choice, request)?;
    }

    let mut excerpts = move_sections(workspace, &mut plan, survey, choices, &sites)?;
    let (mut skills, mut shortened, mut prohibitions) = (vec![], BTreeMap::new(), 0);
    for choice in choices {
        let mut agents = request.agents.to_vec();
        for section in &choice.sections {
            let source = &survey.files[section.file].path;
            *shortened.entry(source.clone()).or_default() += 1;
            if request.agents.is_empty() {
                agents.extend(from::readers_of(workspace, scope, source, &choice.name));
            }
        }
        agents.push(Agent::CLAUDE);
        agents.sort();
        agents.dedup();
        let excerpt = joined(
            workspace,
            choice.sections.iter().filter_map(|section| excerpts.remove(section)).collect(),
        )?;
        prohibitions += excerpt.as_ref().map_or(0, |excerpt| excerpt.prohibitions);
        let new = NewRequest {
            agents,
            copy: request.copy,
            force: request.force,
            ..NewRequest::new(&choice.name, &choice.options)
        };
        skills.push(new.add_to(&mut plan, &view, scope, scope, excerpt.as_ref())?);
    }

    let tokens_after = tokens_after(workspace, scope, &plan, survey, &skills);
    let plan = plan.prove_whole(workspace, &format!("extract {names}"), Some(request.force))?;
    Ok(Extraction {
        plan,
        skills,
        shortened,
        prohibitions,
        tokens_before: survey.tokens(),
        tokens_after,
    })
}

fn check_name(view: &View, scope: &Scope, choice: &Choice, request: &ExtractRequest) -> Result<()> {
    let objection = view.objection(scope, &choice.name, None);
    let Some(objection) =
        objection.filter(|objection| !(request.force && objection.only_overrides()))
    else {
        return Ok(());
    };
    let free = view.free_name(scope, &choice.name, "steps");
    Err(Error::refused(
        objection.diagnostic().help(format!("choose another name, such as `{free}`")),
    ))
}

/// Plans removing the chosen sections from each instruction file, and returns the text of each
/// removed section. `sites[i]` is the location of the skill for `choices[i]`.
fn move_sections(
    workspace: &Workspace,
    plan: &mut Plan,
    survey: &Survey,
    choices: &[Choice],
    sites: &[Site],
) -> Result<BTreeMap<SectionId, Excerpt>> {
    let mut by_file: BTreeMap<usize, Vec<Transfer>> = BTreeMap::new();
    for (choice, skill) in choices.iter().zip(sites) {
        let invoke = choice.options.invoke.unwrap_or(Invoke::Both);
        for SectionId { file, heading } in choice.sections.iter().copied() {
            by_file.entry(file).or_default().push(Transfer {
                heading,
                skill,
                slash_name: &choice.name,
                invoke,
            });
        }
    }
    let mut excerpts = BTreeMap::new();
    for (file, mut transfers) in by_file {
        let source = &survey.files[file];
        // Allow editing the user's personal CLAUDE.md wherever its real file is, because it is
        // often a symlink into a folder of dotfiles.
        let is_personal = || {
            let personal = workspace.personal.as_ref().filter(|_| !plan.root.is_confined);
            personal
                .is_some_and(|personal| workspace.always_loaded(personal).contains(&source.path))
        };
        if !source.path.starts_with(&plan.root.folder) && !is_personal() {
            let diagnostic = Diagnostic::error(
                "cannot move sections out of this file: it is outside the project, and other projects may load it too",
            );
            let help =
                "run the command in the file's own project, or add `--global` for a personal file";
            return Err(Error::refused(diagnostic.file(&source.path).help(help)));
        }
        transfers.sort_by_key(|transfer| transfer.heading);
        let (remainder, taken) = source.split(workspace, plan, &transfers)?;
        plan.replace(&source.path, source.file.node(), source.file.node_with(&remainder))?;
        excerpts.extend(
            transfers
                .iter()
                .map(|transfer| SectionId { file, heading: transfer.heading })
                .zip(taken),
        );
    }
    Ok(excerpts)
}

/// Joins one skill's sections into one text. Refuses if some sections come from a git-ignored file
/// and others from a committed file. Committing that skill would publish private text, and ignoring
/// it would take the team's text out of git.
fn joined(workspace: &Workspace, excerpts: Vec<Excerpt>) -> Result<Option<Excerpt>> {
    let mut ignored = GitIgnored::new(workspace);
    let (private, shared): (Vec<_>, Vec<_>) =
        excerpts.iter().partition(|excerpt| ignored.contains(&excerpt.source));
    if let Some((private, shared)) = private.first().zip(shared.first()) {
        let message = format!(
            "cannot join sections of this file and of `{}` into one skill, because only this \
             file is git-ignored",
            workspace.show(&shared.source)
        );
        return Err(Error::refused(
            Diagnostic::error(message)
                .file(&private.source)
                .help("extract each section into a separate skill"),
        ));
    }
    Ok(excerpts.into_iter().reduce(|mut all, next| {
        all.append(next);
        all
    }))
}

/// Estimates the tokens that every conversation loads once `plan` is applied. A file that a moved
/// section imports with `@path` is left out of the count, unless something else still loads that
/// file.
fn tokens_after(
    workspace: &Workspace,
    scope: &Scope,
    plan: &Plan,
    survey: &Survey,
    skills: &[Draft],
) -> usize {
    let imports = survey
        .files
        .iter()
        .flat_map(|source| workspace.imports(scope, &source.path, &source.file.text));
    let imported: foldhash::HashSet<_> =
        imports.map(|(_, target)| workspace.tree.real(&target)).collect();
    let loaded_directly = workspace.in_tree(plan.tree()).always_loaded(scope);
    let top_files = survey.files.iter().map(|source| source.path.clone());
    let top_files = Vec::from_iter(
        top_files.filter(|path| !imported.contains(path) || loaded_directly.contains(path)),
    );
    let loaded = workspace.in_tree(plan.tree()).with_imports(scope, &top_files);
    let texts = loaded.iter().filter_map(|path| plan.tree().text(path, limits::PROMPT_BYTES).ok());
    let listed = skills.iter().map(|skill| {
        let frontmatter = Frontmatter::parse(&skill.prompt_file);
        let entry = ["name", "description", "when_to_use"]
            .map(|key| frontmatter.text(key).unwrap_or_default());
        if frontmatter.model_can_invoke() { entry.join(" ") } else { String::new() }
    });
    texts.map(|file| file.text).chain(listed).map(|text| claude::estimated_tokens(&text)).sum()
}
