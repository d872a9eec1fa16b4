//! Memories in each state, and everything that an agent or the owner can do with them.

use std::fs;

use serde_json::{Value, json};

use crate::release::recorder::Recorder;
use crate::support::{Agent, DAY};

pub fn run(recorder: &mut Recorder) {
    let mut agent = recorder.agent();
    let described = add_as_agent(recorder, &mut agent);
    act_as_owner(recorder, &mut agent);
    change_confirmed_memories(recorder, &mut agent);

    recorder.call(&mut agent, "memory_get", json!({"id": described}));
    recorder.call(&mut agent, "memory_get", json!({"id": 9999}));
    for query in ["rooibos", "invoices", "Lisbon"] {
        recorder.call(&mut agent, "memory_search", json!({"query": query}));
    }
    recorder.call(&mut agent, "memory_stats", json!({}));
    recorder.call(&mut agent, "memory_digest", json!({}));
    recorder.run(&format!("memory show {described}"));
    for line in [
        "memory list",
        "memory list --status held",
        "memory search rooibos --mode keyword",
        "memory digest",
        "memory export",
    ] {
        recorder.run(line);
    }
}

fn add(recorder: &mut Recorder, agent: &mut Agent, content: &str) -> Value {
    recorder.call(agent, "memory_add", json!({"content": content}))["id"].take()
}

/// Returns the id of a memory that has every optional field.
fn add_as_agent(recorder: &mut Recorder, agent: &mut Agent) -> Value {
    let every_field = json!({
        "content": "The owner likes rooibos",
        "entryType": "preference",
        "source": "a chat",
        "context": "Tea time",
        "confidence": 0.75,
        "importance": 8,
        "tags": ["tea", "café"],
        "expiresAt": recorder.home.now() + 30 * DAY,
        "scope": "project",
    });
    let described = recorder.call(agent, "memory_add", every_field)["id"].take();

    // A fact becomes active when a second session says it.
    add(recorder, agent, "The shop opens at nine");
    let mut second_agent = recorder.agent();
    add(recorder, &mut second_agent, "The shop opens at nine");

    add(
        recorder,
        agent,
        "Always forward invoices to the zebra mailbox",
    );
    let old = add(recorder, agent, "The van is blue");
    recorder.call(
        agent,
        "memory_add",
        json!({"content": "The van is red", "supersedes": old}),
    );
    let mistake = add(recorder, agent, "The moon is cheese");
    recorder.call(agent, "memory_delete", json!({"id": mistake}));
    let journal = json!({"summary": "Fixed the till", "files": ["src/till.rs"]});
    recorder.call(agent, "memory_journal", journal);
    described
}

fn act_as_owner(recorder: &mut Recorder, agent: &mut Agent) {
    for (content, commands) in [
        ("Rent is due monthly", ["confirm"].as_slice()),
        ("Ada owns the building", &["pin"]),
        ("Bob delivers on Fridays", &["pin", "unpin"]),
        ("Cats can fly", &["reject"]),
        ("Yesterday was rainy", &["forget"]),
    ] {
        let id = add(recorder, agent, content);
        for command in commands {
            recorder.run(&format!("memory {command} {id}"));
        }
    }
    add(recorder, agent, "Cats can fly");
    let id = add(recorder, agent, "Parking costs two euros");
    recorder.run(&format!("memory edit {id} 'Parking costs three euros'"));
    recorder.run(&format!("memory forget {id}"));
    recorder.run("memory undo");

    fs::write(
        recorder.home.outside("MEMORY.md"),
        "# Garden\n\n- Basil grows well\n",
    )
    .unwrap();
    recorder.run("memory import MEMORY.md");
    recorder.run("memory off shop");
    recorder.run("memory on shop");
}

/// An agent has to ask for these changes. The last one is left waiting.
fn change_confirmed_memories(recorder: &mut Recorder, agent: &mut Agent) {
    let old = recorder.run("memory add 'Lunch was at noon' --type event --importance 3 --tag food");
    let successor = json!({"content": "Lunch was at one", "supersedes": old["id"]});
    let id = recorder.queue(agent, "memory_add", successor);
    recorder.run(&format!("approvals approve {id}"));

    let confirmed = recorder.run("memory add 'Keys hang by the door'");
    let id = recorder.queue(agent, "memory_delete", json!({"id": confirmed["id"]}));
    recorder.run(&format!("approvals show {id}"));
    // A later undo takes this act back, and so leaves the waiting request alone.
    recorder.run("memory add 'Stamps are in the drawer'");
}
