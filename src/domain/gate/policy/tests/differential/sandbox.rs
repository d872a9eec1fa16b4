//! Runs commands under bubblewrap, with no network, no privileges and a read-only system.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use crate::domain::gate::policy::tests::PolicyFixture;

pub const SHELLS: [&str; 2] = ["bash", "zsh"];
pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
#[rustfmt::skip]
const SYSTEM_FILES: &[&str] = &[
    "/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
];

pub struct Run<'a> {
    pub shell: &'static str,
    pub command: &'a str,
}

pub struct SandboxedRun {
    pub has_succeeded: bool,
    /// What strace saw of the programs that started.
    pub trace: String,
    /// The lines that differ between listings of the files before and after the run.
    pub changes: String,
}

/// Where the sandbox finds a program. Debian calls fd `fdfind`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let name = if name == "fd" { "fdfind" } else { name };
    let mut paths = SYSTEM_PATH.split(':').map(|it| Path::new(it).join(name));
    paths.find(|path| path.is_file())
}

/// Each run starts in the fixture's project, as that was when its command was judged.
pub fn run_all(fixture: &PolicyFixture, runs: &[Run]) -> Vec<SandboxedRun> {
    for program in ["bwrap", "strace", "bash", "zsh"] {
        assert!(find_program(program).is_some(), "{program} is missing");
    }
    // There is one sandbox for each core.
    let cores = thread::available_parallelism().unwrap().get();
    let home = &fixture.path("").components().collect::<PathBuf>();
    thread::scope(|scope| {
        let batches = runs.chunks(runs.len().div_ceil(cores));
        let threads: Vec<_> = batches
            .map(|it| scope.spawn(|| run_batch(home, it)))
            .collect();
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    })
}

fn run_batch(home: &Path, runs: &[Run]) -> Vec<SandboxedRun> {
    let tools = tempfile::tempdir().unwrap();
    let results = tempfile::tempdir().unwrap();
    write_tools(tools.path(), runs);
    let output = bubblewrap(home, tools.path(), results.path())
        .args(["bash", "/tools/driver.sh"])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "the sandbox failed: {errors}");

    let statuses = String::from_utf8(output.stdout).unwrap();
    assert_eq!(statuses.lines().count(), runs.len(), "{errors}");
    let outcome = |(number, status): (usize, &str)| {
        let read = |kind: &str| {
            let bytes = fs::read(results.path().join(format!("{number}.{kind}")));
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        };
        SandboxedRun {
            has_succeeded: status == "0",
            trace: read("trace"),
            changes: read("changes"),
        }
    };
    statuses.lines().enumerate().map(outcome).collect()
}

/// Writes the driver with its list of runs, and the `marker` that commands try to start.
fn write_tools(folder: &Path, runs: &[Run]) {
    let fields = runs
        .iter()
        .flat_map(|it| [it.shell, "\0", it.command, "\0"]);
    fs::write(folder.join("runs"), fields.collect::<String>()).unwrap();
    fs::write(folder.join("driver.sh"), include_str!("driver.sh")).unwrap();
    fs::write(folder.join("marker"), "#!/bin/sh\n").unwrap();
    fs::set_permissions(folder.join("marker"), fs::Permissions::from_mode(0o755)).unwrap();
    if let Some(fd) = find_program("fd") {
        symlink(fd, folder.join("fd")).unwrap();
    }
}

/// `results` is the only folder of the machine that the sandbox can write to. Its user is an
/// ordinary one even if the test runs as root, so `date -s` cannot set the clock.
fn bubblewrap(home: &Path, tools: &Path, results: &Path) -> Command {
    let mut command = Command::new(find_program("bwrap").unwrap());
    command
        .env_clear()
        .env("HOME", home)
        .env("PATH", format!("/tools:{SYSTEM_PATH}"))
        .args(["--unshare-all", "--unshare-user", "--cap-drop", "ALL"])
        .args(["--uid", "1000", "--gid", "1000"])
        .args(["--die-with-parent", "--new-session"])
        .args(["--proc", "/proc", "--dev", "/dev"])
        .args(["--tmpfs", "/tmp", "--tmpfs", "/output"]);
    for path in SYSTEM_FILES {
        command.args(["--ro-bind-try", path, path]);
    }
    command.arg("--tmpfs").arg(home);
    command.arg("--ro-bind").arg(home).arg("/original");
    command.arg("--ro-bind").arg(tools).arg("/tools");
    command.arg("--bind").arg(results).arg("/results");
    command.args(["--remount-ro", "/", "--chdir", "/"]);
    command
}
