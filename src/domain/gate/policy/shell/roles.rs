//! What each role of a word amounts to: which paths it touches, and which effect it brings.

use super::programs::{Argument, Invocation, Role};
use super::search::{FileSearch, Symlinks};
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, WRITES_TO_UNKNOWN_PATH};
use super::{scripts, sql};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};
use crate::domain::gate::policy::{self, addresses};

impl ShellWalker {
    /// Applies the role of every word. Returns the search that the command makes, if it makes one.
    pub fn apply_roles(
        &mut self,
        invocation: &Invocation,
        input: &PipeContent,
        segment: &mut ParsedSegment,
    ) -> Option<FileSearch> {
        let mut arguments: Vec<Argument> = invocation.arguments().cloned().collect();
        arguments.extend(default_operand(invocation));
        let is_reader = segment.action.effect == Effect::Read;
        for argument in &arguments {
            self.apply_role(&argument.role, &argument.word, segment);
        }
        if !is_reader {
            self.add_cautious_guesses(invocation, segment);
        }
        self.add_values_that_bsd_reads(invocation, segment);
        check_scripts(invocation, segment);
        sql::check_statements(invocation, self.text_on_input(input), segment);

        let searched = arguments
            .iter()
            .filter(|it| it.role == Role::Tree && it.word.search.is_none());
        let roots: Vec<_> = searched
            .flat_map(|it| self.accesses(AccessKind::ReadTree, &it.word))
            .collect();
        if roots.is_empty() {
            return None;
        }
        let symlinks = if invocation.follows_symlinks() {
            Symlinks::Followed
        } else {
            Symlinks::Skipped
        };
        let search = FileSearch::new(roots, name_patterns(invocation), symlinks);
        search.add_accesses(AccessKind::ReadTree, self.paths.disk, segment);
        Some(search)
    }

    pub fn apply_role(&mut self, role: &Role, word: &ShellWord, segment: &mut ParsedSegment) {
        match role {
            Role::Path | Role::Read | Role::Tree | Role::Write if word.text == "-" => {}
            // The cloud CLIs take any value from a file in this way.
            Role::Text
                if let Some((_, file)) = word
                    .text
                    .split_once("://")
                    .filter(|(scheme, _)| ["file", "fileb"].contains(scheme))
                    && segment.action.effect > Effect::Read =>
            {
                self.add_access(AccessKind::Read, &word.with_text(file), segment);
            }
            Role::Path => self.add_access(AccessKind::List, word, segment),
            Role::Read => self.add_access(AccessKind::Read, word, segment),
            Role::Tree => self.add_access(AccessKind::ReadTree, word, segment),
            Role::Write => self.add_change(AccessKind::Write, word, segment),
            Role::Inside => self.add_change(AccessKind::WriteInside, word, segment),
            Role::Alter => self.add_change(AccessKind::Destroy, word, segment),
            Role::Remove => self.add_deletion(word, segment),
            Role::Revision => self.add_revision(word, segment),
            Role::Data => self.add_data_file(word, segment),
            Role::Url => self.add_url(word, segment),
            Role::Script => {
                self.add_guess(AccessKind::Read, word, segment);
                self.add_script(word, segment);
            }
            Role::Shell if word.is_known => self.walk_in_new_shell(&word.text),
            Role::Shell => self.give_up(&word.text, "runs a script that mudpuppy cannot work out"),
            // The others are text, or are dealt with for the command as a whole.
            _ => {}
        }
    }

    pub fn add_change(&self, kind: AccessKind, word: &ShellWord, segment: &mut ParsedSegment) {
        if !word.is_known {
            segment.add_doubt(Decider::Owner, WRITES_TO_UNKNOWN_PATH);
        }
        self.add_access(kind, word, segment);
    }

