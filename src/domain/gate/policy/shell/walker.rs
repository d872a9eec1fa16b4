//! Walks the syntax tree of a shell script: lists, pipelines, conditions and loops.

use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::Parser;
use brush_parser::ast::{self, AndOr, CompoundCommand, SeparatorOperator};

use super::definitions::DefinitionBudget;
use super::parser_options;
use super::quoted_documents::QuotedDocuments;
use super::search::FileSearch;
use super::variables::Variables;
use super::word::ShellWord;
use crate::base::text::one_line;
use crate::domain::gate::policy::path_access::{AccessKind, MAX_PATH_BYTES, PathAccess};
use crate::domain::gate::policy::path_context::PathContext;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// How much of a script that is not understood is shown as its segment.
pub const MAX_SHOWN_CHARS: usize = 200;
pub const MAX_SCRIPT_DEPTH: usize = 12;
const MAX_SEGMENTS: usize = 500;

pub const NESTED_TOO_DEEPLY: &str = "is nested too deeply to analyse";
const TOO_MANY_SEGMENTS: &str = "has too many parts to analyse";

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
    pub variables: Variables,
    /// The variables as they were at each `break` and `continue` so far.
    pub variables_at_jumps: Vec<Variables>,
    pub documents: QuotedDocuments,
    /// The here-documents and the printed texts so far, any of which may have gone into a file.
    pub texts: Vec<String>,
    /// How often the body of a loop has been walked.
    pub iterations: usize,
    pub budget: DefinitionBudget,
    /// How many scripts and commands enclose the one that is being walked.
    pub depth: usize,
}

/// What is known about a command's standard input or output.
#[derive(Clone)]
pub enum PipeContent {
    /// No pipe or redirection feeds the command.
    Nothing,
    Unknown,
    /// What a program has fetched from the network.
    Download,
    /// The text of a here-document or a here-string.
    Text(String),
    /// The paths that a search finds.
    Paths(Rc<FileSearch>),
}

impl PipeContent {
    /// The input of a command that is given two. Bash takes the later one, and zsh joins them.
    pub fn followed_by(self, later: Self) -> Self {
        match self {
            Self::Nothing => later,
            Self::Download => self,
            _ => Self::Unknown,
        }
    }
}

impl ShellWalker {
    pub fn new(source: &str, paths: PathContext, budget: DefinitionBudget) -> Self {
        Self {
            source: source.into(),
            segments: Vec::new(),
            possible_cwds: vec![paths.cwd.clone()],
            cd_targets: Vec::new(),
            variables: Variables::default(),
            variables_at_jumps: Vec::new(),
            documents: QuotedDocuments::default(),
            texts: Vec::new(),
            iterations: 0,
            budget,
            depth: 0,
            paths,
        }
    }

    pub fn walk_script(&mut self, script: &str) {
        if self.depth >= MAX_SCRIPT_DEPTH {
            return self.give_up(script, NESTED_TOO_DEEPLY);
        }
        let Ok(program) = Parser::new(script.as_bytes(), &parser_options()).parse_program() else {
            return self.give_up(script, "could not be parsed as a shell command");
        };
        self.depth += 1;
        for list in &program.complete_commands {
            self.walk_list(list);
        }
        self.depth -= 1;
    }

