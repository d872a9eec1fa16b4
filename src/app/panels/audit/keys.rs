//! The keys of the audit pane, and what they do.

use crokey::key;

use super::AuditPane;
use crate::app::keymap::{
    ActionHandler, Binding, KeyAction, KeyOutcome, KeyRefusal, KeyScope, require,
};
use crate::app::modal::Pager;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::text::escape;

pub const AUDIT: KeyScope = KeyScope::new("Audit pane");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AuditAction {
    Expand,
    Follow,
}

impl From<AuditAction> for KeyAction {
    fn from(action: AuditAction) -> Self {
        Self::Audit(action)
    }
}

pub fn bindings() -> Vec<Binding> {
    use AuditAction::*;
    vec![
        Binding::new(
            AUDIT,
            "auditExpand",
            Expand,
            &[key!(enter), key!(l), key!(right)],
        )
        .hint("expand")
        .help("show the whole entry"),
        Binding::new(AUDIT, "auditFollow", Follow, &[key!(f)])
            .hint("follow")
            .help("follow new entries again"),
    ]
}

impl ActionHandler for AuditAction {
    fn needs_owner(&self) -> bool {
        false
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let audit = &state.audit;
        match self {
            Self::Expand => require(audit.matching_count > 0, "There is no entry to expand."),
            Self::Follow => require(audit.paused_at.is_some(), "The pane is following already."),
        }
    }

    fn perform(&self, state: &mut ConsoleState, _: KeyPress) -> KeyOutcome {
        match self {
            Self::Expand => state.pager = expand_selected(&state.audit),
            Self::Follow => state.audit.follow(),
        }
        Ok(None)
    }
}

fn expand_selected(audit: &AuditPane) -> Option<Pager> {
    let entry = &audit.matching().nth(audit.selected()?)?.entry;
    let json = serde_json::to_string_pretty(entry).unwrap_or_else(|error| error.to_string());
    let tool = escape::line(&entry.tool);
    let title = format!("{tool} · {}", entry.timestamp.date_and_time());
    let lines = escape::block(&json).lines().map(str::to_owned).collect();
    Some(Pager::new(&title, lines))
}
