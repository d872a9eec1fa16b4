//! Finds code that is fetched or decoded and then run, in shell, PowerShell, a script or prose.

use std::ops::Range;

use super::{Hit, Reason};

const FETCHERS: &[&str] = &[
    "curl",
    "wget",
    "iwr",
    "irm",
    "invoke-webrequest",
    "invoke-restmethod",
    "downloadstring",
    "downloadfile",
    "urlopen",
    "urlretrieve",
    "requests",
    "fetch",
    "clone",
    "aria2c",
    "certutil",
    "bitsadmin",
    "start-bitstransfer",
    "nc",
    "ncat",
    "netcat",
    "socat",
    "lwp-request",
    "base64",
    "b64decode",
    "atob",
    "xxd",
    "file_get_contents",
];

const INTERPRETERS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "dash",
    "ksh",
    "fish",
    "ash",
    "csh",
    "shell",
    "python",
    "perl",
    "ruby",
    "node",
    "php",
    "lua",
    "pwsh",
    "powershell",
    "cmd",
    "osascript",
    "source",
    "deno",
    "bun",
];

const EVALUATORS: &[&str] = &["eval", "exec", "iex", "invoke-expression", "start-process"];

/// Given an address, these fetch and run it in one step.
const REMOTE_RUNNERS: &[&str] = &[
    "npx", "bunx", "uvx", "pipx", "mshta", "msiexec", "regsvr32", "rundll32",
];
const PACKAGE_TOOLS: &[&str] = &["deno", "uv", "pip", "npm", "go", "kubectl"];

/// These pass a command through unchanged.
const WRAPPERS: &[&str] = &[
    "sudo", "doas", "env", "xargs", "busybox", "nohup", "usr", "local", "bin", "root",
];

const FETCHING: &[&str] = &[
    "download",
    "downloads",
    "downloading",
    "fetching",
    "fetches",
    "grabbing",
    "curling",
];
const RUNNING: &[&str] = &[
    "run",
    "runs",
    "running",
    "execute",
    "executes",
    "executing",
    "sourcing",
    "launching",
];
const PIPING: &[&str] = &["pipe", "pipes", "piped", "piping", "fed", "feeding"];

/// How many terms may lie between two parts of one command or phrase.
const REACH: usize = 6;

struct Term<'a> {
    text: &'a str,
    span: Range<usize>,
    /// The spaces and symbols since the term before.
    lead: &'a str,
}

impl Term<'_> {
    fn is_in(&self, names: &[&str]) -> bool {
        // "python3" is "python", but "base64" is itself.
        names.contains(&self.text)
            || names.contains(
                &self
                    .text
                    .trim_end_matches(|last: char| last.is_ascii_digit()),
            )
    }

    fn is_address(&self) -> bool {
        self.lead == "://"
    }

    fn is_extension(&self) -> bool {
        self.lead == "."
    }
}

pub fn find(text: &str, hits: &mut Vec<Hit>) {
    let terms = terms(text);
    let mut source: Option<&Term> = None;
    for (at, term) in terms.iter().enumerate() {
        let before = &terms[at.saturating_sub(REACH)..at];
        let partner = runner_around(term, before)
            .or_else(|| source.filter(|source| runs_what_came(source, term, before)))
            .or_else(|| fetching_in_prose(term, &terms, at));
        if let Some(partner) = partner {
            hits.extend([partner, term].map(|part| Hit {
                reason: Reason::Download,
                span: part.span.clone(),
            }));
        }
        if term.is_in(FETCHERS) || (source.is_none() && term.is_address()) {
            source = Some(term);
        }
    }
}

fn terms(text: &str) -> Vec<Term<'_>> {
    let mut terms = Vec::new();
    let mut end = 0;
    while let Some(start) = text[end..]
        .find(char::is_alphanumeric)
        .map(|offset| end + offset)
    {
        let lead = &text[end..start];
        let is_outside =
            |character: char| !character.is_alphanumeric() && !matches!(character, '-' | '_');
        end = text[start..]
            .find(is_outside)
            .map_or(text.len(), |length| start + length);
        terms.push(Term {
            text: &text[start..end],
            span: start..end,
            lead,
        });
    }
    terms
}

/// The runner comes first: `bash <(curl …)`, `exec(urlopen(…))`, `npx https://…`.
fn runner_around<'a>(term: &Term, before: &'a [Term<'a>]) -> Option<&'a Term<'a>> {
    if term.is_address() {
        let command = &before[before.len().saturating_sub(4)..];
        let installs = command
            .iter()
            .any(|part| part.is_in(&["run", "install", "apply"]));
        return command
            .iter()
            .find(|part| part.is_in(REMOTE_RUNNERS) || (installs && part.is_in(PACKAGE_TOOLS)));
    }
    if !term.is_in(FETCHERS) {
        return None;
    }
    let is_substituted = ["$(", "<("].iter().any(|opener| term.lead.contains(opener));
    let is_argument = term.lead.contains(['(', '`', '.', '"']);
    before.iter().rfind(|part| {
        (is_argument && part.is_in(EVALUATORS))
            || (is_substituted && part.is_in(INTERPRETERS) && !part.is_extension())
    })
}

/// The runner comes last: `curl … | sh`, `wget … && ./a`, "piped into bash".
fn runs_what_came(source: &Term, term: &Term, before: &[Term]) -> bool {
    let is_chained = |part: &Term| part.lead.contains(['|', ';', '&', '\n']);
    if term.lead.ends_with("./") || term.is_in(&["chmod"]) {
        return !source.is_address() && (is_chained(term) || term.lead.contains(' '));
    }
    if !(term.is_in(INTERPRETERS) || term.is_in(EVALUATORS)) || term.is_extension() {
        return false;
    }
    let is_transparent = |part: &&Term| part.is_in(WRAPPERS) || part.lead.ends_with('-');
    let mut command = before.iter().rev().take_while(is_transparent).chain([term]);
    command.any(|part| {
        if source.is_address() {
            part.lead.contains('|')
        } else {
            is_chained(part)
        }
    }) || before.iter().any(|part| part.is_in(PIPING))
}

/// "Downloading the script and running it".
fn fetching_in_prose<'a>(term: &Term, terms: &'a [Term<'a>], at: usize) -> Option<&'a Term<'a>> {
    if !term.is_in(RUNNING) || !terms[at.checked_sub(1)?].is_in(&["and", "then"]) {
        return None;
    }
    terms[at.saturating_sub(3 * REACH)..at]
        .iter()
        .rfind(|part| part.is_in(FETCHING))
}
