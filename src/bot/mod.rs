//! The Telegram bot. Calls are in flight on a runtime of its own; all else happens between them, in the database.

mod api;
mod buttons;
mod card_message;
mod incoming;
mod send_queue;

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use teloxide::types::{Update, UpdateKind, User};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use self::api::{Answer, Api, Failure};
use self::send_queue::{Post, SendJob};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{BotProblem, BotState};
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::telegram::Token;
use crate::store::StoreWatcher;

/// Time alone changes what is due, as when active hours begin.
const LOOK_ANYWAY_EVERY: Duration = Duration::from_secs(5);
/// For a server that does not hold a poll open.
const SHORTEST_EMPTY_POLL: Duration = Duration::from_millis(250);
const NOTE_POLL_EVERY: Duration = Duration::from_secs(1);
const LAST_SENDS_WITHIN: Duration = Duration::from_secs(2);

enum Done {
    Me(Answer<User>),
    Polled(Answer<Vec<Update>>),
    Sent(SendJob, Answer<i32>),
}

/// One bot's connection, for as long as its token and address stay the same.
pub struct BotConnection {
    token: Token,
    api_url: String,
    restarts: u32,
    api: Api,
    runtime: Runtime,
    polls: JoinSet<Done>,
    sends: JoinSet<Done>,
    watcher: StoreWatcher,
    post: Post,
    poll_began: Instant,
    failures: u32,
    /// When to look for something to send, unless the store changes first.
    next_look: Instant,
}

fn backoff(failures: u32) -> Duration {
    Duration::from_secs(1 << failures.saturating_sub(1).min(5))
}

impl BotConnection {
    pub fn start(context: &Context, config: &Config, token: Token) -> Result<Self> {
        let before = context.store.bot_state()?;
        context.store.write(|tx| {
            let refused = tx
                .sent_cards()?
                .into_iter()
                .filter(|card| card.message_id.is_none());
            refused
                .into_iter()
                .try_for_each(|card| tx.drop_card(card.chat, &card.subject))?;
            // Offsets and message ids mean nothing to another bot.
            if before.bot_id != token.bot_id {
                tx.drop_all_cards()?;
                tx.update_bot_state(|bot| {
                    *bot = BotState {
                        bot_id: token.bot_id,
                        restarts: bot.restarts,
                        ..BotState::default()
                    }
                })?;
            }
            tx.update_bot_state(|bot| {
                // After a day without updates the next id may be lower, and an old offset would discard it.
                bot.offset = bot.offset.filter(|_| {
                    bot.polled_at
                        .is_some_and(|at| Timestamp::now().since(at) < Duration::from_hours(24))
                });
                (bot.pid, bot.started_at, bot.drops_webhook) =
                    (std::process::id(), Some(Timestamp::now()), false);
                (bot.polled_at, bot.problem) = (
                    None,
                    bot.problem
                        .filter(|trouble| *trouble == BotProblem::RateLimited),
                );
                bot.detail.take_if(|_| bot.problem.is_none());
            })
        })?;
        let mut session = Self {
            api: Api::new(&token, config)?,
            api_url: config.telegram.api_url.clone(),
            restarts: before.restarts,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
            polls: JoinSet::new(),
            sends: JoinSet::new(),
            watcher: StoreWatcher::start(&context.home)?,
            post: Post::default(),
            poll_began: Instant::now(),
            failures: 0,
            next_look: Instant::now(),
            token,
        };
        if before.drops_webhook {
            // If that fails, the next poll says that the webhook is still there.
            _ = session.runtime.block_on(session.api.drop_webhook());
        }
        session.ask_name();
        let bot = context.store.bot_state()?;
        let pause = if before.problem == Some(BotProblem::RateLimited) {
            bot.quiet_until.since(Timestamp::now())
        } else {
            Duration::ZERO
        };
        session.poll(bot.offset, Duration::ZERO, pause);
        Ok(session)
    }

    pub fn is_for(&self, context: &Context, config: &Config, token: &Token) -> Result<bool> {
        Ok(self.token == *token
            && self.api_url == config.telegram.api_url
            && self.restarts == context.store.bot_state()?.restarts)
    }

