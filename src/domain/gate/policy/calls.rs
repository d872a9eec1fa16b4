//! Splits a call of any tool into the segments that are judged.

use std::path::Path;

use serde_json::Value;

use super::addresses::{self, url_host};
use super::disk::Disk;
use super::path_access::{AccessKind, MAX_PATH_BYTES, PathAccess};
use super::path_context::{PathContext, expand_tilde};
use super::recovery::Missing;
use super::segment::{Action, Decider, Definition, Objection, ParsedSegment};
use super::shell;
use crate::base::model::edit::FileEdit;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{CallAction, HostCall, RuleTarget};
use crate::base::text::one_line;

/// An unknown tool's argument with one of these names may be a command.
const COMMAND_ARGUMENTS: &[&str] = &["command", "cmd", "script", "code"];
/// An unknown tool with one of these in its name is taken to write to the paths that it is given.
const WRITING_VERBS: &[&str] = &["write", "edit", "move", "delete", "create"];
/// The hosts' names for their own web search.
const WEB_SEARCH_TOOLS: &[&str] = &["WebSearch", "google_web_search", "websearch", "web_search"];
/// A tool whose name has one of these words is taken at its word.
const DELETING_VERBS: &[&str] = &[
    "delete",
    "destroy",
    "drop",
    "purge",
    "truncate",
    "terminate",
];
#[rustfmt::skip]
const OUTWARD_VERBS: &[&str] = &[
    "send", "post", "publish", "push", "merge", "deploy", "reply", "invite", "pay", "refund",
    "upload", "submit", "share", "transfer",
];
/// Changing one of these is outward, as in `create_pull_request`.
const CHANGING_VERBS: &[&str] = &[
    "create", "add", "update", "close", "edit", "save", "write", "apply",
];
#[rustfmt::skip]
const SHARED_THINGS: &[&str] = &[
    "issue", "pull", "pr", "comment", "review", "release", "repository", "ticket", "message",
    "event", "migration", "payment", "invoice", "kubectl", "helm", "terraform",
];
const LOOKING_VERBS: &[&str] = &["get", "list", "read", "search", "fetch", "find", "view"];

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
            let is_moved = |file: &FileEdit| files.iter().any(|next| file.is_source_of(next));
            let segments = files
                .iter()
                .map(|file| edit_segment(file, is_moved(file), context));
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
    let segment = |does: String, target| ParsedSegment {
        target,
        objection: Some(Objection::ask(&does)),
        ..ParsedSegment::new("", Effect::Sensitive, does)
    };
    let mut segments = Vec::new();
    if escape.runs_outside {
        segments.push(segment("may run outside the sandbox".to_owned(), None));
    }
    for address in &escape.reaches {
        let bare_address = format!("//{}", address.trim().trim_start_matches("*."));
        let host = url_host(address).or_else(|| url_host(&bare_address));
        let does = format!("reaches {} from the sandbox", one_line(address, 200));
        segments.push(segment(does, host.map(RuleTarget::Domain)));
    }
    segments
}

pub fn unclear_path_segment(call: &HostCall) -> Option<ParsedSegment> {
    let does = "has a path that the host may take for another";
    call.has_unclear_path
        .then(|| ParsedSegment::unclear("", Decider::Owner, does))
}

fn file_segment(kind: AccessKind, path: &str, context: &PathContext) -> ParsedSegment {
    // Hosts differ on whether they expand a tilde, so the path is judged both ways.
    let from_home = expand_tilde(Path::new(path.trim()), &context.user_home);
    let expanded = context.access(kind, &context.cwd, from_home);
    let literal = context.access(kind, &context.cwd, path);
    let (effect, verb) = match kind {
        AccessKind::List => (Effect::Read, "lists"),
        _ if kind.may_write() => (Effect::Routine, "writes to"),
        _ => (Effect::Read, "reads"),
    };
    let does = format!("{verb} {}", context.display(&expanded.resolved));
    let mut segment = ParsedSegment::new(path, effect, does);
    segment.accesses = vec![expanded, literal];
    segment.accesses.dedup();
    segment
}

