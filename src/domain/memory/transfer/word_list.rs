//! The lists of words and phrases in `assets/import`.

use std::collections::HashSet;

pub struct WordList(HashSet<&'static str>);

impl WordList {
    /// Entries are in lower case, and are separated by commas or line breaks.
    pub fn new(file: &'static str) -> Self {
        let lines = file.lines().filter(|line| !line.starts_with('#'));
        Self(lines.flat_map(|line| line.split(", ")).collect())
    }

    pub fn contains(&self, lowercase: &str) -> bool {
        self.0.contains(lowercase)
    }

    /// Whether an entry occurs in the text, and not as a part of a longer word.
    pub fn occurs_in(&self, lowercase: &str) -> bool {
        // In Chinese, Japanese and Korean, a word need not have a space on either side.
        let continues_word = |c: char| c.is_lowercase() || c.is_numeric();
        self.0.iter().any(|entry| {
            lowercase.match_indices(entry).any(|(start, _)| {
                !lowercase[..start].ends_with(continues_word)
                    && !lowercase[start + entry.len()..].starts_with(continues_word)
            })
        })
    }
}

/// Splits at everything but letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_alphanumeric());
    pieces.filter(|word| !word.is_empty())
}
