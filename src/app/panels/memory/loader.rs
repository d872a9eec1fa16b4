//! Reads the data of the Memory panel, and downloads the model for search by meaning.

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context as _, Result, ensure};

use super::item::{OutlineQuery, PanelOutline};
use crate::app::command::{authenticate, result_flash};
use crate::app::event::ConsoleEvent;
use crate::app::loader::{Loader, Refresh};
use crate::app::modal::Pager;
use crate::app::panels::PanelData;
use crate::app::runtime::EventSender;
use crate::app::state::Flash;
use crate::base::model::Memory;
use crate::base::text::escape;
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryLister, Searcher, embedding, project};
use crate::domain::review::Tone;

/// From about this many memories, an outline takes long enough to hold up the other reads.
const LONG_LIST_FROM: i64 = 3000;

#[derive(Clone, Debug, PartialEq)]
pub enum MemoryPanelQuery {
    Outline(OutlineQuery),
    /// All memories, for a panel that shows none yet. The start of the list is sent ahead.
    FirstOutline,
    Rows(Vec<i64>),
    /// Without a project, this is the digest for the one in which the console was started.
    Digest {
        project: Option<String>,
    },
    DownloadModel,
}

pub enum MemoryPanelData {
    Summary(MemorySummary),
    Outline(PanelOutline),
    OutlineFailed,
    Rows(HashMap<i64, Memory>),
    /// None when the download has ended, well or badly.
    Download(Option<DownloadProgress>),
}

/// What the console knows about memory, whichever panel is open.
#[derive(Clone, Copy, Default)]
pub struct MemorySummary {
    /// Changes whenever a memory does.
    pub version: i64,
    pub held_count: u32,
    pub lacks_model: bool,
}

#[derive(Clone, Copy, Default)]
pub struct DownloadProgress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

impl From<MemoryPanelData> for ConsoleEvent {
    fn from(data: MemoryPanelData) -> Self {
        Self::PanelData(PanelData::Memory(data.into()))
    }
}

#[derive(Default)]
pub struct MemoryLoader {
    lister: MemoryLister,
    /// Takes searches to the thread that makes the outlines of a long list.
    outline_thread: Option<Sender<OutlineQuery>>,
}

impl Loader for MemoryLoader {
    type Data = MemoryPanelData;
    type Query = MemoryPanelQuery;

    fn load(&mut self, refresh: &mut Refresh) -> MemoryPanelData {
        let Context { home, store, .. } = refresh.context;
        MemoryPanelData::Summary(MemorySummary {
            version: refresh.or_report(store.memory_change_count()),
            held_count: refresh.or_report(store.held_count()),
            lacks_model: refresh
                .config
                .is_some_and(|config| Searcher::lacks_model(home, config)),
        })
    }

    fn answer(&mut self, query: MemoryPanelQuery, context: &Context, events: &EventSender) {
        match query {
            MemoryPanelQuery::Outline(search) => {
                if let Err(error) = self.request_outline(context, search, events) {
                    send_outline(context, Err(error), events);
                }
            }
            MemoryPanelQuery::FirstOutline => {
                if let Err(error) = self.request_first_outline(context, events) {
                    send_outline(context, Err(error), events);
                }
            }
            MemoryPanelQuery::Rows(ids) => events.send(read_rows(context, &ids, events)),
            MemoryPanelQuery::Digest { project } => match read_digest(context, project) {
                Ok(pager) => events.send(ConsoleEvent::ShowPager(pager)),
                Err(error) => send_error(context, error, events),
            },
            MemoryPanelQuery::DownloadModel => {
                if let Err(error) = start_download(context, events.clone()) {
                    events.send(MemoryPanelData::Download(None));
                    send_error(context, error, events);
                }
            }
        }
    }
}

impl MemoryLoader {
    fn request_first_outline(&mut self, context: &Context, events: &EventSender) -> Result<()> {
        let start = PanelOutline::read_start(&context.store)?;
        events.send(MemoryPanelData::Outline(start));
        self.request_outline(context, OutlineQuery::default(), events)
    }

