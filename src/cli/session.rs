//! What every command shares: the workspace, the shell, and the way from a plan to the disk.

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
    /// The state of the history when planning began.
    pub head: std::cell::OnceCell<String>,
    /// A move between scopes is pending in both, and one warning is enough.
    pub has_warned_of_recovery: std::cell::Cell<bool>,
    pub shell: Shell<'a>,
}

/// The flags of every command that writes.
#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = super::COMMON)]
pub struct WriteArgs {
    /// Show what would change, and write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,

    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    pub diff: bool,

    /// Ask nothing, even in a terminal
    #[arg(short, long)]
    pub yes: bool,
}

impl WriteArgs {
    pub fn writes(self) -> bool {
        !self.dry_run && !self.diff
    }

    /// The flags again, so that a command suggested during a preview is a preview too.
    pub fn flags(self) -> Vec<&'static str> {
        let flags = [(self.dry_run, "--dry-run"), (self.diff, "--diff"), (self.yes, "--yes")];
        flags.into_iter().filter_map(|(is_given, flag)| is_given.then_some(flag)).collect()
    }

    /// The verb for a status line: `done` in a real run, else `would`.
    pub fn verb<'a>(self, done: &'a str, would: &'a str) -> &'a str {
        self.tense().verb(done, would)
    }

    pub fn tense(self) -> Tense {
        if self.writes() { Tense::Done } else { Tense::Planned }
    }
}

impl Session<'_> {
    /// Whether questions may be asked.
    pub fn asks(&self, write: WriteArgs) -> bool {
        !write.yes && self.shell.is_interactive()
    }

    /// Call before reading `scope`: it ends what an earlier run left unfinished, or in a dry run says that one did.
    pub fn prepare(&self, scope: &Scope, write: WriteArgs) -> Result<()> {
        apply::check_readable(&self.workspace.root(scope))?;
        if write.writes() {
            self.recover(&self.workspace.root(scope), false)?;
        }
        self.warn_of_unfinished(scope);
        self.head.get_or_init(|| apply::head(&self.workspace.root(scope).journal));
        Ok(())
    }

    /// Returns whether there was anything to recover.
    pub fn recover(&self, root: &Root, trust: bool) -> Result<bool> {
        let recoveries = apply::recover(root, trust, &|| self.say_waiting())?;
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
            Diagnostic::warning("a recovery is pending: an earlier run was interrupted")
                .help(format!("the next command that writes does it, as does `{command}`"))
        } else {
            let command = self.workspace.command(scope, &["undo", "--trust", "--diff"]);
            Diagnostic::warning("ignored an unfinished operation that was not recorded in this folder")
                .file(&root.journal)
                .help(format!(
                    "if it is yours, read `{command}` and run that without `--diff`; if not, delete that folder"
                ))
        };
        self.shell.report(&warning);
    }

    /// Prints the plan's diff, or applies it, or in a dry run does neither.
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
            && self.recover(&personal, false)?
        {
            return Err(Error::Overtaken);
        }
        apply(plan, self.head.get().map_or("", String::as_str), &|| self.say_waiting()).inspect_err(
            |error| {
                if matches!(error, Error::Interrupted) {
                    self.shell.report(&Diagnostic::warning(
                        "interrupted, and rolled back: nothing was changed",
                    ));
                }
            },
        )
    }

    /// Says what the rules of `skill check` make of each SKILL.md that the plan writes, less the rules `except`.
    pub fn note_findings(&self, scope: &Scope, plan: &Plan, except: &[Rule]) {
        let mut notes = check::notes_on_plan(self.workspace, scope, plan);
        notes.retain(|note| except.iter().all(|rule| note.code != Some(rule.name())));
        self.shell.report_folded(&notes);
    }

    /// Like [`Self::note_findings`], for a change that leaves the text as it was: only what it breaks is news.
    pub fn note_broken_needs(&self, scope: &Scope, plan: &Plan) {
        let mut notes = check::notes_on_plan(self.workspace, scope, plan);
        notes.retain(|note| note.severity > Severity::Note);
        self.shell.report_folded(&notes);
    }

    /// The last line of a command that writes: what it did, and how to take that back.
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
        self.shell.status("Blocking", "waiting for another `skill` to finish");
    }
}
