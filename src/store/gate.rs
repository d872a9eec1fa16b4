//! The tables of the gate, the halt, the daily budgets and the owner's passphrase.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::{Store, Tx, halt_file};
use crate::base::model::gate::{AnsweredCall, Halt, Rule, SettingsFile};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::redact::Masked;

const ANSWERED_CALLS_KEPT: u32 = 2000;

pub struct StoredPassphrase {
    /// Argon2id, as a PHC string.
    pub hash: String,
    /// Wrong tries in a row, which lengthen the wait before the next one.
    pub failures: u32,
    pub failed_at: Timestamp,
}

impl Store {
    /// Returns the halt that is in force, if any.
    pub fn halt(&self) -> Result<Option<Halt>> {
        // The file is read first, because it is removed only after its halt has been recorded.
        let unrecorded = halt_file::read(&self.home)?;
        Ok(self.recorded_halt()?.or(unrecorded.map(|it| it.halt)))
    }

    pub fn recorded_halt(&self) -> Result<Option<Halt>> {
        self.optional_row("SELECT by, at, reason FROM halt", [], |row| {
            Ok(Halt {
                by: row.get(0)?,
                at: row.get(1)?,
                reason: row.get(2)?,
            })
        })
    }

    pub fn budget_used(&self, budget: &str, day: &str) -> Result<u32> {
        self.scalar(
            "SELECT coalesce(max(used), 0) FROM budgets WHERE lane = ? AND day = ?",
            [budget, day],
        )
    }

    /// Returns the cached rules, if they were parsed from a `rules.toml` with this hash.
    pub fn parsed_rules(&self, hash: &Sha256Hash) -> Result<Option<Vec<Rule>>> {
        let sql = "SELECT rules FROM parsed_rules WHERE hash = ?";
        let cached: Option<String> = self.optional_row(sql, [hash], |row| row.get(0))?;
        // Another version may have written the cache in another shape, which is only a miss.
        Ok(cached.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Maps each rule's id to how often it has settled a call, and when it last did.
    pub fn rule_hits(&self) -> Result<HashMap<String, (u32, Timestamp)>> {
        let sql = "SELECT id, hits, last_hit FROM rule_marks WHERE hits > 0";
        let hits = self.rows(sql, [], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
        Ok(hits.into_iter().collect())
    }

    /// Says whether this rule was suggested to the owner and turned down.
    pub fn is_suggestion_declined(&self, rule: &str) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM rule_marks WHERE id = ? AND declined)",
            [rule],
        )
    }

    /// Lists the calls that the owner has answered, newest first.
    pub fn answered_calls(&self) -> Result<Vec<AnsweredCall>> {
        self.rows(
            "SELECT record FROM precedents ORDER BY position DESC",
            [],
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
        )
    }

    /// A number that changes whenever a call is answered or a suggested rule is declined.
    pub fn answered_calls_version(&self) -> Result<i64> {
        let sql = "SELECT (SELECT coalesce(max(position), 0) FROM precedents)
                        + (SELECT count(*) FROM rule_marks WHERE declined)";
        self.scalar(sql, [])
    }

    /// The hash of the version of the file that the owner last saw.
    pub fn settings_baseline(&self, file: SettingsFile) -> Result<Option<Sha256Hash>> {
        let sql = "SELECT hash FROM settings_baselines WHERE file = ?";
        self.optional_row(sql, [file], |row| row.get(0))
    }

    pub fn passphrase(&self) -> Result<Option<StoredPassphrase>> {
        let sql = "SELECT hash, failures, failed_at FROM passphrase";
        self.optional_row(sql, [], |row| {
            Ok(StoredPassphrase {
                hash: row.get(0)?,
                failures: row.get(1)?,
                failed_at: row.get(2)?,
            })
        })
    }
}

