//! Finds the headings that are written without `#`: underlined, bold, or a schedule and a colon.

use super::heading::{self, sentence};
use super::lines::{LineKind, MIN_MARKS, PlanLine};
use crate::domain::heartbeat::QUIET_REPLY;

/// A bold line that stands for a heading has the lowest level, so every real heading ends it.
const BOLD_HEADING_LEVEL: usize = 6;

/// If the line is `===` or `---`, returns the level of the heading that it can underline.
pub fn underline_level(line: &PlanLine) -> Option<usize> {
    let text = line.text.trim();
    if line.kind == LineKind::Code || text.len() < MIN_MARKS {
        None
    } else if text.chars().all(|c| c == '=') {
        Some(1)
    } else if text.chars().all(|c| c == '-') {
        Some(2)
    } else {
        None
    }
}

/// Returns the last line if it is a paragraph by itself and reads like a title. Any other line
/// above `---` is only a sentence above a horizontal rule.
pub fn last_line_as_title(lines: &mut [PlanLine]) -> Option<&mut PlanLine> {
    let (last, earlier) = lines.split_last_mut()?;
    let starts_paragraph = earlier
        .last()
        .is_none_or(|line| line.kind == LineKind::Blank);
    (starts_paragraph && last.kind == LineKind::Text && reads_as_title(&last.text)).then_some(last)
}

fn reads_as_title(text: &str) -> bool {
    const MAX_TITLE_BYTES: usize = 59;
    text.len() <= MAX_TITLE_BYTES
        && !text.ends_with(['.', '。', '!'])
        && !text.contains(QUIET_REPLY)
}

/// Turns lines that are all bold into headings, where the file uses them as such: from the first
/// one that names a schedule to the next real heading.
pub fn promote_bold_headings(lines: &mut [PlanLine]) {
    let mut bold_means_heading = false;
    for line in lines {
        if line.is_heading() {
            bold_means_heading = false;
        }
        let Some(title) = bold_title(line) else {
            continue;
        };
        if heading::names_schedule(title) || sentence::is_only_schedule(title) {
            bold_means_heading = true;
        }
        if bold_means_heading {
            line.kind = LineKind::Heading {
                level: BOLD_HEADING_LEVEL,
                title: title.trim_end_matches(':').to_owned(),
            };
        }
    }
}

/// Returns the words of a line such as `**Every morning**` or `Every morning:`.
fn bold_title(line: &PlanLine) -> Option<&str> {
    let text = line.text.trim().trim_end_matches(':');
    let is_lead_in = line.kind == LineKind::Text && line.indent == 0 && line.text.ends_with(':');
    if is_lead_in && !text.contains('*') && sentence::is_only_schedule(text) {
        return Some(text);
    }
    let title = text.strip_prefix("**")?.strip_suffix("**")?;
    (line.kind == LineKind::Text && reads_as_title(title) && !title.contains("**")).then_some(title)
}
