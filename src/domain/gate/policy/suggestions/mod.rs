//! Suggests allow rules to the owner. Nothing here adds a rule.
//!
//! [`widths`] has the rules that fit one segment, and [`menu`] combines them for a whole call.
//! [`history`] tries rules on the owner's past answers, from which [`offers`] are made unasked.

mod history;
mod menu;
mod offers;
#[cfg(test)]
mod tests;
mod widths;

pub use self::history::{AnswerHistory, Replay};
pub use self::menu::{CallRules, RuleChoice, RuleMenu, RuleScope};
pub use self::offers::{RuleOffer, offers, shape_of};
pub use self::widths::RuleWidth;
