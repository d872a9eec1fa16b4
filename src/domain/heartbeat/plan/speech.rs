//! Says what a line does: give an order, forbid something, tell of the past, or hold a place.

use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    ORDERS = "orders",
    PROHIBITIONS = "prohibitions",
    PAST = "past",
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
        (ORDERS.starts(&plain) && !is_label) || ORDERS.occurs_unspaced_in(plain.as_str())
    };
    line.ends_with(['?', '？'])
        || line
            .split_inclusive([',', ':', ';', '→', '—'])
            .any(is_order)
}

pub fn starts_with_order(words: &PlainText) -> bool {
    ORDERS.starts(words) || ORDERS.occurs_unspaced_in(words.as_str())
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
    matches!(plain.as_str(), "" | "none" | "empty" | "无") || PLACEHOLDERS.starts(&plain)
}
