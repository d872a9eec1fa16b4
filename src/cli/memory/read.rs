//! The memory commands that only read.
//!
//! An agent can run them, so unless the owner is present they withhold the same text as the tools.

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::base::model::{Memory, MemoryAccess, MemoryEvent, MemoryStatus, Timestamp};
use crate::base::text::{one_line, plural};
use crate::cli::output::{BOLD, CYAN, DIM, Output, PLAIN, tone_style};
use crate::cli::presence::{is_owner_present, is_owner_present_after_prompt};
use crate::domain::context::Context;
use crate::domain::memory::detector::find_in_fields;
use crate::domain::memory::{
    self, MemoryLister, SearchMode, SearchQuery, Searcher, project, scope,
};
use crate::domain::review::{Card, memory_state};
use crate::store::memory::SearchFilters;

const MAX_ROW_TEXT_LENGTH: usize = 200;
const MAX_HELD_WORDS_LENGTH: usize = 40;

#[derive(Args)]
pub struct MemorySearchArgs {
    /// Plain text, with no operators
    #[arg(required = true)]
    query: Vec<String>,
    /// vector matches by meaning, keyword by words, and hybrid by both
    #[arg(long, value_name = "hybrid|vector|keyword", default_value = "hybrid")]
    mode: SearchMode,
    /// The most results to print
    #[arg(long, short = 'n', default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Include other projects' memories
    #[arg(long)]
    all_projects: bool,
}

/// Loads memories with all of their text, in the order of the console's panel.
pub fn load_memories(context: &Context, status: Option<MemoryStatus>) -> Result<Vec<Memory>> {
    let ids = MemoryLister::default()
        .outline(&context.store, "", status)?
        .ids;
    ids.into_iter()
        .filter_map(|id| context.store.memory(id).transpose())
        .collect()
}

pub fn list(
    context: &Context,
    output: &mut Output,
    status: Option<MemoryStatus>,
    only_scope: Option<&str>,
) -> Result<()> {
    let mut memories = load_memories(context, status)?;
    if let Some(typed) = only_scope {
        let project = scope::parse(&context.store, &context.home, typed)?;
        memories.retain(|memory| memory.project == project);
    }
    if !is_owner_present(context) {
        memories = memories
            .into_iter()
            .map(Memory::without_withheld_text)
            .collect();
    }
    if output.wants_json {
        return output.json(&memories);
    }
    if memories.is_empty() {
        return match status {
            _ if only_scope.is_some() => output.text("No such memory has that scope."),
            Some(status) => output.text(&format!("No memory is {status}.")),
            None => output.text("There are no memories yet. Agents save them with memory_add."),
        };
    }
    for memory in &memories {
        print_row(output, memory)?;
    }
    Ok(())
}

pub fn print_row(output: &mut Output, memory: &Memory) -> Result<()> {
    let (state, tone) = memory_state(memory, Timestamp::now());
    // Masking comes first, because a secret that is cut short would not be recognised.
    let content = output.redactor.mask(&memory.fields.statement());
    let content = one_line(&content, MAX_ROW_TEXT_LENGTH);
    let remark = if let Some(reason) = &memory.trust.held_because {
        match words_that_held(output, memory) {
            Some(words) => format!("  ({reason}: “{words}”)"),
            None => format!("  ({reason})"),
        }
    } else if let Some(successor) = memory.trust.superseded_by {
        format!("  (by {successor})")
    } else if let Some(path) = &memory.path {
        format!("  ({path})")
    } else {
        String::new()
    };
    let scope = match &memory.project {
        Some(project) => format!("  [{}]", scope::name(Some(project))),
        None => String::new(),
    };
    output.line(&[
        (CYAN, &format!("{:>6}", memory.id)),
        (tone_style(tone), &format!("  {state:<10}")),
        (DIM, &format!("  {}  ", memory.created_at.local("%Y-%m-%d"))),
        (PLAIN, &content),
        (DIM, &scope),
        (DIM, &remark),
    ])
}

/// The first words that read as an order. A withheld text has none.
fn words_that_held(output: &Output, memory: &Memory) -> Option<String> {
    let finding = find_in_fields(&memory.fields).into_iter().next()?;
    let text = finding.field.text_in(&memory.fields);
    // A mark could cut a secret in two, so a field with a secret in it is not quoted.
    if *output.redactor.mask(&text) != text {
        return None;
    }
    let words = &text[finding.marks.first()?.clone()];
    Some(one_line(words, MAX_HELD_WORDS_LENGTH))
}

pub fn search(context: &Context, output: &mut Output, args: &MemorySearchArgs) -> Result<()> {
    let text = args.query.join(" ");
    ensure!(
        !text.trim().is_empty(),
        "the query is empty; give some words to look for"
    );
    let project = if args.all_projects {
        None
    } else {
        Some(project_with_memory_on(context)?)
    };
    let query = SearchQuery {
        text: &text,
        mode: args.mode,
        limit: args.limit as usize,
        filters: SearchFilters::default(),
        project: project.as_deref(),
    };
    let found = Searcher::default().search(context, &context.config()?, &query)?;
    if let Some(warning) = &found.notice {
        output.warn(warning);
    }
    if found.withheld > 0 {
        let held = plural(found.withheld, "held item");
        output.warn(&format!(
            "left out: {held}; see `mudpuppy memory list --status held`"
        ));
    }

    if output.wants_json {
        return output.json(&found.results);
    }
    if found.results.is_empty() {
        return output.text("Nothing was found.");
    }
    for result in &found.results {
        print_row(output, &result.memory)?;
    }
    Ok(())
}

/// The output of `memory show --json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MemoryWithHistory<'a> {
    #[serde(flatten)]
    memory: Option<&'a Memory>,
    history: Vec<MemoryEvent>,
    given_to: Vec<MemoryAccess>,
}

pub fn show(context: &Context, output: &mut Output, id: i64) -> Result<()> {
    let status = memory::find(&context.store, id)?.status();
    let may_see_text = status.is_shareable() || is_owner_present_after_prompt(context)?;
    let card = Card::of_memory(context, id, may_see_text)?;
    if output.wants_json {
        return output.json(&MemoryWithHistory {
            memory: card.memory.as_ref().map(|view| &view.memory),
            history: context.store.memory_events(id)?,
            given_to: context.store.accesses(id)?,
        });
    }
    output.line(&[(BOLD, &card.title)])?;
    output.card(&card)
}

pub fn digest(context: &Context, output: &mut Output) -> Result<()> {
    let project = project_with_memory_on(context)?;
    let max_tokens = context.config()?.memory.digest_tokens;
    let digest = memory::digest(&context.store, &project, max_tokens)?;
    output.report(&json!({"digest": digest.text}), &digest.text)
}

/// Returns the current project, or fails if the owner has turned memory off there.
fn project_with_memory_on(context: &Context) -> Result<String> {
    let project = project::current()?;
    ensure!(
        !project::has_memory_off(&project, &context.home, &context.config()?),
        "memory is off for {project}; the owner can run `mudpuppy memory on`"
    );
    Ok(project)
}
