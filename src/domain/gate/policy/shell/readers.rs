//! Decides whether a program from the reader table only reads with its arguments, and what it
//! reads.

use std::rc::Rc;

use super::options::{OptionSyntax, ParsedArguments, ParsedOption};
use super::reader_table::{OperandKind, ReaderSpec};
use super::scripts;
use super::search::{FileSearch, Symlinks};
use super::walker::{PipeContent, ShellWalker};
use super::word::ShellWord;
use crate::domain::gate::policy;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{ParsedSegment, SegmentEffect};

/// With one of these options, the first operand is a path and not a pattern.
const PATTERN_OPTIONS: &[&str] = &["e", "regexp", "expression", "f", "file", "files"];
const SCRIPT_OPTIONS: &[&str] = &["e", "expression"];
/// The options that choose which files a search looks in, and those that leave files out.
const INCLUDE_OPTIONS: &[&str] = &["include", "g", "glob", "iglob"];
const EXCLUDE_OPTIONS: &[&str] = &["exclude", "exclude-dir"];
#[rustfmt::skip]
const RECURSIVE_GREP_OPTIONS: &[&str] =
    &["r", "R", "d", "recursive", "dereference-recursive", "directories"];

/// Given no file and no option but these, these programs print some of their input lines unchanged.
const LINE_FILTERS: &[&str] = &["sort", "head", "tail", "uniq", "grep", "egrep", "fgrep"];
const LINE_FILTER_OPTIONS: &[&str] = &["v", "i", "E", "F", "e", "u", "z", "w", "x"];

impl ShellWalker {
    /// If the program only reads with these arguments, this fills in `segment` and returns what is
    /// known about its output.
    pub fn try_reader(
        &self,
        program: &str,
        arguments: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> Option<PipeContent> {
        let command = ReaderCommand::parse(program, arguments)?;
        if let Some(cause) = command.unsafe_argument() {
            let reason = format!("{program} with {cause} may do more than read");
            segment.effect = SegmentEffect::NeedsApproval(reason);
            return None;
        }
        segment.effect = SegmentEffect::ReadOnly;

        let (OperandKind::Paths(kind) | OperandKind::PatternThenPaths(kind)) =
            command.spec.operands
        else {
            for file in command.parsed.values_of(command.spec.file_options) {
                self.add_access(AccessKind::Read, file, segment);
            }
            return Some(PipeContent::Unknown);
        };
        self.add_option_accesses(&command, kind, segment);
        let search = self.add_operand_accesses(&command, kind, segment);

        if matches!(input, PipeContent::Paths(_)) && command.only_filters_lines() {
            Some(input.clone())
        } else if kind == AccessKind::ReadTree
            && command.prints_only_file_names()
            && !segment.accesses.is_empty()
        {
            Some(PipeContent::Paths(Rc::new(search)))
        } else {
            Some(PipeContent::Unknown)
        }
    }

    fn add_option_accesses(
        &self,
        command: &ReaderCommand,
        kind: AccessKind,
        segment: &mut ParsedSegment,
    ) {
        // The value of an option that the table does not list may be a path.
        for value in command.parsed.values_except(command.spec.text_options) {
            self.add_access(kind, value, segment);
        }
        if kind == AccessKind::List {
            return;
        }
        // The program may assign the words differently, so any that names a file counts as read.
        let values = command.parsed.values_except(EXCLUDE_OPTIONS);
        for word in values.chain(command.pattern) {
            let accesses = self.accesses(kind, word).into_iter();
            let files = accesses.filter(|access| self.paths.disk.may_be_file(&access.resolved));
            segment.accesses.extend(files);
        }
    }

    /// Returns the search that the command makes of its operands.
    fn add_operand_accesses(
        &self,
        command: &ReaderCommand,
        kind: AccessKind,
        segment: &mut ParsedSegment,
    ) -> FileSearch {
        let mut roots = Vec::new();
        if command.parsed.operands.is_empty() && command.defaults_to_cwd() {
            roots = self.accesses(kind, &ShellWord::known("."));
        }
        for operand in &command.parsed.operands {
            if operand.text != "-" {
                roots.extend(self.accesses(kind, operand));
            }
        }
        let search = FileSearch::new(roots.clone(), command.name_patterns(), command.symlinks());
        if kind == AccessKind::ReadTree {
            segment
                .accesses
                .extend(search.accesses(kind, self.paths.disk));
        }
        segment.accesses.extend(roots);
        search
    }
}

/// A program from the reader table, with its arguments.
struct ReaderCommand<'a> {
    program: &'a str,
    spec: &'static ReaderSpec,
    arguments: &'a [ShellWord],
    /// Its operands do not include `pattern`.
    parsed: ParsedArguments<'a>,
    /// The pattern or the script, if it is given as the first operand.
    pattern: Option<&'a ShellWord>,
}

