//! Loads and edits `rules.toml`.
//!
//! It is the owner's file, so an edit adds or removes the lines of a rule and keeps all the rest.

mod format;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};

pub use self::parse::{parse_effect, split_command};
use crate::base::model::gate::Rule;
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;

/// The largest `rules.toml` that is read, in bytes.
pub const SIZE_LIMIT: usize = 2 << 20;
/// The `rules.toml` of a new home.
pub const TEMPLATE: &str = include_str!("../../../../../assets/templates/rules.toml");

/// The rules that `rules.toml` holds at this moment.
///
/// Parsing a thousand rules takes longer than all the rest of a hook, so the store caches the
/// result under the file's hash.
pub fn load_cached(context: &Context) -> Result<Vec<Rule>> {
    let bytes = read_bytes(&context.home)?;
    let hash = Sha256Hash::of(&bytes);
    if let Some(rules) = context.store.parsed_rules(&hash)? {
        return Ok(rules);
    }
    let rules = RulesFile::parse_saved(&context.home, bytes)?.into_rules();
    context
        .store
        .write(|tx| tx.cache_parsed_rules(&hash, &rules))?;
    Ok(rules)
}

/// The `until` of a rule that lasts for `lifetime` from now. `rules.toml` holds whole seconds.
pub fn expiry_after(lifetime: Duration) -> Timestamp {
    let Timestamp(millis) = Timestamp::now().plus(lifetime);
    Timestamp(millis / 1000 * 1000)
}

/// A missing file reads as an empty one.
fn read_bytes(home: &Home) -> Result<Vec<u8>> {
    Ok(disk::read(&home.rules(), SIZE_LIMIT)?.unwrap_or_default())
}

/// A valid `rules.toml`, with what is needed to edit it in place.
pub struct RulesFile {
    pub bytes: Vec<u8>,
    decoded: DecodedText,
    /// Each rule with the lines that it takes up, counted from 0.
    pub rules: Vec<(Rule, Range<usize>)>,
}

impl RulesFile {
    pub fn load(home: &Home) -> Result<Self> {
        Self::parse_saved(home, read_bytes(home)?)
    }

    /// Parses what is on disk, where a mistake has consequences that a draft's has not.
    fn parse_saved(home: &Home, bytes: Vec<u8>) -> Result<Self> {
        Self::parse(home, bytes)
            .map_err(|error| anyhow!("{error:#}. No rule allows anything until this is fixed"))
    }

    /// Parses `bytes`. The home is needed only to name the file in an error.
    pub fn parse(home: &Home, bytes: Vec<u8>) -> Result<Self> {
        let path = home.rules();
        let path = path.display();
        let decoded = DecodedText::new(&bytes).with_context(|| format!("cannot read {path}"))?;
        let rules = parse::parse_rules(&decoded.text).map_err(|error| anyhow!("{path} {error}"))?;
        Ok(Self {
            bytes,
            decoded,
            rules,
        })
    }

    pub fn into_rules(self) -> Vec<Rule> {
        self.rules.into_iter().map(|(rule, _)| rule).collect()
    }

    /// The file's bytes without the rules that `should_remove` picks, and with `added` at the end.
    /// A rule that the file already has is not added again.
    pub fn edited(&self, should_remove: impl Fn(&Rule) -> bool, added: &[Rule]) -> Vec<u8> {
        let mut lines: Vec<Option<&str>> = self.decoded.text.lines().map(Some).collect();
        let mut kept_rules = Vec::new();
        for (rule, rule_lines) in &self.rules {
            if should_remove(rule) {
                remove_rule_lines(&mut lines, rule_lines);
            } else {
                kept_rules.push(rule);
            }
        }

        let mut text = String::new();
        for line in lines.into_iter().flatten() {
            text.push_str(line);
            text.push('\n');
        }
        for rule in added.iter().filter(|rule| !kept_rules.contains(rule)) {
            text.push('\n');
            text.push_str(&rule.to_toml());
        }
        self.decoded.encode(&text)
    }
}

/// Removes a rule's lines and one blank line above them. Comment lines stay.
fn remove_rule_lines(lines: &mut [Option<&str>], rule_lines: &Range<usize>) {
    if let Some(above) = rule_lines.start.checked_sub(1) {
        lines[above].take_if(|line| line.trim().is_empty());
    }
    for line in &mut lines[rule_lines.clone()] {
        line.take_if(|line| !line.trim_start().starts_with('#'));
    }
}
