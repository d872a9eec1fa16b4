//! The bot's token, which is kept in `secrets.env`.

use anyhow::{Context as _, Result, ensure};

use crate::base::config::secrets;
use crate::base::os::home::Home;

const SECRET_NAME: &str = "TELEGRAM_BOT_TOKEN";
const MAX_LENGTH: usize = 128;

/// A token of the form `BOT_ID:SECRET`. It has no `Debug` or `Display`, so that it cannot slip into
/// a message.
#[derive(Clone, PartialEq)]
pub struct BotToken {
    pub bot_id: i64,
    text: String,
}

impl BotToken {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let bot_id = bot_id_of(text).context(
            "that is not a bot token; \
             @BotFather gives one as digits, a colon and about 35 characters",
        )?;
        ensure!(
            text.len() <= MAX_LENGTH,
            "that is too long for a bot token; paste only the token"
        );
        Ok(Self {
            bot_id,
            text: text.to_owned(),
        })
    }

    /// A malformed token counts as a missing one. The bot's health reports both.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        let text = secrets::value(home, SECRET_NAME)?;
        Ok(text.and_then(|text| Self::parse(&text).ok()))
    }

    pub fn store(&self, home: &Home) -> Result<()> {
        secrets::store(home, SECRET_NAME, &self.text)
    }

    /// The whole token, for calling Telegram and nothing else.
    pub fn reveal(&self) -> &str {
        &self.text
    }
}

/// Returns `None` unless `text` has the form of a token.
fn bot_id_of(text: &str) -> Option<i64> {
    let (bot_id, secret) = text.split_once(':')?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if secret.is_empty() || !secret.chars().all(is_allowed) {
        return None;
    }
    bot_id.parse().ok()
}
