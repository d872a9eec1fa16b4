//! Decides whether a current answer still has everything that a released answer had.

use serde_json::{Value, json};

/// In a released answer, this stands for any string.
pub const ANY_TEXT: &str = "<text>";
/// In a released answer, this stands for any number.
pub const ANY_NUMBER: &str = "<number>";

/// Describes whatever `current` has lost or changed. Additions are no difference.
pub fn differences(path: &str, released: &Value, current: &Value) -> Vec<String> {
    match (released, current) {
        (Value::Object(released), Value::Object(current)) => released
            .iter()
            .flat_map(|(name, value)| {
                let path = format!("{path}.{name}");
                match current.get(name) {
                    Some(current) => differences(&path, value, current),
                    None => vec![format!("{path} is gone")],
                }
            })
            .collect(),
        (Value::Array(released), Value::Array(current)) => {
            list_differences(path, released, current)
        }
        (_, Value::String(_)) if released == ANY_TEXT => Vec::new(),
        (_, Value::Number(_)) if released == ANY_NUMBER => Vec::new(),
        _ if released == current => Vec::new(),
        _ => vec![format!("{path} was {released} and is now {current}")],
    }
}

fn list_differences(path: &str, released: &[Value], current: &[Value]) -> Vec<String> {
    let has_only_plain_values = released
        .iter()
        .all(|item| !item.is_object() && item != ANY_TEXT);
    // The first two are JSON Schema keywords. A tool may require less, and may accept more.
    let is_compatible = if path.ends_with(".required") {
        current.iter().all(|name| released.contains(name))
    } else if path.ends_with(".enum") {
        released.iter().all(|choice| current.contains(choice))
    } else if has_only_plain_values {
        released == current
    } else {
        return missing_items(path, released, current);
    };
    if is_compatible {
        return Vec::new();
    }
    vec![format!(
        "{path} was {} and is now {}",
        json!(released),
        json!(current)
    )]
}

/// Items may move, since a later build can put new ones between them.
fn missing_items(path: &str, released: &[Value], current: &[Value]) -> Vec<String> {
    let mut found = Vec::new();
    for (index, item) in released.iter().enumerate() {
        let path = format!("{path}[{index}]");
        // Starting at the same position usually finds the item at once.
        let (before, after) = current.split_at(index.min(current.len()));
        let compare = |candidate| differences(&path, item, candidate);
        if after
            .iter()
            .chain(before)
            .any(|candidate| compare(candidate).is_empty())
        {
            continue;
        }
        let closest = current.iter().map(compare).min_by_key(Vec::len);
        found.extend(closest.unwrap_or_else(|| vec![format!("{path} is gone")]));
    }
    found
}

#[test]
fn additions_pass() {
    for (released, current) in [
        (json!({"id": 1}), json!({"id": 1, "new": 2})),
        (json!([{"id": 1}]), json!([{"id": 2}, {"id": 1}])),
        (json!({"message": ANY_TEXT}), json!({"message": "Reworded"})),
        (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]})),
        (json!({"required": ["a"]}), json!({"required": []})),
    ] {
        assert_eq!(differences("", &released, &current), Vec::<String>::new());
    }
}

#[test]
fn removals_and_changes_fail() {
    for (released, current) in [
        (json!({"id": null}), json!({})),
        (json!({"id": 1}), json!({"id": "1"})),
        (json!({"status": "done"}), json!({"status": "ok"})),
        (json!([{"id": 1}, {"id": 2}]), json!([{"id": 1}])),
        (json!([{"id": 1}]), json!([])),
        (json!({"message": ANY_TEXT}), json!({"message": null})),
        (json!({"seq": ANY_NUMBER}), json!({"seq": "1"})),
        (json!({"tags": []}), json!({"tags": ["a"]})),
        (json!({"enum": ["a", "b"]}), json!({"enum": ["a"]})),
        (json!({"required": []}), json!({"required": ["a"]})),
    ] {
        assert_eq!(
            differences("", &released, &current).len(),
            1,
            "{released} to {current}"
        );
    }
}
