//! The text that an agent is given when its session starts: its soul, its identity and the digest.
//!
//! These are read through mudpuppy's own tools, so the reads are gated and audited like any other.

use anyhow::Result;
use serde_json::{Map, json};
use strum::VariantArray as _;

use crate::base::model::SoulFile;
use crate::domain::context::Context;
use crate::domain::soul::Workspace;
use crate::tools::{self, AgentSession};

/// A longer file is left for the agent to read by itself.
const MAX_INCLUDED_FILE_BYTES: usize = 32 * 1024;

const PREAMBLE: &str = "Your owner keeps the files that say who you are in mudpuppy. \
    Change them only with its soul_propose_update tool.";

/// Builds the text to add to the new session's context.
pub fn introduction(
    context: &Context,
    session: &AgentSession,
    _limit: Option<usize>,
) -> Result<String> {
    let mut paragraphs = vec![PREAMBLE.to_owned()];
    if let Some(halt) = context.store.halt()? {
        paragraphs.push(format!("Note: {}.", halt.describe_for_agents()));
    }
    paragraphs.extend(drift_warnings(context)?);
    paragraphs.push(soul_file_text(context, session, SoulFile::Soul));
    paragraphs.push(soul_file_text(context, session, SoulFile::Identity));
    paragraphs.push(digest_text(context, session));
    Ok(paragraphs.join("\n\n"))
}

fn drift_warnings(context: &Context) -> Result<Vec<String>> {
    let workspace = Workspace::open(context)?;
    let mut warnings = Vec::new();
    for &file in SoulFile::VARIANTS {
        // One file that cannot be checked must not cost the session its whole introduction.
        if let Ok(Some(_)) = workspace.check_for_drift(file) {
            warnings.push(format!(
                "Warning: {} is unreviewed. It was changed outside mudpuppy, and the owner has \
                 not looked at the change. Say so before you rely on it.",
                file.filename()
            ));
        }
    }
    Ok(warnings)
}

fn soul_file_text(context: &Context, session: &AgentSession, file: SoulFile) -> String {
    let name = file.filename();
    let arguments = Map::from_iter([("file".to_owned(), json!(file))]);
    let output = match tools::call(context, session, "soul_read", arguments) {
        Ok(output) => output,
        Err(error) => return format!("{name} could not be read: {error}"),
    };
    // There is no content if the owner requires approval for `soul_read`.
    match output["content"].as_str() {
        Some(content) if content.len() <= MAX_INCLUDED_FILE_BYTES => {
            format!("--- {name} ---\n{}", content.trim_end())
        }
        _ => format!("Read {name} with soul_read."),
    }
}

fn digest_text(context: &Context, session: &AgentSession) -> String {
    match tools::call(context, session, "memory_digest", Map::new()) {
        Ok(output) => output["digest"]
            .as_str()
            .unwrap_or("Call memory_digest for what is remembered.")
            .to_owned(),
        Err(error) => format!("There is no memory digest: {error}"),
    }
}
