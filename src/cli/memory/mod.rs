//! `mudpuppy memory`.

mod read;
mod transfer;

pub use transfer::pull_model;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::output::Output;
use crate::base::model::{EntryType, Memory, MemoryFields, MemoryStatus};
use crate::base::os::editor::EditorFile;
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryDecision, SearchMode, project};
use crate::owner::Owner;

#[derive(Subcommand)]
pub enum Command {
    /// List memories: held ones first, then the newest
    List {
        /// inferred, active, confirmed, held, superseded or rejected
        #[arg(long, value_parser = listed_status)]
        status: Option<MemoryStatus>,
    },
    /// Search as an agent in this project would
    Search {
        /// Plain text, with no operators
        #[arg(required = true)]
        query: Vec<String>,
        #[arg(long, value_name = "hybrid|vector|keyword", default_value = "hybrid")]
        mode: SearchMode,
        #[arg(long, short = 'n', default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
        /// Include other projects' memories
        #[arg(long)]
        all_projects: bool,
    },
    /// Show a memory, its history, and which sessions were given it
    Show { id: i64 },
    /// Print the digest as an agent in this project gets it
    Digest,
    /// Print every memory, as JSON lines or Markdown
    Export(transfer::Export),
    /// Manage the embedding model
    #[command(subcommand)]
    Model(transfer::Model),
    #[command(flatten)]
    Act(Act),
}

#[derive(Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Act {
    /// Add a memory, confirmed (owner only)
    Add {
        text: String,
        /// fact, preference, event, insight, task or relationship
        #[arg(long = "type", value_name = "TYPE", default_value = "fact")]
        entry_type: EntryType,
        /// From 1 to 10
        #[arg(long, default_value_t = 5)]
        importance: u8,
        /// May be given more than once
        #[arg(long = "tag", value_name = "TAG")]
        tags: Vec<String>,
        /// Keep it to the project that you are in
        #[arg(long)]
        project: bool,
    },
    /// Vouch for memories, held or superseded ones too (owner only)
    Confirm(Ids),
    /// Confirm memories and keep them in the digest (owner only)
    Pin(Ids),
    /// Take the pin away; they stay confirmed (owner only)
    Unpin(Ids),
    /// Call memories not true, so that repeats are turned away (owner only)
    Reject(Ids),
    /// Change a memory's text, which confirms it (owner only)
    Edit {
        id: i64,
        /// The new text [default: open $VISUAL or $EDITOR]
        text: Option<String>,
    },
    /// Remove memories from search, digest and daily logs (owner only)
    Forget {
        #[arg(value_name = "ID", required_unless_present = "session")]
        ids: Vec<i64>,
        /// All that this agent session was first to say; `memory show` names sessions
        #[arg(long, conflicts_with = "ids")]
        session: Option<String>,
    },
    /// Take back your latest act on memory (owner only)
    Undo,
    /// Import an export, or a MEMORY.md (owner only)
    Import(transfer::Import),
    /// Turn memory off for a project (owner only)
    Off(Folder),
    /// Turn memory on again for a project (owner only)
    On(Folder),
}

#[derive(Args)]
pub struct Ids {
    #[arg(value_name = "ID", required = true)]
    ids: Vec<i64>,
}

#[derive(Args)]
pub struct Folder {
    /// A folder in the project
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { status } => read::list(context, output, status),
            Self::Search {
                query,
                mode,
                limit,
                all_projects,
            } => read::search(
                context,
                output,
                &query.join(" "),
                mode,
                limit as usize,
                all_projects,
            ),
            Self::Show { id } => read::show(context, output, id),
            Self::Digest => read::digest(context, output),
            Self::Export(export) => export.run(context, output),
            Self::Model(transfer::Model::Pull) => files::pull_model(context, output),
            Self::Act(act) => {
                let owner = super::as_owner(context, &format!("memory {}", <&str>::from(&act)))?;
                act.run(&owner, context, output)
            }
        }
    }
}

