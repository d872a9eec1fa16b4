//! The heartbeat's list: problems, tasks, then what the agent has replied.

use ratatui::Frame;
use ratatui::style::Stylize as _;

use super::list::{Cells, Listing};
use super::theme;
use crate::app::inbox::Item;
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::text::{exact_duration, one_line, short_duration};
use crate::domain::heartbeat::Agenda;
use crate::domain::review::{HeartbeatRow, Tone, task_state};

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let agenda = &state.heartbeat.agenda;
    let title = match &agenda.state.paused_by {
        _ if !agenda.config.heartbeat.enabled => " Off: o turns it on ".yellow(),
        Some(pauser) => format!(" Paused by {pauser} ").yellow(),
        None => format!(
            " Beats every {} ",
            exact_duration(agenda.config.heartbeat.interval.0)
        )
        .into(),
    };
    let cells = |item: &Item| {
        if let Item::Agendum(agendum) = item {
            cells(agenda, agendum)
        } else {
            Cells::default()
        }
    };
    Listing::of_rows(
        title.bold().into(),
        &state.heartbeat.rows,
        area,
        "HEARTBEAT.md has no tasks.",
        cells,
    )
    .draw(frame, area, state);
}

/// For the status bar.
pub fn pulse(agenda: &Agenda) -> Option<String> {
    let words = match agenda.next_beat() {
        Some(next) if next <= agenda.now => "beat now".to_owned(),
        Some(next) => format!("beat {}", agenda.clock(next)),
        None if agenda.is_halted => return None,
        None if agenda.state.paused_by.is_some() => "beat paused".to_owned(),
        None => "beat never".to_owned(),
    };
    agenda.config.heartbeat.enabled.then_some(words)
}

fn cells(agenda: &Agenda, agendum: &HeartbeatRow) -> Cells {
    let ((word, tone), text, right) = match agendum {
        HeartbeatRow::Problem(problem) => (
            ("problem", Tone::Bad),
            problem.text.clone(),
            format!("line {}", problem.line),
        ),
        HeartbeatRow::Reply(reply) => (
            ("reply", Tone::Quiet),
            one_line(&format!("{} · {}", reply.text, reply.task), 200),
            short_duration(agenda.now.since(reply.at)),
        ),
        HeartbeatRow::Task(task) => {
            let next = agenda
                .next_run(task)
                .map(|next| agenda.clock(next))
                .unwrap_or_default();
            (
                task_state(agenda, task),
                format!("{} · {}", task.title, task.when()),
                next,
            )
        }
    };
    Cells {
        label: format!("{word:<7}"),
        label_style: theme::of_tone(tone),
        text,
        right,
        ..Cells::default()
    }
}
