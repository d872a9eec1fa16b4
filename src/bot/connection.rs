//! The bot's loop: it keeps one poll open, starts the sends that are due, and handles each result.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde_json::Value;
use teloxide::types::User;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use super::api::{BotApi, Outgoing, SendReceipt};
use super::api_failure::{ApiFailure, ApiResult};
use super::command_menu::CommandMenus;
use super::incoming::{self, FollowUp};
use super::pacing::ChatPacer;
use super::send_job::SendJob;
use super::unparsed::UnparsedTraces;
use super::update::{self, BotUpdate, Tap, UpdateEvent};
use super::{backoff, card_replies, edits, send_queue, send_result, taps};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{BotProblem, BotState};
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::telegram::BotToken;
use crate::store::{StoreWatcher, Tx};

/// A card can become due without a change to the store, as when the active hours begin.
const SEND_CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// Keeps the bot from spinning against a server that does not hold a poll open.
const MIN_IDLE_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The time of the last poll is stored no more often than this, because each write wakes every
/// process that watches the store.
const POLL_RECORD_INTERVAL: Duration = Duration::from_secs(1);
/// After a day without updates, Telegram may give the next one a lower id. An older offset would
/// discard that update.
const OFFSET_LIFETIME: Duration = Duration::from_hours(24);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

enum FinishedCall {
    Profile(ApiResult<User>),
    Poll(ApiResult<Vec<Value>>),
    Send(SendJob, ApiResult<SendReceipt>),
}

struct NextPoll {
    /// Tells Telegram that the updates with lower ids are stored, so that it can delete them.
    offset: Option<i32>,
    /// How long Telegram may hold the poll open when it has no updates.
    timeout: Duration,
    /// How long to wait before sending the poll.
    delay: Duration,
}

/// A running bot. It lasts until its token or address changes, or the owner restarts it.
pub struct BotConnection {
    token: BotToken,
    api_url: String,
    /// The stored restart count when this connection started. `telegram restart` raises it.
    restarts: u32,
    api: BotApi,
    runtime: Runtime,
    /// The open poll, and the request for the bot's profile. Shutting down abandons both.
    polls: JoinSet<FinishedCall>,
    sends: JoinSet<FinishedCall>,
    watcher: StoreWatcher,
    pacer: ChatPacer,
    menus: CommandMenus,
    traces: UnparsedTraces,
    /// The updates without an id in the last poll. They cannot be confirmed, and so may come again.
    without_id: Vec<Value>,
    poll_started: Instant,
    /// How many polls in a row have failed.
    poll_failures: u32,
    /// When to look for something to send, unless the store changes first.
    next_send_check: Instant,
}

impl BotConnection {
    pub fn start(context: &Context, config: &Config, token: BotToken) -> Result<Self> {
        let previous = context.store.bot_state()?;
        context.store.write(|tx| {
            forget_refused_cards(tx)?;
            if previous.bot_id != token.bot_id {
                forget_previous_bot(tx, token.bot_id)?;
            }
            tx.update_bot_state(mark_started)
        })?;

        let mut connection = Self {
            api: BotApi::new(&token, config)?,
            api_url: config.telegram.api_url.clone(),
            restarts: previous.restarts,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
            polls: JoinSet::new(),
            sends: JoinSet::new(),
            watcher: StoreWatcher::of(context.store.file())?,
            pacer: ChatPacer::default(),
            menus: CommandMenus::default(),
            traces: UnparsedTraces::default(),
            without_id: Vec::new(),
            poll_started: Instant::now(),
            poll_failures: 0,
            next_send_check: Instant::now(),
            token,
        };
        if previous.should_drop_webhook {
            connection.delete_webhook();
        }
        connection.request_profile();

        let bot = context.store.bot_state()?;
        let delay = match previous.problem {
            Some(BotProblem::RateLimited) => bot.quiet_until.since(Timestamp::now()),
            _ => Duration::ZERO,
        };
        connection.start_poll(NextPoll {
            offset: bot.offset,
            timeout: Duration::ZERO,
            delay,
        });
        Ok(connection)
    }

