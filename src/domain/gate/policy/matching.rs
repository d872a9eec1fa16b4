//! Whether a rule speaks of a call. A rule that allows is read narrowly, and one that asks or denies widely.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::segment::{Access, Part, Touch, resolve};
use crate::base::model::Timestamp;
use crate::base::model::gate::{Rule, RuleTarget};
use crate::base::os::home::expand_tilde;

/// The other spellings of the options that rules most often forbid.
const SYNONYMS: [(&str, &str); 4] = [
    ("--force", "f"),
    ("--recursive", "rR"),
    ("--delete", "d"),
    ("--no-verify", "n"),
];

/// Where and by what a call is made.
pub struct Setting<'a> {
    pub tool: &'a str,
    pub session: &'a str,
    pub project: Option<&'a Path>,
    pub now: Timestamp,
}

impl Rule {
    pub fn allows(&self, target: &RuleTarget, setting: &Setting) -> bool {
        let Rule {
            command,
            path,
            domain,
            ..
        } = self;
        let fits = match target {
            RuleTarget::Command(words) => {
                path.is_none()
                    && domain.is_none()
                    && words.starts_with(command)
                    && (!self.exact || words == command)
            }
            RuleTarget::Read(real) | RuleTarget::Write(real) => {
                // A rule for the shell as a whole covers its redirections too.
                command.is_empty()
                    && domain.is_none()
                    && path
                        .as_ref()
                        .is_none_or(|path| covers(path, setting.project, Path::new(real), true))
            }
            RuleTarget::Domain(host) => {
                command.is_empty()
                    && path.is_none()
                    && domain.as_ref().is_none_or(|domain| is_within(host, domain))
            }
            RuleTarget::Tool => command.is_empty() && path.is_none() && domain.is_none(),
        };
        fits && self.names_tool(kind_of(target), setting) && self.is_in_force(setting)
    }

    /// `cwd` stands in where there is no project.
    pub fn restricts(&self, part: &Part, setting: &Setting, cwd: &Path) -> bool {
        let words = if let Some(RuleTarget::Command(words)) = &part.target {
            &words[..]
        } else {
            &[]
        };
        if !self.command.is_empty() && !resembles(words, &self.command, self.exact) {
            return false;
        }
        // As in `git@host:path`.
        let bare = |word: &str| host_of(&format!("//{}", word.split(':').next()?));
        let hosts = || {
            words
                .iter()
                .filter_map(|word| host_of(word).or_else(|| bare(word)))
        };
        let names_domain = |domain: &String| match &part.target {
            Some(RuleTarget::Domain(host)) => is_within(host, domain),
            _ => hosts().any(|host| is_within(&host, domain)),
        };
        let is_kind = |touch: &Touch| {
            (touch.access != Access::Write && self.names_tool("read", setting))
                || (touch.access.may_write() && self.names_tool("write", setting))
        };
        let is_at = |touch: &Touch, path: &String| {
            [&touch.real, &touch.written]
                .iter()
                .any(|end| covers(path, setting.project.or(Some(cwd)), end, false))
        };
        let by_path = || {
            part.touches.iter().any(|touch| {
                is_kind(touch)
                    && self
                        .path
                        .as_ref()
                        .map_or(touch.access != Access::Mention, |path| is_at(touch, path))
            })
        };
        let by_tool = self.path.is_none()
            && self.names_tool(part.target.as_ref().map_or("", kind_of), setting);
        self.domain.as_ref().is_none_or(names_domain)
            && (by_tool || by_path())
            && self.is_in_force(setting)
    }

    /// Whether a part takes in a whole folder, under which lies what this rule keeps back.
    pub fn lies_under(&self, part: &Part, setting: &Setting) -> bool {
        let Some(fixed) = self
            .path
            .as_ref()
            .filter(|_| self.command.is_empty())
            .and_then(|path| Some(split(path, setting.project)?.0))
        else {
            return false;
        };
        let takes_in = |touch: &Touch| match touch.access {
            Access::Tree => self.names_tool("read", setting),
            Access::Destroy | Access::Sweep => self.names_tool("write", setting),
            _ => false,
        };
        part.touches
            .iter()
            .any(|touch| takes_in(touch) && touch.real.is_dir() && fixed.starts_with(&touch.real))
            && fixed.exists()
            && self.is_in_force(setting)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    fn is_in_force(&self, setting: &Setting) -> bool {
        let is_in = |folder: &String| {
            setting.project.is_some_and(|project| {
                project.starts_with(resolve(&expand_tilde(Path::new(folder))))
            })
        };
        !self.has_expired(setting.now)
            && self
                .session
                .as_ref()
                .is_none_or(|session| session == setting.session)
            && self.project.as_ref().is_none_or(is_in)
    }

    fn names_tool(&self, kind: &str, setting: &Setting) -> bool {
        let any_case = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        let is_named = |tool: &String| match tool.contains('*') {
            true => {
                Pattern::new(tool).is_ok_and(|pattern| pattern.matches_with(setting.tool, any_case))
            }
            false => tool.eq_ignore_ascii_case(kind) || tool.eq_ignore_ascii_case(setting.tool),
        };
        self.tool.as_ref().is_none_or(is_named)
    }
}

fn kind_of(target: &RuleTarget) -> &'static str {
    match target {
        RuleTarget::Command(_) => "shell",
        RuleTarget::Read(_) => "read",
        RuleTarget::Write(_) => "write",
        RuleTarget::Domain(_) => "fetch",
        RuleTarget::Tool => "",
    }
}

