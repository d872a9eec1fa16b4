//! What must not leave the machine. Here a value is a secret by its name too, since a miss goes to another party.

use std::ops::Range;

use serde_json::Value;

use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::escape;
use crate::base::text::redact::Masked;
use crate::base::text::redact::{MASK_PREFIX, Redactor};

const DEEPEST: usize = 16;
const MOST_NODES: usize = 4096;
const SECRET_ENDINGS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "authorization",
    "secretkey",
    "accesskey",
    "privatekey",
    "credentials",
    "cookie",
    "passwords",
    "secrets",
];

/// `accessToken` and `x-api-key` are such names. `max_tokens` and `tokenizer` are not.
fn is_secret_name(name: &str) -> bool {
    let bare: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    SECRET_ENDINGS.iter().any(|ending| bare.ends_with(ending))
}

/// `password=…`, `"token": "…"`, `--secret …`, `API key is …`.
fn named_values(text: &str) -> Vec<Range<usize>> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let (mut found, mut end, mut previous) = (Vec::new(), 0, "");
    while let Some(start) = text[end..].find(is_in_name).map(|at| end + at) {
        end = text[start..]
            .find(|c| !is_in_name(c))
            .map_or(text.len(), |length| start + length);
        let name = &text[start..end];
        let is_key = std::mem::replace(&mut previous, name).eq_ignore_ascii_case("api")
            && name.eq_ignore_ascii_case("key");
        if !is_key && !is_secret_name(name) {
            continue;
        }
        let after = text[end..].trim_start_matches(['"', '\'', '\\', ' ', '\t']);
        let assigned = after
            .strip_prefix([':', '='])
            .filter(|value| !value.starts_with([':', '=']));
        let said = after
            .strip_prefix("is ")
            .filter(|_| is_key || name.to_lowercase().starts_with("pass"));
        let Some(value) = assigned
            .or(said)
            .or(Some(after).filter(|after| name.starts_with("--") && !after.starts_with('-')))
        else {
            continue;
        };
        let value = value.trim_start_matches([' ', '\t', '\\']);
        let quote = value.chars().next().filter(|c| "\"'".contains(*c));
        let value = value.trim_start_matches(['"', '\'']);
        let value = ["Bearer ", "Basic ", "Token "]
            .iter()
            .find_map(|scheme| value.strip_prefix(scheme))
            .unwrap_or(value);
        let length = value
            .find(|c: char| {
                quote.map_or(c.is_whitespace() || "\"'".contains(c), |quote| c == quote)
            })
            .unwrap_or(value.len());
        if length > 0 && !value.starts_with('$') {
            end = text.len() - value.len() + length;
            found.push(end - length..end);
        }
    }
    found
}

pub fn flaw_in(text: &str, redactor: &Redactor) -> Option<ClassifierFailure> {
    if !redactor.find(text).is_empty() || !named_values(text).is_empty() {
        return Some(ClassifierFailure::SecretInContext);
    }
    text.lines()
        .any(escape::has_hidden)
        .then_some(ClassifierFailure::InvalidInput)
}

pub fn masked(text: &str, redactor: &Redactor) -> Masked {
    let mut text = redactor.mask(text).into_inner();
    for value in named_values(&text).into_iter().rev() {
        text.replace_range(value, &format!("{MASK_PREFIX}secret]"));
    }
    redactor.mask(&text)
}

pub fn check(value: &Value, redactor: &Redactor) -> Result<(), ClassifierFailure> {
    let (mut nodes, mut open) = (0, vec![(value, 0, false)]);
    while let Some((value, depth, is_named)) = open.pop() {
        nodes += 1;
        if nodes > MOST_NODES || depth > DEEPEST {
            return Err(ClassifierFailure::OversizedInput);
        }
        match value {
            Value::String(text) if is_named && !text.is_empty() => {
                return Err(ClassifierFailure::SecretInContext);
            }
            Value::Number(number) if is_named || !redactor.find(&number.to_string()).is_empty() => {
                return Err(ClassifierFailure::SecretInContext);
            }
            Value::String(text) => flaw_in(text, redactor).map_or(Ok(()), Err)?,
            Value::Array(items) => {
                open.extend(items.iter().map(|item| (item, depth + 1, is_named)))
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    flaw_in(name, redactor).map_or(Ok(()), Err)?;
                    let holds_tokens =
                        !field.is_number() && name.to_lowercase().ends_with("tokens");
                    open.push((
                        field,
                        depth + 1,
                        is_named || is_secret_name(name) || holds_tokens,
                    ));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_under_a_secrets_name_is_one() {
        let redactor = &Redactor::default();
        for text in [
            "DB_PASSWORD=hunter2 make",
            "login --token hunter2",
            r#"{"apiKey": "hunter2 3"}"#,
            "-H 'Authorization: Bearer hunter2'",
            "my API key is hunter2",
        ] {
            assert_eq!(
                flaw_in(text, redactor),
                Some(ClassifierFailure::SecretInContext),
                "{text}"
            );
            assert!(!masked(text, redactor).contains("hunter"), "{text}");
        }
        for text in [
            "max_tokens=100",
            "fix the token parser",
            "tokenizer: fast",
            "--token $TOKEN",
            "if token == end",
            "token::Kind",
        ] {
            assert_eq!(flaw_in(text, redactor), None, "{text}");
        }
        let checked = [
            json!({"max_tokens": 9, "token": ""}),
            json!({"pin_password": 1234}),
            json!({"secrets": [{"a": "b"}]}),
        ]
        .map(|value| check(&value, redactor).is_ok());
        assert_eq!(checked, [true, false, false]);
    }
}
