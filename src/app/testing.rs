//! A console without a terminal, threads or waiting, for the tests of `app` and `ui`.
//!
//! It feeds events to the real `update`, and runs the effects at once on a scratch home. Its clock
//! moves only when a test says so.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Size;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::mpsc::UnboundedReceiver;

use super::command::{ConsoleCommand, EditSession};
use super::event::{ConsoleEvent, ReadRequest, SideEffect};
use super::runtime::home_reader::HomeReader;
use super::runtime::writer::{WriterJob, run_full_upkeep};
use super::runtime::{EventSender, LoopMessage};
use super::state::ConsoleState;
use super::update::{next_tick, update};
use crate::base::config::PresenceMode;
use crate::base::model::gate::{HostCall, HostName, RuleTarget, Segment, Verdict};
use crate::base::model::{Actor, Request, Timestamp, effect, new_id};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::gate::policy::{Disk, PathContext, Ruling};
use crate::domain::gate::{edit_preview, pending_calls};
use crate::domain::requests::queue;
use crate::tools::{self, AgentSession, ToolRegistry};

pub const SOUL: &str = include_str!("../../tests/fixtures/SOUL.md");
/// Two replacements in `SOUL` that are far enough apart to make two hunks.
pub const TWO_EDITS: &[(&str, &str)] = &[("at length", "briefly"), ("mail", "post")];

/// Long enough for the type-ahead guard to take each key as a deliberate one.
const TIME_TO_READ: Duration = Duration::from_secs(2);

pub struct TestConsole {
    pub state: ConsoleState,
    pub context: Context,
    /// While this is set, commands stay queued, as they do behind another process's write lock.
    pub holds_commands: bool,
    /// While this is set, reads stay queued, as they do behind a slow one.
    pub holds_reads: bool,
    /// While this is set, no frame is drawn, as when keys come faster than frames.
    pub holds_frames: bool,
    /// The host's name and its id for the session that makes the next calls.
    pub session: (&'static str, &'static str),
    /// The folder in which that session works.
    pub project: &'static str,
    /// Every command that `update` has asked for.
    pub commands: Vec<ConsoleCommand>,
    /// Every effect that is neither a read nor a command.
    pub terminal_effects: Vec<SideEffect>,
    queued_jobs: VecDeque<WriterJob>,
    queued_reads: VecDeque<ReadRequest>,
    open_editor: Option<EditSession>,
    reader: HomeReader,
    events: EventSender,
    messages: UnboundedReceiver<LoopMessage>,
    agent: AgentSession,
    /// A call expires unless its lock is held.
    hook_locks: Vec<fs::File>,
    now: Instant,
    _folder: TempDir,
}

impl TestConsole {
    /// A console of 120 by 40 cells, on a new home with `SOUL` as its SOUL.md.
    pub fn new() -> Self {
        Self::with_file("SOUL.md", SOUL)
    }

    /// The home starts with this file in its workspace, reviewed already.
    pub fn with_file(filename: &str, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        fs::create_dir_all(home.workspace(None)).unwrap();
        fs::write(home.workspace(None).join(filename), text).unwrap();
        let (context, _) = Context::init(&home, &ToolRegistry, PresenceMode::Off).unwrap();
        let (events, messages) = EventSender::channel();
        let mut console = Self {
            state: ConsoleState::default(),
            context,
            holds_commands: false,
            holds_reads: false,
            holds_frames: false,
            session: ("test", "s1"),
            project: "/project",
            commands: Vec::new(),
            terminal_effects: Vec::new(),
            queued_jobs: VecDeque::new(),
            queued_reads: VecDeque::new(),
            open_editor: None,
            reader: HomeReader::default(),
            events,
            messages,
            agent: AgentSession::new(Actor::agent("test", &new_id()), "/project".to_owned()),
            hook_locks: Vec::new(),
            now: Instant::now(),
            _folder: folder,
        };
        console.resize(120, 40);
        console.refresh();
        console
    }

    /// Presses each of the keys, which are separated by spaces, after a pause to read.
    pub fn press(&mut self, key_names: &str) {
        for name in key_names.split_whitespace() {
            self.press_after(TIME_TO_READ, name);
        }
    }

    pub fn press_after(&mut self, pause: Duration, key_name: &str) {
        self.wait(pause);
        self.send(ConsoleEvent::Keys(vec![parse_key(key_name)], self.now));
    }