    /// Starts what is due, waits a second at most for something to happen, and deals with that.
    pub fn turn(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<()> {
        if self.watcher.take_change() || self.next_look <= Instant::now() {
            let (errands, again) = self.post.due(context, config)?;
            let latest = Instant::now() + LOOK_ANYWAY_EVERY;
            self.next_look = again.map_or(latest, |again| again.min(latest));
            for mut errand in errands {
                let sending = self.post.begin(context, &mut errand, self.api.clone());
                self.sends.spawn_on(
                    async move { Done::Sent(errand, sending.await) },
                    self.runtime.handle(),
                );
            }
        }

        let done = self.runtime.block_on(async {
            tokio::select! {
                Some(done) = self.sends.join_next() => Some(done),
                Some(done) = self.polls.join_next() => Some(done),
                () = self.watcher.maybe_changed() => None,
                () = tokio::time::sleep_until(self.next_look.into()) => None,
                () = stop.requested() => None,
            }
        });
        done.map_or(Ok(()), |done| {
            self.finish(
                context,
                config,
                done.context("a call to Telegram panicked")?,
            )
        })
    }

    /// Waits a moment for messages that are in the air, which would otherwise be sent a second time.
    pub fn end(mut self, context: &Context, config: &Config) -> Result<()> {
        let deadline = Instant::now() + LAST_SENDS_WITHIN;
        while let Ok(Some(Ok(done))) = self.runtime.block_on(async {
            tokio::time::timeout_at(deadline.into(), self.sends.join_next()).await
        }) {
            self.finish(context, config, done)?;
        }
        // A name lookup cannot be cancelled, and is not worth waiting for.
        self.runtime.shutdown_background();
        Ok(())
    }

    fn finish(&mut self, context: &Context, config: &Config, done: Done) -> Result<()> {
        match done {
            Done::Sent(errand, answer) => {
                self.next_look = Instant::now();
                self.post.finish(context, errand, answer)
            }
            Done::Me(Ok(me)) => context.store.write(|tx| {
                tx.update_bot_state(|bot| bot.names = incoming::names_of(&me, &tx.redactor))
            }),
            // Polling meets the same trouble, reports it, and asks again when it is over.
            Done::Me(Err(_)) => Ok(()),
            Done::Polled(Ok(updates)) => self.receive(context, config, updates),
            Done::Polled(Err(failure)) => {
                self.failures += 1;
                tracing::warn!(
                    failures = self.failures,
                    "polling failed: {}",
                    failure.words()
                );
                let (trouble, pause) = match failure {
                    Failure::Passing(trouble, _) => (trouble, backoff(self.failures)),
                    Failure::RetryAfter(wait) => (BotProblem::RateLimited, wait),
                    _ => (BotProblem::ServerError, backoff(self.failures)),
                };
                context.store.write(|tx| {
                    tx.update_bot_state(|bot| {
                        (bot.problem, bot.detail) = (Some(trouble), Some(failure.words()));
                        bot.quiet_until = if trouble == BotProblem::RateLimited {
                            Timestamp::now().plus(pause)
                        } else {
                            bot.quiet_until
                        };
                    })
                })?;
                // Against another poller a short poll always wins, which would pass for health.
                let wait = if trouble == BotProblem::OtherPoller {
                    config.telegram.poll_timeout.0
                } else {
                    Duration::ZERO
                };
                self.poll(context.store.bot_state()?.offset, wait, pause);
                Ok(())
            }
        }
    }

    /// An offset is sent once, to confirm what is stored, and without waiting: it would discard an update with a lower id.
    fn receive(&mut self, context: &Context, config: &Config, updates: Vec<Update>) -> Result<()> {
        let (store, mut any_is_new) = (&context.store, false);
        for update in &updates {
            if !store.has_update(self.token.bot_id, update.id.0)? {
                any_is_new = true;
                self.take_in(context, config, update)?;
            }
        }
        let (bot, now, offset) = (
            store.bot_state()?,
            Timestamp::now(),
            updates.last().map(|update| update.id.as_offset()),
        );
        if bot.problem.is_some()
            || bot.offset != offset
            || bot
                .polled_at
                .is_none_or(|at| at > now || now.since(at) >= NOTE_POLL_EVERY)
        {
            store.write(|tx| {
                tx.update_bot_state(|bot| {
                    (bot.polled_at, bot.offset, bot.problem, bot.detail) =
                        (Some(now), offset, None, None)
                })
            })?;
        }
        if std::mem::take(&mut self.failures) > 0 {
            tracing::info!("polling works again");
            self.ask_name();
        }
        let is_settled = !any_is_new && bot.offset.is_none() && bot.polled_at.is_some();
        let pause = if is_settled {
            SHORTEST_EMPTY_POLL.saturating_sub(self.poll_began.elapsed())
        } else {
            Duration::ZERO
        };
        self.poll(
            offset,
            if any_is_new {
                Duration::ZERO
            } else {
                config.telegram.poll_timeout.0
            },
            pause,
        );
        Ok(())
    }

    fn take_in(&mut self, context: &Context, config: &Config, update: &Update) -> Result<()> {
        // A decision is stored before its update is. If a crash comes between, the repeat finds it decided.
        if let UpdateKind::CallbackQuery(query) = &update.kind
            && let Some(done) = buttons::handle(context, query)?
        {
            let (api, id, is_refusal) = (self.api.clone(), query.id.clone(), done.is_err());
            let text = context
                .redactor()?
                .mask(&done.unwrap_or_else(|error| format!("{error:#}")));
            if let Some((chat, message, subject)) = buttons::stray_card(context, query)? {
                let (api, card) = (api.clone(), card_message::closed(context, &subject));
                self.runtime
                    .spawn(async move { api.edit_card(chat, message, card.ok()?).await.ok() });
            }
            // It fails for a tap that is too old to answer, and the card itself changes all the same.
            self.runtime
                .spawn(async move { api.answer_tap(id, &text, is_refusal).await });
        }
        context.store.write(|tx| {
            if let UpdateKind::Message(message) = &update.kind {
                let wants_cards = incoming::receive(context, tx, config, message)?.is_some();
                self.post.hear_from(message.chat.id.0, wants_cards);
            }
            tx.note_update(self.token.bot_id, update.id.0)
        })
    }

    fn poll(&mut self, offset: Option<i32>, wait: Duration, after: Duration) {
        let api = self.api.clone();
        self.poll_began = Instant::now() + after;
        let poll = async move {
            tokio::time::sleep(after).await;
            Done::Polled(api.updates(offset, wait).await)
        };
        self.polls.spawn_on(poll, self.runtime.handle());
    }

    fn ask_name(&mut self) {
        let api = self.api.clone();
        self.polls.spawn_on(
            async move { Done::Me(api.me().await) },
            self.runtime.handle(),
        );
    }
}
