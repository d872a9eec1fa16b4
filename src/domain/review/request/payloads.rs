//! The card of each type of request.
//!
//! A new type needs an arm in [`card_for`] and an implementation of [`PayloadCard`]. The two long
//! implementations have files of their own. The work of each type is in `owner::carry_out`.

use anyhow::Result;
use serde_json::Value;

use crate::base::config::{self, Config, ConfigFile, KeyPath};
use crate::base::model::gate::SettingsDrift;
use crate::base::model::telegram::TelegramPair;
use crate::base::model::{
    ConfigChange, FileDrift, HeartbeatAction, Memory, MemoryChange, Payload, Question, Request,
    SoulFile, ToolRequest,
};
use crate::base::text::diff::Diff;
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::gate::settings_drift;
use crate::domain::heartbeat::QUIET_REPLY;
use crate::domain::memory;
use crate::domain::pruning;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::heartbeat::{add_task_work, describe_tool_call};
use crate::domain::review::memory::ShownFields;
use crate::domain::review::plan::{add_plan_changes, add_task_schedule};
use crate::domain::review::{FileDiff, Tone};
use crate::domain::soul::Revision;

/// How much of a summary is repeated after a decision, so that the sentence fits in 80 columns.
const MAX_REPEATED_SUMMARY_CHARS: usize = 56;

/// How one type of request is shown to the owner.
pub(super) trait PayloadCard {
    /// Adds the title, and all that the owner needs in order to decide. `revision` is the one that
    /// [`Self::refresh`] returned, if any.
    fn add_to(&self, builder: &mut CardBuilder, revision: Option<&Revision>) -> Result<()>;

    /// Returns a pending payload as it applies now. A type needs this if its payload records
    /// something that can change while the request waits.
    fn refresh(&self, _context: &Context) -> Result<Option<RefreshedPayload>> {
        Ok(None)
    }

    /// Adds what the work returned, if that is worth reading.
    fn add_result(&self, _builder: &mut CardBuilder, _result: &Value) {}

    /// Adds what was written with the decision.
    fn add_reason(&self, builder: &mut CardBuilder, _request: &Request, reason: &str) {
        builder.note(Tone::Plain, "Reason", reason);
    }

    /// Tells the owner what approving the request did.
    fn describe_approval(&self, request: &Request) -> String {
        announce("Approved", request)
    }

    /// Tells the owner what denying the request did.
    fn describe_denial(&self, request: &Request) -> String {
        announce("Denied", request)
    }
}

/// What [`PayloadCard::refresh`] returns.
pub(super) struct RefreshedPayload {
    pub payload: Payload,
    pub revision: Option<Revision>,
}

pub(super) fn card_for(payload: &Payload) -> &dyn PayloadCard {
    match payload {
        Payload::SoulUpdate(update) => update,
        Payload::FileDrift(drift) => drift,
        Payload::SettingsDrift(drift) => drift,
        Payload::ConfigChange(change) => change,
        Payload::Question(question) => question,
        Payload::ToolRequest(request) => request,
        Payload::MemoryChange(change) => change,
        Payload::HeartbeatAction(action) => action,
        Payload::TelegramPair(pair) => pair,
        Payload::ToolCall(call) => call.as_ref(),
    }
}

/// Returns a sentence such as "Approved 7c1e04b2: updated SOUL.md."
pub(super) fn approved(request: &Request, effect: &str) -> String {
    format!("Approved {}: {effect}", request.short_id())
}

/// Returns a sentence such as "Denied 7c1e04b2: git push".
pub(super) fn announce(verb: &str, request: &Request) -> String {
    format!("{verb} {}: {}", request.short_id(), short_summary(request))
}

fn short_summary(request: &Request) -> String {
    one_line(&request.summary, MAX_REPEATED_SUMMARY_CHARS)
}

