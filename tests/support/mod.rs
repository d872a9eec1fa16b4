//! A scratch home, and ways to talk to the program in it.

mod agent;
mod daemon;
pub mod hook;
pub mod http;
mod pty;
pub mod questions;

use std::fs;
use std::os::unix::fs::DirBuilderExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use agent::Agent;
pub use daemon::Daemon;
pub use pty::Pty;
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mudpuppy");
pub const SOUL: &str = include_str!("../fixtures/SOUL.md");
pub const MINUTE: i64 = 60_000;
pub const DAY: i64 = 24 * 60 * MINUTE;
/// 2026-01-15 12:00 UTC. The clock stands still until a test moves it.
pub const START: i64 = 1_768_478_400_000;

/// A fake GitHub token. It is built at run time, so that no secret scanner reports this file.
pub fn token() -> String {
    format!("ghp_{}", "Zq7Lm2Xv9Kd4".repeat(3))
}

/// Polls until `probe` returns a value. `what` describes the wait if it fails.
#[track_caller]
pub fn eventually<T>(what: impl Fn() -> String, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {}", what());
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has_all(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert_has(&text, part);
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// The string inside a JSON value.
pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a string: {value}"))
        .to_owned()
}

/// A temporary user folder, with a mudpuppy home in it.
pub struct Home {
    user: TempDir,
}

/// The exit code and output of a finished command.
pub struct CommandOutput {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    /// A user folder in which mudpuppy has never run.
    pub fn uninitialised() -> Self {
        let home = Self {
            user: tempfile::tempdir().unwrap(),
        };
        fs::write(home.outside("clock"), START.to_string()).unwrap();
        home
    }

    /// An initialised home with the fixture as its `SOUL.md`, and the presence check off.
    pub fn new() -> Self {
        Self::with(SOUL.as_bytes(), "off")
    }

    pub fn with(soul: &[u8], presence: &str) -> Self {
        let home = Self::uninitialised();
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(home.path("workspace"))
            .unwrap();
        home.write("workspace/SOUL.md", soul);
        home.ok(&["init", "--presence", presence]);
        home.ok(&["status"]);
        home
    }

    /// A path inside the home.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.outside(".mudpuppy").join(relative)
    }

    /// A path in the user's folder, outside the home.
    pub fn outside(&self, relative: &str) -> PathBuf {
        self.user.path().join(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces a file atomically, so that a running console never sees half of it.
    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        self.replace(&self.path(relative), bytes.as_ref());
    }

    pub fn soul(&self) -> String {
        self.read("workspace/SOUL.md")
    }

    pub fn edit_soul(&self, old: &str, new: &str) {
        assert_has(self.soul(), old);
        self.write("workspace/SOUL.md", self.soul().replace(old, new));
    }

    pub fn now(&self) -> i64 {
        fs::read_to_string(self.outside("clock"))
            .unwrap()
            .parse()
            .unwrap()
    }

    /// Moves the clock of every process in this home.
    pub fn advance(&self, millis: i64) {
        self.replace(
            &self.outside("clock"),
            (self.now() + millis).to_string().as_bytes(),
        );
    }

    #[track_caller]
    pub fn set(&self, key: &str, value: Value) {
        self.ok(&["config", "set", key, &value.to_string()]);
    }

    /// The whole environment of every process under test. Nothing is inherited.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("HOME", self.user.path().display().to_string()),
            (
                "MUDPUPPY_CLOCK_FILE",
                self.outside("clock").display().to_string(),
            ),
            (
                "PATH",
                format!(
                    "{}:/usr/bin:/bin",
                    Path::new(PROGRAM).parent().unwrap().display()
                ),
            ),
            ("TERM", "xterm-256color".to_owned()),
            ("TZ", "UTC".to_owned()),
            ("USER", "tester".to_owned()),
        ]
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(PROGRAM.as_ref(), arguments)
    }

    pub fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(self.environment())
            .current_dir(self.user.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> CommandOutput {
        self.command(arguments).output().unwrap().into()
    }

    /// Expects exit code 0, and returns standard output.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.code, Some(0), "{arguments:?}: {}", ran.stderr);
        ran.stdout
    }

    /// Expects exit code 1, and returns the message.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(
            ran.code,
            Some(1),
            "{arguments:?}: {}{}",
            ran.stdout,
            ran.stderr
        );
        ran.stderr
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn request(&self, id: &str) -> Value {
        self.json(&["approvals", "show", id])
    }

    pub fn pending(&self, kind: &str) -> Vec<Value> {
        self.json(&["approvals", "list", "--type", kind])
            .as_array()
            .unwrap()
            .clone()
    }

    /// Approves the current revision of a request.
    pub fn review_and_approve(&self, id: &str) {
        self.ok(&[
            "approvals",
            "approve",
            id,
            "--hash",
            &text(&self.request(id)["hash"]),
        ]);
    }

    pub fn audit(&self) -> Vec<Value> {
        // A line that is being appended just now is not there yet.
        let log = fs::read_to_string(self.path("data/audit.log")).unwrap_or_default();
        log.split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn audited_tools(&self) -> Vec<String> {
        self.audit()
            .iter()
            .map(|entry| text(&entry["tool"]))
            .collect()
    }

    /// Runs SQL, to put the database in the state that a crash or an intruder would leave.
    pub fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path("data/mudpuppy.db"))
            .unwrap()
            .execute_batch(statements)
            .unwrap();
    }

    /// The names of the home's files that hold `needle`.
    pub fn files_holding(&self, needle: &str) -> Vec<String> {
        let mut found = Vec::new();
        for entry in walkdir::WalkDir::new(self.path("")) {
            let path = entry.unwrap().into_path();
            if path.is_dir() {
                continue;
            }
            let bytes = fs::read(&path).unwrap();
            if memchr::memmem::find(&bytes, needle.as_bytes()).is_some() {
                found.push(path.file_name().unwrap().display().to_string());
            }
        }
        found
    }

    fn replace(&self, path: &Path, bytes: &[u8]) {
        let staged = tempfile::NamedTempFile::new_in(self.user.path()).unwrap();
        fs::write(&staged, bytes).unwrap();
        staged.persist(path).unwrap();
    }
}

impl From<std::process::Output> for CommandOutput {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}
