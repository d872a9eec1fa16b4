//! The history of memories: their events, the owner's acts that can still be undone, and which
//! agent sessions were given which memory.

use anyhow::Result;
use rusqlite::params;

use crate::base::model::{
    Actor, Memory, MemoryAccess, MemoryEvent, MemoryEventKind, Sha256Hash, Timestamp,
};
use crate::store::columns::Json;
use crate::store::{Store, Tx};

/// How many acts back `undo` can go.
const UNDOABLE_ACTS: u32 = 50;

pub struct UndoneAct {
    pub label: String,
    /// The memories whose events were removed.
    pub touched: Vec<i64>,
    /// For an edit: the memory as it was before, with the hash of its normalised text.
    pub edited: Option<(Memory, Sha256Hash)>,
    /// The memories that it moved, each with the project that it had before.
    pub moved: Vec<(i64, Option<String>)>,
}

impl Store {
    /// Lists a memory's events, oldest first.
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

    /// Lists the memories that `id` has ever claimed to supersede.
    pub fn challenged_by(&self, id: i64) -> Result<Vec<i64>> {
        self.column(
            "SELECT DISTINCT memory_id FROM memory_events WHERE other = ?",
            [id],
        )
    }

    pub fn seen_in_session(&self, session: &str) -> Result<Vec<i64>> {
        self.column(
            "SELECT DISTINCT memory_id FROM memory_events WHERE session = ?",
            [session],
        )
    }

    pub fn sessions_starting_with(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT session FROM memory_events
                   WHERE session >= ?1 AND session < ?1 || '~' LIMIT 6";
        self.column(sql, [prefix])
    }

    /// Counts the journal entries that an agent session has written.
    pub fn journal_entries_of(&self, session: &str) -> Result<u32> {
        let sql =
            "SELECT count(DISTINCT m.id) FROM memory_events e JOIN memories m ON m.id = e.memory_id
                   WHERE e.session = ? AND m.kind = 'journal'";
        self.scalar(sql, [session])
    }

    /// Lists who was given this memory, the latest first.
    pub fn accesses(&self, id: i64) -> Result<Vec<MemoryAccess>> {
        let sql = "SELECT session, actor, tool, last_at, times FROM memory_access
                   WHERE memory_id = ? ORDER BY last_at DESC";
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
        event: &MemoryEventKind,
        act: Option<i64>,
    ) -> Result<()> {
        // These two columns repeat a part of the event, so that it can be indexed.
        let (session, other) = match event {
            MemoryEventKind::Seen { session } => (Some(session), None),
            MemoryEventKind::Challenged { by } => (None, Some(by)),
            _ => (None, None),
        };
        let sql = "INSERT INTO memory_events (memory_id, at, actor, what, session, other, act)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.execute(
            sql,
            params![
                id,
                Timestamp::now(),
                by.name,
                Json(event),
                session,
                other,
                act
            ],
        )
    }

    /// Notes that a tool gave these memories to an agent.
    pub fn log_access(
        &self,
        ids: impl IntoIterator<Item = i64>,
        by: &Actor,
        tool: &str,
    ) -> Result<()> {
        let sql =
            "INSERT INTO memory_access SELECT id, ?2, ?3, ?4, ?5, 1 FROM memories WHERE id = ?1
                   ON CONFLICT DO UPDATE SET last_at = excluded.last_at, times = times + 1";
        let session = by.session.as_deref().unwrap_or_default();
        let now = Timestamp::now();
        for id in ids {
            self.execute(sql, params![id, session, tool, by.name, now])?;
        }
        Ok(())
    }

    pub fn count_get(&self, id: i64) -> Result<()> {
        let sql = "UPDATE memories SET access_count = access_count + 1, last_accessed_at = ?
                   WHERE id = ?";
        self.execute(sql, params![Timestamp::now(), id])
    }

    /// Starts an act that can be undone, and drops the acts that are now too old for that. Returns
    /// the id of the new act, and the forgotten memories that no undo can bring back any more.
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
        let beyond_undo = self.column(
            &sql,
            params![UNDOABLE_ACTS, Json(MemoryEventKind::Forgotten)],
        )?;
        self.execute(
            &format!("DELETE FROM memory_acts WHERE id IN ({too_old})"),
            [UNDOABLE_ACTS],
        )?;
        Ok((id, beyond_undo))
    }

    /// Removes the latest act and its events.
    pub fn undo_last_act(&self) -> Result<Option<UndoneAct>> {
        let sql = "SELECT id, label, edited FROM memory_acts ORDER BY id DESC LIMIT 1";
        let latest = self.optional_row(sql, [], |row| {
            let id: i64 = row.get(0)?;
            let edited: Option<Json<_>> = row.get(2)?;
            Ok((id, row.get(1)?, edited))
        })?;
        let Some((id, label, edited)) = latest else {
            return Ok(None);
        };
        let removed: Vec<(i64, Json<MemoryEventKind>)> = self.rows(
            "DELETE FROM memory_events WHERE act = ? RETURNING memory_id, what",
            [id],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?;
        let mut touched = Vec::new();
        let mut moved = Vec::new();
        for (memory_id, Json(event)) in removed {
            touched.push(memory_id);
            if let MemoryEventKind::Moved { from, .. } = event {
                moved.push((memory_id, from));
            }
        }
        touched.sort_unstable();
        touched.dedup();
        self.execute("DELETE FROM memory_acts WHERE id = ?", [id])?;
        Ok(Some(UndoneAct {
            label,
            touched,
            edited: edited.map(|edited| edited.0),
            moved,
        }))
    }
}
