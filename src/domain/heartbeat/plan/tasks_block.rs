//! Parses a `tasks:` block, in the small part of YAML that such blocks use.
//!
//! ```yaml
//! tasks:
//!   - name: inbox
//!     interval: 30m
//!     prompt: Read the new mail.
//! ```

use super::heading::{self, NotUnderstood};
use super::lines::{LineKind, PlanLine};
use super::schedule::Schedule;

const KNOWN_KEYS: &[&str] = &["name", "interval", "prompt"];

pub struct TasksBlock {
    pub entries: Vec<TaskEntry>,
    /// How many lines the block takes up, including the line `tasks:`.
    pub line_count: usize,
}

/// One list item of the block. A field that is missing is empty.
#[derive(Default)]
pub struct TaskEntry {
    pub line: usize,
    pub name: String,
    pub interval: String,
    pub prompt: String,
    /// The last key of the entry that is not one of `KNOWN_KEYS`.
    pub unknown_key: Option<String>,
}

impl TaskEntry {
    /// Parses the interval, which may be any schedule, or a bare span such as "30m". Returns `None`
    /// if the entry has no interval.
    pub fn schedule(&self) -> Option<Result<Schedule, NotUnderstood>> {
        // YAML allows a comment after the value.
        let interval = self.interval.split(" #").next()?;
        (!interval.is_empty()).then(|| {
            heading::parse_whole_schedule(interval, "").or_else(|error| {
                heading::parse_whole_schedule(&format!("every {interval}"), "").map_err(|_| error)
            })
        })
    }
}

/// Parses the block that starts at the first of `lines`, if one does.
pub fn parse(lines: &[PlanLine]) -> Option<TasksBlock> {
    let (header, rest) = lines.split_first()?;
    if header.kind != LineKind::Text || !header.text.trim().eq_ignore_ascii_case("tasks:") {
        return None;
    }
    // An ordinary list may follow "Tasks:" too, so the first item has to start with a known key.
    let first_item = rest.iter().find(|line| line.kind != LineKind::Blank)?;
    let first_field = YamlField::parse(first_item.item_body()?)?;
    if !KNOWN_KEYS.contains(&first_field.key.as_str()) {
        return None;
    }

    let starts_entry = |line: &PlanLine| line.is_list_item() && line.indent <= first_item.indent;
    let continues_entry = |line: &PlanLine| line.text.is_empty() || line.indent > first_item.indent;
    let body_length = rest
        .iter()
        .take_while(|line| starts_entry(line) || continues_entry(line))
        .count();
    let entries = rest[..body_length]
        .chunk_by(|_, next| !starts_entry(next))
        // The blank lines before the first entry are a chunk too.
        .filter(|chunk| starts_entry(&chunk[0]))
        .map(parse_entry)
        .collect();
    Some(TasksBlock {
        entries,
        line_count: 1 + body_length,
    })
}

/// The line `key: value`.
struct YamlField<'a> {
    /// The key in lower case.
    key: String,
    inline_value: &'a str,
}

impl<'a> YamlField<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (key, value) = text.split_once(':')?;
        let key = key.trim();
        // Several words before a colon are a sentence.
        if key.contains(' ') {
            return None;
        }
        Some(Self {
            key: key.to_lowercase(),
            inline_value: value.trim(),
        })
    }
}

/// Parses the lines of one entry, of which the first is its list item.
fn parse_entry(lines: &[PlanLine]) -> TaskEntry {
    let item = &lines[0];
    let item_body = item.item_body().unwrap_or_default();
    // The keys line up with the first one, which comes after the list marker. A line that is
    // indented further belongs to a value, even if it has a colon.
    let marker_width = item.text.trim().len() - item_body.len();
    let key_indent = item.indent + marker_width;
    let starts_field =
        |line: &PlanLine| line.indent <= key_indent && YamlField::parse(&line.text).is_some();

    let mut entry = TaskEntry {
        line: item.number,
        ..TaskEntry::default()
    };
    for (index, field_lines) in lines.chunk_by(|_, next| !starts_field(next)).enumerate() {
        let key_line = if index == 0 {
            item_body
        } else {
            &field_lines[0].text
        };
        // An item that is not `key: value` is taken as a key, so that it is reported as unknown.
        let field = YamlField::parse(key_line).unwrap_or_else(|| YamlField {
            key: item_body.to_owned(),
            inline_value: "",
        });
        let value = join_value(field.inline_value, &field_lines[1..]);
        match field.key.as_str() {
            "name" => entry.name = value,
            "interval" => entry.interval = value,
            "prompt" => entry.prompt = value,
            _ => entry.unknown_key = Some(field.key),
        }
    }
    entry
}

/// Joins a value with the lines that continue it, without their common indent and without quotes.
fn join_value(inline_value: &str, continuation: &[PlanLine]) -> String {
    // YAML's `|`, `>`, `|-` and so on only announce that the value is on the next lines.
    let is_block_indicator = inline_value
        .trim_end_matches(['-', '+'])
        .trim_matches(['|', '>'])
        .is_empty();
    let mut value = String::new();
    if !is_block_indicator {
        value.push_str(inline_value);
    }
    let common_indent = continuation
        .iter()
        .filter(|line| !line.text.is_empty())
        .map(|line| line.indent)
        .min()
        .unwrap_or(0);
    for line in continuation {
        value.push('\n');
        value.push_str(&" ".repeat(line.indent.saturating_sub(common_indent)));
        value.push_str(line.text.trim_start());
    }
    strip_quotes(value.trim()).to_owned()
}

fn strip_quotes(value: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(value)
}
