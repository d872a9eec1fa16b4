//! What a host's call would do to one file.

use std::borrow::Cow;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::base::text::excerpt::{self, ChangedExcerpt};
use crate::base::text::redact::{Maskable, Redactor};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileEdit {
    pub path: String,
    /// Pairs of old text and new text. An old text of `None` stands for the whole file.
    pub changes: Vec<(Option<String>, String)>,
    pub deletes: bool,
    /// The indexes of the changes that replace every occurrence of their old text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces_all: Vec<usize>,
    /// One for each change if the changes are the hunks of a patch, and otherwise none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<HunkAnchor>,
    /// The file that moves to `path`, and whose text the changes apply to. The edit before this
    /// one deletes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Filled in when the call gets a card.
    #[serde(default, skip_serializing_if = "DiskFindings::is_empty")]
    pub findings: DiskFindings,
    /// Set if the changes are excerpts of the file: for each, how many unchanged lines lie between
    /// it and the one before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_lines: Vec<usize>,
}

impl FileEdit {
    /// Whether all that this edit does is to remove the file that `next` moves.
    pub fn is_source_of(&self, next: &Self) -> bool {
        self.changes.is_empty() && next.moved_from.as_ref() == Some(&self.path)
    }

    /// Cuts the file before and after down to what a card shows of them. Half of a secret would not
    /// be recognised, so they are masked first. An edit whose file was not read stays as it is.
    pub fn keep_only_excerpts(&mut self, redactor: &Redactor) {
        if self.findings.obstacle.is_some() {
            return;
        }
        self.mask_text(redactor);
        let [(Some(before), after)] = &self.changes[..] else {
            return;
        };
        let name = self.path.to_lowercase();
        let is_markdown = name.ends_with(".md") || name.ends_with(".markdown");
        let excerpts = excerpt::cut(before, after, is_markdown);
        if excerpts.iter().any(|it| it.skipped_lines > 0) {
            self.skipped_lines = excerpts.iter().map(|it| it.skipped_lines).collect();
        }
        let pairs = excerpts.into_iter().map(|it| (Some(it.old), it.new));
        self.changes = pairs.collect();
    }

    /// The changes for a card. Excerpts become one change again, with their true line numbers.
    pub fn joined_changes(&self) -> Cow<'_, [(Option<String>, String)]> {
        if self.skipped_lines.is_empty() {
            return Cow::Borrowed(&self.changes);
        }
        let placed = self.changes.iter().zip(&self.skipped_lines);
        let (old, new) = excerpt::join(placed.map(|((old, new), &skipped_lines)| ChangedExcerpt {
            skipped_lines,
            old: old.clone().unwrap_or_default(),
            new: new.clone(),
        }));
        Cow::Owned(vec![(Some(old), new)])
    }
}

/// What a patch says about the place of one hunk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HunkAnchor {
    /// A line that comes somewhere before the hunk, such as the start of its function.
    pub after_line: Option<String>,
    pub is_at_end: bool,
    /// The lines that the hunk quotes without changing them, each as its index in the old text and
    /// in the new text.
    pub context_lines: Vec<(usize, usize)>,
}

/// What a look at the disk has shown about an edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DiskFindings {
    /// The file that is really changed, if the path goes through a symlink.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub real_path: Option<String>,
    /// Whether a move lands on a file that exists.
    #[serde(skip_serializing_if = "Not::not")]
    pub overwrites: bool,
    /// Why the changes are still as the agent gave them, and not the file before and after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<PreviewObstacle>,
}

impl DiskFindings {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Why the result of an edit cannot be worked out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PreviewObstacle {
    Remote,
    Credentials,
    Unreadable,
    TooLarge,
    /// The text to replace is not in the file, or is there more than once.
    PlaceUnknown,
}

impl Maskable for FileEdit {
    fn mask_text(&mut self, redactor: &Redactor) {
        let paths = [
            Some(&self.path),
            self.findings.real_path.as_ref(),
            self.moved_from.as_ref(),
        ];
        let for_file = paths.into_iter().find_map(|path| redactor.for_file(path?));
        let for_contents = for_file.as_ref().unwrap_or(redactor);
        self.path.mask_text(redactor);
        self.moved_from.mask_text(redactor);
        self.findings.real_path.mask_text(redactor);
        for (old, new) in &mut self.changes {
            match old {
                Some(old) => for_contents.mask_change(old, new),
                None => new.mask_text(for_contents),
            }
        }
        for anchor in &mut self.anchors {
            anchor.after_line.mask_text(for_contents);
        }
    }
}
