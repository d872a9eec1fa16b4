//! `mudpuppy backup` and `mudpuppy restore`: the whole home to and from one file.

use std::io::{IsTerminal as _, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use super::prompt;
use crate::base::model::{Actor, Timestamp};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::home::backup::{self, OUTSIDE_WORKSPACE};
use crate::owner::Owner;
use crate::store::audit::AuditEvent;
use crate::tools::ToolRegistry;

const DEFAULT_FILENAME_FORMAT: &str = "mudpuppy-%Y%m%d-%H%M%S.tar";

pub fn backup(
    context: &Context,
    output: &mut Output,
    file: Option<PathBuf>,
    with_secrets: bool,
) -> Result<()> {
    let file = file.unwrap_or_else(|| Timestamp::now().local(DEFAULT_FILENAME_FORMAT).into());
    let owner = require_owner(context, "backup")?;
    let count = owner.back_up(context, &file, with_secrets)?;
    let name = file.to_string_lossy();
    let with = if with_secrets { "with" } else { "without" };
    output.report(
        &json!({"file": name, "files": count, "withSecrets": with_secrets}),
        &format!("Wrote {name}: {count} files, {with} secrets.env."),
    )
}

pub fn restore(home: &Home, output: &mut Output, file: &Path, is_confirmed: bool) -> Result<()> {
    // A home that does not exist yet has no owner, and nothing to lose.
    if !home.is_new() {
        require_owner_even_if_damaged(home)?;
    }
    let confirm = || {
        if is_confirmed || home.is_new() || !stdin().is_terminal() {
            return Ok(());
        }
        let root = home.root().display();
        ensure!(
            prompt::confirm(&format!(
                "Move {root} aside, and put the backup in its place?"
            ))?,
            "not confirmed; nothing was changed"
        );
        Ok(())
    };
    let old_home = backup::restore(home, file, confirm)?;

    let store = Context::open(home, &ToolRegistry)?.store;
    let event = AuditEvent::Restore {
        file: file.to_string_lossy().into_owned(),
    };
    store.write(|tx| tx.record(&Actor::system(), event))?;
    if let Some(problem) = store.verify_audit()?.problem {
        output.warn(&format!(
            "the restored audit log does not verify: {problem}"
        ));
    }
    output.report(
        &json!({"home": home.root().to_string_lossy(), "movedAside": old_home}),
        &describe_restore(home, old_home.as_deref()),
    )
}

fn require_owner_even_if_damaged(home: &Home) -> Result<Owner> {
    match Context::open(home, &ToolRegistry) {
        Ok(context) => require_owner(&context, "restore"),
        Err(_) => Owner::authenticate_without_db(home),
    }
}

fn describe_restore(home: &Home, old_home: Option<&Path>) -> String {
    let mut lines = vec![format!("Restored {}.", home.root().display())];
    if let Some(old_home) = old_home {
        lines.push(format!("The old home is now at {}.", old_home.display()));
    }
    if !home.secrets().exists() {
        lines.push("The backup has no secrets.env, so set your tokens again.".to_owned());
    }
    if home.root().join(OUTSIDE_WORKSPACE).exists() {
        lines.push(format!(
            "The workspace is outside the home and was not changed. \
             The backup's copy of its Markdown is in {OUTSIDE_WORKSPACE}/."
        ));
    }
    lines.join("\n")
}
