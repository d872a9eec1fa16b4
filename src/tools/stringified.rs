//! Reads arguments that were sent as JSON inside a string, such as `"7"` for a number.
//!
//! Some models and hosts send every argument that way. The tool's schema says where a string
//! cannot have been meant, so a text that happens to look like JSON stays a text.

use serde_json::{Map, Value};

use crate::base::text::json;

/// Decodes each stringified field of `object`, at any depth that `schema` describes.
pub fn decode_fields(object: &mut Map<String, Value>, schema: &Value) {
    for (name, field) in object {
        decode(field, &schema["properties"][name]);
    }
}

fn decode(value: &mut Value, schema: &Value) {
    let Some(wanted_type) = schema["type"].as_str() else {
        return;
    };
    if let Value::String(text) = value
        && let Ok(decoded) = serde_json::from_str(&json::repair(text.as_bytes()))
        && can_replace_string(&decoded, wanted_type)
    {
        *value = decoded;
    }
    match value {
        Value::Object(object) => decode_fields(object, schema),
        Value::Array(items) => {
            for item in items {
                decode(item, &schema["items"]);
            }
        }
        _ => {}
    }
}

fn can_replace_string(decoded: &Value, wanted_type: &str) -> bool {
    match wanted_type {
        "array" => decoded.is_array(),
        "object" => decoded.is_object(),
        "boolean" => decoded.is_boolean(),
        "integer" | "number" => decoded.is_number(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::tools::registry;

    #[test]
    fn a_string_is_decoded_only_where_the_schema_wants_the_type_that_it_holds() {
        let edit = json!({"old": "1", "new": "[]"});
        for (tool, sent, expected) in [
            (
                "memory_add",
                json!({"content": "42", "tags": "[\"7\"]", "importance": " 3"}),
                json!({"content": "42", "tags": ["7"], "importance": 3}),
            ),
            (
                "memory_add",
                json!({"tags": "7", "importance": "high"}),
                json!({"tags": "7", "importance": "high"}),
            ),
            (
                "soul_propose_update",
                json!({"edits": [edit.to_string()]}),
                json!({"edits": [edit]}),
            ),
            // This argument may have any type, so the string may be what is meant.
            ("config_set", json!({"value": "1"}), json!({"value": "1"})),
        ] {
            let sent = sent.as_object().unwrap().clone();
            let arguments = registry::find(tool).unwrap().clean_arguments(sent);
            assert_eq!(json!(arguments), expected);
        }
    }
}