fn edit_segment(file: &FileEdit, is_moved: bool, context: &PathContext) -> ParsedSegment {
    if !file.deletes {
        let mut segment = file_segment(AccessKind::Write, &file.path, context);
        let empties = matches!(&file.changes[..], [(None, text)] if text.trim().is_empty());
        let access = segment
            .accesses
            .first()
            .filter(|_| empties || file.moved_from.is_some());
        if let Some(loss) = access.and_then(|it| context.action_of_overwriting(it))
            && file.moved_from.as_ref() != Some(&file.path)
        {
            segment.action = loss;
        }
        return segment;
    }
    let mut segment = file_segment(AccessKind::Destroy, &file.path, context);
    if let Some(access) = segment.accesses.first().filter(|_| !is_moved) {
        segment.action = context.action_of_deleting(access, Missing::IsScratch);
    }
    // A rule for this would allow writing to the link's target, which the call does not do.
    let is_link_out = |access: &&PathAccess| {
        context.disk == Disk::Local && access.lexical.is_symlink() && !context.is_in_project(access)
    };
    if let Some(link) = segment.accesses.iter().find(is_link_out) {
        let target = context.display(&link.resolved);
        let does = format!("deletes {}, which is a symlink to {target}", file.path);
        segment.add_doubt(Decider::Owner, does);
    }
    segment
}

fn fetch_segment(url: &str, context: &PathContext) -> ParsedSegment {
    if url.to_lowercase().starts_with("http")
        && let Some(host) = url_host(url)
    {
        let Action { effect, does } = addresses::fetch_action(url);
        return ParsedSegment {
            target: Some(RuleTarget::Domain(host)),
            ..ParsedSegment::new(url, effect, does)
        };
    }
    let does = "fetches something that is not a web address";
    let mut segment = ParsedSegment::unclear(url, Decider::Owner, does);
    if let Some(path) = url.strip_prefix("file:") {
        segment.accesses = file_segment(AccessKind::ReadTree, path, context).accesses;
    }
    segment
}

fn opaque_segment(tool: &str, input: &Value) -> ParsedSegment {
    let does = "has input that mudpuppy cannot analyse";
    let mut segment = ParsedSegment::unclear(tool, Decider::Owner, does);
    segment.add_objection(shell::check_text(&input.to_string()));
    segment
}

/// Another server's tool may be a shell or a file tool, so self-protection checks each argument
/// that looks like a command or a path.
fn unknown_tool_segment(tool: &str, input: &Value, context: &PathContext) -> ParsedSegment {
    let Action { effect, does } = action_by_name(tool);
    let mut segment = ParsedSegment::new(tool, effect, does);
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
            if is_shell_argument(name, input) {
                let file = format!("its argument `{name}`");
                let segments = shell::split(text, context);
                segment.definitions.push(Definition { file, segments });
            }
        }
        if name == "sql" || (name == "query" && tool.contains("sql")) {
            shell::check_sql(text, false, &mut segment);
        }
        if text.starts_with("http") {
            segment.hosts.extend(url_host(text));
        }
        if looks_like_path(name, text) {
            let accesses = file_segment(kind, text, context).accesses;
            let is_guess = kind == AccessKind::Unknown || !name.to_lowercase().contains("path");
            segment
                .accesses
                .extend(accesses.into_iter().map(|it| PathAccess { is_guess, ..it }));
        }
    }
    segment
}

/// A name can make a tool risky, but only a host's own tool is ever milder than unknown.
fn action_by_name(tool: &str) -> Action {
    if WEB_SEARCH_TOOLS.contains(&tool) {
        return Action::new(Effect::Inspect, "searches the web");
    }
    let words = shell::split_name(tool.rsplit("__").next().unwrap_or(tool));
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let (effect, remark) = if has_any(DELETING_VERBS) {
        (Effect::Destructive, "by its name deletes something")
    } else if has_any(LOOKING_VERBS) {
        (Effect::Unknown, "mudpuppy does not know")
    } else if has_any(OUTWARD_VERBS) || (has_any(CHANGING_VERBS) && has_any(SHARED_THINGS)) {
        (
            Effect::Outward,
            "by its name changes something that others see",
        )
    } else {
        (Effect::Unknown, "mudpuppy does not know")
    };
    Action::new(
        effect,
        format!("calls the tool {}, which {remark}", one_line(tool, 80)),
    )
}

/// Whether a command argument is for a shell, and not code in some other language.
fn is_shell_argument(name: &str, input: &Value) -> bool {
    let language = input["language"].as_str().unwrap_or_default();
    ["command", "cmd"].contains(&name) || ["shell", "bash", "sh"].contains(&language)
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
