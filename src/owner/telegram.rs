//! The owner's controls for the Telegram bot and its users.

use anyhow::{Result, ensure};

use super::Owner;
use crate::base::config::KeyPath;
use crate::base::model::telegram::TelegramUser;
use crate::domain::context::Context;
use crate::domain::outbox;
use crate::domain::telegram::{self, BotHealth, BotToken, pairing};
use crate::store::audit::AuditEvent;

const NEW_APPROVER_MESSAGE: &str =
    "You are now an approver: requests arrive here with buttons. /help lists the commands.";

impl Owner {
    /// Stores the bot's token and turns the bot on.
    pub fn set_bot_token(&self, context: &Context, token: &BotToken) -> Result<()> {
        token.store(&context.home)?;
        let event = AuditEvent::TelegramSetToken {
            bot_id: token.bot_id,
        };
        context.store.write(|tx| tx.record(self.actor(), event))?;
        self.set_bot_enabled(context, true)
    }

    /// Turns the bot on or off. Turning it on needs a token.
    pub fn set_bot_enabled(&self, context: &Context, is_enabled: bool) -> Result<()> {
        if is_enabled {
            let has_token = BotToken::load(&context.home)?.is_some();
            ensure!(has_token, BotHealth::NoToken.explanation());
        }
        let key = KeyPath::parse("telegram.enabled")?;
        self.set_config(context, &key, &is_enabled.into())
    }

    /// Makes the bot reconnect, in whichever process it runs.
    pub fn restart_bot(&self, context: &Context, drop_webhook: bool) -> Result<()> {
        context.store.write(|tx| {
            tx.record(self.actor(), AuditEvent::TelegramRestart { drop_webhook })?;
            tx.update_bot_state(|state| {
                state.restarts = state.restarts.wrapping_add(1);
                state.should_drop_webhook = drop_webhook;
            })
        })
    }

    /// Sets whether a paired user may decide requests.
    pub fn set_approver(&self, context: &Context, user_id: i64, approver: bool) -> Result<()> {
        context.store.write(|tx| {
            let user = telegram::paired_user(tx, user_id)?;
            let event = AuditEvent::TelegramApprover { user_id, approver };
            tx.record(self.actor(), event)?;
            if approver && !user.approver {
                outbox::queue_text(tx, user_id, NEW_APPROVER_MESSAGE)?;
            }
            let updated = TelegramUser { approver, ..user };
            tx.save_telegram_user(&tx.redactor.mask_record(updated))
        })
    }

    /// Unpairs a user and deletes their messages.
    pub fn revoke_user(&self, context: &Context, user_id: i64) -> Result<()> {
        context
            .store
            .write(|tx| pairing::revoke(tx, user_id, self.actor()))
    }
}
