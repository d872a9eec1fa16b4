//! Splits a section's prose into tasks. All of it is one task, but for each item, paragraph or row
//! of a table that names a schedule of its own.

use super::heading::{self, NotUnderstood, ScheduleFault};
use super::labels;
use super::lines::{LineKind, PlanLine};
use super::procedures;
use super::schedule::Schedule;
use super::speech::gives_order;
use super::tables::{self, CellNames, HEAD_LINES, ScheduledRow};
use super::timing::SectionTiming;

/// Items that are nested deeper than this are details of the one above.
const MAX_DEPTH: usize = 3;

/// A piece of prose with its own schedule.
pub struct ScheduledPart {
    pub line: usize,
    pub title: String,
    /// The piece, after the lines that lead up to it.
    pub lines: Vec<PlanLine>,
    pub schedule: Result<Schedule, NotUnderstood>,
}

impl ScheduledPart {
    pub fn is_table_row(&self) -> bool {
        self.lines.last().is_some_and(tables::is_row)
    }
}

pub struct SplitProse {
    pub parts: Vec<ScheduledPart>,
    /// What runs on the section's schedule. It is empty if only a lead-in is left.
    pub rest: Vec<PlanLine>,
}

pub fn split(title: &str, prose: &[PlanLine], timing: &SectionTiming) -> SplitProse {
    let mut splitter = ProseSplitter {
        timing,
        is_procedure: procedures::has_steps(title, prose),
        cell_names: CellNames::find(prose),
        parts: Vec::new(),
    };
    let mut rest = splitter.take_parts(prose, &[], 0);
    let parts = splitter.parts;
    let leads_up = |line: &PlanLine| {
        let is_shared = parts
            .iter()
            .any(|part| part.lines.iter().any(|shared| shared.number == line.number));
        !line.is_content() || is_shared
    };
    if !parts.is_empty() && rest.iter().all(leads_up) {
        rest.clear();
    }
    SplitProse { parts, rest }
}

struct ProseSplitter<'a> {
    timing: &'a SectionTiming,
    is_procedure: bool,
    cell_names: CellNames,
    parts: Vec<ScheduledPart>,
}

