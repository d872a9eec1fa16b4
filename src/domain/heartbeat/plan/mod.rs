//! What a HEARTBEAT.md asks for: its tasks, and what is wrong with it. Reading it depends on no state.

#[cfg(test)]
mod fuzz;
mod heading;
pub(super) mod lines;
pub(super) mod schedule;
mod sections;
mod tasks_block;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

use self::heading::Purpose;
use self::lines::{Line, Shape, Unclosed};
use self::schedule::Schedule;
use self::sections::{Section, is_wording};
use self::tasks_block::Entry;
use super::QUIET_REPLY;
use crate::base::config::{ActiveHours, Config};
use crate::base::model::{HeartbeatAction, Recurrence, Sha256Hash, TaskWork, ToolLine};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::context::ToolRunner;

const MOST_TASKS: usize = 500;
const LONGEST_TASK: usize = 256 << 10;
const SCHEDULE_ADVICE: &str = "write it like `Every 4 hours`, `Daily 07:15`, `Weekdays 08:00`, `2027-03-01 09:00` or \
    `cron: 0 9 * * 1`, in the zone of heartbeat.activeHours";

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// Follows from its words and its schedule, so it survives a move and not an edit.
    pub id: Sha256Hash,
    pub seal: Sha256Hash,
    pub line: usize,
    pub title: String,
    pub text: String,
    /// None for prose.
    pub call: Option<ToolLine>,
    pub schedule: Schedule,
    pub is_once: bool,
    /// Its open list items: line number and text.
    pub boxes: Vec<(usize, String)>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct PlanProblem {
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub problems: Vec<PlanProblem>,
    /// The rules and notes that go with each prose task.
    pub notes: String,
    pub note_lines: Vec<usize>,
    command: Vec<String>,
}

struct Reader<'a> {
    redactor: &'a Redactor,
    tools: &'a dyn ToolRunner,
    hours: ActiveHours,
    /// Of the notes and the agent command.
    company: Sha256Hash,
    tasks: Vec<Task>,
    problems: BTreeMap<usize, String>,
    copies: HashMap<Sha256Hash, usize>,
}

impl Plan {
    pub fn read(file: &str, config: &Config, redactor: &Redactor, tools: &dyn ToolRunner) -> Self {
        let (lines, unclosed) = lines::split(file);
        let sections = sections::cut(&lines, tools);
        let noted = sections
            .iter()
            .filter(|section| section.notes.iter().any(is_wording));
        let notes = noted
            .clone()
            .map(|section| titled(section, &section.notes))
            .collect::<Vec<_>>()
            .join("\n\n");
        let (notes, command) = (
            redactor.mask(&notes).into_inner(),
            config.heartbeat.agent_command.clone(),
        );
        let mut reader = Reader {
            redactor,
            tools,
            hours: config.heartbeat.hours(),
            company: Sha256Hash::of(format!("{command:?}{notes}")),
            tasks: Vec::new(),
            problems: BTreeMap::new(),
            copies: HashMap::new(),
        };
        sections
            .iter()
            .for_each(|section| reader.section(section, notes.len()));
        if let Some(Unclosed { line, what }) = unclosed {
            reader.problems.insert(
                line,
                format!("this {what} is never closed, so nothing below it is read; close it"),
            );
        }
        reader.tasks.sort_by_key(|task| task.line);
        Self {
            tasks: reader.tasks,
            problems: reader
                .problems
                .into_iter()
                .map(|(line, text)| PlanProblem { line, text })
                .collect(),
            note_lines: noted
                .filter_map(|section| {
                    Some(section.notes.iter().find(|line| is_wording(line))?.number)
                })
                .collect(),
            notes,
            command,
        }
    }

    pub fn unreadable(error: &anyhow::Error) -> Self {
        Self {
            problems: vec![PlanProblem {
                line: 1,
                text: format!("{error:#}"),
            }],
            ..Self::default()
        }
    }

    pub fn task(&self, id: &Sha256Hash) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == *id)
    }

    /// Prose needs an agent command.
    pub fn can_run(&self, task: &Task) -> bool {
        task.call.is_some() || !self.command.is_empty()
    }

    pub fn action(&self, task: &Task) -> HeartbeatAction {
        let for_agent = || {
            let notes = if self.notes.is_empty() {
                String::new()
            } else {
                format!("Rules and notes from the same file:\n\n{}\n\n", self.notes)
            };
            let prompt = format!(
                "This task from HEARTBEAT.md is due ({}). Do it now.\n\n{}\n\n{notes}\
                 If nothing needs the owner's attention, reply with only {QUIET_REPLY}. Any other reply is sent to the owner.\n",
                task.schedule, task.text
            );
            TaskWork::Agent {
                command: self.command.clone(),
                prompt,
            }
        };
        HeartbeatAction {
            task_id: task.id.clone(),
            seal: task.seal.clone(),
            title: task.title.clone(),
            task_text: task.text.clone(),
            section: if task.is_once {
                Recurrence::OneTime
            } else {
                Recurrence::Recurring
            },
            schedule: task.schedule.to_string(),
            work: task.call.clone().map_or_else(for_agent, TaskWork::Tool),
        }
    }
}

