//! Reads a message's words with their links, times and attachment. All of it is masked, and then
//! cut to size.

use std::ops::Range;

use super::field::Field;
use super::{author, rich};
use crate::base::model::telegram_context::{
    Attachment, AttachmentKind, MessageBody, TextLink, TextTime,
};
use crate::base::text::one_line;
use crate::base::text::redact::{MASK_PREFIX, Redactor};

/// Twice Telegram's limit for a plain message, since masks can make a text longer.
pub const MAX_TEXT_CHARS: usize = 8192;
pub const MAX_QUOTED_CHARS: usize = 2000;
/// For links, and again for times.
pub const MAX_SPANS: usize = 20;
pub const MAX_URL_CHARS: usize = 1000;
const MAX_LABEL_CHARS: usize = 100;

/// The first that is present counts. Telegram also sets `document` for an animation.
const ATTACHMENT_FIELDS: &[(&str, AttachmentKind)] = &[
    ("animation", AttachmentKind::Animation),
    ("audio", AttachmentKind::Audio),
    ("checklist", AttachmentKind::Checklist),
    ("contact", AttachmentKind::Contact),
    ("dice", AttachmentKind::Dice),
    ("document", AttachmentKind::Document),
    ("game", AttachmentKind::Game),
    ("giveaway", AttachmentKind::Other),
    ("giveaway_winners", AttachmentKind::Other),
    ("invoice", AttachmentKind::Other),
    ("live_photo", AttachmentKind::Photo),
    ("location", AttachmentKind::Location),
    ("paid_media", AttachmentKind::Other),
    ("photo", AttachmentKind::Photo),
    ("poll", AttachmentKind::Poll),
    ("sticker", AttachmentKind::Sticker),
    ("story", AttachmentKind::Story),
    ("venue", AttachmentKind::Location),
    ("video", AttachmentKind::Video),
    ("video_note", AttachmentKind::Video),
    ("voice", AttachmentKind::Voice),
];

/// These entities add nothing that the text does not say.
#[rustfmt::skip]
const PLAIN_ENTITIES: &[&str] = &[
    "blockquote", "bold", "bot_command", "cashtag", "code", "custom_emoji", "email",
    "expandable_blockquote", "hashtag", "italic", "mention", "phone_number", "pre", "spoiler",
    "strikethrough", "underline", "url",
];

/// A text before it is masked, with the parts of it that stand for something else.
#[derive(Default)]
pub struct SpannedText {
    pub text: String,
    /// The ranges are in bytes.
    pub spans: Vec<(Range<usize>, SpanMeaning)>,
}

pub enum SpanMeaning {
    Link(String),
    Time(jiff::Timestamp),
}

impl SpanMeaning {
    /// Entities and rich text name the same fields, so this reads both.
    pub fn read(holder: &Field, kind: &str) -> Option<Self> {
        match kind {
            "text_link" | "url" => Some(Self::Link(holder.get("url").text()?.to_owned())),
            "text_mention" => {
                let user: i64 = holder.get("user").get("id").integer()?;
                Some(Self::Link(format!("tg://user?id={user}")))
            }
            "date_time" => {
                let field = holder.get("unix_time");
                let time = jiff::Timestamp::from_second(field.integer()?).ok();
                field.expect(time, "a time").map(Self::Time)
            }
            _ => None,
        }
    }
}

pub fn has_content(message: &Field) -> bool {
    let attachments = ATTACHMENT_FIELDS.iter().map(|(key, _)| *key);
    let mut keys = attachments.chain(["text", "caption", "rich_message"]);
    keys.any(|key| message.has(key))
}

pub fn of_message(message: &Field, max_chars: usize) -> MessageBody {
    let words = words_of(message);
    let mut attachment = attachment(message);
    if attachment.is_none() && (words.text.is_empty() || message.has("caption")) {
        message.flag("has content of an unknown kind");
        attachment = Some(Attachment {
            kind: AttachmentKind::Other,
            file_name: None,
        });
    }
    let mut body = words.into_body(message.redactor(), max_chars);
    body.details.attachment = attachment;
    body
}

/// A quote may hold only part of a secret, which is recognised in the original's whole text.
pub fn of_quote(quote: &Field, original: Option<&Field>) -> MessageBody {
    let mut words = with_entities(quote, "text", "entities");
    let whole = original.map(words_of).unwrap_or_default().text;
    let claimed_units = quote.value["position"].as_u64().unwrap_or_default();
    let claimed = byte_offset(&whole, claimed_units as usize).unwrap_or_default();
    // The position is only approximate.
    let starts = whole.match_indices(&words.text).map(|(start, _)| start);
    if let Some(start) = starts.min_by_key(|start| start.abs_diff(claimed)) {
        let masked = mask_part(&whole, start..start + words.text.len(), quote.redactor());
        if masked != words.text {
            words.text = masked;
            words.spans.clear();
        }
    }
    words.into_body(quote.redactor(), MAX_QUOTED_CHARS)
}

