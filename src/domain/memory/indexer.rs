//! Keeps excerpts of the workspace's Markdown searchable. They are as untrusted as the files themselves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use walkdir::WalkDir;

use super::{daily_log, markdown};
use crate::base::config::Config;
use crate::base::model::{Memory, MemoryFields, MemoryKind, Sha256Hash};
use crate::base::os::disk::{self, FileStamp};
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;
use crate::store::Tx;

const FILE_LIMIT: usize = 2 << 20;
const MOST_FILES: usize = 5000;

#[derive(Default)]
pub struct Indexer {
    /// The workspace as last scanned, None for indexing off, and when that was.
    scanned: Option<(Option<PathBuf>, Instant)>,
    watcher: Option<RecommendedWatcher>,
    changed: Arc<AtomicBool>,
}

impl Indexer {
    /// Scans only if a file event, or for want of those the clock, says that it may be needed.
    pub fn refresh(&mut self, context: &Context, config: &Config) -> Result<()> {
        let workspace = config
            .memory
            .auto_index
            .then(|| context.home.workspace(config.workspace.as_deref()));
        let last_scan = self
            .scanned
            .take()
            .filter(|(scanned, _)| *scanned == workspace)
            .map(|(_, at)| at);
        let is_overdue =
            |at: &Instant| self.watcher.is_none() && at.elapsed() >= config.memory.index_interval.0;
        if let Some(at) =
            last_scan.filter(|at| !is_overdue(at) && !self.changed.load(Ordering::SeqCst))
        {
            self.scanned = Some((workspace, at));
            return Ok(());
        }
        if last_scan.is_none() || self.watcher.is_none() {
            self.watcher = workspace
                .as_deref()
                .and_then(|workspace| self.watch(workspace, context.home.data()));
        }
        self.changed.store(false, Ordering::SeqCst);
        scan(context, workspace.as_deref())?;
        self.scanned = Some((workspace, Instant::now()));
        Ok(())
    }

    fn watch(&self, workspace: &Path, data: PathBuf) -> Option<RecommendedWatcher> {
        let (changed, root, thread) = (
            Arc::clone(&self.changed),
            workspace.to_owned(),
            std::thread::current(),
        );
        let matters = move |path: &PathBuf| {
            !path.starts_with(&data) && !path.strip_prefix(&root).is_ok_and(is_skipped)
        };
        let on_event = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| !event.need_rescan() && !event.paths.iter().any(&matters)) {
                changed.store(true, Ordering::SeqCst);
                // The background task rests by parking.
                thread.unpark();
            }
        };
        let settings = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(on_event, settings).ok()?;
        watcher
            .watch(workspace, RecursiveMode::Recursive)
            .ok()
            .map(|()| watcher)
    }
}

fn is_skipped(relative: &Path) -> bool {
    let is_private = |name: &str| {
        name.starts_with('.')
            || name == "node_modules"
            || name.split('.').any(|part| part.eq_ignore_ascii_case("env"))
    };
    daily_log::is_one(relative)
        || relative
            .iter()
            .any(|name| name.to_str().is_none_or(is_private))
}

/// Symlinks are not followed: one that stays inside leads to a file that is indexed anyway.
fn markdown_files(workspace: &Path, data: &Path) -> Vec<String> {
    let relative = |path: &Path| path.strip_prefix(workspace).unwrap_or(path).to_owned();
    let is_markdown = |path: &Path| {
        path.extension().is_some_and(|extension| {
            ["md", "markdown"]
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        })
    };
    let walk = WalkDir::new(workspace).sort_by_file_name().into_iter();
    // What cannot be listed cannot be indexed, and its old excerpts go.
    let entries = walk
        .filter_entry(|entry| entry.path() != data && !is_skipped(&relative(entry.path())))
        .flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() && is_markdown(entry.path()));
    files
        .take(MOST_FILES)
        .map(|entry| relative(entry.path()).to_string_lossy().into_owned())
        .collect()
}

fn scan(context: &Context, workspace: Option<&Path>) -> Result<()> {
    let redactor = context.redactor()?;
    let mut known: HashMap<String, String> = context.store.indexed_files()?.into_iter().collect();
    for (workspace, relative) in workspace.into_iter().flat_map(|root| {
        markdown_files(root, &context.home.data())
            .into_iter()
            .map(move |file| (root, file))
    }) {
        let (path, name) = (workspace.join(&relative), redactor.mask(&relative));
        if known.remove(name.as_str()) != Some(FileStamp::of(&path).to_string()) {
            context.store.write(|tx| {
                // Read under the lock, so that a slower process cannot put an older version over a newer one.
                let stamp = FileStamp::of(&path).to_string();
                let bytes = disk::read(&path, FILE_LIMIT)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                set_excerpts(
                    tx,
                    &name,
                    markdown::sections(&tx.redactor.mask(&DecodedText::lossy(&bytes).text)),
                )?;
                tx.set_indexed_file(&name, Some(&stamp))
            })?;
        }
    }
    known.keys().try_for_each(|gone| {
        context
            .store
            .write(|tx| set_excerpts(tx, gone, Vec::new()).and(tx.set_indexed_file(gone, None)))
    })
}

/// A section that is unchanged keeps its row, and with it its vector.
fn set_excerpts(tx: &Tx, path: &str, sections: Vec<&str>) -> Result<()> {
    let mut old: HashMap<Sha256Hash, i64> = tx
        .excerpts_of(path)?
        .into_iter()
        .map(|excerpt| (excerpt.content_hash, excerpt.id))
        .collect();
    let mut seen = std::collections::HashSet::new();
    for (section, hash) in sections
        .into_iter()
        .map(|section| (section, Sha256Hash::of(section)))
    {
        if seen.insert(hash.clone()) && old.remove(&hash).is_none() {
            let fields = MemoryFields {
                content: section.to_owned(),
                source: "file-index".to_owned(),
                context: Some(format!("Indexed from {path}")),
                tags: vec![path.to_owned()],
                ..MemoryFields::default()
            };
            tx.insert_memory(
                &tx.redactor.mask_record(Memory {
                    path: Some(path.to_owned()),
                    ..Memory::new(fields, hash.clone(), MemoryKind::Excerpt)
                }),
                &hash,
            )?;
        }
    }
    old.into_values().try_for_each(|id| tx.delete_memory(id))
}
