//! Imports point down, as `docs/architecture.md` describes.

use std::collections::BTreeSet;
use std::path::Path;

/// For each folder that is layered, its modules from the bottom up. A module may use only those
/// before it, so there can be no cycle.
const LAYERS: &[(&[&str], &[&str])] = &[
    (
        &[],
        &[
            "base", "store", "domain", "tools", "hosts", "owner", "bot", "daemon", "app", "ui",
            "cli", "main",
        ],
    ),
    (
        &["base"],
        &["testing", "text", "model", "os", "config", "log"],
    ),
    (
        &["domain"],
        &[
            "context",
            "testing",
            "outbox",
            "pulse",
            "requests",
            "soul",
            "memory",
            "sessions",
            "notices",
            "telegram",
            "gate",
            "pruning",
            "heartbeat",
            "review",
            "home",
        ],
    ),
];

/// Modules that must not use some of what is below them.
const FORBIDDEN: &[(&str, &[&str])] = &[
    (
        "domain::gate::policy",
        &["domain::requests", "domain::telegram", "domain::outbox"],
    ),
    ("ui", &["store::Store", "domain::context", "base::os"]),
];

/// Crates that only some modules may use.
const CONFINED: &[(&str, &[&str])] = &[
    ("rusqlite", &["store"]),
    ("teloxide", &["bot"]),
    ("rmcp", &["hosts::mcp"]),
    ("ratatui", &["ui", "app"]),
];

type ModulePath = Vec<String>;

pub struct SourceFile {
    pub module: ModulePath,
    pub text: String,
}

pub fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().with_extension("");
            let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
            files.push(SourceFile {
                module: parts.filter(|part| part != "mod").collect(),
                text: std::fs::read_to_string(path).unwrap(),
            });
        }
    }
    files
}

/// Expands the path at the start of `text`, with any `{…}` groups, and returns the rest.
fn expand<'a>(prefix: &[String], text: &'a str, paths: &mut Vec<ModulePath>) -> &'a str {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        loop {
            rest = expand(prefix, rest, paths);
            let end = rest.find([',', '}']).unwrap();
            if rest[end..].starts_with('}') {
                return &rest[end + 1..];
            }
            rest = &rest[end + 1..];
        }
    }
    let length = text
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(text.len());
    let (name, rest) = text.split_at(length);
    let mut path = prefix.to_vec();
    match name {
        "" => return rest,
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        _ => path.push(name.to_owned()),
    }
    match rest.strip_prefix("::") {
        Some(rest) => expand(&path, rest, paths),
        None => {
            paths.push(path);
            rest
        }
    }
}

impl SourceFile {
    /// Every path that starts with `crate` or `super`, made absolute.
    fn used_paths(&self) -> Vec<ModulePath> {
        let mut paths = Vec::new();
        let tests_start = self.text.find("\nmod tests {").unwrap_or(usize::MAX);
        for start in ["crate::", "super::"] {
            for (at, _) in self.text.match_indices(start) {
                if self.text[..at].ends_with("::") {
                    continue;
                }
                let mut module = self.module.clone();
                if at > tests_start {
                    module.push("tests".to_owned());
                }
                expand(&module, &self.text[at..], &mut paths);
            }
        }
        paths
    }

    fn faults(&self) -> BTreeSet<String> {
        let name = self.module.join("::");
        let mut faults = BTreeSet::new();
        for used in self.used_paths() {
            if points_up(&self.module, &used) || is_forbidden(&self.module, &used) {
                faults.insert(format!("{name} uses {}", used.join("::")));
            }
        }
        for (library, allowed) in CONFINED {
            let is_allowed = allowed.iter().any(|module| is_within(&self.module, module));
            if !is_allowed && self.text.contains(&format!("{library}::")) {
                faults.insert(format!("{name} uses {library}"));
            }
        }
        faults
    }
}

fn is_within(path: &[String], module: &str) -> bool {
    let module: Vec<_> = module.split("::").map(str::to_owned).collect();
    path.starts_with(&module)
}

fn is_forbidden(from: &[String], to: &[String]) -> bool {
    FORBIDDEN.iter().any(|(module, forbidden)| {
        is_within(from, module) && forbidden.iter().any(|target| is_within(to, target))
    })
}

fn points_up(from: &[String], to: &[String]) -> bool {
    LAYERS.iter().any(|(folder, order)| {
        let height = |path: &[String]| {
            let name = path.get(folder.len())?;
            if path[..folder.len()] != **folder {
                return None;
            }
            let position = order.iter().position(|listed| listed == name);
            Some(position.unwrap_or_else(|| panic!("give `{name}` a place in LAYERS")))
        };
        height(from)
            .zip(height(to))
            .is_some_and(|(from, to)| to > from)
    })
}

#[test]
fn imports_point_down_and_libraries_stay_in_their_modules() {
    let faults: Vec<_> = source_files().iter().flat_map(SourceFile::faults).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_top_of_src_holds_only_the_layers() {
    let found: BTreeSet<_> = source_files()
        .into_iter()
        .map(|file| file.module[0].clone())
        .collect();
    let layers: BTreeSet<_> = LAYERS[0].1.iter().map(|name| name.to_string()).collect();
    assert_eq!(found, layers);
}

#[test]
fn a_wrong_import_is_found_however_it_is_written() {
    let cases = [
        (
            "store::requests",
            "use crate::domain::context::Context;",
            "domain::context::Context",
        ),
        ("tools::soul", "crate::owner::halt()", "owner::halt"),
        (
            "tools",
            "use crate::{base::{os, text}, owner as person,};",
            "owner",
        ),
        (
            "domain::soul::drift",
            "use super::super::memory;",
            "domain::memory",
        ),
        (
            "domain::gate::policy",
            "use crate::domain::{requests::queue};",
            "domain::requests::queue",
        ),
        ("domain::memory", "use rusqlite::params;", "rusqlite"),
    ];
    for (module, text, used) in cases {
        let file = SourceFile {
            module: module.split("::").map(str::to_owned).collect(),
            text: text.to_owned(),
        };
        assert_eq!(
            file.faults(),
            BTreeSet::from([format!("{module} uses {used}")])
        );
    }
}
