//! What the Heartbeat panel changes in the home.

use anyhow::Result;

use crate::app::card_view::ShownRevision;
use crate::app::command::{CommandOutcome, EditSession, HomeCommand, authenticate};
use crate::base::config::KeyPath;
use crate::base::model::SoulFile;
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, PlanChange, summarize_plan};
use crate::domain::soul::Workspace;
use crate::owner::Owner;

const ENABLED_SETTING: &str = "heartbeat.enabled";

#[derive(Clone, Debug, PartialEq)]
pub enum HeartbeatPanelCommand {
    TurnOn,
    TurnOff,
    Beat,
    Pause,
    Resume,
    EditPlan,
    RunTask(ShownRevision),
    AllowTask(ShownRevision),
    RevokeTask(ShownRevision),
}

impl HomeCommand for HeartbeatPanelCommand {
    fn describe(&self) -> String {
        let description = match self {
            Self::TurnOn => "turn the heartbeat on",
            Self::TurnOff => "turn the heartbeat off",
            Self::Beat => "start a beat",
            Self::Pause => "pause the heartbeat",
            Self::Resume => "resume the heartbeat",
            Self::EditPlan => "edit HEARTBEAT.md",
            Self::RunTask(_) => "run a task",
            Self::AllowTask(_) => "allow a task",
            Self::RevokeTask(_) => "make a task ask again",
        };
        description.to_owned()
    }

    fn locked_card(&self) -> Option<String> {
        match self {
            Self::RunTask(task) | Self::AllowTask(task) | Self::RevokeTask(task) => {
                Some(task.id.clone())
            }
            _ => None,
        }
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let message = match self {
            Self::TurnOn => {
                owner.set_config(context, &KeyPath::parse(ENABLED_SETTING)?, &true.into())?;
                let plan = summarize_plan(&Agenda::load(context)?);
                return Ok(CommandOutcome::Done(format!(
                    "The heartbeat is on. {plan}."
                )));
            }
            Self::TurnOff => {
                owner.set_config(context, &KeyPath::parse(ENABLED_SETTING)?, &false.into())?;
                "The heartbeat is off."
            }
            Self::Beat => {
                owner.request_beat(context)?;
                "A beat is starting."
            }
            Self::Pause => {
                owner.pause_heartbeat(context)?;
                "Paused; p resumes."
            }
            Self::Resume => {
                owner.resume_heartbeat(context)?;
                "Resumed."
            }
            Self::RunTask(task) => {
                owner.start_task(context, &task.hash)?;
                "Approved. The task is starting."
            }
            Self::AllowTask(task) => {
                owner.set_task_allowed(context, &task.hash, true)?;
                "This task runs without asking until it is edited."
            }
            Self::RevokeTask(task) => {
                owner.set_task_allowed(context, &task.hash, false)?;
                "This task asks before each run again."
            }
            Self::EditPlan => return start_edit(context, owner).map(CommandOutcome::Edit),
        };
        Ok(CommandOutcome::Done(message.to_owned()))
    }
}

fn start_edit(context: &Context, owner: Owner) -> Result<EditSession> {
    let file = SoulFile::Heartbeat;
    let workspace = Workspace::open(context)?;
    let original = workspace.decode(file, &workspace.read(file)?.bytes)?.text;
    let text = original.clone();
    EditSession::new(context, file.filename(), text, move |context, edited| {
        let before = Agenda::load(context)?;
        owner.edit_heartbeat(context, &original, &edited)?;
        let after = Agenda::load(context)?;
        let change = PlanChange::between(&before.plan, &after.plan);
        Ok(format!("Saved: {}.", change.summary(&after)))
    })
}
