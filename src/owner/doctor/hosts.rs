//! Checks every host that has mudpuppy in its settings, for the user and for the current project.

use super::{CheckDepth, Examination, RESTORE_REMEDY, Severity};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::effect::Profile;
use crate::base::os::home::Home;
use crate::base::text::short_duration;
use crate::domain::context::Context;
use crate::hosts::setup::sandbox::{self, SandboxStatus};
use crate::hosts::setup::{self, HookProbe, Installation, SetupProblem, SetupScope, lost_home};
use crate::hosts::{self, DEFAULT_HOST, HOSTS, Host};

impl Examination {
    /// Returns the hosts that have mudpuppy in their settings.
    pub fn check_hosts(&mut self, home: &Home, config: &Config) -> Vec<&'static dyn Host> {
        let probe = self.probe();
        let scopes = lost_home::visible_scopes();
        let mut installed_hosts = Vec::new();
        for &host in HOSTS {
            let Ok(installation) = Installation::new(host, home, config) else {
                continue;
            };
            let mut is_installed = false;
            for scope in &scopes {
                if let Some(problems) = host.settings(scope).check(&installation, probe) {
                    is_installed = true;
                    self.report_setup_problems(&problems, &setup_command(host, scope));
                }
            }
            if is_installed {
                self.check_sandbox(host, &scopes, home, config.gate.profile);
                installed_hosts.push(host);
            }
        }
        for &host in &installed_hosts {
            if let Some(message) = setup::idle_classifier(host, config) {
                self.warn("classifier", &message, setup::IDLE_CLASSIFIER_REMEDY);
            }
        }
        if installed_hosts.is_empty() {
            let remedy = format!(
                "mudpuppy setup {}    # or {}",
                DEFAULT_HOST.name(),
                hosts::other_host_names()
            );
            let message = "no host has mudpuppy's hooks, so no agent's own tool calls are gated";
            self.warn("hooks", message, &remedy);
        }
        installed_hosts
    }

    fn probe(&self) -> HookProbe {
        match self.depth {
            CheckDepth::Quick => HookProbe::Skip,
            CheckDepth::Full => HookProbe::Run,
        }
    }

    fn check_sandbox(
        &mut self,
        host: &dyn Host,
        scopes: &[SetupScope],
        home: &Home,
        profile: Profile,
    ) {
        let name = host.name();
        for scope in scopes {
            let command = setup_command(host, scope);
            match sandbox::status(host, scope, home, self.probe()) {
                SandboxStatus::NotSetUp => continue,
                SandboxStatus::Unsupported => {}
                SandboxStatus::Faulty(problem) => self.report_setup_problems(&[problem], &command),
                SandboxStatus::Sound => {
                    let message =
                        format!("{name} hides mudpuppy's home and your credentials from commands");
                    let remedy = format!("to turn that off: {command} --sandbox --remove");
                    self.report(sandbox::CHECK, Severity::Info, &message, &remedy);
                }
            }
            return;
        }
        if profile == Profile::Balanced {
            let message = format!(
                "setup has not hidden mudpuppy's home from the code that {name} runs unasked"
            );
            let remedy = format!("mudpuppy setup {name} --sandbox");
            self.report(sandbox::CHECK, Severity::Info, &message, &remedy);
        }
    }

    /// Settings can only promise that a host runs the hook. A call that arrived proves it.
    pub fn report_last_calls(&mut self, context: &Context, hosts: &[&dyn Host]) {
        for host in hosts {
            let name = host.name();
            let last_seen = context.store.last_seen_by_host(name);
            let message = match self.fail_on_error("database", last_seen, RESTORE_REMEDY) {
                Some(Some(time)) => {
                    let age = short_duration(Timestamp::now().since(time));
                    format!("{name} last called {age} ago, at {}", time.date_and_time())
                }
                Some(None) => format!("{name} has never called"),
                None => return,
            };
            let remedy = format!("to test it, start {name}, and then run doctor again");
            self.report("connection", Severity::Info, &message, &remedy);
        }
    }

    fn report_setup_problems(&mut self, problems: &[SetupProblem], setup_command: &str) {
        for problem in problems {
            // A switch is found once for the user's hooks and once for the project's.
            if self
                .findings
                .iter()
                .any(|known| known.message == problem.message)
            {
                continue;
            }
            let remedy = problem.remedy.unwrap_or(setup_command);
            if problem.is_error {
                self.fail(problem.check, &problem.message, remedy);
            } else {
                self.warn(problem.check, &problem.message, remedy);
            }
        }
    }
}

/// The command that repairs an installation.
fn setup_command(host: &dyn Host, scope: &SetupScope) -> String {
    match scope {
        SetupScope::User(_) => format!("mudpuppy setup {}", host.name()),
        SetupScope::Project(_) => format!("mudpuppy setup {} --project", host.name()),
    }
}
