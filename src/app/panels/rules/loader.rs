//! Reads the rows of the rules panel.

use anyhow::Result;

use crate::base::model::gate::Rule;
use crate::base::os::disk::FileStamp;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::gate::policy::suggestions::{self, Offer};
use crate::domain::review::RuleRow;

/// Parsing the file and replaying history are too slow for every change in the home, so each is done when its own input changes.
#[derive(Default)]
pub struct RulesReader {
    read_at: Option<FileStamp>,
    rules: Vec<(Rule, String, usize)>,
    offered_at: Option<i64>,
    offers: Vec<Offer>,
}

impl RulesReader {
    pub fn rows(&mut self, context: &Context) -> Result<Vec<RuleRow>> {
        let stamp = Some(FileStamp::of(&context.home.rules()));
        if self.read_at != stamp {
            let rules = RulesFile::load(&context.home)?.rules.into_iter();
            self.rules = rules
                .map(|(rule, lines)| (rule.clone(), rule.id(), lines.start + 1))
                .collect();
            (self.read_at, self.offered_at) = (stamp, None);
        }
        let (store, clock) = (
            &context.store,
            Some(context.store.answered_calls_version()?),
        );
        if self.offered_at != clock {
            let rules: Vec<_> = self.rules.iter().map(|(rule, ..)| rule.clone()).collect();
            (self.offers, self.offered_at) = (
                suggestions::offers(store, &rules, &store.answered_calls()?)?,
                clock,
            );
        }
        let hits = store.rule_hits()?;
        let rules = self
            .rules
            .iter()
            .cloned()
            .map(|(rule, id, line)| RuleRow::Rule {
                hits: hits.get(&id).copied(),
                rule,
                id,
                line,
            });
        Ok(self
            .offers
            .iter()
            .cloned()
            .map(RuleRow::Offer)
            .chain(rules)
            .collect())
    }
}
