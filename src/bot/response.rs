//! Reads an answer of Telegram's that a strict JSON parser refuses.
//!
//! One answer holds up to a hundred updates, so one bad value must not make all of it unreadable.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::{Number, Value};

use crate::base::text::json;

/// serde_json gives up at 128.
const MAX_DEPTH: usize = 100;
/// The same character stands for half an emoji, so a reader has only one sign of loss to look for.
const LOST_VALUE: &str = "\"\u{FFFD}\"";

/// Returns `None` if this is not JSON at all.
pub fn parse(raw: &str) -> Option<Value> {
    let repaired = json::repair(raw.as_bytes());
    serde_json::from_str(&without_extremes(&repaired)?).ok()
}

/// Replaces what is nested too deeply, and numbers that are out of range.
fn without_extremes(text: &str) -> Option<String> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut kept = String::with_capacity(text.len());
    let mut depth = 0_usize;
    while let Some(token) = scanner.scan().ok()? {
        let source = text.get(scanner.token_start()..scanner.token_end())?;
        let opens = matches!(token, Token::OpenBrace | Token::OpenBracket);
        let is_out_of_range =
            matches!(token, Token::Number(_)) && source.parse::<Number>().is_err();
        if depth <= MAX_DEPTH {
            let is_lost = is_out_of_range || (opens && depth == MAX_DEPTH);
            kept.push_str(if is_lost { LOST_VALUE } else { source });
        }
        if opens {
            depth += 1;
        } else if matches!(token, Token::CloseBrace | Token::CloseBracket) {
            depth = depth.checked_sub(1)?;
        }
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_value_costs_only_itself() {
        let deep = format!("{}1{}", "[".repeat(500), "]".repeat(500));
        let raw = format!(r#"["日本 \ud83c", {deep}, 1e999, {{"a": "\"]", "b": -1.5}}]"#);
        let values = parse(&raw).unwrap();
        assert_eq!(values[0], "日本 \u{FFFD}");
        assert!(values[1].to_string().contains('\u{FFFD}'));
        assert_eq!(values[2], "\u{FFFD}");
        assert_eq!(values[3], serde_json::json!({"a": "\"]", "b": -1.5}));
    }

    #[test]
    fn what_is_not_json_is_refused() {
        for raw in ["", "<html>Bad Gateway</html>", r#"{"ok": true"#, "]"] {
            assert_eq!(parse(raw), None, "{raw}");
        }
    }
}
