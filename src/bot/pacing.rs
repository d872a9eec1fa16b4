//! Keeps sends within Telegram's rate limits, and remembers each chat's short-lived state.
//!
//! None of this is stored. After a restart every chat starts afresh.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::api_failure::{ApiFailure, ApiResult};
use super::backoff;
use super::card_message::ButtonRows;
use super::send_job::SendJob;

// Telegram accepts about one message a second in a chat, 20 a minute in a group, and 30 a second
// in all.
const PRIVATE_CHAT_INTERVAL: Duration = Duration::from_secs(1);
const GROUP_INTERVAL: Duration = Duration::from_secs(3);
const MAX_ACTIVE_CHATS: usize = 25;

/// How soon to look again when a limit on the whole bot holds a send back.
const RECHECK_INTERVAL: Duration = Duration::from_millis(250);
const BLOCKED_RETRY_INTERVAL: Duration = Duration::from_mins(5);
/// For this long after `/pending`, cards are sent outside the active hours too.
const AWAKE_TIME: Duration = Duration::from_mins(10);

#[derive(Default)]
pub struct DueSends {
    /// At most one for each chat.
    pub jobs: Vec<SendJob>,
    /// The earliest time at which a job that was held back could start.
    pub retry_at: Option<Instant>,
}

impl DueSends {
    /// Holds back all of `jobs`, because Telegram has asked the whole bot to wait.
    pub fn postponed(jobs: &[SendJob], now: Instant) -> Self {
        Self {
            jobs: Vec::new(),
            retry_at: (!jobs.is_empty()).then_some(now + RECHECK_INTERVAL),
        }
    }

    fn retry_by(&mut self, time: Instant) {
        self.retry_at = Some(self.retry_at.unwrap_or(time).min(time));
    }
}

#[derive(Default)]
struct ChatState {
    is_sending: bool,
    next_send_at: Option<Instant>,
    /// How many sends in a row have failed.
    failures: u32,
    /// The user has blocked the bot, so no card is tried before this time.
    blocked_until: Option<Instant>,
    awake_until: Option<Instant>,
    /// The buttons of the long card whose file has just been sent.
    file_sent_for: ButtonRows,
}

impl ChatState {
    /// Whether it counts towards the limit for all chats. One that is backing off does not.
    fn is_active(&self, now: Instant) -> bool {
        self.is_sending || (self.next_send_at > Some(now) && self.failures == 0)
    }
}

#[derive(Default)]
pub struct ChatPacer {
    chats: HashMap<i64, ChatState>,
}

impl ChatPacer {
    /// Picks the first job of each chat that is free, and marks that chat as sending.
    pub fn admit(&mut self, jobs: Vec<SendJob>, now: Instant) -> DueSends {
        let mut due = DueSends::default();
        for job in jobs {
            let active_chats = self.chats.values().filter(|chat| chat.is_active(now));
            if active_chats.count() >= MAX_ACTIVE_CHATS {
                due.retry_by(now + RECHECK_INTERVAL);
                break;
            }
            let chat = self.chats.entry(job.chat()).or_default();
            if let Some(next_send_at) = chat.next_send_at.filter(|time| *time > now) {
                due.retry_by(next_send_at);
            } else if !chat.is_sending {
                chat.is_sending = true;
                due.jobs.push(job);
            }
        }
        due
    }

    /// Frees the job's chat, and sets the time before which it gets nothing more.
    pub fn finish(&mut self, job: &SendJob, result: &ApiResult<i32>, now: Instant) {
        let chat = self.chats.entry(job.chat()).or_default();
        chat.failures = match result {
            Err(ApiFailure::Temporary(..) | ApiFailure::Blocked(_)) => chat.failures + 1,
            _ => 0,
        };
        let pause = match result {
            Err(ApiFailure::Temporary(..)) => backoff(chat.failures),
            _ if is_group(job.chat()) => GROUP_INTERVAL,
            _ => PRIVATE_CHAT_INTERVAL,
        };
        chat.is_sending = false;
        chat.next_send_at = Some(now + pause);

        match (result, job) {
            (Err(ApiFailure::Blocked(_)), _) => {
                chat.blocked_until = Some(now + BLOCKED_RETRY_INTERVAL);
            }
            (Ok(_), SendJob::CardFile { buttons, .. }) => chat.file_sent_for.clone_from(buttons),
            (Ok(_), SendJob::Card(_)) => chat.file_sent_for.clear(),
            _ => {}
        }
    }

