//! Everything that the audit log can record, and how each event maps to a line of the log.
//!
//! A line has a `tool`, an `input` and an `output`. The variant's name is the `tool`. A field
//! whose serialised name starts with `output.` goes to `output`, and any other goes to `input`.
//! These names are a released format, so they can be added to but never changed.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use serde::de::value::MapDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::AuditEntry;
use crate::base::config::ClassifierProvider;
use crate::base::model::classifier::ClassifierFailure;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{HostName, SandboxEscape, SettingsFile, SettledBy, Verdict};
use crate::base::model::telegram::CardSubject;
use crate::base::model::timeline::CallOutcome;
use crate::base::model::{
    Outcome, Request, RequestStatus, RequestType, Sha256Hash, SoulFile, Timestamp,
};
use crate::store::PruneCounts;

const NAME_KEY: &str = "event";
const OUTPUT_PREFIX: &str = "output.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "event",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum AuditEvent {
    /// A call of one of mudpuppy's own tools. It is logged under the tool's name, with the JSON
    /// that the tool took and returned. The owner's pause and resume are logged so too.
    #[serde(skip)]
    ToolUsed {
        tool: String,
        input: Value,
        output: Value,
    },

    // Requests
    RequestCreated {
        #[serde(flatten)]
        request: AuditedRequest,
        #[serde(rename = "output.expiresAt")]
        expires_at: Timestamp,
    },
    RequestRepeated {
        #[serde(flatten)]
        request: AuditedRequest,
        #[serde(rename = "output.status")]
        status: RequestStatus,
        #[serde(rename = "output.count")]
        count: u32,
    },
    RequestRevised {
        #[serde(flatten)]
        request: AuditedRequest,
        #[serde(rename = "output.from")]
        earlier_hash: Sha256Hash,
        #[serde(rename = "output.why")]
        why: String,
    },
    RequestApproved(AuditedDecision),
    RequestDenied(AuditedDecision),
    RequestExpired(AuditedDecision),
    RequestOutcome {
        #[serde(flatten)]
        request: AuditedRequest,
        #[serde(rename = "output.outcome")]
        outcome: AuditedOutcome,
        /// The word that lists show for the request afterwards, such as `reverted`.
        #[serde(rename = "output.effect")]
        state: String,
    },

    // The gate
    /// A host asked about one of the agent's calls.
    ToolCall {
        host: HostName,
        tool: String,
        call: String,
        cwd: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sandbox_escape: Option<SandboxEscape>,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        unknown_fields: Map<String, Value>,
        /// That of the call's gravest part. An entry has none if the policy did not judge the call.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        effect: Option<Effect>,
        /// What that part does, as a sentence.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        description: String,
        /// The call's number in its session's timeline. Every line about the call has the same.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call_number: Option<i64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        project: Option<String>,
        /// Whether the hook replied nothing, so that the host's own permissions decided.
        #[serde(
            rename = "output.leftToHost",
            default,
            skip_serializing_if = "std::ops::Not::not"
        )]
        is_left_to_host: bool,
        #[serde(rename = "output.decision")]
        decision: Verdict,
        #[serde(rename = "output.by")]
        settled_by: SettledBy,
        #[serde(rename = "output.reason")]
        reason: String,
    },
    /// A host reported the end of a call.
    ToolResult {
        call_number: i64,
        tool: String,
        /// The start of the call, on one line.
        call: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        project: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        effect: Option<Effect>,
        #[serde(rename = "output.outcome")]
        outcome: CallOutcome,
        #[serde(
            rename = "output.exitCode",
            default,
            skip_serializing_if = "Option::is_none"
        )]
        exit_code: Option<i32>,
    },
    Classifier {
        provider: ClassifierProvider,
        model: Option<String>,
        tool: String,
        shadow: bool,
        #[serde(rename = "output.decision")]
        decision: Option<Verdict>,
        #[serde(rename = "output.code")]
        failure: Option<ClassifierFailure>,
        #[serde(rename = "output.reason")]
        reason: String,
        #[serde(rename = "output.answeredBy")]
        answered_by: Option<String>,
        #[serde(rename = "output.rounds")]
        rounds: u32,
        #[serde(rename = "output.inputTokens")]
        input_tokens: TokenCount,
        #[serde(rename = "output.outputTokens")]
        output_tokens: TokenCount,
        #[serde(rename = "output.chargedTokens")]
        charged_tokens: u32,
    },
    RuleAdded {
        rule: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        effect: Option<Effect>,
        #[serde(rename = "output.id")]
        id: String,
    },
    RuleRemoved {
        rule: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        effect: Option<Effect>,
        #[serde(rename = "output.id")]
        id: String,
    },
    RuleDeclined {
        rule: String,
    },
    RulesEdited {
        #[serde(rename = "output.rules")]
        rule_count: usize,
    },
    Halt {
        reason: Option<String>,
        #[serde(rename = "output.wasHalted")]
        was_halted: bool,
    },
    Resume {
        #[serde(rename = "output.wasHalted")]
        was_halted: bool,
    },
    SessionHalt {
        session: String,
        reason: Option<String>,
    },
    SessionResume {
        session: String,
    },
    /// `until` is `None` when the trust is taken back.
    SessionTrust {
        session: String,
        until: Option<Timestamp>,
    },
    BudgetReached {
        budget: String,
        limit: u32,
    },

    // Soul files and settings
    FileWritten {
        file: SoulFile,
        why: String,
        #[serde(rename = "output.id")]
        change_id: String,
        #[serde(rename = "output.hash")]
        hash: Sha256Hash,
    },
    SoulUndo {
        #[serde(rename = "id")]
        undone_id: String,
        file: SoulFile,
        #[serde(rename = "output.id")]
        undo_id: String,
        #[serde(rename = "output.hash")]
        hash: Sha256Hash,
    },
    ConfigWritten {
        path: String,
        value: Value,
        #[serde(rename = "output.previous")]
        previous: Value,
    },
    /// A hand edit that loosened nothing.
    SettingsEdited {
        file: SettingsFile,
        #[serde(rename = "output.hash")]
        hash: Sha256Hash,
    },

    // What the owner does to memories
    OwnerMemoryAdd(AuditedMemories),
    OwnerMemoryEdit(AuditedMemories),
    OwnerMemoryImport(AuditedMemories),
    OwnerMemoryConfirm(AuditedMemories),
    OwnerMemoryPin(AuditedMemories),
    OwnerMemoryUnpin(AuditedMemories),
    OwnerMemoryReject(AuditedMemories),
    OwnerMemoryForget(AuditedMemories),
    OwnerMemoryScope(AuditedMemories),
    /// The memory that was kept, then the one that it supersedes.
    OwnerMemoryKeep(AuditedMemories),
    OwnerMemoryKeepBoth(AuditedMemories),
    /// The merged memory, then the two that it supersedes.
    OwnerMemoryMerge(AuditedMemories),
    OwnerMemoryUndo(AuditedMemories),

    // The heartbeat
    HeartbeatStart(BeatAgenda),
    /// The end of a beat.
    HeartbeatTick {
        #[serde(flatten)]
        agenda: BeatAgenda,
        #[serde(rename = "output.executed", default)]
        executed: usize,
        #[serde(rename = "output.failed", default)]
        failed: usize,
        #[serde(rename = "output.skipped", default)]
        skipped: usize,
        #[serde(rename = "output.approvalsPending", default)]
        approvals_pending: usize,
    },
    HeartbeatAgent {
        task: String,
        #[serde(rename = "output.reply")]
        reply: Option<String>,
    },
    /// The process died while a task was running.
    HeartbeatAbandoned {
        task: Sha256Hash,
        #[serde(rename = "output.error")]
        error: String,
    },
    /// The owner asked for a beat.
    HeartbeatRun,
    HeartbeatAllow(AuditedTask),
    HeartbeatRevoke(AuditedTask),

    // Telegram
    TelegramReceived {
        user_id: i64,
        #[serde(rename = "output.id")]
        message_id: String,
    },
    TelegramEdited {
        user_id: i64,
        #[serde(rename = "output.id")]
        message_id: String,
    },
    /// An update could not be read in full. The error names the fields, but never their text.
    TelegramUnparsed {
        update_id: Option<u32>,
        /// Who the update says it is from.
        user_id: Option<i64>,
        #[serde(rename = "output.dropped")]
        dropped: bool,
    },
    TelegramDelivery {
        to: i64,
        #[serde(rename = "output.outboxId")]
        outbox_id: String,
        #[serde(rename = "output.messageId")]
        message_id: Option<i32>,
    },
    TelegramCard {
        to: i64,
        #[serde(rename = "for")]
        subject: CardSubject,
    },
    TelegramApprover {
        user_id: i64,
        approver: bool,
    },
    TelegramRevoke {
        user_id: i64,
    },
    TelegramSetToken {
        bot_id: i64,
    },
    TelegramRestart {
        drop_webhook: bool,
    },

    // The owner and the home
    /// An owner-only command was tried by someone who did not pass for the owner.
    OwnerRefused {
        command: String,
    },
    Unlock,
    PassphraseSet {
        removed: bool,
    },
    Setup {
        files: Vec<PathBuf>,
        remove: bool,
    },
    Backup {
        file: String,
        with_secrets: bool,
    },
    Restore {
        file: String,
    },
    LegacyImport {
        summary: String,
    },
    AuditRotate {
        #[serde(rename = "output.archivedAs")]
        archived_as: String,
        /// What was wrong with the archived file, if anything.
        #[serde(rename = "output.acknowledged")]
        acknowledged: Option<String>,
    },
    /// `audit.log` was full, or had lines to prune. The chain goes on in the new file.
    AuditFileClosed {
        #[serde(rename = "output.closedAs")]
        closed_as: String,
    },
    Prune {
        before: Timestamp,
        #[serde(rename = "output.removed")]
        removed: PruneCounts,
        /// The line at which the chain now starts, and the hash that this line links to.
        #[serde(rename = "output.firstSeq")]
        first_seq: i64,
        #[serde(rename = "output.firstPrev")]
        first_prev: Sha256Hash,
    },
    /// An unfinished line that another program left at the end of the log.
    AuditTornWrite {
        text: String,
    },
}