    /// A program that runs code may do more with its words than their roles say. Self-protection
    /// and the owner's rules should see that.
    fn add_cautious_guesses(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        for operand in invocation.operands.iter().filter(|it| it.role.is_text()) {
            self.add_guess(AccessKind::Unknown, &operand.word, segment);
        }
        for path in invocation.words_in_role(Role::Path) {
            let accesses = self.accesses(AccessKind::List, path);
            let is_in_project = accesses.iter().all(|it| self.paths.is_in_project(it));
            let kind = if is_in_project {
                AccessKind::Read
            } else {
                AccessKind::Unknown
            };
            self.add_guess(kind, path, segment);
        }
    }

    /// What a pipe carries is not known, but it is often the text that was printed last.
    fn text_on_input<'a>(&'a self, input: &'a PipeContent) -> Option<&'a str> {
        match input {
            PipeContent::Text(text) => Some(text),
            PipeContent::Unknown => self.texts.last().map(String::as_str),
            _ => None,
        }
    }

    fn add_data_file(&self, word: &ShellWord, segment: &mut ParsedSegment) {
        let text = &word.text;
        let named = text.split_once("=@").or_else(|| text.split_once("=<"));
        if let Some(file) = text.strip_prefix('@').or(named.map(|(_, file)| file)) {
            // curl takes what follows a semicolon for the file's type or name.
            let file = file.split(';').next().unwrap_or(file);
            self.add_access(AccessKind::Read, &word.with_text(file), segment);
        }
    }

    fn add_url(&self, word: &ShellWord, segment: &mut ParsedSegment) {
        if let Some(path) = word.text.strip_prefix("file:") {
            self.add_access(AccessKind::ReadTree, &word.with_text(path), segment);
        }
        segment.action.raise_to(addresses::fetch_action(&word.text));
    }

    /// On BSD the first operand ends the options, so a value that comes later is a file to read.
    fn add_values_that_bsd_reads(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let reads = |it: &&Argument| matches!(it.role, Role::Read | Role::Tree);
        let Some(first) = invocation.operands.first() else {
            return;
        };
        if invocation.name_length > 0 || invocation.operands.iter().find(reads).is_none() {
            return;
        }
        for value in invocation
            .option_values()
            .filter(|it| it.is_whole_word && it.position > first.position)
        {
            let accesses = self.accesses(AccessKind::ReadTree, &value.word).into_iter();
            let files = accesses.filter(|access| self.paths.disk.may_be_file(&access.resolved));
            segment.accesses.extend(files);
        }
    }
}

/// What the command acts on if none of its operands is a path or a task.
pub fn default_operand(invocation: &Invocation) -> Option<Argument> {
    let role = invocation.operand_roles().last();
    let has_one = invocation.operands.iter().any(|it| it.role == role);
    let word = ShellWord::known(invocation.default_operand().filter(|_| !has_one)?);
    Some(Argument {
        word,
        position: 0,
        is_whole_word: true,
        role,
    })
}

fn check_scripts(invocation: &Invocation, segment: &mut ParsedSegment) {
    for role in [Role::Sed, Role::Awk, Role::Jq] {
        let script: Vec<&ShellWord> = invocation.words_in_role(role.clone()).collect();
        if !script.is_empty() && !scripts::is_read_only(&role, &script) {
            let does = format!(
                "gives {} a script that may do more than read",
                invocation.name
            );
            segment.raise(Effect::Unknown, does);
        }
    }
    if invocation
        .words_in_role(Role::Jq)
        .any(|it| scripts::prints_environment(&it.text))
    {
        segment.raise(Effect::Sensitive, "prints every variable, secrets included");
    }
}

/// The patterns that choose which files are searched.
fn name_patterns(invocation: &Invocation) -> Vec<String> {
    let mut patterns = Vec::new();
    for value in invocation.words_in_role(Role::Glob) {
        // A negated pattern chooses every other file.
        if value.text.starts_with('!') {
            patterns.push("*".to_owned());
        } else {
            patterns.extend(policy::expand_search_braces(&value.text));
        }
    }
    patterns
}
