//! Rules that the owner might want, and what one would have done. Nothing here adds a rule.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::matching::Setting;
use crate::base::model::Timestamp;
use crate::base::model::gate::{
    AnsweredCall, CallAction, HostCall, Rule, RuleTarget, Ruling, Segment,
};
use crate::base::text::redact::{MASK_PREFIX, Redactor};
use crate::base::text::{is_among, plural};
use crate::store::Store;

const APPROVALS_FOR_AN_OFFER: usize = 5;
const WITH_VERBS: &str = "git gh cargo go npm pnpm yarn bun deno uv poetry pip make just docker kubectl dotnet mvn gradle swift mix bundle";
/// After these, the next word says what is run.
const NAMING_VERBS: &str = "run exec x dlx compose pr issue -m";
const ONE_JOB: &str =
    "pytest jest vitest tsc eslint prettier ruff mypy black rustfmt gofmt shellcheck mkdir";
const DESTRUCTIVE_PROGRAMS: &str = "rm rmdir shred unlink mv dd truncate chmod chown kill pkill killall sudo doas su ssh scp rsync curl wget nc \
    mkfs shutdown reboot systemctl terraform psql mysql sqlite3 eval sh bash zsh sed perl tee cp ln";
const DESTRUCTIVE_WORDS: &str = "push reset clean rebase restore checkout stash publish delete destroy drop prune rm remove uninstall deploy apply \
    merge release -f --force -D --hard -c -e";

/// The narrowest rules that would allow these concerns in this project. None, if any of them is beyond a rule.
pub fn narrowest(
    call: &HostCall,
    project: Option<&Path>,
    concerns: &[Segment],
    redactor: &Redactor,
) -> Vec<Rule> {
    let rule_for = |concern: &Segment| {
        let rule = Rule {
            decision: Ruling::Allow,
            project: project.map(|project| project.to_string_lossy().into_owned()),
            ..Rule::default()
        };
        let on_path = |kind: &str, path: &str| {
            let inside = project.and_then(|project| Path::new(path).strip_prefix(project).ok());
            let folder = inside
                .and_then(Path::parent)
                .filter(|folder| *folder != Path::new(""));
            let escaped = |path: &Path| glob::Pattern::escape(&path.to_string_lossy());
            let path = folder.map_or_else(
                || escaped(Path::new(path)),
                |folder| escaped(folder) + "/**",
            );
            Rule {
                tool: Some(kind.to_owned()),
                path: Some(path),
                ..rule.clone()
            }
        };
        Some(match concern.uncovered.as_ref()? {
            RuleTarget::Command(words) => {
                let length = prefix_length(words);
                // Its words alone do not say what it does with what it is fed.
                if length.is_none() && is_fed(call, concern) {
                    return None;
                }
                Rule {
                    command: words[..length.unwrap_or(words.len())].to_vec(),
                    exact: length.is_none(),
                    ..rule
                }
            }
            RuleTarget::Read(path) => on_path("read", path),
            RuleTarget::Write(path) => on_path("write", path),
            RuleTarget::Domain(host) => Rule {
                domain: Some(host.clone()),
                ..rule
            },
            RuleTarget::Tool => Rule {
                tool: Some(glob::Pattern::escape(&call.tool)),
                ..rule
            },
        })
    };
    let mut rules = Vec::new();
    for rule in concerns.iter().map(rule_for) {
        let is_fit = |rule: &Rule| {
            rule.to_toml().len() < 2000 && !redactor.mask(&rule.to_toml()).contains(MASK_PREFIX)
        };
        let Some(rule) = rule.filter(is_fit) else {
            return Vec::new();
        };
        rules.extend((!rules.contains(&rule)).then_some(rule));
    }
    rules
}

fn is_fed(call: &HostCall, part: &Segment) -> bool {
    let CallAction::Shell { command } = &call.action else {
        return false;
    };
    let program = part.text.split(' ').next().unwrap_or_default();
    command.contains('<')
        || command
            .replace("||", "")
            .split('|')
            .skip(1)
            .any(|after| after.trim_start().starts_with(program))
}

/// What a command does that cannot be taken back, for the few that are well known.
pub fn harm_of(words: &[String]) -> Option<&'static str> {
    let has = |options: &str| {
        words
            .iter()
            .any(|word| is_among(word.split('=').next().unwrap_or_default(), options))
    };
    Some(match words.first()?.rsplit('/').next()? {
        "rm" | "shred" | "unlink" => "it deletes files",
        "sudo" | "doas" => "it runs as another user, probably root",
        "git" if has("push") && has("-f --force --force-with-lease --mirror -d --delete") => {
            "it overwrites or deletes history on the remote"
        }
        "git" if has("clean") || (has("reset") && has("--hard")) => {
            "it discards work that is not committed"
        }
        _ => return None,
    })
}

