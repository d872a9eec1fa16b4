//! Judging a host's tool call: self-protection, then the owner's rules, then what only reads. The rest is the owner's to decide.

#[cfg(test)]
#[path = "tests/fuzz.rs"]
mod fuzz;
mod matching;
mod protection;
pub mod rules;
mod segment;
mod shell;
pub mod suggestions;

use std::path::Path;

use serde::Serialize;

pub use protection::{PathContext, is_credential};
pub use segment::resolve;

use self::matching::{Setting, host_of};
use self::segment::{Access, Nature, Part, Touch};
use crate::base::model::Timestamp;
use crate::base::model::gate::{CallAction, HostCall, Rule, RuleTarget, Ruling, Segment};
use crate::base::os::home::expand_tilde;
use crate::base::text::one_line;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub decision: Ruling,
    pub reason: String,
    pub segments: Vec<Segment>,
}

impl Verdict {
    /// The strictest part decides.
    pub fn of(segments: Vec<Segment>) -> Self {
        let gravest = segments.iter().rev().max_by_key(|segment| {
            (
                segment.decision,
                segment.uncovered.is_none(),
                segment.rule.is_some(),
            )
        });
        let (decision, reason) = gravest
            .map_or((Ruling::Allow, "it runs nothing".to_owned()), |segment| {
                (segment.decision, segment.reason.clone())
            });
        Self {
            decision,
            reason,
            segments,
        }
    }

    pub fn plain(decision: Ruling, reason: String) -> Self {
        Self {
            decision,
            reason,
            segments: Vec::new(),
        }
    }

    pub fn concerns(&self) -> Vec<Segment> {
        self.segments
            .iter()
            .filter(|segment| segment.decision != Ruling::Allow)
            .cloned()
            .collect()
    }
}

struct Judge<'a> {
    places: &'a PathContext,
    setting: Setting<'a>,
    /// Or why they cannot be read.
    rules: Result<&'a [Rule], String>,
}

pub fn judge(call: &HostCall, places: &PathContext, rules: &anyhow::Result<Vec<Rule>>) -> Verdict {
    let setting = Setting {
        tool: &call.tool,
        session: &call.session,
        project: places.project.as_deref(),
        now: Timestamp::now(),
    };
    let judge = Judge {
        places,
        setting,
        rules: rules.as_deref().map_err(|error| format!("{error:#}")),
    };
    match call.action {
        CallAction::Own => Verdict::plain(
            Ruling::Allow,
            "mudpuppy gates its own tools itself".to_owned(),
        ),
        CallAction::Inert => Verdict::plain(
            Ruling::Allow,
            "it has no effect outside the conversation".to_owned(),
        ),
        _ => Verdict::of(
            parts(call, places)
                .iter()
                .map(|part| judge.segment(part))
                .collect(),
        ),
    }
}

/// As they are written, without following symlinks.
pub fn paths_named(call: &HostCall, places: &PathContext) -> Vec<std::path::PathBuf> {
    parts(call, places)
        .into_iter()
        .flat_map(|part| part.touches)
        .map(|touch| touch.written)
        .collect()
}

/// What a search pattern such as `*.{env,pem}` stands for.
pub fn alternatives(pattern: &str) -> Vec<String> {
    match pattern
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        Some((before, (choices, after))) => choices
            .split(',')
            .take(64)
            .map(|choice| format!("{before}{choice}{after}"))
            .collect(),
        None => vec![pattern.to_owned()],
    }
}

fn parts(call: &HostCall, places: &PathContext) -> Vec<Part> {
    let on_path = |access, path: &str| {
        // Hosts differ on whether they expand a tilde, so both readings count.
        let readings = [
            path.to_owned(),
            expand_tilde(Path::new(path.trim()))
                .to_string_lossy()
                .into_owned(),
        ];
        let mut touches: Vec<_> = readings
            .iter()
            .rev()
            .map(|path| Touch::new(access, &places.cwd, path))
            .collect();
        touches.dedup();
        let nature = if access.may_write() {
            Nature::Acts(format!("it writes to {}", places.show(&touches[0].real)))
        } else {
            Nature::Reads
        };
        Part {
            touches,
            ..Part::new(path, nature)
        }
    };
    match &call.action {
        CallAction::Shell { command } => shell::parts(command, places),
        CallAction::Read { paths } => paths
            .iter()
            .map(|path| on_path(Access::Tree, path))
            .collect(),
        CallAction::List { paths } => paths
            .iter()
            .map(|path| on_path(Access::Names, path))
            .collect(),
        CallAction::Edit { files } => files
            .iter()
            .map(|file| {
                on_path(
                    if file.deletes {
                        Access::Destroy
                    } else {
                        Access::Write
                    },
                    &file.path,
                )
            })
            .collect(),
        CallAction::Fetch { urls, .. } => {
            let fetch = |url: &String| match host_of(url)
                .filter(|_| url.to_lowercase().starts_with("http"))
            {
                Some(host) => Part {
                    target: Some(RuleTarget::Domain(host.clone())),
                    ..Part::new(url, Nature::Acts(format!("it contacts {host}")))
                },
                None if url.starts_with("file:") => Part {
                    nature: Nature::Unclear("it is no web address".to_owned()),
                    ..on_path(Access::Tree, &url[5..])
                },
                None => Part::unclear(url, "it is no web address"),
            };
            urls.iter().map(fetch).collect()
        }
        CallAction::Opaque { input } => {
            let mut part = Part::unclear(&call.tool, "what it would do is not analysed");
            part.raise(shell::in_text(&input.to_string()));
            vec![part]
        }
        CallAction::Other { input } => {
            let mut part = Part {
                target: Some(RuleTarget::Tool),
                ..Part::new(
                    &call.tool,
                    Nature::Acts(format!("no rule covers {}", one_line(&call.tool, 80))),
                )
            };
            // Another server's tool may be a file tool or a shell.
            for (name, text) in strings_in("", input) {
                part.raise(
                    shell::in_text(text)
                        .filter(|_| ["command", "cmd", "script", "code"].contains(&name)),
                );
                let is_path = text.len() < 4096
                    && !text.contains('\n')
                    && (text.starts_with(['/', '~', '.']) || name.to_lowercase().contains("path"));
                let writes = ["write", "edit", "move", "delete", "create"]
                    .iter()
                    .any(|verb| call.tool.to_lowercase().contains(verb));
                part.touches.extend(
                    is_path
                        .then(|| {
                            on_path(
                                if writes {
                                    Access::Write
                                } else {
                                    Access::Mention
                                },
                                text,
                            )
                            .touches
                        })
                        .into_iter()
                        .flatten(),
                );
            }
            vec![part]
        }
        CallAction::Own | CallAction::Inert => Vec::new(),
    }
}