    /// Whether the token and address are unchanged, and nobody has asked for a restart.
    pub fn is_current(&self, context: &Context, config: &Config, token: &BotToken) -> Result<bool> {
        Ok(self.token == *token
            && self.api_url == config.telegram.api_url
            && self.restarts == context.store.bot_state()?.restarts)
    }

    /// Starts the sends that are due, waits at most a second for a call to finish, and handles it.
    pub fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<()> {
        if self.watcher.take_change() || self.next_send_check <= Instant::now() {
            self.start_due_sends(context, config)?;
        }

        let finished = self.runtime.block_on(async {
            tokio::select! {
                Some(finished) = self.sends.join_next() => Some(finished),
                Some(finished) = self.polls.join_next() => Some(finished),
                () = self.watcher.maybe_changed() => None,
                () = tokio::time::sleep_until(self.next_send_check.into()) => None,
                () = stop.requested() => None,
            }
        });
        let Some(finished) = finished else {
            return Ok(());
        };
        let finished = finished.context("a call to Telegram panicked")?;
        self.handle_finished(context, config, finished)
    }

    /// Waits briefly for the sends in flight. One whose result is not stored would be sent again.
    pub fn shut_down(mut self, context: &Context) -> Result<()> {
        let deadline = Instant::now() + SHUTDOWN_GRACE;
        while let Ok(Some(Ok(finished))) = self.runtime.block_on(async {
            tokio::time::timeout_at(deadline.into(), self.sends.join_next()).await
        }) {
            if let FinishedCall::Send(job, result) = finished {
                self.handle_sent(context, job, result)?;
            }
        }
        if !self.sends.is_empty() {
            let sends = self.sends.len();
            tracing::warn!(sends, "the bot stopped in mid-send, and may send again");
        }
        // Dropping the runtime would wait for a DNS lookup, which cannot be cancelled.
        self.runtime.shutdown_background();
        Ok(())
    }

    fn start_due_sends(&mut self, context: &Context, config: &Config) -> Result<()> {
        let due = send_queue::take_due(context, config, &mut self.pacer)?;
        let latest = Instant::now() + SEND_CHECK_INTERVAL;
        self.next_send_check = due.retry_at.unwrap_or(latest).min(latest);

        for mut job in due.jobs {
            let outgoing = job.prepare(context, self.pacer.file_sent_for(job.chat()));
            let api = self.api.clone();
            let send = async move {
                let result = match outgoing {
                    Ok(outgoing) => api.send(outgoing).await,
                    Err(error) => Err(ApiFailure::Permanent(format!("{error:#}"))),
                };
                FinishedCall::Send(job, result)
            };
            self.sends.spawn_on(send, self.runtime.handle());
        }
        Ok(())
    }

    fn handle_finished(
        &mut self,
        context: &Context,
        config: &Config,
        finished: FinishedCall,
    ) -> Result<()> {
        match finished {
            FinishedCall::Send(job, result) => self.handle_sent(context, job, result),
            FinishedCall::Profile(Ok(profile)) => context.store.write(|tx| {
                let username = profile.username.as_deref();
                let names =
                    update::profile_names(username, Some(&profile.first_name), &tx.redactor);
                tx.update_bot_state(|bot| bot.names = names)
            }),
            // Polling runs into the same problem, and asks for the profile again once it is over.
            FinishedCall::Profile(Err(failure)) => {
                tracing::warn!("cannot get the bot's name: {failure}");
                Ok(())
            }
            FinishedCall::Poll(Ok(updates)) => self.handle_updates(context, config, updates),
            FinishedCall::Poll(Err(failure)) => self.handle_failed_poll(context, config, &failure),
        }
    }

    fn handle_sent(
        &mut self,
        context: &Context,
        job: SendJob,
        result: ApiResult<SendReceipt>,
    ) -> Result<()> {
        self.next_send_check = Instant::now();
        let shown_text = result.as_ref().ok().and_then(|it| it.shown_text.clone());
        let result = result.map(|receipt| receipt.message_id);
        self.pacer.finish(&job, &result, Instant::now());
        let record = |tx: &Tx| send_result::record(tx, job, result, shown_text);
        context.store.write(record)
    }

