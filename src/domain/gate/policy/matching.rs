//! Whether a rule matches a segment.
//!
//! An allow rule is matched strictly, and an ask or deny rule loosely, so that doubt never allows.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::addresses;
use super::disk::Disk;
use super::path_access::{AccessKind, PathAccess};
use super::path_context::expand_tilde;
use super::protection::fold_name;
use super::segment::{CommandShape, ParsedSegment};
use super::shell::{self, basename};
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, RuleTarget};

const GLOB_CHARACTERS: [char; 3] = ['*', '?', '['];

/// The long options that rules most often forbid, each with the letters of its short forms.
const OPTION_SYNONYMS: &[(&str, &[char])] = &[
    ("--force", &['f']),
    ("--recursive", &['r', 'R']),
    ("--delete", &['d']),
    ("--no-verify", &['n']),
];

/// With which tool, in which session, where and when a call is made. A rule can be limited to each.
#[derive(Clone, Copy)]
pub struct CallScope<'a> {
    pub tool: &'a str,
    pub session: &'a str,
    /// Where a rule's relative `path` starts.
    pub project: Option<&'a Path>,
    /// A rule's `project` has to be one of these folders, or above one.
    pub project_names: &'a [PathBuf],
    pub user_home: &'a Path,
    pub disk: Disk,
    pub now: Timestamp,
}

/// The names that a rule's `tool` can use to mean the same kind of tool on every host.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ToolCategory {
    Shell,
    Read,
    Write,
    Fetch,
}

impl ToolCategory {
    fn of(target: &RuleTarget) -> Option<Self> {
        match target {
            RuleTarget::Command(_) => Some(Self::Shell),
            RuleTarget::Read(_) => Some(Self::Read),
            RuleTarget::Write(_) => Some(Self::Write),
            RuleTarget::Domain(_) => Some(Self::Fetch),
            RuleTarget::Tool => None,
        }
    }
}

impl Rule {
    /// The strict match that allow rules use. It does not look at the rule's verdict.
    pub(super) fn matches_target(&self, target: &RuleTarget, scope: &CallScope) -> bool {
        let no_command = self.command.is_empty();
        let no_path = self.path.is_none();
        let no_domain = self.domain.is_none();
        let is_match = match target {
            RuleTarget::Command(words) => no_path && no_domain && self.matches_prefix(words),
            // A rule with only a tool, such as `Bash`, covers that tool's redirections too.
            RuleTarget::Read(path) | RuleTarget::Write(path) => {
                let covers_path = |pattern| covers_exactly(pattern, scope, Path::new(path));
                no_command && no_domain && self.path.as_deref().is_none_or(covers_path)
            }
            RuleTarget::Domain(host) => {
                let covers_host = |domain| is_in_domain(host, domain);
                no_command && no_path && self.domain.as_deref().is_none_or(covers_host)
            }
            RuleTarget::Tool => no_command && no_path && no_domain,
        };
        is_match && self.matches_tool(ToolCategory::of(target), scope) && self.is_in_force(scope)
    }

    /// The loose match that ask and deny rules use. With no project, a path starts at `cwd`.
    pub(super) fn restricts(&self, segment: &ParsedSegment, scope: &CallScope, cwd: &Path) -> bool {
        let mut commands = segment.commands.iter();
        if !self.command.is_empty() && !commands.any(|it| self.resembles_command(it)) {
            return false;
        }
        if let Some(domain) = &self.domain
            && !mentions_domain(segment, domain)
        {
            return false;
        }
        let category = segment.target.as_ref().and_then(ToolCategory::of);
        let base = scope.project.unwrap_or(cwd);
        let mut accesses = segment.accesses.iter();
        let is_match = (self.path.is_none() && self.matches_tool(category, scope))
            || accesses.any(|access| self.restricts_access(access, scope, base));
        is_match && self.is_in_force(scope)
    }

    /// Whether the segment reads or changes a whole folder that contains this rule's path.
    pub(super) fn restricts_path_inside(&self, segment: &ParsedSegment, scope: &CallScope) -> bool {
        let pattern = self.path.as_deref().filter(|_| self.command.is_empty());
        let Some(pattern) = pattern.and_then(|text| PathPattern::new(text, scope.project, scope))
        else {
            return false;
        };
        let contains_path = |access: &PathAccess| {
            let category = match access.kind {
                AccessKind::ReadTree => ToolCategory::Read,
                AccessKind::Destroy | AccessKind::WriteInside => ToolCategory::Write,
                _ => return false,
            };
            self.matches_tool(Some(category), scope)
                && scope.disk.may_be_folder(&access.resolved)
                && pattern.root.starts_with(&access.resolved)
        };
        segment.accesses.iter().any(contains_path)
            && scope.disk.may_exist(&pattern.root)
            && self.is_in_force(scope)
    }

