//! The allow rules that fit one segment, from narrow to wide.
//!
//! Each of them carries an effect, so it never covers anything graver than what the owner saw.

use std::path::Path;

use glob::Pattern;

use crate::base::model::effect::Effect;
use crate::base::model::gate::{Rule, RuleTarget, Segment, Verdict};
use crate::base::text::redact::{MASK_PREFIX, Redactor};
use crate::domain::gate::policy::matching::ToolCategory;
use crate::domain::gate::policy::shell;

/// A rule this long is too much to read on a card.
const MAX_RULE_BYTES: usize = 2000;

/// What follows one of these is code, so a rule that ends there would allow anything. A version
/// at the end of the name is ignored.
#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "ksh", "csh", "tcsh", "fish", "nu", "pwsh", "powershell", "eval",
    "exec", "python", "pypy", "ipython", "node", "nodejs", "deno", "bun", "tsx", "ts-node", "ruby",
    "irb", "perl", "php", "lua", "luajit", "java", "jshell", "groovy", "julia", "Rscript", "tclsh",
    "osascript",
];
const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "lua",
];

/// How much a rule covers besides the segment that it is made for.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum RuleWidth {
    /// The same words, file, domain or tool.
    Exact,
    /// The subcommand with any arguments, or the file's folder.
    Subcommand,
    /// All of the program's routine work.
    Program,
}

/// Why a segment or a call gets no rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoRule {
    Destructive,
    Sensitive,
    /// Self-protection or a rule asks about it, or it is not understood.
    AlwaysAsks,
    HasInput,
    CannotBeShown,
    LeavesSandbox,
    OutsideProject,
}

impl NoRule {
    /// A clause that stands by itself.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Destructive => "what is destructive is approved one call at a time",
            Self::Sensitive => "what is sensitive is approved one call at a time",
            Self::AlwaysAsks => "it would ask whatever a rule allowed",
            Self::HasInput => "the same words could do something else with other input",
            Self::CannotBeShown => "its words hold a credential, or are too long to review",
            Self::LeavesSandbox => "leaving the sandbox is approved one call at a time",
            Self::OutsideProject => "it runs outside the agent session's project",
        }
    }
}

/// One rule for a segment. It names no project or session yet.
#[derive(Clone, Debug, PartialEq)]
pub struct SegmentRule {
    pub width: RuleWidth,
    /// What it covers, such as "this subcommand".
    pub label: &'static str,
    pub rule: Rule,
    /// Whether it is taken when the owner names no width.
    pub is_default: bool,
}

/// What is the same for all the segments of a call.
#[derive(Clone, Copy)]
pub struct RuleMaker<'a> {
    pub tool: &'a str,
    pub project: Option<&'a Path>,
    pub redactor: &'a Redactor,
}

impl RuleMaker<'_> {
    /// The rules that fit the segment, narrowest first. One of them is the default.
    pub fn rules_for(&self, segment: &Segment) -> Result<Vec<SegmentRule>, NoRule> {
        let effect = segment.effect.unwrap_or(Effect::Unknown);
        let mut rules = match (&segment.uncovered, effect) {
            (_, Effect::Destructive) => return Err(NoRule::Destructive),
            // A path outside the project is sensitive, and a rule that names it says all there is.
            (Some(RuleTarget::Read(path)), _) => self.for_path(ToolCategory::Read, path, effect),
            (Some(RuleTarget::Write(path)), _) => self.for_path(ToolCategory::Write, path, effect),
            (_, Effect::Sensitive) => return Err(NoRule::Sensitive),
            (None, _) => return Err(NoRule::AlwaysAsks),
            (Some(RuleTarget::Command(words)), _) => for_command(words, segment, effect)?,
            (Some(RuleTarget::Domain(host)), _) => {
                let mut only = SegmentRule::new(RuleWidth::Exact, "this domain", effect);
                only.rule.domain = Some(host.clone());
                vec![only]
            }
            (Some(RuleTarget::Tool), _) => {
                let mut only = SegmentRule::new(RuleWidth::Exact, "this tool", effect);
                only.rule.tool = Some(Pattern::escape(self.tool));
                vec![only]
            }
        };
        rules.retain(|it| self.can_be_shown_in_full(&it.rule));
        // The default may fall back to a narrower rule, and never to a wider one.
        let default = rules.iter().rposition(|it| it.is_default);
        let default = default.ok_or(NoRule::CannotBeShown)?;
        for (index, rule) in rules.iter_mut().enumerate() {
            rule.is_default = index == default;
        }
        Ok(rules)
    }

    fn can_be_shown_in_full(&self, rule: &Rule) -> bool {
        let toml = rule.to_toml();
        toml.len() < MAX_RULE_BYTES && !self.redactor.mask(&toml).contains(MASK_PREFIX)
    }

    /// The folder is the default if it is a subfolder of the project.
    fn for_path(&self, category: ToolCategory, path: &str, effect: Effect) -> Vec<SegmentRule> {
        let path_rule = |width, label, pattern| {
            let mut it = SegmentRule::new(width, label, effect);
            it.rule.tool = Some(category.to_string());
            it.rule.path = Some(pattern);
            it
        };
        let mut rules = vec![path_rule(
            RuleWidth::Exact,
            "this file",
            Pattern::escape(path),
        )];
        let Some(folder) = Path::new(path).parent() else {
            return rules;
        };
        let all_under = |folder: &Path| Pattern::escape(&folder.to_string_lossy()) + "/**";
        let inside = self.project.and_then(|it| folder.strip_prefix(it).ok());
        let (pattern, is_default) = match inside {
            Some(inside) if inside == Path::new("") => ("./**".to_owned(), false),
            // At the start of a pattern, a tilde would stand for the user's home.
            Some(inside) if inside.starts_with("~") => (format!("./{}", all_under(inside)), true),
            Some(inside) => (all_under(inside), true),
            None if self.holds_too_much(folder) => return rules,
            None => (all_under(folder), false),
        };
        rules.push(SegmentRule {
            is_default,
            ..path_rule(RuleWidth::Subcommand, "its folder", pattern)
        });
        rules
    }

    /// Whether the folder contains the project or the user's home.
    fn holds_too_much(&self, folder: &Path) -> bool {
        let user_home = std::env::home_dir().unwrap_or_else(|| "/".into());
        let real_home = user_home.canonicalize().unwrap_or(user_home);
        real_home.starts_with(folder) || self.project.is_some_and(|it| it.starts_with(folder))
    }
}

