//! Setting and checking the passphrase.
//!
//! Entering it unlocks this process, until the owner has been idle for `security.idleLock`.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher as _, PasswordVerifier as _};
use serde_json::json;
use unicode_normalization::UnicodeNormalization as _;

use super::{NotOwner, Owner};
use crate::base::config::{ConfigFile, KeyPath, PresenceMode};
use crate::base::model::{Actor, Source, Timestamp};
use crate::domain::context::Context;
use crate::store::audit::{Attempt, AuditEvent};
use crate::store::{StoredPassphrase, Tx};

const MIN_LENGTH: usize = 8;
const TRIES_WITHOUT_DELAY: u32 = 3;
const FIRST_DELAY: Duration = Duration::from_secs(5);
const MAX_DELAY: Duration = Duration::from_mins(15);

/// When this process locks again, in Unix milliseconds.
static UNLOCKED_UNTIL: AtomicI64 = AtomicI64::new(0);

/// Returns when this process locks again, or `None` if it is locked.
pub fn unlocked_until() -> Option<Timestamp> {
    let until = Timestamp(UNLOCKED_UNTIL.load(Ordering::SeqCst));
    (until > Timestamp::now()).then_some(until)
}

/// Restarts the idle timer, because the owner has just done something. It never unlocks.
pub fn stay_unlocked(idle_lock: Duration) {
    if unlocked_until().is_some() {
        unlock_for(idle_lock);
    }
}

fn unlock_for(duration: Duration) {
    UNLOCKED_UNTIL.store(Timestamp::now().plus(duration).0, Ordering::SeqCst);
}

/// Unlocks this process if `entered` is the passphrase. Each check is audited.
pub fn unlock(context: &Context, source: Source, entered: &str) -> Result<()> {
    let hash = context.store.write(begin_try)?;
    let is_correct = matches_hash(entered, &hash)?;
    context.store.write(|tx| {
        audit_try(tx, source, is_correct)?;
        if is_correct {
            clear_failures(tx, &hash)?;
        }
        Ok(())
    })?;
    ensure!(is_correct, NotOwner::WrongPassphrase);
    // Broken settings must not lock the owner out, so they count as the defaults.
    let config = context.config().unwrap_or_default();
    unlock_for(config.security.idle_lock.0);
    Ok(())
}

/// Returns the stored hash, unless the caller must still wait after earlier failures.
///
/// The try is counted as a failure before it is checked. Killing the process, or running many at
/// once, therefore gives no extra guesses.
fn begin_try(tx: &Tx) -> Result<String> {
    let stored = tx
        .passphrase()?
        .context("no passphrase is set; run: mudpuppy passphrase")?;
    let now = Timestamp::now();
    let delay = delay_after(stored.failures);
    // The `min` keeps the wait bounded if the clock has been set back.
    let time_left = stored.failed_at.plus(delay).since(now).min(delay);
    let seconds_left = time_left.as_secs().max(1);
    ensure!(time_left.is_zero(), NotOwner::TooManyTries { seconds_left });
    tx.set_passphrase(Some(&StoredPassphrase {
        hash: stored.hash.clone(),
        failures: stored.failures + 1,
        failed_at: now,
    }))?;
    Ok(stored.hash)
}

/// How long the next try must wait after this many failures in a row.
fn delay_after(failures: u32) -> Duration {
    let Some(doublings) = failures.checked_sub(TRIES_WITHOUT_DELAY) else {
        return Duration::ZERO;
    };
    let delay = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(doublings));
    delay.min(MAX_DELAY)
}

fn audit_try(tx: &Tx, source: Source, is_correct: bool) -> Result<()> {
    let actor = Actor {
        source,
        ..Actor::unknown()
    };
    let attempt = Attempt {
        error: (!is_correct).then(|| NotOwner::WrongPassphrase.to_string()),
        ..Attempt::default()
    };
    tx.record_attempt(&actor, AuditEvent::Unlock, attempt)?;
    Ok(())
}

/// Does nothing if the passphrase was changed while `checked_hash` was being checked.
fn clear_failures(tx: &Tx, checked_hash: &str) -> Result<()> {
    if let Some(mut stored) = tx.passphrase()?
        && stored.hash == checked_hash
    {
        stored.failures = 0;
        tx.set_passphrase(Some(&stored))?;
    }
    Ok(())
}

fn matches_hash(passphrase: &str, hash: &str) -> Result<bool> {
    let hash = PasswordHash::new(hash).map_err(|error| {
        anyhow!("the stored passphrase is damaged ({error}); see docs/configuration.md")
    })?;
    let verified = Argon2::default().verify_password(&normalized_bytes(passphrase), &hash);
    Ok(verified.is_ok())
}

fn hash_passphrase(passphrase: &str) -> Result<String> {
    let hash = Argon2::default()
        .hash_password(&normalized_bytes(passphrase))
        .map_err(|error| anyhow!("cannot hash the passphrase: {error}"))?;
    Ok(hash.to_string())
}

/// Keyboards differ in how they encode accented letters, so the text is normalised first.
fn normalized_bytes(passphrase: &str) -> Vec<u8> {
    passphrase.nfc().collect::<String>().into_bytes()
}

impl Owner {
    /// Stores a new passphrase, and makes the presence check require it.
    pub fn set_passphrase(&self, context: &Context, passphrase: &str) -> Result<()> {
        ensure!(
            passphrase.chars().count() >= MIN_LENGTH,
            "a passphrase needs at least {MIN_LENGTH} characters; nothing was changed"
        );
        let stored = StoredPassphrase {
            hash: hash_passphrase(passphrase)?,
            failures: 0,
            failed_at: Timestamp(0),
        };
        self.store_passphrase(context, Some(&stored), PresenceMode::Passphrase)
    }

    /// Removes the passphrase. If it was required, a terminal is required instead.
    pub fn remove_passphrase(&self, context: &Context) -> Result<()> {
        let presence = match ConfigFile::load(&context.home)?.presence() {
            PresenceMode::Passphrase => PresenceMode::Terminal,
            other => other,
        };
        self.store_passphrase(context, None, presence)
    }

    fn store_passphrase(
        &self,
        context: &Context,
        passphrase: Option<&StoredPassphrase>,
        presence: PresenceMode,
    ) -> Result<()> {
        let key = KeyPath::parse("security.presence")?;
        context.store.write(|tx| {
            let removed = passphrase.is_none();
            tx.record(self.actor(), AuditEvent::PassphraseSet { removed })?;
            tx.set_passphrase(passphrase)?;
            self.set_config(context, &key, &json!(presence))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_starts_after_three_failures_and_doubles_up_to_a_limit() {
        for (failures, seconds) in [(2, 0), (3, 5), (4, 10), (11, 900), (u32::MAX, 900)] {
            let expected = Duration::from_secs(seconds);
            assert_eq!(delay_after(failures), expected, "{failures} failures");
        }
    }

    #[test]
    fn both_encodings_of_an_accent_are_the_same_passphrase() {
        assert_eq!(
            normalized_bytes("caf\u{e9}"),
            normalized_bytes("cafe\u{301}")
        );
    }
}
