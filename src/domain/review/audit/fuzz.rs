//! Feeds mangled samples to the parsers of times and of filters.

use super::period::period;
use super::query::{AuditQuery, QueryTerm, with_term};
use crate::base::testing::fuzz;

#[test]
fn a_mangled_time_is_refused_or_names_a_period_that_can_be_shown() {
    let now = "2026-03-30T10:15[Europe/Berlin]".parse().unwrap();
    #[rustfmt::skip]
    let samples = [
        "2h", "90m ago", "1w 3d", "9000y", "yesterday 23:00", "9:30", "2026-03-29T02:30:05",
        "9999-12-31", "2026-01-31T14:30:00+01:00", "P1Y2M",
    ];
    fuzz(&samples, |text| {
        if let Ok(named) = period(Some(text), Some(text), &now) {
            assert!(named.start() <= named.end());
            assert!(!named.start().date_and_time().is_empty());
            assert!(!named.end().date_and_time().is_empty());
        }
    });
}

#[test]
fn a_key_that_sets_a_term_leaves_the_rest_of_a_mangled_filter_alone() {
    let samples = [
        r#"project:"my shop" since:2h failed "git push""#,
        "session:7c1e until:yesterday effect:risky https://example.com",
    ];
    fuzz(&samples, |filter| {
        let Ok(before) = AuditQuery::parse(filter) else {
            return;
        };
        let edited = with_term(filter, QueryTerm::Session, Some("9f"));
        let after = AuditQuery::parse(&edited).unwrap();
        assert_eq!(after.session.as_deref(), Some("9f"));
        assert_eq!(after.only_failures, before.only_failures);
        assert_eq!(after.since.is_some(), before.since.is_some());
    });
}
