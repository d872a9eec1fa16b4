//! What the hook does for each event.
//!
//! A call goes through the gate, and a new session gets its introduction. The other events are
//! only recorded.

use std::path::Path;

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::event::HookEvent;
use super::gate::Gate;
use super::payload::HookPayload;
use super::reply::{HookReply, ReplyFormat};
use super::watchdog::{DEFAULT_TIME_LIMIT, Watchdog};
use super::{after_call, answered, prompts, session_start, whereabouts};
use crate::base::config::{Config, ConfigFile};
use crate::base::model::gate::HostCall;
use crate::base::model::session::SessionRecord;
use crate::base::model::{Actor, Source};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::domain::gate::host_prompts::TerminalAnswer;
use crate::domain::gate::policy::PathContext;
use crate::domain::sessions::{self, StartingPlace, timeline};
use crate::hosts::Host;
use crate::hosts::own_server::OwnServer;
use crate::hosts::setup::{PROBE_SESSION, lost_home};
use crate::tools::{AgentSession, ToolRegistry};

/// One run of the hook, once its payload has been read.
pub struct EventHandler<'a> {
    pub home: &'a Home,
    /// Whether the command names both a host and a home, as the one that setup installs does.
    pub is_from_setup: bool,
    pub payload: &'a HookPayload,
    pub format: ReplyFormat,
    /// The `--host` flag.
    pub installed_for: Option<&'static dyn Host>,
    pub watchdog: &'a Watchdog,
}

