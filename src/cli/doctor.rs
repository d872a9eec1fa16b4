//! `mudpuppy doctor`: prints the findings of `owner::doctor`.

use anyhow::{Result, ensure};

use super::output::{DIM, GREEN, Output, PLAIN, RED, YELLOW};
use crate::base::config::secrets;
use crate::base::log;
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::owner::doctor::{self, CheckDepth, DoctorFinding, Severity};

pub fn run(home: &Home, output: &mut Output, fix_permissions: bool) -> Result<()> {
    let findings = doctor::examine(home, CheckDepth::Full, fix_permissions);
    // If the secrets cannot be read, that is one of the findings.
    output.redactor = secrets::redactor(home).unwrap_or_default();
    let error_count = doctor::error_count(&findings);
    if output.wants_json {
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

fn print_finding(output: &mut Output, finding: &DoctorFinding) -> Result<()> {
    let (style, label) = match finding.severity {
        Severity::Error => (RED, "error    "),
        Severity::Warning => (YELLOW, "warning  "),
        Severity::Fixed => (GREEN, "fixed    "),
    };
    let message = format!("{}: {}", finding.check, finding.message);
    output.line(&[(style.bold(), label), (PLAIN, &message)])?;
    output.line(&[(DIM, &format!("         → {}", finding.remedy))])
}
