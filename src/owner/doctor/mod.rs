//! The checks behind `mudpuppy doctor`. Each finding says what is wrong and how to fix it.

mod files;
mod hosts;
mod records;
mod services;
#[cfg(test)]
mod tests;

use anyhow::Result;
use serde::Serialize;

use super::settings::setting_warnings;
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::hosts::setup::lost_home;
use crate::tools::ToolRegistry;

const RESTORE_REMEDY: &str =
    "run: mudpuppy restore BACKUP (mudpuppy never replaces the database by itself)";

#[derive(Clone, Copy, PartialEq)]
pub enum CheckDepth {
    /// For the console. It skips slow checks, and problems that the console already shows.
    Quick,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    /// It may be what the owner wants.
    Warning,
    /// It was an error, and `--fix` has corrected it.
    Fixed,
    /// Nothing is wrong.
    Info,
}

#[derive(Debug, Serialize)]
pub struct DoctorFinding {
    /// The name of the check. Scripts may depend on it.
    pub check: &'static str,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
}

/// Checks the home and the hosts. With `fix_permissions`, it also makes the home's files private.
pub fn examine(home: &Home, depth: CheckDepth, fix_permissions: bool) -> Vec<DoctorFinding> {
    let mut examination = Examination::new(depth);
    let (context, config) = examination.check_home(home, fix_permissions);
    let hosts = examination.check_hosts(home, &config);
    if let Some(context) = &context
        && depth == CheckDepth::Full
    {
        examination.report_last_calls(context, &hosts);
        examination.report_spared_prompts(context, &config);
    }
    examination.check_loosened_settings(&config);
    examination.findings
}

/// Counts the findings that are errors.
pub fn error_count(findings: &[DoctorFinding]) -> usize {
    findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count()
}

/// One run of the checks, with what it has found so far.
struct Examination {
    depth: CheckDepth,
    findings: Vec<DoctorFinding>,
}

impl Examination {
    fn new(depth: CheckDepth) -> Self {
        Self {
            depth,
            findings: Vec::new(),
        }
    }

    /// Runs every check that can run, even in a broken home. Returns the home if it opens, and
    /// the settings, which are the defaults if they do not load.
    fn check_home(&mut self, home: &Home, fix_permissions: bool) -> (Option<Context>, Config) {
        // Opening comes first because it creates a home that does not exist yet.
        let opened =
            lost_home::ensure_not_lost(home).and_then(|()| Context::open(home, &ToolRegistry));
        self.check_permissions(home, fix_permissions);
        let config = self.check_settings_files(home);
        let context = self.fail_on_error("database", opened, RESTORE_REMEDY);
        if let Some(context) = &context {
            let result = self.check_open_home(context, config.as_ref());
            let remedy = "fix the cause, or run: mudpuppy restore BACKUP";
            self.fail_on_error("database", result, remedy);
        }
        (context, config.unwrap_or_default())
    }

    fn check_open_home(&mut self, context: &Context, config: Option<&Config>) -> Result<()> {
        for warning in setting_warnings(context) {
            self.warn("config", &warning, "edit config.json");
        }
        let is_full = self.depth == CheckDepth::Full;
        if is_full {
            self.check_records(context)?;
        }
        let Some(config) = config else {
            return Ok(());
        };
        self.check_heartbeat(context, config)?;
        if is_full {
            self.check_services(context, config)?;
            self.check_for_credentials(context, config)?;
        }
        Ok(())
    }

    fn check_loosened_settings(&mut self, config: &Config) {
        // Setup recommends the looser profile. Neither it, nor the owner's own keys and notifier,
        // is cause for a warning.
        let mut usual = Config::default();
        usual.gate.profile = config.gate.profile;
        usual.console.keys = config.console.keys.clone();
        usual.notify = config.notify.clone();
        for description in config.looser_than(&usual) {
            // Each description starts with the name of its setting.
            let key = description.split([' ', ':']).next().unwrap_or_default();
            self.warn(
                "settings",
                &format!("looser than the default: {description}"),
                &format!("to restore the default, run: mudpuppy config set {key} null"),
            );
        }
    }

    fn report(&mut self, check: &'static str, severity: Severity, message: &str, remedy: &str) {
        self.findings.push(DoctorFinding {
            check,
            severity,
            message: message.to_owned(),
            remedy: remedy.to_owned(),
        });
    }

    fn fail(&mut self, check: &'static str, message: &str, remedy: &str) {
        self.report(check, Severity::Error, message, remedy);
    }

    fn warn(&mut self, check: &'static str, message: &str, remedy: &str) {
        self.report(check, Severity::Warning, message, remedy);
    }

    /// Returns the value of `result`, or reports its error as a finding.
    fn fail_on_error<T>(
        &mut self,
        check: &'static str,
        result: Result<T>,
        remedy: &str,
    ) -> Option<T> {
        if let Err(error) = &result {
            self.fail(check, &format!("{error:#}"), remedy);
        }
        result.ok()
    }
}
