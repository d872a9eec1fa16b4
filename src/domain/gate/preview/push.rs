//! The commits that a push sends, and those that it takes off the remote.
//!
//! The remote is never contacted. What it has is read from the remote-tracking branches.

use anyhow::{Context as _, Result, bail, ensure};

use super::finding::Finding;
use super::repository::{GitSettings, Repository};
use crate::base::model::preview::PreviewKind;
use crate::base::text::plural;
use crate::domain::gate::policy::operation::ResolvedCommand;

const BRANCHES: &str = "refs/heads/";
const AS_OF_FETCH: &str = "as of the last fetch";
const ONLY_BRANCHES: &str = "only the push of a named branch is worked out";
const SETTINGS_DECIDE: &str = "git's settings choose what it pushes";

/// What a push does to one branch of the remote.
struct BranchUpdate {
    /// The id of its new tip, or `None` if it is deleted.
    tip: Option<String>,
    branch: String,
    is_forced: bool,
}

struct Push<'a> {
    repository: &'a Repository,
    command: &'a ResolvedCommand,
    settings: GitSettings,
    /// The branch that is checked out.
    current: Option<String>,
    remote: String,
}

pub fn preview(command: &ResolvedCommand, repository: &Repository) -> Result<Finding> {
    ensure!(!command.has(&["-n", "--dry-run"]), "it is a dry run");
    let leases = command.values_of(&["--force-with-lease"]).count();
    ensure!(
        leases == 0 || command.operands.len() <= 2,
        "its lease may force only some of its branches"
    );
    let push = Push::new(command, repository)?;
    let mut finding = Finding::default();
    let updates = push.updates()?;
    for update in &updates {
        push.describe(update, &updates, &mut finding)?;
    }
    if command.has(&["--tags", "--follow-tags"]) {
        finding.add_caveat("it pushes tags too, which are not listed");
    }
    if command.has(&["--recurse-submodules"]) {
        finding.add_caveat("submodules are not looked into");
    }
    if push.remote_setting("pushurl").is_some() || push.remote_settings("url").len() > 1 {
        finding.add_caveat("it pushes to another address than the one that was fetched from");
    }
    Ok(finding)
}

impl<'a> Push<'a> {
    fn new(command: &'a ResolvedCommand, repository: &'a Repository) -> Result<Self> {
        let wide_options = ["--all", "--branches", "--mirror", "--prune", "--repo"];
        ensure!(!command.has(&wide_options), ONLY_BRANCHES);
        let settings = repository.settings()?;
        let current = branch_name(repository.full_name("HEAD")?);
        let of_branch = |key: &str| settings.get(&format!("branch.{}.{key}", current.as_ref()?));
        let remote = (command.operands.first().cloned())
            .or_else(|| of_branch("pushremote"))
            .or_else(|| settings.get("remote.pushdefault"))
            .or_else(|| of_branch("remote"))
            .unwrap_or_else(|| "origin".to_owned());
        let push = Self {
            repository,
            command,
            settings,
            current,
            remote,
        };
        let is_named = push.remote_setting("url").is_some();
        ensure!(is_named, "{} is not a named remote", push.remote);
        let has_own_rules = ["push", "mirror"].map(|key| push.remote_setting(key).is_some());
        ensure!(!has_own_rules.contains(&true), SETTINGS_DECIDE);
        Ok(push)
    }

    fn remote_settings(&self, key: &str) -> Vec<String> {
        let key = format!("remote.{}.{key}", self.remote);
        self.settings.all(&key).map(str::to_owned).collect()
    }

    fn remote_setting(&self, key: &str) -> Option<String> {
        self.remote_settings(key).pop()
    }

    fn push_default(&self) -> String {
        let value = self.settings.get("push.default");
        value.unwrap_or_else(|| "simple".to_owned())
    }

    /// The branch of this remote that a local one follows, if its name is another.
    fn other_upstream(&self, branch: &str) -> Option<String> {
        let setting = |key: &str| self.settings.get(&format!("branch.{branch}.{key}"));
        let upstream = branch_name(setting("merge"))?;
        (upstream != branch && setting("remote")? == self.remote).then_some(upstream)
    }

    fn updates(&self) -> Result<Vec<BranchUpdate>> {
        match self.command.operands.get(1..).unwrap_or_default() {
            [] => Ok(vec![self.parse_refspec(&self.default_refspec()?)?]),
            refspecs => refspecs.iter().map(|it| self.parse_refspec(it)).collect(),
        }
    }

    /// What git pushes when it is not told what to.
    fn default_refspec(&self) -> Result<String> {
        let is_of_branch = !self.command.has(&["--tags", "-d", "--delete"]);
        let current = self.current.as_ref().filter(|_| is_of_branch);
        let current = current.context(ONLY_BRANCHES)?;
        let destination = match (self.push_default().as_str(), self.other_upstream(current)) {
            ("upstream" | "tracking", Some(upstream)) => upstream,
            ("current", _) | ("simple" | "upstream" | "tracking", None) => current.clone(),
            _ => bail!(SETTINGS_DECIDE),
        };
        Ok(format!("HEAD:{BRANCHES}{destination}"))
    }

