//! `secrets.env`: `KEY=value` lines whose values are masked wherever they turn up.

use anyhow::{Context as _, Result};

use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::Redactor;

const SIZE_LIMIT: usize = 1 << 20;

/// Fails if the file is there but cannot be read: without it, nothing can be written safely.
pub fn redactor(home: &Home) -> Result<Redactor> {
    Ok(Redactor::new(
        read(home)?
            .1
            .text
            .lines()
            .flat_map(readings)
            .map(str::to_owned),
    ))
}

/// As in a shell, the last line that sets it counts.
pub fn value(home: &Home, name: &str) -> Result<Option<String>> {
    let (_, file) = read(home)?;
    let value = file
        .text
        .lines()
        .rfind(|line| sets(line, name))
        .and_then(|line| readings(line).pop());
    Ok(value.filter(|value| !value.is_empty()).map(str::to_owned))
}

/// Keeps every other line, and makes the file private.
pub fn store(home: &Home, name: &str, value: &str) -> Result<()> {
    let ((bytes, file), path) = (read(home)?, home.secrets());
    let kept: String = file
        .text
        .lines()
        .filter(|line| !sets(line, name))
        .map(|line| format!("{line}\n"))
        .collect();
    disk::make_private(&path)?;
    disk::replace(
        &path,
        &bytes,
        &file.encode(&format!("{kept}{name}={value}\n")),
    )
}

fn read(home: &Home) -> Result<(Vec<u8>, DecodedText)> {
    let path = home.secrets();
    let bytes = disk::read(&path, SIZE_LIMIT)?.unwrap_or_default();
    let file =
        DecodedText::new(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok((bytes, file))
}

fn sets(line: &str, name: &str) -> bool {
    let written = line
        .split_once('=')
        .map(|(written, _)| written.trim().trim_start_matches("export ").trim());
    written.is_some_and(|written| written.eq_ignore_ascii_case(name))
}

/// What a line's value may be. Whether ` # …` is a comment differs between tools, so both readings count.
fn readings(line: &str) -> Vec<&str> {
    let line = line.trim();
    if line.starts_with('#') {
        return Vec::new();
    }
    // A line with no `=` is the rest of a value, or a token pasted without its name.
    let value = line
        .split_once('=')
        .or_else(|| line.split_once(": "))
        .map_or(line, |(_, value)| value.trim());
    let before_comment = value
        .split_once(" #")
        .or_else(|| value.split_once("\t#"))
        .map_or(value, |(value, _)| value);
    [value, before_comment]
        .map(|value| {
            value
                .trim()
                .trim_matches(['"', '\'', '“', '”', '‘', '’'])
                .trim()
        })
        .into()
}