impl Task {
    fn prose(line: usize, title: &str, text: String) -> Self {
        Self {
            id: Sha256Hash::of(""),
            seal: Sha256Hash::of(""),
            line,
            title: one_line(title, 120),
            text,
            call: None,
            schedule: Schedule::EveryBeat,
            is_once: false,
            boxes: Vec::new(),
        }
    }

    pub fn kind(&self) -> &'static str {
        if self.call.is_some() { "tool" } else { "prose" }
    }

    pub fn when(&self) -> String {
        match (&self.schedule, self.is_once) {
            (Schedule::EveryBeat, true) => "once".to_owned(),
            (schedule, true) => format!("once, {schedule}"),
            (schedule, false) => schedule.to_string(),
        }
    }
}

impl Reader<'_> {
    fn section(&mut self, section: &Section, notes_length: usize) {
        for line in &section.calls {
            self.add(section, line.number, None, tool_task(line, self.tools));
        }
        for entry in &section.entries {
            match entry_schedule(entry) {
                Ok(schedule) => self.add(section, entry.line, schedule, entry_task(entry)),
                Err(error) => self.add(section, entry.line, None, Err(error)),
            }
        }
        if let Some(first) = section.prose.iter().find(|line| is_wording(line)) {
            let text = titled(section, &section.prose);
            let is_generic = section.level <= 1
                || section.title.to_lowercase().starts_with("recurring")
                || section.purpose == Some(Purpose::OneTime);
            let opening = if let Shape::Item { body, .. } = &first.shape {
                body
            } else {
                &first.text
            };
            let mut task = Task::prose(
                first.number,
                if is_generic { opening } else { &section.title },
                text,
            );
            task.boxes = section
                .prose
                .iter()
                .filter(|line| matches!(line.shape, Shape::Item { .. }))
                .map(|line| (line.number, line.text.clone()))
                .collect();
            if is_generic && task.boxes.len() > 1 {
                task.title += &format!(" (and {} more)", task.boxes.len() - 1);
            }
            if let Some(stray) = section.prose.iter().find(|line| names_schedule(&line.text)) {
                return self.add(
                    section,
                    stray.number,
                    None,
                    Err(anyhow!(
                        "only a heading sets a schedule, so this task does not run; move it there"
                    )),
                );
            }
            let fits = task.text.len() + notes_length <= LONGEST_TASK;
            let task = fits.then_some(task).ok_or_else(|| {
                anyhow!("with the file's notes this is over the limit of 256 KiB; shorten it")
            });
            self.add(section, first.number, None, task);
        }
    }

    fn add(&mut self, section: &Section, line: usize, own: Option<Schedule>, task: Result<Task>) {
        let problem_at = if own.is_some() { line } else { section.line };
        let schedule = match own.map_or_else(|| section.schedule.clone(), Ok) {
            Ok(schedule) => schedule,
            Err((line, title)) => {
                let title = one_line(&self.redactor.mask(&title), 80);
                let text = format!(
                    "the schedule in `{title}` was not understood, so nothing under it runs; {SCHEDULE_ADVICE}"
                );
                return drop(self.problems.insert(line, text));
            }
        };
        if let Some(time) = schedule.time_outside(&self.hours) {
            let (time, hours) = (time.strftime("%H:%M"), &self.hours);
            let text = format!(
                "{time} is outside the active hours ({hours}), so this never runs; move it, or widen heartbeat.activeHours"
            );
            return drop(self.problems.insert(problem_at, text));
        }
        if self.tasks.len() == MOST_TASKS {
            let text = format!(
                "a file holds at most {MOST_TASKS} tasks, so nothing from here on runs; remove some"
            );
            let is_first = self.copies.insert(Sha256Hash::of("too many"), 0).is_none();
            return self.problems.extend(is_first.then_some((line, text)));
        }
        match task.and_then(|task| self.without_credentials(task)) {
            Ok(mut task) => {
                task.is_once = section.purpose == Some(Purpose::OneTime)
                    || matches!(schedule, Schedule::At { .. });
                task.schedule = schedule;
                let words = Sha256Hash::of(format!("{}\n{}", task.when(), task.text));
                let copy = self
                    .copies
                    .entry(words.clone())
                    .and_modify(|copies| *copies += 1)
                    .or_default();
                task.id = Sha256Hash::of(format!("{words} {copy}"));
                task.seal = if task.call.is_some() {
                    task.id.clone()
                } else {
                    Sha256Hash::of(format!("{} {}", task.id, self.company))
                };
                self.tasks.push(task);
            }
            Err(error) => drop(self.problems.insert(
                line,
                one_line(&self.redactor.mask(&format!("{error:#}")), 400),
            )),
        }
    }

    /// Its card would be masked, and what is masked must not run.
    fn without_credentials(&self, task: Task) -> Result<Task> {
        let in_call = task.call.as_ref().is_some_and(|call| {
            self.redactor
                .finds_in_json(&Value::Object(call.input.clone()))
        });
        ensure!(
            !in_call && self.redactor.find(&task.text).is_empty(),
            "this task holds a credential, so it does not run; move that to secrets.env and name it in heartbeat.agentEnv"
        );
        Ok(task)
    }
}

