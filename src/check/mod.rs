//! Says why a skill will not load, fire or run, and plans the fixes.

mod fix;
mod page;
mod rule;
mod rules;
mod silence;
mod subjects;

use std::path::{Path, PathBuf};

pub use self::fix::Fix;
use self::page::Inspection;
pub use self::rule::{Group, Rule};
use self::silence::Silenced;
use self::subjects::{Subject, Subjects};
use crate::agents;
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::base::{parallel, text};
use crate::files::{Node, Tree};
use crate::plan::Plan;
use crate::view::{Entry, Kind, Scope, Workspace};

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
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub profile: Profile,
    /// None means Claude Code.
    pub agents: Vec<Agent>,
    pub advice: bool,
    pub allow: Vec<Rule>,
    pub fixing: Fixing,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// Advice has the severity of a note.
    pub diagnostic: Diagnostic,
    pub fix: Option<Fix>,
}

pub struct Report {
    pub skills: usize,
    pub commands: usize,
    /// What is left once the plan is applied, in order of file and line.
    pub findings: Vec<Finding>,
    /// What the plan mends.
    pub fixed: Vec<Finding>,
    pub plan: Plan,
}

impl Options {
    /// Whether Claude Code's own rules apply.
    fn is_for_claude(&self) -> bool {
        self.profile == Profile::Claude && (self.agents.is_empty() || self.agents.contains(&Agent::Claude))
    }
}

impl Report {
    /// Masks the secrets in the plan, which can then be shown but no longer applied.
    pub fn mask_plan(&mut self) {
        for node in self.plan.changes.values_mut().flat_map(|change| [&mut change.before, &mut change.after]) {
            if let Node::File { bytes, .. } = node
                && let Ok(text) = std::str::from_utf8(bytes)
            {
                *bytes = crate::syntax::secrets::masked(text).into();
            }
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

impl Finding {
    fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, diagnostic: Diagnostic::new(rule.severity(), message).code(rule.name()), fix: None }
    }

    fn file(mut self, path: &Path) -> Self {
        self.diagnostic.path = Some(path.to_owned());
        self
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

    /// An error is certain. Where this case of it is not, it is a warning.
    fn certain_if(mut self, is_certain: bool) -> Self {
        if !is_certain {
            self.diagnostic.severity = self.diagnostic.severity.min(Severity::Warning);
        }
        self
    }
}

pub fn run(workspace: &Workspace, scope: &Scope, options: &Options) -> Result<Report> {
    let found = Subjects::find(workspace, scope, &options.paths, !agents::is_claude_alone(&options.agents))?;
    let mut subjects = found.list();
    // Only Claude Code knows its commands.
    subjects.retain(|subject| options.is_for_claude() || subject.kind == Kind::Skill);
    let silenced = Silenced::read(workspace, scope, &found.scopes(), &options.allow)?;
    let grants = rules::granted_in_settings(workspace);
    let mut around = rules::around(workspace, &found, &subjects, options);

    let placed: Vec<Vec<Finding>> = subjects.iter().map(|it| around.remove(it.path).unwrap_or_default()).collect();
    let check = |(subject, placed): (&Subject, Vec<Finding>)| {
        fix::settle(subject, options, |text| {
            let mut findings = placed.clone();
            let inspection = text.map(|text| Inspection::new(subject, text, options, &grants));
            findings.extend(inspection.iter().flat_map(|page| rules::of_page(workspace, page)));
            inspection.iter().for_each(|page| rules::agents::check_place(workspace, scope, page, &mut findings));
            rules::redact(&mut findings);
            silenced.apply(subject, inspection.as_ref(), options, findings)
        })
    };
    let results: Vec<fix::Settled> = parallel::map(subjects.iter().zip(placed), check);

    let mut report = Report {
        skills: subjects.iter().filter(|subject| subject.kind == Kind::Skill).count(),
        commands: subjects.iter().filter(|subject| subject.kind == Kind::Command).count(),
        findings: silenced.apply_to_scope(options, around.into_values().flatten().collect()),
        fixed: vec![],
        plan: Plan::new(workspace.root(scope), "check --fix"),
    };
    for (subject, settled) in subjects.iter().zip(results) {
        settled.add_to(&mut report, subject)?;
    }
    let place =
        |it: &Finding| (it.diagnostic.path.clone(), it.diagnostic.excerpt.as_ref().map(|it| (it.line, it.column)));
    report.findings.sort_by_cached_key(|finding| (place(finding), finding.rule));
    Ok(report)
}

/// What `agents` will ignore or read differently in the page at `path`, as `plan` leaves it.
pub fn notes_for_agents(scope: &Scope, plan: &Plan, path: &Path, agents: &[Agent]) -> Vec<Diagnostic> {
    let node = plan.planned(path).cloned().or_else(|| Tree::DISK.node(path).ok());
    let Some(Node::File { bytes, .. }) = node else { return vec![] };
    let (subject, options) = (Subject::planned(scope, path), Options { agents: agents.to_vec(), ..Options::default() });
    let (text, mut findings) = (text::decode(&bytes).map(|it| it.0).unwrap_or_default(), vec![]);
    rules::agents::check(&Inspection::new(&subject, &text, &options, &[]), &mut findings);
    // A lost restriction is more than a note, and none is folded away.
    let warning = |it: Finding| Diagnostic {
        severity: Severity::Warning,
        code: None,
        excerpt: None,
        path: None,
        ..it.diagnostic
    };
    findings.into_iter().map(warning).collect()
}

/// Why `agent` does not load `entry`.
pub fn rejections(entry: &Entry, agent: Agent) -> Vec<String> {
    let (subject, options) = (Subject::of(entry, false), Options::default());
    match &entry.page {
        Ok(page) => rules::agents::rejections(&Inspection::new(&subject, page.text(), &options, &[]), agent),
        Err(cause) => vec![cause.to_string()],
    }
}

/// The [`notes`] on each SKILL.md that `plan` writes.
pub fn notes_on_plan(workspace: &Workspace, scope: &Scope, plan: &Plan) -> Vec<Diagnostic> {
    let pages = plan.changes.iter().filter(|(path, _)| path.ends_with("SKILL.md"));
    let notes = pages.filter_map(|(path, change)| match &change.after {
        Node::File { bytes, .. } => Some(notes(workspace, scope, path, &text::decode(bytes)?.0)),
        _ => None,
    });
    notes.flatten().collect()
}

/// What the rules say of the text of a SKILL.md that is about to be written, as notes.
pub fn notes(workspace: &Workspace, scope: &Scope, path: &Path, text: &str) -> Vec<Diagnostic> {
    let (subject, options) = (Subject::planned(scope, path), Options::default());
    let inspection = Inspection::new(&subject, text, &options, &[]);
    let allowed = silence::allowed_in_page(&inspection).0;
    let mut findings = rules::of_text(workspace, &inspection);
    rules::redact(&mut findings);
    findings.retain(|it| it.rule.is_worth_a_note() && !allowed.contains(&it.rule));
    findings.into_iter().map(|finding| Diagnostic { severity: Severity::Note, ..finding.diagnostic }).collect()
}
