//! Setup's choice of the gate's profile.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strum::VariantNames as _;

use crate::base::config::KeyPath;
use crate::base::model::effect::Profile;
use crate::cli::output::Output;
use crate::cli::prompt;
use crate::domain::context::Context;
use crate::owner::Owner;

const KEY: &str = "gate.profile";

const EXPLANATION: &str = "\
The gate has two profiles, and one of them holds for all your agents.

  strict    Reading the project passes. All else asks, unless a rule allows it.
  balanced  Edits, builds, tests and local git pass too. Pushing, publishing,
            losing work and touching credentials ask. What mudpuppy does not
            know is left to your host's own permissions, where it has them.

Routine work runs code that the agent can write: a test or a build script can
do whatever you can, unless it runs in a sandbox.
";

pub fn parser() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(Profile::VARIANTS).try_map(|name| name.parse::<Profile>())
}

/// Explains the profiles to an owner who has the strict one, and returns their choice.
pub fn ask(output: &mut Output) -> Result<Profile> {
    output.text(EXPLANATION)?;
    output.flush()?;
    if prompt::recommend("Use balanced? It is recommended.")? {
        Ok(Profile::Balanced)
    } else {
        Ok(Profile::Strict)
    }
}

/// A switch to another profile than the one in force.
#[derive(Clone, Copy)]
pub struct ProfileChange {
    from: Profile,
    to: Profile,
}

impl ProfileChange {
    pub fn between(from: Profile, to: Profile) -> Option<Self> {
        (from != to).then_some(Self { from, to })
    }

    pub fn show(self, output: &mut Output) -> Result<()> {
        let Self { from, to } = self;
        let consequence = match to {
            Profile::Strict => "Only reading passes without a rule.",
            Profile::Balanced => {
                "Routine work passes unasked, and it runs code that the agent can write."
            }
        };
        output.text(&format!(
            "\n{KEY} changes from {from} to {to}, for every host and project.\n{consequence}"
        ))
    }

    /// Saves the profile, and returns a line that says so.
    pub fn apply(self, owner: &Owner, context: &Context) -> Result<String> {
        let Self { from, to } = self;
        owner.set_config(context, &KeyPath::parse(KEY)?, &json!(to))?;
        Ok(format!(
            "The profile is {to}. To undo that, run: mudpuppy config set {KEY} {from}"
        ))
    }
}
