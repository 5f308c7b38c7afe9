//! A scratch project and home, and the binary run inside them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use snapbox::IntoData;

pub struct Sandbox {
    _folder: tempfile::TempDir,
    /// The root of a repository, as far as an empty `.git` makes one.
    pub project: PathBuf,
    pub home: PathBuf,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Every path below the sandbox but `.git` and the journal, with its mode and content.
pub type Snapshot = BTreeMap<PathBuf, String>;

/// A page with these frontmatter lines.
pub fn page(frontmatter: &str, body: &str) -> String {
    format!("---\n{frontmatter}\n---\n{body}\n")
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = skill_scaffold::files::Tree::DISK.real(folder.path());
        let (project, home) = (root.join("project"), root.join("home"));
        fs::create_dir_all(project.join(".git")).unwrap();
        fs::create_dir(&home).unwrap();
        Self { _folder: folder, project, home }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// A path that starts with `~/` is in the home; any other is in the project.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    fn path_with_parents(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path_with_parents(path), content).unwrap();
    }

    pub fn link(&self, path: &str, target: &str) {
        let path = self.path_with_parents(path);
        let to_folder = path.with_file_name(target).is_dir();
        skill_scaffold::base::platform::create_symlink(&path, Path::new(target), to_folder)
            .unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// The page's frontmatter, as a second, strict reader sees it.
    #[track_caller]
    pub fn frontmatter(&self, path: &str) -> serde_yaml::Mapping {
        let text = self.read(path).replace("\r\n", "\n");
        let (yaml, _) = text
            .strip_prefix("---\n")
            .and_then(|rest| rest.split_once("\n---\n"))
            .expect("two fences");
        serde_yaml::from_str(yaml).unwrap_or_else(|error| panic!("{error} in\n{yaml}"))
    }

    /// `program`, started in the project, with nothing of the real user's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home);
        // No test may start a client that is installed here.
        let has_client = |folder: &PathBuf| {
            ["claude", "claude.exe", "claude.cmd"].iter().any(|it| folder.join(it).exists())
        };
        let path = std::env::var_os("PATH").unwrap_or_default();
        // Ours comes first, so that no test can start procps' `skill`.
        let ours = Path::new(env!("CARGO_BIN_EXE_skill")).parent().map(Path::to_owned);
        let folders =
            ours.into_iter().chain(std::env::split_paths(&path).filter(|it| !has_client(it)));
        command.env("PATH", std::env::join_paths(folders).unwrap());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_skill"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(args))
    }

    /// Runs the binary with the words of `line`, which has no quoting.
    pub fn skill(&self, line: &str) -> Run {
        self.skill_in(".", line)
    }

    pub fn skill_in(&self, folder: &str, line: &str) -> Run {
        let mut command = self.command(&line.split_whitespace().collect::<Vec<_>>());
        command.current_dir(self.path(folder));
        Run::of(command)
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        let root = self.project.parent().unwrap();
        record(root, root, &mut snapshot);
        snapshot
    }
}

fn record(root: &Path, folder: &Path, snapshot: &mut Snapshot) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if entry.file_name() == ".git" || entry.file_name() == ".skill-journal" {
            continue;
        }
        let content = if metadata.is_symlink() {
            format!("-> {}", path.read_link().unwrap().display())
        } else if metadata.is_file() {
            fs::read(&path).unwrap().escape_ascii().to_string()
        } else {
            String::new()
        };
        let mode = skill_scaffold::base::platform::mode(&metadata);
        snapshot.insert(path.strip_prefix(root).unwrap().to_owned(), format!("{mode:o} {content}"));
        if metadata.is_dir() {
            record(root, &path, snapshot);
        }
    }
}

impl Run {
    pub fn of(command: Command) -> Self {
        let output = assert_cmd::Command::from_std(command)
            .timeout(std::time::Duration::from_secs(60))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Stderr holds `part`.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "`{part}` is not in:\n{}", self.stderr);
        self
    }

    /// All of stderr is `expected`. With `snapbox::str![]`, `SNAPSHOTS=overwrite cargo test` fills it in.
    #[track_caller]
    pub fn stderr_is(self, expected: impl IntoData) -> Self {
        snapbox::assert_data_eq!(&self.stderr, expected.raw());
        self
    }

    #[track_caller]
    pub fn stdout_is(self, expected: impl IntoData) -> Self {
        snapbox::assert_data_eq!(&self.stdout, expected.raw());
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}{}", self.stdout, self.stderr))
    }
}

/// Compares the file at `path`, in the repository, with `fresh`; or rewrites it.
pub fn assert_current(path: &Path, fresh: String) {
    snapbox::assert_data_eq!(fresh, snapbox::Data::read_from(path, None).raw());
}
