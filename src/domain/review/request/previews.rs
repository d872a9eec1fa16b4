//! The part of a call's card that shows what its command would send, lose or run.

use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::escape;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::{NoteRole, Tone};

/// A longer text is split, and its rest comes last, so that it does not bury the other notes.
const MAX_UNSPLIT_LINES: usize = 10;
const LINES_BEFORE_SPLIT: usize = 6;

pub fn add_previews(builder: &mut CardBuilder, previews: &[Preview]) {
    for preview in previews {
        let count = match preview.lines.len() {
            count @ ..=MAX_UNSPLIT_LINES => count,
            _ => LINES_BEFORE_SPLIT,
        };
        let (leading, rest) = preview.lines.split_at(count);
        let omitted = (preview.omitted_lines > 0)
            .then(|| format!("and {} more, not shown", preview.omitted_lines));

        let mut lines = vec![preview.summary.clone()];
        lines.extend(preview.caveats.iter().map(|it| format!("but {it}")));
        lines.extend(leading.iter().map(|line| quote(line)));
        if rest.is_empty() {
            lines.extend(omitted);
        } else {
            let more = rest.len() + preview.omitted_lines;
            lines.push(format!("and {more} more, continued below"));
            let mut continued = vec![preview.summary.clone()];
            continued.extend(rest.iter().map(|line| quote(line)).chain(omitted));
            builder.with_role(NoteRole::Detail, |it| {
                it.note(Tone::Plain, "Continued", &continued.join("\n"));
            });
        }
        builder.with_role(NoteRole::Preview, |it| {
            it.note(tone_of(preview), label_of(preview.kind), &lines.join("\n"));
        });
    }
}

/// The bar sets the agent's text apart from ours, and a line break in a name cannot escape it.
fn quote(line: &str) -> String {
    format!("│ {}", escape::line(line))
}

fn label_of(kind: PreviewKind) -> &'static str {
    match kind {
        PreviewKind::Push => "Would push",
        PreviewKind::Loss => "Would lose",
        PreviewKind::Deletion => "Would delete",
        PreviewKind::Script => "Script",
        PreviewKind::Task => "Task",
        PreviewKind::Unavailable => "No preview",
    }
}

fn tone_of(preview: &Preview) -> Tone {
    match preview.kind {
        PreviewKind::Unavailable => Tone::Quiet,
        _ if preview.loses_work => Tone::Warning,
        _ => Tone::Plain,
    }
}
