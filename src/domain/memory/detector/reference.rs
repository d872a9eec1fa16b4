//! Recognises what a changelog line cites: an issue, a pull request, a commit or its author.

use super::gap::Gap;
use super::word_class::NUMBER;
use super::words::Word;

/// These join references to each other and to their line: "by @ada in #12", "see #3 and #4".
#[rustfmt::skip]
const JOINING_WORDS: &[&str] = &[
    "by", "in", "see", "and", "pr", "pull", "issue", "gh", "fixes", "closes", "thanks",
];

/// Whether the words have "#412", "PR 12", "by @author", a commit hash, the address of a pull
/// request or "(done)".
pub fn is_among(words: &[Word]) -> bool {
    (0..words.len()).any(|index| is_reference(words, index))
}

/// Returns a phrase without the references at its end.
pub fn strip_from<'a>(phrase: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let belongs = |&index: &usize| {
        is_reference(phrase, index)
            || phrase[index].is_one_of(JOINING_WORDS)
            || follows_thanks(phrase, index)
    };
    let length = (1..phrase.len()).rev().take_while(belongs).count();
    &phrase[..phrase.len() - length]
}

/// Whether the word at `index` is a reference or the end of one.
pub fn is_reference(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let follows = |texts| index > 0 && words[index - 1].is_one_of(texts);
    let is_set_off = word.gap_before >= Gap::Comma;
    if word.has_address() {
        // Directly after a verb, an address is what the reader is sent to.
        let is_credited = index > 1 && is_handle(&words[index - 2]) && follows(&["in"]);
        return (is_set_off || is_credited) && is_tracker_address(word);
    }
    if is_handle(word) {
        return is_set_off
            || follows(&["by", "thanks"])
            || follows_thanks(words, index.saturating_sub(1));
    }
    (word.is(NUMBER) && (word.separator.ends_with('#') || follows(&["pr", "issue", "gh"])))
        || word.text.strip_prefix("gh-").is_some_and(is_hexadecimal)
        || is_commit_hash(word)
        || (word.is_one_of(&["done", "completed"]) && word.gap_before >= Gap::Break)
}

fn follows_thanks(words: &[Word], index: usize) -> bool {
    index > 0 && words[index - 1].text == "thanks" && words[index].text == "to"
}

/// Recognises "@ada", but not the package "@types/node".
pub fn is_handle(word: &Word) -> bool {
    word.separator.ends_with('@') && !word.text.contains('/')
}

pub fn is_commit_hash(word: &Word) -> bool {
    const MIN_BYTES: usize = 7;
    word.text.len() >= MIN_BYTES && is_hexadecimal(&word.text)
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Recognises an address that ends like "/pull/12", or that of a profile on GitHub.
fn is_tracker_address(word: &Word) -> bool {
    const KINDS: &[&str] = &["pull", "issues", "commit", "merge_requests"];
    let Some((parent, last)) = word.text.rsplit_once('/') else {
        return false;
    };
    let has_kind = parent
        .rsplit_once('/')
        .is_some_and(|(_, kind)| KINDS.contains(&kind));
    (has_kind && is_hexadecimal(last)) || parent == "https://github.com"
}
