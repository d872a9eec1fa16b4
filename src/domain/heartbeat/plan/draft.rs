//! Reads what a task does, from each of the three ways to write one: a tool line, an entry of a
//! `tasks:` block, or the prose of a section.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

use super::heading::SectionPurpose;
use super::labels;
use super::lines::{LineKind, PlanLine};
use super::sections::PlanSection;
use super::tasks_block::TaskEntry;
use crate::base::model::ToolLine;
use crate::base::text::one_line;
use crate::domain::context::ToolRunner;

const MAX_TASK_BYTES: usize = 256 * 1024;
const MAX_TITLE_LENGTH: usize = 120;

/// The content of a task, before it has a schedule and an id.
pub struct TaskDraft {
    pub title: String,
    /// The id of the task is hashed from this, so the way it is put together must not change.
    pub text: String,
    /// The tool to call, or `None` for prose.
    pub tool_call: Option<ToolLine>,
    /// The line number and the text of each list item that is not ticked yet.
    pub open_items: Vec<(usize, String)>,
}

impl TaskDraft {
    /// Reads a line such as `- [ ] @tool {"key": 1}`. The body of the item must start with `@`.
    pub fn from_tool_line(line: &PlanLine, tools: &dyn ToolRunner) -> Result<Self> {
        let LineKind::ListItem {
            checkbox: Some(_),
            body,
        } = &line.kind
        else {
            bail!("a tool line needs a checkbox; write it as `- [ ] @tool {{json}}`");
        };
        ensure!(
            body.len() <= MAX_TASK_BYTES,
            "this line is over the limit of 256 KiB; shorten it"
        );
        let call = &body['@'.len_utf8()..];
        let name_end = call
            .find(|c: char| c.is_whitespace() || c == '{')
            .unwrap_or(call.len());
        let tool = tools.find(&call[..name_end].to_lowercase())?;
        let arguments = call[name_end..].trim();
        let input = parse_arguments(tool.name, arguments)?;
        tools.check_arguments(tool.name, &input)?;

        let mention = format!("@{}", tool.name);
        let text = if arguments.is_empty() {
            mention.clone()
        } else {
            format!("{mention} {arguments}")
        };
        // The title goes to the audit log, which never holds the text of a memory.
        let title = if tool.handles_memory { &mention } else { &text };
        Ok(Self {
            title: one_line(title, MAX_TITLE_LENGTH),
            text,
            tool_call: Some(ToolLine {
                tool: tool.name.to_owned(),
                input,
            }),
            open_items: vec![(line.number, line.text.clone())],
        })
    }

    pub fn from_entry(entry: &TaskEntry) -> Result<Self> {
        if let Some(key) = &entry.unknown_key {
            bail!("`{key}` is not a key of a task; use only `name`, `interval` and `prompt`");
        }
        let TaskEntry { name, prompt, .. } = entry;
        ensure!(
            !prompt.is_empty(),
            "this task has no prompt; add `prompt:` with what the agent should do"
        );
        let title = if name.is_empty() { prompt } else { name };
        let text = if name.is_empty() {
            prompt.clone()
        } else {
            format!("## {name}\n{prompt}")
        };
        Ok(Self {
            title: one_line(title, MAX_TITLE_LENGTH),
            text,
            tool_call: None,
            open_items: Vec::new(),
        })
    }

    /// Makes one task of these lines of `section`. Without a `title` it is named after the section.
    /// The notes are sent along with it, so their size counts towards the limit.
    pub fn from_prose(
        section: &PlanSection,
        lines: &[PlanLine],
        title: Option<&str>,
        notes_bytes: usize,
    ) -> Result<Self> {
        let text = section.text_with_heading(lines);
        ensure!(
            text.len() + notes_bytes <= MAX_TASK_BYTES,
            "this task and the file's notes are together over the limit of 256 KiB; shorten them"
        );
        let open_items: Vec<_> = lines
            .iter()
            .filter(|line| line.is_list_item())
            .map(|line| (line.number, line.text.clone()))
            .collect();
        Ok(Self {
            title: match title {
                Some(title) => one_line(title, MAX_TITLE_LENGTH),
                None => prose_title(section, lines, open_items.len()),
            },
            text,
            tool_call: None,
            open_items,
        })
    }
}

fn parse_arguments(tool_name: &str, json: &str) -> Result<Map<String, Value>> {
    if json.is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(json).map_err(|error| {
        // The JSON is always one line, and "line 1" would be mistaken for a line of the file.
        let cause = error
            .to_string()
            .replace(" at line 1 column ", " at column ");
        anyhow!(
            "only a JSON object may follow @{tool_name} ({cause}); \
             fix the JSON, or put text for the agent on a line without @"
        )
    })
}

/// Names a task after its heading. A heading such as "Recurring" or the title of the file says
/// nothing about the task, so there the first line is used instead.
fn prose_title(section: &PlanSection, lines: &[PlanLine], item_count: usize) -> String {
    let has_generic_heading = section.level <= 1
        || section.title.to_lowercase().starts_with("recurring")
        || section.purpose == Some(SectionPurpose::OneTime);
    if section.later_steps > 0 {
        let title = one_line(&section.title, MAX_TITLE_LENGTH);
        return format!("{title} (and {} more)", section.later_steps);
    }
    if !has_generic_heading {
        return one_line(&section.title, MAX_TITLE_LENGTH);
    }
    let first_text = lines
        .iter()
        .find(|line| line.is_content() && !labels::sets_schedule(line))
        .map_or("", PlanLine::body);
    let title = one_line(first_text, MAX_TITLE_LENGTH);
    if item_count > 1 {
        format!("{title} (and {} more)", item_count - 1)
    } else {
        title
    }
}
