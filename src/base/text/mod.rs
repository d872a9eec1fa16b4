//! Pure functions over text: decoding, diffing, masking, escaping and wrapping.

pub mod diff;
pub mod encoding;
pub mod escape;
#[cfg(test)]
mod fuzz;
pub mod merge;
pub mod redact;
mod shapes;
pub mod terms;
pub mod wrap;

use std::time::Duration;

/// The candidate that `typed` was probably meant to be.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= 4 * tolerance)
        .map(|candidate| {
            (
                strsim::osa_distance(&typed, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Whether `word` is one of the words in `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// As one word for a shell.
pub fn shell_quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-=:,+@%".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// "1 line", "2 lines".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A duration in its largest whole unit: `<1m`, `5m`, `3h`, `6d`.
pub fn short_duration(span: Duration) -> String {
    match span.as_secs() / 60 {
        0 => "<1m".to_owned(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// A duration in the largest unit that loses nothing: `90s`, `45m`, `4h`, `7d`.
pub fn exact_duration(span: Duration) -> String {
    let units = [
        (86_400_000, "d"),
        (3_600_000, "h"),
        (60_000, "m"),
        (1000, "s"),
    ];
    let (size, unit) = units
        .into_iter()
        .find(|(size, _)| span.as_millis().is_multiple_of(*size))
        .unwrap_or((1, "ms"));
    format!("{}{unit}", span.as_millis() / size)
}

/// Rounded up to the minute, so that a week that has just begun reads `7d left`.
pub fn time_left(span: Duration) -> String {
    format!("{} left", short_duration(span + Duration::from_secs(59)))
}

/// One line of at most `limit` characters for a list; the whole text is always shown elsewhere.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text
        .split_whitespace()
        .take(limit)
        .collect::<Vec<_>>()
        .join(" ");
    match words.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &words[..end]),
        None => words,
    }
}
