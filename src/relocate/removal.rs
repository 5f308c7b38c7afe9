//! Handles references to a removed command or skill. Entries in a plugin's lists are deleted, and
//! every other reference gets a warning.

use std::ops::Range;
use std::path::Path;

use super::document::Role;
use super::lists::{self, PathChange};
use super::mentions::{Mentioned, Search};
use super::references::is_hook_command;
use super::{Moved, Mover};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::plan::{Hold, HoldKind, Plan};
use crate::syntax::splice::Splices;
use crate::view::needs::{Needs, PathNeed};

impl Mover<'_> {
    /// Updates plugin lists and reports the remaining references, after `plan` has removed commands
    /// or skills. The mover's relocations must describe those removals. Fails if a hook runs a
    /// removed file, unless `force` is set.
    pub fn after_removal(&self, plan: &mut Plan, force: bool) -> Result<Moved> {
        let (mut moved, active) = (Moved::default(), vec![true; self.relocations.len()]);
        for document in &self.documents {
            let (path, mut source) = (&*document.path, document.file.text.clone());
            if !plan.tree().exists(path) {
                continue;
            }
            if document.role == Role::Manifest && self.may_edit(path) {
                let mut splices = Splices::default();
                let exists = |listed: &Path| self.workspace.tree.exists(listed);
                let change = |listed: &Path| {
                    plan.planned(listed).filter(|node| !node.exists()).map(|_| PathChange::Emptied)
                };
                let dropped = lists::update(path, &source, &exists, &change, &mut splices);
                if dropped > 0 {
                    source = splices.apply(&source);
                    plan.replace(path, document.file.node(), document.file.node_with(&source))?;
                    moved
                        .updated
                        .insert(path.to_owned(), EditSummary::counting([(dropped, "path")]));
                }
            }
            let mut uses = Splices::default();
            self.uses.rename(&source, path, document.role, &active, &mut uses, &mut vec![]);
            let mentions =
                self.mentions.find(path, &source, Search::for_role(document.role)).into_iter();
            let paths = mentions
                .filter(|mention| matches!(mention.target, Mentioned::Moved { .. }))
                .map(|mention| mention.span);
            let paths = Vec::from_iter(paths);
            let is_settings =
                matches!(document.role, Role::Configuration | Role::Manifest) && !force;
            if let Some(span) =
                paths.iter().find(|span| is_settings && is_hook_command(&source, span.start))
            {
                let diagnostic = Diagnostic::warning(
                    "a hook runs one of the files that would be removed",
                )
                .at(path, &source, span.clone());
                return Err(Hold::new(HoldKind::NeedBreaks, diagnostic)
                    .refusal("remove the skill or command", true));
            }
            let paths = paths.into_iter().chain(self.first_removed_need(path, &source));
            if let Some(span) =
                paths.chain(uses.iter().map(|(span, _)| span)).min_by_key(|span| span.start)
            {
                moved.notes.push(
                    Diagnostic::warning("this file still refers to the removed command or skill")
                        .code("remaining-use")
                        .at(path, &source, span),
                );
            }
        }
        plan.intent.surroundings.referrers = self.referrers();
        Ok(moved)
    }

    fn first_removed_need(&self, path: &Path, source: &str) -> Option<Range<usize>> {
        let site = self.sites.of(path)?;
        let is_removed = |need: &PathNeed| {
            let target = site.resolve(self.workspace.tree, need).found();
            target.is_some_and(|target| self.mentions.destination(&target.path).is_some())
        };
        Needs::find(source, site.role).paths.into_iter().find(is_removed).map(|need| need.span)
    }
}
