//! Finds the secrets in a prompt that have no known form, by the name under which they are given.

use std::ops::Range;

use crate::base::text::redact::{MASK_PREFIX, Masked, Redactor};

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

/// Masks the redactor's secrets and the named ones.
pub fn mask(text: &str, redactor: &Redactor) -> Masked {
    let mut text = redactor.mask(text).into_inner();
    for range in find(&text).into_iter().rev() {
        text.replace_range(range, &format!("{MASK_PREFIX}secret]"));
    }
    // Only the redactor can make `Masked` text.
    redactor.mask(&text)
}

/// `accessToken` and `x-api-key` are such names. `max_tokens` and `tokenizer` are not.
pub fn is_secret_name(name: &str) -> bool {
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
pub fn find(text: &str) -> Vec<Range<usize>> {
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