    fn handle_failed_poll(
        &mut self,
        context: &Context,
        config: &Config,
        failure: &ApiFailure,
    ) -> Result<()> {
        self.poll_failures += 1;
        tracing::warn!(failures = self.poll_failures, "polling failed: {failure}");
        let problem = failure.problem();
        let delay = match failure {
            ApiFailure::RetryAfter(wait) => *wait,
            _ => backoff(self.poll_failures),
        };
        context.store.write(|tx| {
            tx.update_bot_state(|bot| {
                bot.problem = Some(problem);
                bot.detail = Some(failure.to_string());
                if problem == BotProblem::RateLimited {
                    bot.quiet_until = Timestamp::now().plus(delay);
                }
            })
        })?;

        // A short poll shows recovery soonest. But it also succeeds while another program is still
        // polling with this token, so only a long one can show that a conflict is over.
        let timeout = match problem {
            BotProblem::OtherPoller => config.telegram.poll_timeout.0,
            _ => Duration::ZERO,
        };
        self.start_poll(NextPoll {
            offset: context.store.bot_state()?.offset,
            timeout,
            delay,
        });
        Ok(())
    }

    /// Stores the new updates, and starts the next poll.
    ///
    /// An offset discards any update with a lower id, and Telegram's ids can go down. So an offset
    /// is sent only once, in a poll that returns at once, to confirm what has just been stored.
    fn handle_updates(
        &mut self,
        context: &Context,
        config: &Config,
        updates: Vec<Value>,
    ) -> Result<()> {
        let mut has_new_updates = false;
        let mut offset = None;
        let already_traced = std::mem::take(&mut self.without_id);
        for raw in updates {
            let update = BotUpdate::read(&raw, &context.redactor()?);
            let Some(id) = update.id else {
                if !already_traced.contains(&raw) {
                    context.store.write(|tx| self.traces.record(tx, &update))?;
                }
                self.without_id.push(raw);
                continue;
            };
            offset = Some(id.wrapping_add(1) as i32);
            if !context.store.has_update(self.token.bot_id, id)? {
                has_new_updates = true;
                self.handle_update(context, config, id, &update)?;
            }
        }

        let previous = context.store.bot_state()?;
        record_successful_poll(context, &previous, offset)?;
        if self.poll_failures > 0 {
            self.poll_failures = 0;
            tracing::info!("polling works again");
            self.request_profile();
        }
        self.update_menus(context)?;

        let timeout = if has_new_updates {
            Duration::ZERO
        } else {
            config.telegram.poll_timeout.0
        };
        let is_idle = !has_new_updates && previous.offset.is_none() && previous.polled_at.is_some();
        let delay = if is_idle {
            MIN_IDLE_POLL_INTERVAL.saturating_sub(self.poll_started.elapsed())
        } else {
            Duration::ZERO
        };
        self.start_poll(NextPoll {
            offset,
            timeout,
            delay,
        });
        Ok(())
    }

    fn handle_update(
        &mut self,
        context: &Context,
        config: &Config,
        id: u32,
        update: &BotUpdate,
    ) -> Result<()> {
        // A decision is stored before its update is. After a crash between the two, Telegram
        // repeats the tap, which then finds the request already decided.
        if let UpdateEvent::Tap(tap) = &update.event {
            self.handle_tap(context, tap)?;
        }
        let card_reply = match &update.event {
            UpdateEvent::Message(message) => card_replies::handle(context, message)?,
            _ => None,
        };
        context.store.write(|tx| {
            self.traces.record(tx, update)?;
            if let Some(reply) = card_reply {
                reply.store(tx)?;
            } else if let UpdateEvent::Message(message) = &update.event {
                let follow_up = incoming::receive(context, tx, config, message)?;
                let chat = message.chat.id;
                self.pacer.mark_unblocked(chat);
                if follow_up == FollowUp::SendCards {
                    self.pacer.mark_awake(chat, Instant::now());
                }
            } else if let UpdateEvent::Edit(message) = &update.event {
                edits::receive(tx, config, message)?;
            }
            tx.mark_update_seen(self.token.bot_id, id)
        })
    }

