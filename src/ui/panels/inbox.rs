//! Draws the Inbox panel.

use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use serde_json::json;
use strum::VariantArray as _;

use super::PanelView;
use crate::app::panels::inbox::{InboxItem, InboxPanel, InboxTab};
use crate::app::state::{ConsoleState, ProgramInvocation};
use crate::base::model::gate::ToolCall;
use crate::base::model::{
    FileChange, Outcome, Payload, Request, RequestStatus, RequestType, SoulFile, Timestamp,
};
use crate::base::text::{one_line, short_duration, time_left};
use crate::domain::review::Tone;
use crate::hosts::{DEFAULT_HOST, other_host_names};
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT};
use crate::ui::placeholder::Placeholder;
use crate::ui::theme;

impl PanelView for InboxPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        let when_empty = match self.tab {
            InboxTab::Waiting => "Nothing is waiting.",
            InboxTab::Decided => "Nothing has been decided yet.",
            InboxTab::Changes => "No file has a history yet.",
        };
        let row = |item: &InboxItem| match item {
            InboxItem::Request(request) if request.is_pending() => waiting_row(request, now),
            InboxItem::Request(request) => decided_row(request, now),
            InboxItem::Change(change) => change_row(change, now),
        };
        ListPane::of_list(title(self.tab), &self.list, height, when_empty, row)
    }

    fn badge(&self) -> Option<String> {
        let waiting = self.data.waiting.len();
        (waiting > 0).then(|| waiting.to_string())
    }

    fn placeholder(&self, state: &ConsoleState) -> Option<Placeholder> {
        if self.tab != InboxTab::Waiting || !self.data.waiting.is_empty() {
            return None;
        }
        let mut decided = self.data.decided.iter();
        let has_seen_an_agent = decided.any(|request| request.requester.session.is_some());
        Some(if has_seen_an_agent {
            Placeholder::new("All clear")
                .aside("New requests appear here as they are made. ] shows what was decided.")
        } else {
            how_to_connect(&state.invocation)
        })
    }
}

fn title(open_tab: InboxTab) -> Line<'static> {
    let label = |&tab: &InboxTab| {
        if tab == open_tab {
            format!("[{tab}]").bold()
        } else {
            format!(" {tab} ").dim()
        }
    };
    InboxTab::VARIANTS.iter().map(label).collect()
}

/// A request that blocks an agent shows the time that it has left instead of its age.
fn waiting_row(request: &Request, now: Timestamp) -> ListRow {
    let is_blocking = request.blocks_an_agent(now);
    let call = request.payload.call();
    let leaves_sandbox = call.is_some_and(|call| call.call.sandbox_escape.is_some());
    let risk = call.and_then(ToolCall::effect).filter(|it| it.is_risky());
    let label_style = match request.kind() {
        _ if leaves_sandbox => theme::of_tone(Tone::Bad).bold(),
        _ if let Some(effect) = risk => theme::of_tone(Tone::of_effect(effect)).bold(),
        _ if is_blocking => Style::new().magenta(),
        RequestType::FileDrift | RequestType::ConfigChange => Style::new().yellow(),
        _ => theme::ACCENT,
    };
    let text = match &request.payload {
        Payload::SoulUpdate(update) if update.file != SoulFile::Soul => {
            format!("{}: {}", update.file.filename(), request.summary)
        }
        _ => request.summary.clone(),
    };
    let mut trailer = if is_blocking {
        time_left(request.expires_at.since(now))
    } else {
        short_duration(now.since(request.created_at))
    };
    if request.count > 1 {
        trailer = format!("x{} {trailer}", request.count);
    }
    let marker = if risk.is_some() { " !" } else { "" };
    let label = format!("{:<6}", format!("{}{marker}", request.label()));
    ListRow::new(label, label_style, text, trailer)
}

fn decided_row(request: &Request, now: Timestamp) -> ListRow {
    let tone = match (request.status, request.outcome) {
        (_, Some(Outcome::Failed | Outcome::Unknown)) => Tone::Bad,
        (RequestStatus::Approved, _) => Tone::Good,
        (RequestStatus::Denied, _) => Tone::Warning,
        (RequestStatus::Expired | RequestStatus::Pending, _) => Tone::Quiet,
    };
    let label = format!("{:<8}", request.state());
    let age = short_duration(now.since(request.decided_at.unwrap_or(now)));
    ListRow::new(label, theme::of_tone(tone), request.summary.clone(), age)
}

fn change_row(change: &FileChange, now: Timestamp) -> ListRow {
    let label = format!("{:<9}", <&str>::from(change.file));
    let text = one_line(&change.reason, MAX_ROW_TEXT);
    let trailer = if change.undone_by.is_some() {
        "undone".to_owned()
    } else {
        short_duration(now.since(change.changed_at))
    };
    ListRow::new(label, theme::ACCENT, text, trailer)
}

fn how_to_connect(invocation: &ProgramInvocation) -> Placeholder {
    let home_arguments = invocation.home_arguments.iter().map(String::as_str);
    let mut setup = vec![invocation.program.as_str(), "setup"];
    setup.extend(home_arguments.clone());
    setup.push(DEFAULT_HOST.name());
    // Quoting fails only for a NUL, which no path can hold.
    let setup = shlex::try_join(setup).unwrap_or_default();

    let mut server_arguments = vec!["mcp"];
    server_arguments.extend(home_arguments);
    let server = json!({"command": invocation.program, "args": server_arguments});

    Placeholder::new("Connect an agent")
        .text("Requests appear here as they are made. If no agent is connected yet, run:")
        .example(&setup)
        .aside(&format!("(or {})", other_host_names()))
        .text("Any other MCP client takes this server:")
        .example(&server.to_string())
        .blank_line()
        .text("Then ask it to propose a change to its soul.")
        .aside("To see that without an agent: mudpuppy demo")
}
