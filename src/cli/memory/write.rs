//! The memory commands that change something. All of them need the owner.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{read, transfer};
use crate::base::model::{EntryType, MemoryFields, SealedMemory};
use crate::base::os::editor::EditorFile;
use crate::cli::output::Output;
use crate::cli::presence::require_owner;
use crate::domain::context::Context;
use crate::domain::memory::pairs::{self, PairChoice};
use crate::domain::memory::{self, MemoryDecision, project, scope};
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
    /// Limit memories to a project, or make them global (owner only)
    Scope {
        #[command(flatten)]
        memories: MemoryIdArgs,
        /// global, or a project's name or folder
        #[arg(long, value_name = "SCOPE")]
        to: String,
    },
    /// Keep one fact of a pair, or both (owner only)
    Keep(MemoryKeepArgs),
    /// Replace two facts with one text of your own (owner only)
    Merge {
        /// One memory's id, as `review` shows it
        id: i64,
        /// The other memory's id
        other: i64,
        /// The merged text [default: open $VISUAL or $EDITOR]
        text: Option<String>,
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
#[command(group = clap::ArgGroup::new("other").required(true))]
pub struct MemoryKeepArgs {
    /// The memory to keep, as `review` shows it
    id: i64,
    /// Confirm it, and have it supersede this memory
    #[arg(long, value_name = "ID", group = "other")]
    over: Option<i64>,
    /// Keep this memory too; the pair is not offered again
    #[arg(long, value_name = "ID", group = "other")]
    and: Option<i64>,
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
            Self::Scope { memories, to } => runner.change_scope(&memories.ids, &to),
            Self::Keep(args) => runner.keep(&args),
            Self::Merge { id, other, text } => runner.merge([id, other], text),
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
        let mut text = format!("Memory {id} is saved and confirmed.");
        if let Some(subject) = &memory.fields.subject {
            text += &format!(" It was known already, about {subject}.");
        }
        let rejected =
            scope::rejected_copies(&self.context.store, &memory, memory.project.as_deref())?;
        if !rejected.is_empty() {
            let rejected = scope::describe_copies(&rejected);
            text += &format!(" It applies although you marked the same as not true in {rejected}.");
        }
        self.output.report(&memory, &text)
    }

    fn decide(&mut self, decision: MemoryDecision, ids: &[i64]) -> Result<()> {
        let sealed = self.seal_all(ids)?;
        let message = self
            .owner
            .decide_memories(self.context, decision, &sealed)?;
        self.report(&message, ids)
    }

    fn edit(&mut self, id: i64, text: Option<String>) -> Result<()> {
        let sealed = self.seal(id)?;
        let message = match text {
            Some(text) => self.owner.edit_memory(self.context, &sealed, &text)?,
            None => {
                let original = memory::find(&self.context.store, id)?.fields.content + "\n";
                self.edit_in_editor(&original, |text| {
                    self.owner.edit_memory(self.context, &sealed, &text)
                })?
            }
        };
        self.report(&message, &[id])
    }

    fn change_scope(&mut self, ids: &[i64], typed: &str) -> Result<()> {
        let Context { store, home, .. } = self.context;
        let project = scope::parse(store, home, typed)?;
        let sealed = self.seal_all(ids)?;
        let message = self
            .owner
            .change_memory_scope(self.context, &sealed, project.as_deref())?;
        self.report(&message, ids)
    }

    fn keep(&mut self, args: &MemoryKeepArgs) -> Result<()> {
        let (other, choice) = match (args.over, args.and) {
            (Some(loser), _) => (loser, PairChoice::First),
            (None, Some(other)) => (other, PairChoice::Both),
            (None, None) => bail!("name the other memory with --over or --and"),
        };
        let sealed = [self.seal(args.id)?, self.seal(other)?];
        let message = self
            .owner
            .settle_memory_pair(self.context, &sealed, &choice)?;
        self.report(&message, &[args.id, other])
    }

    fn merge(&mut self, ids: [i64; 2], text: Option<String>) -> Result<()> {
        let [one, other] = ids;
        let sealed = [self.seal(one)?, self.seal(other)?];
        let save = |text| {
            let choice = PairChoice::Merged(text);
            self.owner
                .settle_memory_pair(self.context, &sealed, &choice)
        };
        let message = match text {
            Some(text) => save(text)?,
            None => self.edit_in_editor(&pairs::merge_draft(&self.context.store, ids)?, save)?,
        };
        self.report(&message, &ids)
    }

    fn edit_in_editor(
        &self,
        original: &str,
        save: impl FnOnce(String) -> Result<String>,
    ) -> Result<String> {
        let file = EditorFile::new(&self.context.home, "memory.md", original)?;
        let exit_status = file.command().status().map_err(Into::into);
        file.finish(exit_status, original, save)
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

    fn seal_all(&self, ids: &[i64]) -> Result<Vec<SealedMemory>> {
        ids.iter().map(|&id| self.seal(id)).collect()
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
