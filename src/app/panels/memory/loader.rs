//! Works out the memory list: at once while it is short, and else on a thread, so that no key waits for it.

use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::Result;
use tokio::sync::mpsc::UnboundedSender;

use super::event::Event;
use super::state::Flash;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::memory::Lister;
use crate::domain::review::Tone;
use crate::tools::Registry;

const LONG_FROM: i64 = 3000;

#[derive(Default)]
pub struct Outliner {
    lister: Lister,
    thread: Option<Sender<String>>,
}

impl Outliner {
    /// None if the answer will come as news.
    pub fn ask(
        &mut self,
        context: &Context,
        query: String,
        news: &UnboundedSender<Event>,
    ) -> Result<Option<Event>> {
        if self.thread.is_none() && context.store.index_version()?.last_id < LONG_FROM {
            return Ok(Some(Event::Outline(self.lister.outline(
                &context.store,
                &query,
                None,
            )?)));
        }
        let thread = self.thread.take().unwrap_or_else(|| {
            let (home, news, (sender, queries)) = (context.home.clone(), news.clone(), channel());
            std::thread::spawn(move || answer(&home, &queries, &news));
            sender
        });
        thread.send(query)?;
        self.thread = Some(thread);
        Ok(None)
    }
}

/// Only the newest query is answered. It ends with the console.
fn answer(home: &Home, queries: &Receiver<String>, news: &UnboundedSender<Event>) {
    let (mut lister, mut open) = (Lister::default(), None);
    while let Ok(first) = queries.recv() {
        let query = queries.try_iter().last().unwrap_or(first);
        let context = open
            .take()
            .map_or_else(|| Context::open(home, &Registry), Ok);
        let outline =
            context.and_then(|context| lister.outline(&open.insert(context).store, &query, None));
        _ = news.send(outline.map_or_else(
            |error| Event::Flash(Flash::new(Tone::Bad, &format!("{error:#}"))),
            Event::Outline,
        ));
    }
}
