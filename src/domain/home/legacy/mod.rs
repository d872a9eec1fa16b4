//! Imports the databases of the TypeScript mudpuppy, which this program replaces. The import runs
//! once, in one transaction, and never writes to the old files.

mod memories;
mod payloads;
mod requests;
mod reverse_diff;
mod telegram;

use std::path::Path;

use anyhow::{Context as _, Result};
use serde::de::DeserializeOwned;

use crate::base::config::Config;
use crate::base::model::Actor;
use crate::domain::context::Context;
use crate::store::audit::AuditEvent;
use crate::store::{OldDatabase, Tx};

const APPROVALS_DB: &str = "approvals.db";
const MEMORY_DB: &str = "memory.db";
const TELEGRAM_DB: &str = "telegram.db";

/// Returns a summary for the owner, or `None` if there was nothing to import.
pub fn import(context: &Context) -> Result<Option<String>> {
    let data_folder = context.home.data();
    let has_old_data = [APPROVALS_DB, MEMORY_DB, TELEGRAM_DB]
        .iter()
        .any(|name| data_folder.join(name).exists());
    if !has_old_data || context.store.has_imported()? {
        return Ok(None);
    }
    // The old program did not validate its settings. Failing here would also block `config set`,
    // so the import waits until the owner has fixed them.
    let Ok(config) = context.config() else {
        return Ok(None);
    };
    context.store.write(|tx| {
        // Another process may have done the import while this one waited for the lock.
        if tx.has_imported()? {
            return Ok(None);
        }
        let summary = import_databases(context, tx, &config)?;
        let event = AuditEvent::LegacyImport {
            summary: summary.clone(),
        };
        tx.record(&Actor::system(), event)?;
        tx.mark_imported(&tx.redactor.mask(&summary))?;
        Ok(Some(summary))
    })
}

fn import_databases(context: &Context, tx: &Tx, config: &Config) -> Result<String> {
    let data_folder = context.home.data();
    let approvals_db = LegacyFile::open(&data_folder, APPROVALS_DB)?;
    let memory_db = LegacyFile::open(&data_folder, MEMORY_DB)?;
    let telegram_db = LegacyFile::open(&data_folder, TELEGRAM_DB)?;

    let memories = memories::import(context, tx, config, &memory_db)?;
    // Users come before requests, since a paired user's request to pair is obsolete.
    let users = telegram::import(tx, &telegram_db)?;
    let requests = requests::import(context, tx, config, &[approvals_db, telegram_db])?;
    Ok(format!(
        "Imported from the TypeScript mudpuppy: {memories}; {users}; {requests}. Its databases are \
         untouched, and no longer used."
    ))
}

/// One of the old database files. A file that is missing reads as empty.
struct LegacyFile {
    name: &'static str,
    database: Option<OldDatabase>,
}

impl LegacyFile {
    fn open(data_folder: &Path, name: &'static str) -> Result<Self> {
        let database = OldDatabase::copy_of(&data_folder.join(name));
        let database = database.with_context(|| cannot_import(name))?;
        Ok(Self { name, database })
    }

    fn rows<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        let Some(database) = &self.database else {
            return Ok(Vec::new());
        };
        database
            .rows(table)
            .with_context(|| cannot_import(self.name))
    }
}

fn cannot_import(name: &str) -> String {
    format!(
        "cannot import data/{name} from the TypeScript mudpuppy, so nothing was imported; repair \
         the file, or move it away to continue without it"
    )
}
