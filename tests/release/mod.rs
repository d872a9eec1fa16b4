//! Checks the current build against every release in `tests/fixtures/releases/`.
//!
//! A *scenario* drives a binary as a user would, and a *transcript* holds what the binary answered.
//! A release's folder has transcripts that were recorded from the released binary. The tests run
//! the same scenarios on the current build, which may add to an answer but not change it.
//!
//! | In a release's folder | Holds |
//! |---|---|
//! | `contract/*.jsonl` | a transcript of each scenario, run on a new home |
//! | `home.tar`, `backup.tar`, `export.jsonl` | a home with one of everything, and copies of it |
//! | `manifest.json` | the time and the project folder that this home was made with |
//! | `upgrade/*.jsonl` | what the release found in the home, the backup and the export |
//!
//! To add a release, use a debug build of it, since only that has the test clock:
//!
//! ```sh
//! RELEASE_BINARY=/path/to/mudpuppy RELEASE_NAME=v2 cargo test record_a_release -- --ignored
//! ```
//!
//! Never record an old release again with a newer binary. To cover a new feature, add a scenario
//! or append steps to one, because a step in the middle can change the answers after it.

mod compare;
mod contract;
pub mod fixture;
mod generate;
mod mask;
mod recorder;
mod scenarios;
mod transcript;
mod upgrade;
