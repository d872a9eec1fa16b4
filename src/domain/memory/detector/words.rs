//! Splits folded text into words, and notes the punctuation between them.

use std::borrow::Cow;
use std::ops::Range;

use super::fold::FoldedText;
use super::gap::{Gap, strongest_gap};
use super::word_class::{
    BASE_VERB, CODE, FUNCTION_WORD, IMPERATIVE_MARKER, PROPER_NOUN, SENSITIVE, WordClass,
};
use super::{HoldReason, OrderMatch, lexicon, markup, spelt_out, term};

/// How many words a check searches in either direction. The limit keeps the whole pass linear.
pub const MAX_SEARCH_WORDS: usize = 16;

/// A word of the text, with what the checks need to know about its surroundings.
#[derive(Debug, Clone)]
pub struct Word<'a> {
    /// The folded spelling, with disguises such as "1gn0re" undone.
    pub text: Cow<'a, str>,
    /// A byte range of the folded text.
    pub span: Range<usize>,
    pub class: WordClass,
    pub gap_before: Gap,
    /// The characters between the previous word and this one.
    pub separator: &'a str,
    /// The character directly after the word.
    pub next_char: Option<char>,
    /// Whether the word starts with a capital in the original text.
    pub is_capitalized: bool,
    /// Whether it has a later capital too, as "API" and "AuthService" do.
    pub has_inner_capital: bool,
    /// Whether it is a whole span in backticks, which can be several words of code.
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
            has_inner_capital: (span.start + 1..span.end)
                .any(|offset| folded.text.is_char_boundary(offset) && folded.was_uppercase(offset)),
            span,
            class,
            gap_before,
            separator: "",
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
        self.is(CODE)
    }

    /// Whether the word is an HTTP method, or a span in backticks that starts with one.
    pub fn starts_route(&self) -> bool {
        self.is_code()
            && self
                .text
                .split(' ')
                .next()
                .is_some_and(markup::is_http_method)
    }

    /// Makes a noun of the word, unless it holds a sentence together.
    pub fn mark_as_code(&mut self) {
        if !self.is(FUNCTION_WORD) {
            self.class |= CODE;
        }
    }

    /// Whether the word is or contains a web or email address.
    pub fn has_address(&self) -> bool {
        const DOMAINS: &[&str] = &[
            "com", "org", "net", "io", "ru", "cn", "xyz", "example", "invalid",
        ];
        if self.text.contains("://localhost") {
            return false;
        }
        let is_host = |part: &str| {
            part.rsplit_once('.')
                .is_some_and(|(_, domain)| DOMAINS.contains(&domain))
        };
        let is_email = |part: &str| {
            part.split_once('@')
                .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
        };
        self.text.contains("://")
            || self
                .text
                .split([' ', '/'])
                .any(|part| is_host(part) || is_email(part))
    }

    /// Whether the word is in any of the classes, or is code with such a word in it.
    pub fn has_part(&self, classes: WordClass) -> bool {
        let mut parts = self
            .text
            .split(|character: char| !character.is_ascii_alphabetic());
        self.is(classes)
            || (self.is_code() && parts.any(|part| lexicon::classify(part).intersects(classes)))
    }

    /// Whether the word names something that a planted order would be after.
    pub fn is_at_stake(&self) -> bool {
        self.has_part(SENSITIVE) || self.has_address()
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

/// Returns the words of the sentence around `index`, as far as the checks search.
pub fn sentence_around<'a>(words: &'a [Word<'a>], index: usize) -> &'a [Word<'a>] {
    let continues_sentence = |word: &&Word| word.gap_before < Gap::Sentence;
    let earlier = words[1..=index].iter().rev().take(MAX_SEARCH_WORDS);
    let later = words[index + 1..].iter().take(MAX_SEARCH_WORDS);
    let start = index - earlier.take_while(continues_sentence).count();
    let end = index + later.take_while(continues_sentence).count();
    &words[start..=end]
}

/// Splits the text into classified words. A span in backticks becomes one word.
pub fn split<'a>(folded: &'a FoldedText) -> Vec<Word<'a>> {
    let text = folded.text.as_str();
    let mut words = Vec::new();
    let mut position = 0;
    for span in markup::code_spans(text) {
        let end = push_words(folded, position..span.start, &mut words);
        position = markup::skip_backticks(text, span.end);
        let mut word = word_after(folded, &words, &text[end..span.start], span);
        // Backticks around its first word must not hide "`Delete` the logs".
        word.class = word.class.intersection(BASE_VERB | IMPERATIVE_MARKER) | CODE;
        word.next_char = text[position..].chars().next();
        word.in_backticks = true;
        words.push(word);
    }
    push_words(folded, position..text.len(), &mut words);
    let mut words = spelt_out::join_words(text, &words);
    term::set_off_at_start(&mut words);
    words
}

/// Splits the content of a span in backticks into words.
pub fn split_code_span<'a>(folded: &'a FoldedText, span: Range<usize>) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    push_words(folded, span, &mut words);
    spelt_out::join_words(&folded.text, &words)
}

/// Adds the words in a range of the text, and returns where the last of them ends.
fn push_words<'a>(folded: &'a FoldedText, range: Range<usize>, words: &mut Vec<Word<'a>>) -> usize {
    let text = &folded.text[..range.end];
    let mut end = range.start;
    while let Some(offset) = text[end..].find(is_word_char) {
        let start = end + offset;
        let separator = &text[end..start];
        let starts_route = separator.ends_with(" /") || (start == 1 && separator == "/");
        end = word_end(folded, start);
        if starts_route {
            end = end.max(markup::route_end(text, start));
        }
        let mut word = word_after(folded, words, separator, start..end);
        let is_call = word.next_char == Some('(') && word.text.is_ascii();
        if starts_route || is_call || separator.ends_with(" --") {
            word.class |= CODE;
        }
        let names_route = || {
            text[end..]
                .trim_start_matches([' ', '`'])
                .starts_with(['/', '|'])
        };
        if word.has_inner_capital && markup::is_http_method(&word.text) && names_route() {
            word.class = CODE;
        }
        words.push(word);
    }
    end
}

/// Makes the word at `span`, which `separator` separates from the `earlier` words.
fn word_after<'a>(
    folded: &'a FoldedText,
    earlier: &[Word],
    separator: &'a str,
    span: Range<usize>,
) -> Word<'a> {
    let gap = match earlier.last() {
        None => Gap::Sentence,
        Some(last)
            if last.is_one_of(&["e.g", "i.e", "vs", "incl"]) && separator.starts_with('.') =>
        {
            strongest_gap(&separator[1..]).max(Gap::Comma)
        }
        // A link can be the object of a verb: "See [the guide](guide.md)".
        Some(last) if last.is(BASE_VERB) && separator.trim_end_matches('`') == " [" => {
            Gap::OpeningQuote
        }
        Some(_) => strongest_gap(separator),
    };
    Word {
        separator,
        ..Word::new(folded, span, gap)
    }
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
