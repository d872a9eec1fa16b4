//! Finds the spellings of `assets/heartbeat/translations.txt` in a text.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::tokens::HeadingToken;
use crate::domain::heartbeat::words::{data_lines, is_word_edge};

const FILE: &str = include_str!("../../../../../assets/heartbeat/translations.txt");

/// The translations by the first character of their spelling.
static TRANSLATIONS: LazyLock<HashMap<char, Vec<Translation>>> = LazyLock::new(load);

pub struct Translation {
    pub spelling: &'static str,
    pub english: &'static str,
    position: SpellingPosition,
}

/// Where a spelling counts. Elsewhere it is a word of the title.
enum SpellingPosition {
    Anywhere,
    AfterNumber,
    BeforeNumber,
    BeforeTime,
    AfterWeekday,
}

/// Returns the longest translation that starts at `offset`, where `previous` is the token before.
pub fn find(text: &str, offset: usize, previous: &HeadingToken) -> Option<&'static Translation> {
    let rest = &text[offset..];
    let fits = |translation: &&Translation| {
        let Some(after) = rest.strip_prefix(translation.spelling) else {
            return false;
        };
        let is_in_position = match translation.position {
            SpellingPosition::Anywhere => true,
            SpellingPosition::AfterNumber => {
                matches!(previous, HeadingToken::Number(_) | HeadingToken::Time(_))
            }
            SpellingPosition::BeforeNumber => {
                after.trim_start().starts_with(|c: char| c.is_ascii_digit())
            }
            SpellingPosition::BeforeTime => starts_with_time(after.trim_start()),
            SpellingPosition::AfterWeekday => previous.weekday().is_some(),
        };
        is_in_position && is_word_edge(text, offset + translation.spelling.len())
    };
    let candidates = TRANSLATIONS.get(&rest.chars().next()?)?.iter();
    candidates
        .filter(fits)
        .max_by_key(|translation| translation.spelling.len())
}

/// Recognises "08:00" and "8 am", but not the start of "8 hours".
fn starts_with_time(text: &str) -> bool {
    let after_hour = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let suffix = after_hour
        .trim_start()
        .split(|c: char| !c.is_alphabetic())
        .next();
    after_hour.len() < text.len()
        && (after_hour.starts_with(':') || matches!(suffix, Some("am" | "pm")))
}

fn load() -> HashMap<char, Vec<Translation>> {
    let mut translations: HashMap<char, Vec<Translation>> = HashMap::new();
    for (english, spellings) in data_lines(FILE).filter_map(|line| line.split_once(" = ")) {
        for marked in spellings.split(", ") {
            let position = if marked.starts_with('#') {
                SpellingPosition::AfterNumber
            } else if marked.ends_with('#') {
                SpellingPosition::BeforeNumber
            } else if marked.ends_with('@') {
                SpellingPosition::BeforeTime
            } else if marked.starts_with('~') {
                SpellingPosition::AfterWeekday
            } else {
                SpellingPosition::Anywhere
            };
            let spelling = marked.trim_matches(['#', '@', '~']);
            if let Some(first) = spelling.chars().next() {
                translations.entry(first).or_default().push(Translation {
                    spelling,
                    english,
                    position,
                });
            }
        }
    }
    translations
}
