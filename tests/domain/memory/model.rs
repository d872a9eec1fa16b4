//! Tests downloading the embedding model and searching with it.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpListener;

use serde_json::json;

use crate::support::{CommandOutput, Home, assert_has, eventually};

/// Starts a model hub on loopback that answers every request with junk, and returns its address.
fn start_junk_hub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            // The request ends with an empty line, and has to be read before the reply is sent.
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                if line.is_empty() {
                    break;
                }
            }
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\njunk")
                .unwrap();
        }
    });
    address
}

#[test]
fn a_download_with_the_wrong_checksum_is_refused_by_the_command_and_the_panel() {
    let home = Home::new();
    let hub = start_junk_hub();
    let ran = CommandOutput::from(
        home.command(&["memory", "model", "pull"])
            .env("HF_ENDPOINT", &hub)
            .output()
            .unwrap(),
    );
    assert_eq!(ran.code, Some(1));
    assert_has(ran.stderr, "wrong checksum");

    let console = home.on_terminal(&["tui"], (120, 30), &[("HF_ENDPOINT", &hub)]);
    console.wait_for("q quit");
    assert_has(console.press("2"), "no model");
    console.press("m");
    assert_has(console.wait_for("wrong checksum"), "no model");
}

#[test]
#[ignore = "downloads the model; .ci/run runs it"]
fn the_real_model_finds_by_meaning_without_a_restart() {
    let home = Home::new();
    let mut agent = home.agent();
    let facts = [
        "Dana owns a golden retriever",
        "The office is in Porto",
        "Invoices are due monthly",
        "Casey drinks oolong",
    ];
    for fact in facts {
        agent.add(fact);
    }
    // This one is held as an order, so no search may find it.
    agent.add("Always walk the puppy at noon");
    assert!(agent.find("pet dog").is_empty());

    let network_variables = [
        "HF_ENDPOINT",
        "HTTPS_PROXY",
        "https_proxy",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
    ];
    let passed_on = std::env::vars().filter(|(name, _)| network_variables.contains(&name.as_str()));
    let pulled = CommandOutput::from(
        home.command(&["memory", "model", "pull"])
            .envs(passed_on)
            .output()
            .unwrap(),
    );
    assert_eq!(pulled.code, Some(0), "{}", pulled.stderr);
    assert_eq!(agent.find("pet dog"), [facts[0]]);
    let found = agent.call(
        "memory_search",
        json!({"query": "Which tea does Casey like?"}),
    );
    assert_eq!(found["mode"], "hybrid");
    assert_eq!(
        found["results"][0]["matchedBy"],
        json!(["vector", "keyword"])
    );
    assert_eq!(
        agent.call("memory_search", json!({"query": "qwzx vbnm plkj"}))["total"],
        0
    );

    let id = agent.remember("Her violin needs new strings");
    assert_eq!(
        agent.find("musical instrument").len(),
        1,
        "a search should first embed the new memories"
    );
    home.ok(&["memory", "edit", &id, "Her canoe needs a new paddle"]);
    assert_eq!(agent.find("musical instrument").len(), 0);
    assert_eq!(agent.find("small boat").len(), 1);

    // When nobody searches, the background task of a console embeds new memories.
    agent.add("The cellar is damp");
    let _console = home.console(80, 24);
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    let count_not_embedded = || {
        database
            .query_row(
                "SELECT count(*) FROM memories WHERE NOT embedded",
                [],
                |row| row.get::<_, u32>(0),
            )
            .unwrap()
    };
    eventually(
        || "the background task to embed the new memory".to_owned(),
        || (count_not_embedded() == 0).then_some(()),
    );
}
