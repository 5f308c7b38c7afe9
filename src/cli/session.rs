//! The state and steps that all commands share: recovering from an interrupted run, applying or
//! previewing a plan, and printing the final status line.

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::check::Rule;
use crate::files::Root;
use crate::plan::{Plan, Proved};
use crate::ui::{Shell, Tense};
use crate::view::{Scope, Workspace};
use crate::{apply, check, ui};

pub struct Session<'a> {
    pub workspace: &'a Workspace<'a>,
    /// Identifies the state of the undo history when this command began to plan its changes. If the
    /// history has changed by the time the plan is applied, another process wrote files, and the
    /// command starts again.
    pub head: std::cell::OnceCell<String>,
    /// Whether the warning about an interrupted run was printed. An interrupted move between the
    /// project and the personal scope is detected once in each scope, but the user should be warned
    /// only once.
    pub has_warned_of_recovery: std::cell::Cell<bool>,
    pub shell: Shell<'a>,
}

/// Which interrupted operations may be finished or rolled back, depending on where their undo
/// journal was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Only operations that were recorded in this folder.
    OwnJournal,
    /// Also operations whose journal was copied or cloned here (`skill undo --trust`).
    AnyJournal,
}

/// The flags of every command that writes files.
#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = super::COMMON)]
pub struct WriteArgs {
    /// Show what would change, and write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,

    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    pub diff: bool,

    /// Do not ask questions, even in a terminal
    #[arg(short, long)]
    pub yes: bool,
}

impl WriteArgs {
    pub fn writes(self) -> bool {
        !self.dry_run && !self.diff
    }

    /// Turns these options back into flags. Suggested commands include the flags, so that a command
    /// suggested during a dry run is also a dry run.
    pub fn flags(self) -> Vec<&'static str> {
        let flags = [(self.dry_run, "--dry-run"), (self.diff, "--diff"), (self.yes, "--yes")];
        flags.into_iter().filter_map(|(is_given, flag)| is_given.then_some(flag)).collect()
    }

    /// Picks the verb for a status line: `done` if files are written, and `would` in a dry run.
    pub fn verb<'a>(self, done: &'a str, would: &'a str) -> &'a str {
        self.tense().verb(done, would)
    }

    pub fn tense(self) -> Tense {
        if self.writes() { Tense::Done } else { Tense::Planned }
    }
}

