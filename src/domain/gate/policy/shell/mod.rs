//! Takes a shell command apart. Nothing is run; the file system is only looked at, for globs and symlinks.

mod command;
mod find;
mod git;
mod impersonation;
mod readers;
mod scripts;
mod word;
mod wrappers;
mod writers;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use brush_parser::ast::{
    self, AndOr, CompoundCommand, ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget,
    IoRedirect,
};
use brush_parser::{Parser, ParserOptions};

pub use impersonation::in_text;

use self::find::Search;
use self::word::Arg;
use super::protection::PathContext;
use super::segment::{Access, Nature, Part, Touch};
use crate::base::text::{escape, is_among, one_line};

const LONGEST_COMMAND: usize = 64 << 10;
const DEEPEST_SCRIPT: usize = 12;
const MOST_PARTS: usize = 500;
/// The parser backtracks and recurses, so a command with more openings than this is read on a thread that can be left behind.
const FEW_OPENINGS: usize = 6;
const MOST_OPENINGS: usize = 4000;
const PARSED_WITHIN: Duration = Duration::from_secs(2);
const PARSER_STACK: usize = 512 << 20;
const STREAMS: &str =
    "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/urandom /dev/random";

struct Walker {
    places: PathContext,
    /// The whole command, for when a part of it feeds another.
    source: String,
    parts: Vec<Part>,
    /// Every folder that the shell may be in. A `cd` only adds to them, since it can fail or be skipped.
    folders: Vec<PathBuf>,
    /// Where the last `cd` led, if it succeeded.
    entered: Vec<PathBuf>,
    /// What each variable was last set to. These are guesses, and never allow anything.
    variables: HashMap<String, String>,
    depth: usize,
}

/// What a command has on its standard input, or leaves on its output, as far as that is known.
#[derive(Clone, Default)]
enum Stream {
    #[default]
    Unknown,
    Text(String),
    Paths(Rc<Search>),
}

fn options() -> ParserOptions {
    // In zsh, what looks like an extended glob can run code.
    ParserOptions {
        enable_extended_globbing: false,
        ..ParserOptions::default()
    }
}

/// The parser panics on a number that overflows, after `~`, in braces, or as a descriptor.
fn has_unparsable_number(command: &str) -> bool {
    let text = command.replace("\\\n", "");
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let runs: Vec<&[u8]> = [&b" "[..]]
        .into_iter()
        .chain(runs)
        .chain([&b" "[..]])
        .collect();
    runs.windows(3)
        .filter(|around| around[1][0].is_ascii_digit())
        .any(|around| {
            let before = around[0].iter().rfind(|sign| !b"+-".contains(sign));
            (around[1].len() > 9 && b"<>".contains(&around[2][0]))
                || (around[1].len() > 18 && before.is_some_and(|sign| b"~{.".contains(sign)))
        })
}

fn is_plain_cd(pipeline: &ast::Pipeline) -> bool {
    let is_cd = |command: &ast::SimpleCommand| {
        command
            .word_or_name
            .as_ref()
            .is_some_and(|word| word.value == "cd")
    };
    !pipeline.bang && matches!(&pipeline.seq[..], [ast::Command::Simple(command)] if is_cd(command))
}

pub fn parts(command: &str, places: &PathContext) -> Vec<Part> {
    let keywords = command
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| is_among(word, "if while until for case coproc function"));
    let openings = command.matches(['(', '{', '`', '!']).count()
        + command.matches("[[").count()
        + keywords.count();
    let (text, own_places) = (command.to_owned(), places.clone());
    let walk = move || {
        let mut walker = Walker::new(&text, own_places);
        walker.script(&text);
        walker.parts
    };
    let given_up = |why: &str| {
        let mut walker = Walker::new(command, places.clone());
        walker.not_understood(command, why);
        walker.parts
    };
    let mut parts = if command.len() > LONGEST_COMMAND {
        given_up("it is longer than 64 KiB, which is the limit for analysis")
    } else if openings > MOST_OPENINGS || has_unparsable_number(command) {
        given_up("it is too intricate to analyse")
    } else if openings <= FEW_OPENINGS {
        walk()
    } else {
        let (sender, receiver) = std::sync::mpsc::channel();
        let started = std::thread::Builder::new()
            .stack_size(PARSER_STACK)
            .spawn(move || sender.send(walk()));
        started
            .ok()
            .and_then(|_| receiver.recv_timeout(PARSED_WITHIN).ok())
            .unwrap_or_else(|| given_up("it is too intricate to analyse"))
    };
    if command.split('\n').any(escape::has_hidden) {
        parts.push(Part::unclear(
            &one_line(command, 200),
            "it holds control or invisible characters",
        ));
    }
    parts
}

