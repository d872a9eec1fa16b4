//! Draws the Heartbeat panel.

use ratatui::style::Stylize as _;
use ratatui::text::Span;

use super::PanelView;
use crate::app::keymap::Keymap;
use crate::app::panels::heartbeat::HeartbeatPanel;
use crate::app::state::ConsoleState;
use crate::base::model::Timestamp;
use crate::base::text::{exact_duration, one_line, short_duration};
use crate::domain::heartbeat::Agenda;
use crate::domain::review::{HeartbeatRow, Tone, task_state};
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT};
use crate::ui::placeholder::Placeholder;
use crate::ui::theme;

impl PanelView for HeartbeatPanel {
    fn list_pane(&self, height: usize, _: Timestamp) -> ListPane {
        let title = title(&self.agenda).bold();
        let when_empty = "HEARTBEAT.md has no tasks.";
        ListPane::of_list(title, &self.list, height, when_empty, |row| {
            list_row(&self.agenda, row)
        })
    }

    fn badge(&self) -> Option<String> {
        let new_replies = self.new_reply_count();
        if new_replies > 0 {
            return Some(format!("{new_replies} new"));
        }
        let troubles = self.trouble_count();
        (troubles > 0).then(|| format!("{troubles}!"))
    }

    fn header_status(&self) -> Option<Span<'static>> {
        let agenda = &self.agenda;
        if !agenda.config.heartbeat.enabled {
            return None;
        }
        let status = match agenda.next_beat() {
            Some(next) if next <= agenda.now => "beat now".to_owned(),
            Some(next) => format!("beat {}", agenda.format_time(next)),
            None if agenda.is_halted => return None,
            None if agenda.state.paused_by.is_some() => "beat paused".to_owned(),
            None => "no beat due".to_owned(),
        };
        Some(status.dim())
    }

    fn placeholder(&self, state: &ConsoleState) -> Option<Placeholder> {
        self.list.all().is_empty().then(|| {
            let key = state.keymap.key_for("heartbeatEditPlan");
            Placeholder::new("What goes here")
                .text(&format!(
                    "Recurring tasks. Press {key} and list them, with the schedule in a heading:"
                ))
                .blank_line()
                .example("## Weekdays 08:00")
                .example("- Look through the inbox and tell me what is urgent.")
                .blank_line()
                .example("## Every 4 hours")
                .example("- [ ] @memory_stats")
        })
    }
}

fn title(agenda: &Agenda) -> Span<'static> {
    let settings = &agenda.config.heartbeat;
    if !settings.enabled {
        format!(
            " Off: {} turns it on ",
            Keymap::of(&agenda.config).key_for("heartbeatTurnOn")
        )
        .yellow()
    } else if let Some(actor) = &agenda.state.paused_by {
        format!(" Paused by {actor} ").yellow()
    } else {
        format!(" Beats every {} ", exact_duration(settings.interval.0)).into()
    }
}

fn list_row(agenda: &Agenda, row: &HeartbeatRow) -> ListRow {
    let labelled = |label: &str, tone, text, trailer| {
        ListRow::new(format!("{label:<7}"), theme::of_tone(tone), text, trailer)
    };
    match row {
        HeartbeatRow::Problem(problem) => {
            let place = format!("line {}", problem.line);
            labelled("problem", Tone::Bad, problem.text.clone(), place)
        }
        HeartbeatRow::Task(task) => {
            let (label, tone) = task_state(agenda, task);
            let text = format!("{} · {}", task.title, task.timing());
            let next_run = agenda.next_run(task).map(|next| agenda.format_time(next));
            labelled(label, tone, text, next_run.unwrap_or_default())
        }
        HeartbeatRow::Skipped(section) => {
            let place = format!("line {}", section.line);
            labelled(section.kind(), Tone::Quiet, section.title.clone(), place)
        }
        HeartbeatRow::Reply(reply) => {
            let text = one_line(&format!("{} · {}", reply.text, reply.task), MAX_ROW_TEXT);
            let age = short_duration(agenda.now.since(reply.at));
            labelled("reply", Tone::Quiet, text, age)
        }
    }
}
