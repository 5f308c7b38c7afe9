//! `skill check`: finds the reasons why a skill will not load, trigger or run, and plans the fixes.

mod checked_file;
mod fix;
mod fold;
mod locate;
mod misplaced;
mod moves;
mod needs;
mod notes;
mod options;
mod purpose;
mod report;
mod rule;
mod rules;
mod silence;
mod since;
mod targets;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use self::checked_file::{CheckContext, CheckedFile};
pub use self::fix::Fix;
pub use self::notes::{notes_for_agents, notes_on_plan, rejections};
pub use self::options::{CheckOptions, Fixing, Profile};
use self::purpose::Purpose;
pub use self::report::{CheckReport, Coverage, Finding};
use self::rule::Check;
pub use self::rule::Group;
pub use self::rules::Rule;
use self::silence::Silenced;
use self::targets::{CheckTarget, CheckTargets};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::base::{parallel, paths, text};
use crate::plan::Plan;
use crate::skill::PromptFile;
use crate::view::configuration::Configuration;
use crate::view::needs::NameResolver;
use crate::view::settings::Effect;
use crate::view::{Kind, Scope, Workspace};

pub fn run(workspace: &Workspace, scope: &Scope, options: &CheckOptions) -> Result<CheckReport> {
    check_found(workspace, scope, options, CheckTargets::find(workspace, scope, options)?)
}

/// Checks the skill or command that the edited `file` belongs to. Returns `None` if the file
/// belongs to no skill or command.
pub fn after_edit(
    workspace: &Workspace,
    file: &Path,
    options: CheckOptions,
) -> Result<Option<CheckReport>> {
    let file = workspace.start.join(file);
    if !workspace.tree.is_file(&file) {
        return Ok(None);
    }
    // Claude Code may report the file by a path that goes through a symlink, but the workspace uses
    // real paths, so the two would not match. Find the ancestor that resolves to the start folder,
    // and make the path relative to that ancestor.
    let top = file.ancestors().find(|ancestor| workspace.tree.real(ancestor) == workspace.start);
    let file = top.and_then(|top| file.strip_prefix(top).ok()).unwrap_or(&file);
    let options = CheckOptions { paths: vec![file.to_owned()], is_unasked: true, ..options };
    let scope = options.scope(workspace)?;
    let found = CheckTargets::find(workspace, scope, &options)?;
    (!found.list().is_empty()).then(|| check_found(workspace, scope, &options, found)).transpose()
}

fn check_found(
    workspace: &Workspace,
    scope: &Scope,
    options: &CheckOptions,
    found: CheckTargets,
) -> Result<CheckReport> {
    let ask_git =
        || options.since.as_ref().map(|revision| since::changes_back(workspace, scope, revision));
    let (report, earlier) = parallel::join(
        options.since.as_ref().map_or(0, |_| found.view.entries.len()),
        || apply_rules(workspace, scope, options, &found),
        ask_git,
    );
    let earlier = earlier.transpose()?;
    let mut report = moves::plan(workspace, scope, &found.list(), report?)?;
    if let Some(changes) = earlier.filter(|_| !report.findings.is_empty()) {
        since::retain_new(workspace, scope, options, &changes, &mut report.findings);
    }
    let place = |finding: &Finding| {
        let Diagnostic { path, excerpt, .. } = &finding.diagnostic;
        (
            path.as_deref().map(paths::sort_key),
            excerpt.as_ref().map(|excerpt| (excerpt.line, excerpt.column)),
        )
    };
    report.findings.sort_by_cached_key(|finding| (place(finding), finding.rule));
    Ok(CheckReport {
        findings: fold::fold(report.findings),
        fixed: fold::fold_fixed(report.fixed),
        ..report
    })
}

/// Returns every finding, without merging the findings that have the same cause.
fn unfolded(workspace: &Workspace, scope: &Scope, options: &CheckOptions) -> Result<Vec<Finding>> {
    Ok(apply_rules(workspace, scope, options, &CheckTargets::find(workspace, scope, options)?)?
        .findings)
}

