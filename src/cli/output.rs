//! Printing. Everything passes the redactor and the escaper; colour goes only to terminals.

use std::io::{self, BufWriter, ErrorKind, Stdout, Write as _};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;

use crate::base::text::escape;
use crate::base::text::redact::Redactor;
use crate::domain::review::{Card, CardNote, Tone};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub struct Output {
    pub wants_json: bool,
    pub redactor: Redactor,
    stdout: BufWriter<Stdout>,
    colour: bool,
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self {
            wants_json,
            redactor: Redactor::default(),
            stdout: BufWriter::new(io::stdout()),
            colour,
        }
    }

    /// One line, made of styled parts.
    pub fn line(&mut self, parts: &[(Style, &str)]) -> Result<()> {
        for (style, text) in parts {
            let style = if self.colour { *style } else { PLAIN };
            write!(
                self.stdout,
                "{style}{}{style:#}",
                escape::line(&self.redactor.mask(text))
            )?;
        }
        Ok(writeln!(self.stdout)?)
    }

    pub fn say(&mut self, text: &str) -> Result<()> {
        text.split('\n')
            .try_for_each(|line| self.line(&[(PLAIN, line)]))
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.write_json(value, serde_json::to_string_pretty)
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> Result<()> {
        self.write_json(value, serde_json::to_string)
    }

    /// The outcome of a command: `value` with `--json`, else `text`.
    pub fn report(&mut self, value: &impl Serialize, text: &str) -> Result<()> {
        if self.wants_json {
            self.json(value)
        } else {
            self.say(text)
        }
    }

    pub fn card(&mut self, card: &Card) -> Result<()> {
        let (above, below) = card.notes_around_diff();
        self.notes(above)?;
        self.diff(card)?;
        self.notes(below)
    }

    fn notes(&mut self, notes: &[CardNote]) -> Result<()> {
        for note in notes {
            let label = note.prefix();
            let indent = " ".repeat(label.len());
            let (style, mut start) = (of_tone(note.tone), 0);
            for (index, line) in note.text.split('\n').enumerate() {
                let mut parts = vec![(
                    style.bold(),
                    if index == 0 { &label } else { indent.as_str() },
                )];
                parts.extend(
                    note.pieces(start..start + line.len())
                        .map(|(text, is_marked)| {
                            (if is_marked { YELLOW.invert() } else { style }, text)
                        }),
                );
                self.line(&parts)?;
                start += line.len() + 1;
            }
        }
        Ok(())
    }

    fn diff(&mut self, card: &Card) -> Result<()> {
        let Some(diff) = card.diff.as_ref().filter(|diff| !diff.hunks.is_empty()) else {
            return Ok(());
        };
        self.say("")?;
        let patch = diff.unified(card.title.split(' ').next().unwrap_or_default());
        for (index, line) in patch.split_terminator('\n').enumerate() {
            let style = match line.as_bytes().first() {
                _ if index < 2 => BOLD,
                Some(b'@') => CYAN,
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                _ => PLAIN,
            };
            self.line(&[(style, line)])?;
        }
        Ok(())
    }

    pub fn warn(&mut self, text: &str) {
        self.complain(YELLOW, "warning", text);
    }

    pub fn error(&mut self, error: &anyhow::Error) {
        self.complain(RED, "error", &format!("{error:#}"));
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }

    fn write_json(
        &mut self,
        value: &impl Serialize,
        format: fn(&serde_json::Value) -> serde_json::Result<String>,
    ) -> Result<()> {
        let mut value = serde_json::to_value(value)?;
        self.redactor.mask_json(&mut value);
        Ok(writeln!(self.stdout, "{}", escape::json(format(&value)?))?)
    }

    /// If these writes fail there is nowhere left to say so.
    fn complain(&mut self, style: Style, word: &str, text: &str) {
        let style = style.bold();
        let _ = self.stdout.flush();
        let _ = writeln!(
            anstream::stderr(),
            "{style}{word}:{style:#} {}",
            escape::line(&self.redactor.mask(text))
        );
    }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

pub fn of_tone(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Quiet => DIM,
        Tone::Good => GREEN,
        Tone::Warning => YELLOW,
        Tone::Bad => RED,
    }
}
