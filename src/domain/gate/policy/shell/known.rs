//! Analyses a command whose program the data knows.

use std::path::PathBuf;

use super::command::doubt_unknown_words;
use super::guesses::PROSE_PROGRAMS;
use super::naming::{MAX_QUOTED_CHARS, describe, is_standard_input, naming_length};
use super::programs::{self, Analysis, Argument, Invocation, Role, Syntax};
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, UNKNOWN_WORD};
use super::{git, pipes};
use crate::base::model::effect::Effect;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

impl ShellWalker {
    /// If the data knows `program`, this fills in `segment` and returns what is known about the
    /// output. `words` starts with the program as it was typed.
    pub fn try_known(
        &mut self,
        program: &str,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> Option<PipeContent> {
        let arguments = without_quirks(program, &words[1..]);
        let invocation = Invocation::parse(program, &arguments)?;
        let skipped = words.len() - arguments.len();
        segment.naming_words = naming_length(&invocation).map(|it| it + skipped);
        segment.commands[0].risky_forms = invocation.risky_forms();
        let option_names = invocation.options.iter().map(|it| it.name.clone());
        segment.commands[0].options = Some(option_names.collect());
        if only_asks_for_help(&invocation, &arguments) {
            let effect = invocation.effect().0.min(Effect::Inspect);
            // For a subcommand, git opens its manual in another program.
            let effect = if invocation.name_length == 0 {
                effect
            } else {
                Effect::Inspect
            };
            segment.set_action(effect, "prints its help or its version");
            return Some(PipeContent::Unknown);
        }

        let (effect, does) = invocation.effect();
        segment.set_action(effect, describe(does, &invocation));
        if invocation.entry.analysis == Some(Analysis::Graphql) && only_queries(&invocation) {
            segment.set_action(Effect::Inspect, "asks the forge's API a question");
        }
        let shell_cwds = self.possible_cwds.clone();
        let folders = self.enter_folders(&invocation, segment);
        let search = self.apply_roles(&invocation, input, segment);
        self.apply_analysis(&invocation, segment);
        self.possible_cwds = folders;
        self.note_operation(&invocation, segment);
        if segment.action.effect.may_change() && works_on_its_folder(&invocation) {
            segment.folders.clone_from(&self.possible_cwds);
            self.add_cwds_in_mudpuppy_home(segment);
        }
        self.add_tasks(&invocation, segment);
        if invocation
            .words_in_role(Role::Script)
            .any(is_standard_input)
        {
            segment.action.does = format!("runs {} code from its input", invocation.name);
        }
        self.add_other_readings(&invocation, words, &arguments, segment);
        doubt_unlisted_and_unknown_words(&invocation, &arguments, segment);
        if segment.action.effect >= Effect::Unknown || segment.doubt.is_some() {
            let words = words_to_guess_from(&words[0], &invocation, &arguments);
            self.add_guesses(&words, input, segment);
        }
        let started_output = self.start_commands(&invocation, input, segment);
        self.possible_cwds = shell_cwds_after(&invocation, shell_cwds, &self.possible_cwds);

        let output = || pipes::output_of(&invocation, input, search, segment);
        Some(started_output.unwrap_or_else(output))
    }

    /// Adds the commands that the words could also stand for. Only `arguments` were parsed.
    fn add_other_readings(
        &mut self,
        invocation: &Invocation,
        words: &[ShellWord],
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) {
        let skipped = words.len() - arguments.len();
        // `pnpm terraform destroy` runs that program if there is no such task.
        if let Some(first) = invocation.operands.first()
            && invocation.entry.tools.is_some()
            && programs::is_known(&first.word.text)
        {
            self.add_possible_command(&arguments[first.position..], segment);
        }
        // An unlisted option may have no value after all, as in `aws ec2 --new stop-instances`.
        if !invocation.guessed_to_have_values.is_empty() {
            let mut command = words.to_vec();
            for position in invocation.guessed_to_have_values.iter().rev() {
                command.remove(position + skipped);
            }
            self.add_possible_command(&command, segment);
        }
    }

    /// Follows options such as `-C`, and returns where the command then runs. Some programs still
    /// resolve paths from where they started, so both places count for those, except with git.
    fn enter_folders(
        &mut self,
        invocation: &Invocation,
        segment: &mut ParsedSegment,
    ) -> Vec<PathBuf> {
        let start = self.possible_cwds.clone();
        for folder in invocation.words_in_role(Role::Folder) {
            let accesses = self.accesses(AccessKind::List, folder);
            if !accesses.is_empty() {
                self.possible_cwds = accesses.iter().map(|it| it.resolved.clone()).collect();
            }
            segment.accesses.extend(accesses);
        }
        let folders = self.possible_cwds.clone();
        if !git::is_git(invocation) && folders != start {
            self.possible_cwds.extend(start);
        }
        folders
    }

    fn apply_analysis(&mut self, invocation: &Invocation, segment: &mut ParsedSegment) {
        match invocation.entry.analysis {
            Some(Analysis::Copy | Analysis::Move | Analysis::Link) => {
                self.analyse_copy(invocation, segment)
            }
            _ if git::is_git(invocation) => self.analyse_git(invocation, segment),
            _ => {}
        }
    }
}

/// `command cd` and `builtin cd` move the shell itself.
fn shell_cwds_after(
    invocation: &Invocation,
    mut before: Vec<PathBuf>,
    after: &[PathBuf],
) -> Vec<PathBuf> {
    if invocation.entry.is_wrapper {
        let new_cwds: Vec<_> = after
            .iter()
            .filter(|it| !before.contains(it))
            .cloned()
            .collect();
        before.extend(new_cwds);
    }
    before
}

/// Leaves out the words that follow no common syntax: the toolchain in `cargo +nightly`, and the
/// empty suffix in the `sed -i ''` of BSD.
fn without_quirks(program: &str, arguments: &[ShellWord]) -> Vec<ShellWord> {
    let is_quirk = |position: usize, word: &ShellWord| match program {
        "cargo" | "rustc" | "rustfmt" => {
            position == 0 && word.text.starts_with('+') && !word.text.contains('/')
        }
        "sed" => word.text.is_empty() && position > 0 && arguments[position - 1].text == "-i",
        _ => false,
    };
    let words = arguments.iter().enumerate();
    let kept = words.filter(|(position, word)| !(word.is_known && is_quirk(*position, word)));
    kept.map(|(_, word)| word.clone()).collect()
}

fn only_asks_for_help(invocation: &Invocation, arguments: &[ShellWord]) -> bool {
    let is_plain_name = invocation.name.split(' ').count() == invocation.name_length + 1;
    let only_option = match &arguments[invocation.name_length..] {
        [option] if option.is_known => option.text.as_str(),
        _ => "",
    };
    // A subcommand may give `--version` a meaning of its own, and a task gets both for itself.
    let runs_own_task = invocation
        .entry
        .task
        .as_ref()
        .is_some_and(|it| it != "install");
    let is_version = only_option == "--version" && invocation.name_length == 0;
    is_plain_name && (only_option == "--help" || is_version) && !runs_own_task
}

/// Whether the command changes its folder's files without naming them, as a build does.
fn works_on_its_folder(invocation: &Invocation) -> bool {
    let names_what_it_changes =
        |it: &Argument| matches!(it.role, Role::Write | Role::Remove | Role::Alter);
    let copies = matches!(
        invocation.entry.analysis,
        Some(Analysis::Copy | Analysis::Move | Analysis::Link)
    );
    let is_file_tool = invocation.name_length == 0
        && (copies || invocation.operands.iter().any(names_what_it_changes));
    invocation.effect().0 == Effect::Routine && !is_file_tool
}

fn doubt_unlisted_and_unknown_words(
    invocation: &Invocation,
    arguments: &[ShellWord],
    segment: &mut ParsedSegment,
) {
    if let Some(word) = &invocation.unlisted {
        let word = one_line(word, MAX_QUOTED_CHARS);
        let does = format!(
            "runs {} with {word}, which mudpuppy does not know",
            invocation.name
        );
        segment.raise(Effect::Unknown, does);
    }
    let first_operand = invocation.operands.first();
    if invocation.has_subcommands() && first_operand.is_some_and(|it| !it.word.is_known) {
        segment.add_doubt(Decider::Owner, UNKNOWN_WORD);
    }

    // The started command answers for its own words.
    let own_count = arguments.len().saturating_sub(invocation.started.len());
    let takes_any_words = invocation.entry.has_syntax(Syntax::AnyWords);
    let is_harmless = |position: usize, word: &ShellWord| {
        let is_text_value = |it: &Argument| it.position == position && it.role == Role::Text;
        // The text of an attached value could begin in the option's name.
        let is_whole_value = word.is_plain_data() && !word.starts_with_dash();
        (takes_any_words && word.is_output)
            || (is_whole_value && invocation.option_values().any(is_text_value))
    };
    for (position, word) in arguments[..own_count].iter().enumerate() {
        if !is_harmless(position, word) {
            doubt_unknown_words(std::slice::from_ref(word), segment);
        }
    }
}

/// Leaves out the words whose meaning is sure although the command's is not: the command that it
/// starts, its script, and for routine work and messages the text of its options.
fn words_to_guess_from(
    program: &ShellWord,
    invocation: &Invocation,
    arguments: &[ShellWord],
) -> Vec<ShellWord> {
    let takes_prose =
        PROSE_PROGRAMS.contains(&program.text.as_str()) && invocation.unlisted.is_none();
    let is_text_sure =
        invocation.name_length > 0 && (takes_prose || invocation.effect().0 == Effect::Routine);
    let mut words = vec![program.clone()];
    let is_start_sure = invocation.unlisted.is_none()
        && !invocation.entry.is_wrapper
        && !invocation.entry.has_syntax(Syntax::RunsElsewhere);
    for (position, word) in arguments.iter().enumerate() {
        let is_here = |it: &&Argument| it.position == position;
        let is_text = invocation
            .option_values()
            .filter(is_here)
            .any(|it| it.role.is_text());
        let is_script = invocation
            .operands
            .iter()
            .filter(is_here)
            .any(|it| it.role == Role::Script)
            && !is_standard_input(word);
        let is_started = position + invocation.started.len() >= arguments.len();
        let is_sure = (is_text_sure && is_text) || is_script || (is_start_sure && is_started);
        words.push(if is_sure {
            ShellWord::known("_")
        } else {
            word.clone()
        });
    }
    words
}

/// Whether this is `gh api graphql` with a query that changes nothing.
fn only_queries(invocation: &Invocation) -> bool {
    let is_graphql = matches!(&invocation.operands[..], [it] if it.word.text == "graphql");
    let is_plain = |it: &Argument| {
        let text = it.word.text.to_lowercase();
        it.word.is_known && !text.contains("mutation") && !text.contains("=@")
    };
    is_graphql
        && invocation.unlisted.is_none()
        && !invocation.has(&["--input", "-X", "--method", "--hostname"])
        && invocation.option_values().all(is_plain)
}
