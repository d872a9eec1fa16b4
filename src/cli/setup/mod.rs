//! `mudpuppy setup`: shows the edits to a host's settings or a service file, asks, and applies
//! them.

mod daemon;
mod import;
mod plan;
mod profile;
mod sandbox;

use std::io::{IsTerminal as _, stdin};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use self::import::Import;
use self::plan::SetupPlan;
use self::profile::ProfileChange;
use super::output::Output;
use super::presence::require_owner;
use super::{memory, prompt};
use crate::base::config::Config;
use crate::base::model::effect::Profile;
use crate::base::model::gate::{Rule, Verdict};
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::memory::{Searcher, project};
use crate::hosts::setup::{
    IDLE_CLASSIFIER_REMEDY, Installation, SetupAction, SetupScope, idle_classifier,
};
use crate::hosts::{HOSTS, Host};
use crate::owner::Owner;

const STARTER_RULE_QUESTION: &str = "Let agents edit files inside their project without asking? \
    Settings, hooks and credentials still need your approval.";
const MODEL_QUESTION: &str = "Fetch the model for searching memory by meaning (23 MB)?";
const MODEL_STEP: &str = "For search by meaning, run: mudpuppy memory model pull";
const CONSOLE_STEP: &str =
    "Open `mudpuppy tui` and leave it open. `mudpuppy doctor` checks all of this.";
const HOOKS_STAY_NOTE: &str = "The hooks stay. To take them out too, leave out --sandbox.";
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
    /// Turn on the host's sandbox, with mudpuppy's home and your credentials hidden from it. With
    /// --remove, take out only the sandbox
    #[arg(long)]
    sandbox: bool,
    /// Add the host's allow-list to the rules, under the balanced profile
    #[arg(long, conflicts_with = "remove")]
    import_allow_list: bool,
}

