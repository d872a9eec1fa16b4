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
    /// These two are what the terminal was last told. None if it has to be told again.
    title: Option<String>,
    reports_mouse: Option<bool>,
}

impl Screen {
    pub fn new(painter: Box<dyn Draw>) -> io::Result<Self> {
        let output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
        Ok(Self {
            terminal: ManuallyDrop::new(Terminal::new(CrosstermBackend::new(output))?),
            painter,
            title: None,
            reports_mouse: None,
        })
    }

    pub fn draw(&mut self, state: &ConsoleState) -> io::Result<()> {
        self.terminal
            .draw(|frame| self.painter.draw(frame, state))?;
        let reports_mouse = state.home.config.console.mouse;
        if self.reports_mouse.replace(reports_mouse) != Some(reports_mouse) {
            terminal::set_mouse_reporting(reports_mouse)?;
        }
        Ok(())
    }

    pub fn set_title(&mut self, title: String) -> io::Result<()> {
        if self.title.as_ref() != Some(&title) {
            terminal::set_title(&title)?;
            self.title = Some(title);
        }
        Ok(())
    }

    /// Forgets what is on the terminal, so that the next frame is drawn in full. Returns its size.
    pub fn reset(&mut self) -> io::Result<Size> {
        let (width, height) = crossterm::terminal::size()?;
        self.title = None;
        self.reports_mouse = None;
        self.terminal.resize(Rect::new(0, 0, width, height))?;
        Ok(Size::new(width, height))
    }
}
