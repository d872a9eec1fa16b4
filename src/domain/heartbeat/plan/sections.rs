//! Groups the lines of `HEARTBEAT.md` by heading, and sorts each section's lines into tool lines,
//! `tasks:` entries, prose and notes.

use std::mem;

use super::heading::{self, NotUnderstood, SectionPurpose};
use super::lines::{Checkbox, LineKind, PlanLine};
use super::schedule::Schedule;
use super::tasks_block::{self, TaskEntry};
use crate::domain::context::ToolRunner;
use crate::domain::heartbeat::QUIET_REPLY;

/// A heading and the lines below it, up to the next heading of any level.
pub struct PlanSection {
    /// The level of the heading. It is 0 for the lines above the first heading.
    pub level: usize,
    /// The line of the heading.
    pub line: usize,
    pub title: String,
    /// What the section is for, according to its heading or one that it is nested in.
    pub purpose: Option<SectionPurpose>,
    /// The schedule of the nearest heading that names one.
    pub schedule: Result<Schedule, BadHeading>,
    /// The title of that heading.
    schedule_title: String,
    /// Whether the section's own heading names a schedule or a purpose.
    has_own_schedule_or_purpose: bool,
    /// List items that call a tool. Each is a task.
    pub tool_lines: Vec<PlanLine>,
    /// The entries of `tasks:` blocks. Each is a task.
    pub entries: Vec<TaskEntry>,
    /// The lines that together are one task for the agent.
    pub prose: Vec<PlanLine>,
    /// The lines that are sent along with every prose task of the file.
    pub notes: Vec<PlanLine>,
    has_ticked_items: bool,
}

/// A heading whose schedule was not understood.
#[derive(Clone, PartialEq)]
pub struct BadHeading {
    pub line: usize,
    pub title: String,
}

/// Returns the sections of the file in order, without those that are disabled.
pub fn parse(lines: &[PlanLine], tools: &dyn ToolRunner) -> Vec<PlanSection> {
    let mut sections = split_at_headings(lines, tools);
    // In a file that is only paragraphs, the first of them are the task and not an introduction.
    let has_introduction = sections
        .iter()
        .any(|section| section.level >= 2 || section.has_listed_tasks());
    sections.retain(|section| section.purpose != Some(SectionPurpose::Disabled));
    let mut sections = merge_steps(sections);

    let first_heading_line = lines
        .iter()
        .find(|line| line.is_heading())
        .map_or(1, |line| line.number);
    for section in &mut sections {
        let is_top_of_file = section.level <= 1 && section.line <= first_heading_line;
        let is_introduction = has_introduction
            && is_top_of_file
            && !section.has_own_schedule_or_purpose
            && !section.has_list_items();
        let is_notes = section.purpose == Some(SectionPurpose::Notes);
        if is_notes || is_introduction || section.prose_only_introduces() {
            section.move_prose_to_notes();
        } else if section.purpose == Some(SectionPurpose::Finished) || !section.has_prose() {
            section.prose.clear();
        }
    }
    sections
}

fn split_at_headings(lines: &[PlanLine], tools: &dyn ToolRunner) -> Vec<PlanSection> {
    let mut preamble = PlanSection::new(None, 0, 1, "");
    let mut rest = SectionReader::read(&mut preamble, lines, tools);
    let mut sections = vec![preamble];
    // These are the indices of the sections that a heading can be nested in, the outermost first.
    let mut ancestors: Vec<usize> = Vec::new();
    while let Some((heading, below)) = rest.split_first()
        && let LineKind::Heading { level, title } = &heading.kind
    {
        ancestors.retain(|&index| sections[index].level < *level);
        let parent = ancestors.last().map(|&index| &sections[index]);
        let mut section = PlanSection::new(parent, *level, heading.number, title);
        rest = SectionReader::read(&mut section, below, tools);
        ancestors.push(sections.len());
        sections.push(section);
    }
    sections
}

/// Moves the prose of subsections into the task that began above them, as its steps. A subsection
/// that names a schedule or a purpose stays a task of its own.
fn merge_steps(sections: Vec<PlanSection>) -> Vec<PlanSection> {
    let mut merged: Vec<PlanSection> = Vec::new();
    // This is the index in `merged` of the section whose task can take more steps.
    let mut open_task: Option<usize> = None;
    for mut section in sections {
        if open_task.is_some_and(|index| merged[index].level >= section.level) {
            open_task = None;
        }
        if section.has_prose() {
            match open_task {
                Some(index) if section.is_step_of(&merged[index]) => {
                    merged[index].prose.push(section.heading_line());
                    merged[index].prose.append(&mut section.prose);
                }
                None if section.level >= 2 => open_task = Some(merged.len()),
                _ => {}
            }
        }
        merged.push(section);
    }
    merged
}

