//! The part of a call's card that shows what it does to files, one file after another.

use crate::base::model::edit::{FileEdit, PreviewObstacle};
use crate::base::text::diff::Diff;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::{FileDiff, Tone};

/// Adds notes and a diff for each file, and puts the count of changed lines in the title.
pub fn add_edits(builder: &mut CardBuilder, files: &[FileEdit]) {
    let mut is_complete = true;
    for (index, file) in files.iter().enumerate() {
        let next = files.get(index + 1);
        if next.is_some_and(|next| file.is_source_of(next)) {
            continue;
        }
        add_target(builder, file);
        if let Some(obstacle) = file.findings.obstacle {
            add_what_is_unseen(builder, file, obstacle);
            is_complete = false;
        }
        is_complete &= !file.findings.overwrites;
        add_diffs(builder, file);
    }

    let card = &mut builder.card;
    let added: usize = card.diffs.iter().map(|file| file.diff.added()).sum();
    let removed: usize = card.diffs.iter().map(|file| file.diff.removed()).sum();
    let qualifier = if is_complete { "" } else { "at least " };
    card.title += &format!("  {qualifier}+{added} -{removed}");
}

fn add_target(builder: &mut CardBuilder, file: &FileEdit) {
    let path = &file.path;
    match &file.moved_from {
        Some(source) => builder.note(Tone::Plain, "Moves", &format!("{source} → {path}")),
        None if file.deletes => builder.note(Tone::Plain, "Deletes", path),
        None => builder.note(Tone::Plain, "Writes", path),
    }
    if let Some(real_path) = &file.findings.real_path {
        builder.warn(&format!(
            "a symlink sends this change to {real_path}, from {path}"
        ));
    }
    if file.findings.overwrites {
        builder.warn(&format!("{path} exists, and the move replaces all of it"));
    }
}

/// Says what the edit does beyond the lines on the card, and why that cannot be shown.
fn add_what_is_unseen(builder: &mut CardBuilder, file: &FileEdit, obstacle: PreviewObstacle) {
    let why = match obstacle {
        PreviewObstacle::Remote => "the file is on another machine",
        PreviewObstacle::Credentials => "the file may hold credentials",
        PreviewObstacle::Unreadable => "the file cannot be read as text",
        PreviewObstacle::TooLarge => "the file or the change is too large",
        PreviewObstacle::PlaceUnknown => "the place of the change cannot be told",
    };
    let path = &file.path;
    if file.deletes {
        builder.warn(&format!("it deletes all of {path}, which is not shown"));
    } else if file.changes.iter().any(|(old, _)| old.is_none()) {
        builder.warn(&format!(
            "it replaces whatever {path} holds, which is not shown"
        ));
    } else if !file.replaces_all.is_empty() {
        builder.warn(&format!(
            "it replaces every occurrence in {path}, however many there are"
        ));
    }
    let text = format!("only what the agent sent, because {why}");
    builder.note(Tone::Quiet, "Shows", &text);
}

/// Each change gets a diff of its own. In a shared one, a line that one change removes and another
/// adds would look untouched.
fn add_diffs(builder: &mut CardBuilder, file: &FileEdit) {
    for (index, (old, new)) in file.joined_changes().iter().enumerate() {
        let is_fragment = file.findings.obstacle.is_some() && old.is_some();
        let old = old.as_deref().unwrap_or_default();
        let diff = if is_fragment {
            Diff::new(&as_whole_lines(old), &as_whole_lines(new))
        } else {
            Diff::new(old, new)
        };
        if diff.hunks.is_empty() {
            if file.moved_from.is_none() && !old.is_empty() {
                let text = format!("{}, unless in line ends or a masked secret", file.path);
                builder.note(Tone::Plain, "No change", &text);
            }
            continue;
        }

        let mut extent = format!("+{} -{}", diff.added(), diff.removed());
        if file.replaces_all.contains(&index) {
            extent += " at every occurrence";
        }
        let name = builder.redactor.mask(&file.path).into_inner();
        builder.card.diffs.push(FileDiff {
            extent: Some(extent),
            is_fragment,
            ..FileDiff::new(&name, diff.masked(&builder.redactor))
        });
    }
}

/// A fragment may end in the middle of a line, which says nothing about the end of its file.
fn as_whole_lines(fragment: &str) -> String {
    fragment.lines().flat_map(|line| [line, "\n"]).collect()
}
