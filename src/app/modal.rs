//! The things that take over the keyboard for a while: a prompt, a confirmation and the pager.

use std::ops::Range;

use tui_input::{Input, InputRequest};

use super::command::ConsoleCommand;
use super::event::SideEffect;
use super::layout::text_columns;
use crate::base::text::wrap::{wrap, wrapped};
use crate::domain::review::TextFilter;

const MAX_INPUT_CHARACTERS: usize = 4000;
/// Ends each page of a question but the last.
const MORE_TO_READ: &str = " … (yes shows the rest)";
/// The rows that a page keeps free for that.
const ROWS_FOR_MORE: usize = 2;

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

/// A yes-or-no question, and the effect of a yes. One that outgrows the screen comes in pages.
pub struct Confirmation {
    /// The page that is shown, escaped for the terminal.
    pub question: String,
    pub(super) effect: SideEffect,
    whole_question: String,
    /// The bytes of the whole question that the page has.
    page: Range<usize>,
    is_drawn: bool,
}

impl Confirmation {
    /// `question` must be escaped already.
    pub(super) fn new(question: String, effect: SideEffect) -> Self {
        Self {
            page: 0..question.len(),
            whole_question: question.clone(),
            question,
            effect,
            is_drawn: false,
        }
    }

    /// Ends the page where a screen of this size does.
    pub(super) fn fit(&mut self, columns: usize, height: usize) {
        let rest = &self.whole_question[self.page.start..];
        let rows = wrap(rest, columns);
        let mut length = rest.len();
        self.question = rest.to_owned();
        if rows.len() > height {
            length = rows[height.saturating_sub(ROWS_FOR_MORE + 1)].end;
            self.question = format!("{}{MORE_TO_READ}", rest[..length].trim_end());
        }
        let end = self.page.start + length;
        self.is_drawn &= end <= self.page.end;
        self.page.end = end;
    }

    pub(super) fn note_drawn(&mut self) {
        self.is_drawn = true;
    }

    pub(super) fn has_pages(&self) -> bool {
        self.page.len() < self.whole_question.len()
    }

    /// Takes a yes. It counts only once the last page has been drawn, and otherwise turns the page.
    pub(super) fn accepts_yes(&mut self) -> bool {
        let is_last_page = self.page.end == self.whole_question.len();
        if self.is_drawn && !is_last_page {
            self.page = self.page.end..self.whole_question.len();
            self.is_drawn = false;
        }
        self.is_drawn
    }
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
