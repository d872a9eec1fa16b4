//! What a backup keeps of the files in and around a home.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::path_beside;
use crate::support::{Home, assert_has, assert_has_all, token};

/// Fills the current folder with a packed git repository, and with one of every awkward thing.
const FILL: &str = r#"
    git init -q; git config user.name Ada; git config user.email ada@example.org
    mkdir -p bin notes/empty node_modules/left-pad
    printf '#!/bin/sh\n' > bin/run; chmod 755 bin/run
    echo tracked > node_modules/left-pad/index.js
    long=$(printf 'long-name-%.0s' 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20)
    mkdir "$long"; echo deep > "$long/$long"; ln -s "./$long//$long" to-long
    echo odd > "$(printf -- '-a b\n"日本"\\')"
    ln -s bin/run to-file; ln -s notes/ to-folder; ln -s nowhere dangling; ln -s "$HOME" absolute
    git add .; git commit -qm first; git gc -q
    echo changed >> bin/run; echo new > untracked; chmod 640 untracked
    mkdir sealed; echo kept > sealed/file; chmod 444 sealed/file; chmod 555 sealed
    touch -h -t 202001020304.05 dangling notes/empty untracked notes
"#;
const GIT_STATE: &str = "git fsck --strict; git status --porcelain; git log --format=%H";

/// Describes everything under `root` in a way that can be compared.
fn describe_tree(root: &Path) -> BTreeMap<PathBuf, String> {
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let metadata = entry.metadata().unwrap();
        let content = metadata.is_file().then(|| fs::read(path).unwrap());
        let description = format!(
            "mode {:o}, modified {}, link {:?}, content {:?}",
            metadata.mode(),
            metadata.mtime(),
            path.read_link().ok(),
            content.as_deref().map(String::from_utf8_lossy),
        );
        (path.strip_prefix(root).unwrap().to_owned(), description)
    };
    let entries = walkdir::WalkDir::new(root).into_iter();
    entries.map(|entry| describe(entry.unwrap())).collect()
}

#[track_caller]
fn assert_same_tree(restored: &Path, original: &BTreeMap<PathBuf, String>) {
    let restored = describe_tree(restored);
    assert!(restored.keys().eq(original.keys()), "{:?}", restored.keys());
    for (name, description) in original {
        assert_eq!(&restored[name], description, "{name:?}");
    }
}

#[test]
fn a_workspace_comes_back_with_its_modes_links_times_and_repository() {
    let home = Home::new();
    let git_state = home.sh(&format!("cd .mudpuppy/workspace; {FILL}\n{GIT_STATE}"));
    // macOS refuses a name that is not UTF-8.
    if cfg!(target_os = "linux") {
        home.sh(
            r"echo latin > .mudpuppy/workspace/notes/$(printf 'caf\351'); cd .mudpuppy/workspace
                  echo 'notes/caf*' >> .git/info/exclude",
        );
    }
    let original = describe_tree(&home.path("workspace"));
    home.ok(&["backup", "b.tar"]);

    let restored = Home::uninitialised();
    restored.ok(&["restore", &path_beside(&home, "b.tar")]);
    assert_same_tree(&restored.path("workspace"), &original);
    assert_eq!(
        restored.sh(&format!("cd .mudpuppy/workspace; {GIT_STATE}")),
        git_state
    );

    home.sh("mkdir by-hand; tar -xpf b.tar -C by-hand");
    let by_hand = describe_tree(&home.outside("by-hand/workspace"));
    assert!(by_hand.keys().eq(original.keys()));
    restored.sh("chmod -R u+w .");
    home.sh("chmod -R u+w .");
}

#[test]
fn a_socket_or_a_pipe_is_skipped_with_a_warning() {
    let home = Home::new();
    home.sh("mkfifo .mudpuppy/workspace/pipe");
    let _listener = UnixListener::bind(home.path("socket")).unwrap();
    let ran = home.run(&["backup", "b.tar"]);
    assert_eq!(ran.code, Some(0));
    assert_has_all(
        ran.stderr,
        &["workspace/pipe: it is a socket, a pipe", "socket: it is"],
    );
    home.ok(&["restore", "b.tar"]);
}

