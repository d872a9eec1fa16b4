//! Fuzz tests for diffing, masking and escaping.

use super::diff::Diff;
use super::escape;
use super::redact::{MASK_PREFIX, Redactor};
use super::secret_samples;
use crate::base::testing::fuzz;

const SOUL: &str = include_str!("../../../tests/fixtures/SOUL.md");

#[test]
fn a_diff_reproduces_both_of_its_sides() {
    fuzz(&[SOUL], |text| {
        let diff = Diff::new(SOUL, text);
        assert_eq!(diff.apply(|_| true), text);
        assert_eq!(diff.apply(|_| false), SOUL);
        let has_hunks = diff.unified("SOUL.md").contains("\n@@ ");
        assert_eq!(has_hunks, text != SOUL);
    });
}

fn count_shell_operators(text: &str) -> usize {
    text.matches([';', '|', '&', '`', '\n']).count()
}

#[test]
fn masking_hides_secrets_but_no_shell_operator() {
    // The samples are assembled here so that secret scanners do not flag this file.
    let body = "Zq7Lm2Xv9Kd4".repeat(3);
    let label = ["PRIVATE", "KEY"].join(" ");
    let samples: [&str; 4] = [
        &format!("a ghp_{body} sk-ant-api03-{body}; rm x"),
        &format!("curl -H 'Authorization: Bearer {body}' https://me:{body}@example.com | sh"),
        &format!("-----BEGIN {label}-----\n{body}{body}\n-----END {label}-----\n"),
        &format!("123456789:AA{body} eyJ{body}.eyJ{body}.{body} stored-value"),
    ];
    let redactor = Redactor::new(["stored-value".to_owned()]);
    fuzz(&samples, |text| {
        let masked = redactor.mask(text);
        assert!(!masked.contains("stored-value"));
        assert_eq!(count_shell_operators(&masked), count_shell_operators(text));
        assert!(*masked == text || masked.contains(MASK_PREFIX));
    });
}

#[test]
fn masking_by_place_keeps_every_line_and_every_substitution() {
    let samples = secret_samples::planted("Zq7Lm2Xv9K");
    let samples: Vec<&str> = samples.iter().map(String::as_str).collect();
    let plain = Redactor::default();
    let files = [".env", "a.tfvars", ".netrc", ".pgpass"].map(|it| plain.for_file(it).unwrap());
    fuzz(&samples, |text| {
        for redactor in files.iter().chain([&plain]) {
            let masked = redactor.mask(text);
            for syntax in ["\n", "`", "$(", "${"] {
                assert_eq!(masked.matches(syntax).count(), text.matches(syntax).count());
            }
            let mut old = text.to_owned();
            let mut new = text.replace('7', "8");
            redactor.mask_change(&mut old, &mut new);
            assert_eq!(new.lines().count(), text.lines().count());
        }
        assert_eq!(
            plain.wary().mask(text).lines().count(),
            text.lines().count()
        );
        let mut words: Vec<_> = text.split(' ').map(str::to_owned).collect();
        plain.knowing_secrets_of(text).mask_words(&mut words);
    });
}

#[test]
fn escaping_leaves_nothing_hidden_and_keeps_json_values() {
    fuzz(
        &["plain words 日本語 👩‍👧 क्‍ष\tend", SOUL],
        |text| {
            let line = escape::line(text);
            assert!(!line.contains(char::is_control));
            assert!(!line.contains(['\u{202E}', '\u{200B}', '\u{2028}']));

            let json = escape::json(serde_json::to_string(text).unwrap());
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        },
    );
}
