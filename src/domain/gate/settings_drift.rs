//! Notices hand edits to `config.json` and `rules.toml`.
//!
//! An edit takes effect at once. It is compared with the file's *baseline*, the last version that
//! needed no review. If it loosens anything, the owner gets a request to keep or revert it.

use std::path::PathBuf;

use anyhow::Result;
use strum::VariantArray as _;

use super::policy::rules::{self, RulesFile};
use crate::base::config::{Config, ConfigFile};
use crate::base::model::gate::{Rule, SettingsDrift, SettingsFile, Verdict};
use crate::base::model::{Actor, Payload, Request, RequestType, Sha256Hash, Timestamp};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::Tx;
use crate::store::audit::AuditEvent;

const MAX_SUMMARY_CHARS: usize = 200;

impl SettingsFile {
    pub fn path(self, home: &Home) -> PathBuf {
        home.root().join(self.to_string())
    }

    /// A missing file reads as empty.
    pub fn read(self, home: &Home) -> Result<Vec<u8>> {
        Ok(disk::read(&self.path(home), rules::SIZE_LIMIT)?.unwrap_or_default())
    }
}

/// Writes a change that the owner made through mudpuppy. The result becomes the baseline, unless
/// the file also holds a hand edit that is still waiting for review.
pub fn write(
    context: &Context,
    tx: &Tx,
    file: SettingsFile,
    before: &[u8],
    after: &[u8],
) -> Result<()> {
    if check(context, file)?.is_none() {
        tx.set_settings_baseline(file, after)?;
    }
    context
        .store
        .replace_file(&file.path(&context.home), before, after)
}

pub fn check_all(context: &Context) -> Result<()> {
    for file in SettingsFile::VARIANTS {
        check(context, *file)?;
    }
    Ok(())
}

/// The settings without any hand edit that is waiting for review.
pub fn reviewed_config(context: &Context) -> Result<Config> {
    check(context, SettingsFile::Config)?;
    match context.store.settings_baseline(SettingsFile::Config)? {
        Some(hash) => parse_config(&context.home, &context.store.blob(&hash)?),
        None => Ok(Config::default()),
    }
}

/// Creates, revises or expires the file's drift request. Returns the request if one is pending.
pub fn check(context: &Context, file: SettingsFile) -> Result<Option<Request>> {
    let snapshot = SettingsSnapshot::take(context, file)?;
    if snapshot.is_recorded() {
        return Ok(snapshot.request);
    }
    // mudpuppy's own writes hold the write lock. A second look under that lock cannot mistake one
    // of them, half done, for a hand edit.
    context.store.write(|tx| {
        queue::expire_overdue(tx)?;
        let snapshot = SettingsSnapshot::take(context, file)?;
        if snapshot.is_recorded() {
            return Ok(snapshot.request);
        }
        snapshot.record(&context.home, tx)
    })
}

/// A settings file's content, and what the store knows about that file.
struct SettingsSnapshot {
    file: SettingsFile,
    bytes: Vec<u8>,
    /// `None` until the file has been checked once.
    baseline: Option<Sha256Hash>,
    /// The file's pending drift request.
    request: Option<Request>,
}

impl SettingsSnapshot {
    fn take(context: &Context, file: SettingsFile) -> Result<Self> {
        let request = context
            .store
            .pending_of_type(RequestType::FileDrift)?
            .into_iter()
            .find(|request| request.payload.drifted_file() == Some(file.into()));
        Ok(Self {
            file,
            bytes: file.read(&context.home)?,
            baseline: context.store.settings_baseline(file)?,
            request,
        })
    }

    /// Whether this content is what the pending request shows or, without one, the baseline.
    fn is_recorded(&self) -> bool {
        let recorded = match self.request.as_ref().map(|request| &request.payload) {
            Some(Payload::SettingsDrift(drift)) => Some(&drift.new_hash),
            _ => self.baseline.as_ref(),
        };
        recorded == Some(&Sha256Hash::of(&self.bytes))
    }

    /// Handles content that is new to the store, and returns the request that is then pending.
    fn record(self, home: &Home, tx: &Tx) -> Result<Option<Request>> {
        let old = match &self.baseline {
            Some(hash) => tx.blob(hash)?,
            None => self.bytes.clone(),
        };
        let loosened = match self.file {
            SettingsFile::Config => loosened_settings(home, &old, &self.bytes),
            SettingsFile::Rules => loosened_rules(home, &old, &self.bytes),
        };
        // A broken file is reported wherever it is read, and is compared once it is fixed.
        let Ok(loosened) = loosened else {
            return Ok(self.request);
        };
        match self.baseline.clone() {
            Some(baseline) if !loosened.is_empty() => {
                self.ask_owner(tx, baseline, &loosened).map(Some)
            }
            _ => {
                self.accept_as_baseline(tx)?;
                Ok(None)
            }
        }
    }

