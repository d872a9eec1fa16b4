//! Printing for all commands. Secrets are masked and control characters are escaped in everything
//! that is printed, and colour is used only on a terminal.

use std::io::{self, BufWriter, ErrorKind, Stdout, Write as _};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::base::text::escape;
use crate::base::text::redact::Redactor;
use crate::base::text::wrap::width;
use crate::domain::review::{Card, CardNote, FileDiff, Tone};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// The width of the label column in `Output::labelled`.
const LABEL_WIDTH: usize = 11;

pub struct Output {
    /// Whether `--json` was given.
    pub wants_json: bool,
    /// It knows the owner's own secrets only once the home is open.
    pub redactor: Redactor,
    stdout: BufWriter<Stdout>,
    uses_colour: bool,
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        Self {
            wants_json,
            redactor: Redactor::default(),
            stdout: BufWriter::new(io::stdout()),
            uses_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    /// Prints one line made of styled parts. A line break inside a part is escaped.
    pub fn line(&mut self, parts: &[(Style, &str)]) -> Result<()> {
        self.write_line(parts, &self.redactor.clone())
    }

    /// Prints a line of a text that has been masked as a whole.
    pub fn masked_line(&mut self, parts: &[(Style, &str)]) -> Result<()> {
        self.write_line(parts, &self.redactor.ignoring_places())
    }

    fn write_line(&mut self, parts: &[(Style, &str)], redactor: &Redactor) -> Result<()> {
        for (style, text) in parts {
            let style = if self.uses_colour { *style } else { PLAIN };
            let masked = redactor.mask(text);
            write!(self.stdout, "{style}{}{style:#}", escape::line(&masked))?;
        }
        Ok(writeln!(self.stdout)?)
    }

    /// Prints one line of a two-column report.
    pub fn labelled(&mut self, label_style: Style, label: &str, text: &str) -> Result<()> {
        let label = format!("{label:<LABEL_WIDTH$}");
        self.line(&[(label_style, &label), (PLAIN, text)])
    }

    /// Prints unstyled text, which may have several lines.
    pub fn text(&mut self, text: &str) -> Result<()> {
        for line in self.redactor.mask(text).split('\n') {
            self.masked_line(&[(PLAIN, line)])?;
        }
        Ok(())
    }

    /// Prints indented JSON.
    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string_pretty(&self.masked_json(value)?)?;
        Ok(writeln!(self.stdout, "{}", escape::json(json))?)
    }

    /// Prints JSON on a single line.
    pub fn json_line(&mut self, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(&self.masked_json(value)?)?;
        Ok(writeln!(self.stdout, "{}", escape::json(json))?)
    }

    /// Prints the result of a command: `value` with `--json`, and `text` without it.
    pub fn report(&mut self, value: &impl Serialize, text: &str) -> Result<()> {
        if self.wants_json {
            self.json(value)
        } else {
            self.text(text)
        }
    }

    /// Prints the body of a card, without its title.
    pub fn card(&mut self, card: &Card) -> Result<()> {
        let (above, below) = card.notes_around_diff();
        for note in above {
            self.card_note(note)?;
        }
        for file in &card.diffs {
            self.file_diff(file)?;
        }
        for note in below {
            self.card_note(note)?;
        }
        Ok(())
    }

    pub fn warn(&mut self, text: &str) {
        self.write_to_stderr(YELLOW, "warning", text);
    }

    pub fn error(&mut self, error: &anyhow::Error) {
        self.write_to_stderr(RED, "error", &format!("{error:#}"));
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }

    fn card_note(&mut self, note: &CardNote) -> Result<()> {
        let label = note.prefix();
        let indent = " ".repeat(width(&label));
        let style = tone_style(note.tone);
        let mut line_start = 0;
        for line in note.text.split('\n') {
            let margin = if line_start == 0 { &label } else { &indent };
            let line_end = line_start + line.len();
            let mut parts = vec![(style.bold(), margin.as_str())];
            for (text, is_marked) in note.split_at_marks(line_start..line_end) {
                let piece_style = if is_marked { YELLOW.invert() } else { style };
                parts.push((piece_style, text));
            }
            self.masked_line(&parts)?;
            line_start = line_end + 1;
        }
        Ok(())
    }

    fn file_diff(&mut self, file: &FileDiff) -> Result<()> {
        if file.diff.hunks.is_empty() {
            return Ok(());
        }
        self.text("")?;
        for (index, line) in file.unified().split_terminator('\n').enumerate() {
            let style = match line.chars().next() {
                _ if index < file.header_lines() => BOLD,
                Some('@') => CYAN,
                Some('+') => GREEN,
                Some('-') => RED,
                _ => PLAIN,
            };
            self.masked_line(&[(style, line)])?;
        }
        Ok(())
    }

    fn masked_json(&self, value: &impl Serialize) -> Result<Value> {
        let mut value = serde_json::to_value(value)?;
        self.redactor.mask_json(&mut value);
        Ok(value)
    }

    /// Errors are ignored here, because there is nowhere left to report them.
    fn write_to_stderr(&mut self, style: Style, label: &str, text: &str) {
        // Flushing first keeps the two streams in order on a terminal.
        _ = self.stdout.flush();
        let style = style.bold();
        let masked = self.redactor.mask(text);
        let text = escape::line(&masked);
        _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
    }
}

/// Whether the reader of standard output has gone, as `head` does. That is not a failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

pub fn tone_style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Quiet => DIM,
        Tone::Good => GREEN,
        Tone::Warning => YELLOW,
        Tone::Bad => RED,
    }
}
