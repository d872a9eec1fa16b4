//! Draws the card: its notes, and its diff with the changed words marked over the syntax colours.

use std::ops::Range;

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation as _;

use super::highlight::{Highlighter, StyledRange};
use super::pane;
use super::theme::{self, Theme};
use crate::app::card_view::CardView;
use crate::app::card_view::diff_text::DiffSide;
use crate::app::card_view::rows::{CardRow, LinePiece, NotePiece, SIGN_COLUMNS, half_width};
use crate::app::layout::PaneArea as _;
use crate::app::state::{ConsoleState, Focus};
use crate::base::model::Timestamp;
use crate::base::text::diff::{NO_FINAL_NEWLINE, changed_words};
use crate::base::text::escape;
use crate::base::text::wrap::{fit, width};

/// For text that the owner must not miss, such as a hidden character.
const POINTED_OUT: Style = Style::new().yellow().reversed();

pub struct CardPainter<'a> {
    view: &'a CardView,
    theme: &'a Theme,
    highlighter: &'a mut Highlighter,
}

impl<'a> CardPainter<'a> {
    pub fn new(view: &'a CardView, theme: &'a Theme, highlighter: &'a mut Highlighter) -> Self {
        Self {
            view,
            theme,
            highlighter,
        }
    }

    pub fn draw(mut self, frame: &mut Frame, state: &ConsoleState) {
        let area = state.layout.card;
        if !area.has_room() {
            return;
        }
        let view = self.view;
        let columns = area.inner_width();
        let height = area.inner_height();
        let visible = view.rows.all.iter().skip(view.scroll).take(height);
        let lines = visible.map(|row| self.row_line(row, columns)).collect();

        let id = format!(" {} ", escape::line(&view.item.inner().short_id())).dim();
        let border = pane::border(self.title(columns, state.now), state.focus == Focus::Card)
            .title_bottom(id)
            .title_bottom(pane::status_line(&self.status(height)));
        pane::draw(frame, area, border, lines);
    }

