//! Reads a table. Each row is a fact of its own, with the name of each column before its value.

use std::ops::Range;

use super::notes::BlockReading;
use super::{SkippedBecause, blanks};
use crate::domain::memory::markdown::{MarkdownBlock, MarkdownPartKind};

struct Row {
    range: Range<usize>,
    cells: Vec<String>,
}

pub fn read(text: &str, block: &MarkdownBlock) -> BlockReading {
    let mut reading = BlockReading::default();
    let rows = find_rows(text, block);
    let Some((header, body)) = rows.split_first() else {
        return reading;
    };
    if body.is_empty() {
        let source = &text[header.range.clone()];
        reading.skip(header.range.start, SkippedBecause::Blank, source);
    }
    for row in body {
        read_row(&text[row.range.clone()], &header.cells, row, &mut reading);
    }
    reading
}

fn find_rows(text: &str, block: &MarkdownBlock) -> Vec<Row> {
    let mut rows = Vec::new();
    for (kind, range) in &block.parts {
        if *kind == MarkdownPartKind::TableRow {
            rows.push(Row {
                range: range.clone(),
                cells: Vec::new(),
            });
        } else if *kind == MarkdownPartKind::TableCell
            && let Some(row) = rows.last_mut()
        {
            row.cells
                .push(text[range.clone()].trim().replace("\\|", "|"));
        }
    }
    rows
}

fn read_row(source: &str, columns: &[String], row: &Row, reading: &mut BlockReading) {
    let start = row.range.start;
    let mut values = Vec::new();
    let mut left_out = Vec::new();
    let mut has_tick = false;
    let mut has_later_value = false;
    for (index, (column, cell)) in columns.iter().zip(&row.cells).enumerate() {
        let ticked_text = blanks::strip_ticked_box(cell);
        has_tick |= ticked_text.is_some();
        let value = match ticked_text {
            Some("") => "yes",
            Some(text) => text,
            None => cell,
        };
        if let Some(reason) = reason_to_leave_out(column, value) {
            left_out.push((reason, labelled(column, value)));
        } else {
            has_later_value |= index > 0;
            values.push(labelled(column, value));
        }
    }

    let has_later_columns = columns.len() > 1;
    // An empty cell needs no mention.
    left_out.retain(|(reason, _)| *reason != SkippedBecause::Blank);
    let has_empty_box = left_out
        .iter()
        .any(|(it, _)| *it == SkippedBecause::UntickedBox);
    if has_empty_box && !has_tick {
        reading.skip(start, SkippedBecause::UntickedBox, source);
    } else if values.is_empty() || (has_later_columns && !has_later_value) {
        // The first cell alone is a label without a value.
        let reason = left_out
            .first()
            .map_or(SkippedBecause::Blank, |(it, _)| *it);
        reading.skip(start, reason, source);
    } else {
        reading.add_fact(start, values.join("; "));
        for (reason, cell) in left_out {
            reading.skip(start, reason, &cell);
        }
    }
}

fn reason_to_leave_out(column: &str, value: &str) -> Option<SkippedBecause> {
    if blanks::strip_unticked_box(value).is_some() {
        return Some(SkippedBecause::UntickedBox);
    }
    blanks::reason_to_skip_value(column, value)
}

fn labelled(column: &str, value: &str) -> String {
    match column.trim_matches(['*', ':', '：']) {
        "" => value.to_owned(),
        name => format!("{name}: {value}"),
    }
}