impl Session<'_> {
    /// Whether the command may ask questions: a user is at a terminal, and `--yes` was not given.
    pub fn asks(&self, write: WriteArgs) -> bool {
        !write.yes && self.shell.is_interactive()
    }

    /// Finishes or rolls back any operation that was interrupted in `scope`. A dry run only warns
    /// about the interrupted operation. Call this before reading the files of `scope`.
    pub fn prepare(&self, scope: &Scope, write: WriteArgs) -> Result<()> {
        apply::check_readable(&self.workspace.root(scope))?;
        if write.writes() {
            self.recover(&self.workspace.root(scope), Trust::OwnJournal)?;
        }
        self.warn_of_unfinished(scope);
        self.head.get_or_init(|| apply::head(&self.workspace.root(scope).journal));
        Ok(())
    }

    /// Finishes or rolls back the interrupted operations in the undo journal of `root`. Returns
    /// true if there were any.
    pub fn recover(&self, root: &Root, trust: Trust) -> Result<bool> {
        let recoveries = apply::recover(root, trust == Trust::AnyJournal, &|| self.say_waiting())?;
        for recovery in &recoveries {
            let outcome = if recovery.was_finished { "finished" } else { "rolled back" };
            let message =
                format!("recovered from an interrupted `{}`: it was {outcome}", recovery.summary);
            self.shell.report(&Diagnostic::warning(message));
            self.shell.report_folded(&recovery.kept);
        }
        Ok(!recoveries.is_empty())
    }

    pub fn warn_of_unfinished(&self, scope: &Scope) {
        let root = self.workspace.root(scope);
        if let Err(Error::Failed(diagnostic)) = apply::check_readable(&root) {
            self.shell.report(&Diagnostic { severity: Severity::Warning, ..*diagnostic });
        }
        let interrupted = apply::interrupted(&root);
        if interrupted.is_empty() || self.has_warned_of_recovery.replace(true) {
            return;
        }
        let warning = if interrupted.iter().any(|operation| operation.is_ours()) {
            let command = self.workspace.command(scope, &["undo"]);
            Diagnostic::warning(
                "a recovery is pending: an earlier command was interrupted, so its changes may be \
                 half applied",
            )
            .help(format!(
                "run `{command}` to finish or roll back those changes; any command that writes \
                 files also does this first"
            ))
        } else {
            let command = self.workspace.command(scope, &["undo", "--trust", "--diff"]);
            Diagnostic::warning("ignored an unfinished operation in the undo history, because the \
                operation was not recorded in this folder")
                .file(&root.journal)
                .help(format!(
                    "if the operation is yours, review it with `{command}`, then run the same command without `--diff`; otherwise delete the folder shown above"
                ))
        };
        self.shell.report(&warning);
    }

    /// Applies the plan. With `--diff`, prints the plan as a diff instead. With `--dry-run`, does
    /// nothing.
    pub fn carry_out(&self, plan: &Proved, write: WriteArgs) -> Result<()> {
        self.carry_out_with(plan, write, apply::apply)
    }

    pub fn carry_out_with(
        &self,
        plan: &Proved,
        write: WriteArgs,
        apply: impl FnOnce(&Proved, &str, &dyn Fn()) -> Result<()>,
    ) -> Result<()> {
        if write.diff {
            ui::diff::print(&self.shell, self.workspace, plan);
        }
        if !write.writes() {
            return Ok(());
        }
        ui::handle_interrupts();
        if let Some(personal) = plan.root.personal_root().filter(|_| plan.root.reaches_personal)
            && self.recover(&personal, Trust::OwnJournal)?
        {
            return Err(Error::Overtaken);
        }
        apply(plan, self.head.get().map_or("", String::as_str), &|| self.say_waiting()).inspect_err(
            |error| {
                if matches!(error, Error::Interrupted) {
                    self.shell.report(&Diagnostic::warning(
                        "the operation was interrupted, and rolled back: nothing was changed",
                    ));
                }
            },
        )
    }

    /// Lints each SKILL.md that the plan writes, and prints the findings. Skips the lint rules in
    /// `except`.
    pub fn note_findings(&self, scope: &Scope, plan: &Plan, except: &[Rule]) {
        let mut notes = check::notes_on_plan(self.workspace, scope, plan);
        notes.retain(|note| except.iter().all(|rule| note.code != Some(rule.name())));
        self.shell.report_folded(&notes);
    }

    /// Like [`Self::note_findings`], but prints only warnings and errors. Use this when the skill's
    /// content is unchanged, as in a rename, where advice about the content would be noise.
    pub fn note_broken_needs(&self, scope: &Scope, plan: &Plan) {
        let mut notes = check::notes_on_plan(self.workspace, scope, plan);
        notes.retain(|note| note.severity > Severity::Note);
        self.shell.report_folded(&notes);
    }

    /// Prints the plan's notes, then the "Finished" line: what the command did, and how to undo it.
    pub fn finish(&self, scope: &Scope, plan: &Proved, write: WriteArgs, what: &str) {
        self.shell.updates(write.verb("Updated", "Update"), &plan.repaired);
        self.shell.report_folded(&plan.notes);
        let ending = match (write.writes(), plan.is_empty()) {
            (_, true) => String::new(),
            (true, false) => {
                format!("; `{}` reverts this", self.workspace.command(scope, &["undo"]))
            }
            (false, false) => "; nothing was written".into(),
        };
        self.shell.status("Finished", format!("{what}{ending}"));
    }

    fn say_waiting(&self) {
        self.shell.status("Blocking", "waiting for another `skill` process to finish");
    }
}
