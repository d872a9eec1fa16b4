//! Whether the little program that a reader is given only reads. What is in doubt does not.

use super::word::Arg;

pub fn only_reads(program: &str, script: &[&Arg], operands: &[&Arg]) -> bool {
    let text = script
        .iter()
        .map(|piece| piece.text.as_str())
        .collect::<Vec<_>>()
        .join("\n");
    match program {
        _ if script.iter().any(|piece| piece.found.is_some()) => false,
        "sed" => sed(&text).is_some(),
        "awk" | "gawk" | "mawk" => awk(&text),
        "jq" => {
            !["$ENV", "import", "include"]
                .iter()
                .any(|word| text.contains(word))
                && text
                    .match_indices("env")
                    .all(|(at, _)| text[..at].ends_with('.'))
        }
        // With anything but a format, it sets the clock.
        "date" => operands.iter().all(|operand| operand.text.starts_with('+')),
        // Bash evaluates an array's subscript, substitutions and all, even in quotes.
        "test" | "[" | "printf" => operands
            .iter()
            .all(|operand| !(operand.text.contains('[') && operand.text.contains(['$', '`']))),
        _ => true,
    }
}

fn awk(script: &str) -> bool {
    let after_print = script
        .split_once("print")
        .map_or("", |(_, rest)| rest)
        .replace("||", "")
        .replace(">=", "");
    ![
        "system", "getline", "ENVIRON", "ARGV", "SYMTAB", "@", "\\\n",
    ]
    .iter()
    .any(|word| script.contains(word))
        && !after_print.contains(['>', '|'])
}

/// Follows the script command by command. `w`, `r`, `e` and their like are not among those that it knows.
fn sed(mut rest: &str) -> Option<()> {
    loop {
        rest = rest.trim_start_matches(|c: char| {
            c.is_whitespace() || c.is_ascii_digit() || ";,$!~+{}I".contains(c)
        });
        let Some(command) = rest.chars().next() else {
            return Some(());
        };
        let after = &rest[command.len_utf8()..];
        rest = match command {
            '/' => delimited(after, '/', true)?,
            's' | 'y' => {
                let mark = after
                    .chars()
                    .next()
                    .filter(|mark| mark.is_ascii_punctuation() && *mark != '\\')?;
                let flags = delimited(delimited(&after[1..], mark, command == 's')?, mark, false)?;
                let end =
                    flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM ".contains(c));
                Some(end).filter(|end| end.is_empty() || end.starts_with([';', '\n', '}']))?
            }
            ':' | 'b' | 't' | 'T' => after
                .trim_start_matches(' ')
                .trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'),
            // The next line is read as commands too, which errs on the safe side.
            'a' | 'i' | 'c' | '#' => after.split_once('\n').map_or("", |(_, next)| next),
            _ if "pPdDqQnNgGhHxlz=".contains(command) => after,
            _ => return None,
        };
    }
}

/// What follows the closing `mark`. Versions of sed differ on a mark inside brackets, so that is not followed.
fn delimited(text: &str, mark: char, is_pattern: bool) -> Option<&str> {
    let (mut letters, mut brackets) = (text.char_indices(), 0_usize);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\n' => return None,
            _ if letter == mark => return (brackets == 0).then(|| &text[at + 1..]),
            '\\' if brackets == 0 => _ = letters.next(),
            '[' if is_pattern => {
                brackets +=
                    usize::from(brackets == 0 || text[at + 1..].starts_with([':', '.', '=']))
            }
            ']' if !text[..at].ends_with('[') && !text[..at].ends_with("[^") => {
                brackets = brackets.saturating_sub(1)
            }
            _ => {}
        }
    }
    None
}
