//! Reads an answer of Telegram's that a strict JSON parser refuses.
//!
//! One answer holds up to a hundred updates, so one bad value must not make all of it unreadable.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::{Number, Value};

use crate::base::text::json;

/// serde_json gives up at 128.
const MAX_DEPTH: usize = 100;
/// Stands for a lost value or half an emoji. People can send U+FFFD, so this is one of the code
/// points that Unicode keeps for a program's own use.
pub const LOSS_MARK: char = '\u{FDD0}';
const LOSS_ESCAPE: &str = r"\ufdd0";
const LOST_VALUE: &str = r#""\ufdd0""#;

/// Returns `None` if this is not JSON at all.
pub fn parse(raw: &str) -> Option<Value> {
    serde_json::from_str(&without_extremes(&without_half_characters(raw))?).ok()
}

fn without_half_characters(raw: &str) -> String {
    let repaired = json::repair(raw.as_bytes());
    // A repair drops the BOM, and moves nothing else.
    let original = raw.strip_prefix('\u{FEFF}').unwrap_or(raw);
    let mut marked = repaired.to_string();
    for (start, escape) in repaired.match_indices(r"\ufffd") {
        let place = start..start + escape.len();
        if original.get(place.clone()) != Some(escape) {
            marked.replace_range(place, LOSS_ESCAPE);
        }
    }
    marked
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
        let raw = format!(r#"["日本 \ufffd\ud83c", {deep}, 1e999, {{"a": "\"]", "b": -1.5}}]"#);
        let values = parse(&raw).unwrap();
        assert_eq!(values[0], "日本 \u{FFFD}\u{FDD0}");
        assert!(values[1].to_string().contains(LOSS_MARK));
        assert_eq!(values[2], LOSS_MARK.to_string());
        assert_eq!(values[3], serde_json::json!({"a": "\"]", "b": -1.5}));
    }

    #[test]
    fn what_is_not_json_is_refused() {
        for raw in ["", "<html>Bad Gateway</html>", r#"{"ok": true"#, "]"] {
            assert_eq!(parse(raw), None, "{raw}");
        }
    }
}
