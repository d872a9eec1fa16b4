//! `mudpuppy soul`.

use anyhow::Result;
use clap::Subcommand;

use super::approvals::{self, OnOne};
use super::output::{CYAN, DIM, Output, PLAIN, YELLOW};
use crate::base::model::{RequestType, SoulFile, short_id};
use crate::domain::context::Context;
use crate::domain::review::Card;

#[derive(Subcommand)]
pub enum Command {
    /// List the proposals that are waiting
    List {
        /// Also list decided and expired ones
        #[arg(long)]
        all: bool,
    },
    #[command(flatten)]
    One(OnOne),
    /// Show who changed what and why, newest first
    History {
        /// soul, identity, agents, user or heartbeat [default: all]
        file: Option<SoulFile>,
        /// Show each change's diff
        #[arg(long, short, conflicts_with = "json")]
        patch: bool,
    },
    /// Take a change back, keeping later ones (owner only)
    Undo {
        /// An id from `soul history` [default: the latest change still in force]
        id: Option<String>,
    },
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { all } => {
                approvals::list(context, output, all, Some(RequestType::SoulUpdate))
            }
            Self::One(command) => command.run(context, output),
            Self::History { file, patch } => history(context, output, file, patch),
            Self::Undo { id } => {
                let undo = super::as_owner(context, "soul undo")?.undo(context, id.as_deref())?;
                let (name, id) = (undo.file.filename(), short_id(&undo.id));
                output.report(
                    &undo,
                    &format!(
                        "{name} is written ({}).\nTo bring it back: mudpuppy soul undo {id}",
                        undo.reason
                    ),
                )
            }
        }
    }
}

fn history(
    context: &Context,
    output: &mut Output,
    file: Option<SoulFile>,
    patch: bool,
) -> Result<()> {
    crate::domain::home::upkeep::catch_up(context)
        .iter()
        .for_each(|problem| output.warn(problem));
    let changes = context.store.changes(file, u32::MAX)?;
    if output.wants_json {
        return output.json(&changes);
    }
    for change in &changes {
        output.line(&[
            (CYAN, short_id(&change.id)),
            (
                DIM,
                &format!("  {}  ", change.changed_at.local("%Y-%m-%d %H:%M")),
            ),
            (
                PLAIN,
                &format!(
                    "{:<12}  {:<18}  {}",
                    change.file.filename(),
                    change.author,
                    change.reason
                ),
            ),
            (
                YELLOW,
                if change.undone_by.is_some() {
                    "  (undone)"
                } else {
                    ""
                },
            ),
        ])?;
        if patch {
            output.card(&Card::of_change(context, change)?)?;
            output.say("")?;
        }
    }
    Ok(())
}
