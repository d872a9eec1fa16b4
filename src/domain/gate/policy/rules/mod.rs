//! `rules.toml`. It is the owner's file, so a change adds or removes the lines of one rule and leaves the rest as it is.

use std::fmt::{self, Write as _};
use std::ops::Range;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use toml_edit::{Document, Item, Table, Value};

use super::matching::host_of;
use crate::base::model::gate::{Rule, Ruling};
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::base::text::{closest, shell_quoted};
use crate::domain::context::Context;

pub const SIZE_LIMIT: usize = 2 << 20;
pub const TEMPLATE: &str = include_str!("../../../../../assets/templates/rules.toml");
const KEYS: [&str; 10] = [
    "decision", "tool", "command", "exact", "path", "domain", "project", "session", "until",
    "reason",
];

pub struct RulesFile {
    pub bytes: Vec<u8>,
    decoded: DecodedText,
    /// Each with the lines that it stands on, from 0.
    pub rules: Vec<(Rule, Range<usize>)>,
}

/// For judging. Parsing a thousand rules would take longer than all the rest of a hook, so the result is kept by the file's hash.
pub fn in_effect(context: &Context) -> Result<Vec<Rule>> {
    let bytes = disk::read(&context.home.rules(), SIZE_LIMIT)?.unwrap_or_default();
    let hash = Sha256Hash::of(&bytes);
    if let Some(rules) = context.store.parsed_rules(&hash)? {
        return Ok(rules);
    }
    let rules: Vec<_> = RulesFile::load_from(&context.home, bytes)?
        .rules
        .into_iter()
        .map(|(rule, _)| rule)
        .collect();
    context
        .store
        .write(|tx| tx.keep_parsed_rules(&hash, &rules))?;
    Ok(rules)
}

impl RulesFile {
    pub fn load(home: &Home) -> Result<Self> {
        Self::load_from(
            home,
            disk::read(&home.rules(), SIZE_LIMIT)?.unwrap_or_default(),
        )
    }

    pub fn load_from(home: &Home, bytes: Vec<u8>) -> Result<Self> {
        let decoded = DecodedText::new(&bytes)
            .with_context(|| format!("cannot read {}", home.rules().display()))?;
        let rules = parse(&decoded.text).map_err(|error| {
            anyhow!(
                "{} {error}. Until it is mended, no rule allows anything",
                home.rules().display()
            )
        })?;
        Ok(Self {
            bytes,
            decoded,
            rules,
        })
    }

    /// The file without the rules that `goes` picks, and with `added` at its end.
    pub fn edited(&self, goes: impl Fn(&Rule) -> bool, added: &[Rule]) -> Vec<u8> {
        let mut lines: Vec<Option<&str>> = self.decoded.text.lines().map(Some).collect();
        for (_, span) in self.rules.iter().filter(|(rule, _)| goes(rule)) {
            let above = span.start.saturating_sub(1)..span.start;
            lines[above]
                .iter_mut()
                .for_each(|line| *line = line.filter(|line| !line.trim().is_empty()));
            lines[span.clone()]
                .iter_mut()
                .for_each(|line| *line = line.filter(|line| line.trim_start().starts_with('#')));
        }
        let kept: String = lines
            .into_iter()
            .flatten()
            .map(|line| format!("{line}\n"))
            .collect();
        let is_new = |rule: &&Rule| !self.rules.iter().any(|(old, _)| old == *rule && !goes(old));
        self.decoded.encode(
            &added
                .iter()
                .filter(is_new)
                .fold(kept, |text, rule| text + "\n" + &rule.to_toml()),
        )
    }
}

