//! The text of a message, with its styles.
//!
//! Styles are *entities*: ranges that are sent beside the text, so nothing in it is read as markup.
//! Telegram still turns addresses, `/commands` and `@names` into links, except inside code. So
//! whatever could become a link is set as code.

use std::ops::Range;

use teloxide::types::{MessageEntity, MessageEntityKind};

use crate::base::text::redact::{Maskable, Redactor};
use crate::base::text::{escape, one_line};
use crate::domain::outbox::utf16_length;

/// Telegram ignores any further ones.
const MAX_ENTITIES: usize = 100;
/// A word with this many digits may be taken for a telephone number.
const MIN_PHONE_DIGITS: usize = 9;
const LINK_CHARACTERS: [char; 6] = ['/', '@', '#', '$', '.', '。'];
/// At the end of a word, these belong to the sentence.
const PUNCTUATION: [char; 9] = ['.', '。', ',', ';', ':', '!', '?', '"', ')'];

#[derive(Clone, Debug, Default)]
pub struct RichText {
    text: String,
    entities: Vec<MessageEntity>,
    /// The length of `text` in UTF-16 units.
    units: usize,
}

impl RichText {
    pub fn of(text: &str) -> Self {
        let mut rich = Self::default();
        rich.plain(text);
        rich
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The length in UTF-16 units, in which Telegram's limits are counted.
    pub fn units(&self) -> usize {
        self.units
    }

    /// With more styles than Telegram takes, all of the text is one block of code.
    pub fn entities(&self) -> Vec<MessageEntity> {
        if self.entities.len() > MAX_ENTITIES {
            return vec![MessageEntity::pre(None, 0, self.units)];
        }
        self.entities.clone()
    }

    pub fn plain(&mut self, text: &str) -> &mut Self {
        self.push_without_links(text, None)
    }

    pub fn bold(&mut self, text: &str) -> &mut Self {
        self.push_without_links(text, Some(MessageEntityKind::Bold))
    }

    pub fn code(&mut self, text: &str) -> &mut Self {
        self.push(text, Some(MessageEntityKind::Code))
    }

    pub fn code_block(&mut self, language: Option<&str>, text: &str) -> &mut Self {
        let language = language.map(str::to_owned);
        self.push(text, Some(MessageEntityKind::Pre { language }))
    }

    /// Starts a line with a bold label.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.plain("\n").bold(label)
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        for entity in &other.entities {
            let mut moved = entity.clone();
            moved.offset += self.units;
            self.entities.push(moved);
        }
        self.push(&other.text, None)
    }

    fn push_without_links(&mut self, text: &str, style: Option<MessageEntityKind>) -> &mut Self {
        for line in text.split_inclusive('\n') {
            let links = span_of_links(line).unwrap_or(0..0);
            self.push(&line[..links.start], style.clone());
            self.code(&line[links.clone()]);
            self.push(&line[links.end..], style.clone());
        }
        self
    }

    fn push(&mut self, text: &str, style: Option<MessageEntityKind>) -> &mut Self {
        let length = utf16_length(text);
        if let Some(style) = style.filter(|_| !text.trim().is_empty()) {
            let entity = MessageEntity::new(style, self.units, length);
            self.entities.push(entity);
        }
        self.text += text;
        self.units += length;
        self
    }
}

impl Maskable for RichText {
    fn mask_text(&mut self, redactor: &Redactor) {
        // Each part was masked before it was laid out, and a label could pass for a secret's name.
        let redactor = redactor.ignoring_places();
        if redactor.has_secret(&self.text) {
            // Masking changes the length of the text, so the styles no longer fit.
            let masked = redactor.mask(&self.text);
            *self = Self::default();
            self.code_block(None, &masked);
        }
    }
}

/// The bytes from the first word that Telegram could make a link of to the last such word.
fn span_of_links(line: &str) -> Option<Range<usize>> {
    let mut span: Option<Range<usize>> = None;
    let mut start = 0;
    for piece in line.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end().trim_end_matches(PUNCTUATION);
        let digits = word.chars().filter(char::is_ascii_digit).count();
        if word.contains(LINK_CHARACTERS) || digits >= MIN_PHONE_DIGITS {
            let first = span.map_or(start, |span| span.start);
            span = Some(first..start + word.len());
        }
        start += piece.len();
    }
    span
}

/// Makes one short line of outside text. Masking comes first, because escaping or cutting could
/// break a secret up.
pub fn excerpt(text: &str, max_chars: usize, redactor: &Redactor) -> String {
    one_line(&escape::line(&redactor.mask(text)), max_chars)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code_in(rich: &RichText) -> Vec<String> {
        let units: Vec<u16> = rich.text().encode_utf16().collect();
        let mut entities = rich.entities();
        entities.retain(|entity| entity.kind != MessageEntityKind::Bold);
        let styled = |it: &MessageEntity| &units[it.offset..it.offset + it.length];
        let texts = entities.iter().map(styled).map(String::from_utf16_lossy);
        texts.collect()
    }

    #[test]
    fn whatever_could_become_a_link_is_code() {
        let cases: [(&str, &[&str]); 6] = [
            ("It is done. Really, (it is).", &[]),
            ("😀 Tap /halt.", &["/halt"]),
            ("See shop.example or @ada now", &["shop.example or @ada"]),
            ("#one\nplain\n$TWO", &["#one", "$TWO"]),
            ("call +12125550123!", &["+12125550123"]),
            ("tg://resolve?domain=x", &["tg://resolve?domain=x"]),
        ];
        for (text, expected) in cases {
            let mut rich = RichText::of("語😀 ");
            rich.append(RichText::default().bold(text));
            assert_eq!(code_in(&rich), expected, "{text}");
            assert_eq!(rich.text(), format!("語😀 {text}"));
        }
    }

    #[test]
    fn no_link_comes_alive_with_too_many_styles_or_after_masking() {
        let many = RichText::of(&"a /link\n".repeat(MAX_ENTITIES + 1));
        assert_eq!(code_in(&many), [many.text()]);

        let redactor = Redactor::new(["open-sesame-42".to_owned()]);
        let masked = redactor.mask_record(RichText::of("open-sesame-42 /link"));
        assert!(!masked.text().contains("sesame"));
        assert_eq!(code_in(&masked), [masked.text()]);
    }
}
