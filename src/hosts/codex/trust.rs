//! Codex's record of the hooks that its user has reviewed, under `[hooks.state]`.

use std::path::Path;

use serde_json::{Value, json};
use toml_edit::Item;

use crate::base::model::Sha256Hash;
use crate::hosts::setup::switches::InstalledHook;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
/// Codex waits no longer than this for the hooks of these events, whatever their time-out is.
const BRIEF_EVENTS: [&str; 2] = ["SessionEnd", "Interrupt"];
const BRIEF_TIMEOUT_SECONDS: u64 = 3;
/// The optional fields of a hook that are part of its hash.
const HASHED_FIELDS: &[&str] = &["additionalContextLimit", "onFailure", "statusMessage"];

/// Why Codex skips a hook.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum SkipReason {
    Untrusted,
    Changed,
    Disabled,
}

impl SkipReason {
    /// Looks the hook up in `states`, which is the `[hooks.state]` table.
    pub fn of(hook: &InstalledHook, hooks_file: &Path, states: Option<&Item>) -> Option<Self> {
        let Some(state) = states.and_then(|states| find_state(hook, hooks_file, states)) else {
            return Some(Self::Untrusted);
        };
        if state.get("enabled").and_then(Item::as_bool) == Some(false) {
            return Some(Self::Disabled);
        }
        match state.get("trusted_hash").and_then(Item::as_str) {
            None => Some(Self::Untrusted),
            Some(trusted) if trusted != hash(hook.event_name, hook.matcher, hook.json) => {
                Some(Self::Changed)
            }
            Some(_) => None,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Untrusted => "not trusted",
            Self::Changed => "changed since they were trusted",
            Self::Disabled => "disabled",
        }
    }
}

fn find_state<'a>(hook: &InstalledHook, hooks_file: &Path, states: &'a Item) -> Option<&'a Item> {
    let event = snake_case(hook.event_name);
    let place = format!("{event}:{}:{}", hook.group_index, hook.index_in_group);
    let state_under = |file: &Path| states.get(format!("{}:{place}", file.display()));
    state_under(hooks_file).or_else(|| {
        // Codex resolves the symlinks in `CODEX_HOME`.
        let folder = hooks_file.parent()?.canonicalize().ok()?;
        state_under(&folder.join(hooks_file.file_name()?))
    })
}

/// The hash by which Codex notices a change. It covers the hook with its defaults filled in.
fn hash(event_name: &str, matcher: Option<&str>, hook: &Value) -> String {
    let mut timeout = hook["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    if BRIEF_EVENTS.contains(&event_name) {
        timeout = timeout.min(BRIEF_TIMEOUT_SECONDS);
    }
    let mut handler = json!({
        "type": "command",
        "command": hook["command"],
        "timeout": timeout,
        "async": hook["async"] == true,
    });
    for &field in HASHED_FIELDS {
        if !hook[field].is_null() {
            handler[field] = hook[field].clone();
        }
    }
    let mut identity = json!({"event_name": snake_case(event_name), "hooks": [handler]});
    if let Some(matcher) = matcher {
        identity["matcher"] = json!(matcher);
    }
    identity.sort_all_objects();
    format!("sha256:{}", Sha256Hash::of(identity.to_string()))
}

fn snake_case(name: &str) -> String {
    let mut converted = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !converted.is_empty() {
            converted.push('_');
        }
        converted.push(letter.to_ascii_lowercase());
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are what Codex 0.177.3 lists for these hooks.
    #[test]
    fn hashes_are_those_of_codex() {
        let command = "/opt/bin/mudpuppy hook --host codex --home /home/ana/.mudpuppy";
        let gating = json!({"command": command, "onFailure": "block"});
        assert_eq!(
            hash("PreToolUse", Some(".*"), &gating),
            "sha256:26cdb52cbb2d2e016b51a9762a0675b6350c1afc15dec7058643175c4b5f60eb"
        );
        let short = json!({"command": command, "timeout": 30});
        assert_eq!(
            hash("SessionEnd", None, &short),
            "sha256:852b26195a9dab76df3348621ceffc90831ecc3a6fbb58519ba22e882dec5af6"
        );
        assert_eq!(
            hash("Stop", None, &short),
            "sha256:94cbb540eb8ac224b9628b612f640938928001a0dfd61df00987fc00cb844cc5"
        );
    }
}
