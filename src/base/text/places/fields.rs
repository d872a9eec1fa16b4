//! Finds the value after a telling name: in an assignment, a field, a header, a long option, a
//! query or a sentence.

use std::ops::Range;

use super::names::{SecretName, is_key_owner, is_secret_name, names_code};
use super::values::{PlacedValue, ValueReader};
use super::vocabulary::{
    is_among, is_message, is_never_secret, is_ordinary_word, is_reference, is_variable_name,
    looks_made_up, looks_random,
};
use super::words::{is_name_byte, is_quote, line_before, names, words_before};
use crate::base::text::redact::MASK_PREFIX;
use crate::base::text::scanner::Scanner;
use crate::base::text::shapes::SecretMatch;

const AUTH_SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "bot", "oauth", "key"];
/// An option that starts with one of these takes no value, as `--ask-pass` does not.
#[rustfmt::skip]
const SWITCH_VERBS: &[&str] = &[
    "no", "ask", "with", "without", "show", "use", "require", "print", "skip", "enable", "disable",
    "reset", "generate", "prompt", "hide", "check", "rotate", "save", "store", "include", "allow",
];
/// After one of these, a name and its value need only a space between them.
const SETTERS: &[&str] = &[
    "set", "setx", "setenv", "env", "config", "--global", "-x", "-gx",
];
#[rustfmt::skip]
const CHANGE_VERBS: &[&str] = &[
    "set", "reset", "change", "changed", "update", "updated", "rotate", "rotated",
];
/// Options whose value is prose.
const MESSAGE_OPTIONS: &[&str] = &["-m", "-am", "--message", "--title", "--body"];
const INTRODUCERS: &[&str] = &["with", "and", "my", "using", "use", "encrypted", "login"];

/// How a value is joined to its name.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Joint {
    /// `NAME=value`, `--name=value` or `<name>value`.
    Tight,
    /// `--name value` or `set name value`.
    Argument,
    /// `name: value` or `name = value`, which code and prose have too.
    Spaced,
    /// `name is value`.
    Sentence,
    /// `name:value`, `with name value` or `"name", "value"`, which mostly mean something else.
    Loose,
}

/// A telling name in a text.
struct NamedPlace<'a> {
    name: &'a str,
    range: Range<usize>,
    holds: SecretName,
}

pub fn find(text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found: Vec<SecretMatch> = Vec::new();
    for range in names(text) {
        if found
            .last()
            .is_some_and(|last| range.start < last.range.end)
        {
            continue;
        }
        let Some(place) = NamedPlace::at(text, range) else {
            continue;
        };
        let kind = place.holds.kind();
        let secrets = place.secrets(&mut reader).into_iter();
        found.extend(secrets.map(|range| SecretMatch { range, kind }));
    }
    found
}

/// Finds the secrets in the value of a field of structured data.
pub fn find_in_field(name: &str, value: &str) -> Vec<SecretMatch> {
    if SecretName::of(name).is_none() {
        return Vec::new();
    }
    let quote = if value.contains('\'') { '"' } else { '\'' };
    let start = format!("{name}: {quote}");
    let mut found = find(&format!("{start}{value}{quote}"));
    found.retain(|it| it.range.start >= start.len() && it.range.end <= start.len() + value.len());
    for secret in &mut found {
        secret.range = secret.range.start - start.len()..secret.range.end - start.len();
    }
    found
}

