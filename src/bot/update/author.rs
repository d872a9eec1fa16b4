//! Reads who wrote a message.

use super::field::Field;
use crate::base::model::Timestamp;
use crate::base::model::telegram::ProfileNames;
use crate::base::model::telegram_context::{AuthorKind, MessageAuthor};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;

const MAX_NAME_CHARS: usize = 64;

pub fn profile_names(
    username: Option<&str>,
    first_name: Option<&str>,
    redactor: &Redactor,
) -> ProfileNames {
    let clean = |name: &str| clean_name(name, redactor);
    ProfileNames {
        username: username.map(clean),
        first_name: first_name.map(clean),
    }
}

fn clean_name(name: &str, redactor: &Redactor) -> String {
    one_line(&redactor.mask(name), MAX_NAME_CHARS)
}

/// An optional name, masked and cut to one short line.
pub fn name(holder: &Field, key: &str) -> Option<String> {
    Some(clean_name(holder.optional(key)?.text()?, holder.redactor()))
}

pub fn of_user(user: &Field) -> MessageAuthor {
    let kind = match user.get("is_bot").boolean() {
        Some(true) => AuthorKind::Bot,
        Some(false) => AuthorKind::User,
        None => AuthorKind::Unknown,
    };
    let names = [name(user, "first_name"), name(user, "last_name")];
    let names: Vec<String> = names.into_iter().flatten().collect();
    MessageAuthor {
        kind,
        id: user.get("id").integer(),
        name: (!names.is_empty()).then(|| names.join(" ")),
        username: name(user, "username"),
        signature: None,
    }
}

pub fn of_chat(chat: &Field) -> MessageAuthor {
    let kind = match chat.get("type").text() {
        Some("channel") => AuthorKind::Channel,
        Some("private") => AuthorKind::User,
        _ => AuthorKind::Chat,
    };
    MessageAuthor {
        kind,
        id: chat.get("id").integer(),
        name: name(chat, "title").or_else(|| name(chat, "first_name")),
        username: name(chat, "username"),
        signature: None,
    }
}

/// The author and the date in a `MessageOrigin`.
pub fn of_origin(origin: &Field) -> (MessageAuthor, Option<Timestamp>) {
    let kind = origin.get("type").text();
    if let Some(kind) = kind
        && !["user", "hidden_user", "chat", "channel"].contains(&kind)
    {
        origin.flag_unknown(kind);
    }
    // The fields decide and not the type, so that a new kind of origin keeps what is known of it.
    let mut author = if let Some(user) = origin.optional("sender_user") {
        of_user(&user)
    } else if let Some(chat) = origin.optional("sender_chat").or(origin.optional("chat")) {
        of_chat(&chat)
    } else if origin.has("sender_user_name") {
        MessageAuthor {
            kind: AuthorKind::HiddenUser,
            name: name(origin, "sender_user_name"),
            ..MessageAuthor::default()
        }
    } else {
        origin.flag("names no author");
        MessageAuthor::default()
    };
    author.signature = name(origin, "author_signature");
    (author, origin.get("date").timestamp())
}
