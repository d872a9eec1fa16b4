//! Makes up text by the rules in `grammar.txt`, which explains its own notation.

use std::collections::HashMap;

use crate::domain::gate::policy::tests::generating::{Dice, quote};

/// The choices of each rule.
pub struct Grammar(HashMap<&'static str, Vec<&'static str>>);

impl Grammar {
    pub fn load() -> Self {
        let mut rules = HashMap::new();
        for section in include_str!("grammar.txt").split("\n\n") {
            let mut lines = section.lines().skip_while(|line| line.starts_with('#'));
            if let Some(heading) = lines.next() {
                let choices = lines.flat_map(|line| line.split(" ¦ ")).collect();
                rules.insert(heading.trim_matches(['[', ']']), choices);
            }
        }
        Self(rules)
    }

    pub fn expand(&self, rule: &str, dice: &mut Dice) -> String {
        let choices = self
            .0
            .get(rule)
            .unwrap_or_else(|| panic!("no rule `{rule}`"));
        let choice = *dice.pick(choices);
        self.expand_text(choice, dice)
    }

    pub fn expand_text(&self, text: &str, dice: &mut Dice) -> String {
        let Some((before, rest)) = text.split_once('«') else {
            return text.replace('⏎', "\n").replace('∅', "");
        };
        let (rule, after) = rest.split_once('»').unwrap();
        let middle = match rule.strip_prefix("quoted ") {
            Some(rule) => quote(&self.expand(rule, dice)),
            None => self.expand(rule, dice),
        };
        self.expand_text(before, dice) + &middle + &self.expand_text(after, dice)
    }
}

#[test]
fn every_choice_names_only_rules_that_exist() {
    let grammar = Grammar::load();
    let mut dice = Dice::new();
    for choice in grammar.0.values().flatten() {
        grammar.expand_text(choice, &mut dice);
    }
}
