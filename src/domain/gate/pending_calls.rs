//! Calls that wait for the owner's decision.
//!
//! The hook of a waiting call holds a file lock. If the hook dies the lock is released, which is
//! how other processes know that its request has to expire.

use std::fs::File;

use anyhow::{Result, ensure};
use serde_json::json;

use super::masked_paths::{would_hide_an_action, would_mask_a_path};
use super::policy::suggestions::{self, CallRules};
use super::policy::{PathContext, Ruling};
use crate::base::config::Config;
use crate::base::model::classifier::ClassifierAdvice;
use crate::base::model::gate::{AnsweredCall, CallAction, HostCall, SandboxEscape, ToolCall};
use crate::base::model::preview::Preview;
use crate::base::model::{Actor, Payload, Request, RequestType, Sha256Hash, Source};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::redact::{Maskable as _, Redactor};
use crate::domain::context::Context;
use crate::domain::requests::halt;
use crate::domain::requests::queue::{self, NewRequest};
use crate::domain::telegram::BotHealth;
use crate::store::Tx;

const MAX_PAYLOAD_BYTES: usize = 4 << 20;
const MAX_SEARCHED_ADDRESSES: usize = 8;

impl HostCall {
    pub fn actor(&self) -> Actor {
        Actor {
            source: Source::Hook,
            ..Actor::agent(&self.host.to_string(), &self.session)
        }
    }

    /// A hash that identifies the call, whichever hook event the host reports it through.
    pub fn digest(&self) -> Result<Sha256Hash> {
        // Events can differ in their name for a tool, so the name counts only where the action
        // does not say what the call does.
        let tool = match self.action {
            CallAction::Other { .. } | CallAction::Opaque { .. } => self.tool.as_str(),
            _ => "",
        };
        let identity = (&self.session, &self.cwd, tool, &self.action);
        let widened_by = (&self.sandbox_escape, &self.unknown_fields);
        Ok(Sha256Hash::of_json(&(identity, widened_by))?)
    }

    /// The redactor for what is said about this call. A reason or a description quotes its words
    /// out of their place, and cuts them short.
    pub fn redactor_for_excerpts(&self, redactor: &Redactor) -> Redactor {
        let reaches = self.sandbox_escape.iter().flat_map(|it| &it.reaches);
        let mut redactor = redactor.knowing_secrets_of(&self.summary());
        for address in reaches.take(MAX_SEARCHED_ADDRESSES) {
            redactor = redactor.knowing_secrets_of(address);
        }
        redactor
    }

    /// The command, or the tool and its targets. It leaves out the tool's other input, such as
    /// the text that an edit writes.
    pub fn summary(&self) -> String {
        let targets = match &self.action {
            CallAction::Shell { command } => return command.clone(),
            CallAction::Read { paths } | CallAction::List { paths } => paths.join(" "),
            CallAction::Fetch { urls, .. } => urls.join(" "),
            CallAction::Edit { files } => {
                let folder = format!("{}/", self.cwd);
                let paths = files
                    .iter()
                    .map(|file| file.path.strip_prefix(&folder).unwrap_or(&file.path));
                paths.collect::<Vec<_>>().join(" ")
            }
            CallAction::Question { questions } => {
                let texts = questions.iter().map(|it| it.question.as_str());
                return texts.collect::<Vec<_>>().join(" ");
            }
            CallAction::Plan { plan } => {
                let first_line = plan.trim().trim_start_matches('#').lines().next();
                let title = first_line.unwrap_or("(empty)").trim();
                return format!("Plan: {}", title.trim_start_matches("Plan: "));
            }
            _ => return self.tool.clone(),
        };
        format!("{} {targets}", self.tool)
    }
}

/// Puts a way out of the sandbox before a call's summary, where no list can cut it off.
pub fn flag_escape(summary: String, escape: Option<&SandboxEscape>) -> String {
    match escape {
        Some(escape) if escape.runs_outside => format!("[leaves sandbox] {summary}"),
        Some(escape) => format!("[reaches {}] {summary}", escape.reaches.join(" ")),
        None => summary,
    }
}

/// Whether somebody would see a new card, in an open console or on a phone.
pub fn is_attended(context: &Context, config: &Config) -> Result<bool> {
    let is_console_open = disk::has_shared_lock(&context.home.console_lock());
    Ok(is_console_open || has_reachable_approver(context, config)?)
}

/// Whether the bot can send a card to at least one approver.
pub fn has_reachable_approver(context: &Context, config: &Config) -> Result<bool> {
    let health = BotHealth::of(context, config, &context.store.bot_state()?)?;
    if !matches!(health, BotHealth::Ok | BotHealth::BlockedBy(_)) {
        return Ok(false);
    }
    let users = context.store.telegram_users()?;
    Ok(users.iter().any(|user| user.approver && !user.blocked))
}

