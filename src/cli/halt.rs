//! `mudpuppy halt` and `mudpuppy resume`: the emergency stop.

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use crate::base::model::Source;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::owner::{self, Owner};
use crate::tools::ToolRegistry;

pub fn halt(home: &Home, output: &mut Output, reason: Option<&str>) -> Result<()> {
    // Other commands first finish interrupted work. An emergency stop must not.
    let context = Context::open(home, &ToolRegistry)?;
    let owner = Owner::authenticate(&context, Source::Cli).ok();
    let was_halted = owner::halt(&context, owner, reason)?;
    output.report(
        &json!({"halted": true, "wasHalted": was_halted}),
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
