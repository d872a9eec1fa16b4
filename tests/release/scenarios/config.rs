//! Every setting, with its default and with another value.

use serde_json::json;

use crate::release::recorder::Recorder;

pub fn run(recorder: &mut Recorder) {
    recorder.run("config get");
    recorder.run("config get gate.timeout");
    recorder.run("config get no.such.key");
    recorder.run("config set gate.timeout soon");
    for (key, values) in [
        ("console.theme", ["auto", "dark", "light"].as_slice()),
        ("gate.unattended", &["wait", "host"]),
        ("gate.timeout", &["'1h 30m'", "60000", "null"]),
        ("memory.embeddingProvider", &["none", "local"]),
        ("classifier.provider", &["openai", "anthropic"]),
        ("classifier.onDeny", &["deny", "ask"]),
        (
            "classifier.maxTokensField",
            &["max_tokens", "max_completion_tokens", "auto"],
        ),
    ] {
        for value in values {
            recorder.run(&format!("config set {key} {value}"));
        }
    }

    let mut agent = recorder.agent();
    recorder.call(&mut agent, "config_get", json!({}));
    recorder.call(&mut agent, "config_get", json!({"path": "console.bell"}));
    recorder.call(&mut agent, "config_get", json!({"path": "no.such.key"}));
    recorder.call(
        &mut agent,
        "config_set",
        json!({"path": "console.bell", "value": "loud"}),
    );

    // If a key were no longer read, its default would come back here.
    recorder
        .home
        .write("config.json", include_str!("every_setting.json"));
    recorder.run("config get");
}
