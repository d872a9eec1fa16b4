//! Draws the rows below the panes: the key hints, and above them a prompt, a question or a message.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::{pane, theme};
use crate::app::keymap::global::GlobalAction;
use crate::app::keymap::typing::TypingAction;
use crate::app::keymap::{Binding, KeyAction};
use crate::app::layout::text_columns;
use crate::app::modal::Prompt;
use crate::app::state::ConsoleState;
use crate::base::text::escape;
use crate::base::text::wrap::{width, wrap};
use crate::domain::review::Tone;

const MORE_HINTS: &str = " …";

pub fn draw(frame: &mut Frame, state: &ConsoleState) {
    let footer = state.layout.footer;
    pane::render(frame, hints(state, footer.width.into()), footer);
    if let Some(message) = FooterMessage::of(state) {
        message.draw_above(frame, footer);
    }
}

struct FooterMessage {
    /// One line, escaped.
    text: String,
    style: Style,
    /// For a prompt, the cursor's offset in `text`.
    cursor: Option<usize>,
}

impl FooterMessage {
    fn of(state: &ConsoleState) -> Option<Self> {
        let message = |text, style| Self {
            text,
            style,
            cursor: None,
        };
        if let Some(prompt) = &state.prompt {
            Some(Self::of_prompt(prompt))
        } else if let Some(confirmation) = &state.confirmation {
            let style = theme::of_tone(Tone::Warning).bold();
            Some(message(confirmation.question.clone(), style))
        } else if let Some(flash) = &state.flash {
            Some(message(flash.text.clone(), theme::of_tone(flash.tone)))
        } else {
            Some(message(state.pending.working_message()?, theme::QUIET))
        }
    }

    fn of_prompt(prompt: &Prompt) -> Self {
        let (before_cursor, after_cursor) = prompt.shown_around_cursor();
        let start = format!("{}{}", prompt.label, escape::line(before_cursor));
        Self {
            cursor: Some(start.len()),
            text: start + &escape::line(after_cursor),
            style: Style::new().bold(),
        }
    }

    /// A long message grows upwards over the panes. If it outgrows the screen, the rows up to the
    /// cursor or the end are shown.
    fn draw_above(&self, frame: &mut Frame, footer: Rect) {
        let rows = wrap(&self.text, text_columns(footer.width.into()));
        let cursor = self.cursor.unwrap_or(self.text.len());
        let cursor_row = rows.partition_point(|row| row.start <= cursor) - 1;
        let height = rows.len().min(footer.y.into());
        let first_row = (rows.len() - height).min(cursor_row);
        let area = Rect {
            y: footer.y - height as u16,
            height: height as u16,
            ..footer
        };
        let lines: Vec<Line> = rows[first_row..first_row + height]
            .iter()
            .map(|row| Line::styled(format!(" {}", &self.text[row.clone()]), self.style))
            .collect();
        pane::render(frame, Clear, area);
        pane::render(frame, Paragraph::new(lines), area);
        if self.cursor.is_some() {
            let column = 1 + width(&self.text[rows[cursor_row].start..cursor]);
            let row = area.y + (cursor_row - first_row) as u16;
            frame.set_cursor_position(Position::new(column as u16, row));
        }
    }
}

/// As many hints as fit. Help and quit keep their place, and an ellipsis stands for the rest.
fn hints(state: &ConsoleState, columns: usize) -> Line<'static> {
    let mut optional = Vec::new();
    let mut fixed = Line::default();
    let mut hinted_keys = Vec::new();
    for binding in state.keymap.bindings_in(&state.key_scopes()) {
        let Some(hint) = hint(state, binding) else {
            continue;
        };
        // A key means what the most specific scope says.
        let key = binding.key_names().next();
        if hinted_keys.contains(&key) {
            continue;
        }
        hinted_keys.push(key);
        match binding.action {
            KeyAction::Global(GlobalAction::Help | GlobalAction::Quit) => fixed.extend(hint),
            _ => optional.push(hint),
        }
    }

    let room = columns.saturating_sub(fixed.width() + width(MORE_HINTS));
    let mut line = Line::default();
    for hint in optional {
        if line.width() + hint.width() > room {
            line.push_span(MORE_HINTS.dim());
            break;
        }
        line.extend(hint);
    }
    line.extend(fixed);
    line
}

/// None for a binding that has no hint or is not possible now.
fn hint(state: &ConsoleState, binding: &Binding) -> Option<Line<'static>> {
    let mut label = binding.hint?;
    binding.action.check(state).ok()?;
    let is_filtering = state.prompt.as_ref().is_some_and(Prompt::is_filter);
    if is_filtering && binding.action == TypingAction::Submit.into() {
        label = "keep";
    }
    let key = binding.key_names().next()?;
    Some(Line::from(vec![
        Span::styled(format!(" {key}"), theme::ACCENT.bold()),
        format!(" {label} ").into(),
    ]))
}
