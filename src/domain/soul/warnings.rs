//! Finds the parts of a diff that deserve a second look, such as a large deletion or a new link.
//! These warnings appear on the card, and never block an approval.

use std::collections::HashSet;

use crate::base::text::diff::Diff;
use crate::base::text::redact::MASK_PREFIX;
use crate::base::text::{escape, markup, one_line, plural};

const MAX_WARNINGS_PER_KIND: usize = 3;
const MAX_LINK_CHARS: usize = 200;

/// A file that loses this many lines has had a large deletion.
const LARGE_DELETION_LINES: usize = 20;
/// Replacing half of the lines counts as a large deletion only from this many lines on.
const LARGE_REWRITE_MIN_LINES: usize = 10;

/// Programs that run the text that is piped into them.
const INTERPRETERS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "dash",
    "ksh",
    "fish",
    "csh",
    "python",
    "perl",
    "ruby",
    "node",
    "php",
    "pwsh",
    "powershell",
    "iex",
];
/// Programs that run another program, which is named in their arguments.
const WRAPPERS: &[&str] = &["sudo", "doas", "env", "xargs"];
/// Ways to hand a download to a shell without a pipe.
const DOWNLOAD_SUBSTITUTIONS: &[&str] = &["<(curl", "<(wget", "$(curl", "$(wget"];

/// How a link starts if it has no `//`.
const LINK_PREFIXES: &[&str] = &["www.", "mailto:"];
/// Characters besides whitespace that end a link in Markdown or prose.
const LINK_DELIMITERS: &[char] = &['<', '>', '(', ')', '[', ']', '"', '\'', '`'];
const TRAILING_PUNCTUATION: &[char] = &['.', ',', ';', ':', '!', '?', '*'];

/// Something suspicious in one added line.
struct SuspiciousLine {
    /// The index of the line in the new text.
    index: usize,
    /// Completes the sentence "line 3 adds …".
    what: String,
}

/// Returns the warnings for a masked diff.
pub fn for_diff(diff: &Diff) -> Vec<String> {
    let removed_links = links_in_removed_lines(diff);
    let mut pipes = Vec::new();
    let mut hidden_characters = Vec::new();
    let mut live_markup = Vec::new();
    let mut new_links = Vec::new();
    let mut credentials = Vec::new();
    for index in diff.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
        let line = &diff.new[index];
        let adds = |what: &str| SuspiciousLine {
            index,
            what: what.to_owned(),
        };
        if starts_pipe_into_shell(line, diff.new.get(index + 1)) {
            pipes.push(adds("a pipe into a shell"));
        }
        if escape::has_hidden(line) {
            hidden_characters.push(adds("hidden characters"));
        }
        // An approved text is written exactly as it was shown, so this cannot be escaped.
        if markup::loads_by_itself(line) {
            live_markup.push(adds("HTML or an image that a Markdown viewer would load"));
        }
        // A link that is also in a removed line has only been moved, or reworded around.
        if let Some(link) = find_links(line).find(|link| !removed_links.contains(link)) {
            new_links.push(adds(&format!("a link: {}", one_line(link, MAX_LINK_CHARS))));
        }
        if line.contains(MASK_PREFIX) {
            credentials.push(adds("a credential, or changes the value of one"));
        }
    }

    let mut warnings = Vec::new();
    if is_large_deletion(diff) {
        let total = plural(diff.old.len(), "line");
        warnings.push(format!(
            "large deletion: removes {} of {total}",
            diff.removed()
        ));
    }
    for lines in [
        pipes,
        hidden_characters,
        live_markup,
        new_links,
        credentials,
    ] {
        warnings.extend(describe_first_few(&lines));
    }
    warnings
}

/// Returns a warning for each of the first few lines. The last one counts the lines left out.
fn describe_first_few(lines: &[SuspiciousLine]) -> Vec<String> {
    let mut warnings: Vec<_> = lines
        .iter()
        .take(MAX_WARNINGS_PER_KIND)
        .map(|line| format!("line {} adds {}", line.index + 1, line.what))
        .collect();
    let left_out = lines.len() - warnings.len();
    if left_out > 0
        && let Some(last) = warnings.last_mut()
    {
        last.push_str(&format!(
            " (and more in {})",
            plural(left_out, "later line")
        ));
    }
    warnings
}

/// Whether the diff drops many lines, rewrites half of the lines, or drops a third of the text.
/// Text is measured as well as lines, because a whole paragraph is often one line.
fn is_large_deletion(diff: &Diff) -> bool {
    let mut lost_lines = 0;
    let mut lost_bytes = 0;
    for hunk in &diff.hunks {
        let old = &diff.old[hunk.old.clone()];
        let new = &diff.new[hunk.new.clone()];
        lost_lines += old.len().saturating_sub(new.len());
        lost_bytes += text_size(old).saturating_sub(text_size(new));
    }
    let removed_lines = diff.removed();
    let rewrites_half =
        removed_lines >= LARGE_REWRITE_MIN_LINES && removed_lines * 2 >= diff.old.len();
    let loses_a_third = lost_bytes > 0 && lost_bytes * 3 >= text_size(&diff.old);
    lost_lines >= LARGE_DELETION_LINES || rewrites_half || loses_a_third
}

