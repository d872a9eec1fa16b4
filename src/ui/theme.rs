//! Colours. Text uses the terminal's own palette, so it suits any scheme. Only the tints behind a
//! diff depend on whether the background is light.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::app::card_view::diff_text::DiffSide;
use crate::app::state::ConsoleState;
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

const PURE_WHITE: Color = Color::Indexed(231);
const DARK_YELLOW: Color = Color::Indexed(130);
const DARK_CYAN: Color = Color::Indexed(30);

#[derive(Clone, Copy, Default, PartialEq)]
enum ColorDepth {
    NoColor,
    #[default]
    Ansi16,
    Indexed256,
    TrueColor,
}

/// What the environment says about the terminal's colours.
#[derive(Clone, Copy, Default)]
pub struct TerminalColors {
    depth: ColorDepth,
    /// This comes from `COLORFGBG`, and serves for terminals that do not answer when asked.
    background_is_light: Option<bool>,
}

impl TerminalColors {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let depth = if !variable("NO_COLOR").is_empty() {
            ColorDepth::NoColor
        } else if ["truecolor", "24bit"].contains(&variable("COLORTERM").as_str()) {
            ColorDepth::TrueColor
        } else if variable("TERM").contains("256") {
            ColorDepth::Indexed256
        } else {
            ColorDepth::Ansi16
        };
        Self {
            depth,
            background_is_light: names_light_background(&variable("COLORFGBG")),
        }
    }
}

/// `COLORFGBG` ends in the palette index of the background. 7 is light grey, and the colours
/// after dark grey (8) are the bright ones.
fn names_light_background(colorfgbg: &str) -> Option<bool> {
    let index: u8 = colorfgbg.rsplit(';').next()?.parse().ok()?;
    Some(index == 7 || index > 8)
}

pub struct Theme {
    depth: ColorDepth,
    /// None if the background is not known.
    is_light: Option<bool>,
}

/// How a removed or an added line is drawn.
pub struct ChangeStyles {
    pub sign: Style,
    pub line: Style,
    /// For the words that differ from the other side.
    pub word: Style,
}

/// The backgrounds of a changed line and of its changed words.
struct Tints {
    line: Color,
    word: Color,
}

impl Theme {
    pub fn new(colors: TerminalColors, state: &ConsoleState) -> Self {
        let is_light = match state.home.config.console.theme {
            ThemeChoice::Auto => state.background_is_light.or(colors.background_is_light),
            chosen => Some(chosen == ThemeChoice::Light),
        };
        Self {
            depth: colors.depth,
            is_light,
        }
    }

    pub fn change_styles(&self, side: DiffSide) -> ChangeStyles {
        let colored = match side {
            DiffSide::Old => Style::new().red(),
            DiffSide::New => Style::new().green(),
        };
        let Some(tints) = self.tints(side) else {
            return ChangeStyles {
                sign: colored.bold(),
                line: colored,
                word: Style::new().reversed(),
            };
        };
        let mut word = Style::new().bg(tints.word);
        // Of the 256 colours, the darkest that stand out are still too bright behind grey text.
        if self.depth == ColorDepth::Indexed256 && self.is_light == Some(false) {
            word = word.fg(PURE_WHITE);
        }
        ChangeStyles {
            sign: colored.bold(),
            line: Style::new().bg(tints.line),
            word,
        }
    }

    /// There are no tints with 16 colours or fewer, or on an unknown background.
    fn tints(&self, side: DiffSide) -> Option<Tints> {
        use ColorDepth::{Indexed256, TrueColor};
        use DiffSide::{New, Old};
        let rgb = |line, word| Tints {
            line: Color::from_u32(line),
            word: Color::from_u32(word),
        };
        let indexed = |line, word| Tints {
            line: Color::Indexed(line),
            word: Color::Indexed(word),
        };
        let is_light = self.is_light?;
        Some(match (self.depth, side) {
            (TrueColor, Old) if is_light => rgb(0xFF_E9E6, 0xFF_B9B4),
            (TrueColor, New) if is_light => rgb(0xE2_FAE6, 0xA5_EBB4),
            (TrueColor, Old) => rgb(0x3C_1618, 0x7A_2428),
            (TrueColor, New) => rgb(0x12_2E1A, 0x1D_5C30),
            (Indexed256, Old) if is_light => indexed(224, 217),
            (Indexed256, New) if is_light => indexed(194, 157),
            (Indexed256, Old) => indexed(52, 124),
            (Indexed256, New) => indexed(22, 28),
            (ColorDepth::Ansi16 | ColorDepth::NoColor, _) => return None,
        })
    }

    /// Suits the colours to the terminal. This works on the finished frame, so that no pane can
    /// forget it.
    pub fn adjust_colors(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.depth == ColorDepth::NoColor {
                cell.fg = Color::Reset;
                cell.bg = Color::Reset;
            } else if self.is_light == Some(true) && self.depth != ColorDepth::Ansi16 {
                // Most palettes' yellow and cyan are faint on white.
                cell.fg = match cell.fg {
                    Color::Yellow => DARK_YELLOW,
                    Color::Cyan => DARK_CYAN,
                    other => other,
                };
            }
        }
    }
}
