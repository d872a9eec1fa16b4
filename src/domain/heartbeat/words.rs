//! The word lists in `assets/heartbeat`, and how a text is matched against them.

use unicode_normalization::UnicodeNormalization as _;

/// One `[name]` list of a data file.
pub struct TermList(Vec<ListEntry>);

struct ListEntry {
    text: String,
    /// Whether it also matches the start of a longer word.
    is_stem: bool,
}

/// A text in lower case, with single spaces in place of all punctuation.
pub struct PlainText(String);

/// Declares a static for each named list of a file in `assets/heartbeat`.
macro_rules! word_lists {
    ($file:literal: $($visibility:vis $list:ident = $name:literal),+ $(,)?) => {
        $($visibility static $list: std::sync::LazyLock<$crate::domain::heartbeat::words::TermList> =
            std::sync::LazyLock::new(|| {
                let file =
                    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/heartbeat/", $file));
                $crate::domain::heartbeat::words::TermList::load(file, $name)
            });)+
    };
}
pub(super) use word_lists;

impl PlainText {
    pub fn of(text: &str) -> Self {
        let lowercase = text.nfkc().collect::<String>().to_lowercase();
        let words: Vec<&str> = lowercase
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        Self(words.join(" "))
    }

    /// Like `of`, without a leading number such as the one in "2. Rules".
    pub fn without_numbering(text: &str) -> Self {
        let plain = Self::of(text).0;
        let words = plain.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
        Self(words.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TermList {
    pub fn load(file: &str, name: &str) -> Self {
        let header = format!("[{name}]");
        let entries = data_lines(file)
            .skip_while(|line| *line != header)
            .skip(1)
            .take_while(|line| !line.starts_with('['))
            .flat_map(|line| line.split(','))
            .map(|entry| ListEntry {
                text: PlainText::of(entry).0,
                is_stem: entry.ends_with('*'),
            });
        Self(entries.collect())
    }

    /// Whether the text, which is in lower case, is exactly one of the entries.
    pub fn has(&self, text: &str) -> bool {
        self.0.iter().any(|entry| entry.text == text)
    }

    pub fn starts(&self, text: &PlainText) -> bool {
        self.strip_from(&text.0).is_some()
    }

    /// Returns what follows the longest entry that a plain text starts with.
    pub fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        let matching = self.0.iter().filter(|entry| entry.is_at(text, 0));
        let length = matching.map(|entry| entry.text.len()).max()?;
        Some(text[length..].trim_start())
    }

    pub fn ends(&self, text: &PlainText) -> bool {
        self.0.iter().any(|entry| {
            let before = text.0.strip_suffix(&entry.text);
            before.is_some_and(|before| is_word_edge(&text.0, before.len()))
        })
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        self.0.iter().any(|entry| entry.occurs_in(text))
    }

    /// Like `occurs_in`, for the entries of scripts that have no spaces.
    pub fn occurs_unspaced_in(&self, text: &str) -> bool {
        let is_match =
            |entry: &ListEntry| entry.text.starts_with(is_unspaced) && entry.occurs_in(text);
        self.0.iter().any(is_match)
    }
}

impl ListEntry {
    fn occurs_in(&self, text: &str) -> bool {
        text.match_indices(&self.text)
            .any(|(offset, _)| self.is_at(text, offset))
    }

    fn is_at(&self, text: &str, offset: usize) -> bool {
        text[offset..].starts_with(&self.text)
            && is_word_edge(text, offset)
            && (self.is_stem || is_word_edge(text, offset + self.text.len()))
    }
}

/// Returns the lines of a data file that are neither blank nor comments.
pub fn data_lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Whether a word may start or end at this byte of the text.
pub fn is_word_edge(text: &str, offset: usize) -> bool {
    let is_spaced_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
    !(text[..offset].ends_with(is_spaced_letter) && text[offset..].starts_with(is_spaced_letter))
}

/// Whether a character is Chinese, Japanese or Korean, where spaces do not mark each word.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}
