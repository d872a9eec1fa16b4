//! Tells from a name, such as `DB_PASSWORD` or `x-api-key`, what it holds.

use super::vocabulary::is_among;

/// How surely a name announces a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SecretName {
    /// A person chose the value, so it may be any word or several.
    Password,
    /// `api_key` or `GITHUB_TOKEN`.
    Key,
    /// `token` or `auth`, which have other meanings too.
    Vague,
    /// `STRIPE_KEY` or `sig`, which count only with a long random value.
    Faint,
    Cookie,
}

impl SecretName {
    /// The label for the mask.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Cookie => "cookie",
            Self::Key | Self::Vague | Self::Faint => "credential",
        }
    }

    pub fn of(name: &str) -> Option<Self> {
        let (mut rest, mut word) = split_last_word(name);
        if !rest.is_empty() && is_among(word, VARIANTS) {
            (rest, word) = split_last_word(rest);
        }
        let qualifier = || split_last_word(rest).1;
        let is_variable = || !name.bytes().any(|byte| byte.is_ascii_lowercase());
        let is = |wanted: &str| word.eq_ignore_ascii_case(wanted);
        let ends = |ending: &str| ends_with(word, ending);
        // Every word of a text gets here, and most are told apart by their last letter.
        match word.bytes().last()?.to_ascii_lowercase() {
            b'd' if ends("password") || ends("passwd") => Some(Self::Password),
            // `PWD` is the working folder.
            b'd' if is("pwd") && name != "PWD" => Some(Self::Password),
            b'e' if ends("passphrase") || is("passcode") => Some(Self::Password),
            b'e' if is("cookie") => Some(Self::Cookie),
            b's' if is("sshpass") || is("dbpass") || is("requirepass") => Some(Self::Password),
            b's' | b'w' if is("pass") || is("pw") => {
                let has_owner = is_among(qualifier(), PASS_OWNERS);
                Some(if has_owner {
                    Self::Password
                } else {
                    Self::Vague
                })
            }
            b's' | b'l' if is("credentials") || is("credential") => Some(Self::Vague),
            b'h' if is("auth") => Some(Self::Vague),
            b'n' if is("authorization") => Some(Self::Key),
            b'n' if ends("token") && is_among(qualifier(), OTHER_TOKENS) => None,
            b't' if is("secret") && is_among(qualifier(), SECRET_OBJECTS) => Some(Self::Faint),
            b'n' | b't' if ends("token") || ends("secret") => {
                let is_bare = qualifier().is_empty() && (is("token") || is("secret"));
                Some(if is_bare && !is_variable() {
                    Self::Vague
                } else {
                    Self::Key
                })
            }
            b't' if is("pat") && is_variable() => Some(Self::Faint),
            b'y' if ends("key") => {
                let glued = &word[..word.len() - "key".len()];
                let owner = if glued.is_empty() { qualifier() } else { glued };
                if is_key_owner(owner) {
                    return Some(Self::Key);
                }
                let may_be_secret = glued.is_empty() && !is_among(owner, OTHER_KEYS);
                (may_be_secret && is_variable()).then_some(Self::Faint)
            }
            _ => None,
        }
    }
}

/// What may follow a telling name, as in `API_KEY_PROD`.
#[rustfmt::skip]
const VARIANTS: &[&str] = &[
    "prod", "production", "staging", "dev", "test", "live", "local", "old", "new", "base", "value",
];
#[rustfmt::skip]
const PASS_OWNERS: &[&str] = &[
    "db", "database", "mysql", "pg", "postgres", "redis", "mongo", "smtp", "mail", "email", "ftp",
    "ssh", "admin", "root", "user", "auth", "default", "login", "ldap", "vpn", "wifi", "key",
];
#[rustfmt::skip]
const KEY_OWNERS: &[&str] = &[
    "api", "secret", "access", "private", "encryption", "signing", "master", "license", "account",
    "auth", "app", "application", "role", "admin", "subscription", "shared", "consumer", "hmac",
];
/// Under `existingSecret` stands the name of an object of Kubernetes.
const SECRET_OBJECTS: &[&str] = &["existing", "pull", "tls", "external"];
/// Tokens of parsers, language models and paged lists.
#[rustfmt::skip]
const OTHER_TOKENS: &[&str] = &[
    "page", "next", "prev", "previous", "continuation", "pagination", "sync", "cancel", "per",
    "cancellation", "eos", "bos", "pad", "unk", "sep", "cls", "mask", "start", "end", "stop", "max",
    "first", "last", "current", "design", "idempotency", "progress",
];
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "public", "pub", "publishable", "cache", "sort", "primary", "foreign", "partition", "object",
    "idempotency", "storage", "gpg", "host", "project", "issue",
];
/// Variables and settings whose value is run, or decides what is run.
#[rustfmt::skip]
const CODE_NAME_ENDINGS: &[&str] = &[
    "command", "cmd", "path", "options", "opts", "opt", "flags", "args", "preload", "libraries",
    "shell", "editor", "visual", "pager", "browser", "process", "helper", "exec", "program",
    "script", "scripts", "askpass", "wrapper", "startup", "registry", "proxy", "_env",
    "_ssh", "_bin", "dir", "home", "_diff", "lessopen",
];
const CODE_NAMES: &[&str] = &["env", "ifs", "cc", "cxx", "git", "ps", "prompt"];

pub fn is_key_owner(word: &str) -> bool {
    is_among(word, KEY_OWNERS)
}

/// Whether the value under this name is a command or chooses one, as that of `LD_PRELOAD` does.
pub fn names_code(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_ending = CODE_NAME_ENDINGS.iter().any(|it| ends_with(name, it));
    has_ending || is_among(name, CODE_NAMES)
}

/// The widest reading of a name. `page_token` and `secrets` count, and `max_tokens` does not.
pub fn is_secret_name(name: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: &[&str] = &[
        "password", "passwd", "passphrase", "secret", "token", "apikey", "authorization",
        "secretkey", "accesskey", "privatekey", "credentials", "cookie", "passwords", "secrets",
    ];
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    ENDINGS.iter().any(|ending| ends_with(&letters, ending))
}

fn ends_with(text: &str, ending: &str) -> bool {
    let start = text.len().checked_sub(ending.len());
    start.is_some_and(|start| text.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
}

/// Splits `db_password2` into `db_` and `password`, and `apiKey` into `api` and `Key`.
fn split_last_word(name: &str) -> (&str, &str) {
    let bytes = name.as_bytes();
    let Some(last) = bytes.iter().rposition(u8::is_ascii_alphabetic) else {
        return ("", "");
    };
    let mut start = last;
    while start > 0 && bytes[start - 1].is_ascii_alphabetic() {
        if bytes[start].is_ascii_uppercase() && bytes[start - 1].is_ascii_lowercase() {
            break;
        }
        start -= 1;
    }
    (&name[..start], &name[start..=last])
}
