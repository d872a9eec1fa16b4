//! The card: notes, then the diff with syntax colour under word marks.

use std::ops::Range;

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation as _;

use super::highlight::Highlighter;
use super::theme::{self, Theme};
use super::{corner, fill, joined, more_below, pane};
use crate::app::detail::{Detail, Piece, Row, Side};
use crate::app::layout::Area;
use crate::app::state::{Focus, State};
use crate::base::text::diff::{NO_FINAL_NEWLINE, changed_words};
use crate::base::text::escape;
use crate::base::text::wrap::{fit, width};
use crate::domain::review::Card;

pub fn draw(
    frame: &mut Frame,
    area: Area,
    state: &State,
    detail: &Detail,
    theme: &Theme,
    highlighter: &mut Highlighter,
) {
    if area.is_empty() {
        return;
    }
    let mut pen = Pen {
        detail,
        theme,
        highlighter,
    };
    let lines = detail
        .rows
        .iter()
        .skip(detail.scroll)
        .take(area.rows())
        .map(|row| pen.row(row, area.columns()))
        .collect();

    let byline = detail
        .card
        .request
        .as_ref()
        .map(|request| format!("· {}", Card::byline(request, state.now)));
    let room = area.columns().saturating_sub(width(&detail.card.title) + 3);
    let title = Line::from(vec![
        format!(" {} ", escape::line(&detail.card.title)).bold(),
        byline
            .map(|byline| format!("{} ", fit(&byline, room).trim_end()))
            .unwrap_or_default()
            .into(),
    ]);
    let ticked = detail.accepted.iter().filter(|accepted| **accepted).count();
    let status = [
        detail
            .offers_hunks()
            .then(|| format!("{ticked} of {} hunks", detail.accepted.len())),
        more_below(detail.scroll, area.rows(), detail.rows.len()),
    ];
    let id = format!(" {} ", crate::base::model::short_id(&detail.item.id())).dim();
    fill(
        frame,
        area,
        pane(title, state.focus == Focus::Detail)
            .title_bottom(id)
            .title_bottom(corner(joined(status))),
        lines,
    );
}

struct Pen<'a, 'b> {
    detail: &'a Detail,
    theme: &'b Theme,
    highlighter: &'b mut Highlighter,
}