    fn request_outline(
        &mut self,
        context: &Context,
        search: OutlineQuery,
        events: &EventSender,
    ) -> Result<()> {
        if self.outline_thread.is_none() && context.store.index_version()?.last_id >= LONG_LIST_FROM
        {
            let context = Context::reopen(context.store.file(), context.tools)?;
            let events = events.clone();
            let (sender, searches) = mpsc::channel();
            thread::spawn(move || serve_outlines(&context, &searches, &events));
            self.outline_thread = Some(sender);
        }
        match &self.outline_thread {
            Some(sender) => sender.send(search).context("the search has stopped")?,
            None => {
                let outline = PanelOutline::read(&context.store, &mut self.lister, search);
                send_outline(context, outline, events);
            }
        }
        Ok(())
    }
}

/// Runs until the loader is dropped. Of the searches that have piled up, it answers the newest.
fn serve_outlines(context: &Context, searches: &Receiver<OutlineQuery>, events: &EventSender) {
    let mut lister = MemoryLister::default();
    while let Ok(oldest) = searches.recv() {
        let search = searches.try_iter().last().unwrap_or(oldest);
        let outline = PanelOutline::read(&context.store, &mut lister, search);
        send_outline(context, outline, events);
    }
}

fn send_outline(context: &Context, outline: Result<PanelOutline>, events: &EventSender) {
    match outline {
        Ok(outline) => events.send(MemoryPanelData::Outline(outline)),
        Err(error) => {
            events.send(MemoryPanelData::OutlineFailed);
            send_error(context, error, events);
        }
    }
}

fn send_error(context: &Context, error: anyhow::Error, events: &EventSender) {
    events.send(ConsoleEvent::ShowFlash(result_flash(context, Err(error))));
}

/// A row that cannot be read is reported and left out, and does not hide the others.
fn read_rows(context: &Context, ids: &[i64], events: &EventSender) -> MemoryPanelData {
    let mut rows = HashMap::new();
    let redactor = match context.redactor() {
        Ok(redactor) => redactor,
        Err(error) => {
            send_error(context, error, events);
            return MemoryPanelData::Rows(rows);
        }
    };
    let is_for_owner = authenticate(context).is_ok();
    for &id in ids {
        match context.store.memory(id) {
            Ok(Some(mut memory)) => {
                if !is_for_owner {
                    memory = memory.without_withheld_text();
                }
                // A secret may have been stored after the memory was.
                let fields = &mut memory.fields;
                for text in [&mut fields.content, &mut fields.source]
                    .into_iter()
                    .chain(&mut fields.subject)
                {
                    *text = redactor.mask(text).into_inner();
                }
                rows.insert(id, memory);
            }
            Ok(None) => {}
            Err(error) => send_error(context, error, events),
        }
    }
    MemoryPanelData::Rows(rows)
}

fn read_digest(context: &Context, project: Option<String>) -> Result<Pager> {
    let project = project.map_or_else(project::current, Ok)?;
    let config = context.config()?;
    ensure!(
        !project::has_memory_off(&project, &context.home, &config),
        "Memory is off for {project}, so agents there get no digest."
    );
    let digest = memory::digest(&context.store, &project, config.memory.digest_tokens)?;
    let text = context.redactor()?.mask(&digest.text);
    let title = format!("Digest for {}", escape::line(&project));
    let lines = text.lines().map(str::to_owned).collect();
    Ok(Pager::new(&title, lines))
}

/// Returns at once. The background task embeds the memories when it finds the model.
fn start_download(context: &Context, events: EventSender) -> Result<()> {
    let folder = Searcher::model_folder(&context.home, &context.config()?)?;
    thread::spawn(move || download_model(&folder, &events));
    Ok(())
}

fn download_model(folder: &Path, events: &EventSender) {
    let mut report_progress = |done_bytes, total_bytes| {
        events.send(MemoryPanelData::Download(Some(DownloadProgress {
            done_bytes,
            total_bytes,
        })));
    };
    let flash = match embedding::pull(folder, &mut report_progress) {
        Ok(()) => Flash::new(
            Tone::Good,
            "The model is ready. Agents can search by meaning as well as by keyword.",
        ),
        Err(error) => Flash::new(Tone::Bad, &format!("{error:#}")),
    };
    events.send(MemoryPanelData::Download(None));
    events.send(ConsoleEvent::ShowFlash(flash));
    // No watched file has changed, so nothing else would notice that the model is there.
    events.request_refresh();
}