/// Finds whatever follows a telling name, even a word or a piece of code.
pub fn find_any_named_value(text: &str) -> Vec<SecretMatch> {
    let scanner = Scanner::new(text);
    let mut found = Vec::new();
    let mut previous = "";
    for range in names(text) {
        let name = &text[range.clone()];
        let is_api_key = previous.eq_ignore_ascii_case("api") && name.eq_ignore_ascii_case("key");
        previous = name;
        if !is_api_key && !is_secret_name(name) {
            continue;
        }
        let joint = scanner
            .run(range.end, |byte| b"\"'\\ \t".contains(&byte))
            .end;
        // "The token is expired" is ordinary prose.
        let is_said_in_words = is_api_key || name.to_lowercase().starts_with("pass");
        let start = match scanner.rest(joint) {
            [b':' | b'=', b':' | b'=', ..] | [b']' | b'-', ..] => continue,
            [b':' | b'=', ..] => joint + 1,
            [b'i', b's', b' ', ..] if is_said_in_words => joint + "is ".len(),
            _ if name.starts_with("--") => joint,
            _ => continue,
        };
        let start = scanner.run(start, |byte| b" \t\\".contains(&byte)).end;
        let quotes = scanner.run(start, is_quote);
        let start = after_scheme(&scanner, quotes.end).unwrap_or(quotes.end);
        let range = match scanner[quotes].first() {
            Some(quote) => scanner.run(start, |byte| byte != *quote && byte != b'\n'),
            None => scanner.run(start, |byte| !byte.is_ascii_whitespace() && !is_quote(byte)),
        };
        let value = &text[range.clone()];
        if !value.is_empty() && !value.starts_with('$') && !value.starts_with(MASK_PREFIX) {
            let kind = "credential";
            found.push(SecretMatch { range, kind });
        }
    }
    found
}

/// The position after a word such as `Basic` and its space.
fn after_scheme(scanner: &Scanner, start: usize) -> Option<usize> {
    let word = scanner.run(start, |byte| byte.is_ascii_alphabetic());
    let is_scheme = scanner.rest(word.end).starts_with(b" ")
        && is_among(&scanner.text()[word.clone()], AUTH_SCHEMES);
    is_scheme.then(|| scanner.skip_blanks(word.end))
}

impl<'a> NamedPlace<'a> {
    fn at(text: &'a str, range: Range<usize>) -> Option<Self> {
        let name = &text[range.clone()];
        let before = &text[..range.start];
        let is_parameter = before.ends_with(['?', '&']);
        let holds = match SecretName::of(name) {
            Some(SecretName::Vague) if is_parameter && name != "auth" => SecretName::Key,
            Some(SecretName::Vague) if matches!(name, "--token" | "--pass") => SecretName::Key,
            _ if name.eq_ignore_ascii_case("key") && follows_key_owner(before) => SecretName::Key,
            Some(holds) => holds,
            None if name == "--key" => SecretName::Faint,
            None if is_parameter && is_signature(name) => SecretName::Faint,
            None if name.eq_ignore_ascii_case("identified") => SecretName::Password,
            None => return None,
        };
        // `$TOKEN` is a use of the variable.
        (!before.ends_with('$') || text[range.end..].trim_start_matches(' ').starts_with('='))
            .then_some(Self { name, range, holds })
    }

    fn secrets(&self, reader: &mut ValueReader<'a>) -> Vec<Range<usize>> {
        if let Some(password) = self.password_of_pair(reader) {
            return vec![password];
        }
        let Some((joint, start)) = self.joint(reader) else {
            return Vec::new();
        };
        if self.holds == SecretName::Cookie {
            return cookie_values(reader, start);
        }
        let inside = start + reader.quote_length(start);
        let (joint, value) = match after_scheme(&reader.scanner, inside) {
            Some(start) if joint != Joint::Sentence => (Joint::Argument, reader.read_word(start)),
            _ => (joint, self.value_at(reader, joint, start)),
        };
        let value = value.map(|value| self.without_punctuation(value, joint));
        let secret = value.filter(|value| {
            self.is_secret(value, joint, reader)
                && !reader.is_needed_in_sight(self.name, value.text)
        });
        Vec::from_iter(secret.map(|value| value.range))
    }

    /// The second string in `auth=("ada", "…")` or `BasicAuth("ada", "…")`.
    fn password_of_pair(&self, reader: &mut ValueReader<'a>) -> Option<Range<usize>> {
        if !self.name.ends_with("auth") && !self.name.ends_with("Auth") {
            return None;
        }
        let scanner = &reader.scanner;
        let bracket = scanner
            .run(self.range.end, |byte| b" =".contains(&byte))
            .end;
        let user = scanner.run(bracket + 1, |byte| byte > b' ' && !b",()".contains(&byte));
        let start = scanner.skip_blanks(user.end + 1);
        let is_pair = scanner.get(bracket) == Some(&b'(')
            && scanner.get(user.end) == Some(&b',')
            && reader.quote_length(start) > 0;
        let value = is_pair.then(|| reader.read(start))??;
        let is_secret = !is_never_secret(value.text)
            && (self.name == "auth" || self.name.contains("Basic") || looks_made_up(value.text))
            && !reader.is_needed_in_sight(self.name, value.text);
        is_secret.then_some(value.range)
    }

