//! What each event does to the state.

use std::time::{Duration, Instant};

use crossterm::event::{KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use strum::VariantArray as _;

use super::detail::Detail;
use super::event::{Effect, Event, GateAct, Snapshot};
use super::guard::Press;
use super::inbox::{Item, List};
use super::keymap::{self, Action};
use super::layout::{Panes, cycled, moved};
use super::memory_keys;
use super::modal::{Confirmation, Pager, Prompt, Purpose};
use super::state::{Flash, Focus, Panel, State};
use super::{heartbeat_panel, rules_panel, telegram_panel};
use crate::base::model::{Payload, short_id};
use crate::base::text::{escape, one_line};
use crate::domain::review::{RuleRow, Tone};
use crate::owner::Answer;

const GOOD_NEWS_LASTS: Duration = Duration::from_secs(4);
const WHEEL_ROWS: isize = 3;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut card_is_stale = false;
    match event {
        Event::Keys(keys, at) => {
            for key in &keys {
                effects.extend(on_key(state, *key, at, keys.len()));
                fit_to_screen(state);
            }
        }
        Event::Paste(text) => type_text(state, &text),
        Event::Mouse(mouse) => on_mouse(state, mouse),
        Event::Resize(width, height) => state.size = (width, height),
        Event::Background { is_light } => state.background_is_light = Some(is_light),
        Event::Drawn(at) => {
            let shown = state.shown_detail().and_then(Detail::seen);
            state.guard.note_drawn(shown, at);
            state
                .flash
                .iter_mut()
                .for_each(|flash| _ = flash.shown_at.get_or_insert(at));
        }
        Event::Tick(now) => {
            state
                .flash
                .take_if(|flash| fades_at(flash).is_some_and(|due| due <= now));
            effects.extend(state.guard.release(now));
        }
        Event::Snapshot(snapshot) => {
            let Snapshot {
                waiting,
                decided,
                changes,
                memory,
                agenda,
                replies,
                contacts,
                rules,
                standing,
                files_changed,
            } = *snapshot;
            let earlier = std::mem::replace(&mut state.memory.news, memory);
            // Outside the inbox a card says more than its row, such as who was given a memory.
            card_is_stale =
                files_changed || earlier.clock != memory.clock || state.panel != Panel::Inbox;
            if files_changed {
                state.memory.rows.clear();
            }
            state.standing = standing;
            state.telegram.replace(contacts);
            state.offers = rules
                .iter()
                .filter(|row| matches!(row, RuleRow::Offer(_)))
                .count();
            state.rules.replace(
                rules
                    .into_iter()
                    .map(|row| Item::Rule(row.into()))
                    .collect(),
            );
            let has_reply = state.heartbeat.replace(agenda, replies);
            let has_arrivals = state.inbox.replace(waiting, decided, changes)
                || has_reply
                || memory.held > earlier.held;
            let was_running = std::mem::replace(&mut state.has_read_home, true);
            effects.extend(
                (has_arrivals && was_running && state.standing.config.console.bell)
                    .then_some(Effect::Bell),
            );
        }
        Event::Audit(lines) => state.audit.extend(lines),
        Event::Loaded(loaded) => {
            state.detail = Some(Detail::new(loaded.0, loaded.1, state.detail.take()))
        }
        Event::Outline(outline) => {
            state.memory.replace(outline);
            card_is_stale = true;
        }
        Event::MemoryRows(rows) => state.memory.rows = rows,
        Event::Download(progress) => state.memory.download = progress,
        Event::Checked(errors) => state.doctor_errors = errors,
        Event::Read(pager) => state.pager = Some(pager),
        Event::Flash(flash) => state.flash = Some(flash),
    }
    fit_to_screen(state);
    if state.panel == Panel::Memory {
        let height = Panes::of(state).list.rows();
        effects.extend(state.memory.missing(height));
    }
    if state.panel == Panel::Heartbeat {
        state.heartbeat.note_seen();
    }
    match state.selection() {
        // The outline decides what is selected, so the card waits for it.
        _ if matches!(effects.last(), Some(Effect::LoadOutline(_))) => {}
        Some(item)
            if card_is_stale
                || state
                    .detail
                    .as_ref()
                    .is_none_or(|detail| detail.item != item) =>
        {
            effects.push(Effect::Load(item.into()));
        }
        Some(_) => {}
        None => {
            state.detail = None;
            state.focus = if state.focus == Focus::Detail {
                Focus::List
            } else {
                state.focus
            };
        }
    }
    fit_to_screen(state);
    effects
}

/// When the state will next change by itself.
pub fn next_tick(state: &State) -> Option<Instant> {
    state
        .flash
        .as_ref()
        .and_then(fades_at)
        .into_iter()
        .chain(state.guard.due())
        .min()
}