    fn accept_as_baseline(self, tx: &Tx) -> Result<()> {
        tx.set_settings_baseline(self.file, &self.bytes)?;
        if self.baseline.is_some() {
            let event = AuditEvent::SettingsEdited {
                file: self.file,
                hash: Sha256Hash::of(&self.bytes),
            };
            tx.record(&Actor::system(), event)?;
        }
        if let Some(request) = &self.request {
            queue::expire(tx, request, Some("the file no longer loosens anything"))?;
        }
        Ok(())
    }

    fn ask_owner(self, tx: &Tx, baseline: Sha256Hash, loosened: &[String]) -> Result<Request> {
        let mask = |phrase: &String| tx.redactor.mask(phrase).into_inner();
        let loosened: Vec<_> = loosened.iter().map(mask).collect();
        let summary = format!("{} was loosened: {}", self.file, loosened.join("; "));
        let payload = Payload::SettingsDrift(SettingsDrift {
            file: self.file,
            new_hash: tx.put_blob(&self.bytes, Some(&baseline))?,
            base_hash: baseline,
            loosened,
        });

        let system = Actor::system();
        if let Some(request) = self.request {
            let mut revised = request.revised(payload)?;
            revised.summary = one_line(&summary, MAX_SUMMARY_CHARS);
            queue::revise(tx, &request, &revised, &system, "the file changed again")?;
            return Ok(revised);
        }
        let new_request = NewRequest {
            by: &system,
            summary: &summary,
            payload,
            identity: None,
        };
        // The default settings apply, so that an edit cannot shorten the life of its own request.
        queue::submit(tx, &Config::default(), new_request)
    }
}

/// Describes each setting that is looser in `new`. Fails if `new` is broken.
pub fn loosened_settings(home: &Home, old: &[u8], new: &[u8]) -> Result<Vec<String>> {
    let old = parse_config(home, old).unwrap_or_default();
    Ok(parse_config(home, new)?.looser_than(&old))
}

fn parse_config(home: &Home, bytes: &[u8]) -> Result<Config> {
    let content = (!bytes.is_empty()).then(|| bytes.to_vec());
    ConfigFile::from_bytes(home, content)?.settings()
}

/// Describes each `allow` rule that `new` adds, and each other rule that it removes. Fails if `new`
/// is broken.
pub fn loosened_rules(home: &Home, old: &[u8], new: &[u8]) -> Result<Vec<String>> {
    let old = comparable_rules(home, old).unwrap_or_default();
    let new = comparable_rules(home, new)?;
    let added = new
        .iter()
        .filter(|rule| rule.decision == Verdict::Allow && !old.contains(rule))
        .map(|rule| format!("added: {rule}"));
    let removed = old
        .iter()
        .filter(|rule| rule.decision != Verdict::Allow && !new.contains(rule))
        .map(|rule| format!("removed: {rule}"));
    Ok(added.chain(removed).collect())
}

/// Lists the rules in force without their reasons, since rewording a reason loosens nothing.
fn comparable_rules(home: &Home, bytes: &[u8]) -> Result<Vec<Rule>> {
    let now = Timestamp::now();
    let mut rules = Vec::new();
    for (mut rule, _) in RulesFile::parse(home, bytes.to_vec())?.rules {
        if !rule.has_expired(now) {
            rule.reason = None;
            rules.push(rule);
        }
    }
    Ok(rules)
}

/// The settings before and after a hand edit, if it is to `config.json` and both can be read.
pub fn configs_of(context: &Context, drift: &SettingsDrift) -> Result<Option<(Config, Config)>> {
    if drift.file != SettingsFile::Config {
        return Ok(None);
    }
    let base = parse_config(&context.home, &context.store.blob(&drift.base_hash)?);
    let edited = parse_config(&context.home, &context.store.blob(&drift.new_hash)?);
    Ok(base.ok().zip(edited.ok()))
}

/// Makes the edited version the baseline.
pub fn keep(tx: &Tx, drift: &SettingsDrift) -> Result<()> {
    tx.set_settings_baseline(drift.file, &tx.blob(&drift.new_hash)?)
}

/// Puts the baseline back in the file. This is safe to repeat after a crash.
pub fn revert(home: &Home, tx: &Tx, drift: &SettingsDrift) -> Result<()> {
    let baseline = tx.blob(&drift.base_hash)?;
    let edited = tx.blob(&drift.new_hash)?;
    if drift.file.read(home)? == baseline {
        return Ok(());
    }
    tx.replace_file(&drift.file.path(home), &edited, &baseline)
}
