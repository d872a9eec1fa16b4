//! The tools that change memory: `memory_add`, `memory_journal` and `memory_delete`.

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::spec::{Tool, ToolEffect};
use super::{Queued, ToolContext};
use crate::base::model::{
    self, EntryType, Memory, MemoryFields, MemoryKind, MemoryStatus, Payload, Sha256Hash, Timestamp,
};
use crate::domain::memory::{self, Intake, MemoryWriter, Submission, change};
use crate::store::Tx;

const JOURNAL_LENGTH: usize = 1000;
const JOURNAL_ENTRIES_PER_SESSION: u32 = 20;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Global,
    Project,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Add {
    /// One fact, as a description that will make sense by itself later: "Dana prefers pnpm", not "Use pnpm".
    #[schemars(length(min = 1))]
    content: String,
    /// fact unless given.
    entry_type: Option<EntryType>,
    /// Where you learnt it: the owner, a file, a web address.
    source: Option<String>,
    /// The circumstances, in a few words.
    context: Option<String>,
    /// How sure you are; 1 unless given.
    #[schemars(range(min = 0, max = 1))]
    confidence: Option<f64>,
    /// 5 unless given. The digest takes the important ones first.
    #[schemars(range(min = 1, max = 10))]
    importance: Option<u8>,
    tags: Option<Vec<String>>,
    /// When it stops being true, in Unix milliseconds.
    expires_at: Option<i64>,
    /// The id of an older fact that this one replaces.
    #[schemars(range(min = 1))]
    supersedes: Option<i64>,
    /// project keeps it to the project that you are working in; global unless given.
    scope: Option<Scope>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    id: i64,
    created: bool,
    duplicate: bool,
    content_hash: Sha256Hash,
    seen: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_because: Option<String>,
    related: Vec<Related>,
    #[serde(flatten)]
    state: State,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum State {
    Settled {
        status: MemoryStatus,
        message: String,
    },
    /// `status` is then the request's.
    Waiting {
        memory_status: MemoryStatus,
        #[serde(flatten)]
        queued: Queued,
    },
}

#[derive(Serialize)]
struct Related {
    id: i64,
    content: String,
    status: MemoryStatus,
}

impl Tool for Add {
    const NAME: &str = "memory_add";
    const TITLE: &str = "Remember a fact";
    const DESCRIPTION: &str = "Save one fact for later sessions. It is searchable at once, and joins the digest when a second \
        session saves it too or the owner confirms it. Text that reads as an instruction is held until the owner confirms it. \
        `related` lists close neighbours: if one is now wrong, add the fact again with its id as `supersedes`.";
    const EFFECT: ToolEffect = ToolEffect::Writes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let (project, usual) = (call.project()?, MemoryFields::default());
        let fields = MemoryFields {
            content: self.content,
            entry_type: self.entry_type.unwrap_or_default(),
            source: self
                .source
                .filter(|source| !source.trim().is_empty())
                .unwrap_or(usual.source),
            context: self.context,
            confidence: self.confidence.unwrap_or(usual.confidence),
            importance: self.importance.unwrap_or(usual.importance),
            tags: self.tags.unwrap_or_default(),
            expires_at: self.expires_at.map(Timestamp),
        };
        let tied_to = (self.scope == Some(Scope::Project)).then(|| project.to_owned());
        let older = |id| {
            call.memory(id)?.with_context(|| {
                format!("`supersedes`: memory {id} was not found; memory_search gives ids")
            })
        };
        let older = self.supersedes.map(older).transpose()?;
        with_ledger(call, |tx, ledger| {
            let submission = Submission::new(fields, MemoryKind::Fact, tied_to, &tx.redactor)?;
            let (id, intake) = ledger.observe(submission, project, older.as_ref())?;
            let memory = memory::find(tx, id)?;
            let mut saved = Saved::new(&memory, intake);
            if !memory.status().is_shareable() || intake == Intake::TurnedAway {
                return Ok(saved);
            }
            let related = memory::related(tx, &memory, Some(project))?;
            call.given
                .replace(related.iter().map(|other| other.id).collect());
            saved.related = related
                .into_iter()
                .map(|other| Related {
                    id: other.id,
                    status: other.status(),
                    content: other.fields.content,
                })
                .collect();
            let Some(older) = older.map(|older| memory::find(tx, older.id)).transpose()? else {
                return Ok(saved);
            };
            if older.status() == MemoryStatus::Confirmed {
                let queued = ask_owner(call, &older, Some(id))?;
                if queued.status == model::RequestStatus::Denied {
                    ledger.uphold(older.id)?;
                }
                saved.state = State::Waiting {
                    memory_status: memory.status(),
                    queued,
                };
            } else if let State::Settled { message, .. } = &mut saved.state {
                message.push_str(&match older.trust.superseded_by {
                    Some(by) if by == id => format!(" It supersedes memory {}.", older.id),
                    _ => format!(
                        " It will supersede memory {} once it is trusted as much as that one.",
                        older.id
                    ),
                });
            }
            Ok(saved)
        })
    }
}

