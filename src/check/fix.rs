//! Fixes: what a rule offers, and applying them until the page has no more to give.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Finding, Fixing, Options, Report, Subject};
use crate::base::error::Result;
use crate::base::paths;
use crate::files::{Node, Tree};
use crate::plan::Plan;
use crate::relocate;
use crate::syntax::splice::Splices;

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
        let shared =
            |a: &mut dyn Iterator<Item = (char, char)>| a.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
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

    /// Makes it an unsafe fix.
    pub(super) fn changing(self, effect: impl Into<String>) -> Self {
        Self { effect: Some(effect.into()), ..self }
    }
}

/// What is left of one subject's findings, and what its page has become.
pub struct Settled {
    findings: Vec<Finding>,
    fixed: Vec<Finding>,
    text: Option<String>,
}

/// Inspects the page, applies the wanted edits that do not overlap, and again, until none is offered.
pub fn settle(subject: &Subject, options: &Options, inspect: impl Fn(Option<&str>) -> Vec<Finding>) -> Settled {
    let original = subject.page.and_then(|page| page.as_ref().ok()).map(|page| page.text());
    let mut settled = Settled { findings: inspect(original), fixed: vec![], text: None };
    let is_wanted =
        |fix: &&Fix| options.fixing == Fixing::All || options.fixing == Fixing::Safe && fix.effect.is_none();
    for _ in 0..if subject.is_linked || original.is_none() { 0 } else { ROUNDS } {
        let mut splices = Splices::default();
        for finding in &settled.findings {
            if let Some(Fix { action: Action::Edit(edits), .. }) = finding.fix.as_ref().filter(is_wanted)
                && !edits.iter().any(|(span, _)| splices.overlaps(&(span.start.saturating_sub(1)..span.end + 1)))
            {
                edits.iter().for_each(|(span, with)| _ = splices.replace(span.clone(), with));
                settled.fixed.push(finding.clone());
            }
        }
        if splices.is_empty() {
            break;
        }
        settled.text = settled.text.as_deref().or(original).map(|text| splices.apply(text));
        settled.findings = inspect(settled.text.as_deref());
    }
    let is_on_disk =
        |it: &mut Finding| it.fix.as_ref().filter(is_wanted).is_some_and(|it| !matches!(it.action, Action::Edit(_)));
    match subject.is_linked {
        true => settled.findings.iter_mut().for_each(|finding| finding.fix = None),
        false => settled.fixed.extend(settled.findings.extract_if(.., is_on_disk)),
    }
    settled
}

impl Settled {
    pub fn add_to(mut self, report: &mut Report, subject: &Subject) -> Result<()> {
        if !self.fixed.is_empty() {
            self.plan(&mut report.plan, subject)?;
        }
        report.findings.append(&mut self.findings);
        report.fixed.append(&mut self.fixed);
        Ok(())
    }

    fn plan(&self, plan: &mut Plan, subject: &Subject) -> Result<()> {
        let Some(Ok(page)) = subject.page else { return Ok(()) };
        let actions = || self.fixed.iter().filter_map(|finding| Some(&finding.fix.as_ref()?.action));
        let mut text = self.text.clone().unwrap_or_else(|| page.text().to_owned());
        let destination = actions().find_map(|action| if let Action::Move(to) = action { Some(to) } else { None });
        if let Some(to) = destination {
            let (old, mut splices) = (paths::parent(subject.path), Splices::default());
            let moves = moves(subject, to)?;
            let place = |path: &Path| {
                moves.iter().find(|(from, _)| from == path && subject.has_folder && path.starts_with(old))
            };
            relocate::relink(Tree::DISK, &mut splices, &text, subject.path, to, &plan.root.folder, |path| {
                place(path).map(|(_, to)| &**to)
            });
            text = splices.apply(&text);
        }
        let after = match actions().any(|action| matches!(action, Action::Reencode)) {
            true => Node::File { bytes: text.into_bytes(), mode: page.file.mode },
            false => page.file.node_with(&text),
        };
        plan.replace(subject.path, page.file.node(), after)?;
        for action in actions() {
            let (Action::MakeExecutable(path) | Action::UseLineFeeds(path)) = action else { continue };
            let before = plan.current(path)?;
            let Node::File { mut bytes, mut mode } = before.clone() else { continue };
            if matches!(action, Action::MakeExecutable(_)) {
                mode |= (mode & 0o444) >> 2;
            } else {
                let lines = bytes.split_inclusive(|byte| *byte == b'\n');
                bytes = lines
                    .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |line| [line, b"\n"]))
                    .flatten()
                    .copied()
                    .collect();
            }
            plan.replace(path, before, Node::File { bytes, mode })?;
        }
        let moves = destination.map(|to| moves(subject, to)).transpose()?.unwrap_or_default();
        let nodes: Vec<Node> = moves.iter().map(|(from, _)| plan.current(from)).collect::<Result<_>>()?;
        for ((from, _), node) in moves.iter().zip(&nodes) {
            plan.remove(from, node.clone())?;
        }
        for ((from, to), node) in moves.iter().zip(nodes) {
            plan.create_from(from, to, node)?;
        }
        destination.map_or(Ok(()), |to| plan.remove_emptied_folders(paths::parent(paths::parent(to))))
    }
}

/// The page goes to `to`, and its folder's other files with it.
fn moves(subject: &Subject, to: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let (old, new) = (paths::parent(subject.path), paths::parent(to));
    if !subject.has_folder || old == new {
        return Ok(vec![(subject.path.to_owned(), to.to_owned())]);
    }
    Tree::DISK.folder_moves(old, new)
}
