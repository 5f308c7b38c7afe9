//! Says why a skill will not load, fire or run, and plans the fixes.

mod fix;
mod fold;
mod locate;
mod misplaced;
mod moves;
mod needs;
mod notes;
mod page;
mod purpose;
mod rule;
mod rules;
mod silence;
mod since;
mod targets;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

pub use self::fix::Fix;
pub use self::notes::{notes_for_agents, notes_on_plan, rejections};
use self::page::{CheckContext, CheckedFile};
use self::purpose::Purpose;
use self::rule::Check;
pub use self::rule::Group;
pub use self::rules::Rule;
use self::silence::Silenced;
use self::targets::{CheckTarget, CheckTargets};
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::{parallel, paths, text};
use crate::plan::{Plan, Proved};
use crate::skill::PromptFile;
use crate::view::configuration::Configuration;
use crate::view::needs::NameResolver;
use crate::view::settings::Effect;
use crate::view::{Kind, Scope, Workspace};

/// Whose rules apply. `Upload` is the standard, and what claude.ai and the API add to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    #[default]
    Claude,
    Standard,
    Upload,
}

/// Which fixes to plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fixing {
    #[default]
    None,
    /// Those that keep behaviour.
    Safe,
    All,
}

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Paths, or names of skills and commands.
    pub paths: Vec<PathBuf>,
    pub global: bool,
    pub profile: Profile,
    /// None means Claude Code.
    pub agents: Vec<Agent>,
    pub advice: bool,
    pub allow: Vec<Rule>,
    pub fixing: Fixing,
    /// A git revision, whose findings are left out.
    pub since: Option<String>,
    /// Having nothing to check is no error.
    pub allows_empty: bool,
    /// The agents follow from a folder, and were not asked about. So only what they reject is told.
    pub is_for_other_agents: bool,
    /// Nobody named the paths, so a page among them counts only as it would in a check of the whole repository.
    pub is_unasked: bool,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// Advice has the severity of a note.
    pub diagnostic: Diagnostic,
    pub fix: Option<Fix>,
}

pub struct CheckReport<P = Proved> {
    pub skills: usize,
    pub commands: usize,
    pub coverage: Coverage,
    /// What is left once the plan is applied, in order of file and line.
    pub findings: Vec<Finding>,
    /// What the plan fixes.
    pub fixed: Vec<Finding>,
    /// Other files that the plan edits, each with a few words on how.
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub plan: P,
}

/// What was checked, for `skill test` to cover the same.
#[derive(Default)]
pub struct Coverage {
    /// Without those that are examples or fixtures.
    pub scopes: Vec<Scope>,
    /// How many skills are in no project and no plugin.
    pub loose_skills: usize,
}

impl CheckOptions {
    /// The scope whose journal records the fixes: the personal one with `--global`, or where all paths lie in it.
    pub fn scope<'a>(&self, workspace: &'a Workspace) -> Result<&'a Scope> {
        let real = |path| workspace.tree.real(&workspace.start.join(path));
        let is_personal =
            |path| workspace.personal.as_ref().is_some_and(|it| real(path).starts_with(&it.folder));
        let are_personal = workspace.project.is_none() || self.paths.iter().all(is_personal);
        workspace.scope(self.global || !self.paths.is_empty() && are_personal)
    }

    /// The options for the pages of `scope`. A folder that only other agents load is held to what they need.
    fn within(&self, workspace: &Workspace, scope: &Scope) -> Self {
        let mut options = Self { paths: vec![], ..self.clone() };
        if !scope.is_for_claude
            && self.profile == Profile::Claude
            && crate::agents::is_claude_alone(&self.agents)
        {
            options.agents = targets::readers(workspace, scope);
            options.is_for_other_agents = true;
        }
        options
    }

    /// Whether Claude Code's own rules apply.
    fn is_for_claude(&self) -> bool {
        self.profile == Profile::Claude
            && !self.is_for_other_agents
            && (self.agents.is_empty() || self.agents.contains(&Agent::CLAUDE))
    }
}

