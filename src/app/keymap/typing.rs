//! The keys of an open prompt, and what they do.

use crokey::key;
use tui_input::InputRequest;

use super::global::GlobalAction;
use super::{ActionHandler, Binding, KeyAction, KeyOutcome, KeyScope};
use crate::app::modal::Prompt;
use crate::app::panels::inbox::picker;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::app::update::navigation;

pub const TYPING: KeyScope = KeyScope::new("Typing");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypingAction {
    Submit,
    DeleteCharacter,
    DeleteWord,
    DeleteLine,
    CursorLeft,
    CursorRight,
    CursorToStart,
    CursorToEnd,
}

impl From<TypingAction> for KeyAction {
    fn from(action: TypingAction) -> Self {
        Self::Typing(action)
    }
}

pub fn bindings() -> Vec<Binding> {
    use TypingAction::*;
    vec![
        Binding::new(TYPING, "submit", Submit, &[key!(enter)])
            .hint("send")
            .help("finish"),
        Binding::new(
            TYPING,
            "cancelTyping",
            GlobalAction::Back,
            &[key!(esc), key!(ctrl - c)],
        )
        .hint("cancel")
        .help("cancel"),
        Binding::new(
            TYPING,
            "deleteCharacter",
            DeleteCharacter,
            &[key!(backspace), key!(ctrl - h)],
        )
        .help("delete a character"),
        Binding::new(TYPING, "deleteWord", DeleteWord, &[key!(ctrl - w)]).help("delete a word"),
        Binding::new(TYPING, "deleteLine", DeleteLine, &[key!(ctrl - u)]).help("delete everything"),
        Binding::new(TYPING, "cursorLeft", CursorLeft, &[key!(left)]).help("move left"),
        Binding::new(TYPING, "cursorRight", CursorRight, &[key!(right)]).help("move right"),
        Binding::new(TYPING, "cursorToStart", CursorToStart, &[key!(home)])
            .help("move to the start"),
        Binding::new(TYPING, "cursorToEnd", CursorToEnd, &[key!(end)]).help("move to the end"),
    ]
}

impl ActionHandler for TypingAction {
    fn needs_owner(&self) -> bool {
        false
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        let request = match self {
            Self::Submit if state.picker.is_some() => return picker::submit_words(state, press),
            Self::Submit => return Ok(state.prompt.take().and_then(Prompt::submit)),
            Self::DeleteCharacter => InputRequest::DeletePrevChar,
            Self::DeleteWord => InputRequest::DeletePrevWord,
            Self::DeleteLine => InputRequest::DeleteLine,
            Self::CursorLeft => InputRequest::GoToPrevChar,
            Self::CursorRight => InputRequest::GoToNextChar,
            Self::CursorToStart => InputRequest::GoToStart,
            Self::CursorToEnd => InputRequest::GoToEnd,
        };
        edit_prompt(state, |prompt| prompt.edit(request));
        Ok(None)
    }
}

/// Adds typed or pasted text to the prompt. Without a prompt, the text is ignored.
pub fn insert_text(state: &mut ConsoleState, text: &str) {
    edit_prompt(state, |prompt| prompt.insert(text));
}

fn edit_prompt(state: &mut ConsoleState, edit: impl FnOnce(&mut Prompt)) {
    let Some(prompt) = &mut state.prompt else {
        return;
    };
    edit(prompt);
    // A filter narrows its pane as it is typed.
    if prompt.is_filter() {
        let query = prompt.text().to_owned();
        navigation::set_filter_query(state, &query);
    }
}
