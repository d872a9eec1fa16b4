//! Queues those of the bot's own messages that are more than plain text.

use anyhow::Result;

use crate::base::model::telegram::{MessagePurpose, SendOptions};
use crate::domain::outbox;
use crate::store::Tx;

pub fn queue(
    tx: &Tx,
    chat: i64,
    text: &str,
    reply_to: Option<i32>,
    purpose: &MessagePurpose,
) -> Result<()> {
    let options = SendOptions {
        reply_to,
        ..SendOptions::default()
    };
    let outbox_id = outbox::queue_message(tx, chat, text, options)?;
    tx.set_outbox_purpose(&outbox_id, purpose)
}
