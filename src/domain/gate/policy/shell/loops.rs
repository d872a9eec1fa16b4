//! Loops. The body of a `for` over known words is walked once for each of them.

use brush_parser::ast;

use super::variables::{is_plain_variable, may_substitute_in_subscript};
use super::walker::ShellWalker;
use super::word::{ShellWord, UNKNOWN_WORD};
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::protection;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// How often loop bodies are walked for one command, in all.
const MAX_ITERATIONS: usize = 100;

impl ShellWalker {
    pub fn walk_for(&mut self, clause: &ast::ForClauseCommand) {
        let name = &clause.variable_name;
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            values.extend(self.expand_word(&word.value));
        }
        self.check_loop_variable(name, &values);

        let can_follow = is_plain_variable(name)
            && !values.is_empty()
            && values.iter().all(|value| value.is_known)
            && self.iterations + values.len() <= MAX_ITERATIONS;
        if !can_follow {
            let value = self.stand_in_for(&values);
            self.variables.set(name, &value);
            return self.walk_open_loop(&[&clause.body.list]);
        }
        self.iterations += values.len();
        let first = self.segments.len();
        for value in &values {
            self.walk_branch(|walker| {
                walker.variables.set(name, value);
                walker.walk_loop_body(&[&clause.body.list]);
            });
            self.remove_repeats_from(first);
        }
    }

    /// Walks a loop whose rounds cannot be counted. Any of them may change any variable.
    pub fn walk_open_loop(&mut self, lists: &[&ast::CompoundList]) {
        self.variables.forget_all();
        self.walk_branch(|walker| walker.walk_loop_body(lists));
    }

    fn walk_loop_body(&mut self, lists: &[&ast::CompoundList]) {
        let cwds_before = self.possible_cwds.len();
        let first_jump = self.variables_at_jumps.len();
        for list in lists {
            self.walk_list(list);
        }
        // The round may have ended at any of its jumps.
        for at_jump in &self.variables_at_jumps[first_jump..] {
            self.variables.doubt_changes_since(at_jump);
        }
        if self.possible_cwds.len() > cwds_before {
            let does = "changes folder inside a loop, so it could end up anywhere";
            self.add_unclear("cd", Decider::Host, does);
        }
    }

    fn check_loop_variable(&mut self, name: &str, values: &[ShellWord]) {
        let does = if !is_plain_variable(name) {
            format!("sets {name}, which can change what programs do")
        } else if values
            .iter()
            .any(|it| may_substitute_in_subscript(&it.text) && it.is_known)
        {
            format!("sets {name} to text that the shell may run")
        } else if values.iter().any(|it| !it.is_known && !it.is_output) {
            UNKNOWN_WORD.to_owned()
        } else {
            return;
        };
        let mut segment = ParsedSegment::unclear(&format!("for {name}"), Decider::Host, &does);
        self.scan_text(
            &self.stand_in_for(values).text,
            AccessKind::Unknown,
            &mut segment,
        );
        self.segments.push(segment);
    }

    /// An unknown word for all the values. Its guess is the one that self-protection objects to
    /// most.
    fn stand_in_for(&self, values: &[ShellWord]) -> ShellWord {
        let strictest_verdict = |value: &&ShellWord| {
            self.accesses(AccessKind::Write, value)
                .iter()
                .filter_map(|access| protection::check_access(access, &self.paths))
                .map(|objection| objection.verdict)
                .max()
        };
        let riskiest = values.iter().max_by_key(strictest_verdict);
        ShellWord {
            is_output: !values.is_empty() && values.iter().all(|it| it.is_known || it.is_output),
            ..ShellWord::unknown(riskiest.map_or("", |value| &value.text))
        }
    }

    /// Rounds in which the variable makes no difference add nothing.
    fn remove_repeats_from(&mut self, first: usize) {
        for segment in self.segments.split_off(first) {
            if !self.segments[first..].contains(&segment) {
                self.segments.push(segment);
            }
        }
    }
}
