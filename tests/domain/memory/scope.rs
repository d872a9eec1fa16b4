//! A memory's scope: changing it, and how far "not true" reaches.

use serde_json::{Value, json};

use crate::support::{Agent, Home, assert_has, assert_has_all, text};

const FACT: &str = "The build uses npm";

fn save_for_project(agent: &mut Agent) -> String {
    agent.call("memory_add", json!({"content": FACT, "scope": "project"}))["id"].to_string()
}

/// The same fact in `shop`, in `ledger` and globally, with their ids in that order.
fn home_with_copies() -> (Home, [String; 3]) {
    let home = Home::new();
    let shop = save_for_project(&mut home.agent_in("shop"));
    let ledger = save_for_project(&mut home.agent_in("ledger"));
    let global = home.agent().remember(FACT);
    home.ok(&["memory", "confirm", &shop, &ledger, &global]);
    (home, [shop, ledger, global])
}

#[test]
fn not_true_covers_the_copies_that_the_same_agents_see_and_names_them() {
    let (home, ids) = home_with_copies();
    let [shop, _, global] = &ids;
    let statuses = || ids.each_ref().map(|id| home.memory_status(id));
    assert_has(
        home.ok(&["memory", "show", shop]),
        "Also saved as: 3 (global)",
    );

    assert_has(
        home.ok(&["memory", "reject", shop]),
        "the same in 3 (global)",
    );
    assert_eq!(statuses(), ["rejected", "confirmed", "rejected"]);
    assert!(!home.agent_in("shop").digest().contains(FACT));
    home.ok(&["memory", "undo"]);
    assert_eq!(statuses(), ["confirmed"; 3]);

    assert_has(
        home.ok(&["memory", "reject", global]),
        "1 (shop), 2 (ledger)",
    );
    assert_eq!(statuses(), ["rejected"; 3]);
}

#[test]
fn a_fact_that_is_not_true_in_one_project_cannot_come_back_as_a_global_one() {
    let home = Home::new();
    let mut in_shop = home.agent_in("shop");
    home.ok(&["memory", "reject", &save_for_project(&mut in_shop)]);

    let mut in_ledger = home.agent_in("ledger");
    assert_has(&in_ledger.add(FACT)["hint"], "this project only");
    assert_eq!(in_ledger.find("npm"), [FACT]);
    std::fs::write(home.outside("MEMORY.md"), format!("- {FACT}\n")).unwrap();
    assert_eq!(home.json(&["memory", "import", "MEMORY.md"])["added"], 0);
    let refusal = home.fails(&["memory", "scope", "2", "--to", "global"]);
    assert_has(refusal, "not true in 1 (shop)");
    let older = in_ledger.add("The build uses yarn")["id"].clone();
    let replacing = json!({"content": FACT, "supersedes": older});
    assert_has(
        in_ledger.refused("memory_add", replacing),
        "not true in another project",
    );
    assert_eq!(in_shop.find("npm"), Vec::<String>::new());
    assert_has(
        home.ok(&["memory", "add", FACT]),
        "although you marked the same",
    );
}

#[test]
fn a_running_agent_sees_a_change_of_scope_and_its_undo() {
    let home = Home::new();
    let mut in_shop = home.agent_in("shop");
    let mut in_ledger = home.agent_in("ledger");
    let id = save_for_project(&mut in_shop);
    let mut sightings = || [in_shop.find("npm").len(), in_ledger.find("npm").len()];
    let listed = |scope| {
        home.json(&["memory", "list", "--scope", scope])
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(sightings(), [1, 0]);
    assert_eq!([listed("Shop"), listed("global")], [1, 0]);

    home.ok(&["memory", "scope", &id, "--to", "global"]);
    assert_eq!(sightings(), [1, 1]);
    home.ok(&["memory", "scope", &id, "--to", "./ledger"]);
    assert_eq!(sightings(), [0, 1]);
    assert_has(
        home.ok(&["memory", "show", &id]),
        "moved from global to ledger",
    );
    home.ok(&["memory", "undo"]);
    home.ok(&["memory", "undo"]);
    assert_eq!(sightings(), [1, 0]);
}

#[test]
fn a_scope_that_cannot_be_used_is_refused_with_its_cause() {
    let home = Home::new();
    let id = save_for_project(&mut home.agent_in("work/shop"));
    let mut other = home.agent_in("play/shop");
    let journal =
        other.call("memory_journal", json!({"summary": "Fixed the till"}))["id"].to_string();
    let refusal = |id: &str, scope| home.fails(&["memory", "scope", id, "--to", scope]);
    assert_has_all(
        refusal(&id, "shop"),
        &["work/shop", "play/shop", "give the folder"],
    );
    assert_has(
        refusal(&id, "garden"),
        "neither a known project nor a folder",
    );
    assert_has(refusal(&id, "work/shop"), "already");
    assert_has(refusal(&journal, "global"), "stays with its project");
    assert!(text(&home.memory(&id)["project"]).ends_with("work/shop"));
}

#[test]
fn the_same_words_about_different_subjects_are_different_facts() {
    let home = Home::new();
    let about = |subject: &str| json!({"content": "Lives in Lisbon", "subject": subject});
    home.import_facts(2, |number| about(["Dana", "Sam"][number]));
    home.ok(&["memory", "reject", "1"]);
    assert_eq!(home.memory_status("2"), "inferred");
    assert_eq!(home.memory("2")["subject"], Value::from("Sam"));

    // The digest shows a fact after its subject, and an agent may repeat it so.
    let mut agent = home.agent();
    assert_eq!(agent.add("dana: lives in Lisbon.")["status"], "rejected");
    assert_eq!(agent.add("Sam: Lives in Lisbon")["id"], 2);
    assert_eq!(home.json(&["memory", "add", "Lives in Lisbon"])["id"], 3);
    assert_eq!(home.memory_status("1"), "rejected");
}
