//! Knowing when to look. File events only say that something may have changed; the database and the files say what.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

/// A commit becomes visible a little after its file event, and no second event says when.
const EAGER_FOR: Duration = Duration::from_millis(200);
const EAGER_EVERY: Duration = Duration::from_millis(5);
/// Where watching fails, this still finds everything.
const IDLE_EVERY: Duration = Duration::from_secs(1);

pub struct FileWatcher {
    woken: Arc<Notify>,
    watcher: Option<RecommendedWatcher>,
    eager_until: Instant,
}

impl FileWatcher {
    pub fn on(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let woken = Arc::new(Notify::new());
        let waker = Arc::clone(&woken);
        // Without our own reads among the events, looking does not wake us to look again.
        let settings = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |_| waker.notify_one(), settings).ok();
        let mut watch = Self {
            woken,
            watcher,
            eager_until: Instant::now(),
        };
        folders.into_iter().for_each(|folder| watch.add(folder));
        watch
    }

    pub fn add(&mut self, folder: PathBuf) {
        if let Some(watcher) = &mut self.watcher {
            let _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
        }
    }

    /// Returns after a file event, or when it is time to look without one.
    pub async fn wait(&mut self) {
        let event = tokio::time::timeout_at(self.next_look().into(), self.woken.notified());
        if event.await.is_ok() {
            self.stay_eager();
        }
    }

    pub fn stay_eager(&mut self) {
        self.eager_until = Instant::now() + EAGER_FOR;
    }

    fn next_look(&self) -> Instant {
        let now = Instant::now();
        now + if now < self.eager_until {
            EAGER_EVERY
        } else {
            IDLE_EVERY
        }
    }
}
