//! Notices changes to the files on which cards depend: the soul files, settings, rules and secrets.
//! It also notices a halt that is not in the database yet.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use strum::VariantArray as _;

use crate::base::model::SoulFile;
use crate::base::os::disk::FileStamp;
use crate::domain::context::Context;
use crate::store::StoreWatcher;

/// Editors save in several steps, and the file is missing or empty between them. So a change
/// counts only once the files have stayed the same for this long.
const SETTLING_TIME: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct WatchedFiles {
    workspace: PathBuf,
    /// The files as they were when a change was last reported. Empty if that is not known.
    reported: Vec<FileStamp>,
    unsettled: Option<UnsettledChange>,
}

struct UnsettledChange {
    stamps: Vec<FileStamp>,
    since: Instant,
}

impl WatchedFiles {
    /// Makes the next `take_change` report a change at once. The console's own writes are
    /// complete, so there is nothing to wait for after them.
    pub fn forget(&mut self) {
        self.reported.clear();
    }

    pub fn is_settling(&self) -> bool {
        self.unsettled.is_some()
    }

    /// Says whether the files have changed and settled since the last time that this was true.
    pub fn take_change(&mut self, context: &Context, watcher: &mut StoreWatcher) -> bool {
        let stamps = self.read_stamps(context);
        let unsettled = self.unsettled.take();
        if stamps == self.reported {
            return false;
        }
        let since = match unsettled {
            Some(change) if change.stamps == stamps => change.since,
            _ => Instant::now(),
        };
        if since.elapsed() < SETTLING_TIME && !self.reported.is_empty() {
            self.unsettled = Some(UnsettledChange { stamps, since });
            watcher.look_again_soon();
            return false;
        }
        // The settings may name another workspace. If they are broken, the snapshot says so.
        if let Ok(config) = context.config() {
            self.workspace = context.home.workspace(config.workspace.as_deref());
            watcher.also_watch(self.workspace.clone());
        }
        self.reported = self.read_stamps(context);
        true
    }

    fn read_stamps(&self, context: &Context) -> Vec<FileStamp> {
        let home = &context.home;
        let mut paths = vec![
            home.config(),
            home.rules(),
            home.secrets(),
            home.halt_file(),
        ];
        for file in SoulFile::VARIANTS {
            paths.push(self.workspace.join(file.filename()));
        }
        paths.iter().map(|path| FileStamp::of(path)).collect()
    }
}
