//! The three lists of the inbox, and what is selected in them.

use std::borrow::Cow;
use std::sync::Arc;

use super::rows::Rows;
use crate::base::model::{ChangeKind, FileChange, Request, RequestStatus};
use crate::domain::review::{HeartbeatRow, RuleRow, TelegramRow};

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum List {
    #[default]
    Waiting,
    Decided,
    /// The history of the guarded files.
    Changes,
}

/// Whatever can be selected, and so have a card.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Request(Arc<Request>),
    Change(Box<FileChange>),
    Memory(i64),
    Agendum(HeartbeatRow),
    Contact(TelegramRow),
    Rule(Box<RuleRow>),
}

impl Item {
    pub fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Request(request) => request.id.as_str().into(),
            Self::Change(change) => change.id.as_str().into(),
            Self::Memory(id) => format!("#{id}").into(),
            Self::Contact(contact) => contact.id().into(),
            Self::Rule(row) => {
                if let RuleRow::Rule { id, .. } = &**row {
                    id.as_str().into()
                } else {
                    row.rule().id().into()
                }
            }
            Self::Agendum(HeartbeatRow::Task(task)) => task.id.0.as_str().into(),
            Self::Agendum(HeartbeatRow::Problem(problem)) => format!("!{}", problem.line).into(),
            Self::Agendum(HeartbeatRow::Reply(reply)) => format!("#{}", reply.id).into(),
        }
    }

    pub(super) fn searchable(&self) -> String {
        match self {
            Self::Request(request) => {
                let (kind, file) = (
                    request.kind(),
                    request.payload.file().map_or("", |file| file.filename()),
                );
                format!(
                    "{} {kind} {} {file} {} {} {}",
                    request.id,
                    kind.label(),
                    request.state(),
                    request.requester.name,
                    request.summary
                )
            }
            Self::Change(change) => {
                format!(
                    "{} {} {} {}",
                    change.id,
                    change.file.filename(),
                    change.author,
                    change.reason
                )
            }
            Self::Memory(_) => self.id().into_owned(),
            Self::Rule(row) => format!("{} {}", self.id(), row.rule()),
            Self::Contact(contact) => {
                let (word, _, text) = contact.row();
                format!("{word} {text}")
            }
            Self::Agendum(HeartbeatRow::Task(task)) => {
                format!("{} {} {}", task.kind(), task.when(), task.text)
            }
            Self::Agendum(HeartbeatRow::Problem(problem)) => format!("problem {}", problem.text),
            Self::Agendum(HeartbeatRow::Reply(reply)) => {
                format!("reply {} {}", reply.task, reply.text)
            }
        }
    }
}

#[derive(Default)]
pub struct Inbox {
    pub list: List,
    pub waiting: Vec<Arc<Request>>,
    pub decided: Vec<Arc<Request>>,
    changes: Vec<FileChange>,
    /// The current list.
    pub rows: Rows,
}

impl Inbox {
    /// Returns whether anything new is waiting.
    pub fn replace(
        &mut self,
        waiting: Vec<Arc<Request>>,
        decided: Vec<Arc<Request>>,
        changes: Vec<FileChange>,
    ) -> bool {
        let known: rustc_hash::FxHashSet<&str> = self
            .waiting
            .iter()
            .map(|request| request.id.as_str())
            .collect();
        let has_arrivals = waiting
            .iter()
            .any(|request| !known.contains(request.id.as_str()));
        (self.waiting, self.decided, self.changes) = (waiting, decided, changes);
        self.fill();
        has_arrivals
    }

    pub fn show(&mut self, list: List) {
        self.list = list;
        self.rows.replace(Vec::new());
        self.fill();
    }

    /// What the undo key would take back.
    pub fn undoable(&self) -> Option<&FileChange> {
        let mut in_force = self.changes.iter().filter(|change| change.can_be_undone());
        match self.list {
            // After an answer that changed no file, the key would seem to take that answer back.
            List::Waiting => in_force
                .find(|change| !matches!(change.kind, ChangeKind::Undo | ChangeKind::Tick))
                .filter(|change| {
                    let last_answer = self
                        .decided
                        .iter()
                        .find(|request| request.status != RequestStatus::Expired);
                    last_answer.is_none_or(|answer| {
                        answer.payload.file().is_some()
                            || answer.decided_at <= Some(change.changed_at)
                    })
                }),
            List::Decided | List::Changes => in_force.find(|change| {
                self.rows
                    .selection()
                    .is_some_and(|item| item.id() == change.id)
            }),
        }
    }

    fn fill(&mut self) {
        self.rows.replace(match self.list {
            List::Waiting => self.waiting.iter().cloned().map(Item::Request).collect(),
            List::Decided => self.decided.iter().cloned().map(Item::Request).collect(),
            List::Changes => self
                .changes
                .iter()
                .map(|change| Item::Change(change.clone().into()))
                .collect(),
        });
    }
}
