//! Decides which uses of git only read, and what they read.

use std::path::Path;
use std::rc::Rc;

use super::command::not_read_only;
use super::options::{OptionSyntax, ParsedArguments};
use super::search::{FileSearch, Symlinks};
use super::walker::{PipeContent, ShellWalker};
use super::word::ShellWord;
use crate::base::text::one_line;
use crate::domain::gate::policy::Disk;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Objection, ParsedSegment, SegmentEffect};

const HARMLESS_GLOBAL_OPTIONS: &[&str] = &["--no-pager", "-P", "--no-optional-locks"];
#[rustfmt::skip]
const GLOBAL_OPTIONS_WITH_VALUE: &[&str] =
    &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

#[rustfmt::skip]
const READING_SUBCOMMANDS: &[&str] = &[
    "status", "log", "diff", "show", "blame", "grep", "ls-files", "ls-tree", "rev-parse",
    "rev-list", "describe", "shortlog", "cat-file", "merge-base", "name-rev", "show-ref",
    "for-each-ref", "count-objects", "check-ignore", "diff-tree", "cherry", "version", "--version",
];
/// These print the names of files, but not their contents.
const NAME_ONLY_SUBCOMMANDS: &[&str] = &["status", "ls-files", "check-ignore"];

/// Options that write a file, run a program, or read outside the repository.
#[rustfmt::skip]
const UNSAFE_OPTIONS: &[&str] = &[
    "output", "ext-diff", "textconv", "filters", "O", "open-files-in-pager", "show-signature",
    "no-index", "contents", "help",
];
/// Options whose value is not a path.
const TEXT_OPTIONS: &[&str] = &[
    "e", "n", "G", "grep", "author", "since", "until", "format", "pretty", "date", "sort",
];
/// The other options that have a value. It is judged as a path.
#[rustfmt::skip]
const PATH_OPTIONS: &[&str] =
    &["S", "L", "contains", "merged", "no-merged", "points-at", "f", "file"];
/// The options with which `branch`, `tag` and `remote` still only list.
#[rustfmt::skip]
const LISTING_OPTIONS: &[&str] = &[
    "a", "r", "v", "l", "n", "all", "remotes", "verbose", "list", "show-current", "contains",
    "merged", "no-merged", "sort", "format", "points-at", "color", "no-color",
];

impl ShellWalker {
    /// If git only reads with these words, this fills in `segment` and returns what is known about
    /// its output. `words` starts with the program.
    pub fn try_reading_git(
        &self,
        words: &[ShellWord],
        segment: &mut ParsedSegment,
    ) -> Option<PipeContent> {
        if changes_settings(words) {
            let reason = "it changes git's settings, which can make git run any program";
            segment.add_objection(Some(Objection::ask(reason)));
        }
        let git = GitCommand::parse(&words[1..])?;
        if !git.is_read_only() {
            segment.effect = not_read_only(&format!("git {}", one_line(git.subcommand, 40)));
            return None;
        }
        if git.has_unsafe_argument() {
            let reason = format!(
                "git {} with these arguments may do more than read",
                git.subcommand
            );
            segment.effect = SegmentEffect::NeedsApproval(reason);
            return None;
        }
        let folders = self.accesses(AccessKind::List, &git.folder);
        let is_local = self.paths.disk == Disk::Local;
        if is_local && folders.iter().any(|it| is_in_bare_repository(&it.resolved)) {
            let reason = "it runs git in a bare repository, whose settings can run any program";
            segment.effect = SegmentEffect::NeedsApproval(reason.to_owned());
            return None;
        }

        segment.effect = SegmentEffect::ReadOnly;
        self.add_git_file_accesses(&git, segment);
        segment.accesses.extend(folders.clone());
        if !git.prints_only_file_names() {
            return Some(PipeContent::Unknown);
        }
        let search = FileSearch::new(folders, git.name_patterns(), Symlinks::Followed);
        Some(PipeContent::Paths(Rc::new(search)))
    }

