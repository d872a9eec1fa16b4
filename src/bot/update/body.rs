//! Reads a message's words with their links, times and attachment. All of it is masked, and then
//! cut to size.

use std::ops::Range;

use super::field::Field;
use super::{author, rich};
use crate::base::model::telegram_context::{
    Attachment, AttachmentKind, MessageBody, TextLink, TextPassage, TextTime,
};
use crate::base::text::one_line;
use crate::base::text::redact::{MASK_PREFIX, Redactor};

/// Twice Telegram's limit for a plain message, since masks can make a text longer.
pub const MAX_TEXT_CHARS: usize = 8192;
pub const MAX_QUOTED_CHARS: usize = 2000;
/// For each kind: links, times, struck passages and quoted ones.
pub const MAX_SPANS: usize = 20;
pub const MAX_URL_CHARS: usize = 1000;
const MAX_LABEL_CHARS: usize = 100;
const WORDS_BEFORE_PASSAGE: usize = 3;
const WORD_FIELDS: [&str; 3] = ["text", "caption", "rich_message"];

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
    ("voice_note", AttachmentKind::Voice),
];

/// These entities add nothing that the text does not say.
#[rustfmt::skip]
const PLAIN_ENTITIES: &[&str] = &[
    "bold", "bot_command", "cashtag", "code", "custom_emoji", "email", "hashtag", "italic",
    "mention", "phone_number", "pre", "spoiler", "underline", "url",
];
/// The kinds of entity, and of block in a rich message, that set words as a quotation.
pub const QUOTATION_KINDS: [&str; 3] = ["blockquote", "expandable_blockquote", "pullquote"];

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
    Struck,
    Quoted,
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
            "strikethrough" => Some(Self::Struck),
            _ => None,
        }
    }
}

pub fn has_content(message: &Field) -> bool {
    let attachments = ATTACHMENT_FIELDS.iter().map(|(key, _)| *key);
    let mut keys = attachments.chain(WORD_FIELDS);
    keys.any(|key| message.has(key))
}

pub fn has_lost_words(message: &Field) -> bool {
    let words = words_of(message).text;
    let names_words = WORD_FIELDS
        .iter()
        .any(|key| message.value.get(key).is_some());
    let is_bare_media = !names_words && attachment(message).is_some();
    !is_bare_media && words.chars().all(|it| it == char::REPLACEMENT_CHARACTER)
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
    let meaning = match kind {
        "text_link" | "text_mention" | "date_time" | "strikethrough" => {
            SpanMeaning::read(entity, kind)?
        }
        _ if QUOTATION_KINDS.contains(&kind) => SpanMeaning::Quoted,
        _ => {
            entity.flag_unknown(kind);
            return None;
        }
    };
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
            let label = || {
                one_line(
                    &mask_part(&self.text, range.clone(), redactor),
                    MAX_LABEL_CHARS,
                )
            };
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
                SpanMeaning::Struck | SpanMeaning::Quoted if range.is_empty() => {}
                SpanMeaning::Struck if details.struck.len() < MAX_SPANS => {
                    let passage = passage(&self.text, range, redactor, &mut details.truncated);
                    details.struck.push(passage);
                }
                SpanMeaning::Quoted if details.quoted.len() < MAX_SPANS => {
                    let passage = passage(&self.text, range, redactor, &mut details.truncated);
                    details.quoted.push(passage);
                }
                _ => details.truncated = true,
            }
        }
        body
    }
}

fn passage(
    text: &str,
    part: Range<usize>,
    redactor: &Redactor,
    is_truncated: &mut bool,
) -> TextPassage {
    let before = mask_part(text, 0..part.start, redactor);
    let before: Vec<&str> = before.split_whitespace().collect();
    let last_words = &before[before.len().saturating_sub(WORDS_BEFORE_PASSAGE)..];
    let last_words = last_words.join(" ");
    // Some scripts have no spaces, and it is the end that says where the passage is.
    let excess = last_words.chars().count().saturating_sub(MAX_LABEL_CHARS);
    TextPassage {
        text: cut(
            &mask_part(text, part, redactor),
            MAX_QUOTED_CHARS,
            is_truncated,
        ),
        after: last_words.chars().skip(excess).collect(),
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
