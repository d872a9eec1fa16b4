//! Shows the owner a Telegram message with the same context that an agent gets.

use super::Tone;
use super::builder::CardBuilder;
use crate::base::model::telegram::TelegramMessage;
use crate::base::model::telegram_context::{OutsideMessage, RepliedMessage, TextDetails};

/// The words, after what kind of message it is.
pub fn list_text(message: &TelegramMessage) -> String {
    let context = &message.context;
    let marks = [
        (context.edit.is_some(), "edited: "),
        (context.reply_to.is_some(), "reply: "),
        (context.forwarded.is_some(), "forward: "),
    ];
    let marks = marks.iter().filter(|(applies, _)| *applies);
    let marks: String = marks.map(|(_, mark)| *mark).collect();
    match &context.forwarded {
        Some(forward) if forward.withheld => marks + "a message of the bot",
        Some(forward) => marks + &forward.body.labelled_text(),
        None => marks + &message.text,
    }
}

pub fn add(builder: &mut CardBuilder, message: &TelegramMessage) {
    let context = &message.context;
    let received_at = message.timestamp.date_and_time();
    builder.set_title(format!("From {} · {received_at}", message.user_id));
    builder.note(Tone::Quiet, "Name (unverified)", &message.names.to_string());
    if let Some(forward) = &context.forwarded {
        builder.note(Tone::Warning, "Forwarded from", &describe_source(forward));
        add_outside_words(builder, "Their words", forward);
    } else {
        builder.note(Tone::Plain, "Wrote", &message.text);
        add_details(builder, &context.details);
    }
    if let Some(edit) = &context.edit {
        builder.note(Tone::Quiet, "Edited", &edit.at.date_and_time());
        if let Some(earlier) = &edit.replaces {
            builder.note(Tone::Quiet, "The agent had read", &earlier.text);
        }
    }
    if let Some(original) = &context.reply_to {
        add_original(builder, original);
    }
    if context.replaced_by.is_some() {
        builder.warn("It was edited after an agent had read it. The edit is a newer message.");
    }
    if context.incomplete {
        builder.warn("Part of it could not be read: mudpuppy audit search telegram_unparsed");
    }
}

fn add_original(builder: &mut CardBuilder, original: &RepliedMessage) {
    let mut source = describe_source(&original.message);
    if original.is_forward {
        source += ", forwarded";
    }
    if original.in_other_chat {
        source += ", in another chat";
    }
    builder.note(Tone::Quiet, "In reply to", &source);
    add_outside_words(builder, "Which said", &original.message);
    if let Some(quote) = &original.quote {
        builder.note(Tone::Plain, "Quoted part", &quote.text);
        add_details(builder, &quote.details);
    }
}

fn describe_source(message: &OutsideMessage) -> String {
    match message.sent_at {
        Some(sent_at) => format!("{}, {}", message.provenance(), sent_at.date_and_time()),
        None => message.provenance(),
    }
}

fn add_outside_words(builder: &mut CardBuilder, label: &str, message: &OutsideMessage) {
    let words = message.body.labelled_text();
    if message.withheld {
        let why = "agents are not shown the bot's cards and reports";
        builder.note(Tone::Quiet, "Withheld", why);
    } else if !words.is_empty() {
        builder.note(Tone::Plain, label, &words);
    }
    add_details(builder, &message.body.details);
}

fn add_details(builder: &mut CardBuilder, details: &TextDetails) {
    let attachment = details.attachment.as_ref();
    if let Some(name) = attachment.and_then(|it| it.file_name.as_ref()) {
        builder.note(Tone::Quiet, "File", name);
    }
    for link in &details.links {
        builder.note(Tone::Quiet, "Link", &link.to_string());
    }
    for time in &details.times {
        builder.note(Tone::Quiet, "Time", &time.to_string());
    }
    for passage in &details.struck {
        builder.note(Tone::Warning, "Struck out", &passage.to_string());
    }
    for passage in &details.quoted {
        builder.note(Tone::Quiet, "Quotation", &passage.to_string());
    }
    if details.truncated {
        builder.note(Tone::Quiet, "Shortened", "it was too long to keep whole");
    }
}
