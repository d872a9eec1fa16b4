//! Which settings give an agent more room in one config than in another.

use super::{Config, Unattended};

/// Whether a change to this key may give the agent more room, or the owner less to see.
pub fn governs_the_agent(key: &str) -> bool {
    let guards = "security approvals workspace gate budget classifier memory.disabledProjects heartbeat.requireApproval \
        heartbeat.agentCommand heartbeat.agentEnv telegram.allowGroups telegram.apiUrl";
    guards
        .split(' ')
        .any(|guard| key.starts_with(guard) || guard.starts_with(key))
}

impl Config {
    /// A phrase for each.
    pub fn looser_than(&self, old: &Self) -> Vec<String> {
        let (security, beat) = (&self.security, &self.heartbeat);
        let gone = |old: &[String], new: &[String]| {
            old.iter()
                .filter(|name| !new.contains(name))
                .cloned()
                .collect::<Vec<_>>()
                .join(", ")
        };
        let ungated = gone(&old.security.approval_required, &security.approval_required);
        let (passed, remembered) = (
            gone(&beat.agent_env, &old.heartbeat.agent_env),
            gone(
                &old.memory.disabled_projects,
                &self.memory.disabled_projects,
            ),
        );
        let (model, old_model) = (&self.classifier, &old.classifier);
        let unrestricted = gone(&old_model.restrictions, &model.restrictions);
        let changes = [
            (
                model.enabled
                    && (!old_model.enabled
                        || (model.address(), &model.model)
                            != (old_model.address(), &old_model.model)),
                format!("classifier.enabled sends calls to {}", model.address()),
            ),
            (
                model.enabled && old_model.shadow && !model.shadow,
                "classifier.shadow is off".to_owned(),
            ),
            (
                model.trust_unmarked_prompts && !old_model.trust_unmarked_prompts,
                "classifier.trustUnmarkedPrompts is on".to_owned(),
            ),
            (
                !unrestricted.is_empty(),
                format!("classifier.restrictions no longer has {unrestricted}"),
            ),
            (
                security.presence > old.security.presence,
                format!("security.presence is {}", security.presence),
            ),
            (
                security.idle_lock.0 > old.security.idle_lock.0,
                "security.idleLock is longer".to_owned(),
            ),
            (
                old.security.audit_log && !security.audit_log,
                "security.auditLog is off".to_owned(),
            ),
            (
                !ungated.is_empty(),
                format!("security.approvalRequired no longer has {ungated}"),
            ),
            (
                self.workspace != old.workspace,
                format!(
                    "workspace is {}",
                    self.workspace.as_deref().unwrap_or("the default")
                ),
            ),
            (
                !remembered.is_empty(),
                format!("memory.disabledProjects no longer has {remembered}"),
            ),
            (
                old.heartbeat.require_approval && !beat.require_approval,
                "heartbeat.requireApproval is off".to_owned(),
            ),
            (
                beat.agent_command != old.heartbeat.agent_command && !beat.agent_command.is_empty(),
                format!("heartbeat.agentCommand runs {:?}", beat.agent_command),
            ),
            (
                !passed.is_empty(),
                format!("heartbeat.agentEnv passes on {passed}"),
            ),
            (
                self.telegram.allow_groups && !old.telegram.allow_groups,
                "telegram.allowGroups is on".to_owned(),
            ),
            (
                self.telegram.api_url != old.telegram.api_url,
                format!(
                    "telegram.apiUrl sends the bot's token to {}",
                    self.telegram.api_url
                ),
            ),
            (
                old.gate.unattended == Unattended::Wait && self.gate.unattended == Unattended::Host,
                "gate.unattended leaves calls to the host".to_owned(),
            ),
        ];
        let limit = |config: &Self, lane: super::BudgetKind| lane.limit(config).unwrap_or(u32::MAX);
        let lanes = <super::BudgetKind as strum::VariantArray>::VARIANTS
            .iter()
            .filter(|lane| limit(self, **lane) > limit(old, **lane));
        let phrases = changes
            .into_iter()
            .filter_map(|(is_looser, phrase)| is_looser.then_some(phrase));
        phrases
            .chain(lanes.map(|lane| format!("budget.{lane} is higher")))
            .collect()
    }
}