#[test]
fn a_linked_workspace_stays_a_link_and_its_copy_stands_in_once_it_is_gone() {
    let home = Home::new();
    home.sh(&format!(
        "mv .mudpuppy/workspace notes; ln -s ../notes .mudpuppy/workspace; cd notes; {FILL}"
    ));
    let original = describe_tree(&home.outside("notes"));
    home.ok(&["backup", "b.tar"]);

    assert_has(
        home.ok(&["restore", "b.tar"]),
        "outside the home and was not changed",
    );
    assert_eq!(
        home.path("workspace").read_link().unwrap(),
        Path::new("../notes")
    );
    assert_same_tree(&home.outside("notes"), &original);
    assert_same_tree(&home.path("workspace-copy"), &original);
    assert_has(
        home.run(&["backup", "again.tar"]).stderr,
        "an earlier restore left it",
    );

    let elsewhere = Home::uninitialised();
    let report = elsewhere.ok(&["restore", &path_beside(&home, "again.tar")]);
    assert_has(report, "copy has taken its place");
    assert_same_tree(&elsewhere.path("workspace"), &original);
    assert_eq!(elsewhere.pending("file_drift").len(), 0);
    elsewhere.sh("chmod -R u+w .");
    home.sh("chmod -R u+w .");
}

#[test]
fn a_workspace_outside_the_home_is_saved_without_its_caches() {
    let home = Home::new();
    home.sh(
        "mv .mudpuppy/workspace notes; cd notes; mkdir target node_modules
             touch target/CACHEDIR.TAG package.json node_modules/big.js script.py",
    );
    home.set("workspace", json!("~/notes"));
    assert_has_all(
        home.run(&["backup", "b.tar"]).stderr,
        &["notes/target: a build", "notes/node_modules: a build"],
    );

    let elsewhere = Home::uninitialised();
    let report = elsewhere.ok(&["restore", &path_beside(&home, "b.tar")]);
    assert_has(report, "config set workspace workspace-copy");
    assert!(!elsewhere.outside("notes").exists());
    assert!(elsewhere.path("workspace-copy/script.py").exists());
    assert!(!elsewhere.path("workspace-copy/target").exists());
}

#[test]
fn of_a_workspace_that_is_the_users_folder_only_the_markdown_is_saved() {
    let home = Home::new();
    home.sh(&format!(
        "mkdir .ssh diary; echo {} > .ssh/key; echo Rain > diary/monday.md",
        token()
    ));
    home.set("workspace", json!("~"));
    assert_has(home.run(&["backup", "b.tar"]).stderr, "only the Markdown");
    home.ok(&["restore", "b.tar"]);
    assert_eq!(home.read("workspace-copy/diary/monday.md"), "Rain\n");
    assert_eq!(home.files_holding(&token()).len(), 0);
}

#[test]
fn linked_rules_are_not_lost_with_the_file_that_they_lead_to() {
    let home = Home::gated();
    home.add_rule(&["deny", "--command", "git push", "--reason", "too early"]);
    home.write("secrets.env", format!("KEY={}\n", token()));
    home.sh("mkdir dotfiles; cd .mudpuppy
             for file in rules.toml secrets.env; do mv $file ../dotfiles; ln -s ../dotfiles/$file; done");
    home.ok(&["backup", "b.tar"]);
    let backup = fs::read(home.outside("b.tar")).unwrap();
    assert!(memchr::memmem::find(&backup, token().as_bytes()).is_none());

    assert_eq!(home.json(&["restore", "b.tar"])["notes"], json!([]));
    assert!(home.path("rules.toml").is_symlink() && home.path("secrets.env").is_symlink());
    assert!(!home.path("linked-files").exists());

    home.sh("echo '# Later' >> dotfiles/rules.toml");
    assert_has(
        home.ok(&["restore", "b.tar"]),
        "version is in linked-files/rules.toml",
    );

    home.sh("rm -r dotfiles");
    assert_has(home.ok(&["restore", "b.tar"]), "rules.toml was a link");
    assert_has(home.shell("claude", "git push").reason(), "too early");
}

#[test]
fn a_home_that_is_a_link_stays_one() {
    let home = Home::new();
    home.sh("mkdir disk; mv .mudpuppy disk/home; ln -s disk/home .mudpuppy");
    home.ok(&["backup", "b.tar"]);
    assert_has(home.ok(&["restore", "b.tar"]), "disk/home.before-restore");
    assert!(home.outside(".mudpuppy").is_symlink());

    home.sh("mv disk unmounted");
    assert_has(
        home.fails(&["restore", "b.tar"]),
        "a folder that does not exist",
    );
}
