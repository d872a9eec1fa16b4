//! Tests of the passphrase and of `mudpuppy doctor`.

mod doctor;
mod passphrase;
mod switches;
