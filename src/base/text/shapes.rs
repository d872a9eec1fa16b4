//! Finds credentials by their published shapes. Nothing is guessed from entropy, so hashes and ids stay whole.
//!
//! A match never reaches past the credential's own alphabet and never spans a line, so a mask can hide
//! no part of a command and keeps every line number.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

#[derive(Clone, Debug, PartialEq)]
pub struct SecretMatch {
    pub range: Range<usize>,
    pub kind: &'static str,
}

type Alphabet = fn(&u8) -> bool;

#[derive(Clone, Copy)]
enum Shape {
    /// The prefix, then at least so many characters of the alphabet.
    Prefixed(Alphabet, usize),
    Jwt,
    Bearer,
    Pem,
    UrlPassword,
    Telegram,
}

const ALNUM: Alphabet = u8::is_ascii_alphanumeric;
const WORD: Alphabet = |byte| byte.is_ascii_alphanumeric() || *byte == b'_';
const URL_SAFE: Alphabet = |byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
const BASE64: Alphabet = |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
const UPPER: Alphabet = |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit();

const SHAPES: &[(&str, &[&str], Shape)] = &[
    (
        "github",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        Shape::Prefixed(ALNUM, 20),
    ),
    ("github", &["github_pat_"], Shape::Prefixed(WORD, 22)),
    (
        "gitlab",
        &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-"],
        Shape::Prefixed(URL_SAFE, 20),
    ),
    ("anthropic", &["sk-ant-"], Shape::Prefixed(URL_SAFE, 20)),
    (
        "openai",
        &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        Shape::Prefixed(URL_SAFE, 20),
    ),
    ("openai", &["sk-"], Shape::Prefixed(ALNUM, 20)),
    (
        "stripe",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
        Shape::Prefixed(ALNUM, 16),
    ),
    ("aws", &["AKIA", "ASIA"], Shape::Prefixed(UPPER, 16)),
    ("google", &["AIza"], Shape::Prefixed(URL_SAFE, 30)),
    (
        "google",
        &["ya29.", "GOCSPX-"],
        Shape::Prefixed(URL_SAFE, 20),
    ),
    (
        "slack",
        &[
            "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-",
        ],
        Shape::Prefixed(URL_SAFE, 16),
    ),
    ("npm", &["npm_"], Shape::Prefixed(ALNUM, 30)),
    ("huggingface", &["hf_"], Shape::Prefixed(ALNUM, 30)),
    ("jwt", &["eyJ"], Shape::Jwt),
    ("bearer", &["Bearer ", "bearer ", "BEARER "], Shape::Bearer),
    (
        "private-key",
        &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"],
        Shape::Pem,
    ),
    ("password", &["://"], Shape::UrlPassword),
    ("telegram", &[":"], Shape::Telegram),
];

/// An AWS secret key has no prefix of its own, so it is known by the name that it stands under.
const AWS_SECRET_NAMES: [&str; 3] = ["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"];

struct Finder {
    anchors: AhoCorasick,
    shapes: Vec<(&'static str, Shape)>,
}

/// A DFA scans several times faster, and takes half a millisecond more to build.
const DFA_FROM_BYTES: usize = 4096;
static FOR_SHORT_TEXTS: LazyLock<Finder> =
    LazyLock::new(|| Finder::new(AhoCorasickKind::NoncontiguousNFA));
static FOR_LONG_TEXTS: LazyLock<Finder> = LazyLock::new(|| Finder::new(AhoCorasickKind::DFA));

impl Finder {
    #[expect(
        clippy::expect_used,
        reason = "a few fixed literals are far below the automaton's size limit"
    )]
    fn new(kind: AhoCorasickKind) -> Self {
        let each = SHAPES.iter().flat_map(|(kind, anchors, shape)| {
            anchors.iter().map(|anchor| (*anchor, (*kind, *shape)))
        });
        let (mut anchors, shapes): (Vec<_>, Vec<_>) = each.unzip();
        anchors.extend(AWS_SECRET_NAMES);
        let anchors = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(kind))
            .build(anchors);
        Self {
            anchors: anchors.expect("the anchors compile"),
            shapes,
        }
    }
}

pub fn find(text: &str) -> Vec<SecretMatch> {
    let finder = if text.len() < DFA_FROM_BYTES {
        &FOR_SHORT_TEXTS
    } else {
        &FOR_LONG_TEXTS
    };
    let bytes = text.as_bytes();
    let mut found: Vec<SecretMatch> = Vec::new();
    for anchor in finder.anchors.find_iter(text) {
        if found
            .last()
            .is_some_and(|last| anchor.end() <= last.range.end)
        {
            continue;
        }
        let (start, end) = (anchor.start(), anchor.end());
        let Some(&(kind, shape)) = finder.shapes.get(anchor.pattern().as_usize()) else {
            found.extend(aws_secret(bytes, end).map(|range| SecretMatch { range, kind: "aws" }));
            continue;
        };
        let range = match shape {
            Shape::Prefixed(..) | Shape::Jwt if is_inside_a_word(&bytes[..start]) => None,
            Shape::Prefixed(alphabet, least) => {
                let body = run(bytes, end, alphabet);
                (body.len() >= least && !is_prose(&bytes[body.clone()])).then_some(start..body.end)
            }
            Shape::Jwt => jwt(bytes, start),
            Shape::Bearer => bearer(bytes, end),
            Shape::UrlPassword => url_password(bytes, end),
            Shape::Telegram => telegram(bytes, start),
            Shape::Pem => {
                found.extend(
                    pem_lines(bytes, end)
                        .into_iter()
                        .map(|range| SecretMatch { range, kind }),
                );
                None
            }
        };
        found.extend(range.map(|range| SecretMatch { range, kind }));
    }
    found
}

