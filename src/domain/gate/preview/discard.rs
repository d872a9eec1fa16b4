//! The uncommitted work that `git reset`, `checkout`, `switch`, `restore` and `clean` throw away.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::finding::Finding;
use super::history::add_orphaned_commits;
use super::repository::Repository;
use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::plural;
use crate::domain::gate::policy::git_index::FileState;
use crate::domain::gate::policy::is_build_output;
use crate::domain::gate::policy::operation::ResolvedCommand;

const NOT_WORKED_OUT: &str = "mudpuppy does not work out this form of the command";
const NO_CHANGES: &str = "nothing: it overwrites no uncommitted change";
const FORCE_OPTIONS: &[&str] = &["-f", "--force", "--discard-changes"];
/// With one of these, `checkout` and `switch` do more, or less, than overwrite files.
#[rustfmt::skip]
const UNUSUAL_OPTIONS: &[&str] = &[
    "-p", "--patch", "-2", "-3", "--ours", "--theirs", "--pathspec-from-file", "--orphan", "-B",
    "-C", "--force-create",
];

/// The files that a command overwrites, and with what.
struct Overwrite {
    pathspecs: Vec<String>,
    /// The id of the commit that the files come from. `None` means the index.
    source: Option<String>,
    /// Whether staged changes are overwritten too.
    resets_index: bool,
    /// Whether a file that the source lacks is left alone.
    keeps_other_files: bool,
}

impl Overwrite {
    fn everything_from(commit: String) -> Self {
        Self {
            pathspecs: vec![":/".to_owned()],
            source: Some(commit),
            resets_index: true,
            keeps_other_files: false,
        }
    }

    fn preview(&self, repository: &Repository) -> Result<Finding> {
        let mut finding = Finding::default();
        self.add_to(repository, &mut finding)?;
        Ok(finding.or_no_loss(NO_CHANGES))
    }

    fn add_to(&self, repository: &Repository, finding: &mut Finding) -> Result<()> {
        // Each file's name, with what is said after it.
        let mut lost = BTreeMap::new();
        for file in repository.tracked_files(&self.pathspecs)? {
            if file.is_submodule {
                let settings = repository.settings()?;
                let recurses = settings
                    .get("submodule.recurse")
                    .is_some_and(|it| it != "false");
                ensure!(
                    !recurses,
                    "it changes submodules too, which are not looked into"
                );
            } else if file.state == FileState::Changed {
                lost.insert(file.path.to_string_lossy().into_owned(), "");
            }
        }
        if self.resets_index {
            for name in self.index_against(repository, "HEAD", "AMTU")? {
                lost.entry(name).or_insert(" (staged)");
            }
        }
        if let Some(source) = &self.source {
            for name in self.index_against(repository, source, "D")? {
                if repository.root.join(&name).symlink_metadata().is_ok() {
                    lost.insert(name, " (untracked, and in the way)");
                }
            }
            if self.keeps_other_files {
                for name in self.index_against(repository, source, "A")? {
                    lost.remove(&name);
                }
            }
        }

        if lost.is_empty() {
            return Ok(());
        }
        let summary = format!("uncommitted changes to {}", plural(lost.len(), "file"));
        let lines = lost.iter().map(|(name, remark)| format!("{name}{remark}"));
        finding.show(Preview::losing(PreviewKind::Loss, summary, lines.collect()));
        for name in lost.into_keys().filter(|it| !is_build_output(it.as_ref())) {
            finding.put_at_stake(name);
        }
        Ok(())
    }

    /// The files in which the index differs from a commit, in one of the ways that `kinds` names
    /// with the letters of `--diff-filter`. Git reads no file on the disk for this.
    fn index_against(
        &self,
        repository: &Repository,
        commit: &str,
        kinds: &str,
    ) -> Result<Vec<String>> {
        let filter = format!("--diff-filter={kinds}");
        let options = ["--cached", "--name-only", "--ignore-submodules", &filter];
        let command = [&["diff-index"], &options[..], &[commit]].concat();
        repository.file_names(&command, &self.pathspecs)
    }
}

pub fn of_reset(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    let other_modes = ["--soft", "--mixed", "--keep", "--merge"];
    let is_plain = !command.has(&other_modes) && command.operands.len() <= 1;
    ensure!(is_plain, NOT_WORKED_OUT);
    let target = target_commit(command, repository)?;
    let mut finding = Finding::default();
    Overwrite::everything_from(target.clone()).add_to(repository, &mut finding)?;

    let tip = [repository.commit("HEAD")?];
    let branch = Vec::from_iter(repository.full_name("HEAD")?);
    add_orphaned_commits(repository, &tip, &branch, Some(&target), &mut finding)?;
    Ok(finding.or_no_loss("nothing: no uncommitted change, and no commit that is only here"))
}

