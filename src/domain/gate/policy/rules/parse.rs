//! Parses and validates rules. An error in the file names its line.

use std::ops::Range;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use brush_parser::Token;
use strum::VariantArray as _;
use toml_edit::{Document, Item, Table};

use crate::base::model::Timestamp;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::text::{closest, escape};
use crate::domain::gate::policy::addresses::url_host;

const KEYS: [&str; 11] = [
    "decision", "tool", "command", "exact", "path", "domain", "effect", "project", "session",
    "until", "reason",
];

/// Returns the rules in the order of the file, each with its lines, counted from 0.
pub fn parse_rules(text: &str) -> Result<Vec<(Rule, Range<usize>)>> {
    let lines = LineIndex::new(text);
    let document =
        Document::parse(text).map_err(|error| lines.error(error.span(), error.message().trim()))?;

    let mut rules = Vec::new();
    for (name, item) in document.as_table() {
        let is_rule = ["rule", "rules"].contains(&name.to_lowercase().as_str());
        let Some(tables) = item.as_array_of_tables().filter(|_| is_rule) else {
            let span = document.as_table().key(name).and_then(|key| key.span());
            let message = "each rule starts with [[rule]], and the file can hold nothing else";
            return Err(lines.error(span, message));
        };
        for table in tables {
            rules.push((parse_rule(table, &lines)?, lines.lines_of(table)));
        }
    }
    rules.sort_by_key(|(_, lines)| lines.start);
    Ok(rules)
}

/// Turns byte offsets into line numbers.
struct LineIndex {
    line_ends: Vec<usize>,
}

impl LineIndex {
    fn new(text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { line_ends }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset)
    }

    fn first_line(&self, span: Option<Range<usize>>) -> usize {
        self.line_at(span.map_or(0, |span| span.start))
    }

    /// The lines from the table's header to the end of its last value.
    fn lines_of(&self, table: &Table) -> Range<usize> {
        let first = self.first_line(table.span());
        let last = table
            .iter()
            .filter_map(|(_, value)| value.span())
            .map(|span| self.line_at(span.end.saturating_sub(1)))
            .max();
        first..last.unwrap_or(first) + 1
    }

    fn error(&self, span: Option<Range<usize>>, message: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("line {}: {message}", self.first_line(span) + 1)
    }
}

fn parse_rule(table: &Table, lines: &LineIndex) -> Result<Rule> {
    let mut rule = Rule::default();
    let mut seen_keys = Vec::new();
    for (key, value) in table {
        let key = key.trim().to_lowercase();
        let span = value.span().or(table.span());
        if seen_keys.contains(&key) {
            return Err(lines.error(span, format!("`{key}` is given twice; remove one")));
        }
        rule.set_key(&key, value)
            .map_err(|error| lines.error(span, error))?;
        seen_keys.push(key);
    }
    if !seen_keys.iter().any(|key| key == "decision") {
        let message = "this rule has no `decision`; add allow, ask or deny";
        return Err(lines.error(table.span(), message));
    }
    rule.validate()
        .map_err(|error| lines.error(table.span(), error))?;
    Ok(rule)
}

/// Splits a rule's `command` into words as a shell would. It must be a single, simple command.
pub fn split_command(command: &str) -> Result<Vec<String>> {
    // Text that is pasted from a web page often has no-break spaces.
    let command = command.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    ensure!(
        !escape::has_hidden(&command),
        "`command` contains an invisible character; type it again instead of pasting it"
    );
    let words = shlex::split(&command).context("`command` has a quote that is not closed")?;
    for token in brush_parser::tokenize_str(&command).unwrap_or_default() {
        if let Token::Operator(operator, _) = token {
            bail!(
                "`command` is one program and its first arguments, so it cannot contain `{}`; \
                 write a rule for each part",
                operator.trim()
            );
        }
    }
    ensure!(
        !command.trim_end().ends_with(" *") && !command.ends_with(":*"),
        "`command` already matches any further arguments; leave out the `*`"
    );
    Ok(words)
}

/// Reads a rule's `effect`.
pub fn parse_effect(name: &str) -> Result<Effect> {
    name.trim().parse().map_err(|_| {
        let names: Vec<String> = Effect::VARIANTS.iter().map(Effect::to_string).collect();
        anyhow!("`{name}` is not an effect; use one of {}", names.join(", "))
    })
}

