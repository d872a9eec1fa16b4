//! A call that waits for the owner. Its hook holds a lock for as long as it lives, so a card never outlasts it unnoticed.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::policy::{self, PathContext, Verdict, suggestions};
use crate::base::config::Config;
use crate::base::model::classifier::ClassifierAdvice;
use crate::base::model::gate::{AnsweredCall, CallAction, FileEdit, HostCall, ToolCall};
use crate::base::model::{Actor, Payload, Request, RequestType, Sha256Hash, Source};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::SecretMatch;
use crate::domain::context::Context;
use crate::domain::requests::halt;
use crate::domain::requests::queue::{self, NewRequest};
use crate::domain::telegram::BotHealth;
use crate::store::Tx;

const LARGEST_CARD: usize = 4 << 20;
const LARGEST_FILE_SHOWN: usize = 1 << 20;

impl HostCall {
    pub fn actor(&self) -> Actor {
        Actor {
            source: Source::Hook,
            ..Actor::agent(&self.host.to_string(), &self.session)
        }
    }

    /// The same for each route by which a host reports one call.
    pub fn digest(&self) -> Result<Sha256Hash> {
        let tool = if matches!(
            self.action,
            CallAction::Other { .. } | CallAction::Opaque { .. }
        ) {
            &self.tool
        } else {
            ""
        };
        Ok(Sha256Hash::of_json(&(
            &self.session,
            &self.cwd,
            tool,
            &self.action,
        ))?)
    }

    /// One line. It never holds what is written to a file or saved as a memory.
    pub fn summary(&self) -> String {
        match &self.action {
            CallAction::Shell { command } => command.clone(),
            CallAction::Read { paths }
            | CallAction::List { paths }
            | CallAction::Fetch { urls: paths, .. } => {
                format!("{} {}", self.tool, paths.join(" "))
            }
            CallAction::Edit { files } => {
                let folder = format!("{}/", self.cwd);
                let paths = files
                    .iter()
                    .map(|file| file.path.strip_prefix(&folder).unwrap_or(&file.path));
                format!("{} {}", self.tool, paths.collect::<Vec<_>>().join(" "))
            }
            _ => self.tool.clone(),
        }
    }
}

/// Whether a card would be seen now.
pub fn is_attended(context: &Context, config: &Config) -> Result<bool> {
    Ok(disk::is_shared(&context.home.console_lock()) || has_approver_in_reach(context, config)?)
}

pub fn has_approver_in_reach(context: &Context, config: &Config) -> Result<bool> {
    let can_send = matches!(
        BotHealth::of(context, config, &context.store.bot_state()?)?,
        BotHealth::Ok | BotHealth::BlockedBy(_)
    );
    Ok(can_send
        && context
            .store
            .telegram_users()?
            .iter()
            .any(|person| person.approver && !person.blocked))
}

fn lock_of(home: &Home, request: &str) -> PathBuf {
    home.data().join("waiting").join(request)
}

/// Returns the card, and the lock to hold while waiting for its answer.
pub fn ask(
    context: &Context,
    config: &Config,
    call: &HostCall,
    places: &PathContext,
    verdict: &Verdict,
    advice: Option<ClassifierAdvice>,
) -> Result<(Request, File)> {
    let (redactor, concerns, digest) = (context.redactor()?, verdict.concerns(), call.digest()?);
    if let CallAction::Shell { command } = &call.action {
        // A path can be made to look like a credential, and would then run unseen.
        let may_be_a_path = |found: &SecretMatch| {
            let text = &command[found.range.clone()];
            found.kind == "private-key"
                || text
                    .split_inclusive('/')
                    .find(|part| *part != "/")
                    .is_some_and(|first| {
                        let start = if text.starts_with('/') {
                            Path::new("/")
                        } else {
                            &places.cwd
                        };
                        start.join(first).exists()
                    })
        };
        ensure!(
            !redactor.find(command).iter().any(may_be_a_path),
            "part of this command would be masked as a credential, so the owner could not review it; keep keys in files"
        );
    }
    let rules = suggestions::narrowest(call, places.project.as_deref(), &concerns, &redactor);
    let mut card = ToolCall {
        call: call.clone(),
        digest: digest.clone(),
        project: places.project_name(),
        concerns,
        rules,
        advice,
    };
    if let CallAction::Edit { files } = &mut card.call.action {
        files
            .iter_mut()
            .for_each(|file| set_against_disk(file, places));
    }

    ensure!(
        serde_json::to_string(&card)?.len() <= LARGEST_CARD,
        "this call is over the limit of 4 MiB for review; make it in smaller steps"
    );
    let payload = Payload::ToolCall(Box::new(card));
    let identity = call.call_id.as_ref().map(|id| json!([id, digest]));
    disk::create_folder(&lock_of(&context.home, ""))?;
    context.store.write(|tx| {
        halt::refuse_if_halted(tx)?;
        let request = queue::submit(
            tx,
            config,
            NewRequest {
                by: &call.actor(),
                summary: &call.summary(),
                payload,
                identity,
            },
        )?;
        let lock = disk::lock_shared(&lock_of(&context.home, &request.id))?;
        Ok((request, lock))
    })
}

/// So that the diff has its context and its true line numbers. A file that may hold credentials is not read for this.
fn set_against_disk(file: &mut FileEdit, places: &PathContext) {
    let path = policy::resolve(&places.cwd.join(&file.path));
    let bytes = (!policy::is_credential(&path))
        .then(|| disk::read(&path, LARGEST_FILE_SHOWN).ok().flatten())
        .flatten();
    let Some(old) = bytes
        .and_then(|bytes| DecodedText::new(&bytes).ok())
        .map(|decoded| decoded.text)
    else {
        return;
    };
    let changed = |text: String, (piece, new): &(Option<String>, String)| match piece {
        None => Some(new.replace("\r\n", "\n")),
        Some(piece) => {
            (text.matches(piece.as_str()).count() == 1).then(|| text.replace(piece.as_str(), new))
        }
    };
    if let Some(new) = if file.deletes {
        Some(String::new())
    } else {
        file.changes.iter().try_fold(old.clone(), changed)
    } {
        file.changes = vec![(Some(old), new)];
    }
}

/// The hook has its answer, or gives up.
pub fn leave(home: &Home, request: &Request) {
    // Another hook for the same call may have removed it.
    _ = std::fs::remove_file(lock_of(home, &request.id));
}

pub fn expire_abandoned(context: &Context) -> Result<()> {
    for call in context.store.pending_of_type(RequestType::ToolCall)? {
        if !disk::is_shared(&lock_of(&context.home, &call.id)) {
            queue::expire_if_pending(&context.store, &call.id, Some(queue::WAITER_GONE))?;
            leave(&context.home, &call);
        }
    }
    Ok(())
}

pub fn note_answer(tx: &Tx, card: &ToolCall, was_approved: bool) -> Result<()> {
    let shape = if let [rule] = &card.rules[..] {
        Some(rule.clone()).filter(suggestions::can_be_offered)
    } else {
        None
    };
    let brief = |concern: &crate::base::model::gate::Segment| crate::base::model::gate::Segment {
        text: String::new(),
        reason: String::new(),
        ..concern.clone()
    };
    let (tool, session, concerns) = (
        card.call.tool.clone(),
        card.call.session.clone(),
        card.concerns.iter().map(brief).collect(),
    );
    tx.add_answered_call(&tx.redactor.mask_record(AnsweredCall {
        tool,
        session,
        project: card.project.clone(),
        concerns,
        shape,
        was_approved,
        advised: card.advice.as_ref().and_then(|advice| advice.decision),
    }))
}
