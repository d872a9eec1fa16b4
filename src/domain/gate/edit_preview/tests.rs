//! Tests of what an edit is shown to do.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::base::model::edit::HunkAnchor;
use crate::base::model::edit::PreviewObstacle::{PlaceUnknown, TooLarge, Unreadable};

fn replacing(path: &str, old: &str, new: &str) -> FileEdit {
    FileEdit {
        path: path.to_owned(),
        changes: vec![(Some(old.to_owned()), new.to_owned())],
        ..FileEdit::default()
    }
}

fn previewed(cwd: &Path, files: Vec<FileEdit>) -> Vec<FileEdit> {
    let call = HostCall {
        action: CallAction::Edit { files },
        ..HostCall::default()
    };
    match with_whole_file_edits(&call, cwd).action {
        CallAction::Edit { files } => files,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_replacement_applies_once_or_everywhere() {
    let huge = "x".repeat(MAX_PREVIEW_BYTES / 2);
    for (old, new, replaces_all, expected) in [
        ("a", "c", true, Ok("c\nb\nc\n")),
        ("a", "c", false, Err(PlaceUnknown)),
        ("a\r\nb", "c\r\nd", false, Ok("c\nd\na\n")),
        ("z", "c", true, Err(PlaceUnknown)),
        ("", "c", true, Err(PlaceUnknown)),
        ("a", &huge, true, Err(TooLarge)),
    ] {
        let mut edit = replacing("f", old, new);
        edit.replaces_all.extend(replaces_all.then_some(0));
        let after = apply::apply_edit(&edit, "a\nb\na\n");
        assert_eq!(after, expected.map(str::to_owned), "{old:?}");
    }
}

#[test]
fn a_hunk_lands_where_codex_puts_it() {
    let before = "one\n x\ntwo\nx\nthree\nx\n";
    for (after_line, is_at_end, old, expected) in [
        (None, false, "x\n", Some("one\n x\ntwo\nNEW\nthree\nx\n")),
        (
            Some("three"),
            false,
            "x\n",
            Some("one\n x\ntwo\nx\nthree\nNEW\n"),
        ),
        (None, true, "x\n", Some("one\n x\ntwo\nx\nthree\nNEW\n")),
        (None, false, "  x\n", Some("one\nNEW\ntwo\nx\nthree\nx\n")),
        (None, false, "three\nx\n\n", Some("one\n x\ntwo\nx\nNEW\n")),
        (
            Some("one"),
            false,
            "",
            Some("one\n x\ntwo\nx\nthree\nx\nNEW\n"),
        ),
        (None, false, "thr\n", None),
        (None, false, "\n", None),
        (Some("four"), false, "x\n", None),
    ] {
        let mut edit = replacing("f", old, "NEW\n");
        edit.anchors.push(HunkAnchor {
            after_line: after_line.map(str::to_owned),
            is_at_end,
            ..HunkAnchor::default()
        });
        let after = apply::apply_edit(&edit, before).ok();
        assert_eq!(after.as_deref(), expected, "{after_line:?} {old:?}");
    }
}

#[test]
fn a_context_line_that_matches_loosely_stays_as_the_file_spells_it() {
    let mut edit = replacing("f", "   two\n  x\n", "NEW\n   two\n  x\n");
    edit.anchors.push(HunkAnchor {
        context_lines: vec![(0, 1)],
        ..HunkAnchor::default()
    });
    let after = apply::apply_edit(&edit, "one\ntwo\nx\n");
    assert_eq!(after.as_deref(), Ok("one\nNEW\ntwo\n  x\n"));
}

#[test]
fn each_hunk_and_each_edit_follows_the_one_before() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f"), "x\r\nx\r\n").unwrap();
    let mut patch = replacing("f", "x\n", "a\n");
    patch
        .changes
        .push((Some("x\n".to_owned()), "b\n".to_owned()));
    patch.anchors = vec![HunkAnchor::default(); 2];
    let files = previewed(folder.path(), vec![patch, replacing("./f", "b", "c")]);
    assert_eq!(files[1], replacing("./f", "a\nb\n", "a\nc\n"));
}

#[test]
fn the_source_of_a_move_is_gone_for_the_edits_after_it() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b"] {
        fs::write(folder.path().join(name), name).unwrap();
    }
    let moving = |from: &str, to: &str| FileEdit {
        path: to.to_owned(),
        moved_from: Some(from.to_owned()),
        ..FileEdit::default()
    };
    let adding = FileEdit {
        changes: vec![(None, "b".to_owned())],
        ..replacing("b", "", "")
    };
    let edits = vec![moving("a", "c"), moving("b", "a"), adding, moving("c", "a")];
    let files = previewed(folder.path(), edits);
    assert!(!files[1].findings.overwrites);
    assert_eq!(files[2], replacing("b", "", "b"));
    assert!(files[3].findings.overwrites);
}

#[test]
fn a_file_that_cannot_be_shown_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let almost_too_long = "a".repeat(MAX_DIFFED_FILE_BYTES - 1) + "x";
    for (name, bytes) in [
        ("binary", vec![b'x', 0xFF]),
        ("long", vec![b'x'; MAX_DIFFED_FILE_BYTES + 1]),
        ("first", almost_too_long.clone().into()),
        ("second", almost_too_long.into()),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let names = ["binary", "long", "first", "second", "~/f"];
    let files = previewed(
        folder.path(),
        names.map(|it| replacing(it, "x", "y")).into(),
    );
    let obstacles: Vec<_> = files.iter().map(|file| file.findings.obstacle).collect();
    let (unreadable, too_large) = (Some(Unreadable), Some(TooLarge));
    assert_eq!(
        obstacles,
        [unreadable, too_large, None, too_large, unreadable]
    );
}

#[test]
fn only_a_symlink_that_redirects_the_change_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::create_dir(root.join("project")).unwrap();
    fs::write(root.join("kept"), "text\n").unwrap();
    symlink("project", root.join("cwd")).unwrap();
    symlink("..", root.join("project/up")).unwrap();
    symlink("../kept", root.join("project/link")).unwrap();
    let deletion = FileEdit {
        path: "link".to_owned(),
        deletes: true,
        ..FileEdit::default()
    };
    let edits = vec![
        replacing("new", "", "a"),
        replacing("up/new", "", "a"),
        deletion.clone(),
    ];
    let files = previewed(&root.join("cwd"), edits);
    assert_eq!(files[0].findings.real_path, None);
    assert_eq!(
        files[1].findings.real_path.as_deref(),
        root.join("new").to_str()
    );
    assert_eq!(files[2], deletion);
}
