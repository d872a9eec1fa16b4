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
    Edit(InputRequest),
}

impl From<TypingAction> for KeyAction {
    fn from(action: TypingAction) -> Self {
        Self::Typing(action)
    }
}

pub fn bindings() -> Vec<Binding> {
    use {InputRequest::*, TypingAction::*};
    let edit = |name, request, keys: &[_]| Binding::new(TYPING, name, Edit(request), keys);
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
        edit("cursorLeft", GoToPrevChar, &[key!(left), key!(ctrl - b)]).help("a character left"),
        edit("cursorRight", GoToNextChar, &[key!(right), key!(ctrl - f)]).help("a character right"),
        edit(
            "wordLeft",
            GoToPrevWord,
            &[key!(alt - b), key!(ctrl - left), key!(alt - left)],
        )
        .help("a word left"),
        edit(
            "wordRight",
            GoToNextWord,
            &[key!(alt - f), key!(ctrl - right), key!(alt - right)],
        )
        .help("a word right"),
        edit("cursorToStart", GoToStart, &[key!(home), key!(ctrl - a)]).help("to the start"),
        edit("cursorToEnd", GoToEnd, &[key!(end), key!(ctrl - e)]).help("to the end"),
        edit(
            "deleteLeft",
            DeletePrevChar,
            &[key!(backspace), key!(ctrl - h)],
        )
        .help("delete the character before"),
        edit(
            "deleteRight",
            DeleteNextChar,
            &[key!(delete), key!(ctrl - d)],
        )
        .help("delete the character after"),
        edit(
            "deleteWordLeft",
            DeletePrevWord,
            &[key!(ctrl - w), key!(alt - backspace)],
        )
        .help("delete the word before"),
        edit("deleteWordRight", DeleteNextWord, &[key!(alt - d)]).help("delete the word after"),
        edit("deleteToStart", DeleteFromStart, &[key!(ctrl - u)]).help("delete to the start"),
        edit("deleteToEnd", DeleteTillEnd, &[key!(ctrl - k)]).help("delete to the end"),
        edit("pasteDeleted", Yank, &[key!(ctrl - y)]).help("put back what was deleted"),
    ]
}

impl ActionHandler for TypingAction {
    fn needs_owner(&self) -> bool {
        false
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match *self {
            Self::Submit if state.picker.is_some() => picker::submit_words(state, press),
            Self::Submit => Ok(state.prompt.take().and_then(Prompt::submit)),
            Self::Edit(request) => {
                edit_prompt(state, |prompt| prompt.edit(request));
                Ok(None)
            }
        }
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
