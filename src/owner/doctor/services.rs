//! Checks that the features which are turned on can work: the heartbeat, the bot, the classifier
//! and search by meaning.

use anyhow::Result;

use super::{CheckDepth, Examination};
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::heartbeat::Agenda;
use crate::domain::memory::Searcher;
use crate::domain::pulse;
use crate::domain::review;
use crate::domain::telegram::BotHealth;

impl Examination {
    pub fn check_heartbeat(&mut self, context: &Context, config: &Config) -> Result<()> {
        let agenda = Agenda::load_with_config(context, config)?;
        for problem in &agenda.plan.problems {
            self.fail(
                "heartbeat",
                &format!("HEARTBEAT.md line {}: {}", problem.line, problem.text),
                "edit that line, then check the file with: mudpuppy heartbeat explain",
            );
        }
        if let Some(stall) = pulse::stall(&context.home) {
            self.fail("background", &stall, pulse::REMEDY);
        }
        if self.depth == CheckDepth::Quick {
            return Ok(());
        }
        for task in &agenda.plan.tasks {
            if agenda.record_of(task).failures > 0 {
                let result = review::describe_last_run(&agenda, task).unwrap_or_default();
                self.warn(
                    "heartbeat",
                    &format!("{}: {result}", task.title),
                    "to see when it is tried again, run: mudpuppy heartbeat status",
                );
            }
        }
        Ok(())
    }

    pub fn check_services(&mut self, context: &Context, config: &Config) -> Result<()> {
        for limit in review::describe_active_limits(context, config)? {
            let remedy = "end the halt with `mudpuppy resume`, or raise the budget";
            self.warn("limits", &limit, remedy);
        }
        self.check_background_task(&context.home, config);
        self.check_bot(context, config)?;
        self.check_classifier(config);
        self.check_embedding_model(&context.home, config);
        Ok(())
    }

    fn check_background_task(&mut self, home: &Home, config: &Config) {
        let is_needed = config.heartbeat.enabled || config.telegram.enabled;
        if is_needed && !home.runs_background_task() {
            self.fail(
                "background",
                "the heartbeat or the bot is on, but nothing runs the background task",
                "keep `mudpuppy tui` open, or run: mudpuppy setup daemon",
            );
        }
    }

    fn check_bot(&mut self, context: &Context, config: &Config) -> Result<()> {
        let health = BotHealth::of(context, config, &context.store.bot_state()?)?;
        // `check_background_task` has already reported a bot that nothing runs.
        let has_own_problem = !matches!(
            health,
            BotHealth::Off | BotHealth::Ok | BotHealth::Starting | BotHealth::NotRunning
        );
        if has_own_problem {
            let message = format!("bot: {}", health.label());
            self.fail("telegram", &message, &health.explanation());
        }
        Ok(())
    }

    fn check_classifier(&mut self, config: &Config) {
        if config.classifier.enabled && config.classifier.model.is_none() {
            self.fail(
                "classifier",
                "the classifier is on, but no model is set",
                "run: mudpuppy config set classifier.model NAME",
            );
        }
    }

    fn check_embedding_model(&mut self, home: &Home, config: &Config) {
        let remedy = "run: mudpuppy memory model pull";
        if Searcher::lacks_model(home, config) {
            let message =
                "the embedding model is not installed, so memory is searched by keyword only";
            self.warn("model", message, remedy);
        } else {
            self.fail_on_error("model", Searcher::check_model(home, config), remedy);
        }
    }
}
