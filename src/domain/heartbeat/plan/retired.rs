//! Recognises a file that says that it is no longer in use.

use super::line_roles::CONDITIONALS;
use super::lines::LineKind;
use super::sections::PlanSection;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    THE_FILE = "the file",
    LINKS = "links",
    RETIRED = "retired",
);

/// Whether the title or the opening text has a notice such as "This file is deprecated".
pub fn has_notice(sections: &[PlanSection]) -> bool {
    let mut top = sections.iter().take_while(|section| section.level <= 1);
    top.any(|section| {
        let text = section
            .prose
            .iter()
            .filter(|line| line.kind == LineKind::Text);
        let mut sentences = text.flat_map(|line| line.text.split(". "));
        is_notice(&section.title) || sentences.any(is_notice)
    })
}

fn is_notice(sentence: &str) -> bool {
    let plain = PlainText::of(sentence);
    let Some(mut rest) = THE_FILE.strip_from(skip_links(plain.as_str())) else {
        return false;
    };
    rest = skip_links(rest);
    // "Heartbeat is paused at night" and "disabled by default" do not retire it.
    RETIRED.strip_from(rest).is_some_and(|after| {
        let is_limited = [
            "at ",
            "during ",
            "between ",
            "from ",
            "on ",
            "by default",
            "tasks",
        ]
        .iter()
        .any(|word| after.starts_with(word));
        !is_limited && !CONDITIONALS.starts(&PlainText::of(after))
    })
}

fn skip_links(mut words: &str) -> &str {
    while let Some(rest) = LINKS.strip_from(words) {
        words = rest;
    }
    words
}
