//! `mudpuppy approvals`: lists, shows and decides requests.

use std::io::{IsTerminal as _, stdin};

use anyhow::{Context as _, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use strum::VariantNames as _;

use super::lasting::{self, LastingArgs};
use super::output::{BOLD, CYAN, DIM, Output, PLAIN, tone_style};
use super::presence::{is_owner_present, is_owner_present_after_prompt, require_owner};
use super::{catch_up, prompt};
use crate::base::model::gate::ToolCall;
use crate::base::model::question::AnswerDraft;
use crate::base::model::{Payload, Request, RequestStatus, RequestType, Timestamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::{plural, short_duration};
use crate::domain::context::Context;
use crate::domain::gate::release;
use crate::domain::heartbeat::scheduler::Scheduler;
use crate::domain::requests::queue;
use crate::domain::review::{Card, RequestJson, Tone, report_added_rules, report_decision};
use crate::owner::{self, OwnerAnswer};
use crate::store::RequestFilter;
use crate::tools;

#[derive(Subcommand)]
pub enum ApprovalsCommand {
    /// List pending requests: those that block an agent first, then the oldest
    List {
        /// Also list decided and expired requests, newest first
        #[arg(long)]
        all: bool,
        /// Only requests of this type
        #[arg(long = "type", value_name = "TYPE", ignore_case = true)]
        #[arg(value_parser = request_type_parser())]
        request_type: Option<RequestType>,
    },
    #[command(flatten)]
    Request(RequestCommand),
}

// The commands for a single request, which `mudpuppy soul` also has.
#[derive(Subcommand)]
pub enum RequestCommand {
    /// Show a request in full
    Show {
        /// The request's id or a unique prefix of it, or a pairing code
        id: String,
    },
    /// Approve a request and carry it out; for drift, keep the change (owner only)
    Approve(ApproveArgs),
    /// Deny a request; for drift, revert the file (owner only)
    Deny(DenyArgs),
}

#[derive(Args)]
pub struct RequestSelector {
    /// The request's id or a unique prefix of it, or a pairing code
    id: String,
    /// Decide only if the request still has this hash, which `show` prints
    #[arg(long)]
    hash: Option<String>,
}

#[derive(Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    selector: RequestSelector,
    #[command(flatten)]
    lasting: LastingArgs,
    /// For a question: a reply that the agent gets with the approval
    #[arg(long, conflicts_with_all = ["lasting"])]
    reply: Option<String>,
    /// For multiple-choice questions, once for each: an option's number or label (several with
    /// commas), or your own words
    #[arg(long = "answer", value_name = "ANSWER")]
    #[arg(conflicts_with_all = ["lasting", "reply"])]
    answers: Vec<String>,
}

#[derive(Args)]
pub struct DenyArgs {
    #[command(flatten)]
    selector: RequestSelector,
    /// Why; the agent sees it
    #[arg(long)]
    reason: Option<String>,
    /// Revert drift without asking for confirmation
    #[arg(long, short)]
    yes: bool,
}

fn request_type_parser() -> impl TypedValueParser<Value = RequestType> {
    PossibleValuesParser::new(RequestType::VARIANTS).try_map(|name| name.parse::<RequestType>())
}

impl ApprovalsCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { all, request_type } => list(context, output, all, request_type),
            Self::Request(command) => command.run(context, output),
        }
    }
}

impl RequestCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Show { id } => show(context, output, &id),
            Self::Approve(args) => approve(context, output, args),
            Self::Deny(args) => deny(context, output, args),
        }
    }
}

fn approve(context: &Context, output: &mut Output, args: ApproveArgs) -> Result<()> {
    let RequestSelector { id, hash } = args.selector;
    let owner = require_owner(context, &format!("approvals approve {id}"))?;
    let request = find_request(context, &id)?;
    let answer = if let Some(answer) = args.lasting.answer(context, &request)? {
        answer
    } else if let Some(reply) = args.reply {
        OwnerAnswer::Reply(reply)
    } else if !args.answers.is_empty() {
        OwnerAnswer::Reply(join_answers(&request, &args.answers)?)
    } else {
        OwnerAnswer::Approve { hunks: Vec::new() }
    };
    let decide = || owner.decide(context, &request.id, hash.as_deref(), &answer);
    let OwnerAnswer::WithRules(rules) = &answer else {
        return finish_and_report(context, output, decide()?);
    };
    let (decided, released) = release::watch(context, decide)?;
    finish_and_report(context, output, decided)?;
    if !output.wants_json {
        output.text(&released.append_to(report_added_rules(rules)))?;
    }
    Ok(())
}

