//! A host's tool call, the rules that can settle it, and the card that asks about it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString, IntoStaticStr};

use super::classifier::ClassifierAdvice;
use super::{Sha256Hash, Timestamp};

/// From the most lenient to the strictest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Ruling {
    Allow,
    #[default]
    Ask,
    Deny,
}

/// Who or what gave the final verdict on a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettledBy {
    Halt,
    Policy,
    EarlierAnswer,
    Classifier,
    Host,
    Owner,
    Timeout,
}

/// The name of a host, such as `claude`. Only the `hosts` layer knows which names there are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HostName(pub String);

impl std::fmt::Display for HostName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a call does, whichever host's tool it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CallAction {
    Shell {
        command: String,
    },
    /// Of files, or of all under a folder.
    Read {
        paths: Vec<String>,
    },
    /// Of names only.
    List {
        paths: Vec<String>,
    },
    Edit {
        files: Vec<FileEdit>,
    },
    Fetch {
        urls: Vec<String>,
        input: Value,
    },
    /// Runs code in a way that is not analysed, or its arguments are not as documented.
    Opaque {
        input: Value,
    },
    Other {
        input: Value,
    },
    /// One of mudpuppy's tools.
    Own,
    /// It has no effect outside the conversation.
    Inert,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// Pieces of text and what replaces each. None stands for the whole file.
    pub changes: Vec<(Option<String>, String)>,
    pub deletes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostCall {
    pub host: HostName,
    /// The host's own id for the agent session, after its name.
    pub session: String,
    pub call_id: Option<String>,
    pub cwd: String,
    pub tool: String,
    pub action: CallAction,
}

/// The side of a call's part that a rule can allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleTarget {
    Command(Vec<String>),
    /// With symlinks resolved.
    Read(String),
    Write(String),
    Domain(String),
    Tool,
}

/// One part of a call, and what is to be done about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub text: String,
    pub decision: Ruling,
    pub reason: String,
    /// The id of the rule that settled it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Set if it asks only because nothing covers it. Otherwise no allow rule and no classifier can settle it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncovered: Option<RuleTarget>,
}

/// Every condition that is set has to hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub decision: Ruling,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Nothing may follow `command`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The payload of a `tool_call` request. It is masked; `digest` is of the call as it came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    #[serde(flatten)]
    pub call: HostCall,
    pub digest: Sha256Hash,
    pub project: Option<String>,
    /// The parts that ask.
    pub concerns: Vec<Segment>,
    /// The narrowest that would allow it from now on. Empty if none can.
    pub rules: Vec<Rule>,
    pub advice: Option<ClassifierAdvice>,
}

/// A call that the owner has answered, for trying rules on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnsweredCall {
    pub tool: String,
    pub session: String,
    pub project: Option<String>,
    pub concerns: Vec<Segment>,
    /// The one rule that would have allowed it, if that is fit to be offered.
    pub shape: Option<Rule>,
    pub was_approved: bool,
    /// What the classifier would have done.
    pub advised: Option<Ruling>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Halt {
    pub by: String,
    pub at: Timestamp,
    pub reason: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Display,
    EnumString,
    IntoStaticStr,
    strum::VariantArray,
    Serialize,
    Deserialize,
)]
pub enum SettingsFile {
    #[serde(rename = "config.json")]
    #[strum(serialize = "config.json")]
    Config,
    #[serde(rename = "rules.toml")]
    #[strum(serialize = "rules.toml")]
    Rules,
}

/// A hand edit that has loosened something. It is in effect already.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SettingsDrift {
    pub file: SettingsFile,
    pub base_hash: Sha256Hash,
    pub new_hash: Sha256Hash,
    pub loosened: Vec<String>,
}
