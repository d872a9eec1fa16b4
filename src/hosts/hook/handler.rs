//! What the hook does for each event.
//!
//! A call goes through the gate, and a new session gets its introduction. Prompts and the ends of
//! turns are only recorded, as context for the classifier.

use anyhow::Result;

use super::event::HookEvent;
use super::gate::Gate;
use super::payload::{HookPayload, PromptAuthor};
use super::reply::{HookReply, ReplyFormat};
use super::session_start;
use super::watchdog::{DEFAULT_TIME_LIMIT, Watchdog};
use crate::base::config::{Config, ConfigFile};
use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::domain::gate::classifier::capture;
use crate::hosts::Host;
use crate::tools::ToolRegistry;

/// One run of the hook, once its payload has been read.
pub struct EventHandler<'a> {
    pub home: &'a Home,
    pub payload: &'a HookPayload,
    pub format: ReplyFormat,
    /// The `--host` flag.
    pub installed_for: Option<&'static dyn Host>,
    pub watchdog: &'a Watchdog,
}

impl EventHandler<'_> {
    pub fn handle(&self) -> Result<HookReply> {
        let config = self.load_config()?;
        let time_limit = DEFAULT_TIME_LIMIT.min(config.gate.timeout.0);
        self.watchdog.set_time_limit(time_limit);

        match self.format.event {
            HookEvent::BeforeTool | HookEvent::PermissionRequest => self.gate_call(&config),
            HookEvent::SessionStart => {
                let context = self.open_context()?;
                let text = session_start::introduction(&context, self.payload, self.format.host)?;
                Ok(HookReply::Context(text))
            }
            HookEvent::Prompt if config.classifier.enabled => {
                self.record_prompt(&config)?;
                Ok(HookReply::NoObjection)
            }
            HookEvent::TurnEnd if config.classifier.enabled => {
                self.record_closing_question()?;
                Ok(HookReply::NoObjection)
            }
            HookEvent::Prompt | HookEvent::TurnEnd | HookEvent::Other => Ok(HookReply::NoObjection),
        }
    }

    /// Opens the database. Not every event needs it, so each handler does this for itself.
    fn open_context(&self) -> Result<Context> {
        Context::open(self.home, &ToolRegistry)
    }

    fn session(&self) -> Option<String> {
        self.payload.session(self.format.host)
    }

    fn load_config(&self) -> Result<Config> {
        let config = ConfigFile::load(self.home).and_then(|file| file.settings());
        // Without the settings, only the session's earlier prompts show that the classifier is on.
        if config.is_err()
            && self.format.event == HookEvent::Prompt
            && let Some(session) = self.session()
            && let Ok(true) = self.has_recorded_prompt(&session)
        {
            self.watchdog.block_prompt_on_failure();
        }
        config
    }

    fn gate_call(&self, config: &Config) -> Result<HookReply> {
        let context = self.open_context()?;
        let call = self.payload.call(self.format.host)?;
        let gate = Gate {
            context: &context,
            config,
            call: &call,
            tool_description: self.payload.tool_description.as_str(),
            format: self.format,
            route: route(self.installed_for, &self.payload.hook_event_name),
            watchdog: self.watchdog,
            listen_for_stop: StopSignal::on_signals,
        };
        gate.decide()
    }

    /// Records a prompt as the classifier's evidence of what the human wants.
    ///
    /// If that fails, the prompt is blocked. Otherwise an earlier prompt would go on authorising
    /// what this one takes back.
    fn record_prompt(&self, config: &Config) -> Result<()> {
        let Some(session) = self.session() else {
            return Ok(());
        };
        let Some(prompt) = self.payload.prompt() else {
            return Ok(());
        };
        match self.prompt_author() {
            PromptAuthor::Human => self.record_trusted_prompt(config, &session, prompt),
            PromptAuthor::Unverified if config.classifier.trust_unmarked_prompts => {
                self.record_trusted_prompt(config, &session, prompt)
            }
            PromptAuthor::Unverified => self.revoke_earlier_prompts(&session),
            PromptAuthor::Program => Ok(()),
        }
    }

    fn prompt_author(&self) -> PromptAuthor {
        // The heartbeat sets this for the agents that it starts.
        let marker = std::env::var_os("MUDPUPPY_AGENT");
        if marker.is_some_and(|value| !value.is_empty()) {
            return PromptAuthor::Program;
        }
        self.payload.prompt_author(self.format.host)
    }

    fn record_trusted_prompt(&self, config: &Config, session: &str, prompt: &str) -> Result<()> {
        self.watchdog.block_prompt_on_failure();
        let context = self.open_context()?;
        capture::expire(&context, config)?;
        context
            .store
            .write(|tx| capture::save_note(tx, session, SessionNoteKind::Message, prompt))
    }

    /// An unverified prompt authorises nothing. But it may be a human's "stop", so the prompts
    /// before it no longer authorise anything either.
    fn revoke_earlier_prompts(&self, session: &str) -> Result<()> {
        if !self.has_recorded_prompt(session)? {
            return Ok(());
        }
        self.watchdog.block_prompt_on_failure();
        let no_text = Masked::default();
        let failure = Some(ClassifierFailure::NoTrustedRequest);
        self.open_context()?
            .store
            .write(|tx| tx.add_session_note(session, SessionNoteKind::Message, &no_text, failure))
    }

    fn has_recorded_prompt(&self, session: &str) -> Result<bool> {
        let store = self.open_context()?.store;
        let prompts = store.session_notes(session, SessionNoteKind::Message, 1)?;
        Ok(!prompts.is_empty())
    }

    /// Records the question that ends the agent's turn, which gives a reply of "yes" its meaning.
    fn record_closing_question(&self) -> Result<()> {
        if let Some(session) = self.session()
            && let Some(message) = self.payload.final_message()
        {
            self.open_context()?
                .store
                .write(|tx| capture::save_question(tx, &session, message))?;
        }
        Ok(())
    }
}

/// Identifies the installed hook and the event through which a call arrived. The database stores
/// it.
fn route(installed_for: Option<&dyn Host>, event_name: &str) -> String {
    format!("{installed_for:?} {event_name}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::host_named;

    /// With a new spelling, an approval from just before an upgrade could be used once more.
    #[test]
    fn a_route_is_spelled_as_the_first_release_stored_it() {
        let with_flag = route(Some(host_named("claude")), "PreToolUse");
        assert_eq!(with_flag, "Some(Claude) PreToolUse");
        assert_eq!(route(None, "BeforeTool"), "None BeforeTool");
    }
}