    /// Whether the rule forbids reading one of these files. Without a list, any file may be one.
    pub(super) fn restricts_reading_any(
        &self,
        files: Option<&[PathBuf]>,
        scope: &CallScope,
    ) -> bool {
        let pattern = self
            .path
            .as_deref()
            .and_then(|it| PathPattern::new(it, scope.project, scope));
        let covers_any = |pattern: PathPattern| match files {
            Some(files) => files
                .iter()
                .any(|it| pattern.covers(it, LetterCase::Ignored)),
            None => scope
                .project
                .is_some_and(|project| pattern.root.starts_with(project)),
        };
        self.matches_tool(Some(ToolCategory::Read), scope)
            && self.is_in_force(scope)
            && pattern.is_some_and(covers_any)
    }

    /// Whether the rule might match the segment if its unknown words were known.
    pub(super) fn could_restrict(&self, segment: &ParsedSegment, scope: &CallScope) -> bool {
        let is_same_program = |command: &CommandShape| {
            let programs = self.command.first().zip(command.words.first());
            programs.is_some_and(|(wanted, given)| basename(wanted) == basename(given))
        };
        let could_match = if self.command.is_empty() {
            self.path.is_some() || self.domain.is_some()
        } else {
            segment.commands.iter().any(is_same_program)
        };
        could_match && self.is_in_force(scope)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    fn is_in_force(&self, scope: &CallScope) -> bool {
        let is_this_session = |session| session == scope.session;
        let contains_this_project = |folder: &str| {
            let folder = expand_tilde(Path::new(folder), scope.user_home);
            let folder = scope.disk.resolve(&folder);
            scope
                .project_names
                .iter()
                .any(|name| name.starts_with(&folder))
        };
        !self.has_expired(scope.now)
            && self.session.as_deref().is_none_or(is_this_session)
            && self.project.as_deref().is_none_or(contains_this_project)
    }

    /// Whether the rule's `tool` is unset, or names the host's tool or this category.
    fn matches_tool(&self, category: Option<ToolCategory>, scope: &CallScope) -> bool {
        let Some(tool) = &self.tool else {
            return true;
        };
        if tool.contains('*') {
            let ignore_case = MatchOptions {
                case_sensitive: false,
                ..MatchOptions::new()
            };
            return Pattern::new(tool).is_ok_and(|glob| glob.matches_with(scope.tool, ignore_case));
        }
        tool.eq_ignore_ascii_case(scope.tool)
            || category.is_some_and(|category| tool.parse() == Ok(category))
    }

    fn matches_prefix(&self, words: &[String]) -> bool {
        if self.exact {
            words == self.command
        } else {
            words.starts_with(&self.command)
        }
    }

    fn restricts_access(&self, access: &PathAccess, scope: &CallScope, base: &Path) -> bool {
        let as_read =
            access.kind != AccessKind::Write && self.matches_tool(Some(ToolCategory::Read), scope);
        let as_write =
            access.kind.may_write() && self.matches_tool(Some(ToolCategory::Write), scope);
        if !as_read && !as_write {
            return false;
        }
        let Some(pattern) = &self.path else {
            // Otherwise a rule against every write would match any argument of any program.
            return access.kind != AccessKind::Unknown;
        };
        PathPattern::new(pattern, Some(base), scope).is_some_and(|pattern| {
            pattern.covers(&access.resolved, LetterCase::Ignored)
                || pattern.covers(&access.lexical, LetterCase::Ignored)
        })
    }

    /// Matches the command with its options in any place and any spelling, so that a rule for
    /// `git push --force` catches `git -C x push origin -uf`.
    fn resembles_command(&self, command: &CommandShape) -> bool {
        let Some((wanted_program, wanted)) = self.command.split_first() else {
            return false;
        };
        let Some((program, arguments)) = command.words.split_first() else {
            return false;
        };
        if basename(program) != basename(wanted_program)
            || (self.exact && arguments.len() != wanted.len())
        {
            return false;
        }
        let (options, subcommands): (Vec<&String>, Vec<&String>) =
            wanted.iter().partition(|word| word.starts_with('-'));
        // A parsed command shows which letters are options, and which are part of a value.
        let given = command.options.as_deref().unwrap_or(arguments);
        let has = |option: &&String| has_option(given, option) || has_word(arguments, option);
        has_subcommands(arguments, &subcommands)
            && (options.iter().all(has) || self.names_same_risk(command, &options))
    }

    /// Whether the rule's one option makes a risky form that the command has in another spelling,
    /// as `+main` is for `git push --force`.
    fn names_same_risk(&self, command: &CommandShape, options: &[&String]) -> bool {
        if command.risky_forms.is_empty() || options.len() != 1 {
            return false;
        }
        let (_, forms) = shell::describe_words(&self.command).unzip();
        forms
            .unwrap_or_default()
            .iter()
            .any(|form| command.risky_forms.contains(form))
    }
}

/// Whether `arguments` has `option` as it is written, perhaps with a value.
fn has_word(arguments: &[String], option: &str) -> bool {
    let mut words = arguments.iter();
    words.any(|word| word == option || word.split('=').next() == Some(option))
}

/// Whether `arguments` starts with `subcommands`, apart from options and what may be their values.
fn has_subcommands(arguments: &[String], subcommands: &[&String]) -> bool {
    let mut remaining = subcommands.iter().peekable();
    let mut follows_option = false;
    for argument in arguments {
        let is_next_subcommand = remaining.next_if(|next| **next == argument).is_some();
        let may_be_skipped = follows_option || argument.starts_with(['-', '+']);
        if !is_next_subcommand && !may_be_skipped {
            break;
        }
        follows_option = argument.starts_with('-');
    }
    remaining.next().is_none()
}

/// Whether `arguments` has `option` in some spelling. A bundle such as `-rf` needs every letter.
fn has_option(arguments: &[String], option: &str) -> bool {
    let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
    let has_short = |letter: char| {
        let mut words = arguments.iter();
        words.any(|word| is_short(word) && word.contains(letter))
    };
    let has_long = |long: &str| has_word(arguments, long);
    let has_any_spelling = |(long, letters): &(&str, &[char])| {
        has_long(long) || letters.iter().copied().any(has_short)
    };

    if !is_short(option) {
        let synonyms = OPTION_SYNONYMS.iter().find(|(long, _)| *long == option);
        return has_long(option) || synonyms.is_some_and(has_any_spelling);
    }
    // The dash is checked like a letter, so some short option has to be present.
    option.chars().all(|letter| {
        let mut all_synonyms = OPTION_SYNONYMS.iter();
        let synonyms = all_synonyms.find(|(_, letters)| letters.contains(&letter));
        has_short(letter) || synonyms.is_some_and(has_any_spelling)
    })
}

/// Whether the segment fetches from the domain, or is a command with an address in it.
fn mentions_domain(segment: &ParsedSegment, domain: &str) -> bool {
    if let Some(RuleTarget::Domain(host)) = &segment.target {
        return is_in_domain(host, domain);
    }
    let words = segment.words().iter();
    words
        .flat_map(|word| addresses::hosts_in(word))
        .chain(segment.hosts.iter().cloned())
        .any(|host| is_in_domain(&host, domain))
}

fn is_in_domain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}

