//! Programs that start another, which is then judged as a part of its own.

use super::command::{basename, system_name};
use super::readers::SAFE_WITH_ANY_WORDS;
use super::word::Arg;
use super::{Stream, Walker};
use crate::base::text::is_among;
use crate::domain::gate::policy::segment::{Access, Nature, Part};

const SHELLS: &str = "sh bash zsh dash ksh ash";

struct Wrapper {
    names: &'static str,
    /// Options that are followed by a value.
    with_value: &'static str,
    /// If it has only options among these and those, it adds nothing to what it starts.
    harmless: Option<&'static str>,
    /// Operands of its own, before the command.
    operands: usize,
}

const fn wrapper(
    names: &'static str,
    with_value: &'static str,
    harmless: Option<&'static str>,
    operands: usize,
) -> Wrapper {
    Wrapper {
        names,
        with_value,
        harmless,
        operands,
    }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("env", "-u --unset", Some("-i -"), 0),
    wrapper("command builtin", "", Some("-p"), 0),
    wrapper("time", "", Some("-p"), 0),
    wrapper("nice", "-n", Some(""), 0),
    wrapper("stdbuf", "-i -o -e", Some("-oL -eL -o0 -e0"), 0),
    wrapper(
        "timeout",
        "-k -s",
        Some("--foreground --preserve-status"),
        1,
    ),
    wrapper(
        "xargs",
        "-n -L -P -s -I -d -E",
        Some("-0 --null -r --no-run-if-empty -t -x -i -l"),
        0,
    ),
    wrapper("sudo doas", "-u -g -p -C -h -U", None, 0),
    wrapper(
        "exec nohup setsid unbuffer busybox ionice caffeinate",
        "-a -c -n",
        None,
        0,
    ),
    wrapper("watch", "-n --interval", None, 0),
    wrapper("flock chroot taskset", "-w", None, 1),
];

fn joined(args: &[Arg]) -> String {
    args.iter()
        .map(|arg| arg.text.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Walker {
    /// False if it is no wrapper, or starts nothing.
    pub fn unwrap(&mut self, args: &[Arg], input: &Stream, part: &mut Part) -> bool {
        let (name, is_genuine) = (
            basename(&args[0].text),
            system_name(&args[0].text).is_some(),
        );
        if is_among(name, SHELLS) || name == "eval" {
            return self.shell(args, input, is_genuine, part);
        }
        if name == "command"
            && args
                .get(1)
                .is_some_and(|option| is_among(&option.text, "-v -V"))
            && is_genuine
        {
            part.nature = Nature::Reads;
            return true;
        }
        let Some(wrapper) = WRAPPERS
            .iter()
            .find(|wrapper| is_among(name, wrapper.names))
        else {
            return false;
        };
        let (mut at, mut is_harmless, mut placeholder) =
            (1, is_genuine && wrapper.harmless.is_some(), None);
        while let Some(word) = args.get(at).map(|arg| arg.text.as_str()).filter(|word| {
            word.starts_with('-') || (word.contains('=') && is_among(name, "env sudo"))
        }) {
            let (option, attached) = word
                .split_at_checked(2)
                .filter(|(option, _)| is_among(option, wrapper.with_value))
                .unwrap_or((word, ""));
            let has_value = is_among(option, wrapper.with_value);
            if let Some((variable, value)) = word.split_once('=').filter(|_| !word.starts_with('-'))
            {
                self.assign(variable, value, word, true);
            } else {
                is_harmless &= has_value
                    || word == "--"
                    || is_among(word, wrapper.harmless.unwrap_or_default());
            }
            at += 1 + usize::from(has_value && attached.is_empty());
            let value = if attached.is_empty() {
                args.get(at - 1).map_or("", |value| &value.text)
            } else {
                attached
            };
            placeholder = match option {
                "-I" => Some(value),
                "-i" if name == "xargs" => Some("{}"),
                _ => placeholder,
            };
        }
        let mut command = args
            .get(at + wrapper.operands..)
            .unwrap_or_default()
            .to_vec();
        if name == "xargs" {
            command = fed(command, input, placeholder);
        } else if command.is_empty() {
            return false;
        }
        if is_harmless {
            part.nature = Nature::Reads;
        } else {
            // Its options may have been miscounted, so the command could start at any word.
            part.nature = if wrapper.harmless.is_some() {
                Nature::Unclear(format!("{name} has an option that is not understood"))
            } else {
                part.nature.clone()
            };
            self.sift(&joined(&args[1..]), Access::Mention, part);
        }
        if name == "xargs" && !matches!(input, Stream::Paths(_)) {
            self.sift(&self.source.clone(), Access::Mention, part);
        }
        if name == "watch" {
            self.script(&joined(&command));
            return true;
        }
        self.run(
            &joined(&command),
            &command,
            if name == "xargs" {
                Stream::Unknown
            } else {
                input.clone()
            },
        );
        true
    }

    fn shell(&mut self, args: &[Arg], input: &Stream, is_genuine: bool, part: &mut Part) -> bool {
        let takes_name = |word: &str| {
            word.starts_with('-') && !word.starts_with("--") && word.ends_with(['o', 'O'])
        };
        let options = args
            .windows(2)
            .take_while(|pair| pair[1].text.starts_with('-') || takes_name(&pair[0].text))
            .count();
        let (options, operands) = args[1..].split_at(options);
        let has_script = options.iter().any(|option| {
            option.text.starts_with('-')
                && !option.text.starts_with("--")
                && option.text.contains('c')
        });
        let is_plain = |option: &Arg| {
            is_among(&option.text, "pipefail errexit nounset xtrace")
                || option
                    .text
                    .strip_prefix('-')
                    .is_some_and(|letters| letters.chars().all(|letter| "celuxo".contains(letter)))
        };
        match (operands, input) {
            _ if args[0].text == "eval" => self.script(&joined(&args[1..])),
            ([script, ..], _) if has_script => self.script(&script.text),
            ([], Stream::Text(script)) => self.script(script),
            ([], _) => {
                part.nature = Nature::Unclear("it runs whatever it is fed".to_owned());
                self.sift(&self.source.clone(), Access::Write, part);
                return true;
            }
            _ => return false,
        }
        let is_clear = is_genuine
            && options.iter().all(is_plain)
            && operands.iter().all(|operand| operand.found.is_none());
        part.nature = if is_clear {
            Nature::Reads
        } else {
            Nature::Unclear("what this shell runs cannot be told in full".to_owned())
        };
        operands
            .iter()
            .skip(1)
            .filter(|_| has_script)
            .for_each(|word| self.sift(&word.text, Access::Mention, part));
        true
    }
}

/// The command that `xargs` runs, with a word that stands for its input.
fn fed(mut command: Vec<Arg>, input: &Stream, placeholder: Option<&str>) -> Vec<Arg> {
    if command.is_empty() {
        command.push(Arg::known("echo"));
    }
    let item = match input {
        Stream::Paths(search) => Arg {
            found: Some(search.clone()),
            is_known: is_among(&command[0].text, SAFE_WITH_ANY_WORDS),
            ..Arg::known("{}")
        },
        _ if is_among(&command[0].text, "echo basename dirname") => Arg::known("{}"),
        _ => Arg::unknown("{}"),
    };
    match placeholder {
        None => command.push(item),
        Some(mark) => {
            for arg in command.iter_mut().filter(|arg| arg.text.contains(mark)) {
                *arg = if arg.text == mark {
                    item.clone()
                } else {
                    Arg::unknown(&arg.text)
                };
            }
        }
    }
    command
}
