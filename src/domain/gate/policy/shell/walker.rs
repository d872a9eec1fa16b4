//! Walks the syntax tree of a shell script: lists, pipelines, conditions and loops.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::Parser;
use brush_parser::ast::{self, AndOr, CompoundCommand, ExtendedTestExpr};

use super::parser_options;
use super::search::FileSearch;
use super::word::ShellWord;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::{AccessKind, MAX_PATH_BYTES, PathAccess};
use crate::domain::gate::policy::path_context::PathContext;
use crate::domain::gate::policy::protection;
use crate::domain::gate::policy::segment::{ParsedSegment, SegmentEffect};

/// How much of a script that is not understood is shown as its segment.
pub const MAX_SHOWN_CHARS: usize = 200;
pub const MAX_SCRIPT_DEPTH: usize = 12;
const MAX_SEGMENTS: usize = 500;

pub const NESTED_TOO_DEEPLY: &str = "it is nested too deeply to analyse";
const TOO_MANY_SEGMENTS: &str = "it has too many parts to analyse";

/// Reading or writing these changes no file and reveals none.
#[rustfmt::skip]
const HARMLESS_DEVICES: &[&str] = &[
    "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/urandom",
    "/dev/random",
];

/// Collects the segments of one command, and tracks what it can of the shell's state.
pub struct ShellWalker {
    pub paths: PathContext,
    /// The whole command. It is scanned when one part of it may be the input of another.
    pub source: Rc<str>,
    pub segments: Vec<ParsedSegment>,
    /// Every folder that the shell may be in. A `cd` adds to these, since it can fail or be
    /// skipped.
    pub possible_cwds: Vec<PathBuf>,
    /// Where the latest `cd` leads if it succeeds.
    pub cd_targets: Vec<PathBuf>,
    /// The last value that each variable was given. It is a guess, and never allows anything.
    pub variables: HashMap<String, String>,
    /// How many scripts and commands enclose the one that is being walked.
    pub depth: usize,
}

/// What is known about a command's standard input or output.
#[derive(Clone)]
pub enum PipeContent {
    Unknown,
    /// The text of a here-document or a here-string.
    Text(String),
    /// The paths that a search finds.
    Paths(Rc<FileSearch>),
}

impl ShellWalker {
    pub fn new(source: &str, paths: PathContext) -> Self {
        Self {
            source: source.into(),
            segments: Vec::new(),
            possible_cwds: vec![paths.cwd.clone()],
            cd_targets: Vec::new(),
            variables: HashMap::new(),
            depth: 0,
            paths,
        }
    }

    pub fn walk_script(&mut self, script: &str) {
        if self.depth >= MAX_SCRIPT_DEPTH {
            return self.give_up(script, NESTED_TOO_DEEPLY);
        }
        let Ok(program) = Parser::new(script.as_bytes(), &parser_options()).parse_program() else {
            return self.give_up(script, "it could not be parsed as a shell command");
        };
        self.depth += 1;
        for list in &program.complete_commands {
            self.walk_list(list);
        }
        self.depth -= 1;
    }

    /// Adds an unclear segment for text that cannot be analysed. Self-protection still scans it.
    pub fn give_up(&mut self, text: &str, reason: &str) {
        let mut segment = ParsedSegment::unclear(&one_line(text, MAX_SHOWN_CHARS), reason);
        self.scan_text(text, AccessKind::Write, &mut segment);
        self.segments.push(segment);
    }

    pub fn add_unclear(&mut self, text: &str, reason: &str) {
        self.segments.push(ParsedSegment::unclear(text, reason));
    }

    /// The accesses that a word stands for as a path: one for each folder that the shell may be in.
    pub fn accesses(&self, kind: AccessKind, word: &ShellWord) -> Vec<PathAccess> {
        if let Some(search) = &word.search {
            return search.accesses(kind, self.paths.disk);
        }
        let path = word.text.as_str();
        if HARMLESS_DEVICES.contains(&path) || path.len() >= MAX_PATH_BYTES {
            return Vec::new();
        }
        if path.starts_with('/') {
            return vec![self.paths.access(kind, &self.paths.cwd, path)];
        }
        let cwds = self.possible_cwds.iter();
        cwds.map(|cwd| self.paths.access(kind, cwd, path)).collect()
    }

    /// Records that `segment` uses `word` as a path.
    pub fn add_access(&self, kind: AccessKind, word: &ShellWord, segment: &mut ParsedSegment) {
        segment.accesses.extend(self.accesses(kind, word));
    }

