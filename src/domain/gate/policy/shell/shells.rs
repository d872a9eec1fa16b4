//! Shells and `eval`. Each command of the script that one is given becomes a segment of its own.

use super::builtins::is_harmless_setting;
use super::command::{basename, system_program_name};
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, join_words};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

pub const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash"];
/// These may lack the syntax that bash and zsh have added.
const PLAIN_SHELLS: &[&str] = &["sh", "dash", "ash"];

impl ShellWalker {
    /// If the program is a shell or `eval`, this fills in `segment` and returns true. `words`
    /// starts with the program.
    pub fn try_shell(
        &mut self,
        words: &[ShellWord],
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> bool {
        let is_eval = words[0].text == "eval";
        if !is_eval && !SHELLS.contains(&basename(&words[0].text)) {
            return false;
        }
        let is_system_shell = system_program_name(&words[0].text).is_some();
        let option_count = words
            .array_windows()
            .take_while(|[previous, word]| word.starts_with_dash() || takes_setting(previous))
            .count();
        let (options, operands) = words[1..].split_at(option_count);
        let is_dash_c = |option: &ShellWord| is_short_option(option) && option.text.contains('c');
        let has_script_operand = options.iter().any(is_dash_c);
        let has_only = |text: &str| is_system_shell && matches!(options, [it] if it.text == text);

        match (operands, input) {
            _ if is_eval => self.walk_script(&join_words(&words[1..])),
            ([], _) if has_only("--version") => {
                segment.set_action(Effect::Inspect, "prints its version");
                return true;
            }
            ([file], _) if has_only("-n") => {
                segment.set_action(Effect::Inspect, "checks a script without running it");
                self.add_access(AccessKind::Read, file, segment);
                return true;
            }
            ([script, ..], _) if has_script_operand => self.walk_in_new_shell(&script.text),
            ([], PipeContent::Text(script)) => {
                let first = self.segments.len();
                self.walk_in_new_shell(script);
                // One line can use up the start of the next, as `head -c 5` does.
                if script.trim().contains('\n') {
                    let does = "feeds a shell several lines, of which one could change the next";
                    segment.add_doubt(Decider::Host, does);
                }
                // After `exec < file`, the rest of the script comes from that file.
                let is_exec =
                    |it: &ParsedSegment| it.words().first().is_some_and(|it| it == "exec");
                if self.segments[first..]
                    .iter()
                    .any(|it| is_exec(it) && it.has_input)
                {
                    self.mark_as_running_its_input(input, segment);
                }
            }
            ([file, ..], _) if !file.is_one_of(&["/dev/stdin", "-"]) => {
                segment.set_action(Effect::Unknown, format!("runs the script {}", file.text));
                segment.naming_words = Some(option_count + 2);
                self.add_guesses(words, input, segment);
                self.add_shell_script(file, segment);
                return true;
            }
            _ => {
                self.mark_as_running_its_input(input, segment);
                return true;
            }
        }

        segment.set_action(Effect::Read, "runs a script that is judged too");
        let script_words = if is_eval {
            operands
        } else {
            operands.get(..1).unwrap_or_default()
        };
        let is_understood = is_system_shell
            && options.iter().all(is_harmless_shell_option)
            && script_words.iter().all(|word| word.is_known)
            && operands.iter().all(|operand| operand.search.is_none());
        if !is_understood {
            segment.add_doubt(
                Decider::Owner,
                "starts a shell, and mudpuppy cannot tell all that it would run",
            );
        }
        let script = match (script_words, input) {
            ([script, ..], _) => script.text.as_str(),
            ([], PipeContent::Text(script)) => script,
            _ => "",
        };
        if PLAIN_SHELLS.contains(&basename(&words[0].text)) && means_more_to_dash(script) {
            let does = "gives sh a script whose meaning depends on which shell that is";
            segment.add_doubt(Decider::Host, does);
        }
        if has_script_operand {
            // The script gets these as `$0`, `$1` and so on.
            for parameter in operands.iter().skip(1) {
                self.scan_text(&parameter.text, AccessKind::Unknown, segment);
            }
        }
        true
    }
}

/// To dash, `a &>f b` is two commands, `[[ a > b ]]` writes a file, and `$'\'` is a whole word.
fn means_more_to_dash(script: &str) -> bool {
    script.contains("&>")
        || script.contains("[[ ")
        || (script.contains("$'") && script.contains("\\'"))
}

fn is_short_option(word: &ShellWord) -> bool {
    word.starts_with_dash() && !word.text.starts_with("--")
}

/// Whether the next word is the name of a shell setting, as in `-eo pipefail`.
fn takes_setting(option: &ShellWord) -> bool {
    is_short_option(option) && option.text.ends_with(['o', 'O'])
}

fn is_harmless_shell_option(option: &ShellWord) -> bool {
    if is_short_option(option) {
        return is_harmless_setting(&option.with_text(&option.text.replace(['c', 'l'], "")));
    }
    is_harmless_setting(option)
}
