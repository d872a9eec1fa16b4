//! Imports point down, as docs/architecture.md has it.

use std::path::Path;

/// From the bottom. A module may use those of its own layer and below.
const LAYERS: &[&str] = &[
    "model text disk platform stop watch testing",
    "home config editor",
    "store",
    "context",
    "queue limits telegram soul memory heartbeat policy classifier",
    "review upkeep legacy backup setup",
    "startup tools",
    "scheduler mcp hook demo",
    "owner",
    "bot doctor",
    "daemon",
    "app ui",
    "cli fuzz main",
];
/// A tool line in HEARTBEAT.md is checked against the registry.
const EXCEPTION: (&str, &str) = ("heartbeat", "tools");
const CONFINED: &[(&str, &[&str])] = &[
    ("rusqlite::", &["store/"]),
    ("teloxide::", &["bot/"]),
    ("ratatui::", &["ui/", "app/runner.rs"]),
    ("rmcp::", &["mcp/"]),
];

fn layer(module: &str) -> usize {
    let found = LAYERS
        .iter()
        .position(|layer| layer.split(' ').any(|name| name == module));
    found.unwrap_or_else(|| panic!("give `{module}` a layer"))
}

#[test]
fn imports_point_down_and_libraries_stay_in_their_modules() {
    let (root, mut faults) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        Vec::new(),
    );
    for file in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let (name, source) = (
            file.path().strip_prefix(&root).unwrap().to_str().unwrap(),
            std::fs::read_to_string(file.path()).unwrap(),
        );
        let module = name.split(['/', '.']).next().unwrap();
        for after in source.split("crate::").skip(1) {
            let paths = after.strip_prefix('{').map_or(vec![after], |list| {
                list.split('}').next().unwrap().split(", ").collect()
            });
            let used = paths
                .into_iter()
                .map(|path| path.split(|c: char| !c.is_alphanumeric()).next().unwrap());
            let upward =
                used.filter(|used| layer(used) > layer(module) && (module, *used) != EXCEPTION);
            faults.extend(upward.map(|used| format!("{name} uses {used}")));
        }
        let strays = CONFINED.iter().filter(|(library, homes)| {
            source.contains(library) && !homes.iter().any(|home| name.starts_with(home))
        });
        faults.extend(strays.map(|(library, _)| format!("{name} uses {library}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