impl<'a> Pen<'a, '_> {
    fn row(&mut self, row: &Row, columns: usize) -> Line<'a> {
        let detail = self.detail;
        match row {
            Row::Note { index, bytes } => {
                let note = &detail.card.notes[*index];
                let prefix = if bytes.start == 0 {
                    note.prefix()
                } else {
                    " ".repeat(note.prefix().len())
                };
                let pieces = note.pieces(bytes.clone()).map(|(text, is_marked)| {
                    if is_marked {
                        text.yellow().reversed()
                    } else {
                        text.into()
                    }
                });
                [format!(" {prefix}").bold()]
                    .into_iter()
                    .chain(pieces)
                    .collect::<Line>()
                    .style(theme::of_tone(note.tone))
            }
            Row::Hunk { index, heading } => {
                let is_current = *index == detail.hunk && detail.hunks().len() > 1;
                let tick = match (detail.offers_hunks(), detail.accepted[*index]) {
                    (false, _) => "",
                    (true, true) => "[x] ",
                    (true, false) => "[ ] ",
                };
                let heading = heading.map_or("", |line| {
                    detail.text(Side::New).lines[line].trim_start_matches(['#', ' '])
                });
                let text = fit(
                    &format!("{}{tick}@@ {heading}", if is_current { '>' } else { ' ' }),
                    columns,
                );
                Line::styled(
                    text,
                    if is_current {
                        theme::ACCENT.bold()
                    } else {
                        theme::ACCENT
                    },
                )
            }
            Row::Unified(piece) => self.piece(Some(piece), columns).into(),
            Row::Split(left, right) => {
                let half = (columns - 1) / 2;
                [
                    self.piece(left.as_ref(), half),
                    vec![Span::styled("│", theme::BORDER)],
                    self.piece(right.as_ref(), half),
                ]
                .concat()
                .into()
            }
            Row::NoFinalNewline(side) => Line::styled(
                format!(
                    " {NO_FINAL_NEWLINE} ({})",
                    if *side == Side::Old {
                        "before"
                    } else {
                        "after"
                    }
                ),
                theme::QUIET,
            ),
        }
    }

    fn piece(&mut self, piece: Option<&Piece>, columns: usize) -> Vec<Span<'a>> {
        let Some(piece) = piece else {
            return vec![" ".repeat(columns).into()];
        };
        let (detail, digits) = (self.detail, self.detail.digits());
        let text = detail.text(piece.side);
        let line = text.lines[piece.line].as_str();
        let change = piece.hunk.map(|_| self.theme.change(piece.side));
        let is_left_out = piece.hunk.is_some_and(|hunk| !detail.accepted[hunk]);
        let base = change
            .as_ref()
            .filter(|_| !is_left_out)
            .map_or(Style::new(), |change| change.line);

        let is_markdown = detail.card.title.contains(".md");
        let mut layers = self
            .highlighter
            .line(
                text.fence_at(piece.line)
                    .unwrap_or(if is_markdown { "md" } else { "json" }),
                line,
            )
            .to_vec();
        match &change {
            Some(_) if is_left_out => {
                layers.push((
                    0..line.len(),
                    if piece.side == Side::New {
                        theme::QUIET.crossed_out()
                    } else {
                        theme::QUIET
                    },
                ));
            }
            Some(change) => layers.extend(
                self.marked_words(piece)
                    .into_iter()
                    .map(|range| (range, change.word)),
            ),
            None => {}
        }
        layers.extend(
            escapes(line, &piece.bytes).map(|range| (range, Style::new().yellow().reversed())),
        );

        let number = if piece.bytes.start == 0 {
            (piece.line + 1).to_string()
        } else {
            String::new()
        };
        let sign = match (&change, piece.side) {
            (None, _) => "   ".into(),
            (Some(change), side) => Span::styled(
                if side == Side::Old { " - " } else { " + " },
                base.patch(change.sign),
            ),
        };
        let padding = columns.saturating_sub(digits + 3 + width(&line[piece.bytes.clone()]));
        let mut spans = vec![
            Span::styled(format!("{number:>digits$}"), theme::QUIET),
            sign,
        ];
        spans.extend(layered(line, &piece.bytes, base, &layers));
        spans.push(Span::styled(" ".repeat(padding), base));
        spans
    }

    /// A line is compared with the one at the same place on the hunk's other side.
    fn marked_words(&self, piece: &Piece) -> Vec<Range<usize>> {
        let marks = piece.hunk.and_then(|index| {
            let hunk = &self.detail.hunks()[index];
            let offset = piece.line
                - if piece.side == Side::Old {
                    hunk.old.start
                } else {
                    hunk.new.start
                };
            let line = |side, lines: &Range<usize>| {
                Some(self.detail.text(side).lines[lines.clone().nth(offset)?].as_str())
            };
            changed_words(line(Side::Old, &hunk.old)?, line(Side::New, &hunk.new)?)
        });
        marks
            .into_iter()
            .flatten()
            .map(|mark| {
                if piece.side == Side::Old {
                    mark.old
                } else {
                    mark.new
                }
            })
            .collect()
    }
}

/// Where `<U+200B>` and its like stand in a piece of a line.
fn escapes(line: &str, piece: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (start, text) = (piece.start, &line[piece.clone()]);
    text.match_indices("<U+").map(move |(at, _)| {
        start + at..start + text[at..].find('>').map_or(text.len(), |end| at + end + 1)
    })
}

/// `line[piece]` in runs of one style. Runs end between graphemes, so that none is drawn in two halves.
fn layered<'a>(
    line: &'a str,
    piece: &Range<usize>,
    base: Style,
    layers: &[(Range<usize>, Style)],
) -> Vec<Span<'a>> {
    let layers: Vec<_> = layers
        .iter()
        .filter(|(range, _)| range.start < piece.end && range.end > piece.start)
        .collect();
    let mut runs: Vec<(Range<usize>, Style)> = Vec::new();
    for (offset, grapheme) in line[piece.clone()].grapheme_indices(true) {
        let at = piece.start + offset;
        let style = layers
            .iter()
            .filter(|(range, _)| range.contains(&at))
            .fold(base, |style, (_, layer)| style.patch(*layer));
        match runs.last_mut() {
            Some((run, same)) if *same == style => run.end += grapheme.len(),
            _ => runs.push((at..at + grapheme.len(), style)),
        }
    }
    runs.into_iter()
        .map(|(run, style)| Span::styled(&line[run], style))
        .collect()
}
