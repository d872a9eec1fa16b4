//! Splits a call of any tool into the segments that are judged.

use std::path::Path;

use serde_json::Value;

use super::disk::Disk;
use super::matching::url_host;
use super::path_access::{AccessKind, MAX_PATH_BYTES, PathAccess};
use super::path_context::{PathContext, expand_tilde};
use super::segment::{Objection, ParsedSegment, SegmentEffect};
use super::shell;
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::{CallAction, HostCall, RuleTarget};
use crate::base::text::one_line;

/// An unknown tool's argument with one of these names may be a command.
const COMMAND_ARGUMENTS: &[&str] = &["command", "cmd", "script", "code"];
/// An unknown tool with one of these in its name is taken to write to the paths that it is given.
const WRITING_VERBS: &[&str] = &["write", "edit", "move", "delete", "create"];

pub fn split(call: &HostCall, context: &PathContext) -> Vec<ParsedSegment> {
    let file_segments = |kind: AccessKind, paths: &[String]| {
        let segments = paths.iter().map(|path| file_segment(kind, path, context));
        segments.collect()
    };
    match &call.action {
        CallAction::Shell { command } => shell::split(command, context),
        CallAction::Read { paths } => file_segments(AccessKind::ReadTree, paths),
        CallAction::List { paths } => file_segments(AccessKind::List, paths),
        CallAction::Edit { files } => {
            let segments = files.iter().map(|file| edit_segment(file, context));
            segments.collect()
        }
        CallAction::Fetch { urls, .. } => {
            urls.iter().map(|url| fetch_segment(url, context)).collect()
        }
        CallAction::Opaque { input } => vec![opaque_segment(&call.tool, input)],
        CallAction::Other { input } => vec![unknown_tool_segment(&call.tool, input, context)],
        CallAction::Own
        | CallAction::Inert
        | CallAction::Question { .. }
        | CallAction::Plan { .. } => Vec::new(),
    }
}

/// A segment for each way in which the call wants out of its host's sandbox.
///
/// Only the owner can allow these. A host that the call reaches is its segment's target, so that a
/// deny rule for the domain still matches.
pub fn sandbox_segments(call: &HostCall) -> Vec<ParsedSegment> {
    let Some(escape) = &call.sandbox_escape else {
        return Vec::new();
    };
    let segment = |reason: String, target| ParsedSegment {
        target,
        objection: Some(Objection::ask(&reason)),
        ..ParsedSegment::new("", SegmentEffect::NeedsApproval(reason))
    };
    let mut segments = Vec::new();
    if escape.runs_outside {
        segments.push(segment("it may run outside the sandbox".to_owned(), None));
    }
    for address in &escape.reaches {
        let bare_address = format!("//{}", address.trim().trim_start_matches("*."));
        let host = url_host(address).or_else(|| url_host(&bare_address));
        let reason = format!("it reaches {} from the sandbox", one_line(address, 200));
        segments.push(segment(reason, host.map(RuleTarget::Domain)));
    }
    segments
}

pub fn unclear_path_segment(call: &HostCall) -> Option<ParsedSegment> {
    let reason = "the host may take one of its paths for another";
    call.has_unclear_path
        .then(|| ParsedSegment::unclear("", reason))
}

fn file_segment(kind: AccessKind, path: &str, context: &PathContext) -> ParsedSegment {
    // Hosts differ on whether they expand a tilde, so the path is judged both ways.
    let from_home = expand_tilde(Path::new(path.trim()), &context.user_home);
    let expanded = context.access(kind, &context.cwd, from_home);
    let literal = context.access(kind, &context.cwd, path);
    let effect = if kind.may_write() {
        let shown = context.display(&expanded.resolved);
        SegmentEffect::NeedsApproval(format!("it writes to {shown}"))
    } else {
        SegmentEffect::ReadOnly
    };
    let mut segment = ParsedSegment::new(path, effect);
    segment.accesses = vec![expanded, literal];
    segment.accesses.dedup();
    segment
}

fn edit_segment(file: &FileEdit, context: &PathContext) -> ParsedSegment {
    if !file.deletes {
        return file_segment(AccessKind::Write, &file.path, context);
    }
    let mut segment = file_segment(AccessKind::Destroy, &file.path, context);
    // A rule for this would allow writing to the link's target, which the call does not do.
    let is_link_out = |access: &&PathAccess| {
        context.disk == Disk::Local && access.lexical.is_symlink() && !context.is_in_project(access)
    };
    if let Some(link) = segment.accesses.iter().find(is_link_out) {
        let target = context.display(&link.resolved);
        segment.effect = SegmentEffect::Unclear(format!("{} is a symlink to {target}", file.path));
    }
    segment
}

fn fetch_segment(url: &str, context: &PathContext) -> ParsedSegment {
    if url.to_lowercase().starts_with("http")
        && let Some(host) = url_host(url)
    {
        let effect = SegmentEffect::NeedsApproval(format!("it contacts {host}"));
        return ParsedSegment {
            target: Some(RuleTarget::Domain(host)),
            ..ParsedSegment::new(url, effect)
        };
    }
    let effect = SegmentEffect::unclear("it fetches something that is not a web address");
    match url.strip_prefix("file:") {
        Some(path) => ParsedSegment {
            effect,
            ..file_segment(AccessKind::ReadTree, path, context)
        },
        None => ParsedSegment::new(url, effect),
    }
}

fn opaque_segment(tool: &str, input: &Value) -> ParsedSegment {
    let mut segment = ParsedSegment::unclear(tool, "mudpuppy cannot analyse this tool's input");
    segment.add_objection(shell::check_text(&input.to_string()));
    segment
}

/// Another server's tool may be a shell or a file tool, so self-protection checks each argument
/// that looks like a command or a path.
fn unknown_tool_segment(tool: &str, input: &Value, context: &PathContext) -> ParsedSegment {
    let reason = format!("no rule allows the tool {}", one_line(tool, 80));
    let mut segment = ParsedSegment::new(tool, SegmentEffect::NeedsApproval(reason));
    segment.target = Some(RuleTarget::Tool);

    let tool = tool.to_lowercase();
    let kind = if WRITING_VERBS.iter().any(|verb| tool.contains(verb)) {
        AccessKind::Write
    } else {
        AccessKind::Unknown
    };
    for (name, text) in named_strings("", input) {
        if COMMAND_ARGUMENTS.contains(&name) {
            segment.add_objection(shell::check_text(text));
        }
        if looks_like_path(name, text) {
            let accesses = file_segment(kind, text, context).accesses;
            segment.accesses.extend(accesses);
        }
    }
    segment
}

fn looks_like_path(name: &str, text: &str) -> bool {
    text.len() < MAX_PATH_BYTES
        && !text.contains('\n')
        && (text.starts_with(['/', '~', '.']) || name.to_lowercase().contains("path"))
}

/// Every string in `value`, each with the name of the nearest field that holds it.
fn named_strings<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a str)> {
    match value {
        Value::String(text) => vec![(name, text)],
        Value::Array(items) => items
            .iter()
            .flat_map(|item| named_strings(name, item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| named_strings(name, field))
            .collect(),
        _ => Vec::new(),
    }
}
