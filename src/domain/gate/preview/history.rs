//! The commits and the stashes that a git command leaves without a name.

use anyhow::{Context as _, Result, ensure};

use super::finding::Finding;
use super::repository::Repository;
use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::plural;
use crate::domain::gate::policy::operation::ResolvedCommand;

pub fn of_branch_deletion(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    let mut finding = Finding::default();
    if !command.has(&["-d", "-D", "--delete"]) || command.has(&["-r", "--remotes"]) {
        return Ok(finding);
    }
    let mut names = Vec::new();
    let mut tips = Vec::new();
    for branch in &command.operands {
        let name = format!("refs/heads/{branch}");
        let tip = repository.find_commit(&name)?;
        tips.push(tip.with_context(|| format!("there is no branch called {branch}"))?);
        names.push(name);
    }
    ensure!(!tips.is_empty(), "it names no branch");
    add_orphaned_commits(repository, &tips, &names, None, &mut finding)?;
    Ok(finding.or_no_loss("nothing: every commit is on another branch or tag too"))
}

/// Shows the commits that only `tips` lead to, once the `branches` are gone or moved to `new_tip`.
pub fn add_orphaned_commits(
    repository: &Repository,
    tips: &[String],
    branches: &[String],
    new_tip: Option<&str>,
    finding: &mut Finding,
) -> Result<()> {
    let mut others = Vec::from_iter(new_tip.map(str::to_owned));
    // An `--exclude` counts only for the next `--glob`.
    others.extend(branches.iter().map(|name| format!("--exclude={name}")));
    others.extend(["heads", "remotes", "tags"].map(|it| format!("--glob=refs/{it}/*")));
    let lost = repository.commits(tips, &others)?;
    if lost.count > 0 {
        let summary = format!("{} on no other branch or tag", plural(lost.count, "commit"));
        finding.put_at_stake(format!("{summary}: {}", tips.join(" ")));
        finding.show(lost.into_preview(PreviewKind::Loss, summary));
    }
    Ok(())
}

/// For `git stash drop` and `git stash clear`.
pub fn of_stashes(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    let mut finding = Finding::default();
    if repository.find_commit("refs/stash")?.is_none() {
        return Ok(finding.or_no_loss("nothing: there is no stash"));
    }
    let log = [
        "log",
        "--walk-reflogs",
        "--format=%H %gs",
        "refs/stash",
        "--",
    ];
    let text = repository.git.run(log)?;
    let stashes: Vec<_> = text.lines().filter_map(|it| it.split_once(' ')).collect();

    if command.name == "git stash clear" {
        let mut lines = Vec::new();
        for (number, (id, message)) in stashes.iter().enumerate() {
            finding.put_at_stake(*id);
            lines.push(format!("stash@{{{number}}} {message}"));
        }
        let summary = format!("every stash, {} in all", lines.len());
        finding.show(Preview::losing(PreviewKind::Loss, summary, lines));
        return Ok(finding);
    }

    let number = command
        .operands
        .first()
        .map_or(Some(0), |it| stash_number(it));
    let stash = number.and_then(|number| Some((number, stashes.get(number)?)));
    let (number, (id, message)) = stash.context("git has no stash of that number")?;
    let files = files_in_stash(repository, id)?;
    let count = plural(files.len(), "file");
    let summary = format!("stash@{{{number}}}, with changes to {count} ({message})");
    finding.put_at_stake(*id);
    finding.show(Preview::losing(PreviewKind::Loss, summary, files));
    Ok(finding)
}

/// Reads `stash@{2}` or `2`.
fn stash_number(name: &str) -> Option<usize> {
    let in_braces = name
        .strip_prefix("stash@{")
        .and_then(|it| it.strip_suffix('}'));
    in_braces.unwrap_or(name).parse().ok()
}

/// A stash's first parent is the commit that it was made on. Its third holds the untracked files.
fn files_in_stash(repository: &Repository, id: &str) -> Result<Vec<String>> {
    let base = format!("{id}^1");
    let changes = ["diff-tree", "-r", "--name-only", &base, id];
    let mut files = repository.file_names(&changes, &[])?;
    if let Some(untracked) = repository.find_commit(&format!("{id}^3"))? {
        let listing = ["ls-tree", "-r", "--full-tree", "--name-only", &untracked];
        files.extend(repository.file_names(&listing, &[])?);
    }
    Ok(files)
}