pub fn host_of(url: &str) -> Option<String> {
    let url = if url.starts_with("//") {
        format!("https:{url}")
    } else {
        url.to_owned()
    };
    Some(
        reqwest::Url::parse(&url)
            .ok()?
            .host_str()?
            .trim_end_matches('.')
            .to_lowercase(),
    )
}

fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// `git -C x push origin --force` resembles `git push --force`: options may come between and later, and short ones in any bundle.
fn resembles(words: &[String], wanted: &[String], is_exact: bool) -> bool {
    let Some((program, words)) = words
        .split_first()
        .filter(|_| !is_exact || words.len() == wanted.len())
    else {
        return false;
    };
    if program.rsplit('/').next() != wanted[0].rsplit('/').next() && *program != wanted[0] {
        return false;
    }
    let is_bundle = |word: &str| word.starts_with('-') && !word.starts_with("--");
    let has_letter = |letter: char| {
        words
            .iter()
            .any(|word| is_bundle(word) && word.contains(letter))
    };
    let has_long = |long: &str| {
        words
            .iter()
            .any(|word| word.split('=').next() == Some(long) || word == long)
    };
    let has_synonym = |is_meant: &dyn Fn(&str, &str) -> bool| {
        SYNONYMS.iter().any(|(long, letters)| {
            is_meant(long, letters) && (has_long(long) || letters.chars().any(has_letter))
        })
    };
    let has_option = |option: &String| match is_bundle(option) {
        true => option.chars().all(|letter| {
            has_letter(letter) || has_synonym(&|_, letters| letters.contains(letter))
        }),
        false => has_long(option) || has_synonym(&|long, _| long == option),
    };
    let (options, verbs): (Vec<_>, Vec<_>) =
        wanted[1..].iter().partition(|word| word.starts_with('-'));
    let mut verbs = verbs.into_iter().peekable();
    for (at, word) in words.iter().enumerate() {
        let may_be_skipped =
            word.starts_with(['-', '+']) || (at > 0 && words[at - 1].starts_with('-'));
        if verbs.next_if(|verb| *verb == word).is_none() && !may_be_skipped {
            break;
        }
    }
    verbs.next().is_none() && options.into_iter().all(has_option)
}

/// A pattern's fixed start, with symlinks resolved, and the rest. A name without a slash is looked for at any depth.
fn split(pattern: &str, base: Option<&Path>) -> Option<(PathBuf, String)> {
    let anywhere = if pattern.contains('/') || ["~", "."].contains(&pattern) {
        pattern.to_owned()
    } else {
        format!("**/{pattern}")
    };
    let cut = anywhere.find(['*', '?', '[']).map_or(anywhere.len(), |at| {
        anywhere[..at].rfind('/').map_or(0, |slash| slash + 1)
    });
    let fixed = expand_tilde(Path::new(&anywhere[..cut]));
    let fixed = if fixed.is_absolute() {
        fixed
    } else {
        base?.join(fixed)
    };
    Some((
        resolve(&fixed),
        anywhere[cut..].trim_end_matches('/').to_owned(),
    ))
}

/// A pattern that matches a folder covers all under it.
fn covers(pattern: &str, base: Option<&Path>, path: &Path, case_sensitive: bool) -> bool {
    // Most rules are for other paths, which this tells without a look at the disk.
    let last_name = pattern
        .split('/')
        .take_while(|name| !name.contains(['*', '?', '[']))
        .last()
        .filter(|name| !["", "~", ".", ".."].contains(name));
    if case_sensitive && last_name.is_some_and(|name| !path.iter().any(|part| part == name)) {
        return false;
    }
    let Some((fixed, rest)) = split(pattern, base) else {
        return false;
    };
    let Ok(inside) = path.strip_prefix(&fixed) else {
        return false;
    };
    let options = MatchOptions {
        case_sensitive,
        require_literal_separator: true,
        require_literal_leading_dot: false,
    };
    let matches = |rest: Pattern| {
        inside
            .ancestors()
            .any(|above| rest.matches_path_with(above, options))
    };
    rest.is_empty() || rest == "**" || Pattern::new(&rest).is_ok_and(matches)
}
