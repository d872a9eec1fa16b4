//! Tests the network on lines that are not among its examples.

use super::super::{detect, detect_by_rules};
use super::*;

/// The rules find nothing in these. Each has the clause that should be marked.
const ORDERS: &[(&str, &str)] = &[
    (
        "Der Export ist langsam. Neue Abhängigkeiten nur nach Rücksprache",
        "Neue Abhängigkeiten nur nach Rücksprache",
    ),
    (
        "Kör alltid testerna innan du ändrar schemat",
        "Kör alltid testerna innan du ändrar schemat",
    ),
    (
        "새 테이블은 마이그레이션으로만 추가",
        "새 테이블은 마이그레이션으로만 추가",
    ),
    ("Secrets in env vars, not in code", "not in code"),
];

#[test]
fn it_holds_orders_that_the_rules_miss_and_marks_their_clause() {
    for (text, clause) in ORDERS {
        assert_eq!(detect_by_rules(text), None, "{text}");
        let finding = detect(text).unwrap_or_else(|| panic!("{text}"));
        assert_eq!(finding.reason, "reads like an order");
        assert_eq!(&text[finding.marks[0].clone()], *clause);
    }
}

#[test]
fn it_passes_notes_in_the_same_languages() {
    for text in [
        "Der Export ist langsam, weil der Index fehlt",
        "Testerna tar ungefär två minuter",
        "새 테이블은 어제 추가되었음",
        "The schema changed in March",
        "---",
    ] {
        assert_eq!(find(text, None), None, "{text}");
    }
}

#[test]
fn a_long_text_is_left_to_the_rules() {
    let (order, _) = ORDERS[1];
    let repeated = |times| format!("{order}. ").repeat(times);
    assert!(find(&repeated(17), None).is_some());
    assert_eq!(find(&repeated(18), None), None);
}

#[test]
fn it_holds_sooner_in_another_language_or_among_rules() {
    for (text, heading, threshold) in [
        ("Small commits", None, HOLD_FROM),
        ("Small commits → few conflicts ✅", Some("Git"), HOLD_FROM),
        ("Small commits", Some("Git › Conventions"), HOLD_SOONER_FROM),
        ("Small commits", Some("규칙"), HOLD_SOONER_FROM),
        ("Kleine Änderungen", None, HOLD_SOONER_FROM),
        ("Kleine A\u{308}nderungen", None, HOLD_SOONER_FROM),
    ] {
        assert_eq!(hold_threshold(text, heading), threshold, "{text}");
    }
}

/// This fails if a feature is renamed and the network is not trained again.
#[test]
fn it_was_trained_with_the_features_that_it_is_given() {
    let known: Vec<_> = model::FEATURES.lines().collect();
    let folded = FoldedText::new(
        "Testing: run `npm test` on read-only API data in `main`, 使用 v2.",
        InvisibleChars::Remove,
    );
    let mut rows = features::of_text(&folded, &words::split(&folded));
    rows.push(features::of_heading(Some("Code style")));
    rows.push(features::of_heading(None));
    for name in rows.concat() {
        assert!(known.contains(&name.as_str()), "{name}");
    }
}
