//! The filter that the owner types to narrow a list or the audit log.

/// Matches a text that contains every word of the query, in any letter case. A query that starts
/// with `!` matches all other texts instead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextFilter {
    words: Vec<String>,
    is_inverted: bool,
}

impl TextFilter {
    pub fn new(query: &str) -> Self {
        let after_bang = query.trim_start().strip_prefix('!');
        let words: Vec<_> = after_bang
            .unwrap_or(query)
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        Self {
            is_inverted: after_bang.is_some() && !words.is_empty(),
            words,
        }
    }

    /// Whether a text matches. An empty filter matches everything, without calling `make_text`.
    pub fn matches(&self, make_text: impl FnOnce() -> String) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let text = make_text().to_lowercase();
        let has_every_word = self.words.iter().all(|word| text.contains(word));
        has_every_word != self.is_inverted
    }
}
