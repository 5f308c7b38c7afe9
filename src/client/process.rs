//! A Claude Code child process, controlled through JSON lines on stdin and stdout. The process is
//! killed when its `Process` value is dropped.
#![allow(clippy::disallowed_methods)]

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use serde_json::{Value, json};

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;
use crate::view::{View, Workspace};

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// How often to check for Ctrl-C while waiting for Claude Code.
const POLL: Duration = Duration::from_millis(50);

/// Asks all running Claude Code processes to stop. Returns false if nothing needs cleaning up, in
/// which case `skill` may exit immediately.
pub fn interrupt() -> bool {
    IS_INTERRUPTED.store(true, SeqCst);
    IN_USE.load(SeqCst) > 0
}

/// While any `InUse` value exists, Ctrl-C does not end `skill` at once, so that `skill` can first
/// stop Claude Code and delete its temporary files.
pub(super) struct InUse(());

impl InUse {
    pub fn new() -> Self {
        IN_USE.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        IN_USE.fetch_sub(1, SeqCst);
    }
}

/// The Claude Code executable, and how to start it.
pub struct Client {
    program: PathBuf,
    /// The `PATH` for Claude Code, which may need `node` and `git`. Folders inside the project are
    /// removed.
    pub(super) path: OsString,
    /// The timeout for one answer from Claude Code.
    timeout: Duration,
}

impl Client {
    /// Finds Claude Code: the path `given` with `--client`, or else `claude` on the `PATH`. `PATH`
    /// folders inside the project are skipped, because the project may be untrusted.
    pub fn find(workspace: &Workspace, given: Option<&Path>, timeout: Duration) -> Result<Self> {
        let (tree, all) = (workspace.tree, std::env::var_os("PATH").unwrap_or_default());
        // A `PATH` folder is untrusted if it is in the repository, project or plugin. Checking the
        // repository alone would miss a project unpacked from an archive. The home folder is
        // trusted even if it is a repository, because the user's own programs are there.
        let current = workspace.project.iter().chain(&workspace.plugin).map(|scope| &scope.base);
        let is_home =
            |top: &PathBuf| workspace.home.as_ref().is_some_and(|home| home.starts_with(top));
        let tops: Vec<_> =
            workspace.repository.iter().chain(current).filter(|top| !is_home(top)).collect();
        let is_foreign =
            |folder: &PathBuf| tops.iter().any(|top| tree.real(folder).starts_with(top));
        let folders: Vec<PathBuf> = std::env::split_paths(&all)
            .filter(|folder| folder.is_absolute() && !is_foreign(folder))
            .collect();
        let names: &[&str] =
            if cfg!(windows) { &["claude.exe", "claude.cmd"] } else { &["claude"] };
        let on_path = || {
            folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                .find(|path| tree.is_file(path))
        };
        let program =
            given.map(|path| workspace.cwd.join(path)).or_else(on_path).ok_or_else(|| {
                Error::usage("there is no `claude` on the PATH")
                    .help("install Claude Code, or give its location with `--client PATH`")
            })?;
        Ok(Self { program, path: std::env::join_paths(folders).unwrap_or_default(), timeout })
    }

    /// The command that starts Claude Code with no MCP servers, and with only the comma-separated
    /// `tools` available to the model.
    pub(super) fn command(&self, tools: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args([
            "-p",
            "--verbose",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
        ]);
        command.args([
            "--no-session-persistence",
            "--strict-mcp-config",
            "--permission-mode",
            "dontAsk",
        ]);
        command.args(["--tools", tools]);
        command
    }
}

pub(super) struct Process {
    child: Child,
    input: Sender<String>,
    events: Receiver<Value>,
    errors: Receiver<String>,
    program: PathBuf,
    timeout: Duration,
    command: Command,
    /// Whether `/clear` is Claude Code's built-in command. If a skill or command overrides
    /// `/clear`, a fresh conversation needs a new process.
    can_clear: bool,
    /// The version that Claude Code reports. Empty until its first answer.
    pub version: String,
}

impl Process {
    pub fn start(client: &Client, command: Command, view: &View) -> Result<Self> {
        Self::spawn(command, client.timeout, view.names().winner("clear").is_none())
    }

