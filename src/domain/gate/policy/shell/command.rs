//! One simple command: its assignments, its words, and which module analyses its program.

use std::path::Path;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as CommandItem};

use super::impersonation;
use super::walker::{MAX_SCRIPT_DEPTH, NESTED_TOO_DEEPLY, PipeContent, ShellWalker};
use super::word::{ShellWord, UNKNOWN_WORD};
use crate::base::model::gate::RuleTarget;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{ParsedSegment, SegmentEffect};

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
/// These change how a program formats its output, but not which code it runs.
#[rustfmt::skip]
const HARMLESS_VARIABLES: &[&str] = &[
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC", "LC_TIME", "TZ",
    "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "COLUMNS", "CI", "RUST_BACKTRACE", "RUST_LOG",
    "CARGO_TERM_COLOR", "NODE_ENV", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
];
const MAX_POSSIBLE_CWDS: usize = 16;
const MAX_COMMAND_DEPTH: usize = 2 * MAX_SCRIPT_DEPTH;

/// The text after the last slash.
pub fn basename(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The program's name, if it is a bare name or lies in a system folder. `./cat` is not `cat`.
pub fn system_program_name(program: &str) -> Option<&str> {
    match program.rsplit_once('/') {
        Some((folder, name)) => SYSTEM_FOLDERS.contains(&folder).then_some(name),
        None => Some(program),
    }
}

/// The effect of a command that the analysis does not know to be a reader.
pub fn not_read_only(command: &str) -> SegmentEffect {
    SegmentEffect::NeedsApproval(format!(
        "{command} is not on the list of read-only commands"
    ))
}

impl ShellWalker {
    /// Returns what is known about the command's output.
    pub fn walk_simple_command(
        &mut self,
        command: &ast::SimpleCommand,
        mut input: PipeContent,
    ) -> PipeContent {
        let prefix = command.prefix.iter().flat_map(|items| &items.0);
        let program = command.word_or_name.clone().map(CommandItem::Word);
        let suffix = command.suffix.iter().flat_map(|items| &items.0);

        let mut words = Vec::new();
        let mut words_as_typed = Vec::new();
        for item in prefix.chain(&program).chain(suffix) {
            match item {
                CommandItem::IoRedirect(redirection) => {
                    input = self.walk_redirection(redirection).unwrap_or(input);
                }
                CommandItem::AssignmentWord(_, word) if words.is_empty() => {
                    let (name, value) = word.value.split_once('=').unwrap_or((&word.value, ""));
                    let value = self.expand_to_text(value);
                    self.assign_variable(name, &value, &word.value);
                }
                CommandItem::Word(word) | CommandItem::AssignmentWord(_, word) => {
                    words_as_typed.push(word.value.as_str());
                    words.extend(self.expand_word(&word.value));
                }
                CommandItem::ProcessSubstitution(_, subshell) => {
                    self.walk_list(&subshell.list);
                    words_as_typed.push("<(…)");
                    words.push(ShellWord::known("/dev/stdin"));
                    input = PipeContent::Unknown;
                }
            }
        }
        self.analyse_command(&words_as_typed.join(" "), &words, &input)
    }

    /// An assignment needs approval, because variables such as PATH change which code is run.
    pub fn assign_variable(&mut self, name: &str, value: &str, text: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
        if HARMLESS_VARIABLES.contains(&name) {
            return;
        }
        let effect = SegmentEffect::NeedsApproval(assignment_reason(name));
        let mut segment = ParsedSegment::new(text, effect);
        segment.target = Some(RuleTarget::Command(vec![format!("{name}={value}")]));
        self.scan_text(value, AccessKind::Unknown, &mut segment);
        self.segments.push(segment);
    }

    /// A loop's variable reaches programs only if it has been exported before.
    pub fn assign_loop_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
        // Exported names have capitals, except for `http_proxy` and its kind, and zsh's `path`.
        let may_be_exported =
            name.contains(char::is_uppercase) || name.ends_with("path") || name.ends_with("proxy");
        if HARMLESS_VARIABLES.contains(&name) || !may_be_exported {
            return;
        }
        let mut segment = ParsedSegment::unclear(&format!("for {name}"), &assignment_reason(name));
        self.scan_text(value, AccessKind::Unknown, &mut segment);
        self.segments.push(segment);
    }

    /// Adds a segment for a command whose words are expanded, and then segments for any commands
    /// that it starts. Returns what is known about its output.
    pub fn analyse_command(
        &mut self,
        text: &str,
        words: &[ShellWord],
        input: &PipeContent,
    ) -> PipeContent {
        let Some((program, arguments)) = words.split_first() else {
            return PipeContent::Unknown;
        };
        let is_literal = program.is_known && program.search.is_none();
        let system_name = system_program_name(&program.text).filter(|_| is_literal);

        // A rule for `git` matches `/usr/bin/git` too.
        let name = system_name.unwrap_or(&program.text);
        let mut rule_words = vec![name.to_owned()];
        rule_words.extend(arguments.iter().map(|word| word.text.clone()));
        let mut segment = ParsedSegment::new(text, not_read_only(&one_line(name, 60)));
        segment.target = Some(RuleTarget::Command(rule_words));

        let position = self.segments.len();
        self.depth += 1;
        let output = self.analyse_program(system_name, words, input, &mut segment);
        self.depth -= 1;

        let has_found_paths = words.iter().any(|word| word.search.is_some());
        if words.iter().any(|word| !word.is_known) {
            segment.effect = SegmentEffect::unclear(UNKNOWN_WORD);
        } else if has_found_paths && segment.effect != SegmentEffect::ReadOnly {
            segment.effect = SegmentEffect::unclear("it acts on whatever files a search finds");
        }
        self.segments.insert(position, segment);
        output
    }

    /// Fills in `segment` from what is known about the program, which is the first of `words`.
    fn analyse_program(
        &mut self,
        system_name: Option<&str>,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> PipeContent {
        let arguments = &words[1..];
        if self.depth > MAX_COMMAND_DEPTH {
            self.give_up(&segment.text, NESTED_TOO_DEEPLY);
            return PipeContent::Unknown;
        }
        if self.is_mudpuppy(&words[0]) {
            impersonation::analyse_mudpuppy(arguments, segment);
            return PipeContent::Unknown;
        }
        let output = match system_name {
            Some("cd" | "pushd") => {
                self.analyse_cd(arguments, segment);
                Some(PipeContent::Unknown)
            }
            Some("find") => Some(self.analyse_find(arguments, segment)),
            Some("git") => self.try_reading_git(words, segment),
            Some(name) => self.try_reader(name, arguments, input, segment),
            None => None,
        };
        if output.is_none() && !self.try_wrapper(words, input, segment) {
            self.analyse_writer(words, input, segment);
        }
        output.unwrap_or(PipeContent::Unknown)
    }

    /// Recognises mudpuppy by its name, or as a symlink to this program.
    fn is_mudpuppy(&self, program: &ShellWord) -> bool {
        if basename(&program.text).eq_ignore_ascii_case("mudpuppy") {
            return true;
        }
        program.text.contains('/')
            && self
                .accesses(AccessKind::List, program)
                .iter()
                .any(|access| access.resolved == self.paths.mudpuppy_binary)
    }

    fn analyse_cd(&mut self, arguments: &[ShellWord], segment: &mut ParsedSegment) {
        let user_home = ShellWord::known(&self.paths.user_home.to_string_lossy());
        let operands: Vec<&ShellWord> = arguments
            .iter()
            .filter(|word| !word.is_one_of(&["-P", "-L", "--"]))
            .collect();
        let folder = operands.first().copied().unwrap_or(&user_home);

        // `cd -P` follows symlinks before it applies `..`, and a plain `cd` does the opposite.
        let physical = self.accesses(AccessKind::List, folder);
        let logical: Vec<PathAccess> = physical
            .iter()
            .map(|access| PathAccess::new(AccessKind::List, self.paths.disk, &access.lexical))
            .collect();
        segment.accesses = [physical, logical].concat();

        self.cd_targets.clear();
        for access in &segment.accesses {
            self.add_cd_target(&access.lexical);
            self.add_cd_target(&access.resolved);
        }
        // `cd -`, `pushd +1` and zsh's `cd OLD NEW` depend on where the shell has been.
        let is_untraceable = operands.len() > 1
            || folder.text.starts_with(['-', '+'])
            || self.possible_cwds.len() >= MAX_POSSIBLE_CWDS;
        if is_untraceable || !folder.is_known {
            self.cd_targets.clear();
        }
        segment.effect = if is_untraceable {
            SegmentEffect::unclear("mudpuppy cannot tell which folder it changes to")
        } else {
            SegmentEffect::ReadOnly
        };
    }

    fn add_cd_target(&mut self, target: &Path) {
        for folders in [&mut self.possible_cwds, &mut self.cd_targets] {
            if folders.len() < MAX_POSSIBLE_CWDS && !folders.iter().any(|known| known == target) {
                folders.push(target.to_owned());
            }
        }
    }
}

fn assignment_reason(variable: &str) -> String {
    format!("it sets {variable}, which can change what programs do")
}
