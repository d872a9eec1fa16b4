//! Tasks that are defined in JSON or TOML.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use toml_edit::{Document, Item};

use super::{MAX_ADDED_BYTES, Task};

/// What a package manager runs when it installs a project's dependencies.
const INSTALL_SCRIPTS: &[&str] = &["prepare"];

/// A script of `package.json` or `composer.json`, or a task of `deno.json`.
pub(super) fn json_task(text: &str, name: &str) -> Task {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok();
    let file = root
        .and_then(|root| root.to_serde_value())
        .unwrap_or_default();
    let mut names = vec![format!("pre{name}"), name.to_owned(), format!("post{name}")];
    if name == "install" {
        names.extend(INSTALL_SCRIPTS.iter().map(|it| (*it).to_owned()));
    }
    let mut task = Task::default();
    for name in &names {
        for definition in [&file["scripts"][name], &file["tasks"][name]] {
            task.dependencies
                .extend(json_strings(&definition["dependencies"]));
            for script in json_strings(definition).chain(json_strings(&definition["command"])) {
                if task.added_bytes <= MAX_ADDED_BYTES {
                    let started = scripts_started_by(&script, &file["scripts"]);
                    task.added_bytes += started.iter().map(String::len).sum::<usize>();
                    task.dependencies.extend(started);
                }
                task.lines.push(format!("{name}: {script}"));
                task.scripts.push(script);
            }
        }
    }
    task
}

fn json_strings(value: &Value) -> impl Iterator<Item = String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned)
}

/// The other scripts that composer's `@name`, `run-s a b:*` or `concurrently npm:a` start.
fn scripts_started_by(script: &str, scripts: &Value) -> Vec<String> {
    let starters = ["@", "run-s ", "run-p ", "npm-run-all ", "concurrently "];
    if !starters.iter().any(|it| script.starts_with(it)) {
        return Vec::new();
    }
    let is_started = |name: &&String| {
        script
            .split(['@', ' ', '"', '\''])
            .map(|it| it.trim_start_matches("npm:"))
            .any(|word| match word.split_once('*') {
                Some((start, _)) => name.starts_with(start),
                None => *name == word,
            })
    };
    let names = scripts.as_object().into_iter().flat_map(|it| it.keys());
    names.filter(is_started).cloned().collect()
}

pub(super) fn mise_task(text: &str, name: &str) -> Task {
    let Ok(file) = Document::parse(text) else {
        return Task::default();
    };
    let Some(task) = file.get("tasks").and_then(|tasks| tasks.get(name)) else {
        return Task::default();
    };
    let strings_at = |key: &str| task.get(key).map(toml_strings).unwrap_or_default();
    let scripts = [toml_strings(task), strings_at("run"), strings_at("file")].concat();
    Task {
        lines: scripts.iter().map(|it| format!("{name}: {it}")).collect(),
        scripts,
        dependencies: [strings_at("depends"), strings_at("depends_post")].concat(),
        added_bytes: 0,
    }
}

fn toml_strings(item: &Item) -> Vec<String> {
    let items = item.as_array().into_iter().flatten();
    let strings = item
        .as_str()
        .into_iter()
        .chain(items.filter_map(|it| it.as_str()));
    strings.map(str::to_owned).collect()
}
