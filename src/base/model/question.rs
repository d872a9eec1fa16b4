//! The multiple-choice questions that an agent puts to its user through its host.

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
