//! The things that take over the keyboard for a while: a prompt, a confirmation and the pager.

use tui_input::{Input, InputRequest};

use super::command::ConsoleCommand;
use super::event::SideEffect;
use super::layout::text_columns;
use crate::base::text::wrap::wrapped;
use crate::domain::review::TextFilter;

const MAX_INPUT_CHARACTERS: usize = 4000;

/// A line of text that is being typed.
pub struct Prompt {
    pub label: String,
    input: Input,
    purpose: PromptPurpose,
}

enum PromptPurpose {
    /// The text filters the focused pane as it is typed.
    Filter,
    /// The text is never shown.
    Passphrase,
    /// The text answers the question that the picker shows.
    Answer,
    /// The finished text is turned into an effect.
    SideEffect(Box<dyn FnOnce(String) -> SideEffect>),
}

impl Prompt {
    /// A prompt whose text is handed to `on_submit`, unless it is cancelled.
    pub fn new(label: String, on_submit: impl FnOnce(String) -> SideEffect + 'static) -> Self {
        Self {
            label,
            input: Input::default(),
            purpose: PromptPurpose::SideEffect(Box::new(on_submit)),
        }
    }

    pub fn filter(query: &str) -> Self {
        Self {
            label: "/".to_owned(),
            input: query.into(),
            purpose: PromptPurpose::Filter,
        }
    }

    pub fn passphrase() -> Self {
        Self {
            label: "Passphrase: ".to_owned(),
            input: Input::default(),
            purpose: PromptPurpose::Passphrase,
        }
    }

    pub fn answer() -> Self {
        Self {
            label: "Your answer: ".to_owned(),
            input: Input::default(),
            purpose: PromptPurpose::Answer,
        }
    }

    pub fn is_filter(&self) -> bool {
        matches!(self.purpose, PromptPurpose::Filter)
    }

    pub(super) fn text(&self) -> &str {
        self.input.value()
    }

    /// The text to show before the cursor, and the text to show after it.
    pub fn shown_around_cursor(&self) -> (&str, &str) {
        if matches!(self.purpose, PromptPurpose::Passphrase) {
            return ("", "");
        }
        let text = self.text();
        let next_character = text.char_indices().nth(self.input.cursor());
        text.split_at(next_character.map_or(text.len(), |(offset, _)| offset))
    }

    /// Inserts text at the cursor. A pasted line break becomes a space, so a paste never submits.
    pub(super) fn insert(&mut self, text: &str) {
        let room = MAX_INPUT_CHARACTERS.saturating_sub(self.text().chars().count());
        for character in text.chars().take(room) {
            let printable = if character.is_control() {
                ' '
            } else {
                character
            };
            self.edit(InputRequest::InsertChar(printable));
        }
    }

    pub(super) fn edit(&mut self, request: InputRequest) {
        self.input.handle(request);
    }

    pub(super) fn submit(self) -> Option<SideEffect> {
        let text = String::from(self.input);
        match self.purpose {
            PromptPurpose::Filter | PromptPurpose::Answer => None,
            PromptPurpose::Passphrase => {
                Some(SideEffect::Run(ConsoleCommand::Unlock { passphrase: text }))
            }
            PromptPurpose::SideEffect(on_submit) => Some(on_submit(text)),
        }
    }
}

/// A yes-or-no question, and the effect of a yes.
pub struct Confirmation {
    /// Escaped for the terminal.
    pub question: String,
    pub(super) effect: SideEffect,
}

/// A text to scroll through over the panes, such as the help or a whole audit entry.
pub struct Pager {
    pub title: String,
    lines: Vec<String>,
    pub query: String,
    pub scroll: usize,
}

impl Pager {
    /// The title and the lines must be escaped already.
    pub fn new(title: &str, lines: Vec<String>) -> Self {
        Self {
            title: title.to_owned(),
            lines,
            query: String::new(),
            scroll: 0,
        }
    }

    /// The lines that pass the filter, wrapped for a pane of this inner width.
    pub fn rows(&self, width: usize) -> Vec<&str> {
        let filter = TextFilter::new(&self.query);
        self.lines
            .iter()
            .filter(|line| filter.matches(|| line.to_string()))
            .flat_map(|line| wrapped(line, text_columns(width)))
            .collect()
    }
}
