//! Looks for paths and owner-only commands in text that cannot be parsed, such as a Python script.

use std::collections::BTreeSet;

use super::impersonation;
use super::walker::{PipeContent, ShellWalker};
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

const MAX_PATHS: usize = 5000;

impl ShellWalker {
    /// Treats any word of `text` as a possible command, and as a possible path with this access.
    pub fn scan_text(&self, text: &str, kind: AccessKind, segment: &mut ParsedSegment) {
        segment.add_objection(impersonation::check_text(text));
        self.scan_for_paths(text, kind, segment);
    }

    /// The code that such a program runs may come from anywhere in the call, so all of it is
    /// scanned.
    pub fn mark_as_running_its_input(&self, input: &PipeContent, segment: &mut ParsedSegment) {
        segment.add_doubt(Decider::Owner, "runs whatever code arrives on its input");
        if matches!(input, PipeContent::Download) {
            segment.raise(Effect::Sensitive, "runs code straight from the network");
        }
        self.scan_text(&self.source, AccessKind::Write, segment);
    }

    /// Adds an access for each word of `text` that looks like a path.
    pub fn scan_for_paths(&self, text: &str, kind: AccessKind, segment: &mut ParsedSegment) {
        let text = self.spell_out_homes(text);
        for path in self.path_like_words(&text) {
            // A script may put the user's home in front, as in `HOME + '/.mudpuppy/rules.toml'`.
            let relative = path.trim_start_matches(['+', '/']);
            if let Some(inside) = relative.strip_prefix(".mudpuppy/") {
                let access = self.paths.access(kind, &self.paths.mudpuppy_home, inside);
                segment.accesses.push(access.into_guess());
            }
            // A word such as `process.env` counts as a path only if there is such a file.
            let is_clearly_a_path = path.contains('/') || path.starts_with('.');
            let mut accesses = self.accesses(kind, &ShellWord::known(path));
            if !is_clearly_a_path {
                accesses.retain(|access| self.paths.disk.metadata(&access.resolved).is_some());
            }
            segment
                .accesses
                .extend(accesses.into_iter().map(PathAccess::into_guess));
        }
    }

    fn spell_out_homes(&self, text: &str) -> String {
        let user_home = self.paths.user_home.to_string_lossy();
        let mudpuppy_home = self.paths.mudpuppy_home.to_string_lossy();
        text.replace("${HOME}", &user_home)
            .replace("$HOME", &user_home)
            .replace("${MUDPUPPY_HOME}", &mudpuppy_home)
            .replace("$MUDPUPPY_HOME", &mudpuppy_home)
            .replace("~/", &format!("{user_home}/"))
    }

    /// The distinct words that have a dot or a slash, up to a limit.
    fn path_like_words<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let is_separator = |c: char| c.is_whitespace() || "'\"`=,;:()[]{}<>|&@".contains(c);
        let distinct: BTreeSet<&str> = text
            .split(is_separator)
            .filter(|word| word.contains(['.', '/']) && word.len() > 2)
            .collect();

        // Paths that may be guarded come first, so that other words cannot push them past the
        // limit.
        let mudpuppy_home = self.paths.mudpuppy_home.to_string_lossy();
        let may_be_guarded = |word: &&str| {
            word.contains(&*mudpuppy_home)
                || word.contains("mudpuppy")
                || word.ends_with(".md")
                || word.ends_with("secrets.env")
        };
        let (mut words, others): (Vec<_>, Vec<_>) = distinct.into_iter().partition(may_be_guarded);
        words.extend(others);
        words.truncate(MAX_PATHS);
        words
    }
}