impl Tx<'_> {
    pub fn set_halt(&self, halt: Option<&Masked<Halt>>) -> Result<()> {
        self.execute("DELETE FROM halt", [])?;
        if let Some(halt) = halt {
            self.execute(
                "INSERT INTO halt VALUES (?, ?, ?)",
                params![halt.by, halt.at, halt.reason],
            )?;
        }
        Ok(())
    }

    pub fn set_budget_used(&self, budget: &str, day: &str, used: u32) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO budgets VALUES (?, ?, ?)",
            params![budget, day, used],
        )
    }

    pub fn cache_parsed_rules(&self, hash: &Sha256Hash, rules: &[Rule]) -> Result<()> {
        self.execute("DELETE FROM parsed_rules", [])?;
        self.execute(
            "INSERT INTO parsed_rules VALUES (?, ?)",
            params![hash, Json(rules)],
        )
    }

    pub fn count_rule_hit(&self, rule: &str) -> Result<()> {
        let sql = "INSERT INTO rule_marks VALUES (?1, 1, ?2, 0)
                   ON CONFLICT DO UPDATE SET hits = hits + 1, last_hit = ?2";
        self.execute(sql, params![rule, Timestamp::now()])
    }

    pub fn decline_suggestion(&self, rule: &str) -> Result<()> {
        self.execute(
            "INSERT INTO rule_marks VALUES (?, 0, NULL, 1) ON CONFLICT DO UPDATE SET declined = 1",
            [rule],
        )
    }

    pub fn add_answered_call(&self, call: &Masked<AnsweredCall>) -> Result<()> {
        self.execute(
            "INSERT INTO precedents (record) VALUES (?)",
            [Json(&**call)],
        )?;
        self.execute(
            "DELETE FROM precedents WHERE position <= last_insert_rowid() - ?",
            [ANSWERED_CALLS_KEPT],
        )
    }

    /// Notes that a call was just approved. Some hosts ask about one call twice, through another
    /// hook or event (another `route`), and the pass spares the owner the second question.
    pub fn add_pass(
        &self,
        call_hash: &Sha256Hash,
        call_id: Option<&str>,
        route: &str,
        is_from_owner: bool,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO passes VALUES (?, ?, ?, json_array(?), ?)",
            params![call_hash, call_id, Timestamp::now(), route, is_from_owner],
        )
    }

    /// Uses a pass for this call, and says whether there was one. Each route can use a pass only
    /// once, so a call that is really made again is asked about again.
    pub fn spend_pass(
        &self,
        call_hash: &Sha256Hash,
        call_id: Option<&str>,
        route: &str,
        not_before: Timestamp,
        needs_owner: bool,
    ) -> Result<bool> {
        self.execute(
            "DELETE FROM passes WHERE at NOT BETWEEN ? AND ?",
            [not_before, Timestamp::now()],
        )?;
        let sql = "UPDATE passes SET routes = json_insert(routes, '$[#]', ?3)
                   WHERE rowid = (
                       SELECT max(rowid) FROM passes
                       WHERE digest = ?1 AND coalesce(call_id = ?2, 1) AND is_from_owner >= ?4
                         AND ?3 NOT IN (SELECT value FROM json_each(routes)))";
        self.update_one(sql, params![call_hash, call_id, route, needs_owner])
    }

    pub fn drop_passes(&self) -> Result<()> {
        self.execute("DELETE FROM passes", [])
    }

    pub fn set_settings_baseline(&self, file: SettingsFile, bytes: &[u8]) -> Result<()> {
        let earlier = self.settings_baseline(file)?;
        self.execute(
            "INSERT OR REPLACE INTO settings_baselines VALUES (?, ?)",
            params![file, self.put_blob(bytes, earlier.as_ref())?],
        )
    }

    pub fn set_passphrase(&self, passphrase: Option<&StoredPassphrase>) -> Result<()> {
        self.execute("DELETE FROM passphrase", [])?;
        if let Some(new) = passphrase {
            self.execute(
                "INSERT INTO passphrase VALUES (?, ?, ?)",
                params![new.hash, new.failures, new.failed_at],
            )?;
        }
        Ok(())
    }
}