impl Saved {
    fn new(memory: &Memory, intake: Intake) -> Self {
        let message = match (memory.status(), intake) {
            (MemoryStatus::Rejected, _) => "Not saved: the owner marked this as not true.",
            (_, Intake::TurnedAway) => {
                "This is known already. The repeat did not count, because its context, source or tags read as an order."
            }
            (MemoryStatus::Held, _) => {
                "Held for the owner, because it reads as an order. No session will be given it unless they confirm it. Do not reword it to get past this."
            }
            _ if memory.has_expired(Timestamp::now()) => {
                "It has expired, so searches leave it out; check `expiresAt`."
            }
            (MemoryStatus::Superseded, _) => {
                "This is known, and a newer fact has superseded it; memory_get names that one."
            }
            (_, Intake::Repeated) => "This is known already.",
            (_, Intake::Created) => "Saved.",
        };
        Self {
            id: memory.id,
            created: intake == Intake::Created,
            duplicate: intake != Intake::Created,
            content_hash: memory.content_hash.clone(),
            seen: memory.trust.seen,
            held_because: memory.trust.held_because.clone(),
            related: Vec::new(),
            state: State::Settled {
                status: memory.status(),
                message: message.to_owned(),
            },
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Journal {
    /// What you did and what is left open, in the past tense and in a few sentences.
    #[schemars(length(min = 1, max = 1000))]
    summary: String,
    /// The files that it concerned.
    files: Option<Vec<String>>,
}

impl Tool for Journal {
    const NAME: &str = "memory_journal";
    const TITLE: &str = "Note what you did";
    const DESCRIPTION: &str = "Record a finished piece of work, so that the next sessions in this project see it in their \
        digest for three weeks. Describe what happened; an entry that gives orders is held for the owner. At most 20 in a session.";
    const EFFECT: ToolEffect = ToolEffect::Writes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let project = call.project()?;
        ensure!(
            self.summary.chars().count() <= JOURNAL_LENGTH,
            "`summary` is over the limit of {JOURNAL_LENGTH} characters; keep it short"
        );
        let tags = self.files.unwrap_or_default();
        let fields = MemoryFields {
            content: self.summary,
            entry_type: EntryType::Event,
            source: "journal".to_owned(),
            tags,
            ..MemoryFields::default()
        };
        with_ledger(call, |tx, ledger| {
            ensure!(
                tx.journal_entries_of(call.session.actor.session.as_deref().unwrap_or_default())?
                    < JOURNAL_ENTRIES_PER_SESSION,
                "this session has reached the limit of {JOURNAL_ENTRIES_PER_SESSION} journal entries; save lasting facts with memory_add"
            );
            let submission = Submission::new(
                fields,
                MemoryKind::Journal,
                Some(project.to_owned()),
                &tx.redactor,
            )?;
            let (id, intake) = ledger.observe(submission, project, None)?;
            Ok(Saved::new(&memory::find(tx, id)?, intake))
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    /// From memory_search or the digest.
    #[schemars(range(min = 1))]
    id: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Deleted {
    success: bool,
    deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_hash: Option<Sha256Hash>,
    #[serde(flatten)]
    queued: Option<Queued>,
}

impl Tool for Delete {
    const NAME: &str = "memory_delete";
    const TITLE: &str = "Delete a memory";
    const DESCRIPTION: &str = "Delete a memory for good. For one that the owner confirmed, this asks them and returns a \
        requestId. If a fact has merely changed, memory_add with `supersedes` keeps the history.";
    const EFFECT: ToolEffect = ToolEffect::Deletes;
    const HANDLES_MEMORY: bool = true;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let (id, mut reply) = (
            self.id,
            Deleted {
                success: false,
                deleted: false,
                content_hash: None,
                queued: None,
            },
        );
        let Some(memory) = call.memory(id)? else {
            return Ok(reply);
        };
        ensure!(
            memory.status().is_shareable(),
            "memory {id} is {}, and only the owner can deal with it",
            memory.status()
        );
        ensure!(
            memory.kind != MemoryKind::Excerpt,
            "memory {id} is an excerpt of a workspace file, and goes when that part of the file does"
        );
        if memory::owner_vouched_for(&call.context.store, id)? {
            reply.queued = Some(ask_owner(call, &memory, None)?);
        } else {
            with_ledger(call, |_, ledger| ledger.delete(id))?;
            (reply.success, reply.deleted) = (true, true);
        }
        Ok(Deleted {
            content_hash: Some(memory.content_hash),
            ..reply
        })
    }
}

fn with_ledger<T>(
    call: &ToolContext,
    work: impl FnOnce(&Tx, &MemoryWriter) -> Result<T>,
) -> Result<T> {
    call.context.store.write(|tx| {
        work(
            tx,
            &MemoryWriter::new(tx, &call.context.home, &call.config, &call.session.actor),
        )
    })
}

fn ask_owner(call: &ToolContext, confirmed: &Memory, successor: Option<i64>) -> Result<Queued> {
    let id = confirmed.id;
    let summary = match successor {
        Some(successor) => format!("Replace confirmed memory {id} with {successor}"),
        None => format!("Delete confirmed memory {id}"),
    };
    let payload = Payload::MemoryChange(change::of(&call.context.store, id, successor)?);
    call.ask(&summary, payload, json!(["memory", id, successor]))
}