/// "Schedule: daily at 02:00".
fn names_schedule(line: &str) -> bool {
    let is_label = |label: &str| {
        ["schedule", "cron", "interval", "frequency"]
            .contains(&label.trim_matches(['-', '*', ' ']).to_lowercase().as_str())
    };
    line.split_once(':')
        .is_some_and(|(label, _)| is_label(label))
        && matches!(heading::schedule(line), Ok(Some(_)))
}

fn titled(section: &Section, lines: &[Line]) -> String {
    let mut lines: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    let heading = if section.title.is_empty() {
        String::new()
    } else {
        format!("{} {}\n", "#".repeat(section.level), section.title)
    };
    heading + lines.join("\n").trim_matches('\n')
}

fn tool_task(line: &Line, tools: &dyn ToolRunner) -> Result<Task> {
    let Shape::Item {
        checkbox: Some(_),
        body,
    } = &line.shape
    else {
        bail!("a tool line needs a checkbox; write it as `- [ ] @tool {{json}}`");
    };
    ensure!(
        body.len() <= LONGEST_TASK,
        "this line is over the limit of 256 KiB; shorten it"
    );
    let (name, arguments) = body[1..].split_at(
        body[1..]
            .find(|c: char| c.is_whitespace() || c == '{')
            .unwrap_or(body.len() - 1),
    );
    let spec = tools.find(&name.to_lowercase())?;
    let input: Map<String, Value> = match arguments.trim() {
        "" => Map::new(),
        json => serde_json::from_str(json).map_err(|error| {
            let problem = error.to_string().replace(" at line 1 column ", " at column ");
            anyhow!(
                "only a JSON object may follow @{} ({problem}); words for the agent go on a line without @",
                spec.name
            )
        })?,
    };
    tools.check_arguments(spec.name, &input)?;
    let text = format!("@{} {}", spec.name, arguments.trim())
        .trim_end()
        .to_owned();
    // A title goes to the audit log, which never holds the text of a memory.
    let title = if spec.handles_memory {
        format!("@{}", spec.name)
    } else {
        text.clone()
    };
    Ok(Task {
        call: Some(ToolLine {
            tool: spec.name.to_owned(),
            input,
        }),
        boxes: vec![(line.number, line.text.clone())],
        ..Task::prose(line.number, &title, text)
    })
}

fn entry_schedule(entry: &Entry) -> Result<Option<Schedule>> {
    let read = |words: &str| heading::schedule(words).ok().flatten();
    let schedule = read(&entry.interval).or_else(|| read(&format!("every {}", entry.interval)));
    ensure!(
        schedule.is_some() || entry.interval.is_empty(),
        "the interval `{}` was not understood; write it like 30m, 6h or 7d",
        entry.interval
    );
    Ok(schedule)
}

fn entry_task(entry: &Entry) -> Result<Task> {
    if let Some(key) = &entry.stray {
        bail!("`{key}` is not a key of a task; use name, interval and prompt");
    }
    ensure!(
        !entry.prompt.is_empty(),
        "this task has no prompt; add `prompt:` with what the agent should do"
    );
    let (title, heading) = if entry.name.is_empty() {
        (&entry.prompt, String::new())
    } else {
        (&entry.name, format!("## {}\n", entry.name))
    };
    Ok(Task::prose(entry.line, title, heading + &entry.prompt))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n",
        "## ",
        "### ",
        "- [ ] ",
        "- [x] ",
        "1. ",
        "  ",
        "@memory_stats",
        "@",
        "{",
        "\"",
        "tasks:",
        "- name: é",
        "prompt: |",
        "interval: ",
        "every ",
        "once a ",
        "4 ",
        "h",
        "9:00",
        "2027-03-03",
        "* ",
        "cron ",
        "<!--",
        "-->",
        "```",
        "---",
        "每",
        "mon",
        "-",
        "3rd ",
        "march ",
        "pm",
        "One time",
        "é",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..crate::base::testing::seeded() })]

        #[test]
        fn any_file_reads_and_ticking_changes_only_its_boxes(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
            let file = pieces.concat();
            for task in Plan::read(&file, &Config::default(), &Redactor::default(), &crate::domain::testing::FakeTools).tasks {
                prop_assert!((1..=file.lines().count()).contains(&task.line));
                let numbers: Vec<_> = task.boxes.iter().map(|(number, _)| *number).collect();
                let bare = |text: &str| text.replace(['[', ']', 'x', ' '], "");
                prop_assert_eq!(bare(&lines::ticked(&file, &numbers)), bare(&file));
            }
        }
    }
}
