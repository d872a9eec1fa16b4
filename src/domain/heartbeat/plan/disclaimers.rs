//! Recognises the words by which a section says that it is not to be run: it is paused, something
//! else runs it, or there is nothing to do.

use super::heading::sentence::{self, SchedulePlacement};
use super::line_roles::{LineRole, role_of};
use super::lines::PlanLine;
use super::speech::gives_order;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    PAUSED = "paused",
    STATUS_LABELS = "status labels",
    SWITCH_LABELS = "switch labels",
    SWITCHED_OFF = "switched off",
    OPT_IN = "opt-in",
    FOR_NOW = "for now",
    UNTIL = "until",
    HANDED_OVER = "handed over",
    RUNNERS = "runners",
    NOTHING_TO_DO = "nothing to do",
);

/// Recognises "Mail (paused, ask Dana)". In "Check paused jobs", the word is the topic.
pub fn title_says_paused(title: &str) -> bool {
    let mut clauses = title
        .split(|c| "()（）[]【】:：—–|,，、;；".contains(c))
        .flat_map(|clause| clause.split(" - "));
    title.contains('⏸')
        || clauses.any(is_pause_mark)
        || OPT_IN.occurs_in(PlainText::of(title).as_str())
}

/// Recognises "Mow the lawn (paused)".
pub fn item_says_paused(item: &str) -> bool {
    let bracket = item
        .strip_suffix([')', '）'])
        .and_then(|rest| rest.rsplit_once(['(', '（']));
    bracket.is_some_and(|(_, words)| is_pause_mark(words))
}

/// Whether the one status line among the content `lines` is like "Status: paused" or "Enabled: no".
/// Several such lines are about several things.
pub fn status_says_paused(lines: &[&PlanLine]) -> bool {
    let own_lines = lines.iter().filter(|line| line.indent <= lines[0].indent);
    let fields = own_lines.filter_map(|line| line.body().split_once([':', '：']));
    let says_paused = |(label, value): (&str, &str)| {
        let label = PlainText::of(label);
        if SWITCH_LABELS.has(label.as_str()) {
            return Some(SWITCHED_OFF.has(PlainText::of(value).as_str()));
        }
        let is_status = STATUS_LABELS.has(label.as_str());
        is_status.then(|| title_says_paused(value))
    };
    fields.filter_map(says_paused).eq([true])
}

fn is_pause_mark(clause: &str) -> bool {
    let plain = PlainText::without_numbering(clause);
    let words = FOR_NOW.strip_from(plain.as_str()).unwrap_or(plain.as_str());
    let rest = PAUSED.strip_from(words);
    rest.is_some_and(|rest| adds_nothing(rest) || UNTIL.strip_from(rest).is_some())
}

/// Recognises "These are handled by launchd:". A remark that some other work is does not count.
pub fn hands_over_list(line: &str) -> bool {
    const MAX_WORDS_TO_RUNNER: usize = 5;
    let plain = PlainText::of(line);
    let words: Vec<&str> = plain.as_str().split(' ').collect();
    let points_at_list = line.trim_end_matches('*').ends_with(':') || words[0] == "these";
    let names_runner = |phrase: &[&str]| {
        let phrase = phrase.join(" ");
        let rest = HANDED_OVER.strip_from(&phrase);
        rest.is_some_and(|rest| RUNNERS.occurs_in(rest))
    };
    let mut phrases = (0..words.len())
        .map(|start| &words[start..words.len().min(start + MAX_WORDS_TO_RUNNER + 1)]);
    points_at_list && phrases.any(names_runner)
}

/// Whether the content `lines` open with a sentence such as "No routine actions", and keep to that.
pub fn has_nothing_to_do(lines: &[&PlanLine]) -> bool {
    let Some((first, below)) = lines.split_first() else {
        return false;
    };
    let mut sentences = first.body().split(['.', '。', '!', ';', '—']);
    let opening = PlainText::of(sentences.next().unwrap_or_default());
    let asks_for_work = |line: &&PlanLine| {
        let inline = sentence::find(line.body());
        matches!(role_of(line), LineRole::Request | LineRole::PossibleRequest)
            || inline.is_some_and(|inline| inline.placement == SchedulePlacement::SetApart)
    };
    NOTHING_TO_DO
        .strip_from(opening.as_str())
        .is_some_and(adds_nothing)
        && !sentences.any(gives_order)
        && !below.iter().any(asks_for_work)
}

fn adds_nothing(words: &str) -> bool {
    words.is_empty() || FOR_NOW.has(words)
}
