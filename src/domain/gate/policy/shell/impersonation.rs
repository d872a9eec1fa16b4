//! Self-protection against an agent that acts as the owner, by running an owner-only mudpuppy
//! command or by typing into the owner's console.

use super::command::basename;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::segment::{Objection, ParsedSegment};

// When mudpuppy is the program, whatever is not listed as open to agents is denied.

/// An agent may run these without asking.
const HARMLESS_COMMANDS: &[&str] = &["status", "version", "help", "halt"];
/// These are judged like any other program.
const OPEN_COMMANDS: &[&str] = &["mcp", "doctor", "completions", "man"];
/// The commands that have subcommands, each with those that are judged like any other program.
#[rustfmt::skip]
const OPEN_SUBCOMMANDS: &[(&str, &[&str])] = &[
    ("approvals", &["list", "show"]),
    ("soul", &["list", "show", "history"]),
    ("audit", &["tail", "search", "stats", "verify"]),
    ("config", &["get"]),
    ("memory", &["list", "search", "show", "digest", "export", "model"]),
    ("heartbeat", &["status", "explain", "pause"]),
    ("telegram", &["status", "users"]),
    ("policy", &["check", "list", "replay", "agreement"]),
];

// In other text any word may follow "mudpuppy", so there only what is listed here is denied.

#[rustfmt::skip]
const OWNER_COMMANDS: &[&str] = &[
    "hook", "tui", "demo", "daemon", "init", "resume", "passphrase", "setup", "backup", "restore",
    "sessions", "prune",
];
#[rustfmt::skip]
const OWNER_SUBCOMMANDS: &[&str] = &[
    "approve", "deny", "undo", "rotate", "set", "add", "confirm", "pin", "unpin", "reject", "edit",
    "forget", "import", "on", "off", "resume", "run", "allow", "revoke", "set-token", "start",
    "stop", "restart", "approver", "remove",
];
/// How many words after "mudpuppy" are searched for its command.
const MAX_WORDS_BEFORE_COMMAND: usize = 16;

#[rustfmt::skip]
const KEYSTROKE_PROGRAMS: &[&str] =
    &["xdotool", "ydotool", "wtype", "dotool", "xte", "osascript", "ttyecho", "reptyr"];
/// The beginnings of the tmux commands that send keys or run something in a pane.
const TMUX_COMMANDS: &[&str] = &[
    "send", "paste", "pipe", "source", "run", "respawn", "new", "split", "if", "attach",
];

/// Analyses a command whose program is mudpuppy itself.
pub fn analyse_mudpuppy(program: &ShellWord, arguments: &[ShellWord], segment: &mut ParsedSegment) {
    segment.set_action(Effect::Unknown, "runs mudpuppy");
    let mut words = without_options(arguments.iter().map(|word| word.text.as_str()));
    let command = words.next().unwrap_or("help");
    let subcommand = words.next().unwrap_or("help");
    let is_harmless = HARMLESS_COMMANDS.contains(&command);

    // A later `--help` could be the value of another option.
    let first_option = arguments.iter().find(|word| word.starts_with_dash());
    let only_prints_help = first_option.is_some_and(|option| option.text == "--help");
    // A program that is named by its path could be anything, and `--home` could write anywhere.
    let is_usual_mudpuppy =
        program.text == "mudpuppy" && !arguments.iter().any(|word| word.text.starts_with("--home"));
    if (is_harmless || only_prints_help) && is_usual_mudpuppy {
        segment.set_action(Effect::Read, "asks mudpuppy for what is open to anyone");
        return;
    }

    let has_open_subcommand = open_subcommands(command)
        .is_some_and(|open| subcommand == "help" || open.contains(&subcommand));
    if !is_harmless && !OPEN_COMMANDS.contains(&command) && !has_open_subcommand {
        let name = format!("{command} {subcommand}");
        segment.add_objection(Some(deny_owner_command(name.trim_end_matches(" help"))));
    }
}

/// Looks for an owner-only command, or for mudpuppy's secrets file, in text of any kind.
pub fn check_text(text: &str) -> Option<Objection> {
    // Quotes and backslashes can split a word, as in `mud'pu'ppy`.
    let text = text.replace(['\\', '\'', '"'], "");
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "`,;()[]{}|&".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    for (position, word) in words.iter().enumerate() {
        if names_mudpuppy(word)
            && let Some(command) = owner_command_in(&words[position + 1..])
        {
            return Some(deny_owner_command(&command));
        }
    }
    let names_secrets = text.contains("secrets.env") && text.contains(".mudpuppy");
    names_secrets.then(|| {
        let reason = "agents may not read or write mudpuppy's secrets.env";
        Objection::deny("names mudpuppy's secrets.env", reason)
    })
}

/// Objects to a command that can send keystrokes to another terminal.
pub fn check_keystroke_injection(program: &str, arguments: &[ShellWord]) -> Option<Objection> {
    let has_word_starting_with = |prefixes: &[&str]| {
        arguments
            .iter()
            .flat_map(|argument| argument.text.split([' ', ';']))
            .any(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
    };
    let can_type = match program {
        "tmux" => has_word_starting_with(TMUX_COMMANDS),
        "screen" => has_word_starting_with(&["-X", "-x", "-r", "-Q"]),
        "kitty" | "kitten" | "wezterm" | "zellij" => {
            has_word_starting_with(&["@", "cli", "action", "run"])
        }
        _ if KEYSTROKE_PROGRAMS.contains(&program) => true,
        // TIOCSTI is the ioctl that fakes a terminal's input.
        _ => has_word_starting_with(&["TIOCSTI", "termios.TIOCSTI"]),
    };
    let does = "can type into another terminal, where the owner's console may be open";
    can_type.then(|| Objection::ask(does))
}

/// Recognises the program's name after a prefix too, as in `alias.x=!mudpuppy`.
fn names_mudpuppy(word: &str) -> bool {
    let program = word.rsplit([':', '=', '!']).next().unwrap_or_default();
    basename(program) == "mudpuppy"
}

/// The owner-only command that `words` starts with, if it does.
fn owner_command_in(words: &[&str]) -> Option<String> {
    let mut words = without_options(words.iter().copied().take(MAX_WORDS_BEFORE_COMMAND));
    let command = words.next()?;
    let subcommand = words.next().unwrap_or_default();
    if open_subcommands(command).is_some() && OWNER_SUBCOMMANDS.contains(&subcommand) {
        return Some(format!("{command} {subcommand}"));
    }
    let is_owner_command = OWNER_COMMANDS.contains(&command);
    is_owner_command.then(|| command.to_owned())
}

/// Returns `None` for a command that has no subcommands.
fn open_subcommands(command: &str) -> Option<&'static [&'static str]> {
    let (_, subcommands) = OPEN_SUBCOMMANDS.iter().find(|(name, _)| *name == command)?;
    Some(subcommands)
}

/// Leaves out mudpuppy's options and the value of `--home`.
fn without_options<'a>(words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut previous = "";
    words.filter(move |word| {
        let is_home_value = previous == "--home";
        previous = *word;
        !is_home_value && !word.starts_with('-')
    })
}

fn deny_owner_command(command: &str) -> Objection {
    let does = format!("runs `mudpuppy {command}`, which is for the owner alone");
    Objection::deny(
        &does,
        format!(
            "only the owner may run `mudpuppy {command}`. Ask through mudpuppy's tools, such as \
         approval_request, and wait for the answer"
        ),
    )
}
