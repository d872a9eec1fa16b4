//! The inbox list.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use strum::VariantArray as _;

use super::{corner, fill, filter_status, joined, pane, theme};
use crate::app::inbox::{Item, List};
use crate::app::layout::Area;
use crate::app::state::{Focus, State};
use crate::model::{Outcome, Request, RequestType, Status, Timestamp};
use crate::review::Tone;
use crate::text::wrap::fit;
use crate::text::{brief, escape, headline, time_left};

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let (inbox, is_focused) = (&state.inbox, state.focus == Focus::List);
    let visible = inbox.items.iter().enumerate().skip(inbox.top).take(area.rows());
    let mut lines: Vec<Line> = visible
        .map(|(index, item)| {
            Cells::of(item, state.now).line(area.columns(), (index == inbox.selected).then_some(is_focused))
        })
        .collect();
    if lines.is_empty() {
        let why = match inbox.list {
            _ if inbox.unfiltered_count() > 0 => "Nothing matches; esc clears the filter.",
            List::Waiting => "Nothing is waiting.",
            List::Decided => "Nothing has been decided yet.",
            List::Changes => "No file has a history yet.",
        };
        lines.push(Line::styled(format!(" {why}"), theme::QUIET));
    }
    let tab = |list: &List| if *list == inbox.list { format!("[{list}]").bold() } else { format!(" {list} ").dim() };
    let status = [
        filter_status(&inbox.query, inbox.items.len(), inbox.unfiltered_count()),
        (inbox.items.len() > area.rows()).then(|| format!("{} of {}", inbox.selected + 1, inbox.items.len())),
    ];
    let block = pane(List::VARIANTS.iter().map(tab).collect::<Line>(), is_focused).title_bottom(corner(joined(status)));
    fill(frame, area, block, lines);
}

struct Cells {
    label: String,
    label_style: Style,
    text: String,
    right: String,
}

impl Cells {
    fn of(item: &Item, now: Timestamp) -> Self {
        match item {
            Item::Request(request) if request.is_pending() => Self::waiting(request, now),
            Item::Request(request) => {
                let tone = match (request.status, request.outcome) {
                    (_, Some(Outcome::Failed | Outcome::Unknown)) => Tone::Bad,
                    (Status::Approved, _) => Tone::Good,
                    (Status::Denied, _) => Tone::Warning,
                    (Status::Expired | Status::Pending, _) => Tone::Quiet,
                };
                let right = brief(now.since(request.decided_at.unwrap_or(now)));
                Self {
                    label: format!("{:<8}", request.state()),
                    label_style: theme::of_tone(tone),
                    text: request.summary.clone(),
                    right,
                }
            }
            Item::Change(change) => Self {
                label: format!("{:<9}", <&str>::from(change.file)),
                label_style: theme::ACCENT,
                text: headline(&change.reason, 200),
                right: if change.undone_by.is_some() {
                    "undone".to_owned()
                } else {
                    brief(now.since(change.changed_at))
                },
            },
        }
    }

    /// A request that holds an agent up shows the time that it has left instead of its age.
    fn waiting(request: &Request, now: Timestamp) -> Self {
        let is_blocking = request.blocks_an_agent(now);
        let time =
            if is_blocking { time_left(request.expires_at.since(now)) } else { brief(now.since(request.created_at)) };
        let label_style = match request.kind() {
            _ if is_blocking => Style::new().magenta(),
            RequestType::FileDrift | RequestType::ConfigChange => Style::new().yellow(),
            _ => theme::ACCENT,
        };
        let right = if request.count > 1 { format!("x{} {time}", request.count) } else { time };
        Self { label: format!("{:<6}", request.kind().label()), label_style, text: request.summary.clone(), right }
    }

    /// `selected` says, for the selected row, whether its pane has the focus.
    fn line(self, columns: usize, selected: Option<bool>) -> Line<'static> {
        let text = fit(&escape::line(&self.text), columns.saturating_sub(self.label.len() + self.right.len() + 5));
        let Some(is_focused) = selected else {
            let label = Span::styled(self.label, self.label_style);
            return vec!["  ".into(), label, format!(" {text} ").into(), self.right.dim()].into();
        };
        Line::styled(format!("> {} {text} {} ", self.label, self.right), theme::selected(is_focused))
    }
}
