//! `mudpuppy backup` and `mudpuppy restore`.

use std::io::IsTerminal as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::{as_owner, prompt};
use crate::base::model::{Actor, Timestamp};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::home::backup::{self, OUTSIDE_WORKSPACE};
use crate::owner::Owner;
use crate::store::audit::AuditEvent;
use crate::tools::Registry;

pub fn backup(
    context: &Context,
    output: &mut Output,
    file: Option<PathBuf>,
    with_secrets: bool,
) -> Result<()> {
    let file = file.unwrap_or_else(|| Timestamp::now().local("mudpuppy-%Y%m%d-%H%M%S.tar").into());
    let count = as_owner(context, "backup")?.back_up(context, &file, with_secrets)?;
    let secrets = if with_secrets {
        "with secrets.env"
    } else {
        "without secrets.env"
    };
    output.report(
        &json!({"file": file.to_string_lossy(), "files": count, "withSecrets": with_secrets}),
        &format!("Wrote {}: {count} files, {secrets}.", file.display()),
    )
}

/// A home that is not there yet has no owner to ask for.
pub fn restore(home: &Home, output: &mut Output, file: &Path, is_confirmed: bool) -> Result<()> {
    if !home.is_new() {
        Context::open(home, &Registry).map_or_else(
            |_| Owner::authenticate_without_db(home),
            |context| as_owner(&context, "restore"),
        )?;
    }
    let confirm = || {
        let question = format!(
            "Move {} aside, and put the backup in its place?",
            home.root().display()
        );
        let is_settled = is_confirmed || home.is_new() || !std::io::stdin().is_terminal();
        ensure!(
            is_settled || prompt::agrees(&question)?,
            "not confirmed; nothing was changed"
        );
        Ok(())
    };
    let (aside, context) = (
        backup::restore(home, file, confirm)?,
        Context::open(home, &Registry)?,
    );
    let event = AuditEvent::Restore {
        file: file.to_string_lossy().into_owned(),
    };
    context
        .store
        .write(|tx| tx.record(&Actor::system(), event))?;
    context
        .store
        .verify_audit()?
        .problem
        .iter()
        .for_each(|problem| {
            output.warn(&format!(
                "the restored audit log does not verify: {problem}"
            ))
        });
    let mut lines = vec![format!("Restored {}.", home.root().display())];
    lines.extend(
        aside
            .iter()
            .map(|aside| format!("What was there is now {}.", aside.display())),
    );
    lines.extend(
        (!home.secrets().exists())
            .then(|| "The backup has no secrets.env, so set your tokens again.".to_owned()),
    );
    lines.extend(home.root().join(OUTSIDE_WORKSPACE).exists().then(|| {
        format!("The workspace lies outside the home and was not touched; its Markdown is in {OUTSIDE_WORKSPACE}/.")
    }));
    output.report(
        &json!({"home": home.root().to_string_lossy(), "movedAside": aside}),
        &lines.join("\n"),
    )
}
