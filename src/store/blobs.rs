//! The versions of the soul files and the settings files, each named by the hash of its bytes.
//!
//! Most are stored as their difference from an earlier version, which is called their *base*.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::Sha256Hash;

/// After this many differences in a row a version is stored whole, which keeps reading quick.
const MAX_DEPTH: u32 = 100;
/// The write lock is held meanwhile. A search that is cut short only gives a larger difference.
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(20);

/// A part of a version: a range of its base, or of the bytes that are stored with it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Piece {
    Base(Range<usize>),
    Own(Range<usize>),
}

#[derive(Default)]
struct Difference {
    bytes: Vec<u8>,
    pieces: Vec<Piece>,
}

impl Difference {
    fn between(base: &[u8], version: &[u8]) -> Self {
        let is_line_end = |byte: &u8| *byte == b'\n';
        let old: Vec<_> = base.split_inclusive(is_line_end).collect();
        let new: Vec<_> = version.split_inclusive(is_line_end).collect();
        let deadline = Some(Instant::now() + DIFF_TIME_LIMIT);

        let mut difference = Self::default();
        let mut base_offset = 0;
        for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            let base_start = base_offset;
            let own_start = difference.bytes.len();
            base_offset += old[step.old_range()].concat().len();
            let piece = match step.tag() {
                DiffTag::Delete => continue,
                DiffTag::Equal => Piece::Base(base_start..base_offset),
                DiffTag::Insert | DiffTag::Replace => {
                    difference.bytes.extend(new[step.new_range()].concat());
                    Piece::Own(own_start..difference.bytes.len())
                }
            };
            difference.pieces.push(piece);
        }
        difference
    }

    /// Returns `None` if a piece is out of range.
    fn apply_to(&self, base: &[u8]) -> Option<Vec<u8>> {
        let mut version = Vec::with_capacity(base.len() + self.bytes.len());
        for piece in &self.pieces {
            version.extend_from_slice(match piece {
                Piece::Base(range) => base.get(range.clone())?,
                Piece::Own(range) => self.bytes.get(range.clone())?,
            });
        }
        Some(version)
    }

    fn stored_length(&self) -> Result<usize> {
        Ok(self.bytes.len() + serde_json::to_vec(&self.pieces)?.len())
    }
}

impl Store {
    /// Reads a blob, and checks it against its hash.
    pub fn find_blob(&self, hash: &Sha256Hash) -> Result<Option<Vec<u8>>> {
        let rows = self.rows_of_blob(hash)?;
        if rows.is_empty() {
            return Ok(None);
        }
        let bytes = assemble(rows, hash).with_context(|| {
            format!(
                "the stored text {} does not match its hash; the database was altered or is damaged",
                hash.short()
            )
        })?;
        Ok(Some(bytes))
    }

    pub fn blob(&self, hash: &Sha256Hash) -> Result<Vec<u8>> {
        self.find_blob(hash)?.with_context(|| {
            format!(
                "the stored text {} is missing from the database",
                hash.short()
            )
        })
    }

    /// Lists the whole version that a blob goes back to, and then each difference up to the blob.
    fn rows_of_blob(&self, hash: &Sha256Hash) -> Result<Vec<Difference>> {
        let sql = "
            WITH RECURSIVE ancestors (hash, distance) AS (
                VALUES (?, 0)
                UNION ALL
                SELECT base, distance + 1 FROM ancestors JOIN blobs USING (hash) WHERE distance < ?
            )
            SELECT bytes, coalesce(pieces, '[]') FROM ancestors JOIN blobs USING (hash)
            ORDER BY distance DESC";
        self.rows(sql, params![hash, MAX_DEPTH], |row| {
            Ok(Difference {
                bytes: row.get(0)?,
                pieces: row.get::<_, Json<_>>(1)?.0,
            })
        })
    }
}

