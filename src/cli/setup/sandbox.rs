//! Setup's offer of the host's sandbox.

use anyhow::{Context as _, Result, anyhow};

use crate::base::os::home::Home;
use crate::cli::output::Output;
use crate::cli::prompt;
use crate::hosts::Host;
use crate::hosts::setup::sandbox::{HostSandbox, SandboxStatus, hidden, status};
use crate::hosts::setup::{HookProbe, SettingsEdit, SetupScope};

const EXPLANATION: &str = "
Your host has a sandbox. In it, a script that the agent runs cannot read
mudpuppy's secrets or your keys, change the rules or answer for you. It also
cannot write outside the project, use the network freely or sign a commit.
";

/// Offers the sandbox, if the host has one that is not set up yet. Returns whether it is wanted.
pub fn ask(host: &dyn Host, scope: &SetupScope, output: &mut Output) -> Result<bool> {
    let sandbox = match host.sandbox(scope) {
        Ok(sandbox) if sandbox.is_set_up()? => return Ok(false),
        Ok(sandbox) => sandbox,
        Err(reason) => {
            output.text(&format!("\nThere is no sandbox to offer: {reason}."))?;
            return Ok(false);
        }
    };
    output.text(EXPLANATION)?;
    if let Err(error) = sandbox.check_machine(HookProbe::Run) {
        output.text(&format!("It cannot be turned on yet: {error:#}"))?;
        return Ok(false);
    }
    output.flush()?;
    prompt::confirm("Turn the sandbox on?")
}

/// Adds the edits that turn the sandbox on, and returns what the owner should know about it.
pub fn turn_on(
    host: &dyn Host,
    scope: &SetupScope,
    home: &Home,
    edits: &mut Vec<SettingsEdit>,
) -> Result<Vec<String>> {
    let sandbox = require(host, scope)?;
    sandbox
        .check_machine(HookProbe::Run)
        .context("nothing was changed")?;
    sandbox.turn_on(&hidden::all_paths(home)?, edits)
}

pub fn require(host: &dyn Host, scope: &SetupScope) -> Result<Box<dyn HostSandbox>> {
    host.sandbox(scope)
        .map_err(|reason| anyhow!("{reason}, so nothing was changed; run setup without --sandbox"))
}

/// What keeps a sandbox that setup has turned on from hiding what it should.
pub fn warning(host: &dyn Host, scope: &SetupScope, home: &Home) -> Option<String> {
    match status(host, scope, home, HookProbe::Skip) {
        SandboxStatus::Faulty(problem) => Some(problem.message),
        SandboxStatus::Unsupported | SandboxStatus::NotSetUp | SandboxStatus::Sound => None,
    }
}
