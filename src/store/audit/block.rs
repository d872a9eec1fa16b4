//! Cuts a log file into blocks of whole lines, and sums up what each block holds.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read, Seek as _, SeekFrom, Take};
use std::ops::{Range, RangeInclusive};
use std::os::unix::fs::MetadataExt as _;

use anyhow::Result;
use flate2::bufread::GzDecoder;
use serde::{Deserialize, Serialize};

use super::read::{bytes_before, for_each_line};
use super::{AuditEntry, LineOrigin};
use crate::base::model::effect::Effect;
use crate::base::model::{Sha256Hash, Timestamp};

/// A block ends with the first line that reaches a multiple of this many bytes.
pub(super) const BLOCK_SIZE: u64 = 128 << 10;
/// Change this along with what a summary means. Every index is then made again.
const SUMMARY_FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct BlockSummary {
    /// Its place in the file. In a compressed file, a block is one gzip member.
    pub bytes: Range<u64>,
    /// Tells whether the file still has this block in this place. See [`seal_at`].
    pub seal: String,
    /// The earliest and the latest time. Lines are out of order where the clock was set back.
    pub times: Option<RangeInclusive<Timestamp>>,
    pub call_numbers: Option<RangeInclusive<i64>>,
    pub malformed: usize,
    /// Each origin of the block's lines, and which kinds of line it has there.
    pub origins: Vec<(LineOrigin, LineKinds)>,
}

/// A set of kinds of line, with one bit for each pair of an effect and a success or failure.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct LineKinds(u32);

impl LineKinds {
    pub fn add(&mut self, effect: Option<Effect>, has_failed: bool) {
        let effect_number = effect.map_or(0, |effect| effect as u32 + 1);
        self.0 |= 1 << (2 * effect_number + u32::from(has_failed));
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BlockSummary {
    pub fn read(file: &File, bytes: Range<u64>) -> Result<Self> {
        Self::of_lines(slice(file, &bytes)?)?.placed(file, bytes)
    }

    /// Reads the gzip member at the start of `rest`.
    pub fn read_compressed(file: &File, rest: Range<u64>) -> Result<Self> {
        let mut input = BufReader::new(slice(file, &rest)?);
        let summary = Self::of_lines(GzDecoder::new(&mut input))?;
        let unread = input.get_ref().limit() + input.buffer().len() as u64;
        summary.placed(file, rest.start..rest.end - unread)
    }

    fn placed(self, file: &File, bytes: Range<u64>) -> Result<Self> {
        Ok(Self {
            seal: seal_at(file, bytes.end)?,
            bytes,
            ..self
        })
    }

    fn of_lines(text: impl Read) -> Result<Self> {
        let mut summary = Self::default();
        let mut origins = HashMap::<LineOrigin, LineKinds>::new();
        for_each_line(text, |line, _| {
            let Some(entry) = AuditEntry::parse(line) else {
                summary.malformed += usize::from(!line.trim_ascii().is_empty());
                return Ok(true);
            };
            widen(&mut summary.times, entry.timestamp);
            if let Some(call) = entry.call_id() {
                widen(&mut summary.call_numbers, call.number);
            }
            let kinds = origins.entry(entry.origin()).or_default();
            kinds.add(entry.effect(), !entry.success);
            Ok(true)
        })?;
        summary.origins = origins.into_iter().collect();
        Ok(summary)
    }

    pub fn is_still_in(&self, file: &File) -> io::Result<bool> {
        Ok(self.seal == seal_at(file, self.bytes.end)?)
    }
}

/// Finds the end of the block that begins at `start`. Returns `None` if the first `length` bytes of
/// the file do not hold all of it.
pub(super) fn block_end(file: &File, start: u64, length: u64) -> io::Result<Option<u64>> {
    let last_byte = (start + 1).next_multiple_of(BLOCK_SIZE) - 1;
    if last_byte >= length {
        return Ok(None);
    }
    let rest = last_byte..length;
    let mut rest = BufReader::new(slice(file, &rest)?);
    let end = last_byte + rest.skip_until(b'\n')? as u64;
    let has_line_end = bytes_before(file, end).is_some_and(|bytes| bytes.ends_with(b"\n"));
    Ok((end > last_byte && has_line_end).then_some(end))
}

pub(super) fn slice<'a>(mut file: &'a File, bytes: &Range<u64>) -> io::Result<Take<&'a File>> {
    file.seek(SeekFrom::Start(bytes.start))?;
    Ok(file.take(bytes.end - bytes.start))
}

/// Hashes the file's identity and its bytes just before `offset`. Those end in a hash of the chain,
/// so the seal breaks if the file is replaced, or if anything before them grows or shrinks.
fn seal_at(file: &File, offset: u64) -> io::Result<String> {
    let inode = file.metadata()?.ino();
    let bytes = hex::encode(bytes_before(file, offset).unwrap_or_default());
    let hash = Sha256Hash::of(format!("{SUMMARY_FORMAT} {inode} {bytes}"));
    Ok(hash.short().to_owned())
}

fn widen<T: Copy + Ord>(range: &mut Option<RangeInclusive<T>>, value: T) {
    *range = Some(match range {
        Some(range) => value.min(*range.start())..=value.max(*range.end()),
        None => value..=value,
    });
}
