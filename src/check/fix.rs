//! The fixes that lint rules offer, and the loop that applies them to a file until no fix is left.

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
    /// How the fix changes the skill's behaviour. `None` for a safe fix.
    pub effect: Option<String>,
    action: Action,
}

#[derive(Clone, Debug)]
enum Action {
    Edit(Vec<(Range<usize>, String)>),
    /// Save the file as UTF-8, without a byte-order mark.
    Reencode,
    /// Move the file to this path. If the skill has its own folder, the folder's other files move
    /// too.
    Move(PathBuf),
    MakeExecutable(PathBuf),
    UseLineFeeds(PathBuf),
    RefreshCopy {
        source: PathBuf,
        copy: PathBuf,
    },
}

/// The maximum number of times that a file is fixed and checked again. Findings that remain after
/// that are left to the user.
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

    /// Creates a fix that turns `old` into `new`. The edit leaves out the start and the end that
    /// both texts share.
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

    pub(super) fn move_to(prompt_file: &Path) -> Self {
        Self::safe(Action::Move(prompt_file.to_owned()))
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

    /// The file's new path, if this fix is a move.
    pub(super) fn destination(&self) -> Option<&Path> {
        if let Action::Move(to) = &self.action { Some(to) } else { None }
    }

    /// Marks the fix as unsafe. `effect` tells the user how the skill's behaviour will change.
    pub(super) fn changing(self, effect: impl Into<String>) -> Self {
        Self { effect: Some(effect.into()), ..self }
    }
}

/// The result of fixing one file: the remaining findings, the fixed findings and the edited text.
pub struct FixedFile {
    findings: Vec<Finding>,
    fixed: Vec<Finding>,
    /// The file after the edits. `None` if no edit was applied.
    edited: Option<Box<PromptFile>>,
}

/// Applies the fixes that `options` asks for, in rounds. Each round applies the edits that do not
/// overlap, then checks the file again. Stops when no edit is left.
pub fn fix(
    workspace: &Workspace,
    target: &CheckTarget,
    options: &CheckOptions,
    findings: Vec<Finding>,
    check: impl Fn(&PromptFile) -> Vec<Finding>,
) -> FixedFile {
    let original = target.prompt_file.ok();
    let mut result = FixedFile { findings, fixed: vec![], edited: None };
    let is_wanted = |fix: &&Fix| {
        options.fixing == Fixing::All || options.fixing == Fixing::Safe && fix.effect.is_none()
    };
    // Do not fix a file that may not be edited, or a copy that `skill share` made. A copy gets the
    // fixes when it is refreshed from the original.
    let is_maintained_elsewhere = || {
        crate::view::why_uneditable(workspace, target.path).is_some()
            || SkillCopy::at(workspace.tree, crate::base::paths::parent(target.path)).is_some()
    };
    let is_off_limits =
        target.is_linked || options.fixing != Fixing::None && is_maintained_elsewhere();
    let rounds = if is_off_limits || original.is_none() { 0 } else { ROUNDS };
    for _ in 0..rounds {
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
        let edit = |prompt_file: &PromptFile| {
            PromptFile::new(TextFile {
                text: splices.apply(prompt_file.text()),
                ..prompt_file.file.clone()
            })
        };
        result.edited = result.edited.as_deref().or(original).map(edit).map(Box::new);
        result.findings = result.edited.as_deref().map(&check).unwrap_or_default();
    }
    let has_file_fix = |finding: &mut Finding| {
        let fix = finding.fix.as_ref().filter(is_wanted);
        fix.is_some_and(|fix| !matches!(fix.action, Action::Edit(_)))
    };
    match is_off_limits {
        true => result.findings.iter_mut().for_each(|finding| finding.fix = None),
        false => result.fixed.extend(result.findings.extract_if(.., has_file_fix)),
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
        let Ok(prompt_file) = target.prompt_file else { return Ok(()) };
        let actions =
            || self.fixed.iter().filter_map(|finding| Some(&finding.fix.as_ref()?.action));
        let text = self.edited.as_deref().unwrap_or(prompt_file).text();
        let after = match actions().any(|action| matches!(action, Action::Reencode)) {
            true => Node::File { bytes: text.to_owned().into(), mode: prompt_file.file.mode },
            false => prompt_file.file.node_with(text),
        };
        plan.replace(target.path, prompt_file.file.node(), after)?;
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
