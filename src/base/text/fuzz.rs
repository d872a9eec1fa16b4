//! Feeds the text functions with mangled samples.

use super::diff::Diff;
use super::escape;
use super::redact::{MASK_PREFIX, Redactor};
use crate::base::testing::fuzz;

const SOUL: &str = include_str!("../../../tests/fixtures/SOUL.md");

#[test]
fn diffs() {
    fuzz(&[SOUL], |text| {
        let diff = Diff::new(SOUL, text);
        assert_eq!(
            (
                diff.apply(|_| true).as_str(),
                diff.apply(|_| false).as_str()
            ),
            (text, SOUL)
        );
        assert_eq!(diff.unified("SOUL.md").contains("\n@@ "), text != SOUL);
    });
}

#[test]
fn the_redactor() {
    let body = "Zq7Lm2Xv9Kd4".repeat(3);
    let samples = [
        format!("a ghp_{body} sk-ant-api03-{body}; rm x"),
        format!("curl -H 'Authorization: Bearer {body}' https://me:{body}@example.com | sh"),
        format!(
            "-----BEGIN {0} KEY-----\n{body}{body}\n-----END {0} KEY-----\n",
            "PRIVATE"
        ),
        format!("123456789:AA{body} eyJ{body}.eyJ{body}.{body} stored-value"),
    ];
    let redactor = Redactor::new(["stored-value".to_owned()]);
    fuzz(&samples.each_ref().map(String::as_str), |text| {
        let (masked, signs) = (redactor.mask(text), |text: &str| {
            text.matches([';', '|', '&', '`', '\n']).count()
        });
        assert!(!masked.contains("stored-value") && signs(&masked) == signs(text));
        assert!(*masked == text || masked.contains(MASK_PREFIX));
    });
}

#[test]
fn escaping() {
    fuzz(
        &["plain words 日本語 👩‍👧 क्‍ष\tend", SOUL],
        |text| {
            let line = escape::line(text);
            assert!(!line.contains(
                |c: char| c.is_control() || ['\u{202E}', '\u{200B}', '\u{2028}'].contains(&c)
            ));
            assert_eq!(
                serde_json::from_str::<String>(&escape::json(serde_json::json!(text).to_string()))
                    .unwrap(),
                text
            );
        },
    );
}
