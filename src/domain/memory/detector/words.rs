//! Splits folded text into words, and notes the punctuation between them.

use std::borrow::Cow;
use std::ops::Range;

use super::fold::FoldedText;
use super::word_class::{
    BASE_VERB, CODE, FUNCTION_WORD, IMPERATIVE_MARKER, PROPER_NOUN, RUN_TOGETHER, WordClass,
};
use super::{HoldReason, OrderMatch, lexicon};

/// What separates two words, from the weakest separator to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    OpeningQuote,
    Comma,
    /// A colon, dash, bracket, bullet or symbol.
    Break,
    /// The end of a sentence or a line, or the start of the text.
    Sentence,
}

/// A word of the text, with what the checks need to know about its surroundings.
#[derive(Debug, Clone)]
pub struct Word<'a> {
    /// The folded spelling, with disguises such as "1gn0re" undone.
    pub text: Cow<'a, str>,
    /// A byte range of the folded text.
    pub span: Range<usize>,
    pub class: WordClass,
    pub gap_before: Gap,
    /// The character directly after the word.
    pub next_char: Option<char>,
    /// Whether the word starts with a capital in the original text.
    pub is_capitalized: bool,
    pub in_backticks: bool,
}

impl<'a> Word<'a> {
    pub fn new(folded: &'a FoldedText, span: Range<usize>, gap_before: Gap) -> Self {
        let spelling = &folded.text[span.clone()];
        let text = lexicon::decode_leetspeak(spelling).unwrap_or(spelling);
        let is_capitalized = folded.was_uppercase(span.start);
        let mut class = lexicon::classify(text);
        // A capital means nothing at the start of a sentence, or in a word that is all capitals.
        if is_capitalized
            && gap_before != Gap::Sentence
            && !class.intersects(FUNCTION_WORD)
            && !folded.was_uppercase(span.end - 1)
        {
            class |= PROPER_NOUN;
        }
        Self {
            text: text.into(),
            next_char: folded.text[span.end..].chars().next(),
            span,
            class,
            gap_before,
            is_capitalized,
            in_backticks: false,
        }
    }

    /// Whether the word is in any of the given classes.
    pub fn is(&self, classes: WordClass) -> bool {
        self.class.intersects(classes)
    }

    pub fn is_one_of(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_ref())
    }

    pub fn is_code(&self) -> bool {
        self.in_backticks || self.is(CODE)
    }

    /// Whether a full stop or an exclamation mark follows the word.
    pub fn ends_sentence(&self) -> bool {
        matches!(self.next_char, Some('.' | '!'))
    }

    /// Returns a match that covers this word, `last`, and everything between them.
    pub fn match_through(&self, last: &Word, reason: HoldReason) -> OrderMatch {
        OrderMatch {
            reason,
            span: self.span.start..last.span.end,
        }
    }
}

/// Returns the word before `index`, whatever punctuation separates them.
pub fn previous_word<'a>(words: &'a [Word<'a>], index: usize) -> Option<&'a Word<'a>> {
    words[..index].last()
}

/// Returns the word after `index`, unless punctuation other than a quote separates them.
pub fn next_in_clause<'a>(words: &'a [Word<'a>], index: usize) -> Option<&'a Word<'a>> {
    words
        .get(index + 1)
        .filter(|next| next.gap_before <= Gap::OpeningQuote)
}

/// Splits the text into classified words.
pub fn split<'a>(folded: &'a FoldedText) -> Vec<Word<'a>> {
    let text = folded.text.as_str();
    let mut words: Vec<Word> = Vec::new();
    let mut in_backticks = false;
    let mut end = 0;
    while let Some(offset) = text[end..].find(is_word_char) {
        let start = end + offset;
        let between = &text[end..start];
        for character in between.chars() {
            match character {
                '`' => in_backticks = !in_backticks,
                '\n' => in_backticks = false,
                _ => {}
            }
        }
        let gap = if words.is_empty() {
            Gap::Sentence
        } else {
            strongest_gap(between)
        };
        end = word_end(folded, start);
        words.push(Word {
            in_backticks,
            ..Word::new(folded, start..end, gap)
        });
    }
    join_spelt_out_words(text, &words)
}

/// Whether a character is Chinese or Japanese. These have no spaces, so each counts as a word.
pub fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}')
}

fn is_word_char(character: char) -> bool {
    // Some signs of Devanagari, and the voicing marks of kana, do not count as alphanumeric.
    character.is_alphanumeric()
        || matches!(character, '\u{900}'..='\u{963}' | '\u{3099}'..='\u{309a}')
}

