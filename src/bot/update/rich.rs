//! Turns a rich message, which is a tree of headings, lists and tables, into lines of text.

use serde_json::Value;

use super::body::{self, QUOTATION_KINDS, SpanMeaning, SpannedText};
use super::field::Field;

/// The fields in which a block or a piece of text has its words, in the order of reading.
const WORD_FIELDS: [&str; 4] = ["summary", "text", "alternative_text", "expression"];

pub fn flatten(rich_message: &Field) -> SpannedText {
    let mut flat = SpannedText::default();
    for block in rich_message.get("blocks").items() {
        add_block(&mut flat, &block);
    }
    let length = flat.text.trim_end().len();
    let last_span_end = flat.spans.iter().map(|(range, _)| range.end).max();
    flat.text.truncate(length.max(last_span_end.unwrap_or(0)));
    flat
}

/// It goes by the fields and not by the type, so a new kind of block keeps its words.
fn add_block(flat: &mut SpannedText, block: &Field) {
    let start = flat.text.len();
    if let Some(label) = block.optional("label").and_then(|it| it.text()) {
        flat.text.extend([label, " "]);
    }
    if block.has("has_checkbox") {
        let is_checked = block.has("is_checked");
        flat.text.push_str(if is_checked { "[x] " } else { "[ ] " });
    }
    if let Some(attachment) = body::attachment(block) {
        flat.text += &format!("[{}]\n", attachment.kind);
    }
    add_line(flat, block);
    for key in ["blocks", "items"] {
        for child in block.optional(key).iter().flat_map(Field::items) {
            add_block(flat, &child);
        }
    }
    for row in block.optional("cells").iter().flat_map(Field::items) {
        for cell in row.items() {
            flat.text.push_str("| ");
            add_words(flat, &cell);
            flat.text.push(' ');
        }
        flat.text.push_str("|\n");
    }
    let kind = block.value["type"].as_str().unwrap_or_default();
    let quotation = start..flat.text.trim_end().len();
    if QUOTATION_KINDS.contains(&kind) && !quotation.is_empty() {
        flat.spans.push((quotation, SpanMeaning::Quoted));
    }
    for key in ["caption", "credit"] {
        if let Some(footer) = block.optional(key) {
            add_line(flat, &footer);
        }
    }
}

fn add_line(flat: &mut SpannedText, words: &Field) {
    let start = flat.text.len();
    add_words(flat, words);
    if flat.text.len() > start {
        flat.text.push('\n');
    }
}

fn add_words(flat: &mut SpannedText, words: &Field) {
    let start = flat.text.len();
    let parts = match words.value {
        Value::Array(_) => words.items(),
        Value::Object(_) => {
            let fields = WORD_FIELDS.iter().filter_map(|key| words.optional(key));
            fields.collect()
        }
        _ => return flat.text.push_str(words.text().unwrap_or_default()),
    };
    for part in parts {
        add_words(flat, &part);
    }
    let kind = words.value["type"].as_str().unwrap_or_default();
    if let Some(meaning) = SpanMeaning::read(words, kind) {
        flat.spans.push((start..flat.text.len(), meaning));
    }
}
