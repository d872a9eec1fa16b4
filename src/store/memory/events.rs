//! What has happened to memories: events, the owner's undoable acts, and who was given what.

use anyhow::Result;
use rusqlite::params;

use crate::base::model::{
    Actor, Memory, MemoryAccess, MemoryEvent, MemoryEventKind, Sha256Hash, Timestamp,
};
use crate::store::columns::Json;
use crate::store::{Store, Tx};

const UNDOABLE_ACTS: u32 = 50;

pub struct UndoneAction {
    pub label: String,
    pub touched: Vec<i64>,
    /// A memory and its sameness as they were before an edit.
    pub edited: Option<(Memory, Sha256Hash)>,
}

impl Store {
    /// Oldest first.
    pub fn memory_events(&self, id: i64) -> Result<Vec<MemoryEvent>> {
        self.rows(
            "SELECT id, at, actor, what FROM memory_events WHERE memory_id = ? ORDER BY id",
            [id],
            |row| {
                Ok(MemoryEvent {
                    position: row.get(0)?,
                    at: row.get(1)?,
                    actor: row.get(2)?,
                    kind: row.get::<_, Json<_>>(3)?.0,
                })
            },
        )
    }

    /// The memories that `id` has ever claimed to supersede.
    pub fn challenged_by(&self, id: i64) -> Result<Vec<i64>> {
        self.rows(
            "SELECT DISTINCT memory_id FROM memory_events WHERE other = ?",
            [id],
            |row| row.get(0),
        )
    }

    pub fn seen_in_session(&self, session: &str) -> Result<Vec<i64>> {
        self.rows(
            "SELECT DISTINCT memory_id FROM memory_events WHERE session = ?",
            [session],
            |row| row.get(0),
        )
    }

    pub fn sessions_starting_with(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT session FROM memory_events WHERE session >= ?1 AND session < ?1 || '~' LIMIT 6";
        self.rows(sql, [prefix], |row| row.get(0))
    }

    pub fn journal_entries_of(&self, session: &str) -> Result<u32> {
        let sql =
            "SELECT count(DISTINCT m.id) FROM memory_events e JOIN memories m ON m.id = e.memory_id
                   WHERE e.session = ? AND m.kind = 'journal'";
        self.scalar(sql, [session])
    }

    /// Latest first.
    pub fn accesses(&self, id: i64) -> Result<Vec<MemoryAccess>> {
        let sql = "SELECT session, actor, tool, last_at, times FROM memory_access WHERE memory_id = ? ORDER BY last_at DESC";
        self.rows(sql, [id], |row| {
            Ok(MemoryAccess {
                session: row.get(0)?,
                actor: row.get(1)?,
                tool: row.get(2)?,
                last_at: row.get(3)?,
                times: row.get(4)?,
            })
        })
    }
}

impl Tx<'_> {
    pub fn insert_memory_event(
        &self,
        id: i64,
        by: &Actor,
        what: &MemoryEventKind,
        act: Option<i64>,
    ) -> Result<()> {
        let (session, other) = match what {
            MemoryEventKind::Seen { session } => (Some(session), None),
            MemoryEventKind::Challenged { by } => (None, Some(by)),
            _ => (None, None),
        };
        let sql = "INSERT INTO memory_events (memory_id, at, actor, what, session, other, act) VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.execute(
            sql,
            params![
                id,
                Timestamp::now(),
                by.name,
                Json(what),
                session,
                other,
                act
            ],
        )
        .map(drop)
    }

    pub fn log_access(
        &self,
        ids: impl IntoIterator<Item = i64>,
        by: &Actor,
        tool: &str,
    ) -> Result<()> {
        let sql =
            "INSERT INTO memory_access SELECT id, ?2, ?3, ?4, ?5, 1 FROM memories WHERE id = ?1
                   ON CONFLICT DO UPDATE SET last_at = excluded.last_at, times = times + 1";
        let (session, now) = (by.session.as_deref().unwrap_or_default(), Timestamp::now());
        ids.into_iter().try_for_each(|id| {
            self.execute(sql, params![id, session, tool, by.name, now])
                .map(drop)
        })
    }

    pub fn count_get(&self, id: i64) -> Result<()> {
        let sql = "UPDATE memories SET access_count = access_count + 1, last_accessed_at = ? WHERE id = ?";
        self.execute(sql, params![Timestamp::now(), id]).map(drop)
    }

    /// Returns the act's id, and the forgotten memories that no undo can reach any more.
    pub fn begin_act(
        &self,
        label: &str,
        edited: Option<(&Memory, &Sha256Hash)>,
    ) -> Result<(i64, Vec<i64>)> {
        let id: i64 = self.scalar(
            "INSERT INTO memory_acts (label, edited) VALUES (?, ?) RETURNING id",
            params![label, edited.map(Json)],
        )?;
        let too_old = "SELECT id FROM memory_acts ORDER BY id DESC LIMIT -1 OFFSET ?";
        let sql =
            format!("SELECT memory_id FROM memory_events WHERE act IN ({too_old}) AND what = ?");
        let gone = self.rows(
            &sql,
            params![UNDOABLE_ACTS, Json(MemoryEventKind::Forgotten)],
            |row| row.get(0),
        )?;
        self.execute(
            &format!("DELETE FROM memory_acts WHERE id IN ({too_old})"),
            [UNDOABLE_ACTS],
        )?;
        Ok((id, gone))
    }

    /// Removes the latest act and its events.
    pub fn take_back_act(&self) -> Result<Option<UndoneAction>> {
        let sql = "SELECT id, label, edited FROM memory_acts ORDER BY id DESC LIMIT 1";
        let latest = self
            .rows(sql, [], |row| {
                Ok((
                    row.get::<_, i64>(0)?,
                    row.get(1)?,
                    row.get::<_, Option<Json<_>>>(2)?,
                ))
            })?
            .pop();
        let Some((id, label, edited)) = latest else {
            return Ok(None);
        };
        let mut touched: Vec<i64> = self.rows(
            "DELETE FROM memory_events WHERE act = ? RETURNING memory_id",
            [id],
            |row| row.get(0),
        )?;
        touched.sort_unstable();
        touched.dedup();
        self.execute("DELETE FROM memory_acts WHERE id = ?", [id])?;
        Ok(Some(UndoneAction {
            label,
            touched,
            edited: edited.map(|edited| edited.0),
        }))
    }
}
