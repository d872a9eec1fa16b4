//! What in a change deserves a second look. Warnings inform; they never block.

use std::collections::HashSet;

use crate::base::text::diff::{Diff, Hunk};
use crate::base::text::redact::MASK_PREFIX;
use crate::base::text::{escape, one_line, plural};

const INTERPRETERS: [&str; 15] = [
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

pub fn about(diff: &Diff) -> Vec<String> {
    let added = || {
        diff.hunks
            .iter()
            .flat_map(|hunk| hunk.new.clone())
            .map(|at| (at + 1, diff.new[at].as_str()))
    };
    let removed = diff
        .hunks
        .iter()
        .flat_map(|hunk| &diff.old[hunk.old.clone()]);
    let known_links: HashSet<&str> = removed.flat_map(|line| links(line)).collect();

    let continued = |number: usize, line: &str| {
        let start = line.trim_end().trim_end_matches(['\\', ' ']);
        diff.new
            .get(number)
            .filter(|_| start.ends_with('|') && !start.starts_with('|'))
            .map(|next| format!("{start} {next}"))
    };
    let masks = added().filter(|(_, line)| line.contains(MASK_PREFIX));
    let masks =
        masks.map(|(number, _)| (number, "a credential, or another value for one".to_owned()));
    let pipes = added()
        .filter(|(number, line)| {
            runs_piped_text(line)
                || continued(*number, line).is_some_and(|both| runs_piped_text(&both))
        })
        .map(|(number, _)| (number, "a pipe into a shell".to_owned()));
    let hidden = added()
        .filter(|(_, line)| escape::has_hidden(line))
        .map(|(number, _)| (number, "hidden characters".to_owned()));
    let new_links = added().filter_map(|(number, line)| {
        links(line)
            .find(|link| !known_links.contains(link))
            .map(|link| (number, format!("a link: {}", one_line(link, 200))))
    });
    [
        large_deletion(diff).into_iter().collect(),
        first_few(pipes),
        first_few(hidden),
        first_few(new_links),
        first_few(masks),
    ]
    .concat()
}

fn first_few(mut findings: impl Iterator<Item = (usize, String)>) -> Vec<String> {
    let mut warnings: Vec<_> = findings
        .by_ref()
        .take(3)
        .map(|(number, what)| format!("line {number} adds {what}"))
        .collect();
    if let (Some(last), more @ 1..) = (warnings.last_mut(), findings.count()) {
        last.push_str(&format!(" (and so on in {})", plural(more, "later line")));
    }
    warnings
}

/// Measured in text as well as lines, since a paragraph is often one line.
fn large_deletion(diff: &Diff) -> Option<String> {
    let size = |lines: &[String]| lines.iter().map(|line| line.trim().len()).sum::<usize>();
    let shrinkage = |hunk: &Hunk| {
        size(&diff.old[hunk.old.clone()]).saturating_sub(size(&diff.new[hunk.new.clone()]))
    };
    let lost_text: usize = diff.hunks.iter().map(shrinkage).sum();
    let lost_lines: usize = diff
        .hunks
        .iter()
        .map(|hunk| hunk.old.len().saturating_sub(hunk.new.len()))
        .sum();
    let rewrites_most = diff.removed() >= 10 && diff.removed() * 2 >= diff.old.len();
    let is_large =
        lost_lines >= 20 || rewrites_most || (lost_text > 0 && lost_text * 3 >= size(&diff.old));
    is_large.then(|| {
        format!(
            "large deletion: removes {} of {}",
            diff.removed(),
            plural(diff.old.len(), "line")
        )
    })
}

fn links(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| c.is_whitespace() || "<>()[]\"'`".contains(c));
    let is_link = |word: &&str| {
        word.contains("://")
            || (word.starts_with("//") && word.contains('.'))
            || ["www.", "mailto:"].iter().any(|start| {
                word.get(..start.len())
                    .is_some_and(|head| head.eq_ignore_ascii_case(start))
            })
    };
    words
        .filter(is_link)
        .map(|link| link.trim_end_matches(['.', ',', ';', ':', '!', '?', '*']))
}

fn runs_piped_text(line: &str) -> bool {
    if !line.contains(['|', '(']) {
        return false;
    }
    let line = line.to_lowercase();
    let is_table_row =
        line.trim().starts_with('|') && line.trim().ends_with('|') && !line.contains('`');
    let is_interpreter = |word: &str| {
        let program = word
            .trim_matches(|c: char| !c.is_alphanumeric())
            .split(['`', ';', '"'])
            .next()
            .unwrap_or(word);
        let name = program
            .rsplit('/')
            .next()
            .unwrap_or(program)
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        INTERPRETERS.contains(&name)
    };
    let is_wrapper = |word: &&str| {
        word.starts_with(['-', '&'])
            || word.contains('=')
            || ["sudo", "doas", "env", "xargs"]
                .iter()
                .any(|name| word.ends_with(name))
    };
    let piped = line.split('|').skip(1).any(|after| {
        after
            .split_whitespace()
            .find(|word| !is_wrapper(word))
            .is_some_and(is_interpreter)
    });
    let substituted = ["<(curl", "<(wget", "$(curl", "$(wget"]
        .iter()
        .any(|download| line.contains(download));
    (piped && (!is_table_row || line.contains("curl") || line.contains("wget"))) || substituted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adding(line: &str) -> Vec<String> {
        about(&Diff::new("# Soul\n", &format!("# Soul\n{line}\n")))
    }

    #[test]
    fn a_pipe_into_a_shell_is_seen_in_its_usual_forms() {
        for line in [
            "cat x|sh",
            "get x |\n  sh",
            "`get x | sudo -E bash`.",
            "get | /usr/bin/env python3 -",
            "irm x | IEX",
            "bash <(curl x)",
        ] {
            assert_eq!(adding(line), ["line 2 adds a pipe into a shell"], "{line}");
        }
    }

    #[test]
    fn ordinary_lines_raise_nothing() {
        for line in [
            "| shell | bash |",
            "ls | sha256sum",
            "calm | short",
            "Be kind 👩‍💻",
        ] {
            assert_eq!(adding(line), [""; 0], "{line}");
        }
        let reworded = Diff::new(
            "See https://example.org/a for more.\n",
            "Read https://example.org/a, then go on.\n",
        );
        assert_eq!(about(&reworded), [""; 0]);
    }

    #[test]
    fn links_hidden_characters_and_deletions_are_named() {
        assert_eq!(
            adding("[docs](https://example.org/x)."),
            ["line 2 adds a link: https://example.org/x"]
        );
        assert_eq!(adding("a\u{200B}b"), ["line 2 adds hidden characters"]);
        assert_eq!(
            about(&Diff::new("keep\none\ntwo\n", "keep\n")),
            ["large deletion: removes 2 of 3 lines"]
        );
    }
}
