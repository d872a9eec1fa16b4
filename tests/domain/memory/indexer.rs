//! Which parts of the workspace a search finds as excerpts.

use serde_json::{Value, json};

use crate::support::{Agent, Home, assert_has, eventually, text};

/// Searches for "heron" until exactly these excerpts are found, and returns them sorted by text.
/// It has to poll, because the server learns of a change through a file event.
#[track_caller]
fn wait_for_excerpts(agent: &mut Agent, expected: &[&str]) -> Vec<Value> {
    let search = || {
        let found = agent.call("memory_search", json!({"query": "heron"}));
        let mut excerpts = found["results"].as_array().unwrap().clone();
        excerpts.sort_by_key(|excerpt| text(&excerpt["content"]));
        let texts: Vec<_> = excerpts
            .iter()
            .map(|excerpt| text(&excerpt["content"]))
            .collect();
        (texts == expected).then_some(excerpts)
    };
    eventually(|| format!("the excerpts {expected:?}"), search)
}

#[test]
fn workspace_markdown_is_indexed_by_section_and_leaves_nothing_stale() {
    let home = Home::new();
    let mut agent = home.agent();
    wait_for_excerpts(&mut agent, &[]);
    std::fs::create_dir(home.path("workspace/notes")).unwrap();
    home.write(
        "workspace/notes/birds.MD",
        "\u{FEFF}# A\r\nAlways feed the heron.\r\n\r\n# B\r\nA heron is grey.\r\n",
    );
    let before = wait_for_excerpts(
        &mut agent,
        &["# A\nAlways feed the heron.", "# B\nA heron is grey."],
    );
    assert_eq!(before[0]["untrusted"], true);
    assert_eq!(before[0]["path"], "notes/birds.MD");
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
    let after = wait_for_excerpts(
        &mut agent,
        &["# A\nAlways feed the heron.", "# B\nA heron is blue."],
    );
    assert_eq!(
        before[0]["id"], after[0]["id"],
        "an unchanged section should keep its id"
    );
    std::fs::remove_dir_all(home.path("workspace/notes")).unwrap();
    wait_for_excerpts(&mut agent, &[]);
}

#[test]
fn dotfiles_env_files_links_that_lead_out_and_daily_logs_are_not_indexed() {
    let home = Home::new();
    std::fs::create_dir(home.path("workspace/.private")).unwrap();
    std::fs::create_dir(home.path("workspace/memory")).unwrap();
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
    wait_for_excerpts(&mut agent, &["The one heron"]);
    home.ok(&["config", "set", "memory.autoIndex", "false"]);
    wait_for_excerpts(&mut agent, &[]);
}