/// Bad news stays until a key is pressed.
fn fades_at(flash: &Flash) -> Option<Instant> {
    flash
        .shown_at
        .filter(|_| flash.tone != Tone::Bad)
        .map(|shown| shown + GOOD_NEWS_LASTS)
}

fn fit_to_screen(state: &mut State) {
    let panes = Panes::of(state);

    state.memory.fit(panes.list.rows());
    state
        .rows_mut()
        .into_iter()
        .for_each(|rows| rows.fit(panes.list.rows()));
    state.audit.fit(panes.audit.rows());
    if let Some(detail) = state.detail.as_mut().filter(|_| !panes.detail.is_empty()) {
        detail.fit(
            panes.detail.columns(),
            panes.detail.rows(),
            !state.prefers_unified,
        );
    }
    if let Some(pager) = &mut state.pager {
        pager.scroll = pager.scroll.min(
            pager
                .rows(panes.overlay.columns())
                .len()
                .saturating_sub(panes.overlay.rows()),
        );
    }
}

fn on_key(state: &mut State, key: KeyEvent, at: Instant, together: usize) -> Option<Effect> {
    let press = state.guard.press(key, at, together > 1);
    state.flash = None;
    let Some(action) = keymap::action_for(&state.scopes(), &key, |action| {
        state.obstacle(action).is_none()
    }) else {
        type_text(
            state,
            &keymap::typed(&key).map(String::from).unwrap_or_default(),
        );
        return None;
    };
    let action = if state.standing.is_locked && action.is_the_owners() {
        Action::Unlock
    } else {
        action
    };
    let decides =
        action.is_the_owners() || (action == Action::Submit && state.confirmation.is_some());
    // Quitting in the middle of a paste would hand the rest of it to the shell.
    let leaves = matches!(action, Action::Quit | Action::Suspend) && together > 3;
    let refusal = if (decides && press.in_burst) || leaves {
        Some("Keys that arrive together, as in a paste, decide nothing.".to_owned())
    } else if decides && state.is_too_small() {
        Some("The terminal was too small to decide anything.".to_owned())
    } else {
        state.obstacle(action)
    };
    refusal
        .map_or_else(|| act(state, action, press), Err)
        .unwrap_or_else(|why| {
            state.flash = Some(Flash::new(Tone::Warning, &why));
            None
        })
}

fn act(state: &mut State, action: Action, press: Press) -> Result<Option<Effect>, String> {
    match action {
        Action::Approve
        | Action::Always
        | Action::ForSession
        | Action::Reply
        | Action::Deny
        | Action::Edit => {
            return answer(state, action, press);
        }
        Action::OnTelegram(key) => return telegram_panel::act(state, key, press),
        Action::OnRules(key) => return Ok(rules_panel::act(state, key)),
        Action::Halt(true) if press.in_burst => {
            return Err("Keys that arrive together, as in a paste, decide nothing.".to_owned());
        }
        Action::Halt(true) => return Ok(Some(Effect::Gate(GateAct::Halt))),
        Action::Halt(false) => {
            state.confirmation = Some(Confirmation {
                question: "End the halt, and let agents go on?".to_owned(),
                effect: Effect::Gate(GateAct::Resume),
            });
        }
        Action::Unlock => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Passphrase,
                text: String::new(),
            })
        }
        Action::OnHeartbeat(key) => return heartbeat_panel::act(state, key, press),
        Action::OnMemory(action) => return memory_keys::act(state, action, press),
        Action::Submit => return Ok(submit(state)),
        Action::Repaint => return Ok(Some(Effect::Repaint)),
        Action::Suspend => return Ok(Some(Effect::Suspend)),
        Action::Quit => return Ok(Some(Effect::Quit)),
        Action::Undo => {
            state.confirmation = state.inbox.undoable().map(|change| Confirmation {
                question: format!(
                    "Undo {} in {} ({})?",
                    short_id(&change.id),
                    change.file.filename(),
                    escape::line(&one_line(&change.reason, 80))
                ),
                effect: Effect::Undo(change.id.clone()),
            });
        }
        Action::ToggleHunk => state.detail.iter_mut().for_each(Detail::toggle_hunk),
        Action::Hunk(step) => state
            .detail
            .iter_mut()
            .for_each(|detail| detail.step_hunk(step)),
        Action::ScrollDetail(step) => move_within(state, Focus::Detail, step),
        Action::ToggleSplit => state.prefers_unified = !state.prefers_unified,
        Action::Move(step) => move_within(state, state.focus, step),
        Action::Page(step) => page(state, step),
        Action::Open => open(state),
        Action::Follow => state.audit.follow(),
        Action::List(step) => state
            .inbox
            .show(cycled(List::VARIANTS, state.inbox.list, step)),
        Action::Show(panel) => {
            (state.panel, state.focus, state.audit_is_full_screen) = (panel, Focus::List, false);
            state.guard.expect_change();
            if panel == Panel::Inbox && state.inbox.list != List::Waiting {
                state.inbox.show(List::Waiting);
            }
        }
        Action::Focus(step) => {
            let panes = if state.detail.is_some() {
                Focus::VARIANTS
            } else {
                &[Focus::List, Focus::Audit]
            };
            (state.focus, state.audit_is_full_screen) = (cycled(panes, state.focus, step), false);
        }
        Action::FullAudit => {
            state.audit_is_full_screen = !state.audit_is_full_screen;
            state.focus = if state.audit_is_full_screen {
                Focus::Audit
            } else {
                Focus::List
            };
        }
        Action::Filter => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Filter,
                text: query(state).to_owned(),
            })
        }
        Action::Help => state.pager = Some(Pager::new("Keys", keymap::help(&state.scopes()))),
        Action::Back => back(state),
        Action::DeleteCharacter => edit_prompt(state, Prompt::delete_character),
        Action::DeleteWord => edit_prompt(state, Prompt::delete_word),
        Action::DeleteLine => edit_prompt(state, |prompt| prompt.text.clear()),
    }
    Ok(None)
}

