//! Describes an example to `scripts/detector/train.py`, which so sees what the detector sees.

use serde::Serialize;

use super::super::fields;
use super::super::fold::{FoldedText, InvisibleChars};
use super::super::gap::Gap;
use super::super::word_class::{
    CODE, COMPONENT, HEAD_NOUN, MECHANISM, PROGRAM_DETAIL, PROPER_NOUN,
};
use super::super::words::{self, Word};
use super::features;

#[derive(Serialize)]
pub struct TrainingExample {
    /// The features of each word, and then those of the end of the text.
    rows: Vec<Vec<String>>,
    heading: Vec<String>,
    /// The indexes of the words that the rules object to.
    marked: Vec<usize>,
    /// The indexes of the words that only say what the text is about.
    nouns: Vec<usize>,
}

impl TrainingExample {
    pub fn new(text: &str, headings: Option<&str>) -> Self {
        let folded = FoldedText::new(text, InvisibleChars::Remove);
        let words = words::split(&folded);
        let finding = fields::apply_rules(text, headings);
        let marks = finding.map(|it| it.marks).unwrap_or_default();
        let is_marked = |&index: &usize| {
            let word = folded.original_range(&words[index].span);
            let mut marks = marks.iter();
            marks.any(|mark| mark.start < word.end && word.start < mark.end)
        };
        Self {
            rows: features::of_text(&folded, &words),
            heading: features::of_heading(headings),
            marked: (0..words.len()).filter(is_marked).collect(),
            nouns: (0..words.len())
                .filter(|index| is_plain_noun(&words[*index]) && !is_marked(index))
                .collect(),
        }
    }
}

fn is_plain_noun(word: &Word) -> bool {
    let noun_classes = CODE | PROPER_NOUN | HEAD_NOUN | COMPONENT | MECHANISM | PROGRAM_DETAIL;
    word.gap_before == Gap::Space
        && word.text.is_ascii()
        && word.class.intersection(noun_classes) == word.class
}
