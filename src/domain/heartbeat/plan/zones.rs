//! Finds the time zone that a file says its times are in.

use jiff::tz::TimeZone;

use super::heading::{self, ScheduleFault};
use super::labels;
use super::line_roles::CONDITIONALS;
use super::lines::{self, PlanLine};
use super::schedule::Schedule;
use super::sections::PlanSection;
use super::tables;
use crate::domain::heartbeat::words::{PlainText, data_lines, word_lists};

word_lists!("schedule-words.txt":
    ZONE_LABELS = "zone labels",
    ZONE_SENTENCES = "zone sentences",
    OWN_ZONE = "own zone",
);

const ZONE_NAMES: &str = include_str!("../../../../assets/heartbeat/zones.txt");

/// A line such as "Timezone: Asia/Tokyo".
pub struct DeclaredZone {
    pub line: usize,
    /// This is `None` if the line names a zone that is not known.
    pub zone: Option<TimeZone>,
}

impl DeclaredZone {
    /// Looks in the front matter, in all lines, and beside a schedule in the file's notes.
    pub fn find(file: &str, lines: &[PlanLine], sections: &[PlanSection]) -> Option<Self> {
        let front_matter = (1..)
            .zip(file.lines())
            .take(lines::front_matter_lines(file));
        let content = lines.iter().filter(|line| line.is_content());
        let mut texts = front_matter.chain(content.map(|line| (line.number, line.body())));
        let mut notes = sections.iter().flat_map(|section| &section.notes);
        let (line, text) = texts.find(|(_, text)| declares_zone(text)).or_else(|| {
            let line = row_with_zone(lines)
                .or_else(|| notes.find(|line| is_schedule_with_zone(line)))
                .or_else(|| sections.iter().find_map(condition_with_zone))?;
            Some((line.number, line.body()))
        })?;
        Some(Self {
            line,
            zone: zone_in(text),
        })
    }

    /// Two names may stand for the same clocks, so they are compared in winter and in summer.
    pub fn agrees_with(&self, zone: &TimeZone) -> bool {
        const JANUARY: jiff::Timestamp = jiff::Timestamp::constant(1_768_000_000, 0);
        const JULY: jiff::Timestamp = jiff::Timestamp::constant(1_784_000_000, 0);
        self.zone.as_ref().is_some_and(|declared| {
            [JANUARY, JULY]
                .into_iter()
                .all(|time| declared.to_offset(time) == zone.to_offset(time))
        })
    }

    pub fn problem(&self) -> String {
        match self.zone.as_ref().and_then(TimeZone::iana_name) {
            Some(name) => format!(
                "the heartbeat is not in the time zone `{name}`, so tasks with a time of day do not run; \
                 remove this line, or run: mudpuppy config set heartbeat.activeHours.timezone {name}"
            ),
            None => {
                "the time zone on this line is not known, so tasks with a time of day do not run; \
                     remove it, or write a name like `Europe/Lisbon`"
                    .to_owned()
            }
        }
    }
}

fn declares_zone(text: &str) -> bool {
    const MAX_LABEL_WORDS: usize = 3;
    if ZONE_SENTENCES.occurs_in(PlainText::of(text).as_str()) && zone_in(text).is_some() {
        return true;
    }
    let Some((label, value)) = text.split_once([':', '：']) else {
        return false;
    };
    let label = PlainText::of(label);
    let value = PlainText::of(value);
    let is_label = ZONE_LABELS.occurs_in(label.as_str())
        && label.as_str().split(' ').count() <= MAX_LABEL_WORDS;
    let may_be_zone = ZONE_LABELS.has(label.as_str())
        && !value.as_str().is_empty()
        && !OWN_ZONE.occurs_in(value.as_str());
    is_label && (may_be_zone || zone_in(text).is_some())
}

fn row_with_zone(lines: &[PlanLine]) -> Option<&PlanLine> {
    let mut fields = tables::group(lines).flat_map(tables::fields);
    let field = fields.find(|field| declares_zone(&format!("{}: {}", field.label, field.value)))?;
    Some(field.line)
}

fn is_schedule_with_zone(line: &PlanLine) -> bool {
    labels::sets_schedule(line)
        && heading::parse_schedule(line.body())
            .is_err_and(|error| error.fault == ScheduleFault::Zone)
}

/// Finds "If it is past 7am Pacific" at the start of a task that has a time of day.
fn condition_with_zone(section: &PlanSection) -> Option<&PlanLine> {
    let first = section.prose.iter().find(|line| line.is_content())?;
    let condition = first.body().split(',').next()?;
    let has_zone = section
        .timing
        .schedule
        .as_ref()
        .is_ok_and(Schedule::is_timed)
        && CONDITIONALS.starts(&PlainText::of(condition))
        && condition.contains(|c: char| c.is_ascii_digit())
        && zone_in(condition).is_some();
    has_zone.then_some(first)
}

/// A full name counts before an abbreviation, which may stand for several zones.
fn zone_in(text: &str) -> Option<TimeZone> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"/_+-".contains(c);
    let mut words = text.split(is_separator);
    words.find_map(zone_named).or_else(|| {
        let mut listed = data_lines(ZONE_NAMES).filter_map(|line| line.split_once(" = "));
        let is_written = |spelling: &str| {
            text.split(is_separator).any(|word| word == spelling)
                || (!spelling.is_ascii() && text.contains(spelling))
        };
        let (name, _) = listed.find(|(_, spellings)| spellings.split(", ").any(is_written))?;
        TimeZone::get(name).ok()
    })
}

/// Reads "Asia/Tokyo" or "UTC+8".
fn zone_named(name: &str) -> Option<TimeZone> {
    let offset = name.strip_prefix("UTC").or(name.strip_prefix("GMT"));
    match offset.and_then(|hours| hours.parse::<i8>().ok()) {
        // These names have the opposite sign.
        Some(hours) => TimeZone::get(&format!("Etc/GMT{:+}", -i16::from(hours))).ok(),
        None if name.contains('/') => TimeZone::get(name).ok(),
        None => None,
    }
}
