//! The thread that finds what the console's terminal has to announce. It only reads the store.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::notification::Notification;
use crate::base::config::ConfigFile;
use crate::base::model::Timestamp;
use crate::domain::notices::items::{self, MAX_ITEM_AGE};
use crate::domain::notices::{Burst, Notice, NoticeItem, NoticeKind, Tally};
use crate::store::{DatabaseFile, Store};

/// The store is surveyed at most this often, however busy the agents are.
const MIN_SURVEY_INTERVAL: Duration = Duration::from_millis(200);
/// A session may die, and that commits nothing.
const SURVEY_INTERVAL_WITH_SESSIONS: Duration = Duration::from_secs(2);
const SURVEY_INTERVAL_WHEN_IDLE: Duration = Duration::from_mins(1);

pub enum NoticeMessage {
    Tally(Tally),
    /// Something has just appeared. Its notification follows when the burst is over.
    Arrival(NoticeKind),
    Notification(Notification),
}

/// The thread ends when this is dropped.
pub struct NoticeWatcher {
    pub messages: UnboundedReceiver<NoticeMessage>,
    nudges: SyncSender<()>,
}

impl NoticeWatcher {
    pub fn start(file: DatabaseFile) -> Result<Self> {
        let (sender, messages) = unbounded_channel();
        let (nudges, nudge_receiver) = mpsc::sync_channel(1);
        let watch = Watch {
            file,
            sender,
            store: None,
            memory: NoticeMemory::starting_at(Timestamp::now()),
            tally: Tally::default(),
        };
        thread::Builder::new()
            .name("console notices".to_owned())
            .spawn(move || watch.run(&nudge_receiver))
            .context("cannot start a thread for the console")?;
        Ok(Self { messages, nudges })
    }

    /// Says that the home has changed.
    pub fn nudge(&self) {
        // If the channel is full, a survey is due already.
        _ = self.nudges.try_send(());
    }
}

struct Watch {
    file: DatabaseFile,
    sender: UnboundedSender<NoticeMessage>,
    store: Option<Store>,
    memory: NoticeMemory,
    tally: Tally,
}

impl Watch {
    fn run(mut self, nudges: &Receiver<()>) {
        let mut was_failing = false;
        loop {
            // The banner shows the same failure, because the reader thread meets it too.
            let result = self.survey();
            if !was_failing && let Err(error) = &result {
                tracing::warn!("the console cannot look for notices: {error:#}");
            }
            was_failing = result.is_err();

            thread::sleep(MIN_SURVEY_INTERVAL);
            if nudges.recv_timeout(self.patience()) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    }

    fn patience(&self) -> Duration {
        if self.memory.burst.is_some() {
            Duration::ZERO
        } else if self.tally.working + self.tally.waiting > 0 {
            SURVEY_INTERVAL_WITH_SESSIONS
        } else {
            SURVEY_INTERVAL_WHEN_IDLE
        }
    }

    fn survey(&mut self) -> Result<()> {
        let config = ConfigFile::load(self.file.home())?.settings()?;
        let store = match self.store.take() {
            Some(store) => store,
            None => Store::reopen(&self.file)?,
        };
        let survey = items::survey(self.store.insert(store), &config)?;
        if survey.tally != self.tally {
            self.tally = survey.tally;
            self.send(NoticeMessage::Tally(survey.tally));
        }

        let now = Instant::now();
        for kind in self.memory.note_arrivals(&survey.items, now) {
            self.send(NoticeMessage::Arrival(kind));
        }
        let gap = config.notify.burst_gap.0;
        if let Some(notice) = self.memory.take_notice(survey.items, gap, now)
            && let Some(notification) = Notification::of(&notice, config.notify.desktop)
        {
            self.send(NoticeMessage::Notification(notification));
        }
        Ok(())
    }

    fn send(&self, message: NoticeMessage) {
        // This fails only after the console has closed.
        _ = self.sender.send(message);
    }
}

/// What this console has seen, and what of that it has yet to announce.
struct NoticeMemory {
    /// When the console opened, until the first survey has set aside what was there before.
    opened_at: Option<Timestamp>,
    /// When each item was last there.
    seen: HashMap<String, Instant>,
    unannounced: HashSet<String>,
    burst: Option<Burst>,
}

impl NoticeMemory {
    fn starting_at(opened_at: Timestamp) -> Self {
        Self {
            opened_at: Some(opened_at),
            seen: HashMap::new(),
            unannounced: HashSet::new(),
            burst: None,
        }
    }

    /// Returns the kind of each item that is new.
    fn note_arrivals(&mut self, items: &[NoticeItem], now: Instant) -> Vec<NoticeKind> {
        let opened_at = self.opened_at.take();
        let mut arrivals = Vec::new();
        for item in items {
            let is_known = self.seen.insert(item.key.clone(), now).is_some();
            let is_history = opened_at.is_some_and(|opened_at| item.at <= opened_at);
            if !is_known && !is_history {
                arrivals.push(item.kind);
                self.unannounced.insert(item.key.clone());
                let burst = self.burst.get_or_insert(Burst::starting_at(now));
                burst.add_arrival(now);
            }
        }
        self.seen.retain(|_, at| now - *at < MAX_ITEM_AGE);
        arrivals
    }

    /// Once the burst is over, returns the notice for those of its items that are still open.
    fn take_notice(
        &mut self,
        mut items: Vec<NoticeItem>,
        gap: Duration,
        now: Instant,
    ) -> Option<Notice> {
        self.burst.take_if(|burst| burst.is_over(gap, now))?;
        let unannounced = std::mem::take(&mut self.unannounced);
        items.retain(|item| unannounced.contains(&item.key));
        Notice::of(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Duration = Duration::from_secs(3);

    fn request(key: &str, at: i64) -> NoticeItem {
        NoticeItem {
            key: key.to_owned(),
            kind: NoticeKind::Request,
            id: None,
            at: Timestamp(at),
            project: None,
            host: None,
            session: None,
            summary: key.to_owned(),
        }
    }

    #[test]
    fn a_spread_burst_is_one_notice_without_the_old_and_the_answered() {
        let start = Instant::now();
        let mut memory = NoticeMemory::starting_at(Timestamp(10));
        let mut look = |second, keys: &[&str]| {
            let now = start + Duration::from_secs(second);
            let created_at = |key| if key == "old" { 5 } else { 20 };
            let items: Vec<_> = keys
                .iter()
                .map(|key| request(key, created_at(*key)))
                .collect();
            memory.note_arrivals(&items, now);
            memory.take_notice(items, GAP, now).map(|it| it.text)
        };
        assert_eq!(look(0, &["old", "a"]), None);
        assert_eq!(look(2, &["old", "a", "answered"]), None);
        assert_eq!(look(4, &["old", "a", "b"]), None);
        let text = look(7, &["old", "a", "b"]);
        assert_eq!(text.unwrap(), "mudpuppy: a · mudpuppy: b");
        assert_eq!(look(8, &["old", "b"]), None);
        assert_eq!(look(9, &["old", "a", "b"]), None);
        assert_eq!(look(60, &["old", "a", "b"]), None);
    }
}
