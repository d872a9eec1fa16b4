//! Draws the picker over the bottom of the panes: one question, and a row for each option.

use std::ops::Range;

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::{pane, theme};
use crate::app::layout::{PaneArea as _, text_columns};
use crate::app::panels::inbox::picker::Picker;
use crate::app::state::ConsoleState;
use crate::base::model::short_id;
use crate::base::text::escape;
use crate::base::text::wrap::wrapped;

/// The rows of the border, and one below it for a prompt or a message.
const FRAME_ROWS: usize = 3;

pub fn draw(frame: &mut Frame, state: &ConsoleState, picker: &Picker) {
    let footer = state.layout.footer;
    let rows = PickerRows::of(picker, footer.inner_width());
    let room = footer.y.saturating_sub(state.layout.header.bottom());
    // The box reaches at least over the audit pane, so that no torn piece of that is left.
    let wanted = (rows.lines.len() + FRAME_ROWS).max(state.layout.audit.height.into());
    let height = wanted.min(room.into()) as u16;
    let (covered, area) = state.layout.box_above_footer(height);

    let shows_end = rows.marked.end.saturating_sub(area.inner_height());
    let scroll = shows_end.min(rows.marked.start);
    let mut status = vec![advice(state, picker)];
    status.extend(pane::more_below(
        scroll,
        area.inner_height(),
        rows.lines.len(),
    ));
    let status = pane::status_line(&status);
    let id = format!(" {} ", short_id(&picker.shown.id));
    let mut border = pane::border(title(picker).bold(), true);
    if id.len() + status.width() <= area.inner_width() {
        border = border.title_bottom(id.dim());
    }
    let border = border.title_bottom(status);
    pane::render(frame, Clear, covered);
    pane::draw(
        frame,
        area,
        border,
        rows.lines.into_iter().skip(scroll).collect(),
    );
}

fn title(picker: &Picker) -> String {
    match picker.questions.len() {
        1 => " Your answer ".to_owned(),
        count => format!(" Your answer {} of {count} ", picker.draft.position() + 1),
    }
}

fn advice(state: &ConsoleState, picker: &Picker) -> String {
    let mut waiting = state.panels.inbox.data.waiting.iter();
    if !waiting.any(|request| request.id == picker.shown.id) {
        return "closed meanwhile; esc leaves".to_owned();
    }
    match (&state.prompt, &state.flash) {
        // The prompt is where the message would be.
        (Some(_), Some(flash)) => flash.text.clone(),
        (Some(_), None) => "type below".to_owned(),
        _ if picker.question().multi_select => "tick, then enter".to_owned(),
        _ => "a number chooses".to_owned(),
    }
}

struct PickerRows {
    columns: usize,
    lines: Vec<Line<'static>>,
    /// The rows of the marked option.
    marked: Range<usize>,
}

impl PickerRows {
    fn of(picker: &Picker, columns: usize) -> Self {
        let question = picker.question();
        let mut rows = Self {
            columns,
            lines: Vec::new(),
            marked: 0..0,
        };
        rows.push(" ", &question.describe(), Style::new().bold());
        for (index, option) in question.options.iter().enumerate() {
            let checkbox = match (question.multi_select, picker.draft.is_ticked(index)) {
                (false, _) => "",
                (true, true) => "[x] ",
                (true, false) => "[ ] ",
            };
            rows.push_option(picker, index, checkbox, &option.describe());
        }
        rows.push_option(picker, question.options.len(), "", "In your own words…");

        let marked_option = question.options.get(picker.cursor);
        if let Some(preview) = marked_option.and_then(|option| option.preview.as_ref()) {
            rows.push(" Preview: ", preview.trim_end(), theme::QUIET);
        }
        rows
    }

    fn push_option(&mut self, picker: &Picker, index: usize, checkbox: &str, text: &str) {
        let number = index + 1;
        if index == picker.cursor {
            let start = self.lines.len();
            self.push(
                &format!(">{number:>2}  {checkbox}"),
                text,
                theme::selected(true),
            );
            self.marked = start..self.lines.len();
        } else {
            self.push(&format!(" {number:>2}  {checkbox}"), text, Style::new());
        }
    }

    /// Adds a text, escaped and wrapped, with its later rows indented under the first.
    fn push(&mut self, prefix: &str, text: &str, style: Style) {
        let columns = text_columns(self.columns.saturating_sub(prefix.len()));
        let mut margin = prefix.to_owned();
        for line in escape::block(text).split('\n') {
            for row in wrapped(line, columns) {
                self.lines
                    .push(Line::styled(format!("{margin}{row}"), style));
                margin = " ".repeat(prefix.len());
            }
        }
    }
}
