//! Handles credentials in proposals.
//!
//! The owner may keep a credential in a soul file, and agents then see a mask in its place. A
//! proposal must not write that mask into the file, and must not add a credential either.

use anyhow::{Result, bail};

use crate::base::text::diff::{Diff, lines};
use crate::base::text::redact::{MASK_PREFIX, Redactor};

/// Puts the real text back in each masked line that the agent copied from `original`.
/// Fails if the agent changed such a line.
pub fn unmask(original: &str, proposed: String, redactor: &Redactor) -> Result<String> {
    // If the agent was shown no mask, anything that looks like one is its own text.
    if !proposed.contains(MASK_PREFIX) || !redactor.has_secret(original) {
        return Ok(proposed);
    }
    // Masking keeps line breaks, so these lines match those of `diff.old` one to one.
    let real_lines = lines(original);
    let diff = Diff::new(&redactor.mask(original), &proposed);
    let mut unmasked = String::with_capacity(proposed.len());
    for (index, (line, origin)) in diff.new.iter().zip(diff.origins()).enumerate() {
        if !line.contains(MASK_PREFIX) {
            unmasked.push_str(line);
            continue;
        }
        // A line that was moved can still be identified if no other line looks the same.
        let Some(origin) = origin.or_else(|| find_unique_line(&diff.old, line)) else {
            bail!(
                "line {} changes a line that holds a masked credential; repeat that line exactly \
                 or leave it out, and ask the owner to edit it",
                index + 1
            );
        };
        unmasked.push_str(without_newline(&real_lines[origin]));
        if line.ends_with('\n') {
            unmasked.push('\n');
        }
    }
    Ok(unmasked)
}

/// Returns the index of `wanted` in `lines`, if it occurs exactly once.
fn find_unique_line(lines: &[String], wanted: &str) -> Option<usize> {
    let is_wanted = |line: &String| without_newline(line) == without_newline(wanted);
    let first = lines.iter().position(is_wanted)?;
    let last = lines.iter().rposition(is_wanted)?;
    (first == last).then_some(first)
}

fn without_newline(line: &str) -> &str {
    line.trim_end_matches('\n')
}

/// Fails if `proposed` holds a credential more often than `current` does.
///
/// Even a second copy of the owner's own credential is refused, because it could be put in a place
/// that sends it out, such as a link.
pub fn refuse_new(current: &str, proposed: &str, redactor: &Redactor) -> Result<()> {
    let proposed_secrets = redactor.find(proposed);
    if proposed_secrets.is_empty() {
        return Ok(());
    }
    let mut existing: Vec<&str> = redactor
        .find(current)
        .into_iter()
        .map(|secret| &current[secret.range])
        .collect();
    for secret in proposed_secrets {
        let value = &proposed[secret.range.clone()];
        if let Some(index) = existing.iter().position(|known| *known == value) {
            existing.swap_remove(index);
            continue;
        }
        let line_number = 1 + proposed[..secret.range.start].matches('\n').count();
        let kind = match secret.kind {
            "secret" => "a value from secrets.env",
            kind => kind,
        };
        bail!(
            "line {line_number} adds a credential ({kind}), so the change was refused and not \
             stored. Credentials belong in secrets.env; refer to one by its name"
        );
    }
    Ok(())
}
