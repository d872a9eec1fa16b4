//! Finds mudpuppy's hooks in a host's JSON settings.

use serde_json::Value;

use super::Installation;
use super::hook_command::HookCommand;

/// One of mudpuppy's hooks, as the settings have it.
pub struct InstalledHook<'a> {
    pub event_name: &'static str,
    pub json: &'a Value,
    /// The pattern that selects the tools for which it runs.
    pub matcher: Option<&'a str>,
    /// The position of its group in the event's list.
    pub group_index: usize,
    pub index_in_group: usize,
    pub(super) command: HookCommand,
}

impl<'a> InstalledHook<'a> {
    /// The hook of each event that setup subscribes to, as far as the settings have one.
    pub fn all(settings: &'a Value, installation: &Installation) -> Vec<Self> {
        installation
            .events()
            .filter_map(|event| Self::find(settings, event.name, installation))
            .collect()
    }

    /// The first of mudpuppy's hooks for an event, whether it stands alone or in a group.
    fn find(
        settings: &'a Value,
        event_name: &'static str,
        installation: &Installation,
    ) -> Option<Self> {
        let entries = settings["hooks"][event_name].as_array()?;
        for (group_index, entry) in entries.iter().enumerate() {
            let hooks = match entry["hooks"].as_array() {
                Some(group) => group.as_slice(),
                None => std::slice::from_ref(entry),
            };
            for (index_in_group, hook) in hooks.iter().enumerate() {
                if let Some(command) = HookCommand::from_settings(hook, installation) {
                    return Some(Self {
                        event_name,
                        json: hook,
                        matcher: entry["matcher"].as_str(),
                        group_index,
                        index_in_group,
                        command,
                    });
                }
            }
        }
        None
    }
}
