//! Tasks that are a heading with indented lines under it: those of make, just and Task.
//!
//! These are no full parsers. They find the commands of an ordinary file, and may miss others.

use std::cell::Cell;
use std::collections::HashMap;

use super::{MAX_ADDED_BYTES, Task};

/// How often a variable whose value names another one is expanded.
const EXPANSION_ROUNDS: usize = 3;

/// A line that is not indented, with the indented ones that follow it.
struct Block<'a> {
    heading: &'a str,
    lines: Vec<&'a str>,
}

fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in lines.filter(|it| !it.trim().is_empty() && !it.starts_with('#')) {
        // The branches of a condition in a Makefile belong to the recipe around them.
        let is_condition = ["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"]
            .contains(&line.split([' ', '(']).next().unwrap_or(line));
        match blocks.last_mut() {
            _ if is_condition => {}
            Some(block) if line.starts_with([' ', '\t']) => block.lines.push(line),
            _ => blocks.push(Block {
                heading: line,
                lines: Vec::new(),
            }),
        }
    }
    blocks
}

impl Block<'_> {
    /// The text on each side of the colon in `target: prerequisites`.
    fn rule(&self) -> Option<(&str, &str)> {
        let (targets, rest) = self.heading.split_once(':')?;
        let rest = rest.trim_start_matches(':');
        (!rest.starts_with('=')).then_some((targets, rest))
    }

    fn as_written(&self) -> impl Iterator<Item = String> {
        let lines = std::iter::once(&self.heading).chain(&self.lines);
        lines.map(|line| (*line).to_owned())
    }

    fn commands(&self) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .map(|it| it.trim_start_matches([' ', '\t', '@', '-', '+']))
    }
}

#[derive(Default)]
struct Variables<'a> {
    values: HashMap<&'a str, &'a str>,
    /// How much of the values has been filled in so far.
    added_bytes: Cell<usize>,
}

impl<'a> Variables<'a> {
    /// Reads lines such as `NAME := value`.
    fn of(blocks: &[Block<'a>]) -> Self {
        let assignments = blocks
            .iter()
            .filter_map(|block| block.heading.split_once('='));
        let values = assignments
            .map(|(name, value)| (name.trim_end_matches([' ', '\t', ':', '?']), value.trim()))
            .map(|(name, value)| (name.trim_start_matches("export "), value));
        Self {
            values: values.collect(),
            added_bytes: Cell::new(0),
        }
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        self.values.get(name).copied()
    }

    /// Like [`Self::get`], but every variable is unknown once too much has been filled in.
    fn fill_in(&self, name: &str) -> Option<&'a str> {
        let value = self.get(name)?;
        self.added_bytes
            .update(|bytes| bytes.saturating_add(value.len()));
        (self.added_bytes.get() <= MAX_ADDED_BYTES).then_some(value)
    }
}

pub(super) fn make_target(text: &str, name: Option<&str>) -> Task {
    let text = text.replace("\\\n", " ");
    let blocks = blocks(text.lines());
    let mut variables = Variables::of(&blocks);
    variables.values.entry("MAKE").or_insert("make");
    variables.values.entry("RM").or_insert("rm -f");
    let expand = |line: &str| {
        let mut line = line.replace("$$", "\0");
        for _ in 0..EXPANSION_ROUNDS {
            for (open, close) in [("$(", ")"), ("${", "}")] {
                line = replace_between(&line, open, close, |name| variables.fill_in(name));
            }
        }
        line.replace('\0', "$")
    };

    let rules = blocks
        .iter()
        .filter_map(|block| Some((block, block.rule()?)));
    let rules: Vec<_> = rules
        .filter(|(_, (targets, _))| !targets.contains('='))
        .collect();
    let first_target = rules
        .iter()
        .flat_map(|(_, (targets, _))| targets.split_whitespace())
        .find(|it| !it.starts_with(['.', '%']));
    let wanted = name.or(variables.get(".DEFAULT_GOAL")).or(first_target);

    let mut task = Task::default();
    for (block, (targets, rest)) in rules {
        let targets = expand(targets);
        if !targets
            .split_whitespace()
            .any(|it| wanted.is_some_and(|name| is_rule_for(it, name)))
        {
            continue;
        }
        task.lines.extend(block.as_written());
        let rest = rest.split('#').next().unwrap_or_default();
        let (prerequisites, inline) = rest
            .split_once(';')
            .map_or((rest, None), |(a, b)| (a, Some(b)));
        task.dependencies
            .extend(expand(prerequisites).split_whitespace().map(str::to_owned));
        task.scripts
            .extend(block.commands().chain(inline).map(expand));
    }
    task.added_bytes = variables.added_bytes.get();
    task
}

