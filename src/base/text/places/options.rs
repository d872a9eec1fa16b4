//! Finds the secrets among the arguments of the programs in `assets/secret-options.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::fields::cookie_values;
use super::values::{PlacedValue, ValueReader};
use super::vocabulary::{is_never_secret, is_ordinary_word, looks_random};
use super::words::{CommandWords, names, unquoted, words_before};
use crate::base::text::shapes::SecretMatch;

const PATTERNS: &str = include_str!("../../../../assets/secret-options.txt");

/// After one of these, a program's name is the name of something else.
const NAMING_OPTIONS: &[&str] = &[
    "-name", "-iname", "-path", "-user", "-group", "--name", "-u",
];
/// The arguments after one of these are its own, as in `sshpass -e ssh -p 22`.
const STARTED_PROGRAMS: &[&str] = &["ssh", "scp", "sftp", "rsync"];

/// The lines of the file by their program, without that program.
static BY_PROGRAM: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut table = FxHashMap::<_, Vec<_>>::default();
    let lines = PATTERNS.lines().filter(|line| !line.starts_with('#'));
    for (programs, pattern) in lines.filter_map(|line| line.split_once(' ')) {
        for program in programs.split('|') {
            table.entry(program).or_default().push(pattern);
        }
    }
    table
});

/// The program may stand anywhere, since it may be started by another or be quoted in a sentence.
pub fn find_in_options(text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found = Vec::new();
    for name in names(text) {
        if !text[name.end..].starts_with([' ', '\t']) {
            continue;
        }
        let Some(patterns) = BY_PROGRAM.get(&text[name.clone()]) else {
            continue;
        };
        if !may_be_program(text, name.start) {
            continue;
        }
        let mut arguments = CommandWords::read(&reader.scanner, name.end).words;
        let is_started = |word: &Range<usize>| STARTED_PROGRAMS.contains(&&text[word.clone()]);
        arguments.truncate(arguments.iter().position(is_started).unwrap_or(usize::MAX));
        for pattern in patterns {
            let secrets = find_by_pattern(&mut reader, pattern, &arguments).into_iter();
            found.extend(secrets.map(|range| SecretMatch {
                range,
                kind: "password",
            }));
        }
    }
    found
}

fn may_be_program(text: &str, start: usize) -> bool {
    let before = &text[..start];
    let is_other_path =
        before.ends_with('/') && !before.ends_with("bin/") && !before.ends_with("./");
    let previous = words_before(text, start).next().unwrap_or_default();
    !is_other_path && !NAMING_OPTIONS.contains(&previous)
}

fn find_by_pattern(
    reader: &mut ValueReader,
    pattern: &str,
    arguments: &[Range<usize>],
) -> Vec<Range<usize>> {
    let text = reader.text();
    let (leading, form) = pattern.rsplit_once(' ').unwrap_or(("", pattern));
    let mut leading: Vec<&str> = leading.split_whitespace().collect();
    let glued_option = form.strip_suffix("SECRET").filter(|it| it.starts_with('-'));
    let options = glued_option.or_else(|| leading.pop_if(|last| last.starts_with('-')));

    let mut rest = arguments.iter();
    for choices in leading {
        let is_chosen = |word: &&Range<usize>| {
            choices == "_"
                || choices
                    .split('|')
                    .any(|it| it == unquoted(&text[(*word).clone()]))
        };
        if rest.find(is_chosen).is_none() {
            return Vec::new();
        }
    }
    if options.is_none() && form.starts_with("NAME") {
        let login = rest.find(|word| !text[word.start..].starts_with('-'));
        return Vec::from_iter(login.and_then(|word| password_of_login(reader, word)));
    }
    let Some(options) = options else {
        let secret = rest.next().and_then(|word| reader.read(word.start));
        let secret = secret.filter(|it| is_secret(it) && !is_ordinary_word(it.text));
        return Vec::from_iter(secret.map(|it| it.range));
    };

    let mut found = Vec::new();
    while let Some(word) = rest.next() {
        let argument = &text[word.clone()];
        let start = match options.split('|').find_map(|it| value_offset(argument, it)) {
            Some(offset) if offset < argument.len() => Some(word.start + offset),
            Some(_) if glued_option.is_none() => rest.next().map(|next| next.start),
            _ => None,
        };
        if let Some(start) = start {
            found.extend(secrets_in_value(reader, start, form));
        }
    }
    found
}

