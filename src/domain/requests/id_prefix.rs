//! Finds a record from the start of its id, as typed on the command line.

use anyhow::{Context as _, Result, bail, ensure};

use crate::base::model::short_id;
use crate::base::text::one_line;

/// How much of an unknown id is repeated in the error.
const MAX_QUOTED_CHARS: usize = 64;

/// Returns the one record whose id starts with `typed`, and fails if there are none or several.
///
/// `search` returns the records that match a lowercase prefix. The errors call a record a `noun`,
/// such as "request", and point to `list_command` for the ids.
pub fn find_by_prefix<T>(
    typed: &str,
    search: impl FnOnce(&str) -> Result<Vec<T>>,
    id_of: fn(&T) -> &String,
    noun: &str,
    list_command: &str,
) -> Result<T> {
    let prefix = typed.trim().to_ascii_lowercase();
    ensure!(
        !prefix.is_empty(),
        "the {noun} id is empty; `{list_command}` shows the ids"
    );
    let mut found = search(&prefix)?;
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().map(|record| short_id(id_of(record))).collect();
        bail!(
            "`{prefix}` matches more than one {noun} id ({}); type more of it",
            ids.join(", ")
        );
    }
    found.pop().with_context(|| {
        let prefix = one_line(&prefix, MAX_QUOTED_CHARS);
        format!("no {noun} has the id `{prefix}`; `{list_command}` shows the ids")
    })
}