/// Each with the name that it stands under.
fn strings_in<'a>(name: &'a str, value: &'a serde_json::Value) -> Vec<(&'a str, &'a str)> {
    match value {
        serde_json::Value::String(text) => vec![(name, text)],
        serde_json::Value::Array(items) => items
            .iter()
            .flat_map(|item| strings_in(name, item))
            .collect(),
        serde_json::Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| strings_in(name, field))
            .collect(),
        _ => Vec::new(),
    }
}

impl Judge<'_> {
    fn segment(&self, part: &Part) -> Segment {
        let plain = |decision, reason| Segment {
            text: part.text.clone(),
            decision,
            reason,
            rule: None,
            uncovered: None,
        };
        let by = |rule: &Rule, decision| {
            let because = rule
                .reason
                .as_ref()
                .map(|reason| format!(": {reason}"))
                .unwrap_or_default();
            Segment {
                rule: Some(rule.id()),
                ..plain(
                    decision,
                    format!(
                        "the owner's rule `{} {}`{because}",
                        rule.decision,
                        rule.subject()
                    ),
                )
            }
        };
        let alarms = part
            .touches
            .iter()
            .filter_map(|touch| self.places.protection(touch))
            .chain(part.alarm.clone());
        let protection = alarms.rev().max_by_key(|(ruling, _)| *ruling);
        let rules = self.rules.as_deref().unwrap_or_default();
        let strict = || rules.iter().filter(|rule| rule.decision != Ruling::Allow);
        let restriction = strict()
            .filter(|rule| rule.restricts(part, &self.setting, &self.places.cwd))
            .max_by_key(|rule| rule.decision);
        match (protection, restriction, &self.rules, &part.nature) {
            (Some((Ruling::Deny, why)), ..) => plain(Ruling::Deny, why),
            (
                _,
                Some(
                    rule @ Rule {
                        decision: Ruling::Deny,
                        ..
                    },
                ),
                ..,
            ) => by(rule, Ruling::Deny),
            (Some((ruling, why)), ..) => plain(ruling, why),
            (_, Some(rule), ..) => by(rule, rule.decision),
            // A rule that would deny this may be among those that cannot be read.
            (.., Err(why), _) | (.., Nature::Unclear(why)) => plain(Ruling::Ask, why.clone()),
            _ if let Some(rule) = strict().find(|rule| rule.lies_under(part, &self.setting)) => {
                by(rule, Ruling::Ask)
            }
            (.., nature) => {
                let allowing = |target: &RuleTarget| {
                    rules.iter().find(|rule| {
                        rule.decision == Ruling::Allow && rule.allows(target, &self.setting)
                    })
                };
                let needs_leave =
                    |touch: &&Touch| *nature != Nature::Reads || !self.places.is_in_project(touch);
                let paths: Vec<&Touch> = part
                    .touches
                    .iter()
                    .filter(needs_leave)
                    .filter(|_| *nature == Nature::Reads || part.target.is_none())
                    .collect();
                if *nature == Nature::Reads && paths.is_empty() {
                    return plain(
                        Ruling::Allow,
                        if part.touches.is_empty() {
                            "it only prints"
                        } else {
                            "it only reads inside the project"
                        }
                        .to_owned(),
                    );
                }
                let by_path: Vec<_> = paths
                    .iter()
                    .map(|touch| allowing(&touch.target()).ok_or(*touch))
                    .collect();
                let by_paths = by_path
                    .first()
                    .and_then(|rule| rule.ok())
                    .filter(|_| by_path.iter().all(Result::is_ok));
                if let Some(rule) = part.target.as_ref().and_then(allowing).or(by_paths) {
                    return by(rule, Ruling::Allow);
                }
                let outside = by_path.iter().find_map(|rule| rule.err());
                let reason = match (nature, outside) {
                    (Nature::Acts(why), _) => why.clone(),
                    _ if self.places.project.is_none() => {
                        "there is no project here: this folder holds your home or mudpuppy's"
                            .to_owned()
                    }
                    (_, touch) => format!(
                        "{} is outside the project",
                        touch
                            .map(|touch| self.places.show(&touch.real))
                            .unwrap_or_default()
                    ),
                };
                let only_path = outside
                    .filter(|_| part.target.is_none() || by_path.len() == 1)
                    .map(Touch::target);
                Segment {
                    uncovered: only_path.or(part.target.clone()),
                    ..plain(Ruling::Ask, reason)
                }
            }
        }
    }
}
