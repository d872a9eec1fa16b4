//! The diagnostic log, `data/mudpuppy.log`. It says what went wrong inside mudpuppy, whereas the
//! audit log says what agents and people did.
//!
//! The console owns the terminal and a hook's output belongs to its host, so `tracing` events go
//! to this file and nowhere else.

use std::fs;
use std::io::{self, Write};
use std::panic;
use std::path::PathBuf;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

use super::config::secrets;
use super::os::disk;
use super::os::home::Home;
use super::text::{escape, one_line};

/// A file of this size is renamed, and replaces the one that was renamed before it.
const FILE_LIMIT: u64 = 1 << 20;
/// The most characters that one event may take.
const LINE_LIMIT: usize = 4000;

pub fn path(home: &Home) -> PathBuf {
    home.data().join("mudpuppy.log")
}

/// Sends this process's `tracing` events and panics to the log of `home`. No file is opened until
/// there is an event, so a command with nothing to report pays almost nothing.
pub fn start(home: &Home) {
    let home = home.clone();
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || LogWriter { home: home.clone() })
        // It would print to the terminal. `doctor` reports a home that cannot be written.
        .log_internal_errors(false);
    // Libraries are left out, because they log whole messages of agents and of Telegram.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    // This fails only if the log has been started already.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(own_events)
        .try_init();

    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        report(panic);
    }));
}

struct LogWriter {
    home: Home,
}

impl Write for LogWriter {
    /// `tracing` passes one whole event to each call.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        append(&self.home, &String::from_utf8_lossy(event)).map_err(io::Error::other)?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Fails without writing if the home does not exist, or if its secrets cannot be read.
fn append(home: &Home, event: &str) -> anyhow::Result<()> {
    let masked = secrets::redactor(home)?.mask(event);
    let line = format!("{}\n", escape::line(&one_line(&masked, LINE_LIMIT)));
    let path = path(home);
    if fs::metadata(&path).is_ok_and(|file| file.len() >= FILE_LIMIT) {
        // Another process may have renamed it this instant.
        disk::unless_missing(fs::rename(&path, path.with_extension("log.1")))?;
    }
    disk::open_private(&path)?.write_all(line.as_bytes())?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch_home() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        (folder, home)
    }

    #[test]
    fn an_event_is_masked_escaped_and_kept_on_one_line() {
        let (_folder, home) = scratch_home();
        fs::create_dir(home.data()).unwrap();
        fs::write(home.secrets(), "KEY=stored-value\n").unwrap();
        append(&home, "cannot use stored-value\n\x1b[2J\n").unwrap();
        let log = fs::read_to_string(path(&home)).unwrap();
        assert!(log.starts_with("cannot use [redacted:secret] "), "{log}");
        assert_eq!(log.lines().count(), 1);
        assert!(!log.contains('\x1b'));
    }

    #[test]
    fn a_full_log_replaces_the_older_one() {
        let (_folder, home) = scratch_home();
        fs::create_dir(home.data()).unwrap();
        for event in ["first", "second"] {
            fs::write(path(&home), vec![b'x'; FILE_LIMIT as usize]).unwrap();
            append(&home, event).unwrap();
        }
        assert_eq!(fs::read_to_string(path(&home)).unwrap(), "second\n");
        assert_eq!(fs::read_dir(home.data()).unwrap().count(), 2);
    }

    #[test]
    fn logging_never_creates_a_home() {
        let (_folder, home) = scratch_home();
        assert!(append(&home, "an event").is_err());
        assert!(!home.data().exists());
    }
}
