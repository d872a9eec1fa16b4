//! Tells a reply that has nothing to report from one that the owner has to see.

use super::QUIET_REPLY;
use super::words::{PlainText, word_lists};

word_lists!("quiet-replies.txt": NOTHING_TO_REPORT = "nothing to report", ASIDES = "asides");

/// Any other symbol, such as a question mark or a warning sign, may be the whole message.
const HARMLESS_SYMBOLS: &str = "`*_~\"'.,;:!-()[]<>#“”‘’–—…。，！：✅✓✔👍\u{FE0F}";

/// Whether the reply is empty, or is the quiet word alone in any emphasis.
pub fn is_blank(reply: &str) -> bool {
    reply.is_empty() || words_beside_quiet_word(reply).is_some_and(|words| words.is_empty())
}

/// Whether the reply starts or ends with the quiet word, and otherwise says only that there is
/// nothing to report. Models also append that word to real alerts, so every other word counts.
pub fn is_quiet(reply: &str) -> bool {
    let Some(words) = words_beside_quiet_word(reply) else {
        return false;
    };
    let mut rest = words.as_str();
    while !rest.is_empty() {
        let known = NOTHING_TO_REPORT.strip_from(rest);
        match known.or_else(|| ASIDES.strip_from(rest)) {
            Some(after) => rest = after,
            None => return false,
        }
    }
    true
}

fn words_beside_quiet_word(reply: &str) -> Option<String> {
    let is_harmless =
        |c: char| c.is_alphanumeric() || c.is_whitespace() || HARMLESS_SYMBOLS.contains(c);
    // Markdown may escape the underscore.
    let reply = reply.replace("\\_", "_");
    if !reply.contains(QUIET_REPLY) || !reply.chars().all(is_harmless) {
        return None;
    }
    let plain = PlainText::of(&reply);
    let quiet_word = PlainText::of(QUIET_REPLY);
    let after = plain.as_str().strip_prefix(quiet_word.as_str());
    let words = after.or_else(|| plain.as_str().strip_suffix(quiet_word.as_str()))?;
    Some(words.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::{is_blank, is_quiet};

    #[test]
    fn a_reply_that_only_says_all_is_well_is_quiet() {
        for reply in [
            "Nothing to report.\n\nHEARTBEAT_OK",
            "**HEARTBEAT_OK** — all clear, no new mail today ✅",
            "I checked, and there's nothing new. _HEARTBEAT\\_OK_",
            "一切正常。HEARTBEAT_OK",
        ] {
            assert!(is_quiet(reply) && !is_blank(reply), "{reply}");
        }
        assert!(is_blank("<`HEARTBEAT_OK`>."));
    }

    #[test]
    fn an_alert_is_not_quiet_for_having_the_word() {
        for reply in [
            "The disk is full. HEARTBEAT_OK",
            "HEARTBEAT_OK\nNothing to report, except that the backup failed.",
            "Not all good. HEARTBEAT_OK",
            "No backups today. HEARTBEAT_OK",
            "🚨 HEARTBEAT_OK",
            "All good? HEARTBEAT_OK",
            "Nothing to report.",
        ] {
            assert!(!is_quiet(reply) && !is_blank(reply), "{reply}");
        }
    }
}
