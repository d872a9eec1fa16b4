//! The file cut at its headings, with each line sorted into tool calls, prose and notes.

use super::heading::{self, NotUnderstood, Purpose};
use super::lines::{Checkbox, Line, Shape};
use super::schedule::Schedule;
use super::tasks_block::{self, Entry};
use crate::domain::context::ToolRunner;
use crate::domain::heartbeat::QUIET_REPLY;

/// A heading whose schedule was not understood: its line and its words.
pub type BadHeading = (usize, String);

pub struct Section {
    /// Zero for what stands above the first heading.
    pub level: usize,
    pub line: usize,
    pub title: String,
    pub purpose: Option<Purpose>,
    pub schedule: Result<Schedule, BadHeading>,
    /// The heading that its schedule is from.
    scheduled_by: String,
    /// Its own heading says when, or what it is for.
    is_distinct: bool,
    pub calls: Vec<Line>,
    pub entries: Vec<Entry>,
    pub prose: Vec<Line>,
    pub notes: Vec<Line>,
    has_ticked_items: bool,
}

pub fn cut(lines: &[Line], tools: &dyn ToolRunner) -> Vec<Section> {
    let mut sections = vec![Section::under(None, 0, 1, "")];
    // Indices of the sections that are still open, the outermost first.
    let (mut ancestors, mut rest) = (Vec::<usize>::new(), lines);
    loop {
        let taken = sections
            .last_mut()
            .map_or(0, |section| section.fill(rest, tools));
        let Some((
            Line {
                number,
                shape: Shape::Heading { level, title },
                ..
            },
            after,
        )) = rest[taken..].split_first()
        else {
            break;
        };
        ancestors.retain(|&at| sections[at].level < *level);
        sections.push(Section::under(
            ancestors.last().map(|&at| &sections[at]),
            *level,
            *number,
            title,
        ));
        ancestors.push(sections.len() - 1);
        rest = after;
    }
    let has_tasks = |section: &Section| {
        !(section.calls.is_empty() && section.entries.is_empty()) || section.has_items()
    };
    let is_structured = sections
        .iter()
        .any(|section| section.level >= 2 || has_tasks(section));
    sections.retain(|section| section.purpose != Some(Purpose::Off));
    let mut sections = with_steps_joined(sections);
    for section in &mut sections {
        let is_opening =
            section.level <= 1 && section.line <= first_heading(lines) && !section.is_distinct;
        let only_introduces = !section.has_items()
            && ((is_opening && is_structured)
                || has_tasks(section)
                || section.has_ticked_items
                || section
                    .prose
                    .iter()
                    .all(|line| line.shape != Shape::Text || line.text.ends_with([':', '：']))
                    && !section.has_code());
        if only_introduces || section.purpose == Some(Purpose::Notes) {
            section
                .notes
                .splice(..0, std::mem::take(&mut section.prose));
        } else if section.purpose == Some(Purpose::Finished)
            || !section.prose.iter().any(is_wording)
        {
            section.prose.clear();
        }
    }
    sections
}

fn first_heading(lines: &[Line]) -> usize {
    lines
        .iter()
        .find(|line| matches!(line.shape, Shape::Heading { .. }))
        .map_or(1, |line| line.number)
}

pub fn is_wording(line: &Line) -> bool {
    matches!(line.shape, Shape::Item { .. } | Shape::Text)
}

/// Subsections that say nothing of their own about when are the steps of a task that has begun above them.
fn with_steps_joined(sections: Vec<Section>) -> Vec<Section> {
    let (mut joined, mut parent) = (Vec::<Section>::new(), None::<usize>);
    for mut section in sections {
        parent = parent.filter(|&at| joined[at].level < section.level);
        let has_prose = section.prose.iter().any(is_wording);
        match parent.map(|at| &mut joined[at]) {
            Some(parent)
                if has_prose
                    && !section.is_distinct
                    && parent.schedule == section.schedule
                    && parent.purpose == section.purpose =>
            {
                let text = format!("{} {}", "#".repeat(section.level), section.title);
                let shape = Shape::Heading {
                    level: section.level,
                    title: section.title.clone(),
                };
                let heading = Line {
                    number: section.line,
                    indent: 0,
                    text,
                    shape,
                };
                parent.prose.extend(
                    [heading]
                        .into_iter()
                        .chain(std::mem::take(&mut section.prose)),
                );
            }
            None if has_prose && section.level >= 2 => parent = Some(joined.len()),
            _ => {}
        }
        joined.push(section);
    }
    joined
}

