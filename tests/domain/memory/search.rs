//! Search without a model, and the indexer.

use serde_json::{Value, json};

use crate::support::{Agent, Home, assert_has, eventually};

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
    cases.iter().for_each(|(_, fact)| _ = agent.add(fact));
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
    let lone = &agent.call(
        "memory_search",
        json!({"query": "oolong", "mode": "keyword"}),
    )["results"][0];
    assert_eq!(
        (&lone["score"], &lone["matchedBy"]),
        (&json!(1.0), &json!(["keyword"]))
    );
}

#[test]
fn filters_apply_before_the_cut() {
    let home = Home::new();
    let mut agent = home.agent();
    let wanted = "An old bicycle with a bent wheel and no bell stands behind the shed";
    agent.call(
        "memory_add",
        json!({"content": wanted, "tags": ["urgent"], "entryType": "task", "importance": 9}),
    );
    let others: String = (0..400)
        .map(|number| {
            format!(
                "{}\n",
                json!({"content": format!("Red bicycle {number}"), "confidence": 0.5})
            )
        })
        .collect();
    std::fs::write(home.outside("others.jsonl"), others).unwrap();
    home.ok(&["memory", "import", "others.jsonl"]);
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
    assert_eq!(
        agent
            .find_with(json!({"query": "bicycle", "limit": 5000, "tags": []}))
            .len(),
        401
    );
}

#[test]
fn without_a_model_saving_works_and_search_says_that_it_is_by_keyword() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.add("Casey drinks oolong");
    let mut notice = |mode: &str| {
        let found = agent.call("memory_search", json!({"query": "oolong", "mode": mode}));
        assert_eq!(
            (&found["total"], &found["mode"]),
            (&json!(1), &json!("keyword"))
        );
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
    ["model/model_quantized.onnx", "model/tokenizer.json"]
        .iter()
        .for_each(|file| home.write(file, "junk"));
    home.ok(&["config", "set", "memory.modelDir", "model"]);
}

/// Polls, since the server learns of a change through a file event.
#[track_caller]
fn excerpts_become(agent: &mut Agent, expected: &[&str]) -> Value {
    eventually(
        || format!("the excerpts {expected:?}"),
        || {
            let results = agent.call("memory_search", json!({"query": "heron"}))["results"].clone();
            let mut found: Vec<_> = results
                .as_array()
                .unwrap()
                .iter()
                .map(|result| result["content"].as_str().unwrap())
                .collect();
            found.sort_unstable();
            (found == expected).then(|| results.clone())
        },
    )
}

#[test]
fn workspace_markdown_is_indexed_by_section_and_leaves_nothing_stale() {
    let home = Home::new();
    let mut agent = home.agent();
    excerpts_become(&mut agent, &[]);
    std::fs::create_dir(home.path("workspace/notes")).unwrap();
    home.write(
        "workspace/notes/birds.MD",
        "\u{FEFF}# A\r\nAlways feed the heron.\r\n\r\n# B\r\nA heron is grey.\r\n",
    );
    let before = excerpts_become(
        &mut agent,
        &["# A\nAlways feed the heron.", "# B\nA heron is grey."],
    );
    assert_eq!(
        (&before[0]["untrusted"], &before[0]["path"]),
        (&json!(true), &json!("notes/birds.MD"))
    );
    assert_eq!(home.json(&["memory", "list"]), json!([]));
    assert_has(
        home.fails(&["memory", "confirm", &before[0]["id"].to_string()]),
        "edit that file",
    );
    assert_has(
        agent.refused("memory_delete", json!({"id": before[0]["id"]})),
        "excerpt",
    );

    home.write(
        "workspace/notes/birds.MD",
        "# A\nAlways feed the heron.\n\n# B\nA heron is blue.\n",
    );
    let after = excerpts_become(
        &mut agent,
        &["# A\nAlways feed the heron.", "# B\nA heron is blue."],
    );
    let id_of_a = |results: &Value| {
        results
            .as_array()
            .unwrap()
            .iter()
            .find(|result| result.to_string().contains("feed"))
            .unwrap()["id"]
            .clone()
    };
    assert_eq!(
        id_of_a(&before),
        id_of_a(&after),
        "an unchanged section is left alone"
    );
    std::fs::remove_dir_all(home.path("workspace/notes")).unwrap();
    excerpts_become(&mut agent, &[]);
}

#[test]
fn dotfiles_env_files_links_that_lead_out_and_daily_logs_are_not_indexed() {
    let home = Home::new();
    ["workspace/.private", "workspace/memory"]
        .iter()
        .for_each(|folder| std::fs::create_dir(home.path(folder)).unwrap());
    for file in [
        ".hidden.md",
        ".private/notes.md",
        "prod.env.md",
        "notes.txt",
        "memory/2026-01-14.md",
        "../../outside.md",
    ] {
        home.write(&format!("workspace/{file}"), format!("A heron in {file}"));
    }
    std::os::unix::fs::symlink(home.outside("outside.md"), home.path("workspace/link.md")).unwrap();
    std::os::unix::fs::symlink(home.outside(""), home.path("workspace/up")).unwrap();
    home.write("workspace/memory/birds.md", "The one heron");
    let mut agent = home.agent();
    excerpts_become(&mut agent, &["The one heron"]);
    home.ok(&["config", "set", "memory.autoIndex", "false"]);
    excerpts_become(&mut agent, &[]);
}

#[test]
fn the_kept_scores_of_a_common_word_follow_additions_and_edits() {
    let home = Home::new();
    let lines: String = (0..250)
        .map(|number| {
            format!(
                "{}\n",
                json!({"content": format!("The heron stood on post {number} all day")})
            )
        })
        .collect();
    home.put_outside("facts.jsonl", &lines);
    home.ok(&["memory", "import", "facts.jsonl"]);
    let mut agent = home.agent();
    let mut first = |query: &str| agent.find_with(json!({"query": query, "limit": 1}));
    assert_eq!(first("heron 7"), ["The heron stood on post 7 all day"]);
    let id = home.agent().remember("A heron");
    assert_eq!(first("heron"), ["A heron"]);
    home.ok(&["memory", "edit", &id, "A stork"]);
    assert_has(first("heron").concat(), "stood on post");
}
