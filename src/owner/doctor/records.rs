//! Checks what mudpuppy has recorded: the database, the audit log, drift and failing jobs.

use anyhow::Result;

use super::{Examination, RESTORE_REMEDY, Severity};
use crate::base::config::Config;
use crate::base::model::RequestType;
use crate::domain::context::Context;
use crate::domain::gate::spared_prompts::{SparedPrompts, TURN_ON_BALANCED};
use crate::domain::home::upkeep;
use crate::hosts;
use crate::store::Store;

impl Examination {
    pub fn check_records(&mut self, context: &Context) -> Result<()> {
        let store = &context.store;
        if let Some(damage) = store.integrity_problem() {
            let message = format!("the database is damaged: {damage}");
            self.fail("database", &message, RESTORE_REMEDY);
        }
        self.check_audit_log(store)?;
        self.check_drift(context)?;
        for failure in store.failing_jobs()? {
            let remedy = "fix the cause; the job restarts by itself";
            self.fail("background", &failure, remedy);
        }
        Ok(())
    }

    /// Tells a strict home what the other profile would have spared it.
    pub fn report_spared_prompts(&mut self, context: &Context, config: &Config) {
        match SparedPrompts::estimate(context, config, hosts::action_from_summary) {
            Ok(None) => {}
            Ok(Some(estimate)) => {
                let remedy = format!(
                    "routine work then runs unasked, code that the agent wrote included. \
                     To turn it on, run: {TURN_ON_BALANCED}"
                );
                self.report("profile", Severity::Info, &estimate.to_string(), &remedy);
            }
            Err(error) => {
                let message = format!("cannot tell what balanced would have spared: {error:#}");
                self.warn(
                    "profile",
                    &message,
                    "fix the cause, then run `mudpuppy doctor` again",
                );
            }
        }
    }

    fn check_audit_log(&mut self, store: &Store) -> Result<()> {
        let report = store.verify_audit()?;
        if let Some(problem) = store.flush_problem() {
            let remedy = "fix the cause; the lines are kept in the database until then";
            self.fail("files", &problem, remedy);
        }
        if let Some(problem) = report.problem {
            let message = match report.line {
                Some(line) => format!("the audit chain is broken at line {line}: {problem}"),
                None => format!("the audit chain is broken: {problem}"),
            };
            let remedy = "find out who changed it, then start a new log: mudpuppy audit rotate";
            self.fail("audit", &message, remedy);
        }
        Ok(())
    }

    fn check_drift(&mut self, context: &Context) -> Result<()> {
        // Catching up is what turns an edit made outside mudpuppy into a request.
        for problem in upkeep::catch_up(context) {
            let remedy = "fix the cause, then run `mudpuppy doctor` again";
            self.fail("workspace", &problem, remedy);
        }
        for request in context.store.pending_of_type(RequestType::FileDrift)? {
            let id = request.short_id();
            let remedy = format!("review it, then keep or revert it: mudpuppy approvals show {id}");
            self.fail("drift", &request.summary, &remedy);
        }
        Ok(())
    }
}
