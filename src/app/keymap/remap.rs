//! Applies `console.keys` to the table of keys, and refuses a setting that would break it.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};
use crokey::{KeyCombination, key};

use super::names::{key_name, parse_key};
use super::{Binding, Keymap, typed_character, typing};
use crate::base::config::KeyChoices;
use crate::base::text::closest;

/// These keep their meaning, so that there is always a way on and a way out.
const RESERVED_KEYS: [KeyCombination; 3] = [key!(esc), key!(enter), key!(ctrl - c)];

impl Keymap {
    /// The default keys, with the owner's choices in their place.
    pub fn with_choices(choices: &KeyChoices) -> Result<Self> {
        let mut keymap = Self::default();
        let mut chosen = Vec::new();
        for (action, keys) in choices {
            let remapped = keymap.remap(action, &keys.0);
            chosen.push(remapped.map_err(|error| anyhow!("console.keys.{action}: {error}"))?);
        }
        keymap.give_way_to(&chosen);
        if let Some(clash) = keymap.first_clash(&Self::default()) {
            bail!("console.keys: {clash}; give one of them another key");
        }
        Ok(keymap)
    }

    /// Every action that can be given other keys, in the form of `console.keys`.
    pub fn keys_by_action(&self) -> BTreeMap<&'static str, Vec<String>> {
        let bindings = self.bindings.iter().filter(|binding| !binding.is_fixed);
        bindings
            .map(|it| (it.name, it.key_names().collect()))
            .collect()
    }

    /// Takes from the bindings that give way any default key that a `chosen` action has beside them.
    fn give_way_to(&mut self, chosen: &[&str]) {
        for scopes in super::scopes_that_apply_together() {
            let together = self
                .bindings
                .iter_mut()
                .filter(|it| scopes.contains(&it.scope));
            let (remapped, others): (Vec<_>, Vec<_>) =
                together.partition(|binding| chosen.contains(&binding.name));
            let is_taken = |key: &KeyCombination| remapped.iter().any(|it| it.keys.contains(key));
            for binding in others.into_iter().filter(|binding| binding.gives_way) {
                binding.keys.retain(|key| !is_taken(key));
            }
        }
    }

    /// Returns the action's name as the table spells it.
    fn remap(&mut self, action: &str, key_names: &[String]) -> Result<&'static str> {
        let name = self.find_action(action)?;
        let keys = key_names.iter().map(|name| parse_key(name));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        for binding in self.bindings.iter_mut().filter(|it| it.name == name) {
            ensure!(!binding.is_fixed, "these keys cannot be changed");
            for &key in &keys {
                check_key(binding, key)?;
            }
            let mut kept = std::mem::replace(&mut binding.keys, keys.clone());
            kept.retain(|key| RESERVED_KEYS.contains(key) && !keys.contains(key));
            binding.keys.extend(kept);
        }
        Ok(name)
    }

    /// Like a setting's name, an action's matches in any letter case and with `_` or `-` in it.
    fn find_action(&self, typed: &str) -> Result<&'static str> {
        let wanted = typed.trim().replace(['_', '-'], "");
        let names = || self.bindings.iter().map(|binding| binding.name);
        if let Some(name) = names().find(|name| name.eq_ignore_ascii_case(&wanted)) {
            return Ok(name);
        }
        match closest(&wanted, names()) {
            Some(name) => bail!("there is no such action; did you mean `{name}`?"),
            None => bail!("there is no such action; `mudpuppy config keys` lists them"),
        }
    }

    /// Describes a key that would mean two things at once. Bindings that share a key in `defaults`
    /// may go on doing so: they are the two directions of a toggle.
    pub(super) fn first_clash(&self, defaults: &Self) -> Option<String> {
        let rows: Vec<_> = self.bindings.iter().zip(&defaults.bindings).collect();
        for scopes in super::scopes_that_apply_together() {
            let applies = |(binding, _): &&(&Binding, _)| scopes.contains(&binding.scope);
            let together: Vec<_> = rows.iter().filter(applies).collect();
            for (index, (binding, default)) in together.iter().enumerate() {
                for (other, other_default) in &together[..index] {
                    let is_toggle = shared_key(default, other_default).is_some();
                    if let Some(key) = shared_key(binding, other)
                        && binding.name != other.name
                        && !is_toggle
                    {
                        let key = key_name(key);
                        let both = format!("both {} and {}", other.name, binding.name);
                        return Some(format!("`{key}` would be {both}"));
                    }
                }
            }
        }
        None
    }
}

fn check_key(binding: &Binding, key: KeyCombination) -> Result<()> {
    let name = key_name(key);
    ensure!(
        !RESERVED_KEYS.contains(&key) || binding.keys.contains(&key),
        "`{name}` keeps its own meaning; choose another key"
    );
    ensure!(
        binding.scope != typing::TYPING || typed_character(key.into()).is_none(),
        "`{name}` could then not be typed; choose a key with ctrl or alt"
    );
    Ok(())
}

pub(super) fn shared_key(one: &Binding, other: &Binding) -> Option<KeyCombination> {
    let mut keys = one.keys.iter().copied();
    keys.find(|key| other.keys.contains(key))
}
