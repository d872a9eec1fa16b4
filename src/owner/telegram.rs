//! The owner's say over the bot and its people.

use anyhow::{Result, ensure};
use serde_json::json;

use super::Owner;
use crate::base::config::KeyPath;
use crate::base::model::telegram::TelegramUser;
use crate::domain::context::Context;
use crate::domain::outbox;
use crate::domain::telegram::{self, BotHealth, Token, pairing};
use crate::store::audit::Event;

impl Owner {
    pub fn set_token(&self, context: &Context, token: &Token) -> Result<()> {
        token.store(&context.home)?;
        context.store.write(|tx| {
            tx.record(Event::new(
                "telegram_set_token",
                self.actor(),
                json!({"botId": token.bot_id}),
                json!({}),
            ))
        })?;
        self.switch_bot(context, true)
    }

    pub fn switch_bot(&self, context: &Context, is_on: bool) -> Result<()> {
        ensure!(
            !is_on || Token::load(&context.home)?.is_some(),
            BotHealth::NoToken.explained()
        );
        self.set_config(context, &KeyPath::parse("telegram.enabled")?, &is_on.into())
    }

    /// The bot connects afresh, in whichever process it runs.
    pub fn restart_bot(&self, context: &Context, drops_webhook: bool) -> Result<()> {
        context.store.write(|tx| {
            tx.record(Event::new(
                "telegram_restart",
                self.actor(),
                json!({"dropWebhook": drops_webhook}),
                json!({}),
            ))?;
            tx.update_bot_state(|bot| {
                (bot.restarts, bot.drops_webhook) = (bot.restarts.wrapping_add(1), drops_webhook)
            })
        })
    }

    pub fn set_approver(&self, context: &Context, user: i64, approver: bool) -> Result<()> {
        context.store.write(|tx| {
            let person = telegram::paired(tx, user)?;
            tx.record(Event::new(
                "telegram_approver",
                self.actor(),
                json!({"userId": user, "approver": approver}),
                json!({}),
            ))?;
            if approver && !person.approver {
                outbox::say(
                    tx,
                    user,
                    "You are now an approver: requests arrive here with buttons. /help lists the commands.",
                )?;
            }
            tx.put_telegram_user(&TelegramUser { approver, ..person })
        })
    }

    pub fn revoke_user(&self, context: &Context, user: i64) -> Result<()> {
        context
            .store
            .write(|tx| pairing::revoke(tx, user, self.actor()))
    }
}