impl PlanSection {
    /// Makes an empty section. What its heading does not say is inherited from `parent`.
    fn new(parent: Option<&Self>, level: usize, line: usize, title: &str) -> Self {
        let own_schedule = parse_own_schedule(parent, title);
        let names_schedule = matches!(own_schedule, Ok(Some(_)));
        let inherits_schedule = matches!(own_schedule, Ok(None));
        let schedule = match (own_schedule, parent) {
            (Ok(Some(schedule)), _) => Ok(schedule),
            (Ok(None), Some(parent)) => parent.schedule.clone(),
            (Ok(None), None) => Ok(Schedule::EveryBeat),
            (Err(NotUnderstood), _) => Err(BadHeading {
                line,
                title: title.to_owned(),
            }),
        };
        let schedule_title = match parent {
            Some(parent) if inherits_schedule => &parent.schedule_title,
            _ => title,
        };

        let own_purpose = heading::parse_purpose(title);
        let purpose = match parent.and_then(|parent| parent.purpose) {
            // No subsection can turn itself back on.
            Some(SectionPurpose::Disabled) => Some(SectionPurpose::Disabled),
            inherited => own_purpose.or(inherited),
        };
        // A heading with a schedule is a task, whatever else it is called: "Notes (daily)".
        let purpose = match purpose {
            Some(SectionPurpose::Notes | SectionPurpose::Finished) if names_schedule => None,
            other => other,
        };
        Self {
            level,
            line,
            title: title.to_owned(),
            purpose,
            schedule,
            schedule_title: schedule_title.to_owned(),
            has_own_schedule_or_purpose: !inherits_schedule || own_purpose.is_some(),
            tool_lines: Vec::new(),
            entries: Vec::new(),
            prose: Vec::new(),
            notes: Vec::new(),
            has_ticked_items: false,
        }
    }

    /// Joins `lines` under the section's heading, with no two blank lines in a row. Ids and seals
    /// are hashed from the result, so its layout must not change.
    pub fn text_with_heading(&self, lines: &[PlanLine]) -> String {
        let mut texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        texts.dedup_by(|text, previous| text.is_empty() && previous.is_empty());
        let body = texts.join("\n");
        let body = body.trim_matches('\n');
        if self.title.is_empty() {
            body.to_owned()
        } else {
            format!("{}\n{body}", self.heading_line().text)
        }
    }

    /// Returns the heading in the form `## Title`, however it was written in the file.
    fn heading_line(&self) -> PlanLine {
        PlanLine {
            number: self.line,
            indent: 0,
            text: format!("{} {}", "#".repeat(self.level), self.title),
            kind: LineKind::Heading {
                level: self.level,
                title: self.title.clone(),
            },
        }
    }

    fn has_prose(&self) -> bool {
        self.prose.iter().any(PlanLine::is_content)
    }

    fn has_list_items(&self) -> bool {
        self.prose.iter().any(PlanLine::is_list_item)
    }

    /// Whether the section has a task that is written as a list item of any kind.
    fn has_listed_tasks(&self) -> bool {
        !self.tool_lines.is_empty() || !self.entries.is_empty() || self.has_list_items()
    }

    fn is_step_of(&self, parent: &Self) -> bool {
        !self.has_own_schedule_or_purpose
            && self.schedule == parent.schedule
            && self.purpose == parent.purpose
    }

    /// Whether the prose only leads up to something else, and is not a task. That is so for text
    /// beside tool lines, entries or ticked items, and for text such as "Check these:" alone.
    fn prose_only_introduces(&self) -> bool {
        if self.has_list_items() {
            return false;
        }
        if self.has_listed_tasks() || self.has_ticked_items {
            return true;
        }
        self.prose.iter().all(|line| match line.kind {
            LineKind::Text => line.text.ends_with([':', '：']),
            LineKind::Code => false,
            _ => true,
        })
    }

    /// Puts the prose in front of the notes that the section already has.
    fn move_prose_to_notes(&mut self) {
        let later_notes = mem::take(&mut self.notes);
        self.notes = mem::take(&mut self.prose);
        self.notes.extend(later_notes);
    }
}

/// Parses the schedule in a section's own heading. A time under a heading that names days means
/// both: "08:00" under "Weekdays" is read as "Weekdays (08:00)".
fn parse_own_schedule(
    parent: Option<&PlanSection>,
    title: &str,
) -> Result<Option<Schedule>, NotUnderstood> {
    let Some(schedule) = heading::parse_schedule(title)? else {
        return Ok(None);
    };
    // A bare time is parsed as a daily schedule, so only its words tell the two apart.
    let lowercase = title.to_lowercase();
    let says_daily = lowercase.contains("daily") || lowercase.contains("every");
    let names_only_a_time = schedule.is_daily_at_set_times() && !says_daily;
    if names_only_a_time
        && let Some(parent) = parent
        && let Ok(parent_schedule) = &parent.schedule
        && parent_schedule.names_only_days()
    {
        return heading::parse_schedule(&format!("{} ({title})", parent.schedule_title));
    }
    Ok(Some(schedule))
}

