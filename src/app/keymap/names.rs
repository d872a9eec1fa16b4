//! How keys are written in the footer, the help and `console.keys`, and how they are compared.

use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use crokey::{KeyCombination, KeyCombinationFormat, key};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// The letters of the usual Cyrillic layout, and those that the same keys have on a Latin one.
const CYRILLIC_ROWS: &str = "йцукенгшщзхъфывапролдячсмить";
const LATIN_ROWS: &str = "qwertyuiop[]asdfghjklzxcvbnm";

/// Gives a key the form in which it is compared.
pub fn normalize(mut key: KeyEvent) -> KeyCombination {
    // Terminals differ in when they report shift, so only the case of a letter counts.
    key.modifiers -= KeyModifiers::SHIFT;
    let combination = KeyCombination::from(key);
    // Some terminals and scripts send a line feed for enter.
    if combination == key!(ctrl - j) {
        key!(enter)
    } else {
        combination
    }
}

/// A key as the footer and the help write it: `a`, `A`, `enter`, `ctrl-d`.
pub fn key_name(key: KeyCombination) -> String {
    static FORMAT: LazyLock<KeyCombinationFormat> =
        LazyLock::new(|| KeyCombinationFormat::default().with_implicit_shift());
    let name = FORMAT.to_string(key);
    if only_character(&name).is_some() {
        return name;
    }
    match name.rsplit_once('-') {
        // A name with a modifier is in lower case, so it has to spell the shift out.
        Some((modifiers, last)) if only_character(last).is_some_and(char::is_uppercase) => {
            format!("{modifiers}-shift-{last}").to_lowercase()
        }
        _ => name.to_lowercase(),
    }
}

/// Reads what [`key_name`] writes. It also takes `+` for `-`, and names in any letter case.
pub fn parse_key(text: &str) -> Result<KeyCombination> {
    let text = text.trim();
    // crokey would lose the case of a letter, and knows only ASCII.
    if let Some(character) = only_character(text).filter(|it| !it.is_control()) {
        return Ok(normalize(KeyCode::Char(character).into()));
    }
    let spelling = text.to_lowercase().replace('+', "-");
    let parsed = crokey::parse(&spelling.replace("shift-tab", "backtab")).ok();
    let single = parsed.filter(|key| key.codes.len() == 1);
    let key = single.with_context(|| {
        format!("`{text}` is not a key; write one such as x, X, ctrl-x, alt-x, space, tab or f5")
    })?;
    Ok(normalize(key.into()))
}

/// The key that this one probably is on a Latin layout.
pub fn on_latin_layout(character: char) -> Option<KeyEvent> {
    let lower = character.to_lowercase().next()?;
    let mut pairs = CYRILLIC_ROWS.chars().zip(LATIN_ROWS.chars());
    let (_, mut latin) = pairs.find(|(cyrillic, _)| *cyrillic == lower)?;
    if character.is_uppercase() {
        latin.make_ascii_uppercase();
    }
    Some(KeyCode::Char(latin).into())
}

fn only_character(text: &str) -> Option<char> {
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::fuzz;

    #[test]
    fn a_mangled_name_is_refused_or_gives_a_key_whose_own_name_reads_back() {
        fuzz(
            &[
                "ctrl-x",
                "Alt+Shift+F5",
                "alt-shift-a",
                "shift-tab",
                "space",
                "A",
            ],
            |text| {
                if let Ok(key) = parse_key(text) {
                    assert_eq!(
                        parse_key(&key_name(key)).ok(),
                        Some(key),
                        "{}",
                        key_name(key)
                    );
                }
            },
        );
    }
}
