//! The owner's rules, and the end of a halt.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::Owner;
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, SettingsFile, ToolCall};
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::settings_drift;
use crate::domain::requests::halt;
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;

/// A host can resume a session much later, and the owner will have forgotten by then.
const SESSION_RULES_LAST: Duration = Duration::from_hours(24);

impl ToolCall {
    pub fn rules_for_session(&self) -> Vec<Rule> {
        let until = Timestamp(Timestamp::now().plus(SESSION_RULES_LAST).0 / 1000 * 1000);
        self.rules
            .iter()
            .map(|rule| Rule {
                session: Some(self.call.session.clone()),
                until: Some(until),
                ..rule.clone()
            })
            .collect()
    }
}

impl Owner {
    /// Session rules that have run out go at the same time.
    pub fn add_rules(&self, context: &Context, rules: &[Rule]) -> Result<()> {
        context.store.write(|tx| {
            for rule in rules {
                rule.check()?;
                ensure!(
                    tx.redactor.find(&rule.to_toml()).is_empty(),
                    "that rule holds a credential; match on less of the command"
                );
                let event = AuditEvent::RuleAdded {
                    rule: rule.to_string(),
                    id: rule.id(),
                };
                tx.record(self.actor(), event)?;
            }
            let file = RulesFile::load(&context.home)?;
            let edited = file.edited(
                |rule| rule.session.is_some() && rule.has_expired(Timestamp::now()),
                rules,
            );
            RulesFile::load_from(&context.home, edited.clone())?;
            settings_drift::write(context, tx, SettingsFile::Rules, &file.bytes, &edited)
        })
    }

    pub fn remove_rule(&self, context: &Context, id: &str) -> Result<Rule> {
        context.store.write(|tx| {
            let file = RulesFile::load(&context.home)?;
            let search = |prefix: &str| {
                let mut found: Vec<_> = file
                    .rules
                    .iter()
                    .map(|(rule, _)| (rule.id(), rule.clone()))
                    .filter(|(id, _)| id.starts_with(prefix))
                    .collect();
                found.dedup();
                Ok(found)
            };
            let (id, removed) =
                queue::by_prefix(id, search, |(id, _)| id, "rule", "mudpuppy policy list")?;
            let event = AuditEvent::RuleRemoved {
                rule: removed.to_string(),
                id,
            };
            tx.record(self.actor(), event)?;
            settings_drift::write(
                context,
                tx,
                SettingsFile::Rules,
                &file.bytes,
                &file.edited(|rule| *rule == removed, &[]),
            )?;
            Ok(removed)
        })
    }

    /// What the owner has made of `original` in an editor.
    pub fn replace_rules(&self, context: &Context, original: &[u8], edited: Vec<u8>) -> Result<()> {
        let edited = RulesFile::load_from(&context.home, edited)?;
        context.store.write(|tx| {
            let event = AuditEvent::RulesEdited {
                rule_count: edited.rules.len(),
            };
            tx.record(self.actor(), event)?;
            settings_drift::write(context, tx, SettingsFile::Rules, original, &edited.bytes)
        })
    }

    pub fn decline_rule(&self, context: &Context, rule: &Rule) -> Result<()> {
        context.store.write(|tx| {
            let event = AuditEvent::RuleDeclined {
                rule: rule.to_string(),
            };
            tx.record(self.actor(), event)?;
            tx.decline(&rule.id())
        })
    }

    /// Says whether anything was halted.
    pub fn resume(&self, context: &Context) -> Result<bool> {
        context.store.write(|tx| {
            let was_halted = tx.halt()?.is_some();
            tx.record(self.actor(), AuditEvent::Resume { was_halted })?;
            tx.set_halt(None).map(|()| was_halted)
        })
    }
}

/// Anyone may halt. The owner's name goes on it where that is known.
pub fn halt(context: &Context, owner: Option<Owner>, reason: Option<&str>) -> Result<bool> {
    let by = owner.map_or_else(crate::base::model::Actor::unknown, |owner| {
        owner.actor().clone()
    });
    context.store.write(|tx| halt::halt(tx, &by, reason))
}