    /// Sends keys in one batch, as a paste arrives from a terminal that does not bracket it.
    pub fn press_together(&mut self, key_names: &str) {
        self.wait(TIME_TO_READ);
        let keys = key_names.split_whitespace().map(parse_key).collect();
        self.send(ConsoleEvent::Keys(keys, self.now));
    }

    pub fn paste(&mut self, text: &str) {
        self.send(ConsoleEvent::Paste(text.to_owned()));
    }

    pub fn resize(&mut self, width: u16, height: u16) {
        self.send(ConsoleEvent::Resize(Size::new(width, height)));
    }

    /// Moves the clock, with the ticks that fall due on the way.
    pub fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(due) = next_tick(&self.state).filter(|&due| due <= end) {
            self.now = due;
            self.send(ConsoleEvent::Tick(due));
        }
        self.now = end;
    }

    /// Applies an event, does the work that follows from it, and counts the result as drawn.
    pub fn send(&mut self, event: ConsoleEvent) {
        self.apply(event);
        self.finish_work();
    }

    /// Runs the reads and commands that are queued and not held.
    pub fn finish_work(&mut self) {
        loop {
            if let Ok(message) = self.messages.try_recv() {
                self.take_message(message);
            } else if !self.holds_reads
                && let Some(request) = self.queued_reads.pop_front()
            {
                self.reader.answer(request, &self.context, &self.events);
            } else if !self.holds_commands
                && let Some(job) = self.queued_jobs.pop_front()
            {
                self.apply(ConsoleEvent::CommandStarted);
                let flash = job.run(&self.context, &self.events);
                self.read_home();
                self.apply(ConsoleEvent::CommandFinished(flash));
            } else {
                break;
            }
        }
        self.state.set_clock(Timestamp::now());
        if !self.holds_frames {
            self.apply(ConsoleEvent::Drawn(self.now));
        }
    }

    pub fn refresh(&mut self) {
        self.read_home();
        self.finish_work();
    }

    /// Plays the editor that a key has opened.
    pub fn edit(&mut self, change: impl FnOnce(String) -> String) {
        let session = self.open_editor.take().expect("no editor is open");
        let command = session.editor_command();
        let path = command.get_args().last().unwrap();
        fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
        let queued = ConsoleEvent::SaveQueued(session.describe_save());
        let job = WriterJob::SaveEdit(session, Ok(ExitStatus::default()));
        self.queued_jobs.push_back(job);
        self.send(queued);
    }

    /// Calls a tool as an agent, and lets the console see the result.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let arguments = serde_json::from_value(arguments).unwrap();
        let output = tools::call(&self.context, &self.agent, tool, arguments).unwrap();
        self.refresh();
        output
    }

    /// Has the agent ask a question, and returns the request's id.
    pub fn ask(&mut self, summary: &str) -> String {
        request_id(&self.call("approval_request", json!({"summary": summary})))
    }

    /// Puts a host's call in the inbox, and returns the request's id. `action` is in its stored form.
    pub fn submit_call(&mut self, action: Value) -> String {
        self.submit_with_concerns(action, Vec::new())
    }

    /// The same for a chain of commands that all ask. Two words of each say what it is for.
    pub fn submit_commands(&mut self, parts: &[(&str, effect::Effect)]) -> String {
        let concern = |&(text, effect): &(&str, effect::Effect)| Segment {
            text: text.to_owned(),
            uncovered: shlex::split(text).map(RuleTarget::Command),
            effect: Some(effect),
            description: format!("Does what {text} does"),
            naming_words: Some(2),
            ..Segment::default()
        };
        let texts: Vec<&str> = parts.iter().map(|(text, _)| *text).collect();
        let action = json!({"kind": "shell", "command": texts.join(" && ")});
        self.submit_with_concerns(action, parts.iter().map(concern).collect())
    }

    pub fn submit_with_concerns(&mut self, action: Value, concerns: Vec<Segment>) -> String {
        self.submit_host_call(self.host_call(action), concerns)
    }

    pub fn host_call(&self, action: Value) -> HostCall {
        let (host, session) = self.session;
        HostCall {
            host: HostName(host.to_owned()),
            action: serde_json::from_value(action).unwrap(),
            session: format!("{host}:{session}"),
            cwd: self.project.to_owned(),
            ..HostCall::default()
        }
    }

    pub fn submit_host_call(&mut self, call: HostCall, concerns: Vec<Segment>) -> String {
        let context = &self.context;
        let config = context.config().unwrap();
        let paths = PathContext::new(&context.home, &config, call.cwd.as_ref(), Disk::Local);
        let mut ruling = Ruling::without_segments(Verdict::Ask, String::new());
        ruling.segments = concerns;
        let preview = edit_preview::with_whole_file_edits(&call, &paths.cwd);
        let card = pending_calls::NewCard {
            call: &call,
            preview: &edit_preview::with_excerpts(&preview, &context.redactor().unwrap()),
            ruling: &ruling,
            advice: None,
            is_also_at_terminal: false,
            call_number: None,
            previews: Vec::new(),
        };
        let submitted = pending_calls::submit(context, &config, &paths, card);
        let (request, lock) = submitted.unwrap();
        self.hook_locks.push(lock);
        self.refresh();
        request.id
    }

    /// Has the agent propose replacements in SOUL.md, and returns the request's id.
    pub fn propose(&mut self, reason: &str, edits: &[(&str, &str)]) -> String {
        let to_json = |(old, new): &(&str, &str)| json!({"old": old, "new": new});
        let edits: Vec<Value> = edits.iter().map(to_json).collect();
        let arguments = json!({"file": "soul", "reason": reason, "edits": edits});
        request_id(&self.call("soul_propose_update", arguments))
    }

    /// Has the agent save a memory, and returns its id.
    pub fn remember(&mut self, content: &str) -> i64 {
        let output = self.call("memory_add", json!({"content": content}));
        output["id"].as_i64().unwrap()
    }

    pub fn request(&self, id: &str) -> Request {
        queue::find(&self.context.store, id).unwrap()
    }

    pub fn workspace_file(&self, filename: &str) -> PathBuf {
        self.context.home.workspace(None).join(filename)
    }

    pub fn soul(&self) -> String {
        fs::read_to_string(self.workspace_file("SOUL.md")).unwrap()
    }

    /// Changes SOUL.md outside mudpuppy.
    pub fn edit_soul_by_hand(&mut self, old: &str, new: &str) {
        let edited = self.soul().replace(old, new);
        fs::write(self.workspace_file("SOUL.md"), edited).unwrap();
        self.refresh();
    }

    /// The id of the row whose card is shown.
    pub fn card_id(&self) -> Option<String> {
        let view = self.state.card.as_ref()?;
        Some(view.item.inner().id().into_owned())
    }

    /// The question that waits for a yes or no, or else the message about the last key.
    pub fn message(&self) -> &str {
        match (&self.state.confirmation, &self.state.flash) {
            (Some(confirmation), _) => &confirmation.question,
            (None, Some(flash)) => &flash.text,
            (None, None) => "",
        }
    }

    #[track_caller]
    pub fn assert_says(&self, part: &str) {
        let message = self.message();
        assert!(message.contains(part), "expected {part:?} in {message:?}");
    }

    pub fn bell_count(&self) -> usize {
        let effects = self.terminal_effects.iter();
        effects
            .filter(|effect| **effect == SideEffect::Bell)
            .count()
    }

    fn apply(&mut self, event: ConsoleEvent) {
        for effect in update(&mut self.state, event) {
            match effect {
                SideEffect::Read(request) => self.queued_reads.push_back(request),
                SideEffect::Run(command) => {
                    self.commands.push(command.clone());
                    self.queued_jobs.push_back(WriterJob::Command(command));
                }
                other => self.terminal_effects.push(other),
            }
        }
    }

    fn take_message(&mut self, message: LoopMessage) {
        match message {
            LoopMessage::Events(events) => {
                for event in events {
                    self.apply(event);
                }
            }
            LoopMessage::OpenEditor(session) => self.open_editor = Some(session),
            LoopMessage::RefreshWanted => self.read_home(),
        }
    }

    fn read_home(&mut self) {
        let problems = run_full_upkeep(&self.context);
        let mut snapshot = self.reader.snapshot(&self.context, problems);
        snapshot.files_changed = true;
        self.apply(ConsoleEvent::Refreshed(snapshot.into()));
        if let Some(batch) = self.reader.read_audit(&self.context) {
            self.apply(ConsoleEvent::AuditEntries(batch));
        }
    }
}

fn request_id(output: &Value) -> String {
    output["requestId"].as_str().unwrap().to_owned()
}

/// Takes a single character as it is, and anything longer as a name such as `ctrl-d`.
fn parse_key(name: &str) -> KeyEvent {
    match name.parse() {
        Ok(character) => KeyCode::Char(character).into(),
        Err(_) => crokey::parse(name).unwrap().into(),
    }
}
