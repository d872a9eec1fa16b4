//! The rows above and below the panes: header, banner, messages, prompts and key hints.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};
use strum::VariantArray as _;

use super::{heartbeat, rect, telegram, theme};
use crate::app::keymap::{self, Action, Binding};
use crate::app::layout::{Area, Panes};
use crate::app::modal::Purpose;
use crate::app::state::{Panel, State};
use crate::base::text::wrap::{width, wrapped};
use crate::base::text::{escape, plural};
use crate::domain::review::Tone;

pub fn header(frame: &mut Frame, panes: &Panes, state: &State) {
    let standing = match (&state.standing.read_only, state.presence_is_off()) {
        _ if state.heartbeat.agenda.is_halted => Some("HALTED".red().bold().reversed()),
        _ if state.standing.is_locked => Some("locked".yellow()),
        (Some(_), _) => Some("read-only".yellow()),
        (None, true) => Some("presence off".yellow()),
        (None, false) => None,
    };
    let doctor = (state.doctor_errors > 0).then(|| format!("doctor {}", state.doctor_errors).red());
    let parts = [
        doctor,
        telegram::health(state.telegram.report.health),
        heartbeat::pulse(&state.heartbeat.agenda).map(|words| words.dim()),
        standing,
    ];
    let mut status: Line = parts
        .into_iter()
        .flatten()
        .flat_map(|part| [" · ".dim(), part])
        .skip(1)
        .collect();
    status.push_span(" ");
    // The name goes first, then the words on tabs with nothing to report, then on all that are not open.
    let room = usize::from(panes.header.width).saturating_sub(status.width() + 1);
    let roomy = [
        tabs(state, " mudpuppy  ", Worded::All),
        tabs(state, " ", Worded::All),
        tabs(state, " ", Worded::WithNews),
    ]
    .into_iter()
    .find(|tabs| tabs.width() <= room);
    frame.render_widget(status.right_aligned(), rect(frame, panes.header));
    frame.render_widget(
        roomy.unwrap_or_else(|| tabs(state, " ", Worded::Open)),
        rect(frame, panes.header),
    );
    let banner: Vec<Line> = state
        .banner()
        .into_iter()
        .map(|row| format!(" {row}").yellow().into())
        .collect();
    frame.render_widget(Paragraph::new(banner), rect(frame, panes.banner));
}

/// Which tabs get more than their number.
#[derive(Clone, Copy, PartialEq)]
enum Worded {
    All,
    WithNews,
    Open,
}

fn tabs(state: &State, name: &'static str, worded: Worded) -> Line<'static> {
    let mut tabs = Line::from(name.bold());
    for (index, &panel) in Panel::VARIANTS.iter().enumerate() {
        let badge = match panel {
            Panel::Inbox => Some(state.inbox.waiting.len())
                .filter(|count| *count > 0)
                .map(|count| format!(" {count}")),
            Panel::Memory => Some(state.memory.news.held)
                .filter(|held| *held > 0)
                .map(|held| format!(" {held} held")),
            Panel::Telegram => Some(state.telegram.report.undelivered_cards)
                .filter(|cards| *cards > 0)
                .map(|cards| format!(" {cards} unsent")),
            Panel::Rules => {
                (state.offers > 0).then(|| format!(" {}", plural(state.offers, "offer")))
            }
            Panel::Heartbeat => state
                .heartbeat
                .badge(state.now)
                .map(|badge| format!(" {badge}")),
        };
        let style = match &badge {
            _ if panel == state.panel => theme::ACCENT.bold().underlined(),
            Some(_) => Style::new().yellow(),
            None => theme::QUIET,
        };
        let (number, badge) = (index + 1, badge.unwrap_or_default());
        let words = match worded {
            _ if panel == state.panel || worded == Worded::All => {
                format!("{number} {panel}{badge}")
            }
            Worded::WithNews if !badge.is_empty() => format!("{number} {panel}{badge}"),
            _ => number.to_string(),
        };
        tabs.extend([
            Span::styled(words, style),
            if worded == Worded::All { "   " } else { "  " }.into(),
        ]);
    }
    tabs.spans.pop();
    tabs
}

pub fn footer(frame: &mut Frame, area: Area, state: &State) {
    frame.render_widget(hints(state, area.width.into()), rect(frame, area));
    let (text, style) = match (&state.prompt, &state.confirmation, &state.flash) {
        (Some(prompt), ..) => (
            format!("{}{}", prompt.label(), escape::line(prompt.shown_text())),
            Style::new().bold(),
        ),
        (_, Some(confirmation), _) => (
            confirmation.question.clone(),
            theme::of_tone(Tone::Warning).bold(),
        ),
        (.., Some(flash)) => (flash.text.clone(), theme::of_tone(flash.tone)),
        _ => return,
    };
    // A message grows upwards over the panes rather than being cut.
    let rows: Vec<&str> = wrapped(&text, usize::from(area.width) - 2).collect();
    let rows = &rows[rows.len().saturating_sub(area.y.into())..];
    let above = rect(
        frame,
        Area {
            y: area.y - rows.len() as u16,
            height: rows.len() as u16,
            ..area
        },
    );
    frame.render_widget(Clear, above);
    frame.render_widget(
        Paragraph::new(
            rows.iter()
                .map(|row| Line::styled(format!(" {row}"), style))
                .collect::<Vec<_>>(),
        ),
        above,
    );
    if state.prompt.is_some() {
        frame.set_cursor_position((
            1 + rows.last().map_or(0, |row| width(row)) as u16,
            area.y - 1,
        ));
    }
}

/// As many hints as fit. Help and quit keep their place, and an ellipsis stands for those left out.
fn hints(state: &State, columns: usize) -> Line<'static> {
    let is_filtering = state
        .prompt
        .as_ref()
        .is_some_and(|prompt| prompt.purpose == Purpose::Filter);
    let hint = |binding: &Binding| {
        let label = if is_filtering && binding.action == Action::Submit {
            "keep"
        } else {
            binding.label
        };
        [
            Span::styled(format!(" {}", binding.keys[0]), theme::ACCENT.bold()),
            format!(" {label} ").into(),
        ]
    };
    let scopes = state.scopes();
    let offered = keymap::within(&scopes)
        .filter(|binding| !binding.label.is_empty() && state.obstacle(binding.action).is_none());
    let (last, first): (Vec<_>, Vec<_>) =
        offered.partition(|binding| matches!(binding.action, Action::Help | Action::Quit));
    let last: Vec<Span> = last.into_iter().flat_map(hint).collect();
    let mut room = columns.saturating_sub(last.iter().map(Span::width).sum::<usize>() + 2);
    let mut spans = Vec::new();
    for hint in first.into_iter().map(hint) {
        let Some(left) = room.checked_sub(hint.iter().map(Span::width).sum()) else {
            spans.push(" …".dim());
            break;
        };
        room = left;
        spans.extend(hint);
    }
    [spans, last].concat().into()
}
