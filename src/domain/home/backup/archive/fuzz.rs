//! Property tests for the reader of backups.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt as _;
use std::path::PathBuf;

use anyhow::Result;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::reader::read_entries;
use super::{ArchiveEntry, ArchiveWriter, EntryKind, unpack};
use crate::base::testing::seeded;

type Entries = Vec<(ArchiveEntry, Vec<u8>)>;

fn write(entries: &Entries) -> Vec<u8> {
    let mut writer = ArchiveWriter::start(Vec::new()).unwrap();
    for (entry, content) in entries {
        writer.add(entry, content.as_slice()).unwrap();
    }
    writer.finish().unwrap()
}

fn read(bytes: &[u8]) -> Result<Entries> {
    let mut entries = Vec::new();
    read_entries(bytes, |entry, content| {
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes)?;
        entries.push((entry.clone(), bytes));
        Ok(())
    })?;
    Ok(entries)
}

/// Any bytes but NUL, at lengths on both sides of what a tar header holds.
fn any_path() -> impl Strategy<Value = PathBuf> {
    prop::collection::vec(1..=u8::MAX, 1..130).prop_map(|bytes| OsString::from_vec(bytes).into())
}

fn any_name() -> impl Strategy<Value = PathBuf> {
    any_path().prop_filter("a name stays inside the home", |path| {
        let is_plain = |part| matches!(part, std::path::Component::Normal(_));
        path.components().all(is_plain)
    })
}

fn entries_of(
    names: impl Strategy<Value = PathBuf>,
    targets: impl Strategy<Value = PathBuf> + 'static,
) -> impl Strategy<Value = Entries> {
    let file = prop::collection::vec(any::<u8>(), 0..600).prop_map(|content| {
        let length = content.len() as u64;
        (EntryKind::File { length }, content)
    });
    let link = targets.prop_map(|target| (EntryKind::Link { target }, Vec::new()));
    let kinds = prop_oneof![file, link, Just((EntryKind::Folder, Vec::new()))];
    let entry = (names, kinds, 0o700..=0o777_u32, any::<u32>()).prop_map(
        |(name, (kind, content), mode, modified)| {
            let entry = ArchiveEntry {
                name,
                kind,
                mode,
                modified: modified.into(),
            };
            (entry, content)
        },
    );
    prop::collection::vec(entry, 1..5)
}

fn any_entries() -> impl Strategy<Value = Entries> {
    entries_of(any_name(), any_path())
}

/// Few names, so that entries often collide with each other and lie behind each other's links.
fn escaping_entries() -> impl Strategy<Value = Entries> {
    let names = vec!["a", "a", "a/", "a/b", "a/kept", "b", "../outside/b", "a/.."];
    let targets = vec!["../outside", "../outside/kept", "../outside/new", ".."];
    entries_of(
        select(names).prop_map(PathBuf::from),
        select(targets).prop_map(PathBuf::from),
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_was_written_is_read_back(entries in any_entries()) {
        prop_assert_eq!(read(&write(&entries)).unwrap(), entries);
    }

    #[test]
    fn a_damaged_backup_is_refused_or_reads_the_same(
        entries in any_entries(),
        changes in prop::collection::vec((any::<Index>(), any::<u8>()), 0..4),
        cut in prop::option::of(any::<Index>()),
    ) {
        let mut bytes = write(&entries);
        for (position, byte) in changes {
            *position.get_mut(&mut bytes) = byte;
        }
        if let Some(cut) = cut {
            bytes.truncate(cut.index(bytes.len()));
        }
        // Damage to the padding between entries changes nothing.
        if let Ok(found) = read(&bytes) {
            prop_assert_eq!(found, entries);
        }
    }

    #[test]
    fn nothing_is_written_outside_the_folder(entries in escaping_entries()) {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("home");
        let outside = scratch.path().join("outside");
        for folder in [&root, &outside] {
            std::fs::create_dir(folder).unwrap();
        }
        std::fs::write(outside.join("kept"), "kept").unwrap();
        let stamps = || [&outside, &outside.join("kept")].map(|path| {
            let metadata = path.metadata().unwrap();
            (metadata.modified().unwrap(), metadata.permissions(), metadata.len())
        });
        let before = stamps();

        _ = unpack(write(&entries).as_slice(), &root);

        prop_assert_eq!(stamps(), before);
        prop_assert_eq!(outside.read_dir().unwrap().count(), 1);
        prop_assert_eq!(scratch.path().read_dir().unwrap().count(), 2);
    }
}
