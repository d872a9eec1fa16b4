//! Puts frames on the terminal, and keeps its title and mouse reporting in step with the state.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;

use ratatui::backend::CrosstermBackend;
use ratatui::layout::{Rect, Size};
use ratatui::{Frame, Terminal};

use super::terminal;
use crate::app::state::ConsoleState;

/// This holds a whole frame, so that the terminal gets it in one write.
const OUTPUT_BUFFER_BYTES: usize = 64 * 1024;

/// Draws the state. `ui` implements this. It is a higher layer, so it is passed in.
pub trait Draw {
    fn draw(&mut self, frame: &mut Frame, state: &ConsoleState);
}

pub struct Screen {
    /// When the terminal has gone, ratatui's `drop` prints a complaint, and printing then panics.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    painter: Box<dyn Draw>,
    /// What the terminal was last told. None if it has to be told again.
    settings: Option<WindowSettings>,
}

#[derive(Clone, Copy, PartialEq)]
struct WindowSettings {
    waiting_count: usize,
    reports_mouse: bool,
}

impl Screen {
    pub fn new(painter: Box<dyn Draw>) -> io::Result<Self> {
        let output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
        Ok(Self {
            terminal: ManuallyDrop::new(Terminal::new(CrosstermBackend::new(output))?),
            painter,
            settings: None,
        })
    }

    pub fn draw(&mut self, state: &ConsoleState) -> io::Result<()> {
        self.terminal
            .draw(|frame| self.painter.draw(frame, state))?;
        let settings = WindowSettings {
            waiting_count: state.waiting_count(),
            reports_mouse: state.home.config.console.mouse,
        };
        if self.settings != Some(settings) {
            self.settings = Some(settings);
            terminal::set_title(&match settings.waiting_count {
                0 => "mudpuppy".to_owned(),
                count => format!("mudpuppy ({count})"),
            })?;
            terminal::set_mouse_reporting(settings.reports_mouse)?;
        }
        Ok(())
    }

    /// Forgets what is on the terminal, so that the next frame is drawn in full. Returns its size.
    pub fn reset(&mut self) -> io::Result<Size> {
        let (width, height) = crossterm::terminal::size()?;
        self.settings = None;
        self.terminal.resize(Rect::new(0, 0, width, height))?;
        Ok(Size::new(width, height))
    }
}
