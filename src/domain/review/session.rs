//! The card of an agent session: its state, its task, the files it changed and its timeline.

use std::cmp::Reverse;

use anyhow::Result;

use super::builder::CardBuilder;
use super::call_words::{describe_course, sign_of};
use super::{Card, Tone};
use crate::base::model::Timestamp;
use crate::base::model::session::{SessionPrompt, SessionRecord, SessionState};
use crate::base::model::short_id;
use crate::base::model::timeline::{CallRecord, Subagent};
use crate::base::text::{one_line, short_duration};
use crate::domain::context::Context;
use crate::domain::sessions::overview::SessionOverview;
use crate::domain::sessions::prompts::SessionTask;
use crate::domain::sessions::{prompts, timeline};

const MAX_FILES: usize = 12;
const MAX_PROMPT_CHARS_IN_TIMELINE: usize = 120;

impl SessionState {
    pub fn tone(self) -> Tone {
        match self {
            Self::Waiting => Tone::Warning,
            Self::Working => Tone::Good,
            Self::Idle => Tone::Plain,
            Self::Ended => Tone::Quiet,
        }
    }
}

impl SessionRecord {
    /// The project and its branch, such as `shop (fix-tax)`.
    pub fn place_with_branch(&self) -> String {
        match &self.branch {
            Some(branch) => format!("{} ({branch})", self.place_name()),
            None => self.place_name().to_owned(),
        }
    }
}

impl SessionOverview {
    /// Says what the session is doing, and for how long.
    pub fn describe_state(&self, now: Timestamp) -> String {
        let record = &self.record;
        let silence = short_duration(now.since(record.last_seen_at));
        let is_at_terminal = |call: &CallRecord| call.is_asked_at_terminal();
        match (self.state, record.working_since) {
            (SessionState::Waiting, _) if self.last_call.as_ref().is_some_and(is_at_terminal) => {
                "waiting for you at its own terminal".to_owned()
            }
            (SessionState::Waiting, _) => "waiting for you in the inbox".to_owned(),
            (SessionState::Working, since) => {
                let since = since.unwrap_or(record.last_seen_at);
                format!("working for {}", short_duration(now.since(since)))
            }
            (SessionState::Idle, _) if record.halt.is_some() => "idle, as it is halted".to_owned(),
            (SessionState::Idle, Some(_)) => format!("idle: silent for {silence} in mid-turn"),
            (SessionState::Idle, None) => format!("idle for {silence}"),
            (SessionState::Ended, _) if record.ended_at == Some(record.last_seen_at) => {
                format!("ended {silence} ago")
            }
            (SessionState::Ended, _) => format!("ended without a word; last heard {silence} ago"),
        }
    }
}

impl Card {
    /// Builds the card, with at most `max_calls` of the session's latest calls.
    pub fn of_session(
        context: &Context,
        session: &SessionOverview,
        max_calls: u32,
    ) -> Result<Self> {
        let record = &session.record;
        let now = Timestamp::now();
        let mut builder = CardBuilder::new(context)?;
        builder.set_title(format!(
            "{} · {}",
            record.place_with_branch(),
            record.label()
        ));
        builder.note(session.state.tone(), "State", &session.describe_state(now));
        if let Some(halt) = &record.halt {
            let text = format!("by {}", halt.origin(halt.reason.as_deref()));
            builder.note(Tone::Bad, "Halted", &text);
        }
        if let Some(until) = record.trusted_until.filter(|_| record.is_trusted(now)) {
            let text = format!("until {}; risky calls still ask", describe_time(until, now));
            builder.note(Tone::Warning, "Trusted", &text);
        }
        if let Some(task) = &session.task {
            add_task(&mut builder, task, now);
        }
        add_changed_files(&mut builder, record)?;
        let mut place = record.folder.clone();
        if let Some(pane) = &record.pane {
            place += &format!(", in tmux pane {}", pane.id);
        }
        builder.note(Tone::Quiet, "Folder", &place);
        add_timeline(&mut builder, record, max_calls, now)?;
        Ok(builder.card)
    }
}

/// Adds what the agent was asked. Only what a person is known to have typed is called the owner's.
pub(super) fn add_task(builder: &mut CardBuilder, task: &SessionTask, now: Timestamp) {
    let quote = |prompt: &SessionPrompt| {
        let age = short_duration(now.since(prompt.at));
        format!("\"{}\" ({age} ago)", prompt.text)
    };
    let label = if task.prompt.is_typed {
        "You asked"
    } else {
        "Its prompt"
    };
    builder.note(Tone::Plain, label, &quote(&task.prompt));
    if let Some(follow_up) = &task.follow_up {
        builder.note(Tone::Plain, "And then", &quote(follow_up));
    }
}