impl Rule {
    /// Fails if the rule's keys do not make sense together, or if a pattern is malformed.
    pub fn validate(&self) -> Result<()> {
        let subject_count = usize::from(!self.command.is_empty())
            + usize::from(self.path.is_some())
            + usize::from(self.domain.is_some());
        ensure!(
            subject_count > 0 || self.tool.is_some(),
            "this rule matches nothing; give it a `tool`, `command`, `path` or `domain`"
        );
        ensure!(
            subject_count <= 1 || self.decision != Verdict::Allow,
            "an allow rule takes only one of `command`, `path` and `domain`; write a rule for each"
        );
        ensure!(
            self.effect.is_none() || self.decision == Verdict::Allow,
            "`effect` limits what an allow rule covers; remove it from this {} rule",
            self.decision
        );
        for pattern in self.path.iter().chain(&self.tool) {
            glob::Pattern::new(pattern)
                .map_err(|error| anyhow!("`{pattern}` is not a valid pattern: {}", error.msg))?;
        }
        if let Some(project) = &self.project {
            ensure!(
                project.starts_with(['/', '~']),
                "`project` has to start with / or ~"
            );
        }
        Ok(())
    }

    /// Sets `domain` from what the owner typed, which may start with `*.` or with a scheme.
    pub fn set_domain(&mut self, typed: &str) -> Result<()> {
        let bare = typed
            .trim_start_matches("*.")
            .trim_start_matches("https://")
            .trim_start_matches("http://")
            .trim_end_matches('/');
        let host = url_host(&format!("//{bare}"))
            .filter(|_| !bare.contains(['/', '*', '@']))
            .with_context(|| {
                format!("`{typed}` is not a domain; write it like docs.example.com")
            })?;
        self.domain = Some(host);
        Ok(())
    }

    fn set_key(&mut self, key: &str, value: &Item) -> Result<()> {
        let text = || text_value(key, value);
        match key {
            "decision" => {
                let verdict = text()?.parse().ok();
                self.decision = verdict.context("`decision` has to be allow, ask or deny")?;
            }
            "tool" => self.tool = Some(text()?),
            "command" => self.command = command_value(value)?,
            "exact" => self.exact = value.as_bool().context("`exact` has to be true or false")?,
            "path" => self.path = Some(text()?),
            "domain" => self.set_domain(&text()?)?,
            "effect" => self.effect = Some(parse_effect(&text()?)?),
            "project" => self.project = Some(text()?),
            "session" => self.session = Some(text()?),
            "until" => self.until = Some(until_value(value)?),
            "reason" => self.reason = Some(text()?),
            _ => match closest(key, KEYS) {
                Some(meant) => bail!("`{key}` is not a key of a rule; did you mean `{meant}`?"),
                None => bail!("`{key}` is not a key of a rule; use {}", KEYS.join(", ")),
            },
        }
        Ok(())
    }
}

fn text_value(key: &str, value: &Item) -> Result<String> {
    let text = value.as_str().unwrap_or_default().trim();
    ensure!(
        !text.is_empty(),
        "`{key}` has to be text in quotes, and not empty"
    );
    Ok(text.to_owned())
}

/// A command is written either as one string or as a list of words.
fn command_value(value: &Item) -> Result<Vec<String>> {
    let Some(words) = value.as_array() else {
        return split_command(&text_value("command", value)?);
    };
    words
        .iter()
        .map(|word| word.as_str().map(str::to_owned))
        .collect::<Option<_>>()
        .context("each word of `command` has to be text in quotes")
}

/// A date or a time with no offset is in the system's time zone.
fn until_value(value: &Item) -> Result<Timestamp> {
    let text = match value.as_datetime() {
        Some(time) => time.to_string(),
        None => text_value("until", value)?,
    };
    if let Ok(time) = text.parse::<jiff::Timestamp>() {
        return Ok(Timestamp(time.as_millisecond()));
    }
    let local_time = text.parse().ok();
    local_time
        .and_then(|time| Timestamp::from_civil(time, &jiff::tz::TimeZone::system()))
        .context("`until` has to be a date or a time, such as 2027-03-01T09:00:00Z")
}
