//! The passphrase. Giving it unlocks this process, until it has been idle for `security.idleLock`.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher as _, PasswordVerifier as _};
use serde_json::json;
use unicode_normalization::UnicodeNormalization as _;

use super::{NotOwner, Owner};
use crate::base::config::{ConfigFile, KeyPath, Presence};
use crate::base::model::{Actor, Source, Timestamp};
use crate::domain::context::Context;
use crate::store::Passphrase;
use crate::store::audit::{Attempt, AuditEvent};

const SHORTEST: usize = 8;
const FREE_TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_mins(15);

static UNLOCKED_UNTIL: AtomicI64 = AtomicI64::new(0);

pub fn unlocked_until() -> Option<Timestamp> {
    Some(Timestamp(UNLOCKED_UNTIL.load(Ordering::SeqCst))).filter(|until| *until > Timestamp::now())
}

/// The owner has just done something.
pub fn stay_unlocked(idle_lock: Duration) {
    if unlocked_until().is_some() {
        UNLOCKED_UNTIL.store(Timestamp::now().plus(idle_lock).0, Ordering::SeqCst);
    }
}

/// Keyboards spell an accent in more than one way.
fn bytes_of(passphrase: &str) -> Vec<u8> {
    passphrase.nfc().collect::<String>().into_bytes()
}

pub fn unlock(context: &Context, source: Source, given: &str) -> Result<()> {
    // The try is counted before it is checked, so that killing the process or running many gains nothing.
    let stored = context.store.write(|tx| {
        let stored = tx.passphrase()?.context("no passphrase is set")?;
        let wait = stored
            .failures
            .checked_sub(FREE_TRIES)
            .map_or(Duration::ZERO, |more| {
                FIRST_WAIT
                    .saturating_mul(1 << more.min(16))
                    .min(LONGEST_WAIT)
            });
        let left = stored
            .failed_at
            .plus(wait)
            .since(Timestamp::now())
            .min(wait);
        ensure!(
            left.is_zero(),
            NotOwner::TooManyTries(left.as_secs().max(1))
        );
        tx.set_passphrase(Some(&Passphrase {
            hash: stored.hash.clone(),
            failures: stored.failures + 1,
            failed_at: Timestamp::now(),
        }))?;
        Ok(stored)
    })?;
    let hash = PasswordHash::new(&stored.hash).map_err(|error| {
        anyhow!("the stored passphrase is damaged ({error}); see docs/configuration.md")
    })?;
    let is_right = Argon2::default()
        .verify_password(&bytes_of(given), &hash)
        .is_ok();
    context.store.write(|tx| {
        let (by, error) = (
            Actor {
                source,
                ..Actor::unknown()
            },
            (!is_right).then(|| NotOwner::WrongPassphrase.to_string()),
        );
        let attempt = Attempt {
            error,
            ..Attempt::default()
        };
        tx.record_attempt(&by, AuditEvent::Unlock, attempt)?;
        let unchanged = tx
            .passphrase()?
            .filter(|now| is_right && now.hash == stored.hash);
        unchanged.map_or(Ok(()), |now| {
            tx.set_passphrase(Some(&Passphrase { failures: 0, ..now }))
        })
    })?;
    ensure!(is_right, NotOwner::WrongPassphrase);
    UNLOCKED_UNTIL.store(
        Timestamp::now()
            .plus(context.config().unwrap_or_default().security.idle_lock.0)
            .0,
        Ordering::SeqCst,
    );
    Ok(())
}

impl Owner {
    /// Setting one makes it required, and None goes back to the terminal check.
    pub fn set_passphrase(&self, context: &Context, passphrase: Option<&str>) -> Result<()> {
        ensure!(
            passphrase.is_none_or(|text| text.chars().count() >= SHORTEST),
            "a passphrase has at least {SHORTEST} characters; nothing was changed"
        );
        let hashed = passphrase
            .map(|text| Argon2::default().hash_password(&bytes_of(text)))
            .transpose()
            .map_err(|error| anyhow!("cannot hash it: {error}"))?;
        let stored = hashed.map(|hash| Passphrase {
            hash: hash.to_string(),
            failures: 0,
            failed_at: Timestamp(0),
        });
        let presence = match (passphrase, ConfigFile::load(&context.home)?.presence()) {
            (Some(_), _) => Presence::Passphrase,
            (None, Presence::Passphrase) => Presence::Terminal,
            (None, other) => other,
        };
        context.store.write(|tx| {
            let event = AuditEvent::PassphraseSet {
                removed: passphrase.is_none(),
            };
            tx.record(self.actor(), event)?;
            tx.set_passphrase(stored.as_ref())?;
            self.set_config(
                context,
                &KeyPath::parse("security.presence")?,
                &json!(presence),
            )
        })
    }
}
