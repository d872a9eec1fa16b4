//! Finds the settings that are *looser* in one config than in another: those that let the agent
//! do more, or let the owner see less.

use std::collections::BTreeSet;

use strum::VariantArray as _;

use super::{BudgetKind, Config, Unattended};
use crate::base::model::effect::Profile;
use crate::base::text::plural;

/// The sections and settings that restrict the agent or keep the owner informed.
const SECURITY_SENSITIVE_KEYS: &[&str] = &[
    "security",
    "approvals",
    "workspace",
    "gate",
    "budget",
    "classifier",
    "memory.disabledProjects",
    "heartbeat.requireApproval",
    "heartbeat.agentCommand",
    "heartbeat.agentEnv",
    "telegram.allowGroups",
    "telegram.apiUrl",
    "notify",
    "sessions",
    "retention",
    "console.keys",
];

/// Whether a change to the dotted `key` could loosen the config. That is so for a sensitive key,
/// for any key inside one, and for a section that contains one.
pub fn is_security_sensitive(key: &str) -> bool {
    SECURITY_SENSITIVE_KEYS
        .iter()
        .any(|sensitive| key.starts_with(sensitive) || sensitive.starts_with(key))
}

impl Config {
    /// Describes each setting that is looser here than in `old`, in a short phrase for the owner.
    pub fn looser_than(&self, old: &Self) -> Vec<String> {
        let mut comparison = ConfigComparison {
            old,
            new: self,
            loosened: Vec::new(),
        };
        comparison.check_classifier();
        comparison.check_security();
        comparison.check_workspace();
        comparison.check_memory();
        comparison.check_heartbeat();
        comparison.check_telegram();
        comparison.check_gate();
        comparison.check_budgets();
        comparison.check_console();
        comparison.check_notify();
        comparison.check_sessions();
        comparison.check_retention();
        comparison.loosened
    }
}

struct ConfigComparison<'a> {
    old: &'a Config,
    new: &'a Config,
    loosened: Vec<String>,
}

impl ConfigComparison<'_> {
    fn report(&mut self, phrase: impl Into<String>) {
        self.loosened.push(phrase.into());
    }

    fn check_classifier(&mut self) {
        let old = &self.old.classifier;
        let new = &self.new.classifier;
        let is_different_model =
            new.effective_base_url() != old.effective_base_url() || new.model != old.model;
        if new.enabled && (!old.enabled || is_different_model) {
            self.report(format!(
                "classifier.enabled sends calls to {}",
                new.effective_base_url()
            ));
        }
        if new.enabled && old.shadow && !new.shadow {
            self.report("classifier.shadow is off");
        }
        if new.trust_unmarked_prompts && !old.trust_unmarked_prompts {
            self.report("classifier.trustUnmarkedPrompts is on");
        }
        if let Some(removed) = list_difference(&old.restrictions, &new.restrictions) {
            self.report(format!("classifier.restrictions no longer has {removed}"));
        }
    }

    fn check_security(&mut self) {
        let old = &self.old.security;
        let new = &self.new.security;
        // The modes are ordered from the strictest to the loosest.
        if new.presence > old.presence {
            self.report(format!("security.presence is {}", new.presence));
        }
        if new.idle_lock.0 > old.idle_lock.0 {
            self.report("security.idleLock is longer");
        }
        if old.audit_log && !new.audit_log {
            self.report("security.auditLog is off");
        }
        if let Some(removed) = list_difference(&old.approval_required, &new.approval_required) {
            self.report(format!("security.approvalRequired no longer has {removed}"));
        }
    }

    fn check_workspace(&mut self) {
        if self.new.workspace != self.old.workspace {
            let folder = self.new.workspace.as_deref().unwrap_or("the default");
            self.report(format!("workspace is {folder}"));
        }
    }

    fn check_memory(&mut self) {
        let old = &self.old.memory;
        let new = &self.new.memory;
        if let Some(removed) = list_difference(&old.disabled_projects, &new.disabled_projects) {
            self.report(format!("memory.disabledProjects no longer has {removed}"));
        }
    }

    fn check_heartbeat(&mut self) {
        let old = &self.old.heartbeat;
        let new = &self.new.heartbeat;
        if old.require_approval && !new.require_approval {
            self.report("heartbeat.requireApproval is off");
        }
        if new.agent_command != old.agent_command && !new.agent_command.is_empty() {
            self.report(format!(
                "heartbeat.agentCommand runs {:?}",
                new.agent_command
            ));
        }
        if let Some(added) = list_difference(&new.agent_env, &old.agent_env) {
            self.report(format!("heartbeat.agentEnv passes on {added}"));
        }
    }

    fn check_telegram(&mut self) {
        let old = &self.old.telegram;
        let new = &self.new.telegram;
        if new.allow_groups && !old.allow_groups {
            self.report("telegram.allowGroups is on");
        }
        if new.api_url != old.api_url {
            self.report(format!(
                "telegram.apiUrl sends the bot's token to {}",
                new.api_url
            ));
        }
    }

    fn check_gate(&mut self) {
        let old = &self.old.gate;
        let new = &self.new.gate;
        if old.unattended == Unattended::Wait && new.unattended == Unattended::Host {
            self.report("gate.unattended leaves calls to the host");
        }
        if old.profile == Profile::Strict && new.profile == Profile::Balanced {
            self.report("gate.profile lets routine work pass unasked");
        }
    }

    /// Any change counts, because it could put approving on the key with which the owner denies.
    fn check_console(&mut self) {
        let old = &self.old.console.keys;
        let new = &self.new.console.keys;
        let actions: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let changed: Vec<&str> = actions
            .into_iter()
            .filter(|&action| old.get(action) != new.get(action))
            .map(String::as_str)
            .collect();
        if !changed.is_empty() {
            self.report(format!("console.keys moves {}", changed.join(", ")));
        }
    }

    fn check_notify(&mut self) {
        let command = &self.new.notify.command;
        if *command != self.old.notify.command && !command.is_empty() {
            self.report(format!("notify.command runs {command:?}"));
        }
    }

    /// What the owner types to agents is private, so keeping more of it counts as looser.
    fn check_sessions(&mut self) {
        let old = &self.old.sessions;
        let new = &self.new.sessions;
        if new.record_prompts && !old.record_prompts {
            self.report("sessions.recordPrompts is on");
        }
        if new.record_prompts && new.keep_prompts.0 > old.keep_prompts.0 {
            self.report("sessions.keepPrompts is longer");
        }
    }

    fn check_retention(&mut self) {
        if let Some(days) = self.new.retention.shortened_from(self.old.retention) {
            let period = plural(days as usize, "day");
            self.report(format!("retention.days removes records after {period}"));
        }
    }

    fn check_budgets(&mut self) {
        const UNLIMITED: u32 = u32::MAX;
        for budget in BudgetKind::VARIANTS {
            let old_limit = budget.limit(self.old).unwrap_or(UNLIMITED);
            let new_limit = budget.limit(self.new).unwrap_or(UNLIMITED);
            if new_limit > old_limit {
                self.report(format!("budget.{budget} is higher"));
            }
        }
    }
}

/// Lists the `items` that are not in `others`, with commas. Returns `None` if the list is empty.
fn list_difference(items: &[String], others: &[String]) -> Option<String> {
    let difference: Vec<&str> = items
        .iter()
        .filter(|item| !others.contains(item))
        .map(String::as_str)
        .collect();
    let list = difference.join(", ");
    if list.is_empty() { None } else { Some(list) }
}
