//! Reads the databases of the TypeScript mudpuppy, and has the writes that only their import needs.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::{Request, Sha256Hash, Timestamp};
use crate::base::os::disk::{self, FileStamp};
use crate::base::text::redact::Masked;

const COPY_TRIES: usize = 20;

/// A private copy of an old database. The original is never opened, because SQLite would write
/// journal files beside it.
pub struct OldDatabase {
    db: Connection,
    _folder: tempfile::TempDir,
}

impl OldDatabase {
    /// Copies the database, or returns `None` if there is no such file. The old program may still
    /// be writing, so the copy is repeated until the files stayed the same during it.
    pub fn copy_of(path: &Path) -> Result<Option<Self>> {
        let journal = PathBuf::from(format!("{}-wal", path.display()));
        let stamps = || [FileStamp::of(path), FileStamp::of(&journal)];
        for _ in 0..COPY_TRIES {
            if !path.exists() {
                return Ok(None);
            }
            let folder = disk::temp_folder_in(path.parent().unwrap_or(path))?;
            let copy = folder.path().join("old.db");
            let stamps_before = stamps();
            copy_if_present(path, &copy)?;
            copy_if_present(&journal, &folder.path().join("old.db-wal"))?;
            if stamps() == stamps_before {
                let db = Connection::open(copy)?;
                return Ok(Some(Self {
                    db,
                    _folder: folder,
                }));
            }
        }
        bail!("it keeps changing; stop the TypeScript mudpuppy first")
    }

    /// Reads a table into structs whose fields are named like its columns. A missing table is
    /// empty.
    pub fn rows<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        if !self.db.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let mut statement = self
            .db
            .prepare(&format!("SELECT * FROM {table} ORDER BY rowid"))?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut records = Vec::new();
        for (index, row) in statement
            .query_map([], |row| row_as_json(row, &names))?
            .enumerate()
        {
            let record = serde_json::from_value(row?)
                .with_context(|| format!("row {} of {table} is not as expected", index + 1))?;
            records.push(record);
        }
        Ok(records)
    }
}

fn copy_if_present(from: &Path, to: &Path) -> Result<()> {
    disk::unless_missing(std::fs::copy(from, to))?;
    disk::make_private(to)
}

/// Leaves out nulls and blobs.
fn row_as_json(row: &Row, column_names: &[String]) -> rusqlite::Result<Value> {
    let mut fields = Map::new();
    for (index, name) in column_names.iter().enumerate() {
        let value = match row.get_ref(index)? {
            ValueRef::Integer(number) => number.into(),
            // JavaScript has one number type, so it may have stored a whole number as a float.
            ValueRef::Real(number) if number.fract() == 0.0 => (number as i64).into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Null | ValueRef::Blob(_) => continue,
        };
        fields.insert(name.clone(), value);
    }
    Ok(fields.into())
}

impl Store {
    pub fn has_imported(&self) -> Result<bool> {
        self.scalar("SELECT EXISTS (SELECT 1 FROM legacy_import)", [])
    }
}

impl Tx<'_> {
    pub fn mark_imported(&self, summary: &Masked) -> Result<()> {
        self.execute(
            "INSERT INTO legacy_import VALUES (?, ?)",
            params![Timestamp::now(), summary],
        )
    }

    /// Inserts a request together with its decision. `decision_seq = 0` tells `audit verify` that
    /// the audit log has no line for that decision.
    pub fn insert_old_request(
        &self,
        request: &Masked<Request>,
        fingerprint: &Sha256Hash,
    ) -> Result<()> {
        self.insert_request(request, fingerprint)?;
        if request.is_pending() {
            return Ok(());
        }
        let sql = "UPDATE requests
                   SET outcome = ?, decided_at = ?, reason = ?, result = ?, decision_seq = 0
                   WHERE id = ?";
        self.execute(
            sql,
            params![
                request.outcome,
                request.decided_at,
                request.reason,
                request.result.as_ref().map(Json),
                request.id
            ],
        )
    }

    /// Makes `next` the id of the next memory, unless a higher id has been given out.
    pub fn skip_memory_ids_to(&self, next: i64) -> Result<()> {
        self.execute(
            "INSERT INTO sqlite_sequence SELECT 'memories', 0
             WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'memories')",
            [],
        )?;
        self.execute(
            "UPDATE sqlite_sequence SET seq = max(seq, ? - 1) WHERE name = 'memories'",
            [next],
        )
    }

    pub fn set_old_counters(
        &self,
        id: i64,
        updated_at: Timestamp,
        accesses: u32,
        last_access: Option<Timestamp>,
    ) -> Result<()> {
        let sql = "UPDATE memories SET updated_at = ?, access_count = ?, last_accessed_at = ?
                   WHERE id = ?";
        self.execute(sql, params![updated_at, accesses, last_access, id])
    }

    pub fn add_old_access(&self, id: i64, at: Timestamp) -> Result<()> {
        let sql = "INSERT INTO memory_access
                   VALUES (?1, 'imported', 'memory_get', 'agent:typescript', ?2, 1)
                   ON CONFLICT DO UPDATE SET last_at = max(last_at, ?2), times = times + 1";
        self.execute(sql, params![id, at])
    }
}
