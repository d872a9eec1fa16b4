//! Reads the marker and the checkbox of a list item, and ticks items off.

use super::lines::{Checkbox, LineKind};

pub fn parse_list_item(line: &str) -> Option<LineKind> {
    let after_marker = strip_list_marker(line)?;
    if let Some((checkbox, body)) = strip_checkbox(after_marker) {
        return Some(LineKind::ListItem {
            checkbox: Some(checkbox),
            body: body.trim().to_owned(),
        });
    }
    // Without a checkbox the marker needs its space, or "*bold*" and "1.5" would be items.
    if !after_marker.is_empty() && !after_marker.starts_with(char::is_whitespace) {
        return None;
    }
    Some(LineKind::ListItem {
        checkbox: None,
        body: after_marker.trim().to_owned(),
    })
}

fn strip_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')', '、'])
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–'])
    }
}

/// Returns the checkbox that `text` starts with, and the text after it.
fn strip_checkbox(text: &str) -> Option<(Checkbox, &str)> {
    let (mark, rest) = text.trim_start().strip_prefix('[')?.split_once(']')?;
    match mark.trim() {
        "" => Some((Checkbox::Open, rest)),
        "x" | "X" | "✓" | "✔" => Some((Checkbox::Ticked, rest)),
        _ => None,
    }
}

/// Returns the file with the list items on the given lines ticked, and nothing else changed.
pub fn tick_items(file: &str, line_numbers: &[usize]) -> String {
    let mut result = String::with_capacity(file.len());
    for (number, line) in (1..).zip(file.split_inclusive('\n')) {
        if line_numbers.contains(&number)
            && let Some(ticked_line) = tick_line(line)
        {
            result.push_str(&ticked_line);
        } else {
            result.push_str(line);
        }
    }
    result
}

/// Ticks the checkbox of a list item, or adds a ticked one if the item has none. Returns `None` if
/// the line is not an item or is already ticked.
fn tick_line(line: &str) -> Option<String> {
    let LineKind::ListItem { checkbox, .. } = parse_list_item(line.trim())? else {
        return None;
    };
    match checkbox {
        Some(Checkbox::Ticked) => None,
        Some(Checkbox::Open) => {
            let (before_box, rest) = line.split_once('[')?;
            let (_, after_box) = rest.split_once(']')?;
            Some(format!("{before_box}[x]{after_box}"))
        }
        None => {
            let after_marker = line
                .trim_start()
                .trim_start_matches(|c: char| !c.is_whitespace());
            let marker = line.strip_suffix(after_marker)?;
            Some(format!("{marker} [x]{after_marker}"))
        }
    }
}
