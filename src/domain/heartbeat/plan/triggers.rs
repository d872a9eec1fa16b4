//! Recognises lists of conditions and of events, which say when to act and are no work themselves.

use super::heading::{self, ScheduleFault, cadence};
use super::lines::PlanLine;
use super::parts::ScheduledPart;
use super::speech::{gives_order, opens_with_order};
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    CONDITION_ENDINGS = "condition endings",
    EVENT_ENDINGS = "event endings",
    NOT_EVENT_ENDINGS = "not event endings",
    LOOKING = "looking",
    WAKE_UP_LISTS = "wake-up lists",
    THE_BEAT = "the beat",
);

/// Recognises "Alert me when". "Check if" is over things to look at.
pub fn title_opens_conditions(name: &PlainText) -> bool {
    CONDITION_ENDINGS.ends(name) && !LOOKING.starts(name)
}

/// Recognises "Rain trigger" and "发现问题时". "Check the triggers" is an order.
pub fn title_names_event(name: &PlainText) -> bool {
    EVENT_ENDINGS.ends(name) && !NOT_EVENT_ENDINGS.ends(name) && !opens_with_order(name)
}

/// Whether the prose is a list under words such as "Wake on:", and the beat is not one of its items.
pub fn lists_wake_ups(title: &str, prose: &[PlanLine]) -> bool {
    let Some(start) = prose.iter().position(PlanLine::is_list_item) else {
        return false;
    };
    let (above, list) = prose.split_at(start);
    let mut above = above.iter().filter(|line| line.is_content());
    let lead_in = above.next_back().map_or(title, PlanLine::body);
    let mut items = list.iter().filter_map(PlanLine::item_body);
    WAKE_UP_LISTS.ends(&PlainText::of(lead_in))
        && !above.any(|line| gives_order(line.body()))
        && !items.any(|item| THE_BEAT.occurs_in(PlainText::of(item).as_str()))
}

/// Makes a problem of an item in such a list that says how often, in words that were not followed.
pub fn refuse_timed_wake_up(line: &PlanLine) -> Option<ScheduledPart> {
    let item = line.item_body()?;
    let error = match cadence::find_all(item).first() {
        Some(found) => ScheduleFault::Topic.at(&found.words),
        None => heading::find_loose_period(item)?,
    };
    Some(ScheduledPart {
        line: line.number,
        title: item.to_owned(),
        lines: vec![line.clone()],
        schedule: Err(error),
    })
}