    fn value_at(
        &self,
        reader: &mut ValueReader<'a>,
        joint: Joint,
        start: usize,
    ) -> Option<PlacedValue<'a>> {
        // The quote may open before the name, as in `-e 'PASSWORD=a&b'`.
        let follows_quote = reader.text()[..self.range.start].ends_with(['"', '\'']);
        if follows_quote && joint == Joint::Tight && self.is_variable() {
            let whole = reader.read_to_closing_quote(start);
            if let Some(value) = whole.filter(|it| !it.text.contains([' ', '='])) {
                return Some(value);
            }
        }
        if !matches!(joint, Joint::Tight | Joint::Argument)
            && let Some(value) = word_in_backticks(reader, start)
        {
            return Some(value);
        }
        reader.read(start)
    }

    /// How the name is joined to a value, and where that starts.
    fn joint(&self, reader: &ValueReader) -> Option<(Joint, usize)> {
        let scanner = &reader.scanner;
        let before = &reader.text()[..self.range.start];
        let quote_length = reader.quote_length(self.range.end);
        let mut end = self.range.end + quote_length;
        if quote_length > 0 && scanner.rest(end).starts_with(b"]") {
            end += 1;
        }
        // Markdown may emphasise the name.
        end = scanner.run(end, |byte| byte == b'*').end;
        let sign = scanner.skip_blanks(end);
        let after = |length: usize| scanner.skip_blanks(sign + length);
        let is_tight = sign == self.range.end;
        match scanner.rest(sign) {
            [b'=', b'=' | b'~', ..] | [b':', b':', ..] => None,
            [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some((Joint::Spaced, after(2))),
            // In `TOKEN= rm x` the value is empty.
            [b'=', ..] if is_tight => Some((Joint::Tight, sign + 1)),
            [b'=', ..] => Some((Joint::Spaced, after(1))),
            [b':', b'-', ..] if before.ends_with("${") => Some((Joint::Tight, sign + 2)),
            // It is the end of a path, or the user in an address.
            [b':', ..] if before.ends_with('/') => None,
            [b':', b'*', b'*', b' ', ..] => Some((Joint::Spaced, after(3))),
            [b':', b' ' | b'\t', ..] => Some((Joint::Spaced, after_type(reader, after(1)))),
            [b':', ..] if quote_length > 0 => Some((Joint::Spaced, sign + 1)),
            [b':', ..] => Some((Joint::Loose, sign + 1)),
            [b'>', ..] if is_tight && before.ends_with('<') => {
                let content = scanner.run(sign + 1, |byte| byte > b' ' && byte != b'<');
                scanner
                    .rest(content.end)
                    .starts_with(b"</")
                    .then_some((Joint::Tight, sign + 1))
            }
            [b',', ..] if quote_length > 0 && reader.quote_length(after(1)) > 0 => {
                let is_option = self.is_option_with_value();
                Some((
                    if is_option {
                        Joint::Argument
                    } else {
                        Joint::Loose
                    },
                    after(1),
                ))
            }
            [b'(', b'"' | b'\'', ..]
                if self.name.starts_with("set") || self.name.starts_with("with") =>
            {
                Some((Joint::Spaced, sign + 1))
            }
            // It is the default in `process.env.PASSWORD || "…"`.
            [b'|', b'|', ..] | [b'?', b'?', ..]
                if (before.ends_with("env.")
                    || before.ends_with("[\"")
                    || before.ends_with("['"))
                    && reader.quote_length(after(2)) > 0 =>
            {
                Some((Joint::Loose, after(2)))
            }
            [b'\n' | b'\r', ..] => self.value_on_next_line(reader, sign),
            _ if sign > end => self.joint_of_words(reader, sign),
            _ => None,
        }
    }

    /// For a name that only a space separates from the word at `next`.
    fn joint_of_words(&self, reader: &ValueReader, next: usize) -> Option<(Joint, usize)> {
        const MAX_WORDS_FROM_VERB: usize = 4;
        let text = reader.text();
        let scanner = &reader.scanner;
        if self.name.starts_with('-') {
            let is_continued = scanner.rest(next).starts_with(b"\\\n");
            let start = if is_continued {
                scanner.skip_blanks(next + 2)
            } else {
                next
            };
            let is_switch = !self.is_option_with_value()
                || (self.name == "--password"
                    && reader.commands().prompts_for_password(self.range.start));
            let joint = if is_in_prose(text, self.range.start) {
                Joint::Loose
            } else {
                Joint::Argument
            };
            return (!is_switch).then_some((joint, start));
        }
        if let Some(start) = after_verb(scanner, next) {
            return Some((Joint::Sentence, start));
        }
        let mut nearest = words_before(text, self.range.start).take(MAX_WORDS_FROM_VERB);
        if scanner.rest(next).starts_with(b"to ") && nearest.any(|it| is_among(it, CHANGE_VERBS)) {
            return Some((Joint::Loose, scanner.skip_blanks(next + "to".len())));
        }
        let mut earlier = words_before(text, self.range.start);
        let previous = earlier.next().unwrap_or_default();
        let is_in_netrc = self.name == "password" && earlier.next() == Some("login");
        if is_among(previous, SETTERS) || is_in_netrc {
            Some((Joint::Argument, next))
        } else if self.holds == SecretName::Password && is_among(previous, INTRODUCERS) {
            let is_quoted = reader.quote_length(next) > 0;
            Some((
                if is_quoted {
                    Joint::Argument
                } else {
                    Joint::Loose
                },
                next,
            ))
        } else {
            None
        }
    }

    /// Kubernetes writes `name: DB_PASSWORD`, and below it `value: …`.
    fn value_on_next_line(&self, reader: &ValueReader, line_end: usize) -> Option<(Joint, usize)> {
        const LABEL: &[u8] = b"value: ";
        let scanner = &reader.scanner;
        let label = scanner.run(line_end, |byte| byte.is_ascii_whitespace()).end;
        let is_pair = scanner.rest(label).starts_with(LABEL)
            && words_before(reader.text(), self.range.start).next() == Some("name:");
        is_pair.then_some((Joint::Argument, label + LABEL.len()))
    }

    fn is_option_with_value(&self) -> bool {
        let first_word = self.name.trim_start_matches('-').split('-').next();
        self.name.starts_with('-') && !SWITCH_VERBS.contains(&first_word.unwrap_or_default())
    }

    fn is_variable(&self) -> bool {
        !self.name.bytes().any(|byte| byte.is_ascii_lowercase())
    }

    /// Leaves out what belongs to the sentence or the list that a value without quotes is in.
    fn without_punctuation(&self, mut value: PlacedValue<'a>, joint: Joint) -> PlacedValue<'a> {
        if value.is_quoted {
            return value;
        }
        if let Some((first, others)) = value.text.split_once(',')
            && others.trim_end_matches('=').contains(['=', ':'])
        {
            value.truncate(first.len());
        }
        let punctuation: &[char] = match joint {
            Joint::Tight => &[',', '…'],
            _ => &[',', '…', '.', ':', '?', '。'],
        };
        if !value.text.ends_with("...") {
            value.truncate(value.text.trim_end_matches(punctuation).len());
        }
        value
    }

    fn is_secret(&self, value: &PlacedValue, joint: Joint, reader: &ValueReader) -> bool {
        const MIN_PIN_DIGITS: usize = 4;
        const MIN_VAGUE_BYTES: usize = 6;
        const MIN_VAGUE_LITERAL_BYTES: usize = 14;

        let text = value.text;
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
        if is_never_secret(text)
            || text.contains("://")
            || is_variable_name(text)
            || (is_number && text.len() < MIN_PIN_DIGITS)
            || (text.contains(' ') && self.holds != SecretName::Password && !self.is_variable())
            || self.is_code(value, joint, reader)
        {
            return false;
        }
        let is_made_up = looks_made_up(text);
        let is_possessive = !is_made_up
            && !value.is_quoted
            && reader.scanner.rest(value.range.end).starts_with(b"'s");
        let is_label = joint == Joint::Spaced && !self.is_variable() && is_message(text);
        if is_label || (is_possessive && joint != Joint::Tight) {
            return false;
        }
        match (self.holds, joint) {
            (SecretName::Faint, _) => looks_random(text),
            (SecretName::Vague, Joint::Loose) => value.is_quoted && looks_random(text),
            (SecretName::Vague, _) => {
                let is_long_literal = value.is_quoted && text.len() >= MIN_VAGUE_LITERAL_BYTES;
                let has_fields = text.trim_end_matches('=').contains('=');
                !has_fields && (is_long_literal || (is_made_up && text.len() >= MIN_VAGUE_BYTES))
            }
            (_, Joint::Loose) => is_made_up,
            (_, Joint::Tight) => true,
            _ if value.is_quoted || is_made_up => true,
            _ if is_ordinary_word(text) => false,
            (_, Joint::Argument) => true,
            (SecretName::Password, _) if is_number => !self.is_followed_by_word(value, reader),
            (SecretName::Password, Joint::Sentence) => !self.is_followed_by_word(value, reader),
            (_, Joint::Sentence) => false,
            _ => !is_number && self.is_alone_on_line(value, reader),
        }
    }

    /// Whether a value without quotes is an expression, a variable or a type.
    fn is_code(&self, value: &PlacedValue, joint: Joint, reader: &ValueReader) -> bool {
        if value.is_quoted || joint == Joint::Argument {
            return false;
        }
        let after = reader.scanner.rest(value.range.end);
        let is_shell_word =
            joint == Joint::Tight && (self.is_variable() || self.name.starts_with('-'));
        let is_identifier = value
            .text
            .bytes()
            .all(|it| is_name_byte(it) || b".:!?".contains(&it));
        // The last is a string's prefix, as in `f"…"`.
        let is_expression = match after {
            [b'(', ..] => is_identifier,
            [b'[', ..] => is_identifier && !is_shell_word,
            [b'<' | b'{', next, ..] => is_identifier && *next != b'/' && !is_shell_word,
            [b'"' | b'\'', ..] => value.text.len() <= 2,
            _ => false,
        };
        if is_expression || is_shell_word {
            return is_expression;
        }
        let before = line_before(reader.text(), self.range.start);
        let is_in_list = matches!(
            after,
            [b')', ..] | [b',', b' ' | b'\n' | b'\r', ..] | [b',']
        );
        let is_argument = is_in_list && (before.trim().is_empty() || before.contains('('));
        let previous = before.split_whitespace().next_back().unwrap_or_default();
        let is_declared = matches!(previous, "const" | "let" | "var" | "mut");
        let is_statement = is_declared || (after.starts_with(b";") && joint == Joint::Spaced);
        let is_numbered = is_statement && is_identifier && SecretName::of(value.text).is_some();
        is_reference(value.text)
            || is_numbered
            || (is_argument && is_identifier && !looks_made_up(value.text))
    }

    /// Whether a sentence goes on after the value, as in "the password is kept in the vault".
    fn is_followed_by_word(&self, value: &PlacedValue, reader: &ValueReader) -> bool {
        let after = reader.scanner.rest(value.range.end);
        matches!(after, [b' ', next, ..] if next.is_ascii_alphanumeric())
            && !after.starts_with(b" and ")
    }

    /// Whether the name and the value are all of a line or of a quoted header.
    fn is_alone_on_line(&self, value: &PlacedValue, reader: &ValueReader) -> bool {
        let before = line_before(reader.text(), self.range.start);
        let before = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '.' || c == '_');
        let is_first =
            before.ends_with(['"', '\'']) || before.chars().all(|c| " \t-+*".contains(c));
        let after = reader
            .scanner
            .rest(reader.scanner.skip_blanks(value.range.end));
        is_first && matches!(after, [] | [b'\n' | b'\r' | b'#' | b'"' | b'\'', ..])
    }
}

