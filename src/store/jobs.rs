//! Which jobs of the background task are failing.

use anyhow::Result;
use rusqlite::params;

use super::{Store, Tx};
use crate::base::text::redact::Masked;

impl Store {
    /// Describes each failing job in a sentence.
    pub fn failing_jobs(&self) -> Result<Vec<String>> {
        let sql = "SELECT name, failures, error FROM failing_jobs ORDER BY name";
        self.rows(sql, [], |row| {
            let name: String = row.get(0)?;
            let failures: u32 = row.get(1)?;
            let error: String = row.get(2)?;
            Ok(format!(
                "the background {name} job failed (try {failures}) and will be restarted: {error}"
            ))
        })
    }

    pub fn job_is_failing(&self, name: &str) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM failing_jobs WHERE name = ?)",
            [name],
        )
    }
}

impl Tx<'_> {
    pub fn set_job_failure(&self, name: &str, error: &Masked, failures: u32) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO failing_jobs VALUES (?, ?, ?)";
        self.execute(sql, params![name, error, failures])
    }

    pub fn clear_job_failure(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM failing_jobs WHERE name = ?", [name])
    }
}
