//! Runs `notify.command` with one notice on its standard input.

use std::ffi::OsString;
use std::io::{self, Read as _, Write as _};
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use rustix::process::{Pid, Signal, getuid, kill_process_group};

use super::Notice;
use super::items::MAX_ITEM_AGE;
use crate::base::config::{Config, secrets};
use crate::base::model::Timestamp;
use crate::base::text::{exact_duration, one_line};
use crate::store::Store;

/// The command gets these variables and no others. The last ones lead to the owner's screen.
const INHERITED_VARIABLES: [&str; 14] = [
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "TMUX",
];
const FALLBACK_SEARCH_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const EXIT_CHECK_INTERVAL: Duration = Duration::from_millis(10);
/// A process that has left the command's process group could hold its pipe open for ever.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_COMPLAINT_BYTES: u64 = 64 << 10;
const MAX_COMPLAINT_CHARS: usize = 200;

/// The variables of this process that may be passed on. A host's environment has its API keys.
pub fn inherited_environment() -> Vec<(&'static str, OsString)> {
    let with_value = |name| Some((name, std::env::var_os(name)?));
    let variables = INHERITED_VARIABLES.into_iter();
    variables.filter_map(with_value).collect()
}

/// Returns once the command and its children are gone. The error says what went wrong with it.
pub fn run(store: &Store, config: &Config, notice: &Notice) -> Result<()> {
    let Some((program, arguments)) = config.notify.command.split_first() else {
        return Ok(());
    };
    let input = format!("{}\n", serde_json::to_string(notice)?);
    let mut child = build(store, program, arguments)?.spawn().with_context(|| {
        format!("notify.command cannot start `{program}`; list a program, then each argument")
    })?;
    if let Some(mut stdin) = child.stdin.take() {
        // A command need not read its input, and is judged by its exit code.
        thread::spawn(move || _ = stdin.write_all(input.as_bytes()));
    }
    let complaint = collect_complaint(&mut child);

    let limit = config.notify.timeout.0;
    let status = wait_at_most(&mut child, limit);
    // This fails if the group has no processes left, which is the aim.
    _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.kill()?;
    child.wait()?;

    match status? {
        Some(status) if status.success() => Ok(()),
        Some(status) => {
            let bytes = complaint.recv_timeout(PIPE_CLOSE_TIMEOUT);
            let redactor = secrets::redactor(store.home())?;
            let masked = redactor.mask(&String::from_utf8_lossy(&bytes.unwrap_or_default()));
            let complaint = one_line(&masked, MAX_COMPLAINT_CHARS);
            bail!("notify.command `{program}` ended with {status}. {complaint}")
        }
        None => bail!(
            "notify.command `{program}` was killed at its time limit of {} (notify.timeout)",
            exact_duration(limit)
        ),
    }
}

fn build(store: &Store, program: &str, arguments: &[String]) -> Result<Command> {
    let home = store.home();
    let mut command = if program.contains('/') {
        Command::new(home.resolve(program))
    } else {
        Command::new(program)
    };
    command.env_clear();
    // Some hosts strip the environment of their MCP servers. The desktop's bus is in this folder.
    let runtime_folder = PathBuf::from(format!("/run/user/{}", getuid().as_raw()));
    if runtime_folder.is_dir() {
        command.env("XDG_RUNTIME_DIR", runtime_folder);
    }
    command
        .args(arguments)
        .envs(inherited_environment())
        .env("PATH", search_path(store)?)
        .env("MUDPUPPY_HOME", home.root())
        .current_dir(home.root())
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    Ok(command)
}

/// `PATH` without the folders that lie in an agent's project, such as `.venv/bin`. The variable
/// may come from that agent's host, and the agent could put a program of its own there.
fn search_path(store: &Store) -> Result<OsString> {
    let sessions = store.agent_sessions(Timestamp::now().minus(MAX_ITEM_AGE))?;
    let projects: Vec<String> = sessions.into_iter().filter_map(|it| it.project).collect();
    let is_in_project = |folder: &Path| projects.iter().any(|it| folder.starts_with(it));
    let is_safe = |folder: &PathBuf| {
        let real = folder.canonicalize();
        folder.is_absolute()
            && !is_in_project(folder)
            && real.is_ok_and(|real| !is_in_project(&real))
    };
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<PathBuf> = std::env::split_paths(&inherited).filter(is_safe).collect();
    if folders.is_empty() {
        return Ok(FALLBACK_SEARCH_PATH.into());
    }
    Ok(std::env::join_paths(folders)?)
}

/// Reads the start of standard error, and drops the rest so that the command never blocks on it.
fn collect_complaint(child: &mut Child) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(mut stderr) = child.stderr.take() {
        // A failed read only ends the complaint, and after a success nobody waits for it.
        thread::spawn(move || {
            let mut start = Vec::new();
            _ = (&mut stderr)
                .take(MAX_COMPLAINT_BYTES)
                .read_to_end(&mut start);
            _ = sender.send(start);
            _ = io::copy(&mut stderr, &mut io::sink());
        });
    }
    receiver
}

/// Returns `None` if the child is still running at the limit.
fn wait_at_most(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let deadline = Instant::now() + limit;
    loop {
        let status = child.try_wait()?;
        if status.is_some() || Instant::now() >= deadline {
            return Ok(status);
        }
        thread::sleep(EXIT_CHECK_INTERVAL);
    }
}