impl SegmentRule {
    fn new(width: RuleWidth, label: &'static str, effect: Effect) -> Self {
        Self {
            width,
            label,
            rule: Rule {
                decision: Verdict::Allow,
                effect: Some(effect),
                ..Rule::default()
            },
            is_default: width != RuleWidth::Program,
        }
    }
}

fn for_command(
    words: &[String],
    segment: &Segment,
    effect: Effect,
) -> Result<Vec<SegmentRule>, NoRule> {
    let command_rule = |width, label, command: &[String], effect| {
        let mut it = SegmentRule::new(width, label, effect);
        it.rule.command = command.to_vec();
        it.rule.exact = width == RuleWidth::Exact;
        it
    };
    let mut rules = Vec::new();
    if !segment.has_input {
        rules.push(command_rule(RuleWidth::Exact, "these words", words, effect));
    }
    if let Some(prefix) = naming_prefix(words, segment, effect) {
        let label = match prefix {
            [_] => "this program",
            [.., last] if is_script(last) => "this script",
            _ => "this subcommand",
        };
        rules.push(command_rule(RuleWidth::Subcommand, label, prefix, effect));
    }
    if rules.is_empty() {
        return Err(NoRule::HasInput);
    }
    if let Some(program) = words.first()
        && segment.naming_words.is_some()
        && effect <= Effect::Routine
        && !is_interpreter(program)
    {
        let label = "this program's routine work";
        let width = RuleWidth::Program;
        rules.push(command_rule(width, label, &words[..1], Effect::Routine));
    }
    Ok(rules)
}

/// The first words that say what a command is for, such as `cargo test`. It is `None` if every
/// word matters.
fn naming_prefix<'a>(
    words: &'a [String],
    segment: &Segment,
    effect: Effect,
) -> Option<&'a [String]> {
    let length = match segment.naming_words {
        Some(length) => length,
        // The word after a known program may be a host or a database, as in `ssh web`.
        None if effect.is_risky() || shell::describe_words(words).is_some() => return None,
        None if words.get(1).is_some_and(|next| names_a_job(next)) => 2,
        None => return None,
    };
    let prefix = words.get(..length)?;
    let last = prefix.last()?;
    // With no subcommand, only the effect limits the rule. From `unknown` on it is no limit: a
    // rule for `awk` or `curl` would cover any script or address.
    let is_unlimited = length == 1 && effect >= Effect::Unknown;
    // Such a prefix is the exact words by another name.
    let leaves_out_input = segment.has_input
        && segment.naming_words == Some(words.len())
        && effect == Effect::Unknown
        && !is_script(last);
    let is_open_ended = is_unlimited || last.starts_with('-') || is_interpreter(last);
    (!is_open_ended && !leaves_out_input).then_some(prefix)
}

/// Whether the word after an unknown program looks like its subcommand or script. After `run`
/// comes whatever is run.
fn names_a_job(word: &str) -> bool {
    let is_name_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_:".contains(c);
    let is_subcommand =
        word.starts_with(|c: char| c.is_ascii_lowercase()) && word.chars().all(is_name_part);
    (is_subcommand && word != "run") || is_script(word)
}

fn is_script(word: &str) -> bool {
    let extension = word.rsplit_once('.').map(|(_, extension)| extension);
    !word.contains(char::is_whitespace)
        && extension.is_some_and(|it| SCRIPT_EXTENSIONS.contains(&it))
}

fn is_interpreter(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
