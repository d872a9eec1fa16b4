//! Runs git to ask it about a repository. This is the only program that the gate ever runs.
//!
//! The hook runs outside the agent's sandbox, and the agent can write the repository's settings. So
//! git must start nothing that they name. The runner switches off what can be switched off. Filters
//! cannot be, so callers must keep to commands that convert no file: `status`, `diff`, `diff-files`
//! and `ls-files --modified` all run them.

use std::env;
use std::ffi::OsStr;
use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::disk::resolve_symlinks;

#[rustfmt::skip]
const SAFE_OPTIONS: &[&str] = &[
    "--no-pager", "--no-optional-locks", "--no-replace-objects",
    "-c", "core.fsmonitor=",
    "-c", "core.hooksPath=/dev/null",
    "-c", "log.showSignature=false",
    "-c", "core.quotePath=false",
];
/// A partial clone would fetch the objects that it lacks. Git before 2.45 ignores the first of
/// these, and is stopped by the second.
const SAFE_VARIABLES: [(&str, &str); 2] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")];
/// These lead to the user's own settings, such as their list of ignored files.
const KEPT_VARIABLES: &[&str] = &["HOME", "XDG_CONFIG_HOME"];
const MAX_TIMED_OUTPUT_BYTES: u64 = 32 << 20;

/// Why git gave no answer. Each text continues "there is no preview, because …".
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum GitFailure {
    #[error("git cannot be started")]
    NotStarted,
    #[error("git cannot read the repository")]
    Failed,
    #[error("it would take too long to work out")]
    TooMuch,
}

/// Git, ready to be run in one folder.
#[derive(Clone)]
pub struct GitRunner {
    folder: PathBuf,
    /// The folders of `PATH` that may be searched for git.
    search_path: Vec<PathBuf>,
    deadline: Option<Instant>,
}

impl GitRunner {
    /// Git is never taken from one of the `untrusted` folders, which the agent may have filled.
    pub fn new(folder: &Path, untrusted: &[PathBuf]) -> Self {
        let is_trusted = |path: &Path| {
            let path = resolve_symlinks(path);
            !untrusted.iter().any(|it| path.starts_with(it))
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let search_path = env::split_paths(&path)
            .filter(|it| it.is_absolute() && is_trusted(it) && is_trusted(&it.join("git")));
        Self {
            folder: folder.to_owned(),
            search_path: search_path.collect(),
            deadline: None,
        }
    }

    /// Makes a run fail, and kills git, if it is not over by `deadline`.
    pub fn until(self, deadline: Instant) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// Returns what git prints, if it succeeds.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String, GitFailure> {
        let mut command = self.command().ok_or(GitFailure::NotStarted)?;
        let spawned = command.args(arguments).spawn();
        let mut child = spawned.map_err(|_| GitFailure::NotStarted)?;
        let output = self.read_output(&mut child);
        if output.is_err() {
            // This fails only if git has ended already.
            _ = child.kill();
        }
        let has_succeeded = child.wait().is_ok_and(|status| status.success());
        let output = output?;
        if !has_succeeded {
            return Err(GitFailure::Failed);
        }
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn command(&self) -> Option<Command> {
        // An empty search path would mean the working folder.
        if self.search_path.is_empty() {
            return None;
        }
        let kept = KEPT_VARIABLES.iter();
        let mut command = Command::new("git");
        command
            .env_clear()
            .env("PATH", env::join_paths(&self.search_path).ok()?)
            .envs(kept.filter_map(|name| Some((name, env::var_os(name)?))))
            .envs(SAFE_VARIABLES)
            .args(SAFE_OPTIONS)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Some(command)
    }

    /// Reads on another thread, since git blocks for ever on a named pipe in the repository.
    fn read_output(&self, child: &mut Child) -> Result<Vec<u8>, GitFailure> {
        let (time_left, max_bytes) = match self.deadline {
            Some(deadline) => (deadline - Instant::now(), MAX_TIMED_OUTPUT_BYTES),
            None => (Duration::MAX, u64::MAX),
        };
        let stdout = child.stdout.take().ok_or(GitFailure::NotStarted)?;
        let (sender, receiver) = mpsc::channel();
        let read = move || {
            let mut bytes = Vec::new();
            let result = stdout.take(max_bytes).read_to_end(&mut bytes);
            sender.send(result.map(|_| bytes))
        };
        let reader = std::thread::Builder::new().spawn(read);
        reader.map_err(|_| GitFailure::NotStarted)?;
        match receiver.recv_timeout(time_left) {
            Ok(Ok(bytes)) if (bytes.len() as u64) < max_bytes => Ok(bytes),
            Ok(Err(_)) => Err(GitFailure::Failed),
            Ok(Ok(_)) | Err(_) => Err(GitFailure::TooMuch),
        }
    }
}
