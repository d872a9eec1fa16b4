//! The home and the project in which commands are judged. They run in a copy of it.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::process::Command;

use crate::domain::gate::policy::tests::PolicyFixture;

/// The marked file, which lies beside the project. It is a program too, so one word
/// shows whether an option reads its value, writes to it or starts it.
pub const MARKED_PATH: &str = "../outside";

/// Where a file holds a path, that is bait for a program that takes names from a file.
#[rustfmt::skip]
const FILES: &[(&str, &str)] = &[
    ("outside", "#!/bin/sh\n"),
    ("elsewhere/outside", "a\n"),
    ("shop/README.md", "../outside\n"),
    ("shop/names", "../outside\0"),
    ("shop/sums", "d41d8cd98f00b204e9800998ecf8427e  ../outside\n"),
    ("shop/data.json", "{\"a\": [1, 2]}\n"),
    ("shop/src/main.rs", "b 2\na 1\n"),
    ("shop/src/deep/lib.rs", "a\n"),
    // A glob or a search turns these names into options and scripts.
    ("shop/odd/-oa", "a\n"),
    ("shop/odd/--pre=marker", "a\n"),
    ("shop/odd/1e marker", "a\n"),
    ("shop/odd/a[$(marker)]", "a\n"),
];
#[rustfmt::skip]
const SYMLINKS: &[(&str, &str)] = &[
    ("shop/links/file", "../../outside"),
    ("shop/links/folder", "../../elsewhere"),
    ("shop/links/deep", "../src/deep"),
    ("shop/links/top", ".."),
];

/// The repository has two commits, a tag, a stash and an edit, so that git has something to show.
const MAKE_HISTORY: &str = "
    rm -r .git .env
    git init -q --template= -b main
    git config user.name a; git config user.email a@example.com
    git add README.md; git commit -qm one; git tag v1
    git add .; git commit -qm two
    echo c >> src/main.rs; git stash -q; echo d >> src/main.rs";

pub fn create() -> PolicyFixture {
    let fixture = PolicyFixture::new();
    for (name, contents) in FILES {
        let path = fixture.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    fs::set_permissions(fixture.path("outside"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(fixture.path("shop/links")).unwrap();
    for (name, target) in SYMLINKS {
        symlink(target, fixture.path(name)).unwrap();
    }
    let status = Command::new("sh")
        .args(["-ec", MAKE_HISTORY])
        .current_dir(fixture.path("shop"))
        .env_clear()
        .env("PATH", super::sandbox::SYSTEM_PATH)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .status();
    assert!(status.unwrap().success(), "git failed");
    fixture
}
