//! Names what the network is told about each word and about the heading.
//!
//! The network has a vector for each name that was common in its examples, and ignores the others.
//! It has to be trained again after any change here.

use super::super::fold::{FoldedText, InvisibleChars};
use super::super::heading::section_kind;
use super::super::words::{self, Word, is_cjk};

/// The lengths of a word's endings, in characters. A folded Korean syllable has two or three.
const ENDING_LENGTHS: [usize; 4] = [2, 3, 5, 7];
const STEM_CHARS: usize = 4;
const MAX_SEPARATOR_CHARS: usize = 6;
const MAX_HEADING_WORDS: usize = 6;
const HEADING_STEM_CHARS: usize = 6;
const HEADING_ENDING_CHARS: usize = 3;

/// Returns the features of each word, and then those of the end of the text.
pub fn of_text(folded: &FoldedText, words: &[Word]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let mut row = spelling(word);
        row.extend(word.class.positions().map(|bit| format!("class:{bit}")));
        row.push(format!("gap:{:?}", word.gap_before));
        row.extend(punctuation(word.separator));
        row.extend(word.is_capitalized.then(|| "capital".to_owned()));
        row.extend(word.has_inner_capital.then(|| "inner-capital".to_owned()));
        // Most Chinese words are two characters, each of which is a `Word`.
        if let Some(next) = words.get(index + 1)
            && word.text.starts_with(is_cjk)
            && next.separator.is_empty()
        {
            row.push(format!("pair:{}{}", word.text, start(&next.text, 1)));
        }
        rows.push(row);
    }
    let end_of_words = words.last().map_or(0, |word| word.span.end);
    let mut end = punctuation(&folded.text[end_of_words..]);
    end.push("end".to_owned());
    rows.push(end);
    rows
}

/// Returns the features of the last of some nested headings.
pub fn of_heading(headings: Option<&str>) -> Vec<String> {
    let Some(headings) = headings else {
        return vec!["no-heading".to_owned()];
    };
    let nearest = headings.rsplit('›').next().unwrap_or(headings);
    let folded = FoldedText::new(nearest, InvisibleChars::Remove);
    let words = words::split(&folded);
    let mut row = vec![format!("section:{:?}", section_kind(headings))];
    for word in words.iter().take(MAX_HEADING_WORDS) {
        let text = with_zeros(&word.text);
        row.push(format!("heading:{}", start(&text, HEADING_STEM_CHARS)));
    }
    if let Some(last) = words.last() {
        let text = with_zeros(&last.text);
        row.push(format!("heading-end:{}", end(&text, HEADING_ENDING_CHARS)));
    }
    row
}

fn spelling(word: &Word) -> Vec<String> {
    let text = with_zeros(&word.text);
    if word.in_backticks {
        let first = text.split_whitespace().next().unwrap_or_default();
        let kind = if first == text { "name" } else { "command" };
        return vec![kind.to_owned(), format!("code:{first}")];
    }
    let length = text.chars().count();
    let mut row = vec![format!("word:{text}")];
    for chars in ENDING_LENGTHS.into_iter().filter(|&chars| chars < length) {
        row.push(format!("ending:{}", end(&text, chars)));
    }
    if length > STEM_CHARS {
        row.push(format!("stem:{}", start(&text, STEM_CHARS)));
    }
    if let Some((_, last)) = text.rsplit_once('-') {
        row.extend(["hyphen".to_owned(), format!("word:{last}")]);
    }
    // Thai has no spaces, so one of its `Word`s is a whole phrase.
    if text.contains(|letter| ('\u{e01}'..='\u{e4e}').contains(&letter)) {
        let starts = text.char_indices().skip(1);
        row.extend(starts.map(|(at, _)| format!("stem:{}", start(&text[at..], STEM_CHARS))));
    }
    row
}

fn punctuation(between: &str) -> Vec<String> {
    let shown = start(between, MAX_SEPARATOR_CHARS).replace(char::is_whitespace, "␣");
    let marks = shown.chars().filter(|&mark| mark != '␣');
    let mut row: Vec<_> = marks.map(|mark| format!("mark:{mark}")).collect();
    row.push(format!("between:{shown}"));
    row
}

/// Writes each number as one zero, so that all versions and all dates look alike.
fn with_zeros(text: &str) -> String {
    let mut result = String::new();
    for character in text.chars() {
        if !character.is_ascii_digit() {
            result.push(character);
        } else if !result.ends_with('0') {
            result.push('0');
        }
    }
    result
}

fn start(text: &str, chars: usize) -> &str {
    let cut = text.char_indices().nth(chars);
    cut.map_or(text, |(at, _)| &text[..at])
}

fn end(text: &str, chars: usize) -> &str {
    let cut = text.char_indices().nth_back(chars - 1);
    cut.map_or(text, |(at, _)| &text[at..])
}