impl<'a> ReaderCommand<'a> {
    /// Returns `None` if the program is not in the table.
    fn parse(program: &'a str, arguments: &'a [ShellWord]) -> Option<Self> {
        let spec = ReaderSpec::for_program(program)?;
        let syntax = OptionSyntax {
            with_value: &[spec.text_options, spec.file_options].concat(),
            // An ambiguous abbreviation counts as the riskiest option that it could be.
            completions: &[spec.unsafe_options, spec.file_options, spec.text_options].concat(),
        };
        let mut parsed = syntax.parse(arguments);
        if program == "tee" {
            parsed.operands.retain(|file| file.text != "/dev/null");
        }

        // For fd and jq, `-e` means something else.
        let has_pattern_option = parsed.has(PATTERN_OPTIONS) && !["fd", "jq"].contains(&program);
        let starts_with_pattern = matches!(spec.operands, OperandKind::PatternThenPaths(_))
            && !has_pattern_option
            && !parsed.operands.is_empty();
        let pattern = starts_with_pattern.then(|| parsed.operands.remove(0));
        Some(Self {
            program,
            spec,
            arguments,
            parsed,
            pattern,
        })
    }

    /// Describes the argument that may make the program do more than read, if there is one.
    fn unsafe_argument(&self) -> Option<String> {
        let options = &self.parsed.options;
        let is_unsafe = |option: &&ParsedOption| option.is_one_of(self.spec.unsafe_options);
        if let Some(option) = options.iter().find(is_unsafe) {
            let dashes = if option.is_long() { "--" } else { "-" };
            return Some(format!("{dashes}{}", option.name));
        }

        // The parser gives no value to an abbreviation, so the operands may be miscounted.
        let lacks_value = |option: &ParsedOption| {
            option.is_long() && option.value.is_none() && self.takes_value(&option.name)
        };
        let script_options = self.parsed.values_of(SCRIPT_OPTIONS);
        let script: Vec<&ShellWord> = script_options.chain(self.pattern).collect();
        let cause = if options.iter().any(lacks_value) {
            "an abbreviated option"
        } else if self.arguments.iter().any(|it| self.is_unusual_bundle(it)) {
            "bundled options"
        } else if self.parsed.operands.len() > self.spec.max_operands {
            "this operand"
        } else if !scripts::is_read_only(self.program, &script, &self.parsed.operands) {
            "these arguments"
        } else {
            return None;
        };
        Some(cause.to_owned())
    }

    fn takes_value(&self, option: &str) -> bool {
        self.spec.text_options.contains(&option) || self.spec.file_options.contains(&option)
    }

    /// Two readers do not follow getopt. To xxd, `-ps` is one option. In `tree -Lo 1 out`, both
    /// options take their values from the next words.
    fn is_unusual_bundle(&self, word: &ShellWord) -> bool {
        let Some(bundle) = word.text.strip_prefix('-') else {
            return false;
        };
        if bundle.starts_with('-') {
            return false;
        }
        let letters = bundle.trim_end_matches(|c: char| c.is_ascii_digit());
        let first_with_value = || letters.find(|c: char| self.takes_value(&c.to_string()));
        match self.program {
            "xxd" => letters.len() > 1 && first_with_value().is_some(),
            "tree" => first_with_value().is_some_and(|position| position + 1 < letters.len()),
            _ => false,
        }
    }

    fn is_grep(&self) -> bool {
        self.program.ends_with("grep")
    }

    /// Whether the program looks at the working folder when it is given no path.
    fn defaults_to_cwd(&self) -> bool {
        ["ls", "du", "tree", "fd", "rg"].contains(&self.program)
            || (self.is_grep() && self.parsed.has(RECURSIVE_GREP_OPTIONS))
    }

    /// The patterns that choose which files are searched.
    fn name_patterns(&self) -> Vec<String> {
        let mut patterns = Vec::new();
        for value in self.parsed.values_of(INCLUDE_OPTIONS) {
            // A negated pattern chooses every other file.
            if value.text.starts_with('!') {
                patterns.push("*".to_owned());
            } else {
                patterns.extend(policy::expand_search_braces(&value.text));
            }
        }
        patterns
    }

    fn symlinks(&self) -> Symlinks {
        let are_followed = match self.program {
            "diff" => true,
            "rg" => self.parsed.has(&["L", "follow"]),
            _ => self.parsed.has(&["R", "S", "dereference-recursive"]),
        };
        if are_followed {
            Symlinks::Followed
        } else {
            Symlinks::Skipped
        }
    }

    /// Whether it prints the names of the files that match, as `grep -l` does. For standard input,
    /// grep prints a label, which could be any path.
    fn prints_only_file_names(&self) -> bool {
        self.parsed.has(&["l", "files-with-matches", "files"])
            && !self.parsed.has(&["label"])
            && !self.parsed.operands.iter().any(|path| path.text == "-")
    }

    /// Whether a list of paths on its input is still a list of those paths on its output.
    fn only_filters_lines(&self) -> bool {
        let keeps_lines = |option: &ParsedOption| {
            let is_line_count = option.name.parse::<u8>().is_ok();
            // With grep, `-n` adds line numbers and `-r` searches files.
            let counts_or_reverses = !self.is_grep() && option.is_one_of(&["n", "r"]);
            option.is_one_of(LINE_FILTER_OPTIONS) || is_line_count || counts_or_reverses
        };
        LINE_FILTERS.contains(&self.program)
            && self.parsed.operands.is_empty()
            && self.parsed.options.iter().all(keeps_lines)
    }
}
