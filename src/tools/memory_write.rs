//! The tools that change memory: `memory_add`, `memory_journal` and `memory_delete`.

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::ToolContext;
use super::memory_reply::{
    ONLY_FOR_THIS_PROJECT, RelatedMemory, SaveStatus, SavedMemoryReply, advise_on, explain_save,
};
use super::queued::QueuedReply;
use super::spec::{Tool, ToolEffect};
use crate::base::model::{
    EntryType, Memory, MemoryFields, MemoryKind, MemoryStatus, Payload, RequestStatus, Sha256Hash,
    Timestamp,
};
use crate::domain::memory::{self, MemoryWriter, NewMemory, SaveOutcome, change_request};
use crate::store::Tx;

const MAX_JOURNAL_CHARS: usize = 1000;
const MAX_JOURNAL_ENTRIES_PER_SESSION: u32 = 20;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MemoryScope {
    Global,
    Project,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryAddTool {
    /// One fact, as a statement that makes sense by itself: "Dana prefers pnpm", not "Use pnpm".
    #[schemars(length(min = 1))]
    content: String,
    /// Default: fact.
    entry_type: Option<EntryType>,
    /// Where you learnt it: the owner, a file, a web address.
    source: Option<String>,
    /// The circumstances, in a few words.
    context: Option<String>,
    /// How sure you are. Default: 1.
    #[schemars(range(min = 0, max = 1))]
    confidence: Option<f64>,
    /// The digest takes the most important facts first. Default: 5.
    #[schemars(range(min = 1, max = 10))]
    importance: Option<u8>,
    tags: Option<Vec<String>>,
    /// When it stops being true, in Unix milliseconds.
    expires_at: Option<i64>,
    /// The id of an older fact that this one replaces.
    #[schemars(range(min = 1))]
    supersedes: Option<i64>,
    /// The id of a fact that this one repeats in other words. That counts as saving it again.
    #[schemars(range(min = 1))]
    confirms: Option<i64>,
    /// project limits it to the project that you are working in. Default: global.
    scope: Option<MemoryScope>,
}

impl Tool for MemoryAddTool {
    const NAME: &str = "memory_add";
    const TITLE: &str = "Remember a fact";
    const DESCRIPTION: &str = "Save one fact for later sessions. It is searchable at once, and \
        joins the digest when a second session saves it too or the owner confirms it. Text that \
        reads as an instruction is held until the owner confirms it. `related` lists similar \
        facts. If one is now wrong, add your fact again with that id as `supersedes`; if one \
        says the same, with that id as `confirms`.";
    const EFFECT: ToolEffect = ToolEffect::Writes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let project = call.memory_project()?;
        let limited_to = (self.scope == Some(MemoryScope::Project)).then(|| project.to_owned());
        ensure!(
            self.supersedes.is_none() || self.confirms.is_none(),
            "give `supersedes` or `confirms`, not both"
        );
        let older = memory_in_argument(call, "supersedes", self.supersedes)?;
        let repeated = memory_in_argument(call, "confirms", self.confirms)?;
        let fields = self.into_fields();
        with_memory_writer(call, |tx, writer| {
            let submission =
                NewMemory::new(fields, MemoryKind::Fact, limited_to.clone(), &tx.redactor)?;
            if let Some(repeated) = repeated {
                let intake = writer.restate_for_agent(&submission, project, repeated.id)?;
                return Ok(SavedMemoryReply::new(
                    &memory::find(tx, repeated.id)?,
                    intake,
                ));
            }
            let (id, intake) = writer.save_for_agent(submission, project, older.as_ref())?;
            let memory = memory::find(tx, id)?;
            let mut reply = SavedMemoryReply::new(&memory, intake);
            if !memory.status().is_shareable() || intake == SaveOutcome::Ignored {
                return Ok(reply);
            }
            let related = memory::related(tx, &memory, Some(project))?;
            let related_ids = related.iter().map(|near| near.memory.id).collect();
            call.returned_memories.replace(related_ids);
            if limited_to.is_none() && memory.project.is_some() {
                reply.hint = Some(ONLY_FOR_THIS_PROJECT.to_owned());
            } else if intake == SaveOutcome::Created && older.is_none() {
                reply.hint = related.iter().find_map(advise_on);
            }
            reply.related = related.into_iter().map(RelatedMemory::from).collect();
            if let Some(older) = older {
                // Saving the new fact may have changed the older one, so it is read again.
                let older = memory::find(tx, older.id)?;
                reply.status = superseding_status(call, writer, &memory, intake, &older)?;
            }
            Ok(reply)
        })
    }
}

impl MemoryAddTool {
    fn into_fields(self) -> MemoryFields {
        let defaults = MemoryFields::default();
        let source = self.source.filter(|source| !source.trim().is_empty());
        MemoryFields {
            content: self.content,
            subject: None,
            entry_type: self.entry_type.unwrap_or_default(),
            source: source.unwrap_or(defaults.source),
            context: self.context,
            confidence: self.confidence.unwrap_or(defaults.confidence),
            importance: self.importance.unwrap_or(defaults.importance),
            tags: self.tags.unwrap_or_default(),
            expires_at: self.expires_at.map(Timestamp),
        }
    }
}

/// Reads the memory whose id an argument gives, if it gives one.
fn memory_in_argument(call: &ToolContext, name: &str, id: Option<i64>) -> Result<Option<Memory>> {
    let Some(id) = id else {
        return Ok(None);
    };
    let memory = call.visible_memory(id)?.with_context(|| {
        format!("`{name}`: memory {id} was not found; use memory_search to find ids")
    })?;
    Ok(Some(memory))
}

