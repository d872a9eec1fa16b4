//! `mudpuppy backup` and `mudpuppy restore`: the whole home to and from one file.

use std::io::{IsTerminal as _, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use super::prompt;
use crate::base::model::Timestamp;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::home::backup::{BackupSummary, PreparedRestore, RestoreSummary, RestoreTarget};
use crate::owner::{NotOwner, Owner};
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
    let BackupSummary { files, warnings } = owner.back_up(context, &file, with_secrets)?;
    for warning in &warnings {
        output.warn(warning);
    }
    let name = file.to_string_lossy();
    let with = if with_secrets { "with" } else { "without" };
    output.report(
        &json!({"file": name, "files": files, "withSecrets": with_secrets, "warnings": warnings}),
        &format!("Wrote {name}: {files} files, {with} secrets.env."),
    )
}

pub fn restore(home: &Home, output: &mut Output, file: &Path, is_confirmed: bool) -> Result<()> {
    let target = RestoreTarget::examine(home)?;
    // A home that does not exist yet has no owner, and nothing to lose.
    let has_home = target.has_home;
    if has_home {
        require_owner_even_if_damaged(home)?;
    }
    let prepared = PreparedRestore::new(target, file)?;

    let mut already_shown = Vec::new();
    if has_home && !is_confirmed && stdin().is_terminal() {
        already_shown = prepared.loosened();
        warn_of_loosening(output, &already_shown);
        let root = home.root().display();
        let question = format!("Move {root} aside, and put the backup in its place?");
        ensure!(
            prompt::confirm(&question)?,
            "not confirmed; nothing was changed"
        );
    }
    let summary = prepared.finish()?;

    let not_shown = summary
        .loosened
        .iter()
        .filter(|it| !already_shown.contains(it));
    warn_of_loosening(output, not_shown);
    if let Some(problem) = &summary.audit_problem {
        output.warn(&format!(
            "the restored audit log does not verify: {problem}"
        ));
    }
    let report = json!({
        "home": home.root().to_string_lossy(),
        "movedAside": summary.old_home.as_deref().map(Path::to_string_lossy),
        "loosened": summary.loosened,
        "notes": summary.notes,
    });
    output.report(&report, &describe_restore(home, &summary))
}

fn require_owner_even_if_damaged(home: &Home) -> Result<Owner> {
    let Ok(context) = Context::open_existing(home, &ToolRegistry) else {
        return Owner::authenticate_without_db(home);
    };
    match require_owner(&context, "restore") {
        // A database can open and still be too damaged to give the passphrase.
        Err(error) if !error.is::<NotOwner>() && context.store.integrity_problem().is_some() => {
            Owner::authenticate_without_db(home)
        }
        result => result,
    }
}

fn warn_of_loosening<'a>(output: &mut Output, changes: impl IntoIterator<Item = &'a String>) {
    for change in changes {
        output.warn(&format!("this restore loosens the gate: {change}"));
    }
}

fn describe_restore(home: &Home, summary: &RestoreSummary) -> String {
    let mut lines = vec![format!("Restored {}.", home.root().display())];
    if let Some(old_home) = &summary.old_home {
        lines.push(format!("The old home is now at {}.", old_home.display()));
    }
    lines.extend_from_slice(&summary.notes);
    lines.join("\n")
}
