//! The archives and the folders that a restore refuses.

use std::fs;

use memchr::memmem;
use tar::EntryType;

use crate::release::fixture::Release;
use crate::support::{Home, assert_has, assert_has_all};

/// The last entry of a released backup, and the two blocks that end a tar file.
const RELEASED_ENDING_BYTES: usize = 3 * 512;

fn released_backup() -> Vec<u8> {
    fs::read(Release::named("v1").path("backup.tar")).unwrap()
}

/// The released backup, which has no checksum, with more entries. Each is a type, a name and the
/// target of a link.
fn released_backup_with(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut bytes = released_backup();
    let ending = bytes.split_off(bytes.len() - RELEASED_ENDING_BYTES);
    for (entry_type, name, target) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(*entry_type);
        header.set_size(0);
        header.set_mode(0o600);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_cksum();
        bytes.extend(header.as_bytes());
    }
    [bytes, ending].concat()
}

fn with_byte_after(mut bytes: Vec<u8>, text: &str, offset: usize, value: u8) -> Vec<u8> {
    let position = memmem::find(&bytes, text.as_bytes()).unwrap() + offset;
    bytes[position] = value;
    bytes
}

#[track_caller]
fn assert_refused(home: &Home, bytes: &[u8], cause: &str) {
    fs::write(home.outside("try.tar"), bytes).unwrap();
    let before = home.sh("ls -AR . | grep -v mudpuppy.db-");
    let message = home.fails(&["restore", "try.tar"]);
    assert_has_all(message, &[cause, "nothing was changed"]);
    assert_eq!(
        home.sh("ls -AR . | grep -v mudpuppy.db-"),
        before,
        "{cause}"
    );
}

#[test]
fn a_backup_that_is_not_whole_changes_nothing() {
    let home = Home::new();
    home.write("workspace/notes.md", "The newt swam on\n");
    home.ok(&["backup", "good.tar"]);
    let good = fs::read(home.outside("good.tar")).unwrap();
    let released = released_backup();
    home.sh(
        "touch mudpuppy-backup-3; tar -cf newer.tar mudpuppy-backup-3; tar -cf other.tar clock",
    );
    let read = |name| fs::read(home.outside(name)).unwrap();

    for (bytes, cause) in [
        (Vec::new(), "not a mudpuppy backup"),
        (b"plain text".into(), "not a mudpuppy backup"),
        (read("other.tar"), "not a mudpuppy backup"),
        (read("newer.tar"), "a newer mudpuppy wrote it"),
        (good[..good.len() / 2].into(), "cut short"),
        // The checksum and the end of the archive are the last four blocks.
        (good[..good.len() - 4 * 512].into(), "cut short"),
        (
            released[..released.len() - RELEASED_ENDING_BYTES].into(),
            "cut short",
        ),
        (
            with_byte_after(good.clone(), "The newt swam", 0, b't'),
            "checksum",
        ),
        (
            with_byte_after(good.clone(), "workspace/notes.md", 10, b'v'),
            "damaged",
        ),
        // This is the last byte of the schema version in SQLite's file header.
        (
            with_byte_after(released.clone(), "SQLite format 3", 63, 99),
            "a newer mudpuppy",
        ),
        // This is the type of the database's second page.
        (
            with_byte_after(released.clone(), "SQLite format 3", 4096, 99),
            "its database",
        ),
    ] {
        assert_refused(&home, &bytes, cause);
    }
}

#[test]
fn an_entry_that_leads_out_of_the_home_is_refused() {
    use EntryType::{Fifo, Link, Regular, Symlink};
    let home = Home::new();
    home.sh("mkdir victim");
    let absolute = home.outside("victim/file").display().to_string();
    let cases: [(&[_], _); 7] = [
        (&[(Regular, "../victim/file", "")], "leads out"),
        (&[(Regular, absolute.as_str(), "")], "leads out"),
        (
            &[(Symlink, "door", "../victim"), (Regular, "door/file", "")],
            "behind a link",
        ),
        (
            &[(Symlink, "door", "../victim/file"), (Regular, "door", "")],
            "cannot unpack door",
        ),
        (
            &[(Symlink, "data/migrate.lock", "../../victim/file")],
            "has a link",
        ),
        (
            &[(Link, "door", "../clock")],
            "not a file, a folder or a symbolic link",
        ),
        (
            &[(Fifo, "pipe", "")],
            "not a file, a folder or a symbolic link",
        ),
    ];
    for (entries, cause) in cases {
        assert_refused(&home, &released_backup_with(entries), cause);
    }
}

#[test]
fn a_released_backup_with_two_copies_of_its_workspace_restores() {
    let home = Home::uninitialised();
    let copy = (EntryType::Regular, "workspace-copy/SOUL.md", "");
    fs::write(home.outside("b.tar"), released_backup_with(&[copy, copy])).unwrap();
    home.ok(&["restore", "b.tar"]);
    assert_eq!(
        home.sh("ls .mudpuppy/workspace-copy"),
        "SOUL.md\nSOUL.md~\n"
    );
}

#[test]
fn a_home_in_use_is_not_replaced() {
    let home = Home::new();
    home.ok(&["backup", "good.tar"]);
    let mut agent = home.agent();
    let question = agent.ask("Still here?");
    assert_has(home.fails(&["restore", "good.tar"]), "is in use");
    assert_eq!(agent.status(&question)["status"], "pending");
}

#[test]
fn only_a_home_or_an_empty_place_is_replaced() {
    let home = Home::new();
    home.ok(&["backup", "b.tar"]);
    let restore_into = |folder| home.run(&["--home", folder, "restore", "b.tar", "--yes"]);
    for filling in [
        "echo Dear Ada > letter.txt",
        "echo '{}' > config.json",
        "cp ../.mudpuppy/config.json .; echo Dear Ada > letter.txt",
        r#"echo '{"security": {}}' > config.json; mkdir data workspace; touch data/audit.log"#,
    ] {
        home.sh(&format!(
            "rm -rf Documents; mkdir Documents; cd Documents; {filling}"
        ));
        let before = home.sh("ls -A . Documents Documents/*");
        let ran = restore_into("~/Documents");
        assert_eq!(ran.code, Some(1), "{filling}");
        assert_has(ran.stderr, "other files than a mudpuppy home's");
        assert_eq!(home.sh("ls -A . Documents Documents/*"), before);
    }
    assert_has(restore_into("b.tar").stderr, "give --home a folder");

    home.sh("mkdir empty; cp -R .mudpuppy without-data; rm -r without-data/data");
    for folder in ["empty", "new/folder", "without-data"] {
        assert_eq!(restore_into(folder).code, Some(0), "{folder}");
        home.ok(&["--home", folder, "audit", "verify"]);
    }
}