/// The password in Oracle's `user/password@database`.
fn password_of_login(reader: &mut ValueReader, word: &Range<usize>) -> Option<Range<usize>> {
    // `@folder/script` and `/nolog` name no user.
    if !unquoted(&reader.text()[word.clone()]).starts_with(char::is_alphabetic) {
        return None;
    }
    let mut value = value_after_name(reader, word.start, b'/')?;
    value.truncate(value.text.rfind('@').unwrap_or(value.text.len()));
    is_secret(&value).then_some(value.range)
}

/// Where the value starts if `argument` is this option. At its length, the value is the next word.
fn value_offset(argument: &str, option: &str) -> Option<usize> {
    let letter = option.strip_prefix('-').filter(|it| it.len() == 1);
    match (argument.strip_prefix(option), letter) {
        (Some(""), _) => Some(option.len()),
        (Some(value), _) if value.starts_with('=') => Some(option.len() + 1),
        (Some(_), Some(_)) => Some(option.len()),
        // It may end a bundle, as in `curl -sSu`.
        (None, Some(letter)) => {
            let others = argument.strip_prefix('-')?.strip_suffix(letter)?;
            let is_bundle = others.len() <= 4 && others.bytes().all(|it| it.is_ascii_alphabetic());
            is_bundle.then_some(argument.len())
        }
        _ => None,
    }
}

fn secrets_in_value(reader: &mut ValueReader, start: usize, form: &str) -> Vec<Range<usize>> {
    if form == "COOKIES" {
        return cookie_values(reader, start);
    }
    let secret = match form.strip_prefix("NAME").and_then(|it| it.bytes().next()) {
        Some(separator) => value_after_name(reader, start, separator),
        None => reader.read(start),
    };
    Vec::from_iter(secret.filter(is_secret).map(|it| it.range))
}

fn value_after_name<'a>(
    reader: &mut ValueReader<'a>,
    start: usize,
    separator: u8,
) -> Option<PlacedValue<'a>> {
    let name = reader.scanner.run(start, |byte| {
        byte > b' ' && byte != separator && !b";&|`(".contains(&byte)
    });
    let name_text = unquoted(&reader.text()[name.clone()]);
    // OpenSSL's `env:NAME` and `file:PATH` only say where the password is.
    if reader.scanner.get(name.end) != Some(&separator)
        || matches!(name_text, "env" | "file" | "fd")
    {
        return None;
    }
    let value = name.end + 1;
    // An API key is often given as the user, with no password.
    if matches!(
        reader.scanner.rest(value),
        [] | [b' ' | b'\n', ..] | [b'"' | b'\'', b' ', ..]
    ) {
        let mut user = reader.read_word(start + reader.quote_length(start))?;
        user.truncate(user.text.trim_end_matches(char::from(separator)).len());
        return looks_random(user.text).then_some(user);
    }
    let in_quotes = (reader.quote_length(start) > 0).then(|| reader.read_to_closing_quote(value));
    in_quotes.flatten().or_else(|| reader.read(value))
}

fn is_secret(value: &PlacedValue) -> bool {
    // `-p3306:3306` publishes a port of a container that is named after the program.
    let is_port_mapping = value.text.contains(':')
        && value
            .text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    !is_never_secret(value.text) && !is_port_mapping
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_data_finds_the_secret_in_its_own_example() {
        let lines = PATTERNS
            .lines()
            .filter(|it| !it.is_empty() && !it.starts_with('#'));
        for line in lines {
            let words: Vec<_> = line
                .split(' ')
                .map(|it| it.rsplit('|').next().unwrap())
                .collect();
            let command = words
                .join(" ")
                .replace("SECRET", "hunter22")
                .replace("COOKIES", "a=hunter22");
            let found = find_in_options(&command);
            let secrets: Vec<_> = found.into_iter().map(|it| &command[it.range]).collect();
            assert_eq!(secrets, ["hunter22"], "{command}");
        }
    }
}
