//! Works out what the `balanced` profile would have spared a strict home.
//!
//! Past calls are judged again, against the disk and the rules as they are now, so the result is
//! an estimate. A call that `balanced` would leave to the host does not count as spared.

use std::cmp::Reverse;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::policy::rules::RulesFile;
use super::policy::{self, Disk, PathContext};
use crate::base::config::Config;
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{CallAction, HostCall, HostName, Rule, Segment, SettledBy, Verdict};
use crate::base::model::{Payload, RequestStatus, Timestamp};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::requests::halt;
use crate::store::RequestFilter;
use crate::store::audit::AuditEvent;

pub const TURN_ON_BALANCED: &str = "mudpuppy config set gate.profile balanced";

const MAX_PROMPTS: usize = 300;
/// Most entries are about calls that passed, so this many hold a few hundred prompts.
const MAX_AUDIT_ENTRIES: usize = 4000;
/// After this long, the prompts that have been judged so far have to do.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// A host may report one call through several events, and they come within this time.
const SAME_CALL_WITHIN: Duration = Duration::from_secs(10);

/// Rebuilds a call's action from its host, its tool and its summary, which is all that the audit
/// log has. Only the `hosts` layer knows what a tool does.
pub type ActionFromSummary = fn(&HostName, &str, &str) -> CallAction;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SparedPrompts {
    pub prompts: usize,
    pub spared: usize,
    /// Those of the spared calls that the owner denied.
    pub allowed_but_denied: usize,
}

impl SparedPrompts {
    /// Returns `None` unless the home is strict and would have been spared something.
    pub fn estimate(
        context: &Context,
        config: &Config,
        action_from_summary: ActionFromSummary,
    ) -> Result<Option<Self>> {
        if config.gate.profile != Profile::Strict {
            return Ok(None);
        }
        let mut prompts = from_cards(context)?;
        add_from_audit_log(context, &mut prompts, action_from_summary)?;
        prompts.sort_by_key(|prompt| Reverse(prompt.opened_at));

        // With a broken file nothing is allowed, and whoever reads the rules reports that.
        let rules = RulesFile::load(&context.home).map(RulesFile::into_rules);
        let started = Instant::now();
        let mut estimate = Self::default();
        for prompt in prompts.iter().take(MAX_PROMPTS) {
            if started.elapsed() > TIME_LIMIT {
                break;
            }
            estimate.prompts += 1;
            if prompt.is_spared(context, config, &rules) {
                estimate.spared += 1;
                estimate.allowed_but_denied += usize::from(prompt.was_denied);
            }
        }
        Ok((estimate.spared > 0).then_some(estimate))
    }
}

impl fmt::Display for SparedPrompts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "balanced would have spared {} of your last {}, and allowed {} that you denied",
            self.spared,
            plural(self.prompts, "prompt"),
            self.allowed_but_denied
        )
    }
}

/// One time that the gate had somebody asked, on a card or at the host's own prompt.
struct PastPrompt {
    call: HostCall,
    summary: String,
    /// `None` if only the working folder is known.
    project: Option<PathBuf>,
    opened_at: Timestamp,
    closed_at: Timestamp,
    was_denied: bool,
}

impl PastPrompt {
    fn is_spared(&self, context: &Context, config: &Config, rules: &Result<Vec<Rule>>) -> bool {
        let disk = if self.call.is_remote {
            Disk::Remote
        } else {
            Disk::Local
        };
        let mut paths = PathContext::new(&context.home, config, self.call.cwd.as_ref(), disk);
        if self.project.is_some() {
            paths = paths.in_project(self.project.clone());
        }
        let ruling = policy::judge(&self.call, &paths, rules, Profile::Balanced);
        // A call that rules allow by now, with no help from the profile, is not its doing.
        let needs_profile = |it: &Segment| it.rule.is_none() && it.effect > Some(Effect::Read);
        ruling.verdict == Verdict::Allow && ruling.segments.iter().any(needs_profile)
    }

    fn is_open_at(&self, time: Timestamp) -> bool {
        self.opened_at.minus(SAME_CALL_WITHIN) <= time
            && time <= self.closed_at.plus(SAME_CALL_WITHIN)
    }
}

fn from_cards(context: &Context) -> Result<Vec<PastPrompt>> {
    let filter = RequestFilter::DecidedCalls(MAX_PROMPTS as u32);
    let mut prompts = Vec::new();
    for request in context.store.requests(filter)? {
        // A halt denies cards too, but that says nothing about the call.
        let was_denied = request.status == RequestStatus::Denied && !halt::has_denied(&request);
        let Payload::ToolCall(payload) = request.payload else {
            continue;
        };
        // A card with no concerns is the question of a host or an agent, and no profile spares it.
        if payload.concerns.is_empty() {
            continue;
        }
        prompts.push(PastPrompt {
            summary: payload.call.summary(),
            call: payload.call,
            project: payload.project.map(PathBuf::from),
            opened_at: request.created_at,
            closed_at: request.decided_at.unwrap_or(request.created_at),
            was_denied,
        });
    }
    Ok(prompts)
}

/// Adds the calls that were left to a host's own prompt and got no card.
fn add_from_audit_log(
    context: &Context,
    prompts: &mut Vec<PastPrompt>,
    action_from_summary: ActionFromSummary,
) -> Result<()> {
    let (_, tail) = context.store.follow_audit_log(MAX_AUDIT_ENTRIES)?;
    // The start of a command says nothing about the rest of it.
    for entry in tail.entries.into_iter().filter(|it| !it.is_truncated()) {
        let Some(AuditEvent::ToolCall {
            host,
            tool,
            call: summary,
            cwd,
            sandbox_escape,
            decision,
            settled_by: SettledBy::Host,
            // Such a call may have run with no prompt at all.
            is_left_to_host: false,
            ..
        }) = entry.event()
        else {
            continue;
        };
        let session = entry.session.unwrap_or_default();
        let is_same_call = |it: &PastPrompt| it.call.session == session && it.summary == summary;
        let has_begun = |it: &PastPrompt| it.opened_at <= entry.timestamp;
        if decision == Verdict::Deny {
            let asked = prompts
                .iter_mut()
                .filter(|it| is_same_call(it) && has_begun(it));
            if let Some(refused) = asked.max_by_key(|it| it.opened_at) {
                refused.was_denied = true;
            }
        }
        let is_known = |it: &PastPrompt| is_same_call(it) && it.is_open_at(entry.timestamp);
        if decision != Verdict::Ask || prompts.iter().any(is_known) {
            continue;
        }
        let record = context.store.agent_session(&session)?;
        prompts.push(PastPrompt {
            call: HostCall {
                action: action_from_summary(&host, &tool, &summary),
                host,
                session,
                cwd,
                tool,
                sandbox_escape,
                ..HostCall::default()
            },
            summary,
            project: record.and_then(|it| it.project).map(PathBuf::from),
            opened_at: entry.timestamp,
            closed_at: entry.timestamp,
            was_denied: false,
        });
    }
    Ok(())
}
