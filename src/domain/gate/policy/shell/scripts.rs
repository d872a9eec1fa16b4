//! Checks that the script of a reader such as sed, awk or jq only reads. In doubt, it does not.

use super::programs::Role;
use super::word::ShellWord;

/// These run a program, read or name other files, read the environment, or could hide any of that.
const UNSAFE_IN_AWK: &[&str] = &[
    "system", "getline", "ENVIRON", "ARGV", "SYMTAB", "@", "\\\n",
];
const UNSAFE_IN_JQ: &[&str] = &["$ENV", "import", "include"];
/// The sed commands that have no argument and touch no file.
const SIMPLE_SED_COMMANDS: &[char] = &[
    'p', 'P', 'd', 'D', 'q', 'Q', 'n', 'N', 'g', 'G', 'h', 'H', 'x', 'l', 'z', '=',
];

/// `script` has the pieces of a script in the language that `role` names.
pub fn is_read_only(role: &Role, script: &[&ShellWord]) -> bool {
    // The name of a file that a search finds could be any script.
    if script.iter().any(|piece| piece.search.is_some()) {
        return false;
    }
    let pieces: Vec<&str> = script.iter().map(|piece| piece.text.as_str()).collect();
    let script = pieces.join("\n");
    match role {
        Role::Sed => is_read_only_sed(&script),
        Role::Awk => is_read_only_awk(&script),
        Role::Jq => is_read_only_jq(&script),
        _ => false,
    }
}

fn is_read_only_jq(script: &str) -> bool {
    // `.env` is a field, but `env` is the environment.
    let may_read_environment = script
        .match_indices("env")
        .any(|(position, _)| !script[..position].ends_with('.'));
    !may_read_environment && !UNSAFE_IN_JQ.iter().any(|word| script.contains(word))
}

/// Whether a jq script starts from the whole environment.
pub fn prints_environment(script: &str) -> bool {
    let first_filter = script.split('|').next().unwrap_or_default();
    ["env", "$ENV"].contains(&first_filter.trim())
}

fn is_read_only_awk(script: &str) -> bool {
    let after_print = script.split_once("print").map_or("", |(_, rest)| rest);
    let without_operators = after_print.replace("||", "").replace(">=", "");
    let may_redirect = without_operators.contains(['>', '|']);
    !may_redirect && !UNSAFE_IN_AWK.iter().any(|word| script.contains(word))
}

/// Goes through the script one command at a time, and accepts only the commands that it knows.
fn is_read_only_sed(script: &str) -> bool {
    let is_address_or_separator =
        |c: char| c.is_whitespace() || c.is_ascii_digit() || ";,$!~+{}I".contains(c);
    let mut rest = script;
    loop {
        let mut chars = rest.trim_start_matches(is_address_or_separator).chars();
        let Some(command) = chars.next() else {
            return true;
        };
        match skip_sed_command(command, chars.as_str()) {
            Some(after_command) => rest = after_command,
            None => return false,
        }
    }
}

/// Returns what follows the command's arguments. It is `None` for any command that is not known to
/// be harmless, such as `w`, `r` and `e`.
fn skip_sed_command(command: char, rest: &str) -> Option<&str> {
    match command {
        '/' => skip_sed_field(rest, '/', SedField::Regex),
        's' => skip_sed_replacement(rest, SedField::Regex),
        'y' => skip_sed_replacement(rest, SedField::Text),
        ':' | 'b' | 't' | 'T' => {
            let label = rest.trim_start_matches(' ');
            Some(label.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'))
        }
        // The text may go on in the next line. Reading that as commands errs on the safe side.
        'a' | 'i' | 'c' | '#' => Some(rest.split_once('\n').map_or("", |(_, next)| next)),
        _ => SIMPLE_SED_COMMANDS.contains(&command).then_some(rest),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum SedField {
    Regex,
    Text,
}

/// Skips the `/old/new/flags` of an `s` or `y` command. The flags `w` and `e` are refused.
fn skip_sed_replacement(text: &str, first_field: SedField) -> Option<&str> {
    let delimiter = text.chars().next()?;
    if !delimiter.is_ascii_punctuation() || delimiter == '\\' {
        return None;
    }
    let replacement = skip_sed_field(&text[1..], delimiter, first_field)?;
    let flags = skip_sed_field(replacement, delimiter, SedField::Text)?;
    let rest = flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM ".contains(c));
    (rest.is_empty() || rest.starts_with([';', '\n', '}'])).then_some(rest)
}

/// Returns what follows the closing `delimiter`. A delimiter inside brackets is refused, because
/// versions of sed disagree on whether it closes the field.
fn skip_sed_field(text: &str, delimiter: char, field: SedField) -> Option<&str> {
    let mut open_brackets = 0_usize;
    let mut chars = text.char_indices();
    while let Some((position, character)) = chars.next() {
        let before = &text[..position];
        let after = chars.as_str();
        match character {
            '\n' => return None,
            _ if character == delimiter => return (open_brackets == 0).then_some(after),
            '\\' if open_brackets == 0 => {
                chars.next();
            }
            // Inside brackets, another `[` opens only a class such as `[:alpha:]`.
            '[' if field == SedField::Regex
                && (open_brackets == 0 || after.starts_with([':', '.', '='])) =>
            {
                open_brackets += 1;
            }
            // A `]` that comes first in the brackets is an ordinary character.
            ']' if !before.ends_with('[') && !before.ends_with("[^") => {
                open_brackets = open_brackets.saturating_sub(1);
            }
            _ => {}
        }
    }
    None
}
