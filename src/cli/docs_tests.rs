//! Keeps the docs true: `docs/reference.md` is generated from the code, and the threat model may
//! name only tests that exist.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory as _};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::args::Cli;
use crate::app::keymap::Keymap;
use crate::base::config::Config;
use crate::tools::{TOOLS, ToolSpec};

fn repository_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn reference_page() -> String {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let commands = command_rows("", &program);
    let keys = Keymap::default().reference().join("\n");
    let tools: String = TOOLS.iter().map(tool_row).collect();
    let defaults = default_rows("", &json!(Config::default()));
    format!(
        "# Reference

This page is written from the code, by `UPDATE_DOCS=1 cargo test the_reference`.

## Commands

Each takes `--home DIR`, `--json` and `--help`.

| `mudpuppy …` | |
|---|---|
{commands}
## Keys

The second column has the names for [`console.keys`](console.md#keys).

```text
{keys}
```

## Tools

| Tool | Arguments | |
|---|---|---|
{tools}
## Defaults

Durations are in milliseconds. [Configuration](configuration.md) says what each setting means.

| Key | Default |
|---|---|
{defaults}"
    )
}

/// A table row for each command under `parent`. `prefix` is the words that lead to `parent`.
fn command_rows(prefix: &str, parent: &Command) -> String {
    let mut rows = String::new();
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set()) {
        let name = format!("{prefix}{}", command.get_name());
        if command.has_subcommands() {
            rows.push_str(&command_rows(&format!("{name} "), command));
            continue;
        }
        let arguments = command.get_arguments().filter(|arg| is_documented(arg));
        let mut words = vec![name];
        words.extend(arguments.map(argument_usage));
        let usage = words.join(" ").replace('|', "\\|");
        writeln!(rows, "| `{usage}` | {} |", command.get_about().unwrap()).unwrap();
    }
    rows
}

fn is_documented(argument: &Arg) -> bool {
    !argument.is_hide_set() && !argument.is_global_set() && argument.get_id() != "help"
}

fn argument_usage(argument: &Arg) -> String {
    let value = match argument.get_value_names() {
        Some(names) => names[0].to_string(),
        None => argument.get_id().as_str().to_uppercase(),
    };
    let usage = match argument.get_long() {
        Some(flag) if argument.get_action().takes_values() => format!("--{flag} {value}"),
        Some(flag) => format!("--{flag}"),
        None => value,
    };
    if argument.is_required_set() {
        usage
    } else {
        format!("[{usage}]")
    }
}

fn tool_row(tool: &ToolSpec) -> String {
    let schema = Value::Object((tool.schema)());
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let mut arguments = Vec::new();
    for name in schema["properties"].as_object().unwrap().keys() {
        if required.contains(&json!(name)) {
            arguments.push(format!("`{name}`"));
        } else {
            arguments.push(format!("`{name}?`"));
        }
    }
    let arguments = arguments.join(", ");
    format!("| `{}` | {arguments} | {} |\n", tool.name, tool.title)
}

/// A table row for each setting in `value`, which is the part of the settings at `key`.
fn default_rows(key: &str, value: &Value) -> String {
    let Value::Object(fields) = value else {
        return format!("| `{key}` | `{value}` |\n");
    };
    let mut rows = String::new();
    for (name, field) in fields {
        let field_key = format!("{key}.{name}");
        rows.push_str(&default_rows(field_key.trim_start_matches('.'), field));
    }
    rows
}

#[test]
fn the_reference_matches_the_code() {
    let path = repository_path("docs/reference.md");
    let page = reference_page();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == page,
        "docs/reference.md is out of date; run: UPDATE_DOCS=1 cargo test the_reference"
    );
}

fn all_rust_source() -> String {
    let mut source = String::new();
    for folder in ["src", "tests"] {
        for entry in WalkDir::new(repository_path(folder)) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                source.push_str(&fs::read_to_string(path).unwrap());
            }
        }
    }
    source
}

#[test]
fn the_threat_model_names_only_tests_that_exist() {
    let page = fs::read_to_string(repository_path("docs/threat-model.md")).unwrap();
    // The third column of each table names tests, in backticks.
    let test_names: Vec<_> = page
        .lines()
        .filter_map(|line| line.split(" | ").nth(2))
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();
    assert!(test_names.len() > 10, "has the table's layout changed?");

    let source = all_rust_source();
    let missing: Vec<_> = test_names
        .iter()
        .filter(|name| !source.contains(&format!("fn {name}(")))
        .collect();
    assert!(missing.is_empty(), "no such tests: {missing:?}");
}
