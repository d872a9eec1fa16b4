//! Fits a card into one Telegram message.
//!
//! What is being decided is shown whole, and the context gets the room that is left. If the former
//! alone is too long, the message is a short form and the whole card goes in a file.

use super::rich_text::RichText;
use crate::base::model::Timestamp;
use crate::base::model::gate::CallAction;
use crate::base::text::{escape, one_line, plural};
use crate::domain::review::{Card, CardNote, NoteRole, Tone};

/// The label of the note that holds a command.
const COMMAND_PREFIX: &str = "Runs: ";
const MAX_SUMMARY_CHARS: usize = 300;
const MAX_WARNING_CHARS: usize = 200;
/// In a short form, the warnings leave this much room for what follows them.
const SHORT_FORM_RESERVE: usize = 500;
/// Each round cuts the context down to this many lines a note.
const SHORTENING_ROUNDS: [usize; 3] = [12, 4, 1];
const MAX_SHORTENED_LINE_CHARS: usize = 200;

pub struct CardLayout {
    pub text: RichText,
    /// The whole card, if what is being decided is too long for a message.
    pub attachment: Option<CardAttachment>,
}

pub struct CardAttachment {
    pub name: String,
    pub text: String,
}

impl CardLayout {
    /// The text has at most `max_units` UTF-16 units.
    pub fn of(card: &Card, max_units: usize) -> Self {
        let mut text = heading(card);
        text.append(&subject(card));
        let room = max_units.checked_sub(text.units());
        if let Some(context) = room.and_then(|room| fit_context(card, context_notes(card), room)) {
            text.append(&context);
            return Self {
                text,
                attachment: None,
            };
        }

        text.append(&paragraph(&context_notes(card)));
        let name = match &card.request {
            Some(request) => format!("request-{}.txt", request.short_id()),
            None => "memory.txt".to_owned(),
        };
        Self {
            text: short_form(card, &name, max_units),
            attachment: Some(CardAttachment {
                name,
                text: format!("{}\n", text.text()),
            }),
        }
    }

    /// Whether the message leaves out a part of a command. Its last words can do the most harm, and
    /// a file is easily left unopened, so such a card cannot be approved from the phone.
    pub fn hides_command(&self, card: &Card) -> bool {
        self.attachment.is_some() && is_command(card)
    }
}

fn is_command(card: &Card) -> bool {
    let call = card.request.as_ref().and_then(|it| it.payload.call());
    call.is_some_and(|it| matches!(it.call.action, CallAction::Shell { .. }))
}

/// The title of a command starts with the agent's words, which must not look like ours.
fn title(card: &Card) -> RichText {
    let title = escape::line(&card.title);
    let command_end = if is_command(card) {
        title.find(" · ").unwrap_or(title.len())
    } else {
        0
    };
    let (command, rest) = title.split_at(command_end);
    let mut text = RichText::default();
    text.code(command).bold(rest);
    text
}

/// Whether a note has to stay, however short of room the card is.
fn is_warning(note: &CardNote) -> bool {
    let tells_of_loss = note.role == NoteRole::Preview && note.tone == Tone::Warning;
    note.is_warning() || tells_of_loss
}

fn heading(card: &Card) -> RichText {
    let mut text = title(card);
    text.plain("\n");
    let Some(request) = &card.request else {
        return text;
    };
    let now = Timestamp::now();
    let byline = if !request.is_pending() {
        request.requester.name.clone()
    } else if request.expires_at.local("%F") == now.local("%F") {
        // The message does not count down, so it also gives the time of day.
        let deadline = request.expires_at.local("%H:%M");
        format!("{}, until {deadline}", card.byline(request, now))
    } else {
        card.byline(request, now)
    };
    text.plain(&format!("{} · {byline}\n", request.short_id()));
    text
}

/// What is being decided: the effect, the warnings, and the command, question or diff.
fn subject(card: &Card) -> RichText {
    let push_subject = |text: &mut RichText, notes: &[CardNote]| {
        for note in notes.iter().filter(|it| it.role == NoteRole::Subject) {
            push_note(text, note);
        }
    };
    let (notes_above, notes_below) = card.notes_around_diff();
    let mut text = RichText::default();
    push_subject(&mut text, notes_above);
    for file in card.diffs.iter().filter(|file| !file.diff.hunks.is_empty()) {
        let diff = escape::block(file.unified().trim_end_matches('\n'));
        text.plain("\n\n").code_block(Some("diff"), &diff);
    }
    push_subject(&mut text, notes_below);
    text
}

