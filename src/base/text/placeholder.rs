//! Tells a placeholder from a credential. In doubt a text is a credential, and is masked.

/// What a credential is called in an example.
const NAMES: &[&str] = &[
    "password", "passwd", "pass", "pwd", "token", "key", "apikey", "redacted",
];
/// Words that an example puts around such a name.
const QUALIFIERS: &[&str] = &[
    "your", "my", "the", "insert", "example", "here", "goes", "db", "database", "user", "api",
    "access", "auth", "bot", "secret",
];

/// Whether `text`, which stands in a credential's place, only shows where one would go.
///
/// `<password>` and `{{password}}` never get here, because no credential has such brackets.
pub fn is_placeholder(text: &[u8]) -> bool {
    let is_crossed_out = text.iter().all(|byte| b"xX*._-".contains(byte));
    is_crossed_out || is_variable(text) || is_description(text)
}

/// `$NAME` in a shell, `%NAME%` on Windows, or `%s` in a format string.
fn is_variable(text: &[u8]) -> bool {
    let is_name_byte = |byte: &u8| byte.is_ascii_uppercase() || *byte == b'_';
    match text {
        [b'$', ..] | b"%s" => true,
        [b'%', name @ .., b'%'] => name.iter().all(is_name_byte),
        _ => false,
    }
}

/// Whether `text` is a name with nothing but qualifiers around it, as in `your-db-password`.
fn is_description(text: &[u8]) -> bool {
    let mut rest = text;
    let mut has_name = false;
    while let [first, after_first @ ..] = rest {
        if b"-_".contains(first) {
            rest = after_first;
        } else if let Some(after_name) = strip_word(rest, NAMES) {
            has_name = true;
            rest = after_name;
        } else if let Some(after_qualifier) = strip_word(rest, QUALIFIERS) {
            rest = after_qualifier;
        } else {
            return false;
        }
    }
    has_name
}

/// Removes the first of `words` that `text` starts with, in any case.
fn strip_word<'a>(text: &'a [u8], words: &[&str]) -> Option<&'a [u8]> {
    words.iter().find_map(|word| {
        let (start, rest) = text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
    })
}
