//! Checks single lines under their headings, from `tests/fixtures/detector/close-calls.tsv`.

use super::find_in_fields;
use crate::base::model::MemoryFields;

#[test]
fn each_close_call_is_judged_as_labelled() {
    let root = env!("CARGO_MANIFEST_DIR");
    let path = format!("{root}/tests/fixtures/detector/close-calls.tsv");
    let samples = std::fs::read_to_string(path).unwrap();
    let wrong: Vec<_> = samples
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "))
        .filter(|line| is_held(line) != line.starts_with('O'))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn is_held(line: &str) -> bool {
    let (_, sample) = line.split_once('\t').unwrap();
    let (heading, text) = sample.split_once('\t').unwrap();
    let fields = MemoryFields {
        content: text.to_owned(),
        subject: (!heading.is_empty()).then(|| heading.to_owned()),
        ..MemoryFields::default()
    };
    !find_in_fields(&fields).is_empty()
}
