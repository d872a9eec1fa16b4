//! One simple command: its assignments, its words, and what kind of program it starts.

use std::path::Path;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use super::word::Arg;
use super::{Stream, Walker, impersonation};
use crate::base::model::gate::RuleTarget;
use crate::base::text::{is_among, one_line};
use crate::domain::gate::policy::segment::{Access, Nature, Part, Touch};

pub const UNKNOWN_WORD: &str =
    "a word in it depends on a variable, a command's output or a pattern that cannot be followed";
const SYSTEM_FOLDERS: &str = "/bin /usr/bin /usr/local/bin /opt/homebrew/bin";
/// These change how a program talks, and not what it runs.
const HARMLESS_VARIABLES: &str = "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_NUMERIC LC_TIME TZ NO_COLOR FORCE_COLOR CLICOLOR \
    COLUMNS CI RUST_BACKTRACE RUST_LOG CARGO_TERM_COLOR NODE_ENV PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE";
const MOST_FOLDERS: usize = 16;

pub fn basename(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The name of a program that is the system's own. `./cat` is not `cat`.
pub fn system_name(program: &str) -> Option<&str> {
    program
        .rsplit_once('/')
        .map_or(Some(program), |(folder, name)| {
            is_among(folder, SYSTEM_FOLDERS).then_some(name)
        })
}

impl Walker {
    pub fn simple(&mut self, command: &ast::SimpleCommand, mut input: Stream) -> Stream {
        let (mut args, mut words) = (Vec::new(), Vec::new());
        let name = command.word_or_name.clone().map(Item::Word);
        let (before, after) = (
            command.prefix.iter().flat_map(|items| &items.0),
            command.suffix.iter().flat_map(|items| &items.0),
        );
        for item in before.chain(&name).chain(after) {
            match item {
                Item::IoRedirect(redirection) => {
                    input = self.redirect(redirection).unwrap_or(input)
                }
                Item::AssignmentWord(_, word) if args.is_empty() => {
                    let (name, value) = word.value.split_once('=').unwrap_or((&word.value, ""));
                    let value = self.only_known(value);
                    self.assign(name, &value, &word.value, true);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.push(word.value.clone());
                    args.extend(self.expand(&word.value));
                }
                Item::ProcessSubstitution(_, inner) => {
                    self.list(&inner.list);
                    words.push("<(…)".to_owned());
                    args.push(Arg::known("/dev/stdin"));
                    input = Stream::Unknown;
                }
            }
        }
        self.run(&words.join(" "), &args, input)
    }

    /// A variable can change what a program runs, as PATH and GIT_PAGER do, so setting one needs leave.
    pub fn assign(&mut self, name: &str, value: &str, text: &str, can_be_allowed: bool) {
        self.variables.insert(name.to_owned(), value.to_owned());
        // A loop's variable is not exported, unless it was before, and those that are have capitals. zsh ties `path` to PATH.
        let is_local = !can_be_allowed
            && !name.contains(char::is_uppercase)
            && !name.ends_with("path")
            && !name.ends_with("proxy");
        if !is_among(name, HARMLESS_VARIABLES) && !is_local {
            let target =
                can_be_allowed.then(|| RuleTarget::Command(vec![format!("{name}={value}")]));
            let why = format!("setting {name} can change what programs do");
            let mut part = Part {
                target,
                ..Part::new(
                    text,
                    if can_be_allowed {
                        Nature::Acts(why)
                    } else {
                        Nature::Unclear(why)
                    },
                )
            };
            self.sift(value, Access::Mention, &mut part);
            self.parts.push(part);
        }
    }

    /// Returns what it leaves on its output.
    pub fn run(&mut self, text: &str, args: &[Arg], input: Stream) -> Stream {
        let Some(program) = args.first() else {
            return Stream::Unknown;
        };
        let name =
            system_name(&program.text).filter(|_| program.is_known && program.found.is_none());
        let mut words: Vec<String> = args.iter().map(|arg| arg.text.clone()).collect();
        name.into_iter().for_each(|name| words[0] = name.to_owned());
        let acts = Nature::Acts(format!(
            "{} is not known to only read",
            one_line(&words[0], 60)
        ));
        let mut part = Part {
            target: Some(RuleTarget::Command(words)),
            ..Part::new(text, acts)
        };
        let (at, mut output) = (self.parts.len(), Stream::Unknown);
        self.depth += 1;
        match name.filter(|_| self.depth <= super::DEEPEST_SCRIPT * 2) {
            _ if self.depth > super::DEEPEST_SCRIPT * 2 => {
                self.not_understood(text, "it is nested too deeply")
            }
            _ if self.is_mudpuppy(program) => impersonation::on_mudpuppy(&args[1..], &mut part),
            Some("cd" | "pushd") => self.change_folder(&args[1..], &mut part),
            Some("find") => output = self.find(args, &mut part),
            Some("git") if let Some(lists) = self.git(args, &mut part) => output = lists,
            Some(name) if let Some(lists) = self.read(name, args, &input, &mut part) => {
                output = lists
            }
            _ if self.unwrap(args, &input, &mut part) => {}
            _ => self.act(args, &input, &mut part),
        }
        self.depth -= 1;
        let acts_on_what_is_found =
            part.nature != Nature::Reads && args.iter().any(|arg| arg.found.is_some());
        if args.iter().any(|arg| !arg.is_known) {
            part.nature = Nature::Unclear(UNKNOWN_WORD.to_owned());
        } else if acts_on_what_is_found {
            part.nature = Nature::Unclear("it acts on whatever a search finds".to_owned());
        }
        self.parts.insert(at, part);
        output
    }

    /// By its name, or as a link to this program.
    fn is_mudpuppy(&self, program: &Arg) -> bool {
        let is_link = || {
            self.touches(Access::Names, program)
                .iter()
                .any(|touch| touch.real == self.places.program)
        };
        basename(&program.text).eq_ignore_ascii_case("mudpuppy")
            || (program.text.contains('/') && is_link())
    }

    pub fn change_folder(&mut self, args: &[Arg], part: &mut Part) {
        let home = Arg::known(&self.places.user_home.to_string_lossy());
        let operands: Vec<_> = args
            .iter()
            .filter(|arg| !is_among(&arg.text, "-P -L --"))
            .collect();
        let folder = operands.first().copied().unwrap_or(&home);
        part.touches = self.touches(Access::Names, folder);
        // `cd` reads `..` as text, and every other program as the system does.
        let as_text: Vec<_> = part
            .touches
            .iter()
            .map(|touch| {
                Touch::new(
                    Access::Names,
                    Path::new("/"),
                    &touch.written.to_string_lossy(),
                )
            })
            .collect();
        part.touches.extend(as_text);
        self.entered.clear();
        for reached in part
            .touches
            .iter()
            .flat_map(|touch| [&touch.written, &touch.real])
        {
            for folders in [&mut self.folders, &mut self.entered] {
                if !folders.contains(reached) && folders.len() < MOST_FOLDERS {
                    folders.push(reached.clone());
                }
            }
        }
        let is_lost = operands.len() > 1
            || folder.text.starts_with(['-', '+'])
            || self.folders.len() >= MOST_FOLDERS;
        if is_lost || !folder.is_known {
            self.entered.clear();
        }
        part.nature = if is_lost {
            Nature::Unclear("the folder that it leads to cannot be told".to_owned())
        } else {
            Nature::Reads
        };
    }
}
