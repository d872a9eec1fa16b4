//! A host is one file or folder, and one row in a list. No other code may know a host by its name.

use std::path::Path;

use crate::support::hook::{HOSTS, PLUGIN_HOSTS};

/// The paths under `src` that may name hosts, besides each host's own.
const EXEMPT: &[&str] = &[
    "hosts/mod.rs",
    // Self-protection guards the settings of any agent program, whether it is supported or not.
    "domain/gate/policy",
];

/// The names of the files and folders that hold only tests.
const TEST_MODULES: &[&str] = &["fuzz", "testing", "tests"];

fn is_exempt(path: &Path) -> bool {
    let is_host_file = |host: &&str| path.with_extension("").starts_with(format!("hosts/{host}"));
    let module = path.with_extension("");
    let is_in_module = |name: &&str| module.iter().any(|part| part == *name);
    HOSTS.iter().chain(&PLUGIN_HOSTS).any(is_host_file)
        || EXEMPT.iter().any(|exempt| path.starts_with(exempt))
        || TEST_MODULES.iter().any(is_in_module)
}

fn names_a_host(line: &str) -> bool {
    let line = line.to_lowercase();
    HOSTS.iter().chain(&PLUGIN_HOSTS).any(|&host| match host {
        // These occur in other words, so they count only as a string or as the settings folder.
        "cursor" => line.contains("\"cursor\"") || line.contains("\".cursor"),
        "pi" => line.contains("\"pi\"") || line.contains("\".pi"),
        _ => line.contains(host),
    })
}

#[test]
fn only_a_hosts_own_file_names_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap();
        if path.extension().is_none_or(|extension| extension != "rs") || is_exempt(relative) {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for line in source.lines().take_while(|line| *line != "mod tests {") {
            let is_comment = line.trim_start().starts_with("//");
            if !is_comment && names_a_host(line) {
                found.push(format!("{}: {}", relative.display(), line.trim()));
            }
        }
    }
    assert!(found.is_empty(), "use the Host trait instead: {found:#?}");
}
