//! The work of each type of request.
//!
//! A new type needs an arm in [`work_for`] and an implementation of [`PayloadWork`]. The card of
//! each type is in `domain::review::request`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::base::config::{ConfigFile, KeyPath};
use crate::base::model::gate::{CallAction, SettingsDrift, ToolCall};
use crate::base::model::question::pair_with_answers;
use crate::base::model::telegram::TelegramPair;
use crate::base::model::{
    Actor, ConfigChange, FileDrift, HeartbeatAction, MemoryChange, Payload, Question, Request,
    RequestStatus, RunResult, Sha256Hash, SoulFile, SoulUpdate, ToolRequest,
};
use crate::domain::context::Context;
use crate::domain::gate::{pending_calls, settings_drift};
use crate::domain::heartbeat;
use crate::domain::memory::{self, MemoryDecision, MemoryWriter};
use crate::domain::soul::Workspace;
use crate::domain::telegram::pairing;
use crate::owner::{Owner, OwnerAnswer, write_setting};
use crate::store::Tx;
use crate::tools::{self, ToolEffect};

const ONLY_ONCE: &str = "This kind of request can be approved only once.";
const ANSWERS_NEEDED: &str = "every question needs an answer: choose on its card, or give \
    `approvals approve` one --answer for each";

/// What deciding one type of request does.
///
/// The methods without a default are those that every type has to think about.
pub trait PayloadWork {
    /// Does the work, in the transaction that stores its outcome. Returns the request's `result`.
    fn perform(&self, work: &WorkContext) -> Result<Value>;

    /// Whether [`Self::perform`] may run again after a crash, without doing anything twice. Work
    /// that writes only to the database may, since it is rolled back unless its outcome is stored.
    fn is_safe_to_repeat(&self, context: &Context, request: &Request) -> Result<bool>;

    fn halt_effect(&self) -> HaltEffect;

    /// Whether a denial has work too, because the change has been made already.
    fn is_reverted_on_denial(&self) -> bool {
        false
    }

    /// Whether the work can take minutes, and so is left for the scheduler.
    fn is_run_by_scheduler(&self) -> bool {
        false
    }

    /// Whether an approval may come with a reply. Work that would ignore the reply must not take
    /// one, or "only on staging" would count as a plain yes.
    fn takes_reply(&self) -> bool {
        false
    }

    /// Checks that an approval with this reply, or with none, says all that the agent needs. The
    /// error is a sentence for the owner.
    fn check_reply(&self, _reply: Option<&str>) -> Result<(), &'static str> {
        Ok(())
    }

    /// Checks that `answer`, which approves beyond this one request, is possible. The error is a
    /// sentence for the owner.
    fn check_repeat_approval(&self, _answer: &OwnerAnswer) -> Result<(), &'static str> {
        Err(ONLY_ONCE)
    }

    /// Closes the request if what it is about has gone. This runs before every decision.
    fn expire_if_obsolete(&self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Records any outside edit to the file that the request is about. This runs before the
    /// request is compared with the revision that the owner saw.
    fn check_for_drift(&self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Does what follows from the answer itself, in the transaction that stores the decision. An
    /// error here leaves the request pending.
    fn on_answer(
        &self,
        _owner: &Owner,
        _context: &Context,
        _tx: &Tx,
        _answer: &OwnerAnswer,
    ) -> Result<()> {
        Ok(())
    }
}

/// What a halt does to one type of request.
#[derive(Clone, Copy, PartialEq)]
pub enum HaltEffect {
    /// It can be approved and carried out as usual.
    Unaffected,
    /// It cannot be approved, but work that was approved earlier is still finished.
    BlocksApproval,
    /// It cannot be approved, and abandoned work waits until the owner resumes.
    BlocksApprovalAndWork,
}

/// What [`PayloadWork::perform`] is given.
pub struct WorkContext<'a> {
    pub context: &'a Context,
    pub tx: &'a Tx<'a>,
    /// The request, with its decision.
    pub request: &'a Request,
    /// Whoever decided it, or mudpuppy itself after a crash.
    pub by: &'a Actor,
}

pub fn work_for(payload: &Payload) -> &dyn PayloadWork {
    match payload {
        Payload::SoulUpdate(update) => update,
        Payload::FileDrift(drift) => drift,
        Payload::SettingsDrift(drift) => drift,
        Payload::ConfigChange(change) => change,
        Payload::Question(question) => question,
        Payload::ToolRequest(request) => request,
        Payload::MemoryChange(change) => change,
        Payload::HeartbeatAction(action) => action,
        Payload::TelegramPair(pair) => pair,
        Payload::ToolCall(call) => call.as_ref(),
    }
}

