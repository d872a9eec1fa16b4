//! Turns a call into what its session's timeline keeps of it.

use std::path::Path;

use anyhow::Result;

use crate::base::model::Sha256Hash;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::model::timeline::{CallDetails, CallKey};
use crate::domain::gate::pending_calls::flag_escape;
use crate::domain::sessions::timeline::CallSighting;
use crate::hosts::plugin::resolve_like_node;

/// A digest only has to tell a session's open calls apart.
const DIGEST_CHARS: usize = 16;
/// A command such as a checkout may change any number of files.
const MAX_CHANGED_FILES: usize = 200;

/// Spells each file in one way, so that it is listed once however the agent has named it.
pub fn full_paths<'a>(call: &HostCall, files: impl Iterator<Item = &'a str>) -> Vec<String> {
    let full_path = |file: &str| {
        let folder = if file.starts_with("~/") {
            ""
        } else {
            &call.cwd
        };
        resolve_like_node(Path::new(folder), file)
    };
    files.take(MAX_CHANGED_FILES).map(full_path).collect()
}

/// The key leaves out the working folder and any way out of the sandbox, because the events about
/// one call differ in those.
pub fn key_of(call: &HostCall) -> Result<CallKey> {
    let tool = match call.action {
        CallAction::Shell { .. } => "",
        _ => &call.tool,
    };
    let hash = Sha256Hash::of_json(&(tool, &call.action))?;
    Ok(CallKey {
        host_id: call.call_id.clone(),
        digest: hash.0[..DIGEST_CHARS].to_owned(),
    })
}

pub fn of(call: &HostCall, effect: Option<Effect>, is_repeat: bool) -> Result<CallSighting<'_>> {
    let changed_files = match &call.action {
        CallAction::Edit { files } => full_paths(call, files.iter().map(|it| it.path.as_str())),
        _ => Vec::new(),
    };
    let details = CallDetails {
        tool: call.tool.clone(),
        summary: flag_escape(call.summary(), call.sandbox_escape.as_ref()),
        effect,
        subagent: call.subagent.clone(),
        changed_files,
    };
    Ok(CallSighting {
        session: &call.session,
        details,
        key: key_of(call)?,
        is_repeat,
    })
}
