//! One name has one meaning: no two public types share a name.

use std::collections::BTreeMap;

use crate::layers::source_files;

/// The name of the type that a line declares, if it is visible outside its module.
fn declared_type(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let is_public = words.next()?.starts_with("pub");
    let is_type = ["struct", "enum", "trait", "type"].contains(&words.next()?);
    let name = words.next()?.split(['<', '(', ':', ';']).next()?;
    (is_public && is_type).then_some(name)
}

#[test]
fn no_two_public_types_share_a_name() {
    let files = source_files();
    let mut modules_by_type: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in &files {
        for name in file.text.lines().filter_map(declared_type) {
            let modules = modules_by_type.entry(name).or_default();
            modules.push(file.module.join("::"));
        }
    }
    assert!(modules_by_type.contains_key("Request"));
    modules_by_type.retain(|_, modules| modules.len() > 1);
    assert!(modules_by_type.is_empty(), "{modules_by_type:#?}");
}
