//! Tells a value that could be a secret from a word, a path or a piece of code.

use super::generated::looks_generated;
use super::names::SecretName;
use crate::base::text::placeholder::is_placeholder;

/// Values that say that there is no secret, or that stand in for one.
#[rustfmt::skip]
const NON_VALUES: &[&str] = &[
    "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined", "empty", "unset",
    "set", "required", "optional", "enabled", "disabled", "auto", "default", "missing", "hidden",
    "masked", "string", "str", "value", "todo", "tbd", "placeholder", "example", "dummy", "fake",
    "include", "omit", "same-origin", "inherit", "read", "write", "bearer", "basic", "secret", "n/a",
    "stdin", "prompt", "env", "keep", "ok",
];
/// Types, and words that follow "the password is" or "--token" in a sentence.
#[rustfmt::skip]
const ORDINARY_WORDS: &[&str] = &[
    "text", "bytes", "number", "integer", "boolean", "bool", "object", "any", "unknown", "varchar",
    "the", "and", "for", "from", "with", "not", "that", "this", "then", "when", "will", "was", "are",
    "can", "has", "but", "via", "flag", "option", "argument", "parameter", "instead", "here",
    "there", "below", "above", "wrong", "right", "correct", "incorrect", "invalid", "valid", "weak",
    "strong", "short", "long", "blank", "safe", "unsafe", "secure", "insecure", "private", "public",
    "sensitive", "case-sensitive", "confidential", "different", "same", "fine", "good", "bad", "old",
    "new", "gone", "lost", "forgotten", "known", "shown", "sent", "kept", "reset", "stale", "present",
    "absent", "mandatory", "necessary", "temporary", "random", "unique", "elsewhere", "important",
    "never", "always", "ready", "active", "mine", "yours", "enough", "simple", "easy", "broken",
    "keychain", "keyring", "vault", "bitwarden", "lastpass", "keepass", "bcrypt", "scrypt",
    "plaintext", "mismatch", "error", "failure", "success", "input", "field", "hash", "again",
    "options", "flags", "arguments", "given", "taken", "chosen", "written", "stolen", "held", "left",
];
/// Names of types, formats and products that have a digit in them, without their last digits.
#[rustfmt::skip]
const TECHNICAL_WORDS: &[&str] = &[
    "u", "i", "f", "v", "int", "uint", "float", "bytes", "utf", "base", "sha", "md", "argon",
    "argon2id", "pbkdf", "oauth", "auth", "aes", "rsa", "hs", "rs", "es", "ed", "x", "erc", "uuid",
    "uint8array", "1password", "2fa", "python", "scram-sha", "utf-", "sha-", "aes-", "scram-sha-",
];
#[rustfmt::skip]
const FILE_EXTENSIONS: &[&str] = &[
    "json", "yaml", "yml", "toml", "txt", "pem", "key", "env", "md", "sh", "py", "js", "ts", "rs",
    "go", "conf", "ini", "log", "sql", "csv", "gpg", "so",
];

pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether this is no secret in any place: a placeholder, a variable, a path or an option.
pub fn is_never_secret(value: &str) -> bool {
    let is_bracketed = value.starts_with(['[', '{', '<']) && value.ends_with([']', '}', '>']);
    let is_file = is_path(value) && (value.contains('.') || value.starts_with('~'));
    // A generated password may start with any character.
    if looks_generated(value) && !is_bracketed && !is_file && !is_abbreviated(value) {
        return false;
    }
    let is_format = value.starts_with('%') && value.len() <= "%-10s".len();
    let is_pattern = value.starts_with(".*") || value.starts_with(".+");
    let is_option = value.starts_with('-') && !looks_random(value);
    !value.chars().any(char::is_alphanumeric)
        || value.starts_with(['[', '{', '<'])
        || is_format
        || is_literal(value)
        || is_pattern
        || is_option
        || is_placeholder(value.as_bytes())
        || is_abbreviated(value)
        || is_among(value, NON_VALUES)
        || is_path(value)
}

