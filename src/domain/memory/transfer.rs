//! Export and import: JSON lines, our own Markdown, and any MEMORY.md.

use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::{MemoryWriter, Submission, markdown};
use crate::base::model::{
    Memory, MemoryEventKind, MemoryFields, MemoryKind, MemoryStatus, Timestamp, TrustState,
};
use crate::base::text::escape;
use crate::store::audit::AuditEvent;

/// In Markdown, everything but a memory's text stands in a comment that starts like this.
const DETAILS: &str = " <!-- mudpuppy ";

/// One memory in a file. Only `content` has to be there.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportedMemory {
    id: Option<i64>,
    #[serde(flatten)]
    fields: MemoryFields,
    kind: MemoryKind,
    project: Option<String>,
    created_at: Option<Timestamp>,
    #[serde(flatten)]
    standing: TrustState,
    #[serde(skip)]
    line: usize,
}

#[derive(Default, Serialize)]
pub struct Imported {
    pub added: usize,
    pub held: usize,
    pub duplicates: usize,
}

impl From<Memory> for ExportedMemory {
    fn from(
        Memory {
            id,
            fields,
            kind,
            project,
            created_at,
            trust: standing,
            ..
        }: Memory,
    ) -> Self {
        Self {
            id: Some(id),
            fields,
            kind,
            project,
            created_at: Some(created_at),
            standing,
            line: 0,
        }
    }
}

impl ExportedMemory {
    /// A list item. If Markdown could not give the text back exactly, the comment holds that too.
    pub fn to_markdown(&self) -> Result<String> {
        let content = &self.fields.content;
        let shown = escape::line(
            &content
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace("<!--", "&lt;!--"),
        )
        .into_owned();
        let mut details = serde_json::to_value(self)?;
        if let Some(details) = details.as_object_mut() {
            details
                .retain(|name, value| !value.is_null() && (name != "content" || shown != *content));
        }
        Ok(format!(
            "- {shown}{DETAILS}{} -->",
            escape::json(details.to_string())
                .replace('>', "\\u003e")
                .replace('<', "\\u003c")
        ))
    }
}

/// Tells the formats apart by the file's name and how the text starts. Any error names its line.
pub fn parse(text: &str, filename: &str) -> Result<Vec<ExportedMemory>> {
    let start = text.trim_start();
    if start
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
    {
        let listed: Vec<ExportedMemory> = serde_json::from_str(text)?;
        return Ok(listed);
    }
    if start.starts_with('{')
        || [".jsonl", ".json", ".ndjson"]
            .iter()
            .any(|ending| filename.to_lowercase().ends_with(ending))
    {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<ExportedMemory>();
        let (mut all, mut line, mut counted_to) = (Vec::new(), 1, 0);
        while let Some(portable) = stream.next().transpose()? {
            line += text[counted_to..stream.byte_offset()].matches('\n').count();
            counted_to = stream.byte_offset();
            all.push(ExportedMemory { line, ..portable });
        }
        return Ok(all);
    }
    let from_note = |note: markdown::Note| {
        let Some((shown, details)) = note.text.rsplit_once(DETAILS) else {
            let fields = MemoryFields {
                content: note.text,
                context: note.heading.map(str::to_owned),
                source: filename.to_owned(),
                ..MemoryFields::default()
            };
            let standing = TrustState {
                status: MemoryStatus::Active,
                ..TrustState::default()
            };
            return Ok(ExportedMemory {
                fields,
                standing,
                line: note.line,
                ..ExportedMemory::default()
            });
        };
        let details = serde_json::from_str(details.trim_end().trim_end_matches("-->"));
        let mut portable: ExportedMemory = details.map_err(|error| {
            anyhow!(
                "line {}: its comment is damaged ({error}); mend or remove it",
                note.line
            )
        })?;
        if portable.fields.content.is_empty() {
            shown.clone_into(&mut portable.fields.content);
        }
        Ok(ExportedMemory {
            line: note.line,
            ..portable
        })
    };
    let text = text.replace("\n-\u{A0}", "\n- ");
    let mut notes = markdown::notes(&text);
    // "Birthday in May" under two names is two facts.
    let mut headings = HashMap::<String, HashSet<Option<&str>>>::new();
    notes.iter().for_each(|note| {
        _ = headings
            .entry(note.text.to_lowercase())
            .or_default()
            .insert(note.heading)
    });
    for note in &mut notes {
        if let Some(heading) = note
            .heading
            .filter(|_| headings[&note.text.to_lowercase()].len() > 1)
        {
            note.text = format!("{heading}: {}", note.text);
        }
    }
    notes.into_iter().map(from_note).collect()
}