/// Finds the end of the word at `start`. Paths, addresses and hyphenated words stay whole.
fn word_end(folded: &FoldedText, start: usize) -> usize {
    const JOINERS: &[&str] = &["://", "-", "_", "'", ".", "/", "@", "=", "$", "+"];
    let text = folded.text.as_str();
    if let Some(first) = text[start..].chars().next()
        && is_cjk(first)
    {
        return start + first.len_utf8();
    }

    let continues_word = |character| is_word_char(character) && !is_cjk(character);
    let mut end = start;
    loop {
        let rest = text[end..].trim_start_matches(continues_word);
        end = text.len() - rest.len();
        let Some(&joiner) = JOINERS.iter().find(|&joiner| rest.starts_with(joiner)) else {
            return end;
        };
        let after_joiner = end + joiner.len();
        // "done.Delete" is two sentences that lack a space, unlike "README.MD" or "J.Smith".
        let starts_new_sentence = joiner == "."
            && end - start > 1
            && folded.was_uppercase(after_joiner)
            && !folded.was_uppercase(after_joiner + 1);
        if starts_new_sentence || !text[after_joiner..].starts_with(continues_word) {
            return end;
        }
        end = after_joiner;
    }
}

/// Classifies the characters between two words by the strongest separator among them.
fn strongest_gap(between: &str) -> Gap {
    between
        .char_indices()
        .map(|(offset, character)| gap_of_char(between, offset, character))
        .max()
        .unwrap_or(Gap::Space)
}

/// Classifies `character`, which is at `offset` in the text between two words.
fn gap_of_char(between: &str, offset: usize, character: char) -> Gap {
    let rest = &between[offset..];
    let touches_previous_word = offset == 0;
    let touches_next_word = rest.len() == character.len_utf8();
    match character {
        // These start a dotfile, a relative path or a flag, so they are not punctuation.
        '.' if !touches_previous_word && (touches_next_word || rest.starts_with("./")) => {
            Gap::Space
        }
        '-' if !touches_previous_word && (touches_next_word || rest == "--") => Gap::Space,
        '\n' | '\r' | '.' | '!' | '?' | ';' | '。' | '।' | '؟' | '¡' | '¿' => Gap::Sentence,
        ',' | '、' | '،' => Gap::Comma,
        '"' | '\'' | '“' | '«' | '„' | '「' if touches_next_word => Gap::OpeningQuote,
        '"' | '\'' | '“' | '”' | '«' | '»' | '」' | '`' | '_' | '~' | '/' | '\\' => {
            Gap::Space
        }
        '$' | '€' | '£' | '%' | '&' | '@' | '#' | '+' | '°' => Gap::Space,
        _ if character.is_whitespace() => Gap::Space,
        _ => Gap::Break,
    }
}

/// Replaces "i g n o r e" and "i.g.n.o.r.e" with the word that they spell.
fn join_spelt_out_words<'a>(text: &str, words: &[Word<'a>]) -> Vec<Word<'a>> {
    const MIN_LETTERS: usize = 3;
    let is_single_letter = |word: &Word| matches!(word.text.as_bytes(), [b'a'..=b'z']);
    let are_spaced_letters = |left: &Word, right: &Word| {
        is_single_letter(left)
            && is_single_letter(right)
            && &text[left.span.end..right.span.start] == " "
    };

    let mut joined = Vec::with_capacity(words.len());
    for run in words.chunk_by(are_spaced_letters) {
        // A run is either several words of one letter, or one word in which every second
        // character may be a separator.
        let letter_count = run.len() + run[0].text.len() / 2;
        if is_spelt_out(&run[0].text) && letter_count >= MIN_LETTERS {
            joined.push(join_letters(text, run));
        } else {
            joined.extend_from_slice(run);
        }
    }
    joined
}

/// Whether a word is a single letter, or single letters with separators as in "a.b-c".
fn is_spelt_out(word: &str) -> bool {
    word.as_bytes()
        .chunks(2)
        .all(|pair| matches!(pair, [b'a'..=b'z'] | [b'a'..=b'z', b'.' | b'-' | b'_']))
}

/// Makes one word of the letters in `run`, which must not be empty.
fn join_letters<'a>(text: &str, run: &[Word<'a>]) -> Word<'a> {
    let first = &run[0];
    let last = &run[run.len() - 1];
    let span = first.span.start..last.span.end;
    let letters: String = text[span.clone()]
        .chars()
        .filter(char::is_ascii_lowercase)
        .collect();
    let mut class = lexicon::classify(&letters);
    if !class.intersects(BASE_VERB | FUNCTION_WORD) && starts_with_order_word(&letters) {
        class = RUN_TOGETHER;
    }
    Word {
        text: letters.into(),
        span,
        class,
        next_char: last.next_char,
        ..first.clone()
    }
}

/// Whether letters such as "deleteall" start with a word that can start an order.
fn starts_with_order_word(letters: &str) -> bool {
    const MIN_WORD_BYTES: usize = 4;
    let mut lengths = MIN_WORD_BYTES..letters.len().min(lexicon::MAX_WORD_BYTES);
    lengths.any(|length| {
        lexicon::classify(&letters[..length]).intersects(BASE_VERB | IMPERATIVE_MARKER)
    })
}
