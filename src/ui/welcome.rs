//! What stands in for a card while the inbox is empty: how to connect an agent.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use serde_json::json;

use super::{fill, pane, theme};
use crate::app::inbox::List;
use crate::app::layout::Area;
use crate::app::state::State;
use crate::text::escape;
use crate::text::wrap::wrapped;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    if state.inbox.list != List::Waiting || !state.inbox.waiting.is_empty() {
        return fill(frame, area, pane("", false), Vec::new());
    }
    let quoted = |word: &String| {
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let command = state.server_command.iter().map(quoted).collect::<Vec<_>>().join(" ");
    let generic = json!({"command": state.server_command.first(), "args": state.server_command.get(1..)});
    let paragraphs = [
        (Style::new(), "Requests appear here as they are made. To connect an agent, run one of:".to_owned()),
        (theme::ACCENT, format!("claude mcp add --scope user mudpuppy -- {command}")),
        (theme::ACCENT, format!("codex mcp add mudpuppy -- {command}")),
        (Style::new(), "or give any other MCP client this server:".to_owned()),
        (theme::ACCENT, generic.to_string()),
        (Style::new(), String::new()),
        (Style::new(), "Then ask it to propose a change to its soul.".to_owned()),
        (theme::QUIET, "To see that without an agent: mudpuppy demo".to_owned()),
    ];
    let mut lines = Vec::new();
    for (style, text) in paragraphs {
        lines.extend(
            wrapped(&escape::line(&text), area.columns().saturating_sub(2).max(2))
                .map(|row| Line::styled(format!(" {row}"), style)),
        );
    }
    fill(frame, area, pane(" Connect an agent ".bold(), false), lines);
}
