//! Reads the rows of the Rules panel.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context as _, Result};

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
    /// Takes requests to the thread that makes the estimates. A new thread for each would make
    /// the console grow, because the allocator keeps what a thread has freed apart from the rest.
    estimate_thread: Option<Sender<EstimateWanted>>,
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

    fn answer(&mut self, _: EstimateWanted, context: &Context, events: &EventSender) {
        if let Err(error) = self.request_estimate(context, events) {
            send_estimate(context, Err(error), events);
        }
    }
}

/// Runs until the loader is dropped.
fn serve_estimates(context: &Context, requests: Receiver<EstimateWanted>, events: &EventSender) {
    for EstimateWanted in requests {
        let estimate = context.config().and_then(|config| {
            SparedPrompts::estimate(context, &config, hosts::action_from_summary)
        });
        send_estimate(context, estimate, events);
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
    /// Judging hundreds of calls takes a while, so it has a thread and a connection of its own.
    fn request_estimate(&mut self, context: &Context, events: &EventSender) -> Result<()> {
        let sender = match &self.estimate_thread {
            Some(sender) => sender,
            None => {
                let context = Context::reopen(context.store.file(), context.tools)?;
                let events = events.clone();
                let (sender, requests) = mpsc::channel();
                thread::spawn(move || serve_estimates(&context, requests, &events));
                self.estimate_thread.insert(sender)
            }
        };
        let sent = sender.send(EstimateWanted);
        sent.context("its thread has stopped; restart the console")
    }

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
