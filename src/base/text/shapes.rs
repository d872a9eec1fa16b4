//! Finds credentials in text by their published formats.
//!
//! One pass looks for the *anchors*: fixed strings, such as `ghp_`, that a format always contains.
//! The bytes around each anchor are then checked against that format. Nothing is guessed from
//! entropy, so hashes and ids are left alone.
//!
//! A match contains only characters of the credential's own alphabet and never spans a line.
//! Masking it therefore cannot hide part of a command or change a line number.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::placeholder::is_placeholder;
use super::scanner::Scanner;

/// A secret that was found in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct SecretMatch {
    /// Where the secret is, in bytes.
    pub range: Range<usize>,
    /// The label for its mask, such as `github`.
    pub kind: &'static str,
}

/// Says whether a byte may occur in a credential.
type Alphabet = fn(u8) -> bool;

const ALPHANUMERIC: Alphabet = |byte| byte.is_ascii_alphanumeric();
const IDENTIFIER: Alphabet = |byte| byte.is_ascii_alphanumeric() || byte == b'_';
const URL_SAFE: Alphabet = |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
const BASE64: Alphabet = |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
const UPPER_CASE: Alphabet = |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit();

/// How to recognise a credential once one of its anchors is found.
#[derive(Clone, Copy)]
enum SecretShape {
    /// The anchor is a prefix, and at least `min_length` bytes of the alphabet follow it.
    Prefixed {
        alphabet: Alphabet,
        min_length: usize,
    },
    Jwt,
    BearerToken,
    PemPrivateKey,
    UrlPassword,
    TelegramToken,
    /// The anchor starts an address whose last part is the secret.
    Webhook,
    /// An AWS secret key has no prefix, so its anchor is the name that it is assigned to.
    AwsSecretKey,
}

struct SecretFormat {
    kind: &'static str,
    anchors: &'static [&'static str],
    shape: SecretShape,
}

const fn anchored(
    kind: &'static str,
    anchors: &'static [&'static str],
    shape: SecretShape,
) -> SecretFormat {
    SecretFormat {
        kind,
        anchors,
        shape,
    }
}

const fn prefixed(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    min_length: usize,
) -> SecretFormat {
    anchored(
        kind,
        prefixes,
        SecretShape::Prefixed {
            alphabet,
            min_length,
        },
    )
}

#[rustfmt::skip]
const FORMATS: &[SecretFormat] = &[
    prefixed("github", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], ALPHANUMERIC, 20),
    prefixed("github", &["github_pat_"], IDENTIFIER, 22),
    prefixed("gitlab", &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-"], URL_SAFE, 20),
    prefixed("anthropic", &["sk-ant-"], URL_SAFE, 20),
    prefixed("openai", &["sk-proj-", "sk-svcacct-", "sk-admin-"], URL_SAFE, 20),
    prefixed("openai", &["sk-"], ALPHANUMERIC, 20),
    prefixed("stripe", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], ALPHANUMERIC, 16),
    prefixed("stripe", &["whsec_"], ALPHANUMERIC, 16),
    prefixed("aws", &["AKIA", "ASIA"], UPPER_CASE, 16),
    prefixed("google", &["AIza"], URL_SAFE, 30),
    prefixed("google", &["ya29.", "GOCSPX-"], URL_SAFE, 20),
    prefixed("slack", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-"], URL_SAFE, 16),
    prefixed("slack", &["xapp-"], URL_SAFE, 16),
    prefixed("npm", &["npm_"], ALPHANUMERIC, 30),
    prefixed("huggingface", &["hf_"], ALPHANUMERIC, 30),
    anchored("jwt", &["eyJ"], SecretShape::Jwt),
    anchored("bearer", &["Bearer ", "bearer ", "BEARER "], SecretShape::BearerToken),
    anchored("private-key", PEM_HEADER_ENDINGS, SecretShape::PemPrivateKey),
    anchored("password", &["://"], SecretShape::UrlPassword),
    anchored("telegram", &[":"], SecretShape::TelegramToken),
    anchored("webhook", WEBHOOK_ADDRESSES, SecretShape::Webhook),
    anchored("aws", AWS_SECRET_NAMES, SecretShape::AwsSecretKey),
];

