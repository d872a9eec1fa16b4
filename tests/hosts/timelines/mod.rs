//! What the hosts' events make of a session: its state, its task and its timeline.

mod clients;
mod outcomes;
mod prompts;
mod states;
mod whereabouts;

use serde_json::{Value, json};

use crate::support::{Home, text};

/// `payload` with these fields added or replaced.
fn with(payload: &Value, fields: Value) -> Value {
    let mut merged = payload.as_object().unwrap().clone();
    merged.extend(fields.as_object().unwrap().clone());
    merged.into()
}

/// One host's session `s1` in the `shop` repository.
struct HostedSession {
    home: Home,
    host: &'static str,
}

impl HostedSession {
    fn new(host: &'static str) -> Self {
        let home = Home::gated();
        Self { home, host }
    }

    fn payload(&self, event: &str, fields: Value) -> Value {
        let cwd = self.home.outside("shop");
        let common = json!({"hook_event_name": event, "session_id": "s1", "cwd": cwd});
        with(&common, fields)
    }

    /// Sends an event a second after the one before. It has to be taken without a complaint.
    fn send(&self, payload: &Value) {
        self.home.advance(1000);
        let hook = self.home.hook(self.host, payload);
        let output = hook.child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
    }

    fn event(&self, event: &str, fields: Value) {
        self.send(&self.payload(event, fields));
    }

    fn prompt(&self, text: &str) {
        self.event("UserPromptSubmit", json!({"prompt": text}));
    }

    /// Puts a command through the gate, under an id of its own if the host has ids.
    fn run(&self, command: &str) -> Value {
        let mut payload = self.home.shell_payload(self.host, command);
        if let Some(id) = payload.get_mut("tool_use_id") {
            *id = json!(format!("call-{}", self.home.now()));
        }
        self.send(&payload);
        payload
    }

    /// Sends a later event about a call.
    fn report(&self, call: &Value, event: &str, fields: Value) {
        self.send(&with(
            &with(call, fields),
            json!({"hook_event_name": event}),
        ));
    }

    fn shown(&self) -> Value {
        self.home.json(&["sessions", "show", "s1"])
    }

    fn state(&self) -> String {
        text(&self.shown()["state"])
    }

    /// These fields of each call, oldest first.
    fn calls(&self, fields: &[&str]) -> Value {
        let shown = self.shown();
        let pick = |call: &Value| fields.iter().map(|it| call[it].clone()).collect::<Value>();
        shown["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(pick)
            .collect()
    }
}
