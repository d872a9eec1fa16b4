//! What the rows of the audit log need to know about sessions, and the log itself does not say.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::base::model::Timestamp;
use crate::base::text::redact::Redactor;
use crate::domain::sessions::state;
use crate::store::Store;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownSessions {
    projects: HashMap<String, String>,
    /// When the turn began, for each session that is at work.
    open_turns: HashMap<String, Timestamp>,
}

impl KnownSessions {
    /// Reads these sessions, and says whether that has changed what is known.
    pub fn read<'a>(
        &mut self,
        store: &Store,
        redactor: &Redactor,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<bool> {
        let mut has_changed = false;
        for id in ids.into_iter().collect::<HashSet<_>>() {
            let session = store.agent_session(id)?.unwrap_or_default();
            let is_working = state::is_working(&session, Timestamp::now());
            let turn = session.working_since.filter(|_| is_working);
            let earlier_turn = match turn {
                Some(start) => self.open_turns.insert(id.to_owned(), start),
                None => self.open_turns.remove(id),
            };
            has_changed |= turn != earlier_turn;
            if let Some(project) = session.project
                && !self.projects.contains_key(id)
            {
                let project = redactor.mask(&project).into_inner();
                self.projects.insert(id.to_owned(), project);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// Forgets the turns that have ended, which adds no line to the log. Says whether any has.
    pub fn drop_ended_turns(&mut self, store: &Store) -> Result<bool> {
        let working: Vec<String> = self.open_turns.keys().cloned().collect();
        // These sessions have been read before, so there is no new project to mask.
        self.read(
            store,
            &Redactor::default(),
            working.iter().map(String::as_str),
        )
    }

    pub(super) fn project_of(&self, session: &str) -> Option<&str> {
        self.projects.get(session).map(String::as_str)
    }

    /// Whether a host may still report the end of a call that was made at this time.
    pub(super) fn is_in_open_turn(&self, session: &str, at: Timestamp) -> bool {
        self.open_turns
            .get(session)
            .is_some_and(|start| *start <= at)
    }
}
