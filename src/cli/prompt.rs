//! Prompts on the command line, for secrets and for confirmation.

use std::io::{IsTerminal as _, Write as _, stderr, stdin};

use anyhow::{Context as _, Result, bail};
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

/// Reads a secret from the terminal without echoing it. Esc, Ctrl-C and Ctrl-D cancel with an
/// error. If standard input is not a terminal, this reads one line from it and shows no prompt.
///
/// The `rpassword` crate is not used because Esc does not cancel it, and because it prints the
/// prompt before it turns echo off, so a secret that is sent at once can appear on the screen.
pub fn read_secret(prompt: &str) -> Result<String> {
    if !stdin().is_terminal() {
        return read_piped_line();
    }
    // In raw mode Ctrl-C is a key and not a signal, so the terminal is restored after it too.
    enable_raw_mode()?;
    let secret = prompt_in_raw_mode(prompt);
    disable_raw_mode()?;
    writeln!(stderr())?;
    secret
}

fn read_piped_line() -> Result<String> {
    let mut line = String::new();
    stdin()
        .read_line(&mut line)
        .context("cannot read standard input")?;
    Ok(line.trim_end_matches(['\r', '\n']).to_owned())
}

fn prompt_in_raw_mode(prompt: &str) -> Result<String> {
    const CANCELLED: &str = "cancelled; nothing was changed";

    write!(stderr(), "{prompt}")?;
    let mut typed = String::new();
    loop {
        let Event::Key(key) = event::read()? else {
            continue;
        };
        let has_ctrl = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Enter => return Ok(typed),
            // In raw mode a pasted line feed arrives as Ctrl-J.
            KeyCode::Char('j') if has_ctrl => return Ok(typed),
            KeyCode::Esc => bail!(CANCELLED),
            KeyCode::Char('c' | 'd') if has_ctrl => bail!(CANCELLED),
            KeyCode::Char('u') if has_ctrl => typed.clear(),
            KeyCode::Backspace => _ = typed.pop(),
            KeyCode::Char(c) if !has_ctrl => typed.push(c),
            _ => {}
        }
    }
}

/// Asks a yes-or-no question. Anything but "y" or "yes" means no, and so does the end of input.
pub fn confirm(question: &str) -> Result<bool> {
    let reply = read_reply(&format!("{question} [y/N] "))?;
    Ok(matches!(reply.as_deref(), Some("y" | "yes")))
}

/// As [`confirm`], but Enter alone means yes.
pub fn recommend(question: &str) -> Result<bool> {
    let reply = read_reply(&format!("{question} [Y/n] "))?;
    Ok(matches!(reply.as_deref(), Some("" | "y" | "yes")))
}

/// The reply in lower case, or `None` at the end of input.
fn read_reply(prompt: &str) -> Result<Option<String>> {
    write!(stderr(), "{prompt}")?;
    let mut reply = String::new();
    let length = stdin().read_line(&mut reply)?;
    Ok((length > 0).then(|| reply.trim().to_lowercase()))
}
