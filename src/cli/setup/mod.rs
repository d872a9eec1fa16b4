//! `mudpuppy setup`: shows the edits to a host's settings or a service file, asks, and applies
//! them.

mod profile;

use std::io::{IsTerminal as _, stdin};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context as _, Result, ensure};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::json;

use self::profile::ProfileChange;
use super::output::Output;
use super::presence::require_owner;
use super::{memory, prompt};
use crate::base::config::Config;
use crate::base::model::effect::Profile;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::os::platform::{self, ServiceFile};
use crate::base::text::diff::Diff;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::memory::{Searcher, project};
use crate::domain::review::{Card, FileDiff};
use crate::hosts::setup::{
    IDLE_CLASSIFIER_REMEDY, Installation, SettingsEdit, SetupAction, SetupScope, idle_classifier,
};
use crate::hosts::{HOSTS, Host};
use crate::owner::Owner;

const STARTER_RULE_QUESTION: &str = "Let agents edit files inside their project without asking? \
    Settings, hooks and credentials still need your approval.";
const MODEL_QUESTION: &str = "Fetch the model for searching memory by meaning (23 MB)?";
const MODEL_STEP: &str = "For search by meaning, run: mudpuppy memory model pull";
const CONSOLE_STEP: &str =
    "Open `mudpuppy tui` and leave it open. `mudpuppy doctor` checks all of this.";
const OTHER_PROCESS_STEP: &str = "The service has stopped. A console, or a daemon that was \
    started by hand, still runs the heartbeat and the bot.";
const PRINT_ONLY_NOTE: &str = "\nNothing was written.";
const STARTER_RULE_NOTE: &str = "A real run also offers to allow edits inside projects.";

#[derive(Clone, Copy)]
enum SetupTarget {
    Host(&'static dyn Host),
    Daemon,
}

impl ValueEnum for SetupTarget {
    fn value_variants<'a>() -> &'a [Self] {
        static TARGETS: LazyLock<Vec<SetupTarget>> = LazyLock::new(|| {
            let hosts = HOSTS.iter().copied().map(SetupTarget::Host);
            hosts.chain([SetupTarget::Daemon]).collect()
        });
        &TARGETS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Host(host) => host.to_possible_value(),
            Self::Daemon => {
                let help = "A systemd user unit, or a launchd file on macOS";
                Some(PossibleValue::new("daemon").help(help))
            }
        }
    }
}

#[derive(Args)]
pub struct Setup {
    target: SetupTarget,
    /// Make the changes without asking, and add the starter rule under the strict profile. The
    /// model is not fetched
    #[arg(long, short)]
    yes: bool,
    /// In the settings of the project around this folder, instead of your own
    #[arg(long)]
    project: bool,
    /// Only show what would change
    #[arg(long)]
    print: bool,
    /// Take mudpuppy out again, and nothing else
    #[arg(long)]
    remove: bool,
    /// Do not offer the starter rule
    #[arg(long)]
    no_rules: bool,
    /// Which calls pass without a rule, in every host: reading (strict), or routine work too
    /// (balanced)
    #[arg(long, value_parser = profile::parser(), conflicts_with = "remove")]
    profile: Option<Profile>,
}

#[derive(Default)]
struct SetupPlan {
    edits: Vec<SettingsEdit>,
    profile_change: Option<ProfileChange>,
    /// What the owner has to do once the edits are made.
    next_steps: Vec<String>,
    service_to_stop: Option<ServiceFile>,
}

impl Setup {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let owner = require_owner(context, "setup")?;
        let config = context.config()?;
        let mut plan = match self.target {
            SetupTarget::Host(host) => self.plan_for_host(host, context, &config)?,
            SetupTarget::Daemon => self.plan_for_daemon(context)?,
        };
        let profile = self.choose_profile(config.gate.profile, output)?;
        plan.profile_change = ProfileChange::between(config.gate.profile, profile);

        if !output.wants_json {
            show_edits(&plan.edits, output)?;
            if let Some(change) = plan.profile_change {
                change.show(output)?;
            }
        }
        let edited_files: Vec<_> = plan.edits.iter().map(|edit| &edit.path).collect();
        let config_file = plan.profile_change.map(|_| context.home.config());
        let files: Vec<_> = edited_files.iter().copied().chain(&config_file).collect();
        if files.is_empty() || self.print {
            let mut lines = Vec::new();
            if files.is_empty() {
                lines.push("Nothing needs to change.".to_owned());
            } else {
                lines.push(PRINT_ONLY_NOTE.to_owned());
                if self.offers_starter_rule(profile, context)? {
                    lines.push(STARTER_RULE_NOTE.to_owned());
                }
            }
            let warnings = self.warnings(context, &config)?;
            lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
            let report = json!({
                "changed": [],
                "wouldChange": files,
                "warnings": warnings,
                "profile": profile,
            });
            return output.report(&report, &lines.join("\n"));
        }

