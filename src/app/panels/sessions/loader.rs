//! What the Sessions panel reads from the home.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::SessionRow;
use crate::app::command::result_flash;
use crate::app::event::ConsoleEvent;
use crate::app::loader::{Loader, Refresh};
use crate::app::panels::PanelData;
use crate::app::runtime::EventSender;
use crate::base::config::Config;
use crate::base::model::session::SessionState;
use crate::domain::context::Context;
use crate::domain::sessions::overview::{self, SessionRange};

/// A host that dies causes no event, so open sessions are looked at this often.
const LIVENESS_INTERVAL: Duration = Duration::from_secs(10);

pub enum SessionsData {
    Recent(Vec<SessionRow>),
    All(Vec<SessionRow>),
}

/// Asks for every session on record.
#[derive(Clone, Debug, PartialEq)]
pub struct AllWanted;

#[derive(Default)]
pub struct SessionsLoader;

impl Loader for SessionsLoader {
    type Data = SessionsData;
    type Query = AllWanted;

    fn load(&mut self, refresh: &mut Refresh) -> SessionsData {
        // The banner says so if the settings cannot be read.
        let config = refresh.config.cloned().unwrap_or_default();
        let sessions = refresh.or_report(read(refresh.context, &config, SessionRange::Recent));
        if sessions.iter().any(|it| it.state != SessionState::Ended) {
            refresh.repeat_at(refresh.now.plus(LIVENESS_INTERVAL));
        }
        SessionsData::Recent(sessions)
    }

    fn answer(&mut self, _: AllWanted, context: &Context, events: &EventSender) {
        let config = context.config();
        let sessions = config.and_then(|config| read(context, &config, SessionRange::All));
        events.send(match sessions {
            Ok(all) => ConsoleEvent::PanelData(PanelData::Sessions(SessionsData::All(all).into())),
            Err(error) => ConsoleEvent::ShowFlash(result_flash(context, Err(error))),
        });
    }
}

fn read(context: &Context, config: &Config, range: SessionRange) -> Result<Vec<SessionRow>> {
    let sessions = overview::list(&context.store, config, range)?;
    Ok(sessions.into_iter().map(Arc::new).collect())
}