fn add_changed_files(builder: &mut CardBuilder, session: &SessionRecord) -> Result<()> {
    let files = builder.context.store.files_changed_by(&session.id)?;
    if files.is_empty() {
        return Ok(());
    }
    let folder = format!("{}/", session.folder);
    let shown = files.iter().take(MAX_FILES);
    let names: Vec<_> = shown
        .map(|it| it.strip_prefix(&folder).unwrap_or(it))
        .collect();
    let mut text = names.join(", ");
    if files.len() > MAX_FILES {
        text += &format!(", and {} more", files.len() - MAX_FILES);
    }
    builder.note(Tone::Plain, "Changed", &text);
    Ok(())
}

/// Something that stands at the top level of a timeline.
enum TimelineEntry {
    Prompt(SessionPrompt),
    Call(Box<CallRecord>),
    /// A subagent with its calls, the latest first.
    Subagent(Subagent, Vec<CallRecord>),
}

impl TimelineEntry {
    fn latest_time(&self) -> Timestamp {
        match self {
            Self::Prompt(prompt) => prompt.at,
            Self::Call(call) => call.at,
            Self::Subagent(_, calls) => calls.first().map(|call| call.at).unwrap_or_default(),
        }
    }
}

/// Gathers each subagent's calls, and puts the latest entry first.
fn arrange(calls: Vec<CallRecord>, prompts: Vec<SessionPrompt>) -> Vec<TimelineEntry> {
    let mut entries = Vec::new();
    for call in calls.into_iter().rev() {
        let Some(subagent) = call.details.subagent.clone() else {
            entries.push(TimelineEntry::Call(call.into()));
            continue;
        };
        let known = entries.iter_mut().find_map(|entry| match entry {
            TimelineEntry::Subagent(other, calls) if other.id == subagent.id => Some(calls),
            _ => None,
        });
        match known {
            Some(calls) => calls.push(call),
            None => entries.push(TimelineEntry::Subagent(subagent, vec![call])),
        }
    }
    entries.extend(prompts.into_iter().rev().map(TimelineEntry::Prompt));
    entries.sort_by_key(|entry| Reverse(entry.latest_time()));
    entries
}

fn add_timeline(
    builder: &mut CardBuilder,
    session: &SessionRecord,
    max_calls: u32,
    now: Timestamp,
) -> Result<()> {
    let context = builder.context;
    let calls = timeline::calls_of(&context.store, session, max_calls)?;
    let mut prompts = prompts::recent(&context.store, &context.config()?, &session.id, max_calls)?;
    let heading = match calls.first() {
        None => "no call yet".to_owned(),
        Some(oldest) if calls.len() == max_calls as usize => {
            prompts.retain(|prompt| prompt.at >= oldest.at);
            format!("the last {max_calls} calls, latest first")
        }
        Some(_) => "latest first".to_owned(),
    };
    builder.note(Tone::Quiet, "Timeline", &heading);

    for entry in arrange(calls, prompts) {
        let time = describe_time(entry.latest_time(), now);
        match entry {
            TimelineEntry::Prompt(prompt) => {
                let text = one_line(&prompt.text, MAX_PROMPT_CHARS_IN_TIMELINE);
                builder.row(Tone::Quiet, &format!("{time} >"), &text);
            }
            TimelineEntry::Call(call) => add_call(builder, &time, &call),
            TimelineEntry::Subagent(subagent, calls) => {
                let kind = subagent.kind.map(|it| format!(" {it}")).unwrap_or_default();
                let text = format!("subagent{kind} {}", short_id(&subagent.id));
                builder.row(Tone::Quiet, &format!("{time} ┬"), &text);
                for call in calls {
                    add_call(
                        builder,
                        &format!("{} │", describe_time(call.at, now)),
                        &call,
                    );
                }
            }
        }
    }
    Ok(())
}

/// The summary is one line, so nothing in it can pose as the line below.
fn add_call(builder: &mut CardBuilder, margin: &str, call: &CallRecord) {
    let (sign, tone) = sign_of(call);
    let text = format!("{}\n{}", call.details.summary, describe_course(call));
    builder.row(tone, &format!("{margin} {sign}"), &text);
}

/// The time of day, with the date unless it is today.
fn describe_time(time: Timestamp, now: Timestamp) -> String {
    let is_today = time.local("%F") == now.local("%F");
    time.local(if is_today { "%H:%M:%S" } else { "%b %d %H:%M" })
}
