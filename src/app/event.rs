//! What goes into `update`, and what comes out.

use std::time::Instant;

use crossterm::event::{KeyEvent, MouseEvent};

use super::inbox::Item;
use super::state::{Flash, Standing};
use crate::model::{Change, Digest, Request};
use crate::owner::Answer;
use crate::review::Card;
use crate::store::audit::Lines;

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
    Audit(Lines),
    Loaded(Box<(Item, Card)>),
    Flash(Flash),
}

/// The home, as last read.
pub struct Snapshot {
    pub waiting: Vec<Request>,
    pub decided: Vec<Request>,
    pub changes: Vec<Change>,
    pub standing: Standing,
    /// A file that cards depend on has changed.
    pub files_changed: bool,
}

/// A request at the revision that the owner saw.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub id: String,
    pub hash: Digest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Load(Box<Item>),
    Decide(Seen, Answer),
    Edit(Seen, Vec<bool>),
    Undo(String),
    Bell,
    Repaint,
    Suspend,
    Quit,
}
