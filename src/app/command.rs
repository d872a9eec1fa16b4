//! The effects that touch the home and not the terminal.

use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::sync::mpsc::UnboundedSender;

use super::event::{Event, GateAct, HeartbeatAct, MemoryAct, Seen, TelegramAct};
use super::inbox::Item;
use super::modal::Pager;
use super::state::Flash;
use crate::base::config::KeyPath;
use crate::base::model::Source;
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::memory::{self, Searcher, embedding, project};
use crate::domain::review::{Card, Tone, announce};
use crate::owner::doctor::{self, CheckDepth};
use crate::owner::{Answer, Owner};

const CHECK_EVERY: Duration = Duration::from_mins(5);

pub fn owner(context: &Context) -> Result<Owner> {
    Owner::authenticate(context, Source::Tui)
}

pub fn decide(context: &Context, Seen { id, hash }: &Seen, answer: &Answer) -> Result<String> {
    let decided = owner(context)?.decide(context, id, Some(&hash.0), answer)?;
    let lasts = match answer {
        Answer::Always => " The like needs no approval from now on.",
        Answer::ForSession => " The like needs no approval in that session.",
        _ => "",
    };
    Ok(announce(&decided)? + lasts)
}

pub fn undo(context: &Context, id: &str) -> Result<String> {
    Ok(format!(
        "Undone: {} is written.",
        owner(context)?.undo(context, Some(id))?.file.filename()
    ))
}

pub fn act_on_memory(context: &Context, act: MemoryAct) -> Result<String> {
    let owner = owner(context)?;
    let done = match act {
        MemoryAct::Rule(verdict, seen) => {
            let only = if let [only] = &seen[..] {
                context.store.memory(only.id)?
            } else {
                None
            };
            let quote = only.map(|memory| format!(" “{}”", one_line(&memory.fields.content, 32)));
            owner.rule_on(context, verdict, &seen)? + &quote.unwrap_or_default()
        }
        MemoryAct::ForgetSession(session) => owner.forget_session(context, &session)?,
        MemoryAct::Undo => return owner.undo_in_memory(context),
    };
    Ok(format!("{done}; u undoes it."))
}

pub fn act_on_heartbeat(context: &Context, act: HeartbeatAct) -> Result<String> {
    let owner = owner(context)?;
    let done = match act {
        HeartbeatAct::Run(seal) => owner
            .start_task(context, &seal)
            .map(|_| "Approved; it runs now."),
        HeartbeatAct::Allow(seal, true) => owner
            .allow_task(context, &seal, true)
            .map(|()| "It runs unasked until it is edited."),
        HeartbeatAct::Allow(seal, false) => owner
            .allow_task(context, &seal, false)
            .map(|()| "It asks again."),
        HeartbeatAct::Beat => owner.want_beat(context).map(|()| "One beat follows now."),
        HeartbeatAct::Pause(true) => owner.pause_heartbeat(context).map(|_| "Paused; p resumes."),
        HeartbeatAct::Pause(false) => owner.resume_heartbeat(context).map(|()| "Resumed."),
        HeartbeatAct::Turn(is_on) => {
            owner.set_config(
                context,
                &KeyPath::parse("heartbeat.enabled")?,
                &is_on.into(),
            )?;
            Ok(if is_on {
                "The heartbeat is on."
            } else {
                "The heartbeat is off."
            })
        }
    };
    done.map(str::to_owned)
}

pub fn act_on_telegram(context: &Context, act: TelegramAct) -> Result<String> {
    let owner = owner(context)?;
    match act {
        TelegramAct::Turn(is_on) => owner
            .switch_bot(context, is_on)
            .map(|()| format!("The bot is {}.", if is_on { "on" } else { "off" })),
        TelegramAct::Approver(user, is_one) => {
            owner.set_approver(context, user, is_one).map(|()| {
                format!(
                    "User {user} is {} approver.",
                    if is_one { "an" } else { "no" }
                )
            })
        }
        TelegramAct::Revoke(user) => owner
            .revoke_user(context, user)
            .map(|()| format!("User {user} is no longer paired.")),
    }
}

pub fn act_on_gate(context: &Context, act: GateAct) -> Result<String> {
    match act {
        GateAct::Halt => crate::owner::halt(context, owner(context).ok(), None)
            .map(|_| "Halted; H resumes.".to_owned()),
        GateAct::Resume => owner(context)?
            .resume(context)
            .map(|_| "Resumed.".to_owned()),
        GateAct::AddRule(rule) => owner(context)?
            .add_rules(context, std::slice::from_ref(&rule))
            .map(|()| format!("Added: {rule}")),
        GateAct::DeclineRule(rule) => owner(context)?
            .decline_rule(context, &rule)
            .map(|()| "It will not be offered again.".to_owned()),
        GateAct::RemoveRule(id) => owner(context)?
            .remove_rule(context, &id)
            .map(|rule| format!("Removed: {rule}")),
    }
}

