//! Keeps the workspace's Markdown files searchable, as one excerpt for each section. Excerpts are
//! as untrusted as the files that they come from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use walkdir::WalkDir;

use super::{daily_log, markdown};
use crate::base::config::Config;
use crate::base::model::{Memory, MemoryFields, MemoryKind, Sha256Hash};
use crate::base::os::disk::{self, FileStamp};
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::store::{Store, Tx, WorkLeft};

const MAX_FILE_BYTES: usize = 2 << 20;
const MAX_FILES: usize = 5000;
/// Stands in the place of a file's stamp while its excerpts are being replaced.
const UNFINISHED: &str = "unfinished";

#[derive(Default)]
pub struct Indexer {
    last_scan: Option<WorkspaceScan>,
    /// `None` if the workspace cannot be watched. It is then scanned at an interval.
    watcher: Option<RecommendedWatcher>,
    /// Set by the watcher's thread.
    has_changes: Arc<AtomicBool>,
}

struct WorkspaceScan {
    /// `None` if indexing was off, in which case the scan removed all excerpts.
    workspace: Option<PathBuf>,
    finished_at: Instant,
}

impl Indexer {
    /// Brings the excerpts up to date. It scans the workspace only if something may have changed.
    pub fn refresh(&mut self, context: &Context, config: &Config) -> Result<()> {
        let workspace = config
            .memory
            .auto_index
            .then(|| context.home.workspace(config.workspace.as_deref()));
        self.last_scan.take_if(|scan| scan.workspace != workspace);
        if self.is_up_to_date(config.memory.index_interval.0) {
            return Ok(());
        }
        if self.last_scan.is_none() || self.watcher.is_none() {
            self.watcher = workspace
                .as_deref()
                .and_then(|workspace| self.watch(workspace, context.home.data()).ok());
        }
        // If the scan fails, the next call has to scan again.
        self.last_scan = None;
        self.has_changes.store(false, Ordering::SeqCst);
        scan(context, workspace.as_deref())?;
        self.last_scan = Some(WorkspaceScan {
            workspace,
            finished_at: Instant::now(),
        });
        Ok(())
    }

    fn is_up_to_date(&self, scan_interval: Duration) -> bool {
        let Some(scan) = &self.last_scan else {
            return false;
        };
        let is_overdue = self.watcher.is_none() && scan.finished_at.elapsed() >= scan_interval;
        !is_overdue && !self.has_changes.load(Ordering::SeqCst)
    }

    fn watch(&self, workspace: &Path, data_folder: PathBuf) -> notify::Result<RecommendedWatcher> {
        let has_changes = Arc::clone(&self.has_changes);
        let indexing_thread = std::thread::current();
        let root = workspace.to_owned();
        let is_relevant = move |path: &PathBuf| {
            !path.starts_with(&data_folder) && !path.strip_prefix(&root).is_ok_and(is_excluded)
        };
        let on_event = move |event: notify::Result<notify::Event>| {
            let needs_scan = match event {
                Ok(event) => event.need_rescan() || event.paths.iter().any(&is_relevant),
                Err(_) => true,
            };
            if needs_scan {
                has_changes.store(true, Ordering::SeqCst);
                // The background task parks its thread between steps.
                indexing_thread.unpark();
            }
        };
        let settings = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(on_event, settings)?;
        watcher.watch(workspace, RecursiveMode::Recursive)?;
        Ok(watcher)
    }
}

/// Indexes the files that are new or changed, and removes the excerpts of those that are gone.
fn scan(context: &Context, workspace: Option<&Path>) -> Result<()> {
    let store = &context.store;
    let redactor = context.redactor()?;
    // Each file that the walk finds is taken out, which leaves those that are gone.
    let mut old_stamps: HashMap<String, String> = store.indexed_files()?.into_iter().collect();
    if let Some(workspace) = workspace {
        for relative_path in markdown_files(workspace, &context.home.data()) {
            let path = workspace.join(&relative_path);
            let name = redactor.mask(&relative_path);
            if old_stamps.remove(name.as_str()) != Some(FileStamp::of(&path).to_string()) {
                index_file(store, &redactor, &path, &name)?;
            }
        }
    }
    for name in old_stamps.keys() {
        let ids = store.excerpts_of(name)?.into_iter().map(|(_, id)| id);
        store.write_each(ids, |tx, id| tx.delete_memory(id))?;
        store.write(|tx| tx.set_indexed_file(name, None))?;
    }
    Ok(())
}

