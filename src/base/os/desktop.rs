//! The escape sequences by which a terminal is asked to show a desktop notification.

use serde::Serialize;
use strum::{EnumString, VariantNames};

use crate::base::text::{escape, one_line};

/// Even in four-byte characters, this stays below the 2,048 bytes that OSC 99 allows.
const MAX_FIELD_CHARS: usize = 400;
/// The sequences end with this and not with BEL, which would ring where they are not understood.
const TERMINATOR: &str = "\x1b\\";

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DesktopProtocol {
    /// Chosen by the terminal's name.
    Auto,
    Osc9,
    Osc777,
    Osc99,
    Off,
}

impl DesktopProtocol {
    /// Returns the sequence for a notification, or `None` if none is to be sent. `terminal_names`
    /// is whatever the terminal calls itself, with spaces in between.
    pub fn sequence(self, terminal_names: &str, title: &str, text: &str) -> Option<String> {
        let protocol = match self {
            Self::Auto => Self::for_terminal(terminal_names),
            chosen => chosen,
        };
        // OSC 9 takes a leading number for another command, so the title never comes first.
        let title = format!("mudpuppy: {}", field(title));
        let text = field(text);
        match protocol {
            Self::Osc9 => Some(format!("\x1b]9;{title} - {text}{TERMINATOR}")),
            Self::Osc777 => Some(format!("\x1b]777;notify;{title};{text}{TERMINATOR}")),
            Self::Osc99 => {
                // The id joins the two parts. With a used one, it would replace an earlier notice.
                let id = uuid::Uuid::new_v4();
                Some(format!(
                    "\x1b]99;i={id}:d=0;{title}{TERMINATOR}\x1b]99;i={id}:p=body;{text}{TERMINATOR}"
                ))
            }
            Self::Auto | Self::Off => None,
        }
    }

    fn for_terminal(names: &str) -> Self {
        const WITH_OSC_777: [&str; 5] = ["ghostty", "wezterm", "foot", "rxvt", "konsole"];
        // These would print the sequence.
        const WITHOUT_OSC: [&str; 2] = ["linux", "dumb"];

        let names = names.to_lowercase();
        if names.contains("kitty") {
            Self::Osc99
        } else if WITH_OSC_777.iter().any(|name| names.contains(name)) {
            Self::Osc777
        } else if names.split(' ').any(|name| WITHOUT_OSC.contains(&name)) {
            Self::Off
        } else {
            Self::Osc9
        }
    }
}

/// Makes text safe as one field of a sequence. A semicolon would start the next field, so a
/// look-alike takes its place.
fn field(text: &str) -> String {
    one_line(&escape::line(text), MAX_FIELD_CHARS).replace(';', "；")
}

/// Wraps a sequence so that tmux hands it to the terminal outside, if `allow-passthrough` is on.
pub fn through_tmux(sequence: &str) -> String {
    let doubled = sequence.replace('\x1b', "\x1b\x1b");
    format!("\x1bPtmux;{doubled}{TERMINATOR}")
}

/// Makes text safe for `tmux display-message`, which runs `#(…)`, obeys `#[…]` and expands `%`.
/// Doubling `#` is not enough, because the message is expanded once and then drawn as a format.
pub fn tmux_message(title: &str, text: &str) -> String {
    let message = format!("mudpuppy: {} - {}", field(title), field(text));
    message.replace('#', "＃").replace('%', "%%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_protocol_follows_the_terminals_name() {
        for (names, expected) in [
            ("xterm-kitty", DesktopProtocol::Osc99),
            ("xterm-256color WezTerm", DesktopProtocol::Osc777),
            ("foot", DesktopProtocol::Osc777),
            ("xterm-256color iTerm.app", DesktopProtocol::Osc9),
            ("linux", DesktopProtocol::Off),
        ] {
            assert_eq!(DesktopProtocol::for_terminal(names), expected, "{names}");
        }
        assert_eq!(DesktopProtocol::Off.sequence("foot", "a", "b"), None);
    }

    #[test]
    fn text_can_neither_end_a_sequence_nor_add_a_field() {
        const TEXT: &str = "4;1;50\x07\x1b\\\x1b]0;x\u{9c}\u{9d}\x18\r\n";
        for (protocol, semicolons, escapes) in [
            (DesktopProtocol::Osc9, 1, 2),
            (DesktopProtocol::Osc777, 3, 2),
            (DesktopProtocol::Osc99, 4, 4),
        ] {
            let sequence = protocol.sequence("", TEXT, TEXT).unwrap();
            assert_eq!(sequence.matches(';').count(), semicolons, "{sequence:?}");
            assert_eq!(sequence.matches(char::is_control).count(), escapes);
            assert!(sequence.contains(";mudpuppy: 4"), "{sequence:?}");
        }
    }

    #[test]
    fn a_tmux_message_has_no_format_and_no_command_separator() {
        let message = tmux_message("#[fg=red]", "#(id) 5%d;");
        assert_eq!(message, "mudpuppy: ＃[fg=red] - ＃(id) 5%%d；");
    }
}
