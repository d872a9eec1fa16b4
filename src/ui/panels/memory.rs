//! Draws the Memory panel.

use ratatui::style::Stylize as _;

use super::PanelView;
use crate::app::panels::memory::{DownloadProgress, MemoryItem, MemoryPanel};
use crate::app::state::ConsoleState;
use crate::base::model::{Memory, MemoryStatus, Timestamp};
use crate::base::text::{one_line, short_duration};
use crate::domain::memory::scope;
use crate::domain::review::{Tone, likeness_label, memory_state};
use crate::ui::columns::{CellRank, ListCell};
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT, NOTHING_MATCHES};
use crate::ui::placeholder::Placeholder;
use crate::ui::{pane, theme};

const PROGRESS_BAR_CELLS: usize = 10;

impl PanelView for MemoryPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        let row = |&item: &MemoryItem| item_row(self, item, now).unwrap_or_default();
        let (title, when_none) = if self.query.lists_pairs {
            (" Memory · duplicates and conflicts ", "Nothing to review.")
        } else {
            (" Memory ", "Nothing is remembered yet.")
        };
        let when_empty = if self.outline.query.is_none() {
            "Reading…"
        } else if self.outline.total == 0 {
            when_none
        } else {
            NOTHING_MATCHES
        };
        ListPane {
            title: title.bold().into(),
            rows: self.visible_items(height).iter().map(row).collect(),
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
        if self.query.lists_pairs {
            return is_empty.then(|| {
                Placeholder::new("What goes here").text(
                    "Facts that may repeat or contradict each other, side by side. You keep one, \
                     both, or a text of your own.",
                )
            });
        }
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
    let query = outline.query.as_ref().map_or("", |query| &query.filter);
    let mut status = Vec::new();
    if let Some(progress) = panel.download {
        status.push(download_status(progress));
    } else if panel.summary.lacks_model && query.is_empty() && !panel.query.lists_pairs {
        status.push("no model: keywords only".to_owned());
    }
    if !panel.marked.is_empty() {
        status.push(format!("{} marked", panel.marked.len()));
    }
    status.extend(pane::filter_status(
        query,
        outline.items.len(),
        outline.total,
    ));
    status
}

fn download_status(progress: DownloadProgress) -> String {
    let percent = (progress.done_bytes * 100 / progress.total_bytes.max(1)).min(100);
    let full_cells = percent as usize * PROGRESS_BAR_CELLS / 100;
    let done = "█".repeat(full_cells);
    let rest = "░".repeat(PROGRESS_BAR_CELLS - full_cells);
    format!("downloading the model {done}{rest} {percent}%")
}

/// Returns `None` until the row's memories have been read.
fn item_row(panel: &MemoryPanel, item: MemoryItem, now: Timestamp) -> Option<ListRow> {
    let (memory, row) = match item {
        MemoryItem::Memory(id) => {
            let memory = panel.rows.get(&id)?;
            let mut row = memory_row(memory, now);
            row.is_marked = panel.marked.contains_key(&id);
            (memory, row)
        }
        MemoryItem::Import(import) => {
            let first = panel.rows.get(&import.first_memory)?;
            let mut text = format!("{} held", import.held_count);
            if !first.fields.source.is_empty() {
                text += &format!(" from {}", one_line(&first.fields.source, MAX_ROW_TEXT));
            }
            (
                first,
                dated_row(("import", Tone::Warning), text, first, now),
            )
        }
        MemoryItem::Pair(pair) => {
            let newer = panel.rows.get(&pair.newer)?;
            let label = likeness_label(pair.likeness);
            (newer, dated_row(label, text_of(newer), newer, now))
        }
    };
    // A global memory has an empty cell, so a home without projects has no such column.
    let project = memory
        .project
        .as_deref()
        .map_or("", |it| scope::name(Some(it)));
    Some(row.with_cells(vec![ListCell::new(
        project,
        theme::ACCENT,
        CellRank::Essential,
    )]))
}

fn text_of(memory: &Memory) -> String {
    one_line(&memory.fields.statement(), MAX_ROW_TEXT)
}

fn dated_row(
    (label, tone): (&str, Tone),
    text: String,
    memory: &Memory,
    now: Timestamp,
) -> ListRow {
    let age = short_duration(now.since(memory.created_at));
    ListRow::new(format!("{label:<10}"), theme::of_tone(tone), text, age)
}

fn memory_row(memory: &Memory, now: Timestamp) -> ListRow {
    let status = memory.status();
    let mut text = text_of(memory);
    // A superseded memory is listed under the one that replaced it.
    if status == MemoryStatus::Superseded {
        text.insert_str(0, "└ ");
    }
    let mut row = dated_row(memory_state(memory, now), text, memory, now);
    if matches!(status, MemoryStatus::Superseded | MemoryStatus::Rejected) {
        row.text.style = theme::QUIET;
    }
    row
}