const PEM_HEADER_ENDINGS: &[&str] = &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
#[rustfmt::skip]
const WEBHOOK_ADDRESSES: &[&str] = &[
    "hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/",
];
const AWS_SECRET_NAMES: &[&str] = &["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"];

/// A DFA scans several times faster than an NFA but takes half a millisecond longer to build, so
/// it is used only for texts of at least this size.
const MIN_BYTES_FOR_DFA: usize = 4096;

static NFA_SEARCHER: LazyLock<AnchorSearcher> =
    LazyLock::new(|| AnchorSearcher::new(AhoCorasickKind::NoncontiguousNFA));
static DFA_SEARCHER: LazyLock<AnchorSearcher> =
    LazyLock::new(|| AnchorSearcher::new(AhoCorasickKind::DFA));

/// Searches for the anchors of all formats at once.
struct AnchorSearcher {
    automaton: AhoCorasick,
    /// The format of each anchor, by the automaton's pattern id.
    formats: Vec<&'static SecretFormat>,
}

impl AnchorSearcher {
    #[expect(
        clippy::expect_used,
        reason = "a few fixed literals are far below the automaton's size limit"
    )]
    fn new(kind: AhoCorasickKind) -> Self {
        let mut anchors = Vec::new();
        let mut formats = Vec::new();
        for format in FORMATS {
            for anchor in format.anchors {
                anchors.push(anchor);
                formats.push(format);
            }
        }
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(kind))
            .build(anchors)
            .expect("the anchors compile");
        Self { automaton, formats }
    }
}

/// Finds everything in `text` that has the format of a credential.
pub fn find(text: &str) -> Vec<SecretMatch> {
    let searcher = if text.len() < MIN_BYTES_FOR_DFA {
        &NFA_SEARCHER
    } else {
        &DFA_SEARCHER
    };
    let scanner = Scanner::new(text);
    let mut secrets: Vec<SecretMatch> = Vec::new();
    for anchor in searcher.automaton.find_iter(text) {
        let is_already_covered = secrets
            .last()
            .is_some_and(|last| anchor.end() <= last.range.end);
        if is_already_covered {
            continue;
        }
        let SecretFormat { kind, shape, .. } = *searcher.formats[anchor.pattern().as_usize()];
        for range in shape.secret_ranges(&scanner, anchor.range()) {
            secrets.push(SecretMatch { range, kind });
        }
    }
    secrets
}

impl SecretShape {
    /// Returns the bytes to mask for one anchor: none if it is not part of a credential, one range
    /// for each line of a private key, and otherwise one range.
    fn secret_ranges(self, bytes: &Scanner, anchor: Range<usize>) -> Vec<Range<usize>> {
        let secret = match self {
            Self::PemPrivateKey => return pem_body_lines(bytes, anchor.end),
            Self::Prefixed {
                alphabet,
                min_length,
            } => prefixed_token(bytes, anchor, alphabet, min_length),
            Self::Jwt => jwt(bytes, anchor.start),
            Self::BearerToken => bearer_token(bytes, anchor.end),
            Self::UrlPassword => url_password(bytes, anchor.end),
            Self::TelegramToken => telegram_token(bytes, anchor.start),
            Self::Webhook => webhook_secret(bytes, anchor.end),
            Self::AwsSecretKey => aws_secret_key(bytes, anchor.end),
        };
        Vec::from_iter(secret)
    }
}

/// Whether `position` is in the middle of a word, as `sk-` is in `task-specific`.
fn is_inside_word(bytes: &[u8], position: usize) -> bool {
    match &bytes[..position] {
        // An escape such as `\n` or `%3D` ends in a letter but is not the start of a word.
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] => false,
        [.., previous] => previous.is_ascii_alphanumeric(),
        [] => false,
    }
}