impl PayloadWork for SoulUpdate {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        let workspace = Workspace::open(work.context)?;
        workspace.apply_proposal(work.tx, work.request, self)?;
        let folder = work.context.home.portable_path(&workspace.folder);
        memory::note_soul_change(work.tx, &folder, self)?;
        Ok(json!({
            "file": self.file,
            "hash": self.new_hash,
            "edited": self.amendment.edited,
            "partial": self.amendment.hunks_applied.is_some(),
        }))
    }

    fn is_safe_to_repeat(&self, context: &Context, _: &Request) -> Result<bool> {
        file_holds_either(context, self.file, [&self.base_hash, &self.new_hash])
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn check_for_drift(&self, context: &Context) -> Result<()> {
        Workspace::open(context)?.check_for_drift(self.file)?;
        Ok(())
    }
}

/// Whether a soul file holds one of two versions. A file that cannot be read holds neither.
fn file_holds_either(
    context: &Context,
    file: SoulFile,
    versions: [&Sha256Hash; 2],
) -> Result<bool> {
    let on_disk = Workspace::open(context)?.read(file);
    Ok(on_disk.is_ok_and(|on_disk| versions.contains(&&on_disk.hash)))
}

impl PayloadWork for FileDrift {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        let workspace = Workspace::open(work.context)?;
        if work.request.status == RequestStatus::Approved {
            workspace.keep_drift(work.tx, work.request, self)?;
            Ok(json!({"file": self.file, "hash": self.new_hash}))
        } else {
            workspace.revert_drift(work.tx, work.request, self)?;
            Ok(json!({"file": self.file, "hash": self.base_hash}))
        }
    }

    fn is_safe_to_repeat(&self, context: &Context, request: &Request) -> Result<bool> {
        // Keeping the edit writes only to the database.
        if request.status == RequestStatus::Approved {
            return Ok(true);
        }
        file_holds_either(context, self.file, [&self.base_hash, &self.new_hash])
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn is_reverted_on_denial(&self) -> bool {
        true
    }

    fn check_for_drift(&self, context: &Context) -> Result<()> {
        Workspace::open(context)?.check_for_drift(self.file)?;
        Ok(())
    }
}

impl PayloadWork for SettingsDrift {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        if work.request.status == RequestStatus::Approved {
            settings_drift::keep(work.tx, self)?;
        } else {
            settings_drift::revert(&work.context.home, work.tx, self)?;
        }
        Ok(json!({"file": self.file}))
    }

    /// A revert checks for itself that the file still holds the edit.
    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(true)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn is_reverted_on_denial(&self) -> bool {
        true
    }

    fn check_for_drift(&self, context: &Context) -> Result<()> {
        settings_drift::check(context, self.file)?;
        Ok(())
    }
}

impl PayloadWork for ConfigChange {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        let key = KeyPath::parse(&self.path)?;
        write_setting(work.context, work.tx, work.by, &key, &self.value)?;
        Ok(json!({"success": true, "path": self.path, "value": self.value}))
    }

    /// It is safe if the setting has either its old value or its new one.
    fn is_safe_to_repeat(&self, context: &Context, _: &Request) -> Result<bool> {
        let file = ConfigFile::load(&context.home)?;
        let key = KeyPath::parse(&self.path)?;
        let current = file.get(&key)?;
        let once_changed = file
            .with_value(&key, &self.value)
            .and_then(|file| file.get(&key));
        let has_new_value = once_changed.is_ok_and(|value| value == current);
        Ok(has_new_value || current.unwrap_or_default() == self.previous)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }
}

impl PayloadWork for Question {
    /// There is nothing to do here, because whoever asked acts on the answer.
    fn perform(&self, _: &WorkContext) -> Result<Value> {
        Ok(Value::Null)
    }

    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(true)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn takes_reply(&self) -> bool {
        true
    }
}

impl PayloadWork for ToolRequest {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        tools::run_approved(work.context, &work.request.requester, self)
    }

    /// It is safe for the tools that write at most to the database. Sending only queues a message.
    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        let Ok(tool) = tools::find(&self.tool) else {
            return Ok(false);
        };
        Ok(tool.effect.only_reads() || tool.effect == ToolEffect::Sends || tool.handles_memory)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::BlocksApprovalAndWork
    }
}

