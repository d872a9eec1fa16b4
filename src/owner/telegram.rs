//! The owner's say over the bot and its people.

use anyhow::{Result, ensure};

use super::Owner;
use crate::base::config::KeyPath;
use crate::base::model::telegram::TelegramUser;
use crate::domain::context::Context;
use crate::domain::outbox;
use crate::domain::telegram::{self, BotHealth, Token, pairing};
use crate::store::audit::AuditEvent;

impl Owner {
    pub fn set_token(&self, context: &Context, token: &Token) -> Result<()> {
        token.store(&context.home)?;
        let event = AuditEvent::TelegramSetToken {
            bot_id: token.bot_id,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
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
            let event = AuditEvent::TelegramRestart {
                drop_webhook: drops_webhook,
            };
            tx.record(self.actor(), event)?;
            tx.update_bot_state(|bot| {
                (bot.restarts, bot.drops_webhook) = (bot.restarts.wrapping_add(1), drops_webhook)
            })
        })
    }

    pub fn set_approver(&self, context: &Context, user: i64, approver: bool) -> Result<()> {
        context.store.write(|tx| {
            let person = telegram::paired(tx, user)?;
            let event = AuditEvent::TelegramApprover { user_id: user, approver };
tx.record(self.actor(), event)?;
            if approver && !person.approver {
                outbox::say(
                    tx,
                    user,
                    "You are now an approver: requests arrive here with buttons. /help lists the commands.",
                )?;
            }
            tx.put_telegram_user(&tx.redactor.mask_record(TelegramUser { approver, ..person }))
        })
    }

    pub fn revoke_user(&self, context: &Context, user: i64) -> Result<()> {
        context
            .store
            .write(|tx| pairing::revoke(tx, user, self.actor()))
    }
}
