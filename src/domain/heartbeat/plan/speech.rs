//! Says what a line does: give an order, forbid something, tell of the past, or hold a place.

use crate::domain::heartbeat::words::{PlainText, TermList, is_unspaced, word_lists};

word_lists!("sections.txt":
    ORDERS = "orders",
    PROHIBITIONS = "prohibitions",
    PAST = "past",
    WHOLE_PLACEHOLDERS = "whole placeholders",
    DENIALS = "denials",
    DENYING_ENDINGS = "denying endings",
    PLACEHOLDERS = "placeholders",
);

/// Whether the line, or a clause of it, asks for something. A question does too.
pub fn gives_order(line: &str) -> bool {
    if is_prohibition(line) || tells_of_past(line) {
        return false;
    }
    let is_order = |clause: &str| {
        let plain = PlainText::without_numbering(clause);
        // "Sync:" is a label.
        let is_label = clause.ends_with(':') && !plain.as_str().contains(' ');
        (ORDERS.starts(&plain) && !is_label) || has_unspaced_order(&plain, &ORDERS)
    };
    line.ends_with(['?', '？'])
        || line
            .split_inclusive([',', ':', ';', '→', '—'])
            .any(is_order)
}

/// Whether the very first word is the verb of an order.
pub fn opens_with_order(words: &PlainText) -> bool {
    ORDERS.starts(words)
}

pub fn starts_with_order(words: &PlainText) -> bool {
    opens_with_order(words) || has_unspaced_order(words, &ORDERS)
}

/// In Chinese, Japanese and Korean the verb of an order may stand anywhere in its clause. It is no
/// order if the clause denies it or only describes it.
pub fn has_unspaced_order(words: &PlainText, verbs: &TermList) -> bool {
    let clauses = words.as_str().split(' ');
    clauses.filter(|clause| !clause.is_ascii()).any(|clause| {
        verbs.occurs_unspaced_in(before_denial(clause))
            && !DENYING_ENDINGS.ends(&PlainText::of(clause))
    })
}

/// Cuts off plain `words` where a Chinese denial or description starts.
pub fn before_denial(words: &str) -> &str {
    if words.is_ascii() || !DENIALS.occurs_in(words) {
        return words;
    }
    let mut offsets = words.match_indices(is_unspaced).map(|(offset, _)| offset);
    let start = offsets.find(|&offset| DENIALS.strip_from(&words[offset..]).is_some());
    &words[..start.unwrap_or(words.len())]
}

/// Whether a Chinese, Japanese or Korean line says what is not done, or what something is for.
pub fn denies_or_describes(words: &PlainText) -> bool {
    DENIALS.occurs_in(words.as_str()) || DENYING_ENDINGS.ends(words)
}

/// Whether the line is something to say, in quotation marks.
pub fn is_quotation(line: &str) -> bool {
    line.trim_start_matches(['*', '_', '>', ' '])
        .starts_with(['"', '“', '«', '「'])
}

pub fn is_prohibition(line: &str) -> bool {
    let plain = PlainText::of(line);
    // "Don't forget" is an order.
    PROHIBITIONS.starts(&plain) && !ORDERS.starts(&plain)
}

pub fn tells_of_past(line: &str) -> bool {
    let plain = PlainText::without_numbering(line);
    // In Chinese this mark follows the verb.
    PAST.starts(&plain) || plain.as_str().chars().take(3).any(|c| c == '了')
}

/// Whether the line only says that there is nothing here: "None", "Add your tasks below".
pub fn is_placeholder(line: &str) -> bool {
    let plain = PlainText::of(line);
    let without_number = plain
        .as_str()
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
    WHOLE_PLACEHOLDERS.has(without_number)
        || plain.as_str().is_empty()
        || PLACEHOLDERS.starts(&plain)
        || is_blank_to_fill(line)
}

/// Recognises "<your task>" and "[What to check]", but not a link.
fn is_blank_to_fill(line: &str) -> bool {
    let words = line.trim_matches(['*', '_']);
    [('<', '>'), ('[', ']'), ('{', '}')]
        .into_iter()
        .filter_map(|(open, close)| words.strip_prefix(open)?.strip_suffix(close))
        .any(|inside| !inside.contains(['<', '[', ':']))
}
