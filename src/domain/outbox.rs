//! Queues outgoing Telegram messages.
//!
//! A message is stored in the database and the bot sends it later. So any process can send one,
//! and none is lost if the bot stops.

use anyhow::Result;
use unicode_segmentation::UnicodeSegmentation as _;

use crate::base::config::Config;
use crate::base::model::new_id;
use crate::base::model::telegram::SendOptions;
use crate::store::Tx;

/// The longest message that Telegram takes. It is measured in UTF-16 units, which never gives a
/// lower count than Telegram's own.
pub const MESSAGE_LIMIT: usize = 4096;

/// Returns the length of a text in UTF-16 units.
pub fn utf16_length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Masks and queues a message, in several parts if it is too long for one. Returns its outbox id.
pub fn queue_message(tx: &Tx, chat: i64, text: &str, mut options: SendOptions) -> Result<String> {
    let outbox_id = new_id();
    for part in tx.redactor.mask(text).parts(split_message) {
        // Telegram refuses a message that is only whitespace.
        if part.trim().is_empty() {
            continue;
        }
        tx.queue_outbox_part(&outbox_id, chat, &part, &options)?;
        // Only the first part is sent as a reply.
        options.reply_to = None;
    }
    Ok(outbox_id)
}

/// Queues a plain-text message.
pub fn queue_text(tx: &Tx, chat: i64, text: &str) -> Result<()> {
    queue_message(tx, chat, text, SendOptions::default())?;
    Ok(())
}

/// Queues a plain-text message for each approver. Does nothing while the bot is turned off, so
/// that messages do not pile up.
pub fn tell_approvers(tx: &Tx, config: &Config, text: &str) -> Result<()> {
    if !config.telegram.enabled {
        return Ok(());
    }
    for user in tx.telegram_users()? {
        if user.approver {
            queue_text(tx, user.id, text)?;
        }
    }
    Ok(())
}

/// Cuts a text into parts that each fit in one message.
fn split_message(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some(overflow) = find_overflow(rest) {
        let (part, tail) = rest.split_at(choose_cut(rest, overflow));
        parts.push(part);
        rest = tail;
    }
    parts.push(rest);
    parts
}

/// Returns the byte offset of the first character that does not fit in a message, if any.
fn find_overflow(text: &str) -> Option<usize> {
    let mut units = 0;
    for (offset, character) in text.char_indices() {
        units += character.len_utf16();
        if units > MESSAGE_LIMIT {
            return Some(offset);
        }
    }
    None
}

/// Returns the byte offset at which to end a part, which is at most `overflow`. It prefers a line
/// end in the second half of the part, and then the last boundary between two graphemes.
fn choose_cut(text: &str, overflow: usize) -> usize {
    if let Some(newline) = text[..overflow].rfind('\n') {
        let line_end = newline + 1;
        if line_end > overflow / 2 {
            return line_end;
        }
    }
    let last_boundary = text
        .grapheme_indices(true)
        .map(|(offset, _)| offset)
        .take_while(|offset| *offset <= overflow)
        .last();
    match last_boundary {
        Some(offset) if offset > 0 => offset,
        // A single grapheme is longer than a message, so it has to be cut.
        _ => overflow,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Graphemes of one, two and many UTF-16 units.
    const GRAPHEMES: &[&str] = &["a", "語", "😀", "👩‍👩‍👧", "e\u{301}"];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::base::testing::seeded() })]

        #[test]
        fn parts_fit_lose_nothing_and_cut_no_character(
            graphemes in prop::collection::vec(prop::sample::select(GRAPHEMES), 0..6000),
        ) {
            let text = graphemes.concat();
            let parts = split_message(&text);
            prop_assert!(parts.iter().all(|part| utf16_length(part) <= MESSAGE_LIMIT));
            let rejoined: Vec<_> = parts.iter().flat_map(|part| part.graphemes(true)).collect();
            prop_assert_eq!(rejoined, graphemes);
        }
    }
}
