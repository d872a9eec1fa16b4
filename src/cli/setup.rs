//! `mudpuppy setup`.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::output::Output;
use super::{as_owner, memory, prompt};
use crate::base::model::gate::{Rule, Ruling};
use crate::base::os::platform::{self, Service};
use crate::base::text::diff::Diff;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::memory::{Searcher, project};
use crate::domain::review::Card;
use crate::hosts::Host;
use crate::hosts::setup::{Edit, Installation};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    Claude,
    Codex,
    Gemini,
    Cursor,
    /// A systemd user unit, or a launchd file on macOS
    Daemon,
}

#[derive(Args)]
pub struct Setup {
    target: Target,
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

impl Setup {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let (owner, config) = (as_owner(context, "setup")?, context.config()?);
        let host = [Host::Claude, Host::Codex, Host::Gemini, Host::Cursor]
            .get(self.target as usize)
            .copied();
        let (edits, mut to_do) = match host {
            Some(host) => {
                let project = self.project.then(project::current).transpose()?;
                let installation = Installation::of(
                    host,
                    project.as_deref().map(Path::new),
                    &context.home,
                    &config,
                )?;
                let doubts = installation
                    .doubts()
                    .into_iter()
                    .map(|doubt| format!("{doubt}. Check that its hooks run."));
                let steps = doubts.chain([installation.still_to_do().to_owned()]);
                (
                    installation.edits(!self.remove)?,
                    if self.remove {
                        vec![format!("Restart {host}.")]
                    } else {
                        steps.collect()
                    },
                )
            }
            None => {
                let service = Service::of(&platform::this_program()?, context.home.root())?;
                let edit = Edit::of(
                    &service.path,
                    |_| Ok((!self.remove).then_some(service.text)),
                )?;
                (
                    edit.into_iter().collect(),
                    vec![format!(
                        "Run: {}",
                        if self.remove {
                            service.to_stop
                        } else {
                            service.to_start
                        }
                    )],
                )
            }
        };
        let wants_json = output.wants_json;
        for edit in edits.iter().filter(|_| !wants_json) {
            let diff = Diff::new(&edit.before.text, edit.after.as_deref().unwrap_or_default());
            let title = edit.path.display().to_string();
            if edit.after.as_deref() == Some(crate::hosts::setup::SKILL)
                && edit.before.text.is_empty()
            {
                output.say(&format!(
                    "\nNew: {title}, which teaches the agent the tools"
                ))?;
            } else {
                output.card(&Card {
                    title: title.trim_start_matches('/').replace(' ', "␣"),
                    diff: Some(diff),
                    ..Card::default()
                })?;
            }
        }
        let files: Vec<_> = edits.iter().map(|edit| &edit.path).collect();
        if edits.is_empty() || self.print {
            let text = if edits.is_empty() {
                "Nothing needs to change."
            } else {
                "\nNothing was written. A real run also offers to allow edits inside projects, if you have no rules."
            };
            return output.report(&json!({"changed": [], "wouldChange": files}), text);
        }
        output.flush()?;
        ensure!(
            self.yes || !wants_json,
            "--json shows no diff to agree to; add --yes or --print"
        );
        ensure!(
            self.yes || prompt::agrees("\nMake these changes?")?,
            "not confirmed, so nothing was changed; --yes skips the question"
        );
        owner.note_setup(context, &files, self.remove)?;
        let backups = edits
            .iter()
            .filter_map(|edit| edit.apply().transpose())
            .collect::<Result<Vec<_>>>();
        let backups = backups
            .context("setup stopped partway; what it changed has a .bak beside it, and running it again finishes it")?;
        let mut said: Vec<_> = backups
            .iter()
            .map(|backup| format!("Backed up as {}", backup.display()))
            .collect();

        if host.is_some() && !self.remove {
            let starter = Rule {
                decision: Ruling::Allow,
                tool: Some("write".to_owned()),
                path: Some("**".to_owned()),
                ..Rule::default()
            };
            let question = "Let agents edit files inside their project unasked? Settings, hooks and credentials still ask.";
            if !self.no_rules
                && RulesFile::load(&context.home)?.rules.is_empty()
                && (self.yes || prompt::agrees(question)?)
            {
                owner.add_rules(context, std::slice::from_ref(&starter))?;
                said.push(format!(
                    "Edits inside a project are allowed. To take that back: mudpuppy policy remove {}",
                    starter.id()
                ));
            }
            if Searcher::lacks_model(&context.home, &config) {
                let is_wanted = !self.yes
                    && prompt::agrees("Fetch the model for searching memory by meaning (23 MB)?")?;
                let pulled = is_wanted.then(|| {
                    memory::pull_model(context, output)
                        .map_err(|error| output.warn(&format!("{error:#}")))
                });
                to_do.extend(
                    (pulled != Some(Ok(()))).then(|| {
                        "For search by meaning, run: mudpuppy memory model pull".to_owned()
                    }),
                );
            }
            to_do.push(
                "Open `mudpuppy tui` and leave it open. `mudpuppy doctor` checks all of this."
                    .to_owned(),
            );
        }
        said.push("Done. Still to do:".to_owned());
        said.extend(to_do.iter().map(|step| format!("- {step}")));
        output.report(
            &json!({"changed": files, "backups": backups, "toDo": to_do}),
            &format!("\n{}", said.join("\n")),
        )
    }
}
