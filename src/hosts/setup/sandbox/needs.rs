//! Checks for what a host's sandbox needs of this machine.
//!
//! On macOS that is part of the system. On Linux it is bubblewrap, with user namespaces.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};

use crate::base::os::platform::{self, IS_MACOS};
use crate::hosts::setup::HookProbe;

/// A program, and the package that has it in the usual Linux distributions.
pub struct NeededProgram {
    pub name: &'static str,
    pub package: &'static str,
}

pub const BUBBLEWRAP: NeededProgram = NeededProgram {
    name: "bwrap",
    package: "bubblewrap",
};

const MACOS_SANDBOX: &str = "/usr/bin/sandbox-exec";
const KERNEL_SETTINGS: &str = "/proc/sys";
const NAMESPACE_OPTIONS: &[&str] = &["--unshare-user", "--unshare-pid", "--ro-bind", "/", "/"];

/// Each kernel setting that forbids user namespaces, the value with which it does, and the remedy.
const FORBIDDING_SETTINGS: &[(&str, &str, &str)] = &[
    (
        "user/max_user_namespaces",
        "0",
        "run: sudo sysctl user.max_user_namespaces=10000",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "run: sudo sysctl kernel.unprivileged_userns_clone=1",
    ),
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "install bubblewrap, and give bwrap an AppArmor profile that allows `userns`",
    ),
];

/// Fails unless a sandbox can start. `programs` are those that the host does not bring along.
pub fn check(programs: &[NeededProgram], probe: HookProbe) -> Result<()> {
    if IS_MACOS {
        ensure!(
            Path::new(MACOS_SANDBOX).exists(),
            "{MACOS_SANDBOX} is missing, though it is part of macOS; repair the system"
        );
        return Ok(());
    }
    let missing: Vec<&str> = programs
        .iter()
        .filter(|program| platform::find_program(program.name).is_none())
        .map(|program| program.package)
        .collect();
    ensure!(
        missing.is_empty(),
        "the sandbox needs {}; get that from your package manager, as in: sudo apt install {}",
        missing.join(" and "),
        missing.join(" ")
    );
    match probe {
        HookProbe::Run => check_namespaces(),
        HookProbe::Skip => Ok(()),
    }
}

/// Whether a sandbox starts here only if it keeps the machine's `/proc`, as in most containers.
pub fn cannot_mount_proc() -> bool {
    bubblewrap().is_some_and(|program| try_sandbox(&program, &["--proc", "/proc"]).is_err())
}

fn bubblewrap() -> Option<PathBuf> {
    platform::find_program(BUBBLEWRAP.name).filter(|_| !IS_MACOS)
}

fn check_namespaces() -> Result<()> {
    let forbidden = forbidding_setting(Path::new(KERNEL_SETTINGS));
    // A profile can exempt bubblewrap from a setting, so a trial counts for more.
    let trial = bubblewrap().map(|program| try_sandbox(&program, &[]));
    match (trial, forbidden) {
        (Some(Ok(())), _) | (None, None) => Ok(()),
        (_, Some(reason)) => bail!("the sandbox needs user namespaces, but {reason}"),
        (Some(Err(error)), None) => bail!(
            "the sandbox needs user namespaces, and {error:#}; \
             in a container, allow them when you start it"
        ),
    }
}

fn forbidding_setting(folder: &Path) -> Option<String> {
    FORBIDDING_SETTINGS
        .iter()
        .find_map(|(file, value, remedy)| {
            // Most kernels have only some of these settings.
            let found = std::fs::read_to_string(folder.join(file)).ok()?;
            let name = file.replace('/', ".");
            (found.trim() == *value).then(|| format!("{name} is {value}; {remedy}"))
        })
}

fn try_sandbox(bubblewrap: &Path, more_options: &[&str]) -> Result<()> {
    let output = Command::new(bubblewrap)
        .args(NAMESPACE_OPTIONS)
        .args(more_options)
        .args(["/bin/sh", "-c", ":"])
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("{} cannot be run", bubblewrap.display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "a trial failed: {}",
        complaint.trim()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_setting_is_named_only_if_it_forbids_namespaces() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("user")).unwrap();
        let reason_with = |value| {
            std::fs::write(folder.path().join("user/max_user_namespaces"), value).unwrap();
            forbidding_setting(folder.path())
        };
        assert_eq!(reason_with("4096\n"), None);
        let reason = reason_with("0\n").unwrap();
        assert!(reason.starts_with("user.max_user_namespaces is 0; run: sudo sysctl"));
    }
}