impl EventHandler<'_> {
    pub fn handle(&self) -> Result<HookReply> {
        let config = self.load_config()?;
        let time_limit = DEFAULT_TIME_LIMIT.min(config.gate.timeout.0);
        self.watchdog.set_time_limit(time_limit);

        match self.format.event {
            HookEvent::BeforeTool | HookEvent::PermissionRequest => return self.gate_call(&config),
            HookEvent::SessionStart => return self.start_session(&config),
            HookEvent::AfterTool => self.record_result()?,
            HookEvent::PromptAnswered => self.record_answer(self.payload.terminal_answer())?,
            HookEvent::Prompt => self.record_prompt(&config)?,
            HookEvent::Notice => self.record_notice()?,
            HookEvent::TurnEnd | HookEvent::TurnFailure => self.end_turn(&config)?,
            HookEvent::Interrupt => self.interrupt_turn()?,
            HookEvent::SessionEnd => self.end_session()?,
            HookEvent::Other => {}
        }
        Ok(HookReply::NoObjection)
    }

    /// Opens the database. Not every event needs it, so each handler does this for itself.
    pub(super) fn open_context(&self) -> Result<Context> {
        if self.is_from_setup {
            // Setup has made this home. A new one would lack the owner's halt and rules.
            return Context::open_existing(self.home, &ToolRegistry);
        }
        lost_home::ensure_not_lost(self.home)?;
        Context::open(self.home, &ToolRegistry)
    }

    /// The id of the agent session. The doctor's probe belongs to none.
    pub(super) fn session_id(&self) -> Option<String> {
        let is_probe = self.payload.host_session_id() == Some(PROBE_SESSION);
        self.payload.session(self.format.host).filter(|_| !is_probe)
    }

    fn load_config(&self) -> Result<Config> {
        let config = ConfigFile::load(self.home).and_then(|file| file.settings());
        // Without the settings, only the session's earlier prompts show that the classifier is on.
        if config.is_err()
            && self.format.event == HookEvent::Prompt
            && let Some(session) = self.session_id()
            && let Ok(context) = self.open_context()
            && let Ok(true) = prompts::has_any(&context.store, &session)
        {
            self.watchdog.block_prompt_on_failure();
        }
        config
    }

    /// Where the session starts, if this is the first that is heard of it.
    fn starting_place(&self, config: &Config) -> Result<StartingPlace> {
        let folder = self.payload.starting_folder(self.format.host)?;
        let paths = PathContext::new(self.home, config, Path::new(&folder), self.payload.disk());
        let project = paths.project_name();
        Ok(StartingPlace { folder, project })
    }

    /// Returns the session's record, which is made now if there is none and the payload says where.
    pub(super) fn session(
        &self,
        context: &Context,
        config: &Config,
    ) -> Result<Option<SessionRecord>> {
        if !self.payload.names_a_folder(self.format.host) {
            return self.known_session(context);
        }
        let Some(id) = self.masked_session_id(context)? else {
            return Ok(None);
        };
        let place = || self.starting_place(config);
        let session = sessions::find_or_start(&context.store, &id, self.format.host.name(), place)?;
        self.locate(context, session).map(Some)
    }

    /// Returns the session's record, if it has one.
    pub(super) fn known_session(&self, context: &Context) -> Result<Option<SessionRecord>> {
        let Some(id) = self.masked_session_id(context)? else {
            return Ok(None);
        };
        let session = context.store.agent_session(&id)?;
        session.map(|it| self.locate(context, it)).transpose()
    }

    fn masked_session_id(&self, context: &Context) -> Result<Option<Masked>> {
        let redactor = context.redactor()?;
        Ok(self.session_id().map(|id| redactor.mask(&id)))
    }

    /// Brings the session's branch, pane and process up to date.
    fn locate(&self, context: &Context, session: SessionRecord) -> Result<SessionRecord> {
        let seen = whereabouts::observe(&session, self.payload, self.format);
        sessions::whereabouts::update(&context.store, session, seen)
    }

    pub(super) fn actor(&self) -> Actor {
        Actor {
            source: Source::Hook,
            ..Actor::agent(
                self.format.host.name(),
                &self.session_id().unwrap_or_default(),
            )
        }
    }

    /// The session's place, or that of this one event if the host names no session.
    fn place_of(&self, session: Option<&SessionRecord>, config: &Config) -> Result<StartingPlace> {
        match session {
            Some(session) => Ok(session.into()),
            None => self.starting_place(config),
        }
    }

    fn start_session(&self, config: &Config) -> Result<HookReply> {
        let context = self.open_context()?;
        let host = self.format.host;
        let mut session = self.session(&context, config)?;
        if let Some(record) = &mut session {
            // Only a person can resume a session in another folder. A host also reports a start
            // when it compacts a conversation, and by then the agent may have moved.
            let place = if self.payload.is_resumed() {
                self.starting_place(config)?
            } else {
                (&*record).into()
            };
            let started = context.store.write(|tx| {
                if self.payload.is_resumed() {
                    tx.drop_turn(&record.id)?;
                }
                sessions::start(tx, &record.id, host.name(), place)
            })?;
            *record = self.locate(&context, started)?;
        }
        self.expire_prompts(&context.store, config);

        let place = self.place_of(session.as_ref(), config)?;
        let agent = AgentSession::new(self.actor(), place.memory_scope(self.payload.is_remote));
        let text = session_start::introduction(&context, &agent, host.context_limit())?;
        Ok(HookReply::Context(text))
    }

    fn end_session(&self) -> Result<()> {
        let Some(id) = self.session_id() else {
            return Ok(());
        };
        let store = self.open_context()?.store;
        store.write(|tx| tx.end_agent_session(&id))
    }

    fn gate_call(&self, config: &Config) -> Result<HookReply> {
        let context = self.open_context()?;
        let session = self.session(&context, config)?;
        let place = self.place_of(session.as_ref(), config)?;
        let project = place.project.as_deref().map(Path::new);
        let call = self.call_at(&place)?;
        let gate = Gate {
            context: &context,
            config,
            call: &call,
            paths: self.paths_of(&call, project, config),
            session: session.as_ref(),
            payload: self.payload,
            format: self.format,
            route: route(self.installed_for, &self.payload.hook_event_name),
            watchdog: self.watchdog,
            listen_for_stop: StopSignal::on_signals,
            is_host_gone: is_output_closed,
        };
        gate.decide()
    }

    /// The payload's call, in a session that started at `place`.
    fn call_at(&self, place: &StartingPlace) -> Result<HostCall> {
        let own_server = OwnServer {
            home: self.home,
            folder: Path::new(&place.folder),
            project: place.project.as_deref().map(Path::new),
        };
        self.payload.call(self.format.host, Some(&own_server))
    }

    fn paths_of(&self, call: &HostCall, project: Option<&Path>, config: &Config) -> PathContext {
        let cwd = Path::new(&call.cwd);
        let paths = PathContext::new(self.home, config, cwd, self.payload.disk());
        // A window of an editor may have several projects open, and the host says which.
        let mut roots = self.payload.workspace_roots.iter().map(Path::new);
        let project = match roots.find(|root| paths.disk.resolve(cwd).starts_with(root)) {
            Some(root) => paths.project_around(root),
            None => project.map(Path::to_owned),
        };
        paths.in_project(project)
    }

    fn record_result(&self) -> Result<()> {
        if self.session_id().is_none() {
            return Ok(());
        }
        let context = self.open_context()?;
        let call = match self.known_session(&context)? {
            Some(session) => self.call_at(&(&session).into())?,
            None => self.payload.call(self.format.host, None)?,
        };
        let report = self.format.host.call_report(self.payload);
        context
            .store
            .write(|tx| after_call::record(tx, &call, report))
    }

    /// Takes note if the host says that it is asking its user about a call.
    fn record_notice(&self) -> Result<()> {
        if let Some(session) = self.session_id()
            && let Some(sign) = self.format.host.open_question(self.payload)
        {
            let store = self.open_context()?.store;
            store.write(|tx| timeline::record_question(tx, &session, &sign))?;
        }
        Ok(())
    }

    fn record_answer(&self, answer: TerminalAnswer) -> Result<()> {
        if self.session_id().is_none() {
            return Ok(());
        }
        let store = self.open_context()?.store;
        answered::record(&store, &self.payload.call(self.format.host, None)?, answer)
    }
}

/// Whether nobody would read the reply. A lost SSH connection sends no signal, and shows only here.
fn is_output_closed() -> bool {
    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    let has_event = poll(&mut watched, Some(&Timespec::default())).is_ok();
    has_event
        && watched[0]
            .revents()
            .intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Identifies the installed hook and the event through which a call arrived. The database stores
/// it.
fn route(installed_for: Option<&dyn Host>, event_name: &str) -> String {
    format!("{installed_for:?} {event_name}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::host_named;

    #[test]
    fn a_route_names_the_installed_hook_and_the_event() {
        let with_flag = route(Some(host_named("claude")), "PreToolUse");
        assert_eq!(with_flag, "Some(Claude) PreToolUse");
        assert_eq!(route(None, "BeforeTool"), "None BeforeTool");
    }
}
