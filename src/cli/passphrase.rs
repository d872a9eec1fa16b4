//! `mudpuppy passphrase`: sets or removes the passphrase.

use std::io::{IsTerminal as _, stdin};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use super::prompt;
use crate::domain::context::Context;

pub fn set(context: &Context, output: &mut Output) -> Result<()> {
    let owner = require_owner(context, "passphrase")?;
    let passphrase = prompt::read_secret("New passphrase: ")?;
    // A person types without seeing the text and may make a typo. A script does not.
    if stdin().is_terminal() {
        ensure!(
            prompt::read_secret("Repeat it: ")? == passphrase,
            "the two passphrases differ; nothing was changed"
        );
    }
    owner.set_passphrase(context, &passphrase)?;
    let text = "The passphrase is set, and owner-only actions now require it. \
        The console asks for it again only after it has been idle.";
    report(context, output, text)
}

pub fn remove(context: &Context, output: &mut Output) -> Result<()> {
    require_owner(context, "passphrase")?.remove_passphrase(context)?;
    report(context, output, "The passphrase is removed.")
}

fn report(context: &Context, output: &mut Output, text: &str) -> Result<()> {
    let presence = context.config()?.security.presence;
    output.report(&json!({"presence": presence}), text)
}
