//! Reads the rows of the Rules panel.

use std::convert::Infallible;

use anyhow::Result;

use crate::app::loader::{Loader, Refresh};
use crate::base::model::gate::Rule;
use crate::base::os::disk::FileStamp;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::policy::suggestions::{self, RuleOffer};
use crate::domain::review::RuleRow;
use crate::store::Store;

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

impl Loader for RulesLoader {
    type Data = Vec<RuleRow>;
    type Query = Infallible;

    fn load(&mut self, refresh: &mut Refresh) -> Vec<RuleRow> {
        self.read_rows(refresh.context).unwrap_or_else(|error| {
            refresh.notices.push(format!("{error:#}"));
            Vec::new()
        })
    }
}

impl RulesLoader {
    fn read_rows(&mut self, context: &Context) -> Result<Vec<RuleRow>> {
        self.update_rules(context)?;
        self.update_offers(&context.store)?;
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

    fn update_offers(&mut self, store: &Store) -> Result<()> {
        let version = Some(store.answered_calls_version()?);
        if self.history_version == version {
            return Ok(());
        }
        let rules: Vec<Rule> = self
            .rules
            .iter()
            .map(|parsed| parsed.rule.clone())
            .collect();
        self.offers = suggestions::offers(store, &rules, &store.answered_calls()?)?;
        self.history_version = version;
        Ok(())
    }
}
