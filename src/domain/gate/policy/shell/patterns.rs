//! Expands braces and globs. Only unquoted characters are special, so each one carries its quoting.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::domain::gate::policy::Disk;

const MAX_GLOB_MATCHES: usize = 10_000;
const MAX_BRACE_WORDS: usize = 256;
const MAX_BRACE_GROUPS: usize = 8;
/// Shells disagree about these, as in `**/x` and `[[:alpha:]]`.
const AMBIGUOUS_GLOB_SYNTAX: &[&str] = &["**", "[:", "[=", "[[.", "[[]]"];

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Quoted,
    Unquoted,
}

/// One character of a word.
#[derive(Clone, Copy)]
pub struct WordChar {
    pub value: char,
    pub quoting: Quoting,
}

impl WordChar {
    /// The character, unless quotes have taken away any special meaning.
    pub fn unquoted(self) -> Option<char> {
        (self.quoting == Quoting::Unquoted).then_some(self.value)
    }
}

pub fn text_of(chars: &[WordChar]) -> String {
    chars.iter().map(|c| c.value).collect()
}

/// Expands `a{b,c}` to `ab` and `ac`. Returns `None` for a range such as `{1..9}`, or for too many.
pub fn expand_braces(word: &[WordChar]) -> Option<Vec<Vec<WordChar>>> {
    expand_brace_groups(word, MAX_BRACE_GROUPS)
}

/// Expands the first group that closes, and then the remaining ones by recursion.
fn expand_brace_groups(word: &[WordChar], groups_left: usize) -> Option<Vec<Vec<WordChar>>> {
    // For each group that is open, the positions of its `{` and of its commas.
    let mut open_groups: Vec<Vec<usize>> = Vec::new();
    for (position, character) in word.iter().enumerate() {
        match character.unquoted() {
            Some('{') => open_groups.push(vec![position]),
            Some(',') if let Some(delimiters) = open_groups.last_mut() => delimiters.push(position),
            Some('}') if let Some(mut delimiters) = open_groups.pop() => {
                let has_comma = delimiters.len() > 1;
                if has_comma {
                    delimiters.push(position);
                    return expand_choices(word, &delimiters, groups_left.checked_sub(1)?);
                }
                if text_of(&word[delimiters[0]..position]).contains("..") {
                    return None;
                }
            }
            _ => {}
        }
    }
    Some(vec![word.to_vec()])
}

/// `delimiters` has the positions of one group's `{`, commas and `}`.
fn expand_choices(
    word: &[WordChar],
    delimiters: &[usize],
    groups_left: usize,
) -> Option<Vec<Vec<WordChar>>> {
    let before = &word[..*delimiters.first()?];
    let after = &word[delimiters.last()? + 1..];
    let mut words = Vec::new();
    for &[start, end] in delimiters.array_windows() {
        let choice = [before, &word[start + 1..end], after].concat();
        words.extend(expand_brace_groups(&choice, groups_left)?);
        if words.len() > MAX_BRACE_WORDS {
            return None;
        }
    }
    Some(words)
}

/// The paths that a word matches in any of `cwds`. The list is empty if the word is no glob.
///
/// Returns `None` if there are too many, if shells would disagree about them, or if they cannot
/// be seen.
pub fn expand_glob(word: &[WordChar], cwds: &[PathBuf], disk: Disk) -> Option<Vec<String>> {
    let mut matches = Vec::new();
    if is_glob(word) {
        if disk == Disk::Remote {
            return None;
        }
        for cwd in cwds {
            matches.extend(glob_matches_in(cwd, word)?);
        }
    }
    matches.sort();
    matches.dedup();
    Some(matches)
}

/// Matches one path component at a time. `glob::glob` would not keep each path as it was typed, and
/// cannot be stopped at a limit before it has read a folder.
fn glob_matches_in(cwd: &Path, word: &[WordChar]) -> Option<Vec<String>> {
    let mut paths = vec![String::new()];
    for (index, component) in word.split(|c| c.value == '/').enumerate() {
        if index > 0 {
            append_to_each(&mut paths, "/");
        }
        if !is_glob(component) {
            append_to_each(&mut paths, &text_of(component));
            continue;
        }
        let pattern = compile_glob(component)?;
        let mut longer_paths = Vec::new();
        for folder in &paths {
            let names = matching_names(&cwd.join(folder), &pattern);
            longer_paths.extend(names.iter().map(|name| format!("{folder}{name}")));
            if longer_paths.len() > MAX_GLOB_MATCHES {
                return None;
            }
        }
        paths = longer_paths;
    }
    paths.retain(|path| cwd.join(path).symlink_metadata().is_ok());
    Some(paths)
}

fn append_to_each(paths: &mut [String], text: &str) {
    for path in paths {
        path.push_str(text);
    }
}

fn is_glob(word: &[WordChar]) -> bool {
    let mut characters = word.iter().enumerate();
    characters.any(|(position, character)| match character.unquoted() {
        Some('*' | '?') => true,
        Some('[') => word[position + 1..].iter().any(|c| c.value == ']'),
        _ => false,
    })
}

fn compile_glob(component: &[WordChar]) -> Option<Pattern> {
    let mut text = String::new();
    for character in component {
        match character.quoting {
            Quoting::Unquoted => text.push(character.value),
            Quoting::Quoted => text += &Pattern::escape(&character.value.to_string()),
        }
    }
    let text = text.replace("[^", "[!");
    if AMBIGUOUS_GLOB_SYNTAX.iter().any(|it| text.contains(it)) {
        return None;
    }
    Pattern::new(&text).ok()
}

/// The names in `folder` that match. As in a shell, a folder that cannot be read has none.
fn matching_names(folder: &Path, pattern: &Pattern) -> Vec<String> {
    let options = MatchOptions {
        require_literal_leading_dot: true,
        // In some locales a range such as `[a-z]` includes capitals.
        case_sensitive: !pattern.as_str().contains('['),
        ..MatchOptions::new()
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        // In some shells `.*` matches the parent folder.
        .chain(["..".to_owned()])
        .filter(|name| pattern.matches_with(name, options))
        .collect()
}
