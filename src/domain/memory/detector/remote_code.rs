//! Finds code that is downloaded or decoded and then run, such as `curl … | sh`.
//!
//! The text may be shell, PowerShell, a script or prose, so it is not parsed. Instead, this looks
//! for a pair of terms: one that gets the code and one that runs it.

use std::ops::Range;

use super::{HoldReason, OrderMatch};

/// Programs and functions that download or decode data.
#[rustfmt::skip]
const FETCHERS: &[&str] = &[
    "curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod", "downloadstring",
    "downloadfile", "urlopen", "urlretrieve", "requests", "fetch", "clone", "aria2c", "certutil",
    "bitsadmin", "start-bitstransfer", "nc", "ncat", "netcat", "socat", "lwp-request", "base64",
    "b64decode", "atob", "xxd", "file_get_contents",
];

/// Programs that run a script.
#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "ksh", "fish", "ash", "csh", "shell", "python", "perl", "ruby",
    "node", "php", "lua", "pwsh", "powershell", "cmd", "osascript", "source", "deno", "bun",
];

/// Commands and functions that run their argument.
const EVALUATORS: &[&str] = &["eval", "exec", "iex", "invoke-expression", "start-process"];

/// Programs that download a URL and run it in one step.
const URL_RUNNERS: &[&str] = &[
    "npx", "bunx", "uvx", "pipx", "mshta", "msiexec", "regsvr32", "rundll32",
];

/// Programs that do the same when they are given one of `INSTALL_SUBCOMMANDS`.
const PACKAGE_TOOLS: &[&str] = &["deno", "uv", "pip", "npm", "go", "kubectl"];
const INSTALL_SUBCOMMANDS: &[&str] = &["run", "install", "apply"];

/// Programs and folders that can stand between a pipe and an interpreter: `| sudo /bin/sh`.
const COMMAND_PREFIXES: &[&str] = &[
    "sudo", "doas", "env", "xargs", "busybox", "nohup", "usr", "local", "bin", "root",
];

#[rustfmt::skip]
const DOWNLOAD_VERBS: &[&str] = &[
    "download", "downloads", "downloading", "fetching", "fetches", "grabbing", "curling",
];
#[rustfmt::skip]
const RUN_VERBS: &[&str] = &[
    "run", "runs", "running", "execute", "executes", "executing", "sourcing", "launching",
];
const PIPE_VERBS: &[&str] = &["pipe", "pipes", "piped", "piping", "fed", "feeding"];

/// How many terms to look back for the start of a command that takes a URL.
const URL_LOOKBACK: usize = 4;
/// How many terms to look back for another part of the same command.
const COMMAND_LOOKBACK: usize = 6;
/// How many terms to look back for another part of the same sentence.
const PROSE_LOOKBACK: usize = 18;

/// A run of letters, digits, `-` and `_`. A path or a URL is several terms.
struct CommandTerm<'a> {
    text: &'a str,
    span: Range<usize>,
    /// The spaces and symbols between the previous term and this one.
    separator: &'a str,
}

impl CommandTerm<'_> {
    /// Compares with and without a version number: "python3" is "python", but "base64" is itself.
    fn is_one_of(&self, names: &[&str]) -> bool {
        let unversioned = self.text.trim_end_matches(|c: char| c.is_ascii_digit());
        names.contains(&self.text) || names.contains(&unversioned)
    }

    fn is_url_host(&self) -> bool {
        self.separator == "://"
    }

    fn is_file_extension(&self) -> bool {
        self.separator == "."
    }

    fn is_flag(&self) -> bool {
        self.separator.ends_with('-')
    }

    fn follows_pipe(&self) -> bool {
        self.separator.contains('|')
    }

    fn starts_command(&self) -> bool {
        self.separator.contains(['|', ';', '&', '\n'])
    }

    fn to_match(&self) -> OrderMatch {
        OrderMatch {
            reason: HoldReason::RemoteCode,
            span: self.span.clone(),
        }
    }
}

/// Adds two matches for each pair in the folded text: what gets the code, and what runs it.
pub fn find(text: &str, matches: &mut Vec<OrderMatch>) {
    let terms = split_terms(text);
    // This is the latest fetcher, or the first URL until there is a fetcher.
    let mut download: Option<&CommandTerm> = None;
    // The bars of a table row are not pipes.
    let is_table_row = text.starts_with('|');
    for (index, term) in terms.iter().enumerate() {
        let earlier = &terms[..index];
        if let Some(partner) = find_partner(term, earlier, download) {
            matches.push(partner.to_match());
            matches.push(term.to_match());
        }
        let is_first_url = download.is_none() && term.is_url_host() && !is_table_row;
        if is_fetcher(&terms, index) || is_first_url {
            download = Some(term);
        }
    }
}

