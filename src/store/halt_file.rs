//! A halt that the database could not take. It is in force as long as its file exists.

use std::fs;
use std::io::Write as _;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use crate::base::model::gate::Halt;
use crate::base::model::{Actor, Source};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::redact::Masked;

#[derive(Serialize, Deserialize)]
pub struct UnrecordedHalt {
    #[serde(flatten)]
    pub halt: Halt,
    pub source: Source,
}

/// Creates the file, unless a halt is waiting there already. Returns whether one was.
pub fn create(home: &Home, halt: &Masked<Halt>, source: Source) -> Result<bool> {
    let path = home.halt_file();
    if path.exists() {
        return Ok(true);
    }
    let halt = Halt::clone(halt);
    let json = serde_json::to_vec(&UnrecordedHalt { halt, source })?;
    let mut file = disk::open_private(&path)?;
    // A full disk has room for an empty file, and that halts just as well.
    if let Err(error) = file.write_all(&json).and_then(|()| file.sync_all()) {
        tracing::warn!("the halt's author and reason could not be stored: {error}");
    }
    Ok(false)
}

pub fn read(home: &Home) -> Result<Option<UnrecordedHalt>> {
    let path = home.halt_file();
    let read_file = || Ok((fs::read(&path)?, fs::metadata(&path)?.modified()?));
    let found = disk::unless_missing(read_file());
    let Some((json, modified)) = found.with_context(|| disk::failure_message("read", &path))?
    else {
        return Ok(None);
    };
    let anonymous = || UnrecordedHalt {
        halt: Halt {
            by: Actor::unknown().name,
            at: modified.into(),
            reason: None,
        },
        source: Source::Cli,
    };
    Ok(Some(
        serde_json::from_slice(&json).unwrap_or_else(|_| anonymous()),
    ))
}

pub fn remove(home: &Home) -> Result<()> {
    let path = home.halt_file();
    disk::unless_missing(fs::remove_file(&path))
        .with_context(|| disk::failure_message("remove", &path))?;
    Ok(())
}
