//! Answers an [`AuditQuery`] with the log's own lines, or with one row for each call.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use anyhow::Result;

use super::{AuditQuery, KnownSessions, LogRow, LogRows, period, scope, searchable_text};
use crate::base::config::secrets;
use crate::base::model::Timestamp;
use crate::base::text::redact::Redactor;
use crate::domain::review::TextFilter;
use crate::store::Store;
use crate::store::audit::{
    AuditEntry, FoundLine, IndexedLog, LineFilter, LoggedCallId, ReadingOrder,
};

/// A search without a limit hands its rows over in batches of this many.
const BATCH_ROWS: usize = 2000;

pub struct AuditSearch<'a> {
    store: &'a Store,
    query: &'a AuditQuery,
    log: IndexedLog,
    line_filter: LineFilter,
    text_filter: TextFilter,
    redactor: Redactor,
}

#[derive(Default)]
pub struct FoundRows {
    pub rows: LogRows,
    pub sessions: KnownSessions,
    /// Whether earlier rows match too, and were left out.
    pub has_earlier: bool,
}

/// The matching lines of some rows.
#[derive(Default)]
struct RowMatches {
    entries: BTreeMap<u64, AuditEntry>,
    calls: HashSet<LoggedCallId>,
    row_count: usize,
}

impl<'a> AuditSearch<'a> {
    /// Fails if a part of the query makes no sense, or names nothing that is on record.
    pub fn start(store: &'a Store, query: &'a AuditQuery, include_rotated: bool) -> Result<Self> {
        let now = Timestamp::now().zoned();
        let period = period::period(query.since.as_deref(), query.until.as_deref(), &now)?;
        let effects = query.effects()?;
        let redactor = secrets::redactor(store.home())?;
        let log = store.open_audit_log(include_rotated)?;

        let mut origins = None;
        if query.project.is_some() || query.session.is_some() {
            let all = log.origins();
            let mut accepted = match &query.project {
                Some(typed) => scope::origins_in_project(store, &redactor, &all, typed)?,
                None => all.clone(),
            };
            if let Some(typed) = &query.session {
                let id = scope::find_session(store, &redactor, &all, typed)?;
                accepted.retain(|origin| origin.session.as_ref() == Some(&id));
            }
            origins = Some(accepted.into_iter().cloned().collect());
        }
        Ok(Self {
            store,
            query,
            log,
            line_filter: LineFilter {
                period,
                origins,
                effects,
                only_failures: query.only_failures,
            },
            text_filter: TextFilter::new(&query.words),
            redactor,
        })
    }

    pub fn malformed_count(&self) -> usize {
        self.log.malformed_count()
    }

    /// Visits the matching lines oldest first: all of them, or the last `limit`.
    pub fn for_each_line(
        &self,
        limit: Option<usize>,
        mut visit: impl FnMut(&AuditEntry) -> Result<()>,
    ) -> Result<()> {
        let Some(limit) = limit else {
            return self.find(ReadingOrder::OldestFirst, &|| false, |line| {
                visit(&line.entry).map(ControlFlow::Continue)
            });
        };
        let mut newest_first = Vec::new();
        self.find(ReadingOrder::NewestFirst, &|| false, |line| {
            if newest_first.len() < limit {
                newest_first.push(line.entry);
            }
            Ok(stop_if(newest_first.len() == limit))
        })?;
        newest_first.iter().rev().try_for_each(visit)
    }

    /// Visits every row that has a matching line, oldest first and in batches.
    pub fn for_all_rows(&self, mut visit: impl FnMut(FoundRows) -> Result<()>) -> Result<()> {
        let mut batch = RowMatches::default();
        // A call of one batch may have lines further on, which must not make a second row.
        let mut shown_positions = HashSet::new();
        self.find(ReadingOrder::OldestFirst, &|| false, |line| {
            if shown_positions.remove(&line.position) {
                return Ok(ControlFlow::Continue(()));
            }
            let position = line.position;
            batch.add(line);
            if batch.row_count == BATCH_ROWS {
                let entries = self.with_other_lines(std::mem::take(&mut batch))?;
                shown_positions.retain(|shown| *shown > position);
                shown_positions.extend(entries.range(position + 1..).map(|(later, _)| *later));
                visit(self.fold(entries)?)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        visit(self.fold(self.with_other_lines(batch)?)?)
    }

    /// Finds the last `limit` rows that have a matching line. Gives up early once `is_unwanted`
    /// says so, and the result is then of no use.
    pub fn last_rows(&self, limit: usize, is_unwanted: &dyn Fn() -> bool) -> Result<FoundRows> {
        let mut matches = RowMatches::default();
        let mut has_earlier = false;
        self.find(ReadingOrder::NewestFirst, is_unwanted, |line| {
            has_earlier = matches.row_count == limit && !matches.has_row_for(&line.entry);
            if !has_earlier {
                matches.add(line);
            }
            Ok(stop_if(has_earlier))
        })?;
        Ok(FoundRows {
            has_earlier,
            ..self.fold(self.with_other_lines(matches)?)?
        })
    }

    /// Visits the matching lines, masked.
    fn find(
        &self,
        order: ReadingOrder,
        is_unwanted: &dyn Fn() -> bool,
        mut visit: impl FnMut(FoundLine) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let is = |wanted: &Option<String>, actual: &str| {
            wanted
                .as_ref()
                .is_none_or(|it| it.eq_ignore_ascii_case(actual))
        };
        self.log.find(&self.line_filter, order, |mut line| {
            if is(&self.query.tool, &line.entry.tool) && is(&self.query.source, &line.entry.source)
            {
                // Words are matched after masking, or repeated searches could spell out a secret.
                line.entry = line.entry.masked(&self.redactor);
                let has_words = self.text_filter.matches(|| searchable_text(&line.entry));
                if has_words && visit(line)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(stop_if(is_unwanted()))
        })
    }

    /// Adds the lines of the matching calls that do not match themselves. A failure's line, for
    /// one, does not say who allowed the call.
    fn with_other_lines(&self, matches: RowMatches) -> Result<BTreeMap<u64, AuditEntry>> {
        let mut entries = matches.entries;
        let is_known = |position| entries.contains_key(&position);
        for line in self.log.lines_about(&matches.calls, is_known)? {
            entries.insert(line.position, line.entry.masked(&self.redactor));
        }
        Ok(entries)
    }

    fn fold(&self, entries: BTreeMap<u64, AuditEntry>) -> Result<FoundRows> {
        let mut found = FoundRows::default();
        for (position, entry) in entries {
            found.rows.add(position, entry);
        }
        let ids = found.rows.iter().filter_map(LogRow::session);
        found.sessions.read(self.store, &self.redactor, ids)?;
        Ok(found)
    }
}

impl RowMatches {
    fn has_row_for(&self, entry: &AuditEntry) -> bool {
        entry.call_id().is_some_and(|id| self.calls.contains(&id))
    }

    fn add(&mut self, line: FoundLine) {
        let is_new_row = line.entry.call_id().is_none_or(|id| self.calls.insert(id));
        self.row_count += usize::from(is_new_row);
        self.entries.insert(line.position, line.entry);
    }
}

fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}
