//! "For this session" and "Always": the card first spells out the rule, and a second tap adds it.
//!
//! The step that an approver has come to is their own, and is in the store. The button that adds a
//! rule carries a hash of the request and of the rule, so it adds nothing but what was shown.

use anyhow::{Context as _, Result, bail, ensure};
use teloxide::types::InlineKeyboardButton;

use super::buttons::{ButtonChoice, ButtonData};
use super::card_layout::CardLayout;
use super::card_message::{self, ButtonRows, CardMessage};
use super::rich_text::RichText;
use crate::base::model::gate::Rule;
use crate::base::model::telegram::{CardSubject, MessagePurpose, RuleStep};
use crate::base::model::{Request, Sha256Hash};
use crate::base::text::{escape, plural};
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{RuleChoice, RuleMenu, RuleScope};
use crate::domain::outbox::MESSAGE_LIMIT;
use crate::domain::review::{Card, describe_scope, report_added_rules};
use crate::domain::telegram::replies;
use crate::owner::{Owner, OwnerAnswer};

const SEAL_DIGITS: usize = 24;
/// The rest of the message is for the card.
const MAX_PROPOSAL_UNITS: usize = MESSAGE_LIMIT / 2;

const NO_SUCH_RULE: &str = "No such rule can be offered for this request.";
const TOO_LONG: &str = "This rule is too long to show here. Approve once, or use the console.";

#[derive(Clone, Debug, PartialEq)]
enum RuleAction {
    Show(RuleStep),
    Add { step: RuleStep, seal: String },
    Back,
}

/// What a rule's button carries, written as `r:ID`, `r:ID:STEP` or `r:ID:STEP:SEAL`. Cards stay on
/// people's phones, so the format must not change.
#[derive(Debug, PartialEq)]
pub struct RuleButton {
    pub request_id: String,
    action: RuleAction,
}

impl RuleButton {
    fn button(request: &Request, action: RuleAction, label: &str) -> InlineKeyboardButton {
        let request_id = request.id.clone();
        InlineKeyboardButton::callback(label, Self { request_id, action }.encode())
    }

    fn encode(&self) -> String {
        let id = self.request_id.replace('-', "");
        match &self.action {
            RuleAction::Back => format!("r:{id}"),
            RuleAction::Show(step) => format!("r:{id}:{}", encode_step(*step)),
            RuleAction::Add { step, seal } => format!("r:{id}:{}:{seal}", encode_step(*step)),
        }
    }

    pub fn parse(data: &str) -> Option<Self> {
        let ["r", id, ref rest @ ..] = data.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let action = match *rest {
            [] => RuleAction::Back,
            [step] => RuleAction::Show(parse_step(step)?),
            [step, seal] => RuleAction::Add {
                step: parse_step(step)?,
                seal: seal.to_owned(),
            },
            _ => return None,
        };
        let request_id = uuid::Uuid::parse_str(id).ok()?.to_string();
        Some(Self { request_id, action })
    }

    /// Carries out the tap, and returns a sentence that says what was done.
    pub fn press(&self, context: &Context, owner: &Owner, chat: i64) -> Result<String> {
        let request = Owner::find_pending(context, &self.request_id)?;
        let card = card_message::request_card(context, &request);
        let store = &context.store;
        let go_to = |step| store.write(|tx| tx.save_rule_step(chat, &request.id, step));
        match &self.action {
            RuleAction::Back => {
                go_to(None)?;
                Ok("No rule was added.".to_owned())
            }
            RuleAction::Show(step) => {
                RuleProposal::of(&card, *step)?;
                go_to(Some(*step))?;
                Ok("Read the rule on the card, and then confirm it.".to_owned())
            }
            RuleAction::Add { step, seal } => {
                let RuleProposal { rules, .. } = RuleProposal::of(&card, *step)?;
                if *seal != seal_of(&request, &rules)? {
                    go_to(Some(*step))?;
                    bail!("The rule has changed, so nothing was decided. Read the card again.");
                }
                let report = escape::line(&report_added_rules(&rules)).into_owned();
                let answer = OwnerAnswer::WithRules(rules);
                owner.decide(context, &request.id, Some(&request.hash.0), &answer)?;
                // The answer to a tap is cut short and soon gone, and a rule lasts.
                store
                    .write(|tx| replies::queue(tx, chat, &report, None, &MessagePurpose::Report))?;
                Ok(format!("Allowed. {report}"))
            }
        }
    }
}

fn encode_step(step: RuleStep) -> String {
    let scope = if step.is_for_session { 's' } else { 'p' };
    format!("{scope}{}", step.width)
}

fn parse_step(text: &str) -> Option<RuleStep> {
    let (scope, width) = text.split_at_checked(1)?;
    let is_for_session = match scope {
        "s" => true,
        "p" => false,
        _ => return None,
    };
    Some(RuleStep {
        is_for_session,
        width: width.parse().ok()?,
    })
}

/// A session's rule ends a day after it is added, so that time is left out.
fn seal_of(request: &Request, rules: &[Rule]) -> Result<String> {
    let without_end = |rule: &Rule| Rule {
        until: None,
        ..rule.clone()
    };
    let rules: Vec<Rule> = rules.iter().map(without_end).collect();
    let mut seal = Sha256Hash::of_json(&(&request.hash, rules))?.0;
    seal.truncate(SEAL_DIGITS);
    Ok(seal)
}