impl Section {
    fn under(parent: Option<&Self>, level: usize, line: usize, title: &str) -> Self {
        let read = |words: &str| {
            heading::schedule(words)
                .map_err(|NotUnderstood| (line, title.to_owned()))
                .transpose()
        };
        let own_schedule = read(title);
        // "08:00" under "Weekdays".
        let only_names_a_time = matches!(&own_schedule, Some(Ok(schedule)) if schedule.to_string().starts_with("daily at"))
            && !["daily", "every"]
                .iter()
                .any(|word| title.to_lowercase().contains(word));
        let days = parent.filter(|parent| {
            only_names_a_time
                && parent
                    .schedule
                    .as_ref()
                    .is_ok_and(Schedule::names_only_days)
        });
        let own_schedule = days.map_or(own_schedule, |days| {
            read(&format!("{} ({title})", days.scheduled_by))
        });
        let scheduled_by = parent
            .filter(|_| own_schedule.is_none())
            .map_or(title, |parent| &parent.scheduled_by)
            .to_owned();
        let is_scheduled = matches!(own_schedule, Some(Ok(_)));
        let is_inert = |purpose: &Purpose| matches!(purpose, Purpose::Notes | Purpose::Finished);
        let own_purpose = heading::purpose(title);
        let inherited = parent.and_then(|parent| parent.purpose);
        let purpose = if inherited == Some(Purpose::Off) {
            inherited
        } else {
            own_purpose.or(inherited)
        };
        Self {
            level,
            line,
            title: title.to_owned(),
            is_distinct: own_schedule.is_some() || own_purpose.is_some(),
            purpose: purpose.filter(|purpose| !(is_scheduled && is_inert(purpose))),
            schedule: own_schedule
                .or(parent.map(|parent| parent.schedule.clone()))
                .unwrap_or(Ok(Schedule::EveryBeat)),
            scheduled_by,
            calls: Vec::new(),
            entries: Vec::new(),
            prose: Vec::new(),
            notes: Vec::new(),
            has_ticked_items: false,
        }
    }

    fn has_items(&self) -> bool {
        self.prose
            .iter()
            .any(|line| matches!(line.shape, Shape::Item { .. }))
    }

    fn has_code(&self) -> bool {
        self.prose.iter().any(|line| line.shape == Shape::Code)
    }

    /// Takes the lines up to the next heading, and says how many those were.
    fn fill(&mut self, lines: &[Line], tools: &dyn ToolRunner) -> usize {
        let (mut at, mut is_after_rule, mut has_items) = (0, false, false);
        while let Some(line) = lines
            .get(at)
            .filter(|line| !matches!(line.shape, Shape::Heading { .. }))
        {
            if let Some((entries, length)) = tasks_block::read(&lines[at..]) {
                self.entries.extend(entries);
                at += length;
                continue;
            }
            let below = lines[at + 1..].iter();
            let mut length = 1;
            match &line.shape {
                Shape::Item {
                    checkbox: Some(Checkbox::Ticked),
                    ..
                } => {
                    self.has_ticked_items = true;
                    let is_detail = |next: &&Line| {
                        next.indent > line.indent && is_wording(next) && !is_open_box(next)
                    };
                    length += below.take_while(is_detail).count();
                }
                Shape::Item { checkbox, body }
                    if is_call(unquoted(body), checkbox.is_some(), tools) =>
                {
                    let wrapped: Vec<_> = below
                        .take_while(|next| {
                            next.shape == Shape::Text
                                && (next.indent > line.indent || next.text.trim() == "}")
                        })
                        .map(|next| next.text.trim())
                        .collect();
                    length += wrapped.len();
                    let body = [&[unquoted(body)], &wrapped[..]].concat().join(" ");
                    self.calls.push(Line {
                        shape: Shape::Item {
                            checkbox: *checkbox,
                            body,
                        },
                        ..line.clone()
                    });
                }
                Shape::Item { body, .. } if is_placeholder(body) => {}
                Shape::Item { .. } => {
                    (is_after_rule, has_items) = (false, true);
                    self.prose.push(line.clone());
                }
                Shape::Rule => {
                    is_after_rule =
                        has_items || !self.calls.is_empty() || self.prose.iter().any(is_wording)
                }
                Shape::Text if line.text.trim().trim_matches(['`', '*']) == QUIET_REPLY => {}
                Shape::Text
                    if is_after_rule
                        || (has_items && line.indent == 0 && line.text.contains(QUIET_REPLY)) =>
                {
                    self.notes.push(line.clone());
                }
                _ => self.prose.push(line.clone()),
            }
            at += length;
        }
        at
    }
}

fn is_open_box(line: &Line) -> bool {
    matches!(
        line.shape,
        Shape::Item {
            checkbox: Some(Checkbox::Open),
            ..
        }
    )
}

/// A tool line is often set as code.
fn unquoted(body: &str) -> &str {
    body.strip_prefix('`')
        .and_then(|body| body.strip_suffix('`'))
        .filter(|inside| !inside.contains('`'))
        .unwrap_or(body)
}

/// Without a checkbox, `@dana` is a person. `@memory_stats` is a slip, and is reported as one.
fn is_call(body: &str, has_checkbox: bool, tools: &dyn ToolRunner) -> bool {
    let name = body
        .strip_prefix('@')
        .and_then(|rest| rest.split([' ', '{']).next())
        .filter(|name| !name.is_empty());
    name.is_some_and(|name| has_checkbox || tools.find(name).is_ok())
}

/// "No checks configured yet".
fn is_placeholder(body: &str) -> bool {
    let words = body
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    ["", "none", "n/a", "nothing"].contains(&words.as_str())
        || (words.starts_with("no") && words.ends_with(" yet"))
}
