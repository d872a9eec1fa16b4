//! `mudpuppy hook`. The work is done on a second thread, and the first one only waits for it and prints. So a panic, a
//! lock or a hang there still ends in a denial that the host understands.

mod gate;
mod patch;
mod payload;
mod reply;
mod session_start;

use std::io::{Read as _, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use self::payload::{Moment, Payload};
use self::reply::{Answer, Audience};
use crate::base::config::ConfigFile;
use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::os::home::Home;
use crate::base::text::redact::Masked;
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::gate::classifier::capture;
use crate::hosts::Host;
use crate::tools::Registry;

const PAYLOAD_LIMIT: usize = 16 << 20;
/// For anything but waiting on the owner or the model.
const PATIENCE: Duration = Duration::from_secs(8);
const STACK: usize = 32 << 20;
/// Every host blocks on this code if there is text on standard error, even when it cannot tell what the reply is to.
const EXIT_BLOCKS: u8 = 2;

enum Note {
    Audience(Audience),
    /// The work is going to take up to this long from now.
    Expect(Duration),
    /// The prompt has to be captured, or an older message would go on authorising what this one takes back.
    MustNotFail,
    Done(Result<Answer>),
}

/// How the working thread tells the waiting one.
struct Notes(Sender<Note>);

impl Notes {
    fn send(&self, note: Note) {
        // That fails only once a denial has been printed and the process is ending.
        _ = self.0.send(note);
    }

    fn expect(&self, span: Duration) {
        self.send(Note::Expect(span + Duration::from_secs(2)));
    }
}

pub fn run(home: Option<PathBuf>, flag: Option<Host>) -> ExitCode {
    let (sender, notes) = mpsc::channel();
    // If it cannot be started, the channel closes, as it does after a panic.
    _ = std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(move || {
            let notes = Notes(sender);
            notes.send(Note::Done(work(home, flag, &notes)));
        });
    let (mut audience, mut deadline, mut must_not_fail) = (None, Instant::now() + PATIENCE, false);
    let answer = loop {
        match notes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Note::Audience(known)) => audience = Some(known),
            Ok(Note::MustNotFail) => must_not_fail = true,
            Ok(Note::Expect(span)) => deadline = Instant::now() + span,
            Ok(Note::Done(answer)) => break answer.map_err(|error| format!("{error:#}")),
            Err(RecvTimeoutError::Timeout) => {
                break Err(
                    "the check did not finish in time; the database may be locked".to_owned(),
                );
            }
            Err(RecvTimeoutError::Disconnected) => {
                break Err("the check crashed; please report this as a bug".to_owned());
            }
        }
    };
    let assumed = audience.unwrap_or(Audience {
        host: flag.unwrap_or(Host::Claude),
        moment: Moment::BeforeTool,
        is_borrowed: false,
    });
    let answer = answer.unwrap_or_else(|why| {
        let why = escape::line(&one_line(
            &crate::base::text::redact::Redactor::default().mask(&why),
            1000,
        ))
        .into_owned();
        _ = writeln!(std::io::stderr(), "mudpuppy: {why}");
        match assumed.moment {
            Moment::BeforeTool | Moment::Permission => Answer::Deny(format!(
                "this call could not be checked, so it is denied: {why}. Tell the owner"
            )),
            _ if must_not_fail => Answer::Deny(format!(
                "this message could not be noted for the classifier: {why}. Send it again"
            )),
            _ => Answer::NoObjection,
        }
    });
    let printed = assumed
        .render(&answer)
        .map_or(Ok(()), |reply| writeln!(std::io::stdout(), "{reply}"));
    if audience.is_some() && printed.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(EXIT_BLOCKS)
    }
}

