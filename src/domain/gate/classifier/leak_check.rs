//! Checks what would be sent to the provider for secrets and hidden characters.
//!
//! A secret that is missed here goes to another party. So beyond what the redactor finds, any value
//! counts as a secret if it is given under a name such as `password`.

use std::ops::Range;

use serde_json::Value;

use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::escape;
use crate::base::text::redact::{MASK_PREFIX, Masked, Redactor};

const MAX_JSON_DEPTH: usize = 16;
const MAX_JSON_NODES: usize = 4096;
const SECRET_NAME_ENDINGS: [&str; 14] = [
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
const AUTH_SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "Token "];
const QUOTES: [char; 2] = ['"', '\''];

/// Fails if the text holds a secret or a hidden character.
pub fn check_text(text: &str, redactor: &Redactor) -> Result<(), ClassifierFailure> {
    if !redactor.find(text).is_empty() || !named_secrets(text).is_empty() {
        return Err(ClassifierFailure::SecretInContext);
    }
    if text.lines().any(escape::has_hidden) {
        return Err(ClassifierFailure::InvalidInput);
    }
    Ok(())
}

/// Masks the redactor's secrets and the named ones.
pub fn mask(text: &str, redactor: &Redactor) -> Masked {
    let mut text = redactor.mask(text).into_inner();
    for range in named_secrets(&text).into_iter().rev() {
        text.replace_range(range, &format!("{MASK_PREFIX}secret]"));
    }
    // Only the redactor can make `Masked` text.
    redactor.mask(&text)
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
    Ok(())
}

/// A key that ends in `tokens` is a count if its value is a number, and a list of secrets if not.
fn is_secret_field(key: &str, value: &Value) -> bool {
    is_secret_name(key) || (key.to_lowercase().ends_with("tokens") && !value.is_number())
}

/// `accessToken` and `x-api-key` are such names. `max_tokens` and `tokenizer` are not.
fn is_secret_name(name: &str) -> bool {
    let letters: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect();
    SECRET_NAME_ENDINGS
        .iter()
        .any(|ending| letters.ends_with(ending))
}

/// Finds the values in `password=…`, `"token": "…"`, `--secret …` and `API key is …`.
fn named_secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut rest = text;
    let mut previous_word = "";
    while let Some((word, after_word)) = next_word(rest) {
        rest = after_word;
        if let Some(after_separator) = strip_separator(previous_word, word, after_word)
            && let Some((value, after_value)) = split_value(after_separator)
        {
            let end = text.len() - after_value.len();
            found.push(end - value.len()..end);
            rest = after_value;
        }
        previous_word = word;
    }
    found
}

/// Returns the first word that could be a name or an option, and the text after it.
fn next_word(text: &str) -> Option<(&str, &str)> {
    let is_word_char = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let text = &text[text.find(is_word_char)?..];
    let length = text.find(|c| !is_word_char(c)).unwrap_or(text.len());
    Some(text.split_at(length))
}

/// If `word` names a secret and a value follows, returns the text from that value on.
fn strip_separator<'a>(previous_word: &str, word: &str, after_word: &'a str) -> Option<&'a str> {
    let is_api_key = previous_word.eq_ignore_ascii_case("api") && word.eq_ignore_ascii_case("key");
    if !is_api_key && !is_secret_name(word) {
        return None;
    }
    let rest = after_word.trim_start_matches(['"', '\'', '\\', ' ', '\t']);
    // `token == end` and `token::Kind` are code, and assign nothing.
    if let Some(value) = rest.strip_prefix([':', '='])
        && !value.starts_with([':', '='])
    {
        return Some(value);
    }
    // "The token is expired" is ordinary prose, so "is" counts only for passwords and API keys.
    if let Some(value) = rest.strip_prefix("is ")
        && (is_api_key || word.to_lowercase().starts_with("pass"))
    {
        return Some(value);
    }
    let is_option_with_value = word.starts_with("--") && !rest.starts_with('-');
    is_option_with_value.then_some(rest)
}

/// Returns the value at the start of `text`, without quotes or scheme, and the text after it. An
/// empty value or a shell variable is no secret.
fn split_value(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches([' ', '\t', '\\']);
    let opening_quote = text.chars().next().filter(|first| QUOTES.contains(first));
    let text = text.trim_start_matches(QUOTES);
    let text = AUTH_SCHEMES
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))
        .unwrap_or(text);
    let end = match opening_quote {
        Some(quote) => text.find(quote),
        None => text.find(|c: char| c.is_whitespace() || QUOTES.contains(&c)),
    };
    let (value, rest) = text.split_at(end.unwrap_or(text.len()));
    (!value.is_empty() && !value.starts_with('$')).then_some((value, rest))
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
            assert!(!mask(text, redactor).contains("hunter"), "{text}");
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
            (json!({"note": "a-stored-value"}), Err(SecretInContext)),
            (json!({"note": "a\u{200B}b"}), Err(InvalidInput)),
            (json!(vec![0; MAX_JSON_NODES]), Err(OversizedInput)),
            (deep, Err(OversizedInput)),
        ] {
            assert_eq!(check_json(&value, &redactor), expected, "{value}");
        }
    }
}
