//! Lends the terminal to the owner's editor.

use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, bail};

use super::{ConsoleLoop, terminal};
use crate::app::command::EditSession;
use crate::app::event::ConsoleEvent;

impl ConsoleLoop<'_> {
    /// Runs the editor, takes the terminal back and has the writer save the text.
    pub(super) async fn edit(&mut self, session: EditSession) -> Result<()> {
        let input_switch = self.input.switch();
        let paused_input = input_switch.pause();
        terminal::restore();
        let editor_exit = self.wait_for_editor(session.editor_command()).await;
        // The text is handed over first, so that it is safe even if the terminal has gone.
        self.apply(ConsoleEvent::SaveQueued(session.describe_save()));
        self.workers.save_edit(session, editor_exit);
        terminal::take()?;
        drop(paused_input);
        Ok(())
    }

    /// The workers keep running meanwhile, and their events keep the state up to date.
    async fn wait_for_editor(&mut self, editor: Command) -> Result<ExitStatus> {
        let mut editor = tokio::process::Command::from(editor)
            .kill_on_drop(true)
            .spawn()
            .context("cannot start /bin/sh for the editor")?;
        loop {
            tokio::select! {
                // Ctrl-C and Ctrl-Z in the editor reach this process too. They are taken before
                // the editor's exit, or the main loop would take them as meant for the console.
                biased;
                _ = self.signals.interrupt.recv() => {}
                _ = self.signals.suspend.recv() => self.workers.stop_process_until_continued()?,
                _ = self.signals.terminate.recv() => break,
                _ = self.signals.hangup.recv() => break,
                exit = editor.wait() => return exit.context("cannot wait for the editor"),
                Some(message) = self.messages.recv() => self.on_worker_message(message),
            }
        }
        self.is_quitting = true;
        bail!("the console was told to stop")
    }
}