fn work(home: Option<PathBuf>, flag: Option<Host>, notes: &Notes) -> Result<Answer> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(PAYLOAD_LIMIT as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the payload")?;
    ensure!(
        bytes.len() <= PAYLOAD_LIMIT,
        "the payload is over the limit of 16 MiB"
    );
    let json: serde_json::Value =
        serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes))
            .context("the payload has to be JSON that is nested at most 64 deep")?;
    ensure!(
        json.is_object() && crate::tools::depth(&json) <= crate::tools::NESTING_LIMIT,
        "the payload has to be an object that is nested at most 64 deep"
    );
    // That event ignores an exit code, so even a payload that cannot be read needs a reply of its own shape.
    if json["hook_event_name"] == "PermissionRequest" {
        notes.send(Note::Audience(Audience {
            host: flag.unwrap_or(Host::Claude),
            moment: Moment::Permission,
            is_borrowed: false,
        }));
    }
    let payload: Payload = serde_json::from_value(json)
        .ok()
        .context("a field of the payload has the wrong type")?;
    let host = payload.host(flag);
    let audience = Audience {
        host,
        moment: payload.moment()?,
        is_borrowed: flag.is_some_and(|flag| flag != host),
    };
    notes.send(Note::Audience(audience));
    // No input causes a panic, so the test of what follows one has to ask for it.
    debug_assert!(std::env::var_os("MUDPUPPY_PANIC_IN_HOOK").is_none());
    if audience.moment == Moment::Other || payload.review_only == Some(true) {
        return Ok(Answer::NoObjection);
    }
    let home = Home::locate(home)?;
    let is_heard = |session: &str| -> Result<bool> {
        Ok(!Context::open(&home, &Registry)?
            .store
            .session_notes(session, SessionNoteKind::Message, 1)?
            .is_empty())
    };
    let config = ConfigFile::load(&home)
        .and_then(|document| document.settings())
        .inspect_err(|_| {
            if audience.moment == Moment::Prompt
                && payload
                    .session(host)
                    .is_some_and(|session| is_heard(&session).unwrap_or(false))
            {
                notes.send(Note::MustNotFail);
            }
        })?;
    notes.expect(PATIENCE.min(config.gate.timeout.0));
    let (session, settings) = (
        payload.session(host).filter(|_| config.classifier.enabled),
        &config.classifier,
    );
    match (audience.moment, session) {
        (Moment::BeforeTool | Moment::Permission, _) => {
            let (context, route) = (
                &Context::open(&home, &Registry)?,
                format!("{flag:?} {}", payload.hook_event_name),
            );
            let (call, tool_description) =
                (&payload.call(host)?, payload.tool_description.as_str());
            return gate::Gate {
                context,
                config: &config,
                call,
                tool_description,
                audience,
                route,
                notes,
            }
            .decide();
        }
        (Moment::SessionStart, _) => {
            return session_start::introduction(&Context::open(&home, &Registry)?, &payload, host)
                .map(Answer::Context);
        }
        (Moment::Prompt, Some(session))
            if let Some(message) = payload.human_message(host, settings.trust_unmarked_prompts) =>
        {
            notes.send(Note::MustNotFail);
            let context = Context::open(&home, &Registry)?;
            capture::expire(&context, &config)?;
            context
                .store
                .write(|tx| capture::note(tx, &session, SessionNoteKind::Message, message))?;
        }
        // It may be a person's "stop", so what came before it no longer stands alone.
        (Moment::Prompt, Some(session))
            if payload.human_message(host, true).is_some() && is_heard(&session)? =>
        {
            notes.send(Note::MustNotFail);
            Context::open(&home, &Registry)?.store.write(|tx| {
                tx.add_session_note(
                    &session,
                    SessionNoteKind::Message,
                    &Masked::default(),
                    Some(ClassifierFailure::NoTrustedRequest),
                )
            })?;
        }
        (Moment::TurnEnd, Some(session)) if let Some(said) = payload.agents_last_words() => {
            Context::open(&home, &Registry)?
                .store
                .write(|tx| capture::note_question(tx, &session, said))?;
        }
        _ => {}
    }
    Ok(Answer::NoObjection)
}
