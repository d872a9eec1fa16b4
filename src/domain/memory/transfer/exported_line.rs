//! One line of mudpuppy's own Markdown export: a list item with the memory's statement, and then a
//! comment that holds its other fields as JSON.

use anyhow::{Result, anyhow, ensure};

use super::ExportedMemory;
use crate::base::text::{escape, markup};

pub const DETAILS_START: &str = " <!-- mudpuppy ";

impl ExportedMemory {
    /// Formats the memory as a list item on one line. If that changes its text, the comment also
    /// holds the exact text.
    pub fn to_markdown(&self) -> Result<String> {
        let statement = self.fields.statement();
        let words: Vec<_> = statement.split_whitespace().collect();
        let visible_text = markup::inert(&escape::line(&words.join(" ")));

        let mut details = serde_json::to_value(self)?;
        if let Some(details) = details.as_object_mut() {
            details.retain(|_, value| !value.is_null());
            if visible_text == statement {
                details.retain(|name, _| name != "content");
            }
        }
        // No field may end the comment, or close a code span or a link that the visible text left
        // open. An image would load in a viewer that shows comments as text.
        let details = escape::json(details.to_string())
            .replace('>', "\\u003e")
            .replace('<', "\\u003c")
            .replace('`', "\\u0060")
            .replace(')', "\\u0029")
            .replace("![", "!\\u005b");
        Ok(format!("- {visible_text}{DETAILS_START}{details} -->"))
    }
}

/// Returns `None` if `text` is not from an export.
pub fn parse(text: &str, line: usize) -> Result<Option<ExportedMemory>> {
    let Some((visible_text, details)) = text.rsplit_once(DETAILS_START) else {
        return Ok(None);
    };
    let (json, after_comment) = details.split_once("-->").unwrap_or((details, ""));
    ensure!(
        after_comment.trim().is_empty(),
        "line {line}: there is text after its comment; move it into a list item of its own"
    );
    let mut memory: ExportedMemory = serde_json::from_str(json).map_err(|error| {
        anyhow!("line {line}: its comment is damaged ({error}); fix or remove the comment")
    })?;
    let fields = &mut memory.fields;
    if fields.content.is_empty() {
        let prefix = fields
            .subject
            .as_ref()
            .map(|subject| format!("{subject}: "));
        match prefix.and_then(|prefix| visible_text.strip_prefix(&prefix)) {
            Some(content) => content.clone_into(&mut fields.content),
            // If there was a subject, someone has edited it, and what they wrote counts.
            None => {
                fields.subject = None;
                visible_text.clone_into(&mut fields.content);
            }
        }
    }
    memory.line = Some(line);
    Ok(Some(memory))
}
