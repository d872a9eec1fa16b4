//! The picker, in which the owner answers an agent's questions one after another.
//!
//! It stays open if its request is closed elsewhere. Otherwise the keys that were meant for it
//! would reach another card.

use crokey::key;
use crossterm::event::KeyCode;

use super::commands::InboxCommand;
use crate::app::card_view::ShownRevision;
use crate::app::keymap::{
    ActionHandler, Binding, KeyAction, KeyOutcome, KeyRefusal, KeyScope, require,
};
use crate::app::list::step_within;
use crate::app::modal::Prompt;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::app::update::PASTE_REFUSAL;
use crate::base::model::question::{AnswerDraft, ChoiceQuestion};
use crate::owner::OwnerAnswer;

pub const PICKING: KeyScope = KeyScope::new("Answering a question");

const NOT_OPEN: &str = "No question is being answered.";

pub struct Picker {
    pub shown: ShownRevision,
    pub questions: Vec<ChoiceQuestion>,
    /// It never holds the last answer, because that closes the picker.
    pub draft: AnswerDraft,
    /// The marked row. The one after the options stands for the owner's own words.
    pub cursor: usize,
}

impl Picker {
    /// `questions` must not be empty.
    pub(super) fn new(shown: ShownRevision, questions: Vec<ChoiceQuestion>) -> Self {
        Self {
            shown,
            questions,
            draft: AnswerDraft::default(),
            cursor: 0,
        }
    }

    pub fn question(&self) -> &ChoiceQuestion {
        &self.questions[self.draft.position()]
    }

    fn own_words_row(&self) -> usize {
        self.question().options.len()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PickerAction {
    ChooseByNumber,
    Accept,
    Tick,
    OwnWords,
    /// Moves the cursor by this many rows.
    Move(isize),
    PreviousQuestion,
    Close,
}

impl From<PickerAction> for KeyAction {
    fn from(action: PickerAction) -> Self {
        Self::Picker(action)
    }
}

pub fn bindings() -> Vec<Binding> {
    use PickerAction::*;
    let digits: Vec<_> = ('1'..='9').map(|it| KeyCode::Char(it).into()).collect();
    vec![
        Binding::new(PICKING, "pickerChooseByNumber", ChooseByNumber, &digits)
            .fixed()
            .help("choose or tick that option"),
        Binding::new(PICKING, "pickerTick", Tick, &[key!(space)])
            .hint("tick")
            .help("tick or untick, where several may be chosen"),
        Binding::new(PICKING, "pickerAccept", Accept, &[key!(enter)])
            .hint("choose")
            .help("answer with the ticked options, or else the marked one"),
        Binding::new(PICKING, "pickerOwnWords", OwnWords, &[key!(r)])
            .hint("own words")
            .help("answer in your own words"),
        Binding::new(PICKING, "down", Move(1), &[key!(j), key!(down)]).help("next option"),
        Binding::new(PICKING, "up", Move(-1), &[key!(k), key!(up)]).help("previous option"),
        Binding::new(
            PICKING,
            "pickerPreviousQuestion",
            PreviousQuestion,
            &[key!(left), key!(backspace)],
        )
        .hint("back")
        .help("back to the previous question"),
        Binding::new(
            PICKING,
            "pickerClose",
            Close,
            &[key!(esc), key!(q), key!(ctrl - c)],
        )
        .hint("cancel")
        .help("cancel; nothing is sent before the last answer"),
    ]
}

impl ActionHandler for PickerAction {
    fn needs_owner(&self) -> bool {
        !matches!(self, Self::Move(_) | Self::PreviousQuestion | Self::Close)
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let picker = state.picker.as_ref().ok_or(NOT_OPEN)?;
        match self {
            Self::Tick => require(
                picker.question().multi_select,
                "This question takes one option. Press its number, or enter.",
            ),
            Self::PreviousQuestion => {
                require(picker.draft.position() > 0, "This is the first question.")
            }
            _ => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        let picker = state.picker.as_mut().ok_or(NOT_OPEN)?;
        match *self {
            Self::ChooseByNumber => {
                let number = press.code.as_char().and_then(|digit| digit.to_digit(10));
                let row = number.unwrap_or(1) as usize - 1;
                require(row <= picker.own_words_row(), "No option has that number.")?;
                picker.cursor = row;
                return choose_marked(state, press);
            }
            Self::Tick => return choose_marked(state, press),
            Self::Accept => return accept(state, press),
            Self::OwnWords => ask_for_words(state),
            Self::Move(step) => {
                picker.cursor = step_within(picker.cursor, step, picker.own_words_row());
            }
            Self::PreviousQuestion => {
                picker.draft.go_back(&picker.questions);
                picker.cursor = 0;
            }
            Self::Close => state.picker = None,
        }
        Ok(None)
    }
}

fn choose_marked(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let picker = state.picker.as_ref().ok_or(NOT_OPEN)?;
    if picker.cursor == picker.own_words_row() {
        ask_for_words(state);
        return Ok(None);
    }
    let mut draft = picker.draft.clone();
    draft.choose(picker.question(), picker.cursor);
    advance(state, draft, press)
}

fn accept(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let picker = state.picker.as_ref().ok_or(NOT_OPEN)?;
    let question = picker.question();
    if !question.multi_select || picker.cursor == picker.own_words_row() {
        return choose_marked(state, press);
    }
    let mut draft = picker.draft.clone();
    if !draft.has_ticks() {
        draft.choose(question, picker.cursor);
    }
    draft.accept_ticks(question);
    advance(state, draft, press)
}

pub(super) fn ask_for_words(state: &mut ConsoleState) {
    if let Some(picker) = &mut state.picker {
        picker.cursor = picker.own_words_row();
        state.prompt = Some(Prompt::answer());
    }
}

/// Takes the prompt's text as the answer. If the key is refused, the prompt keeps its text.
pub(in crate::app) fn submit_words(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    require(!press.in_burst, PASTE_REFUSAL)?;
    require(
        !state.is_too_small(),
        "The terminal was too small to answer.",
    )?;
    let picker = state.picker.as_ref().ok_or(NOT_OPEN)?;
    let words = state.prompt.as_ref().map_or("", Prompt::text);
    let mut draft = picker.draft.clone();
    if !words.trim().is_empty() {
        draft.accept_with_words(picker.question(), words);
    }
    let effect = advance(state, draft, press)?;
    state.prompt = None;
    Ok(effect)
}

/// Takes on a changed draft, and sends it if it answers the last question.
fn advance(state: &mut ConsoleState, draft: AnswerDraft, press: KeyPress) -> KeyOutcome {
    let picker = state.picker.as_mut().ok_or(NOT_OPEN)?;
    if let Some(reply) = draft.reply(&picker.questions) {
        let command = InboxCommand::Decide(picker.shown.clone(), OwnerAnswer::Reply(reply));
        let effect = state.guard.admit(command, press)?;
        state.picker = None;
        return Ok(effect);
    }
    if draft.position() > picker.draft.position() {
        state.guard.require_deliberate(press)?;
        picker.cursor = 0;
    }
    picker.draft = draft;
    Ok(None)
}