/// Finds a request by its id, or a waiting pairing by the code that its row shows.
fn find_request(context: &Context, typed: &str) -> Result<Request> {
    let store = &context.store;
    let mut pairings = store.pending_of_type(RequestType::TelegramPair)?;
    pairings.retain(
        |it| matches!(&it.payload, Payload::TelegramPair(pair) if pair.code == typed.trim()),
    );
    let Some(pairing) = pairings.pop() else {
        return queue::find(store, typed);
    };
    let mut others = store.requests_starting_with(typed.trim())?;
    others.retain(|other| other.id != pairing.id);
    ensure!(
        pairings.is_empty() && others.is_empty(),
        "that code fits more than one request; use the id that `mudpuppy approvals list` shows"
    );
    Ok(pairing)
}

/// Turns the values of `--answer` into the reply to a request's questions.
fn join_answers(request: &Request, answers: &[String]) -> Result<String> {
    let id = request.short_id();
    let questions = request.payload.questions().with_context(|| {
        format!("request {id} has no multiple-choice question; leave out --answer")
    })?;
    let mut draft = AnswerDraft::default();
    for (question, answer) in questions.iter().zip(answers) {
        draft.accept_written(question, answer)?;
    }
    let reply = draft.reply(questions);
    reply
        .filter(|_| answers.len() == questions.len())
        .with_context(|| {
            let count = plural(questions.len(), "question");
            format!("request {id} has {count}; give one --answer for each, in order and not empty")
        })
}

fn deny(context: &Context, output: &mut Output, args: DenyArgs) -> Result<()> {
    let RequestSelector { id, mut hash } = args.selector;
    let owner = require_owner(context, &format!("approvals deny {id}"))?;
    let request = find_request(context, &id)?;
    if let Some(filename) = request.payload.drifted_file()
        && request.is_pending()
        && !args.yes
    {
        confirm_revert(filename)?;
        // The file may change again during the prompt, and that change must not be reverted unseen.
        hash = hash.or(Some(request.hash.0));
    }
    let answer = OwnerAnswer::Deny {
        reason: args.reason,
    };
    let decided = owner.decide(context, &request.id, hash.as_deref(), &answer)?;
    finish_and_report(context, output, decided)
}

fn confirm_revert(filename: &str) -> Result<()> {
    // Only a script in a home with presence off gets here without a terminal. It cannot be asked.
    if !stdin().is_terminal() {
        return Ok(());
    }
    let question = format!(
        "Revert {filename} to the version that you last reviewed? The edit stays on record."
    );
    ensure!(
        prompt::confirm(&question)?,
        "not confirmed; the file was not changed"
    );
    Ok(())
}

/// Prints the result of a decision, and fails if the approved work did. An approved heartbeat task
/// is run first, because there may be no background task to run it.
pub fn finish_and_report(
    context: &Context,
    output: &mut Output,
    mut decided: Request,
) -> Result<()> {
    if decided.payload.task().is_some() && decided.status == RequestStatus::Approved {
        Scheduler::acquire(context, &StopSignal::on_signals()?)?.follow_up()?;
        decided = queue::find(&context.store, &decided.id)?;
    }
    let announcement = report_decision(&decided);
    if output.wants_json {
        output.json(&RequestJson::brief(&decided))?;
        return announcement.map(drop);
    }
    output.text(&announcement?)?;
    let has_changed_a_file = decided.payload.file().is_some()
        && !context.store.changes_starting_with(&decided.id)?.is_empty();
    if has_changed_a_file {
        let hint = format!("To undo it: mudpuppy soul undo {}", decided.short_id());
        output.line(&[(DIM, &hint)])?;
    }
    Ok(())
}

