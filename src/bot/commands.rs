//! The slash commands that a paired user can send, and the bot's replies to them.

use anyhow::Result;

use super::session_list;
use crate::base::config::Config;
use crate::base::model::telegram::{MessagePurpose, TelegramUser};
use crate::base::text::{escape, plural};
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, HeartbeatReport};
use crate::domain::requests::queue;
use crate::domain::telegram::replies;
use crate::domain::{outbox, review};
use crate::owner::{self, Owner};
use crate::store::Tx;

/// How many requests `/pending` lists, and how many cards it sends again.
const MAX_LISTED: usize = 10;

/// The commands of every paired user, each with what it does.
pub const COMMANDS: [(&str, &str); 2] = [
    ("status", "show the current status"),
    ("help", "show this list of commands"),
];
pub const APPROVER_COMMANDS: [(&str, &str); 3] = [
    ("pending", "list what is waiting, and send its cards again"),
    ("sessions", "list the agent sessions, and halt one"),
    ("halt", "stop every agent"),
];

const HELP: &str = "You are paired. The agent reads what you write here when it next checks for \
    messages.";
const HELP_FOR_APPROVERS: &str = "To approve or deny, tap a button on the card. A written reply \
    counts only for the agent's questions and plans, and after \"Deny with a reason\".";
const HALTED: &str = "Halted. Gated calls, tools that change anything and the heartbeat are \
    stopped. To continue, run `mudpuppy resume` or use the console.";
const HALT_REFUSED: &str = "Only an approver can halt, and only in a private chat.";
const PENDING_REFUSED: &str =
    "Only an approver can see what is waiting, and only in a private chat.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BotCommand<'a> {
    Start,
    Help,
    Status,
    Pending,
    Sessions,
    Halt { reason: Option<&'a str> },
}

pub struct CommandSender<'a> {
    pub user: &'a TelegramUser,
    pub chat: i64,
    /// The user is an approver, and is writing in a private chat.
    pub can_decide: bool,
}

impl<'a> BotCommand<'a> {
    /// Returns `None` for text that is meant for the agent, which includes unknown commands.
    pub fn parse(text: &'a str) -> Option<Self> {
        // `/halt` takes a reason, and a link to the bot can add a word to `/start`. Any other
        // command stands alone, so that "/help me fix the build" is a message.
        let takes_argument = text.starts_with("/start") || text.starts_with("/halt");
        if !takes_argument && text.trim().contains(char::is_whitespace) {
            return None;
        }
        // In a group, clients add the bot's name: `/status@name`.
        let mut words = text.trim().strip_prefix('/')?.split([' ', '@', '\n']);
        match words.next()?.to_lowercase().as_str() {
            "start" => Some(Self::Start),
            "help" => Some(Self::Help),
            "status" => Some(Self::Status),
            "pending" => Some(Self::Pending),
            "sessions" => Some(Self::Sessions),
            "halt" => Some(Self::Halt {
                reason: text.split_once(' ').map(|(_, reason)| reason),
            }),
            _ => None,
        }
    }

    /// Runs the command, and queues the reply.
    pub fn run(
        self,
        context: &Context,
        tx: &Tx,
        config: &Config,
        sender: &CommandSender,
    ) -> Result<()> {
        let queue_for = |purpose, text: &str| replies::queue(tx, sender.chat, text, None, &purpose);
        let reply = match self {
            Self::Start | Self::Help => help(sender.can_decide),
            Self::Status if sender.can_decide => {
                return queue_for(
                    MessagePurpose::Report,
                    &status_for_approver(context, config)?,
                );
            }
            Self::Status => {
                let messages = plural(sender.user.message_count as usize, "message");
                format!("You are paired, and have sent {messages}.")
            }
            Self::Pending if sender.can_decide => {
                queue::expire_overdue(tx)?;
                send_cards_again(tx, sender.chat)?;
                return queue_for(MessagePurpose::Report, &pending_list(tx)?);
            }
            Self::Pending => PENDING_REFUSED.to_owned(),
            Self::Sessions if sender.can_decide => {
                return queue_for(MessagePurpose::ListSessions, "The list of agent sessions");
            }
            Self::Sessions => session_list::REFUSED.to_owned(),
            Self::Halt { reason } if sender.can_decide => {
                owner::halt(context, Owner::approver(tx, sender.user.id)?, reason)?;
                HALTED.to_owned()
            }
            Self::Halt { .. } => HALT_REFUSED.to_owned(),
        };
        outbox::queue_text(tx, sender.chat, &reply)
    }
}

fn help(is_for_approver: bool) -> String {
    let list = |commands: &[(&str, &str)]| -> String {
        let line = |(name, description): &(&str, &str)| format!("\n/{name}: {description}");
        commands.iter().map(line).collect()
    };
    let mut text = format!("{HELP}{}", list(&COMMANDS));
    if is_for_approver {
        text += &format!("{}\n{HELP_FOR_APPROVERS}", list(&APPROVER_COMMANDS));
    }
    text
}

fn status_for_approver(context: &Context, config: &Config) -> Result<String> {
    let mut text = String::new();
    for limit in review::describe_active_limits(context, config)? {
        text += &format!("{limit}.\n");
    }
    let store = &context.store;
    let requests = plural(queue::pending_in_inbox_order(store)?.len(), "request");
    let held = store.held_count()?;
    let messages = plural(store.unread_messages()? as usize, "message");
    let heartbeat = HeartbeatReport::of(&Agenda::load_with_config(context, config)?, true).message;
    Ok(format!(
        "{text}{requests} waiting, {held} held in memory, {messages} unread by the agent.\n\
         The heartbeat is {heartbeat}."
    ))
}

fn pending_list(tx: &Tx) -> Result<String> {
    let waiting = queue::pending_in_inbox_order(tx)?;
    let held = tx.held_count()?;
    if waiting.is_empty() && held == 0 {
        return Ok("Nothing is waiting.".to_owned());
    }
    let requests = plural(waiting.len(), "request");
    let mut text = format!("{requests} waiting, {held} held in memory.");
    for request in waiting.iter().take(MAX_LISTED) {
        let label = request.label();
        let summary = escape::line(&request.summary);
        text += &format!("\n{} {label}: {summary}", request.short_id());
    }
    Ok(text)
}

/// Old cards may be far up the chat. Marking them out of date makes the bot replace them.
fn send_cards_again(tx: &Tx, chat: i64) -> Result<()> {
    let mut cards = tx.sent_cards()?;
    cards.retain(|card| card.chat == chat);
    for mut card in cards.into_iter().take(MAX_LISTED) {
        card.revision = None;
        tx.save_sent_card(&card)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_start_and_halt_may_be_followed_by_more_text() {
        let halt = |reason| Some(BotCommand::Halt { reason });
        for (text, command) in [
            ("/help", Some(BotCommand::Help)),
            (" /Status@newt_bot ", Some(BotCommand::Status)),
            ("/pending", Some(BotCommand::Pending)),
            ("/sessions", Some(BotCommand::Sessions)),
            ("/start from-a-link", Some(BotCommand::Start)),
            ("/halt", halt(None)),
            ("/halt it is looping", halt(Some("it is looping"))),
            ("/help me fix the build", None),
            ("/halting problem", None),
            ("/approve", None),
            ("status", None),
        ] {
            assert_eq!(BotCommand::parse(text), command, "{text}");
        }
    }
}
