//! Finds a cron expression in a heading, and parses cron expressions.

use croner::Cron;

use super::fault::ScheduleFault;
use crate::domain::heartbeat::plan::schedule::sample_occurrence;

/// The fields are minute, hour, day of the month, month and weekday.
const FIELD_COUNT: usize = 5;

/// Returns the part of a heading that is meant as a cron expression, in upper case. It may still be
/// invalid, which is for `parse_pattern` to say.
pub fn find_expression(heading: &str) -> Option<String> {
    // In Markdown the stars are often escaped with a backslash.
    let cleaned = heading
        .replace('\\', "")
        .replace(['(', ')', '`', '"', '[', ']', ':'], " ")
        .to_uppercase();
    let words: Vec<&str> = cleaned.split_whitespace().collect();
    let start = (0..words.len()).find(|&index| starts_expression(&words, index))?;

    let mut fields = Vec::new();
    for &word in &words[start..] {
        // A sixth number is kept, so that the expression is refused and not silently cut short.
        let may_be_name = fields.len() < FIELD_COUNT && is_named_field(word);
        if !is_numeric_field(word) && !may_be_name {
            break;
        }
        fields.push(word);
    }
    Some(fields.join(" "))
}

/// Returns every run of five fields in a line of text. This asks for more than `find_expression`
/// does, because stars and numbers have other uses there.
pub fn find_in_text(line: &str) -> Vec<String> {
    let cleaned = line.replace('\\', "").replace("**", " ").to_uppercase();
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !" \t*/,-#?".contains(c);
    let mut expressions = Vec::new();
    for phrase in cleaned.split(is_separator) {
        let words: Vec<&str> = phrase
            .split_whitespace()
            .map(|word| word.trim_end_matches(','))
            .collect();
        let mut rest = &words[..];
        while let Some(fields) = rest.get(..FIELD_COUNT) {
            if is_whole_expression(fields) {
                expressions.push(fields.join(" "));
                rest = &rest[FIELD_COUNT..];
            } else {
                rest = &rest[1..];
            }
        }
    }
    expressions
}

/// Only the month and the weekday can be names. Stars alone may be a rating or an ornament.
fn is_whole_expression(fields: &[&str]) -> bool {
    const NUMERIC_FIELDS: usize = 3;
    let numeric_count = fields
        .iter()
        .take_while(|field| is_numeric_field(field))
        .count();
    let expression = fields.join(" ");
    numeric_count >= NUMERIC_FIELDS
        && fields.contains(&"*")
        && expression.contains(|c: char| c.is_ascii_digit())
        && (numeric_count == FIELD_COUNT || parse_pattern(&expression).is_ok())
}

/// Parses an expression of five fields. One that never matches, such as 30 February, is refused.
pub fn parse_pattern(expression: &str) -> Result<Cron, ScheduleFault> {
    if expression.split(' ').count() != FIELD_COUNT {
        return Err(ScheduleFault::Cron);
    }
    match expression.parse() {
        Ok(pattern) if sample_occurrence(&pattern).is_some() => Ok(pattern),
        _ => Err(ScheduleFault::Cron),
    }
}

/// An expression starts with a numeric field after the word "cron". Without that word it takes
/// several numeric fields with a star among them.
fn starts_expression(words: &[&str], index: usize) -> bool {
    const MIN_UNLABELLED_FIELDS: usize = 3;
    let field_count = words[index..]
        .iter()
        .take(FIELD_COUNT)
        .take_while(|word| is_numeric_field(word))
        .count();
    let fields = &words[index..index + field_count];
    if words[..index].last() == Some(&"CRON") {
        return !fields.is_empty();
    }
    fields.len() >= MIN_UNLABELLED_FIELDS && fields.iter().any(|field| field.contains('*'))
}

/// Recognises fields such as `9`, `*/15` and `1-5`. A dash alone is punctuation.
fn is_numeric_field(word: &str) -> bool {
    let is_field_char = |c: char| c.is_ascii_digit() || matches!(c, '*' | '/' | ',' | '-' | '?');
    word != "-" && word.chars().all(is_field_char)
}

/// Recognises fields such as `JAN`, `MON-FRI` and `FRI#2`.
fn is_named_field(word: &str) -> bool {
    const MAX_NAME_BYTES: usize = 3;
    let mut names = word.split([',', '-', '#']);
    word != "-" && names.all(|name| name.len() <= MAX_NAME_BYTES)
}
