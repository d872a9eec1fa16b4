//! Reads and writes `secrets.env`, a file of `KEY=value` lines. Its values are masked wherever
//! they appear.

use anyhow::{Context as _, Result};

use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::Redactor;

const SIZE_LIMIT: usize = 1 << 20;
/// The curly quotes are here because some editors put them in place of straight ones.
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// Builds a redactor that also masks every value in the file.
///
/// This fails if the file exists but cannot be read, because nothing can then be written safely.
pub fn redactor(home: &Home) -> Result<Redactor> {
    let file = SecretsFile::read(home)?;
    let mut secrets = Vec::new();
    for value in file.lines().filter_map(LineValue::parse) {
        secrets.push(value.with_comment.to_owned());
        secrets.push(value.without_comment.to_owned());
    }
    Ok(Redactor::new(secrets))
}

/// Returns the secret called `name`, or `None` if it is missing or empty. As in a shell, the last
/// line that sets it counts.
pub fn value(home: &Home, name: &str) -> Result<Option<String>> {
    let file = SecretsFile::read(home)?;
    let last_assignment = file.lines().rfind(|line| assigns_to(line, name));
    Ok(last_assignment
        .and_then(LineValue::parse)
        .map(|value| value.without_comment.to_owned())
        .filter(|value| !value.is_empty()))
}

/// Sets the secret called `name`, keeps every other line, and makes the file private.
pub fn store(home: &Home, name: &str, value: &str) -> Result<()> {
    let file = SecretsFile::read(home)?;
    let mut text = String::new();
    for line in file.lines().filter(|line| !assigns_to(line, name)) {
        text.push_str(line);
        text.push('\n');
    }
    text.push_str(&format!("{name}={value}\n"));

    let path = home.secrets();
    disk::make_private(&path)?;
    disk::replace(&path, &file.bytes, &file.decoded.encode(&text))
}

struct SecretsFile {
    bytes: Vec<u8>,
    decoded: DecodedText,
}

impl SecretsFile {
    /// Reads the file. A missing one counts as empty.
    fn read(home: &Home) -> Result<Self> {
        let path = home.secrets();
        let bytes = disk::read(&path, SIZE_LIMIT)?.unwrap_or_default();
        let decoded =
            DecodedText::new(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { bytes, decoded })
    }

    fn lines(&self) -> std::str::Lines<'_> {
        self.decoded.text.lines()
    }
}

/// Whether `line` is `name=…` or `export name=…`, in any letter case.
fn assigns_to(line: &str, name: &str) -> bool {
    let Some((left_side, _)) = line.split_once('=') else {
        return false;
    };
    let assigned_name = left_side.trim().trim_start_matches("export ").trim();
    assigned_name.eq_ignore_ascii_case(name)
}

/// The value on one line. Tools disagree on whether a trailing ` # …` is a comment or part of the
/// value, so both interpretations are masked.
struct LineValue<'a> {
    with_comment: &'a str,
    without_comment: &'a str,
}

impl<'a> LineValue<'a> {
    /// Returns `None` if the whole line is a comment.
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        if line.starts_with('#') {
            return None;
        }
        let value = match line.split_once('=').or_else(|| line.split_once(": ")) {
            Some((_name, value)) => value.trim(),
            // This is the rest of a multi-line value, or a token that was pasted without its name.
            None => line,
        };
        let without_comment = match value.split_once(" #").or_else(|| value.split_once("\t#")) {
            Some((before, _comment)) => before,
            None => value,
        };
        Some(Self {
            with_comment: unquote(value),
            without_comment: unquote(without_comment),
        })
    }
}

fn unquote(value: &str) -> &str {
    value.trim().trim_matches(QUOTES).trim()
}
