//! What each event does to the state. Nothing here does I/O or reads a clock.

pub mod navigation;
#[cfg(test)]
mod tests;

use std::time::Instant;

use crossterm::event::KeyEvent;

use super::card_view::CardView;
use super::event::{ConsoleEvent, HomeSnapshot, ReadRequest, SideEffect};
use super::keymap::global::GlobalAction;
use super::keymap::{self, KeyAction, KeyOutcome, Keymap, require, typing};
use super::layout::{PaneArea as _, PaneLayout};
use super::panels::{DataChange, PanelData, PanelId, PanelItem};
use super::state::{ConsoleState, Flash, Focus};
use super::type_ahead::KeyPress;
use crate::domain::review::{Card, Tone};

pub const PASTE_REFUSAL: &str = "Keys that arrive together, as in a paste, decide nothing.";

/// Up to this many keys that arrive together may still be fast typing, such as esc and then q.
const LONGEST_TYPED_BATCH: usize = 3;

/// Applies an event to the state, and returns the effects to run, in order.
pub fn update(state: &mut ConsoleState, event: ConsoleEvent) -> Vec<SideEffect> {
    let mut effects = apply_event(state, event);
    for effect in &effects {
        if let SideEffect::Run(command) = effect {
            state.pending.push(command);
        }
    }
    fit_to_screen(state);
    effects.extend(request_list_data(state).map(SideEffect::Read));
    effects.extend(state.audit.next_read().map(SideEffect::Read));
    effects.extend(request_card(state).map(SideEffect::Read));
    for effect in &effects {
        if matches!(effect, SideEffect::Read(_)) {
            state.unfinished_reads += 1;
        }
    }
    // Losing the selection can move the focus, and with it the panes.
    fit_to_screen(state);
    effects
}

/// When the state next changes by itself, and so needs a `Tick`.
pub fn next_tick(state: &ConsoleState) -> Option<Instant> {
    let deadlines = [
        state.flash.as_ref().and_then(Flash::expires_at),
        state.guard.due_at(),
        state.pending.blocked_at(),
    ];
    deadlines.into_iter().flatten().min()
}

fn apply_event(state: &mut ConsoleState, event: ConsoleEvent) -> Vec<SideEffect> {
    let mut effects = Vec::new();
    match event {
        ConsoleEvent::Keys(keys, at) => {
            for &key in &keys {
                effects.extend(on_key(state, key, at, keys.len()));
                // The next key must find the panes as this one left them.
                fit_to_screen(state);
            }
        }
        ConsoleEvent::Paste(text) => typing::insert_text(state, &text),
        ConsoleEvent::Mouse(mouse) => navigation::on_mouse(state, mouse),
        ConsoleEvent::Resize(size) => state.size = size,
        ConsoleEvent::Background { is_light } => state.background_is_light = Some(is_light),
        ConsoleEvent::Drawn(at) => on_drawn(state, at),
        ConsoleEvent::Tick(now) => effects.extend(on_tick(state, now)),
        ConsoleEvent::Refreshed(snapshot) => effects.extend(on_refreshed(state, *snapshot)),
        ConsoleEvent::AuditEntries(batch) => state.audit.append(batch),
        ConsoleEvent::CardLoaded(item, card) => on_card_loaded(state, item, *card),
        ConsoleEvent::PanelData(data) => {
            apply_panel_data(state, data);
        }
        ConsoleEvent::ReadFinished => state.unfinished_reads -= 1,
        ConsoleEvent::DoctorFindings(findings) => state.doctor_findings = findings,
        ConsoleEvent::ShowPager(pager) => state.pager = Some(pager),
        ConsoleEvent::ShowFlash(flash) => state.flash = Some(flash),
        ConsoleEvent::SaveQueued(description) => state.pending.push_save(description),
        ConsoleEvent::CommandStarted => state.pending.note_started(),
        ConsoleEvent::CommandFinished(flash) => on_command_finished(state, flash),
    }
    effects
}

fn on_key(
    state: &mut ConsoleState,
    key: KeyEvent,
    at: Instant,
    batch_size: usize,
) -> Option<SideEffect> {
    let press = state.guard.note_key(key, at, batch_size);
    state.flash = None;
    let outcome = match keymap::action_for(state, key) {
        Some(action) => try_action(state, action, press, batch_size),
        None => on_unbound_key(state, key, press, batch_size),
    };
    match outcome {
        Ok(effect) => effect,
        Err(refusal) => {
            state.flash = Some(Flash::new(Tone::Warning, &refusal));
            None
        }
    }
}

