//! The flags of the commands that start Claude Code.

use std::path::PathBuf;
use std::time::Duration;

use super::session::Session;
use crate::base::diagnostic::count;
use crate::base::error::Result;
use crate::client::Client;
use crate::client::verify::{self, Verification};
use crate::plan::Plan;
use crate::ui;

#[derive(clap::Args)]
pub struct ClientArgs {
    /// The Claude Code executable to run [default: claude, on the PATH]
    #[arg(long, value_name = "PATH")]
    client: Option<PathBuf>,

    /// How many seconds to wait for each reply from Claude Code [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

#[derive(clap::Args)]
#[command(mut_arg("client", |arg| arg.requires("verify")), mut_arg("timeout", |arg| arg.requires("verify")))]
pub struct VerifyArgs {
    /// Before writing, check with Claude Code that each slash command works the same after the
    /// change
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    client: ClientArgs,
}

impl ClientArgs {
    pub fn find(&self, session: &Session) -> Result<Client> {
        ui::handle_interrupts();
        Client::find(
            session.workspace,
            self.client.as_deref(),
            Duration::from_secs(self.timeout.unwrap_or(30)),
        )
    }
}

impl VerifyArgs {
    /// Has Claude Code run each slash command before and after `plan`, and compares the results.
    /// Returns `None` if `--verify` was not given.
    pub fn run(&self, session: &Session, plan: &Plan) -> Result<Option<Verification>> {
        self.verify
            .then(|| verify::run(&self.client.find(session)?, session.workspace, plan))
            .transpose()
    }

    /// Like [`Self::run`], but fails if any slash command would behave differently. Use this for an
    /// all-or-nothing operation such as a rename, which cannot just skip the affected command.
    /// `what` goes into the error: "cannot {what}: ...".
    pub fn run_whole(
        &self,
        session: &Session,
        plan: &Plan,
        what: &str,
    ) -> Result<Option<Verification>> {
        match self.run(session, plan)? {
            Some(mut found) if !found.holds.is_empty() => {
                Err(found.holds.swap_remove(0).1.refusal(what, false))
            }
            found => Ok(found),
        }
    }
}

/// Prints the final "Verified" status line, if `--verify` ran Claude Code.
pub fn show(session: &Session, verification: Option<Verification>) {
    if let Some(Verification { names, version, .. }) =
        verification.filter(|verification| !verification.version.is_empty())
    {
        session.shell.status(
            "Verified",
            format!("{} with Claude Code {version}", count(names, "slash command")),
        );
    }
}