    fn spawn(mut command: Command, timeout: Duration, can_clear: bool) -> Result<Self> {
        let program = PathBuf::from(command.get_program());
        platform::in_own_group(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
        );
        let mut child = command.spawn().could_not("start Claude Code", &program)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (input, lines) = mpsc::channel::<String>();
        let (event, events) = mpsc::channel();
        let (error, errors) = mpsc::channel();
        let process = Self {
            child,
            input,
            events,
            errors,
            program,
            timeout,
            command,
            can_clear,
            version: String::new(),
        };
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            return Err(process.failure("started without pipes for its input and output"));
        };
        // Serve each pipe on its own thread, so that `skill` is not blocked if Claude Code hangs.
        let threads: [Box<dyn FnOnce() + Send>; 3] = [
            Box::new(move || _ = lines.iter().try_for_each(|line| writeln!(stdin, "{line}"))),
            Box::new(move || {
                let lines = BufReader::new(stdout).split(b'\n').map_while(io::Result::ok);
                _ = lines
                    .filter_map(|line| serde_json::from_slice(&line).ok())
                    .try_for_each(|value| event.send(value));
            }),
            Box::new(move || {
                let mut start = vec![];
                _ = stderr.by_ref().take(2000).read_to_end(&mut start);
                _ = error.send(String::from_utf8_lossy(&start).into_owned());
                _ = io::copy(&mut stderr, &mut io::sink());
            }),
        ];
        threads
            .into_iter()
            .try_for_each(|work| thread::Builder::new().spawn(work).map(drop))
            .could_not("read Claude Code's output", &process.program)?;
        Ok(process)
    }

    /// Sends `prompt` in a fresh conversation, and returns all the events that Claude Code prints.
    /// The last event is the `result`.
    pub fn say(&mut self, prompt: &str) -> Result<Vec<Value>> {
        match (self.version.is_empty(), self.can_clear) {
            (true, _) => {}
            (false, true) => drop(self.exchange("/clear")?),
            (false, false) => {
                let command = std::mem::replace(&mut self.command, Command::new(&self.program));
                *self = Self::spawn(command, self.timeout, false)?;
            }
        }
        self.go_on(prompt)
    }

    /// Like [`Self::say`], but continues the current conversation.
    pub fn go_on(&mut self, prompt: &str) -> Result<Vec<Value>> {
        let events = self.exchange(prompt)?;
        self.version = events
            .iter()
            .find_map(|event| event["claude_code_version"].as_str())
            .unwrap_or("of an unknown version")
            .into();
        Ok(events)
    }

    fn exchange(&self, prompt: &str) -> Result<Vec<Value>> {
        _ = self.input.send(
            json!({"type": "user", "message": {"role": "user", "content": prompt}}).to_string(),
        );
        let (start, mut events) = (Instant::now(), Vec::<Value>::new());
        while events.last().is_none_or(|event| event["type"] != "result") {
            if IS_INTERRUPTED.load(SeqCst) {
                return Err(Error::Interrupted);
            } else if start.elapsed() > self.timeout {
                let failure =
                    self.failure(&format!("gave no answer in {} seconds", self.timeout.as_secs()));
                return Err(failure.help("to wait longer, add `--timeout SECONDS`"));
            }
            match self.events.recv_timeout(POLL) {
                Ok(event) => events.push(event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let said = self.errors.recv_timeout(POLL * 10).unwrap_or_default();
                    let lines = said.lines().filter(|line| !line.trim().is_empty()).take(5);
                    let failure = lines.fold(self.failure("ended before it answered"), Error::note);
                    return Err(if self.version.is_empty() {
                        failure.help(self.shim_help())
                    } else {
                        failure
                    });
                }
            }
        }
        Ok(events)
    }

    /// The help message for when Claude Code exits at startup. A likely cause is that `claude` is a
    /// version manager's shim: a shim needs the real home folder to find the program, but tests use
    /// a temporary one.
    fn shim_help(&self) -> String {
        let path = self.program.to_string_lossy().to_lowercase();
        match ["mise", "asdf", "volta", "nodenv"].into_iter().find(|manager| path.contains(manager)) {
            Some(manager) => {
                format!("this `claude` is a {manager} shim, which fails in the test's temporary home folder; add `--client \"$({manager} which claude)\"`")
            }
            None => "if this `claude` is a version manager's shim, pass the real program with `--client PATH`".into(),
        }
    }

    pub fn failure(&self, what: &str) -> Error {
        Error::failed(Diagnostic::error(format!("Claude Code {what}")).file(&self.program))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        platform::end_group(&mut self.child);
        _ = self.child.wait();
    }
}