pub fn of_switch(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    ensure!(!command.has(UNUSUAL_OPTIONS), NOT_WORKED_OUT);
    if !command.has(FORCE_OPTIONS) {
        return Ok(Finding::default());
    }
    Overwrite::everything_from(target_commit(command, repository)?).preview(repository)
}

/// The commit that the first operand names, or else the one that is checked out.
fn target_commit(command: &ResolvedCommand, repository: &Repository) -> Result<String> {
    repository.commit(command.operands.first().map_or("HEAD", String::as_str))
}

pub fn of_checkout(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    ensure!(!command.has(UNUSUAL_OPTIONS), NOT_WORKED_OUT);
    let operands = &command.operands;
    // As in git, the first operand is a commit if `--` says so, or else if it can be one.
    let source = match (command.operands_before_dashes, operands.first()) {
        (Some(0), _) | (_, None) => None,
        (Some(_), Some(first)) => Some(repository.commit(first)?),
        (None, Some(first)) => repository.find_commit(first)?,
    };
    let pathspecs = &operands[usize::from(source.is_some())..];
    if pathspecs.is_empty() {
        return of_switch(command, repository);
    }
    // Such a word may also be a branch that only the remote has so far.
    if source.is_none() && command.operands_before_dashes.is_none() {
        let matched = repository.file_names(&["ls-files"], pathspecs)?;
        ensure!(
            !matched.is_empty(),
            "it names neither a tracked file nor a local branch"
        );
    }
    let overwrite = Overwrite {
        pathspecs: pathspecs.to_vec(),
        resets_index: source.is_some(),
        source,
        keeps_other_files: true,
    };
    overwrite.preview(repository)
}

pub fn of_restore(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    ensure!(!command.operands.is_empty(), NOT_WORKED_OUT);
    let resets_index = command.has(&["-S", "--staged"]);
    let named_source = command.values_of(&["-s", "--source"]).last();
    let source = named_source.or(resets_index.then_some("HEAD"));
    let overwrite = Overwrite {
        pathspecs: command.operands.clone(),
        source: source.map(|it| repository.commit(it)).transpose()?,
        resets_index,
        keeps_other_files: false,
    };
    overwrite.preview(repository)
}

pub fn of_clean(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    let given = |option: &&str| command.has(&[option]);
    let for_ignored: Vec<&str> = ["-x", "-X"].into_iter().filter(given).collect();
    let mut names = cleaned_paths(command, repository, &for_ignored)?;
    // Build output is the least of the owner's worries, so it is named last.
    names.sort_by_key(|name| is_build_output(name.as_ref()));

    // Ignored files come and go by themselves, so they do not void an approval.
    let mut finding = Finding::default();
    let not_ignored = match for_ignored[..] {
        [] => names.clone(),
        ["-x"] => cleaned_paths(command, repository, &[])?,
        _ => Vec::new(),
    };
    for name in not_ignored {
        if !is_build_output(name.as_ref()) {
            finding.put_at_stake(name);
        }
    }

    let folders = names.iter().filter(|name| name.ends_with('/')).count();
    let files = plural(names.len() - folders, "file");
    let summary = match folders {
        0 if names.is_empty() => "nothing: no untracked file matches".to_owned(),
        0 => format!("{files} that git cannot bring back"),
        _ => {
            let folders = plural(folders, "folder");
            format!("{files} and {folders} that git cannot bring back")
        }
    };
    finding.show(Preview::losing(PreviewKind::Deletion, summary, names));
    Ok(finding)
}

/// Asks git's dry run, since the rules for folders and ignored files are intricate. It is built
/// from known options only, so no word of the agent's can switch the dry run off.
fn cleaned_paths(
    command: &ResolvedCommand,
    repository: &Repository,
    for_ignored: &[&str],
) -> Result<Vec<String>> {
    let patterns = command.values_of(&["-e", "--exclude"]);
    let excludes: Vec<_> = patterns.map(|it| format!("--exclude={it}")).collect();
    let mut arguments = [&["clean", "--dry-run"], for_ignored].concat();
    arguments.extend(command.has(&["-d"]).then_some("-d"));
    // Forced twice, it deletes nested repositories too.
    arguments.extend((command.count(&["-f", "--force"]) > 1).then_some("-ff"));
    arguments.extend(excludes.iter().map(String::as_str));
    arguments.push("--");
    arguments.extend(command.operands.iter().map(String::as_str));

    let text = repository.git.run(arguments)?;
    let names = text
        .lines()
        .filter_map(|it| it.strip_prefix("Would remove "));
    Ok(names.map(str::to_owned).collect())
}
