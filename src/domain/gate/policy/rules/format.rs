//! Writes a rule as TOML for the file, and as a short phrase for people.

use std::borrow::Cow;
use std::fmt;

use toml_edit::Value;

use crate::base::model::Sha256Hash;
use crate::base::model::gate::Rule;
use crate::base::text::one_line;

const ID_LENGTH: usize = 8;
/// How much of an agent session's id is shown.
const MAX_SESSION_CHARS: usize = 16;

impl Rule {
    /// A hash of the rule's contents, so it stays the same when other parts of the file change.
    pub fn id(&self) -> String {
        Sha256Hash::of(self.to_toml()).0[..ID_LENGTH].to_owned()
    }

    /// The rule as a `[[rule]]` table. Stored ids are hashes of this text, so it must not change.
    pub fn to_toml(&self) -> String {
        let text = |text: &Option<String>| text.as_deref().map(Value::from);
        let entries = [
            ("decision", Some(self.decision.to_string().into())),
            ("tool", text(&self.tool)),
            ("command", self.command_as_toml()),
            ("exact", self.exact.then(|| true.into())),
            ("path", text(&self.path)),
            ("domain", text(&self.domain)),
            ("effect", self.effect.map(|it| it.to_string().into())),
            ("project", text(&self.project)),
            ("session", text(&self.session)),
            ("until", self.until_as_toml()),
            ("reason", text(&self.reason)),
        ];
        let mut toml = "[[rule]]\n".to_owned();
        for (key, value) in entries {
            if let Some(value) = value {
                toml += &format!("{key} = {value}\n");
            }
        }
        toml
    }

    /// The rule as a release without effects would have made it.
    pub fn without_effect(&self) -> Self {
        Self {
            effect: None,
            ..self.clone()
        }
    }

    /// One string if no word needs quotes, and otherwise a list of words.
    fn command_as_toml(&self) -> Option<Value> {
        if self.command.is_empty() {
            None
        } else if self.command.iter().all(|word| is_plain_word(word)) {
            Some(self.command.join(" ").into())
        } else {
            Some(self.command.iter().collect())
        }
    }

    /// A time after the year 9999 cannot be written, so such a rule gets no expiry.
    fn until_as_toml(&self) -> Option<Value> {
        let time = jiff::Timestamp::from_millisecond(self.until?.0).ok()?;
        time.to_string().parse().ok()
    }

    /// What the rule matches, such as `cargo test … (up to routine)`, without its verdict, project
    /// or period.
    pub fn subject(&self) -> String {
        match self.effect {
            Some(effect) => format!("{} (up to {effect})", self.pattern()),
            None => self.pattern(),
        }
    }

    /// The command, path, domain or tool that the rule names, such as `cargo test …`.
    fn pattern(&self) -> String {
        let mut words: Vec<Cow<str>> = Vec::new();
        if let Some(tool) = &self.tool {
            words.push(tool.into());
        } else if self.path.is_some() && self.command.is_empty() {
            words.push("read or write".into());
        }
        words.extend(self.command.iter().map(|word| quote_for_display(word)));
        if !self.command.is_empty() && !self.exact {
            words.push("…".into());
        }
        words.extend(self.path.as_deref().map(Cow::from));
        words.extend(self.domain.as_deref().map(Cow::from));
        words.join(" ")
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.decision, self.subject())?;
        if let Some(project) = &self.project {
            write!(f, " in {project}")?;
        }
        if let Some(session) = &self.session {
            write!(f, " for session {}", one_line(session, MAX_SESSION_CHARS))?;
        }
        if let Some(until) = self.until {
            write!(f, " until {}", until.local("%Y-%m-%d %H:%M"))?;
        }
        Ok(())
    }
}

/// Whether a word needs no quotes. `shlex` cannot decide this: it quotes more words, such as
/// `--color=never`, and that would change the ids of existing rules.
fn is_plain_word(word: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-=:,+@%".contains(c);
    !word.is_empty() && word.chars().all(is_plain)
}

fn quote_for_display(word: &str) -> Cow<'_, str> {
    if is_plain_word(word) {
        return word.into();
    }
    // Quoting fails only for a word with a NUL in it, which is then shown without quotes.
    shlex::try_quote(word).unwrap_or(word.into())
}