fn parse(text: &str) -> Result<Vec<(Rule, Range<usize>)>> {
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |at: usize| ends.partition_point(|end| *end < at);
    let line_of = |span: Option<Range<usize>>| line(span.map_or(0, |span| span.start)) + 1;
    let document = Document::parse(text)
        .map_err(|error| anyhow!("line {}: {}", line_of(error.span()), error.message().trim()))?;
    let mut rules = Vec::new();
    for (name, item) in document.as_table() {
        let tables = item
            .as_array_of_tables()
            .filter(|_| ["rule", "rules"].contains(&name.to_lowercase().as_str()));
        let at = line_of(document.as_table().key(name).and_then(|key| key.span()));
        for table in tables.with_context(|| {
            format!("line {at}: each rule starts with [[rule]], and nothing else belongs here")
        })? {
            let start = line_of(table.span());
            let rule = read(table).map_err(|(span, error)| {
                anyhow!(
                    "line {}: {error}",
                    span.map_or(start, |span| line(span.start) + 1)
                )
            })?;
            let end = table
                .iter()
                .filter_map(|(_, value)| value.span())
                .map(|span| line(span.end.saturating_sub(1)) + 1)
                .max();
            rules.push((rule, start - 1..end.unwrap_or(start)));
        }
    }
    rules.sort_by_key(|(_, lines)| lines.start);
    Ok(rules)
}

fn read(table: &Table) -> Result<Rule, (Option<Range<usize>>, anyhow::Error)> {
    let (mut rule, mut seen) = (Rule::default(), Vec::new());
    for (key, value) in table {
        let key = key.trim().to_lowercase();
        let set = if seen.contains(&key) {
            Err(anyhow!("`{key}` is there twice"))
        } else {
            rule.set(&key, value)
        };
        set.map_err(|error| (value.span(), error))?;
        seen.push(key);
    }
    let has_decision = seen
        .iter()
        .any(|key| key == "decision")
        .then_some(())
        .context("this rule has no `decision`; add allow, ask or deny");
    has_decision
        .and_then(|()| rule.check())
        .map_err(|error| (None, error))
        .map(|()| rule)
}

/// As a shell splits it, for the quotes that keep a word whole.
pub fn words_of(command: &str) -> Result<Vec<String>> {
    // As pasted from a web page, where spaces do not break.
    let command = &command.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    ensure!(
        !crate::base::text::escape::has_hidden(command),
        "`command` holds an invisible character; type it afresh"
    );
    let words = shlex::split(command).context("`command` has a quote that is not closed")?;
    let tokens = brush_parser::tokenize_str(command).unwrap_or_default();
    if let Some(brush_parser::Token::Operator(sign, _)) = tokens
        .iter()
        .find(|token| matches!(token, brush_parser::Token::Operator(..)))
    {
        bail!(
            "`command` is one program and its first arguments, so it cannot hold `{}`; write a rule for each part",
            sign.trim()
        );
    }
    ensure!(
        !command.trim_end().ends_with(" *") && !command.ends_with(":*"),
        "`command` is a prefix already; leave out the `*`"
    );
    Ok(words)
}

impl Rule {
    /// Follows from what it says, so it survives other edits to the file.
    pub fn id(&self) -> String {
        Sha256Hash::of(self.to_toml()).0[..8].to_owned()
    }

    pub fn check(&self) -> Result<()> {
        let matchers = [
            !self.command.is_empty(),
            self.path.is_some(),
            self.domain.is_some(),
        ]
        .into_iter()
        .filter(|is_set| *is_set)
        .count();
        ensure!(
            matchers > 0 || self.tool.is_some(),
            "this rule matches nothing; give it a `tool`, `command`, `path` or `domain`"
        );
        ensure!(
            matchers <= 1 || self.decision != Ruling::Allow,
            "a rule that allows takes only one of `command`, `path` and `domain`; write one for each"
        );
        for pattern in self.path.iter().chain(&self.tool) {
            glob::Pattern::new(pattern)
                .map_err(|error| anyhow!("`{pattern}` is not a pattern: {}", error.msg))?;
        }
        ensure!(
            self.project
                .as_ref()
                .is_none_or(|folder| folder.starts_with(['/', '~'])),
            "`project` has to start with / or ~"
        );
        Ok(())
    }

    pub fn set_domain(&mut self, written: &str) -> Result<()> {
        let bare = written
            .trim_start_matches("*.")
            .trim_start_matches("https://")
            .trim_start_matches("http://")
            .trim_end_matches('/');
        let host = host_of(&format!("//{bare}")).filter(|_| !bare.contains(['/', '*', '@']));
        self.domain = Some(host.with_context(|| {
            format!("`{written}` is not a domain; write it like docs.example.com")
        })?);
        Ok(())
    }

