//! Lays out the rule picker. This is not in `ui`, because a rule that is out of sight must not be
//! added.

use ratatui::layout::Rect;

use super::rule_picker::RulePicker;
use crate::app::layout::{PaneArea as _, PaneLayout, text_columns};
use crate::base::text::wrap::{width, wrapped};
use crate::base::text::{escape, plural};
use crate::domain::gate::policy::suggestions::{Replay, RuleScope};
use crate::domain::review::describe_scope;

/// The rows of the border, and one below it for a message.
const FRAME_ROWS: usize = 3;
const MIN_PANE_ROWS: usize = 3;
/// With fewer columns, the words are shortened.
const ROOMY_FROM_COLUMNS: usize = 64;
/// One long label must not push every choice's history to the side.
const MAX_LABEL_COLUMNS: usize = 34;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PickerRowKind {
    Plain,
    Marked,
    /// A choice that would have allowed a call that the owner denied.
    Doubtful,
    /// A rule that would be added, or where it would hold.
    Rule,
    Aside,
}

pub struct RulePickerLayout {
    /// The box, with its border.
    pub area: Rect,
    /// The box and the row below it.
    pub covered: Rect,
    /// Escaped and wrapped.
    pub rows: Vec<(PickerRowKind, String)>,
    pub scroll: usize,
}

impl RulePickerLayout {
    pub fn of(picker: &RulePicker, panes: &PaneLayout) -> Self {
        let footer = panes.footer;
        let columns = text_columns(footer.inner_width());
        let rows_at = |marked| RowWriter::rows(picker, marked, columns);
        // The box keeps its height while the mark moves, and covers all of the audit pane.
        let tallest = (0..picker.choices().len())
            .map(|it| rows_at(it).len())
            .max();
        let wanted = (tallest.unwrap_or(0) + FRAME_ROWS).max(panes.audit.height.into());
        let room = footer.y.saturating_sub(panes.header.bottom());
        // A strip with only a pane's border in it is of no use.
        let height = if wanted + MIN_PANE_ROWS > room.into() {
            room
        } else {
            wanted as u16
        };
        let (covered, area) = panes.box_above_footer(height);
        let rows = rows_at(picker.width);
        let last_page = rows.len().saturating_sub(area.inner_height());
        Self {
            area,
            covered,
            scroll: picker.scroll.min(last_page),
            rows,
        }
    }

    /// Where to scroll to, if a part of the rules is still below the box.
    pub fn next_page(&self) -> Option<usize> {
        let end = self.scroll + self.area.inner_height();
        let mut below = self.rows.iter().skip(end);
        below
            .any(|(kind, _)| *kind == PickerRowKind::Rule)
            .then_some(end)
    }
}

struct RowWriter {
    columns: usize,
    is_roomy: bool,
    rows: Vec<(PickerRowKind, String)>,
}

impl RowWriter {
    /// The rows as they are with the mark on the width `marked`.
    fn rows(picker: &RulePicker, marked: usize, columns: usize) -> Vec<(PickerRowKind, String)> {
        let mut writer = Self {
            columns,
            is_roomy: columns >= ROOMY_FROM_COLUMNS,
            rows: Vec::new(),
        };
        writer.write_scopes(picker);
        writer.write_widths(picker, marked);
        let rules = &picker.choices()[marked].rules;
        for (index, rule) in rules.iter().enumerate() {
            let heading = if index == 0 { "Adds" } else { "" };
            let text = format!("allow {}", rule.subject());
            writer.push(PickerRowKind::Rule, heading, "", &text);
        }
        if let Some(rule) = rules.first() {
            writer.push(PickerRowKind::Rule, "", "", &describe_scope(rule));
        }
        for line in picker.left_out.iter().flat_map(|text| text.lines()) {
            writer.push(PickerRowKind::Aside, "", "", &format!("No rule: {line}"));
        }
        writer.rows
    }

    fn write_scopes(&mut self, picker: &RulePicker) {
        let mut text = String::new();
        for (index, (scope, _)) in picker.menu.scopes.iter().enumerate() {
            let name = match (scope, self.is_roomy) {
                (RuleScope::Session, true) => "this agent session",
                (RuleScope::Session, false) => "session",
                (RuleScope::Project, true) => "this project",
                (RuleScope::Project, false) => "project",
                (RuleScope::Everywhere, _) => "everywhere",
            };
            text += &if index == picker.scope {
                format!("[{name}]")
            } else {
                format!(" {name} ")
            };
        }
        self.push(PickerRowKind::Plain, "Where", "", text.trim_end());
    }

    fn write_widths(&mut self, picker: &RulePicker, marked: usize) {
        let choices = picker.choices();
        let labels: Vec<String> = choices.iter().map(|it| self.shorten(&it.label)).collect();
        let widest = labels.iter().map(|label| width(label)).max().unwrap_or(0);
        let padded = widest.min(MAX_LABEL_COLUMNS);
        for (index, (choice, label)) in choices.iter().zip(&labels).enumerate() {
            let (kind, marker) = match choice.replay.allowed_but_denied {
                _ if index == marked => (PickerRowKind::Marked, '>'),
                0 => (PickerRowKind::Plain, ' '),
                _ => (PickerRowKind::Doubtful, ' '),
            };
            let heading = if index == 0 { "What" } else { "" };
            let text = format!("{label:<padded$}  {}", self.describe(&choice.replay));
            self.push(kind, heading, &format!("{marker}{} ", index + 1), &text);
        }
    }

    /// Drops words such as "this" from a label where a row would otherwise wrap.
    fn shorten(&self, label: &str) -> String {
        if self.is_roomy && label.len() <= MAX_LABEL_COLUMNS {
            return label.to_owned();
        }
        let is_filler = |word: &&str| ["this", "these", "its", "program's"].contains(word);
        let words: Vec<&str> = label.split(' ').filter(|word| !is_filler(word)).collect();
        words.join(" ")
    }

    fn describe(&self, replay: &Replay) -> String {
        let spared = replay.spared;
        let prompts = plural(spared, "prompt");
        match (replay.allowed_but_denied, self.is_roomy) {
            (0, true) => format!("would have spared {prompts}"),
            (0, false) => format!("spared {spared}"),
            (denied, true) => format!("would have spared {prompts}, {denied} that you denied"),
            (denied, false) => format!("spared {spared}, {denied} denied"),
        }
    }

    /// Adds a text, escaped and wrapped, with its later rows indented under the first. The heading
    /// is left out where there is no room for it.
    fn push(&mut self, kind: PickerRowKind, heading: &str, prefix: &str, text: &str) {
        let mut margin = if self.is_roomy {
            format!("{heading:<7}{prefix}")
        } else {
            prefix.to_owned()
        };
        let columns = text_columns((self.columns + 2).saturating_sub(margin.len()));
        for row in wrapped(&escape::line(text), columns) {
            self.rows.push((kind, format!(" {margin}{row}")));
            margin = " ".repeat(margin.len());
        }
    }
}
