//! Keeps track of the menu of commands that Telegram shows beside an approver's text field.
//!
//! It is set for each chat, so that nobody else is offered what they cannot use.

use std::collections::HashSet;

use anyhow::Result;
use teloxide::types::BotCommand;

use super::commands::{APPROVER_COMMANDS, COMMANDS};
use crate::store::Store;

#[derive(Default)]
pub struct CommandMenus {
    /// The chats that have been given the menu since the bot connected.
    chats: HashSet<i64>,
}

impl CommandMenus {
    /// Returns each chat whose menu has to change, with the commands that it should have.
    pub fn take_changes(&mut self, store: &Store) -> Result<Vec<(i64, Vec<BotCommand>)>> {
        let users = store.telegram_users()?.into_iter();
        let approvers: HashSet<i64> = users.filter(|it| it.approver).map(|it| it.id).collect();
        let mut changes = Vec::new();
        for &chat in approvers.difference(&self.chats) {
            let commands = APPROVER_COMMANDS.into_iter().chain(COMMANDS);
            let menu = commands.map(|(name, description)| BotCommand::new(name, description));
            changes.push((chat, menu.collect()));
        }
        for &chat in self.chats.difference(&approvers) {
            changes.push((chat, Vec::new()));
        }
        self.chats = approvers;
        Ok(changes)
    }
}
