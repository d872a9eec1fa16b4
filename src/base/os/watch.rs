//! Tells a caller when to check for changes, using file events backed by polling.
//!
//! Waking up means only that something may have changed. The caller reads the database and the
//! files to find out what.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

/// How long to poll quickly after a file event. A database commit becomes visible a little after
/// its event, and no second event says when.
const FAST_POLL_WINDOW: Duration = Duration::from_millis(200);
const FAST_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Polling at this interval finds every change even where file events do not work. That is why a
/// failure to watch is ignored.
const SLOW_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Watches some folders, but not their subfolders.
pub struct FileWatcher {
    file_event: Arc<Notify>,
    /// This is `None` if the system has no file events to offer.
    watcher: Option<RecommendedWatcher>,
    poll_fast_until: Instant,
}

impl FileWatcher {
    /// Starts to watch `folders`.
    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let file_event = Arc::new(Notify::new());
        let notifier = Arc::clone(&file_event);
        // `CORE` leaves out reads. Otherwise each check would cause the event for the next one.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |_| notifier.notify_one(), config).ok();
        let mut file_watcher = Self {
            file_event,
            watcher,
            poll_fast_until: Instant::now(),
        };
        for folder in folders {
            file_watcher.add(folder);
        }
        file_watcher
    }

    /// Watches one more folder.
    pub fn add(&mut self, folder: PathBuf) {
        if let Some(watcher) = &mut self.watcher {
            _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
        }
    }

    /// Waits for a file event or for the next poll, whichever comes first.
    pub async fn wait(&mut self) {
        let event = tokio::time::timeout(self.poll_interval(), self.file_event.notified()).await;
        if event.is_ok() {
            self.poll_fast_briefly();
        }
    }

    /// Polls quickly for a short while, because a change is expected.
    pub fn poll_fast_briefly(&mut self) {
        self.poll_fast_until = Instant::now() + FAST_POLL_WINDOW;
    }

    fn poll_interval(&self) -> Duration {
        if Instant::now() < self.poll_fast_until {
            FAST_POLL_INTERVAL
        } else {
            SLOW_POLL_INTERVAL
        }
    }
}
