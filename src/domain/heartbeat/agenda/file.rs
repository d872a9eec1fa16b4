//! Reads `HEARTBEAT.md`, and keeps the plan that was last parsed from it.

use std::cell::RefCell;

use anyhow::Result;

use crate::base::config::Config;
use crate::base::model::SoulFile;
use crate::base::text::redact::Redactor;
use crate::domain::context::{Context, ToolRunner};
use crate::domain::heartbeat::Plan;
use crate::domain::soul::Workspace;

pub fn read_file(context: &Context, config: &Config) -> Result<String> {
    let workspace = Workspace::with_config(context, config.clone());
    let contents = workspace.read(SoulFile::Heartbeat)?;
    Ok(workspace.decode(SoulFile::Heartbeat, &contents.bytes)?.text)
}

/// A plan, with everything that it was parsed from.
struct CachedPlan {
    text: String,
    config: Config,
    redactor: Redactor,
    plan: Plan,
}

/// Parses the file only if something has changed. A beat loads the agenda several times, and a
/// console loads it after every change in the home.
pub fn cached_plan(
    text: &str,
    config: &Config,
    redactor: Redactor,
    tools: &dyn ToolRunner,
) -> Plan {
    thread_local! {
        static CACHE: RefCell<Option<CachedPlan>> = const { RefCell::new(None) };
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(cached) = cache
            && cached.text == text
            && cached.config == *config
            && cached.redactor == redactor
        {
            return cached.plan.clone();
        }
        let plan = Plan::parse(text, config, &redactor, tools);
        *cache = Some(CachedPlan {
            text: text.to_owned(),
            config: config.clone(),
            redactor,
            plan: plan.clone(),
        });
        plan
    })
}