/// Sorts the lines below a heading into its section.
struct SectionReader<'a> {
    section: &'a mut PlanSection,
    tools: &'a dyn ToolRunner,
    has_seen_item: bool,
    /// A horizontal rule has closed the task, so further text is notes until the next list item.
    is_after_closing_rule: bool,
}

impl<'a> SectionReader<'a> {
    /// Reads up to the next heading, and returns the lines from that heading on.
    fn read<'lines>(
        section: &'a mut PlanSection,
        lines: &'lines [PlanLine],
        tools: &'a dyn ToolRunner,
    ) -> &'lines [PlanLine] {
        let mut reader = Self {
            section,
            tools,
            has_seen_item: false,
            is_after_closing_rule: false,
        };
        let mut rest = lines;
        while rest.first().is_some_and(|line| !line.is_heading()) {
            let line_count = reader.read_next(rest);
            rest = &rest[line_count..];
        }
        rest
    }

    /// Reads the first line and any that belong to it, and returns how many lines that was.
    fn read_next(&mut self, lines: &[PlanLine]) -> usize {
        if let Some(block) = tasks_block::parse(lines) {
            self.section.entries.extend(block.entries);
            return block.line_count;
        }
        let line = &lines[0];
        let below = &lines[1..];
        if line.checkbox() == Some(Checkbox::Ticked) {
            self.section.has_ticked_items = true;
            return 1 + count_detail_lines(line, below);
        }
        if let Some(call) = self.tool_call_in(line) {
            return 1 + self.add_tool_line(line, call, below);
        }
        self.add_prose_or_note(line);
        1
    }

    /// Returns the text from the `@` on, if the line is a list item that calls a tool.
    fn tool_call_in<'line>(&self, line: &'line PlanLine) -> Option<&'line str> {
        let call = strip_backticks(line.item_body()?);
        let name = call.strip_prefix('@')?.split([' ', '{']).next()?;
        if name.is_empty() {
            return None;
        }
        // Without a checkbox, `@dana` mentions a person. But `@memory_stats` is a tool line that
        // lacks its checkbox, and is kept so that it can be reported.
        let is_call = line.checkbox().is_some() || self.tools.find(name).is_ok();
        is_call.then_some(call)
    }

    /// Adds a tool line, joined with the lines of `below` that its JSON wraps onto. Returns how
    /// many of those there were.
    fn add_tool_line(&mut self, line: &PlanLine, call: &str, below: &[PlanLine]) -> usize {
        let is_continuation = |next: &PlanLine| {
            next.kind == LineKind::Text && (next.indent > line.indent || next.text.trim() == "}")
        };
        let continuation_count = below
            .iter()
            .take_while(|next| is_continuation(next))
            .count();
        let mut body = call.to_owned();
        for continuation in &below[..continuation_count] {
            body.push(' ');
            body.push_str(continuation.text.trim());
        }
        self.section.tool_lines.push(PlanLine {
            kind: LineKind::ListItem {
                checkbox: line.checkbox(),
                body,
            },
            ..line.clone()
        });
        continuation_count
    }

    fn add_prose_or_note(&mut self, line: &PlanLine) {
        match &line.kind {
            LineKind::ListItem { body, .. } if is_placeholder(body) => {}
            LineKind::ListItem { .. } => {
                self.has_seen_item = true;
                self.is_after_closing_rule = false;
                self.section.prose.push(line.clone());
            }
            LineKind::HorizontalRule => {
                self.is_after_closing_rule = self.has_seen_item
                    || !self.section.tool_lines.is_empty()
                    || self.section.has_prose();
            }
            // The quiet reply by itself asks for nothing.
            LineKind::Text if line.text.trim().trim_matches(['`', '*']) == QUIET_REPLY => {}
            LineKind::Text if self.is_note(line) => self.section.notes.push(line.clone()),
            _ => self.section.prose.push(line.clone()),
        }
    }

    /// Whether a line of text is about all tasks, like "Otherwise reply HEARTBEAT_OK" after a list.
    fn is_note(&self, line: &PlanLine) -> bool {
        let is_after_list = self.has_seen_item && line.indent == 0;
        self.is_after_closing_rule || (is_after_list && line.text.contains(QUIET_REPLY))
    }
}

/// Counts the lines that are nested in a ticked item, and so are done too. An open checkbox is not.
fn count_detail_lines(ticked_item: &PlanLine, below: &[PlanLine]) -> usize {
    below
        .iter()
        .take_while(|line| {
            line.indent > ticked_item.indent
                && line.is_content()
                && line.checkbox() != Some(Checkbox::Open)
        })
        .count()
}

/// Unwraps a text that is one span of inline code, which is how tool lines are often written.
fn strip_backticks(text: &str) -> &str {
    text.strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
        .filter(|code| !code.contains('`'))
        .unwrap_or(text)
}

/// Whether a list item only says that the list is empty: "None", "No checks configured yet".
fn is_placeholder(body: &str) -> bool {
    let text = body
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    matches!(text.as_str(), "" | "none" | "n/a" | "nothing")
        || (text.starts_with("no") && text.ends_with(" yet"))
}