impl PayloadCard for FileDrift {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        let filename = self.file.filename();
        let verb = if self.deleted { "deleted" } else { "changed" };
        let text = format!("{filename} was {verb} outside mudpuppy, by you or by another program.");
        builder.note(Tone::Plain, "Drift", &text);
        let diff = builder.stored_diff(Some(&self.base_hash), &self.new_hash)?;
        // The plan depends on the settings. Invalid ones must not hide the card.
        if self.file == SoulFile::Heartbeat && builder.context.config().is_ok() {
            let before = builder.stored_text(&self.base_hash)?;
            let after = builder.stored_text(&self.new_hash)?;
            add_plan_changes(builder, &before, &after)?;
        }
        builder.set_file_diff(filename, diff);
        builder.warn_about_diff();
        Ok(())
    }

    fn describe_approval(&self, _: &Request) -> String {
        format!("Kept the outside change to {}.", self.file.filename())
    }

    fn describe_denial(&self, _: &Request) -> String {
        format!("Reverted {}.", self.file.filename())
    }
}

impl PayloadCard for SettingsDrift {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        for loosening in &self.loosened {
            builder.warn(loosening);
        }
        if let Some((base, edited)) = settings_drift::configs_of(builder.context, self)? {
            warn_of_retention(builder, &base, &edited)?;
        }
        let text = format!(
            "{} was changed outside mudpuppy, by you or by another program. The change is \
             already in effect.",
            self.file
        );
        builder.note(Tone::Plain, "Drift", &text);
        let diff = builder.stored_diff(Some(&self.base_hash), &self.new_hash)?;
        builder.set_file_diff(self.file.into(), diff);
        Ok(())
    }

    fn describe_approval(&self, _: &Request) -> String {
        format!("Kept the outside change to {}.", self.file)
    }

    fn describe_denial(&self, _: &Request) -> String {
        format!("Reverted {}.", self.file)
    }
}

/// Says what a shorter `retention.days` would remove at once.
fn warn_of_retention(builder: &mut CardBuilder, old: &Config, new: &Config) -> Result<()> {
    if let Some(days) = new.retention.shortened_from(old.retention) {
        let records = pruning::describe_retention(&builder.context.store, days)?;
        builder.warn(&format!(
            "once you approve, this removes {records} for good, and more each day"
        ));
    }
    Ok(())
}

fn changed_settings(context: &Context, change: &ConfigChange) -> Result<Config> {
    let file = ConfigFile::load(&context.home)?;
    file.settings()?;
    let key = KeyPath::parse(&change.path)?;
    file.with_value(&key, &change.value)?.settings()
}

impl PayloadCard for ConfigChange {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        let path = &self.path;
        builder.set_title("config.json");
        if self.value.is_null() {
            builder.note(Tone::Plain, "Resets", &format!("{path} to its default"));
        } else {
            builder.note(Tone::Plain, "Sets", path);
        }
        if config::is_security_sensitive(path) {
            builder.warn(
                "this setting controls what the agent may do without asking, or what you see",
            );
        }
        // Settings that do not load are reported when the request is approved.
        if let Ok(changed) = changed_settings(builder.context, self) {
            warn_of_retention(builder, &builder.context.config()?, &changed)?;
        }
        let before = setting_as_text(path, &self.previous);
        let after = setting_as_text(path, &self.value);
        let diff = Diff::new(&before, &after).masked(&builder.redactor);
        builder.card.diffs = vec![FileDiff::new("config.json", diff)];
        Ok(())
    }

    /// Reads the value that would be replaced again.
    fn refresh(&self, context: &Context) -> Result<Option<RefreshedPayload>> {
        let file = ConfigFile::load(&context.home)?;
        let mut previous = file.get(&KeyPath::parse(&self.path)?)?.unwrap_or_default();
        context.redactor()?.mask_json(&mut previous);
        let change = Self {
            previous,
            ..self.clone()
        };
        Ok(Some(RefreshedPayload {
            payload: Payload::ConfigChange(change),
            revision: None,
        }))
    }

    fn describe_approval(&self, request: &Request) -> String {
        let verb = if self.value.is_null() { "reset" } else { "set" };
        approved(request, &format!("{verb} {}.", self.path))
    }
}

