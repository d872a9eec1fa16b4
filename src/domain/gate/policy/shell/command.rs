//! One simple command: its assignments, its words, and which module analyses its program.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as CommandItem};

use super::impersonation;
use super::operations::is_plain_wrapper;
use super::programs;
use super::walker::{MAX_SCRIPT_DEPTH, NESTED_TOO_DEEPLY, PipeContent, ShellWalker};
use super::word::{ShellWord, UNKNOWN_WORD, join_words};
use crate::base::model::effect::Effect;
use crate::base::model::gate::RuleTarget;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{CommandShape, Decider, ParsedSegment};

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
/// Where a project keeps the tools that its lock file names.
const TOOL_FOLDERS: &[&str] = &["node_modules/.bin", ".venv/bin", "venv/bin", "vendor/bin"];
const MAX_COMMAND_DEPTH: usize = 2 * MAX_SCRIPT_DEPTH;
const MAX_NAME_CHARS: usize = 60;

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

        let first = self.segments.len();
        let mut words = Vec::new();
        let mut words_as_typed = Vec::new();
        for item in prefix.chain(&program).chain(suffix) {
            match item {
                CommandItem::IoRedirect(redirection) => {
                    if let Some(new_input) = self.walk_redirection(redirection) {
                        input = input.followed_by(new_input);
                    }
                }
                CommandItem::AssignmentWord(_, word) if words.is_empty() => {
                    let (name, value) = word.value.split_once('=').unwrap_or((&word.value, ""));
                    let value = self.expand_value(value);
                    match program {
                        Some(_) => self.export_variable(name, &value, &word.value),
                        None => self.assign_variable(name, &value, &word.value),
                    }
                }
                CommandItem::Word(word) | CommandItem::AssignmentWord(_, word) => {
                    words_as_typed.push(word.value.as_str());
                    words.extend(self.expand_word(&word.value));
                }
                CommandItem::ProcessSubstitution(_, subshell) => {
                    self.walk_subshell(|walker| walker.walk_list(&subshell.list));
                    words_as_typed.push("<(…)");
                    words.push(ShellWord::known("/dev/stdin"));
                    input = PipeContent::Unknown;
                }
            }
        }
        self.check_discarding_redirections(&words, first);
        if let PipeContent::Text(text) = &input {
            self.texts.push(text.clone());
        } else if words
            .first()
            .is_some_and(|it| it.is_one_of(&["echo", "printf"]))
        {
            self.texts
                .push(join_words(&words[1..]).replace("\\n", "\n"));
        }
        let text = self.documents.shorten(&words_as_typed.join(" "));
        self.analyse_command(&text, &words, &input)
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
        let mut segment = ParsedSegment::new(text, Effect::Unknown, unknown_program(name));
        segment.has_input = !matches!(input, PipeContent::Nothing);
        segment.target = Some(RuleTarget::Command(rule_words.clone()));
        segment.commands = vec![CommandShape {
            words: rule_words,
            ..CommandShape::default()
        }];

        let position = self.segments.len();
        self.depth += 1;
        let output = self.analyse_program(system_name, words, input, &mut segment);
        self.depth -= 1;

        if !is_literal {
            segment.add_doubt(
                Decider::Owner,
                "runs a program that mudpuppy cannot work out",
            );
        }
        if words.iter().any(|word| word.is_followed || !word.is_known) {
            segment.action.effect = segment.action.effect.max(Effect::Inspect);
            segment.has_followed_word = true;
        }
        let has_found_paths = words.iter().any(|word| word.search.is_some());
        if has_found_paths && segment.action.effect > Effect::Inspect {
            segment.add_doubt(Decider::Host, "acts on whatever files a search finds");
        }
        if !is_plain_wrapper(&segment) {
            for started in &mut self.segments[position..] {
                started.operations.clear();
            }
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
        if let Some(name) = system_name
            && self.try_builtin(name, arguments, segment)
        {
            return PipeContent::Unknown;
        }

        let mut output = PipeContent::Unknown;
        if self.is_mudpuppy(&words[0]) {
            impersonation::analyse_mudpuppy(&words[0], arguments, segment);
        } else if system_name == Some("find") {
            output = self.analyse_find(arguments, segment);
        } else if self.try_shell(words, input, segment) {
            // It has dealt with its script.
        } else if let Some(output) = self.try_program_in_data(system_name, words, input, segment) {
            return output;
        } else {
            self.add_guesses(words, input, segment);
            if words[0].text.contains('/') {
                self.add_script(&words[0], segment);
            }
        }
        doubt_unknown_words(arguments, segment);
        output
    }

    /// A program at some path may be anything. What its name does then counts only if it is graver.
    fn try_program_in_data(
        &mut self,
        system_name: Option<&str>,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> Option<PipeContent> {
        if let Some(name) = system_name {
            return self.try_known(name, words, input, segment);
        }
        let path = words[0].text.as_str();
        let relative = path.trim_start_matches("./");
        let listed_path = [path, relative]
            .into_iter()
            .find(|it| it.contains('/') && programs::is_known(it));
        let output =
            self.try_known(listed_path.unwrap_or(basename(path)), words, input, segment)?;

        self.add_access(AccessKind::List, &words[0], segment);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_tool = TOOL_FOLDERS
            .iter()
            .any(|it| std::path::Path::new(folder).ends_with(it));
        if listed_path.is_some() || is_tool {
            segment.raise(Effect::Routine, "runs one of the project's tools");
        } else {
            segment.raise(Effect::Unknown, unknown_program(path));
            segment.operations.clear();
            self.add_guesses(words, input, segment);
            self.add_script(&words[0], segment);
            return Some(PipeContent::Unknown);
        }
        Some(output)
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
}

pub fn doubt_unknown_words(words: &[ShellWord], segment: &mut ParsedSegment) {
    if words.iter().any(|word| !word.is_known) {
        segment.add_doubt(Decider::Host, UNKNOWN_WORD);
    }
}

fn unknown_program(name: &str) -> String {
    let name = one_line(name, MAX_NAME_CHARS);
    format!("runs {name}, which mudpuppy does not know")
}