pub fn load_card(context: &Context, item: Item) -> Event {
    let card = match &item {
        Item::Request(request) if owner(context).is_err() => {
            Card::of_request(context, &crate::tools::for_others((**request).clone()))
        }
        Item::Request(request) => Card::of_request(context, request),
        Item::Change(change) => Card::of_change(context, change),
        Item::Agendum(agendum) => Card::of_agendum(context, agendum),
        Item::Contact(contact) => Card::of_contact(context, contact),
        Item::Rule(row) => Card::of_rule(context, row),
        Item::Memory(id) => Card::of_memory(context, *id, owner(context).is_ok()),
    };
    let request = if let Item::Request(request) = &item {
        Some(request.as_ref())
    } else {
        None
    };
    let card = card.unwrap_or_else(|error| Card::unreadable(context, request, &error));
    Event::Loaded((item, card).into())
}

/// Every id gets an entry, so that a row which cannot be read is not asked for again and again.
pub fn load_rows(context: &Context, ids: Vec<i64>) -> Vec<Event> {
    let (is_for_owner, mut problem) = (owner(context).is_ok(), None);
    let redactor = context
        .redactor()
        .map_err(|error| problem = Some(error))
        .ok();
    let rows = ids.into_iter().map(|id| {
        let memory = context
            .store
            .memory(id)
            .map_err(|error| problem = Some(error))
            .ok()
            .flatten();
        let memory = memory.map(|memory| {
            if is_for_owner {
                memory
            } else {
                memory.for_others()
            }
        });
        // A secret may have been stored after this was.
        let masked = memory.zip(redactor.as_ref()).map(|(mut memory, redactor)| {
            memory.fields.content = redactor.mask(&memory.fields.content).into_inner();
            memory
        });
        (id, masked)
    });
    let rows = Event::MemoryRows(rows.collect());
    [rows]
        .into_iter()
        .chain(problem.map(|error| flash(context, Err(error))))
        .collect()
}

/// Without a project, for the one that the console was started in.
pub fn digest(context: &Context, project: Option<String>) -> Result<Event> {
    let (project, config) = (
        project.map_or_else(project::current, Ok)?,
        context.config()?,
    );
    ensure!(
        !project::has_memory_off(&project, &context.home, &config),
        "Memory is off for {project}, so agents there get no digest."
    );
    let text = memory::digest(&context.store, &project, config.memory.digest_tokens)?.text;
    let lines = context
        .redactor()?
        .mask(&text)
        .lines()
        .map(str::to_owned)
        .collect();
    Ok(Event::Read(Pager::new(
        &format!("Digest for {}", escape::line(&project)),
        lines,
    )))
}

/// Returns at once. The background task embeds the backlog when it finds the model there.
pub fn pull_model(context: &Context, news: UnboundedSender<Event>) {
    let folder = context
        .config()
        .and_then(|config| Searcher::model_folder(&context.home, &config));
    std::thread::spawn(move || {
        // Sending fails only when the console has closed.
        let mut progress = |done, total| _ = news.send(Event::Download(Some((done, total))));
        let flash = match folder.and_then(|folder| embedding::pull(&folder, &mut progress)) {
            Ok(()) => Flash::new(
                Tone::Good,
                "The model is ready, and agents now search by meaning too.",
            ),
            Err(error) => Flash::new(Tone::Bad, &format!("{error:#}")),
        };
        [Event::Download(None), Event::Flash(flash)]
            .into_iter()
            .for_each(|event| _ = news.send(event));
    });
}

/// Looks again now and then, and whenever the sender is used. It ends with the console.
pub fn keep_checking(context: &Context, news: UnboundedSender<Event>) -> SyncSender<()> {
    let (home, (again, asked)) = (context.home.clone(), sync_channel(1));
    std::thread::spawn(move || {
        while asked.recv_timeout(CHECK_EVERY) != Err(RecvTimeoutError::Disconnected)
            && !home.is_new()
        {
            _ = news.send(Event::Checked(doctor::errors(&doctor::examine(
                &home,
                CheckDepth::Quick,
                false,
            ))));
        }
    });
    again
}

pub fn flash(context: &Context, done: Result<String>) -> Event {
    let (tone, text) = done.map_or_else(
        |error| (Tone::Bad, format!("{error:#}")),
        |text| (Tone::Good, text),
    );
    Event::Flash(Flash::new(
        tone,
        &context.redactor().unwrap_or_default().mask(&text),
    ))
}
