//! What the hook does as a turn starts and ends. A turn runs from a prompt to the agent's answer.

use anyhow::Result;

use super::event::HookEvent;
use super::handler::EventHandler;
use super::payload::PromptAuthor;
use super::{after_call, prompts, task_prompts};
use crate::base::config::Config;
use crate::domain::gate::classifier::capture;
use crate::domain::sessions::{self, timeline};
use crate::store::{Store, Tx};

impl EventHandler<'_> {
    pub(super) fn record_prompt(&self, config: &Config) -> Result<()> {
        let author = self.prompt_author(config);
        // If the prompt cannot be recorded, it is blocked. Otherwise an earlier prompt would go on
        // authorising what this one takes back.
        if author == PromptAuthor::Human {
            self.watchdog.block_prompt_on_failure();
        }
        let context = self.open_context()?;
        let store = &context.store;
        let Some(id) = self.session_id() else {
            return Ok(());
        };
        let follows_a_prompt = author != PromptAuthor::Program && prompts::has_any(store, &id)?;
        if follows_a_prompt {
            self.watchdog.block_prompt_on_failure();
        }

        self.session(&context, config)?;
        if author != PromptAuthor::Program {
            capture::expire(&context, config)?;
        }
        let text = self.payload.prompt().unwrap_or_default();
        store.write(|tx| {
            self.start_turn(tx, config, &id)?;
            match author {
                PromptAuthor::Human => prompts::save_typed(tx, &id, text),
                PromptAuthor::OnRecord => {
                    prompts::save_unconfirmed(tx, &id, text, self.payload.prompt_id.as_str())
                }
                PromptAuthor::Unverified if follows_a_prompt => prompts::revoke_earlier(tx, &id),
                PromptAuthor::Unverified | PromptAuthor::Program => Ok(()),
            }
        })?;
        self.expire_prompts(store, config);
        Ok(())
    }

    /// A new task starts a new turn. A notice from the host goes on with the one under way.
    fn start_turn(&self, tx: &Tx, config: &Config, session: &str) -> Result<()> {
        let host = self.format.host;
        if self.payload.is_from_subagent() {
            return tx.touch_agent_session(session);
        }
        if let Some(task) = task_prompts::task_in(self.payload, host) {
            timeline::record_refusal(tx, session, false)?;
            tx.drop_turn(session)?;
            task_prompts::save(tx, config, session, &task, self.payload, host)?;
        }
        if let Some(notice) = self.payload.prompt().and_then(|it| host.job_notice(it)) {
            after_call::record_job(tx, &self.actor(), session, notice)?;
        }
        tx.mark_working(session)
    }

    /// Whom the classifier is to take for the prompt's author. It ignores a program's prompts.
    fn prompt_author(&self, config: &Config) -> PromptAuthor {
        let is_usable = self.session_id().is_some() && self.payload.prompt().is_some();
        if !config.classifier.enabled || self.payload.is_from_heartbeat() || !is_usable {
            return PromptAuthor::Program;
        }
        match self.payload.prompt_author(self.format.host) {
            PromptAuthor::Unverified | PromptAuthor::OnRecord
                if config.classifier.trust_unmarked_prompts =>
            {
                PromptAuthor::Human
            }
            author => author,
        }
    }

    pub(super) fn end_turn(&self, config: &Config) -> Result<()> {
        let Some(session) = self.session_id() else {
            return Ok(());
        };
        let host = self.format.host;
        let context = self.open_context()?;
        self.known_session(&context)?;
        let store = &context.store;
        store.write(|tx| {
            // The question that ends the turn gives a reply of "yes" its meaning.
            if config.classifier.enabled
                && self.format.event == HookEvent::TurnEnd
                && let Some(message) = self.payload.final_message()
            {
                capture::save_question(tx, &session, message)?;
            }
            if self.payload.is_from_subagent() || host.has_subagent_at_work(self.payload) {
                return tx.touch_agent_session(&session);
            }
            tx.end_turn(&session)
        })?;
        task_prompts::confirm(store, &session, host, self.payload)?;
        store.write(|tx| tx.leave_prompts_unconfirmed(&session))?;
        self.expire_prompts(store, config);
        Ok(())
    }

    pub(super) fn interrupt_turn(&self) -> Result<()> {
        let Some(session) = self.session_id() else {
            return Ok(());
        };
        let is_refusal = self.format.host.is_refusal(self.payload);
        self.open_context()?.store.write(|tx| {
            timeline::record_refusal(tx, &session, is_refusal)?;
            if self.payload.is_from_subagent() {
                return Ok(());
            }
            tx.drop_turn(&session)
        })
    }

    /// The hook does this too, because on some homes nothing else ever runs. A failure must not
    /// block a prompt, and the next event tries again.
    pub(super) fn expire_prompts(&self, store: &Store, config: &Config) {
        if let Err(error) = sessions::prompts::expire(store, config) {
            tracing::warn!("cannot delete old prompts: {error:#}");
        }
    }
}