impl ProseSplitter<'_> {
    /// Takes the parts out of `lines`, and returns the others. `context` leads up to all of them.
    fn take_parts(
        &mut self,
        lines: &[PlanLine],
        context: &[PlanLine],
        depth: usize,
    ) -> Vec<PlanLine> {
        let mut kept = Vec::new();
        let mut lead_in = context.to_vec();
        let mut is_detail = depth > 0;
        let mut rest = lines;
        while let Some(first) = rest.first() {
            let (block, after) = rest.split_at(block_length(rest));
            rest = after;
            if tables::is_row(first) {
                kept.extend(self.take_rows(block, &lead_in));
                continue;
            }
            // Among a task's details, "Evening: a calmer tone" says how and not when.
            let is_remark = is_detail
                && !gives_order(first.body())
                && !first.body().contains(|c: char| c.is_ascii_digit())
                && !heading::counts_beats(first.body());
            if let Some(schedule) = self.schedule_of(block).filter(|_| !is_remark) {
                let (list, after) = rest.split_at(introduced_length(first, rest));
                rest = after;
                let schedule = schedule.and_then(|schedule| self.shared_by(list, schedule));
                self.add(
                    first,
                    first.body(),
                    [&lead_in, block, list].concat(),
                    schedule,
                );
                continue;
            }
            kept.push(first.clone());
            // As text, an item that leads up to a part is not ticked off with it.
            let as_text = PlanLine {
                kind: LineKind::Text,
                ..first.clone()
            };
            if first.is_heading() {
                lead_in = vec![as_text];
                is_detail = true;
            } else if block.len() > 1 && depth < MAX_DEPTH {
                let context = [&lead_in[..], &[as_text]].concat();
                kept.extend(self.take_parts(&block[1..], &context, depth + 1));
            } else if leads_up_to(first, rest) {
                lead_in = [context, &[as_text]].concat();
            } else {
                kept.extend_from_slice(&block[1..]);
            }
        }
        kept
    }

    /// The schedule of an item is in its first line, or in labelled lines under that.
    fn schedule_of(&self, block: &[PlanLine]) -> Option<Result<Schedule, NotUnderstood>> {
        let first = &block[0];
        // An indented line of text continues a sentence.
        if !first.is_list_item() && (first.kind != LineKind::Text || first.indent > 0) {
            return None;
        }
        match labels::find_schedule(&block[1..]) {
            Some(labelled) => Some(
                labelled
                    .words
                    .and_then(|words| self.timing.of_value(&words)),
            ),
            None => {
                let schedule = self.timing.of_line(first)?;
                match self.cell_names.periodic_name_of(first) {
                    Some(name) => Some(Err(ScheduleFault::Topic.at(name))),
                    None => Some(schedule),
                }
            }
        }
    }

    /// Refuses the schedule of a list if one of its items names another.
    fn shared_by(&self, list: &[PlanLine], schedule: Schedule) -> Result<Schedule, NotUnderstood> {
        let differs = |line: &&PlanLine| {
            let own = self.timing.of_line(line).filter(|_| line.is_list_item());
            own.is_some_and(|own| own.as_ref() != Ok(&schedule))
        };
        match list.iter().find(differs) {
            Some(item) => Err(ScheduleFault::Conflict.at(item.body())),
            None => Ok(schedule),
        }
    }

    /// In a table with a column such as "Schedule", each row that fills it in is a task.
    fn take_rows(&mut self, table: &[PlanLine], lead_in: &[PlanLine]) -> Vec<PlanLine> {
        // In a step of a procedure, the times in any other table are conditions for going on.
        if self.is_procedure && !tables::has_schedule_column(&table[0]) {
            return table.to_vec();
        }
        if !tables::fields(table).is_empty() {
            return table.to_vec();
        }
        let (head, rows) = table.split_at(table.len().min(HEAD_LINES));
        let mut kept = head.to_vec();
        for row in rows {
            let Some(scheduled) = ScheduledRow::read(&head[0], row) else {
                kept.push(row.clone());
                continue;
            };
            let lines = [lead_in, head, std::slice::from_ref(row)].concat();
            let schedule = self.timing.of_value(&scheduled.schedule_words);
            self.add(row, scheduled.name, lines, schedule);
        }
        // A table without its rows says nothing.
        if kept.len() == head.len() && !rows.is_empty() {
            kept.clear();
        }
        kept
    }

    fn add(
        &mut self,
        first: &PlanLine,
        title: &str,
        lines: Vec<PlanLine>,
        schedule: Result<Schedule, NotUnderstood>,
    ) {
        self.parts.push(ScheduledPart {
            line: first.number,
            title: title.replace("**", ""),
            lines,
            schedule,
        });
    }
}

/// Whether a line is text that introduces the list or the table below it.
fn leads_up_to(line: &PlanLine, below: &[PlanLine]) -> bool {
    let next = below.iter().find(|line| line.is_content());
    let is_above_items = next.is_some_and(|next| next.is_list_item() || tables::is_row(next));
    line.kind == LineKind::Text && (line.text.ends_with([':', '：']) || is_above_items)
}

/// Counts the lines of the list under a line such as "Mail (every 4 hours):", whose schedule it has.
fn introduced_length(line: &PlanLine, below: &[PlanLine]) -> usize {
    let text = line.text.trim();
    let is_bold = text.starts_with("**") && text.ends_with("**");
    let is_title = is_bold || text.trim_end_matches('*').ends_with([':', '：']);
    if line.kind != LineKind::Text || !is_title {
        return 0;
    }
    let belongs = |next: &&PlanLine| {
        let is_new_paragraph = next.kind == LineKind::Text && next.indent == 0;
        !next.is_heading() && !is_new_paragraph
    };
    below.iter().take_while(belongs).count()
}

/// Counts the lines of the table or the list item that `lines` start with. Any other line is alone.
fn block_length(lines: &[PlanLine]) -> usize {
    let first = &lines[0];
    let belongs = |line: &&PlanLine| {
        if tables::is_row(first) {
            return tables::is_row(line);
        }
        let is_nested =
            line.indent > first.indent || matches!(line.kind, LineKind::Blank | LineKind::Code);
        first.is_list_item() && is_nested
    };
    1 + lines[1..].iter().take_while(belongs).count()
}
