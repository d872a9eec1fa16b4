//! Recognises a file that says that it is not in use.

use super::line_roles::CONDITIONALS;
use super::lines::LineKind;
use super::sections::PlanSection;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    THE_FILE = "the file",
    DORMANT = "dormant",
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
        let mut sentences = text.clone().flat_map(|line| line.text.split(". "));
        let remarks = section.title.split(['(', ')', '（', '）', ',', '—']);
        let openings = text.filter_map(|line| line.text.split(['.', '。', '—', ';']).next());
        // Under a top heading such as "Mail", these words are about that section alone.
        let is_about_file = section.level == 0 || section.is_about_whole_file();
        is_notice(&section.title)
            || sentences.any(is_notice)
            || (is_about_file && remarks.chain(openings).any(says_dormant))
    })
}

/// Recognises "Not active by default" and "This file is opt-in".
fn says_dormant(sentence: &str) -> bool {
    let plain = PlainText::of(sentence);
    let words = skip_links(plain.as_str());
    // "Heartbeat is off by default" describes the program, and not this file.
    let about_this = THE_FILE
        .strip_from(words)
        .filter(|_| !words.starts_with("heartbeat"));
    DORMANT.has(skip_links(about_this.unwrap_or(words)))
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
