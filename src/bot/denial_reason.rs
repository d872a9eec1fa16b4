//! "Deny with a reason": the bot asks for the reason, and the reply to that denies the request.
//!
//! Nothing is decided until the reply comes. `card_replies` handles it.

use anyhow::{Result, ensure};

use crate::base::model::Request;
use crate::base::model::telegram::MessagePurpose;
use crate::domain::context::Context;
use crate::domain::telegram::replies;
use crate::owner::Owner;

/// A reply to a question or a plan has its own meaning, and nobody has asked for drift.
pub fn can_be_asked_for(request: &Request) -> bool {
    !request.payload.asks_user() && request.payload.drifted_file().is_none()
}

/// Queues the question below the card, and returns a sentence that says what to do next.
pub fn ask(context: &Context, chat: i64, card_message_id: i32, request_id: &str) -> Result<String> {
    let request = Owner::find_pending(context, request_id)?;
    ensure!(
        can_be_asked_for(&request),
        "This request takes no reason from a button. Use the buttons on its card."
    );
    let question = format!(
        "Why do you deny request {}? Reply to this message, and it is denied with your words as \
         the reason. Until then it goes on waiting.",
        request.short_id()
    );
    context.store.write(|tx| {
        // From now on, a reply to the card itself is meant as the reason too.
        tx.add_reply_target(chat, card_message_id, &request.id)?;
        let purpose = MessagePurpose::AskForReason(request.id.clone());
        replies::queue(tx, chat, &question, Some(card_message_id), &purpose)
    })?;
    Ok("Write the reason as a reply.".to_owned())
}
