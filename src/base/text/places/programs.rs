//! Finds the commands of programs whose arguments do not end, or mean, what a shell's would.

use std::ops::Range;

use super::words::{CommandWords, is_operator, is_quote, names, words_before};
use crate::base::text::scanner::Scanner;

/// These take a script in which one word has several parts, as in `s/old/new/w file`.
#[rustfmt::skip]
const SCRIPT_EDITORS: &[&str] = &[
    "sed", "gsed", "perl", "awk", "gawk", "mawk", "tr", "vim", "nvim",
];
/// For these `--password` asks for one, and the next word is the database.
#[rustfmt::skip]
const PROMPTING_CLIENTS: &[&str] = &[
    "psql", "pg_dump", "pg_dumpall", "pg_restore", "createdb", "dropdb", "createuser", "dropuser",
    "vacuumdb", "reindexdb", "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck",
    "mysqlshow", "mariadb", "mariadb-dump", "mariadb-admin",
];
/// A command that is longer may not have been read to its end.
const MAX_COMMAND_BYTES: usize = 8000;

struct EditorScript {
    range: Range<usize>,
    /// Each delimiter, and the position from which it counts.
    delimiters: Vec<(u8, usize)>,
}

/// The commands of one text, in order.
#[derive(Default)]
pub struct SpecialCommands {
    scripts: Vec<EditorScript>,
    prompting: Vec<Range<usize>>,
}

impl SpecialCommands {
    pub fn of(text: &str) -> Self {
        let mut found = Self::default();
        let scanner = Scanner::new(text);
        let command_from = |start: usize| {
            let end = CommandWords::read(&scanner, start).end;
            let is_whole = end - start < MAX_COMMAND_BYTES;
            start..if is_whole { end } else { text.len() }
        };
        let mut script_end = 0;
        let mut client_end = 0;
        for name in names(text) {
            let word = &text[name.clone()];
            let before = &text[..name.start];
            let after = &text[name.end..];
            let has_arguments = after.starts_with([' ', '\t']);
            let is_substitution = word == "s"
                && after.starts_with('/')
                && (before.is_empty() || before.ends_with(['\n', ' ', '\'', '"', '%']));
            let is_editor = has_arguments && SCRIPT_EDITORS.contains(&word);
            if name.start >= script_end && (is_editor || is_substitution) {
                let script = EditorScript::at(text, command_from(name.end));
                script_end = script.range.end;
                found.scripts.push(script);
            } else if name.start >= client_end && has_arguments && PROMPTING_CLIENTS.contains(&word)
            {
                // In `az mysql` and `--engine mysql` it is no program.
                let previous = words_before(text, name.start).next().unwrap_or_default();
                if previous != "az" && (previous == "--" || !previous.starts_with("--")) {
                    let command = command_from(name.end);
                    client_end = command.end;
                    found.prompting.push(command);
                }
            }
        }
        found
    }

    /// Where a value at `range` ends, which in a script is at the first delimiter.
    pub fn end_of_value(&self, text: &str, range: &Range<usize>) -> usize {
        let index = self
            .scripts
            .partition_point(|it| it.range.end <= range.start);
        let script = self.scripts.get(index);
        let Some(script) = script.filter(|it| it.range.contains(&range.start)) else {
            return range.end;
        };
        let ends_part = |byte: u8| {
            let mut delimiters = script.delimiters.iter();
            is_operator(byte) || delimiters.any(|&(it, from)| it == byte && from <= range.start)
        };
        let length = text[range.clone()].bytes().position(ends_part);
        length.map_or(range.end, |length| range.start + length)
    }

    /// Whether `--password` at this position takes no separate value.
    pub fn prompts_for_password(&self, position: usize) -> bool {
        let index = self.prompting.partition_point(|it| it.end <= position);
        let command = self.prompting.get(index);
        command.is_some_and(|it| it.contains(&position))
    }
}

impl EditorScript {
    fn at(text: &str, range: Range<usize>) -> Self {
        let mut delimiters = vec![(b'/', range.start)];
        let triples = text.as_bytes()[range.clone()].array_windows();
        for (offset, &[before, command, byte]) in triples.enumerate() {
            let is_delimiter = match command {
                b's' | b'y' | b'm' if byte.is_ascii_punctuation() => !before.is_ascii_alphabetic(),
                b's' => byte.is_ascii_alphanumeric() && (is_quote(before) || before == b';'),
                // An address may be written as `\#pattern#`.
                b'\\' => byte.is_ascii_punctuation() && is_quote(before),
                _ => false,
            };
            if is_delimiter && delimiters.iter().all(|(known, _)| *known != byte) {
                delimiters.push((byte, range.start + offset));
            }
        }
        Self { range, delimiters }
    }
}
