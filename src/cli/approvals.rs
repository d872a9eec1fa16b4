//! `mudpuppy approvals`.

use std::io::IsTerminal as _;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser as _};
use clap::{Args, Subcommand};
use strum::VariantNames as _;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN};
use crate::base::model::{Payload, Request, RequestStatus, RequestType, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::short_duration;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::Scheduler;
use crate::domain::requests::queue;
use crate::domain::review::{Card, RequestJson, announce};
use crate::owner::Answer;
use crate::store::RequestFilter;
use crate::tools;

#[derive(Subcommand)]
pub enum Command {
    /// List what is waiting: what blocks an agent first, then oldest first
    List {
        /// Also list decided and expired requests, newest first
        #[arg(long)]
        all: bool,
        /// Only requests of this type
        #[arg(long = "type", value_name = "TYPE", ignore_case = true)]
        #[arg(value_parser = PossibleValuesParser::new(RequestType::VARIANTS).try_map(|name| name.parse::<RequestType>()))]
        kind: Option<RequestType>,
    },
    #[command(flatten)]
    One(OnOne),
}

#[derive(Subcommand)]
pub enum OnOne {
    /// Show a request in full
    Show {
        /// The request's id, or any unique start of it
        id: String,
    },
    /// Approve a request and carry it out; for drift, keep the change (owner only)
    Approve {
        #[command(flatten)]
        target: Target,
        /// Also from now on: exactly this heartbeat task, or a host's call by the rules that `show` lists
        #[arg(long)]
        always: bool,
        /// The same for a host's call, in its agent session only
        #[arg(long, conflicts_with = "always")]
        session: bool,
        /// For a question: words that reach the agent with the yes
        #[arg(long, conflicts_with_all = ["always", "session"])]
        reply: Option<String>,
    },
    /// Deny a request; for drift, revert the file (owner only)
    Deny {
        #[command(flatten)]
        target: Target,
        /// Why; the agent is told
        #[arg(long)]
        reason: Option<String>,
        /// Revert drift without being asked to confirm
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct Target {
    /// The request's id, or any unique start of it
    id: String,
    /// Only if the request is still at this hash, as `show` printed it
    #[arg(long)]
    hash: Option<String>,
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { all, kind } => list(context, output, all, kind),
            Self::One(command) => command.run(context, output),
        }
    }
}

impl OnOne {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let (target, answer, confirmed) = match self {
            Self::Show { id } => return show(context, output, &id),
            Self::Approve {
                target,
                always: true,
                ..
            } => (target, Answer::Always, true),
            Self::Approve {
                target,
                session: true,
                ..
            } => (target, Answer::ForSession, true),
            Self::Approve {
                target,
                reply: Some(words),
                ..
            } => (target, Answer::Reply(words), true),
            Self::Approve { target, .. } => (target, Answer::Approve { hunks: Vec::new() }, true),
            Self::Deny {
                target,
                reason,
                yes,
            } => (target, Answer::Deny { reason }, yes),
        };
        let verb = if matches!(answer, Answer::Deny { .. }) {
            "deny"
        } else {
            "approve"
        };
        let owner = super::as_owner(context, &format!("approvals {verb} {}", target.id))?;
        let mut hash = target.hash;
        let request = queue::find(&context.store, &target.id)?;
        if let (Some(name), false, true) = (
            request.payload.drifted_file(),
            confirmed,
            request.is_pending(),
        ) {
            confirm(&format!(
                "Revert {name} to the version that you last reviewed?"
            ))?;
            hash = hash.or(Some(request.hash.0));
        }
        see_through(
            context,
            output,
            owner.decide(context, &request.id, hash.as_deref(), &answer)?,
        )
    }
}