impl PayloadWork for MemoryChange {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        let config = work.context.config()?;
        let mut writer = MemoryWriter::new(work.tx, &work.context.home, &config, work.by);
        let successor_id = self.successor.as_ref().map(|successor| successor.id);
        if let Some(successor_id) = successor_id {
            writer.replace(self.target.id, successor_id)?;
        } else {
            writer.apply_decision(MemoryDecision::Forget, &[self.target.id])?;
        }
        Ok(json!({
            "success": true,
            "deleted": successor_id.is_none(),
            "supersededBy": successor_id,
        }))
    }

    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(true)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::BlocksApproval
    }

    /// Denying a replacement confirms the old memory again, which ends the successor's claim.
    fn on_answer(
        &self,
        owner: &Owner,
        context: &Context,
        _: &Tx,
        answer: &OwnerAnswer,
    ) -> Result<()> {
        if !answer.is_approval() && self.successor.is_some() {
            owner.with_memory_writer(context, |_, writer| {
                writer.dismiss_challenges(self.target.id)
            })?;
        }
        Ok(())
    }
}

impl PayloadWork for HeartbeatAction {
    fn perform(&self, _: &WorkContext) -> Result<Value> {
        bail!("only the scheduler runs heartbeat tasks")
    }

    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(false)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::BlocksApprovalAndWork
    }

    fn is_run_by_scheduler(&self) -> bool {
        true
    }

    /// A task belongs to no agent session, so it can only be allowed always.
    fn check_repeat_approval(&self, answer: &OwnerAnswer) -> Result<(), &'static str> {
        if *answer == OwnerAnswer::Always {
            Ok(())
        } else {
            Err(ONLY_ONCE)
        }
    }

    fn expire_if_obsolete(&self, context: &Context) -> Result<()> {
        heartbeat::sync_with_file(context)
    }

    fn on_answer(
        &self,
        owner: &Owner,
        context: &Context,
        tx: &Tx,
        answer: &OwnerAnswer,
    ) -> Result<()> {
        match answer {
            OwnerAnswer::Always => owner.set_task_allowed(context, &self.seal, true),
            OwnerAnswer::Deny { .. } => heartbeat::record_result(
                tx,
                &self.task_id,
                RunResult::Denied,
                answer.reason(),
                None,
            ),
            OwnerAnswer::Approve { .. } | OwnerAnswer::WithRules(_) | OwnerAnswer::Reply(_) => {
                Ok(())
            }
        }
    }
}

impl PayloadWork for TelegramPair {
    fn perform(&self, work: &WorkContext) -> Result<Value> {
        pairing::pair_user(work.tx, self)?;
        Ok(json!({"success": true, "userId": self.user_id}))
    }

    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(true)
    }

    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn on_answer(&self, _: &Owner, _: &Context, tx: &Tx, answer: &OwnerAnswer) -> Result<()> {
        if !answer.is_approval() {
            pairing::notify_denied(tx, self)?;
        }
        Ok(())
    }
}

impl PayloadWork for ToolCall {
    /// There is nothing to do here, because the waiting hook passes the answer on to the host.
    fn perform(&self, _: &WorkContext) -> Result<Value> {
        Ok(Value::Null)
    }

    fn is_safe_to_repeat(&self, _: &Context, _: &Request) -> Result<bool> {
        Ok(true)
    }

    /// A halt denies the pending calls itself, and the hook asks about no new ones.
    fn halt_effect(&self) -> HaltEffect {
        HaltEffect::Unaffected
    }

    fn takes_reply(&self) -> bool {
        matches!(self.call.action, CallAction::Question { .. })
    }

    fn check_reply(&self, reply: Option<&str>) -> Result<(), &'static str> {
        let CallAction::Question { questions } = &self.call.action else {
            return Ok(());
        };
        let answers = pair_with_answers(questions, reply.unwrap_or_default());
        answers.map(drop).ok_or(ANSWERS_NEEDED)
    }

    fn check_repeat_approval(&self, _: &OwnerAnswer) -> Result<(), &'static str> {
        if self.call.action.asks_user() {
            Err("No rule can answer a question or accept a plan, so each is decided only once.")
        } else if self.rules.is_empty() {
            Err("No rule can allow this call, so it can be approved only once. Its card says why.")
        } else {
            Ok(())
        }
    }

    fn on_answer(
        &self,
        owner: &Owner,
        context: &Context,
        tx: &Tx,
        answer: &OwnerAnswer,
    ) -> Result<()> {
        pending_calls::record_decision(tx, self, answer.is_approval())?;
        match answer {
            OwnerAnswer::Always => owner.add_rules(context, &self.rules),
            OwnerAnswer::WithRules(rules) => owner.add_rules(context, rules),
            OwnerAnswer::Approve { .. } | OwnerAnswer::Reply(_) | OwnerAnswer::Deny { .. } => {
                Ok(())
            }
        }
    }
}
