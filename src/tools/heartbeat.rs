//! The heartbeat tools: `heartbeat_status`, `heartbeat_pause` and `heartbeat_resume`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::ToolContext;
use super::spec::{Tool, ToolEffect};
use crate::domain::heartbeat::{self, Agenda, HeartbeatReport};
use crate::domain::pulse;

#[derive(Deserialize, JsonSchema)]
pub struct HeartbeatStatusTool {}

impl Tool for HeartbeatStatusTool {
    const NAME: &str = "heartbeat_status";
    const TITLE: &str = "See the schedule";
    const DESCRIPTION: &str = "Check the heartbeat, which runs the tasks in HEARTBEAT.md on a \
        schedule. Returns whether it is on, the last and next beat, each task with its last \
        result, and problems in the file by line. `due` lists prose tasks that are due but cannot \
        run, because no agent command is set. To add a task, propose a change to the heartbeat \
        file with soul_propose_update.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let agenda = Agenda::load_with_config(call.context, &call.config)?;
        let has_background_task = pulse::is_beating(&call.context.home);
        Ok(HeartbeatReport::of(&agenda, has_background_task))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct HeartbeatPauseTool {}

impl Tool for HeartbeatPauseTool {
    const NAME: &str = "heartbeat_pause";
    const TITLE: &str = "Pause the heartbeat";
    const DESCRIPTION: &str = "Pause the heartbeat: no scheduled task runs until you or the owner \
        resume it. The pause continues after this session ends, so call heartbeat_resume when you \
        no longer need it.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let store = &call.context.store;
        store.write(|tx| heartbeat::pause(tx, &call.session.actor))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct HeartbeatResumeTool {}

impl Tool for HeartbeatResumeTool {
    const NAME: &str = "heartbeat_resume";
    const TITLE: &str = "Resume the heartbeat";
    const DESCRIPTION: &str = "Resume the heartbeat after you paused it. You cannot end a pause \
        by the owner or another agent. `nextRun` is null if the heartbeat is turned off.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let store = &call.context.store;
        store.write(|tx| heartbeat::resume(tx, &call.session.actor))?;
        let agenda = Agenda::load_with_config(call.context, &call.config)?;
        Ok(json!({"success": true, "nextRun": agenda.next_beat()}))
    }
}