impl MemoryWriter<'_> {
    /// All or nothing. A file cannot confirm an order unless the owner says that it may.
    pub fn import(
        &mut self,
        mut all: Vec<ExportedMemory>,
        trust_confirmations: bool,
    ) -> Result<Imported> {
        all.sort_by_key(|portable| portable.id);
        let mut checked = Vec::new();
        for (
            index,
            ExportedMemory {
                id,
                fields,
                kind,
                project,
                created_at,
                standing,
                line,
            },
        ) in all.into_iter().enumerate()
        {
            let place = || {
                if line > 0 {
                    format!("line {line}")
                } else {
                    format!("entry {}", index + 1)
                }
            };
            let kind = if kind == MemoryKind::Journal && project.is_some() {
                kind
            } else {
                MemoryKind::Fact
            };
            let mut submission =
                Submission::new(fields, kind, project, &self.tx.redactor).with_context(place)?;
            submission.memory.created_at = created_at.unwrap_or(submission.memory.created_at);
            checked.push((id, submission, standing));
        }
        self.begin("Imported memories", None)?;
        let (mut imported, mut added, mut new_ids, mut successions) =
            (Imported::default(), Vec::new(), HashMap::new(), Vec::new());
        for (old_id, mut submission, standing) in checked {
            if let Some(known) = self.known(&submission, submission.memory.project.as_deref())? {
                new_ids.extend(old_id.map(|old_id| (old_id, known.id)));
                imported.duplicates += 1;
                continue;
            }
            if standing.status == MemoryStatus::Held {
                submission
                    .held_because
                    .get_or_insert_with(|| "it was held where it came from".to_owned());
            }
            let may_confirm = submission.held_because.is_none() || trust_confirmations;
            let verdict = match standing.status {
                MemoryStatus::Rejected | MemoryStatus::Forgotten => Some(MemoryEventKind::Rejected),
                MemoryStatus::Confirmed if may_confirm => Some(if standing.pinned {
                    MemoryEventKind::Pinned
                } else {
                    MemoryEventKind::Confirmed
                }),
                _ => None,
            };
            imported.held += usize::from(submission.held_because.is_some() && verdict.is_none());
            let seen = if standing.status == MemoryStatus::Superseded {
                standing.seen.min(1)
            } else {
                standing.seen
            };
            let arrival = MemoryEventKind::Imported {
                seen,
                active: standing.status == MemoryStatus::Active,
            };
            let id = self.create(submission, [arrival].into_iter().chain(verdict))?;
            new_ids.extend(old_id.map(|old_id| (old_id, id)));
            successions.extend(
                standing
                    .superseded_by
                    .map(|old_successor| (id, old_successor)),
            );
            added.push(id);
        }
        for (id, old_successor) in successions {
            self.record(
                id,
                new_ids
                    .get(&old_successor)
                    .filter(|by| **by != id)
                    .map(|&by| MemoryEventKind::Challenged { by }),
            )?;
        }
        self.audit(AuditEvent::OwnerMemoryImport, &added)?;
        Ok(Imported {
            added: added.len(),
            ..imported
        })
    }
}
