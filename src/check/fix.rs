//! Fixes: what a rule offers, and applying them until the page has no more to give.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{CheckOptions, CheckReport, CheckTarget, Finding, Fixing};
use crate::base::error::Result;
use crate::check::text;
use crate::files::{Node, TextFile};
use crate::plan::Plan;
use crate::skill::PromptFile;
use crate::syntax::splice::Splices;
use crate::view::Workspace;
use crate::view::copies::SkillCopy;

#[derive(Clone, Debug)]
pub struct Fix {
    /// How it changes behaviour. `None` for a safe fix.
    pub effect: Option<String>,
    action: Action,
}

#[derive(Clone, Debug)]
enum Action {
    Edit(Vec<(Range<usize>, String)>),
    /// Save the page as UTF-8, without a byte-order mark.
    Reencode,
    /// Move the page, with its folder if it has one.
    Move(PathBuf),
    MakeExecutable(PathBuf),
    UseLineFeeds(PathBuf),
    RefreshCopy {
        source: PathBuf,
        copy: PathBuf,
    },
}

/// A rule that still finds something after this many rounds is left to the user.
const ROUNDS: usize = 20;

impl Fix {
    fn safe(action: Action) -> Self {
        Self { effect: None, action }
    }

    pub(super) fn edit(span: Range<usize>, with: impl Into<String>) -> Self {
        Self::edits(vec![(span, with.into())])
    }

    pub(super) fn edits(edits: Vec<(Range<usize>, String)>) -> Self {
        Self::safe(Action::Edit(edits))
    }

    /// One edit that spans just what differs.
    pub(super) fn rewrite(old: &str, new: &str) -> Self {
        let shared = |a: &mut dyn Iterator<Item = (char, char)>| {
            a.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        };
        let start: usize = shared(&mut old.chars().zip(new.chars()));
        let end: usize = shared(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
        Self::edit(start..old.len() - end, &new[start..new.len() - end])
    }

    pub(super) fn reencode() -> Self {
        Self::safe(Action::Reencode)
    }

    pub(super) fn move_to(page: &Path) -> Self {
        Self::safe(Action::Move(page.to_owned()))
    }

    pub(super) fn make_executable(script: &Path) -> Self {
        Self::safe(Action::MakeExecutable(script.to_owned()))
    }

    pub(super) fn use_line_feeds(script: &Path) -> Self {
        Self::safe(Action::UseLineFeeds(script.to_owned()))
    }

    pub(super) fn refresh_copy(source: PathBuf, copy: PathBuf) -> Self {
        Self::safe(Action::RefreshCopy { source, copy })
    }

    /// Where it moves the page to.
    pub(super) fn destination(&self) -> Option<&Path> {
        if let Action::Move(to) = &self.action { Some(to) } else { None }
    }

    /// Makes it an unsafe fix.
    pub(super) fn changing(self, effect: impl Into<String>) -> Self {
        Self { effect: Some(effect.into()), ..self }
    }
}

/// What is left of one target's findings, and what its page has become.
pub struct FixedFile {
    findings: Vec<Finding>,
    fixed: Vec<Finding>,
    /// `None` until an edit is applied.
    edited: Option<Box<PromptFile>>,
}

/// Applies the wanted edits of `findings` that do not overlap, and checks the page again, until none is offered.
pub fn fix(
    workspace: &Workspace,
    target: &CheckTarget,
    options: &CheckOptions,
    findings: Vec<Finding>,
    check: impl Fn(&PromptFile) -> Vec<Finding>,
) -> FixedFile {
    let original = target.page.ok();
    let mut result = FixedFile { findings, fixed: vec![], edited: None };
    let is_wanted = |fix: &&Fix| {
        options.fixing == Fixing::All || options.fixing == Fixing::Safe && fix.effect.is_none()
    };
    // A copy gets its fixes from its source.
    let is_others = || {
        crate::view::why_uneditable(workspace, target.path).is_some()
            || SkillCopy::at(workspace.tree, crate::base::paths::parent(target.path)).is_some()
    };
    let is_linked = target.is_linked || options.fixing != Fixing::None && is_others();
    for _ in 0..if is_linked || original.is_none() { 0 } else { ROUNDS } {
        let mut splices = Splices::default();
        for finding in &result.findings {
            if let Some(Fix { action: Action::Edit(edits), .. }) =
                finding.fix.as_ref().filter(is_wanted)
                && !edits.iter().any(|(span, _)| {
                    splices.overlaps(&(span.start.saturating_sub(1)..span.end + 1))
                })
            {
                edits.iter().for_each(|(span, with)| _ = splices.replace(span.clone(), with));
                result.fixed.push(finding.clone());
            }
        }
        if splices.is_empty() {
            break;
        }
        let edit = |page: &PromptFile| {
            PromptFile::new(TextFile { text: splices.apply(page.text()), ..page.file.clone() })
        };
        result.edited = result.edited.as_deref().or(original).map(edit).map(Box::new);
        result.findings = result.edited.as_deref().map(&check).unwrap_or_default();
    }
    let is_on_disk = |it: &mut Finding| {
        it.fix.as_ref().filter(is_wanted).is_some_and(|it| !matches!(it.action, Action::Edit(_)))
    };
    match is_linked {
        true => result.findings.iter_mut().for_each(|finding| finding.fix = None),
        false => result.fixed.extend(result.findings.extract_if(.., is_on_disk)),
    }
    result
}

impl FixedFile {
    pub fn add_to(
        mut self,
        workspace: &Workspace,
        report: &mut CheckReport<Plan>,
        target: &CheckTarget,
    ) -> Result<()> {
        if !self.fixed.is_empty() {
            self.plan(workspace, &mut report.plan, target)?;
        }
        report.findings.append(&mut self.findings);
        report.fixed.append(&mut self.fixed);
        Ok(())
    }

    fn plan(&self, workspace: &Workspace, plan: &mut Plan, target: &CheckTarget) -> Result<()> {
        let Ok(page) = target.page else { return Ok(()) };
        let actions =
            || self.fixed.iter().filter_map(|finding| Some(&finding.fix.as_ref()?.action));
        let text = self.edited.as_deref().unwrap_or(page).text();
        let after = match actions().any(|action| matches!(action, Action::Reencode)) {
            true => Node::File { bytes: text.to_owned().into(), mode: page.file.mode },
            false => page.file.node_with(text),
        };
        plan.replace(target.path, page.file.node(), after)?;
        for action in actions() {
            let (Action::MakeExecutable(path) | Action::UseLineFeeds(path)) = action else {
                continue;
            };
            let before = plan.current(path)?;
            let Node::File { mut bytes, mut mode } = before.clone() else { continue };
            if matches!(action, Action::MakeExecutable(_)) {
                mode |= (mode & 0o444) >> 2;
            } else {
                bytes = text::with_line_ending(&bytes, b"\n").into();
            }
            plan.replace(path, before, Node::File { bytes, mode })?;
        }
        for action in actions() {
            if let Action::RefreshCopy { source, copy } = action {
                plan.sync_copy(workspace, source, copy)?;
            }
        }
        Ok(())
    }
}
