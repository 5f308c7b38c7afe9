//! Says why a skill will not load, fire or run, and plans the fixes.

mod fix;
mod page;
mod rule;
mod rules;
mod silence;
mod subjects;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use self::fix::Fix;
use self::page::Inspection;
pub use self::rule::{Group, Rule};
use self::silence::Silenced;
use self::subjects::{Subject, Subjects};
use crate::diagnostic::{Diagnostic, Severity};
use crate::error::Result;
use crate::plan::{Node, Plan};
use crate::syntax::text;
use crate::workspace::{Kind, Scope, Workspace};

/// Whose rules apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// Claude Code
    #[default]
    Claude,
    /// The Agent Skills standard
    Standard,
    /// The standard, and what claude.ai and the API add to it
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

impl Report {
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
    let found = Subjects::find(workspace, scope, &options.paths)?;
    let mut subjects = found.list();
    // The standard knows no commands.
    subjects.retain(|subject| options.profile == Profile::Claude || subject.kind == Kind::Skill);
    let silenced = Silenced::read(workspace, scope, &found.scopes(), &options.allow)?;
    let grants = rules::granted_in_settings(workspace);
    let mut around = rules::around(workspace, &found, &subjects, options);

    let placed: Vec<Vec<Finding>> = subjects.iter().map(|it| around.remove(it.path).unwrap_or_default()).collect();
    let check = |(subject, placed): (&Subject, Vec<Finding>)| {
        fix::settle(subject, options, |text| {
            let mut findings = placed.clone();
            let inspection = text.map(|text| Inspection::new(subject, text, options, &grants));
            findings.extend(inspection.iter().flat_map(rules::of_page));
            silenced.apply(subject, inspection.as_ref(), options, findings)
        })
    };
    let results: Vec<fix::Settled> = subjects.par_iter().zip(placed).map(check).collect();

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
    for finding in report.findings.iter_mut().chain(&mut report.fixed) {
        rules::redact(&mut finding.diagnostic);
    }
    let place =
        |it: &Finding| (it.diagnostic.path.clone(), it.diagnostic.excerpt.as_ref().map(|it| (it.line, it.column)));
    report.findings.sort_by_cached_key(|finding| (place(finding), finding.rule));
    Ok(report)
}

/// The [`notes`] on each SKILL.md that `plan` writes.
pub fn notes_on_plan(scope: &Scope, plan: &Plan) -> Vec<Diagnostic> {
    let pages = plan.changes.iter().filter(|(path, _)| path.ends_with("SKILL.md"));
    let notes = pages.filter_map(|(path, change)| match &change.after {
        Node::File { bytes, .. } => Some(notes(scope, path, &text::decode(bytes)?.0)),
        _ => None,
    });
    notes.flatten().collect()
}

/// What the rules say of the text of a SKILL.md that is about to be written, as notes.
pub fn notes(scope: &Scope, path: &Path, text: &str) -> Vec<Diagnostic> {
    let (subject, options) = (Subject::planned(scope, path), Options::default());
    let inspection = Inspection::new(&subject, text, &options, &[]);
    let allowed = silence::allowed_in_page(&inspection).0;
    let findings = rules::of_text(&inspection).into_iter();
    let findings = findings.filter(|it| it.rule.is_worth_a_note() && !allowed.contains(&it.rule));
    let note = |finding: Finding| {
        let mut note = Diagnostic { severity: Severity::Note, ..finding.diagnostic };
        rules::redact(&mut note);
        note
    };
    findings.map(note).collect()
}
