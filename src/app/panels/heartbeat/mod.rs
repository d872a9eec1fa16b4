//! The Heartbeat panel: the plan's problems and tasks, the agent's replies, and then the
//! sections that are not tasks.

mod commands;
mod keys;
mod loader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;

use self::loader::HeartbeatData;
use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::base::model::{AgentReply, RunResult, Timestamp};
use crate::domain::context::Context;
use crate::domain::heartbeat::Agenda;
use crate::domain::review::{Card, HeartbeatRow};

/// This is long enough for last night's replies to count as new when the console opens.
const REPLY_IS_NEW_FOR: Duration = Duration::from_hours(16);

#[derive(Default)]
pub struct HeartbeatPanel {
    pub agenda: Agenda,
    pub list: FilteredList<HeartbeatRow>,
    /// Newest first.
    replies: Vec<AgentReply>,
    /// The id of the newest reply when the panel was last open.
    last_seen_reply: Option<i64>,
}

impl HeartbeatPanel {
    pub fn new_reply_count(&self) -> usize {
        let is_new = |reply: &&AgentReply| {
            let is_unseen = self.last_seen_reply.is_none_or(|seen| reply.id > seen);
            is_unseen && self.agenda.now.since(reply.at) < REPLY_IS_NEW_FOR
        };
        self.replies.iter().filter(is_new).count()
    }

    /// Counts the plan's problems and the tasks whose last run did not succeed.
    pub fn trouble_count(&self) -> usize {
        let plan = &self.agenda.plan;
        let failed_tasks = plan
            .tasks
            .iter()
            .filter_map(|task| self.agenda.records.get(&task.id)?.result)
            .filter(|result| matches!(result, RunResult::Failed | RunResult::Unknown));
        plan.problems.len() + failed_tasks.count()
    }

    fn newest_reply(&self) -> Option<i64> {
        self.replies.first().map(|reply| reply.id)
    }

    fn rows(&self) -> Vec<HeartbeatRow> {
        let plan = &self.agenda.plan;
        let mut rows = Vec::new();
        rows.extend(plan.problems.iter().cloned().map(HeartbeatRow::Problem));
        for task in &plan.tasks {
            rows.push(HeartbeatRow::Task(task.clone().into()));
        }
        rows.extend(self.replies.iter().cloned().map(HeartbeatRow::Reply));
        rows.extend(
            plan.skipped_with_content()
                .cloned()
                .map(HeartbeatRow::Skipped),
        );
        rows
    }
}

impl PanelDefinition for HeartbeatPanel {
    type Item = HeartbeatRow;
    type Action = keys::HeartbeatKeyAction;
    type Command = commands::HeartbeatPanelCommand;
    type Loader = loader::HeartbeatLoader;

    const HELP: &'static str = "the heartbeat";

    fn bindings() -> Vec<Binding> {
        keys::bindings()
    }

    fn selection(&self) -> Option<HeartbeatRow> {
        self.list.selection().cloned()
    }

    fn apply(&mut self, data: HeartbeatData) -> DataChange {
        let previous_reply = self.newest_reply();
        self.agenda = data.agenda;
        self.replies = data.replies;
        self.list.replace(self.rows());
        DataChange {
            has_arrivals: self.newest_reply() > previous_reply,
            card_is_stale: true,
        }
    }

    fn after_update(&mut self, _: usize) -> Option<Infallible> {
        self.last_seen_reply = self.newest_reply();
        None
    }
}

impl Panel for HeartbeatPanel {
    fn list(&self) -> &dyn PanelList {
        &self.list
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        &mut self.list
    }

    fn key_scopes(&self, _: Option<&CardView>) -> Vec<KeyScope> {
        vec![keys::HEARTBEAT]
    }

    fn set_clock(&mut self, now: Timestamp) {
        self.agenda.now = now;
    }
}

impl ListItem for HeartbeatRow {
    fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Task(task) => task.id.0.as_str().into(),
            Self::Problem(problem) => format!("!{}", problem.line).into(),
            Self::Reply(reply) => format!("#{}", reply.id).into(),
            Self::Skipped(section) => format!("line {}", section.line).into(),
        }
    }

    fn search_text(&self) -> String {
        match self {
            Self::Task(task) => format!("{} {} {}", task.kind(), task.timing(), task.text),
            Self::Problem(problem) => format!("problem {}", problem.text),
            Self::Reply(reply) => format!("reply {} {}", reply.task, reply.text),
            Self::Skipped(section) => format!("{} {}", section.kind(), section.describe()),
        }
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        Card::of_heartbeat_row(context, self)
    }
}
