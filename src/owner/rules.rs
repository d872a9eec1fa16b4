//! Adding, removing and replacing the rules in `rules.toml`.

use anyhow::{Context as _, Result, ensure};

use super::Owner;
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, SettingsFile};
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::settings_drift;
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;

impl Owner {
    /// Appends the rules that the file lacks, and drops any session rules that have expired.
    pub fn add_rules(&self, context: &Context, rules: &[Rule]) -> Result<()> {
        context.store.write(|tx| {
            let file = RulesFile::load(&context.home)?;
            for rule in rules {
                rule.validate()?;
                ensure!(
                    tx.redactor.find(&rule.to_toml()).is_empty(),
                    "that rule holds a credential; write one that matches less of the command"
                );
                if file.rules.iter().any(|(existing, _)| existing == rule) {
                    continue;
                }
                let event = AuditEvent::RuleAdded {
                    rule: rule.without_effect().to_string(),
                    effect: rule.effect,
                    id: rule.id(),
                };
                tx.record(self.actor(), event)?;
            }
            let now = Timestamp::now();
            let is_stale = |rule: &Rule| rule.session.is_some() && rule.has_expired(now);
            let edited = file.edited(is_stale, rules);
            // A file that does not parse would disable every rule, so it is never written.
            RulesFile::parse(&context.home, edited.clone())?;
            settings_drift::write(context, tx, SettingsFile::Rules, &file.bytes, &edited)
        })
    }

    /// Removes the rule whose id starts with `id_prefix`, and returns it.
    pub fn remove_rule(&self, context: &Context, id_prefix: &str) -> Result<Rule> {
        context.store.write(|tx| {
            let file = RulesFile::load(&context.home)?;
            let removed = find_rule(&file, id_prefix)?;
            let event = AuditEvent::RuleRemoved {
                rule: removed.without_effect().to_string(),
                effect: removed.effect,
                id: removed.id(),
            };
            tx.record(self.actor(), event)?;
            let edited = file.edited(|rule| *rule == removed, &[]);
            settings_drift::write(context, tx, SettingsFile::Rules, &file.bytes, &edited)?;
            Ok(removed)
        })
    }

    /// Saves the file as the owner edited it. Fails if it no longer holds `original`.
    pub fn replace_rules(&self, context: &Context, original: &[u8], edited: Vec<u8>) -> Result<()> {
        let edited = RulesFile::parse(&context.home, edited)
            .context("the edit was refused, so the rules are as they were")?;
        context.store.write(|tx| {
            let event = AuditEvent::RulesEdited {
                rule_count: edited.rules.len(),
            };
            tx.record(self.actor(), event)?;
            settings_drift::write(context, tx, SettingsFile::Rules, original, &edited.bytes)
        })
    }

    /// Declines a suggested rule, so that it is not suggested again.
    pub fn decline_suggested_rule(&self, context: &Context, rule: &Rule) -> Result<()> {
        context.store.write(|tx| {
            let event = AuditEvent::RuleDeclined {
                rule: rule.to_string(),
            };
            tx.record(self.actor(), event)?;
            tx.decline_suggestion(&rule.id())
        })
    }
}

fn find_rule(file: &RulesFile, id_prefix: &str) -> Result<Rule> {
    let search = |prefix: &str| {
        let mut matches: Vec<_> = file
            .rules
            .iter()
            .map(|(rule, _)| (rule.id(), rule.clone()))
            .filter(|(id, _)| id.starts_with(prefix))
            .collect();
        // A rule that is written twice has one id, and must not make that id ambiguous.
        matches.sort_by(|(a, _), (b, _)| a.cmp(b));
        matches.dedup();
        Ok(matches)
    };
    let list_command = "mudpuppy policy list";
    let (_, rule) = queue::find_by_prefix(id_prefix, search, |(id, _)| id, "rule", list_command)?;
    Ok(rule)
}