/// Later lines are indented, so that a line break in outside text cannot fake another note.
fn push_note(text: &mut RichText, note: &CardNote) {
    let prefix = note.prefix();
    // A preview has a bar of its own before the lines that it quotes.
    let margin = match note.role {
        NoteRole::Subject => "\n  │ ",
        _ => "\n  ",
    };
    text.label(&prefix);
    for (index, line) in note.text.split('\n').enumerate() {
        if index > 0 {
            text.plain(margin);
        }
        if prefix == COMMAND_PREFIX {
            text.code(line);
        } else {
            text.plain(line);
        }
    }
}

fn context_notes(card: &Card) -> Vec<CardNote> {
    let notes = card.notes.iter().filter(|it| it.role != NoteRole::Subject);
    notes.cloned().collect()
}

fn paragraph(notes: &[CardNote]) -> RichText {
    let mut text = RichText::of(if notes.is_empty() { "" } else { "\n" });
    for note in notes {
        push_note(&mut text, note);
    }
    text
}

/// Shortens the notes and then drops them, the last ones first, until they fit in `room`. A warning
/// is never dropped, so there may be no way to make them fit.
fn fit_context(card: &Card, mut notes: Vec<CardNote>, room: usize) -> Option<RichText> {
    let whole = paragraph(&notes);
    if whole.units() <= room {
        return Some(whole);
    }
    let mut notice = RichText::of("\n\nThe context was shortened to fit.");
    if let Some(request) = &card.request {
        let command = format!("mudpuppy approvals show {}", request.short_id());
        notice.plain(" For all of it: ").code(&command);
    }
    let if_it_fits = |notes: &[CardNote]| {
        let mut text = paragraph(notes);
        text.append(&notice);
        Some(text).filter(|text| text.units() <= room)
    };

    for max_lines in SHORTENING_ROUNDS {
        for index in (0..notes.len()).rev() {
            notes[index].text = first_lines(&notes[index].text, max_lines);
            if let Some(text) = if_it_fits(&notes) {
                return Some(text);
            }
        }
    }
    while let Some(index) = notes.iter().rposition(|note| !is_warning(note)) {
        notes.remove(index);
        if let Some(text) = if_it_fits(&notes) {
            return Some(text);
        }
    }
    None
}

/// An ellipsis marks each cut.
fn first_lines(text: &str, max_lines: usize) -> String {
    let mut lines = Vec::new();
    for line in text.lines().take(max_lines) {
        lines.push(match line.char_indices().nth(MAX_SHORTENED_LINE_CHARS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.to_owned(),
        });
    }
    let mut kept = lines.join("\n");
    if text.lines().count() > max_lines && !kept.ends_with('…') {
        kept += " …";
    }
    kept
}

/// The summary, the effects, the warnings and some context, and a pointer to the file.
fn short_form(card: &Card, file_name: &str, max_units: usize) -> RichText {
    let mut text = heading(card);
    if let Some(request) = &card.request {
        let summary = one_line(&escape::line(&request.summary), MAX_SUMMARY_CHARS);
        text.label("In short: ").plain(&summary);
    }
    let room = max_units.saturating_sub(text.units() + SHORT_FORM_RESERVE);
    text.append(&fit_warnings(card, room));

    let advice = if is_command(card) {
        format!(
            "This command is too long for a message, so it can be approved only in the console or \
             on the command line. All of it is in {file_name}, attached above."
        )
    } else {
        format!(
            "This card is too long for a message. Read all of it in {file_name}, attached above, \
             before you decide."
        )
    };
    let advice = RichText::of(&format!("\n\n{advice}"));
    let mut notes = context_notes(card);
    notes.retain(|note| !is_warning(note));
    let room = max_units.saturating_sub(text.units() + advice.units());
    text.append(&fit_context(card, notes, room).unwrap_or_default());
    text.append(&advice);
    text
}

/// The effects and warnings that fit in `room`, and the number of the others.
fn fit_warnings(card: &Card, room: usize) -> RichText {
    let is_kept = |note: &&CardNote| note.is_lead || is_warning(note);
    let warnings: Vec<_> = card.notes.iter().filter(is_kept).collect();
    let mut text = RichText::default();
    for (index, note) in warnings.iter().enumerate() {
        let mut line = RichText::default();
        line.label(&note.prefix());
        line.plain(&one_line(&note.text, MAX_WARNING_CHARS));
        if text.units() + line.units() > room {
            let others = plural(warnings.len() - index, "more warning");
            text.label("! ").plain(&format!("{others} in the file"));
            break;
        }
        text.append(&line);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cut_is_marked_and_cutting_again_changes_nothing() {
        let long_line = "é".repeat(MAX_SHORTENED_LINE_CHARS);
        assert_eq!(first_lines("one\ntwo", 2), "one\ntwo");
        assert_eq!(first_lines("one\ntwo", 1), "one …");
        let cut = first_lines(&format!("{long_line}x\ntwo"), 1);
        assert_eq!(cut, format!("{long_line}…"));
        assert_eq!(first_lines(&cut, 1), cut);
    }
}
