//! The notation in which the data lists options and roles, such as `--out=write`.

use serde::Deserialize;

/// What a word means to a program.
#[derive(Clone, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// No word may stand here.
    None,
    Text,
    /// Text that fits one of these patterns, which have `|` between them.
    #[strum(disabled)]
    Pattern(String),
    Path,
    Read,
    Tree,
    Write,
    Inside,
    Remove,
    Alter,
    Folder,
    Glob,
    Revision,
    Data,
    Url,
    Host,
    Sql,
    Task,
    Script,
    Command,
    Shell,
    Sed,
    Awk,
    Jq,
}

impl Role {
    /// A role that cannot be read accepts no word. A test makes sure that the data has none.
    fn read(text: &str) -> Self {
        Self::try_read(text).unwrap_or(Self::None)
    }

    pub(super) fn try_read(text: &str) -> Option<Self> {
        match text.strip_prefix('(') {
            Some(patterns) => Some(Self::Pattern(patterns.strip_suffix(')')?.to_owned())),
            None if text.is_empty() => Some(Self::Text),
            None => text.parse().ok(),
        }
    }

    pub fn accepts(&self, word: &str) -> bool {
        match self {
            Self::None => false,
            Self::Pattern(patterns) => fits_any(patterns, word),
            _ => true,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Pattern(_))
    }
}

/// The roles of a command's operands, with spaces between them. The last one repeats.
#[derive(Debug, Default, Deserialize)]
pub struct RoleList(pub(super) String);

impl RoleList {
    /// The role that repeats, or the one before `none`.
    pub fn last(&self) -> Role {
        let mut roles = self.0.split_whitespace().map(Role::read);
        roles
            .rfind(|role| *role != Role::None)
            .unwrap_or(Role::None)
    }

    pub fn role_at(&self, position: usize) -> Role {
        let roles = self.0.split_whitespace().take(position + 1);
        roles.last().map_or(Role::None, Role::read)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OptionSpec {
    /// With its dashes.
    pub name: String,
    /// The role of each of its values.
    pub roles: Vec<Role>,
    /// Whether its value may be left out. It then counts only if it is attached.
    pub is_value_optional: bool,
}

impl OptionSpec {
    fn read(text: &str) -> Self {
        let name = name_of(text);
        let notation = &text[name.len()..];
        let optional = notation
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'));
        let roles = match optional.unwrap_or(notation).strip_prefix('=') {
            None => Vec::new(),
            Some(pattern) if pattern.starts_with('(') => vec![Role::read(pattern)],
            Some(roles) => roles.split(',').map(Role::read).collect(),
        };
        Self {
            name: name.to_owned(),
            roles,
            is_value_optional: optional.is_some(),
        }
    }
}

/// Options with spaces between them. They stay text, since a command uses only a few of them.
#[derive(Debug, Default, Deserialize)]
pub struct OptionList(String);

impl OptionList {
    pub fn find(&self, name: &str) -> Option<OptionSpec> {
        self.named(name).next()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = OptionSpec> {
        let options = self.0.split_whitespace();
        options
            .filter(move |it| name_of(it) == name)
            .map(OptionSpec::read)
    }

    pub fn all(&self) -> impl Iterator<Item = OptionSpec> {
        self.0.split_whitespace().map(OptionSpec::read)
    }
}

fn name_of(option: &str) -> &str {
    option.split(['=', '[']).next().unwrap_or(option)
}

/// Whether `text` fits one of the patterns in `a|b*`.
pub fn fits_any(patterns: &str, text: &str) -> bool {
    patterns.split('|').any(|pattern| fits(pattern, text))
}

/// Only `*` is special. `glob` would give a meaning to `[`, `?` and `**` too.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let mut pieces = middle.split('*');
    inside
        .and_then(|text| pieces.try_fold(text, |text, it| Some(text.split_once(it)?.1)))
        .is_some()
}
