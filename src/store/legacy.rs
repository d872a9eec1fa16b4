//! Reading the three databases of the TypeScript mudpuppy, and the inserts that only their import needs.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::{Request, Sha256Hash, Timestamp};
use crate::base::os::disk::{self, FileStamp};
use crate::base::text::redact::Masked;

const COPY_TRIES: usize = 20;

/// A copy of an old database. Merely opening the original would make SQLite write beside it.
pub struct OldDatabase {
    db: Connection,
    _folder: tempfile::TempDir,
}

impl OldDatabase {
    /// None if there is no such file. The old program may still be writing to it.
    pub fn copy_of(path: &Path) -> Result<Option<Self>> {
        let files = [path.to_owned(), format!("{}-wal", path.display()).into()];
        for _ in (0..COPY_TRIES).take_while(|_| path.exists()) {
            let folder = disk::scratch_folder(path.parent().unwrap_or(path))?;
            let before = files.each_ref().map(|file| FileStamp::of(file));
            for (file, name) in files.iter().zip(["old.db", "old.db-wal"]) {
                disk::unless_missing(std::fs::copy(file, folder.path().join(name)))?;
                disk::make_private(&folder.path().join(name))?;
            }
            if before == files.each_ref().map(|file| FileStamp::of(file)) {
                return Ok(Some(Self {
                    db: Connection::open(folder.path().join("old.db"))?,
                    _folder: folder,
                }));
            }
        }
        if path.exists() {
            bail!("it keeps changing; stop the TypeScript mudpuppy first")
        } else {
            Ok(None)
        }
    }

    /// By their column names. A table that was never made has none.
    pub fn rows<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        if !self.db.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let mut statement = self
            .db
            .prepare(&format!("SELECT * FROM {table} ORDER BY rowid"))?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let read = |row: &rusqlite::Row| {
            let field = |at: usize| match row.get_ref(at) {
                Ok(ValueRef::Integer(number)) => Some(number.into()),
                Ok(ValueRef::Real(number)) => Some(if number.fract() == 0.0 {
                    (number as i64).into()
                } else {
                    number.into()
                }),
                Ok(ValueRef::Text(text)) => Some(String::from_utf8_lossy(text).into()),
                _ => None,
            };
            Ok(Value::Object(
                names
                    .iter()
                    .enumerate()
                    .filter_map(|(at, name)| Some((name.clone(), field(at)?)))
                    .collect::<Map<_, _>>(),
            ))
        };
        let rows = statement.query_map([], read)?.enumerate();
        rows.map(|(at, row)| {
            serde_json::from_value(row?)
                .with_context(|| format!("row {} of {table} is not as expected", at + 1))
        })
        .collect()
    }
}

impl Store {
    pub fn has_imported(&self) -> Result<bool> {
        self.scalar("SELECT EXISTS (SELECT 1 FROM legacy_import)", [])
    }
}

impl Tx<'_> {
    pub fn note_import(&self, summary: &Masked) -> Result<()> {
        self.execute(
            "INSERT INTO legacy_import VALUES (?, ?)",
            params![Timestamp::now(), summary],
        )
        .map(drop)
    }

    /// With its decision, which no audit line vouches for.
    pub fn insert_old_request(
        &self,
        request: &Masked<Request>,
        fingerprint: &Sha256Hash,
    ) -> Result<()> {
        self.insert_request(request, fingerprint)?;
        if request.is_pending() {
            return Ok(());
        }
        let sql = "UPDATE requests SET outcome = ?, decided_at = ?, reason = ?, result = ?, decision_seq = 0 WHERE id = ?";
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
        .map(drop)
    }

    /// So that the next memory gets this id, unless a higher one has been given out.
    pub fn skip_memory_ids_to(&self, next: i64) -> Result<()> {
        self.execute("INSERT INTO sqlite_sequence SELECT 'memories', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'memories')", [])?;
        self.execute(
            "UPDATE sqlite_sequence SET seq = max(seq, ? - 1) WHERE name = 'memories'",
            [next],
        )
        .map(drop)
    }

    pub fn set_old_counters(
        &self,
        id: i64,
        updated_at: Timestamp,
        accesses: u32,
        last_access: Option<Timestamp>,
    ) -> Result<()> {
        let sql = "UPDATE memories SET updated_at = ?, access_count = ?, last_accessed_at = ? WHERE id = ?";
        self.execute(sql, params![updated_at, accesses, last_access, id])
            .map(drop)
    }

    pub fn add_old_access(&self, id: i64, at: Timestamp) -> Result<()> {
        let sql = "INSERT INTO memory_access VALUES (?1, 'imported', 'memory_get', 'agent:typescript', ?2, 1)
                   ON CONFLICT DO UPDATE SET last_at = max(last_at, ?2), times = times + 1";
        self.execute(sql, params![id, at]).map(drop)
    }
}
