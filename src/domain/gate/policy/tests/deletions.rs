//! Deleting is routine only if git or a build can bring back what is deleted.

use std::os::unix::fs::PermissionsExt as _;

use super::PolicyFixture;
use crate::base::model::edit::FileEdit;
use crate::base::model::effect::Effect::{Destructive, Routine, Sensitive};
use crate::base::model::gate::CallAction;

#[test]
fn what_git_holds_or_a_build_makes_can_be_deleted() {
    let fixture = PolicyFixture::balanced();
    fixture.write("target/debug/shop", "");
    fixture.write("src/__pycache__/a.pyc", "");
    fixture.assert_effects(&[
        ("rm README.md", Routine),
        ("rm -r src", Routine),
        ("rm -rf target node_modules /tmp/scratch", Routine),
        ("find . -name '*.pyc' -delete", Routine),
        ("find . -delete -name '*.pyc'", Destructive),
        ("cp src/main.rs README.md; : > README.md", Routine),
        ("mv README.md /tmp/scratch", Routine),
    ]);
}

#[test]
fn what_nothing_can_bring_back_is_lost() {
    let fixture = PolicyFixture::balanced();
    fixture.write("build/release.sh", "");
    fixture.git(&["add", "build"]);
    fixture.write("build/new.sh", "");
    fixture.write("README.md", "Changed");
    fixture.write("src/new.rs", "");
    fixture.assert_effects(&[
        ("rm README.md", Destructive),
        ("rm -r src", Destructive),
        ("rm -r build", Destructive),
        ("mv src/new.rs later && rm later", Destructive),
        ("mv src /tmp/scratch", Destructive),
        ("mv src target/old", Destructive),
        ("mv src/main.rs README.md", Destructive),
        ("cp /tmp/scratch/README.md .", Destructive),
        ("git show HEAD:README.md > README.md", Destructive),
        (": > README.md", Destructive),
        ("echo Better > README.md", Routine),
        ("rm -rf $FOLDER", Destructive),
        ("find . -name '*.rs' -delete", Destructive),
        ("git checkout README.md", Destructive),
        ("git checkout main", Routine),
        ("rm -rf .", Sensitive),
    ]);
    let sweep = fixture.judge_command("rm -rf /tmp/scratch/../*");
    assert!(sweep.effect.is_risky());
}

#[test]
fn a_file_tool_that_deletes_is_judged_in_the_same_way() {
    let fixture = PolicyFixture::balanced();
    fixture.write("notes.md", "");
    for (path, effect) in [("README.md", Routine), ("notes.md", Destructive)] {
        let file = FileEdit {
            path: path.to_owned(),
            deletes: true,
            ..FileEdit::default()
        };
        let ruling = fixture.judge("apply_patch", CallAction::Edit { files: vec![file] });
        assert_eq!(ruling.effect, effect, "{path}");
    }
}

#[test]
fn a_file_tool_that_empties_a_file_or_moves_onto_it_can_lose_it() {
    let fixture = PolicyFixture::balanced();
    fixture.write("notes.md", "Mine");
    for (text, moved_from, effect) in [
        ("Better", None, Routine),
        ("", None, Destructive),
        ("Better", Some("README.md"), Destructive),
    ] {
        let file = FileEdit {
            path: "notes.md".to_owned(),
            changes: vec![(None, text.to_owned())],
            moved_from: moved_from.map(str::to_owned),
            ..FileEdit::default()
        };
        assert_eq!(
            fixture
                .judge("Write", CallAction::Edit { files: vec![file] })
                .effect,
            effect
        );
    }
}

#[test]
fn asking_git_starts_no_program_that_the_repository_names() {
    let fixture = PolicyFixture::balanced();
    let marker = fixture.path("started");
    let program = fixture.path("shop/program");
    fixture.write(
        "program",
        &format!("#!/bin/sh\ntouch {}\ncat\n", marker.display()),
    );
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    fixture.write(".gitattributes", "* filter=mine\n");
    for key in ["core.fsmonitor", "filter.mine.clean"] {
        fixture.git(&["config", key, program.to_str().unwrap()]);
    }
    fixture.write("README.md", "Changed");

    fixture.assert_effects(&[("rm README.md", Destructive), ("rm src/main.rs", Routine)]);
    assert!(!marker.exists());
}
