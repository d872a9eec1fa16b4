//! What stands in for a card while a panel is empty: how to get started.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use serde_json::json;

use super::{fill, pane, theme};
use crate::app::inbox::List;
use crate::app::layout::Area;
use crate::app::state::{Panel, State};
use crate::base::text::wrap::wrapped;
use crate::base::text::{escape, shell_quoted};

type Paragraphs = Vec<(Style, String)>;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let (title, paragraphs) = match state.panel {
        Panel::Inbox if state.inbox.list == List::Waiting && state.inbox.waiting.is_empty() => {
            match state
                .inbox
                .decided
                .iter()
                .any(|request| request.requester.session.is_some())
            {
                true => (
                    " All clear ",
                    vec![(
                        theme::QUIET,
                        "New requests appear here as they are made. ] shows what was decided."
                            .to_owned(),
                    )],
                ),
                false => (" Connect an agent ", connecting(state)),
            }
        }
        Panel::Memory
            if state.memory.outline.total == 0 && state.memory.outline.query.is_some() =>
        {
            (" What goes here ", remembering())
        }
        Panel::Heartbeat if state.heartbeat.rows.unfiltered_count() == 0 => {
            (" What goes here ", scheduling())
        }
        Panel::Rules if state.rules.unfiltered_count() == 0 => (" What goes here ", ruling()),
        _ => ("", Vec::new()),
    };
    let mut lines = Vec::new();
    for (style, text) in paragraphs {
        lines.extend(
            wrapped(
                &escape::line(&text),
                area.columns().saturating_sub(2).max(2),
            )
            .map(|row| Line::styled(format!(" {row}"), style)),
        );
    }
    fill(frame, area, pane(title.bold(), false), lines);
}

fn remembering() -> Paragraphs {
    let about = "Agents save facts with memory_add. One that reads as an order is held here until you confirm it.";
    vec![
        (Style::new(), about.to_owned()),
        (Style::new(), String::new()),
        (Style::new(), "To bring your own:".to_owned()),
        (
            theme::ACCENT,
            "mudpuppy memory add 'I work in Lisbon'".to_owned(),
        ),
        (theme::ACCENT, "mudpuppy memory import MEMORY.md".to_owned()),
    ]
}

fn scheduling() -> Paragraphs {
    let example = [
        "## Weekdays 08:00",
        "- Look through the inbox and tell me what is urgent.",
        "",
        "## Every 4 hours",
        "- [ ] @memory_stats",
    ];
    let about = [
        "Work that recurs. Press e and write it down, with the time in a heading:",
        "",
    ];
    let styled = |style: Style| move |text: &str| (style, text.to_owned());
    about
        .map(styled(Style::new()))
        .into_iter()
        .chain(example.map(styled(theme::ACCENT)))
        .collect()
}

fn ruling() -> Paragraphs {
    let about = "Rules settle an agent's own tool calls without asking you. A on a call's card adds one, and after five approvals of a kind one is offered here. Or:";
    vec![
        (Style::new(), about.to_owned()),
        (
            theme::ACCENT,
            "mudpuppy policy add allow --command 'cargo test' --project .".to_owned(),
        ),
    ]
}

fn connecting(state: &State) -> Paragraphs {
    let command = state
        .server_command
        .iter()
        .map(|word| {
            if word == "mcp" {
                "setup".to_owned()
            } else {
                shell_quoted(word)
            }
        })
        .collect::<Vec<_>>()
        .join(" ");
    let generic =
        json!({"command": state.server_command.first(), "args": state.server_command.get(1..)});
    vec![
        (
            Style::new(),
            "Requests appear here as they are made. If no agent is connected yet, run:".to_owned(),
        ),
        (theme::ACCENT, format!("{command} claude")),
        (theme::QUIET, "(or codex, gemini, cursor)".to_owned()),
        (
            Style::new(),
            "Any other MCP client takes this server:".to_owned(),
        ),
        (theme::ACCENT, generic.to_string()),
        (Style::new(), String::new()),
        (
            Style::new(),
            "Then ask it to propose a change to its soul.".to_owned(),
        ),
        (
            theme::QUIET,
            "To see that without an agent: mudpuppy demo".to_owned(),
        ),
    ]
}