fn apply_rules(
    workspace: &Workspace,
    scope: &Scope,
    options: &CheckOptions,
    found: &CheckTargets,
) -> Result<CheckReport<Plan>> {
    let is_configured = |scope: &&Scope| found.purpose_of(&scope.base) <= Purpose::Example;
    let configured = found.scopes.iter().filter(is_configured).chain([scope]);
    let configuration = Configuration::read(workspace, configured)?;
    let silenced = Silenced::new(&configuration, &options.allow)?;
    // A path that the user gave explicitly is checked even if the configuration excludes it.
    let is_excluded = |file: &Path| {
        configuration.excludes(file)
            && (options.is_unasked || !found.is_named(file, &configuration))
    };
    let mut targets = found.list();
    let is_empty = targets.is_empty();
    targets.retain(|target| !is_excluded(target.path));
    let shown = |options: &CheckOptions, mut findings: Vec<Finding>| {
        findings.retain(|finding| !finding.diagnostic.path.as_deref().is_some_and(is_excluded));
        for finding in &mut findings {
            let purpose = finding.diagnostic.path.as_deref().map(|path| found.purpose_of(path));
            purpose.unwrap_or_default().soften(finding);
        }
        silenced.apply(options, findings)
    };
    let (mut by_scope, mut granted_from) = (HashMap::default(), HashMap::default());
    for CheckTarget { scope: own, .. } in &targets {
        by_scope.entry(own.folder.as_os_str()).or_insert_with(|| {
            // A repository's plugins all run with the same settings, so read those only once.
            let start = start_for(workspace, own);
            granted_from.entry(start).or_insert_with(|| granted_in_settings(workspace, own));
            (options.within(workspace, own), start, NameResolver::new(workspace, own))
        });
    }
    let check = |target: &CheckTarget, prompt_file: &PromptFile| {
        let (options, start, names) = &by_scope[target.scope.folder.as_os_str()];
        let context = CheckContext {
            view: Some(&found.view),
            granted_in_settings: &granted_from[start],
            ..CheckContext::new(scope, options, names)
        };
        let extent = if target.has_folder { Extent::WholeFolder } else { Extent::FileOnly };
        let mut findings = check_file(&CheckedFile::new(&context, target, prompt_file), extent);
        if target.is_note {
            findings.iter_mut().for_each(|finding| Purpose::Note.soften(finding));
        }
        findings
    };
    let (mut by_path, text_findings) = parallel::join(
        found.view.entries.len().max(targets.len()),
        || check_targets(found, options),
        || {
            parallel::map(&targets, |target| {
                target.prompt_file.map(|prompt_file| check(target, prompt_file)).unwrap_or_default()
            })
        },
    );
    let location_findings =
        targets.iter().map(|target| by_path.remove(target.path.as_os_str()).unwrap_or_default());
    let results = parallel::map(
        targets.iter().zip(location_findings).zip(text_findings),
        |((target, mut findings), mut from_text)| {
            let options = &by_scope[target.scope.folder.as_os_str()].0;
            let show = |prompt_file: Option<&PromptFile>, findings| {
                shown(options, redact_and_silence(prompt_file, findings))
            };
            let from_location =
                if options.fixing == Fixing::None { vec![] } else { findings.clone() };
            findings.append(&mut from_text);
            let check_again = |prompt_file: &PromptFile| {
                show(
                    Some(prompt_file),
                    [from_location.clone(), check(target, prompt_file)].concat(),
                )
            };
            fix::fix(
                workspace,
                target,
                options,
                show(target.prompt_file.ok(), findings),
                check_again,
            )
        },
    );

    let mut report = CheckReport {
        skills: targets.iter().filter(|target| target.kind == Kind::Skill).count(),
        commands: targets.iter().filter(|target| target.kind == Kind::Command).count(),
        coverage: coverage(found, &targets),
        findings: shown(options, by_path.into_values().flatten().collect()),
        fixed: vec![],
        updated: BTreeMap::new(),
        plan: Plan::new(workspace.root(scope), "check --fix"),
    };
    if is_empty && !options.allows_empty && report.findings.is_empty() {
        return Err(nothing_to_check(options));
    }
    for (target, result) in targets.iter().zip(results) {
        result.add_to(workspace, &mut report, target)?;
    }
    Ok(report)
}

