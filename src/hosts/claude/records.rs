//! What Claude Code writes down about a session: who wrote each prompt, and whether it is waiting.
//!
//! Neither format is documented. Anything that is not understood here counts as unknown.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::base::model::session::UnconfirmedMessage;
use crate::base::os::{disk, lines};
use crate::base::text::json;
use crate::hosts::hook::payload::{HookPayload, PromptAuthor};

const MAX_STATUS_BYTES: usize = 64 << 10;

/// One line of the transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TranscriptEntry {
    #[serde(rename = "type")]
    kind: String,
    is_sidechain: bool,
    origin: Origin,
    prompt_source: Option<String>,
    message: Message,
    /// A prompt that arrives in the middle of a turn is recorded as one of these.
    attachment: Attachment,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    #[serde(rename = "type")]
    kind: String,
    prompt: Value,
    origin: Origin,
    command_mode: String,
}

impl TranscriptEntry {
    /// The text and the author, if this entry is a prompt to the main agent.
    fn prompt(&self) -> Option<(String, PromptAuthor)> {
        let attachment = &self.attachment;
        let (content, origin) = match self.kind.as_str() {
            _ if self.is_sidechain => return None,
            "user" => (&self.message.content, &self.origin),
            "attachment" if attachment.kind == "queued_command" => {
                (&attachment.prompt, &attachment.origin)
            }
            _ => return None,
        };
        let source = self.prompt_source.as_deref();
        let is_from_keyboard = matches!(source, None | Some("typed" | "queued"));
        let author = if origin.kind == "human" && is_from_keyboard {
            PromptAuthor::Human
        } else if [&origin.kind, &attachment.command_mode].contains(&&"task-notification".into()) {
            // The notice that a background task has ended is part of the work that was asked for.
            PromptAuthor::Program
        } else {
            PromptAuthor::Unverified
        };
        let text = text_of(content);
        Some((typed_command(&text).unwrap_or(text), author))
    }
}

/// Content is a string, or a list of blocks if the prompt has an image.
fn text_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else {
        return content.as_str().unwrap_or_default().to_owned();
    };
    let texts = blocks.iter().filter_map(|block| block["text"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}

/// The transcript has a slash command in tags. This returns it as it was typed.
fn typed_command(text: &str) -> Option<String> {
    let tagged = text.strip_prefix("<command-message>")?;
    let (_, from_name) = tagged.split_once("<command-name>")?;
    let (name, rest) = from_name.split_once("</command-name>")?;
    let arguments = rest.trim().strip_prefix("<command-args>");
    match arguments.and_then(|arguments| arguments.strip_suffix("</command-args>")) {
        Some(arguments) => Some(format!("{name} {arguments}")),
        None => Some(name.to_owned()),
    }
}

pub fn transcript(payload: &HookPayload) -> Option<&Path> {
    let path = payload.extra_field("transcript_path")?.as_str()?;
    Some(Path::new(path))
}

/// Who wrote the prompt, by the last entry with its text since its turn began.
pub fn author_in_transcript(
    transcript: &Path,
    message: &UnconfirmedMessage,
) -> Option<PromptAuthor> {
    let turn = memmem::Finder::new(message.prompt_id.as_deref()?);
    let lines = lines::from_offset(transcript, 0).ok()?;
    let mut author = None;
    let from_turn = lines.skip_while(|line| turn.find(line).is_none());
    for line in from_turn {
        if let Ok(entry) = serde_json::from_str::<TranscriptEntry>(&json::repair(&line))
            && let Some((text, its_author)) = entry.prompt()
            && message.has_text(&text)
        {
            author = Some(its_author);
        }
    }
    author
}

/// Whether Claude Code's standard input is a pipe or a file. It then submits what it reads there,
/// and records that as typed. Only Linux shows this.
pub fn has_piped_input(payload: &HookPayload) -> bool {
    let Some(pid) = process_id(payload) else {
        return false;
    };
    let input = std::fs::read_link(format!("/proc/{pid}/fd/0"));
    input.is_ok_and(|input| !input.starts_with("/dev"))
}

/// The file in which a running Claude Code says what it is doing.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProcessStatus {
    status: String,
    waiting_for: Option<String>,
}

/// Whether a permission prompt is on the screen, or `None` if Claude Code does not say.
pub fn is_prompt_showing(payload: &HookPayload) -> Option<bool> {
    let file = config_folder(payload)?.join(format!("sessions/{}.json", process_id(payload)?));
    let bytes = disk::read(&file, MAX_STATUS_BYTES).ok()??;
    let process: ProcessStatus = serde_json::from_slice(&bytes).ok()?;
    match (process.status.as_str(), process.waiting_for.as_deref()) {
        ("waiting", Some("permission prompt")) => Some(true),
        ("busy", _) => Some(false),
        _ => None,
    }
}

pub fn process_id(payload: &HookPayload) -> Option<u32> {
    payload.variable("CLAUDE_PID")?.parse().ok()
}

/// The folder with the user's settings.
pub fn config_folder(payload: &HookPayload) -> Option<PathBuf> {
    match payload.variable("CLAUDE_CONFIG_DIR") {
        Some(folder) => Some(folder.into()),
        None => Some(Path::new(payload.variable("HOME")?).join(".claude")),
    }
}
