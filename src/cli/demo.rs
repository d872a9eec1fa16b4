//! `mudpuppy demo`: a scripted agent makes real tool calls in a temporary home.
//!
//! The script is `assets/demo.json`.

use std::io::Write as _;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::output::Output;
use crate::base::config::PresenceMode;
use crate::base::model::{Actor, SoulFile, new_id};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::memory::project;
use crate::domain::requests::queue;
use crate::domain::soul::Workspace;
use crate::store;
use crate::tools::{self, AgentSession, ToolRegistry};

const SCRIPT: &str = include_str!("../../assets/demo.json");

#[derive(Deserialize)]
struct DemoStep {
    /// The delay before this step. Steps before the first delay run before the console opens.
    #[serde(default, rename = "pause")]
    delay_millis: u64,
    #[serde(flatten)]
    action: DemoAction,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum DemoAction {
    CallTool {
        tool: String,
        arguments: Map<String, Value>,
    },
    /// Appends to a soul file directly, which causes drift.
    EditSoulFile {
        file: SoulFile,
        #[serde(rename = "appendBehindOurBack")]
        append: String,
    },
    /// The following steps come from a new agent session.
    Restart { new_session: bool },
}

/// Runs the whole script at once in the empty folder `root`.
pub fn seed(root: Option<PathBuf>, output: &mut Output) -> Result<()> {
    let root = root.context("--seed-only needs --home DIR, an empty folder to fill")?;
    let home = Home::at(&root)?;
    ensure_empty(&home)?;
    let mut agent = DemoAgent::new(&home)?;
    for step in load_script()? {
        agent.perform(&step.action)?;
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

/// Opens the console on a temporary home, while the agent follows the script on another thread.
pub fn play(run_console: fn(Context) -> Result<()>) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("mudpuppy-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let home = Home::at(folder.path())?;
    let mut agent = DemoAgent::new(&home)?;
    let mut steps = load_script()?.into_iter().peekable();
    while let Some(step) = steps.next_if(|step| step.delay_millis == 0) {
        agent.perform(&step.action)?;
    }

    let stop = StopSignal::default();
    let agent_thread = std::thread::spawn({
        let stop = stop.clone();
        move || agent.follow_script(steps, &stop)
    });
    let console_result = Context::open(&home, &ToolRegistry).and_then(run_console);
    stop.request();
    let agent_result = agent_thread
        .join()
        .map_err(|_| anyhow!("the scripted agent panicked"))?;
    console_result.and(agent_result)
}

fn load_script() -> Result<Vec<DemoStep>> {
    Ok(serde_json::from_str(SCRIPT)?)
}

fn new_agent_session() -> Result<AgentSession> {
    let actor = Actor::agent("demo", &new_id());
    Ok(AgentSession::new(actor, project::current()?))
}

struct DemoAgent {
    context: Context,
    session: AgentSession,
    pending_request_ids: Vec<String>,
}

impl DemoAgent {
    fn new(home: &Home) -> Result<Self> {
        let (context, _) = Context::init(home, &ToolRegistry, PresenceMode::Off)?;
        Ok(Self {
            context,
            session: new_agent_session()?,
            pending_request_ids: Vec::new(),
        })
    }

    /// Performs each step after its delay, and reads the owner's decisions, until stopped.
    fn follow_script(
        &mut self,
        steps: impl Iterator<Item = DemoStep>,
        stop: &StopSignal,
    ) -> Result<()> {
        let mut steps = steps.peekable();
        let mut last_step_at = Instant::now();
        let home = self.context.home.clone();
        store::block_until(&home, || {
            if stop.is_requested() {
                return Ok(Some(()));
            }
            let waited = last_step_at.elapsed();
            let is_due = |step: &DemoStep| waited >= Duration::from_millis(step.delay_millis);
            if let Some(step) = steps.next_if(is_due) {
                last_step_at = Instant::now();
                self.perform(&step.action)?;
            }
            self.read_decisions()?;
            Ok(None)
        })
    }

    fn perform(&mut self, action: &DemoAction) -> Result<()> {
        match action {
            DemoAction::CallTool { tool, arguments } => self.call_tool(tool, arguments.clone())?,
            DemoAction::EditSoulFile { file, append } => {
                let path = Workspace::open(&self.context)?.path(*file);
                disk::open_private(&path)?.write_all(append.as_bytes())?;
            }
            DemoAction::Restart { new_session } => {
                if *new_session {
                    self.session = new_agent_session()?;
                }
            }
        }
        Ok(())
    }

    fn call_tool(&mut self, tool: &str, arguments: Map<String, Value>) -> Result<()> {
        let reply = tools::call(&self.context, &self.session, tool, arguments)
            .map_err(anyhow::Error::msg)?;
        if let Some(id) = reply["requestId"].as_str() {
            self.pending_request_ids.push(id.to_owned());
        }
        Ok(())
    }

    /// Calls `approval_status` only for decided requests, so that polls do not fill the audit pane.
    fn read_decisions(&mut self) -> Result<()> {
        for id in std::mem::take(&mut self.pending_request_ids) {
            if queue::find(&self.context.store, &id)?.is_pending() {
                self.pending_request_ids.push(id);
            } else {
                let arguments = Map::from_iter([("id".to_owned(), json!(id))]);
                self.call_tool("approval_status", arguments)?;
            }
        }
        Ok(())
    }
}
