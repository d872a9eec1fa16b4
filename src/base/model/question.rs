//! The multiple-choice questions that an agent puts to its user through its host.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text::redact::{Maskable, Redactor};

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

    /// The answer that choosing these options gives.
    fn answer_with(&self, chosen: &BTreeSet<usize>) -> String {
        let labels = chosen.iter().map(|&index| self.label(index));
        labels.collect::<Vec<_>>().join(", ")
    }

    /// An option's label, on one line and never blank.
    pub fn label(&self, index: usize) -> String {
        let label = self.options.get(index).map(|it| on_one_line(&it.label));
        let label = label.filter(|label| !label.is_empty());
        label.unwrap_or_else(|| format!("Option {}", index + 1))
    }

    /// Reads a written answer. It is an option's label or number, several of them with commas
    /// between, or else the writer's own words.
    pub fn interpret(&self, text: &str) -> Result<String> {
        let chosen: Option<BTreeSet<usize>> = match self.find_option(text) {
            Some(index) => Some([index].into()),
            None => text.split(',').map(|part| self.find_option(part)).collect(),
        };
        let Some(chosen) = chosen else {
            return Ok(text.to_owned());
        };
        ensure!(
            self.multi_select || chosen.len() == 1,
            "\"{}\" takes one option; choose one, or answer in words",
            self.question
        );
        Ok(self.answer_with(&chosen))
    }

    /// Labels come first, because a label may itself be a number.
    fn find_option(&self, text: &str) -> Option<usize> {
        let text = text.trim();
        let find =
            |is_match: &dyn Fn(usize) -> bool| (0..self.options.len()).find(|&i| is_match(i));
        find(&|index| self.label(index) == text)
            .or_else(|| find(&|index| self.label(index).to_lowercase() == text.to_lowercase()))
            .or_else(|| find(&|index| (index + 1).to_string() == text))
    }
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
            self.write(&current.label(option));
        } else if !self.ticked.remove(&option) {
            self.ticked.insert(option);
        }
    }

    /// Answers the current question with the ticked options, if there are any.
    pub fn accept_ticks(&mut self, current: &ChoiceQuestion) {
        self.write(&current.answer_with(&self.ticked));
    }

    /// Answers the current question with a text, unless that is blank.
    pub fn write(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.answers.push(text.trim().to_owned());
            self.ticked.clear();
        }
    }

    /// Returns to the question before the current one.
    pub fn go_back(&mut self) {
        self.answers.pop();
        self.ticked.clear();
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
            assert_eq!(question(&labels, true).interpret(text).unwrap(), expected);
        }
        assert!(question(&labels, false).interpret("2,3").is_err());
    }

    #[test]
    fn a_line_break_in_a_label_or_an_answer_shifts_nothing() {
        let questions = vec![question(&["No\r\nYes"], false); 2];
        let mut draft = AnswerDraft::default();
        draft.choose(&questions[0], 0);
        draft.write(" \n");
        assert_eq!(draft.reply(&questions), None);
        draft.write("first\nsecond");
        assert_eq!(draft.reply(&questions).unwrap(), "No Yes\nfirst second");
    }
}
