//! The inbox list.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use strum::VariantArray as _;

use super::list::{Cells, Listing};
use super::theme;
use crate::app::inbox::{Item, List};
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::model::{
    Outcome, Payload, Request, RequestStatus, RequestType, SoulFile, Timestamp,
};
use crate::base::text::{one_line, short_duration, time_left};
use crate::domain::review::Tone;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let inbox = &state.inbox;
    let tab = |list: &List| {
        if *list == inbox.list {
            format!("[{list}]").bold()
        } else {
            format!(" {list} ").dim()
        }
    };
    let when_empty = match inbox.list {
        List::Waiting => "Nothing is waiting.",
        List::Decided => "Nothing has been decided yet.",
        List::Changes => "No file has a history yet.",
    };
    let title = List::VARIANTS.iter().map(tab).collect();
    Listing::of_rows(title, &inbox.rows, area, when_empty, |item| {
        Cells::of(item, state.now)
    })
    .draw(frame, area, state);
}

impl Cells {
    fn of(item: &Item, now: Timestamp) -> Self {
        match item {
            Item::Request(request) if request.is_pending() => Self::waiting(request, now),
            Item::Request(request) => {
                let tone = match (request.status, request.outcome) {
                    (_, Some(Outcome::Failed | Outcome::Unknown)) => Tone::Bad,
                    (RequestStatus::Approved, _) => Tone::Good,
                    (RequestStatus::Denied, _) => Tone::Warning,
                    (RequestStatus::Expired | RequestStatus::Pending, _) => Tone::Quiet,
                };
                let right = short_duration(now.since(request.decided_at.unwrap_or(now)));
                Self {
                    label: format!("{:<8}", request.state()),
                    label_style: theme::of_tone(tone),
                    text: request.summary.clone(),
                    right,
                    ..Self::default()
                }
            }
            Item::Change(change) => Self {
                label: format!("{:<9}", <&str>::from(change.file)),
                label_style: theme::ACCENT,
                text: one_line(&change.reason, 200),
                right: if change.undone_by.is_some() {
                    "undone".to_owned()
                } else {
                    short_duration(now.since(change.changed_at))
                },
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// A request that holds an agent up shows the time that it has left instead of its age.
    fn waiting(request: &Request, now: Timestamp) -> Self {
        let is_blocking = request.blocks_an_agent(now);
        let time = if is_blocking {
            time_left(request.expires_at.since(now))
        } else {
            short_duration(now.since(request.created_at))
        };
        let label_style = match request.kind() {
            _ if is_blocking => Style::new().magenta(),
            RequestType::FileDrift | RequestType::ConfigChange => Style::new().yellow(),
            _ => theme::ACCENT,
        };
        let right = if request.count > 1 {
            format!("x{} {time}", request.count)
        } else {
            time
        };
        Self {
            label: format!("{:<6}", request.kind().label()),
            label_style,
            text: match &request.payload {
                Payload::SoulUpdate(update) if update.file != SoulFile::Soul => {
                    format!("{}: {}", update.file.filename(), request.summary)
                }
                _ => request.summary.clone(),
            },
            right,
            ..Self::default()
        }
    }
}
