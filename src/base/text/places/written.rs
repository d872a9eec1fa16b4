//! Finds secrets by where a text sends them: into a credential file, or to a program that reads a
//! password from its input.

use std::ops::Range;

use super::files::{CredentialFormat, line_ranges};
use super::values::ValueReader;
use super::variables::reads_text_as_code;
use super::vocabulary::is_never_secret;
use super::words::{CommandWords, is_quote, line_before, names, unquoted};
use crate::base::text::scanner::Scanner;
use crate::base::text::shapes::SecretMatch;

/// A command reads a secret from its input if it has all the words of one of these.
const SECRET_READERS: &[&[&str]] = &[
    &["--password-stdin"],
    &["--with-token"],
    &["--passphrase-fd"],
    &["sudo", "-S"],
    &["secret", "set"],
    &["secret", "put"],
    &["secret", "create"],
];
const PASSWORD_PROGRAMS: &[&str] = &["passwd", "chpasswd", "kinit", "cryptsetup"];
const PATCH_HEADERS: &[&str] = &["+++ ", "*** Add File: ", "*** Update File: "];

/// Where the output of a command goes.
#[derive(Clone, Copy)]
enum OutputTarget {
    File(CredentialFormat),
    SecretReader,
}

pub fn find(text: &str) -> Vec<SecretMatch> {
    let mut found = Vec::new();
    if text.contains("echo") || text.contains("printf") {
        found.extend(find_in_printed_text(text));
    }
    if text.contains("<<") {
        found.extend(find_in_documents(text));
    }
    if PATCH_HEADERS.iter().any(|header| text.contains(header)) {
        found.extend(find_in_patches(text));
    }
    found
}

fn find_in_printed_text(text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found = Vec::new();
    for name in names(text).filter(|it| matches!(&text[it.clone()], "echo" | "printf")) {
        let command = CommandWords::read(&reader.scanner, name.end);
        let is_option = |word: &&Range<usize>| text[(*word).clone()].starts_with('-');
        let words: Vec<_> = command.words.iter().skip_while(is_option).collect();
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            continue;
        };
        let target = output_target(&reader.scanner, command.end);
        reader.is_output_safe = matches!(target, Some(OutputTarget::SecretReader));
        match target {
            Some(OutputTarget::SecretReader) => found.extend(secret_at(&mut reader, last.start)),
            Some(OutputTarget::File(format)) => {
                // Each quoted argument may be a line, and words without quotes make one together.
                let is_quoted = |word: &&&Range<usize>| is_quote(text.as_bytes()[word.start]);
                let quoted = words
                    .iter()
                    .filter(is_quoted)
                    .map(|it| it.start + 1..it.end);
                let together = (!is_quoted(&first)).then_some(first.start..last.end);
                for argument in together.into_iter().chain(quoted) {
                    for line in printed_lines(text, argument) {
                        found.extend(format.find_in_line(&mut reader, line));
                    }
                }
                if text[(*first).clone()].contains("=%s") {
                    let values = words[1..].iter().map(|it| secret_at(&mut reader, it.start));
                    found.extend(values.flatten());
                }
            }
            None => {}
        }
    }
    found
}

/// The lines of an argument, whose line breaks may be written as `\n`.
fn printed_lines(text: &str, argument: Range<usize>) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    for line in line_ranges(&text[..argument.end], argument.start) {
        let mut start = line.start;
        for piece in text[line].split("\\n") {
            lines.push(start..start + piece.len());
            start += piece.len() + "\\n".len();
        }
    }
    lines
}

fn secret_at(reader: &mut ValueReader, start: usize) -> Option<SecretMatch> {
    let value = reader
        .read(start)
        .or_else(|| reader.read_word(start + reader.quote_length(start)))?;
    let range = value.range;
    (!is_never_secret(value.text)).then_some(SecretMatch {
        range,
        kind: "password",
    })
}

