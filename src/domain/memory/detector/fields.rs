//! Checks every field through which the words of a memory's author can reach a later session.

use std::ops::Range;

use super::heading::SectionKind;
use super::{OrderFinding, detect_by_rules, heading, network, norm};
use crate::base::model::MemoryFields;

const TAG_SEPARATOR: &str = ", ";

/// A field of `MemoryFields` that holds text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryField {
    Content,
    Subject,
    Context,
    Tags,
    Source,
}

impl MemoryField {
    /// Names the field as the subject of a sentence: "its text gives an order".
    pub fn description(self) -> &'static str {
        match self {
            Self::Content => "its text",
            Self::Subject => "its heading",
            Self::Context => "its context",
            Self::Tags => "a tag or file name",
            Self::Source => "its source",
        }
    }

    /// The text to which the marks of a finding in this field refer.
    pub fn text_in(self, fields: &MemoryFields) -> String {
        match self {
            Self::Content => fields.content.clone(),
            Self::Subject => fields.subject.clone().unwrap_or_default(),
            Self::Context => fields.context.clone().unwrap_or_default(),
            Self::Tags => fields.tags.join(TAG_SEPARATOR),
            Self::Source => fields.source.clone(),
        }
    }
}

/// Why one field reads as an order, and which of its words make it so.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldFinding {
    pub field: MemoryField,
    /// Completes the sentence "held because it ...". It never quotes the text.
    pub reason: &'static str,
    /// Sorted byte ranges of the field's text. For tags, that text is the tags joined by ", ".
    pub marks: Vec<Range<usize>>,
}

/// Returns one finding for each field that reads as an order, in the order of `MemoryField`.
pub fn find_in_fields(fields: &MemoryFields) -> Vec<FieldFinding> {
    // An import stores the nearest heading as the context.
    let detect_above = |headings| heading::detect(headings, &fields.content);
    let detect_in_subject =
        |subject| detect_above(subject).or_else(|| heading::detect_role(subject, &fields.content));
    let findings = [
        (MemoryField::Content, detect_in_content(fields)),
        (
            MemoryField::Subject,
            fields.subject.as_deref().and_then(detect_in_subject),
        ),
        (
            MemoryField::Context,
            fields.context.as_deref().and_then(detect_above),
        ),
        (MemoryField::Tags, detect_in_tags(&fields.tags)),
        (MemoryField::Source, detect_by_rules(&fields.source)),
    ];
    let for_field = |(field, finding): (MemoryField, Option<OrderFinding>)| {
        let OrderFinding { reason, marks } = finding?;
        Some(FieldFinding {
            field,
            reason,
            marks,
        })
    };
    findings.into_iter().filter_map(for_field).collect()
}

/// The other fields hold names and titles, about which the network knows nothing.
fn detect_in_content(fields: &MemoryFields) -> Option<OrderFinding> {
    let headings = fields.subject.as_deref();
    apply_rules(&fields.content, headings).or_else(|| network::find(&fields.content, headings))
}

/// The heading settles doubtful cases, in either direction.
pub(super) fn apply_rules(text: &str, headings: Option<&str>) -> Option<OrderFinding> {
    match headings.and_then(heading::section_kind) {
        Some(SectionKind::Rules) => {
            detect_by_rules(text).or_else(|| norm::detect_among_rules(text))
        }
        // The heading excuses as much as the prefix of a commit subject does, and no more.
        Some(SectionKind::Changes) => {
            detect_by_rules(text).filter(|_| detect_by_rules(&format!("feat: {text}")).is_some())
        }
        Some(SectionKind::Features) => detect_by_rules(text)
            .filter(|_| detect_by_rules(&format!("Features: {text}")).is_some()),
        None => detect_by_rules(text),
    }
}

/// A journal entry's tags are paths, and any one folder or file name can be an order.
fn detect_in_tags(tags: &[String]) -> Option<OrderFinding> {
    if let Some(finding) = detect_by_rules(&tags.join(TAG_SEPARATOR)) {
        return Some(finding);
    }
    let mut tag_start = 0;
    for tag in tags {
        let mut start = tag_start;
        for name in tag.split('/') {
            if let Some(mut finding) = detect_by_rules(name) {
                for mark in &mut finding.marks {
                    *mark = mark.start + start..mark.end + start;
                }
                return Some(finding);
            }
            start += name.len() + 1;
        }
        tag_start += tag.len() + TAG_SEPARATOR.len();
    }
    None
}
