//! What a task's name says about it.

use crate::base::model::effect::Effect;

#[rustfmt::skip]
const ROUTINE_WORDS: &[&str] = &[
    "test", "tests", "spec", "unit", "e2e", "lint", "lints", "clippy", "vet", "check", "checks",
    "typecheck", "types", "tsc", "fmt", "format", "fix", "prettier", "eslint", "build", "compile",
    "assemble", "package", "bundle", "verify", "validate", "clean", "doc", "docs", "coverage",
    "cov", "cover", "bench", "all", "ci", "gen", "generate", "codegen", "tidy", "help", "spotless",
];
#[rustfmt::skip]
const OUTWARD_WORDS: &[&str] = &[
    "deploy", "publish", "release", "push", "upload", "ship", "promote", "rollout", "migrate",
    "apply", "provision", "send", "jib",
];
const DESTRUCTIVE_WORDS: &[&str] = &[
    "destroy", "drop", "wipe", "nuke", "purge", "reset", "teardown",
];
/// These make it doubtful that a name such as `test:prod` stays on this machine.
#[rustfmt::skip]
const DOUBTFUL_WORDS: &[&str] = &[
    "prod", "production", "staging", "live", "remote", "db", "database", "install", "update",
    "start", "stop", "restart", "run", "serve", "kill", "delete", "remove", "sync", "key", "keys",
    "secret", "secrets", "token", "docker", "image", "images", "volume", "volumes",
];
/// After one of these, `release` and `production` only name a kind of build.
const BUILDING_WORDS: &[&str] = &["build", "assemble", "compile", "bundle"];
const KINDS_OF_BUILD: &[&str] = &["release", "prod", "production"];

pub fn effect_of(name: &str) -> Effect {
    // An assignment or a file is no task, whatever it is called.
    let is_name = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ":-_".contains(c));
    if !is_name {
        return Effect::Unknown;
    }
    let mut words = split_name(name);
    if words.len() == 2 && BUILDING_WORDS.contains(&words[0].as_str()) {
        words.retain(|word| !KINDS_OF_BUILD.contains(&word.as_str()));
    }
    // A formatter applies its changes to the project.
    if words
        .first()
        .is_some_and(|it| ["spotless", "lint", "format", "fmt"].contains(&it.as_str()))
    {
        words.retain(|word| word != "apply");
    }
    let is_in = |list: &[&str], word: &String| list.contains(&word.as_str());
    let has_any = |list: &[&str]| words.iter().any(|word| is_in(list, word));
    // In `:app:assembleDebug`, the task's own name starts after the last colon.
    let own_name = split_name(name.rsplit(':').next().unwrap_or(name));
    let mut ends = [words.first(), words.last(), own_name.first()]
        .into_iter()
        .flatten();
    if has_any(DESTRUCTIVE_WORDS) {
        Effect::Destructive
    } else if has_any(OUTWARD_WORDS) {
        Effect::Outward
    } else if !has_any(DOUBTFUL_WORDS) && ends.any(|word| is_in(ROUTINE_WORDS, word)) {
        Effect::Routine
    } else {
        Effect::Unknown
    }
}

/// Continues a sentence about a task or a script whose name has this risky effect.
pub fn warning(effect: Effect) -> &'static str {
    match effect {
        Effect::Destructive => "whose name suggests that it deletes data",
        _ => "whose name suggests that it changes something elsewhere",
    }
}

/// Whether a script's name, such as `deploy.py`, leaves little doubt that it is outward.
pub fn says_it_ships(file_name: &str) -> bool {
    let stem = file_name.split('.').next().unwrap_or(file_name);
    let words = split_name(stem);
    words
        .first()
        .is_some_and(|it| ["deploy", "publish"].contains(&it.as_str()))
        || words == ["release"]
}

/// Splits `lint:fix` and `assembleDebug` into words in lower case.
pub fn split_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small_letter = false;
    for letter in name.chars() {
        if follows_small_letter && letter.is_ascii_uppercase() {
            spaced.push('-');
        }
        follows_small_letter = letter.is_ascii_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced
        .split([':', '-', '_'])
        .filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}
