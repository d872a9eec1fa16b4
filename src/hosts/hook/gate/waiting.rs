//! The gate's last step: the call waits in the inbox until somebody answers or its time runs out.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;

use super::{Escalation, Gate, Settlement};
use crate::base::config::Unattended;
use crate::base::model::gate::{CallAction, HostCall, SettledBy, Verdict};
use crate::base::model::session::HostPrompt;
use crate::base::model::timeline::CallDecision;
use crate::base::model::{Request, RequestStatus, Source};
use crate::base::os::disk::FileStamp;
use crate::domain::gate::edit_preview;
use crate::domain::gate::host_prompts::{self, TerminalAnswer};
use crate::domain::gate::pending_calls::{self, NewCard};
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::policy::{self, Ruling};
use crate::domain::gate::preview::{Previewer, RECHECK_TIME_LIMIT};
use crate::domain::gate::release;
use crate::domain::requests::{halt, queue};
use crate::hosts::hook::event::HookEvent;
use crate::hosts::host::Prompting;
use crate::store;

const HOOK_STOPPED: &str = "the hook was stopped before the owner answered, so this call did not \
    run. Make it again if it is still needed";
const FILE_CHANGED: &str = "a file changed while this call waited, so it would no longer do what \
    the owner approved. Read the file again, and make a new call if it is still needed";
const PREVIEW_CHANGED: &str = "what this call would push, delete or run changed while it waited, \
    or could not be checked again, so it may no longer be what the owner approved. Make a new call \
    if it is still needed";
const RULE_IS_GONE: &str = "the rules changed again just as one of them allowed this call, so it \
    did not run. Make it again if it is still needed";
const STILL_AT_TERMINAL: &str = "nobody answered in time, but the agent's terminal still asks";

