//! Pure functions over text: decoding, diffing, masking, escaping and wrapping.

pub mod diff;
pub mod encoding;
pub mod escape;
pub mod excerpt;
#[cfg(test)]
mod fuzz;
pub mod json;
pub mod markup;
pub mod merge;
mod placeholder;
mod places;
pub mod redact;
mod scanner;
mod shapes;
pub mod terms;
pub mod wrap;

use std::ops::Range;
use std::time::Duration;

#[cfg(test)]
pub use self::places::tests as secret_samples;
use self::redact::Redactor;

const MINUTES_PER_HOUR: u64 = 60;
const MINUTES_PER_DAY: u64 = 24 * MINUTES_PER_HOUR;

/// Finds the candidate that `typed` is most likely a misspelling of, for a "did you mean" hint.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CHARS_PER_TYPO: usize = 3;
    const MAX_TYPOS: usize = 4;

    let typed = typed.to_lowercase();
    let allowed_typos = (typed.chars().count() / CHARS_PER_TYPO).clamp(1, MAX_TYPOS);
    // Comparing lengths first avoids computing the edit distance for a huge input.
    let max_length_difference = allowed_typos * char::MAX.len_utf8();
    let count_typos = |candidate: &str| strsim::osa_distance(&typed, &candidate.to_lowercase());
    let best = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= max_length_difference)
        .min_by_key(|candidate| count_typos(candidate))?;
    (count_typos(best) <= allowed_typos).then_some(best)
}

/// Sorts ranges of text and joins those that overlap or touch.
pub fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// Formats a count with its noun: "1 line", "2 lines".
pub fn plural(count: usize, noun: &str) -> String {
    let suffix = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

/// Formats a size in decimal units: `512 B`, `48 KB`, `1.3 MB`, `2.0 GB`.
pub fn byte_size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} KB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// Formats a duration in one unit, rounded down: `<1m`, `5m`, `36h`, `6d`.
pub fn short_duration(duration: Duration) -> String {
    let minutes = duration.as_secs() / 60;
    if minutes == 0 {
        "<1m".to_owned()
    } else if minutes < MINUTES_PER_HOUR {
        format!("{minutes}m")
    } else if minutes < 2 * MINUTES_PER_DAY {
        format!("{}h", minutes / MINUTES_PER_HOUR)
    } else {
        format!("{}d", minutes / MINUTES_PER_DAY)
    }
}

/// Formats a duration in the largest unit that needs no rounding: `90s`, `45m`, `4h`, `7d`.
pub fn exact_duration(duration: Duration) -> String {
    const UNITS: [(Duration, &str); 4] = [
        (Duration::from_hours(24), "d"),
        (Duration::from_hours(1), "h"),
        (Duration::from_mins(1), "m"),
        (Duration::from_secs(1), "s"),
    ];
    let millis = duration.as_millis();
    for (unit, suffix) in UNITS {
        if millis.is_multiple_of(unit.as_millis()) {
            return format!("{}{suffix}", millis / unit.as_millis());
        }
    }
    format!("{millis}ms")
}

/// Formats the time until a deadline. It is rounded up to the minute, so that a week that has
/// just begun reads `7d left`.
pub fn time_left(remaining: Duration) -> String {
    let rounded_up = remaining + Duration::from_secs(59);
    format!("{} left", short_duration(rounded_up))
}

/// Shortens `text` to one line for a list, with an ellipsis after `max_chars` characters.
/// Use it only where the whole text can be seen elsewhere.
///
/// Half of a secret would no longer be recognised, so a text that has to be cut is masked first.
/// Only the caller can do that for the values of `secrets.env`; see also [`whole_words`].
pub fn one_line(text: &str, max_chars: usize) -> String {
    /// How much of a long text is searched, which is far more than is kept of it.
    const MAX_SEARCHED_BYTES: usize = 32 << 10;

    let shorten = |text: &str| {
        let words: Vec<&str> = text.split_whitespace().take(max_chars).collect();
        let line = words.join(" ");
        match line.char_indices().nth(max_chars) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    };
    let line = shorten(text);
    if !line.ends_with('…') {
        return line;
    }
    let searched = &text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)];
    let masked = Redactor::default().mask(searched);
    if *masked == searched {
        return line;
    }
    let is_partial = searched.len() < text.len();
    shorten(&format!("{masked}{}", if is_partial { "…" } else { "" }))
}

/// Like [`one_line`], but it leaves out the word that the cut would split. It is for a caller that
/// has no redactor, and whose text is masked later.
pub fn whole_words(text: &str, max_chars: usize) -> String {
    let line = one_line(text, max_chars);
    if !line.ends_with('…') {
        return line;
    }
    match line.rsplit_once(' ') {
        Some((words, _)) => format!("{words} …"),
        None => "…".to_owned(),
    }
}