/// Longer than any real token, and short enough that text made of anchors is still scanned in linear time.
const LONGEST_RUN: usize = 8192;

fn run(bytes: &[u8], start: usize, alphabet: impl Fn(&u8) -> bool) -> Range<usize> {
    let rest = bytes.get(start..).unwrap_or_default();
    start
        ..start
            + rest
                .iter()
                .take(LONGEST_RUN)
                .take_while(|byte| alphabet(byte))
                .count()
}

/// `task-specific` holds `sk-`. A written-out `\n` or `%3D` ends in a letter but does not start a word.
fn is_inside_a_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] => false,
        [.., last] => last.is_ascii_alphanumeric(),
        [] => false,
    }
}

/// Lower-case words joined by hyphens, as in `sk-proj-keys-are-never-shared`.
fn is_prose(body: &[u8]) -> bool {
    body.split(|byte| b"-_".contains(byte))
        .all(|word| word.len() < 14 && word.iter().all(u8::is_ascii_lowercase))
}

fn jwt(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let after_dot = |part: Range<usize>| {
        (bytes.get(part.end) == Some(&b'.')).then(|| run(bytes, part.end + 1, URL_SAFE))
    };
    let header = run(bytes, start, URL_SAFE);
    let claims = after_dot(header.clone())?;
    let signature = after_dot(claims.clone())?;
    (header.len() >= 10 && claims.len() >= 3).then_some(start..signature.end)
}

fn bearer(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let start = run(bytes, start, |byte| *byte == b' ').end;
    let mut range = run(bytes, start, |byte| BASE64(byte) || b"._~-".contains(byte));
    range.end -= bytes[range.clone()]
        .iter()
        .rev()
        .take_while(|byte| **byte == b'.')
        .count();
    let token = &bytes[range.clone()];
    let is_placeholder = token
        .iter()
        .all(|byte| byte.is_ascii_uppercase() || b"_-".contains(byte));
    let is_path = token.first().is_some_and(|first| b"/.~".contains(first));
    let is_word = token
        .split(|byte| b"/.-_".contains(byte))
        .all(|word| word.len() < 20 && word.iter().skip(1).all(u8::is_ascii_lowercase));
    (token.len() >= 16 && !is_placeholder && !is_path && !is_word).then_some(range)
}

fn url_password(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let user = run(bytes, start, |byte| URL_SAFE(byte) || b".%+".contains(byte));
    let candidate = run(bytes, user.end + 1, |byte| {
        URL_SAFE(byte) || b".~%!*+=,^$:@".contains(byte)
    });
    let password = candidate.start..candidate.start + memchr::memrchr(b'@', bytes.get(candidate)?)?;
    // `$TOKEN` names a secret and is not one.
    (bytes[user.end] == b':' && !password.is_empty() && bytes[password.start] != b'$')
        .then_some(password)
}

fn telegram(bytes: &[u8], colon: usize) -> Option<Range<usize>> {
    let digits = bytes[..colon]
        .iter()
        .rev()
        .take(17)
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    if !(5..=16).contains(&digits) {
        return None;
    }
    let secret = run(bytes, colon + 1, URL_SAFE);
    // `1700000000:<hash>` and `…:<uuid>` are not tokens.
    let is_hex = bytes[secret.clone()]
        .iter()
        .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    (secret.len() >= 30 && !is_hex && !is_prose(&bytes[secret.clone()]))
        .then_some(colon - digits..secret.end)
}

fn aws_secret(bytes: &[u8], after_name: usize) -> Option<Range<usize>> {
    let value = run(
        bytes,
        run(bytes, after_name, |byte| b" \t\"':=".contains(byte)).end,
        BASE64,
    );
    (value.len() == 40).then_some(value)
}

/// The base64 lines after a private key's header, up to the first thing that is not one.
fn pem_lines(bytes: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    loop {
        match &bytes[at..] {
            [b'\\', b'n' | b'r', ..] => at += 2,
            [b' ' | b'\t' | b'\r' | b'\n', ..] => at += 1,
            rest if ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
                .iter()
                .any(|name| rest.starts_with(name.as_bytes())) =>
            {
                at = run(bytes, at, |byte| !b"\n\\".contains(byte)).end;
            }
            _ => {
                let line = run(bytes, at, BASE64);
                let body = &bytes[line.clone()];
                let is_encoded = body.len() >= 12 && body.iter().any(u8::is_ascii_uppercase);
                if !is_encoded && !body.ends_with(b"=") {
                    return lines;
                }
                at = line.end;
                lines.push(line);
            }
        }
    }
}
