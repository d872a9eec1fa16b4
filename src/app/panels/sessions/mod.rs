//! The Sessions panel: what each agent is doing, those that need the owner first.

mod commands;
pub mod keys;
mod loader;

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use self::loader::{AllWanted, SessionsData};
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::base::model::session::SessionState;
use crate::base::model::short_id;
use crate::domain::context::Context;
use crate::domain::review::Card;
use crate::domain::sessions::overview::SessionOverview;

/// The card is read again after every call of its session, so it is kept short.
const MAX_CALLS_ON_CARD: u32 = 200;

/// A row of the list.
pub type SessionRow = Arc<SessionOverview>;

#[derive(Default)]
pub struct SessionsPanel {
    pub list: FilteredList<SessionRow>,
    /// Whether the list also has the sessions that ended more than a day ago.
    pub shows_all: bool,
    /// The sessions that are open, or have been heard from in the last day.
    recent: Vec<SessionRow>,
    /// The others. They no longer change, so they are read only when they are asked for.
    older: Vec<SessionRow>,
    wants_older: bool,
}

impl SessionsPanel {
    pub fn count_in(&self, state: SessionState) -> usize {
        self.recent.iter().filter(|it| it.state == state).count()
    }

    /// Looks up a session that is open or recent.
    pub fn find(&self, id: &str) -> Option<&SessionRow> {
        let mut sessions = self.recent.iter().chain(&self.older);
        sessions.find(|session| session.record.id == id)
    }

    fn toggle_range(&mut self) {
        self.shows_all = !self.shows_all;
        self.wants_older = self.shows_all;
        self.older.clear();
        self.fill_list();
    }

    fn fill_list(&mut self) {
        let mut rows = self.recent.clone();
        let is_recent = |row: &&SessionRow| self.recent.iter().any(|it| it.id() == row.id());
        rows.extend(self.older.iter().filter(|row| !is_recent(row)).cloned());
        self.list.replace(rows);
    }
}

impl PanelDefinition for SessionsPanel {
    type Item = SessionRow;
    type Action = keys::SessionsAction;
    type Command = commands::SessionCommand;
    type Loader = loader::SessionsLoader;

    const HELP: &'static str = "agent sessions";

    fn bindings() -> Vec<Binding> {
        keys::bindings()
    }

    fn selection(&self) -> Option<SessionRow> {
        self.list.selection().cloned()
    }

    fn after_update(&mut self, _: usize) -> Option<AllWanted> {
        std::mem::take(&mut self.wants_older).then_some(AllWanted)
    }

    fn apply(&mut self, data: SessionsData) -> DataChange {
        match data {
            SessionsData::Recent(sessions) => self.recent = sessions,
            SessionsData::All(sessions) if self.shows_all => self.older = sessions,
            SessionsData::All(_) => {}
        }
        self.fill_list();
        DataChange {
            has_arrivals: false,
            // An earlier call may have ended, which the row does not show.
            card_is_stale: true,
        }
    }
}

impl Panel for SessionsPanel {
    fn list(&self) -> &dyn PanelList {
        &self.list
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        &mut self.list
    }

    fn key_scopes(&self, _: Option<&CardView>) -> Vec<KeyScope> {
        vec![keys::SESSIONS, keys::ITS_SESSION]
    }
}

impl ListItem for SessionRow {
    fn id(&self) -> Cow<'_, str> {
        self.record.id.as_str().into()
    }

    fn short_id(&self) -> String {
        short_id(self.record.id_in_host()).to_owned()
    }

    fn search_text(&self) -> String {
        let task = self.task.as_ref().map_or("", |task| &task.prompt.text);
        let last_call = self.last_call.as_ref().map_or("", |it| &it.details.summary);
        let place = self.record.place_with_branch();
        format!("{} {place} {} {task} {last_call}", self.id(), self.state)
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        Card::of_session(context, self, MAX_CALLS_ON_CARD)
    }

    fn session(&self) -> Option<&str> {
        Some(&self.record.id)
    }
}
