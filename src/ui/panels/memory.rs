//! Draws the Memory panel.

use ratatui::style::Stylize as _;

use super::PanelView;
use crate::app::panels::memory::{DownloadProgress, MemoryPanel};
use crate::app::state::ConsoleState;
use crate::base::model::{Memory, MemoryStatus, Timestamp};
use crate::base::text::{one_line, short_duration};
use crate::domain::review::memory_state;
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT, NOTHING_MATCHES};
use crate::ui::placeholder::Placeholder;
use crate::ui::{pane, theme};

const PROGRESS_BAR_CELLS: usize = 10;

impl PanelView for MemoryPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        let row = |id: &i64| match self.rows.get(id) {
            Some(memory) => ListRow {
                is_marked: self.marked.contains_key(id),
                ..list_row(memory, now)
            },
            None => ListRow::default(),
        };
        let when_empty = if self.outline.query.is_none() {
            "Reading…"
        } else if self.outline.total == 0 {
            "Nothing is remembered yet."
        } else {
            NOTHING_MATCHES
        };
        ListPane {
            title: " Memory ".bold().into(),
            rows: self.visible_ids(height).iter().map(row).collect(),
            when_empty,
            status: status(self),
        }
    }

    fn badge(&self) -> Option<String> {
        let held = self.summary.held_count;
        (held > 0).then(|| format!("{held} held"))
    }

    fn placeholder(&self, _: &ConsoleState) -> Option<Placeholder> {
        let is_empty = self.outline.query.is_some() && self.outline.total == 0;
        is_empty.then(|| {
            Placeholder::new("What goes here")
                .text(
                    "Agents save facts with memory_add. One that reads as an order is held here \
                     until you confirm it.",
                )
                .blank_line()
                .text("To add your own:")
                .example("mudpuppy memory add 'I work in Lisbon'")
                .example("mudpuppy memory import MEMORY.md")
        })
    }
}

fn status(panel: &MemoryPanel) -> Vec<String> {
    let outline = &panel.outline;
    let query = outline.query.as_deref().unwrap_or_default();
    let mut status = Vec::new();
    if let Some(progress) = panel.download {
        status.push(download_status(progress));
    } else if panel.summary.lacks_model && query.is_empty() {
        status.push("no model: keywords only".to_owned());
    }
    if !panel.marked.is_empty() {
        status.push(format!("{} marked", panel.marked.len()));
    }
    status.extend(pane::filter_status(query, outline.ids.len(), outline.total));
    status
}

fn download_status(progress: DownloadProgress) -> String {
    let percent = (progress.done_bytes * 100 / progress.total_bytes.max(1)).min(100);
    let full_cells = percent as usize * PROGRESS_BAR_CELLS / 100;
    let done = "█".repeat(full_cells);
    let rest = "░".repeat(PROGRESS_BAR_CELLS - full_cells);
    format!("downloading the model {done}{rest} {percent}%")
}

fn list_row(memory: &Memory, now: Timestamp) -> ListRow {
    let (label, tone) = memory_state(memory, now);
    let status = memory.status();
    let mut text = one_line(&memory.fields.content, MAX_ROW_TEXT);
    // A superseded memory is listed under the one that replaced it.
    if status == MemoryStatus::Superseded {
        text.insert_str(0, "└ ");
    }
    let age = short_duration(now.since(memory.created_at));
    let mut row = ListRow::new(format!("{label:<10}"), theme::of_tone(tone), text, age);
    if matches!(status, MemoryStatus::Superseded | MemoryStatus::Rejected) {
        row.text.style = theme::QUIET;
    }
    row
}
