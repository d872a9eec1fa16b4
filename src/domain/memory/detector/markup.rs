//! Finds the parts of a text that are code: spans in backticks, and routes such as `/users/{id}`.
//!
//! To the sentence around it, each of them is a single noun.

use std::ops::Range;

/// Returns the contents of the spans in backticks. Spans with only spaces between them count as
/// one, so that a sentence cannot be hidden by quoting each of its words.
pub fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut position = 0;
    while let Some(offset) = text[position..].find('`') {
        let start = skip_backticks(text, position + offset);
        position = start;
        let Some(end) = closing_backtick(text, start) else {
            continue;
        };
        position = skip_backticks(text, end);
        match spans.last_mut() {
            Some(last) if text[last.end..start].trim_matches(['`', ' ']).is_empty() => {
                last.end = end;
            }
            _ => spans.push(start..end),
        }
    }
    spans
}

/// Returns the position after the backticks at `position`.
pub fn skip_backticks(text: &str, position: usize) -> usize {
    text.len() - text[position..].trim_start_matches('`').len()
}

/// Finds the backtick that closes a span whose content begins at `start`.
fn closing_backtick(text: &str, start: usize) -> Option<usize> {
    let end = start + text[start..].find(['`', '\n'])?;
    let after = text[end..].strip_prefix('`')?;
    let content = &text[start..end];
    // In "`use `pnpm` here`" the second backtick opens a span.
    let opens_another = content.ends_with(' ') && after.starts_with(|next: char| next != ' ');
    (!content.trim().is_empty() && !opens_another).then_some(end)
}

/// Finds the end of a route or an absolute path whose first word begins at `start`.
pub fn route_end(text: &str, start: usize) -> usize {
    let mut end = start;
    let mut previous = '/';
    for (offset, character) in text[start..].char_indices() {
        if character.is_ascii_alphanumeric() || matches!(character, '}' | '>' | ']') {
            end = start + offset + 1;
        } else {
            let starts_parameter = previous == '/' && matches!(character, ':' | '{' | '<' | '[');
            if !starts_parameter && !matches!(character, '/' | '-' | '_' | '.' | '?' | '=' | '&') {
                break;
            }
        }
        previous = character;
    }
    end
}

/// Whether `word` is an HTTP method, or several of them as in "GET/POST".
pub fn is_http_method(word: &str) -> bool {
    const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    word.split('/').all(|part| {
        METHODS
            .iter()
            .any(|method| method.eq_ignore_ascii_case(part))
    })
}
