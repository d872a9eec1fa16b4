//! `mudpuppy init`: creates the home, or the files that it lacks.

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::base::config::PresenceMode;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::owner::Owner;
use crate::store::Store;
use crate::tools::ToolRegistry;

pub fn run(home: &Home, output: &mut Output, wanted: Option<PresenceMode>) -> Result<()> {
    if Store::is_lost(home) {
        // A new database has no halt, passphrase or baselines, so only the owner may ask for one.
        Owner::authenticate_without_db(home)?;
        Store::forget_lost(home)?;
        output.warn("the database was lost, so the new one has no memories, requests or halt");
    } else if super::is_lost(home) {
        output
            .warn("a host's hook names this home; the new one lacks the old one's rules and halt");
    }
    let (context, created) = Context::init(home, &ToolRegistry, wanted.unwrap_or_default())?;
    let presence = context.config()?.security.presence;
    if let Some(wanted) = wanted
        && wanted != presence
    {
        output.warn(&format!(
            "--presence works only for a new home, so it stays {presence}. \
             The owner can run: mudpuppy config set security.presence {wanted}"
        ));
    }
    let root = home.root().to_string_lossy();
    let created: Vec<_> = created.iter().map(|path| path.to_string_lossy()).collect();
    if output.wants_json {
        return output.json(&json!({"home": root, "created": created, "presence": presence}));
    }
    for path in created {
        output.text(&format!("created {path}"))?;
    }
    output.text(&format!(
        "{root} is ready. Open the console with: mudpuppy tui"
    ))
}
