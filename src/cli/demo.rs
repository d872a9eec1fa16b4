//! `mudpuppy demo`: a scripted agent makes real calls through the registry, into a home that does not matter.

use std::io::Write as _;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::config::Presence;
use crate::base::model::{Actor, SoulFile, new_id};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::memory::project;
use crate::domain::requests::queue;
use crate::domain::soul::Workspace;
use crate::store;
use crate::tools;
use crate::tools::AgentSession;
use crate::tools::Registry;

#[derive(Deserialize)]
struct Step {
    /// Milliseconds before it. The steps before the first pause are there when the console opens.
    #[serde(default)]
    pause: u64,
    #[serde(flatten)]
    act: Act,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Act {
    Call {
        tool: String,
        arguments: Map<String, Value>,
    },
    Drift {
        file: SoulFile,
        append_behind_our_back: String,
    },
    /// What follows comes from another agent session.
    Restart { new_session: bool },
}

struct Agent {
    context: Context,
    session: AgentSession,
    unanswered: Vec<String>,
}

pub fn seed_only(root: Option<PathBuf>) -> Result<Home> {
    let home = Home::at(&root.context("--seed-only needs --home DIR, an empty folder to fill")?)?;
    let entries = disk::unless_missing(std::fs::read_dir(home.root()))
        .with_context(|| disk::failed("list", home.root()))?;
    ensure!(
        entries.is_none_or(|mut entries| entries.next().is_none()),
        "{} is not empty; name an empty or new folder",
        home.root().display()
    );
    let mut agent = Agent::new(&home)?;
    script()?.iter().try_for_each(|step| agent.act(&step.act))?;
    Ok(home)
}

pub fn play(console: fn(Context) -> Result<()>) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("mudpuppy-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let home = Home::at(folder.path())?;
    let mut agent = Agent::new(&home)?;
    let mut opening = script()?;
    let rest = opening.split_off(opening.iter().take_while(|step| step.pause == 0).count());
    opening.iter().try_for_each(|step| agent.act(&step.act))?;

    let (curtain, closed) = mpsc::channel::<()>();
    let acting = std::thread::spawn(move || agent.perform(&rest, &closed));
    let shown = Context::open(&home, &Registry).and_then(console);
    drop(curtain);
    shown.and(
        acting
            .join()
            .map_err(|_| anyhow!("the scripted agent panicked"))?,
    )
}

fn new_session() -> Result<AgentSession> {
    Ok(AgentSession::new(
        Actor::agent("demo", &new_id()),
        project::current()?,
    ))
}

fn script() -> Result<Vec<Step>> {
    Ok(serde_json::from_str(include_str!(
        "../../assets/demo.json"
    ))?)
}

impl Agent {
    fn new(home: &Home) -> Result<Self> {
        let (context, _) = Context::init(home, &Registry, Presence::Off)?;
        Ok(Self {
            context,
            session: new_session()?,
            unanswered: Vec::new(),
        })
    }

    fn perform(&mut self, steps: &[Step], closed: &Receiver<()>) -> Result<()> {
        let mut steps = steps.iter().peekable();
        let mut last_step_at = Instant::now();
        let home = self.context.home.clone();
        store::block_until(&home, || {
            if closed.try_recv() != Err(TryRecvError::Empty) {
                return Ok(Some(()));
            }
            let is_due = |step: &&Step| last_step_at.elapsed() >= Duration::from_millis(step.pause);
            if let Some(step) = steps.next_if(is_due) {
                last_step_at = Instant::now();
                self.act(&step.act)?;
            }
            self.collect_answers()?;
            Ok(None)
        })
    }

    fn act(&mut self, act: &Act) -> Result<()> {
        match act {
            Act::Call { tool, arguments } => {
                let output = tools::call(&self.context, &self.session, tool, arguments.clone())
                    .map_err(|error| anyhow!(error))?;
                self.unanswered
                    .extend(output["requestId"].as_str().map(str::to_owned));
            }
            Act::Restart { new_session: false } => {}
            Act::Restart { new_session: true } => self.session = new_session()?,
            Act::Drift {
                file,
                append_behind_our_back: text,
            } => {
                disk::open_private(&Workspace::open(&self.context)?.path(*file))?
                    .write_all(text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Asks only about requests that have been answered, to keep polling out of the audit pane.
    fn collect_answers(&mut self) -> Result<()> {
        for id in std::mem::take(&mut self.unanswered) {
            if queue::find(&self.context.store, &id)?.is_pending() {
                self.unanswered.push(id);
            } else {
                self.act(&Act::Call {
                    tool: "approval_status".to_owned(),
                    arguments: Map::from_iter([("id".to_owned(), json!(id))]),
                })?;
            }
        }
        Ok(())
    }
}