fn answer(state: &mut State, action: Action, press: Press) -> Result<Option<Effect>, String> {
    let (detail, seen) = state.drawn_detail(press)?;
    let hunks = detail.accepted.clone();
    match (action, detail.pending_payload()) {
        (Action::Approve, _) => {
            return Ok(state
                .guard
                .admit(Effect::Decide(seen, Answer::Approve { hunks }), press)?);
        }
        (Action::Always | Action::ForSession, Some(Payload::ToolCall(call))) => {
            let (answer, span) = if action == Action::Always {
                (Answer::Always, "from now on")
            } else {
                (Answer::ForSession, "for this agent session")
            };
            let subjects: Vec<_> = call.rules.iter().map(|rule| rule.subject()).collect();
            let place = call
                .project
                .as_deref()
                .map(|project| format!(" in {project}"))
                .unwrap_or_default();
            let question = escape::line(&format!(
                "Approve, and {span}: allow {}{place}?",
                subjects.join("; ")
            ))
            .into_owned();
            state.confirmation = Some(Confirmation {
                question,
                effect: Effect::Decide(seen, answer),
            });
        }
        (Action::Always, _) => {
            return Ok(state
                .guard
                .admit(Effect::Decide(seen, Answer::Always), press)?);
        }
        (Action::Reply, _) => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Reply(seen),
                text: String::new(),
            })
        }
        (Action::Edit, _) => return Ok(Some(Effect::Edit(seen, hunks))),
        (_, Some(payload)) if let Some(name) = payload.drifted_file() => {
            let question = format!(
                "Revert {name} to the version that you last reviewed? The edit stays on record."
            );
            state.confirmation = Some(Confirmation {
                question,
                effect: Effect::Decide(seen, Answer::Deny { reason: None }),
            });
        }
        _ => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Denial(seen),
                text: String::new(),
            })
        }
    }
    Ok(None)
}

fn submit(state: &mut State) -> Option<Effect> {
    match state.prompt.take() {
        Some(Prompt {
            purpose: Purpose::Denial(seen),
            text,
        }) => Some(Effect::Decide(seen, Answer::Deny { reason: Some(text) })),
        Some(Prompt {
            purpose: Purpose::Reply(seen),
            text,
        }) => Some(Effect::Decide(seen, Answer::Reply(text))),
        Some(Prompt {
            purpose: Purpose::Filter,
            ..
        }) => None,
        Some(Prompt {
            purpose: Purpose::Passphrase,
            text,
        }) => Some(Effect::Unlock(text)),
        None => state
            .confirmation
            .take()
            .map(|confirmation| confirmation.effect),
    }
}

fn back(state: &mut State) {
    if let Some(prompt) = state.prompt.take() {
        if prompt.purpose == Purpose::Filter {
            set_query(state, "");
        }
    } else if state.confirmation.take().is_some() {
    } else if !query(state).is_empty() && (state.pager.is_some() || state.focus != Focus::Detail) {
        set_query(state, "");
    } else if state.pager.take().is_none() {
        match (state.focus, state.panel) {
            (Focus::List, Panel::Inbox) if state.inbox.list != List::Waiting => {
                state.inbox.show(List::Waiting)
            }
            (Focus::List, Panel::Memory) => state.memory.marked.clear(),
            _ => {}
        }
        (state.focus, state.audit_is_full_screen) = (Focus::List, false);
    }
}

