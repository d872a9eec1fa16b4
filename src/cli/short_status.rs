//! `mudpuppy status --short`: one line for a status bar or a prompt.
//!
//! A bar runs this every few seconds. So it only reads, does no upkeep, and creates no home.

use anyhow::Result;

use super::output::Output;
use crate::base::config::ConfigFile;
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::domain::notices::Tally;
use crate::domain::pulse;
use crate::hosts::setup::lost_home;
use crate::store::Store;

pub fn run(home: &Home, output: &mut Output) -> Result<()> {
    match read_tally(home) {
        Ok(tally) if output.wants_json => output.json_line(&tally),
        Ok(tally) => output.text(&describe(&tally)),
        Err(error) => {
            // A bar shows only standard output, and an empty one would read as all being well.
            if !output.wants_json {
                output.text("unknown")?;
                output.flush()?;
            }
            Err(error)
        }
    }
}

fn read_tally(home: &Home) -> Result<Tally> {
    lost_home::ensure_not_lost(home)?;
    if !home.database().try_exists()? && !Store::is_lost(home) {
        return Ok(Tally::default());
    }
    let store = Store::open_without_waiting(home)?;
    // Problems are only counted here, and plain `status` says what they are.
    let config = ConfigFile::load(home).and_then(|file| file.settings());
    let has_broken_settings = config.is_err();
    let mut tally = Tally::read(&store, &config.unwrap_or_default())?;
    tally.problems += usize::from(has_broken_settings);
    tally.problems += usize::from(pulse::stall_at_a_glance(home).is_some());
    Ok(tally)
}

fn describe(tally: &Tally) -> String {
    let mut parts = Vec::new();
    if tally.halted {
        parts.push("HALTED".to_owned());
    }
    for (count, label) in [
        (tally.waiting, "waiting"),
        (tally.working, "working"),
        (tally.held, "held"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {label}"));
        }
    }
    if tally.problems > 0 {
        parts.push(plural(tally.problems, "problem"));
    }
    if parts.is_empty() {
        return "idle".to_owned();
    }
    parts.join(" · ")
}
