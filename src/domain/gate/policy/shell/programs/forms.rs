//! Which of a command's forms fit one use of it, and what the command then does.

use super::entry::{Entry, Form};
use super::invocation::{GivenOption, Invocation};
use super::options::{OptionList, Role, RoleList, fits_any};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::addresses;

impl Entry {
    /// The options that are listed by being named in a form that is at least this grave.
    pub(super) fn form_options(&self, least: Effect) -> Vec<&OptionList> {
        let is_grave_enough = |form: &&Form| form.effect.unwrap_or(Effect::Read) >= least;
        let forms = self.forms.iter().filter(is_grave_enough);
        forms
            .flat_map(|form| form.with.iter().chain(&form.and_with))
            .collect()
    }
}

impl Invocation {
    /// The effect by the data, with the words that describe it. Unlisted words and paths are not
    /// yet counted.
    pub fn effect(&self) -> (Effect, &str) {
        let own_level = self.parents.len();
        let mut gravest = self.gravest_form(&self.entry, own_level);
        if gravest.is_none() && self.starts_tool() {
            gravest = Some((Effect::Routine, "runs one of the project's tools"));
        }
        let mut gravest = gravest.unwrap_or((self.entry.effect, &self.entry.does));
        for (level, parent) in self.parents.iter().enumerate() {
            if let Some(form) = self
                .gravest_form(parent, level)
                .filter(|it| it.0 > gravest.0)
            {
                gravest = form;
            }
        }
        gravest
    }

    /// What each risky form that fits does, in the data's words.
    pub fn risky_forms(&self) -> Vec<String> {
        let is_risky = |form: &&Form| form.effect.is_some_and(Effect::is_risky);
        let forms = self.fitting_forms().filter(is_risky);
        forms.filter_map(|form| form.does.clone()).collect()
    }

    pub fn operand_roles(&self) -> &RoleList {
        let replaced = self.fitting_forms().filter_map(|it| it.operands.as_ref());
        replaced.last().unwrap_or(&self.entry.operands)
    }

    pub fn default_operand(&self) -> Option<&str> {
        let replaced = self
            .fitting_forms()
            .filter_map(|it| it.default_operand.as_deref());
        replaced.last().or(self.entry.default_operand.as_deref())
    }

    pub fn follows_symlinks(&self) -> bool {
        self.fitting_forms().any(|form| form.follows_symlinks)
    }

    /// Whether it names an address, and each one is on this machine.
    pub fn is_local(&self) -> bool {
        let addresses = self
            .words_in_role(Role::Url)
            .chain(self.words_in_role(Role::Host));
        let mut addresses = addresses.peekable();
        addresses.peek().is_some()
            && addresses.all(|it| it.is_known && addresses::is_local(&it.text))
    }

    fn fitting_forms(&self) -> impl Iterator<Item = &Form> {
        let forms = self.entry.forms.iter();
        forms.filter(|form| self.fits(form, self.parents.len()))
    }

    fn gravest_form<'a>(&'a self, entry: &'a Entry, level: usize) -> Option<(Effect, &'a str)> {
        let may_be_undone =
            self.unlisted.is_some() || self.operands.iter().any(|it| !it.word.is_known);
        let counts = |form: &&Form| {
            let is_milder = form.effect < Some(entry.effect);
            let is_inherited = level < self.parents.len();
            let has_option = form.with.is_some();
            let is_ignored = if has_option {
                is_milder && may_be_undone
            } else {
                is_inherited
            };
            !is_ignored && self.fits(form, level)
        };
        let forms = entry.forms.iter().filter(counts);
        let effects =
            forms.filter_map(|it| Some((it.effect?, it.does.as_ref().unwrap_or(&entry.does))));
        // Among equals, the first form describes the command.
        let (effect, does) = effects.rev().max_by_key(|(effect, _)| *effect)?;
        Some((effect, does))
    }

    /// `level` says whose form it is. A parent's form sees only the parent's options, since
    /// `git -c` and `git log -c` are different ones.
    fn fits(&self, form: &Form, level: usize) -> bool {
        let is_own_form = level == self.parents.len();
        let is_seen = |option: &GivenOption| {
            option.level == Some(level) || (is_own_form && !self.is_before_subcommand(option))
        };
        let has_any = |list: &OptionList| {
            let mut options = self.options.iter();
            options.any(|it| is_seen(it) && is_in(it, list))
        };
        let has_operands = |patterns: &String| {
            let patterns: Vec<&str> = patterns.split_whitespace().collect();
            let operands = self.operands.iter().map(|it| &it.word).chain(&self.started);
            let operands: Vec<&str> = operands.map(|word| word.text.as_str()).collect();
            fits_in_order(&patterns, &operands)
        };
        form.with.as_ref().is_none_or(has_any)
            && form.and_with.as_ref().is_none_or(has_any)
            && !form.without.as_ref().is_some_and(has_any)
            && form
                .matches
                .as_ref()
                .is_none_or(|it| it.items().iter().any(has_operands))
            && form
                .local
                .is_none_or(|is_local| is_local == self.is_local())
    }
}

fn is_in(option: &GivenOption, list: &OptionList) -> bool {
    list.named(&option.name)
        .any(|spec| match spec.roles.first() {
            Some(Role::Pattern(patterns)) => option
                .values
                .first()
                .map_or(spec.is_value_optional, |value| {
                    fits_any(&patterns.to_lowercase(), &value.word.text.to_lowercase())
                }),
            _ => true,
        })
}

/// `**` stands for any number of words.
fn fits_in_order(patterns: &[&str], words: &[&str]) -> bool {
    match patterns.split_first() {
        None => words.is_empty(),
        Some((&"**", [])) => true,
        Some((&"**", rest)) => (0..=words.len()).any(|skip| fits_in_order(rest, &words[skip..])),
        Some((pattern, rest)) => words.split_first().is_some_and(|(word, later_words)| {
            fits_any(pattern, word) && fits_in_order(rest, later_words)
        }),
    }
}