/// Reports a decision. An approved heartbeat task is run first, since there may be no background task to do that.
pub fn see_through(context: &Context, output: &mut Output, mut decided: Request) -> Result<()> {
    if decided.payload.task().is_some() && decided.status == RequestStatus::Approved {
        Scheduler::take(context, &StopSignal::on_signals()?)?.tie_loose_ends()?;
        decided = queue::find(&context.store, &decided.id)?;
    }
    if output.wants_json {
        output.json(&RequestJson::brief(&decided))?;
    }
    let sentence = announce(&decided)?;
    if !output.wants_json {
        output.say(&sentence)?;
        if decided.payload.file().is_some()
            && !context.store.changes_starting_with(&decided.id)?.is_empty()
        {
            output.line(&[(
                DIM,
                &format!("To take it back: mudpuppy soul undo {}", decided.short_id()),
            )])?;
        }
    }
    Ok(())
}

pub fn list(
    context: &Context,
    output: &mut Output,
    all: bool,
    kind: Option<RequestType>,
) -> Result<()> {
    crate::domain::home::upkeep::catch_up(context)
        .iter()
        .for_each(|problem| output.warn(problem));
    let mut requests = queue::waiting(&context.store)?;
    if all {
        requests.extend(context.store.requests(RequestFilter::Decided(u32::MAX))?);
    }
    requests.retain(|request| kind.is_none_or(|kind| request.kind() == kind));
    if !super::owner_is_present(context) {
        requests = requests.into_iter().map(tools::for_others).collect();
    }
    if output.wants_json {
        return output.json(&requests.iter().map(RequestJson::brief).collect::<Vec<_>>());
    }
    if requests.is_empty() {
        return output.say(if all {
            "There are no requests."
        } else {
            "Nothing is waiting."
        });
    }
    let now = Timestamp::now();
    requests
        .iter()
        .try_for_each(|request| row(output, request, now))
}

fn row(output: &mut Output, request: &Request, now: Timestamp) -> Result<()> {
    let file = match &request.payload {
        Payload::SoulUpdate(update) => format!("{}: ", update.file.filename()),
        _ => String::new(),
    };
    output.line(&[
        (CYAN, request.short_id()),
        (
            PLAIN,
            &format!(
                "  {:<13}  {:<8}",
                request.kind().to_string(),
                request.state()
            ),
        ),
        (
            DIM,
            &format!(" {:>4}  ", short_duration(now.since(request.created_at))),
        ),
        (PLAIN, &format!("{file}{}", request.summary)),
        (
            BOLD,
            &if request.count > 1 {
                format!("  x{}", request.count)
            } else {
                String::new()
            },
        ),
    ])
}

fn show(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    crate::domain::home::upkeep::catch_up(context)
        .iter()
        .for_each(|problem| output.warn(problem));
    let stored = queue::find(&context.store, id)?;
    let discreet = tools::for_others(stored.clone());
    let stored = if discreet == stored || super::presence::owner_shows_up(context)? {
        stored
    } else {
        discreet
    };
    let card = Card::of_request(context, &stored)?;
    let request = card.request.as_ref().unwrap_or(&stored);
    if output.wants_json {
        return output.json(&RequestJson::whole(request, &card));
    }
    output.line(&[
        (BOLD, &card.title),
        (
            DIM,
            &format!("  {}", Card::byline(request, Timestamp::now())),
        ),
    ])?;
    output.line(&[(
        DIM,
        &format!("{} {} {}", request.kind(), request.id, request.status),
    )])?;
    output.line(&[(DIM, &format!("hash {}", request.hash))])?;
    output.card(&card)?;
    if request.is_pending() && card.obstacle.is_none() {
        let command = format!(
            "mudpuppy approvals approve {} --hash {}",
            request.short_id(),
            request.hash.short()
        );
        output.say("")?;
        output.line(&[(DIM, "To approve exactly this: "), (PLAIN, &command)])?;
        for rule in request.payload.call().iter().flat_map(|call| &call.rules) {
            output.line(&[
                (DIM, "--always or --session would add: "),
                (PLAIN, &rule.to_string()),
            ])?;
        }
    }
    Ok(())
}

/// Only a home with presence off gets here without a terminal, and its scripts have nobody to ask.
fn confirm(question: &str) -> Result<()> {
    let is_confirmed = !std::io::stdin().is_terminal()
        || super::prompt::agrees(&format!("{question} The edit stays on record."))?;
    ensure!(is_confirmed, "not confirmed; the file is as it was");
    Ok(())
}
