//! Commands that delete a file, or replace all that is in it.

use super::walker::ShellWalker;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::recovery::Missing;
use crate::domain::gate::policy::segment::ParsedSegment;

impl ShellWalker {
    pub fn add_deletion(&self, word: &ShellWord, segment: &mut ParsedSegment) {
        let is_in_definition = self.budget.is_in_definition();
        let first = segment.accesses.len();
        self.add_change(AccessKind::Destroy, word, segment);
        for access in &mut segment.accesses[first..] {
            access.is_deletion = true;
        }
        if let Some(search) = &word.search {
            let is_scratch = |it: &PathAccess| self.paths.is_temporary(&it.resolved);
            if !search.finds_only_build_output() && !search.roots().iter().all(is_scratch) {
                segment.raise(Effect::Destructive, "deletes whatever files a search finds");
            }
        } else if !word.is_known {
            if !is_in_definition {
                segment.raise(
                    Effect::Destructive,
                    "deletes a path that mudpuppy cannot work out",
                );
            }
        } else {
            let missing = if is_in_definition {
                Missing::IsScratch
            } else {
                Missing::MayAppear
            };
            for access in self.accesses(AccessKind::Destroy, word) {
                if segment.action.effect.is_risky() {
                    break;
                }
                segment
                    .action
                    .raise_to(self.paths.action_of_deleting(&access, missing));
            }
            self.check_sweep_of_temporary_folder(segment);
        }
    }

    /// Each file in `/tmp` is scratch, but all of them together are other programs' too.
    fn check_sweep_of_temporary_folder(&self, segment: &mut ParsedSegment) {
        let mut swept = segment
            .text
            .split(' ')
            .filter_map(|it| it.strip_suffix('*'));
        let folders = self.paths.temporary_folders();
        let is_temporary_folder = |folder: &str| {
            let folder = ShellWord::known(&format!("{}.", folder.replace(['"', '\''], "")));
            let accesses = self.accesses(AccessKind::List, &folder);
            folder.text.contains("TMPDIR")
                || accesses.iter().any(|it| folders.contains(&it.resolved))
        };
        if swept.any(is_temporary_folder) {
            segment.raise(
                Effect::Destructive,
                "deletes the temporary files of every program",
            );
        }
    }

    /// A copy or a move onto a file loses what was in it.
    pub fn check_overwrite(&self, destination: &ShellWord, segment: &mut ParsedSegment) {
        // A build may replace its own files, wherever it keeps them.
        if self.budget.is_in_definition() {
            return;
        }
        for access in self.accesses(AccessKind::Write, destination) {
            if let Some(action) = self.paths.action_of_overwriting(&access) {
                segment.action.raise_to(action);
            }
        }
    }

    /// Most redirections are edits. But one of a command that prints nothing, or an old version
    /// from git, only discards the file's text. Those from `first` on are the command's.
    pub fn check_discarding_redirections(&mut self, words: &[ShellWord], first: usize) {
        let texts: Vec<&str> = words.iter().map(|it| it.text.as_str()).collect();
        let discards = matches!(
            texts[..],
            [] | [":" | "true" | "echo"]
                | ["echo" | "printf", "" | "-n"]
                | ["cat", "/dev/null"]
                | ["git", "show" | "cat-file", ..]
        );
        if !discards || self.budget.is_in_definition() {
            return;
        }
        let truncates =
            |it: &&mut ParsedSegment| it.text.starts_with("> ") || it.text.starts_with(">| ");
        for segment in self.segments[first..].iter_mut().filter(truncates) {
            let mut losses = segment
                .accesses
                .iter()
                .filter_map(|it| self.paths.action_of_overwriting(it));
            if let Some(action) = losses.next() {
                segment.action.raise_to(action);
            }
        }
    }
}
