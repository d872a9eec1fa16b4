//! An agent sees the owner's credentials masked. This keeps a mask out of the file, and a new credential too.

use anyhow::{Result, bail};

use crate::base::text::diff::{Diff, lines};
use crate::base::text::redact::{MASK_PREFIX, Redactor};

/// `proposed` with the real text back in each line that the agent repeated from the masked `original`.
pub fn restore(original: &str, proposed: String, redactor: &Redactor) -> Result<String> {
    if !proposed.contains(MASK_PREFIX) {
        return Ok(proposed);
    }
    // With nothing masked, the word is the agent's own.
    if !redactor.has_secret(original) {
        return Ok(proposed);
    }
    let masked = redactor.mask(original);
    let (real, diff) = (lines(original), Diff::new(&masked, &proposed));
    let body = |line: &'_ str| line.trim_end_matches('\n').to_owned();
    let mut restored = String::with_capacity(proposed.len());
    for (index, (origin, line)) in diff.origins().zip(&diff.new).enumerate() {
        if !line.contains(MASK_PREFIX) {
            restored.push_str(line);
            continue;
        }
        // A line that moved is still known, if no other line looks the same.
        let mut alike = (0..real.len())
            .filter(|&at| diff.old[at].trim_end_matches('\n') == line.trim_end_matches('\n'));
        let Some(at) = origin.or_else(|| alike.next().filter(|_| alike.next().is_none())) else {
            bail!(
                "line {} changes a line that holds a masked credential; repeat that line exactly or leave it out, \
                 and ask the owner to edit it",
                index + 1
            );
        };
        restored.extend([
            body(&real[at]).as_str(),
            if line.ends_with('\n') { "\n" } else { "" },
        ]);
    }
    Ok(restored)
}

pub fn refuse_new_credentials(current: &str, proposed: &str, redactor: &Redactor) -> Result<()> {
    let found = redactor.find(proposed);
    if found.is_empty() {
        return Ok(());
    }
    // Counted, because a second copy of the owner's credential can be put somewhere that sends it out.
    let mut known: Vec<&str> = redactor
        .find(current)
        .into_iter()
        .map(|found| &current[found.range])
        .collect();
    for credential in found {
        match known
            .iter()
            .position(|known| *known == &proposed[credential.range.clone()])
        {
            Some(at) => _ = known.swap_remove(at),
            None => bail!(
                "line {} adds a credential ({}), so the change was refused and not stored. \
                 Credentials belong in secrets.env; refer to one by its name",
                1 + proposed[..credential.range.start].matches('\n').count(),
                if credential.kind == "secret" {
                    "a value from secrets.env"
                } else {
                    credential.kind
                }
            ),
        }
    }
    Ok(())
}
