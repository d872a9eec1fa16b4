//! Messages on their way out. They are stored first, so any process can send and nothing is lost with the bot.

use anyhow::Result;
use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation as _;

use super::Health;
use crate::base::config::Config;
use crate::base::model::new_id;
use crate::base::model::telegram::{Manner, Passage};
use crate::domain::context::Context;
use crate::store::Tx;

/// In UTF-16 units, which is never fewer than Telegram counts.
pub const MESSAGE_LIMIT: usize = 4096;

pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Returns the letter's id.
pub fn post(tx: &Tx, chat: i64, text: &str, manner: Manner) -> Result<String> {
    let (letter, text) = (new_id(), tx.redactor.mask(text));
    // Telegram refuses a message of nothing but space.
    for (index, part) in split(&text)
        .into_iter()
        .filter(|part| !part.trim().is_empty())
        .enumerate()
    {
        tx.queue_part(
            &letter,
            chat,
            part,
            &Manner {
                reply_to: manner.reply_to.filter(|_| index == 0),
                ..manner.clone()
            },
        )?;
    }
    Ok(letter)
}

pub fn say(tx: &Tx, chat: i64, text: &str) -> Result<()> {
    post(tx, chat, text, Manner::default()).map(drop)
}

/// Nothing piles up for a bot that is turned off.
pub fn tell_approvers(tx: &Tx, config: &Config, text: &str) -> Result<()> {
    tx.people()?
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

/// What has become of a letter. These names are a public contract.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    success: bool,
    pub status: Passage,
    pub outbox_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// It is queued and nothing stands in its way, so it is worth a short wait.
    #[serde(skip)]
    pub is_imminent: bool,
}

impl Delivery {
    /// None if there is no such letter, or no longer.
    pub fn of(context: &Context, letter: &str) -> Result<Option<Self>> {
        let parts = context.store.letter(letter)?;
        let first_that = |passage| parts.iter().find(|part| part.passage == passage);
        let Some(telling) = first_that(Passage::Failed)
            .or(first_that(Passage::Queued))
            .or(parts.first())
        else {
            return Ok(None);
        };
        let (status, bot) = (telling.passage, context.store.bot_state()?);
        let health = Health::of(context, &context.config()?, &bot)?;
        let obstacle = match health {
            Health::Ok | Health::BlockedBy(_) | Health::Starting | Health::CannotSend => {
                bot.send_error
            }
            _ => Some(health.explained()),
        };
        let arrived = parts
            .iter()
            .filter(|part| part.passage == Passage::Sent)
            .count();
        let failure = if arrived == 0 {
            "the message was not sent".to_owned()
        } else {
            format!("only {arrived} of {} parts were sent", parts.len())
        };
        let why = obstacle
            .as_ref()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        Ok(Some(Self {
            success: status == Passage::Sent,
            status,
            outbox_id: letter.to_owned(),
            message_id: parts.first().and_then(|part| part.message_id),
            error: telling
                .error
                .as_ref()
                .filter(|_| status == Passage::Failed)
                .map(|why| format!("{failure}: {why}")),
            message: (status == Passage::Queued).then(|| {
                format!(
                    "Queued, not sent yet{why}. It goes out by itself, so do not send it again."
                )
            }),
            is_imminent: status == Passage::Queued && obstacle.is_none(),
        }))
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
