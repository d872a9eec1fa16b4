//! Fetching the model and searching with it.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpListener;

use serde_json::json;

use crate::support::{Home, Ran, assert_has, eventually};

/// A hub on loopback that answers every request with the same junk.
fn junk_hub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\njunk")
                .unwrap();
        }
    });
    address
}

#[test]
fn a_download_with_the_wrong_checksum_is_refused_by_the_command_and_the_panel() {
    let (home, hub) = (Home::new(), junk_hub());
    let ran = Ran::from(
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
    facts.iter().for_each(|fact| _ = agent.add(fact));
    agent.add("Always walk the puppy at noon");
    assert_eq!(agent.find("pet dog"), [""; 0]);

    let reach_the_hub = [
        "HF_ENDPOINT",
        "HTTPS_PROXY",
        "https_proxy",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
    ];
    let passed_on = std::env::vars().filter(|(name, _)| reach_the_hub.contains(&name.as_str()));
    let pulled = Ran::from(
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
    assert_eq!(
        (&found["mode"], &found["results"][0]["matchedBy"]),
        (&json!("hybrid"), &json!(["vector", "keyword"]))
    );
    assert_eq!(
        agent.call("memory_search", json!({"query": "qwzx vbnm plkj"}))["total"],
        0
    );

    let id = agent.remember("Her violin needs new strings");
    assert_eq!(
        agent.find("musical instrument").len(),
        1,
        "a searcher catches up"
    );
    home.ok(&["memory", "edit", &id, "Her canoe needs a new paddle"]);
    assert_eq!(
        (
            agent.find("musical instrument").len(),
            agent.find("small boat").len()
        ),
        (0, 1)
    );

    agent.add("The cellar is damp");
    let _console = home.console(80, 24);
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    let backlog = || {
        database
            .query_row(
                "SELECT count(*) FROM memories WHERE NOT embedded",
                [],
                |row| row.get::<_, u32>(0),
            )
            .unwrap()
    };
    eventually(
        || "the background task to embed".to_owned(),
        || (backlog() == 0).then_some(()),
    );
}
