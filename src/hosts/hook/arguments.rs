//! The arguments of a call that its [`CallAction`](crate::base::model::gate::CallAction) does not
//! hold: those that ask for a way out of the sandbox, and those that mudpuppy does not know.

use serde_json::{Map, Value};

use crate::base::model::gate::SandboxEscape;

/// With any of these switched on, a command runs outside its host's sandbox, or in a wider one.
const ESCAPE_ARGUMENTS: &[&str] = &[
    "dangerouslyDisableSandbox",
    "sandbox_permissions",
    "with_escalated_permissions",
    "additional_permissions",
    "required_permissions",
];
const DOMAINS_ARGUMENT: &str = "allowed_domains";

/// These change nothing about what a call does to the world.
#[rustfmt::skip]
const HARMLESS_ARGUMENTS: &[&str] = &[
    "description", "justification", "instruction", "timeout", "timeout_ms", "yield_time_ms",
    "max_output_tokens", "wait_for_previous", "offset", "limit", "start_line", "end_line",
];

/// How a shell tool's arguments ask for a way out of the sandbox, if they do.
pub fn sandbox_escape(input: &Value) -> Option<SandboxEscape> {
    let runs_outside = ESCAPE_ARGUMENTS.iter().any(|name| is_on(&input[name]));
    let reaches = match &input[DOMAINS_ARGUMENT] {
        Value::Null => Vec::new(),
        Value::Array(domains) => domains.iter().map(as_text).collect(),
        domain => vec![as_text(domain)],
    };
    let justification = input["justification"]
        .as_str()
        .or(input["description"].as_str());
    (runs_outside || !reaches.is_empty()).then(|| SandboxEscape {
        runs_outside,
        reaches,
        justification: justification.map(str::to_owned),
    })
}

/// Hosts convert such an argument loosely, so whatever is not plainly off counts as on.
pub fn is_on(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::String(text) => !["false", "use_default"].contains(&text.as_str()),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Number(_) => true,
    }
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The arguments that are left over. Each list in `known` has the names of one argument, of which
/// only the first that holds text is read.
pub fn unknown(input: &Value, known: &[&[&str]]) -> Map<String, Value> {
    let Some(arguments) = input.as_object() else {
        return Map::new();
    };
    let name_in_use = |names: &&[&'_ str]| {
        let with_text = names.iter().find(|name| input[name].is_string());
        with_text.or(names.first()).map(|name| name.to_string())
    };
    let used: Vec<String> = known.iter().filter_map(name_in_use).collect();
    let is_unknown = |name: &String, value: &Value| {
        // What a wider sandbox is asked to allow has to be read on the card.
        let is_plain_switch = ESCAPE_ARGUMENTS.contains(&name.as_str())
            && !(is_on(value) && (value.is_object() || value.is_array()));
        !value.is_null()
            && !used.contains(name)
            && !HARMLESS_ARGUMENTS.contains(&name.as_str())
            && !is_plain_switch
            && name != DOMAINS_ARGUMENT
    };
    let left_over = arguments
        .iter()
        .filter(|(name, value)| is_unknown(name, value));
    left_over
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
