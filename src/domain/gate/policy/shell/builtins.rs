//! The shell's own commands, which change its folder, its variables or its settings.

use std::path::Path;

use super::command::doubt_unknown_words;
use super::conditions::is_number;
use super::substitutions;
use super::variables::{is_plain_variable, may_substitute_in_subscript};
use super::walker::{PipeContent, ShellWalker};
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

const MAX_POSSIBLE_CWDS: usize = 16;
/// The letters and the names of the settings that only stop or trace a script.
const HARMLESS_SETTING_LETTERS: &[char] = &['e', 'u', 'x', 'o'];
const HARMLESS_SETTINGS: &[&str] = &["pipefail", "errexit", "nounset", "xtrace"];
#[rustfmt::skip]
const SETTING_ANY_VARIABLE: &[&str] = &[
    "declare", "typeset", "local", "readonly", "unset", "let", "getopts", "mapfile", "readarray",
    "print", "integer", "float", "vared", "zparseopts", "shift", "source", ".",
];
const ALTERING_THE_SHELL: &[&str] = &["alias", "trap", "popd", "shopt", "setopt", "enable", "hash"];

impl ShellWalker {
    /// If the program is a builtin that needs code of its own, this fills in `segment` and returns
    /// true.
    pub fn try_builtin(
        &mut self,
        name: &str,
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) -> bool {
        if ["break", "continue"].contains(&name) {
            self.variables_at_jumps.push(self.variables.clone());
        }
        match name {
            "cd" | "pushd" => self.analyse_cd(arguments, segment),
            "test" | "[" => self.analyse_test(arguments, segment),
            "printf" if is_harmless_printf(arguments) => {
                segment.set_action(Effect::Read, "prints text")
            }
            "export" if !arguments.is_empty() => self.analyse_export(arguments, segment),
            "export" | "set" | "declare" | "typeset" if lists_variables(arguments) => {
                segment.set_action(Effect::Sensitive, "prints every variable, secrets included");
            }
            "set" if arguments.iter().all(is_harmless_setting) => {
                segment.set_action(Effect::Inspect, "makes the shell stop at errors or trace");
            }
            "exit" | "return" | "break" | "continue" | "wait"
                if arguments.iter().all(is_number) =>
            {
                segment.set_action(Effect::Inspect, "steers the script");
            }
            "read" if reads_plain_variables(arguments) => {
                for word in arguments.iter().filter(|word| !word.starts_with_dash()) {
                    self.variables.set(&word.text, &substitutions::output("…"));
                }
                segment.set_action(Effect::Inspect, "reads a line of its input");
            }
            // Writing to that folder is sensitive, so the script is the one that came with it.
            "source" | "."
                if let [file] = arguments
                    && file.is_known
                    && is_activation_script(&file.text) =>
            {
                self.add_access(AccessKind::Read, file, segment);
                segment.set_action(Effect::Routine, "activates a Python environment");
                segment.naming_words = Some(2);
            }
            _ => {
                self.note_other_builtin(name, arguments, segment);
                return false;
            }
        }
        true
    }

    fn note_other_builtin(
        &mut self,
        name: &str,
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) {
        if SETTING_ANY_VARIABLE.contains(&name) || ["read", "printf", "set", "wait"].contains(&name)
        {
            self.variables.forget_all();
            for (name, value) in arguments.iter().filter_map(|it| it.text.split_once('=')) {
                self.variables.set_guess(name, value);
            }
        }
        if ALTERING_THE_SHELL.contains(&name) {
            let does = format!("runs {name}, which can change what later commands do");
            segment.add_doubt(Decider::Host, does);
        }
        match (name, arguments) {
            ("trap", [script, _, ..]) => self.walk_subshell(|it| it.walk_script(&script.text)),
            ("source" | ".", [file, ..]) => self.add_shell_script(file, segment),
            _ => {}
        }
    }

    fn analyse_export(&mut self, arguments: &[ShellWord], segment: &mut ParsedSegment) {
        segment.set_action(Effect::Read, "");
        for word in arguments {
            let (name, value) = match word.text.split_once('=') {
                Some((name, value)) => (name, word.with_text(value)),
                None => (word.text.as_str(), ShellWord::unknown("")),
            };
            self.variables.set_guess(name, &value.text);
            self.judge_export(name, &value, segment);
        }
        if segment.action.effect >= Effect::Unknown {
            let words = [&[ShellWord::known("export")], arguments].concat();
            self.add_guesses(&words, &PipeContent::Nothing, segment);
        }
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
        segment.set_action(Effect::Read, "changes folder");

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
        if is_untraceable {
            segment.add_doubt(
                Decider::Host,
                "changes to a folder that mudpuppy cannot work out",
            );
        }
        doubt_unknown_words(arguments, segment);
    }

    fn add_cd_target(&mut self, target: &Path) {
        for folders in [&mut self.possible_cwds, &mut self.cd_targets] {
            if folders.len() < MAX_POSSIBLE_CWDS && !folders.iter().any(|known| known == target) {
                folders.push(target.to_owned());
            }
        }
    }
}

/// Whether a word after `set` or a shell's name only makes the script stop or trace.
pub fn is_harmless_setting(word: &ShellWord) -> bool {
    let is_harmless = match word.text.strip_prefix(['-', '+']) {
        Some(letters) => letters
            .chars()
            .all(|c| HARMLESS_SETTING_LETTERS.contains(&c)),
        None => word.is_one_of(HARMLESS_SETTINGS),
    };
    is_harmless && word.is_known
}

fn is_activation_script(path: &str) -> bool {
    [".venv/bin/activate", "venv/bin/activate"]
        .iter()
        .any(|it| Path::new(path).ends_with(it))
}

fn lists_variables(arguments: &[ShellWord]) -> bool {
    arguments.is_empty() || arguments.iter().all(|word| word.text == "-p")
}

fn reads_plain_variables(arguments: &[ShellWord]) -> bool {
    let is_plain = |word: &ShellWord| word.text == "-r" || is_plain_variable(&word.text);
    arguments.iter().all(|word| word.is_known && is_plain(word))
}

/// `printf -v` and `%n` set a variable, and zsh takes the value for `%d` or `%*s` for a sum.
fn is_harmless_printf(arguments: &[ShellWord]) -> bool {
    let arguments = match arguments {
        [dashes, rest @ ..] if dashes.text == "--" => rest,
        [first, ..] if first.text.starts_with("-v") => return false,
        all => all,
    };
    let Some((format, values)) = arguments.split_first() else {
        return true;
    };
    let without_percent_signs = format.text.replace("%%", "");
    let conversions: Vec<Option<char>> = without_percent_signs
        .split('%')
        .skip(1)
        .map(|rest| rest.chars().find(|c| !"-+ #.0123456789".contains(*c)))
        .collect();
    let is_harmless = |(position, value): (usize, &ShellWord)| {
        let takes_text = |it: &Option<char>| matches!(it, Some('s' | 'b' | 'q' | 'c'));
        let is_text = conversions.iter().all(takes_text)
            || (value.is_known && takes_text(&conversions[position % conversions.len()]));
        let is_secret = !value.is_known && !value.is_output;
        (is_text && !is_secret) || is_number(value)
    };
    let are_places_sure = !conversions
        .iter()
        .any(|it| matches!(it, Some('*' | '$' | 'n')));
    let hides_command = |it: &ShellWord| it.is_known && may_substitute_in_subscript(&it.text);
    format.is_known
        && format.search.is_none()
        && !format.text.contains("%n")
        && (are_places_sure || values.iter().all(is_number))
        && values.iter().enumerate().all(is_harmless)
        && !values.iter().any(hides_command)
}
