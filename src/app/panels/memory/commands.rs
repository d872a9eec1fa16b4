//! What the Memory panel changes in the home.

use anyhow::Result;

use super::item::{MemoryItem, pair_id};
use crate::app::command::{CommandOutcome, EditSession, HomeCommand, authenticate, key_for};
use crate::app::list::ListItem as _;
use crate::base::model::SealedMemory;
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::memory::pairs::{self, PairChoice};
use crate::domain::memory::{self, MemoryDecision, scope};
use crate::owner::Owner;

const QUOTE_LENGTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum MemoryPanelCommand {
    Decide(MemoryDecision, Vec<SealedMemory>),
    Edit(SealedMemory),
    /// The scope is as the owner typed it.
    ChangeScope(Vec<SealedMemory>, String),
    Settle([SealedMemory; 2], PairChoice),
    Merge([SealedMemory; 2]),
    ForgetSession(String),
    Undo,
}

impl HomeCommand for MemoryPanelCommand {
    fn describe(&self) -> String {
        match self {
            Self::Decide(decision, memories) => {
                let verb = <&str>::from(decision);
                match &memories[..] {
                    [only] => format!("{verb} memory {}", only.id),
                    several => format!("{verb} {} memories", several.len()),
                }
            }
            Self::Edit(memory) => format!("edit memory {}", memory.id),
            Self::ChangeScope(..) => "change the scope".to_owned(),
            Self::Settle([older, newer], _) | Self::Merge([older, newer]) => {
                format!("settle memories {} and {}", older.id, newer.id)
            }
            Self::ForgetSession(_) => "forget a session's memories".to_owned(),
            Self::Undo => "undo your last change to memory".to_owned(),
        }
    }

    fn locked_card(&self) -> Option<String> {
        let memory = match self {
            Self::Decide(_, memories) if memories.len() == 1 => &memories[0],
            Self::Edit(memory) => memory,
            Self::Settle([older, newer], _) | Self::Merge([older, newer]) => {
                return Some(pair_id(older.id, newer.id));
            }
            _ => return None,
        };
        Some(MemoryItem::Memory(memory.id).id().into_owned())
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let undo = key_for(context, "memoryUndo");
        let message = match self {
            Self::Decide(decision, memories) => {
                // The quote is taken first, because a forgotten memory has no text.
                let quote = quote_if_single(context, memories)?;
                let done = owner.decide_memories(context, *decision, memories)?;
                format!("{done}{quote}; {undo} undoes it.")
            }
            Self::ChangeScope(_, typed) if typed.trim().is_empty() => {
                "The scope stays as it was.".to_owned()
            }
            Self::ChangeScope(memories, typed) => {
                let project = scope::parse(&context.store, &context.home, typed)?;
                let done = owner.change_memory_scope(context, memories, project.as_deref())?;
                format!("{done}; {undo} undoes it.")
            }
            Self::Settle(pair, choice) => {
                let done = owner.settle_memory_pair(context, pair, choice)?;
                format!("{done}; {undo} undoes it.")
            }
            Self::Merge(pair) => {
                return start_merge(context, owner, pair.clone()).map(CommandOutcome::Edit);
            }
            Self::ForgetSession(session) => {
                format!(
                    "{}; {undo} undoes it.",
                    owner.forget_session(context, session)?
                )
            }
            Self::Undo => owner.undo_memory_act(context)?,
            Self::Edit(shown) => {
                return start_edit(context, owner, shown.clone()).map(CommandOutcome::Edit);
            }
        };
        Ok(CommandOutcome::Done(message))
    }
}

/// The start of the memory's text, with a space before it. For several memories it is empty.
fn quote_if_single(context: &Context, memories: &[SealedMemory]) -> Result<String> {
    if let [only] = memories
        && let Some(memory) = context.store.memory(only.id)?
    {
        let start = one_line(&memory.fields.content, QUOTE_LENGTH);
        return Ok(format!(" “{start}”"));
    }
    Ok(String::new())
}

fn start_edit(context: &Context, owner: Owner, shown: SealedMemory) -> Result<EditSession> {
    let text = memory::find(&context.store, shown.id)?.fields.content + "\n";
    EditSession::new(context, "memory.md", text, move |context, edited| {
        owner.edit_memory(context, &shown, &edited)
    })
}

fn start_merge(context: &Context, owner: Owner, pair: [SealedMemory; 2]) -> Result<EditSession> {
    let draft = pairs::merge_draft(&context.store, pair.each_ref().map(|memory| memory.id))?;
    EditSession::new(context, "memory.md", draft, move |context, text| {
        owner.settle_memory_pair(context, &pair, &PairChoice::Merged(text))
    })
}
