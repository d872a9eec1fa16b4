//! `mudpuppy soul`: reviews proposals for the soul files, shows their history and undoes changes.

use anyhow::Result;
use clap::Subcommand;

use super::approvals::{self, RequestCommand};
use super::catch_up;
use super::output::{CYAN, DIM, Output, PLAIN, YELLOW};
use super::presence::require_owner;
use crate::base::model::{FileChange, RequestType, SoulFile, short_id};
use crate::domain::context::Context;
use crate::domain::review::Card;

#[derive(Subcommand)]
pub enum SoulCommand {
    /// List the proposals that are waiting
    List {
        /// Also list decided and expired ones
        #[arg(long)]
        all: bool,
    },
    #[command(flatten)]
    Request(RequestCommand),
    /// Show who changed what and why, newest first
    History {
        /// soul, identity, agents, user or heartbeat [default: all]
        file: Option<SoulFile>,
        /// Show each change's diff
        #[arg(long, short, conflicts_with = "json")]
        patch: bool,
    },
    /// Undo one change, and keep later ones (owner only)
    Undo {
        /// An id from `soul history` [default: the latest change that is not yet undone]
        id: Option<String>,
    },
}

impl SoulCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { all } => {
                approvals::list(context, output, all, Some(RequestType::SoulUpdate))
            }
            Self::Request(command) => command.run(context, output),
            Self::History { file, patch } => history(context, output, file, patch),
            Self::Undo { id } => undo(context, output, id.as_deref()),
        }
    }
}

fn history(
    context: &Context,
    output: &mut Output,
    file: Option<SoulFile>,
    with_diffs: bool,
) -> Result<()> {
    catch_up(context, output);
    let changes = context.store.changes(file, u32::MAX)?;
    if output.wants_json {
        return output.json(&changes);
    }
    for change in &changes {
        print_change(output, change)?;
        if with_diffs {
            output.card(&Card::of_change(context, change)?)?;
            output.text("")?;
        }
    }
    Ok(())
}

fn print_change(output: &mut Output, change: &FileChange) -> Result<()> {
    let time = change.changed_at.local("%Y-%m-%d %H:%M");
    let filename = change.file.filename();
    let summary = format!("{filename:<12}  {:<18}  {}", change.author, change.reason);
    let undone = match change.undone_by {
        Some(_) => "  (undone)",
        None => "",
    };
    output.line(&[
        (CYAN, short_id(&change.id)),
        (DIM, &format!("  {time}  ")),
        (PLAIN, &summary),
        (YELLOW, undone),
    ])
}

fn undo(context: &Context, output: &mut Output, id: Option<&str>) -> Result<()> {
    let undo = require_owner(context, "soul undo")?.undo_file_change(context, id)?;
    let text = format!(
        "{} is written ({}).\nTo redo the change: mudpuppy soul undo {}",
        undo.file.filename(),
        undo.reason,
        short_id(&undo.id)
    );
    output.report(&undo, &text)
}