pub fn attachment(message: &Field) -> Option<Attachment> {
    let (key, kind) = ATTACHMENT_FIELDS.iter().find(|(key, _)| message.has(key))?;
    let media = message.get(key);
    if !media.value.is_object() && !media.value.is_array() {
        media.flag("is not an attachment");
    }
    Some(Attachment {
        kind: *kind,
        file_name: author::name(&media, "file_name"),
    })
}

fn words_of(message: &Field) -> SpannedText {
    if message.has("text") {
        with_entities(message, "text", "entities")
    } else if message.has("caption") {
        with_entities(message, "caption", "caption_entities")
    } else if let Some(rich_message) = message.optional("rich_message") {
        rich::flatten(&rich_message)
    } else {
        SpannedText::default()
    }
}

fn with_entities(holder: &Field, text_key: &str, entities_key: &str) -> SpannedText {
    let text = holder.get(text_key).text().unwrap_or_default();
    let entities = holder.optional(entities_key).map(|it| it.items());
    let entities = entities.unwrap_or_default();
    let spans = entities.iter().filter_map(|it| read_entity(it, text));
    SpannedText {
        text: text.to_owned(),
        spans: spans.collect(),
    }
}

fn read_entity(entity: &Field, text: &str) -> Option<(Range<usize>, SpanMeaning)> {
    let kind = entity.get("type").text()?;
    if PLAIN_ENTITIES.contains(&kind) {
        return None;
    }
    if !["text_link", "text_mention", "date_time"].contains(&kind) {
        entity.flag_unknown(kind);
    }
    let meaning = SpanMeaning::read(entity, kind)?;
    // An address is worth keeping even if its words cannot be found.
    let range = entity.expect(entity_range(entity, text), "within the text");
    Some((range.unwrap_or_default(), meaning))
}

fn entity_range(entity: &Field, text: &str) -> Option<Range<usize>> {
    let offset: usize = entity.get("offset").integer()?;
    let end = offset.checked_add(entity.get("length").integer()?)?;
    Some(byte_offset(text, offset)?..byte_offset(text, end)?)
}

/// Converts an offset in UTF-16 units. One in the middle of a character moves to its end.
fn byte_offset(text: &str, units: usize) -> Option<usize> {
    let mut passed = 0;
    for (offset, character) in text.char_indices() {
        if passed >= units {
            return Some(offset);
        }
        passed += character.len_utf16();
    }
    (passed >= units).then_some(text.len())
}

impl SpannedText {
    fn into_body(self, redactor: &Redactor, max_chars: usize) -> MessageBody {
        let mut body = MessageBody::default();
        let details = &mut body.details;
        body.text = cut(
            &redactor.mask(&self.text),
            max_chars,
            &mut details.truncated,
        );
        for (range, meaning) in self.spans {
            let label = || one_line(&mask_part(&self.text, range, redactor), MAX_LABEL_CHARS);
            match meaning {
                SpanMeaning::Link(url) if details.links.len() < MAX_SPANS => {
                    let url = cut(&redactor.mask(&url), MAX_URL_CHARS, &mut details.truncated);
                    details.links.push(TextLink { text: label(), url });
                }
                SpanMeaning::Time(time) if details.times.len() < MAX_SPANS => {
                    let time = time.to_string();
                    let text = label();
                    details.times.push(TextTime { text, time });
                }
                _ => details.truncated = true,
            }
        }
        body
    }
}

fn cut(text: &str, max_chars: usize, is_truncated: &mut bool) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars) else {
        return text.to_owned();
    };
    *is_truncated = true;
    format!("{}…", &text[..end])
}

/// Returns part of a text, with a mask for each secret of the whole text that it touches.
fn mask_part(text: &str, part: Range<usize>, redactor: &Redactor) -> String {
    let mut masked = String::new();
    let mut next = part.start;
    for secret in redactor.find(text) {
        if secret.range.start < part.end && secret.range.end > next {
            let before = &text[next..secret.range.start.max(next)];
            masked.extend([before, MASK_PREFIX, secret.kind, "]"]);
            next = secret.range.end.min(part.end);
        }
    }
    masked + &text[next..part.end]
}
