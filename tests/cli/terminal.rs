//! The binary in a real pseudo-terminal.

use std::io::{Read, Write};
use std::time::Duration;

use expectrl::process::unix::WaitStatus;
use expectrl::session::OsSession;
use expectrl::{Expect, Session};

use crate::support::Sandbox;

pub const DOWN: &str = "\x1b[B";
pub const UP: &str = "\x1b[A";
pub const CTRL_C: &str = "\x03";

pub struct Terminal {
    session: OsSession,
    /// All that has been shown, escape sequences included.
    shown: Vec<u8>,
}

impl Terminal {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::of(sandbox.command(args))
    }

    pub fn of(mut command: std::process::Command) -> Self {
        command.env("TERM", "xterm").env("NO_COLOR", "1");
        let mut session = Session::spawn(command).unwrap();
        session.set_expect_timeout(Some(Duration::from_secs(30)));
        Self { session, shown: vec![] }
    }

    /// Waits for `question`, then types `keys`.
    #[track_caller]
    pub fn answer(&mut self, question: &str, keys: &str) -> &mut Self {
        let found = self
            .session
            .expect(question)
            .unwrap_or_else(|error| panic!("{error}: no `{question}`"));
        self.shown.extend(found.as_bytes());
        self.session.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the end, checks the exit status and that the cursor shows, and gives all that was shown.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        // Linux reports a closed terminal as an error, after the last of its output.
        _ = self.session.read_to_end(&mut self.shown);
        let shown = String::from_utf8_lossy(&self.shown).replace("\r\n", "\n");
        let status = self.session.get_process().wait().unwrap();
        assert!(
            matches!(status, WaitStatus::Exited(_, found) if found == code),
            "{status:?} after:\n{shown}"
        );
        assert!(shown.rfind("\x1b[?25l") <= shown.rfind("\x1b[?25h"), "the cursor is left hidden");
        shown
    }
}

#[test]
fn slow_work_shows_progress_and_wipes_it() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", "A")]);
    let mut command = sandbox.command(&["migrate", "--yes"]);
    command.env("SKILL_FAULT", "pause:3");
    let shown = Terminal::of(command).answer("Writing 2 steps, ", "\n").exits(0);
    assert!(shown.contains("   \r    Migrated /a"), "{shown:?}");
}
