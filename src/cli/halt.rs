//! `mudpuppy halt` and `mudpuppy resume`: the emergency stop.

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use crate::base::model::Source;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::hosts::setup::lost_home;
use crate::owner;
use crate::store::Store;
use crate::tools::ToolRegistry;

pub fn halt(home: &Home, output: &mut Output, reason: Option<&str>) -> Result<()> {
    // A home that is yet to be made has to exist, in order to be halted.
    if Store::ensure_exists(home).is_err() && !Store::is_lost(home) {
        lost_home::ensure_not_lost(home)?;
        Context::open(home, &ToolRegistry)?;
    }
    let outcome = owner::halt_at_once(home, Source::Cli, reason)?;
    if let Some(warning) = outcome.warning() {
        output.warn(&warning);
    }
    output.report(
        &json!({"halted": true, "wasHalted": outcome.was_halted}),
        "Halted. Only the owner can end the halt, with: mudpuppy resume",
    )
}

pub fn resume(context: &Context, output: &mut Output) -> Result<()> {
    let was_halted = require_owner(context, "resume")?.resume(context)?;
    let text = if was_halted {
        "Resumed."
    } else {
        "Nothing was halted."
    };
    output.report(&json!({"halted": false, "wasHalted": was_halted}), text)
}
