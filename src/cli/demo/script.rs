//! The form of `assets/demo.json`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::model::SoulFile;

const SCRIPT: &str = include_str!("../../../assets/demo.json");

#[derive(Deserialize)]
pub struct DemoScript {
    pub settings: Map<String, Value>,
    pub projects: Vec<DemoProject>,
    pub agents: Vec<DemoRole>,
}

impl DemoScript {
    pub fn load() -> Result<Self> {
        Ok(serde_json::from_str(SCRIPT)?)
    }
}

#[derive(Deserialize)]
pub struct DemoProject {
    pub name: String,
    pub files: BTreeMap<String, String>,
    /// The arguments of the git commands that give it its history.
    pub git: Vec<Vec<String>>,
}

/// What one agent does.
#[derive(Deserialize)]
pub struct DemoRole {
    pub host: String,
    pub session: String,
    pub project: String,
    /// The steps that are taken before the console opens. Only the last may wait for the owner.
    pub opening: Vec<DemoStep>,
    pub later: Vec<DemoStep>,
    /// The steps that follow those, again and again.
    #[serde(default)]
    pub routine: Vec<DemoStep>,
}

#[derive(Clone, Deserialize)]
pub struct DemoStep {
    /// The time between the end of the step before and this one.
    #[serde(default, rename = "pause")]
    pub pause_millis: u64,
    #[serde(flatten)]
    pub action: DemoAction,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum DemoAction {
    /// The owner types a prompt.
    Prompt { prompt: String },
    /// The agent uses one of its host's tools.
    HostCall(DemoCall),
    /// The agent calls one of mudpuppy's tools.
    OwnCall {
        tool: String,
        arguments: Map<String, Value>,
    },
    /// Appends to a soul file directly, which causes drift.
    EditSoulFile {
        file: SoulFile,
        #[serde(rename = "appendBehindOurBack")]
        append: String,
    },
    /// The host sends an event that has no fields of its own.
    Event { event: String },
}

#[derive(Clone, Deserialize)]
pub struct DemoCall {
    /// The fields of the hook's payload that say what the call is.
    pub call: Map<String, Value>,
    /// The event through which the call arrives, unless that is `PreToolUse`.
    pub event: Option<String>,
    /// Whether it waits for the owner.
    #[serde(default)]
    pub asks: bool,
    #[serde(default, rename = "takes")]
    pub takes_millis: u64,
    /// What the host reports if the call fails.
    pub error: Option<String>,
}
