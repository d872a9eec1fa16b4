//! Search by keyword, which is all that there is without an embedding model.

use serde_json::{Value, json};

use crate::support::{Home, assert_has};

#[test]
fn queries_are_literal_text() {
    let home = Home::new();
    let mut agent = home.agent();
    let cases = [
        ("What does Casey drink?", "Casey drinks oolong"),
        ("follow-up", "The follow-up is on Friday"),
        ("node.js", "The server is written in Node.js"),
        ("C++", "The engine is in C++"),
        ("C", "The driver is in C"),
        ("casey@example.com", "Mail arrives at casey@example.com"),
        ("2026-02-03", "The launch was on 2026-02-03"),
        ("08:30", "Stand-up is at 08:30"),
        ("#tea", "The channel is #tea"),
        ("a/b", "The a/b trial ended"),
        ("100%", "Coverage reached 100%"),
        ("hello!", "Her greeting is hello"),
        ("kettle AND", "The kettle is new"),
        ("\"NEAR(bikes* NOT", "Her bike is red"),
        ("寿司", "ケイシーは寿司が好きです"),
        ("绿茶", "凯西每天喝绿茶"),
    ];
    for (_, fact) in cases {
        agent.add(fact);
    }
    for (query, fact) in cases {
        assert_eq!(
            agent.find(query).first().map(String::as_str),
            Some(fact),
            "{query}"
        );
    }
    assert_eq!(agent.find("C++").len(), 1);
    for nonsense in ["qwzx vbnm", "?!*", "\""] {
        assert_eq!(
            agent.call("memory_search", json!({"query": nonsense}))["total"],
            0
        );
    }
    let found = agent.call(
        "memory_search",
        json!({"query": "oolong", "mode": "keyword"}),
    );
    let hit = &found["results"][0];
    assert_eq!(hit["score"], 1.0);
    assert_eq!(hit["matchedBy"], json!(["keyword"]));
}

#[test]
fn filters_apply_before_the_limit() {
    let home = Home::new();
    let mut agent = home.agent();
    let wanted = "An old bicycle with a bent wheel and no bell stands behind the shed";
    agent.call(
        "memory_add",
        json!({"content": wanted, "tags": ["urgent"], "entryType": "task", "importance": 9}),
    );
    // These match the query better, and there are more than the 100 candidates that are ranked.
    home.import_facts(
        120,
        |number| json!({"content": format!("Red bicycle {number}"), "confidence": 0.5}),
    );
    for (name, value) in [
        ("tags", json!(["other", "urgent"])),
        ("entryTypes", json!(["task"])),
        ("minImportance", json!(9)),
        ("minConfidence", json!(0.9)),
    ] {
        assert_eq!(
            agent.find_with(json!({"query": "red bicycle", "limit": 1, name: value})),
            [wanted],
            "{name}"
        );
    }
    let all = agent.find_with(json!({"query": "bicycle", "limit": 5000, "tags": []}));
    assert_eq!(all.len(), 121);
}

#[test]
fn without_a_model_saving_works_and_search_says_that_it_is_by_keyword() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("Casey drinks oolong");
    let mut notice = |mode: &str| {
        let found = agent.call("memory_search", json!({"query": "oolong", "mode": mode}));
        assert_eq!(found["total"], 1);
        assert_eq!(found["mode"], "keyword");
        found["notice"].clone()
    };
    assert_has(notice("vector"), "memory model pull");
    assert_eq!(notice("keyword"), Value::Null);
    assert_has(
        home.run(&["memory", "search", "oolong"]).stderr,
        "by keyword only",
    );
    damage_model(&home);
    assert_has(notice("hybrid"), "damaged");
    home.ok(&["config", "set", "memory.embeddingProvider", "none"]);
    assert_has(notice("hybrid"), "embeddingProvider is none");
    assert_has(
        home.fails(&["memory", "model", "pull"]),
        "embeddingProvider is none",
    );
}

#[test]
fn a_failing_background_job_is_shown_and_recovers() {
    let home = Home::new();
    damage_model(&home);
    let console = home.console(120, 30);
    console.wait_for("the background memory job failed (try 2)");
    home.ok(&["config", "set", "memory.modelDir", "null"]);
    console.wait_until("the banner to go", || {
        !console.screen().contains("job failed")
    });
}

fn damage_model(home: &Home) {
    std::fs::create_dir(home.path("model")).unwrap();
    home.write("model/model_quantized.onnx", "junk");
    home.write("model/tokenizer.json", "junk");
    home.ok(&["config", "set", "memory.modelDir", "model"]);
}

#[test]
fn the_cached_scores_of_a_common_word_follow_additions_and_edits() {
    let home = Home::new();
    // Scores are cached for a word with at least 200 matches.
    home.import_facts(
        200,
        |number| json!({"content": format!("The heron stood on post {number} all day")}),
    );
    let mut agent = home.agent();
    let mut best_match = |query: &str| agent.find_with(json!({"query": query, "limit": 1}));
    assert_eq!(best_match("heron 7"), ["The heron stood on post 7 all day"]);
    let id = home.agent().remember("A heron");
    assert_eq!(best_match("heron"), ["A heron"]);
    home.ok(&["memory", "edit", &id, "A stork"]);
    assert_has(best_match("heron").concat(), "stood on post");
}
