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

#[test]
fn a_mangled_import_is_refused_or_names_only_lines_that_it_has() {
    let samples = [
        "{\"content\": \"Tea\", \"importance\": \"7\", \"createdAt\": 1768478400}\n{\"content\": \"a\"}\n",
        r#"[{"content": "Tea", "id": 7.0, "tags": ["a"], "confidence": "0.5", "expiresAt": null}]"#,
        "# People\n\n### Dana\n- Lives in Lisbon\n  - since May\n- [ ] Call\n- **Phone:** TBD\n",
        "| Name | City |\n|---|:-:|\n| Dana | Lisbon \\| Porto |\n| | |\n\n> A quote\n\n```\ncode\n```\n",
    ];
    fuzz(&samples, |text| {
        let Ok(file) = transfer::parse(text, "import", &Redactor::default()) else {
            return;
        };
        let read = file.memories.iter().filter_map(|memory| memory.line);
        let lines = 1..=text.split(['\n', '\r']).count();
        for line in read.chain(file.skipped.iter().map(|skipped| skipped.line)) {
            assert!(lines.contains(&line), "line {line}");
        }
    });
}
