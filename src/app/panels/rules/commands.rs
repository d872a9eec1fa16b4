//! What the Rules panel changes in the home.

use anyhow::Result;

use crate::app::command::{CommandOutcome, EditSession, HomeCommand, authenticate};
use crate::base::model::gate::{Rule, SettingsFile};
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;
use crate::domain::gate::release;
use crate::owner::Owner;

#[derive(Clone, Debug, PartialEq)]
pub enum RulesCommand {
    Add(Box<Rule>),
    Decline(Box<Rule>),
    Remove { id: String },
    Edit,
}

impl HomeCommand for RulesCommand {
    fn describe(&self) -> String {
        let description = match self {
            Self::Add(_) => "add a rule",
            Self::Decline(_) => "decline an offer",
            Self::Remove { .. } => "remove a rule",
            Self::Edit => "edit rules.toml",
        };
        description.to_owned()
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let message = match self {
            Self::Add(rule) => {
                let add = || owner.add_rules(context, std::slice::from_ref(rule));
                let ((), released) = release::watch(context, add)?;
                released.append_to(format!("Added: {rule}"))
            }
            Self::Decline(rule) => {
                owner.decline_suggested_rule(context, rule)?;
                "That rule will not be offered again.".to_owned()
            }
            Self::Remove { id } => format!("Removed: {}", owner.remove_rule(context, id)?),
            Self::Edit => return start_edit(context, owner).map(CommandOutcome::Edit),
        };
        Ok(CommandOutcome::Done(message))
    }
}

fn start_edit(context: &Context, owner: Owner) -> Result<EditSession> {
    let bytes = SettingsFile::Rules.read(&context.home)?;
    let original = DecodedText::new(&bytes)?;
    let text = original.text.clone();
    EditSession::new(context, "rules.toml", text, move |context, edited| {
        let save = || owner.replace_rules(context, &bytes, original.encode(&edited));
        let ((), released) = release::watch(context, save)?;
        Ok(released.append_to("rules.toml is written.".to_owned()))
    })
}