/// The widths in a scope, from narrow to wide.
fn choices(menu: &RuleMenu, is_for_session: bool) -> &[RuleChoice] {
    let scope = if is_for_session {
        RuleScope::Session
    } else {
        RuleScope::Project
    };
    &menu.scopes[menu.position_of(scope)].1
}

/// The row that leads to a rule of the default width, if the call can have one.
pub fn opening_buttons(card: &Card) -> Option<Vec<InlineKeyboardButton>> {
    let request = card.request.as_ref()?;
    let menu = card.rule_menu.as_ref()?;
    let button = |is_for_session, label| {
        let choices = choices(menu, is_for_session);
        let default = choices.iter().position(|choice| choice.width.is_none());
        let step = RuleStep {
            is_for_session,
            width: default.unwrap_or(0),
        };
        RuleButton::button(request, RuleAction::Show(step), label)
    };
    Some(vec![
        button(true, "For this session…"),
        button(false, "Always…"),
    ])
}

/// The rules of one step, and the message that asks whether to add them.
pub struct RuleProposal {
    rules: Vec<Rule>,
    pub message: CardMessage,
}

impl RuleProposal {
    /// Fails unless the console would offer these rules, and they can be shown whole.
    pub fn of(card: &Card, step: RuleStep) -> Result<Self> {
        let request = card.request.as_ref().context(NO_SUCH_RULE)?;
        let menu = card.rule_menu.as_ref().context(NO_SUCH_RULE)?;
        let choices = choices(menu, step.is_for_session);
        let choice = choices.get(step.width).context(NO_SUCH_RULE)?;
        ensure!(card.approval_blocker.is_none(), NO_SUCH_RULE);

        let description = describe(card, choice);
        ensure!(description.units() <= MAX_PROPOSAL_UNITS, TOO_LONG);
        let mut layout = CardLayout::of(card, MESSAGE_LIMIT - description.units());
        // The chat has the card's file only if the card needed one without the rule.
        let has_file = CardLayout::of(card, MESSAGE_LIMIT).attachment.is_some();
        let shows_as_much = layout.attachment.is_some() == has_file;
        ensure!(shows_as_much && !layout.hides_command(card), TOO_LONG);

        layout.text.append(&description);
        let buttons = step_buttons(request, step, choices)?;
        Ok(Self {
            rules: choice.rules.clone(),
            message: CardMessage::laid_out(layout, buttons),
        })
    }
}

fn describe(card: &Card, choice: &RuleChoice) -> RichText {
    let mut text = RichText::of("\n");
    text.label("Approve, and from now on allow without asking:");
    for rule in &choice.rules {
        text.plain("\n").code(&escape::line(&rule.subject()));
    }
    if let Some(rule) = choice.rules.first() {
        let scope = describe_scope(rule);
        text.label("Where: ").plain(&escape::line(&scope));
    }
    text.label("Covers: ").plain(&choice.label);
    for line in card.why_no_rule().unwrap_or_default().lines() {
        text.label("Leaves out: ").plain(line);
    }
    if choice.replay.allowed_but_denied > 0 {
        let calls = plural(choice.replay.allowed_but_denied, "call");
        let warning = format!("it would have allowed {calls} that you denied");
        text.label("! ").plain(&warning);
    }
    text
}

/// The middle row decides nothing. It is where the opening buttons were, so a double tap is safe.
fn step_buttons(request: &Request, step: RuleStep, choices: &[RuleChoice]) -> Result<ButtonRows> {
    let rules = &choices[step.width].rules;
    let seal = seal_of(request, rules)?;
    let label = match rules.len() {
        1 => "Approve and add the rule",
        _ => "Approve and add the rules",
    };
    let add = RuleButton::button(request, RuleAction::Add { step, seal }, label);

    let show = |width, label| {
        let action = RuleAction::Show(RuleStep { width, ..step });
        RuleButton::button(request, action, label)
    };
    let mut moves = vec![RuleButton::button(request, RuleAction::Back, "Back")];
    if step.width > 0 {
        moves.push(show(step.width - 1, "Narrower"));
    }
    if step.width + 1 < choices.len() {
        moves.push(show(step.width + 1, "Wider"));
    }

    let subject = CardSubject::Request(request.id.clone());
    let deny = ButtonData::new(&subject, &request.hash.0, ButtonChoice::No).button("Deny");
    Ok(vec![vec![add], moves, vec![deny]])
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "67e5504410b1426f9247bb680e5fe0c8";

    #[test]
    fn button_data_fits_a_button_and_only_whole_data_is_read() {
        let seal = "f".repeat(SEAL_DIGITS);
        for rest in ["", ":s0", &format!(":p12:{seal}")] {
            let data = format!("r:{ID}{rest}");
            assert!(data.len() <= 64, "{data}");
            assert_eq!(RuleButton::parse(&data).unwrap().encode(), data);
        }
        for rest in ["0:s0", ":", ":s", ":e0", ":語0", ":p-1", ":p0:f:f"] {
            assert_eq!(RuleButton::parse(&format!("r:{ID}{rest}")), None, "{rest}");
        }
    }
}