/// Reads the redirection or the pipe at `position`.
fn output_target(scanner: &Scanner, position: usize) -> Option<OutputTarget> {
    let text = scanner.text();
    let operator = scanner.run(position, |byte| byte == b'>' || byte == b'|');
    if operator.is_empty() {
        return None;
    }
    let next = CommandWords::read(scanner, operator.end);
    let words: Vec<&str> = next.texts(text).collect();
    match &text[operator] {
        ">" | ">>" | ">|" => CredentialFormat::of(words.first()?).map(OutputTarget::File),
        // The next command may pass the text on to a shell.
        "|" if scanner.rest(next.end).starts_with(b"|")
            && !scanner.rest(next.end).starts_with(b"||") =>
        {
            None
        }
        "|" if reads_secret(&words) => Some(OutputTarget::SecretReader),
        "|" if words.contains(&"tee") => {
            CredentialFormat::of(words.last()?).map(OutputTarget::File)
        }
        _ => None,
    }
}

/// If sudo needs no password, the input goes on to its command, which must not be a shell.
fn reads_secret(words: &[&str]) -> bool {
    let is_shell =
        |word: &&str| *word != "-S" && reads_text_as_code(word.rsplit('/').next().unwrap_or(word));
    let has_all = |wanted: &&[&str]| wanted.iter().all(|word| words.contains(word));
    let program = words.iter().find(|word| **word != "sudo");
    let is_listed = program.is_some_and(|it| PASSWORD_PROGRAMS.contains(it));
    (is_listed || SECRET_READERS.iter().any(has_all)) && !words.iter().any(is_shell)
}

/// Finds the values in here-documents for credential files, and the secret in a here-string.
fn find_in_documents(text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found = Vec::new();
    let mut document: Option<(CredentialFormat, &str)> = None;
    for line in line_ranges(text, 0) {
        let content = &text[line.clone()];
        if let Some((format, delimiter)) = document {
            if content.trim() == delimiter {
                document = None;
            } else {
                found.extend(format.find_in_line(&mut reader, line));
            }
        } else if let Some(operator) = content.find("<<<") {
            let before = line_before(content, operator);
            let command = before.rsplit([';', '&', '|']).next().unwrap_or(before);
            if reads_secret(&command.split_whitespace().collect::<Vec<_>>()) {
                let start = reader
                    .scanner
                    .skip_blanks(line.start + operator + "<<<".len());
                found.extend(secret_at(&mut reader, start));
            }
        } else {
            document = document_for_credentials(content);
        }
    }
    found
}

/// The format and the delimiter, if this line starts a here-document that `cat` or `tee` writes to
/// a credential file.
fn document_for_credentials(line: &str) -> Option<(CredentialFormat, &str)> {
    let (before, after) = line.split_once("<<")?;
    let is_separator = |c: char| c.is_whitespace() || "<>|;&".contains(c);
    let delimiter = after
        .trim_start_matches(['-', ' ', '\\'])
        .split(is_separator)
        .next()?;
    let command = before.rsplit([';', '&']).next()?;
    let rest = after.split([';', '&']).next()?;
    let words = || {
        command
            .split(is_separator)
            .chain(rest.split(is_separator))
            .map(unquoted)
    };
    let is_copied = words().any(|word| matches!(word, "cat" | "tee"));
    let is_run = rest.contains('|') && words().any(reads_text_as_code);
    let format = words().find_map(CredentialFormat::of)?;
    (is_copied && !is_run).then_some((format, unquoted(delimiter)))
}

/// Finds the values in the changed lines and the context of a patch to a credential file.
fn find_in_patches(text: &str) -> Vec<SecretMatch> {
    let mut reader = ValueReader::new(text);
    let mut found = Vec::new();
    let mut format = None;
    for line in line_ranges(text, 0) {
        let content = &text[line.clone()];
        if let Some(path) = PATCH_HEADERS.iter().find_map(|it| content.strip_prefix(it)) {
            format = path.split('\t').next().and_then(CredentialFormat::of);
        } else if let Some(format) = format.filter(|_| content.starts_with(['+', '-', ' '])) {
            found.extend(format.find_in_line(&mut reader, line.start + 1..line.end));
        } else if !content.is_empty() && !content.starts_with(['@', '\\']) {
            format = None;
        }
    }
    found
}