/// How many words say what a command is for. None if all of them matter.
fn prefix_length(words: &[String]) -> Option<usize> {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let length = match () {
        () if is_destructive(words) => return None,
        () if is_among(word(0), ONE_JOB) => 1,
        () if is_among(word(1), NAMING_VERBS) && is_among(word(2), ONE_JOB) => 3,
        () if is_among(word(0), WITH_VERBS) && !is_among(word(1), "install add i exec x dlx") => {
            2 + usize::from(is_among(word(1), NAMING_VERBS))
        }
        () => return None,
    };
    let last = words
        .get(length - 1)
        .filter(|last| !last.starts_with('-') && !is_among(last, "python python3 node bash sh"));
    last.map(|_| length)
}

fn is_destructive(words: &[String]) -> bool {
    words.first().is_some_and(|program| {
        is_among(
            program.rsplit('/').next().unwrap_or_default(),
            DESTRUCTIVE_PROGRAMS,
        )
    }) || words.iter().any(|word| is_among(word, DESTRUCTIVE_WORDS))
}

/// Whether the console may suggest it unasked.
pub fn can_be_offered(rule: &Rule) -> bool {
    let tool = rule.tool.as_deref().unwrap_or_default().to_lowercase();
    let is_grave_tool = [
        "delete", "remove", "drop", "destroy", "send", "push", "merge", "deploy", "pay", "exec",
    ]
    .iter()
    .any(|verb| tool.contains(verb));
    let writes_outside = tool == "write"
        && !rule.path.as_deref().is_some_and(|path| {
            !path.starts_with('/')
                || rule
                    .project
                    .as_ref()
                    .is_some_and(|project| Path::new(path).starts_with(project))
        });
    !is_destructive(&rule.command) && !is_grave_tool && !writes_outside
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub calls: usize,
    /// Prompts that would not have come, whatever the answer was.
    pub spared: usize,
    pub allowed_but_denied: usize,
    pub denied_but_approved: usize,
    #[serde(skip)]
    allows: bool,
}

impl Replay {
    pub fn of(rules: &[Rule], history: &[AnsweredCall]) -> Self {
        let mut replay = Self {
            calls: history.len(),
            allows: rules.iter().any(|rule| rule.decision == Ruling::Allow),
            ..Self::default()
        };
        for precedent in history {
            let setting = Setting {
                tool: &precedent.tool,
                session: &precedent.session,
                project: precedent.project.as_deref().map(Path::new),
                now: Timestamp(0),
            };
            let ruling = |concern: &Segment| {
                let matching = rules.iter().filter(|rule| {
                    concern
                        .uncovered
                        .as_ref()
                        .is_some_and(|target| rule.allows(target, &setting))
                });
                matching
                    .map(|rule| rule.decision)
                    .max()
                    .unwrap_or(Ruling::Ask)
            };
            let ruling = precedent
                .concerns
                .iter()
                .map(ruling)
                .max()
                .unwrap_or(Ruling::Ask);
            replay.spared += usize::from(ruling != Ruling::Ask);
            replay.allowed_but_denied +=
                usize::from(ruling == Ruling::Allow && !precedent.was_approved);
            replay.denied_but_approved +=
                usize::from(ruling == Ruling::Deny && precedent.was_approved);
        }
        replay
    }
}

impl std::fmt::Display for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "would have spared {}", plural(self.spared, "prompt"))?;
        if self.allows {
            write!(
                f,
                ", and allowed {} that you denied",
                self.allowed_but_denied
            )?;
        }
        if self.denied_but_approved > 0 || !self.allows {
            write!(
                f,
                ", and denied {} that you approved",
                self.denied_but_approved
            )
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub rule: Rule,
    pub replay: Replay,
}

/// For each shape whose latest answers are all approvals, and which no rule speaks of yet.
pub fn offers(store: &Store, rules: &[Rule], history: &[AnsweredCall]) -> Result<Vec<Offer>> {
    let mut offers = Vec::new();
    let mut seen = Vec::new();
    for (latest, rule) in history
        .iter()
        .filter_map(|precedent| Some((precedent, precedent.shape.as_ref()?)))
    {
        if seen.contains(&rule) {
            continue;
        }
        seen.push(rule);
        let run = history
            .iter()
            .filter(|other| other.shape.as_ref() == Some(rule))
            .take_while(|other| other.was_approved)
            .count();
        let is_open = || {
            let lasting: Vec<_> = rules
                .iter()
                .filter(|rule| rule.session.is_none() && rule.until.is_none())
                .cloned()
                .collect();
            Replay::of(&lasting, std::slice::from_ref(latest)).spared == 0
        };
        if run >= APPROVALS_FOR_AN_OFFER && is_open() && !store.is_declined(&rule.id())? {
            offers.push(Offer {
                rule: rule.clone(),
                replay: Replay::of(std::slice::from_ref(rule), history),
            });
        }
    }
    Ok(offers)
}
