//! Reads the rows of the Rules panel.

use std::thread;

use anyhow::Result;

use crate::app::command::result_flash;
use crate::app::event::ConsoleEvent;
use crate::app::loader::{Loader, Refresh};
use crate::app::panels::PanelData;
use crate::app::runtime::EventSender;
use crate::base::model::effect::Profile;
use crate::base::model::gate::Rule;
use crate::base::os::disk::FileStamp;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::policy::suggestions::{self, AnswerHistory, RuleOffer};
use crate::domain::gate::spared_prompts::SparedPrompts;
use crate::domain::review::RuleRow;
use crate::hosts;

/// Parsing the file and replaying the history are too slow to repeat for every change in the
/// home, so each is done only when its own input has changed.
#[derive(Default)]
pub struct RulesLoader {
    rules: Vec<ParsedRule>,
    /// The state of the file when `rules` was parsed.
    file_stamp: Option<FileStamp>,
    offers: Vec<RuleOffer>,
    /// The version of the answered calls from which `offers` was worked out.
    history_version: Option<i64>,
}

struct ParsedRule {
    rule: Rule,
    id: String,
    line: usize,
}

pub enum RulesData {
    Rows { rows: Vec<RuleRow>, is_strict: bool },
    Estimate(Option<SparedPrompts>),
}

/// Asks what the `balanced` profile would have spared.
#[derive(Clone, Debug, PartialEq)]
pub struct EstimateWanted;

impl Loader for RulesLoader {
    type Data = RulesData;
    type Query = EstimateWanted;

    fn load(&mut self, refresh: &mut Refresh) -> RulesData {
        let rows = self.read_rows(refresh.context).unwrap_or_else(|error| {
            refresh.notices.push(format!("{error:#}"));
            Vec::new()
        });
        let is_strict = refresh
            .config
            .is_some_and(|it| it.gate.profile == Profile::Strict);
        RulesData::Rows { rows, is_strict }
    }

    /// Judging hundreds of calls takes a while, so it gets a thread and a connection of its own.
    fn answer(&mut self, _: EstimateWanted, context: &Context, events: &EventSender) {
        let own_context = match Context::reopen(context.store.file(), context.tools) {
            Ok(own_context) => own_context,
            Err(error) => return send_estimate(context, Err(error), events),
        };
        let events = events.clone();
        thread::spawn(move || {
            let estimate = own_context.config().and_then(|config| {
                SparedPrompts::estimate(&own_context, &config, hosts::action_from_summary)
            });
            send_estimate(&own_context, estimate, &events);
        });
    }
}

fn send_estimate(context: &Context, result: Result<Option<SparedPrompts>>, events: &EventSender) {
    let estimate = result.unwrap_or_else(|error| {
        let error = error.context("cannot tell what the balanced profile would have spared");
        events.send(ConsoleEvent::ShowFlash(result_flash(context, Err(error))));
        None
    });
    let data = PanelData::Rules(RulesData::Estimate(estimate).into());
    events.send(ConsoleEvent::PanelData(data));
}

impl RulesLoader {
    fn read_rows(&mut self, context: &Context) -> Result<Vec<RuleRow>> {
        self.update_rules(context)?;
        self.update_offers(context)?;
        let hits = context.store.rule_hits()?;
        let offers = self.offers.iter().cloned().map(RuleRow::Offer);
        let rules = self.rules.iter().map(|parsed| RuleRow::Rule {
            rule: parsed.rule.clone(),
            id: parsed.id.clone(),
            line: parsed.line,
            hits: hits.get(&parsed.id).copied(),
        });
        Ok(offers.chain(rules).collect())
    }

    fn update_rules(&mut self, context: &Context) -> Result<()> {
        let stamp = Some(FileStamp::of(&context.home.rules()));
        if self.file_stamp == stamp {
            return Ok(());
        }
        let file = RulesFile::load(&context.home)?;
        self.rules.clear();
        for (rule, lines) in file.rules {
            self.rules.push(ParsedRule {
                id: rule.id(),
                line: lines.start + 1,
                rule,
            });
        }
        self.file_stamp = stamp;
        // What is worth offering depends on the rules too.
        self.history_version = None;
        Ok(())
    }

    fn update_offers(&mut self, context: &Context) -> Result<()> {
        let store = &context.store;
        let version = Some(store.answered_calls_version()?);
        if self.history_version == version {
            return Ok(());
        }
        let rules: Vec<Rule> = self
            .rules
            .iter()
            .map(|parsed| parsed.rule.clone())
            .collect();
        self.offers = suggestions::offers(store, &rules, &AnswerHistory::load(context)?)?;
        self.history_version = version;
        Ok(())
    }
}
