//! What a host's call would do to one file.

use serde::{Deserialize, Serialize};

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
}

impl Maskable for FileEdit {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.path.mask_text(redactor);
        for (old, new) in &mut self.changes {
            old.mask_text(redactor);
            new.mask_text(redactor);
        }
    }
}
