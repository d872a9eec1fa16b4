//! `mudpuppy setup`: shows the edits to a host's settings or a service file, asks, and applies
//! them.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context as _, Result, ensure};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::output::Output;
use super::presence::require_owner;
use super::{memory, prompt};
use crate::base::config::Config;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::os::platform::{self, ServiceFile};
use crate::base::text::diff::Diff;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::memory::{Searcher, project};
use crate::domain::review::Card;
use crate::hosts::setup::{Installation, SettingsEdit, SetupAction, SetupScope};
use crate::hosts::{HOSTS, Host};
use crate::owner::Owner;

const STARTER_RULE_QUESTION: &str = "Let agents edit files inside their project without asking? \
    Settings, hooks and credentials still need your approval.";
const MODEL_QUESTION: &str = "Fetch the model for searching memory by meaning (23 MB)?";
const MODEL_STEP: &str = "For search by meaning, run: mudpuppy memory model pull";
const CONSOLE_STEP: &str =
    "Open `mudpuppy tui` and leave it open. `mudpuppy doctor` checks all of this.";
const PRINT_ONLY_NOTE: &str = "\nNothing was written. \
    A real run also offers to allow edits inside projects, if you have no rules.";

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
    /// Make the changes and add the starter rule without asking. The model is not fetched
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
}

struct SetupPlan {
    edits: Vec<SettingsEdit>,
    /// What the owner has to do once the edits are made.
    next_steps: Vec<String>,
}

impl Setup {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let owner = require_owner(context, "setup")?;
        let config = context.config()?;
        let mut plan = match self.target {
            SetupTarget::Host(host) => self.plan_for_host(host, context, &config)?,
            SetupTarget::Daemon => self.plan_for_daemon(context)?,
        };

        if !output.wants_json {
            show_edits(&plan.edits, output)?;
        }
        let files: Vec<_> = plan.edits.iter().map(|edit| &edit.path).collect();
        let nothing_changed = json!({"changed": [], "wouldChange": files});
        if files.is_empty() {
            return output.report(&nothing_changed, "Nothing needs to change.");
        }
        if self.print {
            return output.report(&nothing_changed, PRINT_ONLY_NOTE);
        }

        self.confirm(output)?;
        owner.record_setup(context, &files, self.remove)?;
        let backups = apply_edits(&plan.edits)?;

        let mut summary = Vec::new();
        for backup in &backups {
            summary.push(format!("Backed up as {}", backup.display()));
        }
        if matches!(self.target, SetupTarget::Host(_)) && !self.remove {
            if let Some(rule) = self.offer_starter_rule(&owner, context)? {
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
        summary.push("Done. Still to do:".to_owned());
        summary.extend(plan.next_steps.iter().map(|step| format!("- {step}")));
        output.report(
            &json!({"changed": files, "backups": backups, "toDo": plan.next_steps}),
            &format!("\n{}", summary.join("\n")),
        )
    }

    fn plan_for_host(
        &self,
        host: &'static dyn Host,
        context: &Context,
        config: &Config,
    ) -> Result<SetupPlan> {
        let scope = if self.project {
            SetupScope::Project(project::current()?.into())
        } else {
            SetupScope::user()?
        };
        let installation = Installation::new(host, &context.home, config)?;
        let settings = host.settings(&scope);
        if self.remove {
            return Ok(SetupPlan {
                edits: settings.edits(&installation, SetupAction::Remove)?,
                next_steps: vec![format!("Restart {}.", host.name())],
            });
        }

        let mut next_steps = Vec::new();
        for warning in settings.warnings(&installation) {
            next_steps.push(format!("{warning}. Check that its hooks run."));
        }
        next_steps.push(host.steps_after_setup().to_owned());
        Ok(SetupPlan {
            edits: settings.edits(&installation, SetupAction::Install)?,
            next_steps,
        })
    }

    fn plan_for_daemon(&self, context: &Context) -> Result<SetupPlan> {
        let service = ServiceFile::new(&platform::this_program()?, context.home.root())?;
        let (new_text, command) = if self.remove {
            (None, service.stop_command)
        } else {
            (Some(service.text), service.start_command)
        };
        let edit = SettingsEdit::plan(&service.path, |_| Ok(new_text))?;
        Ok(SetupPlan {
            edits: edit.into_iter().collect(),
            next_steps: vec![format!("Run: {command}")],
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

    /// Offers an owner who has no rules one that allows edits. Returns the rule if it was added.
    fn offer_starter_rule(&self, owner: &Owner, context: &Context) -> Result<Option<Rule>> {
        if self.no_rules || !RulesFile::load(&context.home)?.rules.is_empty() {
            return Ok(None);
        }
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

fn show_edits(edits: &[SettingsEdit], output: &mut Output) -> Result<()> {
    for edit in edits {
        let path = edit.path.display().to_string();
        if edit.creates_skill() {
            output.text(&format!("\nNew: {path}, which teaches the agent the tools"))?;
            continue;
        }
        let after = edit.after.as_deref().unwrap_or_default();
        output.card(&Card {
            title: path.trim_start_matches('/').replace(' ', "␣"),
            diff: Some(Diff::new(&edit.before.text, after)),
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
