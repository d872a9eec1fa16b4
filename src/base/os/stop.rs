//! A flag that asks long-running work to stop, and the Unix signals that set it.

use std::thread;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

/// A request to stop that can be polled or awaited. All clones share one flag, which stays set.
#[derive(Clone, Default)]
pub struct StopSignal(watch::Sender<bool>);

impl StopSignal {
    /// Returns a flag that SIGINT, SIGTERM or SIGHUP sets. The signal also unparks the calling
    /// thread, so that thread may wait with `thread::park`.
    pub fn on_signals() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        // The handlers are installed before this returns, so that no early signal is missed.
        let runtime_guard = runtime.enter();
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        drop(runtime_guard);

        let stop = Self::default();
        let stop_for_listener = stop.clone();
        let calling_thread = thread::current();
        thread::Builder::new()
            .name("signals".into())
            .spawn(move || {
                runtime.block_on(async {
                    tokio::select! {
                        _ = interrupt.recv() => {}
                        _ = terminate.recv() => {}
                        _ = hangup.recv() => {}
                    }
                });
                stop_for_listener.request();
                calling_thread.unpark();
            })?;
        Ok(stop)
    }

    /// Asks the work to stop.
    pub fn request(&self) {
        self.0.send_replace(true);
    }

    pub fn is_requested(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until a stop is requested.
    pub async fn requested(&self) {
        // `wait_for` fails only when every sender is gone, and `self` is a sender.
        _ = self
            .0
            .subscribe()
            .wait_for(|&is_requested| is_requested)
            .await;
    }
}
