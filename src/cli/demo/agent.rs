//! One scripted agent. It plays its host too, and starts the hook as the host would.

use std::collections::VecDeque;
use std::io::{Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde_json::{Map, Value, json};

use super::script::{DemoAction, DemoCall, DemoRole, DemoStep};
use crate::base::model::{Actor, Timestamp, new_id};
use crate::base::os::{disk, platform};
use crate::domain::context::Context;
use crate::domain::requests::{halt, queue};
use crate::domain::sessions::prompts;
use crate::domain::soul::Workspace;
use crate::store;
use crate::tools::{self, AgentSession};

pub struct DemoAgent {
    role: DemoRole,
    user_home: PathBuf,
    /// The session as mudpuppy names it.
    session_id: String,
    steps: VecDeque<DemoStep>,
    activity: DemoActivity,
    pending_request_ids: Vec<String>,
}

enum DemoActivity {
    /// It has been between steps since then.
    Resting(Instant),
    Asking(HookRun, StartedCall),
    /// The call has been allowed, and runs until then.
    Running(StartedCall, Instant),
}

struct StartedCall {
    id: String,
    script: DemoCall,
}

/// A hook process. It is killed if the demo ends while it waits.
struct HookRun(Child);

impl Drop for HookRun {
    fn drop(&mut self) {
        // Both fail only if the process has ended already.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl HookRun {
    fn has_ended(&mut self) -> Result<bool> {
        Ok(self.0.try_wait()?.is_some())
    }

    /// Waits for the reply, and says whether it lets the call run.
    fn allows(mut self) -> Result<bool> {
        let mut reply = String::new();
        let mut output = self.0.stdout.take().context("the hook has no output")?;
        output.read_to_string(&mut reply)?;
        self.0.wait()?;
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let reply = &reply["hookSpecificOutput"];
        Ok(reply["permissionDecision"] != "deny" && reply["decision"]["behavior"] != "deny")
    }
}

impl DemoAgent {
    pub fn new(mut role: DemoRole, user_home: &Path) -> Self {
        Self {
            session_id: format!("{}:{}", role.host, role.session),
            steps: std::mem::take(&mut role.later).into(),
            role,
            user_home: user_home.to_owned(),
            activity: DemoActivity::Resting(Instant::now()),
            pending_request_ids: Vec::new(),
        }
    }

    /// Takes the opening steps at once. If the last one asks, this returns when its card is there.
    pub fn open_scene(&mut self, context: &Context) -> Result<()> {
        for step in std::mem::take(&mut self.role.opening) {
            self.begin(context, step.action)?;
            match &mut self.activity {
                DemoActivity::Asking(hook, call) if call.script.asks => {
                    store::block_until(&context.home, || {
                        let blocked = context.store.blocked_sessions(Timestamp::now())?;
                        let has_asked = blocked.contains(&self.session_id) || hook.has_ended()?;
                        Ok(has_asked.then_some(()))
                    })?;
                }
                _ => self.finish_at_once(context)?,
            }
        }
        Ok(())
    }

    /// Takes every step that needs no answer at once, and ends the session.
    pub fn skip_to_the_end(mut self, context: &Context) -> Result<()> {
        let mut steps = std::mem::take(&mut self.role.opening);
        steps.extend(self.steps.drain(..));
        for step in steps {
            if !matches!(&step.action, DemoAction::HostCall(call) if call.asks) {
                self.begin(context, step.action)?;
                self.finish_at_once(context)?;
            }
        }
        self.report(context, "Stop", Map::new())
    }

    /// Does whatever is due. It never waits for the owner.
    pub fn go_on(&mut self, context: &Context) -> Result<()> {
        let is_over = match &mut self.activity {
            DemoActivity::Resting(since) => {
                let rested = since.elapsed();
                return self.begin_next_step(context, rested);
            }
            DemoActivity::Asking(hook, _) => hook.has_ended()?,
            DemoActivity::Running(_, until) => *until <= Instant::now(),
        };
        if is_over {
            self.end_activity(context)?;
        }
        Ok(())
    }

    fn begin_next_step(&mut self, context: &Context, rested: Duration) -> Result<()> {
        // An agent that is told of a halt stops, and one that has asked waits for the answer.
        let store = &context.store;
        let blocked = store.blocked_sessions(Timestamp::now())?;
        if halt::affecting(store, &self.session_id)?.is_some() || blocked.contains(&self.session_id)
        {
            self.activity = DemoActivity::Resting(Instant::now());
            return Ok(());
        }
        self.read_decisions(context)?;
        if self.steps.is_empty() {
            self.steps.extend(self.role.routine.iter().cloned());
        }
        let is_due = |step: &mut DemoStep| rested >= Duration::from_millis(step.pause_millis);
        match self.steps.pop_front_if(is_due) {
            Some(step) => self.begin(context, step.action),
            None => Ok(()),
        }
    }

    fn begin(&mut self, context: &Context, action: DemoAction) -> Result<()> {
        self.activity = DemoActivity::Resting(Instant::now());
        match action {
            DemoAction::HostCall(script) => {
                let id = new_id();
                let call = StartedCall { id, script };
                let hook = self.start_hook(
                    context,
                    call.script.event.as_deref().unwrap_or("PreToolUse"),
                    call.fields(),
                )?;
                self.activity = DemoActivity::Asking(hook, call);
            }
            // Through the hook it would count as typed only if the host's own record said so.
            DemoAction::Prompt { prompt } => context.store.write(|tx| {
                tx.mark_working(&self.session_id)?;
                prompts::save(tx, &context.config()?, &self.session_id, &prompt, true)
            })?,
            DemoAction::OwnCall { tool, arguments } => self.call_tool(context, &tool, arguments)?,
            DemoAction::EditSoulFile { file, append } => {
                let path = Workspace::open(context)?.path(file);
                disk::open_private(&path)?.write_all(append.as_bytes())?;
            }
            DemoAction::Event { event } => self.report(context, &event, Map::new())?,
        }
        Ok(())
    }

    fn finish_at_once(&mut self, context: &Context) -> Result<()> {
        while !matches!(self.activity, DemoActivity::Resting(_)) {
            self.end_activity(context)?;
        }
        Ok(())
    }

    fn end_activity(&mut self, context: &Context) -> Result<()> {
        match std::mem::replace(&mut self.activity, DemoActivity::Resting(Instant::now())) {
            DemoActivity::Asking(hook, call) => {
                if hook.allows()? {
                    let until = Instant::now() + Duration::from_millis(call.script.takes_millis);
                    self.activity = DemoActivity::Running(call, until);
                }
            }
            DemoActivity::Running(call, _) => {
                let mut fields = call.fields();
                fields.insert("duration_ms".to_owned(), json!(call.script.takes_millis));
                let mut event = "PostToolUse";
                if let Some(error) = call.script.error {
                    fields.insert("error".to_owned(), json!(error));
                    event = "PostToolUseFailure";
                }
                self.report(context, event, fields)?;
            }
            DemoActivity::Resting(_) => {}
        }
        Ok(())
    }

    fn report(&self, context: &Context, event: &str, fields: Map<String, Value>) -> Result<()> {
        self.start_hook(context, event, fields)?.allows().map(drop)
    }

    fn start_hook(
        &self,
        context: &Context,
        event: &str,
        fields: Map<String, Value>,
    ) -> Result<HookRun> {
        let mut payload = Value::Object(fields);
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.role.session);
        payload["cwd"] = json!(self.project());
        let child = Command::new(platform::this_program()?)
            .args(["hook", "--host", &self.role.host, "--home"])
            .arg(context.home.root())
            .env_clear()
            .env("HOME", &self.user_home)
            .envs(
                ["PATH", "MUDPUPPY_CLOCK_FILE"]
                    .map(inherited)
                    .into_iter()
                    .flatten(),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut hook = HookRun(child.context("cannot start the hook")?);
        let mut input = hook.0.stdin.take().context("the hook has no input")?;
        input.write_all(payload.to_string().as_bytes())?;
        Ok(hook)
    }

    fn project(&self) -> String {
        let folder = self.user_home.join(&self.role.project);
        folder.to_string_lossy().into_owned()
    }

    fn call_tool(
        &mut self,
        context: &Context,
        tool: &str,
        input: Map<String, Value>,
    ) -> Result<()> {
        let actor = Actor::agent(&self.role.host, &self.session_id);
        let session = AgentSession::new(actor, self.project());
        let reply = tools::call(context, &session, tool, input).map_err(anyhow::Error::msg)?;
        if let Some(id) = reply["requestId"].as_str() {
            self.pending_request_ids.push(id.to_owned());
        }
        Ok(())
    }

    /// Calls `approval_status` only for decided requests, so that polls do not fill the audit pane.
    fn read_decisions(&mut self, context: &Context) -> Result<()> {
        for id in std::mem::take(&mut self.pending_request_ids) {
            if queue::find(&context.store, &id)?.is_pending() {
                self.pending_request_ids.push(id);
            } else {
                let arguments = Map::from_iter([("id".to_owned(), json!(id))]);
                self.call_tool(context, "approval_status", arguments)?;
            }
        }
        Ok(())
    }
}

impl StartedCall {
    fn fields(&self) -> Map<String, Value> {
        let mut fields = self.script.call.clone();
        fields.insert("tool_use_id".to_owned(), json!(self.id));
        fields
    }
}

fn inherited(name: &str) -> Option<(&str, std::ffi::OsString)> {
    Some((name, std::env::var_os(name)?))
}
