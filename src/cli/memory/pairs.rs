//! `mudpuppy memory review`: lists the facts that may repeat or contradict each other.

use anyhow::Result;
use serde::Serialize;

use super::read::print_row;
use crate::base::model::Memory;
use crate::cli::output::{DIM, Output, tone_style};
use crate::domain::context::Context;
use crate::domain::memory::likeness::Likeness;
use crate::domain::memory::{self, pairs};
use crate::domain::review::likeness_label;

/// Puts the source of a memory under its date.
const ORIGIN_INDENT: usize = 20;
const NEXT_STEPS: &str = "Settle a pair with `mudpuppy memory keep ID --over ID`, \
    `keep ID --and ID`, or `merge ID ID`.";

#[derive(Serialize)]
struct ListedPair {
    likeness: Likeness,
    older: Memory,
    newer: Memory,
}

pub fn list(context: &Context, output: &mut Output) -> Result<()> {
    let read = |id| memory::find(&context.store, id).map(Memory::without_withheld_text);
    let mut listed = Vec::new();
    for pair in pairs::unsettled(&context.store)? {
        listed.push(ListedPair {
            likeness: pair.likeness,
            older: read(pair.older)?,
            newer: read(pair.newer)?,
        });
    }
    if output.wants_json {
        return output.json(&listed);
    }
    if listed.is_empty() {
        return output.text("No facts seem to repeat or contradict each other.");
    }
    for pair in &listed {
        let (label, tone) = likeness_label(pair.likeness);
        output.line(&[(tone_style(tone), label)])?;
        for memory in [&pair.older, &pair.newer] {
            print_row(output, memory)?;
            let mut origin = format!("{:ORIGIN_INDENT$}from {}", "", memory.fields.source);
            if let Some(expiry) = memory.fields.expires_at {
                origin += &format!(", expires {}", expiry.date_and_time());
            }
            output.line(&[(DIM, &origin)])?;
        }
    }
    output.line(&[(DIM, NEXT_STEPS)])
}
