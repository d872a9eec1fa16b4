//! Questions to the person at the terminal.

use std::io::{IsTerminal as _, Write as _, stderr, stdin};

use anyhow::{Context as _, Result, bail};
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

/// From the terminal without echo, or else the first line of standard input.
pub fn ask(prompt: &str) -> Result<String> {
    let mut typed = String::new();
    if !stdin().is_terminal() {
        stdin()
            .read_line(&mut typed)
            .context("cannot read standard input")?;
        return Ok(typed.trim_end_matches(['\r', '\n']).to_owned());
    }
    // In raw mode Ctrl-C is a key, so the terminal is put right after that too.
    enable_raw_mode()?;
    let read = write!(stderr(), "{prompt}")
        .map_err(Into::into)
        .and_then(|()| read_keys(&mut typed));
    disable_raw_mode()?;
    writeln!(stderr())?;
    read.map(|()| typed)
}

fn read_keys(typed: &mut String) -> Result<()> {
    loop {
        let Event::Key(key) = event::read()? else {
            continue;
        };
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Ok(()),
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => {
                bail!("cancelled; nothing was changed")
            }
            (KeyCode::Char('u'), true) => typed.clear(),
            (KeyCode::Backspace, _) => _ = typed.pop(),
            (KeyCode::Char(c), false) => typed.push(c),
            _ => {}
        }
    }
}

/// Anything but yes is no, the end of the input too.
pub fn agrees(question: &str) -> Result<bool> {
    write!(stderr(), "{question} [y/N] ")?;
    let mut reply = String::new();
    stdin().read_line(&mut reply)?;
    Ok(["y", "yes"].contains(&reply.trim().to_lowercase().as_str()))
}
