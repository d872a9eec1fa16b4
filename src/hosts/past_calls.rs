//! Rebuilds a call from its entry in the audit log, well enough to estimate another verdict on it.

use serde_json::Value;

use super::HOSTS;
use super::hook::action::ToolKind;
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::{CallAction, HostName};

/// The reverse of `HostCall::summary`. What cannot be rebuilt is opaque, and so always asks.
pub fn action_from_summary(host: &HostName, tool: &str, summary: &str) -> CallAction {
    let sender = HOSTS.iter().filter(|it| it.name() == host.0);
    let borrows = sender.clone().any(|it| it.borrows_tool_names());
    let mut namers = sender.chain(HOSTS.iter().filter(|_| borrows));
    let Some(kind) = namers.find_map(|it| it.tool_kind(tool)) else {
        return CallAction::Other { input: Value::Null };
    };
    // A path with a space in it falls apart, but its first piece still says where it is.
    let targets: Vec<String> = match summary.strip_prefix(&format!("{tool} ")) {
        Some(targets) => targets.split(' ').map(str::to_owned).collect(),
        None => Vec::new(),
    };
    let edit = |path| FileEdit {
        path,
        deletes: kind == ToolKind::Delete,
        ..FileEdit::default()
    };
    match kind {
        ToolKind::Shell if summary != tool => CallAction::Shell {
            command: summary.to_owned(),
        },
        _ if targets.is_empty() => CallAction::default(),
        ToolKind::ReadFile | ToolKind::ReadManyFiles | ToolKind::Search => {
            CallAction::Read { paths: targets }
        }
        ToolKind::List => CallAction::List { paths: targets },
        ToolKind::Write
        | ToolKind::Replace
        | ToolKind::WriteOrReplace
        | ToolKind::ReplaceMany
        | ToolKind::EditNotebook
        | ToolKind::Delete
        | ToolKind::Patch => CallAction::Edit {
            files: targets.into_iter().map(edit).collect(),
        },
        ToolKind::FetchUrl | ToolKind::FetchFromPrompt => CallAction::Fetch {
            urls: targets,
            input: Value::Null,
        },
        _ => CallAction::default(),
    }
}
