//! `heartbeat_status`, `heartbeat_pause` and `heartbeat_resume`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ToolContext;
use super::spec::{Tool, ToolEffect};
use crate::domain::heartbeat::{self, Agenda, HeartbeatReport};

#[derive(Deserialize, JsonSchema)]
pub struct Status {}

impl Tool for Status {
    const NAME: &str = "heartbeat_status";
    const TITLE: &str = "See the schedule";
    const DESCRIPTION: &str = "See the heartbeat, which runs the tasks in HEARTBEAT.md on a schedule: whether it is on, the last \
        and next beat, each task with its last result, and problems in the file by line. `due` lists tasks in prose that are due \
        and that no agent command is set to run. To add a task, propose a change to the heartbeat file with soul_propose_update.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        Ok(HeartbeatReport::of(
            &Agenda::load(call.context, &call.config)?,
            call.context.home.runs_background_task(),
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Pause {}

impl Tool for Pause {
    const NAME: &str = "heartbeat_pause";
    const TITLE: &str = "Pause the heartbeat";
    const DESCRIPTION: &str = "Pause the heartbeat: no scheduled task runs until you or the owner resume it. The pause outlasts \
        this session, so call heartbeat_resume when the reason has passed.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        call.context
            .store
            .write(|tx| heartbeat::pause(tx, &call.session.actor))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Resume {}

impl Tool for Resume {
    const NAME: &str = "heartbeat_resume";
    const TITLE: &str = "Resume the heartbeat";
    const DESCRIPTION: &str = "Lift a pause that you made. The owner's pause, or another agent's, stays. `nextRun` is null if \
        the heartbeat is turned off.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        call.context
            .store
            .write(|tx| heartbeat::resume(tx, &call.session.actor))?;
        Ok(
            json!({"success": true, "nextRun": Agenda::load(call.context, &call.config)?.next_beat()}),
        )
    }
}
