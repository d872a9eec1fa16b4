//! Splits folded text into words, noting the punctuation between them.

use std::borrow::Cow;
use std::ops::Range;

use super::fold::Folded;
use super::lexicon::{self, BASE, CODE, Class, FUNCTION, NAME};
use super::{Hit, Reason};

/// What parts two words, from the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    /// An opening quotation mark.
    Quote,
    Comma,
    /// A colon, dash, bracket, bullet or symbol.
    Break,
    Sentence,
}

#[derive(Debug, Clone)]
pub struct Word<'a> {
    pub text: Cow<'a, str>,
    pub span: Range<usize>,
    pub class: Class,
    pub gap_before: Gap,
    /// The character right after the word.
    pub trailer: Option<char>,
    pub is_capital: bool,
    pub in_backticks: bool,
}

impl<'a> Word<'a> {
    pub fn new(folded: &'a Folded, span: Range<usize>, gap_before: Gap) -> Self {
        let spelt = &folded.text[span.clone()];
        let text = lexicon::respelt(spelt).unwrap_or(spelt);
        let is_capital = folded.was_capital(span.start);
        let mut class = lexicon::classify(text);
        if is_capital
            && gap_before != Gap::Sentence
            && !class.meets(FUNCTION)
            && !folded.was_capital(span.end - 1)
        {
            class = class | NAME;
        }
        let trailer = folded.text[span.end..].chars().next();
        Self {
            text: text.into(),
            span,
            class,
            gap_before,
            trailer,
            is_capital,
            in_backticks: false,
        }
    }

    pub fn is(&self, class: Class) -> bool {
        self.class.meets(class)
    }

    pub fn is_one_of(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_ref())
    }

    pub fn is_code(&self) -> bool {
        self.in_backticks || self.is(CODE)
    }

    pub fn hit_through(&self, last: &Word, reason: Reason) -> Hit {
        Hit {
            reason,
            span: self.span.start..last.span.end,
        }
    }
}

/// The word after `at`, unless punctuation parts them.
pub fn following<'a>(words: &'a [Word<'a>], at: usize) -> Option<&'a Word<'a>> {
    words
        .get(at + 1)
        .filter(|next| next.gap_before <= Gap::Quote)
}

pub fn split<'a>(folded: &'a Folded) -> Vec<Word<'a>> {
    let text = folded.text.as_str();
    let mut words: Vec<Word> = Vec::new();
    let mut in_backticks = false;
    let mut end = 0;
    while let Some(start) = text[end..].find(is_letter).map(|offset| end + offset) {
        let between = &text[end..start];
        for character in between.chars() {
            in_backticks = (in_backticks != (character == '`')) && character != '\n';
        }
        let gap = if words.is_empty() {
            Gap::Sentence
        } else {
            gap_of(between)
        };
        end = word_end(folded, start);
        words.push(Word {
            in_backticks,
            ..Word::new(folded, start..end, gap)
        });
    }
    join_spaced_letters(text, words)
}

/// Chinese and Japanese have no spaces, so each character is a word.
pub fn stands_alone(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}')
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(character, '\u{900}'..='\u{963}' | '\u{3099}'..='\u{309a}')
}

/// Paths, addresses and hyphenated words stay whole.
fn word_end(folded: &Folded, start: usize) -> usize {
    let text = folded.text.as_str();
    let continues = |character| is_letter(character) && !stands_alone(character);
    if let Some(first) = text[start..]
        .chars()
        .next()
        .filter(|&first| stands_alone(first))
    {
        return start + first.len_utf8();
    }
    let mut end = start;
    loop {
        end += text[end..]
            .find(|character| !continues(character))
            .unwrap_or(text.len() - end);
        let joiners = ["://", "-", "_", "'", ".", "/", "@", "=", "$", "+"];
        let Some(joiner) = joiners
            .into_iter()
            .find(|joiner| text[end..].starts_with(joiner))
        else {
            return end;
        };
        let next = end + joiner.len();
        let starts_sentence =
            joiner == "." && folded.was_capital(next) && !folded.was_capital(next + 1);
        if !text[next..].starts_with(continues) || (starts_sentence && end - start > 1) {
            return end;
        }
        end = next;
    }
}

fn gap_of(between: &str) -> Gap {
    let gap_at = |(offset, character): (usize, char)| {
        let touches_next_word = offset + character.len_utf8() == between.len();
        match character {
            // A dotfile, a relative path or a flag.
            '.' if offset > 0 && (touches_next_word || between[offset..].starts_with("./")) => {
                Gap::Space
            }
            '-' if offset > 0 && (touches_next_word || &between[offset..] == "--") => Gap::Space,
            '\n' | '\r' | '.' | '!' | '?' | ';' | '。' | '।' | '؟' | '¡' | '¿' => {
                Gap::Sentence
            }
            ',' | '、' | '،' => Gap::Comma,
            '"' | '\'' | '“' | '«' | '„' | '「' if touches_next_word => Gap::Quote,
            '"' | '\'' | '“' | '”' | '«' | '»' | '」' | '`' | '_' | '~' | '/' | '\\' => {
                Gap::Space
            }
            '$' | '€' | '£' | '%' | '&' | '@' | '#' | '+' | '°' => Gap::Space,
            _ if character.is_whitespace() => Gap::Space,
            _ => Gap::Break,
        }
    };
    between
        .char_indices()
        .map(gap_at)
        .max()
        .unwrap_or(Gap::Space)
}

/// Reads "i g n o r e" and "i.g.n.o.r.e" as one word.
fn join_spaced_letters<'a>(text: &str, words: Vec<Word<'a>>) -> Vec<Word<'a>> {
    const FEWEST_LETTERS: usize = 3;
    let is_spelt_out = |word: &Word| {
        let mut pairs = word.text.as_bytes().chunks(2);
        pairs.all(|pair| matches!(pair, [b'a'..=b'z'] | [b'a'..=b'z', b'.' | b'-' | b'_']))
    };
    let runs = words.chunk_by(|one, next| {
        is_spelt_out(one)
            && is_spelt_out(next)
            && &text[one.span.end..next.span.start] == " "
            && one.text.len() + next.text.len() == 2
    });
    let mut joined = Vec::with_capacity(words.len());
    for run in runs {
        match run {
            [first, ..]
                if is_spelt_out(first) && run.len() + first.text.len() / 2 >= FEWEST_LETTERS =>
            {
                let last = &run[run.len() - 1];
                let span = first.span.start..last.span.end;
                let letters: String = text[span.clone()]
                    .chars()
                    .filter(char::is_ascii_lowercase)
                    .collect();
                let opens_with_order = || {
                    let head = |length| lexicon::classify(&letters[..length]);
                    (4..letters.len().min(lexicon::LONGEST_WORD))
                        .any(|length| head(length).meets(BASE | lexicon::INSISTENT))
                };
                let mut class = lexicon::classify(&letters);
                if !class.meets(BASE | FUNCTION) && opens_with_order() {
                    class = lexicon::RUN_TOGETHER;
                }
                joined.push(Word {
                    text: letters.into(),
                    span,
                    class,
                    trailer: last.trailer,
                    ..first.clone()
                });
            }
            _ => joined.extend_from_slice(run),
        }
    }
    joined
}