fn coverage(found: &CheckTargets, targets: &[CheckTarget]) -> Coverage {
    let is_in_use = |scope: &&Scope| found.purpose_of(&scope.base) == Purpose::InUse;
    let is_loose = |target: &&CheckTarget| target.is_loose || !target.scope.is_for_claude;
    Coverage {
        scopes: found.scopes.iter().filter(is_in_use).cloned().collect(),
        loose_skills: targets.iter().filter(is_loose).count(),
    }
}

fn nothing_to_check(options: &CheckOptions) -> Error {
    let personal =
        if options.global { "" } else { ", or add `--global` to check your personal skills" };
    let help = format!("give the path of a folder that contains skills{personal}");
    Error::refused(Diagnostic::error("there are no skills or commands to check here").help(help))
}

/// Runs the checks that look at all targets together, such as name conflicts. Returns the findings
/// grouped by the path that each is about.
fn check_targets(
    targets: &CheckTargets,
    options: &CheckOptions,
) -> HashMap<OsString, Vec<Finding>> {
    let found = parallel::map_jobs(targets.view.entries.len(), checks(options), |check| {
        let mut findings = vec![];
        if let Check::Targets(check) = check {
            check(targets, options, &mut findings);
        }
        findings
    });
    let mut by_path = HashMap::<_, Vec<_>>::default();
    for finding in found.into_iter().flatten() {
        by_path
            .entry(finding.diagnostic.path.clone().unwrap_or_default().into())
            .or_insert_with(|| Vec::with_capacity(1))
            .push(finding);
    }
    by_path
}

/// Whether to check only the SKILL.md or command file, or the other files in its folder too.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    FileOnly,
    WholeFolder,
}

fn check_file(prompt_file: &CheckedFile, extent: Extent) -> Vec<Finding> {
    let mut findings = vec![];
    for check in checks(prompt_file.options) {
        match check {
            Check::Text(check) => check(prompt_file, &mut findings),
            Check::Settings(check) if prompt_file.damage.is_none() => {
                check(prompt_file, &mut findings)
            }
            Check::Folder(check) if extent == Extent::WholeFolder => {
                check(prompt_file, &mut findings)
            }
            _ => {}
        }
    }
    findings
}

/// Removes secrets from the findings' excerpts, and drops the findings that a
/// `# skill-check: allow` comment in the file silences.
fn redact_and_silence(
    prompt_file: Option<&PromptFile>,
    mut findings: Vec<Finding>,
) -> Vec<Finding> {
    let Some(prompt_file) = prompt_file.filter(|_| !findings.is_empty()) else { return findings };
    silence::redact(&mut findings);
    let allowed: HashSet<&str> =
        checked_file::allowed_names(prompt_file.text(), &prompt_file.frontmatter)
            .map(|span| &prompt_file.text()[span])
            .collect();
    findings.retain(|finding| !allowed.contains(finding.rule.name()));
    findings
}

/// The checks that can make a finding which `options` would show.
fn checks(options: &CheckOptions) -> impl Iterator<Item = Check> {
    let is_shown = |rule: &Rule| {
        rule.applies(options)
            && (options.advice || rule.severity() > Severity::Note)
            && options.only.as_ref().is_none_or(|only| only.contains(rule))
    };
    let files = rules::CHECKS.iter().filter(move |(rules, _)| rules.iter().any(is_shown));
    files.flat_map(|(_, checks)| checks.iter().copied())
}

/// Returns the allow rules from all settings files that apply. If `scope` is a project, that
/// project's settings are used. Otherwise the current project's are.
fn granted_in_settings(workspace: &Workspace, scope: &Scope) -> Vec<String> {
    let settings = workspace.settings_from(start_for(workspace, scope));
    settings
        .iter()
        .flat_map(|file| file.rules_with(Effect::Allow))
        .map(|rule| rule.text.clone())
        .collect()
}

/// The folder in which Claude Code probably starts when it runs a skill of `scope`.
fn start_for<'a>(workspace: &'a Workspace, scope: &'a Scope) -> &'a Path {
    let own = Some(scope).filter(|scope| {
        scope.kind == crate::view::ScopeKind::Project && scope.folder.ends_with(".claude")
    });
    own.or(workspace.project.as_ref()).map_or(&workspace.start, |project| &project.base)
}
