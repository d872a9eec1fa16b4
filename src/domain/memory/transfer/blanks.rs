//! Recognises the parts of a template that nobody has filled in: labels without a value,
//! placeholders and boxes. In doubt a text is a fact, since a fact can be forgotten later.

use std::sync::LazyLock;

use super::SkippedBecause;
use super::word_list::{WordList, words};

static UNFILLED: LazyLock<WordList> =
    LazyLock::new(|| WordList::new(include_str!("../../../../assets/import/unfilled.txt")));
static PROMPTS: LazyLock<WordList> =
    LazyLock::new(|| WordList::new(include_str!("../../../../assets/import/prompts.txt")));
static SLOTS: LazyLock<WordList> =
    LazyLock::new(|| WordList::new(include_str!("../../../../assets/import/slots.txt")));
static RECORDS: LazyLock<WordList> =
    LazyLock::new(|| WordList::new(include_str!("../../../../assets/import/records.txt")));

const UNTICKED_BOXES: [&str; 5] = ["[ ]", "☐", "⬜", "🔲", "□"];
const TICKED_BOXES: [&str; 7] = ["[x]", "[X]", "[✓]", "[✔]", "☑\u{FE0F}", "☑", "☒"];
const SLOT_BRACKETS: [(&str, &str); 5] = [
    ("{{", "}}"),
    ("[", "]"),
    ("<", ">"),
    ("{", "}"),
    ("【", "】"),
];
const EMPHASIS: [char; 2] = ['*', '_'];
/// What people write in place of a value that they leave out.
const FILLERS: &str = "-–—_*.…?？";
const DASHES: [&str; 3] = [" — ", " – ", " - "];
const MAX_LABEL_WORDS: usize = 6;
const MAX_LABEL_CHARS: usize = 50;
/// A longer text is never taken for a placeholder.
const MAX_PLACEHOLDER_BYTES: usize = 600;

/// Returns the text after a ticked box, if `text` starts with one.
pub fn strip_ticked_box(text: &str) -> Option<&str> {
    let rest = TICKED_BOXES.iter().find_map(|it| text.strip_prefix(it))?;
    let is_box = rest.is_empty() || rest.starts_with(char::is_whitespace) || !text.starts_with('[');
    is_box.then(|| rest.trim_start())
}

/// Returns the text after an unticked box, if `text` starts with one.
pub fn strip_unticked_box(text: &str) -> Option<&str> {
    // "[] Buy milk" is a box, and "[] is the default" is not.
    let without_space = text
        .strip_prefix("[] ")
        .filter(|rest| rest.starts_with(char::is_uppercase));
    let rest = without_space.or_else(|| UNTICKED_BOXES.iter().find_map(|it| text.strip_prefix(it)));
    rest.map(str::trim_start)
}

/// Says why an item or a paragraph is not a fact, if it is not. A ticked box is ignored.
pub fn reason_to_skip(text: &str) -> Option<SkippedBecause> {
    if strip_unticked_box(text).is_some() {
        return Some(SkippedBecause::UntickedBox);
    }
    let text = strip_ticked_box(text).unwrap_or(text);
    if !text.contains(char::is_alphanumeric) {
        return Some(SkippedBecause::Blank);
    }
    if text.len() > MAX_PLACEHOLDER_BYTES {
        return None;
    }
    let text = without_comments(text);
    let text = text.trim();
    if is_placeholder_alone(text) {
        return Some(SkippedBecause::Placeholder);
    }
    let (label, value) = split_field(text).or_else(|| split_at_dash(text))?;
    reason_to_skip_value(label, value)
}

/// Says why the value of a field or of a table's column is not a fact, if it is not.
pub fn reason_to_skip_value(label: &str, value: &str) -> Option<SkippedBecause> {
    if value.len() > MAX_PLACEHOLDER_BYTES {
        return None;
    }
    let value = without_comments(value);
    if value
        .chars()
        .all(|c| c.is_whitespace() || FILLERS.contains(c))
    {
        return Some(SkippedBecause::Blank);
    }
    let value = bare(&value).to_lowercase();
    let is_placeholder = says_unfilled(&value) || is_slot_for(label, &value);
    is_placeholder.then_some(SkippedBecause::Placeholder)
}

/// Splits `Name: Dana` or `**Name:** Dana`. The colons in an address or a time do not count.
pub fn split_field(text: &str) -> Option<(&str, &str)> {
    let (position, colon) = text.match_indices([':', '：']).find(|(position, colon)| {
        let after = text[position + colon.len()..].trim_start_matches(EMPHASIS);
        *colon == "：" || after.is_empty() || after.starts_with(char::is_whitespace)
    })?;
    let label = &text[..position];
    is_label(label).then(|| (label, &text[position + colon.len()..]))
}

fn split_at_dash(text: &str) -> Option<(&str, &str)> {
    let (label, value) = DASHES.iter().find_map(|dash| text.split_once(dash))?;
    (is_label(label) && value.contains(char::is_alphanumeric)).then_some((label, value))
}