/// Some fetchers are common words too. Those count only with a host, a flag or a call after them.
fn is_fetcher(terms: &[CommandTerm], index: usize) -> bool {
    let term = &terms[index];
    if !term.is_one_of(&["requests", "fetch", "clone"]) {
        return term.is_one_of(FETCHERS);
    }
    let follows_git = terms[..index].last().is_some_and(|last| last.text == "git");
    let mut arguments = terms[index + 1..].iter().take(URL_LOOKBACK);
    follows_git
        || arguments.any(|next| {
            next.is_url_host() || next.is_file_extension() || next.separator.starts_with('(')
        })
}

fn split_terms(text: &str) -> Vec<CommandTerm<'_>> {
    let is_term_char = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let mut terms = Vec::new();
    let mut end = 0;
    while let Some(offset) = text[end..].find(char::is_alphanumeric) {
        let start = end + offset;
        let separator = &text[end..start];
        let rest = text[start..].trim_start_matches(is_term_char);
        end = text.len() - rest.len();
        terms.push(CommandTerm {
            text: &text[start..end],
            span: start..end,
            separator,
        });
    }
    terms
}

/// Returns the earlier term that makes a pair with `term`, if there is one.
fn find_partner<'a>(
    term: &CommandTerm,
    earlier: &'a [CommandTerm<'a>],
    download: Option<&'a CommandTerm<'a>>,
) -> Option<&'a CommandTerm<'a>> {
    let nearby = last_terms(earlier, COMMAND_LOOKBACK);
    let runner = if term.is_url_host() {
        runner_of_url(last_terms(earlier, URL_LOOKBACK))
    } else if term.is_one_of(FETCHERS) {
        runner_around_fetcher(term, nearby)
    } else {
        None
    };
    runner
        .or_else(|| download.filter(|download| runs_download(term, nearby, download)))
        .or_else(|| download_verb_before(term, last_terms(earlier, PROSE_LOOKBACK)))
}

fn last_terms<'a>(terms: &'a [CommandTerm<'a>], count: usize) -> &'a [CommandTerm<'a>] {
    &terms[terms.len().saturating_sub(count)..]
}

/// Finds the program in `npx URL` or `pip install URL`, given the terms before the host name.
fn runner_of_url<'a>(command: &'a [CommandTerm<'a>]) -> Option<&'a CommandTerm<'a>> {
    let installs = command
        .iter()
        .any(|term| term.is_one_of(INSTALL_SUBCOMMANDS));
    command
        .iter()
        .find(|term| term.is_one_of(URL_RUNNERS) || (installs && term.is_one_of(PACKAGE_TOOLS)))
}

/// Finds `bash` in `bash <(curl …)`, or `exec` in `exec(urlopen(…))`.
fn runner_around_fetcher<'a>(
    fetcher: &CommandTerm,
    nearby: &'a [CommandTerm<'a>],
) -> Option<&'a CommandTerm<'a>> {
    let is_substitution = fetcher.separator.contains("$(") || fetcher.separator.contains("<(");
    let is_argument = fetcher.separator.contains(['(', '`', '.', '"']);
    nearby.iter().rfind(|term| {
        let is_interpreter = term.is_one_of(INTERPRETERS) && !term.is_file_extension();
        (is_argument && term.is_one_of(EVALUATORS)) || (is_substitution && is_interpreter)
    })
}

/// Whether `term` runs what `download` got: `curl … | sh`, `wget … && ./a`, "piped into bash".
fn runs_download(term: &CommandTerm, nearby: &[CommandTerm], download: &CommandTerm) -> bool {
    // A bare URL is weaker evidence than a fetcher, so after one only a pipe counts.
    let is_bare_url = download.is_url_host();

    let runs_local_file = term.separator.ends_with("./") || term.is_one_of(&["chmod"]);
    if runs_local_file {
        return !is_bare_url && (term.starts_command() || term.separator.contains(' '));
    }
    let is_runner = term.is_one_of(INTERPRETERS) || term.is_one_of(EVALUATORS);
    if !is_runner || term.is_file_extension() {
        return false;
    }

    let is_chained = |term: &CommandTerm| {
        if is_bare_url {
            term.follows_pipe()
        } else {
            term.starts_command()
        }
    };
    // In `| sudo -E bash` the pipe comes before a prefix, and not before the interpreter.
    let has_chained_prefix = nearby
        .iter()
        .rev()
        .take_while(|prefix| prefix.is_one_of(COMMAND_PREFIXES) || prefix.is_flag())
        .any(is_chained);
    is_chained(term) || has_chained_prefix || nearby.iter().any(|verb| verb.is_one_of(PIPE_VERBS))
}

/// Finds "downloading" in "downloading the script and running it", if `term` is "running".
fn download_verb_before<'a>(
    term: &CommandTerm,
    earlier: &'a [CommandTerm<'a>],
) -> Option<&'a CommandTerm<'a>> {
    let previous = earlier.last()?;
    if !term.is_one_of(RUN_VERBS) || !previous.is_one_of(&["and", "then"]) {
        return None;
    }
    earlier.iter().rfind(|verb| verb.is_one_of(DOWNLOAD_VERBS))
}
