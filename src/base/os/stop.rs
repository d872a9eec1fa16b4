//! Asking long work to end.

use std::thread;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct StopSignal(watch::Sender<bool>);

impl StopSignal {
    /// Asked for by SIGINT, SIGTERM or SIGHUP, which also unpark the calling thread.
    pub fn on_signals() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (mut interrupt, mut terminate, mut hangup) = {
            let _inside = runtime.enter();
            (
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
                signal(SignalKind::hangup())?,
            )
        };
        let (stop, caller) = (Self::default(), thread::current());
        let asked = stop.clone();
        thread::Builder::new().spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                    _ = hangup.recv() => {}
                }
            });
            asked.request();
            caller.unpark();
        })?;
        Ok(stop)
    }

    pub fn request(&self) {
        self.0.send_replace(true);
    }

    pub fn is_requested(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn requested(&self) {
        // That fails only when no sender is left, and this is one.
        _ = self.0.subscribe().wait_for(|is_asked| *is_asked).await;
    }
}
