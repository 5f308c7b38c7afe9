//! One running client, spoken to in lines of JSON. It never outlives its owner.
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
/// How soon Ctrl-C is noticed.
const POLL: Duration = Duration::from_millis(50);

/// Asks the running clients to stop. Returns false if there is nothing to clean up, so that the process may just end.
pub fn interrupt() -> bool {
    IS_INTERRUPTED.store(true, SeqCst);
    IN_USE.load(SeqCst) > 0
}

/// While one exists, Ctrl-C waits for the clean-up.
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

/// The program to start.
pub struct Client {
    program: PathBuf,
    /// The folders of the PATH that are not the project's, since the client may need `node` and `git`.
    pub(super) path: OsString,
    /// How long one answer may take.
    patience: Duration,
}

impl Client {
    /// `given`, or else `claude` on the PATH. One that the project brings along is never taken unasked.
    pub fn find(workspace: &Workspace, given: Option<&Path>, patience: Duration) -> Result<Self> {
        let (tree, all) = (workspace.tree, std::env::var_os("PATH").unwrap_or_default());
        // An unpacked archive has no repository, and a home folder that is one holds the user's own programs.
        let current = workspace.project.iter().chain(&workspace.plugin).map(|it| &it.base);
        let is_home =
            |top: &PathBuf| workspace.home.as_ref().is_some_and(|home| home.starts_with(top));
        let tops: Vec<_> =
            workspace.repository.iter().chain(current).filter(|top| !is_home(top)).collect();
        let is_foreign =
            |folder: &PathBuf| tops.iter().any(|top| tree.real(folder).starts_with(top));
        let folders: Vec<PathBuf> =
            std::env::split_paths(&all).filter(|it| it.is_absolute() && !is_foreign(it)).collect();
        let names: &[&str] =
            if cfg!(windows) { &["claude.exe", "claude.cmd"] } else { &["claude"] };
        let on_path = || {
            folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                .find(|it| tree.is_file(it))
        };
        let program = given.map(|it| workspace.cwd.join(it)).or_else(on_path).ok_or_else(|| {
            Error::usage("there is no `claude` on the PATH")
                .help("install Claude Code, or name it with `--client PATH`")
        })?;
        Ok(Self { program, path: std::env::join_paths(folders).unwrap_or_default(), patience })
    }

    /// With the flags that keep a project's servers from starting, and all tools but `tools` from the model.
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
    patience: Duration,
    command: Command,
    /// Whether `/clear` is the client's own. Where a page has that name, only a new process starts afresh.
    can_clear: bool,
    /// As the client gives it, once it has answered.
    pub version: String,
}

impl Process {
    pub fn start(client: &Client, command: Command, view: &View) -> Result<Self> {
        Self::spawn(command, client.patience, view.names().winner("clear").is_none())
    }

    fn spawn(mut command: Command, patience: Duration, can_clear: bool) -> Result<Self> {
        let program = PathBuf::from(command.get_program());
        platform::in_own_group(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
        );
        let mut child = command.spawn().could_not("start the client", &program)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let ((input, lines), (event, events), (error, errors)) =
            (mpsc::channel::<String>(), mpsc::channel(), mpsc::channel());
        let process = Self {
            child,
            input,
            events,
            errors,
            program,
            patience,
            command,
            can_clear,
            version: String::new(),
        };
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            return Err(process.failure("has no pipes"));
        };
        // Each pipe has a thread, so that a client which hangs blocks nothing.
        let threads: [Box<dyn FnOnce() + Send>; 3] = [
            Box::new(move || _ = lines.iter().try_for_each(|line| writeln!(stdin, "{line}"))),
            Box::new(move || {
                let lines = BufReader::new(stdout).split(b'\n').map_while(io::Result::ok);
                _ = lines
                    .filter_map(|line| serde_json::from_slice(&line).ok())
                    .try_for_each(|it| event.send(it));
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
            .could_not("listen to", &process.program)?;
        Ok(process)
    }

    /// Types `prompt` into a fresh conversation, and gives all that the client reports. The result comes last.
    pub fn say(&mut self, prompt: &str) -> Result<Vec<Value>> {
        match (self.version.is_empty(), self.can_clear) {
            (true, _) => {}
            (false, true) => drop(self.exchange("/clear")?),
            (false, false) => {
                let command = std::mem::replace(&mut self.command, Command::new(&self.program));
                *self = Self::spawn(command, self.patience, false)?;
            }
        }
        self.go_on(prompt)
    }

    /// Like [`Self::say`], in the conversation so far.
    pub fn go_on(&mut self, prompt: &str) -> Result<Vec<Value>> {
        let events = self.exchange(prompt)?;
        self.version = events
            .iter()
            .find_map(|it| it["claude_code_version"].as_str())
            .unwrap_or("of an unknown version")
            .into();
        Ok(events)
    }

    fn exchange(&self, prompt: &str) -> Result<Vec<Value>> {
        _ = self.input.send(
            json!({"type": "user", "message": {"role": "user", "content": prompt}}).to_string(),
        );
        let (start, mut events) = (Instant::now(), Vec::<Value>::new());
        while events.last().is_none_or(|it| it["type"] != "result") {
            if IS_INTERRUPTED.load(SeqCst) {
                return Err(Error::Interrupted);
            } else if start.elapsed() > self.patience {
                let failure =
                    self.failure(&format!("gave no answer in {} seconds", self.patience.as_secs()));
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

    /// A version manager's shim finds the real program through the home folder, and a test has a scratch one.
    fn shim_help(&self) -> String {
        let path = self.program.to_string_lossy().to_lowercase();
        match ["mise", "asdf", "volta", "nodenv"].into_iter().find(|manager| path.contains(manager)) {
            Some(manager) => {
                format!("{manager}'s shim needs your home folder; add `--client \"$({manager} which claude)\"`")
            }
            None => "if that is a version manager's shim, pass the program that it starts, with `--client PATH`".into(),
        }
    }

    pub fn failure(&self, what: &str) -> Error {
        Error::failed(Diagnostic::error(format!("the client {what}")).file(&self.program))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        platform::end_group(&mut self.child);
        _ = self.child.wait();
    }
}
