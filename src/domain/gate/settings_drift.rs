//! `config.json` and `rules.toml` as the owner last saw them. A hand edit takes effect at once, and one that loosens
//! something also raises a card.

use anyhow::Result;
use strum::VariantArray as _;

use super::policy::rules::{self, RulesFile};
use crate::base::config::{Config, ConfigFile};
use crate::base::model::gate::{Rule, Ruling, SettingsDrift, SettingsFile};
use crate::base::model::{Actor, Payload, Request, RequestType, Sha256Hash, Timestamp};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::Tx;
use crate::store::audit::AuditEvent;

impl SettingsFile {
    pub fn path(self, home: &Home) -> std::path::PathBuf {
        home.root().join(self.to_string())
    }

    pub fn read(self, home: &Home) -> Result<Vec<u8>> {
        Ok(disk::read(&self.path(home), rules::SIZE_LIMIT)?.unwrap_or_default())
    }
}

/// A write of our own. It has been seen, but a hand edit under it has not.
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
    disk::replace(&file.path(&context.home), before, after)
}

pub fn check_all(context: &Context) -> Result<()> {
    SettingsFile::VARIANTS
        .iter()
        .try_for_each(|file| check(context, *file).map(drop))
}

/// Brings the file's card up to date, and returns it if there is one.
pub fn check(context: &Context, file: SettingsFile) -> Result<Option<Request>> {
    let look = || -> Result<_> {
        let cards = context.store.pending_of_type(RequestType::FileDrift)?;
        let card = cards
            .into_iter()
            .find(|card| card.payload.drifted_file() == Some(file.into()));
        let (bytes, baseline) = (
            file.read(&context.home)?,
            context.store.settings_baseline(file)?,
        );
        let shown = card.as_ref().and_then(|card| {
            if let Payload::SettingsDrift(drift) = &card.payload {
                Some(&drift.new_hash)
            } else {
                None
            }
        });
        Ok((
            shown.or(baseline.as_ref()) == Some(&Sha256Hash::of(&bytes)),
            bytes,
            baseline,
            card,
        ))
    };
    if let (true, .., card) = look()? {
        return Ok(card);
    }
    // Our own writes happen under the write lock, so what is seen under it is not one of those half done.
    context.store.write(|tx| {
        queue::expire_overdue(tx)?;
        let (is_on_record, bytes, baseline, card) = look()?;
        let old = baseline.as_ref().map(|hash| tx.blob(hash)).transpose()?;
        // A broken file is reported wherever it is read, and is judged once it is mended.
        let loosened = loosened(
            &context.home,
            file,
            old.as_deref().unwrap_or(&bytes),
            &bytes,
        );
        let (Ok(loosened), false) = (loosened, is_on_record) else {
            return Ok(card);
        };
        let system = Actor::system();
        let Some(base_hash) = baseline.clone().filter(|_| !loosened.is_empty()) else {
            tx.set_settings_baseline(file, &bytes)?;
            if baseline.is_some() {
                let hash = Sha256Hash::of(&bytes);
                tx.record(&system, AuditEvent::SettingsEdited { file, hash })?;
            }
            return card
                .map(|card| queue::expire(tx, &card, Some("nothing is looser any more")))
                .transpose()
                .map(|_| None);
        };
        let loosened: Vec<_> = loosened
            .iter()
            .map(|phrase| tx.redactor.mask(phrase).into_inner())
            .collect();
        let summary = format!("{file} was loosened: {}", loosened.join("; "));
        let payload = Payload::SettingsDrift(SettingsDrift {
            file,
            base_hash,
            new_hash: tx.put_blob(&bytes)?,
            loosened,
        });
        match card {
            Some(card) => {
                let revised = Request {
                    summary: crate::base::text::one_line(&summary, 200),
                    ..card.revised(payload)?
                };
                queue::revise(tx, &card, &revised, &system, "the file changed again")
                    .map(|()| Some(revised))
            }
            // With the default lifetime, which the edit cannot have shortened.
            None => queue::submit(
                tx,
                &Config::default(),
                NewRequest {
                    by: &system,
                    summary: &summary,
                    payload,
                    identity: None,
                },
            )
            .map(Some),
        }
    })
}

fn loosened(home: &Home, file: SettingsFile, old: &[u8], new: &[u8]) -> Result<Vec<String>> {
    if file == SettingsFile::Config {
        let read = |bytes: &[u8]| {
            ConfigFile::of(home, Some(bytes.to_vec()).filter(|bytes| !bytes.is_empty()))?.settings()
        };
        return Ok(read(new)?.looser_than(&read(old).unwrap_or_default()));
    }
    let read = |bytes: &[u8]| -> Result<Vec<Rule>> {
        let rules = RulesFile::load_from(home, bytes.to_vec())?
            .rules
            .into_iter()
            .map(|(rule, _)| Rule {
                reason: None,
                ..rule
            });
        Ok(rules
            .filter(|rule| !rule.has_expired(Timestamp::now()))
            .collect())
    };
    let (old, new) = (read(old).unwrap_or_default(), read(new)?);
    let added = new
        .iter()
        .filter(|rule| rule.decision == Ruling::Allow && !old.contains(rule))
        .map(|rule| format!("added: {rule}"));
    let removed = old
        .iter()
        .filter(|rule| rule.decision != Ruling::Allow && !new.contains(rule))
        .map(|rule| format!("removed: {rule}"));
    Ok(added.chain(removed).collect())
}

pub fn keep(tx: &Tx, drift: &SettingsDrift) -> Result<()> {
    tx.set_settings_baseline(drift.file, &tx.blob(&drift.new_hash)?)
}

/// Safe to repeat.
pub fn revert(home: &Home, tx: &Tx, drift: &SettingsDrift) -> Result<()> {
    let (reviewed, edited) = (tx.blob(&drift.base_hash)?, tx.blob(&drift.new_hash)?);
    if drift.file.read(home)? == reviewed {
        Ok(())
    } else {
        disk::replace(&drift.file.path(home), &edited, &reviewed)
    }
}