impl Walker {
    fn new(source: &str, places: PathContext) -> Self {
        let folders = vec![places.cwd.clone()];
        Self {
            places,
            source: source.to_owned(),
            parts: Vec::new(),
            folders,
            entered: Vec::new(),
            variables: HashMap::new(),
            depth: 0,
        }
    }

    fn script(&mut self, text: &str) {
        self.depth += 1;
        match (self.depth <= DEEPEST_SCRIPT)
            .then(|| Parser::new(text.as_bytes(), &options()).parse_program())
        {
            Some(Ok(program)) => program
                .complete_commands
                .iter()
                .for_each(|list| self.list(list)),
            Some(Err(_)) => self.not_understood(text, "it could not be parsed"),
            None => self.not_understood(text, "it is nested too deeply"),
        }
        self.depth -= 1;
    }

    /// Self-protection still goes by its words.
    fn not_understood(&mut self, text: &str, why: &str) {
        let mut part = Part::unclear(&one_line(text, 200), why);
        self.sift(text, Access::Write, &mut part);
        self.parts.push(part);
    }

    fn list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, _) in &list.0 {
            let later = chain
                .additional
                .iter()
                .map(|(AndOr::And(pipeline) | AndOr::Or(pipeline))| pipeline);
            let (stops_on_failure, mut left) = (
                chain
                    .additional
                    .iter()
                    .all(|link| matches!(link, AndOr::And(_))),
                Vec::new(),
            );
            for pipeline in [&chain.first].into_iter().chain(later) {
                self.entered.clear();
                pipeline.seq.iter().fold(Stream::Unknown, |input, command| {
                    self.command(command, input)
                });
                // What follows `cd X &&` runs only in X.
                if stops_on_failure && is_plain_cd(pipeline) && !self.entered.is_empty() {
                    left.append(&mut std::mem::replace(
                        &mut self.folders,
                        std::mem::take(&mut self.entered),
                    ));
                }
            }
            for folder in left {
                if !self.folders.contains(&folder) {
                    self.folders.push(folder);
                }
            }
        }
    }

    fn command(&mut self, command: &ast::Command, input: Stream) -> Stream {
        let redirections = match command {
            _ if self.parts.len() > MOST_PARTS => return self.note_overflow(),
            ast::Command::Simple(simple) => return self.simple(simple, input),
            ast::Command::Compound(compound, redirections) => {
                self.compound(compound);
                redirections
            }
            ast::Command::Function(function) => {
                self.parts.push(Part::unclear(
                    &function.fname.value,
                    "a function can change what any later word means",
                ));
                self.compound(&function.body.0);
                &function.body.1
            }
            ast::Command::ExtendedTest(test, redirections) => {
                let mut args = vec![Arg::known("test")];
                self.test(&test.expr, &mut args);
                self.run(&command.to_string(), &args, Stream::Unknown);
                redirections
            }
        };
        redirections
            .iter()
            .flat_map(|list| &list.0)
            .for_each(|redirection| _ = self.redirect(redirection));
        Stream::Unknown
    }

    fn note_overflow(&mut self) -> Stream {
        let why = Nature::Unclear("it has too many parts to analyse".to_owned());
        if self
            .parts
            .iter()
            .rev()
            .take(MOST_PARTS)
            .all(|part| part.nature != why)
        {
            self.not_understood(&self.source.clone(), "it has too many parts to analyse");
        }
        Stream::Unknown
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(ast::BraceGroupCommand { list, .. })
            | CompoundCommand::Subshell(ast::SubshellCommand { list, .. }) => self.list(list),
            CompoundCommand::IfClause(clause) => {
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(others)
                    .for_each(|list| self.list(list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.repeated(&[&clause.0, &clause.1.list])
            }
            CompoundCommand::ForClause(clause) => {
                let values: Vec<_> = clause
                    .values
                    .iter()
                    .flatten()
                    .flat_map(|word| self.expand(&word.value))
                    .collect();
                // The value that self-protection likes least stands for all.
                let gravity = |arg: &&Arg| {
                    self.touches(Access::Write, arg)
                        .iter()
                        .filter_map(|touch| self.places.protection(touch))
                        .map(|(ruling, _)| ruling)
                        .max()
                };
                let guess = values
                    .iter()
                    .max_by_key(gravity)
                    .map(|arg| arg.text.clone());
                self.assign(
                    &clause.variable_name,
                    &guess.unwrap_or_default(),
                    &format!("for {}", clause.variable_name),
                    false,
                );
                self.repeated(&[&clause.body.list]);
            }
            CompoundCommand::CaseClause(clause) => {
                for word in [&clause.value]
                    .into_iter()
                    .chain(clause.cases.iter().flat_map(|case| &case.patterns))
                {
                    self.only_known(&word.value);
                }
                clause
                    .cases
                    .iter()
                    .filter_map(|case| case.cmd.as_ref())
                    .for_each(|list| self.list(list));
            }
            CompoundCommand::Coprocess(_)
            | CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_) => {
                self.not_understood(
                    &compound.to_string(),
                    "arithmetic and coprocesses are not analysed",
                );
            }
        }
    }

    /// A `cd` in a loop can lead anywhere.
    fn repeated(&mut self, lists: &[&ast::CompoundList]) {
        let folders = self.folders.len();
        lists.iter().for_each(|list| self.list(list));
        if self.folders.len() > folders {
            self.parts
                .push(Part::unclear("cd", "it changes folder inside a loop"));
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr, args: &mut Vec<Arg>) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => [left, right]
                .into_iter()
                .for_each(|side| self.test(side, args)),
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner, args)
            }
            ExtendedTestExpr::UnaryTest(predicate, word) => args.extend(
                [Arg::known(&predicate.to_string())]
                    .into_iter()
                    .chain(self.expand(&word.value)),
            ),
            ExtendedTestExpr::BinaryTest(_, left, right) => [left, right]
                .into_iter()
                .for_each(|word| args.extend(self.expand(&word.value))),
        }
    }

    fn only_known(&mut self, word: &str) -> String {
        let args = self.expand(word);
        if args.iter().any(|arg| !arg.is_known) {
            self.parts.push(Part::unclear(word, command::UNKNOWN_WORD));
        }
        args.into_iter()
            .map(|arg| arg.text)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Returns what it puts on standard input, if it does.
    fn redirect(&mut self, redirection: &IoRedirect) -> Option<Stream> {
        let (sign, access, word) = match redirection {
            IoRedirect::HereString(Some(1..), _) | IoRedirect::HereDocument(Some(1..), _) => {
                self.not_understood(
                    &self.source.clone(),
                    "it puts text on another descriptor than standard input",
                );
                return Some(Stream::Unknown);
            }
            IoRedirect::HereString(_, word) => {
                return Some(Stream::Text(self.only_known(&word.value)));
            }
            IoRedirect::HereDocument(_, document) => {
                let body = if document.requires_expansion {
                    self.expand_document(&document.doc.value)
                } else {
                    Arg::known(&document.doc.value)
                };
                self.parts.extend((!body.is_known).then(|| {
                    Part::unclear(
                        &format!("<<{}", document.here_end.value),
                        command::UNKNOWN_WORD,
                    )
                }));
                return Some(Stream::Text(body.text));
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return Some(Stream::Unknown),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, inner)) => {
                self.list(&inner.list);
                return Some(Stream::Unknown);
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                // Errors would be mixed into a list of paths, which is harmless; input from elsewhere would not be.
                return matches!(
                    redirection,
                    IoRedirect::File(Some(0), ..)
                        | IoRedirect::File(_, IoFileRedirectKind::DuplicateInput, _)
                )
                .then_some(Stream::Unknown);
            }
            IoRedirect::File(
                _,
                kind,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            ) => (
                kind.to_string(),
                if matches!(kind, IoFileRedirectKind::Read) {
                    Access::Contents
                } else {
                    Access::Write
                },
                word,
            ),
            IoRedirect::OutputAndError(word, _) => ("&>".to_owned(), Access::Write, word),
        };
        for arg in self.expand(&word.value) {
            let (text, touches) = (format!("{sign} {}", word.value), self.touches(access, &arg));
            let nature = match touches.first() {
                _ if !arg.is_known => Nature::Unclear(command::UNKNOWN_WORD.to_owned()),
                Some(touch)
                    if ["/dev/tcp", "/dev/udp"]
                        .iter()
                        .any(|socket| touch.written.starts_with(socket)) =>
                {
                    Nature::Unclear("it opens a network connection".to_owned())
                }
                Some(touch) if access == Access::Write => {
                    Nature::Acts(format!("it writes to {}", self.places.show(&touch.real)))
                }
                Some(_) => Nature::Reads,
                None => continue,
            };
            self.parts.push(Part {
                touches,
                ..Part::new(&text, nature)
            });
        }
        (access == Access::Contents).then_some(Stream::Unknown)
    }

    /// One for each folder that the shell may be in.
    fn touches(&self, access: Access, arg: &Arg) -> Vec<Touch> {
        if let Some(search) = &arg.found {
            return search.touches(access);
        }
        let folders = if arg.text.starts_with('/') {
            &self.folders[..1]
        } else {
            &self.folders
        };
        let is_file = !is_among(&arg.text, STREAMS) && arg.text.len() < 4096;
        folders
            .iter()
            .filter(|_| is_file)
            .map(|folder| Touch::new(access, folder, &arg.text))
            .collect()
    }
}