/// What goes on a call's card.
pub struct NewCard<'a> {
    pub call: &'a HostCall,
    /// The call as the owner will see it, with its edits worked out against the disk.
    pub preview: &'a HostCall,
    pub ruling: &'a Ruling,
    pub advice: Option<ClassifierAdvice>,
    pub is_also_at_terminal: bool,
    pub call_number: Option<i64>,
    pub previews: Vec<Preview>,
}

/// Puts the call in the inbox. Returns its request, and the lock to hold until that is decided.
pub fn submit(
    context: &Context,
    config: &Config,
    paths: &PathContext,
    card: NewCard,
) -> Result<(Request, File)> {
    let call = card.call;
    let redactor = context.redactor()?;
    if let CallAction::Shell { command } = &call.action {
        ensure!(
            !would_mask_a_path(command, paths, &redactor),
            "part of this command would be masked as a credential, so the owner could not review \
             it; keep the key in a file and pass that file's name"
        );
        ensure!(
            !would_hide_an_action(command, paths, &redactor),
            "a program or a path in this command stands where a password would, so it would be \
             masked and the owner could not review it; write it without that name or option"
        );
    }

    let mut concerns = card.ruling.concerns();
    let mut shown = card.preview.clone();
    let call_redactor = call.redactor_for_excerpts(&redactor);
    concerns.mask_text(&call_redactor);
    shown.claim.mask_text(&call_redactor);
    let project = paths.project_name();
    // A rule for the project would not cover a call that runs somewhere else.
    let rules = if paths.runs_outside_project() {
        Vec::new()
    } else {
        CallRules::new(call, project.as_deref(), &concerns, &redactor).by_default()
    };
    let payload = ToolCall {
        call: shown,
        digest: call.digest()?,
        project,
        rules,
        concerns,
        advice: card.advice,
        is_also_at_terminal: card.is_also_at_terminal,
        call_number: card.call_number,
        previews: card.previews,
    };
    ensure!(
        serde_json::to_string(&payload)?.len() <= MAX_PAYLOAD_BYTES,
        "this call is over the limit of 4 MiB for review; make it in smaller steps"
    );

    let new_request = NewRequest {
        by: &call.actor(),
        summary: &flag_escape(call.summary(), call.sandbox_escape.as_ref()),
        // Two hooks share a request only if the host says that they are about the same call.
        identity: call.call_id.as_ref().map(|id| json!([id, payload.digest])),
        payload: Payload::ToolCall(Box::new(payload)),
    };
    disk::create_folder(&context.home.waiting_hook_locks())?;
    context.store.write(|tx| {
        halt::refuse_if_session_halted(tx, &call.session)?;
        let request = queue::submit(tx, config, new_request)?;
        // The lock is taken before the commit, so nobody sees the request without it.
        let lock = disk::lock_shared(&context.home.waiting_hook_lock(&request.id))?;
        Ok((request, lock))
    })
}

/// Removes the request's lock file, once no hook waits for it any more.
pub fn remove_lock_file(home: &Home, request: &Request) {
    // Another hook for the same call may have removed it.
    let removed = disk::unless_missing(std::fs::remove_file(home.waiting_hook_lock(&request.id)));
    if let Err(error) = removed {
        tracing::warn!("cannot remove the lock of request {}: {error}", request.id);
    }
}

/// Expires the requests whose hooks have died.
pub fn expire_abandoned(context: &Context) -> Result<()> {
    for request in context.store.pending_of_type(RequestType::ToolCall)? {
        if !disk::has_shared_lock(&context.home.waiting_hook_lock(&request.id)) {
            queue::expire_if_pending(&context.store, &request.id, Some(queue::HOOK_DIED_REASON))?;
            remove_lock_file(&context.home, &request);
        }
    }
    Ok(())
}

/// Adds the owner's decision to the history from which rules are suggested and replayed.
pub fn record_decision(tx: &Tx, payload: &ToolCall, was_approved: bool) -> Result<()> {
    // No rule could have answered the agent's own question, or one that only its host had.
    if payload.concerns.is_empty() {
        return Ok(());
    }
    tx.add_answered_call(
        &tx.redactor
            .mask_record(AnsweredCall::of(payload, was_approved)),
    )
}

impl AnsweredCall {
    pub fn of(payload: &ToolCall, was_approved: bool) -> Self {
        // Matching a rule needs none of the prose, so it is not kept.
        let mut concerns = payload.concerns.clone();
        for concern in &mut concerns {
            concern.text.clear();
            concern.reason.clear();
            concern.description.clear();
        }
        Self {
            tool: payload.call.tool.clone(),
            session: payload.call.session.clone(),
            project: payload.project.clone(),
            concerns,
            shape: suggestions::shape_of(payload),
            was_approved,
            advised: payload.advice.as_ref().and_then(|advice| advice.decision),
        }
    }
}
