//! Finds the values in a file that holds credentials, whatever their names are.
//!
//! Such a file may be run: direnv runs `.envrc`, and scripts source `.env`. So a line that is no
//! assignment stays in sight, and so does a value that chooses a program.

use std::ops::Range;

use super::generated::harmless_parts;
use super::names::{SecretName, names_code};
use super::values::{PlacedValue, ValueReader};
use super::vocabulary::{is_never_secret, looks_made_up, looks_random};
use super::words::{is_name_byte, is_quote};
use crate::base::text::shapes::SecretMatch;

/// How a credential file is laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CredentialFormat {
    /// `NAME=value`, as a shell reads it.
    Environment,
    /// INI or the like, or a key by itself.
    Settings,
    /// JSON, TOML, YAML or HCL, which no shell reads.
    Data,
    Netrc,
    /// The secret follows this many colons, as in `.pgpass`.
    Columns(usize),
}

#[rustfmt::skip]
const SETTINGS_FILES: &[&str] = &[
    ".npmrc", ".pypirc", ".vault-token", "credentials", "credentials.json", ".credentials.json",
    "credentials.toml", "auth.json", "oauth_creds.json", "secrets.json", "secrets.yaml",
    "secrets.yml", "secrets.toml", ".my.cnf", ".s3cfg", ".boto", ".terraformrc", "kubeconfig",
    "service-account.json",
];
#[rustfmt::skip]
const SETTINGS_ENDINGS: &[&str] = &[
    ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".key", ".kube/config",
    ".docker/config.json", ".config/gh/hosts.yml",
];
const DATA_ENDINGS: &[&str] = &[".json", ".toml", ".yaml", ".yml", ".tfvars", ".tfstate"];
const ENVIRONMENT_FILES: &[&str] = &[".env", ".envrc", ".dev.vars", ".flaskenv"];
/// A file such as `.env.example` holds no real values.
const SAMPLE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist", ".defaults"];

