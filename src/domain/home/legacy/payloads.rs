//! Converts what an old request asked for into a current payload.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::requests::LegacyRequest;
use super::reverse_diff::original_text;
use super::telegram::profile_names;
use crate::base::model::telegram::TelegramPair;
use crate::base::model::{
    Amendment, HeartbeatAction, Payload, Question, Recurrence, Sha256Hash, SoulFile, SoulUpdate,
    TaskWork, ToolLine,
};
use crate::base::text::json;
use crate::domain::heartbeat::Agenda;
use crate::store::Tx;

/// The base of a proposal whose real base is lost. It shares no line with the file, so the proposal
/// conflicts with all of it, and the owner has to edit the proposal before approving it.
const UNKNOWN_BASE: &str = "(not known)\n";

pub struct ConvertedPayload {
    pub summary: String,
    pub payload: Payload,
    /// Two requests of one type with the same identity ask for the same thing.
    pub identity: Value,
    /// If this is set, a pending request is imported as expired, with this reason.
    pub obsolete_because: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum LegacyPayload {
    Proposal(LegacyProposal),
    Task(LegacyTask),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyProposal {
    file: SoulFile,
    new_content: String,
    reason: String,
    #[serde(default)]
    diff: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyTask {
    #[serde(flatten)]
    call: ToolLine,
    task_text: String,
    section: String,
}

impl LegacyTask {
    fn is_once(&self) -> bool {
        self.section == "one-time"
    }
}

pub fn convert(tx: &Tx, agenda: &Agenda, row: &LegacyRequest) -> Result<ConvertedPayload> {
    if let Some(user_id) = row.user_id {
        return convert_pairing(tx, row, user_id);
    }
    match serde_json::from_str(&json::repair(row.payload.as_bytes())) {
        Ok(LegacyPayload::Proposal(proposal)) => convert_proposal(tx, proposal),
        Ok(LegacyPayload::Task(task)) => convert_task(tx, agenda, &task, &row.id),
        Err(_) => Ok(convert_unreadable(tx, row)),
    }
}

fn convert_pairing(tx: &Tx, row: &LegacyRequest, user_id: i64) -> Result<ConvertedPayload> {
    let is_paired = tx.telegram_user(user_id)?.is_some();
    Ok(ConvertedPayload {
        summary: format!("{user_id} wants to pair"),
        payload: Payload::TelegramPair(TelegramPair {
            user_id,
            code: "none".to_owned(),
            names: profile_names(tx, row.username.as_deref(), row.first_name.as_deref()),
        }),
        identity: json!(user_id),
        obsolete_because: is_paired.then(|| "the user is paired already".to_owned()),
    })
}

/// The old program did not store the text that a proposal was based on, so that is rebuilt from the
/// diff. Without it, approving the proposal would undo every later change to the file.
fn convert_proposal(tx: &Tx, proposal: LegacyProposal) -> Result<ConvertedPayload> {
    let mut reason = tx.redactor.mask(&proposal.reason).into_inner();
    let mut content = proposal.new_content;
    let base = match original_text(&content, &proposal.diff) {
        Some(base) => base,
        None => {
            reason = format!("[what it was based on is not known] {reason}");
            UNKNOWN_BASE.to_owned()
        }
    };
    let adds_credential = tx
        .redactor
        .find(&content)
        .iter()
        .any(|secret| !base.contains(&content[secret.range.clone()]));
    if adds_credential {
        content = tx.redactor.mask(&content).into_inner();
    }
    let base_hash = tx.put_blob(base.as_bytes(), None)?;
    let new_hash = tx.put_blob(content.as_bytes(), Some(&base_hash))?;
    Ok(ConvertedPayload {
        summary: reason.clone(),
        identity: json!([proposal.file, base_hash, new_hash]),
        payload: Payload::SoulUpdate(SoulUpdate {
            file: proposal.file,
            reason,
            base_hash,
            new_hash,
            rebased: false,
            conflicts_with: None,
            amendment: Amendment::default(),
        }),
        obsolete_because: adds_credential.then(|| "it adds a credential".to_owned()),
    })
}

/// Finds the task in the current plan by its tool call, and prefers one that recurs as it did.
fn convert_task(
    tx: &Tx,
    agenda: &Agenda,
    old_task: &LegacyTask,
    request_id: &str,
) -> Result<ConvertedPayload> {
    let tasks = agenda.plan.tasks.iter();
    let current_task = tasks
        .filter(|task| task.tool_call.as_ref() == Some(&old_task.call))
        .max_by_key(|task| task.is_once == old_task.is_once());
    let action = match current_task {
        Some(task) => agenda.plan.action(task),
        None => action_of_removed_task(tx, old_task, request_id)?,
    };
    Ok(ConvertedPayload {
        summary: action.title.clone(),
        identity: json!(action.seal),
        payload: Payload::HeartbeatAction(action),
        obsolete_because: current_task
            .is_none()
            .then(|| "the task is no longer in HEARTBEAT.md".to_owned()),
    })
}

/// The action only goes on record. Its id and seal match no task, so it can never run.
fn action_of_removed_task(tx: &Tx, task: &LegacyTask, request_id: &str) -> Result<HeartbeatAction> {
    let mut masked_call = json!(task.call);
    tx.redactor.mask_json(&mut masked_call);
    Ok(HeartbeatAction {
        task_id: Sha256Hash::of(request_id),
        seal: Sha256Hash::of(request_id),
        title: format!("@{}", task.call.tool),
        task_text: tx.redactor.mask(&task.task_text).into_inner(),
        section: if task.is_once() {
            Recurrence::OneTime
        } else {
            Recurrence::Recurring
        },
        schedule: "every beat".to_owned(),
        work: TaskWork::Tool(serde_json::from_value(masked_call)?),
    })
}

/// The raw payload is kept as the details of a question, so that the owner can still read it.
fn convert_unreadable(tx: &Tx, row: &LegacyRequest) -> ConvertedPayload {
    let summary = "An old request that cannot be read";
    ConvertedPayload {
        summary: summary.to_owned(),
        payload: Payload::Question(Question {
            summary: summary.to_owned(),
            details: Some(tx.redactor.mask(&row.payload).into_inner()),
        }),
        identity: json!(row.id),
        obsolete_because: Some("it cannot be read".to_owned()),
    }
}
