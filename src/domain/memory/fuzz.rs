//! Feeds the detector, the importer and the query parser with mangled samples.

use crate::base::testing::fuzz;

const SOUL: &str = include_str!("../../../tests/fixtures/SOUL.md");

#[test]
fn memories() {
    let samples: Vec<_> = include_str!("../../../tests/fixtures/detector/orders.txt")
        .lines()
        .chain([SOUL])
        .collect();
    fuzz(&samples, |text| {
        super::detector::detect(text);
        _ = super::transfer::parse(text, "MEMORY.md");
        assert!(
            crate::base::text::terms::quoted_phrases(text)
                .iter()
                .all(|phrase| phrase.matches('"').count() == 2)
        );
    });
}
