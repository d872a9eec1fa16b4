//! What a task's name says about it.

use crate::base::model::effect::Effect;

#[rustfmt::skip]
const ROUTINE_WORDS: &[&str] = &[
    "test", "tests", "spec", "unit", "e2e", "lint", "lints", "clippy", "vet", "check", "checks",
    "typecheck", "types", "tsc", "fmt", "format", "fix", "prettier", "eslint", "build", "compile",
    "assemble", "package", "bundle", "verify", "validate", "clean", "doc", "docs", "coverage",
    "cov", "cover", "bench", "all", "ci", "gen", "generate", "codegen", "tidy", "help",
];
#[rustfmt::skip]
const OUTWARD_WORDS: &[&str] = &[
    "deploy", "publish", "release", "push", "upload", "ship", "promote", "rollout", "migrate",
    "apply", "provision", "send",
];
const DESTRUCTIVE_WORDS: &[&str] = &[
    "destroy", "drop", "wipe", "nuke", "purge", "reset", "teardown",
];
/// These make it doubtful that a name such as `test:prod` stays on this machine.
#[rustfmt::skip]
const DOUBTFUL_WORDS: &[&str] = &[
    "prod", "production", "staging", "live", "remote", "db", "database", "install", "update",
    "start", "stop", "restart", "run", "serve", "kill", "delete", "remove", "sync", "key", "keys",
    "secret", "secrets", "token",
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
    let is_in = |list: &[&str], word: &String| list.contains(&word.as_str());
    let has_any = |list: &[&str]| words.iter().any(|word| is_in(list, word));
    let mut ends = words.first().into_iter().chain(words.last());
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