/// Whether the option at `position` is only spoken of, as in "Add --password support".
fn is_in_prose(text: &str, position: usize) -> bool {
    let previous = words_before(text, position).next().unwrap_or_default();
    if is_among(previous, &["the", "an", "optional"]) {
        return true;
    }
    let mut pieces = line_before(text, position).rsplit(['"', '\'']).skip(1);
    let option = pieces
        .next()
        .and_then(|it| it.split_whitespace().next_back());
    option.is_some_and(|it| MESSAGE_OPTIONS.contains(&it.trim_end_matches('=')))
}

/// Markdown puts a password between backticks. A shell would run it, so it must be no likely
/// name of a program.
fn word_in_backticks<'a>(reader: &ValueReader<'a>, start: usize) -> Option<PlacedValue<'a>> {
    const MIN_BYTES: usize = 8;
    if !reader.scanner.rest(start).starts_with(b"`") {
        return None;
    }
    let word = reader.read_word(start + 1)?;
    let is_password = reader.scanner.rest(word.range.end).starts_with(b"`")
        && word.text.len() >= MIN_BYTES
        && !word.text.contains(['/', '.', '$'])
        && looks_made_up(word.text);
    is_password.then_some(word)
}

/// "API key" and `secret.key` are one name.
fn follows_key_owner(before: &str) -> bool {
    let Some(before) = before.strip_suffix([' ', '.']) else {
        return false;
    };
    let start = before
        .trim_end_matches(|c: char| c.is_ascii_alphabetic())
        .len();
    is_key_owner(&before[start..])
}

