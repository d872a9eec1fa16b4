//! A `tasks:` block: entries with a name, an interval and a prompt, in the part of YAML that such files use.

use super::lines::{Line, Shape};

#[derive(Default)]
pub struct Entry {
    pub line: usize,
    pub name: String,
    pub interval: String,
    pub prompt: String,
    /// A key that is none of those three.
    pub stray: Option<String>,
}

/// If a block starts at the first line: its entries, and how many lines it takes up.
pub fn read(lines: &[Line]) -> Option<(Vec<Entry>, usize)> {
    let (head, rest) = lines
        .split_first()
        .filter(|(head, _)| head.text.trim().eq_ignore_ascii_case("tasks:"))?;
    let first = rest
        .iter()
        .find(|line| line.shape != Shape::Blank)
        .filter(|_| head.shape == Shape::Text)?;
    let opens =
        |line: &Line| matches!(line.shape, Shape::Item { .. }) && line.indent <= first.indent;
    let Shape::Item { body, .. } = &first.shape else {
        return None;
    };
    field(body).filter(|(key, _)| ["name", "interval", "prompt"].contains(&key.as_str()))?;
    let length = rest
        .iter()
        .take_while(|line| line.text.is_empty() || line.indent > first.indent || opens(line))
        .count();
    let entries = rest[..length]
        .chunk_by(|_, next| !opens(next))
        .filter(|lines| opens(&lines[0]));
    Some((entries.map(entry).collect(), 1 + length))
}

fn field(text: &str) -> Option<(String, &str)> {
    let (key, value) = text
        .trim()
        .split_once(':')
        .filter(|(key, _)| !key.trim_end().contains(' '))?;
    Some((key.trim().to_lowercase(), value.trim()))
}

fn entry(lines: &[Line]) -> Entry {
    let mut entry = Entry {
        line: lines[0].number,
        ..Entry::default()
    };
    let opening = if let Shape::Item { body, .. } = &lines[0].shape {
        body
    } else {
        ""
    };
    let key_indent = lines[0].indent + lines[0].text.trim().len() - opening.len();
    let starts_field = |line: &Line| line.indent <= key_indent && field(&line.text).is_some();
    for (index, lines) in lines.chunk_by(|_, next| !starts_field(next)).enumerate() {
        let (key, inline) = field(if index == 0 { opening } else { &lines[0].text })
            .unwrap_or((opening.to_owned(), ""));
        let margin = lines[1..]
            .iter()
            .filter(|line| !line.text.is_empty())
            .map(|line| line.indent)
            .min()
            .unwrap_or(0);
        let below = lines[1..]
            .iter()
            .map(|line| " ".repeat(line.indent.saturating_sub(margin)) + line.text.trim_start());
        let inline = if inline
            .trim_end_matches(['-', '+'])
            .trim_matches(['|', '>'])
            .is_empty()
        {
            ""
        } else {
            inline
        };
        let value = [inline.to_owned()]
            .into_iter()
            .chain(below)
            .collect::<Vec<_>>()
            .join("\n");
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| value.trim().strip_prefix(quote)?.strip_suffix(quote));
        let value = unquoted.unwrap_or(value.trim()).to_owned();
        match key.as_str() {
            "name" => entry.name = value,
            "interval" => entry.interval = value,
            "prompt" => entry.prompt = value,
            _ => entry.stray = Some(key),
        }
    }
    entry
}
