//! The gate's tables, with the halt, the budgets and the passphrase.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::gate::{AnsweredCall, Halt, Rule, SettingsFile};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::redact::Masked;

const PRECEDENTS_KEPT: u32 = 2000;

pub struct Passphrase {
    pub hash: String,
    pub failures: u32,
    pub failed_at: Timestamp,
}

impl Store {
    pub fn halt(&self) -> Result<Option<Halt>> {
        Ok(self
            .rows("SELECT by, at, reason FROM halt", [], |row| {
                Ok(Halt {
                    by: row.get(0)?,
                    at: row.get(1)?,
                    reason: row.get(2)?,
                })
            })?
            .pop())
    }

    pub fn budget_used(&self, lane: &str, day: &str) -> Result<u32> {
        self.scalar(
            "SELECT coalesce(max(used), 0) FROM budgets WHERE lane = ? AND day = ?",
            [lane, day],
        )
    }

    /// A cache that another version wrote in another shape counts as none.
    pub fn parsed_rules(&self, hash: &Sha256Hash) -> Result<Option<Vec<Rule>>> {
        let read = |row: &rusqlite::Row| Ok(row.get::<_, Json<_>>(0).ok().map(|rules| rules.0));
        Ok(self
            .rows(
                "SELECT rules FROM parsed_rules WHERE hash = ?",
                [hash],
                read,
            )?
            .pop()
            .flatten())
    }

    /// By the rule's id: how often, and when last.
    pub fn rule_hits(&self) -> Result<HashMap<String, (u32, Timestamp)>> {
        let sql = "SELECT id, hits, last_hit FROM rule_marks WHERE hits > 0";
        Ok(self
            .rows(sql, [], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
            .into_iter()
            .collect())
    }

    pub fn is_declined(&self, rule: &str) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM rule_marks WHERE id = ? AND declined)",
            [rule],
        )
    }

    /// Newest first.
    pub fn answered_calls(&self) -> Result<Vec<AnsweredCall>> {
        self.rows(
            "SELECT record FROM precedents ORDER BY position DESC",
            [],
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
        )
    }

    /// Changes whenever the precedents or the declined offers do.
    pub fn answered_calls_version(&self) -> Result<i64> {
        self.scalar("SELECT (SELECT coalesce(max(position), 0) FROM precedents) + (SELECT count(*) FROM rule_marks WHERE declined)", [])
    }

    pub fn settings_baseline(&self, file: SettingsFile) -> Result<Option<Sha256Hash>> {
        Ok(self
            .rows(
                "SELECT hash FROM settings_baselines WHERE file = ?",
                [file],
                |row| row.get(0),
            )?
            .pop())
    }

    pub fn passphrase(&self) -> Result<Option<Passphrase>> {
        let read = |row: &rusqlite::Row| {
            Ok(Passphrase {
                hash: row.get(0)?,
                failures: row.get(1)?,
                failed_at: row.get(2)?,
            })
        };
        Ok(self
            .rows("SELECT hash, failures, failed_at FROM passphrase", [], read)?
            .pop())
    }
}

impl Tx<'_> {
    pub fn set_halt(&self, halt: Option<&Masked<Halt>>) -> Result<()> {
        self.execute("DELETE FROM halt", [])?;
        halt.map_or(Ok(()), |halt| {
            self.execute(
                "INSERT INTO halt VALUES (?, ?, ?)",
                params![halt.by, halt.at, halt.reason],
            )
            .map(drop)
        })
    }

    pub fn set_budget_used(&self, lane: &str, day: &str, used: u32) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO budgets VALUES (?, ?, ?)",
            params![lane, day, used],
        )
        .map(drop)
    }

    pub fn keep_parsed_rules(&self, hash: &Sha256Hash, rules: &[Rule]) -> Result<()> {
        self.execute("DELETE FROM parsed_rules", [])?;
        self.execute(
            "INSERT INTO parsed_rules VALUES (?, ?)",
            params![hash, Json(rules)],
        )
        .map(drop)
    }

    pub fn count_hit(&self, rule: &str) -> Result<()> {
        let sql = "INSERT INTO rule_marks VALUES (?1, 1, ?2, 0) ON CONFLICT DO UPDATE SET hits = hits + 1, last_hit = ?2";
        self.execute(sql, params![rule, Timestamp::now()]).map(drop)
    }

    pub fn decline(&self, rule: &str) -> Result<()> {
        self.execute(
            "INSERT INTO rule_marks VALUES (?, 0, NULL, 1) ON CONFLICT DO UPDATE SET declined = 1",
            [rule],
        )
        .map(drop)
    }

    pub fn add_answered_call(&self, precedent: &Masked<AnsweredCall>) -> Result<()> {
        self.execute(
            "INSERT INTO precedents (record) VALUES (?)",
            [Json(&**precedent)],
        )?;
        self.execute(
            "DELETE FROM precedents WHERE position <= last_insert_rowid() - ?",
            [PRECEDENTS_KEPT],
        )
        .map(drop)
    }

    pub fn add_pass(&self, digest: &Sha256Hash, call_id: Option<&str>, route: &str) -> Result<()> {
        self.execute(
            "INSERT INTO passes VALUES (?, ?, ?, json_array(?))",
            params![digest, call_id, Timestamp::now(), route],
        )
        .map(drop)
    }

    /// Each route can spend a pass once.
    pub fn spend_pass(
        &self,
        digest: &Sha256Hash,
        call_id: Option<&str>,
        route: &str,
        not_before: Timestamp,
    ) -> Result<bool> {
        self.execute(
            "DELETE FROM passes WHERE at NOT BETWEEN ? AND ?",
            [not_before, Timestamp::now()],
        )?;
        let spent = self.execute(
            "UPDATE passes SET routes = json_insert(routes, '$[#]', ?3) WHERE rowid = (
                 SELECT max(rowid) FROM passes
                 WHERE digest = ?1 AND coalesce(call_id = ?2, 1) AND ?3 NOT IN (SELECT value FROM json_each(routes)))",
            params![digest, call_id, route],
        )?;
        Ok(spent == 1)
    }

    pub fn drop_passes(&self) -> Result<()> {
        self.execute("DELETE FROM passes", []).map(drop)
    }

    pub fn set_settings_baseline(&self, file: SettingsFile, bytes: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO settings_baselines VALUES (?, ?)",
            params![file, self.put_blob(bytes)?],
        )
        .map(drop)
    }

    pub fn set_passphrase(&self, passphrase: Option<&Passphrase>) -> Result<()> {
        self.execute("DELETE FROM passphrase", [])?;
        let insert = |new: &Passphrase| {
            self.execute(
                "INSERT INTO passphrase VALUES (?, ?, ?)",
                params![new.hash, new.failures, new.failed_at],
            )
        };
        passphrase.map(insert).transpose().map(drop)
    }
}
