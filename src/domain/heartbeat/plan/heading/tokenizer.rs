//! Splits a text into tokens in English, and remembers how each was written.

use std::ops::Range;

use jiff::civil::Date;
use unicode_normalization::UnicodeNormalization as _;

use super::numbers::{self, leading_run};
use super::tokens::HeadingToken;
use super::translations;
use crate::domain::heartbeat::words::is_word_edge;

/// A word with one of these endings is a name, such as "daily.md" or "monday.com".
const NAME_ENDINGS: &[&str] = &[".com", ".md", ".sh", ".py", ".js", ".txt", ".log"];

pub struct TokenizedText {
    /// The first and the last are always breaks.
    pub tokens: Vec<HeadingToken>,
    /// The bytes of `text` that each token came from.
    spans: Vec<Range<usize>>,
    /// The text with plain forms of full-width characters and of dashes.
    text: String,
}

impl TokenizedText {
    pub fn new(written: &str) -> Self {
        let composed: String = written.nfkc().collect();
        let text = composed.replace(['–', '—', '‑'], "-").replace('。', ".");
        let lowercase = lowercase_in_place(&text);
        let mut tokenized = Self {
            tokens: Vec::new(),
            spans: Vec::new(),
            text,
        };
        tokenized.push(HeadingToken::Break, 0..0);
        let mut offset = 0;
        while offset < lowercase.len() {
            offset += tokenized.read_at(&lowercase, offset);
        }
        tokenized.push(HeadingToken::Break, offset..offset);
        tokenized.join_written_dates();
        tokenized
    }

    /// Returns a run of tokens as it was written.
    pub fn written(&self, range: Range<usize>) -> &str {
        let spans = &self.spans[range];
        match (spans.first(), spans.last()) {
            (Some(first), Some(last)) => &self.text[first.start..last.end],
            _ => "",
        }
    }

    /// Returns all that was written after a token.
    pub fn written_after(&self, index: usize) -> &str {
        &self.text[self.spans[index].end..]
    }

    /// Whether a token is a break that was written, and did not come with a translation.
    pub fn is_written_break(&self, index: usize) -> bool {
        self.tokens[index].is_break()
            && !self.written(index..index + 1).contains(char::is_alphabetic)
    }

    /// Returns the tokens from `start` up to the next break.
    pub fn rest_of_phrase(&self, start: usize) -> Range<usize> {
        let rest = self.tokens[start..].iter();
        start..start + rest.take_while(|token| !token.is_break()).count()
    }

    /// Reads what starts at `offset`, and returns its length in bytes.
    fn read_at(&mut self, text: &str, offset: usize) -> usize {
        let previous = self.tokens.last().unwrap_or(&HeadingToken::Break);
        let Some(translation) = translations::find(text, offset, previous) else {
            let (token, length) = read_token(text, offset);
            if let Some(token) = token {
                self.push(token, offset..offset + length);
            }
            return length;
        };
        let span = offset..offset + translation.spelling.len();
        let mut english_offset = 0;
        while english_offset < translation.english.len() {
            let (token, length) = read_token(translation.english, english_offset);
            if let Some(token) = token {
                self.push(token, span.clone());
            }
            english_offset += length;
        }
        span.len()
    }

    /// Adds a token, unless it is a suffix such as "pm" or "th", which changes what is before it.
    fn push(&mut self, token: HeadingToken, span: Range<usize>) {
        let count = self.tokens.len();
        let suffixed = self
            .tokens
            .last()
            .and_then(|last| numbers::apply_suffix(last, token.word()));
        self.tokens.push(token);
        self.spans.push(span);
        if let Some(suffixed) = suffixed {
            self.join(count - 1..count + 1, suffixed);
            return;
        }
        match &self.tokens[..] {
            // This is how "9点30分" arrives.
            [
                ..,
                HeadingToken::Time(time),
                HeadingToken::Number(minute),
                unit,
            ] if unit.word() == "minutes"
                && self.written(count..count + 1).starts_with(['分', '분']) =>
            {
                let time = numbers::time_token(time.hour(), *minute as i8);
                self.join(count - 2..count + 1, time);
            }
            // "30 minutes apart" is "every 30 minutes".
            [.., HeadingToken::Number(_), _, last] if last.word() == "apart" => {
                self.tokens[count] = HeadingToken::Word("every".to_owned());
                self.tokens[count - 2..].rotate_right(1);
            }
            _ => {}
        }
    }