impl CheckReport {
    /// Whether an error is left, or with `is_strict` a warning. What a plan would fix is left until it is applied.
    pub fn fails(&self, is_strict: bool, is_applied: bool) -> bool {
        let least = if is_strict { Severity::Warning } else { Severity::Error };
        self.findings
            .iter()
            .chain(self.fixed.iter().filter(|_| !is_applied))
            .any(|it| it.diagnostic.severity >= least)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

impl Finding {
    fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            diagnostic: Diagnostic::new(rule.severity(), message).code(rule.name()),
            fix: None,
        }
    }

    fn file(mut self, path: &Path) -> Self {
        self.diagnostic.path = Some(path.to_owned());
        self
    }

    fn at(self, path: &Path, source: &str, span: Range<usize>) -> Self {
        Self { diagnostic: self.diagnostic.at(path, source, span), ..self }
    }

    /// Why it matters.
    fn note(mut self, note: impl Into<String>) -> Self {
        self.diagnostic.notes.push(note.into());
        self
    }

    fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.helps.push(help.into());
        self
    }

    fn fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.fix = fix.into();
        self
    }

    /// What is true but harmless is advice.
    fn advice_if(mut self, is_harmless: bool) -> Self {
        if is_harmless {
            self.diagnostic.severity = Severity::Note;
        }
        self
    }

    /// An error is certain. Where this case of it is not, it is a warning.
    fn certain_if(mut self, is_certain: bool) -> Self {
        if !is_certain {
            self.diagnostic.severity = self.diagnostic.severity.min(Severity::Warning);
        }
        self
    }
}

pub fn run(workspace: &Workspace, scope: &Scope, options: &CheckOptions) -> Result<CheckReport> {
    check_found(workspace, scope, options, CheckTargets::find(workspace, scope, options)?)
}

/// Checks the skill or command that the edited `file` belongs to. `None` if it belongs to none.
pub fn after_edit(
    workspace: &Workspace,
    file: &Path,
    options: CheckOptions,
) -> Result<Option<CheckReport>> {
    let file = workspace.start.join(file);
    if !workspace.tree.is_file(&file) {
        return Ok(None);
    }
    // The workspace knows its folders by their real paths, and the client may have come by a link.
    let top = file.ancestors().find(|it| workspace.tree.real(it) == workspace.start);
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
    let earlier = options
        .since
        .as_ref()
        .map(|revision| since::changes_back(workspace, scope, revision))
        .transpose()?;
    let mut report = moves::plan(
        workspace,
        scope,
        &found.list(),
        apply_rules(workspace, scope, options, &found)?,
    )?;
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

/// Every finding, also where one cause has several.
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
    let is_for = |scope: &Scope, most: Purpose| found.purpose_of(&scope.base) <= most;
    let configuration = Configuration::read(
        workspace,
        found.scopes.iter().filter(|scope| is_for(scope, Purpose::Example)).chain([scope]),
    )?;
    let silenced = Silenced::new(&configuration, &options.allow)?;
    // What the user names is checked, even if it is excluded.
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
            finding
                .diagnostic
                .path
                .as_deref()
                .map(|path| found.purpose_of(path))
                .unwrap_or_default()
                .soften(finding);
        }
        silenced.apply(options, findings)
    };
    let mut by_scope = HashMap::default();
    for CheckTarget { scope: own, .. } in &targets {
        by_scope.entry(own.folder.as_os_str()).or_insert_with(|| {
            (
                options.within(workspace, own),
                granted_in_settings(workspace, own),
                NameResolver::new(workspace, own),
            )
        });
    }
    let check = |target: &CheckTarget, page: &PromptFile| {
        let (options, granted, names) = &by_scope[target.scope.folder.as_os_str()];
        let context = CheckContext {
            view: Some(&found.view),
            granted_in_settings: granted,
            ..CheckContext::new(scope, options, names)
        };
        check_file(&CheckedFile::new(&context, target, page), target.has_folder)
    };
    let (mut by_path, about_pages) = parallel::join(
        found.view.entries.len().max(targets.len()),
        || check_targets(found, options),
        || parallel::map(&targets, |it| it.page.map(|page| check(it, page)).unwrap_or_default()),
    );
    let about_places =
        targets.iter().map(|it| by_path.remove(it.path.as_os_str()).unwrap_or_default());
    let results = parallel::map(
        targets.iter().zip(about_places).zip(about_pages),
        |((target, mut place), mut first)| {
            let options = &by_scope[target.scope.folder.as_os_str()].0;
            let show =
                |page: Option<&PromptFile>, findings| shown(options, fit_to_show(page, findings));
            let lasting = if options.fixing == Fixing::None { vec![] } else { place.clone() };
            place.append(&mut first);
            let again = |page: &PromptFile| {
                show(Some(page), [lasting.clone(), check(target, page)].concat())
            };
            fix::fix(workspace, target, options, show(target.page.ok(), place), again)
        },
    );

    let mut report = CheckReport {
        skills: targets.iter().filter(|target| target.kind == Kind::Skill).count(),
        commands: targets.iter().filter(|target| target.kind == Kind::Command).count(),
        coverage: Coverage {
            scopes: found
                .scopes
                .iter()
                .filter(|scope| is_for(scope, Purpose::InUse))
                .cloned()
                .collect(),
            loose_skills: targets
                .iter()
                .filter(|target| target.is_loose || !target.scope.is_for_claude)
                .count(),
        },
        findings: shown(options, by_path.into_values().flatten().collect()),
        fixed: vec![],
        updated: BTreeMap::new(),
        plan: Plan::new(workspace.root(scope), "check --fix"),
    };
    if is_empty && !options.allows_empty && report.findings.is_empty() {
        let personal =
            if options.global { "" } else { ", or add `--global` for your personal ones" };
        let help = format!("name a folder that holds skills{personal}");
        return Err(Error::refused(Diagnostic::error("there is nothing to check here").help(help)));
    }
    for (target, result) in targets.iter().zip(results) {
        result.add_to(workspace, &mut report, target)?;
    }
    Ok(report)
}