fn is_label(text: &str) -> bool {
    text.split_whitespace().count() <= MAX_LABEL_WORDS
        && text.chars().count() <= MAX_LABEL_CHARS
        && !text.contains('\n')
}

/// Whether a text that has no label before it is a placeholder as a whole.
pub fn is_placeholder_alone(text: &str) -> bool {
    // A symbol such as an emoji may come first.
    let is_symbol = |c: char| !c.is_ascii() && !c.is_alphanumeric() && !"（【".contains(c);
    let text = text.trim_start_matches(is_symbol).trim();
    let lowercase = bare(text).to_lowercase();
    if says_unfilled(&lowercase) || is_only_slots(&lowercase) {
        return true;
    }
    // Templates in every language put their prompts in italics and parentheses.
    inside_parentheses(&lowercase).is_some_and(|inside| {
        let is_italic = text.starts_with(EMPHASIS) && !text.starts_with("**");
        is_prompt(inside) || (is_italic && !inside.contains(|c: char| c.is_numeric() || c == '`'))
    })
}

/// Whether the text is a phrase such as "TBD" or "None recorded yet".
fn says_unfilled(lowercase: &str) -> bool {
    let phrase = inside_parentheses(lowercase).or_else(|| inside_slot(lowercase));
    let phrase = bare(phrase.unwrap_or(lowercase));
    if UNFILLED.contains(phrase) {
        return true;
    }
    match phrase.split_whitespace().collect::<Vec<_>>()[..] {
        [last, "yet"] => RECORDS.contains(last),
        ["no" | "none" | "not" | "nothing", last, "yet"] | ["no", _, last, "yet"] => {
            RECORDS.contains(last)
        }
        _ => false,
    }
}

/// Brackets after a label can also hold a real value, as in "Section: [dependencies]". So they
/// count as a slot only if they ask for something or repeat the label.
fn is_slot_for(label: &str, value: &str) -> bool {
    if let Some(inside) = inside_parentheses(value) {
        return is_prompt(inside);
    }
    let Some(inside) = inside_slot(value) else {
        return false;
    };
    let label = bare(label).to_lowercase();
    let repeats_label = words(inside).all(|word| words(&label).any(|other| other == word));
    let is_list = inside.contains(',');
    let names_a_slot = if is_list {
        words(inside).all(|word| SLOTS.contains(word))
    } else {
        SLOTS.occurs_in(inside)
    };
    let has_words = inside.contains(char::is_alphabetic);
    value.starts_with("{{")
        || matches!(inside, "..." | "…")
        || is_prompt(inside)
        || (has_words && !is_data(inside) && (repeats_label || names_a_slot))
}

fn is_prompt(inside: &str) -> bool {
    inside.ends_with(['?', '？']) || inside == "空" || PROMPTS.occurs_in(inside)
}

/// Whether the text has nothing but slots and punctuation, as in `[Date] - [Decision]`.
fn is_only_slots(text: &str) -> bool {
    let mut rest = text.strip_prefix("yyyy-mm-dd").unwrap_or(text);
    let mut has_slot = false;
    while let Some(first) = rest.chars().next() {
        if let Some((inside, after)) = split_slot(rest) {
            // Parentheses after square brackets make a link.
            if after.starts_with('(') || (is_data(inside) && !is_prompt(inside)) {
                return false;
            }
            has_slot = true;
            rest = after;
        } else if first.is_alphanumeric() || first == '`' {
            return false;
        } else {
            rest = &rest[first.len_utf8()..];
        }
    }
    has_slot
}

/// Whether the text in brackets is a value, an address, a wiki link or code.
fn is_data(inside: &str) -> bool {
    inside.contains(|c: char| c.is_numeric() || "[:=@\"`".contains(c))
}

/// Splits `[inside] after`.
fn split_slot(text: &str) -> Option<(&str, &str)> {
    let mut brackets = SLOT_BRACKETS.iter();
    brackets.find_map(|(open, close)| text.strip_prefix(open)?.split_once(close))
}

fn inside_slot(text: &str) -> Option<&str> {
    let (inside, after) = split_slot(text)?;
    after.is_empty().then_some(inside.trim())
}

fn inside_parentheses(text: &str) -> Option<&str> {
    let (inside, after) = text.strip_prefix(['(', '（'])?.split_once([')', '）'])?;
    after.is_empty().then_some(inside.trim())
}

/// Removes the emphasis around a text, and its full stop.
fn bare(text: &str) -> &str {
    let is_wrapping = |c: char| c.is_whitespace() || EMPHASIS.contains(&c);
    text.trim_start_matches(is_wrapping)
        .trim_end_matches(|c| is_wrapping(c) || ".。…".contains(c))
}

/// Templates put hints in comments: `Name: <!-- as in the passport -->`.
fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, comment)) = rest.split_once("<!--")
        && let Some((_, after)) = comment.split_once("-->")
    {
        kept.push_str(before);
        rest = after;
    }
    kept + rest
}
