//! The heartbeat's list, and what its keys do.

use super::event::{Effect, HeartbeatAct};
use super::guard::Press;
use super::keymap::HeartbeatKey;
use super::rows::Rows;
use super::state::State;
use crate::base::model::{AgentReply, RunResult, Timestamp};
use crate::domain::heartbeat::Agenda;
use crate::domain::review::HeartbeatRow;

/// When the console opens, replies of about the last night count as new.
const NEW_FOR: std::time::Duration = std::time::Duration::from_hours(16);

#[derive(Default)]
pub struct HeartbeatPanel {
    pub agenda: Agenda,
    pub rows: Rows,
    replies: Vec<AgentReply>,
    /// The newest reply when the panel was last open.
    seen_reply: Option<i64>,
}

impl HeartbeatPanel {
    /// Says whether a reply has arrived.
    pub fn replace(&mut self, agenda: Agenda, replies: Vec<AgentReply>) -> bool {
        let problems = agenda
            .plan
            .problems
            .iter()
            .cloned()
            .map(HeartbeatRow::Problem);
        let tasks = agenda
            .plan
            .tasks
            .iter()
            .map(|task| HeartbeatRow::Task(task.clone().into()));
        let all = problems
            .chain(tasks)
            .chain(replies.iter().cloned().map(HeartbeatRow::Reply));
        self.rows
            .replace(all.map(super::inbox::Item::Agendum).collect());
        let has_arrival =
            replies.first().map(|reply| reply.id) > self.replies.first().map(|reply| reply.id);
        (self.agenda, self.replies) = (agenda, replies);
        has_arrival
    }

    pub fn note_seen(&mut self) {
        self.seen_reply = self.replies.first().map(|reply| reply.id);
    }

    /// For the tab: what most needs a look.
    pub fn badge(&self, now: Timestamp) -> Option<String> {
        let is_new =
            |reply: &&AgentReply| Some(reply.id) > self.seen_reply && now.since(reply.at) < NEW_FOR;
        let results = self
            .agenda
            .plan
            .tasks
            .iter()
            .filter_map(|task| self.agenda.records.get(&task.id)?.result);
        let failing = results
            .filter(|result| matches!(result, RunResult::Failed | RunResult::Unknown))
            .count();
        match (
            self.replies.iter().filter(is_new).count(),
            failing + self.agenda.plan.problems.len(),
        ) {
            (0, 0) => None,
            (0, wrong) => Some(format!("{wrong}!")),
            (new, _) => Some(format!("{new} new")),
        }
    }
}

/// Why the key does nothing just now.
pub fn obstacle(state: &State, key: HeartbeatKey) -> Option<&'static str> {
    let (agenda, shown) = (
        &state.heartbeat.agenda,
        state
            .shown_detail()
            .and_then(|detail| detail.card.task.as_ref()),
    );
    let (is_on, is_paused) = (
        agenda.config.heartbeat.enabled,
        agenda.state.paused_by.is_some(),
    );
    match key {
        HeartbeatKey::Run | HeartbeatKey::Allow(_) if shown.is_none() => {
            Some("No task is on the screen.")
        }
        HeartbeatKey::Allow(true) if !agenda.config.heartbeat.require_approval => {
            Some("No task asks: heartbeat.requireApproval is off.")
        }
        HeartbeatKey::Allow(wanted) if wanted == shown?.is_allowed => Some("That is so already."),
        HeartbeatKey::Pause(true) if !is_on => Some("The heartbeat is off; o turns it on."),
        HeartbeatKey::Pause(wanted) if wanted == is_paused => Some("That is so already."),
        HeartbeatKey::Turn(wanted) if wanted == is_on => Some("That is so already."),
        _ => None,
    }
}

pub fn act(state: &mut State, key: HeartbeatKey, press: Press) -> Result<Option<Effect>, String> {
    let drawn = || state.drawn_detail(press).map(|(_, seen)| seen.hash);
    let act = match key {
        HeartbeatKey::Edit => return Ok(Some(Effect::EditHeartbeat)),
        HeartbeatKey::Run => HeartbeatAct::Run(drawn()?),
        HeartbeatKey::Allow(is_allowed) => HeartbeatAct::Allow(drawn()?, is_allowed),
        HeartbeatKey::Beat => HeartbeatAct::Beat,
        HeartbeatKey::Pause(is_paused) => HeartbeatAct::Pause(is_paused),
        HeartbeatKey::Turn(is_on) => HeartbeatAct::Turn(is_on),
    };
    if !matches!(key, HeartbeatKey::Run | HeartbeatKey::Allow(_)) {
        state.guard.disarm();
    }
    Ok(state.guard.admit(Effect::Heartbeat(act), press)?)
}