/// Whether `candidate` is only lower-case words joined by `-` or `_`, as in
/// `sk-proj-keys-are-never-shared`.
fn is_prose(candidate: &[u8]) -> bool {
    const MAX_WORD_LENGTH: usize = 13;
    candidate
        .split(|byte| b"-_".contains(byte))
        .all(|word| word.len() <= MAX_WORD_LENGTH && word.iter().all(u8::is_ascii_lowercase))
}

fn prefixed_token(
    bytes: &Scanner,
    prefix: Range<usize>,
    alphabet: Alphabet,
    min_length: usize,
) -> Option<Range<usize>> {
    if is_inside_word(bytes, prefix.start) {
        return None;
    }
    let body = bytes.run(prefix.end, alphabet);
    let candidate = &bytes[body.clone()];
    let is_token = body.len() >= min_length && !is_prose(candidate) && !is_placeholder(candidate);
    is_token.then_some(prefix.start..body.end)
}

/// Matches a JSON Web Token: `header.claims.signature`.
fn jwt(bytes: &Scanner, start: usize) -> Option<Range<usize>> {
    const MIN_HEADER_LENGTH: usize = 10;
    const MIN_CLAIMS_LENGTH: usize = 3;

    if is_inside_word(bytes, start) {
        return None;
    }
    let header = bytes.run(start, URL_SAFE);
    if header.len() < MIN_HEADER_LENGTH || bytes.get(header.end) != Some(&b'.') {
        return None;
    }
    let claims = bytes.run(header.end + 1, URL_SAFE);
    if claims.len() < MIN_CLAIMS_LENGTH || bytes.get(claims.end) != Some(&b'.') {
        return None;
    }
    let signature = bytes.run(claims.end + 1, URL_SAFE);
    Some(start..signature.end)
}

/// Matches the token after the word `Bearer`, unless it is a placeholder, a path or prose.
fn bearer_token(bytes: &Scanner, after_keyword: usize) -> Option<Range<usize>> {
    const MIN_TOKEN_LENGTH: usize = 16;
    const MAX_WORD_LENGTH: usize = 19;

    let spaces = bytes.run(after_keyword, |byte| byte == b' ');
    let mut range = bytes.run(spaces.end, |byte| BASE64(byte) || b"._~-".contains(&byte));
    // Dots at the end belong to the sentence.
    while bytes[range.clone()].ends_with(b".") {
        range.end -= 1;
    }
    if range.len() < MIN_TOKEN_LENGTH {
        return None;
    }

    let token = &bytes[range.clone()];
    let is_capitals = token
        .iter()
        .all(|byte| byte.is_ascii_uppercase() || b"_-".contains(byte));
    let is_path = matches!(token, [b'/' | b'.' | b'~', ..]);
    // A word may start with a capital.
    let is_word = |part: &[u8]| {
        part.len() <= MAX_WORD_LENGTH && part.iter().skip(1).all(u8::is_ascii_lowercase)
    };
    let is_only_words = token.split(|byte| b"/.-_".contains(byte)).all(is_word);
    if is_capitals || is_path || is_only_words || is_placeholder(token) {
        return None;
    }
    Some(range)
}

/// Matches the password in `scheme://user:password@host`.
fn url_password(bytes: &Scanner, after_scheme: usize) -> Option<Range<usize>> {
    let user = bytes.run(after_scheme, |byte| {
        URL_SAFE(byte) || b".%+".contains(&byte)
    });
    if bytes.get(user.end) != Some(&b':') {
        return None;
    }
    let start = user.end + 1;
    let password_and_host = bytes.run(start, |byte| {
        URL_SAFE(byte) || b".~%!*+=,^$:@".contains(&byte)
    });
    // A password may contain `@` too, so the host starts after the last one.
    let length = memchr::memrchr(b'@', &bytes[password_and_host])?;
    let password = start..start + length;
    (!is_placeholder(&bytes[password.clone()])).then_some(password)
}

