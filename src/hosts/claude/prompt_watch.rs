//! Follows Claude Code's permission prompt while a hook waits beside it.
//!
//! Claude Code stops the hook after a plain no. It reports a yes only when the call has ended, and
//! a no with a comment not at all. Without this, such a card would go on asking.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::records;
use crate::base::os::lines;
use crate::base::text::json;
use crate::domain::gate::host_prompts::TerminalAnswer;
use crate::hosts::hook::payload::HookPayload;
use crate::hosts::host::PromptWatch;

/// If there is no sign of a refusal this long after the prompt has gone, the user said yes.
const REFUSAL_DELAY: Duration = Duration::from_secs(1);

pub struct ClaudePromptWatch<'a> {
    payload: &'a HookPayload,
    /// `None` for a question of the host's own, whose event does not name the call.
    call_id: Option<&'a str>,
    /// The length of the transcript when the prompt opened.
    transcript_start: u64,
    absence: PromptAbsence,
}

impl<'a> ClaudePromptWatch<'a> {
    pub fn start(payload: &'a HookPayload, call_id: Option<&'a str>) -> Self {
        let metadata = records::transcript(payload).and_then(|file| file.metadata().ok());
        Self {
            payload,
            call_id,
            transcript_start: metadata.map_or(0, |metadata| metadata.len()),
            absence: PromptAbsence::default(),
        }
    }

    fn has_refusal_in(&self, transcript: &Path) -> std::io::Result<bool> {
        let lines = lines::from_offset(transcript, self.transcript_start)?;
        let mut results = lines.filter_map(|line| ToolResultEntry::parse(&line));
        Ok(results.any(|result| result.is_refusal_of(self.call_id)))
    }
}

impl PromptWatch for ClaudePromptWatch<'_> {
    fn answer(&mut self) -> Option<TerminalAnswer> {
        let is_showing = records::is_prompt_showing(self.payload);
        let has_stayed_away = self.absence.observe(is_showing, Instant::now());
        // Without an id, a refusal may be of another call while this one's prompt is still queued.
        let can_tell = self.call_id.is_some() || is_showing != Some(true);
        let transcript = records::transcript(self.payload).filter(|_| can_tell);
        if transcript.is_some_and(|file| self.has_refusal_in(file).unwrap_or(false)) {
            return Some(TerminalAnswer::No);
        }
        has_stayed_away.then_some(TerminalAnswer::Yes)
    }
}

/// A line of the transcript that says what became of a call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResultEntry {
    tool_denial_kind: Option<String>,
    message: ToolResults,
}

#[derive(Deserialize)]
struct ToolResults {
    content: Vec<ToolResult>,
}

#[derive(Deserialize)]
struct ToolResult {
    tool_use_id: Option<String>,
}

impl ToolResultEntry {
    fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_str(&json::repair(line)).ok()
    }

    fn is_refusal_of(&self, call_id: Option<&str>) -> bool {
        let mut results = self.message.content.iter();
        self.tool_denial_kind.as_deref() == Some("user-rejected")
            && (call_id.is_none() || results.any(|it| it.tool_use_id.as_deref() == call_id))
    }
}

#[derive(Default)]
struct PromptAbsence {
    was_showing: bool,
    gone_since: Option<Instant>,
}

impl PromptAbsence {
    /// Takes one more observation, which is `None` if the host does not say. Returns whether the
    /// prompt was seen and has then stayed away for [`REFUSAL_DELAY`].
    fn observe(&mut self, is_showing: Option<bool>, now: Instant) -> bool {
        self.was_showing |= is_showing == Some(true);
        if !self.was_showing || is_showing != Some(false) {
            self.gone_since = None;
            return false;
        }
        now - *self.gone_since.get_or_insert(now) >= REFUSAL_DELAY
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_counts_as_accepted_once_it_was_seen_and_has_stayed_away() {
        let (shown, gone, unknown) = (Some(true), Some(false), None);
        for (observations, expected) in [
            ([shown, gone, gone], true),
            ([gone, gone, gone], false),
            ([shown, shown, gone], false),
            ([shown, unknown, unknown], false),
        ] {
            let mut absence = PromptAbsence::default();
            let mut now = Instant::now();
            let results = observations.map(|is_showing| {
                now += REFUSAL_DELAY;
                absence.observe(is_showing, now)
            });
            assert_eq!(results, [false, false, expected], "{observations:?}");
        }
    }
}