impl CredentialFormat {
    /// `None` if a file of this name does not usually hold credentials.
    pub fn of(path: &str) -> Option<Self> {
        let path = path.trim().to_ascii_lowercase();
        let name = path.rsplit('/').next()?;
        let is_variant_of = |file: &&str| {
            let suffix = name.strip_prefix(file);
            suffix.is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        let ends_with_one_of = |endings: &[&str]| endings.iter().any(|it| path.ends_with(it));
        match name {
            _ if ends_with_one_of(SAMPLE_ENDINGS) => None,
            ".netrc" | "_netrc" => Some(Self::Netrc),
            ".pgpass" | "pgpass.conf" => Some(Self::Columns(4)),
            ".htpasswd" => Some(Self::Columns(1)),
            _ if name.ends_with(".env") || ENVIRONMENT_FILES.iter().any(is_variant_of) => {
                Some(Self::Environment)
            }
            _ if SETTINGS_FILES.contains(&name) || ends_with_one_of(SETTINGS_ENDINGS) => {
                let is_data = ends_with_one_of(DATA_ENDINGS);
                Some(if is_data { Self::Data } else { Self::Settings })
            }
            _ => None,
        }
    }

    /// Finds the values in one line of such a file.
    pub(super) fn find_in_line(
        self,
        reader: &mut ValueReader,
        line: Range<usize>,
    ) -> Vec<SecretMatch> {
        let content = &reader.text()[line.clone()];
        let indented = content.trim_start_matches(['\u{FEFF}', ' ', '\t']);
        let line = line.end - indented.len()..line.end;
        let values = match self {
            Self::Environment => variable_values(reader, &line),
            Self::Settings | Self::Data => setting_values(reader, &line),
            Self::Netrc => netrc_values(reader, &line),
            Self::Columns(count) => last_column(reader, &line, count),
        };
        let in_line = values.into_iter().filter(|it| it.range.end <= line.end);
        let secrets = in_line.filter(|it| !is_never_secret(it.text));
        secrets
            .map(|it| SecretMatch {
                range: it.range,
                kind: "value",
            })
            .collect()
    }
}

/// Finds the values in all or part of a credential file.
pub fn find_in_file(format: CredentialFormat, text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    reader.is_data = matches!(
        format,
        CredentialFormat::Data | CredentialFormat::Columns(_)
    );
    let lines = line_ranges(text, 0);
    lines
        .flat_map(|line| format.find_in_line(&mut reader, line))
        .collect()
}

/// Whether all of `text` is one word that could be a secret, and is no path.
pub fn is_bare_secret(text: &str) -> bool {
    let word = ValueReader::new(text).read_word(0);
    word.is_some_and(|it| it.text == text)
        && !text.trim_end_matches('=').contains('=')
        && !is_never_secret(text)
        && (looks_random(text) || (looks_made_up(text) && !text.contains('/')))
}

/// The lines from `start` on, without their line breaks.
pub(super) fn line_ranges(text: &str, mut start: usize) -> impl Iterator<Item = Range<usize>> {
    text[start..].split_inclusive('\n').map(move |line| {
        let range = start..start + line.trim_end_matches(['\n', '\r']).len();
        start += line.len();
        range
    })
}

/// Also finds the value in a line that is commented out, since an old secret may still work.
fn variable_values<'a>(reader: &mut ValueReader<'a>, line: &Range<usize>) -> Vec<PlacedValue<'a>> {
    let scanner = &reader.scanner;
    let mut start = scanner
        .run(line.start, |byte| byte == b'#' || byte == b' ')
        .end;
    if scanner.rest(start).starts_with(b"export ") {
        start = scanner.skip_blanks(start + "export".len());
    }
    let name = scanner.run(start, |byte| is_name_byte(byte) || byte == b'.');
    let sign = scanner.skip_blanks(name.end);
    let value = match scanner.rest(sign) {
        // In `NAME= word` the word is a command.
        [b'=', ..] if sign == name.end => sign + 1,
        [b'=', ..] | [b':', b' ', ..] => scanner.skip_blanks(sign + 1),
        _ => return Vec::new(),
    };
    let name = &reader.text()[name];
    let mut values = Vec::from_iter(reader.read(value));
    values.extend(generated_parts(reader, value, line));
    values.retain(|it| !name.is_empty() && may_hide(reader, name, it));
    values
}

/// What may be hidden of a generated value at `start`. It has to end its line, so that no program
/// in it has arguments.
fn generated_parts<'a>(
    reader: &ValueReader<'a>,
    start: usize,
    line: &Range<usize>,
) -> Vec<PlacedValue<'a>> {
    let text = reader.text();
    let start = start + reader.quote_length(start);
    let run = reader
        .scanner
        .run(start, |byte| byte > b' ' && !is_quote(byte));
    let Some(after) = text.get(run.end..line.end) else {
        return Vec::new();
    };
    let after = after.trim_start_matches(['"', '\'', ',']);
    if !after.trim_start().is_empty() && !after.starts_with(" #") {
        return Vec::new();
    }
    let parts = harmless_parts(&text[run]).into_iter();
    parts
        .filter_map(|it| reader.value_at(start + it.start..start + it.end, false))
        .collect()
}

fn may_hide(reader: &ValueReader, name: &str, value: &PlacedValue) -> bool {
    const MAX_PORT_DIGITS: usize = 5;
    let is_small_number =
        value.text.len() <= MAX_PORT_DIGITS && value.text.bytes().all(|it| it.is_ascii_digit());
    let is_plain_setting = is_small_number && SecretName::of(name).is_none();
    !is_plain_setting && !names_code(name) && !reader.is_needed_in_sight(name, value.text)
}