fn is_signature(parameter: &str) -> bool {
    is_among(
        parameter,
        &[
            "key",
            "sig",
            "signature",
            "x-amz-signature",
            "x-goog-signature",
        ],
    )
}

/// Skips the type in `password: str = "…"`.
fn after_type(reader: &ValueReader, start: usize) -> usize {
    let scanner = &reader.scanner;
    let name = scanner.run(start, |byte| {
        is_name_byte(byte) || b"&[]<>?".contains(&byte)
    });
    let value = name.end + " = ".len();
    let is_typed = scanner.rest(name.end).starts_with(b" = ") && reader.quote_length(value) > 0;
    if is_typed { value } else { start }
}

/// The position after "is" in "is X" or "for the shop is X", and after SQL's "identified by".
fn after_verb(scanner: &Scanner, start: usize) -> Option<usize> {
    const MAX_WORDS_TO_VERB: usize = 6;
    let mut position = start;
    for index in 0..MAX_WORDS_TO_VERB {
        let range = scanner.run(position, |byte| byte > b' ');
        let word = &scanner.text()[range.clone()];
        position = scanner.skip_blanks(range.end);
        let is_quoted = scanner.get(position).is_some_and(|byte| is_quote(*byte));
        if matches!(word, "is" | "is:" | "was") || (is_quoted && word.eq_ignore_ascii_case("by")) {
            let rest = scanner.rest(position);
            let filler = ["now ", "still "]
                .into_iter()
                .find(|it| rest.starts_with(it.as_bytes()));
            return Some(position + filler.map_or(0, str::len));
        }
        if word.ends_with(['.', ',', ';']) || (index == 0 && !matches!(word, "for" | "of" | "to")) {
            break;
        }
    }
    None
}

