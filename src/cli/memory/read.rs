//! The memory commands that only look. An agent can run them, so without the owner they withhold what tools do.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use crate::base::model::{Memory, MemoryAccess, MemoryEvent, MemoryStatus, Timestamp};
use crate::base::text::{one_line, plural};
use crate::cli::output::{BOLD, CYAN, DIM, Output, PLAIN, of_tone};
use crate::cli::owner_is_present;
use crate::domain::context::Context;
use crate::domain::memory::{self, Lister, SearchMode, SearchQuery, Searcher, project};
use crate::domain::review::{Card, state_of};
use crate::store::memory::SearchFilters;

/// In the order of the panel.
pub fn all(context: &Context, only: Option<MemoryStatus>) -> Result<Vec<Memory>> {
    let is_for_owner = owner_is_present(context);
    let ids = Lister::default().outline(&context.store, "", only)?.ids;
    let memories = ids
        .into_iter()
        .filter_map(|id| context.store.memory(id).transpose());
    memories
        .map(|memory| {
            Ok(if is_for_owner {
                memory?
            } else {
                memory?.for_others()
            })
        })
        .collect()
}

pub fn list(context: &Context, output: &mut Output, only: Option<MemoryStatus>) -> Result<()> {
    let memories = all(context, only)?;
    match only {
        _ if output.wants_json => output.json(&memories),
        _ if !memories.is_empty() => memories.iter().try_for_each(|memory| row(output, memory)),
        Some(status) => output.say(&format!("No memory is {status}.")),
        None => output.say("There are no memories yet. Agents save them with memory_add."),
    }
}

pub fn row(output: &mut Output, memory: &Memory) -> Result<()> {
    let (state, tone) = state_of(memory, Timestamp::now());
    let standing = &memory.trust;
    let remark = standing
        .held_because
        .clone()
        .or(standing.superseded_by.map(|by| format!("by {by}")))
        .or(memory.path.clone());
    output.line(&[
        (CYAN, &format!("{:>6}", memory.id)),
        (of_tone(tone), &format!("  {state:<10}")),
        (DIM, &format!("  {}  ", memory.created_at.local("%Y-%m-%d"))),
        (
            PLAIN,
            &one_line(&output.redactor.mask(&memory.fields.content), 200),
        ),
        (
            DIM,
            &remark
                .map(|remark| format!("  ({remark})"))
                .unwrap_or_default(),
        ),
    ])
}

pub fn search(
    context: &Context,
    output: &mut Output,
    text: &str,
    mode: SearchMode,
    limit: usize,
    all_projects: bool,
) -> Result<()> {
    ensure!(
        !text.trim().is_empty(),
        "the query is empty; give some words to look for"
    );
    let project = (!all_projects)
        .then(|| enabled_project(context))
        .transpose()?;
    let query = SearchQuery {
        text,
        mode,
        limit,
        filters: SearchFilters::default(),
        project: project.as_deref(),
    };
    let found = Searcher::default().search(context, &context.config()?, &query)?;
    found
        .shortfall
        .iter()
        .for_each(|shortfall| output.warn(shortfall));
    if found.withheld > 0 {
        output.warn(&format!(
            "left out: {}; see `mudpuppy memory list --status held`",
            plural(found.withheld, "held item")
        ));
    }
    if output.wants_json {
        return output.json(&found.results);
    }
    if found.results.is_empty() {
        return output.say("Nothing was found.");
    }
    found
        .results
        .iter()
        .try_for_each(|result| row(output, &result.memory))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    #[serde(flatten)]
    memory: Option<&'a Memory>,
    history: Vec<MemoryEvent>,
    given_to: Vec<MemoryAccess>,
}

pub fn show(context: &Context, output: &mut Output, id: i64) -> Result<()> {
    let is_open = memory::find(&context.store, id)?.status().is_shareable()
        || crate::cli::presence::owner_shows_up(context)?;
    let card = Card::of_memory(context, id, is_open)?;
    if output.wants_json {
        let memory = card.memory.as_ref().map(|view| &view.memory);
        return output.json(&Shown {
            memory,
            history: context.store.memory_events(id)?,
            given_to: context.store.accesses(id)?,
        });
    }
    output.line(&[(BOLD, &card.title)])?;
    output.card(&card)
}

pub fn digest(context: &Context, output: &mut Output) -> Result<()> {
    let text = memory::digest(
        &context.store,
        &enabled_project(context)?,
        context.config()?.memory.digest_tokens,
    )?
    .text;
    output.report(&json!({"digest": text}), &text)
}

fn enabled_project(context: &Context) -> Result<String> {
    let project = project::current()?;
    let is_off = project::has_memory_off(&project, &context.home, &context.config()?);
    ensure!(
        !is_off,
        "memory is off for {project}; the owner can run `mudpuppy memory on`"
    );
    Ok(project)
}
