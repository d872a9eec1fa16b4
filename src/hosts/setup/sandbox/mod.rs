//! Turns on a host's own sandbox, with mudpuppy's home and the usual credentials hidden from it.
//!
//! mudpuppy has no sandbox of its own. Each host's `sandbox` module knows that host's settings, and
//! this one has what they share.

pub mod hidden;
pub mod needs;

use std::path::PathBuf;

use anyhow::Result;

use super::{HookProbe, SettingsEdit, SetupProblem, SetupScope};
use crate::base::os::home::Home;
use crate::hosts::Host;

/// The name of the doctor's check.
pub const CHECK: &str = "sandbox";

/// A host's sandbox, or else why it has none that can hide a folder. The reason is a whole clause.
pub type SandboxSupport = Result<Box<dyn HostSandbox>, &'static str>;

/// The settings of one host's sandbox, for the user or for one project.
pub trait HostSandbox {
    /// Fails if this machine lacks something that the sandbox needs, and says how to get it.
    fn check_machine(&self, probe: HookProbe) -> Result<()>;

    /// Adds to `edits` what turns the sandbox on. Returns what the owner should know about it.
    fn turn_on(&self, hidden: &[PathBuf], edits: &mut Vec<SettingsEdit>) -> Result<Vec<String>>;

    /// Adds to `edits` what undoes [`Self::turn_on`], and nothing else.
    fn turn_off(&self, edits: &mut Vec<SettingsEdit>) -> Result<()>;

    /// Whether setup has turned the sandbox on in these settings.
    fn is_set_up(&self) -> Result<bool>;

    /// Why these paths would not be hidden from a host that is started in the current project.
    fn gap(&self, hidden: &[PathBuf]) -> Result<Option<String>>;
}

pub enum SandboxStatus {
    Unsupported,
    NotSetUp,
    /// It hides all that it should, as far as the settings show.
    Sound,
    Faulty(SetupProblem),
}

pub fn status(host: &dyn Host, scope: &SetupScope, home: &Home, probe: HookProbe) -> SandboxStatus {
    let Ok(sandbox) = host.sandbox(scope) else {
        return SandboxStatus::Unsupported;
    };
    let name = host.name();
    examine(sandbox.as_ref(), name, home, probe).unwrap_or_else(|error| {
        let message = format!("cannot tell whether {name} has a sandbox: {error:#}");
        SandboxStatus::Faulty(SetupProblem::warning(CHECK, message).with_remedy("fix that file"))
    })
}

fn examine(
    sandbox: &dyn HostSandbox,
    host: &str,
    home: &Home,
    probe: HookProbe,
) -> Result<SandboxStatus> {
    if !sandbox.is_set_up()? {
        return Ok(SandboxStatus::NotSetUp);
    }
    if let Err(error) = sandbox.check_machine(probe) {
        let message = format!("{host} cannot run any command: {error:#}");
        let remedy = "do that, or run setup with --sandbox --remove";
        let problem = SetupProblem::error(CHECK, message).with_remedy(remedy);
        return Ok(SandboxStatus::Faulty(problem));
    }
    let Some(gap) = sandbox.gap(&hidden::all_paths(home)?)? else {
        return Ok(SandboxStatus::Sound);
    };
    let message = format!("the sandbox of {host} may not hide all that it should: {gap}");
    let remedy = "change that setting, or run setup with --sandbox to add what is missing";
    let problem = SetupProblem::warning(CHECK, message).with_remedy(remedy);
    Ok(SandboxStatus::Faulty(problem))
}
