//! `mudpuppy memory`: searches, reviews, exports and imports what agents remember.

mod model;
mod pairs;
mod read;
mod transfer;
mod write;

pub use model::pull_model;

use anyhow::Result;
use clap::Subcommand;

use super::output::Output;
use crate::base::model::MemoryStatus;
use crate::domain::context::Context;

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List memories: held ones first, then the newest
    List {
        /// Only this status: inferred, active, confirmed, held, superseded or rejected
        #[arg(long, value_parser = parse_listed_status)]
        status: Option<MemoryStatus>,
        /// Only this scope: global, or a project's name or folder
        #[arg(long)]
        scope: Option<String>,
    },
    /// List the facts that may repeat or contradict each other
    Review,
    /// Search as an agent in this project would
    Search(read::MemorySearchArgs),
    /// Show a memory, its history, and which agent sessions were given it
    Show {
        /// The memory's id, as `list` shows it
        id: i64,
    },
    /// Print the digest that an agent in this project gets
    Digest,
    /// Print every memory, as JSON lines or Markdown
    Export(transfer::ExportArgs),
    /// Manage the embedding model, which search by meaning needs
    #[command(subcommand)]
    Model(model::ModelCommand),
    #[command(flatten)]
    Write(write::MemoryWriteCommand),
}

impl MemoryCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { status, scope } => read::list(context, output, status, scope.as_deref()),
            Self::Review => pairs::list(context, output),
            Self::Search(args) => read::search(context, output, &args),
            Self::Show { id } => read::show(context, output, id),
            Self::Digest => read::digest(context, output),
            Self::Export(args) => transfer::export(context, output, &args),
            Self::Model(model::ModelCommand::Pull) => pull_model(context, output),
            Self::Write(command) => command.run(context, output),
        }
    }
}

/// Accepts every status but `forgotten`, because forgotten memories are never listed.
fn parse_listed_status(text: &str) -> Result<MemoryStatus, &'static str> {
    match text.trim().parse() {
        Ok(MemoryStatus::Forgotten) | Err(_) => {
            Err("use inferred, active, confirmed, held, superseded or rejected")
        }
        Ok(status) => Ok(status),
    }
}