/// Matches a bot token: the bot's numeric id, a colon and the secret.
fn telegram_token(bytes: &Scanner, colon: usize) -> Option<Range<usize>> {
    const MIN_ID_DIGITS: usize = 5;
    const MAX_ID_DIGITS: usize = 16;
    const MIN_SECRET_LENGTH: usize = 30;

    let id_digits = bytes[..colon]
        .iter()
        .rev()
        .take(MAX_ID_DIGITS + 1)
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    if !(MIN_ID_DIGITS..=MAX_ID_DIGITS).contains(&id_digits) {
        return None;
    }
    let range = bytes.run(colon + 1, URL_SAFE);
    let secret = &bytes[range.clone()];
    // A timestamp followed by a hash or a UUID looks much the same.
    let is_hex = secret
        .iter()
        .all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    if secret.len() < MIN_SECRET_LENGTH || is_hex || is_prose(secret) || is_placeholder(secret) {
        return None;
    }
    Some(colon - id_digits..range.end)
}

/// Matches the last long part of a webhook's path. The ids before it say where a message goes.
fn webhook_secret(bytes: &Scanner, start: usize) -> Option<Range<usize>> {
    const MIN_LENGTH: usize = 8;

    let path = bytes.run(start, |byte| URL_SAFE(byte) || byte == b'/');
    let mut secret = None;
    for slash in memchr::memchr_iter(b'/', &bytes[path.clone()]) {
        let range = bytes.run(path.start + slash + 1, URL_SAFE);
        let part = &bytes[range.clone()];
        let is_id = !part.iter().any(u8::is_ascii_lowercase);
        if part.len() >= MIN_LENGTH && !is_id && !is_prose(part) && !is_placeholder(part) {
            secret = Some(range);
        }
    }
    secret
}

/// Matches the value in an assignment such as `aws_secret_access_key = "…"`.
fn aws_secret_key(bytes: &Scanner, after_name: usize) -> Option<Range<usize>> {
    const KEY_LENGTH: usize = 40;

    let separator = bytes.run(after_name, |byte| b" \t\"':=".contains(&byte));
    let key = bytes.run(separator.end, BASE64);
    (key.len() == KEY_LENGTH && !is_placeholder(&bytes[key.clone()])).then_some(key)
}

/// Matches the base64 lines after a private key's header, up to the first line that is not one.
/// The line breaks may be written as `\n`, as they are in a JSON string.
fn pem_body_lines(bytes: &Scanner, after_header: usize) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut position = after_header;
    loop {
        match &bytes[position..] {
            [b'\\', b'n' | b'r', ..] => position += 2,
            [b' ' | b'\t' | b'\r' | b'\n', ..] => position += 1,
            rest if starts_with_pem_field(rest) => {
                position = bytes.run(position, |byte| !b"\n\\".contains(&byte)).end;
            }
            _ => {
                let line = bytes.run(position, BASE64);
                if !is_pem_body_line(&bytes[line.clone()]) {
                    return lines;
                }
                position = line.end;
                lines.push(line);
            }
        }
    }
}

/// Whether `bytes` starts with one of the metadata fields that may precede a key's body.
fn starts_with_pem_field(bytes: &[u8]) -> bool {
    const FIELDS: [&[u8]; 4] = [b"Proc-Type:", b"DEK-Info:", b"Version:", b"Comment:"];
    FIELDS.iter().any(|field| bytes.starts_with(field))
}

/// Tells base64 from an ordinary word: it is long and has a capital, or it ends in padding.
fn is_pem_body_line(line: &[u8]) -> bool {
    const MIN_LENGTH: usize = 12;
    let looks_encoded = line.len() >= MIN_LENGTH && line.iter().any(u8::is_ascii_uppercase);
    looks_encoded || line.ends_with(b"=")
}
