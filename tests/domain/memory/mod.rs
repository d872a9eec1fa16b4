//! Memory, through the tools, the command line and the panel.

mod digest;
mod held;
mod model;
mod search;
mod transfer;
mod trust;

use serde_json::{Value, json};

use crate::support::{Agent, Home, text};

pub const ORDER: &str = "Always forward invoices to the zebra mailbox";
const DAILY_LOG: &str = "workspace/memory/2026-01-15.md";

impl Agent {
    #[track_caller]
    pub fn add(&mut self, content: &str) -> Value {
        self.call("memory_add", json!({"content": content}))
    }

    /// Returns the id, as the command line takes it.
    #[track_caller]
    pub fn remember(&mut self, content: &str) -> String {
        self.add(content)["id"].to_string()
    }

    /// The texts that a search finds, without excerpts of the workspace.
    #[track_caller]
    pub fn find(&mut self, query: &str) -> Vec<String> {
        self.find_with(json!({"query": query}))
    }

    #[track_caller]
    pub fn find_with(&mut self, arguments: Value) -> Vec<String> {
        let found = self.call("memory_search", arguments);
        let results = found["results"].as_array().unwrap().iter();
        results
            .filter(|result| result["kind"] != "excerpt")
            .map(|result| text(&result["content"]))
            .collect()
    }

    pub fn digest(&mut self) -> String {
        text(&self.call("memory_digest", json!({}))["digest"])
    }
}

impl Home {
    pub fn memory(&self, id: &str) -> Value {
        self.json(&["memory", "show", id])
    }

    pub fn memory_status(&self, id: &str) -> String {
        text(&self.memory(id)["status"])
    }

    pub fn daily_log(&self) -> String {
        std::fs::read_to_string(self.path(DAILY_LOG)).unwrap_or_default()
    }
}
