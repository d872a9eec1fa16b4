//! The introduction at the start of a session, where a host limits its length.

use serde_json::json;

use crate::support::{Home, assert_has_all, text};

#[test]
fn a_long_soul_is_cut_to_fit_and_all_else_stays() {
    let home = Home::gated();
    home.ok(&["memory", "add", "The bakery opens at six"]);
    let soul = "- Sei höflich, 丁寧に答える 🍵\n".repeat(400) + "The last line.\n";
    home.write("workspace/SOUL.md", soul);
    home.write("workspace/IDENTITY.md", "Your name is Juniper.\n");
    let introduction = |host| {
        let cwd = home.outside("shop");
        let payload = json!({"hook_event_name": "SessionStart", "session_id": "s1", "cwd": cwd});
        text(&home.hook(host, &payload).reply()["hookSpecificOutput"]["additionalContext"])
    };

    for host in ["claude", "codex"] {
        let introduction = introduction(host);
        assert!(introduction.len() <= 10_000, "{host}");
        assert_has_all(
            introduction,
            &[
                "SOUL.md is unreviewed",
                "答える 🍵\n[The rest of SOUL.md",
                r#"soul_read {"file":"soul"}"#,
                "Your name is Juniper.",
                "The bakery opens at six",
            ],
        );
    }
    assert!(introduction("gemini").contains("The last line."));
}