pub fn list(
    context: &Context,
    output: &mut Output,
    include_decided: bool,
    only_type: Option<RequestType>,
) -> Result<()> {
    catch_up(context, output);
    let mut requests = queue::pending_in_inbox_order(&context.store)?;
    if include_decided {
        requests.extend(context.store.requests(RequestFilter::Decided(u32::MAX))?);
    }
    if let Some(request_type) = only_type {
        requests.retain(|request| request.kind() == request_type);
    }
    if !is_owner_present(context) {
        requests = requests
            .into_iter()
            .map(tools::without_memory_text)
            .collect();
    }

    if output.wants_json {
        let summaries: Vec<_> = requests.iter().map(RequestJson::brief).collect();
        return output.json(&summaries);
    }
    if requests.is_empty() && include_decided {
        return output.text("There are no requests.");
    }
    if requests.is_empty() {
        return output.text("Nothing is waiting.");
    }
    let now = Timestamp::now();
    for request in &requests {
        print_row(output, request, now)?;
    }
    Ok(())
}

fn print_row(output: &mut Output, request: &Request, now: Timestamp) -> Result<()> {
    let request_type = request.shown_kind();
    let state = request.state();
    let age = short_duration(now.since(request.created_at));
    let summary = match &request.payload {
        Payload::SoulUpdate(update) => format!("{}: {}", update.file.filename(), request.summary),
        _ => request.summary.clone(),
    };
    let repeats = match request.count {
        0 | 1 => String::new(),
        count => format!("  x{count}"),
    };
    let effect = request.payload.call().and_then(ToolCall::effect);
    let effect_name = effect.map(|it| format!("{it}: ")).unwrap_or_default();
    output.line(&[
        (CYAN, request.short_id()),
        (PLAIN, &format!("  {request_type:<13}  {state:<8}")),
        (DIM, &format!(" {age:>4}  ")),
        (
            tone_style(effect.map_or(Tone::Plain, Tone::of_effect)),
            &effect_name,
        ),
        (PLAIN, &summary),
        (BOLD, &repeats),
    ])
}

fn show(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    catch_up(context, output);
    let stored = find_as_caller_may_see(context, id)?;
    let mut card = Card::of_request(context, &stored)?.with_rule_menu(context)?;
    // Agents may run this command, and a prompt is not for the agents of other sessions.
    if owner::is_in_agents_shell() && !is_owner_present(context) {
        card.hide_task();
    }
    // Making the card can rebase the request, and the card then has the new revision.
    let request = card.request.as_ref().unwrap_or(&stored);
    if output.wants_json {
        return output.json(&RequestJson::detailed(request, &card));
    }
    let byline = card.byline(request, Timestamp::now());
    let identity = format!("{} {} {}", request.kind(), request.id, request.status);
    output.line(&[(BOLD, &card.title), (DIM, &format!("  {byline}"))])?;
    output.line(&[(DIM, &identity)])?;
    output.line(&[(DIM, &format!("hash {}", request.hash))])?;
    output.card(&card)?;
    if request.is_pending() && card.approval_blocker.is_none() {
        print_how_to_approve(output, request, &card)?;
    }
    Ok(())
}

/// Asks for the passphrase only if the request holds something that only the owner may see.
fn find_as_caller_may_see(context: &Context, id: &str) -> Result<Request> {
    let full = find_request(context, id)?;
    let public = tools::without_memory_text(full.clone());
    if public == full || is_owner_present_after_prompt(context)? {
        Ok(full)
    } else {
        Ok(public)
    }
}

fn print_how_to_approve(output: &mut Output, request: &Request, card: &Card) -> Result<()> {
    let id = request.short_id();
    let hash = request.hash.short();
    let command = format!("mudpuppy approvals approve {id} --hash {hash}");
    output.text("")?;
    if let Some(questions) = request.payload.questions() {
        let answers = " --answer NUMBER_OR_TEXT".repeat(questions.len());
        return output.line(&[(DIM, "To answer: "), (PLAIN, &command), (PLAIN, &answers)]);
    }
    output.line(&[(DIM, "To approve exactly this: "), (PLAIN, &command)])?;
    if request.payload.is_plan() {
        let command = format!("mudpuppy approvals deny {id} --reason TEXT");
        output.line(&[(DIM, "To send it back: "), (PLAIN, &command)])?;
    }
    match &card.rule_menu {
        Some(menu) => lasting::print_choices(output, menu),
        None => Ok(()),
    }
}
