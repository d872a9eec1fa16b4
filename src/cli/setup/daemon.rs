//! `mudpuppy setup daemon`: the file that tells systemd or launchd to run the daemon.

use anyhow::Result;

use super::plan::SetupPlan;
use crate::base::os::platform::{self, ServiceFile};
use crate::domain::context::Context;
use crate::hosts::setup::{SettingsEdit, SetupAction};

const OTHER_PROCESS_STEP: &str = "The service has stopped. A console, or a daemon that was \
    started by hand, still runs the heartbeat and the bot.";

pub fn plan(context: &Context, action: SetupAction) -> Result<SetupPlan> {
    let service = ServiceFile::new(&platform::stable_program()?, context.home.root())?;
    let new_text = (action == SetupAction::Install).then(|| service.text.clone());
    let edits = Vec::from_iter(SettingsEdit::plan(&service.path, |_| Ok(new_text))?);
    if action == SetupAction::Remove {
        return Ok(SetupPlan {
            edits,
            service_to_stop: Some(service),
            ..SetupPlan::default()
        });
    }
    let start_step = format!("Run: {}", service.start_command);
    Ok(SetupPlan {
        edits,
        next_steps: vec![start_step, service.lifetime_note.to_owned()],
        ..SetupPlan::default()
    })
}

/// Stops the daemon's service. Returns a note for the owner if there is more to know.
pub fn stop_service(service: &ServiceFile, context: &Context) -> Result<Option<String>> {
    match (service.stop(), context.home.runs_background_task()) {
        (Ok(()), false) => Ok(None),
        (Ok(()), true) => Ok(Some(OTHER_PROCESS_STEP.to_owned())),
        // The service may never have been started, or the system may have no service manager.
        (Err(error), false) => Ok(Some(format!(
            "No daemon was running, but check that none starts at your next login: {error:#}"
        ))),
        (Err(error), true) => Err(error.context(
            "the daemon may still be running, so its service file stays; \
             stop it, close any console and try again",
        )),
    }
}
