//! The result of `skill check`: its findings, and the plan that fixes some of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Fix, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::edit_summary::EditSummary;
use crate::plan::Proved;
use crate::view::Scope;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// The message, its position and its severity. The lowest severity, which users see as
    /// "advice", is stored as `Severity::Note`.
    pub diagnostic: Diagnostic,
    pub fix: Option<Fix>,
}

pub struct CheckReport<P = Proved> {
    pub skills: usize,
    pub commands: usize,
    pub coverage: Coverage,
    /// The findings that remain after the plan is applied, sorted by file and line.
    pub findings: Vec<Finding>,
    /// The findings that the plan fixes.
    pub fixed: Vec<Finding>,
    /// Other files that the plan edits, such as files that refer to a moved skill. Each has a short
    /// summary of the edit.
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub plan: P,
}

/// Describes what was checked, so that `skill test` can test the same skills.
#[derive(Default)]
pub struct Coverage {
    /// The checked scopes, except for scopes that are examples or test fixtures.
    pub scopes: Vec<Scope>,
    /// How many of the checked skills are outside the scopes that Claude Code loads.
    pub loose_skills: usize,
}

impl CheckReport {
    /// Whether the check fails: there is an error, or a warning if `is_strict`. A finding that
    /// `--fix` can repair still counts, unless `is_applied` says that the fixes were written.
    pub fn fails(&self, is_strict: bool, is_applied: bool) -> bool {
        let least = if is_strict { Severity::Warning } else { Severity::Error };
        self.findings
            .iter()
            .chain(self.fixed.iter().filter(|_| !is_applied))
            .any(|finding| finding.diagnostic.severity >= least)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

impl Finding {
    pub(super) fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            diagnostic: Diagnostic::new(rule.severity(), message).code(rule.name()),
            fix: None,
        }
    }

    pub(super) fn file(mut self, path: &Path) -> Self {
        self.diagnostic.path = Some(path.to_owned());
        self
    }

    pub(super) fn at(self, path: &Path, source: &str, span: Range<usize>) -> Self {
        Self { diagnostic: self.diagnostic.at(path, source, span), ..self }
    }

    /// Adds a note that explains why the finding matters.
    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.diagnostic.notes.push(note.into());
        self
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.helps.push(help.into());
        self
    }

    pub(super) fn fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.fix = fix.into();
        self
    }

    /// Lowers the finding's severity to advice, the level below a warning, if `is_harmless`.
    pub(super) fn advice_if(mut self, is_harmless: bool) -> Self {
        if is_harmless {
            self.diagnostic.severity = Severity::Note;
        }
        self
    }

    /// Lowers an error to a warning unless `is_certain`. Errors are only for cases that are certain
    /// to fail.
    pub(super) fn certain_if(mut self, is_certain: bool) -> Self {
        if !is_certain {
            self.diagnostic.severity = self.diagnostic.severity.min(Severity::Warning);
        }
        self
    }
}
