//! Turns the files in `assets/programs` into a sorted table, so that a hook parses none of them.
//!
//! Each row has the places, in one long text, of a command's name and of its entry as JSON. A row
//! with pointers would have to be relocated at every start. `docs/programs.md` describes the files.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const FOLDER: &str = "assets/programs";
/// The keys whose text may name a set of options.
const OPTION_KEYS: &[&str] = &["options", "global-options", "with", "and-with", "without"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Table = BTreeMap<String, String>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut table = Table::new();
    for file in fs::read_dir(FOLDER)? {
        let path = file?.path();
        if path.extension().is_some_and(|it| it == "toml") {
            add_file(&mut table, &path).map_err(|error| format!("{}: {error}", path.display()))?;
        }
    }
    add_missing_parents(&mut table);

    let mut text = String::new();
    let mut places = BTreeMap::new();
    let mut rows = Vec::new();
    for (name, entry) in &table {
        // The names of one entry share its text.
        rows.push([name, entry].map(|piece| {
            *places.entry(piece).or_insert_with(|| {
                text.push_str(piece);
                [text.len() - piece.len(), text.len()]
            })
        }));
    }
    let output = PathBuf::from(std::env::var("OUT_DIR")?);
    fs::write(output.join("programs.txt"), text)?;
    Ok(fs::write(output.join("programs.rs"), format!("&{rows:?}"))?)
}

fn add_file(table: &mut Table, path: &Path) -> Result<()> {
    let file: Value = toml_edit::de::from_str(&fs::read_to_string(path)?)?;
    for entry in file["command"].as_array().ok_or("it has no [[command]]")? {
        let mut entry = entry.clone();
        expand_sets(&mut entry, &file["option-sets"])?;
        let names = match entry.as_object_mut().and_then(|keys| keys.remove("name")) {
            Some(Value::Array(names)) => names,
            name => vec![name.unwrap_or_default()],
        };
        for name in names {
            for spelling in spellings(name.as_str().ok_or("a command has no name")?) {
                if table.insert(spelling.clone(), entry.to_string()).is_some() {
                    return Err(format!("`{spelling}` has two entries").into());
                }
            }
        }
    }
    Ok(())
}

/// Replaces each `@name` in the options of an entry and of its forms.
fn expand_sets(entry: &mut Value, sets: &Value) -> Result<()> {
    for key in OPTION_KEYS {
        if let Some(Value::String(options)) = entry.get_mut(key) {
            *options = expand_options(options, sets)?;
        }
    }
    if let Some(Value::Array(forms)) = entry.get_mut("form") {
        for form in forms {
            expand_sets(form, sets)?;
        }
    }
    Ok(())
}

fn expand_options(options: &str, sets: &Value) -> Result<String> {
    let mut expanded = Vec::new();
    for option in options.split_whitespace() {
        expanded.push(match option.strip_prefix('@') {
            Some(name) => {
                let set = sets[name].as_str();
                expand_options(set.ok_or(format!("there is no set `{name}`"))?, sets)?
            }
            None => option.to_owned(),
        });
    }
    Ok(expanded.join(" "))
}

/// Turns `git remote rm|remove` into `git remote rm` and `git remote remove`.
fn spellings(name: &str) -> Vec<String> {
    let mut names = vec![Vec::new()];
    for word in name.split_whitespace() {
        let extend = |start: &Vec<_>| -> Vec<Vec<_>> {
            let choices = word.split('|');
            choices.map(|it| [start, &[it][..]].concat()).collect()
        };
        names = names.iter().flat_map(extend).collect();
    }
    names.iter().map(|words| words.join(" ")).collect()
}

/// A name is looked up one word at a time, so `git remote add` needs an entry for `git remote`.
fn add_missing_parents(table: &mut Table) {
    let names: Vec<String> = table.keys().cloned().collect();
    for name in names {
        for (end, _) in name.match_indices(' ') {
            let entry = json!({"effect": "unknown", "placeholder": true});
            table
                .entry(name[..end].to_owned())
                .or_insert(entry.to_string());
        }
    }
}
