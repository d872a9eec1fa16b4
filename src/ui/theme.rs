//! Colours. Text uses the terminal's own palette, so it suits any scheme; only the tints behind a diff
//! need to know whether the background is light.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::app::detail::Side;
use crate::app::state::State;
use crate::base::config::ThemeChoice;
use crate::domain::review::Tone;

pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const QUIET: Style = Style::new().add_modifier(Modifier::DIM);
pub const BORDER: Style = QUIET;
pub const TITLE: Style = Style::new().fg(Color::Reset).remove_modifier(Modifier::DIM);

pub fn of_tone(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Quiet => QUIET,
        Tone::Good => Style::new().green(),
        Tone::Warning => Style::new().yellow(),
        Tone::Bad => Style::new().red(),
    }
}

pub fn selected(is_focused: bool) -> Style {
    if is_focused {
        Style::new().reversed()
    } else {
        Style::new().bold()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    None,
    Sixteen,
    Indexed,
    True,
}

#[derive(Clone, Copy)]
pub struct Capabilities {
    depth: Depth,
    /// From `COLORFGBG`, for terminals that do not answer when asked.
    hinted_light: Option<bool>,
}

impl Capabilities {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let depth = if !variable("NO_COLOR").is_empty() {
            Depth::None
        } else if ["truecolor", "24bit"].contains(&variable("COLORTERM").as_str()) {
            Depth::True
        } else if variable("TERM").contains("256") {
            Depth::Indexed
        } else {
            Depth::Sixteen
        };
        let background = variable("COLORFGBG")
            .rsplit(';')
            .next()
            .and_then(|index| index.parse::<u8>().ok());
        Self {
            depth,
            hinted_light: background.map(|index| index == 7 || index > 8),
        }
    }
}

pub struct Theme {
    depth: Depth,
    is_light: Option<bool>,
}

/// How a changed line is drawn.
pub struct Change {
    pub sign: Style,
    pub line: Style,
    pub word: Style,
}

impl Theme {
    pub fn new(capabilities: Capabilities, state: &State) -> Self {
        let is_light = match state.standing.config.console.theme {
            ThemeChoice::Auto => state.background_is_light.or(capabilities.hinted_light),
            chosen => Some(chosen == ThemeChoice::Light),
        };
        Self {
            depth: capabilities.depth,
            is_light,
        }
    }

    pub fn change(&self, side: Side) -> Change {
        let sign = if side == Side::Old {
            Style::new().red()
        } else {
            Style::new().green()
        };
        let rgb = |line, word| (Color::from_u32(line), Color::from_u32(word));
        let indexed = |line, word| (Color::Indexed(line), Color::Indexed(word));
        let (line, word) = match (self.depth, self.is_light, side) {
            (Depth::True, Some(false), Side::Old) => rgb(0x3C_1618, 0x7A_2428),
            (Depth::True, Some(false), Side::New) => rgb(0x12_2E1A, 0x1D_5C30),
            (Depth::True, Some(true), Side::Old) => rgb(0xFF_E9E6, 0xFF_B9B4),
            (Depth::True, Some(true), Side::New) => rgb(0xE2_FAE6, 0xA5_EBB4),
            (Depth::Indexed, Some(false), Side::Old) => indexed(52, 124),
            (Depth::Indexed, Some(false), Side::New) => indexed(22, 28),
            (Depth::Indexed, Some(true), Side::Old) => indexed(224, 217),
            (Depth::Indexed, Some(true), Side::New) => indexed(194, 157),
            _ => {
                return Change {
                    sign: sign.bold(),
                    line: sign,
                    word: Style::new().reversed(),
                };
            }
        };
        // Of the 256 colours, the darkest that stand out are still too bright behind grey.
        let ink = if self.depth == Depth::Indexed && self.is_light == Some(false) {
            Style::new().fg(Color::Indexed(231))
        } else {
            Style::new()
        };
        Change {
            sign: sign.bold(),
            line: Style::new().bg(line),
            word: ink.bg(word),
        }
    }

    /// Applied to the finished frame, so that no pane can forget it.
    pub fn finish(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.depth == Depth::None {
                (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
            } else if self.is_light == Some(true) && self.depth != Depth::Sixteen {
                // Most palettes' yellow and cyan are faint on white.
                cell.fg = match cell.fg {
                    Color::Yellow => Color::Indexed(130),
                    Color::Cyan => Color::Indexed(30),
                    other => other,
                };
            }
        }
    }
}
