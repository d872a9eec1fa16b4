//! Setup's offer to import a host's allow-list as rules.

use anyhow::{Context as _, Result, anyhow};
use serde_json::{Value, json};

use crate::base::model::gate::Rule;
use crate::base::text::plural;
use crate::cli::output::Output;
use crate::cli::prompt;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::hosts::Host;
use crate::hosts::setup::SetupScope;
use crate::hosts::setup::allow_list::{self, SkippedEntry};
use crate::owner::Owner;

const EXPLANATION: &str = "\
Such a rule covers no command that is seen to push, lose work or touch
credentials. One for an interpreter still runs any code. A rule holds in every
host that has a tool of that name, and stays when the list changes.";

/// The rules that an import would add, and the entries that it leaves out.
#[derive(Default)]
pub struct Import {
    rules: Vec<Rule>,
    skipped: Vec<SkippedEntry>,
}

impl Import {
    pub fn plan(host: &dyn Host, scope: &SetupScope, context: &Context) -> Result<Self> {
        let read = host.allow_list().map_err(|reason| {
            anyhow!("{reason}, so nothing was changed; run setup without --import-allow-list")
        })?;
        let entries =
            read(scope).context("the allow-list cannot be imported until this is fixed")?;
        let existing = RulesFile::load(&context.home)?.into_rules();
        let redactor = context.redactor()?;

        let mut import = Self::default();
        for (entry, rule) in allow_list::translate(&entries, scope) {
            match rule {
                Err(reason) => import.skipped.push(entry.skipped(reason)),
                Ok(rule) if !redactor.find(&rule.to_toml()).is_empty() => {
                    let mut skipped = entry.skipped("it holds a credential".to_owned());
                    skipped.entry = redactor.mask(&skipped.entry).into_inner();
                    import.skipped.push(skipped);
                }
                Ok(rule) => {
                    let mut known = existing.iter().chain(&import.rules);
                    if !known.any(|known| differ_only_in_reason(known, &rule)) {
                        import.rules.push(rule);
                    }
                }
            }
        }
        Ok(import)
    }

    /// Shows the import and asks for it, if the host has a list with something new in it.
    pub fn offer(
        host: &dyn Host,
        scope: &SetupScope,
        context: &Context,
        output: &mut Output,
    ) -> Result<Option<Self>> {
        if host.allow_list().is_err() {
            return Ok(None);
        }
        // The owner did not ask for an import, so a list that cannot be read does not stop setup.
        let import = match Self::plan(host, scope, context) {
            Ok(import) if import.adds_rules() => import,
            Ok(_) => return Ok(None),
            Err(error) => {
                output.warn(&format!("{error:#}"));
                return Ok(None);
            }
        };
        output.text(&format!(
            "\nIn {}, a call that mudpuppy does not know gets a card, unless a rule covers it.",
            host.name()
        ))?;
        import.show(output)?;
        output.flush()?;
        Ok(prompt::confirm("\nImport these rules?")?.then_some(import))
    }

    pub fn adds_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn show(&self, output: &mut Output) -> Result<()> {
        if self.adds_rules() {
            output.text("\nRules from the host's allow-list:")?;
            for rule in &self.rules {
                output.text(&format!("  {rule}"))?;
            }
            output.text(EXPLANATION)?;
        } else {
            output.text("\nThe host's allow-list has no new rule to import.")?;
        }
        let mut last_file = None;
        for SkippedEntry {
            file,
            entry,
            reason,
        } in &self.skipped
        {
            if last_file.replace(file) != Some(file) {
                output.text(&format!("\nNot imported from {}:", file.display()))?;
            }
            output.text(&format!("  `{entry}`: {reason}"))?;
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        json!({"rules": self.rules, "skipped": self.skipped})
    }

    /// Adds the rules, and returns a line that says so.
    pub fn apply(&self, owner: &Owner, context: &Context) -> Result<String> {
        owner.add_rules(context, &self.rules)?;
        let rules = plural(self.rules.len(), "rule");
        Ok(format!(
            "Imported {rules}. For a list, run: mudpuppy policy list"
        ))
    }
}

fn differ_only_in_reason(known: &Rule, new: &Rule) -> bool {
    let reason = new.reason.clone();
    *new == Rule {
        reason,
        ..known.clone()
    }
}
