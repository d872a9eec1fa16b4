//! What a host says about a call once it is over. Nothing of the call's output is kept.

use std::time::Duration;

use serde_json::Value;

use crate::base::model::timeline::{CallOutcome, CallResult};

#[derive(Clone, Debug, PartialEq)]
pub enum CallReport {
    Ended {
        result: CallResult,
        /// The files that the host saw it change, beyond those that the call names.
        changed_files: Vec<String>,
    },
    /// The user has stopped it, and the turn with it.
    Interrupted,
    /// It has only started a job, which goes on.
    InBackground,
    /// The host or its user did not let it run.
    Refused,
}

impl CallReport {
    pub fn ended(outcome: CallOutcome) -> Self {
        Self::Ended {
            result: CallResult {
                outcome,
                ..CallResult::UNREPORTED
            },
            changed_files: Vec::new(),
        }
    }

    /// The report of a command that has ended with this exit code.
    pub fn exited(code: i64) -> Self {
        let outcome = match code {
            0 => CallOutcome::Ok,
            _ => CallOutcome::Failed,
        };
        Self::Ended {
            result: CallResult {
                outcome,
                exit_code: code.try_into().ok(),
                duration: None,
            },
            changed_files: Vec::new(),
        }
    }

    /// Adds how long the call took, if the host's field holds a number of milliseconds.
    pub fn taking(mut self, millis: Option<&Value>) -> Self {
        if let Self::Ended { result, .. } = &mut self {
            // No call takes longer than fits in here, which is 49 days.
            let millis = millis.and_then(Value::as_f64).filter(|it| *it >= 0.0);
            result.duration = millis.map(|it| Duration::from_millis(u64::from(it as u32)));
        }
        self
    }

    pub fn changing(mut self, files: Vec<String>) -> Self {
        if let Self::Ended { changed_files, .. } = &mut self {
            *changed_files = files;
        }
        self
    }
}

/// A host's notice that the job which a call started in the background has ended.
pub struct JobNotice {
    pub call_id: String,
    pub report: CallReport,
}
