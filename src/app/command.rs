//! Commands: the effects that change the home. They run on the writer thread.

use std::process::{self, ExitStatus};

use anyhow::Result;

use super::keymap::Keymap;
use super::panels::PanelCommand;
use super::state::Flash;
use crate::base::config::ConfigFile;
use crate::base::model::Source;
use crate::base::os::editor::EditorFile;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::review::Tone;
use crate::owner::{self, Owner};

/// A change to the home that the owner asked for with a key.
pub trait HomeCommand {
    /// A few words, such as "approve 7c1e04b2", to show while the command is pending.
    fn describe(&self) -> String;

    /// The id of the card that takes no further answer until this command has finished.
    fn locked_card(&self) -> Option<String> {
        None
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome>;
}

pub enum CommandOutcome {
    /// The command succeeded, with this message for the owner.
    Done(String),
    /// The command goes on in the owner's editor.
    Edit(EditSession),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConsoleCommand {
    Halt,
    Resume,
    Unlock { passphrase: String },
    Panel(PanelCommand),
}

impl HomeCommand for ConsoleCommand {
    fn describe(&self) -> String {
        match self {
            Self::Halt => "halt".to_owned(),
            Self::Resume => "end the halt".to_owned(),
            Self::Unlock { .. } => "unlock".to_owned(),
            Self::Panel(command) => command.inner().describe(),
        }
    }

    fn locked_card(&self) -> Option<String> {
        match self {
            Self::Panel(command) => command.inner().locked_card(),
            _ => None,
        }
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let message = match self {
            Self::Halt => return halt(&context.home).map(CommandOutcome::Done),
            Self::Resume => {
                authenticate(context)?.resume(context)?;
                "Resumed."
            }
            Self::Unlock { passphrase } => {
                owner::unlock(context, Source::Tui, passphrase)?;
                "Unlocked."
            }
            Self::Panel(command) => return command.inner().run(context),
        };
        Ok(CommandOutcome::Done(message.to_owned()))
    }
}

/// Halts everything, and returns the message for the owner.
pub fn halt(home: &Home) -> Result<String> {
    owner::halt_at_once(home, Source::Tui, None)?;
    let config = ConfigFile::load(home).and_then(|file| file.settings());
    let key = Keymap::of(&config.unwrap_or_default()).key_for("resume");
    Ok(format!("Halted; {key} resumes."))
}

/// Checks that it is the owner who sits at this console.
pub fn authenticate(context: &Context) -> Result<Owner> {
    Owner::authenticate(context, Source::Tui)
}

/// The key of the named action, for a command's message. Broken settings give the default.
pub fn key_for(context: &Context, action: &str) -> String {
    Keymap::of(&context.config().unwrap_or_default()).key_for(action)
}

/// Turns the result of some work into a message with no secret in it.
pub fn result_flash(context: &Context, result: Result<String>) -> Flash {
    // Without the stored secrets the redactor still knows the common patterns, and the banner
    // says why the secrets cannot be read.
    let redactor = context.redactor().unwrap_or_default();
    match result {
        Ok(message) => Flash::new(Tone::Good, &redactor.mask(&message)),
        Err(error) => Flash::new(Tone::Bad, &redactor.mask(&format!("{error:#}"))),
    }
}

/// Stores an edited text, and returns a message for the owner.
type SaveEdit = Box<dyn FnOnce(&Context, String) -> Result<String> + Send>;

/// A text on its way through the owner's editor.
pub struct EditSession {
    file: EditorFile,
    filename: &'static str,
    original: String,
    save: SaveEdit,
}

impl EditSession {
    /// Writes `original` to a scratch file. `save` is called later, if the editor changes the text.
    pub fn new(
        context: &Context,
        filename: &'static str,
        original: String,
        save: impl FnOnce(&Context, String) -> Result<String> + Send + 'static,
    ) -> Result<Self> {
        Ok(Self {
            file: EditorFile::new(&context.home, filename, &original)?,
            filename,
            original,
            save: Box::new(save),
        })
    }

    pub fn editor_command(&self) -> process::Command {
        self.file.command()
    }

    pub fn describe_save(&self) -> String {
        format!("save your edit of {}", self.filename)
    }

    /// Saves the edited text. If that fails, the scratch file is kept and the error says where.
    pub fn save(self, context: &Context, editor_exit: Result<ExitStatus>) -> Result<String> {
        let save = |text| (self.save)(context, text);
        self.file.finish(editor_exit, &self.original, save)
    }

    /// Gives up on saving. An edited text is kept in its scratch file, and the error says where.
    pub fn abandon(self, reason: anyhow::Error) -> Result<String> {
        let refuse = |_| Err(reason);
        let success = Ok(ExitStatus::default());
        self.file.finish(success, &self.original, refuse)
    }
}
