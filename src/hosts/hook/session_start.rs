//! What an agent is told when its session starts. It is read through the tools, so it is gated and audited as they are.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, json};

use super::payload::Payload;
use crate::base::model::{Actor, SoulFile, Source};
use crate::domain::context::Context;
use crate::domain::memory::project;
use crate::domain::soul::Workspace;
use crate::hosts::Host;
use crate::tools::{self, AgentSession};

const LONGEST_FILE: usize = 32 << 10;

pub fn introduction(context: &Context, payload: &Payload, host: Host) -> Result<String> {
    let actor = Actor {
        source: Source::Hook,
        ..Actor::agent(
            &host.to_string(),
            &payload.session(host).unwrap_or_default(),
        )
    };
    let folder = payload.folder()?;
    let session = AgentSession::new(actor, project::around(Path::new(&folder)).unwrap_or(folder));
    let mut parts = vec![
        "Your owner keeps who you are in mudpuppy. Change these files only with its soul_propose_update tool."
            .to_owned(),
    ];
    parts.extend(
        context
            .store
            .halt()?
            .map(|halt| format!("Note: {}.", halt.for_agents())),
    );
    let workspace = Workspace::open(context)?;
    for &file in <SoulFile as strum::VariantArray>::VARIANTS {
        if workspace
            .check_for_drift(file)
            .is_ok_and(|card| card.is_some())
        {
            let name = file.filename();
            parts.push(format!("Warning: {name} is unreviewed. It was changed outside mudpuppy, and the owner has not looked at that. Say so before you rely on it."));
        }
    }
    for file in [SoulFile::Soul, SoulFile::Identity] {
        let read = tools::call(
            context,
            &session,
            "soul_read",
            Map::from_iter([("file".to_owned(), json!(file))]),
        );
        parts.push(match read.as_ref().map(|read| read["content"].as_str()) {
            Ok(Some(text)) if text.len() <= LONGEST_FILE => {
                format!("--- {} ---\n{}", file.filename(), text.trim_end())
            }
            Ok(_) => format!("Read {} with soul_read.", file.filename()),
            Err(error) => format!("{} could not be read: {error}", file.filename()),
        });
    }
    parts.push(
        match tools::call(context, &session, "memory_digest", Map::new()) {
            Ok(read) => read["digest"]
                .as_str()
                .unwrap_or("Call memory_digest for what is remembered.")
                .to_owned(),
            Err(error) => format!("There is no memory digest: {error}"),
        },
    );
    Ok(parts.join("\n\n"))
}