/// How an event names one revision of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditedRequest {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: RequestType,
    pub hash: Sha256Hash,
    pub summary: String,
    /// The session that asked. The line's own `session` is that of its actor, who may be the owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// This and the next two are set if the request is for a host's call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_number: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

impl From<&Request> for AuditedRequest {
    fn from(request: &Request) -> Self {
        let call = request.payload.call();
        Self {
            id: request.id.clone(),
            kind: request.kind(),
            hash: request.hash.clone(),
            summary: request.summary.clone(),
            session: request.requester.session.clone(),
            call_number: call.and_then(|call| call.call_number),
            project: call.and_then(|call| call.project.clone()),
            effect: call.and_then(|call| call.effect()),
        }
    }
}

/// What came of a decision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AuditedOutcome {
    /// A host's call may go ahead. Nothing has run yet, and a `tool_result` says how it ends.
    Allowed,
    #[serde(untagged)]
    OfWork(Outcome),
}

impl AuditedOutcome {
    pub fn new(kind: RequestType, outcome: Outcome) -> Self {
        match (kind, outcome) {
            (RequestType::ToolCall, Outcome::Done) => Self::Allowed,
            _ => Self::OfWork(outcome),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditedDecision {
    #[serde(flatten)]
    pub request: AuditedRequest,
    #[serde(rename = "output.status")]
    pub status: RequestStatus,
    #[serde(rename = "output.reason")]
    pub reason: Option<String>,
}

/// Memories are named by id and hash, so that forgetting one leaves none of its text in the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditedMemories {
    pub ids: Vec<i64>,
    /// `None` for a memory that no longer exists.
    #[serde(rename = "output.hashes")]
    pub hashes: Vec<Option<Sha256Hash>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditedTask {
    #[serde(rename = "task")]
    pub title: String,
    #[serde(rename = "output.id")]
    pub id: Sha256Hash,
    #[serde(rename = "output.seal")]
    pub seal: Sha256Hash,
}

/// What a beat found when it started. Lines of the TypeScript mudpuppy lack some of these counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BeatAgenda {
    pub tasks_found: usize,
    pub due: usize,
    pub problems: usize,
}

/// Serialised as a number, or as `"unknown"` if the provider did not report its usage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TokenCount {
    Unknown,
    #[serde(untagged)]
    Known(u32),
}

/// An event in the form that a line of the log has.
pub(super) struct EncodedEvent {
    pub tool: String,
    pub input: Value,
    pub output: Value,
}

impl AuditEvent {
    pub(super) fn encode(self) -> Result<EncodedEvent> {
        if let Self::ToolUsed {
            tool,
            input,
            output,
        } = self
        {
            return Ok(EncodedEvent {
                tool,
                input,
                output,
            });
        }
        let fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(self)?)?;
        let mut tool = String::new();
        let mut input = Map::new();
        let mut output = Map::new();
        for (key, value) in fields {
            if key == NAME_KEY {
                tool = serde_json::from_value(value)?;
            } else if let Some(key) = key.strip_prefix(OUTPUT_PREFIX) {
                output.insert(key.to_owned(), value);
            } else {
                input.insert(key, value);
            }
        }
        Ok(EncodedEvent {
            tool,
            input: input.into(),
            output: output.into(),
        })
    }
}

