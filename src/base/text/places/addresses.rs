//! Finds the credential before the host in `scheme://user:password@host`.

use std::ops::Range;

use super::values::ValueReader;
use super::vocabulary::{looks_made_up, looks_random};
use super::words::is_name_byte;
use crate::base::text::placeholder::is_placeholder;
use crate::base::text::shapes::SecretMatch;

/// Finds what the shape of an address leaves out: a password with characters that are safe to hide
/// only in some addresses, and a token in the user's place.
pub fn find(text: &str) -> Vec<SecretMatch> {
    find_with(text, safe_part)
}

/// Finds each password whole, even where a shell would run a part of it.
pub fn find_whole_passwords(text: &str) -> Vec<SecretMatch> {
    find_with(text, |_, password| Some(password))
}

fn find_with(
    text: &str,
    part_to_hide: fn(&mut ValueReader, Range<usize>) -> Option<Range<usize>>,
) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found = Vec::new();
    for (separator, _) in text.match_indices("://") {
        let start = separator + "://".len();
        let user = reader
            .scanner
            .run(start, |byte| is_name_byte(byte) || b".%+@".contains(&byte));
        let name = &text[user.clone()];
        if let Some((token, _)) = name.split_once('@')
            && looks_random(token)
        {
            let range = start..start + token.len();
            found.push(SecretMatch {
                range,
                kind: "credential",
            });
        } else if reader.scanner.rest(user.end).starts_with(b":") {
            let password = password_at(&reader, user.end + 1);
            let password = password.and_then(|it| part_to_hide(&mut reader, it));
            found.extend(password.map(|range| SecretMatch {
                range,
                kind: "password",
            }));
        }
    }
    found
}

fn password_at(reader: &ValueReader, start: usize) -> Option<Range<usize>> {
    let rest = reader.scanner.run(start, |byte| {
        byte > b' ' && !b"/\"'`\\<>{}[]".contains(&byte)
    });
    let before_host = reader.text()[rest].rsplit_once('@').map(|(it, _)| it);
    let password = before_host.or_else(|| password_with_slash(reader, start))?;
    if hides_host(password) || is_placeholder(password.as_bytes()) {
        return None;
    }
    Some(start..start + password.len())
}

/// Base64 has slashes. What comes before the first one must be no port, or this is a path.
fn password_with_slash<'a>(reader: &ValueReader<'a>, start: usize) -> Option<&'a str> {
    let range = reader.scanner.run(start, |byte| {
        is_name_byte(byte) || !byte.is_ascii() || b"/+=!%*^".contains(&byte)
    });
    let password = &reader.text()[range.clone()];
    let (first, _) = password.split_once('/')?;
    let is_port = first.bytes().all(|it| it.is_ascii_digit()) || first.eq_ignore_ascii_case("port");
    let is_password = reader.scanner.rest(range.end).starts_with(b"@")
        && !is_port
        && !password.ends_with('/')
        && looks_made_up(password);
    is_password.then_some(password)
}

/// Outside quotes, the shell's word ends at an operator.
fn safe_part(reader: &mut ValueReader, password: Range<usize>) -> Option<Range<usize>> {
    let password = reader.value_at(password, false)?.range;
    match reader.text()[password.clone()].find([';', '&', '|', '(', ')', '$', ',']) {
        Some(length) if reader.hiding_quote(&password).is_none() => {
            (length > 0).then_some(password.start..password.start + length)
        }
        _ => Some(password),
    }
}

/// A client takes `#` or `?` for the end of the host. So `https://evil.example:80#@good.example` and
/// `https://a:b@evil.example#@good.example` both lead to evil.example.
fn hides_host(password: &str) -> bool {
    let Some((authority, _)) = password.split_once(['#', '?', ';', '&', '|', ')', ',']) else {
        return false;
    };
    match authority.rsplit_once('@') {
        Some((_, host)) => {
            host.contains(['.', ':', '%']) || host.starts_with(|c: char| c.is_ascii_digit())
        }
        None => authority.bytes().all(|byte| byte.is_ascii_digit()),
    }
}