/// The values in `a=1; b=2`.
pub fn cookie_values(reader: &ValueReader, start: usize) -> Vec<Range<usize>> {
    const MIN_BYTES: usize = 6;
    let scanner = &reader.scanner;
    let mut found = Vec::new();
    let mut position = start + reader.quote_length(start);
    loop {
        let name = scanner.run(position, |byte| is_name_byte(byte) || byte == b'.');
        let has_value = !name.is_empty() && scanner.rest(name.end).starts_with(b"=");
        let Some(value) = has_value.then(|| reader.read_word(name.end + 1)).flatten() else {
            return found;
        };
        let name = &reader.text()[name];
        let is_attribute = is_among(name, &["domain", "samesite", "max-age", "expires"]);
        // Without quotes, what follows the semicolon is an assignment of the shell.
        let must_show = names_code(name) || reader.is_needed_in_sight(name, value.text);
        if value.text.len() >= MIN_BYTES
            && !is_attribute
            && !must_show
            && !is_never_secret(value.text)
        {
            found.push(value.range.clone());
        }
        // The search comes to any later cookie header by itself.
        if !scanner.rest(value.range.end).starts_with(b";")
            || SecretName::of(name) == Some(SecretName::Cookie)
        {
            return found;
        }
        position = scanner.skip_blanks(value.range.end + 1);
    }
}