    pub fn walk_list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, _) in &list.0 {
            self.walk_chain(chain);
        }
    }

    /// Walks pipelines that are joined by `&&` and `||`.
    fn walk_chain(&mut self, chain: &ast::AndOrList) {
        let links = &chain.additional;
        let stops_on_failure = links.iter().all(|link| matches!(link, AndOr::And(_)));
        let later_pipelines = links.iter().map(|link| match link {
            AndOr::And(pipeline) | AndOr::Or(pipeline) => pipeline,
        });

        let mut earlier_cwds = Vec::new();
        for pipeline in std::iter::once(&chain.first).chain(later_pipelines) {
            self.cd_targets.clear();
            let mut pipe = PipeContent::Unknown;
            for command in &pipeline.seq {
                pipe = self.walk_command(command, pipe);
            }
            // What follows `cd X &&` can only run in X.
            if stops_on_failure && is_lone_cd(pipeline) && !self.cd_targets.is_empty() {
                earlier_cwds.append(&mut self.possible_cwds);
                self.possible_cwds.append(&mut self.cd_targets);
            }
        }
        // What follows the chain runs even if a `cd` in it has failed.
        for cwd in earlier_cwds {
            if !self.possible_cwds.contains(&cwd) {
                self.possible_cwds.push(cwd);
            }
        }
    }

    /// Returns what is known about the command's output.
    fn walk_command(&mut self, command: &ast::Command, input: PipeContent) -> PipeContent {
        if self.segments.len() > MAX_SEGMENTS {
            self.give_up_on_further_segments();
            return PipeContent::Unknown;
        }
        let redirections = match command {
            ast::Command::Simple(simple) => return self.walk_simple_command(simple, input),
            ast::Command::Compound(compound, redirections) => {
                self.walk_compound(compound);
                redirections
            }
            ast::Command::Function(function) => {
                let reason = "it defines a function, which can change what later commands do";
                self.add_unclear(&function.fname.value, reason);
                self.walk_compound(&function.body.0);
                &function.body.1
            }
            ast::Command::ExtendedTest(test, redirections) => {
                let mut words = vec![ShellWord::known("test")];
                self.collect_test_words(&test.expr, &mut words);
                self.analyse_command(&command.to_string(), &words, &PipeContent::Unknown);
                redirections
            }
        };
        for redirection in redirections.iter().flat_map(|list| &list.0) {
            self.walk_redirection(redirection);
        }
        PipeContent::Unknown
    }

    /// Adds one unclear segment for the whole command, however often it is called.
    fn give_up_on_further_segments(&mut self) {
        let effect = SegmentEffect::unclear(TOO_MANY_SEGMENTS);
        let mut latest = self.segments.iter().rev().take(MAX_SEGMENTS);
        if !latest.any(|segment| segment.effect == effect) {
            self.give_up(&Rc::clone(&self.source), TOO_MANY_SEGMENTS);
        }
    }

    fn walk_compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(group) => self.walk_list(&group.list),
            CompoundCommand::Subshell(subshell) => self.walk_list(&subshell.list),
            CompoundCommand::IfClause(clause) => self.walk_if(clause),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let ast::WhileOrUntilClauseCommand(condition, body, ..) = clause;
                self.walk_loop(&[condition, &body.list]);
            }
            CompoundCommand::ForClause(clause) => self.walk_for(clause),
            CompoundCommand::CaseClause(clause) => self.walk_case(clause),
            CompoundCommand::Coprocess(_)
            | CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_) => {
                let reason = "it uses arithmetic or a coprocess, which mudpuppy does not analyse";
                self.give_up(&compound.to_string(), reason);
            }
        }
    }

    fn walk_if(&mut self, clause: &ast::IfClauseCommand) {
        self.walk_list(&clause.condition);
        self.walk_list(&clause.then);
        for branch in clause.elses.iter().flatten() {
            if let Some(condition) = &branch.condition {
                self.walk_list(condition);
            }
            self.walk_list(&branch.body);
        }
    }

    fn walk_for(&mut self, clause: &ast::ForClauseCommand) {
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            values.extend(self.expand_word(&word.value));
        }
        // The body is walked once, with the value that self-protection objects to most.
        let strictest_verdict = |value: &&ShellWord| {
            self.accesses(AccessKind::Write, value)
                .iter()
                .filter_map(|access| protection::check_access(access, &self.paths))
                .map(|objection| objection.verdict)
                .max()
        };
        let riskiest = values.iter().max_by_key(strictest_verdict);
        let value = riskiest.map_or("", |value| &value.text);
        self.assign_loop_variable(&clause.variable_name, value);
        self.walk_loop(&[&clause.body.list]);
    }

    fn walk_case(&mut self, clause: &ast::CaseClauseCommand) {
        self.expand_to_text(&clause.value.value);
        for pattern in clause.cases.iter().flat_map(|case| &case.patterns) {
            self.expand_to_text(&pattern.value);
        }
        for body in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
            self.walk_list(body);
        }
    }

    fn walk_loop(&mut self, lists: &[&ast::CompoundList]) {
        let cwds_before = self.possible_cwds.len();
        for list in lists {
            self.walk_list(list);
        }
        if self.possible_cwds.len() > cwds_before {
            let reason = "it changes folder inside a loop, so it could end up anywhere";
            self.add_unclear("cd", reason);
        }
    }

    /// Flattens `[[ … ]]` into arguments for `test`, which is how it is judged.
    fn collect_test_words(&mut self, test: &ExtendedTestExpr, words: &mut Vec<ShellWord>) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.collect_test_words(left, words);
                self.collect_test_words(right, words);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.collect_test_words(inner, words);
            }
            ExtendedTestExpr::UnaryTest(predicate, operand) => {
                words.push(ShellWord::known(&predicate.to_string()));
                words.extend(self.expand_word(&operand.value));
            }
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                words.extend(self.expand_word(&left.value));
                words.extend(self.expand_word(&right.value));
            }
        }
    }
}

/// Whether the pipeline is just a `cd`, so that it succeeds only if the folder has changed.
fn is_lone_cd(pipeline: &ast::Pipeline) -> bool {
    let [ast::Command::Simple(command)] = &pipeline.seq[..] else {
        return false;
    };
    let program = command.word_or_name.as_ref();
    !pipeline.bang && program.is_some_and(|word| word.value == "cd")
}