/// Whether an allow rule's path pattern covers `path`.
fn covers_exactly(pattern: &str, scope: &CallScope, path: &Path) -> bool {
    // Most rules are for other paths. This finds that out without looking at the disk.
    let last_literal_name = pattern
        .split('/')
        .take_while(|name| !name.contains(GLOB_CHARACTERS))
        .last()
        .filter(|name| !["", "~", ".", ".."].contains(name));
    if last_literal_name.is_some_and(|literal| !path.iter().any(|name| name == literal)) {
        return false;
    }
    PathPattern::new(pattern, scope.project, scope)
        .is_some_and(|it| it.covers(path, LetterCase::Exact))
}

#[derive(Clone, Copy, PartialEq)]
enum LetterCase {
    Exact,
    Ignored,
}

/// A rule's `path`, split where its wildcards begin.
struct PathPattern {
    /// The part before the first wildcard, absolute and with its symlinks followed.
    root: PathBuf,
    /// The rest, which is empty if there is no wildcard.
    glob: String,
}

impl PathPattern {
    /// Returns `None` if the pattern is relative and there is no `base` to start from.
    fn new(pattern: &str, base: Option<&Path>, scope: &CallScope) -> Option<Self> {
        // As in `.gitignore`, a name without a slash matches at any depth.
        let pattern = if pattern.contains('/') || ["~", "."].contains(&pattern) {
            pattern.to_owned()
        } else {
            format!("**/{pattern}")
        };
        let glob_start = match pattern.find(GLOB_CHARACTERS) {
            Some(wildcard) => pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1),
            None => pattern.len(),
        };
        let (root, glob) = pattern.split_at(glob_start);
        let mut root = expand_tilde(Path::new(root), scope.user_home);
        if root.is_relative() {
            root = base?.join(root);
        }
        Some(Self {
            root: scope.disk.resolve(&root),
            glob: glob.trim_end_matches('/').to_owned(),
        })
    }

    /// Whether the pattern matches `path` or a folder above it.
    fn covers(&self, path: &Path, case: LetterCase) -> bool {
        let spelled = |text: &str| match case {
            LetterCase::Exact => text.to_owned(),
            LetterCase::Ignored => fold_name(text),
        };
        let path = PathBuf::from(spelled(&path.to_string_lossy()));
        let Ok(inside) = path.strip_prefix(spelled(&self.root.to_string_lossy())) else {
            return false;
        };
        if self.glob.is_empty() || self.glob == "**" {
            return true;
        }
        let options = MatchOptions {
            case_sensitive: case == LetterCase::Exact,
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        Pattern::new(&spelled(&self.glob)).is_ok_and(|glob| {
            let mut candidates = inside.ancestors();
            candidates.any(|candidate| glob.matches_path_with(candidate, options))
        })
    }
}