/// Each value that follows `=` or `:`, and each item of a list or line of a block.
fn setting_values<'a>(reader: &mut ValueReader<'a>, line: &Range<usize>) -> Vec<PlacedValue<'a>> {
    let text = reader.text();
    let mut values = Vec::new();
    let mut name = "";
    let mut position = line.start;
    while position < line.end {
        position = reader
            .scanner
            .run(position, |byte| b" \t{}[],#".contains(&byte))
            .end;
        if reader.scanner.rest(position).starts_with(b"- ") {
            position += "- ".len();
        }
        if position >= line.end {
            break;
        }
        if let Some((key, value_start)) = key_at(reader, position) {
            name = &text[key];
            position = value_start;
            // In `name= word` a shell would run the word.
            if text[..position].ends_with("= ")
                && !text[..position].ends_with(" = ")
                && reader.quote_length(position) == 0
            {
                break;
            }
            if !reader.is_data && !text[position..].starts_with(['{', '[']) {
                let parts = generated_parts(reader, position, line).into_iter();
                values.extend(parts.filter(|it| may_hide(reader, name, it)));
            }
            if !name.is_empty()
                && reader.quote_length(position) == 0
                && !text[position..].starts_with(['{', '['])
            {
                values.extend(
                    reader
                        .read_unquoted(position)
                        .filter(|it| may_hide(reader, name, it)),
                );
                break;
            }
            continue;
        }
        let Some(value) = reader.read(position) else {
            break;
        };
        position = value.range.end + reader.quote_length(value.range.end);
        let is_whole = value.is_quoted && position > value.range.end;
        // With no name before it, a word could be a command.
        let is_value = !name.is_empty()
            || (is_bare_secret(value.text)
                && text[position.min(line.end)..line.end]
                    .trim_matches([',', ' '])
                    .is_empty());
        if is_value && may_hide(reader, name, &value) {
            values.push(value);
        }
        if !is_whole {
            break;
        }
    }
    values
}

/// If a key and its `=` or `:` are at `start`, returns the key and the start of its value.
fn key_at(reader: &ValueReader, start: usize) -> Option<(Range<usize>, usize)> {
    let scanner = &reader.scanner;
    let quote_length = reader.quote_length(start);
    // A key of `.npmrc` can be `//host/:_authToken`.
    let mut key = scanner.run(start + quote_length, |byte| {
        is_name_byte(byte) || b"./@:".contains(&byte)
    });
    if quote_length == 0 && scanner[key.clone()].ends_with(b":") {
        key.end -= 1;
    }
    let sign = scanner.skip_blanks(key.end + reader.quote_length(key.end).min(quote_length));
    let is_key = match scanner.rest(sign) {
        // Base64 may end in `=`.
        [b'='] | [b'=', b'=' | b'\n' | b'\r' | b'"', ..]
            if looks_random(&reader.text()[key.clone()]) =>
        {
            false
        }
        [b'=' | b':', ..] => !key.is_empty(),
        _ => false,
    };
    is_key.then(|| (key, scanner.skip_blanks(sign + 1)))
}

fn netrc_values<'a>(reader: &mut ValueReader<'a>, line: &Range<usize>) -> Vec<PlacedValue<'a>> {
    let content = &reader.text()[line.clone()];
    let mut values = Vec::new();
    for name in super::words::names(content) {
        let end = line.start + name.end;
        let start = reader.scanner.skip_blanks(end);
        if start > end && matches!(&content[name], "login" | "password" | "account") {
            values.extend(reader.read(start));
            values.extend(generated_parts(reader, start, line));
        }
    }
    values
}

fn last_column<'a>(
    reader: &ValueReader<'a>,
    line: &Range<usize>,
    colons: usize,
) -> Vec<PlacedValue<'a>> {
    let content = &reader.text()[line.clone()];
    let colon = content.match_indices(':').nth(colons - 1);
    let is_one_word = |end: &usize| !content[..*end].contains([' ', '\t', ';', '&', '|']);
    let Some(colon) = colon.map(|(colon, _)| colon).filter(is_one_word) else {
        return Vec::new();
    };
    let start = line.start + colon + 1;
    let mut values = generated_parts(reader, start, line);
    values.extend(reader.read_unquoted(start));
    values
}
