//! The extensions of JSON that a host accepts in its settings.
//!
//! Setup can edit a file that has any of them, while the host may refuse that whole file.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde::de::IgnoredAny;

use super::edit::read_settings_file;
use crate::base::text::encoding::DecodedText;

#[derive(Clone, Copy)]
pub struct JsonDialect {
    pub accepts_comments: bool,
    pub accepts_byte_order_mark: bool,
    /// Whether the host was seen to refuse what is not accepted here. If not, it only may.
    pub is_confirmed: bool,
}

impl JsonDialect {
    /// What the file has that the host refuses. It completes "the file has …".
    pub fn fault_in(self, path: &Path) -> Option<&'static str> {
        // A file that cannot be read at all is reported by whoever needs its content.
        let bytes = read_settings_file(path).ok()??;
        if !self.accepts_byte_order_mark && encoding_rs::Encoding::for_bom(&bytes).is_some() {
            return Some("a byte-order mark");
        }
        let text = DecodedText::lossy(&bytes).text;
        if text.trim().is_empty() || serde_json::from_str::<IgnoredAny>(&text).is_ok() {
            return None;
        }
        if !self.accepts_comments {
            return Some("comments or stray commas");
        }
        let parses = |allow_trailing_commas| {
            let options = ParseOptions {
                allow_trailing_commas,
                ..ParseOptions::default()
            };
            jsonc_parser::parse_to_value(&text, &options).is_ok()
        };
        (parses(true) && !parses(false)).then_some("a trailing comma")
    }
}
