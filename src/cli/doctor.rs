//! `mudpuppy doctor`: prints the findings of `owner::doctor`.

use anyhow::{Result, ensure};
use clap::Args;

use super::output::{DIM, GREEN, Output, PLAIN, RED, YELLOW};
use crate::app::keymap::Keymap;
use crate::base::config::{ConfigFile, secrets};
use crate::base::log;
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::owner::doctor::{self, CheckDepth, DoctorFinding, Severity};

#[derive(Args)]
pub struct Doctor {
    /// Make the home's files private if other users can read them
    #[arg(long)]
    fix: bool,
    /// With --json, also list what is no problem, such as when each host last called
    #[arg(long)]
    all: bool,
}

pub fn run(home: &Home, output: &mut Output, options: Doctor) -> Result<()> {
    let mut findings = doctor::examine(home, CheckDepth::Full, options.fix);
    findings.extend(check_keys(home));
    // If the secrets cannot be read, that is one of the findings.
    output.redactor = secrets::redactor(home).unwrap_or_default();
    let error_count = doctor::error_count(&findings);
    if output.wants_json {
        // Scripts take an empty list to mean that all is well.
        findings.retain(|finding| options.all || finding.severity != Severity::Info);
        output.json(&findings)?;
    } else {
        for finding in &findings {
            print_finding(output, finding)?;
        }
        let log = log::path(home);
        output.line(&[(DIM, &format!("Diagnostic log: {}", log.display()))])?;
        if error_count == 0 {
            output.text("No errors.")?;
        }
    }
    let errors = plural(error_count, "error");
    ensure!(error_count == 0, "doctor found {errors}");
    Ok(())
}

/// Only the console's layer knows the keys. Settings that do not load are a finding already.
fn check_keys(home: &Home) -> Option<DoctorFinding> {
    let config = ConfigFile::load(home).and_then(|it| it.settings()).ok()?;
    let error = Keymap::with_choices(&config.console.keys).err()?;
    Some(DoctorFinding {
        check: "config",
        severity: Severity::Warning,
        message: format!("{error:#}"),
        remedy: "edit config.json; until then the console has its default keys".to_owned(),
    })
}

fn print_finding(output: &mut Output, finding: &DoctorFinding) -> Result<()> {
    let (style, label) = match finding.severity {
        Severity::Error => (RED, "error    "),
        Severity::Warning => (YELLOW, "warning  "),
        Severity::Fixed => (GREEN, "fixed    "),
        Severity::Info => (PLAIN, "info     "),
    };
    let message = format!("{}: {}", finding.check, finding.message);
    output.line(&[(style.bold(), label), (PLAIN, &message)])?;
    output.line(&[(DIM, &format!("         → {}", finding.remedy))])
}
