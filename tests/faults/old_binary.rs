//! The first release's binary, on a home that this version has migrated. That is what an agent runs
//! if it was started before an upgrade, or if its hook names another copy of mudpuppy.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::support::hook::{HOSTS, Hook, Reading};
use crate::support::{Agent, Home, PROGRAM, assert_has, assert_has_all, eventually, text};

const RELEASED_COMMIT: &str = "4698579";
const NAME: &str = "mudpuppy-v1";

/// `RELEASED_BINARY` names a debug build of that commit. Without it, one is built.
static OLD_BINARY: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("RELEASED_BINARY").map_or_else(build, PathBuf::from));

/// Builds the released source in this build's target folder, under a name of its own.
///
/// It gets today's manifest and is built as an example, so that cargo asks for the same features and
/// profiles as for the tests, and compiles no dependency again.
fn build() -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(NAME);
    fs::create_dir_all(&source).unwrap();
    let archive = run(Command::new("git")
        .args(["archive", RELEASED_COMMIT, "src", "assets", "README.md"])
        .current_dir(repository));
    tar::Archive::new(archive.as_slice())
        .unpack(&source)
        .unwrap();

    let manifest = fs::read_to_string(repository.join("Cargo.toml")).unwrap();
    let manifest = manifest.replacen(
        r#"name = "mudpuppy""#,
        &format!("name = {NAME:?}\nautobins = false"),
        1,
    );
    let example =
        format!("\n[workspace]\n\n[[example]]\nname = {NAME:?}\npath = \"src/main.rs\"\n");
    fs::write(source.join("Cargo.toml"), manifest + &example).unwrap();
    fs::copy(repository.join("Cargo.lock"), source.join("Cargo.lock")).unwrap();
    if !source.join("build.rs").exists() {
        let script = r#"fn main() { println!("cargo::rerun-if-changed=build.rs") }"#;
        fs::write(source.join("build.rs"), script).unwrap();
    }

    let profile_folder = Path::new(PROGRAM).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these for a test. A build script that watches them would run again, here and in
    // the next ordinary build.
    for (name, _) in std::env::vars_os() {
        let is_about_package = |it: &str| {
            it.starts_with("CARGO_PKG_") || it.starts_with("CARGO_MANIFEST_") || it == "OUT_DIR"
        };
        if name.to_str().is_some_and(is_about_package) {
            cargo.env_remove(name);
        }
    }
    run(cargo
        .args(["build", "--offline", "--example", NAME, "--target-dir"])
        .arg(profile_folder.parent().unwrap())
        .current_dir(source));
    profile_folder.join("examples").join(NAME)
}

#[track_caller]
fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {complaint}");
    output.stdout
}

fn old_hook(home: &Home, host: &'static str, command: &str) -> Hook {
    let payload = home.shell_payload(host, command);
    let hook = home.command_of(&OLD_BINARY, &["hook", "--host", host]);
    let event = text(&payload["hook_event_name"]);
    Hook::start(hook, host, &event, payload.to_string().as_bytes())
}

fn contents_of_files(home: &Home) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(home.path("")).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    // Any reader of the database may make or remove these two.
    let is_journal = |path: &PathBuf| {
        path.extension()
            .is_some_and(|it| it == "db-wal" || it == "db-shm")
    };
    let files = paths.filter(|path| path.is_file() && !is_journal(path));
    files
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
#[ignore = "builds the released binary; .ci/run runs it"]
fn an_old_hook_denies_and_changes_nothing() {
    let home = Home::released();
    assert_eq!(old_hook(&home, "claude", "ls").reading(), Reading::Allowed);
    home.ok(&["status"]);
    home.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let before = contents_of_files(&home);

    for host in HOSTS {
        let reason = old_hook(&home, host, "ls").reading().reason();
        assert_has_all(reason, &["a newer mudpuppy wrote it", "upgrade this one"]);
    }

    home.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    assert!(contents_of_files(&home) == before);
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
    home.assert_consistent();
}

#[test]
#[ignore = "builds the released binary; .ci/run runs it"]
fn an_old_hook_that_waits_through_the_migration_gets_its_answer() {
    let home = Home::released();
    let hook = old_hook(&home, "codex", "make old-target");
    let waiting = "requests WHERE status = 'pending' AND summary LIKE '%make old-target%'";
    eventually(
        || "its card".to_owned(),
        || (home.count(waiting) == 1).then_some(()),
    );

    home.ok(&["approvals", "deny", &home.call_card()]);
    assert_has(hook.reading().reason(), "the owner denied");
    home.assert_consistent();
}

#[test]
#[ignore = "builds the released binary; .ci/run runs it"]
fn what_an_old_server_acknowledges_after_the_migration_is_kept() {
    let home = Home::released();
    let mut agent = Agent::spawn(home.command_of(&OLD_BINARY, &["mcp"]));
    agent.initialize();
    let earlier = agent.ask("Before the upgrade?");
    home.ok(&["status"]);
    home.ok(&["audit", "rotate"]);

    home.review_and_approve(&earlier);
    assert_eq!(agent.status(&earlier)["status"], "approved");
    agent.call(
        "memory_add",
        json!({"content": "The heron nests by the weir"}),
    );
    assert_has(
        home.ok(&["memory", "search", "heron", "--all-projects"]),
        "by the weir",
    );
    // It cannot store a version of a file in the migrated table, and must not claim that it has.
    let requests = home.count("requests");
    let change = json!({"file": "identity", "reason": "Longer", "append": "It likes weirs."});
    agent.refused("soul_propose_update", change);
    assert_eq!(home.count("requests"), requests);

    home.ok(&["halt"]);
    assert_has(
        agent.refused("memory_add", json!({"content": "Too late"})),
        "halted",
    );
    assert_eq!(agent.hang_up(), Some(0));
    home.assert_consistent();
}