/// A version, a colour, a short hexadecimal number or a path in code.
fn is_literal(value: &str) -> bool {
    const MAX_HEX_DIGITS: usize = 8;
    let number = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']);
    let (number, _prerelease) = number.split_once('-').unwrap_or((number, ""));
    let is_version = number.contains('.')
        && number
            .chars()
            .all(|c| c.is_ascii_digit() || ".x*".contains(c));
    let digits = value.strip_prefix("0x").or_else(|| value.strip_prefix('#'));
    let is_hex = |it: &str| it.len() <= MAX_HEX_DIGITS && it.chars().all(|c| c.is_ascii_hexdigit());
    is_version || digits.is_some_and(is_hex) || (value.contains("::") && !looks_random(value))
}

/// `sk-...` and `ghp_xxxx` show only how a secret starts.
fn is_abbreviated(value: &str) -> bool {
    const MAX_SHOWN_BYTES: usize = 12;
    let shown = value.trim_end_matches(['x', 'X', '*', '.']);
    value.len() - shown.len() >= "...".len() && shown.len() <= MAX_SHOWN_BYTES
}

fn is_path(value: &str) -> bool {
    let starts_like_one = ["./", "../", "~/", "@/"]
        .iter()
        .any(|it| value.starts_with(it));
    // One base64 text in 64 starts with a slash.
    let is_absolute = value.starts_with('/') && (value.contains('.') || !looks_random(value));
    let extension = value.rsplit_once('.').map(|(_, extension)| extension);
    let is_file = extension.is_some_and(|it| FILE_EXTENSIONS.contains(&it));
    starts_like_one || is_absolute || is_file
}

pub fn is_ordinary_word(value: &str) -> bool {
    const ENDINGS: [&str; 6] = ["ed", "ing", "able", "ible", "ly", "less"];
    let is_word = value.chars().all(|c| c.is_alphabetic() || c == '-');
    let is_inflected = is_word && ENDINGS.iter().any(|ending| value.ends_with(ending));
    // In a script that has no spaces between its words, this is a whole sentence.
    let is_foreign = !value.bytes().any(|byte| byte.is_ascii_alphanumeric());
    value.len() <= 2
        || is_inflected
        || is_foreign
        || is_among(value, ORDINARY_WORDS)
        || is_technical(value)
}

/// A technical word, alone or joined to others, as in `base64-encoded` and `OAuth2/OIDC`.
fn is_technical(value: &str) -> bool {
    const MIN_TERM_BYTES: usize = 3;
    let is_term = |part: &str| part.len() >= MIN_TERM_BYTES && is_technical_word(part);
    let is_plain = |part: &str| part.chars().all(char::is_alphabetic) && !has_random_case(part);
    let is_size = |part: &str| matches!(part, "128" | "256" | "384" | "512");
    let mut parts = value.split(['-', '/']);
    is_technical_word(value)
        || (parts.clone().any(is_term)
            && parts.all(|it| is_term(it) || is_plain(it) || is_size(it))
            && value.contains(|c: char| c.is_ascii_digit()))
}

fn is_technical_word(value: &str) -> bool {
    const MAX_DIGITS: usize = 3;
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    value.len() - stem.len() <= MAX_DIGITS && is_among(stem, TECHNICAL_WORDS)
}

/// Whether no person would write this as a word, as with `hunter2`, `p@ss` or `dXNlcjpwYXNz`.
pub fn looks_made_up(value: &str) -> bool {
    const MIN_BYTES: usize = 5;
    let has_letter = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let inside = value.trim_matches(['!', '*', '#', '@']);
    let has_symbol = inside.contains(['!', '@', '#', '%', '^', '*', '+', '$', '=', '&']);
    let is_mixed = has_digit || has_symbol || has_random_case(value);
    value.len() >= MIN_BYTES
        && has_letter
        && is_mixed
        && !is_technical(value)
        && !is_quantity(value)
}

