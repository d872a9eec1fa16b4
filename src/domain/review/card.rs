//! A request or a change, put into words. Everything on a card is masked; its notes are escaped too.

use std::ops::Range;

use anyhow::Result;
use serde_json::Value;

use super::{CurrentRequest, MemoryView, TaskView};
use crate::base::model::{
    ConfigChange, FileChange, Outcome, Payload, Request, RequestStatus, Sha256Hash, SoulFile,
    SoulUpdate, Timestamp, short_id,
};
use crate::base::text::diff::Diff;
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::Redactor;
use crate::base::text::{escape, one_line, plural, short_duration, time_left};
use crate::domain::context::Context;
use crate::domain::soul::{Revision, warnings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// Front ends indent the text under its label, so that a line break in it cannot pass for another note.
#[derive(Clone, Debug, PartialEq)]
pub struct CardNote {
    pub tone: Tone,
    label: &'static str,
    pub text: String,
    /// Bytes of `text` to point out.
    pub marks: Vec<Range<usize>>,
}

/// A longer reason follows the diff, so that it cannot bury it.
const REASON_ABOVE_DIFF: usize = 200;
pub(super) const WARNING: &str = "!";

impl CardNote {
    pub fn is_warning(&self) -> bool {
        self.label == WARNING
    }

    /// `bytes` of the text, cut where marks begin and end, with whether each piece is marked.
    pub fn pieces(&self, bytes: Range<usize>) -> impl Iterator<Item = (&str, bool)> {
        let edges = self
            .marks
            .iter()
            .flat_map(|mark| [(mark.start, false), (mark.end, true)])
            .chain([(usize::MAX, false)]);
        let mut start = bytes.start;
        edges.filter_map(move |(edge, is_marked)| {
            let end = edge.clamp(bytes.start, bytes.end);
            let piece = &self.text[std::mem::replace(&mut start, end)..end];
            (!piece.is_empty()).then_some((piece, is_marked))
        })
    }

    pub fn prefix(&self) -> String {
        format!(
            "{}{} ",
            self.label,
            if self.is_warning() { "" } else { ":" }
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Card {
    pub title: String,
    pub notes: Vec<CardNote>,
    pub diff: Option<Diff>,
    /// How many of the notes come after the diff.
    pub notes_below: usize,
    /// The request at the revision that the card shows.
    pub request: Option<Request>,
    pub memory: Option<MemoryView>,
    pub task: Option<TaskView>,
    /// Why it cannot be approved as it stands.
    pub obstacle: Option<String>,
}

pub(super) struct CardBuilder<'a> {
    pub context: &'a Context,
    pub redactor: Redactor,
    pub card: Card,
}

impl Card {
    pub fn of_request(context: &Context, stored: &Request) -> Result<Self> {
        let mut writer = CardBuilder::new(context)?;
        // A proposal whose file cannot be read can still be looked at and denied.
        let CurrentRequest { request, revision } =
            super::current(context, stored).unwrap_or_else(|error| {
                writer.obstacle(&format!("{error:#}"));
                CurrentRequest {
                    request: stored.clone(),
                    revision: None,
                }
            });
        writer.decision(&request);
        writer.payload(&request, revision.as_ref())?;
        // Whatever the agent writes, it cannot push a warning out of sight.
        writer
            .card
            .notes
            .sort_by_key(|note| request.is_pending() && !note.is_warning());
        Ok(Self {
            request: Some(request),
            ..writer.card
        })
    }

    pub fn of_change(context: &Context, change: &FileChange) -> Result<Self> {
        let mut writer = CardBuilder::new(context)?;
        writer.note(Tone::Plain, "Why", &change.reason);
        let decider = change
            .decided_by
            .as_ref()
            .filter(|decider| **decider != change.author);
        let decider = decider
            .map(|decider| format!(", reviewed by {decider}"))
            .unwrap_or_default();
        writer.note(
            Tone::Quiet,
            "By",
            &format!(
                "{}{decider}, {}",
                change.author,
                change.changed_at.date_and_time()
            ),
        );
        if let Some(undo) = &change.undone_by {
            writer.note(Tone::Warning, "Undone", &format!("by {}", short_id(undo)));
        }
        let diff = writer.stored_diff(change.before.as_ref(), &change.after)?;
        writer.file_diff(change.file.filename(), diff, false);
        Ok(writer.card)
    }

    /// Stands in for a card that could not be made, so that the request can still be denied.
    pub fn unreadable(context: &Context, request: Option<&Request>, error: &anyhow::Error) -> Self {
        let text = context.redactor().map_or_else(
            |why| format!("{why:#}"),
            |redactor| redactor.mask(&format!("{error:#}")).into_inner(),
        );
        let text = escape::block(&text);
        let note = CardNote {
            tone: Tone::Bad,
            label: WARNING,
            text: text.clone(),
            marks: Vec::new(),
        };
        Self {
            title: "Cannot be shown".to_owned(),
            notes: vec![note],
            request: request.cloned(),
            obstacle: Some(text),
            ..Self::default()
        }
    }

    pub fn notes_around_diff(&self) -> (&[CardNote], &[CardNote]) {
        self.notes.split_at(self.notes.len() - self.notes_below)
    }

    /// Who asks, and how long the request has left.
    pub fn byline(request: &Request, now: Timestamp) -> String {
        let mut parts = vec![
            request.requester.name.clone(),
            format!("{} ago", short_duration(now.since(request.created_at))),
        ];
        parts.extend(
            (request.count > 1)
                .then(|| format!("asked {}", plural(request.count as usize, "time"))),
        );
        parts.extend(
            request
                .is_pending()
                .then(|| time_left(request.expires_at.since(now))),
        );
        parts.join(" · ")
    }
}

impl<'a> CardBuilder<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            redactor: context.redactor()?,
            card: Card::default(),
        })
    }

    pub fn note(&mut self, tone: Tone, label: &'static str, text: &str) {
        let masked = self.redactor.mask(text);
        let mut lines: Vec<&str> = masked.split('\n').collect();
        // A run of blank lines would pass for the end of the text.
        lines.dedup_by(|line, previous| line.trim().is_empty() && previous.trim().is_empty());
        self.card.notes.push(CardNote {
            tone,
            label,
            text: escape::block(&lines.join("\n")),
            marks: Vec::new(),
        });
    }

    fn obstacle(&mut self, text: &str) {
        self.note(Tone::Bad, WARNING, text);
        self.card.obstacle = self.card.notes.last().map(|note| note.text.clone());
    }

    fn decision(&mut self, request: &Request) {
        let Some(at) = request.decided_at else { return };
        let (tone, outcome) = match (request.status, request.outcome) {
            (_, Some(Outcome::Failed)) => (Tone::Bad, "; it failed"),
            (_, Some(Outcome::Unknown)) => (Tone::Bad, "; whether it was carried out is unknown"),
            (RequestStatus::Approved, Some(Outcome::Done)) => (Tone::Good, "; done"),
            (RequestStatus::Approved, None) => (Tone::Warning, "; not carried out yet"),
            (_, Some(Outcome::Done)) => (Tone::Plain, "; the file was reverted"),
            (_, None) => (Tone::Plain, ""),
        };
        self.note(
            tone,
            "Status",
            &format!(
                "{}, {}{outcome}",
                request.describe_decision(),
                at.date_and_time()
            ),
        );
        if let Some(error) = request.error() {
            self.note(Tone::Bad, "Error", error);
        }
        if let Some(result) = request
            .result
            .as_ref()
            .filter(|_| request.payload.task().is_some() && request.error().is_none())
        {
            match result.get("reply") {
                Some(reply) => self.note(
                    Tone::Plain,
                    "Reply",
                    reply
                        .as_str()
                        .unwrap_or(crate::domain::heartbeat::QUIET_REPLY),
                ),
                None => self.note(Tone::Plain, "Result", &result.to_string()),
            }
        }
        if let Some(reason) = &request.reason {
            self.note(Tone::Plain, "Reason", reason);
        }
    }

    fn payload(&mut self, request: &Request, revision: Option<&Revision>) -> Result<()> {
        match &request.payload {
            Payload::SoulUpdate(update) => self.proposal(update, revision)?,
            Payload::FileDrift(drift) => {
                let how = if drift.deleted { "deleted" } else { "changed" };
                self.note(
                    Tone::Plain,
                    "Drift",
                    &format!(
                        "{} was {how} outside mudpuppy, by you or by something else.",
                        drift.file.filename()
                    ),
                );
                let diff = self.stored_diff(Some(&drift.base_hash), &drift.new_hash)?;
                self.file_diff(drift.file.filename(), diff, true);
            }
            Payload::ConfigChange(change) => self.setting(change),
            Payload::Question(question) => {
                self.card.title = "Question".to_owned();
                self.note(Tone::Plain, "Asks", &question.summary);
                if let Some(details) = &question.details {
                    self.note(Tone::Plain, "Details", details);
                }
            }
            Payload::MemoryChange(change) => self.memory_change(change)?,
            Payload::TelegramPair(pair) => self.pairing(pair),
            Payload::ToolCall(call) => self.host_call(call),
            Payload::SettingsDrift(drift) => self.loosened_settings(drift)?,
            Payload::HeartbeatAction(action) => self.heartbeat_action(action),
            Payload::ToolRequest(call) => {
                self.card.title = call.tool.clone();
                self.note(
                    Tone::Plain,
                    "Runs",
                    &format!("{} {:#}", call.tool, Value::Object(call.input.clone())),
                );
            }
        }
        Ok(())
    }

    fn proposal(&mut self, update: &SoulUpdate, revision: Option<&Revision>) -> Result<()> {
        let name = update.file.filename();
        let gist = one_line(&self.redactor.mask(&update.reason), REASON_ABOVE_DIFF);
        self.note(Tone::Plain, "Why", &gist);
        if update.conflicts_with.is_some() && revision.is_some() {
            self.obstacle(&format!("conflict: {name} has changed in the same lines since this was proposed. Edit it in the console, or deny it"));
        } else if update.base_hash == update.new_hash {
            self.note(
                Tone::Warning,
                WARNING,
                &format!("{name} has changed since this was proposed, and already reads like this"),
            );
        } else if update.rebased {
            self.note(
                Tone::Warning,
                WARNING,
                &format!("{name} has changed since this was proposed; this is the merged result"),
            );
        }
        if update.amendment.edited {
            self.note(Tone::Quiet, "Edited", "by the owner");
        }
        if let Some((applied, total)) = update
            .amendment
            .hunks_applied
            .zip(update.amendment.hunks_total)
        {
            self.note(
                Tone::Quiet,
                "Part",
                &format!("{applied} of {total} hunks accepted"),
            );
        }
        let diff = match revision {
            Some(revision) => revision.diff(),
            None => self.stored_diff(Some(&update.base_hash), &update.new_hash)?,
        };
        if let Some(revision) = revision.filter(|_| update.file == SoulFile::Heartbeat) {
            self.change_of_plan(&diff.old.concat(), &revision.after)?;
        }
        self.file_diff(name, diff, true);
        if gist.chars().count() > REASON_ABOVE_DIFF {
            self.note(Tone::Plain, "Why, in full", &update.reason);
            self.card.notes_below = 1;
        }
        Ok(())
    }

    fn setting(&mut self, change: &ConfigChange) {
        self.card.title = "config.json".to_owned();
        if change.value.is_null() {
            self.note(
                Tone::Plain,
                "Resets",
                &format!("{} to its default", change.path),
            );
        } else {
            self.note(Tone::Plain, "Sets", &change.path);
        }
        if crate::base::config::governs_the_agent(&change.path) {
            self.note(
                Tone::Warning,
                WARNING,
                "this setting governs what the agent may do without you, or what you get to see",
            );
        }
        let written = |value: &Value| {
            if value.is_null() {
                String::new()
            } else {
                format!("{}: {value:#}\n", change.path)
            }
        };
        self.card.diff = Some(
            Diff::new(&written(&change.previous), &written(&change.value)).masked(&self.redactor),
        );
    }

    pub(super) fn stored_diff(
        &self,
        before: Option<&Sha256Hash>,
        after: &Sha256Hash,
    ) -> Result<Diff> {
        let text = |hash| {
            self.context
                .store
                .blob(hash)
                .map(|bytes| DecodedText::lossy(&bytes).text)
        };
        Ok(Diff::new(
            &before.map(text).transpose()?.unwrap_or_default(),
            &text(after)?,
        ))
    }

    pub(super) fn file_diff(&mut self, name: &str, diff: Diff, warn: bool) {
        let diff = diff.masked(&self.redactor);
        self.card.title = format!("{name}  +{} -{}", diff.added(), diff.removed());
        for warning in if warn {
            warnings::about(&diff)
        } else {
            Vec::new()
        } {
            self.note(Tone::Warning, WARNING, &warning);
        }
        self.card.diff = Some(diff);
    }
}

