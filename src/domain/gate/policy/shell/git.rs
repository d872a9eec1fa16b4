//! What the data cannot say about git: revisions that name files, and repositories to distrust.

use std::path::Path;

use super::conditions::is_number;
use super::programs::{Analysis, Argument, Invocation, Role};
use super::search::{FileSearch, Symlinks};
use super::walker::ShellWalker;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::Disk;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Objection, ParsedSegment};

#[rustfmt::skip]
const NAME_ONLY_OPTIONS: &[&str] = &[
    "--stat", "--shortstat", "--numstat", "--name-only", "--name-status", "--quiet", "-s",
    "--no-patch",
];
const PATCH_OPTIONS: &[&str] = &["-p", "-u", "--patch", "-U", "--unified", "--cc", "-c"];
const NEW_BRANCH_OPTIONS: &[&str] = &["-b", "-B", "--orphan"];

pub fn is_git(invocation: &Invocation) -> bool {
    invocation.name.split(' ').next() == Some("git")
}

impl ShellWalker {
    pub fn analyse_git(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        segment.git_command = Some(invocation.name.clone());
        let folders = self.accesses(AccessKind::List, &ShellWord::known("."));
        if folders
            .iter()
            .any(|it| self.may_be_bare_repository(&it.resolved))
        {
            let does =
                "runs git in what may be a bare repository, whose settings can run any program";
            segment.raise(Effect::Unknown, does);
        }
        segment.accesses.extend(folders);
        if invocation.arguments().any(|it| it.word.search.is_some()) {
            segment.raise(Effect::Unknown, "hands git whatever files a search finds");
        }
        // Git takes some options out before it pairs the others with their values. So in
        // `git log -S -q -G --output=x`, it is `-G` that is the value of `-S`.
        let is_like_option = |word: &ShellWord| {
            word.starts_with_dash()
                && word.text.len() > 1
                && !word.text.contains(char::is_whitespace)
                && !is_number(word)
        };
        if invocation
            .option_values()
            .any(|it| it.is_whole_word && is_like_option(&it.word))
        {
            segment.raise(
                Effect::Unknown,
                "gives git a value that it may take for an option",
            );
        }
        if invocation.name.starts_with("git config") && segment.action.effect > Effect::Unknown {
            let does = "changes git's settings, which can make git run any program";
            segment.add_objection(Some(Objection::ask(does)));
        }
        match invocation.entry.analysis {
            Some(Analysis::GitCheckout) => self.analyse_checkout(invocation, segment),
            Some(Analysis::GitContents) => self.analyse_contents(invocation, segment),
            _ => {}
        }
    }

    /// A revision can name a file too, as in `HEAD:.env`.
    pub fn add_revision(&self, word: &ShellWord, segment: &mut ParsedSegment) {
        let path = word.text.rsplit(':').next().unwrap_or_default();
        self.add_access(AccessKind::Read, &word.with_text(path), segment);
    }

    /// A bare repository can arrive among a project's files, or be put together by an earlier part
    /// of the call. Git would then use its settings, which can name a program to run.
    fn may_be_bare_repository(&self, folder: &Path) -> bool {
        let earlier_accesses = self.segments.iter().flat_map(|it| &it.accesses);
        let filled: Vec<&PathAccess> = earlier_accesses
            .filter(|it| it.kind == AccessKind::WriteInside && !it.resolved.is_file())
            .collect();
        let is_filled = |folder: &Path| {
            filled
                .iter()
                .any(|it| it.resolved == folder || it.resolved.parent() == Some(folder))
        };
        let below_checkout = folder
            .ancestors()
            .take_while(|it| !it.join(".git").exists());
        self.paths.disk == Disk::Local
            && below_checkout
                .into_iter()
                .any(|it| it.join("HEAD").is_file() || is_filled(it))
    }

    /// `git checkout` switches to a branch, but throws away the changes to a path.
    fn analyse_checkout(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let makes_branch = invocation.has(NEW_BRANCH_OPTIONS);
        let is_path = |(index, operand): &(usize, &Argument)| {
            let is_after_dashes = invocation.dashes.is_some_and(|it| operand.position > it);
            is_after_dashes || (!makes_branch && (*index > 0 || self.may_be_path(&operand.word)))
        };
        for (_, path) in invocation.operands.iter().enumerate().filter(is_path) {
            let does = format!(
                "discards the changes to {} that are not committed",
                path.word.text
            );
            segment.raise(Effect::Destructive, does);
        }
    }

    fn may_be_path(&self, word: &ShellWord) -> bool {
        let extension = Path::new(&word.text).extension().and_then(|it| it.to_str());
        let is_like_file =
            extension.is_some_and(|it| it != "x" && it.chars().all(char::is_alphabetic));
        let accesses = self.accesses(AccessKind::List, word);
        !word.is_known
            || is_like_file
            || word.text.contains(['*', '?', '[', ':'])
            || accesses
                .iter()
                .any(|it| self.paths.disk.may_exist(&it.resolved))
    }

    /// Unless they are limited to some files, these subcommands can print any that git tracks.
    fn analyse_contents(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let mut paths = Vec::new();
        let mut names_only_files = true;
        for word in invocation.words_in_role(Role::Revision) {
            let path = word.with_text(word.text.rsplit(':').next().unwrap_or_default());
            let accesses = self.accesses(AccessKind::ReadTree, &path).into_iter();
            let existing: Vec<_> = accesses
                .filter(|it| self.paths.disk.may_exist(&it.resolved))
                .collect();
            names_only_files &= !word.text.contains(['*', '?', '[', '(', '!'])
                && existing.iter().all(|it| it.resolved.is_file());
            paths.extend(existing);
        }
        let shows_contents = match invocation.name.as_str() {
            "git log" => invocation.has(PATCH_OPTIONS),
            // An unlisted option may turn the contents on again.
            _ if invocation.unlisted.is_some() => true,
            _ => invocation.has(PATCH_OPTIONS) || !invocation.has(NAME_ONLY_OPTIONS),
        };
        segment.shows_tracked_files = shows_contents && (paths.is_empty() || !names_only_files);
        if invocation.name == "git grep" {
            if paths.is_empty() {
                paths = self.accesses(AccessKind::ReadTree, &ShellWord::known("."));
            }
            segment.accesses.extend(paths);
        }
    }
}

/// The files that `git ls-files` prints, if it prints nothing else.
pub fn listed_files(invocation: &Invocation, segment: &ParsedSegment) -> Option<FileSearch> {
    if invocation.name != "git ls-files" || !invocation.has_only(&["-z"]) {
        return None;
    }
    let operands = invocation.operands.iter().map(|it| &it.word.text);
    let patterns = operands.filter(|text| text.starts_with(['*', '.']));
    let roots = segment.accesses.clone();
    Some(FileSearch::new(
        roots,
        patterns.cloned().collect(),
        Symlinks::Followed,
    ))
}

/// Where `git push` goes, as in `origin/main`.
pub fn push_destinations(invocation: &Invocation) -> String {
    let mut operands = invocation.operands.iter().map(|it| it.word.text.as_str());
    let remote = operands.next().unwrap_or_default();
    let branches =
        operands.filter_map(|refspec| refspec.trim_start_matches('+').rsplit(':').next());
    let destinations: Vec<String> = branches
        .map(|branch| format!("{remote}/{branch}"))
        .collect();
    if destinations.is_empty() {
        return remote.to_owned();
    }
    destinations.join(", ")
}
