//! Keeps the manual true: `docs/reference.md` is written from the code, and the threat model may name only real tests.

use std::fmt::Write as _;
use std::path::Path;

use clap::CommandFactory as _;
use serde_json::Value;

use crate::app::keymap;
use crate::base::config::Config;
use crate::tools::TOOLS;

fn repository(relative: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn commands(page: &mut String, path: &str, command: &clap::Command) {
    for inner in command.get_subcommands() {
        let path = format!("{path}{} ", inner.get_name());
        if inner.has_subcommands() {
            commands(page, &path, inner);
            continue;
        }
        let word = |argument: &clap::Arg| {
            let value = argument
                .get_value_names()
                .map_or(argument.get_id().as_str().to_uppercase(), |names| {
                    names[0].to_string()
                });
            let word = argument.get_long().map_or(value.clone(), |long| {
                if argument.get_action().takes_values() {
                    format!("--{long} {value}")
                } else {
                    format!("--{long}")
                }
            });
            if argument.is_required_set() {
                word
            } else {
                format!("[{word}]")
            }
        };
        let words: Vec<_> = inner
            .get_arguments()
            .filter(|argument| {
                !argument.is_hide_set() && !argument.is_global_set() && argument.get_id() != "help"
            })
            .map(word)
            .collect();
        let usage = format!("{path}{}", words.join(" "))
            .trim_end()
            .replace('|', "\\|");
        writeln!(page, "| `{usage}` | {} |", inner.get_about().unwrap()).unwrap();
    }
}

fn defaults(page: &mut String, path: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            defaults(
                page,
                format!("{path}.{name}").trim_start_matches('.'),
                field,
            )
        }),
        _ => writeln!(page, "| `{path}` | `{value}` |").unwrap(),
    }
}

#[test]
fn the_reference_is_what_the_code_says() {
    let mut page =
        "# Reference\n\nThis page is written from the code, by `UPDATE_DOCS=1 cargo test the_reference`.\n\n\
        ## Commands\n\nEach takes `--home DIR`, `--json` and `--help`.\n\n| `mudpuppy …` | |\n|---|---|\n"
            .to_owned();
    let mut program = super::Cli::command().disable_help_subcommand(true);
    program.build();
    commands(&mut page, "", &program);
    write!(
        page,
        "\n## Keys\n\n```text\n{}\n```\n\n## Tools\n\n| Tool | Arguments | |\n|---|---|---|\n",
        keymap::help(&[]).join("\n")
    )
    .unwrap();
    for tool in TOOLS {
        let schema = (tool.schema)();
        let is_required = |name: &str| {
            schema
                .get("required")
                .and_then(Value::as_array)
                .is_some_and(|required| required.contains(&name.into()))
        };
        let names = schema["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(|name| format!("`{name}{}`", if is_required(name) { "" } else { "?" }));
        writeln!(
            page,
            "| `{}` | {} | {} |",
            tool.name,
            names.collect::<Vec<_>>().join(", "),
            tool.title
        )
        .unwrap();
    }
    page.push_str("\n## Defaults\n\nDurations are in milliseconds. [Configuration](configuration.md) says what each setting means.\n\n| Key | Default |\n|---|---|\n");
    defaults(&mut page, "", &serde_json::json!(Config::default()));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(repository("docs/reference.md"), &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(repository("docs/reference.md")).unwrap() == page,
        "run: UPDATE_DOCS=1 cargo test the_reference"
    );
}

#[test]
fn the_threat_model_names_only_tests_that_exist() {
    let files = ["src", "tests"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(repository(folder)))
        .flatten();
    let sources: String = files
        .filter(|file| file.path().extension().is_some_and(|ending| ending == "rs"))
        .map(|file| std::fs::read_to_string(file.path()).unwrap())
        .collect();
    let page = std::fs::read_to_string(repository("docs/threat-model.md")).unwrap();
    let named: Vec<_> = page
        .lines()
        .filter_map(|line| line.split(" | ").nth(2))
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();
    let missing: Vec<_> = named
        .iter()
        .filter(|name| !sources.contains(&format!("fn {name}(")))
        .collect();
    assert!(named.len() > 10 && missing.is_empty(), "{missing:?}");
}