impl AuditEntry {
    /// The event that this line records. It is `None` for a call of one of mudpuppy's tools, for
    /// most lines that were truncated, and for an event that only a newer mudpuppy knows.
    pub fn event(&self) -> Option<AuditEvent> {
        let name = Value::from(self.tool.as_str());
        let mut fields = vec![(Cow::from(NAME_KEY), &name)];
        for (key, value) in self.input.as_object().into_iter().flatten() {
            fields.push((key.into(), value));
        }
        for (key, value) in self.output.as_object().into_iter().flatten() {
            fields.push((format!("{OUTPUT_PREFIX}{key}").into(), value));
        }
        let fields = MapDeserializer::<_, serde_json::Error>::new(fields.into_iter());
        AuditEvent::deserialize(fields).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read as _;

    use serde_json::json;

    use super::*;

    /// The audit log in the home that the first release made.
    fn released_log() -> String {
        let home = include_bytes!("../../../tests/fixtures/releases/v1/home.tar");
        let mut archive = tar::Archive::new(&home[..]);
        let mut log = String::new();
        for file in archive.entries().unwrap() {
            let mut file = file.unwrap();
            if file
                .path()
                .unwrap()
                .extension()
                .is_some_and(|ending| ending == "log")
            {
                file.read_to_string(&mut log).unwrap();
            }
        }
        log
    }

    #[test]
    fn released_lines_decode_and_encode_to_the_same_bytes() {
        let mut decoded = std::collections::BTreeSet::new();
        for line in released_log().lines() {
            let entry = AuditEntry::parse(line.as_bytes()).unwrap();
            let Some(event) = entry.event() else {
                let is_tool = ["mcp", "heartbeat"].contains(&entry.source.as_str())
                    || ["heartbeat_pause", "heartbeat_resume"].contains(&entry.tool.as_str());
                assert!(is_tool, "not decoded: {line}");
                continue;
            };
            let encoded = event.encode().unwrap();
            assert_eq!(encoded.tool, entry.tool);
            assert_eq!(encoded.input.to_string(), entry.input.to_string());
            assert_eq!(encoded.output.to_string(), entry.output.to_string());
            decoded.insert(entry.tool);
        }
        assert!(decoded.len() > 20, "{decoded:?}");
    }

    #[test]
    fn a_token_count_is_a_number_or_the_word_unknown() {
        assert_eq!(
            json!([TokenCount::Known(7), TokenCount::Unknown]),
            json!([7, "unknown"])
        );
    }
}
