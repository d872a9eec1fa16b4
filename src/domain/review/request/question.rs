//! The parts of a call's card that show an agent's questions or its plan.

use crate::base::model::question::{ChoiceQuestion, pair_with_answers};
use crate::domain::review::Tone;
use crate::domain::review::builder::CardBuilder;

pub fn add_questions(builder: &mut CardBuilder, questions: &[ChoiceQuestion]) {
    match questions.len() {
        1 => builder.set_title("Question"),
        count => builder.set_title(format!("{count} questions")),
    }
    for (index, question) in questions.iter().enumerate() {
        let label = numbered("Question", index, questions);
        builder.note(Tone::Plain, &label, &question.describe());
        // Each option is a note, so that a line break in its text cannot fake another option.
        for (index, option) in question.options.iter().enumerate() {
            let number = format!("{:>3}", index + 1);
            builder.note(Tone::Plain, &number, &option.describe());
            if let Some(preview) = &option.preview {
                builder.note(Tone::Quiet, "     Preview", preview.trim_end());
            }
        }
    }
}

/// Adds a note for each answer. Returns false if `reply` is not the answers to these questions.
pub fn add_answers(builder: &mut CardBuilder, questions: &[ChoiceQuestion], reply: &str) -> bool {
    let Some(pairs) = pair_with_answers(questions, reply) else {
        return false;
    };
    for (index, (_, answer)) in pairs.into_iter().enumerate() {
        builder.note(Tone::Good, &numbered("Answer", index, questions), answer);
    }
    true
}

fn numbered(label: &str, index: usize, questions: &[ChoiceQuestion]) -> String {
    match questions.len() {
        1 => label.to_owned(),
        _ => format!("{label} {}", index + 1),
    }
}

pub fn add_plan(builder: &mut CardBuilder, plan: &str) {
    builder.set_title("Plan");
    if plan.trim().is_empty() {
        builder.warn("the agent's host sent no text with this plan; read it at its terminal");
        return;
    }
    let text = plan.trim().replace("\r\n", "\n");
    let mut note = builder.make_note(Tone::Plain, "Plan", &text);
    note.is_markdown = true;
    builder.card.notes.push(note);
}
