//! What goes into `update`, and what comes out.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use crossterm::event::{KeyEvent, MouseEvent};

use super::inbox::Item;
use super::memory_panel::MemoryNews;
use super::modal::Pager;
use super::state::{Flash, Standing};
use crate::base::model::gate::Rule;
use crate::base::model::{AgentReply, FileChange, Memory, Request, SealedMemory, Sha256Hash};
use crate::domain::heartbeat::Agenda;
use crate::domain::memory::{MemoryDecision, Outline};
use crate::domain::review::{Card, RuleRow, TelegramRow};
use crate::owner::Answer;
use crate::store::audit::AuditBatch;

pub enum Event {
    /// Keys that arrived together. A person's come one at a time.
    Keys(Vec<KeyEvent>, Instant),
    Paste(String),
    Mouse(MouseEvent),
    Resize(u16, u16),
    /// The terminal said what colour its background is.
    Background {
        is_light: bool,
    },
    /// The state is now on the screen.
    Drawn(Instant),
    Tick(Instant),
    Snapshot(Box<Snapshot>),
    Audit(AuditBatch),
    Loaded(Box<(Item, Card)>),
    Outline(Outline),
    MemoryRows(HashMap<i64, Option<Memory>>),
    /// Bytes done and in all, or None when fetching the model has ended.
    Download(Option<(u64, u64)>),
    /// How many errors a quick `doctor` has found.
    Checked(usize),
    Read(Pager),
    Flash(Flash),
}

/// The home, as last read.
pub struct Snapshot {
    pub waiting: Vec<Arc<Request>>,
    pub decided: Vec<Arc<Request>>,
    pub changes: Vec<FileChange>,
    pub memory: MemoryNews,
    pub agenda: Agenda,
    pub replies: Vec<AgentReply>,
    pub contacts: Vec<TelegramRow>,
    pub rules: Vec<RuleRow>,
    pub standing: Standing,
    /// A file that cards depend on has changed.
    pub files_changed: bool,
}

/// A request or a memory at the revision that the owner saw.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub id: String,
    pub hash: Sha256Hash,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Load(Box<Item>),
    Decide(Seen, Answer),
    Edit(Seen, Vec<bool>),
    Undo(String),
    LoadOutline(String),
    LoadRows(Vec<i64>),
    Memory(MemoryAct),
    EditMemory(SealedMemory),
    /// For a project other than the console's own, if one is given.
    ShowDigest(Option<String>),
    PullModel,
    Heartbeat(HeartbeatAct),
    EditHeartbeat,
    Telegram(TelegramAct),
    Gate(GateAct),
    EditRules,
    Unlock(String),
    Bell,
    Repaint,
    Suspend,
    Quit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MemoryAct {
    Rule(MemoryDecision, Vec<SealedMemory>),
    ForgetSession(String),
    Undo,
}

/// A task is named by its seal.
#[derive(Clone, Debug, PartialEq)]
pub enum HeartbeatAct {
    Run(Sha256Hash),
    Allow(Sha256Hash, bool),
    Beat,
    Pause(bool),
    Turn(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TelegramAct {
    Turn(bool),
    Approver(i64, bool),
    Revoke(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum GateAct {
    AddRule(Box<Rule>),
    DeclineRule(Box<Rule>),
    RemoveRule(String),
    Halt,
    Resume,
}