    /// Reads `main`, `+HEAD:main` or `:old`.
    fn parse_refspec(&self, refspec: &str) -> Result<BranchUpdate> {
        let force_options = ["-f", "--force", "--force-with-lease"];
        let is_forced = refspec.starts_with('+') || self.command.has(&force_options);
        let refspec = refspec.strip_prefix('+').unwrap_or(refspec);
        let (source, branch) = match refspec.rsplit_once(':') {
            _ if self.command.has(&["-d", "--delete"]) => ("", self.named_destination(refspec)?),
            Some((source, destination)) => (source, self.named_destination(destination)?),
            None => (refspec, self.implied_destination(refspec)?),
        };
        let tip = match source {
            "" => None,
            _ => Some(self.repository.commit(source)?),
        };
        Ok(BranchUpdate {
            tip,
            branch,
            is_forced,
        })
    }

    fn named_destination(&self, name: &str) -> Result<String> {
        ensure!(!name.is_empty() && !name.contains('*'), ONLY_BRANCHES);
        if let Some(branch) = name.strip_prefix(BRANCHES) {
            return Ok(branch.to_owned());
        }
        // Git completes such a name from what the remote has, which need not be a branch.
        let is_partial = ["refs/", "heads/", "tags/"].map(|it| name.starts_with(it));
        let tag = self.repository.full_name(&format!("refs/tags/{name}"))?;
        ensure!(!is_partial.contains(&true) && tag.is_none(), ONLY_BRANCHES);
        Ok(name.to_owned())
    }

    fn implied_destination(&self, source: &str) -> Result<String> {
        let branch = branch_name(self.repository.full_name(source)?).context(ONLY_BRANCHES)?;
        let follows_upstream = ["upstream", "tracking"].contains(&self.push_default().as_str());
        let upstream = self.settings.get(&format!("branch.{branch}.merge"));
        let is_renamed = branch_name(upstream).is_some_and(|it| it != branch);
        ensure!(!(follows_upstream && is_renamed), SETTINGS_DECIDE);
        Ok(branch)
    }

    /// The id of the remote's branch at the last fetch. `None` means that it had no such branch.
    fn fetched_tip(&self, branch: &str) -> Result<Option<String>> {
        let remote = &self.remote;
        let covers_branch = |refspec: &String| {
            let usual =
                ["*", branch].map(|it| format!("{BRANCHES}{it}:refs/remotes/{remote}/{it}"));
            usual.iter().any(|it| it == refspec.trim_start_matches('+'))
        };
        let is_fetched = self.remote_settings("fetch").iter().any(covers_branch);
        ensure!(
            is_fetched,
            "{remote}/{branch} is not fetched to this checkout"
        );
        let tracking_name = format!("refs/remotes/{remote}/{branch}");
        self.repository.find_commit(&tracking_name)
    }

    fn describe(
        &self,
        update: &BranchUpdate,
        all: &[BranchUpdate],
        finding: &mut Finding,
    ) -> Result<()> {
        let remote = &self.remote;
        let name = format!("{remote}/{}", update.branch);
        let remote_branches = format!("--glob=refs/remotes/{remote}/*");
        let old_tip = self.fetched_tip(&update.branch)?;
        let Some(tip) = update.tip.clone() else {
            let old_tip = old_tip.with_context(|| format!("{name} has never been fetched"))?;
            // A branch that the same push deletes or overwrites may not keep a commit either.
            let going = all.iter().filter(|it| it.tip.is_none() || it.is_forced);
            let mut others = Vec::new();
            for branch in going.map(|it| it.branch.as_str()).chain(["HEAD"]) {
                others.push(format!("--exclude=refs/remotes/{remote}/{branch}"));
            }
            others.push(remote_branches);
            others.extend(all.iter().filter_map(|it| it.tip.clone()));
            finding.put_at_stake(format!("delete {name} at {old_tip}"));
            let lost = self.repository.commits(&[old_tip], &others)?;
            let count = plural(lost.count, "commit");
            let summary = format!("{name}, with {count} on no other branch there, {AS_OF_FETCH}");
            finding.show(lost.into_preview(PreviewKind::Loss, summary));
            return Ok(());
        };

        finding.put_at_stake(format!("push {tip} to {name}"));
        let tip = [tip];
        let Some(old_tip) = old_tip else {
            let sent = self.repository.commits(&tip, &[remote_branches])?;
            let count = plural(sent.count, "commit");
            let summary = format!("{count} to {name}, a new branch {AS_OF_FETCH}");
            finding.show(sent.into_preview(PreviewKind::Push, summary));
            return Ok(());
        };

        let old_tip = [old_tip];
        let sent = self.repository.commits(&tip, &old_tip)?;
        let dropped = self.repository.commits(&old_tip, &tip)?;
        let dropped_count = plural(dropped.count, "commit");
        let mut summary = format!("{} to {name}", plural(sent.count, "commit"));
        match (update.is_forced, dropped.count) {
            (false, 0) => summary += &format!(", {AS_OF_FETCH}"),
            (true, 0) => summary += &format!("; none there is lost, {AS_OF_FETCH}"),
            (false, _) => {
                summary +=
                    &format!("; git will refuse, as that is {dropped_count} ahead {AS_OF_FETCH}");
            }
            (true, _) => {
                finding.put_at_stake(format!("overwrite {name} at {}", old_tip[0]));
                let loss = format!("{dropped_count} on {name}, {AS_OF_FETCH}");
                finding.show(dropped.into_preview(PreviewKind::Loss, loss));
            }
        }
        finding.show(sent.into_preview(PreviewKind::Push, summary));
        Ok(())
    }
}

/// The short name of a branch, if the full name is that of one.
fn branch_name(full_name: Option<String>) -> Option<String> {
    Some(full_name?.strip_prefix(BRANCHES)?.to_owned())
}