impl Gate<'_> {
    /// Puts the call in the owner's inbox, and waits until it is decided or expires.
    pub(super) fn ask_owner(&self, escalation: Escalation) -> Result<Settlement> {
        let context = self.context;
        let call = self.call_for_card();
        let preview_now = || edit_preview::with_whole_file_edits(&call, &self.paths.cwd);
        let shown = preview_now();
        let stored = edit_preview::with_excerpts(&shown, &context.redactor()?);
        let previewer = Previewer::of(self.call, &self.paths, &escalation.ruling.concerns());
        let consequences = previewer.as_ref().map(Previewer::look).unwrap_or_default();
        let previews = consequences.previews(&context.redactor()?);
        // The lock tells other processes that this hook is still waiting.
        let (request, call_number, _lock) = context.store.write(|tx| {
            let call_number = self.record_waiting(tx, &escalation.ruling)?;
            let card = NewCard {
                call: &call,
                preview: &stored,
                ruling: &escalation.ruling,
                advice: escalation.advice.clone(),
                is_also_at_terminal: self.is_terminal_asking(&escalation),
                call_number,
                previews,
            };
            let (request, lock) = pending_calls::submit(context, self.config, &self.paths, card)?;
            if let Some(number) = call_number {
                tx.set_call_decision(number, &CallDecision::waiting(Some(request.id.clone())))?;
            }
            if self.format.event == HookEvent::PermissionRequest {
                let request_id = Some(request.id.clone());
                let prompt = self.host_prompt(&escalation)?;
                host_prompts::add(
                    tx,
                    HostPrompt {
                        request_id,
                        ..prompt
                    },
                )?;
            }
            Ok((request, call_number, lock))
        })?;

        let closed = self.wait_until_closed(&request, &escalation)?;
        pending_calls::remove_lock_file(&context.home, &request);

        if closed.was_released() {
            return Ok(Settlement {
                call_number,
                ..self.settle_by_new_rule(closed)?
            });
        }
        let mut settlement = self.settle_by_card(&closed, &escalation)?;
        // Trust and a batch approve by the card, which is older than a rule that was added since.
        if settlement.was_approved() {
            let ruling = self.judge_again();
            if ruling.verdict == Verdict::Deny {
                settlement = Settlement::deny(SettledBy::Policy, ruling.reason);
            }
        }
        if settlement.was_approved() && !edit_preview::is_same_change(&shown, &preview_now()) {
            settlement = Settlement::deny(SettledBy::Policy, FILE_CHANGED.to_owned());
        }
        if let Some(previewer) = previewer.filter(|_| settlement.was_approved()) {
            let time_left = self.time_left(&escalation);
            self.watchdog.set_time_limit(time_left + RECHECK_TIME_LIMIT);
            if !previewer.still_holds(&consequences) {
                settlement = Settlement::deny(SettledBy::Policy, PREVIEW_CHANGED.to_owned());
            }
        }
        // Rules that matched some of the segments still get their hits counted.
        settlement.ruling.segments = escalation.ruling.segments;
        settlement.call_number = call_number;
        Ok(settlement)
    }

    /// An inert call gets a card only by the owner's rule. They will then want to see its input.
    fn call_for_card(&self) -> Cow<'_, HostCall> {
        if self.call.action != CallAction::Inert {
            return Cow::Borrowed(self.call);
        }
        let input = self.payload.tool_input.clone();
        Cow::Owned(HostCall {
            action: CallAction::Other { input },
            ..self.call.clone()
        })
    }

    /// Whether the host's prompt stays open when the card has run out of time. A run that is meant
    /// to go on without its user must not stop there for good.
    fn leaves_prompt_open(&self, escalation: &Escalation) -> bool {
        let is_unattended = self.config.gate.unattended == Unattended::Wait
            || self.format.host.runs_unattended(self.payload);
        self.is_terminal_asking(escalation) && (!is_unattended || self.call.action.asks_user())
    }

    /// Whether the host shows its own prompt for this call while this hook waits.
    fn is_terminal_asking(&self, escalation: &Escalation) -> bool {
        self.format.event == HookEvent::PermissionRequest
            && escalation.prompting == Prompting::Alongside
    }

    fn time_left(&self, escalation: &Escalation) -> Duration {
        let timeout = self.config.gate.timeout.0;
        timeout.saturating_sub(escalation.started.elapsed())
    }

    fn wait_until_closed(&self, request: &Request, escalation: &Escalation) -> Result<Request> {
        let store = &self.context.store;
        let time_left = || self.time_left(escalation);
        self.watchdog.set_time_limit(time_left());

        let is_terminal_asking = self.is_terminal_asking(escalation);
        let answer_at_terminal =
            |answer| store.write(|tx| host_prompts::close_card(tx, &request.id, answer));
        let expire = |reason| queue::expire_if_pending(store, &request.id, reason);
        let call_id = escalation.call_id.as_deref();
        let mut prompt = self.format.host.watch_prompt(self.payload, call_id);

        // The rules may have changed since they were read, so the first look always judges.
        let mut judged_rules = None;

        store::block_until(store.home(), || {
            halt::record_from_file(store)?;
            let is_stopped = escalation.stop.is_requested();
            let is_overdue = time_left().is_zero() || request.is_overdue();
            if is_stopped && is_terminal_asking {
                answer_at_terminal(TerminalAnswer::No)?;
            } else if is_stopped || (self.is_host_gone)() {
                expire(Some(queue::HOOK_DIED_REASON))?;
            } else if is_overdue {
                expire(
                    self.leaves_prompt_open(escalation)
                        .then_some(STILL_AT_TERMINAL),
                )?;
            } else if is_terminal_asking
                && let Some(answer) = prompt.as_mut().and_then(|prompt| prompt.answer())
            {
                answer_at_terminal(answer)?;
            } else {
                let rules = Some(FileStamp::of(&store.home().rules()));
                if judged_rules != rules {
                    judged_rules = rules;
                    self.release_if_covered(request, escalation)?;
                }
            }
            if store.is_request_pending(&request.id)? {
                return Ok(None);
            }
            Ok(Some(queue::find(store, &request.id)?))
        })
    }

    /// Closes the card if a rule allows the call by now.
    fn release_if_covered(&self, request: &Request, escalation: &Escalation) -> Result<()> {
        if !request.payload.call().is_some_and(release::can_be_released) {
            return Ok(());
        }
        let concerns = escalation.ruling.concerns();
        let Some(reason) = release::reason_to_release(&concerns, &self.judge_again()) else {
            return Ok(());
        };
        let store = &self.context.store;
        store.write(|tx| release::close_card(tx, &request.id, &reason))
    }

    /// The file is parsed here, because the cache would need the database, which may be busy.
    fn judge_again(&self) -> Ruling {
        let rules = RulesFile::load(&self.context.home).map(RulesFile::into_rules);
        policy::judge(self.call, &self.paths, &rules, self.config.gate.profile)
    }

    /// Another hook for the same call may have released it, so this one judges it once more.
    fn settle_by_new_rule(&self, closed: Request) -> Result<Settlement> {
        if let Some(denial) = self.deny_if_halted()? {
            return Ok(denial);
        }
        let mut ruling = self.judge_again();
        if ruling.verdict != Verdict::Allow {
            return Ok(Settlement::deny(SettledBy::Policy, RULE_IS_GONE.to_owned()));
        }
        if let Some(reason) = closed.reason {
            ruling.reason = reason;
        }
        Ok(Settlement::new(ruling, SettledBy::Policy))
    }

    fn settle_by_card(&self, closed: &Request, escalation: &Escalation) -> Result<Settlement> {
        let was_at_terminal = closed.decided_via == Some(Source::Terminal);
        Ok(match closed.status {
            RequestStatus::Approved if was_at_terminal => {
                Settlement::at_terminal(TerminalAnswer::Yes)
            }
            RequestStatus::Denied if was_at_terminal => Settlement::at_terminal(TerminalAnswer::No),
            // The host stops this hook after a no at its prompt, and ignores what it replies.
            RequestStatus::Approved
                if self.is_terminal_asking(escalation) && escalation.stop.is_requested() =>
            {
                Settlement::deny(
                    SettledBy::Host,
                    TerminalAnswer::No.describe_overruling(closed),
                )
            }
            RequestStatus::Approved => Settlement {
                reply: closed.reason.clone(),
                ..Settlement::allow(SettledBy::Owner, "the owner approved it".to_owned())
            },
            // A halt denies every waiting call.
            RequestStatus::Denied => self
                .deny_if_halted()?
                .unwrap_or_else(|| self.denied_by_owner(closed)),
            _ if self.leaves_prompt_open(escalation) => {
                let ruling = Ruling::without_segments(Verdict::Ask, STILL_AT_TERMINAL.to_owned());
                Settlement::new(ruling, SettledBy::Host)
            }
            _ if closed.reason.as_deref() == Some(queue::HOOK_DIED_REASON) => {
                Settlement::deny(SettledBy::Timeout, HOOK_STOPPED.to_owned())
            }
            _ => timed_out(&escalation.ruling),
        })
    }

    fn denied_by_owner(&self, request: &Request) -> Settlement {
        let (denial, next_step) = match self.call.action {
            CallAction::Plan { .. } => ("the owner sent the plan back", "Revise it and ask again"),
            CallAction::Question { .. } => {
                ("the owner declined to answer", "Go on without an answer")
            }
            _ => (
                "the owner denied this call",
                "Do not try it by another route",
            ),
        };
        let reason = match &request.reason {
            Some(reason) => format!("{denial}: {reason}. {next_step}"),
            None => format!("{denial}. {next_step}"),
        };
        Settlement::deny(SettledBy::Owner, reason)
    }
}

fn timed_out(policy_ruling: &Ruling) -> Settlement {
    let reason = format!(
        "the owner did not answer in time, which is not a yes, so this call did not run. \
         Go on without it, or tell the owner that you need it. Why it needs approval: {}",
        policy_ruling.reason
    );
    Settlement::deny(SettledBy::Timeout, reason)
}