    fn handle_tap(&self, context: &Context, tap: &Tap) -> Result<()> {
        let Some(reply) = taps::handle_tap(context, tap)? else {
            return Ok(());
        };
        if let Some(card) = taps::unrecorded_card(context, tap)? {
            let edit = Outgoing::closed_card(context, card.chat, card.message_id, &card.subject);
            let api = self.api.clone();
            self.spawn_logging_failure("close a duplicate card", async move {
                api.send(edit?).await?;
                Ok(())
            });
        }

        let api = self.api.clone();
        let tap_id = tap.id.clone();
        // This fails for a tap that is too old to answer. The card is updated all the same.
        self.spawn_logging_failure("answer a tap", async move {
            Ok(api.answer_tap(tap_id, &reply).await?)
        });
        Ok(())
    }

    fn update_menus(&mut self, context: &Context) -> Result<()> {
        for (chat, commands) in self.menus.take_changes(&context.store)? {
            let api = self.api.clone();
            self.spawn_logging_failure("set a menu of commands", async move {
                Ok(api.set_commands(chat, commands).await?)
            });
        }
        Ok(())
    }

    /// Starts a call that is not retried and that nothing waits for.
    fn spawn_logging_failure(
        &self,
        action: &'static str,
        call: impl Future<Output = Result<()>> + Send + 'static,
    ) {
        self.runtime.spawn(async move {
            if let Err(error) = call.await {
                tracing::warn!("cannot {action}: {error:#}");
            }
        });
    }

    fn start_poll(&mut self, next: NextPoll) {
        let api = self.api.clone();
        self.poll_started = Instant::now() + next.delay;
        let poll = async move {
            tokio::time::sleep(next.delay).await;
            FinishedCall::Poll(api.poll(next.offset, next.timeout).await)
        };
        self.polls.spawn_on(poll, self.runtime.handle());
    }

    fn request_profile(&mut self) {
        let api = self.api.clone();
        let request = async move { FinishedCall::Profile(api.own_profile().await) };
        self.polls.spawn_on(request, self.runtime.handle());
    }

    /// If this fails, the next poll tells the owner that the webhook is still there.
    fn delete_webhook(&self) {
        if let Err(failure) = self.runtime.block_on(self.api.delete_webhook()) {
            tracing::warn!("cannot delete the webhook: {failure}");
        }
    }
}

/// Gives the cards that Telegram refused another try.
fn forget_refused_cards(tx: &Tx) -> Result<()> {
    for card in tx.sent_cards()? {
        if card.message_id.is_none() {
            tx.delete_sent_card(card.chat, &card.subject)?;
        }
    }
    Ok(())
}

/// One bot's offsets and message ids mean nothing to another.
fn forget_previous_bot(tx: &Tx, new_bot_id: i64) -> Result<()> {
    tx.delete_all_sent_cards()?;
    tx.delete_all_reply_targets()?;
    tx.clear_outbox_message_ids()?;
    tx.update_bot_state(|bot| {
        *bot = BotState {
            bot_id: new_bot_id,
            restarts: bot.restarts,
            ..BotState::default()
        };
    })
}

fn mark_started(bot: &mut BotState) {
    let now = Timestamp::now();
    let is_recent = |polled_at| now.since(polled_at) < OFFSET_LIFETIME;
    if !bot.polled_at.is_some_and(is_recent) {
        bot.offset = None;
    }
    bot.pid = std::process::id();
    bot.started_at = Some(now);
    bot.polled_at = None;
    bot.should_drop_webhook = false;
    // A rate limit outlasts a restart. The first poll finds any other problem again.
    if bot.problem != Some(BotProblem::RateLimited) {
        bot.problem = None;
        bot.detail = None;
    }
}

fn record_successful_poll(
    context: &Context,
    previous: &BotState,
    offset: Option<i32>,
) -> Result<()> {
    let now = Timestamp::now();
    let is_recent = |polled_at| polled_at <= now && now.since(polled_at) < POLL_RECORD_INTERVAL;
    let is_unchanged = previous.problem.is_none() && previous.offset == offset;
    if is_unchanged && previous.polled_at.is_some_and(is_recent) {
        return Ok(());
    }
    context.store.write(|tx| {
        tx.update_bot_state(|bot| {
            bot.polled_at = Some(now);
            bot.offset = offset;
            bot.problem = None;
            bot.detail = None;
        })
    })
}