impl Setup {
    pub fn is_removal(&self) -> bool {
        self.remove
    }

    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let owner = require_owner(context, "setup")?;
        let config = context.config()?;
        let plan = match self.target {
            SetupTarget::Host(host) if self.remove => self.plan_removal(host, context, &config)?,
            SetupTarget::Host(host) => self.plan_installation(host, context, &config, output)?,
            SetupTarget::Daemon => self.plan_for_daemon(context)?,
        };
        if !output.wants_json {
            plan.show(output)?;
        }
        if self.print || plan.files(&context.home).is_empty() {
            return self.report_unchanged(&plan, context, output);
        }
        self.confirm(output)?;
        self.carry_out(plan, &owner, context, output)
    }

    fn plan_installation(
        &self,
        host: &'static dyn Host,
        context: &Context,
        config: &Config,
        output: &mut Output,
    ) -> Result<SetupPlan> {
        let scope = self.scope()?;
        let installation = Installation::new(host, &context.home, config)?;
        let mut plan = SetupPlan {
            edits: host
                .settings(&scope)
                .edits(&installation, SetupAction::Install)?,
            next_steps: vec![host.steps_after_setup().to_owned()],
            ..SetupPlan::default()
        };
        let offers_choices = self.offers_choices(output);

        let current = config.gate.profile;
        let profile = match self.profile {
            Some(profile) => profile,
            None if offers_choices && current == Profile::Strict => profile::ask(output)?,
            None => current,
        };
        plan.profile_change = ProfileChange::between(current, profile);

        if self.sandbox || (offers_choices && sandbox::ask(host, &scope, output)?) {
            plan.notes = sandbox::turn_on(host, &scope, &context.home, &mut plan.edits)?;
        }

        if self.import_allow_list {
            plan.import = Some(Import::plan(host, &scope, context)?);
            ensure!(
                profile == Profile::Balanced,
                "an allow-list is imported only under the balanced profile, so nothing was \
                 changed; add --profile balanced"
            );
        } else if offers_choices && profile == Profile::Balanced {
            plan.import = Import::offer(host, &scope, context, output)?;
        }
        Ok(plan)
    }

    fn plan_removal(
        &self,
        host: &'static dyn Host,
        context: &Context,
        config: &Config,
    ) -> Result<SetupPlan> {
        let scope = self.scope()?;
        let mut plan = SetupPlan {
            next_steps: vec![format!("Restart {}.", host.name())],
            ..SetupPlan::default()
        };
        if self.sandbox {
            sandbox::require(host, &scope)?.turn_off(&mut plan.edits)?;
            plan.notes.push(HOOKS_STAY_NOTE.to_owned());
            return Ok(plan);
        }
        let installation = Installation::new(host, &context.home, config)?;
        plan.edits = host
            .settings(&scope)
            .edits(&installation, SetupAction::Remove)?;
        if let Ok(sandbox) = host.sandbox(&scope) {
            sandbox.turn_off(&mut plan.edits)?;
        }
        Ok(plan)
    }

    fn plan_for_daemon(&self, context: &Context) -> Result<SetupPlan> {
        ensure!(
            self.profile.is_none() && !self.sandbox && !self.import_allow_list,
            "--profile, --sandbox and --import-allow-list are for a host's setup; \
             to change only the profile, run: mudpuppy config set gate.profile NAME"
        );
        let action = if self.remove {
            SetupAction::Remove
        } else {
            SetupAction::Install
        };
        daemon::plan(context, action)
    }

    /// Ends a run that writes nothing, because it need not or was only to print.
    fn report_unchanged(
        &self,
        plan: &SetupPlan,
        context: &Context,
        output: &mut Output,
    ) -> Result<()> {
        let config = context.config()?;
        let profile = self.profile.unwrap_or(config.gate.profile);
        let files = plan.files(&context.home);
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
        let report = json!({"changed": [], "wouldChange": files, "warnings": warnings});
        output.report(&with_choices(report, plan, profile), &lines.join("\n"))
    }

    fn carry_out(
        &self,
        mut plan: SetupPlan,
        owner: &Owner,
        context: &Context,
        output: &mut Output,
    ) -> Result<()> {
        if let Some(service) = &plan.service_to_stop {
            plan.next_steps
                .extend(daemon::stop_service(service, context)?);
        }
        let edited_files: Vec<_> = plan.edits.iter().map(|edit| &edit.path).collect();
        if !edited_files.is_empty() {
            owner.record_setup(context, &edited_files, self.remove)?;
        }
        let backups = plan.apply_edits()?;
        let mut summary = Vec::new();
        for backup in &backups {
            summary.push(format!("Backed up as {}", backup.display()));
        }
        if let Some(change) = plan.profile_change {
            summary.push(change.apply(owner, context)?);
        }
        if let Some(import) = plan.new_rules() {
            summary.push(import.apply(owner, context)?);
        }

        let config = context.config()?;
        let warnings = self.warnings(context, &config)?;
        let as_steps = warnings.iter().map(|warning| format!("Warning: {warning}"));
        plan.next_steps.splice(..0, as_steps);
        if self.offers_starter_rule(config.gate.profile, context)? {
            summary.extend(self.offer_starter_rule(owner, context)?);
        }
        if self.installs_in_host() {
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
            "changed": plan.files(&context.home),
            "backups": backups,
            "toDo": plan.next_steps,
            "warnings": warnings,
        });
        let report = with_choices(report, &plan, config.gate.profile);
        output.report(&report, &format!("\n{}", summary.join("\n")))
    }

    fn installs_in_host(&self) -> bool {
        matches!(self.target, SetupTarget::Host(_)) && !self.remove
    }

    /// Whether setup asks about what no flag has chosen. A script that pipes in its answers gets
    /// only the questions that it was written for.
    fn offers_choices(&self, output: &Output) -> bool {
        !self.yes && !self.print && !output.wants_json && stdin().is_terminal()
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
        let scope = self.scope()?;
        let mut warnings = host.settings(&scope).warnings(&installation);
        warnings.extend(sandbox::warning(host, &scope, &context.home));
        if let Some(idle) = idle_classifier(host, config) {
            warnings.push(format!("{idle}; {IDLE_CLASSIFIER_REMEDY}"));
        }
        Ok(warnings)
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

    /// Offers a rule that allows edits. If it was added, returns a line that says so.
    fn offer_starter_rule(&self, owner: &Owner, context: &Context) -> Result<Option<String>> {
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
        Ok(Some(format!(
            "Rule added: agents may edit files inside their project. \
             To undo that, run: mudpuppy policy remove {}",
            rule.id()
        )))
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

/// Adds to a JSON report what was chosen besides the host's files.
fn with_choices(mut report: Value, plan: &SetupPlan, profile: Profile) -> Value {
    report["profile"] = json!(profile);
    report["notes"] = json!(plan.notes);
    if let Some(import) = &plan.import {
        report["imported"] = import.to_json();
    }
    report
}