    fn set(&mut self, key: &str, value: &Item) -> Result<()> {
        let text = || {
            value
                .as_str()
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .with_context(|| format!("`{key}` has to be text in quotes, and not empty"))
        };
        match key {
            "decision" => {
                self.decision = text()?
                    .parse()
                    .map_err(|_| anyhow!("`decision` is allow, ask or deny"))?
            }
            "tool" => self.tool = Some(text()?.to_owned()),
            "command" => {
                let listed = value.as_array().map(|words| {
                    words
                        .iter()
                        .map(|word| word.as_str().map(str::to_owned))
                        .collect::<Option<Vec<_>>>()
                });
                self.command = listed.map_or_else(
                    || words_of(text()?),
                    |words| words.context("each word of `command` has to be text"),
                )?;
            }
            "exact" => self.exact = value.as_bool().context("`exact` is true or false")?,
            "path" => self.path = Some(text()?.to_owned()),
            "domain" => self.set_domain(text()?)?,
            "project" => self.project = Some(text()?.to_owned()),
            "session" => self.session = Some(text()?.to_owned()),
            "reason" => self.reason = Some(text()?.to_owned()),
            "until" => {
                let written = value
                    .as_datetime()
                    .map_or_else(|| text().map(str::to_owned), |time| Ok(time.to_string()))?;
                let local =
                    || Timestamp::of_civil(written.parse().ok()?, &jiff::tz::TimeZone::system());
                let time = written
                    .parse::<jiff::Timestamp>()
                    .ok()
                    .map(|time| Timestamp(time.as_millisecond()))
                    .or_else(local);
                self.until = Some(
                    time.context("`until` is a date or a time, such as 2027-03-01T09:00:00Z")?,
                );
            }
            _ => bail!(
                "`{key}` is not a key of a rule; {}",
                closest(key, KEYS).map_or(format!("use {}", KEYS.join(", ")), |meant| format!(
                    "did you mean `{meant}`?"
                ))
            ),
        }
        Ok(())
    }

    fn command_line(&self) -> Option<String> {
        (!self.command.is_empty()).then(|| {
            self.command
                .iter()
                .map(|word| shell_quoted(word))
                .collect::<Vec<_>>()
                .join(" ")
        })
    }

    pub fn to_toml(&self) -> String {
        let is_plain = self.command.iter().all(|word| shell_quoted(word) == *word);
        let text = |text: &Option<String>| text.as_deref().map(Value::from);
        let until = self.until.and_then(|until| {
            jiff::Timestamp::from_millisecond(until.0)
                .ok()?
                .to_string()
                .parse::<Value>()
                .ok()
        });
        let values = [
            Some(self.decision.to_string().into()),
            text(&self.tool),
            if is_plain {
                text(&self.command_line())
            } else {
                Some(self.command.iter().collect())
            },
            self.exact.then(|| true.into()),
            text(&self.path),
            text(&self.domain),
            text(&self.project),
            text(&self.session),
            until,
            text(&self.reason),
        ];
        let lines = KEYS
            .into_iter()
            .zip(values)
            .filter_map(|(key, value)| Some(format!("{key} = {}\n", value?)));
        lines.fold("[[rule]]\n".to_owned(), |all, line| all + &line)
    }

    /// What it matches, without its decision or where and when it holds.
    pub fn subject(&self) -> String {
        let command = self
            .command_line()
            .map(|line| if self.exact { line } else { line + " …" });
        let tool = self.tool.clone().or(self
            .path
            .as_ref()
            .filter(|_| command.is_none())
            .map(|_| "read or write".to_owned()));
        [tool, command, self.path.clone(), self.domain.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut scope = String::new();
        self.project
            .iter()
            .try_for_each(|project| write!(scope, " in {project}"))?;
        self.session.iter().try_for_each(|session| {
            write!(
                scope,
                " for session {}",
                crate::base::text::one_line(session, 16)
            )
        })?;
        self.until
            .iter()
            .try_for_each(|until| write!(scope, " until {}", until.local("%Y-%m-%d %H:%M")))?;
        write!(f, "{} {}{scope}", self.decision, self.subject())
    }
}
