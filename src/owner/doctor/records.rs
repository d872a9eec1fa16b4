//! Checks what mudpuppy has recorded: the database, the audit log, drift and failing jobs.

use anyhow::Result;

use super::{Examination, RESTORE_REMEDY};
use crate::base::model::RequestType;
use crate::domain::context::Context;
use crate::domain::home::upkeep;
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
