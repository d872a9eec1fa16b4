//! `mudpuppy detector-features`, which only a debug build has. It serves the script that trains the
//! detector's network.

use std::io::{BufWriter, Write as _, stdin, stdout};

use anyhow::Result;

use crate::domain::memory::detector::TrainingExample;

/// Reads lines of `[heading, text]` as JSON, and prints a line of JSON for each. They are not
/// masked, because a mask would change the features.
pub fn run() -> Result<()> {
    let mut output = BufWriter::new(stdout());
    for line in stdin().lines() {
        let (heading, text): (Option<String>, String) = serde_json::from_str(&line?)?;
        let example = TrainingExample::new(&text, heading.as_deref());
        writeln!(output, "{}", serde_json::to_string(&example)?)?;
    }
    Ok(output.flush()?)
}
