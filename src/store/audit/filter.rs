//! Decides which lines a search wants, and rules out blocks and lines before they are parsed.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use memchr::memmem::Finder;
use strum::VariantArray as _;

use super::block::{BlockSummary, LineKinds};
use super::{AuditEntry, LineOrigin};
use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;

/// The conditions that the index can help with. A line has to meet all of them.
pub struct LineFilter {
    pub period: RangeInclusive<Timestamp>,
    /// `None` accepts any origin.
    pub origins: Option<HashSet<LineOrigin>>,
    /// `None` accepts any effect, and lines without one.
    pub effects: Option<Vec<Effect>>,
    pub only_failures: bool,
}

impl LineFilter {
    pub(super) fn accepts(&self, entry: &AuditEntry) -> bool {
        self.period.contains(&entry.timestamp)
            && self.accepts_kind(entry.effect(), !entry.success)
            && (self.origins.as_ref()).is_none_or(|origins| origins.contains(&entry.origin()))
    }

    fn accepts_kind(&self, effect: Option<Effect>, has_failed: bool) -> bool {
        let has_effect = |wanted: &Vec<Effect>| effect.is_some_and(|it| wanted.contains(&it));
        self.effects.as_ref().is_none_or(has_effect) && (has_failed || !self.only_failures)
    }

    pub(super) fn kinds(&self) -> LineKinds {
        let mut kinds = LineKinds::default();
        let effects = Effect::VARIANTS.iter().copied().map(Some);
        for effect in effects.chain([None]) {
            for has_failed in [false, true] {
                if self.accepts_kind(effect, has_failed) {
                    kinds.add(effect, has_failed);
                }
            }
        }
        kinds
    }

    /// Lists the origins that may have an accepted line in this block.
    pub(super) fn origins_to_read<'a>(
        &self,
        block: &'a BlockSummary,
        kinds: LineKinds,
    ) -> Vec<&'a LineOrigin> {
        let is_in_period = block.times.as_ref().is_some_and(|times| {
            times.start() <= self.period.end() && self.period.start() <= times.end()
        });
        let in_period = block.origins.iter().filter(|_| is_in_period);
        let of_kind = in_period.filter(|(_, found)| found.overlaps(kinds));
        of_kind
            .map(|(origin, _)| origin)
            .filter(|origin| self.origins.as_ref().is_none_or(|it| it.contains(origin)))
            .collect()
    }
}

/// Rules out lines by their bytes, which is far cheaper than parsing them.
pub(super) struct ByteSieve<'a> {
    /// A line that can pass has at least one word from each of these lists.
    word_lists: Vec<Vec<Finder<'a>>>,
    /// With these escapes, JSON can spell a word in other bytes.
    escapes: [Finder<'a>; 2],
}

impl<'a> ByteSieve<'a> {
    pub(super) fn new(filter: &LineFilter, origins: &[&'a LineOrigin]) -> Self {
        let mut word_lists = Vec::new();
        if filter.only_failures {
            word_lists.push(vec![Finder::new("false")]);
        }
        if let Some(effects) = &filter.effects {
            let names = effects.iter().map(<&str>::from);
            word_lists.push(names.map(Finder::new).collect());
        }
        if filter.origins.is_some() {
            let ids = origins.iter().map(|origin| origin.session.as_deref());
            let finders = ids.map(|id| id.filter(|id| is_written_as_it_is(id)).map(Finder::new));
            // If one of the origins has no id to look for, ids rule nothing out.
            word_lists.extend(finders.collect::<Option<Vec<_>>>());
        }
        Self {
            word_lists,
            escapes: [Finder::new(r"\u"), Finder::new(r"\/")],
        }
    }

    pub(super) fn may_pass(&self, line: &[u8]) -> bool {
        let has_any = |words: &[Finder]| words.iter().any(|word| word.find(line).is_some());
        self.word_lists.iter().all(|words| has_any(words)) || has_any(&self.escapes)
    }
}

fn is_written_as_it_is(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    text.bytes().all(is_plain)
}
