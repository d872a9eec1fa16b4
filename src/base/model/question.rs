//! The multiple-choice questions that an agent puts to its user through its host.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text::redact::{Maskable, Redactor};

/// Stands between the parts of an answer.
const SEPARATOR: &str = ", ";

/// One question. The user may also answer it in words of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChoiceQuestion {
    pub question: String,
    /// A label of a word or two.
    #[serde(default)]
    pub header: String,
    #[serde(default)]
    pub options: Vec<ChoiceOption>,
    /// Whether several options may be chosen. The answer is then their labels, joined by ", ".
    #[serde(default)]
    pub multi_select: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChoiceOption {
    pub label: String,
    #[serde(default)]
    pub description: String,
    /// What this option would look like, such as a piece of code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
}

impl ChoiceQuestion {
    /// The question, after its header.
    pub fn describe(&self) -> String {
        let mut text = match self.header.trim() {
            "" => self.question.clone(),
            header => format!("[{header}] {}", self.question),
        };
        if self.multi_select {
            text += " (one or more)";
        }
        text
    }

    /// The options' labels, each on one line and never blank. Labels that look alike, as they do if
    /// they differ only in a masked secret, get their option's number.
    pub fn labels(&self) -> Vec<String> {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for option in &self.options {
            *counts.entry(on_one_line(&option.label)).or_default() += 1;
        }
        let label_of = |(option, number): (&ChoiceOption, usize)| match on_one_line(&option.label) {
            label if label.is_empty() => format!("Option {number}"),
            label if counts[&label] > 1 => format!("{label} (option {number})"),
            label => label,
        };
        self.options.iter().zip(1..).map(label_of).collect()
    }

    /// The answer that these options give, with the owner's own words after them.
    fn join_answer(&self, chosen: &BTreeSet<usize>, own_words: &str) -> String {
        let labels = self.labels();
        let chosen_labels = chosen.iter().filter_map(|&index| labels.get(index));
        let mut parts: Vec<&str> = chosen_labels.map(String::as_str).collect();
        if !own_words.is_empty() {
            parts.push(own_words);
        }
        parts.join(SEPARATOR)
    }

    /// Splits an answer into the options that it begins with and the owner's words after them.
    fn split_answer<'a>(&self, answer: &'a str) -> (BTreeSet<usize>, &'a str) {
        let labels = self.labels();
        let mut chosen = BTreeSet::new();
        let mut rest = answer;
        loop {
            let after_label = |index: usize| match rest.strip_prefix(&labels[index])? {
                "" => Some((index, "")),
                more => Some((index, more.strip_prefix(SEPARATOR)?)),
            };
            let next = chosen.last().map_or(0, |last| last + 1);
            // One label may begin with another, so the longest counts.
            let found = (next..labels.len()).filter_map(after_label);
            let Some((index, more)) = found.min_by_key(|(_, more)| more.len()) else {
                return (chosen, rest);
            };
            chosen.insert(index);
            rest = more;
        }
    }

    /// Gives each chosen option its label as the agent wrote it. The owner answered a masked copy
    /// of this question.
    pub fn unmask_answer(&self, answer: &str, redactor: &Redactor) -> String {
        let shown = redactor.mask_record(self.clone());
        let (chosen, own_words) = shown.split_answer(answer);
        self.join_answer(&chosen, own_words)
    }

    /// The options that a text names by their labels or numbers, if it holds nothing else.
    pub fn options_named_in(&self, text: &str) -> Option<BTreeSet<usize>> {
        let labels = self.labels();
        match find_option(&labels, text) {
            Some(index) => Some([index].into()),
            None => text
                .split(',')
                .map(|part| find_option(&labels, part))
                .collect(),
        }
    }
}

/// Labels come before numbers, because a label may itself be a number.
fn find_option(labels: &[String], text: &str) -> Option<usize> {
    let text = text.trim();
    let find = |is_match: &dyn Fn(usize) -> bool| (0..labels.len()).find(|&i| is_match(i));
    find(&|index| labels[index] == text)
        .or_else(|| find(&|index| labels[index].to_lowercase() == text.to_lowercase()))
        .or_else(|| find(&|index| (index + 1).to_string() == text))
}

impl ChoiceOption {
    /// The label, and the description after it.
    pub fn describe(&self) -> String {
        let label = on_one_line(&self.label);
        match self.description.trim() {
            "" => label,
            description => format!("{label} · {description}"),
        }
    }
}

/// The answers so far, while the owner goes through a call's questions one after another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnswerDraft {
    answers: Vec<String>,
    /// The options that are ticked in the current question, if it takes several.
    ticked: BTreeSet<usize>,
}

impl AnswerDraft {
    /// The index of the question to answer next.
    pub fn position(&self) -> usize {
        self.answers.len()
    }

    pub fn last_answer(&self) -> Option<&str> {
        self.answers.last().map(String::as_str)
    }

    pub fn is_ticked(&self, option: usize) -> bool {
        self.ticked.contains(&option)
    }

    pub fn has_ticks(&self) -> bool {
        !self.ticked.is_empty()
    }

    /// Answers the current question with an option. If it takes several, the option is only ticked
    /// or unticked.
    pub fn choose(&mut self, current: &ChoiceQuestion, option: usize) {
        if !current.multi_select {
            self.ticked.insert(option);
            self.accept_ticks(current);
        } else if !self.ticked.remove(&option) {
            self.ticked.insert(option);
        }
    }

