//! The console's cards, as Telegram messages. They are plain text with entities, so nothing in them is ever markup.

use anyhow::Result;
use teloxide::types::{InlineKeyboardButton, MessageEntity};

use super::buttons::Tap;
use crate::base::model::Timestamp;
use crate::base::model::telegram::CardSubject;
use crate::base::text::redact::{Maskable, Masked, Redactor};
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::memory;
use crate::domain::outbox::{MESSAGE_LIMIT, length};
use crate::domain::requests::queue;
use crate::domain::review::{self, Card, CardNote};

#[derive(Default)]
pub struct Rendered {
    pub text: String,
    pub entities: Vec<MessageEntity>,
    pub buttons: Vec<InlineKeyboardButton>,
    /// A file name and the whole card, when that is too long for a message.
    pub attachment: Option<(String, String)>,
}

impl Maskable for Rendered {
    fn mask_text(&mut self, redactor: &Redactor) {
        if redactor.has_secret(&self.text) {
            self.text.mask_text(redactor);
            // Their offsets no longer fit the text.
            self.entities.clear();
        }
        if let Some((_, text)) = &mut self.attachment {
            text.mask_text(redactor);
        }
    }
}

/// With buttons for the revision that it shows.
pub fn open(context: &Context, subject: &CardSubject) -> Result<Rendered> {
    let card = match subject {
        CardSubject::Request(id) => {
            let request = queue::find(&context.store, id)?;
            Card::of_request(context, &request)
                .unwrap_or_else(|error| Card::unreadable(context, Some(&request), &error))
        }
        CardSubject::Memory(id) => Card::of_memory(context, *id, true)?,
    };
    let (labels, revision) = match (&card.request, &card.memory) {
        (Some(request), _) if request.payload.drifted_file().is_some() => {
            (["Keep", "Revert"], request.hash.0.as_str())
        }
        (Some(request), _) => (["Approve", "Deny"], request.hash.0.as_str()),
        (None, view) => (
            ["Confirm", "Not true"],
            view.as_ref().map_or("", |view| &view.sealed.seal.0),
        ),
    };
    let choices = labels
        .into_iter()
        .zip([true, false])
        .filter(|(_, is_yes)| !is_yes || card.obstacle.is_none());
    let buttons = choices.map(|(label, is_yes)| {
        InlineKeyboardButton::callback(label, Tap::data(subject, revision, is_yes))
    });
    Ok(Rendered {
        buttons: buttons.collect(),
        ..laid_out(&card)
    })
}

/// What takes a card's place once its buttons would do nothing.
pub fn closed(context: &Context, subject: &CardSubject) -> Result<Masked<Rendered>> {
    let redactor = context.redactor()?;
    let text = match subject {
        CardSubject::Request(id) => {
            let request = queue::find(&context.store, id)?;
            let whole = Card::of_request(context, &request)
                .ok()
                .filter(|_| !request.is_pending())
                .map(|card| laid_out(&card));
            if let Some(whole) = whole.filter(|whole| whole.attachment.is_none()) {
                return Ok(redactor.mask_record(whole));
            }
            let state = if request.is_pending() {
                "this card is out of date".to_owned()
            } else {
                request.describe_decision()
            };
            let failure = request
                .error()
                .map(|error| format!("; it failed: {}", one_line(error, 500)))
                .unwrap_or_default();
            format!(
                "{}\nRequest {}: {state}{failure}.",
                request.summary,
                request.short_id()
            )
        }
        CardSubject::Memory(id) => {
            match memory::find(&context.store, *id)
                .map(|memory| review::state_of(&memory, Timestamp::now()).0)
            {
                Ok("held") => format!("Memory {id}: this card is out of date."),
                Ok(state) => format!("Memory {id}: {state}."),
                Err(_) => format!("Memory {id}: forgotten."),
            }
        }
    };
    Ok(redactor.mask_record(Rendered {
        text: escape::block(&redactor.mask(&text)),
        ..Rendered::default()
    }))
}

fn laid_out(card: &Card) -> Rendered {
    let title = escape::line(&card.title).into_owned();
    let byline = card.request.as_ref().map(|request| {
        format!(
            "\n{} · {}",
            request.short_id(),
            Card::byline(request, Timestamp::now())
        )
    });
    let head = format!("{title}{}\n", byline.unwrap_or_default());
    // The indent keeps a line break in outside text from passing for another note.
    let line =
        |note: &CardNote| format!("\n{}{}", note.prefix(), note.text.replace('\n', "\n  │ "));
    let (above, below) = card.notes_around_diff();
    let above = head.clone() + &above.iter().map(line).collect::<String>();
    let diff = card.diff.as_ref().filter(|diff| !diff.hunks.is_empty());
    let diff = diff.map(|diff| {
        escape::block(
            diff.unified(title.split(' ').next().unwrap_or_default())
                .trim_end_matches('\n'),
        )
    });
    let whole = diff
        .as_ref()
        .map_or(above.clone(), |diff| format!("{above}\n\n{diff}"))
        + &below.iter().map(line).collect::<String>();
    let mut entities = vec![MessageEntity::bold(0, length(&title))];
    if length(&whole) <= MESSAGE_LIMIT {
        entities.extend(diff.map(|diff| {
            MessageEntity::pre(Some("diff".to_owned()), length(&above) + 2, length(&diff))
        }));
        return Rendered {
            text: whole,
            entities,
            ..Rendered::default()
        };
    }
    let name = card
        .request
        .as_ref()
        .map_or("memory.txt".to_owned(), |request| {
            format!("request-{}.txt", request.short_id())
        });
    let warnings = card
        .notes
        .iter()
        .filter(|note| note.is_warning())
        .take(5)
        .map(|note| format!("\n! {}", one_line(&note.text, 200)));
    let summary = card
        .request
        .as_ref()
        .map(|request| format!("\n{}", escape::line(&request.summary)))
        .unwrap_or_default();
    let text = format!(
        "{head}{}{}\n\nThis is too long for a message. Read all of it in {name}, attached above, before you decide.",
        one_line(&summary, 300),
        warnings.collect::<String>()
    );
    Rendered {
        text,
        entities,
        attachment: Some((name, whole + "\n")),
        ..Rendered::default()
    }
}
