//! The memory list.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};

use super::list::{Cells, Listing, NOTHING_MATCHES};
use super::{filter_status, theme};
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::model::{Memory, MemoryStatus};
use crate::base::text::{one_line, short_duration};
use crate::domain::review::state_of;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let panel = &state.memory;
    let row = |id: &i64| {
        panel
            .rows
            .get(id)
            .and_then(Option::as_ref)
            .map(|memory| cells(memory, state))
            .unwrap_or_default()
    };
    let model = match panel.download {
        Some((done, total)) => {
            let tenths = (done * 10 / total.max(1)).min(10) as usize;
            Some(format!(
                "fetching the model {}{} {}%",
                "█".repeat(tenths),
                "░".repeat(10 - tenths),
                done * 100 / total.max(1)
            ))
        }
        None => (panel.news.lacks_model && panel.query.is_empty())
            .then(|| "no model: m fetches it".to_owned()),
    };
    let listing = Listing {
        title: " Memory ".bold().into(),
        rows: panel
            .outline
            .ids
            .iter()
            .skip(panel.top)
            .take(area.rows())
            .map(row)
            .collect(),
        when_empty: match panel.outline.total {
            _ if panel.outline.query.is_none() => "Reading…",
            0 => "Nothing is remembered yet.",
            _ => NOTHING_MATCHES,
        },
        status: vec![
            model,
            (!panel.marked.is_empty()).then(|| format!("{} marked", panel.marked.len())),
            filter_status(
                panel.outline.query.as_deref().unwrap_or_default(),
                panel.outline.ids.len(),
                panel.outline.total,
            ),
        ],
    };
    listing.draw(frame, area, state);
}

fn cells(memory: &Memory, state: &State) -> Cells {
    let (word, tone) = state_of(memory, state.now);
    let is_superseded = memory.status() == MemoryStatus::Superseded;
    Cells {
        is_marked: state.memory.marked.contains_key(&memory.id),
        label: format!("{word:<10}"),
        label_style: theme::of_tone(tone),
        text: format!(
            "{}{}",
            if is_superseded { "└ " } else { "" },
            one_line(&memory.fields.content, 200)
        ),
        text_style: if is_superseded || memory.status() == MemoryStatus::Rejected {
            theme::QUIET
        } else {
            Style::new()
        },
        right: short_duration(state.now.since(memory.created_at)),
    }
}