    fn join(&mut self, range: Range<usize>, token: HeadingToken) {
        let span = self.spans[range.start].start..self.spans[range.end - 1].end;
        self.tokens.splice(range.clone(), [token]);
        self.spans.splice(range, [span]);
    }

    /// Replaces the tokens of "3 March 2027" or "March 3rd, 2027" with a date.
    ///
    /// Without a year the date is malformed, because it cannot be told from one that has passed.
    fn join_written_dates(&mut self) {
        let mut index = 0;
        while let [first, second, third, ..] = &self.tokens[index..] {
            let month_then_day = first.month().zip(second.day_of_month());
            let day_then_month = second.month().zip(first.day_of_month());
            if let Some((month, day)) = month_then_day.or(day_then_month) {
                if let Some(year) = third.year()
                    && let Ok(date) = Date::new(year, month, day)
                {
                    self.join(index..index + 3, HeadingToken::Date(date));
                } else {
                    self.join(index..index + 2, HeadingToken::Malformed);
                }
            }
            index += 1;
        }
    }
}

/// Leaves the few letters whose lower case has another length, so that offsets stay the same.
fn lowercase_in_place(text: &str) -> String {
    let lower = |letter: char| {
        let lowercase = letter.to_lowercase().next();
        lowercase
            .filter(|c| c.len_utf8() == letter.len_utf8())
            .unwrap_or(letter)
    };
    text.chars().map(lower).collect()
}

/// Returns the token that starts at `offset`, if any does, and how many bytes to go on by.
fn read_token(text: &str, offset: usize) -> (Option<HeadingToken>, usize) {
    let rest = &text[offset..];
    let first = rest.chars().next().unwrap_or_default();
    if first.is_ascii_digit() {
        let (token, length) = numbers::read(rest);
        (Some(token), length)
    } else if first.is_alphabetic() {
        let word = leading_word(rest);
        (Some(HeadingToken::Word(word.to_owned())), word.len())
    } else {
        (symbol_token(first, &text[..offset]), first.len_utf8())
    }
}

/// In a script without spaces, a word ends where something with a translation starts.
fn leading_word(text: &str) -> &str {
    let letters = leading_run(text, char::is_alphabetic);
    for (offset, letter) in letters.char_indices().skip(1) {
        let changes_script = letter.is_ascii() != letters.starts_with(|c: char| c.is_ascii());
        if is_word_edge(text, offset)
            && (changes_script || translations::find(text, offset, &HeadingToken::Break).is_some())
        {
            return &letters[..offset];
        }
    }
    let after = &text[letters.len()..];
    let ending = NAME_ENDINGS
        .iter()
        .find(|ending| after.starts_with(**ending));
    &text[..letters.len() + ending.map_or(0, |ending| ending.len())]
}

/// Returns the token for a symbol. Spaces, commas, emoji and most other symbols have none.
fn symbol_token(symbol: char, text_before: &str) -> Option<HeadingToken> {
    match symbol {
        '-' if text_before.ends_with(' ') => Some(HeadingToken::Break),
        '-' => Some(HeadingToken::Hyphen),
        '(' | ')' | '[' | ']' | ':' | ';' | '|' | '.' => Some(HeadingToken::Break),
        '~' if text_before
            .trim_end()
            .ends_with(|c: char| c.is_ascii_digit()) =>
        {
            Some(HeadingToken::Hyphen)
        }
        '@' => Some(HeadingToken::Word("at".to_owned())),
        _ => None,
    }
}