/// Writes a setting as one side of a diff. A setting that is not set has no lines.
fn setting_as_text(path: &str, value: &Value) -> String {
    if value.is_null() {
        String::new()
    } else {
        format!("{path}: {value:#}\n")
    }
}

impl PayloadCard for Question {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title("Question");
        builder.note(Tone::Plain, "Asks", &self.summary);
        if let Some(details) = &self.details {
            builder.note(Tone::Plain, "Details", details);
        }
        Ok(())
    }
}

impl PayloadCard for ToolRequest {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title(&self.tool);
        builder.note(
            Tone::Plain,
            "Runs",
            &describe_tool_call(&self.tool, &self.input),
        );
        Ok(())
    }
}

impl PayloadCard for MemoryChange {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title("Confirmed memory");
        let Some(successor) = &self.successor else {
            add_memory_text(builder, "Deletes", self.target.id);
            return Ok(());
        };
        add_memory_text(builder, "Replaces", self.target.id);
        if let Some(memory) = add_memory_text(builder, "With", successor.id) {
            // Approving confirms the successor, so the owner has to see all of its fields.
            ShownFields::of(builder, &memory).add_secondary(builder);
        }
        Ok(())
    }

    /// Seals both memories again, so that an edit to either makes a new revision.
    fn refresh(&self, context: &Context) -> Result<Option<RefreshedPayload>> {
        let successor_id = self.successor.as_ref().map(|successor| successor.id);
        let change =
            memory::change_request::payload_for(&context.store, self.target.id, successor_id)?;
        Ok(Some(RefreshedPayload {
            payload: Payload::MemoryChange(change),
            revision: None,
        }))
    }
}

/// Adds a note with a memory's id and text, and returns the memory if it still exists.
fn add_memory_text(builder: &mut CardBuilder, label: &'static str, id: i64) -> Option<Memory> {
    let Ok(memory) = memory::find(&builder.context.store, id) else {
        builder.note(
            Tone::Quiet,
            label,
            &format!("#{id}, which no longer exists"),
        );
        return None;
    };
    let memory = memory.without_withheld_text();
    builder.note(
        Tone::Plain,
        label,
        &format!("#{id} {}", memory.fields.content),
    );
    Some(memory)
}

impl PayloadCard for HeartbeatAction {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title("Heartbeat task");
        add_task_schedule(builder, self);
        add_task_work(builder, &self.work);
        Ok(())
    }

    fn add_result(&self, builder: &mut CardBuilder, result: &Value) {
        match result.get("reply") {
            // The reply is null if the agent had nothing to report.
            Some(reply) => {
                builder.note(Tone::Plain, "Reply", reply.as_str().unwrap_or(QUIET_REPLY))
            }
            None => builder.note(Tone::Plain, "Result", &result.to_string()),
        }
    }

    fn describe_approval(&self, request: &Request) -> String {
        let Some(result) = &request.result else {
            return approved(request, "the task is starting.");
        };
        if result.get("requestId").is_some() {
            return approved(
                request,
                "the task ran, and its tool call needs a separate approval.",
            );
        }
        let reply = result["reply"].as_str().unwrap_or_default();
        approved(request, format!("the task ran. {reply}").trim_end())
    }
}

impl PayloadCard for TelegramPair {
    fn add_to(&self, builder: &mut CardBuilder, _: Option<&Revision>) -> Result<()> {
        builder.set_title(format!("Pair user {}", self.user_id));
        builder.note(Tone::Plain, "User id", &self.user_id.to_string());
        let code = format!(
            "{}; ask them for it, since anyone can use any name",
            self.code
        );
        builder.note(Tone::Plain, "Code", &code);
        builder.note(Tone::Quiet, "Name (unverified)", &self.names.to_string());
        let effect = "they and the agent can message each other. They cannot approve anything";
        builder.note(Tone::Quiet, "If approved", effect);
        Ok(())
    }

    fn describe_approval(&self, request: &Request) -> String {
        approved(request, &format!("user {} is paired.", self.user_id))
    }
}
