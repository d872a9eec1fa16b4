//! `mudpuppy doctor`.

use anyhow::{Result, ensure};

use super::output::{DIM, GREEN, Output, PLAIN, RED, YELLOW};
use crate::base::config::secrets;
use crate::base::log;
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::owner::doctor::{self, CheckDepth, Severity};

pub fn run(home: &Home, output: &mut Output, fixes: bool) -> Result<()> {
    let findings = doctor::examine(home, CheckDepth::Full, fixes);
    // If that fails, it is among the findings.
    output.redactor = secrets::redactor(home).unwrap_or_default();
    if output.wants_json {
        output.json(&findings)?;
    } else {
        for finding in &findings {
            let (style, word) = match finding.severity {
                Severity::Error => (RED, "error    "),
                Severity::Warning => (YELLOW, "warning  "),
                Severity::Fixed => (GREEN, "fixed    "),
            };
            output.line(&[
                (style.bold(), word),
                (PLAIN, &format!("{}: {}", finding.check, finding.message)),
            ])?;
            output.line(&[(DIM, &format!("         → {}", finding.remedy))])?;
        }
        let log = log::path(home);
        output.line(&[(DIM, &format!("Diagnostic log: {}", log.display()))])?;
    }
    let errors = doctor::errors(&findings);
    ensure!(errors == 0, "doctor found {}", plural(errors, "error"));
    if output.wants_json {
        Ok(())
    } else {
        output.say("No errors.")
    }
}
