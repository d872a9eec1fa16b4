//! Reads the rows of the Telegram panel.

use std::convert::Infallible;
use std::time::Duration;

use crate::app::loader::{Loader, Refresh};
use crate::domain::review::TelegramRow;

const HEALTH_CHECK_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct TelegramLoader;

impl Loader for TelegramLoader {
    type Data = Vec<TelegramRow>;
    type Query = Infallible;

    fn load(&mut self, refresh: &mut Refresh) -> Vec<TelegramRow> {
        let Some(config) = refresh.config else {
            return Vec::new();
        };
        // A bot that hangs writes nothing, so only reading again shows that it is not healthy.
        if config.telegram.enabled {
            refresh.repeat_at(refresh.now.plus(HEALTH_CHECK_INTERVAL));
        }
        refresh.or_report(TelegramRow::all(refresh.context, config))
    }
}