/// An unchanged section keeps its row, so that it does not have to be embedded again.
///
/// Other processes may index the same file between the steps. Each step checks that the file is
/// still as it was read, so that a slower process cannot store an older version over a newer one.
fn index_file(store: &Store, redactor: &Redactor, path: &Path, name: &str) -> Result<()> {
    let stamp = FileStamp::of(path);
    // A file that is too large or unreadable has no excerpts. It must not make searches fail.
    let bytes = match disk::read(path, MAX_FILE_BYTES) {
        Ok(Some(bytes)) => bytes,
        Ok(None) | Err(_) => Vec::new(),
    };
    let text = redactor.mask(&DecodedText::lossy(&bytes).text);
    let sections = markdown::sections(&text);
    let hashes: Vec<_> = sections.iter().map(Sha256Hash::of).collect();
    let wanted: HashSet<_> = hashes.iter().collect();

    let mut to_insert = sections.iter().zip(&hashes);
    let mut to_delete: Option<Vec<i64>> = None;
    store.write_in_steps(|tx| {
        if FileStamp::of(path) != stamp {
            return Ok(WorkLeft::None);
        }
        let Some(to_delete) = &mut to_delete else {
            // Until the last step, a later scan has to take the file for changed.
            tx.set_indexed_file(name, Some(UNFINISHED))?;
            let stored = tx.excerpts_of(name)?.into_iter();
            let outdated = stored.filter(|(hash, _)| !wanted.contains(hash));
            to_delete = Some(outdated.map(|(_, id)| id).collect());
            return Ok(WorkLeft::More);
        };
        if let Some((section, hash)) = to_insert.next() {
            if !tx.has_excerpt(name, hash)? {
                insert_excerpt(tx, name, section, hash)?;
            }
        } else if let Some(id) = to_delete.pop() {
            tx.delete_memory(id)?;
        } else {
            tx.set_indexed_file(name, Some(&stamp.to_string()))?;
            return Ok(WorkLeft::None);
        }
        Ok(WorkLeft::More)
    })
}

fn insert_excerpt(tx: &Tx, file_name: &str, section: &str, hash: &Sha256Hash) -> Result<()> {
    let fields = MemoryFields {
        content: section.to_owned(),
        source: "file-index".to_owned(),
        context: Some(format!("Indexed from {file_name}")),
        tags: vec![file_name.to_owned()],
        ..MemoryFields::default()
    };
    let excerpt = Memory {
        path: Some(file_name.to_owned()),
        ..Memory::new(fields, hash.clone(), MemoryKind::Excerpt)
    };
    tx.insert_memory(&tx.redactor.mask_record(excerpt), hash)?;
    Ok(())
}

/// Lists the files to index, relative to the workspace. Symlinks are not followed: they either
/// lead out of the workspace, or to a file that is indexed anyway.
fn markdown_files(workspace: &Path, data_folder: &Path) -> Vec<String> {
    let relative = |path: &Path| path.strip_prefix(workspace).unwrap_or(path).to_owned();
    WalkDir::new(workspace)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.path() != data_folder && !is_excluded(&relative(entry.path())))
        // The files in a folder that cannot be listed count as gone.
        .flatten()
        .filter(|entry| entry.file_type().is_file() && is_markdown(entry.path()))
        .take(MAX_FILES)
        .map(|entry| relative(entry.path()).to_string_lossy().into_owned())
        .collect()
}

fn is_markdown(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

/// Excludes whatever may hold secrets or other people's text, and the daily logs, which only
/// repeat the memories.
fn is_excluded(relative_path: &Path) -> bool {
    let is_excluded_name = |name: &str| {
        name.starts_with('.')
            || name == "node_modules"
            || name.split('.').any(|part| part.eq_ignore_ascii_case("env"))
    };
    daily_log::is_daily_log(relative_path)
        || relative_path
            .iter()
            .any(|name| name.to_str().is_none_or(is_excluded_name))
}
