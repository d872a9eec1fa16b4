//! `mudpuppy demo`: scripted agents work in throwaway projects, against a throwaway home.
//!
//! Their calls go through the real hook and the real tools, but no command of theirs is run.

mod agent;
mod projects;
mod script;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use serde_json::json;
use tempfile::TempDir;

use self::agent::DemoAgent;
use self::script::DemoScript;
use super::output::Output;
use crate::base::config::{KeyPath, PresenceMode};
use crate::base::model::Source;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::owner::Owner;
use crate::store;
use crate::tools::ToolRegistry;

/// Runs the script at once in the empty folder `root`.
///
/// A call waits only for as long as its hook lives, so the calls that would ask are left out.
pub fn seed(root: Option<PathBuf>, output: &mut Output) -> Result<()> {
    let root = root.context("--seed-only needs --home DIR, an empty folder to fill")?;
    let home = Home::at(&root)?;
    ensure_empty(&home)?;
    let folder = temporary_folder()?;
    let (context, agents) = set_stage(&home, folder.path())?;
    for agent in agents {
        agent.skip_to_the_end(&context)?;
    }
    let root = home.root().to_string_lossy();
    let text = format!(
        "The demo home is ready, with presence off. Open it with: mudpuppy tui --home {root}"
    );
    output.report(&json!({"home": root}), &text)
}

fn ensure_empty(home: &Home) -> Result<()> {
    let entries = disk::unless_missing(std::fs::read_dir(home.root()))
        .with_context(|| disk::failure_message("list", home.root()))?;
    ensure!(
        entries.is_none_or(|mut entries| entries.next().is_none()),
        "{} is not empty; name an empty or new folder",
        home.root().display()
    );
    Ok(())
}

/// Opens the console, while the agents follow the script on another thread.
pub fn play(run_console: fn(Context) -> Result<()>) -> Result<()> {
    let folder = temporary_folder()?;
    let home = Home::at(&folder.path().join(".mudpuppy"))?;
    let (context, mut agents) = set_stage(&home, folder.path())?;
    for agent in &mut agents {
        agent.open_scene(&context)?;
    }

    let stop = StopSignal::default();
    let agent_thread = std::thread::spawn({
        let stop = stop.clone();
        move || work_until_stopped(&context, agents, &stop)
    });
    let console_result = Context::open(&home, &ToolRegistry).and_then(run_console);
    stop.request();
    let agent_result = agent_thread
        .join()
        .map_err(|_| anyhow!("a scripted agent panicked"))?;
    console_result.and(agent_result)
}

fn temporary_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("mudpuppy-demo-").tempdir();
    folder.context("cannot make a temporary folder")
}

/// Makes the home and the projects. `user_home` stands in for the owner's home folder.
fn set_stage(home: &Home, user_home: &Path) -> Result<(Context, Vec<DemoAgent>)> {
    let script = DemoScript::load()?;
    let (context, _) = Context::init(home, &ToolRegistry, PresenceMode::Off)?;
    let owner = Owner::authenticate(&context, Source::Cli)?;
    for (name, value) in &script.settings {
        owner.set_config(&context, &KeyPath::parse(name)?, value)?;
    }
    let user_home = user_home.canonicalize()?;
    for project in &script.projects {
        projects::create(&user_home, project)?;
    }
    let agents = script.agents.into_iter();
    let agents = agents.map(|role| DemoAgent::new(role, &user_home));
    Ok((context, agents.collect()))
}

fn work_until_stopped(
    context: &Context,
    mut agents: Vec<DemoAgent>,
    stop: &StopSignal,
) -> Result<()> {
    store::block_until(&context.home, || {
        for agent in &mut agents {
            agent.go_on(context)?;
        }
        Ok(stop.is_requested().then_some(()))
    })
}
