//! Messages on their way out. They are stored first, so any process can send and nothing is lost with the bot.

use anyhow::Result;
use unicode_segmentation::UnicodeSegmentation as _;

use crate::base::config::Config;
use crate::base::model::new_id;
use crate::base::model::telegram::SendOptions;
use crate::store::Tx;

/// In UTF-16 units, which is never fewer than Telegram counts.
pub const MESSAGE_LIMIT: usize = 4096;

pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Returns the letter's id.
pub fn post(tx: &Tx, chat: i64, text: &str, manner: SendOptions) -> Result<String> {
    let (letter, text) = (new_id(), tx.redactor.mask(text));
    // Telegram refuses a message of nothing but space.
    for (index, part) in text
        .parts(split)
        .into_iter()
        .filter(|part| !part.trim().is_empty())
        .enumerate()
    {
        tx.queue_part(
            &letter,
            chat,
            &part,
            &SendOptions {
                reply_to: manner.reply_to.filter(|_| index == 0),
                ..manner.clone()
            },
        )?;
    }
    Ok(letter)
}

pub fn say(tx: &Tx, chat: i64, text: &str) -> Result<()> {
    post(tx, chat, text, SendOptions::default()).map(drop)
}

/// Nothing piles up for a bot that is turned off.
pub fn tell_approvers(tx: &Tx, config: &Config, text: &str) -> Result<()> {
    tx.telegram_users()?
        .iter()
        .filter(|person| person.approver && config.telegram.enabled)
        .try_for_each(|person| say(tx, person.id, text))
}

/// At a line end where there is one in the second half, and else between two characters as a reader sees them.
fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        let mut units = 0;
        let Some((most, _)) = text.char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > MESSAGE_LIMIT
        }) else {
            parts.push(text);
            return parts;
        };
        let line_end = text[..most]
            .rfind('\n')
            .map(|at| at + 1)
            .filter(|at| *at > most / 2);
        let boundary = || {
            text.grapheme_indices(true)
                .map(|(at, _)| at)
                .take_while(|at| *at <= most)
                .last()
                .filter(|at| *at > 0)
        };
        let (part, rest) = text.split_at(line_end.or_else(boundary).unwrap_or(most));
        parts.push(part);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::base::testing::seeded() })]

        #[test]
        fn parts_fit_lose_nothing_and_cut_no_character(
            pieces in prop::collection::vec(prop::sample::select(&["a", "語", "😀", "👩‍👩‍👧", "e\u{301}"][..]), 0..6000),
        ) {
            let text = pieces.concat();
            let parts = split(&text);
            prop_assert!(parts.iter().all(|part| length(part) <= MESSAGE_LIMIT));
            prop_assert_eq!(parts.iter().flat_map(|part| part.graphemes(true)).collect::<Vec<_>>(), pieces);
        }
    }
}
