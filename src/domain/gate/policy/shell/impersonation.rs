//! Commands that would let an agent stand in for the owner.

use super::command::basename;
use super::word::Arg;
use crate::base::model::gate::Ruling;
use crate::base::text::is_among;
use crate::domain::gate::policy::segment::{Nature, Part};

/// Each command that anyone may run, with those of its subcommands that anyone may. All else is the owner's.
const FOR_ANYONE: &[(&str, &str)] = &[
    ("approvals", "list show"),
    ("soul", "list show history"),
    ("audit", "tail search stats verify"),
    ("config", "get"),
    ("memory", "list search show digest export model"),
    ("heartbeat", "status explain pause"),
    ("telegram", "status users"),
    ("policy", "check list replay agreement"),
];
const HARMLESS: &str = "status version help halt";
const ALONE_FOR_ANYONE: &str = "mcp doctor completions man";
const ALONE_FOR_THE_OWNER: &str =
    "hook tui demo daemon init resume passphrase setup backup restore";
const OWNERS_VERBS: &str = "approve deny undo rotate set add confirm pin unpin reject edit forget import on off resume run allow revoke \
    set-token start stop restart approver remove";

fn refusal(command: &str) -> Option<(Ruling, String)> {
    let why = format!(
        "`mudpuppy {command}` is the owner's alone. Ask through mudpuppy's tools, such as approval_request, and wait for the answer"
    );
    Some((Ruling::Deny, why))
}

/// The words that are no option, and no value of `--home`.
fn subcommands<'a>(words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut is_value = false;
    words.filter(move |word| {
        !std::mem::replace(&mut is_value, *word == "--home") && !word.starts_with('-')
    })
}

pub fn on_mudpuppy(args: &[Arg], part: &mut Part) {
    let mut words = subcommands(args.iter().map(|arg| arg.text.as_str()));
    let (command, verb) = (
        words.next().unwrap_or("help"),
        words.next().unwrap_or("help"),
    );
    let is_for_anyone = |(name, verbs): &(&str, &str)| {
        *name == command && (verb == "help" || is_among(verb, verbs))
    };
    let is_plain =
        part.text.starts_with("mudpuppy") && args.iter().all(|arg| !arg.text.starts_with("--home"));
    let wants_help = args
        .iter()
        .position(|arg| arg.text.starts_with('-'))
        .is_some_and(|at| args[at].text == "--help");
    if (is_among(command, HARMLESS) || wants_help) && is_plain {
        part.nature = Nature::Reads;
    } else if !(is_among(command, HARMLESS)
        || is_among(command, ALONE_FOR_ANYONE)
        || FOR_ANYONE.iter().any(is_for_anyone))
    {
        part.raise(refusal(
            format!("{command} {verb}").trim_end_matches(" help"),
        ));
    }
}

/// Finds an owner's command in any text, such as a script or the argument of a pty helper.
pub fn in_text(text: &str) -> Option<(Ruling, String)> {
    let text = text.replace(['\\', '\'', '"'], "");
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "`,;()[]{}|&".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let named = (0..words.len()).filter(|&at| {
        basename(words[at].rsplit([':', '=', '!']).next().unwrap_or_default()) == "mudpuppy"
    });
    let command = named.into_iter().find_map(|at| {
        let mut after = subcommands(words[at + 1..].iter().copied().take(16));
        let (command, verb) = (after.next()?, after.next().unwrap_or_default());
        let has_verbs = FOR_ANYONE.iter().any(|(name, _)| *name == command);
        (has_verbs && is_among(verb, OWNERS_VERBS))
            .then(|| format!("{command} {verb}"))
            .or(is_among(command, ALONE_FOR_THE_OWNER).then(|| command.to_owned()))
    });
    command.and_then(|command| refusal(&command)).or_else(|| {
        let names_secrets = text.contains("secrets.env") && text.contains(".mudpuppy");
        names_secrets.then(|| {
            (
                Ruling::Deny,
                "no agent reads or writes mudpuppy's secrets.env".to_owned(),
            )
        })
    })
}

pub fn on_typing(program: &str, args: &[Arg]) -> Option<(Ruling, String)> {
    let has = |starts: &str| {
        args.iter()
            .flat_map(|arg| arg.text.split([' ', ';']))
            .any(|word| starts.split(' ').any(|start| word.starts_with(start)))
    };
    let types = match program {
        "tmux" => has("send paste pipe source run respawn new split if attach"),
        "screen" => has("-X -x -r -Q"),
        "kitty" | "kitten" | "wezterm" | "zellij" => has("@ cli action run"),
        _ => {
            is_among(
                program,
                "xdotool ydotool wtype dotool xte osascript ttyecho reptyr",
            ) || has("TIOCSTI termios.TIOCSTI")
        }
    };
    types.then(|| {
        (
            Ruling::Ask,
            "it can type into another terminal, where the console may be open".to_owned(),
        )
    })
}