/// Types the key's character into the prompt. Without one, the keyboard may be on another layout.
///
/// Which layout that is can only be guessed, so a guess moves around but changes nothing.
fn on_unbound_key(
    state: &mut ConsoleState,
    key: KeyEvent,
    press: KeyPress,
    batch_size: usize,
) -> KeyOutcome {
    use GlobalAction::{Confirm, Halt};
    let Some(character) = keymap::typed_character(key) else {
        return Ok(None);
    };
    if state.prompt.is_some() || character.is_ascii() {
        typing::insert_text(state, &character.to_string());
        return Ok(None);
    }
    let hint = format!("{character} is not a key here. Switch the keyboard to a Latin layout");
    let Some(latin) = keymap::on_latin_layout(character) else {
        return Err(format!("{hint}.").into());
    };
    match keymap::action_for(state, latin) {
        Some(action @ KeyAction::Global(global))
            if !matches!(global, Confirm | Halt) && !action.handler().needs_owner() =>
        {
            try_action(state, action, press, batch_size)
        }
        _ => Err(format!("{hint}, where it is probably {}.", latin.code).into()),
    }
}

/// Performs the action, unless one of the safeguards or its own check refuses it.
fn try_action(
    state: &mut ConsoleState,
    mut action: KeyAction,
    press: KeyPress,
    batch_size: usize,
) -> KeyOutcome {
    use GlobalAction::{Confirm, Quit, Suspend, Unlock};
    if state.home.is_locked && action.handler().needs_owner() {
        state.picker = None;
        state.rule_picker = None;
        state.panels.inbox.summary = None;
        action = Unlock.into();
    }
    if action.handler().needs_owner() || action == Confirm.into() {
        require(!press.in_burst, PASTE_REFUSAL)?;
        require(
            !state.is_too_small(),
            "The terminal was too small to decide anything.",
        )?;
    }
    // Leaving in the middle of a paste would hand the rest of it to the shell.
    if matches!(action, KeyAction::Global(Quit | Suspend)) {
        require(batch_size <= LONGEST_TYPED_BATCH, PASTE_REFUSAL)?;
    }
    action.check(state)?;
    if action == Confirm.into()
        && let Some(confirmation) = &mut state.confirmation
    {
        if confirmation.has_pages() {
            state.guard.require_deliberate(press)?;
        }
        if !confirmation.accepts_yes() {
            return Ok(None);
        }
    }
    action.handler().perform(state, press)
}

fn on_drawn(state: &mut ConsoleState, at: Instant) {
    note_what_is_in_sight(state);
    // A key that was meant for the marks would now decide the card, so that counts as a new one.
    if std::mem::take(&mut state.panels.inbox.has_lost_marks) {
        state.guard.note_drawn(None, at);
    }
    let shown = match &state.panels.inbox.summary {
        Some(summary) => summary.revision_once_seen(),
        None => state.visible_card().and_then(CardView::revision),
    };
    state.guard.note_drawn(shown, at);
    state.pending.note_drawn(at);
    if let Some(flash) = &mut state.flash {
        flash.note_drawn(at);
    }
}

fn note_what_is_in_sight(state: &mut ConsoleState) {
    if state.is_too_small() {
        return;
    }
    let summary_rows = state.uncovered_rows(state.layout.summary);
    let card_rows = state.uncovered_rows(state.layout.card);
    if let Some(confirmation) = &mut state.confirmation {
        confirmation.note_drawn();
    }
    if let Some(summary) = &mut state.panels.inbox.summary {
        summary.note_drawn(summary_rows);
    } else if let Some(view) = &mut state.card {
        view.note_drawn(card_rows);
    }
}

fn on_tick(state: &mut ConsoleState, now: Instant) -> Option<SideEffect> {
    let flash_expiry = state.flash.as_ref().and_then(Flash::expires_at);
    if flash_expiry.is_some_and(|expiry| expiry <= now) {
        state.flash = None;
    }
    state.pending.tick(now);
    state.guard.take_due(now)
}

