//! A host's tool call, the rules that can settle it, and the card that asks about it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, EnumString, IntoStaticStr};

use super::classifier::ClassifierAdvice;
use super::edit::FileEdit;
use super::effect::Effect;
use super::preview::Preview;
use super::question::ChoiceQuestion;
use super::timeline::Subagent;
use super::{Sha256Hash, Timestamp};

/// What the gate does with a call. The variants are ordered from most lenient to strictest.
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
pub enum Verdict {
    Allow,
    #[default]
    Ask,
    Deny,
}

/// Who or what gave the final verdict on a call.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SettledBy {
    Halt,
    Policy,
    /// The owner trusts the agent session for now.
    Trust,
    EarlierAnswer,
    Classifier,
    Host,
    Owner,
    Timeout,
}

/// The name of a host, such as `claude`. Only the `hosts` layer knows which names there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// Reads files, or everything under a folder.
    Read {
        paths: Vec<String>,
    },
    /// Reads only the names of files.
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
    /// Runs code that the gate cannot analyse, or has arguments that its host does not document.
    Opaque {
        input: Value,
    },
    /// Any other tool, such as one from another MCP server.
    Other {
        input: Value,
    },
    /// Asks the user to choose between options.
    Question {
        questions: Vec<ChoiceQuestion>,
    },
    /// Asks the user to accept a plan, after which the agent starts to change things.
    Plan {
        plan: String,
    },
    /// Calls one of mudpuppy's own tools, which do their own asking.
    Own,
    /// Has no effect outside the conversation.
    Inert,
}

impl CallAction {
    /// Whether the call's whole purpose is to ask the user something.
    pub fn asks_user(&self) -> bool {
        matches!(self, Self::Question { .. } | Self::Plan { .. })
    }
}

/// A call of which nothing is known, and which the gate therefore asks about.
impl Default for CallAction {
    fn default() -> Self {
        Self::Opaque { input: Value::Null }
    }
}

/// How a call wants out of its host's sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SandboxEscape {
    /// Whether it runs with no sandbox, or with a wider one.
    pub runs_outside: bool,
    /// The network addresses that it may reach, as the host spells them.
    pub reaches: Vec<String>,
    /// Why the agent says that it needs this.
    pub justification: Option<String>,
}

/// A tool call as a host reported it, in the same form for every host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostCall {
    pub host: HostName,
    /// The host's name, followed by its own id for the agent session.
    pub session: String,
    pub call_id: Option<String>,
    pub cwd: String,
    pub tool: String,
    pub action: CallAction,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox_escape: Option<SandboxEscape>,
    /// The tool's arguments that mudpuppy does not know. They may change what the call does.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub unknown_fields: Map<String, Value>,
    /// Whether the host may read one of the call's paths in a way that cannot be foreseen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unclear_path: bool,
    /// Whether the agent runs on another machine, whose files cannot be seen from here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_remote: bool,
    /// What the agent says that the call is for. Nothing checks it, and no verdict rests on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// `None` if the session's main agent makes the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Subagent>,
}

/// What an allow rule would have to match in order to cover a segment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleTarget {
    Command(Vec<String>),
    /// A path with its symlinks resolved, as is that of `Write`.
    Read(String),
    Write(String),
    Domain(String),
    Tool,
}

/// One part of a call, with its verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Segment {
    pub text: String,
    pub decision: Verdict,
    pub reason: String,
    /// The id of the rule that gave the verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Set if the segment asks only because no rule covers it. A segment that asks for any other
    /// reason cannot be cleared by an allow rule or by the classifier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncovered: Option<RuleTarget>,
    /// `None` in a segment that a release without effects has stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// One plain sentence that says what it does, such as "Pushes to origin/main".
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// How many words of the `uncovered` command say what it is for: two of `cargo test -q`, and
    /// three of `npm run build`. It is `None` if the gate does not know the program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub naming_words: Option<usize>,
    /// Whether a pipe or a redirection feeds the command, so that its words do not tell it all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_input: bool,
    /// Whether it asks only because it is unknown, which the balanced profile leaves to the host.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_to_host: bool,
}

/// An entry of `rules.toml`. It matches when every condition that is set holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub decision: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// If true, the command may have no arguments beyond `command`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// The gravest effect that an allow rule covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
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

/// The payload of a `tool_call` request. Its text is masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    #[serde(flatten)]
    pub call: HostCall,
    /// The hash of the call before masking, so that calls which differ only in a secret stay
    /// distinct.
    pub digest: Sha256Hash,
    pub project: Option<String>,
    /// The segments that need approval.
    pub concerns: Vec<Segment>,
    /// The rules that "always" adds by default: one for each concern that can have one.
    pub rules: Vec<Rule>,
    pub advice: Option<ClassifierAdvice>,
    /// Whether the agent's terminal shows the same question, so that either place can answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_also_at_terminal: bool,
    /// The call's number in its session's timeline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_number: Option<i64>,
    /// What a shell command would send, lose or run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub previews: Vec<Preview>,
}

impl ToolCall {
    /// The first of the concerns with the gravest effect.
    pub fn gravest_concern(&self) -> Option<&Segment> {
        let with_effect = self.concerns.iter().filter(|it| it.effect.is_some());
        with_effect.min_by_key(|it| std::cmp::Reverse(it.effect))
    }

    /// `None` if the gate has no concern, or if a release without effects has stored the call.
    pub fn effect(&self) -> Option<Effect> {
        self.gravest_concern()?.effect
    }
}

/// A call that the owner has decided, kept to show what a new rule would have done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnsweredCall {
    pub tool: String,
    pub session: String,
    pub project: Option<String>,
    pub concerns: Vec<Segment>,
    /// The single rule that would have allowed the call, if it is safe to suggest.
    pub shape: Option<Rule>,
    pub was_approved: bool,
    /// What the classifier would have done.
    pub advised: Option<Verdict>,
}

/// The emergency stop, while it is on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub by: String,
    pub at: Timestamp,
    pub reason: Option<String>,
}

/// A settings file that the owner may edit by hand.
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

/// A hand edit that loosened the settings. It is already in effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SettingsDrift {
    pub file: SettingsFile,
    pub base_hash: Sha256Hash,
    pub new_hash: Sha256Hash,
    /// One sentence for each thing that became looser.
    pub loosened: Vec<String>,
}
