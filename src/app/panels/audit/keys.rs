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
use crate::domain::review::audit::{QueryTerm, term_value, with_term};

pub const AUDIT: KeyScope = KeyScope::new("Audit pane");

/// The values that one key steps through. After the last, the term is taken out of the filter.
const PERIODS: &[&str] = &["1h", "today", "yesterday", "7d"];
const EFFECTS: &[&str] = &["risky", "destructive", "outward", "sensitive", "unknown"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AuditAction {
    Expand,
    Follow,
    /// Adds this term to the filter, gives it its next value, or takes it out.
    Narrow(QueryTerm),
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
        .help("show the whole call or entry, and its lines in the log"),
        Binding::new(AUDIT, "auditFollow", Follow, &[key!(f)])
            .hint("follow")
            .help("follow new entries again"),
        Binding::new(
            AUDIT,
            "auditProject",
            Narrow(QueryTerm::Project),
            &[key!(p)],
        )
        .hint("project")
        .help("only this row's project, or all again (filter: project:NAME)"),
        Binding::new(AUDIT, "auditSince", Narrow(QueryTerm::Since), &[key!(t)])
            .hint("time")
            .help("since 1h, today, yesterday, 7d or ever (since:T until:T)"),
        Binding::new(AUDIT, "auditFailed", Narrow(QueryTerm::Failed), &[key!(x)])
            .hint("failed")
            .help("only failures, or all again (failed)"),
        Binding::new(
            AUDIT,
            "auditSession",
            Narrow(QueryTerm::Session),
            &[key!(s)],
        )
        .hint("session")
        .help("only this row's session, or all again (session:ID)"),
        Binding::new(AUDIT, "auditEffect", Narrow(QueryTerm::Effect), &[key!(e)])
            .hint("effect")
            .help("only risky calls, then each grave effect (effect:NAME)"),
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
            Self::Narrow(term) => next_value(audit, *term).map(drop),
        }
    }

    fn perform(&self, state: &mut ConsoleState, _: KeyPress) -> KeyOutcome {
        match self {
            Self::Expand => state.pager = expand_selected(state),
            Self::Follow => state.audit.follow(),
            Self::Narrow(term) => {
                let value = next_value(&state.audit, *term)?;
                let filter = with_term(state.audit.filter_query(), *term, value);
                state.audit.set_filter_query(&filter);
            }
        }
        Ok(None)
    }
}

/// The value that a term's key gives it next. `None` takes the term out.
fn next_value(audit: &AuditPane, term: QueryTerm) -> Result<Option<&str>, KeyRefusal> {
    let current = term_value(audit.filter_query(), term);
    let value = match term {
        QueryTerm::Since | QueryTerm::Until => return Ok(step_through(PERIODS, current)),
        QueryTerm::Effect => return Ok(step_through(EFFECTS, current)),
        _ if current.is_some() => return Ok(None),
        QueryTerm::Failed => "",
        QueryTerm::Project => (audit.selected_row())
            .and_then(|row| row.project_to_search(audit.sessions()))
            .ok_or("Select a row that has a project first.")?,
        QueryTerm::Session => (audit.selected_row())
            .and_then(|row| row.session())
            .ok_or("Select a row of an agent session first.")?,
    };
    Ok(Some(value))
}

fn step_through(values: &[&'static str], current: Option<&str>) -> Option<&'static str> {
    let index = values.iter().position(|value| Some(*value) == current);
    values.get(index.map_or(0, |index| index + 1)).copied()
}

fn expand_selected(state: &ConsoleState) -> Option<Pager> {
    let row = state.audit.selected_row()?;
    let sessions = state.audit.sessions();
    let words = row.words(sessions, state.now);
    let time = row.first().timestamp.date_and_time();
    let parts = [time, words.project, words.who];
    let parts: Vec<String> = parts.into_iter().filter(|it| !it.is_empty()).collect();
    let title = parts.join(" · ");
    Some(Pager::new(
        &escape::line(&title),
        row.details(sessions, state.now),
    ))
}
