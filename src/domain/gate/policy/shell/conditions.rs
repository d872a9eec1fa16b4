//! `test`, `[` and `[[ … ]]`. They only look, unless a word is taken for a variable or for a sum.

use brush_parser::ast::ExtendedTestExpr;

use super::command::doubt_unknown_words;
use super::variables::may_substitute_in_subscript;
use super::walker::{PipeContent, ShellWalker};
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

const NUMBER_COMPARISONS: &[&str] = &["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
const TEXT_COMPARISONS: &[&str] = &["=", "==", "!=", "=~", "<", ">"];
const TEXT_TESTS: &[&str] = &["-z", "-n"];
/// Their operand names a variable, whose subscript is a sum.
const VARIABLE_TESTS: &[&str] = &["-v", "-R"];

const EVALUATES_TEXT: &str = "has the shell evaluate text, which can run a command";

impl ShellWalker {
    pub fn analyse_test(&mut self, arguments: &[ShellWord], segment: &mut ParsedSegment) {
        let arguments = match arguments {
            [rest @ .., last] if last.text == "]" => rest,
            all => all,
        };
        segment.set_action(Effect::Read, "tests a condition");
        let compares_text = match arguments {
            [test, _] => test.is_known && test.is_one_of(TEXT_TESTS),
            [_, test, _] => {
                test.is_known
                    && (test.is_one_of(TEXT_COMPARISONS) || test.is_one_of(NUMBER_COMPARISONS))
            }
            _ => false,
        };
        if compares_text && arguments.iter().all(ShellWord::is_plain_data) {
            return;
        }
        doubt_unknown_words(arguments, segment);
        for word in arguments.iter().filter(|word| !word.starts_with_dash()) {
            self.add_access(AccessKind::List, word, segment);
        }
        // zsh takes the operand of `-t` for a sum.
        let mut pairs = arguments.array_windows();
        let evaluates = pairs.any(|[test, operand]| test.text == "-t" && !is_number(operand))
            || arguments
                .iter()
                .any(|it| it.is_one_of(VARIABLE_TESTS) || may_substitute_in_subscript(&it.text));
        if evaluates {
            segment.add_doubt(Decider::Owner, EVALUATES_TEXT);
        }
    }

    /// Each comparison in `[[ … ]]` is judged as a `test`.
    pub fn walk_extended_test(&mut self, test: &ExtendedTestExpr) {
        let mut words = vec![ShellWord::known("test")];
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.walk_extended_test(left);
                return self.walk_extended_test(right);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                return self.walk_extended_test(inner);
            }
            ExtendedTestExpr::UnaryTest(predicate, operand) => {
                words.push(ShellWord::known(&predicate.to_string()));
                words.push(self.expand_value(&operand.value));
            }
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                words.push(self.expand_value(&left.value));
                words.push(ShellWord::known(&predicate.to_string()));
                words.push(self.expand_value(&right.value));
            }
        }
        let text = format!("[[ {test} ]]");
        // Unlike `test`, it takes each side of a comparison of numbers for a sum.
        if let [_, left, comparison, right] = &words[..]
            && comparison.is_one_of(NUMBER_COMPARISONS)
            && !(is_number(left) && is_number(right))
        {
            self.add_unclear(&text, Decider::Host, EVALUATES_TEXT);
        }
        self.analyse_command(&text, &words, &PipeContent::Nothing);
    }
}

pub fn is_number(word: &ShellWord) -> bool {
    word.is_known && word.text.parse::<f64>().is_ok() && !word.text.contains(char::is_alphabetic)
}