    /// Walks what may not run, or runs in another process. Its assignments may not hold after it.
    pub fn walk_branch<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.variables.clone();
        let result = walk(self);
        self.variables.doubt_changes_since(&before);
        result
    }

    /// Walks what runs in a subshell, whose `cd` does not outlast it.
    pub fn walk_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let cwds = (self.possible_cwds.clone(), self.cd_targets.clone());
        let result = self.walk_branch(walk);
        (self.possible_cwds, self.cd_targets) = cwds;
        result
    }

    /// Walks a script that a new shell runs, which sees only the variables that are exported.
    pub fn walk_in_new_shell(&mut self, script: &str) {
        let variables = self.variables.clone();
        self.variables.forget_all();
        self.walk_subshell(|walker| walker.walk_script(script));
        self.variables = variables;
    }

    /// Adds an unclear segment for text that cannot be analysed. Self-protection still scans it.
    pub fn give_up(&mut self, text: &str, does: &str) {
        let shown = one_line(text, MAX_SHOWN_CHARS);
        let mut segment = ParsedSegment::unclear(&shown, Decider::Owner, does);
        self.scan_text(text, AccessKind::Write, &mut segment);
        self.segments.push(segment);
    }

    pub fn add_unclear(&mut self, text: &str, decider: Decider, does: &str) {
        self.segments
            .push(ParsedSegment::unclear(text, decider, does));
    }

    /// The accesses that a word stands for as a path: one for each folder that the shell may be in.
    pub fn accesses(&self, kind: AccessKind, word: &ShellWord) -> Vec<PathAccess> {
        let path = word.text.as_str();
        // Writing to /dev/stdin would write to the file that the input comes from.
        let is_harmless =
            HARMLESS_DEVICES.contains(&path) && !(path == "/dev/stdin" && kind.may_write());
        if is_harmless || path.len() >= MAX_PATH_BYTES {
            return Vec::new();
        }
        let cwd_count = if path.starts_with('/') {
            1
        } else {
            self.possible_cwds.len()
        };
        let cwds = self.possible_cwds.iter().take(cwd_count);
        let accesses = cwds.map(|cwd| self.paths.access(kind, cwd, path));
        accesses
            .map(|it| PathAccess {
                is_guess: !word.is_known,
                ..it
            })
            .collect()
    }

    /// Records that `segment` uses `word` as a path.
    pub fn add_access(&self, kind: AccessKind, word: &ShellWord, segment: &mut ParsedSegment) {
        match &word.search {
            Some(search) => search.add_accesses(kind, self.paths.disk, segment),
            None => segment.accesses.extend(self.accesses(kind, word)),
        }
    }

    /// Records that `segment` may use `word` as a path.
    pub fn add_guess(&self, kind: AccessKind, word: &ShellWord, segment: &mut ParsedSegment) {
        let first = segment.accesses.len();
        self.add_access(kind, word, segment);
        for access in &mut segment.accesses[first..] {
            access.is_guess = true;
        }
    }

    pub fn walk_list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            match separator {
                SeparatorOperator::Async => self.walk_branch(|walker| walker.walk_chain(chain)),
                SeparatorOperator::Sequence => self.walk_chain(chain),
            }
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
        // Only the first pipeline is sure to run.
        let mut sure_variables = None;
        for pipeline in std::iter::once(&chain.first).chain(later_pipelines) {
            self.cd_targets.clear();
            self.walk_pipeline(pipeline);
            let sure_variables = sure_variables.get_or_insert_with(|| self.variables.clone());
            if !stops_on_failure {
                self.variables.doubt_changes_since(sure_variables);
            }
            // What follows `cd X &&` can only run in X.
            if stops_on_failure && is_lone_cd(pipeline) && !self.cd_targets.is_empty() {
                earlier_cwds.append(&mut self.possible_cwds);
                self.possible_cwds.append(&mut self.cd_targets);
            }
        }
        if let Some(sure_variables) = &sure_variables {
            self.variables.doubt_changes_since(sure_variables);
        }
        // What follows the chain runs even if a `cd` in it has failed.
        for cwd in earlier_cwds {
            if !self.possible_cwds.contains(&cwd) {
                self.possible_cwds.push(cwd);
            }
        }
    }

    fn walk_pipeline(&mut self, pipeline: &ast::Pipeline) {
        if let [command] = &pipeline.seq[..] {
            self.walk_command(command, PipeContent::Nothing);
            return;
        }
        let mut pipe = PipeContent::Nothing;
        for command in &pipeline.seq {
            pipe = self.walk_branch(|walker| walker.walk_command(command, pipe));
        }
    }

    /// Returns what is known about the command's output.
    fn walk_command(&mut self, command: &ast::Command, input: PipeContent) -> PipeContent {
        if self.segments.len() > MAX_SEGMENTS {
            self.give_up_on_further_segments();
            return PipeContent::Unknown;
        }
        let redirections = match command {
            // If a redirection fails, the command does not run and sets no variable.
            ast::Command::Simple(simple) if has_redirection(simple) => {
                return self.walk_branch(|walker| walker.walk_simple_command(simple, input));
            }
            ast::Command::Simple(simple) => return self.walk_simple_command(simple, input),
            ast::Command::Compound(_, redirections)
            | ast::Command::ExtendedTest(_, redirections) => redirections,
            ast::Command::Function(function) => &function.body.1,
        };
        // The shell opens these before it runs the command, which may change a variable in them.
        let mut has_input = !matches!(input, PipeContent::Nothing);
        for redirection in redirections.iter().flat_map(|list| &list.0) {
            has_input |= self.walk_redirection(redirection).is_some();
        }
        let first = self.segments.len();
        match command {
            ast::Command::Simple(_) => {}
            ast::Command::Compound(compound, None) => self.walk_compound(compound),
            ast::Command::Compound(compound, Some(_)) => {
                self.walk_branch(|walker| walker.walk_compound(compound));
            }
            ast::Command::Function(function) => self.walk_function(function),
            ast::Command::ExtendedTest(test, _) => self.walk_extended_test(&test.expr),
        }
        for segment in &mut self.segments[first..] {
            segment.has_input |= has_input;
        }
        PipeContent::Unknown
    }

    /// Adds one unclear segment for the whole command, however often it is called.
    fn give_up_on_further_segments(&mut self) {
        let mut latest = self.segments.iter().rev().take(MAX_SEGMENTS);
        if !latest.any(|segment| segment.action.does == TOO_MANY_SEGMENTS) {
            self.give_up(&Rc::clone(&self.source), TOO_MANY_SEGMENTS);
        }
    }

    fn walk_function(&mut self, function: &ast::FunctionDefinition) {
        let does = "defines a function, which can change what later commands do";
        self.add_unclear(&function.fname.value, Decider::Host, does);
        self.variables.forget_all();
        self.walk_branch(|walker| walker.walk_compound(&function.body.0));
    }

    fn walk_compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(group) => self.walk_list(&group.list),
            CompoundCommand::Subshell(it) => {
                self.walk_subshell(|walker| walker.walk_list(&it.list))
            }
            CompoundCommand::IfClause(clause) => self.walk_if(clause),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let ast::WhileOrUntilClauseCommand(condition, body, ..) = clause;
                self.walk_open_loop(&[condition, &body.list]);
            }
            CompoundCommand::ForClause(clause) => self.walk_for(clause),
            CompoundCommand::CaseClause(clause) => self.walk_case(clause),
            CompoundCommand::Arithmetic(command) => self.walk_arithmetic(&command.expr.value),
            CompoundCommand::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                for expression in parts.into_iter().flatten() {
                    self.walk_arithmetic(&expression.value);
                }
                self.walk_open_loop(&[&clause.body.list]);
            }
            CompoundCommand::Coprocess(_) => {
                let does = "uses a coprocess, which mudpuppy does not analyse";
                self.give_up(&compound.to_string(), does);
            }
        }
    }

    fn walk_arithmetic(&mut self, expression: &str) {
        let does = "uses arithmetic, which mudpuppy does not analyse";
        // To some shells, `((ls))` is a command in two subshells.
        if expression.contains(['$', '`', ';', '\n'])
            || !expression.contains(['=', '<', '>', '+', '-'])
        {
            return self.give_up(expression, does);
        }
        self.add_unclear(expression, Decider::Host, does);
        self.variables.forget_all();
    }

    fn walk_if(&mut self, clause: &ast::IfClauseCommand) {
        self.walk_list(&clause.condition);
        self.walk_branch(|walker| walker.walk_list(&clause.then));
        for branch in clause.elses.iter().flatten() {
            for list in branch.condition.iter().chain([&branch.body]) {
                self.walk_branch(|walker| walker.walk_list(list));
            }
        }
    }

    fn walk_case(&mut self, clause: &ast::CaseClauseCommand) {
        self.expand_to_text(&clause.value.value);
        for pattern in clause.cases.iter().flat_map(|case| &case.patterns) {
            self.expand_to_text(&pattern.value);
        }
        for body in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
            self.walk_branch(|walker| walker.walk_list(body));
        }
    }
}

fn has_redirection(command: &ast::SimpleCommand) -> bool {
    let prefix = command.prefix.iter().flat_map(|items| &items.0);
    let mut items = prefix.chain(command.suffix.iter().flat_map(|items| &items.0));
    items.any(|item| matches!(item, ast::CommandPrefixOrSuffixItem::IoRedirect(_)))
}

/// Whether the pipeline is just a `cd`, so that it succeeds only if the folder has changed.
fn is_lone_cd(pipeline: &ast::Pipeline) -> bool {
    let [ast::Command::Simple(command)] = &pipeline.seq[..] else {
        return false;
    };
    let program = command.word_or_name.as_ref();
    !pipeline.bang && program.is_some_and(|word| word.value == "cd")
}
