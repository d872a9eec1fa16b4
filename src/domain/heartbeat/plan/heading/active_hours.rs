//! Reads the "during waking hours" of a heading, where the active hours already say so.

use jiff::civil::time;

use super::names_schedule;
use crate::base::config::ActiveHours;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("schedule-words.txt": WITHIN_ACTIVE_HOURS = "within active hours");

/// None of the phrases is longer than this, with its punctuation.
const MAX_PHRASE_BYTES: usize = 40;

/// Cuts such words off the end of a title that names a schedule. They stay, and so are refused,
/// unless the active hours take in the day and leave out the night.
pub fn without_mention<'a>(title: &'a str, hours: &ActiveHours) -> &'a str {
    let is_daytime_only = hours.contains(time(12, 0, 0, 0)) && !hours.contains(time(3, 0, 0, 0));
    if !is_daytime_only {
        return title;
    }
    let mention = title
        .match_indices([' ', '('])
        .map(|(offset, _)| offset)
        .filter(|offset| title.len() - offset <= MAX_PHRASE_BYTES)
        .find(|&offset| WITHIN_ACTIVE_HOURS.has(PlainText::of(&title[offset..]).as_str()));
    match mention {
        Some(offset) if names_schedule(&title[..offset]) => &title[..offset],
        _ => title,
    }
}