        self.confirm(output)?;
        if let Some(service) = &plan.service_to_stop {
            plan.next_steps.extend(stop_service(service, context)?);
        }
        if !edited_files.is_empty() {
            owner.record_setup(context, &edited_files, self.remove)?;
        }
        let backups = apply_edits(&plan.edits)?;

        let warnings = self.warnings(context, &config)?;
        let as_steps = warnings.iter().map(|warning| format!("Warning: {warning}"));
        plan.next_steps.splice(..0, as_steps);

        let mut summary = Vec::new();
        for backup in &backups {
            summary.push(format!("Backed up as {}", backup.display()));
        }
        if let Some(change) = plan.profile_change {
            summary.push(change.apply(&owner, context)?);
        }
        if self.installs_in_host() {
            if self.offers_starter_rule(profile, context)?
                && let Some(rule) = self.offer_starter_rule(&owner, context)?
            {
                summary.push(format!(
                    "Rule added: agents may edit files inside their project. \
                     To undo that, run: mudpuppy policy remove {}",
                    rule.id()
                ));
            }
            if Searcher::lacks_model(&context.home, &config)
                && !self.offer_model(context, output)?
            {
                plan.next_steps.push(MODEL_STEP.to_owned());
            }
            plan.next_steps.push(CONSOLE_STEP.to_owned());
        }
        if plan.next_steps.is_empty() {
            summary.push("Done.".to_owned());
        } else {
            summary.push("Done. Still to do:".to_owned());
        }
        summary.extend(plan.next_steps.iter().map(|step| format!("- {step}")));
        let report = json!({
            "changed": files,
            "backups": backups,
            "toDo": plan.next_steps,
            "warnings": warnings,
            "profile": profile,
        });
        output.report(&report, &format!("\n{}", summary.join("\n")))
    }

    fn installs_in_host(&self) -> bool {
        matches!(self.target, SetupTarget::Host(_)) && !self.remove
    }

    /// Whether setup asks about what no flag has chosen. A script that pipes in its answers gets
    /// only the questions that it was written for.
    fn offers_choices(&self, output: &Output) -> bool {
        let is_scripted = self.yes || self.print || output.wants_json || !stdin().is_terminal();
        self.installs_in_host() && !is_scripted
    }

    fn choose_profile(&self, current: Profile, output: &mut Output) -> Result<Profile> {
        match self.profile {
            Some(profile) => Ok(profile),
            None if current == Profile::Strict && self.offers_choices(output) => {
                profile::ask(output)
            }
            None => Ok(current),
        }
    }

    fn plan_for_host(
        &self,
        host: &'static dyn Host,
        context: &Context,
        config: &Config,
    ) -> Result<SetupPlan> {
        let (action, next_step) = if self.remove {
            (SetupAction::Remove, format!("Restart {}.", host.name()))
        } else {
            (SetupAction::Install, host.steps_after_setup().to_owned())
        };
        let installation = Installation::new(host, &context.home, config)?;
        Ok(SetupPlan {
            edits: host.settings(&self.scope()?).edits(&installation, action)?,
            next_steps: vec![next_step],
            ..SetupPlan::default()
        })
    }

    fn scope(&self) -> Result<SetupScope> {
        if self.project {
            Ok(SetupScope::Project(project::current()?.into()))
        } else {
            SetupScope::user()
        }
    }

    /// What keeps the host from working with mudpuppy, as its settings are at this moment.
    fn warnings(&self, context: &Context, config: &Config) -> Result<Vec<String>> {
        let host = match self.target {
            SetupTarget::Host(host) if !self.remove => host,
            _ => return Ok(Vec::new()),
        };
        let installation = Installation::new(host, &context.home, config)?;
        let mut warnings = host.settings(&self.scope()?).warnings(&installation);
        if let Some(idle) = idle_classifier(host, config) {
            warnings.push(format!("{idle}; {IDLE_CLASSIFIER_REMEDY}"));
        }
        Ok(warnings)
    }

    fn plan_for_daemon(&self, context: &Context) -> Result<SetupPlan> {
        ensure!(
            self.profile.is_none(),
            "--profile is for a host's setup; to change only the profile, run: \
             mudpuppy config set gate.profile NAME"
        );
        let service = ServiceFile::new(&platform::stable_program()?, context.home.root())?;
        let new_text = (!self.remove).then(|| service.text.clone());
        let edits = Vec::from_iter(SettingsEdit::plan(&service.path, |_| Ok(new_text))?);
        if self.remove {
            return Ok(SetupPlan {
                edits,
                service_to_stop: Some(service),
                ..SetupPlan::default()
            });
        }
        let start_step = format!("Run: {}", service.start_command);
        Ok(SetupPlan {
            edits,
            next_steps: vec![start_step, service.lifetime_note.to_owned()],
            ..SetupPlan::default()
        })
    }

    /// Fails unless the owner agrees to the edits that have been shown.
    fn confirm(&self, output: &mut Output) -> Result<()> {
        output.flush()?;
        if self.yes {
            return Ok(());
        }
        ensure!(
            !output.wants_json,
            "--json shows no diff to agree to; add --yes or --print"
        );
        ensure!(
            prompt::confirm("\nMake these changes?")?,
            "not confirmed, so nothing was changed; --yes skips the question"
        );
        Ok(())
    }

    /// The starter rule is for an owner who has no rules. The balanced profile makes it needless.
    fn offers_starter_rule(&self, profile: Profile, context: &Context) -> Result<bool> {
        let is_wanted = self.installs_in_host() && !self.no_rules && profile == Profile::Strict;
        Ok(is_wanted && RulesFile::load(&context.home)?.rules.is_empty())
    }

    /// Offers a rule that allows edits. Returns the rule if it was added.
    fn offer_starter_rule(&self, owner: &Owner, context: &Context) -> Result<Option<Rule>> {
        if !self.yes && !prompt::confirm(STARTER_RULE_QUESTION)? {
            return Ok(None);
        }
        let rule = Rule {
            decision: Verdict::Allow,
            tool: Some("write".to_owned()),
            path: Some("**".to_owned()),
            ..Rule::default()
        };
        owner.add_rules(context, std::slice::from_ref(&rule))?;
        Ok(Some(rule))
    }

    /// Offers to fetch the embedding model, and returns whether it was fetched.
    fn offer_model(&self, context: &Context, output: &mut Output) -> Result<bool> {
        if self.yes || !prompt::confirm(MODEL_QUESTION)? {
            return Ok(false);
        }
        // The host is set up by now, so a failed download does not fail the command.
        if let Err(error) = memory::pull_model(context, output) {
            output.warn(&format!("{error:#}"));
            return Ok(false);
        }
        Ok(true)
    }
}