/// One sentence on what a decision just did, as an error if its work did not get done.
pub fn announce(decided: &Request) -> Result<String> {
    let sentence = effect_of(decided);
    if matches!(decided.outcome, None | Some(Outcome::Done)) {
        Ok(sentence)
    } else {
        Err(anyhow::anyhow!(sentence))
    }
}

fn effect_of(decided: &Request) -> String {
    let id = decided.short_id();
    if let Some(error) = decided
        .error()
        .filter(|_| decided.outcome != Some(Outcome::Done))
    {
        return format!(
            "Request {id} was {}, but carrying that out failed: {error}",
            decided.status
        );
    }
    match (&decided.payload, decided.status) {
        (payload, RequestStatus::Approved) if let Some(name) = payload.drifted_file() => {
            format!("Kept the outside change to {name}.")
        }
        (payload, _) if let Some(name) = payload.drifted_file() => format!("Reverted {name}."),
        (Payload::SoulUpdate(update), RequestStatus::Approved)
            if update.base_hash == update.new_hash =>
        {
            format!(
                "Approved {id}: {} already read like that.",
                update.file.filename()
            )
        }
        (Payload::SoulUpdate(update), RequestStatus::Approved) => {
            let hunks = update
                .amendment
                .hunks_applied
                .zip(update.amendment.hunks_total);
            let part = hunks
                .map(|(applied, total)| format!(", with {applied} of {total} hunks"))
                .unwrap_or_default();
            format!(
                "Approved {id}: {} is written{part}.",
                update.file.filename()
            )
        }
        (Payload::ConfigChange(change), RequestStatus::Approved) => {
            format!("Approved {id}: {} is set.", change.path)
        }
        (Payload::HeartbeatAction(_), RequestStatus::Approved) => match decided.result.as_ref() {
            None => format!("Approved {id}: it runs now."),
            Some(result) if result.get("requestId").is_some() => {
                format!("Approved {id}: its tool has made a request of its own.")
            }
            Some(result) => format!(
                "Approved {id}: it ran. {}",
                result["reply"].as_str().unwrap_or_default()
            )
            .trim_end()
            .to_owned(),
        },
        (Payload::TelegramPair(pair), RequestStatus::Approved) => {
            format!("Approved {id}: user {} is paired.", pair.user_id)
        }
        (_, RequestStatus::Approved) => {
            format!("Approved {id}: {}", one_line(&decided.summary, 56))
        }
        _ => format!("Denied {id}: {}", one_line(&decided.summary, 56)),
    }
}
