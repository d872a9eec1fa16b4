//! Draws the Inbox panel.

use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use serde_json::json;
use strum::VariantArray as _;

use super::PanelView;
use crate::app::panels::inbox::origin::RequestRow;
use crate::app::panels::inbox::{InboxItem, InboxPanel, InboxTab};
use crate::app::state::{ConsoleState, ProgramInvocation};
use crate::base::model::gate::ToolCall;
use crate::base::model::{
    FileChange, Outcome, Payload, Request, RequestStatus, RequestType, SoulFile, Timestamp,
};
use crate::base::text::{one_line, short_duration, time_left};
use crate::domain::review::Tone;
use crate::hosts::{DEFAULT_HOST, other_host_names};
use crate::ui::columns::{CellRank, ListCell};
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
            InboxItem::Request(row) => request_row(self, row, now),
            InboxItem::Change(change) => change_row(change, now),
        };
        let mut pane = ListPane::of_list(title(self.tab), &self.list, height, when_empty, row);
        if let Some(grouping) = self.grouping {
            pane.status.insert(0, format!("by {grouping}"));
        }
        // A narrow border loses the start of its status, and this must stay in sight.
        if self.acts_on_marks() {
            pane.status.push(format!("{} marked", self.marked.len()));
        }
        pane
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
            Placeholder::new("All clear").aside(&format!(
                "New requests appear here as they are made. {} shows what was decided.",
                state.keymap.key_for("nextList")
            ))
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

fn request_row(panel: &InboxPanel, row: &RequestRow, now: Timestamp) -> ListRow {
    let request = &row.request;
    let mut text = match &request.payload {
        Payload::SoulUpdate(update) if update.file != SoulFile::Soul => {
            format!("{}: {}", update.file.filename(), request.summary)
        }
        _ => request.summary.clone(),
    };
    // A request that belongs to no project has its type in the project's place.
    let place = match row.project_name() {
        Some(project) => {
            if !matches!(
                request.kind(),
                RequestType::ToolCall | RequestType::Question
            ) {
                text = format!("{}: {text}", request.label());
            }
            ListCell::new(project, Style::new().bold(), CellRank::Essential)
        }
        None => ListCell::new(request.label(), type_style(request), CellRank::Essential),
    };
    let tag = panel.tags.tag(row).unwrap_or_default();
    let tag_rank = if panel.tags.is_needed(row) {
        CellRank::Essential
    } else {
        CellRank::Extra
    };
    let cells = vec![
        place,
        ListCell::new(
            row.host().unwrap_or_default(),
            theme::ACCENT,
            CellRank::Useful,
        ),
        ListCell::new(&tag, theme::QUIET, tag_rank),
    ];
    if request.is_pending() {
        ListRow {
            is_marked: panel.marked.contains(&request.id),
            ..waiting_row(request, text, now).with_cells(cells)
        }
    } else {
        decided_row(request, text, now).with_cells(cells)
    }
}

fn type_style(request: &Request) -> Style {
    match request.kind() {
        RequestType::FileDrift | RequestType::ConfigChange => Style::new().yellow(),
        _ => theme::ACCENT,
    }
}

/// A request that blocks an agent shows the time that it has left instead of its age.
fn waiting_row(request: &Request, text: String, now: Timestamp) -> ListRow {
    let mut trailer = if request.blocks_an_agent(now) {
        time_left(request.expires_at.since(now))
    } else {
        short_duration(now.since(request.created_at))
    };
    if request.count > 1 {
        trailer = format!("x{} {trailer}", request.count);
    }
    let (sign, style) = sign_of(request);
    ListRow::new(sign.to_string(), style.bold(), text, trailer)
}

/// `!` for a risky call, and `?` for a question or a plan.
fn sign_of(request: &Request) -> (char, Style) {
    let call = request.payload.call();
    let risk = call.and_then(ToolCall::effect).filter(|it| it.is_risky());
    if call.is_some_and(|call| call.call.sandbox_escape.is_some()) {
        ('!', theme::of_tone(Tone::Bad))
    } else if let Some(effect) = risk {
        ('!', theme::of_tone(Tone::of_effect(effect)))
    } else if request.kind() == RequestType::Question || request.payload.asks_user() {
        ('?', Style::new().magenta())
    } else {
        (' ', Style::new())
    }
}

fn decided_row(request: &Request, text: String, now: Timestamp) -> ListRow {
    let tone = match (request.status, request.outcome) {
        (_, Some(Outcome::Failed | Outcome::Unknown)) => Tone::Bad,
        (RequestStatus::Approved, _) => Tone::Good,
        (RequestStatus::Denied, _) => Tone::Warning,
        (RequestStatus::Expired | RequestStatus::Pending, _) => Tone::Quiet,
    };
    let label = format!("{:<8}", request.state());
    let age = short_duration(now.since(request.decided_at.unwrap_or(now)));
    ListRow::new(label, theme::of_tone(tone), text, age)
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