/// Stops the daemon's service. Returns a note for the owner if there is more to know.
fn stop_service(service: &ServiceFile, context: &Context) -> Result<Option<String>> {
    match (service.stop(), context.home.runs_background_task()) {
        (Ok(()), false) => Ok(None),
        (Ok(()), true) => Ok(Some(OTHER_PROCESS_STEP.to_owned())),
        // The service may never have been started, or the system may have no service manager.
        (Err(error), false) => Ok(Some(format!(
            "No daemon was running, but check that none starts at your next login: {error:#}"
        ))),
        (Err(error), true) => Err(error.context(
            "the daemon may still be running, so its service file stays; \
             stop it, close any console and try again",
        )),
    }
}

fn show_edits(edits: &[SettingsEdit], output: &mut Output) -> Result<()> {
    for edit in edits {
        let path = edit.path.display().to_string();
        if edit.creates_skill() {
            output.text(&format!("\nNew: {path}, which teaches the agent the tools"))?;
            continue;
        }
        let after = edit.after.as_deref().unwrap_or_default();
        let diff = Diff::new(&edit.before.text, after);
        output.card(&Card {
            diffs: vec![FileDiff::new(path.trim_start_matches('/'), diff)],
            ..Card::default()
        })?;
    }
    Ok(())
}

/// Applies the edits in order, and returns the backups that were made.
fn apply_edits(edits: &[SettingsEdit]) -> Result<Vec<PathBuf>> {
    let mut backups = Vec::new();
    for edit in edits {
        let backup = edit.apply().context(
            "setup stopped partway; each file that it changed has a .bak beside it, \
             and running it again finishes the job",
        )?;
        backups.extend(backup);
    }
    Ok(backups)
}