    fn add_git_file_accesses(&self, git: &GitCommand, segment: &mut ParsedSegment) {
        let kind = if NAME_ONLY_SUBCOMMANDS.contains(&git.subcommand) {
            AccessKind::List
        } else {
            AccessKind::Read
        };
        let operands = git.parsed.operands.iter().copied();
        for word in operands.chain(git.parsed.values_except(TEXT_OPTIONS)) {
            // A revision can name a file too, as in `HEAD:.env`.
            let path = word.text.rsplit(':').next().unwrap_or_default();
            let path = if path.starts_with('/') {
                path.to_owned()
            } else {
                format!("{}/{path}", git.folder.text)
            };
            self.add_access(kind, &ShellWord::known(&path), segment);
        }
        // Given only a pattern, `git grep` searches the whole folder.
        if git.subcommand == "grep" && git.parsed.operands.len() < 2 {
            self.add_access(AccessKind::ReadTree, &git.folder, segment);
        }
    }
}

struct GitCommand<'a> {
    /// The value of `-C`, or `.`.
    folder: ShellWord,
    /// The first word after the harmless global options. It may be some other global option.
    subcommand: &'a str,
    /// The words after the subcommand.
    arguments: &'a [ShellWord],
    parsed: ParsedArguments<'a>,
}

impl<'a> GitCommand<'a> {
    /// Returns `None` if there is no subcommand.
    fn parse(mut words: &'a [ShellWord]) -> Option<Self> {
        let mut folder = ShellWord::known(".");
        loop {
            words = match words {
                [option, rest @ ..] if option.is_one_of(HARMLESS_GLOBAL_OPTIONS) => rest,
                [option, value, rest @ ..] if option.text == "-C" && folder.text == "." => {
                    folder = value.clone();
                    rest
                }
                _ => break,
            };
        }
        let (subcommand, arguments) = words.split_first()?;
        let syntax = OptionSyntax {
            with_value: &[TEXT_OPTIONS, PATH_OPTIONS].concat(),
            // `--text` is an option of its own, and not an abbreviation of `--textconv`.
            completions: &[&["text"], UNSAFE_OPTIONS].concat(),
        };
        Some(Self {
            folder,
            subcommand: &subcommand.text,
            arguments,
            parsed: syntax.parse(arguments),
        })
    }

    fn is_read_only(&self) -> bool {
        let first_operand = self.parsed.operands.first().map_or("", |word| &word.text);
        let only_lists = self.parsed.has_only(LISTING_OPTIONS);
        match self.subcommand {
            "branch" | "tag" => {
                only_lists && (first_operand.is_empty() || self.parsed.has(&["l", "list"]))
            }
            "remote" => only_lists && ["", "get-url"].contains(&first_operand),
            "stash" | "worktree" => {
                let action = self.arguments.first();
                action.is_some_and(|word| word.is_one_of(&["list", "show"]))
            }
            "reflog" => ["", "show"].contains(&first_operand),
            other => READING_SUBCOMMANDS.contains(&other),
        }
    }

    fn has_unsafe_argument(&self) -> bool {
        // The raw words are checked too, in case the parser took `--output` for an option's value.
        let is_unsafe = |it: &ShellWord| it.text.starts_with("--output") || it.search.is_some();
        self.parsed.has(UNSAFE_OPTIONS) || self.arguments.iter().any(is_unsafe)
    }

    fn prints_only_file_names(&self) -> bool {
        self.subcommand == "ls-files" && self.folder.text == "." && self.parsed.has_only(&["z"])
    }

    fn name_patterns(&self) -> Vec<String> {
        let operands = self.parsed.operands.iter().map(|word| &word.text);
        let patterns = operands.filter(|text| text.starts_with(['*', '.']));
        patterns.cloned().collect()
    }
}

/// Whether this is a `git config` that does more than get or list. `words` starts with the program.
fn changes_settings(words: &[ShellWord]) -> bool {
    let subcommand = words.array_windows().find_map(|[previous, word]| {
        let is_option = word.starts_with_dash() || previous.is_one_of(GLOBAL_OPTIONS_WITH_VALUE);
        (!is_option).then_some(word.text.as_str())
    });
    let only_reads = words.iter().any(|word| {
        word.text.starts_with("--get") || word.is_one_of(&["get", "--list", "-l", "list"])
    });
    subcommand == Some("config") && !only_reads
}

/// A bare repository can arrive among a project's files. Git would then use its settings, which can
/// name a program to run.
fn is_in_bare_repository(folder: &Path) -> bool {
    folder
        .ancestors()
        .take_while(|ancestor| !ancestor.join(".git").exists())
        .any(|ancestor| ancestor.join("HEAD").is_file())
}
