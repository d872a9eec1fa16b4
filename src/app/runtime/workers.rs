//! Starts, feeds, pauses and stops the threads that work for the console.

use std::process::ExitStatus;

use anyhow::{Result, ensure};
use rustix::process::{Signal, getpid, kill_process};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::reader::{ReaderHandle, ReaderJob};
use super::writer::{WriterHandle, WriterJob};
use crate::app::command::{self, ConsoleCommand, EditSession};
use crate::app::event::{ConsoleEvent, ReadRequest};
use crate::daemon::BackgroundTask;
use crate::domain::context::Context;
use crate::store::DatabaseFile;

/// What a worker tells the console's loop.
pub enum LoopMessage {
    /// Events that belong together. No frame is drawn between them.
    Events(Vec<ConsoleEvent>),
    OpenEditor(EditSession),
    /// The home has changed in a way that the reader does not watch for.
    RefreshWanted,
}

/// A worker's way to the console's loop. Sending never blocks.
#[derive(Clone)]
pub struct EventSender(UnboundedSender<LoopMessage>);

impl EventSender {
    pub fn channel() -> (Self, UnboundedReceiver<LoopMessage>) {
        let (sender, receiver) = unbounded_channel();
        (Self(sender), receiver)
    }

    pub fn send(&self, event: impl Into<ConsoleEvent>) {
        self.send_together(vec![event.into()]);
    }

    pub fn send_together(&self, events: Vec<ConsoleEvent>) {
        if !events.is_empty() {
            self.send_message(LoopMessage::Events(events));
        }
    }

    pub fn open_editor(&self, session: EditSession) {
        self.send_message(LoopMessage::OpenEditor(session));
    }

    pub fn request_refresh(&self) {
        self.send_message(LoopMessage::RefreshWanted);
    }

    fn send_message(&self, message: LoopMessage) {
        // This fails only after the console has closed, when nobody is left to tell.
        _ = self.0.send(message);
    }
}

pub struct Workers {
    file: DatabaseFile,
    reader: ReaderHandle,
    writer: WriterHandle,
    /// None only while the process is stopped.
    background_task: Option<BackgroundTask>,
}

impl Workers {
    pub fn start(context: Context, events: EventSender) -> Result<Self> {
        let file = context.store.file().clone();
        let reader_context = Context::reopen(&file, context.tools)?;
        let background_task = Some(BackgroundTask::start_or_stand_by(&file)?);
        let (reader_jobs, reader_inbox) = unbounded_channel();
        let writer = WriterHandle::start(context, events.clone(), reader_jobs.clone())?;
        let reader = ReaderHandle::start(
            reader_context,
            events,
            reader_jobs,
            reader_inbox,
            writer.upkeep_requester(),
        )?;
        Ok(Self {
            file,
            reader,
            writer,
            background_task,
        })
    }

    pub fn read(&self, request: ReadRequest) {
        self.reader.send(ReaderJob::Read(request));
    }

    pub fn refresh(&self) {
        self.reader.send(ReaderJob::Refresh);
    }

    pub fn run(&self, command: ConsoleCommand) {
        if command != ConsoleCommand::Halt {
            return self.writer.send(WriterJob::Command(command));
        }
        // A halt must not wait for the writer, which may be waiting for the database.
        let home = self.file.home().clone();
        let halting = std::thread::spawn(move || command::halt(&home));
        self.writer.send(WriterJob::ReportHalt(halting));
    }

    pub fn save_edit(&self, session: EditSession, editor_exit: Result<ExitStatus>) {
        self.writer.send(WriterJob::SaveEdit(session, editor_exit));
    }

    /// A stopped process must hold no lock, or other processes would wait for it. So this hands
    /// on the background task and lets the workers finish what they are doing first.
    pub fn stop_process_until_continued(&mut self) -> Result<()> {
        self.background_task = None;
        {
            let _reader_pause = self.reader.pause();
            let _writer_pause = self.writer.pause();
            // The console catches SIGTSTP, so stopping takes the signal that cannot be caught.
            kill_process(getpid(), Signal::STOP)?;
        }
        self.refresh();
        self.background_task = Some(BackgroundTask::start_or_stand_by(&self.file)?);
        Ok(())
    }

    /// Lets the queued commands finish. If some cannot, they are dropped and the error names them.
    pub fn stop(self) -> Result<()> {
        self.reader.stop()?;
        let dropped = self.writer.stop();
        ensure!(dropped.is_empty(), "{}", dropped.join("; "));
        Ok(())
    }
}