    fn title(&self, columns: usize, now: Timestamp) -> Line<'static> {
        let card = &self.view.card;
        let heading = format!(" {} ", escape::line(&card.title));
        let room = columns.saturating_sub(width(&heading) + 1);
        let mut title = Line::from(heading.bold());
        if let Some(request) = &card.request {
            let byline = format!("· {}", self.view.card.byline(request, now));
            title.push_span(format!("{} ", fit(&byline, room).trim_end()));
        }
        title
    }

    fn status(&self, height: usize) -> Vec<String> {
        let view = self.view;
        let mut status = Vec::new();
        if view.offers_hunks() {
            let ticked = view.ticked_hunks.iter().filter(|&&ticked| ticked).count();
            status.push(format!("{ticked} of {} hunks", view.ticked_hunks.len()));
        }
        status.extend(pane::more_below(view.scroll, height, view.rows.all.len()));
        status
    }

    fn row_line(&mut self, row: &CardRow, columns: usize) -> Line<'a> {
        match row {
            CardRow::Note(piece) => self.note_line(piece.index, piece.bytes.clone()),
            CardRow::NotesSideBySide(left, right) => {
                let mut spans = self.note_half_spans(left.as_ref(), half_width(columns));
                spans.push(Span::styled("│", theme::BORDER));
                spans.extend(self.note_half_spans(right.as_ref(), half_width(columns)));
                spans.into()
            }
            CardRow::FileHeading { file, bytes } => {
                let heading = self.view.files[*file]
                    .heading
                    .as_deref()
                    .unwrap_or_default();
                Line::from(vec![" ".into(), heading[bytes.clone()].bold().underlined()])
            }
            CardRow::HunkHeader {
                file,
                index,
                heading,
            } => {
                let lines = &self.view.text(*file, DiffSide::New).lines;
                let heading = heading.map_or("", |line| &lines[line]);
                self.hunk_header(*index, heading, columns)
            }
            CardRow::Unified(piece) => self.diff_spans(piece, columns).into(),
            CardRow::SideBySide(left, right) => {
                let mut spans = self.half_spans(left.as_ref(), half_width(columns));
                spans.push(Span::styled("│", theme::BORDER));
                spans.extend(self.half_spans(right.as_ref(), half_width(columns)));
                spans.into()
            }
            CardRow::NoFinalNewline(side) => {
                let when = match side {
                    DiffSide::Old => "before",
                    DiffSide::New => "after",
                };
                Line::styled(format!(" {NO_FINAL_NEWLINE} ({when})"), theme::QUIET)
            }
        }
    }

    fn note_line(&mut self, index: usize, bytes: Range<usize>) -> Line<'a> {
        let note = &self.view.card.notes[index];
        let is_first_row = bytes.start == 0;
        let prefix = if is_first_row {
            note.prefix()
        } else {
            " ".repeat(width(&note.prefix()))
        };
        let mut line = Line::from(format!(" {prefix}").bold());
        if note.is_markdown {
            line.extend(self.markdown_spans(&note.text, bytes));
            return line;
        }
        for (text, is_marked) in note.split_at_marks(bytes) {
            let style = if is_marked { POINTED_OUT } else { Style::new() };
            line.push_span(Span::styled(text, style));
        }
        line.style(theme::of_tone(note.tone))
    }

    /// One side of a row of two notes, padded to `columns`.
    fn note_half_spans(&mut self, piece: Option<&NotePiece>, columns: usize) -> Vec<Span<'a>> {
        let line = piece.map(|piece| self.note_line(piece.index, piece.bytes.clone()));
        let line = line.unwrap_or_default();
        let padding = " ".repeat(columns.saturating_sub(line.width()));
        let mut spans = line.spans;
        for span in &mut spans {
            span.style = line.style.patch(span.style);
        }
        spans.push(padding.into());
        spans
    }

    /// Colours `text[bytes]`, which lies within one line.
    fn markdown_spans(&mut self, text: &'a str, bytes: Range<usize>) -> Vec<Span<'a>> {
        let start = text[..bytes.start].rfind('\n').map_or(0, |end| end + 1);
        let line = text[start..].split('\n').next().unwrap_or_default();
        let piece = bytes.start - start..bytes.end - start;
        let mut layers = self.highlighter.highlight("md", line).to_vec();
        layers.extend(escape_ranges(line, &piece).map(|range| (range, POINTED_OUT)));
        styled_runs(line, &piece, Style::new(), layers)
    }

    fn hunk_header(&self, index: usize, heading: &str, columns: usize) -> Line<'a> {
        let view = self.view;
        let checkbox = match (view.offers_hunks(), view.ticked_hunks[index]) {
            (false, _) => "",
            (true, true) => "[x] ",
            (true, false) => "[ ] ",
        };
        let heading = heading.trim_start_matches(['#', ' ']);
        let has_marker = index == view.current_hunk && view.hunks().len() > 1;
        let marker = if has_marker { '>' } else { ' ' };
        let text = fit(&format!("{marker}{checkbox}@@ {heading}"), columns);
        let line = Line::styled(text, theme::ACCENT);
        if has_marker { line.bold() } else { line }
    }

    /// One side of a side-by-side row. It is blank where that side has no line.
    fn half_spans(&mut self, piece: Option<&LinePiece>, columns: usize) -> Vec<Span<'a>> {
        match piece {
            Some(piece) => self.diff_spans(piece, columns),
            None => vec![" ".repeat(columns).into()],
        }
    }

    /// A line number, a sign and a piece of a line, padded to `columns`.
    fn diff_spans(&mut self, piece: &LinePiece, columns: usize) -> Vec<Span<'a>> {
        let line = self.view.text(piece.file, piece.side).lines[piece.line].as_str();
        let change = self.theme.change_styles(piece.side);
        let is_ticked = piece.hunk.is_some_and(|hunk| self.view.ticked_hunks[hunk]);
        let base_style = if is_ticked { change.line } else { Style::new() };

        let digits = self.view.line_number_digits();
        let is_first_row = piece.bytes.start == 0;
        let number = if is_first_row && !self.view.card.diffs[piece.file].is_fragment {
            format!("{:>digits$}", piece.line + 1)
        } else {
            " ".repeat(digits)
        };
        let sign = match (piece.hunk, piece.side) {
            (None, _) => "   ".into(),
            (Some(_), DiffSide::Old) => Span::styled(" - ", base_style.patch(change.sign)),
            (Some(_), DiffSide::New) => Span::styled(" + ", base_style.patch(change.sign)),
        };
        let used = digits + SIGN_COLUMNS + width(&line[piece.bytes.clone()]);
        let padding = " ".repeat(columns.saturating_sub(used));

        let layers = self.style_layers(piece, line);
        let mut spans = vec![Span::styled(number, theme::QUIET), sign];
        spans.extend(styled_runs(line, &piece.bytes, base_style, layers));
        spans.push(Span::styled(padding, base_style));
        spans
    }

    /// The styles for the parts of a line. Later ones go over earlier ones.
    fn style_layers(&mut self, piece: &LinePiece, line: &str) -> Vec<StyledRange> {
        let view = self.view;
        let language = view.text(piece.file, piece.side).language_at(piece.line);
        let mut layers = self.highlighter.highlight(language, line).to_vec();

        match piece.hunk {
            Some(hunk) if view.ticked_hunks[hunk] => {
                let style = self.theme.change_styles(piece.side).word;
                let words = self.changed_word_ranges(piece, hunk).unwrap_or_default();
                layers.extend(words.into_iter().map(|range| (range, style)));
            }
            Some(_) => {
                let left_out = match piece.side {
                    DiffSide::Old => theme::QUIET,
                    DiffSide::New => theme::QUIET.crossed_out(),
                };
                layers.push((0..line.len(), left_out));
            }
            None => {}
        }
        layers.extend(escape_ranges(line, &piece.bytes).map(|range| (range, POINTED_OUT)));
        layers
    }

    /// Compares a line with the one at the same place on the other side of its hunk, if any.
    fn changed_word_ranges(&self, piece: &LinePiece, hunk: usize) -> Option<Vec<Range<usize>>> {
        let hunk = &self.view.hunks()[hunk];
        let offset = match piece.side {
            DiffSide::Old => piece.line - hunk.old.start,
            DiffSide::New => piece.line - hunk.new.start,
        };
        let old_line =
            &self.view.text(piece.file, DiffSide::Old).lines[hunk.old.clone().nth(offset)?];
        let new_line =
            &self.view.text(piece.file, DiffSide::New).lines[hunk.new.clone().nth(offset)?];
        let changes = changed_words(old_line, new_line)?.into_iter();
        let ranges = changes.map(|change| match piece.side {
            DiffSide::Old => change.old,
            DiffSide::New => change.new,
        });
        Some(ranges.collect())
    }
}