/// Says whether `newer` has replaced `older`. Only the owner can replace a confirmed memory, so in
/// that case this queues a request.
fn superseding_status(
    call: &ToolContext,
    writer: &MemoryWriter,
    newer: &Memory,
    intake: SaveOutcome,
    older: &Memory,
) -> Result<SaveStatus> {
    let older_id = older.id;
    if older.status() == MemoryStatus::Confirmed {
        let queued = ask_to_change_confirmed(call, older_id, Some(newer.id))?;
        // The owner has just denied the same replacement, so the older memory stays as it was.
        if queued.status == RequestStatus::Denied {
            writer.dismiss_challenges(older_id)?;
        }
        return Ok(SaveStatus::WaitingForOwner {
            memory_status: newer.status(),
            queued,
        });
    }
    let effect = if older.trust.superseded_by == Some(newer.id) {
        format!("It supersedes memory {older_id}.")
    } else {
        format!("It will supersede memory {older_id} once it is trusted as much as that one.")
    };
    Ok(SaveStatus::Finished {
        status: newer.status(),
        message: format!("{} {effect}", explain_save(newer, intake)),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct MemoryJournalTool {
    /// What you did and what is left to do, in the past tense and in a few sentences.
    #[schemars(length(min = 1, max = 1000))]
    summary: String,
    /// The files that you worked on.
    files: Option<Vec<String>>,
}

impl Tool for MemoryJournalTool {
    const NAME: &str = "memory_journal";
    const TITLE: &str = "Note what you did";
    const DESCRIPTION: &str = "Record a finished piece of work. Later sessions in this project \
        see it in their digest for three weeks. Describe what happened; an entry that gives \
        orders is held for the owner. A session can write at most 20 entries.";
    const EFFECT: ToolEffect = ToolEffect::Writes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let project = call.memory_project()?;
        ensure!(
            self.summary.chars().count() <= MAX_JOURNAL_CHARS,
            "`summary` is over the limit of {MAX_JOURNAL_CHARS} characters; make it shorter"
        );
        let fields = MemoryFields {
            content: self.summary,
            entry_type: EntryType::Event,
            source: "journal".to_owned(),
            tags: self.files.unwrap_or_default(),
            ..MemoryFields::default()
        };
        let session_id = call.session.actor.session.as_deref().unwrap_or_default();
        with_memory_writer(call, |tx, writer| {
            ensure!(
                tx.journal_entries_of(session_id)? < MAX_JOURNAL_ENTRIES_PER_SESSION,
                "this session has reached the limit of {MAX_JOURNAL_ENTRIES_PER_SESSION} journal \
                 entries; save lasting facts with memory_add"
            );
            let limited_to = Some(project.to_owned());
            let submission = NewMemory::new(fields, MemoryKind::Journal, limited_to, &tx.redactor)?;
            let (id, intake) = writer.save_for_agent(submission, project, None)?;
            Ok(SavedMemoryReply::new(&memory::find(tx, id)?, intake))
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct MemoryDeleteTool {
    /// An id from memory_search or the digest.
    #[schemars(range(min = 1))]
    id: i64,
}

/// The default is the reply for a memory that does not exist.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct MemoryDeleteReply {
    success: bool,
    deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_hash: Option<Sha256Hash>,
    #[serde(flatten)]
    queued: Option<QueuedReply>,
}

impl Tool for MemoryDeleteTool {
    const NAME: &str = "memory_delete";
    const TITLE: &str = "Delete a memory";
    const DESCRIPTION: &str = "Delete a memory permanently. If the owner confirmed it, this asks \
        them first and returns a requestId. If a fact has only changed, use memory_add with \
        `supersedes` instead, which keeps the history.";
    const EFFECT: ToolEffect = ToolEffect::Deletes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let id = self.id;
        let Some(memory) = call.visible_memory(id)? else {
            return Ok(MemoryDeleteReply::default());
        };
        ensure!(
            memory.status().is_shareable(),
            "memory {id} is {}, so only the owner can delete it",
            memory.status()
        );
        ensure!(
            memory.kind != MemoryKind::Excerpt,
            "memory {id} is an excerpt of a workspace file; \
             it is removed when that part of the file is"
        );
        if memory::is_confirmed_by_owner(&call.context.store, id)? {
            return Ok(MemoryDeleteReply {
                success: false,
                deleted: false,
                content_hash: Some(memory.content_hash),
                queued: Some(ask_to_change_confirmed(call, id, None)?),
            });
        }
        with_memory_writer(call, |_, writer| writer.delete(id))?;
        Ok(MemoryDeleteReply {
            success: true,
            deleted: true,
            content_hash: Some(memory.content_hash),
            queued: None,
        })
    }
}

/// Runs `work` in a transaction, with a writer that acts in the agent's name.
fn with_memory_writer<T>(
    call: &ToolContext,
    work: impl FnOnce(&Tx, &MemoryWriter) -> Result<T>,
) -> Result<T> {
    call.context.store.write(|tx| {
        let writer = MemoryWriter::new(tx, &call.context.home, &call.config, &call.session.actor);
        work(tx, &writer)
    })
}

/// Asks the owner to replace a confirmed memory with `successor`, or to delete it if there is none.
fn ask_to_change_confirmed(
    call: &ToolContext,
    id: i64,
    successor: Option<i64>,
) -> Result<QueuedReply> {
    let summary = match successor {
        Some(successor) => format!("Replace confirmed memory {id} with {successor}"),
        None => format!("Delete confirmed memory {id}"),
    };
    let payload = Payload::MemoryChange(change_request::payload_for(
        &call.context.store,
        id,
        successor,
    )?);
    call.ask_owner(&summary, payload, json!(["memory", id, successor]))
}
