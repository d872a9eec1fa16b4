//! Checks what would be sent to the provider for secrets and hidden characters.
//!
//! A secret that is missed here goes to another party. So beyond what the redactor finds, any value
//! counts as a secret if it is given under a name such as `password`.

use serde_json::Value;

use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::escape;
use crate::base::text::redact::{Redactor, is_secret_name};

const MAX_JSON_DEPTH: usize = 16;
const MAX_JSON_NODES: usize = 4096;

/// Fails if the text holds a secret or a hidden character.
pub fn check_text(text: &str, redactor: &Redactor) -> Result<(), ClassifierFailure> {
    if redactor.wary().has_secret(text) {
        return Err(ClassifierFailure::SecretInContext);
    }
    if text.lines().any(escape::has_hidden) {
        return Err(ClassifierFailure::InvalidInput);
    }
    Ok(())
}

struct JsonNode<'a> {
    value: &'a Value,
    depth: usize,
    /// The key of this value, or of one that contains it, is a secret's name.
    is_under_secret_name: bool,
}

/// Applies [`check_text`] to every key and string. It also fails for any value under a secret's
/// name, and for JSON that is too large or too deep.
pub fn check_json(root: &Value, redactor: &Redactor) -> Result<(), ClassifierFailure> {
    let mut visited = 0;
    let mut stack = vec![JsonNode {
        value: root,
        depth: 0,
        is_under_secret_name: false,
    }];
    while let Some(node) = stack.pop() {
        visited += 1;
        if visited > MAX_JSON_NODES || node.depth > MAX_JSON_DEPTH {
            return Err(ClassifierFailure::OversizedInput);
        }
        let child = |value| JsonNode {
            value,
            depth: node.depth + 1,
            is_under_secret_name: node.is_under_secret_name,
        };
        match node.value {
            Value::String(text) if node.is_under_secret_name && !text.is_empty() => {
                return Err(ClassifierFailure::SecretInContext);
            }
            Value::String(text) => check_text(text, redactor)?,
            Value::Number(number) => {
                if node.is_under_secret_name || !redactor.find(&number.to_string()).is_empty() {
                    return Err(ClassifierFailure::SecretInContext);
                }
            }
            Value::Array(items) => stack.extend(items.iter().map(child)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    check_text(key, redactor)?;
                    let mut field = child(value);
                    field.is_under_secret_name |= is_secret_field(key, value);
                    stack.push(field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
    // Some secrets show only in the whole, such as the contents of a file beside its path.
    if redactor.json_has_secret(root) {
        return Err(ClassifierFailure::SecretInContext);
    }
    Ok(())
}

/// A key that ends in `tokens` is a count if its value is a number, and a list of secrets if not.
fn is_secret_field(key: &str, value: &Value) -> bool {
    is_secret_name(key) || (key.to_lowercase().ends_with("tokens") && !value.is_number())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use ClassifierFailure::{InvalidInput, OversizedInput, SecretInContext};

    #[test]
    fn a_value_under_a_secret_name_is_found_and_masked() {
        let redactor = &Redactor::default();
        for text in [
            "DB_PASSWORD=hunter2 make",
            "login --token hunter2",
            r#"{"apiKey": "hunter2 3"}"#,
            "-H 'Authorization: Bearer hunter2'",
            "my API key is hunter2",
        ] {
            assert_eq!(check_text(text, redactor), Err(SecretInContext), "{text}");
            assert!(!redactor.wary().mask(text).contains("hunter"), "{text}");
        }
    }

    #[test]
    fn code_and_prose_about_tokens_are_no_secret() {
        for text in [
            "max_tokens=100",
            "fix the token parser",
            "tokenizer: fast",
            "--token $TOKEN",
            "if token == end",
            "token::Kind",
        ] {
            assert_eq!(check_text(text, &Redactor::default()), Ok(()), "{text}");
        }
    }

    #[test]
    fn json_is_refused_if_it_is_secret_hidden_or_too_large() {
        let redactor = Redactor::new(["a-stored-value".to_owned()]);
        let deep = (0..=MAX_JSON_DEPTH).fold(json!(1), |inner, _| json!([inner]));
        for (value, expected) in [
            (json!({"max_tokens": 9, "token": ""}), Ok(())),
            (json!({"dbPassword": "hunter2"}), Err(SecretInContext)),
            (json!({"pin_password": 1234}), Err(SecretInContext)),
            (json!({"secrets": [{"a": "b"}]}), Err(SecretInContext)),
            (
                json!({"args": ["mysql", "-phunter2"]}),
                Err(SecretInContext),
            ),
            (json!({"note": "a-stored-value"}), Err(SecretInContext)),
            (json!({"note": "a\u{200B}b"}), Err(InvalidInput)),
            (json!(vec![0; MAX_JSON_NODES]), Err(OversizedInput)),
            (deep, Err(OversizedInput)),
        ] {
            assert_eq!(check_json(&value, &redactor), expected, "{value}");
        }
    }
}
