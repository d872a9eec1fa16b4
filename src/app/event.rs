//! What goes into `update`, and what comes out of it.

use std::time::Instant;

use crossterm::event::{KeyEvent, MouseEvent};
use ratatui::layout::Size;

use super::command::ConsoleCommand;
use super::modal::Pager;
use super::panels::audit::{AuditNews, SearchRequest};
use super::panels::{PanelData, PanelItem, PanelQuery};
use super::state::{Flash, HomeOverview};
use crate::domain::review::Card;
use crate::owner::doctor::DoctorFinding;

/// Something that happened, which `update` applies to the state.
pub enum ConsoleEvent {
    /// Keys that arrived together, and when. Keys that are typed by hand arrive one at a time.
    Keys(Vec<KeyEvent>, Instant),
    Paste(String),
    Mouse(MouseEvent),
    Resize(Size),
    /// The terminal reported the colour of its background.
    Background {
        is_light: bool,
    },
    /// The state was put on the screen at this time.
    Drawn(Instant),
    /// The time that `next_tick` asked for has come.
    Tick(Instant),
    /// The home was read again.
    Refreshed(Box<HomeSnapshot>),
    AuditEntries(AuditNews),
    CardLoaded(PanelItem, Box<Card>),
    /// The answer to a panel's query.
    PanelData(PanelData),
    /// The reader has dealt with one `ReadRequest`.
    ReadFinished,
    /// The errors and warnings that a quick `doctor` found.
    DoctorFindings(Vec<DoctorFinding>),
    ShowPager(Pager),
    ShowFlash(Flash),
    /// The editor has closed, and its text waits to be saved. The string describes that job.
    SaveQueued(String),
    /// The database is free, and the oldest pending command is running.
    CommandStarted,
    /// The oldest pending command has ended, and the home has been read since. A command that
    /// opens the editor has no message yet.
    CommandFinished(Option<Flash>),
}

/// The home as it was last read.
pub struct HomeSnapshot {
    pub status: HomeOverview,
    /// One item for each panel.
    pub panels: Vec<PanelData>,
    /// Whether a file that cards depend on may have changed since the last snapshot.
    pub files_changed: bool,
}

/// Work that `update` leaves to the runtime.
#[derive(Clone, Debug, PartialEq)]
pub enum SideEffect {
    /// Reads from the home, on the reader thread. A read never waits for a command.
    Read(ReadRequest),
    /// Changes the home, on the writer thread. Commands run one at a time, in order.
    Run(ConsoleCommand),
    /// Puts a text on the clipboard, through the terminal.
    Copy(String),
    Bell,
    Repaint,
    Suspend,
    Quit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReadRequest {
    Card(PanelItem),
    Panel(PanelQuery),
    AuditSearch(Box<SearchRequest>),
}
