//! The text of a script or a task.

use std::os::unix::fs::MetadataExt as _;
use std::path::Path;

use anyhow::{Result, ensure};

use super::finding::Finding;
use crate::base::model::Sha256Hash;
use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::plural;
use crate::domain::gate::policy::operation::TaskText;
use crate::domain::gate::policy::{PathContext, is_credential, resolve_symlinks};

/// Finds nothing for a file that is missing, protected or no text, such as a compiled program.
pub fn of_script(file: &Path, paths: &PathContext) -> Result<Finding> {
    let real_path = resolve_symlinks(file);
    let name = paths.display(&real_path);
    let may_be_secret = is_credential(file) || is_credential(&real_path);
    ensure!(!may_be_secret, "{name} may hold credentials");
    let text = paths.read_unprotected_text(file);
    let Some(text) = text.filter(|it| !it.contains('\0')) else {
        return Ok(Finding::default());
    };
    let has_one_name = real_path.metadata().is_ok_and(|it| it.nlink() == 1);
    ensure!(
        has_one_name,
        "{name} is a hard link, so it may be a file that holds credentials"
    );
    let summary = format!("{name}, {}", plural(text.lines().count(), "line"));
    Ok(quote(PreviewKind::Script, summary, text))
}

pub fn of_task(task: &TaskText, paths: &PathContext) -> Finding {
    let summary = format!("as written in {}", paths.display(&task.file));
    let mut finding = quote(PreviewKind::Task, summary, task.lines.join("\n"));
    if task.is_recipe {
        finding.add_caveat("its variables, conditions and built-in rules are not worked out");
    }
    finding
}

/// All of the text is at stake, also the part for which the card has no room.
fn quote(kind: PreviewKind, summary: String, text: String) -> Finding {
    let mut finding = Finding::default();
    finding.put_at_stake(Sha256Hash::of(&text).0);
    finding.show(Preview {
        lines: vec![text],
        ..Preview::new(kind, summary)
    });
    finding
}
