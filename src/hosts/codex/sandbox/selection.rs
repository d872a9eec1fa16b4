//! The line that selects mudpuppy's profile. The user's own choice is kept beside it as a comment.
//!
//! Lines are edited as text, so that restoring them gives back the very same bytes.

use std::ops::Range;

use anyhow::{Result, ensure};
use toml_edit::Document;

use super::profile::NAME;
use crate::hosts::setup::toml::lines_of;

/// The keys that choose a sandbox. In some versions of Codex the first one wins.
pub const KEYS: [&str; 2] = ["sandbox_mode", PROFILE_KEY];
pub const PROFILE_KEY: &str = "default_permissions";

const SET_ASIDE: &str = "# Set aside by mudpuppy: ";
/// An editor looks for this on the first line only.
const SCHEMA_DIRECTIVE: &str = "#:schema";

/// Selects mudpuppy's profile in a file that [`restore`] has been applied to.
pub fn select(text: &str) -> Result<String> {
    let mut text = text.to_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    let mut place = if first_line.starts_with(SCHEMA_DIRECTIVE) {
        first_line.len()
    } else {
        0
    };
    for key in KEYS {
        if let Some(line) = line_of(key, &text)? {
            text.insert_str(line.start, SET_ASIDE);
            place = line.end + SET_ASIDE.len();
        }
    }
    text.insert_str(place, &format!("{PROFILE_KEY} = \"{NAME}\"\n"));
    Ok(text)
}

/// Undoes [`select`]. If the user has made a newer choice since, that one stays.
pub fn restore(text: &str) -> Result<String> {
    let mut text = text.to_owned();
    let document = Document::parse(text.clone())?;
    let is_selected = document.get(PROFILE_KEY).and_then(|it| it.as_str()) == Some(NAME);
    if is_selected && let Some(line) = line_of(PROFILE_KEY, &text)? {
        text.replace_range(line, "");
    }
    let document = Document::parse(text.as_str())?;
    let is_chosen = |line: &str| {
        let mut keys = KEYS.iter();
        keys.any(|key| line.contains(key) && document.contains_key(key))
    };
    let lines = text.split_inclusive('\n');
    let restored = lines.filter_map(|line| match line.strip_prefix(SET_ASIDE) {
        Some(original) if is_chosen(original) => None,
        Some(original) => Some(original),
        None => Some(line),
    });
    Ok(restored.collect())
}

fn line_of(key: &str, text: &str) -> Result<Option<Range<usize>>> {
    let document = Document::parse(text)?;
    let Some(line) = document
        .get(key)
        .and_then(|item| lines_of(item, text).pop())
    else {
        return Ok(None);
    };
    let is_one_line = text[line.clone()].lines().count() == 1;
    ensure!(
        is_one_line && document[key].is_str(),
        "`{key}` is not a word on one line"
    );
    Ok(Some(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::fuzz;

    #[test]
    fn a_mangled_file_is_refused_or_has_its_choice_set_aside_and_put_back() {
        let samples = [
            "#:schema a\nsandbox_mode = 'read-only' # Mine\n\n[tui]\nanimations = false\n",
            "model = 'a'\ndefault_permissions = \"own\"\n[permissions.own]\na = 1\n",
        ];
        let value_of = |key, text: &str| {
            let document = Document::parse(text).unwrap();
            Some(document.get(key)?.as_str()?.to_owned())
        };
        fuzz(&samples, |text| {
            let Ok(selected) = restore(text).and_then(|it| select(&it)) else {
                return;
            };
            assert_eq!(value_of(PROFILE_KEY, &selected).as_deref(), Some(NAME));
            let restored = restore(&selected).unwrap();
            for key in KEYS {
                assert_eq!(value_of(key, &restored), value_of(key, text));
            }
        });
    }
}