fn on_command_finished(state: &mut ConsoleState, flash: Option<Flash>) {
    state.pending.note_finished();
    // Commands that were blocked finish in quick succession. A success must not hide a failure.
    let shows_error = state.flash.as_ref().is_some_and(Flash::is_error);
    if let Some(flash) = flash
        && (flash.is_error() || !shows_error)
    {
        state.flash = Some(flash);
    }
}

/// Takes in a snapshot, and rings the bell if something new wants the owner's attention.
fn on_refreshed(state: &mut ConsoleState, snapshot: HomeSnapshot) -> Option<SideEffect> {
    if snapshot.status.config.console.keys != state.home.config.console.keys {
        let chosen = Keymap::with_choices(&snapshot.status.config.console.keys);
        let error = chosen.as_ref().err();
        state.keymap_problem = error.map(|error| format!("{error:#}. The default keys apply."));
        state.keymap = chosen.unwrap_or_default();
    }
    state.home = snapshot.status;
    if snapshot.files_changed {
        state.requested_card = None;
        for &id in PanelId::ALL {
            state.panels.get_mut(id).on_files_changed();
        }
    }
    let mut has_arrivals = false;
    for data in snapshot.panels {
        has_arrivals |= apply_panel_data(state, data).has_arrivals;
    }
    if has_arrivals {
        state.guard.note_arrival();
    }
    let is_first_snapshot = !state.has_loaded;
    state.has_loaded = true;
    let rings = has_arrivals && !is_first_snapshot && state.home.config.console.bell;
    rings.then_some(SideEffect::Bell)
}

fn apply_panel_data(state: &mut ConsoleState, data: PanelData) -> DataChange {
    let is_for_open_panel = data.panel() == state.open_panel_id;
    let change = state.panels.apply(data);
    if is_for_open_panel && change.card_is_stale {
        state.requested_card = None;
    }
    change
}

fn on_card_loaded(state: &mut ConsoleState, item: PanelItem, card: Card) {
    // The selection may have moved on while the card was being read.
    let selection = state.selection();
    if selection.is_some_and(|selected| selected.is_same_row(&item)) {
        state.card = Some(CardView::new(item, card, state.card.take()));
    }
}

fn request_list_data(state: &mut ConsoleState) -> Option<ReadRequest> {
    let list_height = state.layout.list.inner_height();
    let query = state.panels.after_update(state.open_panel_id, list_height);
    query.map(ReadRequest::Panel)
}

/// Asks for the selected row's card, unless that has been asked for already.
fn request_card(state: &mut ConsoleState) -> Option<ReadRequest> {
    let selection = state.selection();
    drop_card_unless_selected(state, selection.as_ref());
    if state.requested_card == selection || state.open_panel().is_list_loading() {
        return None;
    }
    state.requested_card.clone_from(&selection);
    selection.map(ReadRequest::Card)
}

/// Removes the card as soon as its row is no longer selected, so that no key can decide it while
/// the next card is being read.
fn drop_card_unless_selected(state: &mut ConsoleState, selection: Option<&PanelItem>) {
    let is_selected = |item: &PanelItem| selection.is_some_and(|row| row.is_same_row(item));
    state.card.take_if(|view| !is_selected(&view.item));
    state.requested_card.take_if(|item| !is_selected(item));
    if selection.is_none() && state.focus == Focus::Card {
        state.focus = Focus::List;
    }
}

/// Lays out the panes, and brings the scrolling of each within its new bounds.
fn fit_to_screen(state: &mut ConsoleState) {
    let layout = PaneLayout::of(state);
    state.layout = layout;
    let list_position = state.open_panel_mut().list_mut().position_mut();
    list_position.scroll_into_view(layout.list.inner_height());
    state.audit.scroll_into_view(layout.audit.inner_height());
    if let Some(view) = &mut state.card
        && layout.card.has_room()
    {
        view.fit(layout.card, state.diff_style);
    }
    if let Some(summary) = &mut state.panels.inbox.summary
        && layout.summary.has_room()
    {
        summary.fit(layout.summary);
    }
    let message_columns = state.message_columns();
    if let Some(confirmation) = &mut state.confirmation {
        confirmation.fit(message_columns, layout.footer.y.into());
    }
    if let Some(pager) = &mut state.pager {
        let row_count = pager.rows(layout.pager.inner_width()).len();
        let last_page = row_count.saturating_sub(layout.pager.inner_height());
        pager.scroll = pager.scroll.min(last_page);
    }
}
