//! `mudpuppy hook`: reads one payload from a host on standard input, and prints the reply.
//!
//! [`run`] is the entry point. It makes sure that any failure denies the call.

pub(super) mod action;
mod after_call;
mod answered;
mod arguments;
pub(super) mod call_report;
pub(super) mod event;
mod gate;
mod handler;
mod input;
mod patch;
pub(super) mod payload;
mod prompts;
pub(super) mod reply;
mod session_start;
mod sighting;
mod task_prompts;
mod turns;
mod watchdog;
mod whereabouts;

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};

use self::event::HookEvent;
use self::handler::EventHandler;
use self::input::RawPayload;
use self::payload::HookPayload;
use self::reply::{HookReply, ReplyFormat};
use self::watchdog::Watchdog;
use super::{DEFAULT_HOST, Host};
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;
use crate::base::text::{escape, whole_words};

const MAX_ERROR_CHARS: usize = 1000;

/// Every host blocks the call on this exit code if there is text on standard error. It is the
/// fallback for when the hook cannot tell which reply the host would understand.
const EXIT_BLOCK: u8 = 2;

/// Runs the hook. `installed_for` is the `--host` flag, and `is_remote` says that the agent runs on
/// another machine.
pub fn run(
    home: Option<PathBuf>,
    installed_for: Option<&'static dyn Host>,
    is_remote: bool,
) -> ExitCode {
    let report =
        watchdog::supervise(move |watchdog| handle_input(home, installed_for, is_remote, watchdog));

    let assumed_host = installed_for.unwrap_or(DEFAULT_HOST);
    let assumed_format = ReplyFormat::new(assumed_host, HookEvent::BeforeTool);
    let format = report.format.unwrap_or(assumed_format);
    let reply = match report.reply {
        Ok(reply) => reply,
        Err(error) => {
            let problem = describe_error(&error);
            tracing::error!("the hook failed: {error:#}");
            // The reply has to be printed even if standard error is closed.
            _ = writeln!(std::io::stderr(), "mudpuppy: {problem}");
            if format.event.gates_call() {
                deny_unchecked_call(&problem)
            } else if report.blocks_prompt_on_failure {
                deny_unrecorded_prompt(&problem)
            } else {
                HookReply::NoObjection
            }
        }
    };

    let printed = match format.render(reply) {
        Some(json) => writeln!(std::io::stdout(), "{json}"),
        None => Ok(()),
    };
    if report.format.is_some() && printed.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(EXIT_BLOCK)
    }
}

/// The error as one line that is safe to show to the agent.
fn describe_error(error: &anyhow::Error) -> String {
    let masked = Redactor::default().mask(&format!("{error:#}"));
    escape::line(&whole_words(&masked, MAX_ERROR_CHARS)).into_owned()
}

fn deny_unchecked_call(problem: &str) -> HookReply {
    HookReply::Deny(format!(
        "this call could not be checked, so it is denied: {problem}. Tell the owner"
    ))
}

fn deny_unrecorded_prompt(problem: &str) -> HookReply {
    HookReply::Deny(format!(
        "this message could not be recorded for the classifier: {problem}. Send it again"
    ))
}

/// Reads the payload and works out the reply. This runs on the worker thread.
fn handle_input(
    home: Option<PathBuf>,
    installed_for: Option<&'static dyn Host>,
    is_remote: bool,
    watchdog: &Watchdog,
) -> Result<HookReply> {
    let mut payload = read_payload(installed_for.unwrap_or(DEFAULT_HOST), watchdog)?;
    payload.is_remote = is_remote;
    payload.read_environment();

    let host = payload.host(installed_for);
    let format = ReplyFormat {
        host,
        event: payload.event(host)?,
        event_name: payload.known_event(host).map(|known| known.name),
        is_foreign_hook: installed_for.is_some_and(|other| other.name() != host.name()),
    };
    watchdog.set_reply_format(format);

    // No input causes a panic, so the test of what follows a panic has to ask for one.
    debug_assert!(std::env::var_os("MUDPUPPY_PANIC_IN_HOOK").is_none());

    if format.event == HookEvent::Other || payload.review_only == Some(true) {
        return Ok(HookReply::NoObjection);
    }
    let handler = EventHandler {
        is_from_setup: home.is_some() && installed_for.is_some(),
        home: &Home::locate(home)?,
        payload: &payload,
        format,
        installed_for,
        watchdog,
    };
    handler.handle()
}

/// Reads the payload. If it is unusable, the watchdog is told how its host wants to hear of that.
fn read_payload(assumed_host: &'static dyn Host, watchdog: &Watchdog) -> Result<HookPayload> {
    let raw = RawPayload::read()?;
    let payload = raw.parse().and_then(|json| {
        // Hosts ignore the exit code for this event, so even an invalid payload needs a proper reply.
        if json["hook_event_name"] == "PermissionRequest" {
            watchdog.set_reply_format(ReplyFormat::new(assumed_host, HookEvent::PermissionRequest));
        }
        // Serde's own message is left out, because it quotes the value, which may be a secret.
        let payload = serde_json::from_value(json).ok();
        payload.context("a field of the payload has the wrong type")
    });
    // To block a report would hide a call's result from the agent, or keep its turn from ending.
    if payload.is_err()
        && let Some(name) = raw.event_name()
        && let Some(known) = payload::event_named(&name, assumed_host)
        && known.event.only_reports()
    {
        watchdog.set_reply_format(ReplyFormat::new(assumed_host, known.event));
        raw.discard_rest()?;
    }
    payload
}