/// Whether `target`, which may be a pattern such as `test-%`, makes `name`. A lone `%` is a last
/// resort, and does not count.
fn is_rule_for(target: &str, name: &str) -> bool {
    match target.split_once('%') {
        Some((start, end)) => target != "%" && name.starts_with(start) && name.ends_with(end),
        None => target == name,
    }
}

/// The paths and patterns after make's `include` and just's `import`.
pub(super) fn included_files(text: &str) -> Vec<String> {
    let keywords = ["include ", "-include ", "import ", "import? "];
    let lists = text
        .lines()
        .filter_map(|line| keywords.iter().find_map(|it| line.strip_prefix(it)));
    lists
        .flat_map(str::split_whitespace)
        .map(|it| unquote(it).to_owned())
        .collect()
}

pub(super) fn just_recipe(text: &str, name: Option<&str>) -> Task {
    let text = text.replace("\\\n", " ");
    let blocks = blocks(text.lines());
    let variables = Variables::of(&blocks);
    let recipes = blocks
        .iter()
        .filter_map(|block| Some((block, block.rule()?)));
    let is_wanted = |heading: &str| {
        let recipe = heading.trim_start_matches('@').split(' ').next();
        name.is_none() || recipe == name
    };
    let mut task = Task::default();
    if let Some((block, (_, dependencies))) = recipes.into_iter().find(|(_, (it, _))| is_wanted(it))
    {
        task.lines.extend(block.as_written());
        let names = dependencies
            .split([' ', '(', ')'])
            .filter(|it| !it.is_empty());
        task.dependencies.extend(names.map(str::to_owned));
        let script = block.commands().collect::<Vec<_>>().join("\n");
        task.scripts.push(fill_templates(&script, &variables));
    }
    let alias = name.and_then(|name| variables.get(format!("alias {name}").as_str()));
    task.dependencies.extend(alias.map(str::to_owned));
    task.added_bytes = variables.added_bytes.get();
    task
}

pub(super) fn taskfile_task(text: &str, name: &str) -> Task {
    let top = blocks(text.lines());
    let Some(tasks) = top.iter().find(|it| it.heading.trim_end() == "tasks:") else {
        return Task::default();
    };
    let indent = tasks
        .lines
        .first()
        .map_or(0, |it| it.len() - it.trim_start().len());
    let tasks = blocks(tasks.lines.iter().filter_map(|line| line.get(indent..)));
    let mut task = Task::default();
    for block in &tasks {
        let heading = block.heading.replace(['"', '\''], "");
        let Some(inline) = heading
            .strip_prefix(name)
            .and_then(|it| it.strip_prefix(':'))
            .filter(|it| it.is_empty() || it.starts_with(' '))
        else {
            continue;
        };
        task.lines.extend(block.as_written());
        // Any value may be a command or a task. One that is neither is only an unknown program.
        for line in block.commands().chain([inline]) {
            let (key, value) = line
                .split_once(": ")
                .filter(|(key, _)| !key.contains(' '))
                .unwrap_or(("", line));
            if ["desc", "summary"].contains(&key) {
                continue;
            }
            let items = value.trim().strip_prefix('[').map_or(vec![value], |list| {
                list.trim_end_matches(']').split(',').collect()
            });
            for item in items
                .iter()
                .map(|it| unquote(it.trim()))
                .filter(|it| !it.is_empty())
            {
                task.dependencies.push(item.to_owned());
                task.scripts
                    .push(fill_templates(item, &Variables::default()));
            }
        }
    }
    task
}

fn unquote(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Replaces each `{{ name }}` with its value, or else with a variable that the shell does not know.
fn fill_templates(script: &str, variables: &Variables) -> String {
    replace_between(script, "{{", "}}", |name| {
        variables.fill_in(name.trim()).map(unquote)
    })
}

fn replace_between<'a>(
    text: &str,
    open: &str,
    close: &str,
    value_of: impl Fn(&str) -> Option<&'a str>,
) -> String {
    let mut replaced = String::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once(open)
        && let Some((name, after)) = inside.split_once(close)
    {
        replaced.push_str(before);
        replaced.push_str(value_of(name).unwrap_or("${unknown}"));
        rest = after;
    }
    replaced + rest
}