/// The findings that come from where pages lie, by the path that each is about.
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

fn check_file(page: &CheckedFile, with_folder: bool) -> Vec<Finding> {
    let mut findings = vec![];
    for check in checks(page.options) {
        match check {
            Check::Text(check) => check(page, &mut findings),
            Check::Settings(check) if page.damage.is_none() => check(page, &mut findings),
            Check::Folder(check) if with_folder => check(page, &mut findings),
            _ => {}
        }
    }
    findings
}

/// Takes out secrets, and what `page` silences.
fn fit_to_show(page: Option<&PromptFile>, mut findings: Vec<Finding>) -> Vec<Finding> {
    let Some(page) = page.filter(|_| !findings.is_empty()) else { return findings };
    silence::redact(&mut findings);
    let allowed: HashSet<&str> = page::allowed_names(page.text(), &page.frontmatter)
        .map(|span| &page.text()[span])
        .collect();
    findings.retain(|finding| !allowed.contains(finding.rule.name()));
    findings
}

fn checks(options: &CheckOptions) -> impl Iterator<Item = Check> {
    let files =
        rules::CHECKS.iter().filter(|(rules, _)| rules.iter().any(|rule| rule.applies(options)));
    files.flat_map(|(_, checks)| checks.iter().copied())
}

/// The allow rules of every settings file that applies here, or in the project that `scope` is.
fn granted_in_settings(workspace: &Workspace, scope: &Scope) -> Vec<String> {
    let own = Some(scope)
        .filter(|it| it.kind == crate::view::ScopeKind::Project && it.folder.ends_with(".claude"));
    let settings = workspace
        .settings_from(own.or(workspace.project.as_ref()).map_or(&workspace.start, |it| &it.base));
    settings
        .iter()
        .flat_map(|it| it.rules_with(Effect::Allow))
        .map(|rule| rule.text.clone())
        .collect()
}