    /// Answers the current question with the ticked options, if there are any.
    pub fn accept_ticks(&mut self, current: &ChoiceQuestion) {
        self.accept_with_words(current, "");
    }

    /// Answers the current question with the ticked options and then the owner's own words, unless
    /// there is neither.
    pub fn accept_with_words(&mut self, current: &ChoiceQuestion, words: &str) {
        let answer = current.join_answer(&self.ticked, words.trim());
        if !answer.is_empty() {
            self.answers.push(answer);
            self.ticked.clear();
        }
    }

    /// Takes a written answer. It is an option's label or number, several of them with commas
    /// between, or else the writer's own words.
    pub fn accept_written(&mut self, current: &ChoiceQuestion, text: &str) -> Result<()> {
        let Some(named) = current.options_named_in(text) else {
            self.accept_with_words(current, text);
            return Ok(());
        };
        ensure!(
            current.multi_select || named.len() == 1,
            "\"{}\" takes one option; choose one, or answer in words",
            current.question
        );
        self.ticked.extend(named);
        self.accept_ticks(current);
        Ok(())
    }

    /// Returns to the question before the current one, with the ticks that it had.
    pub fn go_back(&mut self, questions: &[ChoiceQuestion]) {
        let answer = self.answers.pop().unwrap_or_default();
        self.ticked = match questions.get(self.position()) {
            Some(question) if question.multi_select => question.split_answer(&answer).0,
            _ => BTreeSet::new(),
        };
    }

    /// The reply that [`pair_with_answers`] reads, once every question has its answer.
    pub fn reply(&self, questions: &[ChoiceQuestion]) -> Option<String> {
        match &self.answers[..] {
            answers if answers.len() != questions.len() => None,
            [only] => Some(only.clone()),
            answers => {
                let lines: Vec<String> = answers.iter().map(|text| on_one_line(text)).collect();
                Some(lines.join("\n"))
            }
        }
    }
}

/// A line break in an answer would pass the rest of it on to the next question.
fn on_one_line(text: &str) -> String {
    let lines = text.trim().lines().map(str::trim);
    lines.collect::<Vec<_>>().join(" ")
}

/// Pairs each question with its answer, or returns `None` unless every question has one.
///
/// `reply` is the reason that was stored with the approval. It has one line for each question, so
/// the answers are committed together with the decision.
pub fn pair_with_answers<'a>(
    questions: &'a [ChoiceQuestion],
    reply: &'a str,
) -> Option<Vec<(&'a ChoiceQuestion, &'a str)>> {
    let answers: Vec<&str> = match questions {
        [_] => vec![reply.trim()],
        _ => reply.lines().map(str::trim).collect(),
    };
    let is_complete = answers.len() == questions.len() && !answers.contains(&"");
    is_complete.then(|| questions.iter().zip(answers).collect())
}

impl Maskable for ChoiceQuestion {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.question.mask_text(redactor);
        self.header.mask_text(redactor);
        for option in &mut self.options {
            option.label.mask_text(redactor);
            option.description.mask_text(redactor);
            option.preview.mask_text(redactor);
        }
    }
}

impl Maskable for AnswerDraft {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.answers.mask_text(redactor);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn question(labels: &[&str], multi_select: bool) -> ChoiceQuestion {
        let options: Vec<_> = labels.iter().map(|it| json!({"label": it})).collect();
        let question = json!({"question": "?", "options": options, "multiSelect": multi_select});
        serde_json::from_value(question).unwrap()
    }

    #[test]
    fn a_written_answer_is_a_label_a_number_or_free_text() {
        let labels = ["Tea", "1", "Milk, warm", "tea", " "];
        for (text, expected) in [
            ("TEA", "Tea"),
            ("tea", "tea"),
            ("1", "1"),
            (" 3 ", "Milk, warm"),
            ("milk, warm", "Milk, warm"),
            ("3, Tea,3", "Tea, Milk, warm"),
            ("5", "Option 5"),
            ("8080", "8080"),
            ("Tea, later", "Tea, later"),
        ] {
            let mut draft = AnswerDraft::default();
            draft
                .accept_written(&question(&labels, true), text)
                .unwrap();
            assert_eq!(draft.last_answer(), Some(expected));
        }
        let mut draft = AnswerDraft::default();
        assert!(
            draft
                .accept_written(&question(&labels, false), "2,3")
                .is_err()
        );
    }

    #[test]
    fn ticks_are_kept_beside_a_written_answer_and_on_going_back() {
        let questions = [question(&["Milk", "Milk, warm", "Tea"], true)];
        for (text, expected) in [
            ("and a bun", "Milk, warm, and a bun"),
            ("2,3", "Milk, warm, Tea"),
        ] {
            let mut draft = AnswerDraft::default();
            draft.choose(&questions[0], 1);
            draft.accept_written(&questions[0], text).unwrap();
            assert_eq!(draft.last_answer(), Some(expected));
            draft.go_back(&questions);
            assert!(draft.is_ticked(1) && !draft.is_ticked(0));
        }
    }

    #[test]
    fn a_line_break_in_a_label_or_an_answer_shifts_nothing() {
        let questions = vec![question(&["No\r\nYes"], false); 2];
        let mut draft = AnswerDraft::default();
        draft.choose(&questions[0], 0);
        draft.accept_with_words(&questions[1], " \n");
        assert_eq!(draft.reply(&questions), None);
        draft.accept_with_words(&questions[1], "first\nsecond");
        assert_eq!(draft.reply(&questions).unwrap(), "No Yes\nfirst second");
    }
}
