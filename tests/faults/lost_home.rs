//! A database or a home that is deleted, emptied, moved or replaced while it is in use.

use std::fs;
use std::os::unix::fs::MetadataExt as _;

use serde_json::json;

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, assert_has, assert_has_all};

const DATABASE: &str = "data/mudpuppy.db";

/// Something that happens to a home, and what the messages about it have to say.
type Accident = (fn(&Home), &'static str);

const LOSSES: [Accident; 4] = [
    (delete_database, "mudpuppy.db is missing"),
    (empty_database, "has been emptied"),
    (delete_data_folder, "mudpuppy.db is missing"),
    (move_home_away, ".mudpuppy is missing"),
];

fn delete_database(home: &Home) {
    fs::remove_file(home.path(DATABASE)).unwrap();
}

fn empty_database(home: &Home) {
    fs::write(home.path(DATABASE), "").unwrap();
}

fn delete_data_folder(home: &Home) {
    fs::rename(home.path("data"), home.outside("bin")).unwrap();
}

fn move_home_away(home: &Home) {
    fs::rename(home.outside(".mudpuppy"), home.outside("moved")).unwrap();
}

fn rename_older_copy_over_database(home: &Home) {
    fs::rename(home.outside("older.db"), home.path(DATABASE)).unwrap();
}

fn write_older_copy_over_database(home: &Home) {
    fs::copy(home.outside("older.db"), home.path(DATABASE)).unwrap();
}

/// Runs the hook with the command that setup writes.
fn installed_hook(home: &Home) -> Reading {
    let root = home.outside(".mudpuppy").display().to_string();
    let command = home.command(&["hook", "--host", "claude", "--home", &root]);
    let payload = home.shell_payload("claude", "ls").to_string();
    Hook::start(command, "claude", "PreToolUse", payload.as_bytes()).reading()
}

fn has_database(home: &Home) -> bool {
    fs::metadata(home.path(DATABASE)).is_ok_and(|file| file.len() > 0)
}

#[test]
fn running_processes_notice_refuse_and_say_so() {
    let replacements: [Accident; 2] = [
        (rename_older_copy_over_database, "was replaced or restored"),
        (write_older_copy_over_database, "was replaced or restored"),
    ];
    for (accident, words) in LOSSES.into_iter().chain(replacements) {
        let home = Home::new();
        fs::copy(home.path(DATABASE), home.outside("older.db")).unwrap();
        home.ok(&["halt"]);
        home.ok(&["resume"]);
        let mut agent = home.agent();
        let daemon = home.daemon();
        let console = home.console(200, 30);
        agent.call("memory_add", json!({"content": "The newt is orange"}));
        home.ok(&["halt"]);
        console.wait_for("HALTED");

        accident(&home);

        let toad = json!({"content": "The toad is brown"});
        assert_has(agent.refused("memory_add", toad), words);
        assert_has(
            agent.refused("memory_search", json!({"query": "newt"})),
            words,
        );
        let screen = console.wait_for(words);
        assert!(!screen.contains("HALTED"), "{screen}");
        assert_has(daemon.wait_for_failure(), words);
        assert_eq!(has_database(&home), words.contains("replaced"), "{words}");
        assert_eq!(home.path("").exists(), words != ".mudpuppy is missing");
    }
}

#[test]
fn a_home_that_is_moved_back_goes_on_working() {
    let home = Home::new();
    let mut agent = home.agent();
    let console = home.console(200, 30);
    move_home_away(&home);
    console.wait_for("is missing");
    agent.refused("memory_add", json!({"content": "The toad is brown"}));

    fs::rename(home.outside("moved"), home.outside(".mudpuppy")).unwrap();
    agent.ask("Still there?");
    assert!(!console.wait_for("Still there?").contains("is missing"));
    home.assert_consistent();
}

#[test]
fn nothing_replaces_the_home_of_an_installed_hook_unasked() {
    for (accident, words) in LOSSES {
        let home = Home::gated();
        home.ok(&["setup", "claude", "--yes"]);
        assert_eq!(installed_hook(&home), Reading::Allowed);
        accident(&home);

        for command in [
            "status",
            "status --short",
            "mcp",
            "daemon",
            "memory list",
            "setup codex --print",
        ] {
            let arguments: Vec<_> = command.split(' ').collect();
            assert_has_all(home.fails(&arguments), &[words, "restore", "claude's hook"]);
        }
        assert_has(home.run(&["doctor"]).stdout, words);
        assert_has(home.shell("claude", "ls").reason(), words);
        // The hook's own command is enough, wherever its host keeps its settings.
        fs::remove_dir_all(home.outside(".claude")).unwrap();
        assert_has(installed_hook(&home).reason(), words);
        assert!(!has_database(&home), "{words}");

        home.ok(&["init"]);
        assert_eq!(installed_hook(&home), Reading::Allowed);
    }
}

#[test]
fn a_plugin_protects_its_home_too_and_can_be_removed_without_it() {
    let home = Home::new();
    home.ok(&["setup", "pi", "--yes"]);
    move_home_away(&home);
    assert_has(home.fails(&["status"]), "pi's hook denies every call");
    assert_has(home.fails(&["halt"]), "pi's hook denies every call");
    home.ok(&["status", "--home", "another"]);

    let mut setup = home.on_terminal(&["setup", "pi", "--remove", "--yes"], (120, 40), &[]);
    assert_eq!(setup.exit_code(), Some(0), "{}", setup.screen());
    assert!(!home.path("").exists());
    home.ok(&["status"]);
}

#[test]
fn only_the_owner_replaces_a_lost_database() {
    let home = Home::with(b"", "terminal");
    delete_database(&home);
    assert_has(home.fails(&["status"]), "mudpuppy init");
    assert_eq!(home.run(&["init"]).code, Some(3));
    assert!(!has_database(&home));
}

#[test]
fn a_new_database_shares_nothing_with_a_server_that_has_the_lost_one_open() {
    let home = Home::new();
    let mut old_agent = home.agent();
    old_agent.call("memory_add", json!({"content": "The newt is orange"}));
    let index_inode = || {
        fs::metadata(home.path("data/mudpuppy.db-shm"))
            .unwrap()
            .ino()
    };
    let old_index = index_inode();
    delete_database(&home);
    assert_has(home.run(&["init"]).stderr, "no memories");

    let toad = json!({"content": "The toad is brown"});
    let mut new_agent = home.agent();
    new_agent.call("memory_add", toad.clone());
    assert_ne!(index_inode(), old_index);
    assert_has(old_agent.refused("memory_add", toad), "was replaced");
    old_agent.hang_up();
    assert_eq!(home.count("memories WHERE kind = 'fact'"), 1);
    assert_eq!(
        home.count("pragma_integrity_check WHERE integrity_check = 'ok'"),
        1
    );
}

#[test]
fn a_server_whose_journal_was_deleted_refuses_and_does_not_undo_a_later_halt() {
    let home = Home::gated();
    let mut agent = home.agent();
    agent.call("memory_add", json!({"content": "The newt is orange"}));
    for suffix in ["-wal", "-shm"] {
        fs::remove_file(home.path(&format!("{DATABASE}{suffix}"))).unwrap();
    }
    home.ok(&["halt"]);
    let toad = json!({"content": "The toad is brown"});
    assert_has(agent.refused("memory_add", toad), "-wal or -shm");
    agent.hang_up();
    assert_has(home.shell("claude", "ls").reason(), "halted");
}

#[test]
fn a_restored_home_knows_that_it_has_had_a_database() {
    let home = Home::new();
    home.ok(&["backup", "b.tar"]);
    home.ok(&["restore", "b.tar", "--yes"]);
    delete_database(&home);
    assert_has(home.fails(&["status"]), "mudpuppy.db is missing");
}
