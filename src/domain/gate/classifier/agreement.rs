//! Compares the classifier's advice with what the owner then decided.

use serde::Serialize;

use crate::base::model::gate::{AnsweredCall, Verdict};

/// The output of `mudpuppy policy agreement`. Each field is a number of calls.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClassifierAgreement {
    /// The classifier gave a verdict. This is the sum of the other three.
    pub advised: usize,
    pub agreed: usize,
    /// The classifier would have allowed the call, and the owner denied it.
    pub allowed_but_denied: usize,
    /// The classifier would have denied the call, and the owner approved it.
    pub denied_but_approved: usize,
}

impl ClassifierAgreement {
    pub fn of(history: &[AnsweredCall]) -> Self {
        let mut counts = Self::default();
        for call in history {
            match call.advised {
                None | Some(Verdict::Ask) => continue,
                Some(Verdict::Allow) if !call.was_approved => counts.allowed_but_denied += 1,
                Some(Verdict::Deny) if call.was_approved => counts.denied_but_approved += 1,
                Some(Verdict::Allow | Verdict::Deny) => counts.agreed += 1,
            }
            counts.advised += 1;
        }
        counts
    }
}
