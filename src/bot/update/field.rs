//! Reads single values out of an update, and notes each one that is not as it should be.

use std::cell::RefCell;

use serde_json::Value;

use crate::base::model::Timestamp;
use crate::base::text::redact::Redactor;

const MAX_FLAWS: usize = 10;
const MAX_API_NAME_BYTES: usize = 40;

/// What the fields of one update share.
pub struct Reading<'a> {
    redactor: &'a Redactor,
    /// Otherwise a U+FFFD in the update is what its sender wrote.
    has_losses: bool,
    /// Each names a field and its problem. None holds anything that a user wrote.
    flaws: RefCell<Vec<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(redactor: &'a Redactor, has_losses: bool) -> Self {
        Self {
            redactor,
            has_losses,
            flaws: RefCell::default(),
        }
    }

    pub fn root(&'a self, update: &'a Value) -> Field<'a> {
        Field {
            value: update,
            path: String::new(),
            reading: self,
        }
    }

    pub fn flaws(&self) -> Vec<String> {
        self.flaws.borrow().clone()
    }
}

/// A place in an update, which may be empty. Asking for its value as a type notes a flaw unless it
/// has that type, so an optional field is reached through [`Self::optional`].
#[derive(Clone)]
pub struct Field<'a> {
    pub value: &'a Value,
    path: String,
    reading: &'a Reading<'a>,
}

impl<'a> Field<'a> {
    pub fn redactor(&self) -> &'a Redactor {
        self.reading.redactor
    }

    pub fn get(&self, key: &str) -> Self {
        let separator = if self.path.is_empty() { "" } else { "." };
        Self {
            value: &self.value[key],
            path: format!("{}{separator}{key}", self.path),
            reading: self.reading,
        }
    }

    /// A field that is `null` counts as absent.
    pub fn optional(&self, key: &str) -> Option<Self> {
        self.has(key).then(|| self.get(key))
    }

    pub fn has(&self, key: &str) -> bool {
        !self.value[key].is_null()
    }

    /// The names of the fields that are present.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let fields = self.value.as_object().into_iter().flatten();
        fields
            .filter(|(_, value)| !value.is_null())
            .map(|(key, _)| key.as_str())
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.expect(self.value.as_array(), "a list");
        let to_field = |(index, value)| Self {
            value,
            path: format!("{}[{index}]", self.path),
            reading: self.reading,
        };
        let items = items.into_iter().flatten().enumerate();
        items.map(to_field).collect()
    }

    pub fn text(&self) -> Option<&'a str> {
        let text = self.expect(self.value.as_str(), "text")?;
        if self.reading.has_losses && text.contains(char::REPLACEMENT_CHARACTER) {
            self.flag("has a broken character");
        }
        Some(text)
    }

    pub fn boolean(&self) -> Option<bool> {
        self.expect(self.value.as_bool(), "true or false")
    }

    pub fn integer<T: TryFrom<i64>>(&self) -> Option<T> {
        let number = self.value.as_i64().and_then(|it| it.try_into().ok());
        self.expect(number, "a whole number in range")
    }

    /// Telegram counts in seconds.
    pub fn timestamp(&self) -> Option<Timestamp> {
        let millis = self.value.as_i64().and_then(|it| it.checked_mul(1000));
        self.expect(millis.map(Timestamp), "a time")
    }

    pub fn expect<T>(&self, value: Option<T>, expected: &str) -> Option<T> {
        if self.value.is_null() {
            self.flag("is missing");
        } else if value.is_none() {
            self.flag(&format!("is not {expected}"));
        }
        value
    }

    /// Notes a kind of something that this release does not know. It is named only if it looks like
    /// one of Telegram's own names.
    pub fn flag_unknown(&self, kind: &str) {
        let is_api_name = kind.len() <= MAX_API_NAME_BYTES
            && kind.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
        if is_api_name {
            self.flag(&format!("is of the unknown kind `{kind}`"));
        } else {
            self.flag("is of an unknown kind");
        }
    }

    pub fn flag(&self, problem: &str) {
        let path = Some(self.path.as_str()).filter(|path| !path.is_empty());
        let flaw = format!("{} {problem}", path.unwrap_or("the update"));
        let mut flaws = self.reading.flaws.borrow_mut();
        if flaws.len() < MAX_FLAWS && !flaws.contains(&flaw) {
            flaws.push(flaw);
        }
    }
}