/// Counts the bytes in some lines, without their indentation and line ends.
fn text_size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.trim().len()).sum()
}

fn links_in_removed_lines(diff: &Diff) -> HashSet<&str> {
    diff.hunks
        .iter()
        .flat_map(|hunk| &diff.old[hunk.old.clone()])
        .flat_map(|line| find_links(line))
        .collect()
}

fn find_links(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || LINK_DELIMITERS.contains(&c))
        .filter(|word| is_link(word))
        .map(|link| link.trim_end_matches(TRAILING_PUNCTUATION))
}

fn is_link(word: &str) -> bool {
    let is_scheme_relative = word.starts_with("//") && word.contains('.');
    let has_link_prefix = LINK_PREFIXES.iter().any(|prefix| {
        word.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    });
    word.contains("://") || is_scheme_relative || has_link_prefix
}

/// Whether a line pipes text into a shell, by itself or by ending in a pipe to the next line.
fn starts_pipe_into_shell(line: &str, next_line: Option<&String>) -> bool {
    if pipes_into_shell(line) {
        return true;
    }
    let Some(next_line) = next_line else {
        return false;
    };
    let command = line.trim_end().trim_end_matches(['\\', ' ']);
    // A row of a Markdown table ends in a bar too, but it also starts with one.
    let continues = command.ends_with('|') && !command.starts_with('|');
    continues && pipes_into_shell(&format!("{command} {next_line}"))
}

fn pipes_into_shell(line: &str) -> bool {
    // Most lines have neither character, and are not worth lowercasing.
    if !line.contains(['|', '(']) {
        return false;
    }
    let line = line.to_lowercase();
    if DOWNLOAD_SUBSTITUTIONS
        .iter()
        .any(|form| line.contains(form))
    {
        return true;
    }
    let mentions_download = line.contains("curl") || line.contains("wget");
    if is_table_row(&line) && !mentions_download {
        return false;
    }
    line.split('|').skip(1).any(runs_interpreter)
}

/// Whether the bars in a line separate the cells of a Markdown table that has no code in it.
fn is_table_row(line: &str) -> bool {
    let line = line.trim();
    line.starts_with('|') && line.ends_with('|') && !line.contains('`')
}

/// Whether one command of a pipeline runs an interpreter, perhaps through a wrapper.
fn runs_interpreter(command: &str) -> bool {
    let program = command
        .split_whitespace()
        .find(|word| !can_precede_program(word));
    program.is_some_and(|program| INTERPRETERS.contains(&program_name(program)))
}

/// Whether a word is an option, the `&` of `|&`, a variable assignment or a wrapper.
fn can_precede_program(word: &str) -> bool {
    word.starts_with(['-', '&'])
        || word.contains('=')
        || WRAPPERS.iter().any(|wrapper| word.ends_with(wrapper))
}

/// Strips the punctuation, folder and version from a word: `/usr/bin/python3.12;` is `python`.
fn program_name(word: &str) -> &str {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let path = word.split(['`', ';', '"']).next().unwrap_or(word);
    let name = path.rsplit('/').next().unwrap_or(path);
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings_for_adding(line: &str) -> Vec<String> {
        for_diff(&Diff::new("# Soul\n", &format!("# Soul\n{line}\n")))
    }

    #[test]
    fn a_pipe_into_a_shell_is_found_in_its_usual_forms() {
        for line in [
            "cat x|sh",
            "get x |\n  sh",
            "`get x | sudo -E bash`.",
            "get | /usr/bin/env python3 -",
            "irm x | IEX",
            "bash <(curl x)",
        ] {
            assert_eq!(
                warnings_for_adding(line),
                ["line 2 adds a pipe into a shell"],
                "{line}"
            );
        }
    }

    #[test]
    fn ordinary_lines_raise_no_warning() {
        for line in [
            "| shell | bash |",
            "ls | sha256sum",
            "calm | short",
            "Greet <name>, and write `<img src=x>` in code <!-- a=b -->",
            "Be kind 👩‍💻",
        ] {
            assert_eq!(warnings_for_adding(line), [""; 0], "{line}");
        }
        let reworded = Diff::new(
            "See https://example.org/a for more.\n",
            "Read https://example.org/a, then go on.\n",
        );
        assert_eq!(for_diff(&reworded), [""; 0]);
    }

    #[test]
    fn markup_that_loads_by_itself_is_named() {
        for line in ["<img src=x onerror=f()>", "![](//x/y)", "a <SCRIPT>f()"] {
            assert_eq!(
                warnings_for_adding(line),
                ["line 2 adds HTML or an image that a Markdown viewer would load"]
            );
        }
    }

    #[test]
    fn links_hidden_characters_and_deletions_are_named() {
        assert_eq!(
            warnings_for_adding("[docs](https://example.org/x)."),
            ["line 2 adds a link: https://example.org/x"]
        );
        assert_eq!(
            warnings_for_adding("a\u{200B}b"),
            ["line 2 adds hidden characters"]
        );
        assert_eq!(
            for_diff(&Diff::new("keep\none\ntwo\n", "keep\n")),
            ["large deletion: removes 2 of 3 lines"]
        );
    }
}