    /// A user who has just written is no longer blocking the bot.
    pub fn mark_unblocked(&mut self, chat: i64) {
        if let Some(chat) = self.chats.get_mut(&chat) {
            chat.blocked_until = None;
        }
    }

    pub fn is_blocked(&self, chat: i64, now: Instant) -> bool {
        let state = self.chats.get(&chat);
        state.is_some_and(|state| state.blocked_until >= Some(now))
    }

    /// Lets the chat receive cards for a while, whatever the time of day.
    pub fn mark_awake(&mut self, chat: i64, now: Instant) {
        self.chats.entry(chat).or_default().awake_until = Some(now + AWAKE_TIME);
    }

    pub fn is_awake(&self, chat: i64, now: Instant) -> bool {
        let state = self.chats.get(&chat);
        state.is_some_and(|state| state.awake_until > Some(now))
    }

    /// The buttons of the long card whose file the chat has just been sent, if any.
    pub fn file_sent_for(&self, chat: i64) -> Option<&ButtonRows> {
        self.chats.get(&chat).map(|state| &state.file_sent_for)
    }
}

/// Telegram gives groups negative ids.
fn is_group(chat: i64) -> bool {
    chat < 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Timestamp;
    use crate::base::model::telegram::{BotProblem, DeliveryStatus, OutboxPart, SendOptions};

    const USER: i64 = 7;
    const GROUP: i64 = -7;

    fn message_to(chat: i64) -> SendJob {
        SendJob::Message(OutboxPart {
            position: 1,
            outbox_id: String::new(),
            chat,
            text: "Hello".to_owned(),
            options: SendOptions::default(),
            purpose: None,
            queued_at: Timestamp::default(),
            status: DeliveryStatus::Queued,
            message_id: None,
            error: None,
        })
    }

    #[test]
    fn a_chat_gets_one_send_at_a_time() {
        let mut pacer = ChatPacer::default();
        let now = Instant::now();
        let due = pacer.admit([USER, USER, GROUP].map(message_to).into(), now);
        let chats: Vec<_> = due.jobs.iter().map(SendJob::chat).collect();
        assert_eq!(chats, [USER, GROUP]);
        assert!(pacer.admit(vec![message_to(USER)], now).jobs.is_empty());
    }

    #[test]
    fn the_pause_depends_on_the_chat_and_on_failures() {
        let offline = || Err(ApiFailure::Temporary(BotProblem::Offline, String::new()));
        for (chat, results, seconds) in [
            (USER, vec![Ok(1)], 1),
            (GROUP, vec![Ok(1)], 3),
            (USER, vec![offline(); 3], 4),
            (USER, vec![offline(); 9], 32),
            (USER, vec![offline(), offline(), Ok(1)], 1),
        ] {
            let mut pacer = ChatPacer::default();
            let now = Instant::now();
            for result in &results {
                pacer.finish(&message_to(chat), result, now);
            }
            let free_at = now + Duration::from_secs(seconds);
            let too_early = pacer.admit(vec![message_to(chat)], now);
            assert!(too_early.jobs.is_empty(), "{results:?}");
            assert_eq!(too_early.retry_at, Some(free_at), "{results:?}");
            assert_eq!(pacer.admit(vec![message_to(chat)], free_at).jobs.len(), 1);
        }
    }

    #[test]
    fn only_so_many_chats_are_served_at_once() {
        let jobs = (1..=30).map(message_to).collect();
        let due = ChatPacer::default().admit(jobs, Instant::now());
        assert_eq!(due.jobs.len(), MAX_ACTIVE_CHATS);
        assert!(due.retry_at.is_some());
    }

    #[test]
    fn a_block_lasts_for_a_while_or_until_the_user_writes() {
        let mut pacer = ChatPacer::default();
        let now = Instant::now();
        let blocked = Err(ApiFailure::Blocked(String::new()));
        pacer.finish(&message_to(USER), &blocked, now);
        assert!(pacer.is_blocked(USER, now));
        assert!(!pacer.is_blocked(USER, now + 2 * BLOCKED_RETRY_INTERVAL));
        pacer.mark_unblocked(USER);
        assert!(!pacer.is_blocked(USER, now));
    }
}
