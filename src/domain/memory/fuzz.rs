//! Feeds mangled samples to the detector, the importer and the query parser.

use super::{detector, transfer};
use crate::base::testing::fuzz;
use crate::base::text::redact::Redactor;
use crate::base::text::terms;

const SOUL: &str = include_str!("../../../tests/fixtures/SOUL.md");
const ORDERS: &str = include_str!("../../../tests/fixtures/detector/orders.txt");
const NOTES: &str = include_str!("../../../tests/fixtures/detector/project-notes.txt");

#[test]
fn mangled_text_causes_no_panic_and_stays_quoted_in_a_query() {
    let samples: Vec<_> = ORDERS.lines().chain(NOTES.lines()).chain([SOUL]).collect();
    fuzz(&samples, |text| {
        detector::detect(text);
        // An error is a valid answer to mangled input.
        _ = transfer::parse(text, "MEMORY.md", &Redactor::default());
        for phrase in terms::quoted_phrases(text) {
            assert_eq!(phrase.matches('"').count(), 2, "{phrase}");
        }
    });
}