/// Finds the escaped characters, such as `<U+200B>`, that start in a piece of a line.
fn escape_ranges(line: &str, piece: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let text = &line[piece.clone()];
    let offset = piece.start;
    text.match_indices("<U+").map(move |(start, _)| {
        let closing = text[start..].find('>');
        let end = closing.map_or(text.len(), |distance| start + distance + 1);
        offset + start..offset + end
    })
}

/// Splits `line[piece]` into runs of one style. A run ends between graphemes, so that none is
/// drawn in two halves.
fn styled_runs<'a>(
    line: &'a str,
    piece: &Range<usize>,
    base_style: Style,
    mut layers: Vec<StyledRange>,
) -> Vec<Span<'a>> {
    layers.retain(|(range, _)| range.start < piece.end && range.end > piece.start);
    let mut runs: Vec<StyledRange> = Vec::new();
    for (offset, grapheme) in line[piece.clone()].grapheme_indices(true) {
        let start = piece.start + offset;
        let style = layers
            .iter()
            .filter(|(range, _)| range.contains(&start))
            .fold(base_style, |style, (_, layer)| style.patch(*layer));
        match runs.last_mut() {
            Some((run, run_style)) if *run_style == style => run.end += grapheme.len(),
            _ => runs.push((start..start + grapheme.len(), style)),
        }
    }
    runs.into_iter()
        .map(|(run, style)| Span::styled(&line[run], style))
        .collect()
}