/// Returns `None` unless the rows give the bytes that `hash` names.
fn assemble(rows: Vec<Difference>, hash: &Sha256Hash) -> Option<Vec<u8>> {
    let mut rows = rows.into_iter();
    let whole = rows.next()?.bytes;
    let bytes = rows.try_fold(whole, |base, difference| difference.apply_to(&base))?;
    (Sha256Hash::of(&bytes) == *hash).then_some(bytes)
}

impl Tx<'_> {
    /// Stores bytes unmasked, because an undo has to restore the owner's file exactly. `like` names
    /// another version of the same file, if there is one.
    pub fn put_blob(&self, bytes: &[u8], like: Option<&Sha256Hash>) -> Result<Sha256Hash> {
        let hash = Sha256Hash::of(bytes);
        if self.scalar(
            "SELECT EXISTS (SELECT 1 FROM blobs WHERE hash = ?)",
            [&hash],
        )? {
            return Ok(hash);
        }
        if let Some(base) = like
            && let Some(difference) = self.useful_difference(base, bytes)?
        {
            self.execute(
                "INSERT INTO blobs (hash, bytes, pieces, base, depth)
                 SELECT ?, ?, ?, hash, depth + 1 FROM blobs WHERE hash = ?",
                params![hash, difference.bytes, Json(&difference.pieces), base],
            )?;
        } else {
            let sql = "INSERT INTO blobs (hash, bytes) VALUES (?, ?)";
            self.execute(sql, params![hash, bytes])?;
        }
        Ok(hash)
    }

    /// Returns `None` if the base is missing, damaged or too deep, or if little would be saved.
    fn useful_difference(&self, base: &Sha256Hash, bytes: &[u8]) -> Result<Option<Difference>> {
        let rows = self.rows_of_blob(base)?;
        if rows.len() > MAX_DEPTH as usize {
            return Ok(None);
        }
        let Some(base_bytes) = assemble(rows, base) else {
            return Ok(None);
        };
        let difference = Difference::between(&base_bytes, bytes);
        let is_small = difference.stored_length()? < bytes.len() / 2;
        // The only copy of a version must not rest on a library's diff being right.
        let is_exact = difference.apply_to(&base_bytes).as_deref() == Some(bytes);
        Ok((is_small && is_exact).then_some(difference))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::store::tests::scratch_store;

    #[test]
    fn every_version_of_a_long_history_reads_back_and_few_are_whole() {
        let (_folder, store) = scratch_store();
        let mut text = "A line that stays as it is\n".repeat(20);
        let mut versions: Vec<(Sha256Hash, String)> = Vec::new();
        for number in 0..250 {
            text += &format!("Rule {number}\n");
            let like = versions.last().map(|(hash, _)| hash);
            let hash = store.write(|tx| tx.put_blob(text.as_bytes(), like));
            versions.push((hash.unwrap(), text.clone()));
        }
        for (hash, text) in &versions {
            assert_eq!(store.blob(hash).unwrap(), text.as_bytes());
        }
        let whole = "SELECT count(*) FROM blobs WHERE base IS NULL";
        assert_eq!(store.scalar::<u32>(whole, []).unwrap(), 3);

        let damage = "UPDATE blobs SET bytes = x'00' WHERE base IS NULL";
        store.execute(damage, []).unwrap();
        let error = store.blob(&versions[5].0).unwrap_err().to_string();
        assert!(error.contains("does not match its hash"), "{error}");
        let later = store.write(|tx| tx.put_blob(&text.as_bytes()[1..], Some(&versions[5].0)));
        assert_eq!(store.blob(&later.unwrap()).unwrap(), text.as_bytes()[1..]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(18),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_difference_gives_the_exact_bytes(
            base in prop::collection::vec(9..12_u8, 0..60),
            version in prop::collection::vec(9..12_u8, 0..60),
        ) {
            let difference = Difference::between(&base, &version);
            prop_assert_eq!(difference.apply_to(&base), Some(version));
        }
    }
}
