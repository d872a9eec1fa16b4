//! The memory commands that change something. All of them need the owner.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{read, transfer};
use crate::base::model::{EntryType, MemoryFields, SealedMemory};
use crate::base::os::editor::EditorFile;
use crate::cli::output::Output;
use crate::cli::presence::require_owner;
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryDecision, project};
use crate::owner::Owner;

#[derive(Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum MemoryWriteCommand {
    /// Add a confirmed memory (owner only)
    Add(MemoryAddArgs),
    /// Confirm that memories are true, even held or superseded ones (owner only)
    Confirm(MemoryIdArgs),
    /// Confirm memories and keep them in the digest (owner only)
    Pin(MemoryIdArgs),
    /// Unpin memories; they stay confirmed (owner only)
    Unpin(MemoryIdArgs),
    /// Mark memories as not true, so that agents cannot save them again (owner only)
    Reject(MemoryIdArgs),
    /// Change a memory's text, which also confirms it (owner only)
    Edit {
        /// The memory's id, as `list` shows it
        id: i64,
        /// The new text [default: open $VISUAL or $EDITOR]
        text: Option<String>,
    },
    /// Remove memories from search, the digest and the daily logs (owner only)
    Forget {
        /// The memories' ids, as `list` shows them
        #[arg(value_name = "ID", required_unless_present = "session")]
        ids: Vec<i64>,
        /// Forget all that this agent session was the first to save; `show` names sessions
        #[arg(long, conflicts_with = "ids")]
        session: Option<String>,
    },
    /// Undo your latest change to memories (owner only)
    Undo,
    /// Import an export, or a MEMORY.md (owner only)
    Import(transfer::ImportArgs),
    /// Turn memory off for a project (owner only)
    Off(ProjectFolderArgs),
    /// Turn memory on again for a project (owner only)
    On(ProjectFolderArgs),
}

#[derive(Args)]
pub struct MemoryAddArgs {
    /// The fact to remember
    text: String,
    /// fact, preference, event, insight, task or relationship
    #[arg(long = "type", value_name = "TYPE", default_value = "fact")]
    entry_type: EntryType,
    /// From 1 to 10
    #[arg(long, default_value_t = 5)]
    importance: u8,
    /// A tag; may be given more than once
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Limit it to the current project
    #[arg(long)]
    project: bool,
}

#[derive(Args)]
pub struct MemoryIdArgs {
    /// The memories' ids, as `list` shows them
    #[arg(value_name = "ID", required = true)]
    ids: Vec<i64>,
}

#[derive(Args)]
pub struct ProjectFolderArgs {
    /// A folder in the project
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl MemoryWriteCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let name: &str = (&self).into();
        let owner = require_owner(context, &format!("memory {name}"))?;
        let mut runner = MemoryCommandRunner {
            owner: &owner,
            context,
            output,
        };
        match self {
            Self::Add(args) => runner.add(args),
            Self::Confirm(args) => runner.decide(MemoryDecision::Confirm, &args.ids),
            Self::Pin(args) => runner.decide(MemoryDecision::Pin, &args.ids),
            Self::Unpin(args) => runner.decide(MemoryDecision::Unpin, &args.ids),
            Self::Reject(args) => runner.decide(MemoryDecision::Reject, &args.ids),
            Self::Edit { id, text } => runner.edit(id, text),
            Self::Forget { ids, session } => match session {
                Some(session) => runner.report(&owner.forget_session(context, &session)?, &[]),
                None => runner.decide(MemoryDecision::Forget, &ids),
            },
            Self::Undo => runner.report(&owner.undo_memory_act(context)?, &[]),
            Self::Import(args) => transfer::import(&owner, context, output, &args),
            Self::Off(args) => runner.set_enabled(&args, false),
            Self::On(args) => runner.set_enabled(&args, true),
        }
    }
}

/// What every one of these commands needs, once the presence check has passed.
struct MemoryCommandRunner<'a> {
    owner: &'a Owner,
    context: &'a Context,
    output: &'a mut Output,
}

impl MemoryCommandRunner<'_> {
    fn add(&mut self, args: MemoryAddArgs) -> Result<()> {
        let fields = MemoryFields {
            content: args.text,
            entry_type: args.entry_type,
            importance: args.importance,
            tags: args.tags,
            source: "owner".to_owned(),
            ..MemoryFields::default()
        };
        let project = args.project.then(project::current).transpose()?;
        let id = self.owner.add_memory(self.context, fields, project)?;
        let memory = memory::find(&self.context.store, id)?;
        let text = format!("Memory {id} is saved and confirmed.");
        self.output.report(&memory, &text)
    }

    fn decide(&mut self, decision: MemoryDecision, ids: &[i64]) -> Result<()> {
        let sealed = ids.iter().map(|&id| self.seal(id));
        let sealed = sealed.collect::<Result<Vec<_>>>()?;
        let message = self
            .owner
            .decide_memories(self.context, decision, &sealed)?;
        self.report(&message, ids)
    }

    fn edit(&mut self, id: i64, text: Option<String>) -> Result<()> {
        let sealed = self.seal(id)?;
        let message = match text {
            Some(text) => self.owner.edit_memory(self.context, &sealed, &text)?,
            None => self.edit_in_editor(&sealed)?,
        };
        self.report(&message, &[id])
    }

    fn edit_in_editor(&self, sealed: &SealedMemory) -> Result<String> {
        let memory = memory::find(&self.context.store, sealed.id)?;
        let original = memory.fields.content + "\n";
        let file = EditorFile::new(&self.context.home, "memory.md", &original)?;
        let exit_status = file.command().status().map_err(Into::into);
        file.finish(exit_status, &original, |text| {
            self.owner.edit_memory(self.context, sealed, &text)
        })
    }

    fn set_enabled(&mut self, args: &ProjectFolderArgs, is_enabled: bool) -> Result<()> {
        let context = self.context;
        let project = project::root_of(&args.folder)?;
        let owner = self.owner;
        owner.set_memory_enabled(context, &project, is_enabled)?;
        let is_off = project::has_memory_off(&project, &context.home, &context.config()?);
        ensure!(
            is_off != is_enabled,
            "memory is off for a folder above {project}; \
             see `mudpuppy config get memory.disabledProjects`"
        );
        let state = if is_enabled { "on" } else { "off" };
        self.output.report(
            &json!({"project": project, "enabled": is_enabled}),
            &format!("Memory is {state} for {project}"),
        )
    }

    /// Records how a memory looks now, so that an act fails if the memory changes meanwhile.
    fn seal(&self, id: i64) -> Result<SealedMemory> {
        let store = &self.context.store;
        memory::seal(store, &memory::find(store, id)?)
    }

    /// Prints what was done, and then those of the memories that can still be found.
    fn report(&mut self, message: &str, ids: &[i64]) -> Result<()> {
        let memories: Vec<_> = ids
            .iter()
            .filter_map(|&id| memory::find(&self.context.store, id).ok())
            .collect();
        if self.output.wants_json {
            let report = json!({"message": message, "memories": memories});
            return self.output.json(&report);
        }
        self.output.text(message)?;
        for memory in &memories {
            read::print_row(self.output, memory)?;
        }
        Ok(())
    }
}