impl Act {
    fn run(self, owner: &Owner, context: &Context, output: &mut Output) -> Result<()> {
        let store = &context.store;
        let sealed = |id: i64| memory::seal(store, &memory::find(store, id)?);
        let rule = |verdict, ids: Vec<i64>| -> Result<(String, Vec<i64>)> {
            let seen: Vec<_> = ids.iter().copied().map(sealed).collect::<Result<_>>()?;
            Ok((owner.rule_on(context, verdict, &seen)?, ids))
        };
        let (done, ids) = match self {
            Self::Confirm(Ids { ids }) => rule(MemoryDecision::Confirm, ids)?,
            Self::Pin(Ids { ids }) => rule(MemoryDecision::Pin, ids)?,
            Self::Unpin(Ids { ids }) => rule(MemoryDecision::Unpin, ids)?,
            Self::Reject(Ids { ids }) => rule(MemoryDecision::Reject, ids)?,
            Self::Forget { ids, session: None } => rule(MemoryDecision::Forget, ids)?,
            Self::Forget {
                session: Some(session),
                ..
            } => (owner.forget_session(context, &session)?, Vec::new()),
            Self::Undo => (owner.undo_in_memory(context)?, Vec::new()),
            Self::Add {
                text,
                entry_type,
                importance,
                tags,
                project,
            } => {
                let fields = MemoryFields {
                    content: text,
                    entry_type,
                    importance,
                    tags,
                    source: "owner".to_owned(),
                    ..MemoryFields::default()
                };
                let id = owner.add_memory(
                    context,
                    fields,
                    project.then(project::current).transpose()?,
                )?;
                return output.report(
                    &memory::find(store, id)?,
                    &format!("Memory {id} is saved and confirmed."),
                );
            }
            Self::Edit {
                id,
                text: Some(text),
            } => (owner.edit_memory(context, &sealed(id)?, &text)?, vec![id]),
            Self::Edit { id, text: None } => {
                let (seen, original) =
                    (sealed(id)?, memory::find(store, id)?.fields.content + "\n");
                let scratch = EditorFile::new(&context.home, "memory.md", &original)?;
                let ended = scratch.command().status().map_err(Into::into);
                (
                    scratch.finish(ended, &original, |text| {
                        owner.edit_memory(context, &seen, &text)
                    })?,
                    vec![id],
                )
            }
            Self::Import(import) => return import.run(owner, context, output),
            Self::Off(folder) => return folder.switch(false, owner, context, output),
            Self::On(folder) => return folder.switch(true, owner, context, output),
        };
        let memories: Vec<Memory> = ids
            .into_iter()
            .filter_map(|id| memory::find(store, id).ok())
            .collect();
        if output.wants_json {
            return output.json(&json!({"message": done, "memories": memories}));
        }
        output.say(&done)?;
        memories
            .iter()
            .try_for_each(|memory| read::row(output, memory))
    }
}

impl Folder {
    fn switch(
        &self,
        on: bool,
        owner: &Owner,
        context: &Context,
        output: &mut Output,
    ) -> Result<()> {
        let project = project::around(&self.folder)?;
        owner.switch_memory(context, &project, on)?;
        ensure!(
            project::has_memory_off(&project, &context.home, &context.config()?) != on,
            "memory is off for a folder above {project}; see `mudpuppy config get memory.disabledProjects`"
        );
        output.report(
            &json!({"project": project, "enabled": on}),
            &format!("Memory is {} for {project}", if on { "on" } else { "off" }),
        )
    }
}

fn listed_status(typed: &str) -> Result<MemoryStatus, &'static str> {
    let status = typed
        .trim()
        .parse()
        .ok()
        .filter(|status| *status != MemoryStatus::Forgotten);
    status.ok_or("use inferred, active, confirmed, held, superseded or rejected")
}