fn open(state: &mut State) {
    if state.focus != Focus::Audit {
        state.focus = Focus::Detail;
    } else if let Some(row) = state
        .audit
        .selected()
        .and_then(|selected| state.audit.visible().nth(selected))
    {
        let json =
            serde_json::to_string_pretty(&row.entry).unwrap_or_else(|error| error.to_string());
        let title = format!(
            "{} · {}",
            escape::line(&row.entry.tool),
            row.entry.timestamp.date_and_time()
        );
        state.pager = Some(Pager::new(
            &title,
            escape::block(&json).lines().map(str::to_owned).collect(),
        ));
    }
}

/// From the inbox's list, a page key turns the card's page: that is the long thing on the screen.
fn page(state: &mut State, step: isize) {
    let panes = Panes::of(state);
    let (target, area) = match state.focus {
        _ if state.pager.is_some() => (state.focus, panes.overlay),
        Focus::Audit => (Focus::Audit, panes.audit),
        Focus::List if state.panel == Panel::Memory => (Focus::List, panes.list),
        Focus::List | Focus::Detail => (Focus::Detail, panes.detail),
    };
    move_within(state, target, step * (area.rows().max(2) - 1) as isize);
}

fn move_within(state: &mut State, pane: Focus, step: isize) {
    match (&mut state.pager, pane) {
        (Some(pager), _) => pager.scroll = moved(pager.scroll, step, usize::MAX),
        (None, Focus::List) => {
            let before = state.list_position();
            match state.panel {
                Panel::Memory => state.memory.step(step),
                _ => state
                    .rows_mut()
                    .into_iter()
                    .for_each(|rows| rows.step(step)),
            }
            if state.list_position() != before {
                state.guard.expect_change();
            }
        }
        (None, Focus::Detail) => state
            .detail
            .iter_mut()
            .for_each(|detail| detail.scroll_by(step)),
        (None, Focus::Audit) => state.audit.step(step),
    }
}

fn on_mouse(
    state: &mut State,
    MouseEvent {
        kind, column, row, ..
    }: MouseEvent,
) {
    if state.prompt.is_some() || state.confirmation.is_some() {
        return;
    }
    let panes = Panes::of(state);
    let under = [
        (Focus::List, panes.list),
        (Focus::Detail, panes.detail),
        (Focus::Audit, panes.audit),
    ];
    let Some((pane, area)) = under
        .into_iter()
        .find(|(_, area)| area.contains(column, row))
    else {
        return;
    };
    let step = match kind {
        MouseEventKind::ScrollDown => 1,
        MouseEventKind::ScrollUp => -1,
        MouseEventKind::Down(MouseButton::Left) if state.pager.is_none() => {
            state.focus = pane;
            let clicked = usize::from(row - area.y)
                .checked_sub(1)
                .filter(|row| *row < area.rows() && pane == Focus::List);
            let (selected, top, length) = state.list_position();
            if let Some(clicked) = clicked.map(|row| top + row).filter(|index| *index < length) {
                move_within(state, Focus::List, clicked as isize - selected as isize);
            }
            return;
        }
        _ => return,
    };
    match (pane, &state.pager) {
        (Focus::List, None) => move_within(state, pane, step),
        (Focus::Audit, None) => state.audit.scroll(step * WHEEL_ROWS),
        _ => move_within(state, pane, step * WHEEL_ROWS),
    }
}

fn type_text(state: &mut State, text: &str) {
    edit_prompt(state, |prompt| prompt.insert(text));
}

/// A filter narrows as it is typed.
fn edit_prompt(state: &mut State, edit: impl FnOnce(&mut Prompt)) {
    let Some(prompt) = &mut state.prompt else {
        return;
    };
    edit(prompt);
    if prompt.purpose == Purpose::Filter {
        let text = prompt.text.clone();
        set_query(state, &text);
    }
}

fn query(state: &State) -> &str {
    match (&state.pager, state.focus) {
        (Some(pager), _) => &pager.query,
        (None, Focus::Audit) => &state.audit.query,
        _ if state.panel == Panel::Memory => &state.memory.query,
        _ => state.rows().map_or("", |rows| &rows.query),
    }
}

fn set_query(state: &mut State, query: &str) {
    match (&mut state.pager, state.focus) {
        (Some(pager), _) => query.clone_into(&mut pager.query),
        (None, Focus::Audit) => state.audit.set_query(query),
        (None, _) if state.panel == Panel::Memory => state.memory.set_query(query),

        (None, _) => state
            .rows_mut()
            .into_iter()
            .for_each(|rows| rows.set_query(query)),
    }
}