/// `15min`, `256-bit` or `12-character`.
fn is_quantity(value: &str) -> bool {
    #[rustfmt::skip]
    const UNITS: &[&str] = &[
        "s", "ms", "m", "min", "h", "d", "k", "bit", "byte", "char", "character", "digit", "day",
        "hour", "minute",
    ];
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.".contains(c));
    is_among(unit, UNITS) || is_among(unit.trim_end_matches('s'), UNITS)
}

/// Whether a machine seems to have made this.
pub fn looks_random(value: &str) -> bool {
    const MIN_BYTES: usize = 16;
    const MIN_DIGIT_RUNS: usize = 3;
    let pairs = value.as_bytes().array_windows();
    let digit_runs = pairs.filter(|[a, b]| a.is_ascii_alphabetic() && b.is_ascii_digit());
    value.len() >= MIN_BYTES && (digit_runs.count() >= MIN_DIGIT_RUNS || has_random_case(value))
}

/// In `camelCase` a capital starts a word, so there are far fewer of them.
fn has_random_case(value: &str) -> bool {
    const BYTES_PER_CHANGE: usize = 5;
    let pairs = value.as_bytes().array_windows();
    let changes = pairs.filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let changes = changes.count();
    changes >= 2 && changes * BYTES_PER_CHANGE >= value.len()
}

/// Whether code could mean a variable or a type by this, as by `self.pw` or `SecretStr`.
pub fn is_reference(value: &str) -> bool {
    let value = value.trim_start_matches(['*', '@', ':', '!']);
    let is_identifier = !value.starts_with(|c: char| c.is_ascii_digit())
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.?!".contains(c));
    if !is_identifier || looks_random(value) {
        return false;
    }
    let is_member = value
        .split('.')
        .skip(1)
        .any(|it| it.starts_with(char::is_alphabetic));
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_capital_inside = value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    let is_compound = value.contains('_') || (has_capital_inside && !has_random_case(value));
    is_member || (!has_digit && (is_compound || SecretName::of(value).is_some()))
}

/// Whether this names a variable of the environment, as `"GITHUB_TOKEN"` does.
pub fn is_variable_name(value: &str) -> bool {
    value.contains('_')
        && value
            .bytes()
            .all(|it| it.is_ascii_uppercase() || it == b'_')
}

/// Whether this starts with a host's name or address.
pub fn starts_with_host(text: &str) -> bool {
    let host = text.split(['/', ':', '?', '#']).next().unwrap_or(text);
    let Some((_, ending)) = host.rsplit_once('.') else {
        return false;
    };
    let is_name = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    is_name || host.parse::<std::net::Ipv4Addr>().is_ok()
}

/// Whether this is a message for a user, such as "Too short" or "Forgot it?".
pub fn is_message(value: &str) -> bool {
    let words = value.trim_end_matches(['?', '.', '!']);
    let Some((_, last)) = words.rsplit_once(' ') else {
        return false;
    };
    words.starts_with(char::is_uppercase)
        && words
            .chars()
            .all(|c| c.is_alphabetic() || " ,-".contains(c))
        && (value.ends_with(['?', '.']) || is_ordinary_word(last))
}

/// Whether several words could be a passphrase. A label or a command line could not.
pub fn may_be_passphrase(value: &str) -> bool {
    const MAX_WORDS: usize = 8;
    const SENTENCE_WORDS: &[&str] = &["must", "should", "please", "enter", "not", "invalid"];
    let is_telling = |word: &str| {
        word.starts_with('-')
            || word.contains('/')
            || is_among(word, SENTENCE_WORDS)
            || (SecretName::of(word).is_some() && !looks_made_up(word))
    };
    let mut words = value.split(' ');
    value.trim() == value && words.clone().count() <= MAX_WORDS && !words.any(is_telling)
}
