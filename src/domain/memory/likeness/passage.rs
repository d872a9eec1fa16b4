//! Narrows two long texts down to the sentences in which they differ.

const MAX_PASSAGE_BYTES: usize = 640;
const SENTENCE_ENDS: [&str; 3] = [". ", "\n", "。"];
/// Comparing this many bytes at once is far quicker than comparing each.
const BLOCK_BYTES: usize = 64;

/// Returns `None` if the differences are spread too widely for the texts to be one fact.
pub fn differing_passages<'a>(one: &'a str, other: &'a str) -> Option<[&'a str; 2]> {
    if one.len().abs_diff(other.len()) > MAX_PASSAGE_BYTES {
        return None;
    }
    let common = one.floor_char_boundary(common_prefix(one.as_bytes(), other.as_bytes()));
    let mut shared = &one[..common];
    // A text that only goes on for longer is compared together with the last shared sentence.
    if common == one.len().min(other.len()) {
        shared = shared.trim_end_matches(['.', ' ', '\n', '。']);
    }
    let earliest = shared.floor_char_boundary(shared.len().saturating_sub(MAX_PASSAGE_BYTES / 2));
    let start = earliest + last_sentence_start(&shared[earliest..]);

    let suffix = common_suffix(&one.as_bytes()[common..], &other.as_bytes()[common..]);
    let passages = [one, other].map(|text| {
        let end = text.ceil_char_boundary(text.len() - suffix);
        let latest = text.floor_char_boundary(end + MAX_PASSAGE_BYTES / 4);
        &text[start..end + first_sentence_end(&text[end..latest])]
    });
    let are_short = passages.iter().all(|text| text.len() <= MAX_PASSAGE_BYTES);
    are_short.then_some(passages)
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let blocks = one
        .chunks_exact(BLOCK_BYTES)
        .zip(other.chunks_exact(BLOCK_BYTES));
    let skipped = count_equal(blocks) * BLOCK_BYTES;
    skipped + count_equal(one[skipped..].iter().zip(&other[skipped..]))
}

fn common_suffix(one: &[u8], other: &[u8]) -> usize {
    let blocks = one
        .rchunks_exact(BLOCK_BYTES)
        .zip(other.rchunks_exact(BLOCK_BYTES));
    let skipped = count_equal(blocks) * BLOCK_BYTES;
    let [ours, theirs] = [one, other].map(|bytes| bytes[..bytes.len() - skipped].iter().rev());
    skipped + count_equal(ours.zip(theirs))
}

fn count_equal<T: PartialEq>(pairs: impl Iterator<Item = (T, T)>) -> usize {
    pairs.take_while(|(ours, theirs)| ours == theirs).count()
}

fn last_sentence_start(text: &str) -> usize {
    let after = |end: &&str| Some(text.rfind(end)? + end.len());
    SENTENCE_ENDS.iter().filter_map(after).max().unwrap_or(0)
}

fn first_sentence_end(text: &str) -> usize {
    let ends = SENTENCE_ENDS.iter().filter_map(|end| text.find(end));
    ends.min().unwrap_or(text.len())
}
