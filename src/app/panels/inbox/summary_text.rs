//! Writes the summary of what a bulk answer covers, and of what it leaves out.

use anyhow::{Result, bail};

use super::origin::RequestRow;
use crate::app::card_view::ShownRevision;
use crate::app::card_view::unseen::is_subject;
use crate::app::command::result_flash;
use crate::base::model::gate::ToolCall;
use crate::base::text::{escape, plural};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls::flag_escape;
use crate::domain::review::{Card, FileDiff, Tone};
use crate::owner::BulkAnswer;

/// Nothing happens to the requests that are left out, so the rest of them are only counted.
const MAX_LEFT_OUT_LISTED: usize = 30;

/// Asks the reader for the summary of the marked requests.
#[derive(Clone, Debug, PartialEq)]
pub struct SummaryQuery {
    pub answer: BulkAnswer,
    /// The marked rows that the list shows.
    pub listed: Vec<RequestRow>,
    /// The marked rows that a filter hides.
    pub hidden: Vec<RequestRow>,
}

/// One line, escaped.
pub struct SummaryLine {
    pub text: String,
    pub tone: Tone,
    /// Whether it is a request's content. That is drawn behind a bar, so that a line break in a
    /// command cannot pass for the start of another request.
    pub is_quoted: bool,
}

#[derive(Default)]
pub struct SummaryText {
    pub lines: Vec<SummaryLine>,
    pub covered: Vec<ShownRevision>,
}

impl SummaryText {
    pub(super) fn read(context: &Context, query: &SummaryQuery) -> Self {
        let mut text = Self::default();
        let mut left_out = Vec::new();
        for row in &query.listed {
            if let Some(obstacle) = query.answer.obstacle(&row.request.payload) {
                left_out.push((row, obstacle.to_owned()));
            } else if let Err(error) = text.cover(context, row, &query.answer) {
                let cause = result_flash(context, Err(error)).text;
                left_out.push((row, format!("it cannot be shown: {cause}")));
            }
        }
        for row in &query.hidden {
            left_out.push((row, "the filter hides it".to_owned()));
        }
        text.add_left_out(&left_out);
        text
    }

    /// Adds a request in full. After an error nothing of it has been added.
    fn cover(&mut self, context: &Context, row: &RequestRow, answer: &BulkAnswer) -> Result<()> {
        let request = &row.request;
        let redactor = context.redactor()?;
        let mut heading = describe_origin(row);
        let tool_call = request.payload.call();
        if let Some(tool_call) = tool_call {
            heading += &describe_circumstances(tool_call);
        }
        let heading = redactor.mask(&heading);

        if *answer == BulkAnswer::Approve {
            let card = Card::of_request(context, request)?;
            if let Some(blocker) = &card.approval_blocker {
                bail!("{blocker}");
            }
            self.add_heading(Tone::Plain, &heading);
            self.add_card(&card);
        } else {
            let summary = match tool_call.map(|it| &it.call) {
                Some(call) => flag_escape(call.summary(), call.sandbox_escape.as_ref()),
                None => format!("{}: {}", request.label(), request.summary),
            };
            self.add_heading(Tone::Plain, &heading);
            self.add_quote(Tone::Plain, &escape::block(&redactor.mask(&summary)));
        }
        self.covered.push(ShownRevision {
            id: request.id.clone(),
            hash: request.hash.clone(),
        });
        Ok(())
    }

    /// Adds all that would have to be seen of the card. The heading has the effect already.
    fn add_card(&mut self, card: &Card) {
        for note in card.notes.iter().filter(|note| is_subject(note)) {
            if note.is_warning() || !note.is_lead {
                let prefix = note.prefix();
                let indent = format!("\n{}", " ".repeat(prefix.len()));
                self.add_quote(note.tone, &(prefix + &note.text.replace('\n', &indent)));
            }
        }
        for file in &card.diffs {
            self.add_diff(file);
        }
    }

    fn add_diff(&mut self, file: &FileDiff) {
        for (index, line) in file.unified().split_terminator('\n').enumerate() {
            let tone = match line.chars().next() {
                _ if index < file.header_lines() => Tone::Plain,
                Some('+') => Tone::Good,
                Some('-') => Tone::Bad,
                _ => Tone::Quiet,
            };
            self.add_quote(tone, &escape::line(line));
        }
    }

    fn add_left_out(&mut self, left_out: &[(&RequestRow, String)]) {
        if !left_out.is_empty() && !self.lines.is_empty() {
            self.add_heading(Tone::Plain, "");
        }
        for (row, why) in left_out.iter().take(MAX_LEFT_OUT_LISTED) {
            let heading = format!("Left out, because {why}: {}", describe_origin(row));
            self.add_heading(Tone::Warning, &heading);
            self.add_quote(Tone::Quiet, &escape::line(&row.request.summary));
        }
        let unlisted = left_out.len().saturating_sub(MAX_LEFT_OUT_LISTED);
        if unlisted > 0 {
            let heading = format!("Left out too: {}", plural(unlisted, "more request"));
            self.add_heading(Tone::Warning, &heading);
        }
    }

    fn add_heading(&mut self, tone: Tone, text: &str) {
        self.lines.push(SummaryLine {
            text: escape::line(text).into_owned(),
            tone,
            is_quoted: false,
        });
    }

    fn add_quote(&mut self, tone: Tone, escaped: &str) {
        self.lines
            .extend(escaped.split('\n').map(|line| SummaryLine {
                text: line.to_owned(),
                tone,
                is_quoted: true,
            }));
    }
}

/// Returns words such as `shop (fix-tax) · claude 7c1e04b2`.
fn describe_origin(row: &RequestRow) -> String {
    let project = row.project_name().map(|name| match row.branch() {
        Some(branch) => format!("{name} ({branch})"),
        None => name.to_owned(),
    });
    let agent = row.session_label();
    let agent = agent.unwrap_or_else(|| row.request.requester.name.clone());
    match project {
        Some(project) => format!("{project} · {agent}"),
        None => agent,
    }
}

/// The tool, the effect, and the folder if that is not the project's own.
fn describe_circumstances(tool_call: &ToolCall) -> String {
    let call = &tool_call.call;
    let mut text = format!(" · {}", call.tool);
    if let Some(effect) = tool_call.effect() {
        text += &format!(" · {effect}");
    }
    if tool_call.project.as_ref() != Some(&call.cwd) {
        text += &format!(" · in {}", call.cwd);
    }
    if call.is_remote {
        text += " · on another machine";
    }
    text
}
